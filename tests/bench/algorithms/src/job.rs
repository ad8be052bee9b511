//! The work that is timed, its data, and its right result.

use std::time::Instant;

use anyhow::Result;
use cl_safe::bytemuck::cast_slice;
use rayon::prelude::*;
use tempfile::NamedTempFile;

/// What is done to an array of 32-bit words.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Work {
    /// `x * 3 + 1`, wrapping.
    Map,
    /// A wrapping sum that stays on the device.
    Sum,
    SumToHost,
    Scan,
    ScanFloats,
    /// Keeps the odd words, and leaves their number on the device.
    Filter,
    FilterToHost,
    /// Counts each value of a byte.
    Histogram,
    Sort,
    /// Sorts the words with their positions as values. The result is the values.
    SortPairs,
    /// Sorts by a comparison, which is `<`.
    SortBy,
    /// Merges the two halves, each of which is sorted.
    Merge,
    /// These two take the segments of [`Job::offsets`].
    SortSegments,
    SumSegments,
    /// Finds the greatest `TOP` words.
    Top,
    KMeans,
}

pub(crate) const TOP: usize = 100;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Keys {
    Random,
    /// Each bit is set in one word of sixteen.
    Skewed,
    Sorted,
}

/// A contender's median time, and the checksum of its result.
pub(crate) struct Measurement {
    pub(crate) seconds: f64,
    pub(crate) checksum: u64,
}

pub(crate) trait Contender {
    /// Returns `None` if the library has no such algorithm.
    fn measure(&mut self, job: &Job) -> Result<Option<Measurement>>;
}

pub(crate) struct Job {
    pub(crate) work: Work,
    pub(crate) input: Vec<u32>,
    /// The input again, for other processes.
    pub(crate) file: NamedTempFile,
    pub(crate) repeats: usize,
}

impl Work {
    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::Map => "map",
            Self::Sum => "sum",
            Self::SumToHost => "sum-to-host",
            Self::Scan => "scan",
            Self::ScanFloats => "scan-floats",
            Self::Filter => "filter",
            Self::FilterToHost => "filter-to-host",
            Self::SortBy => "sort-by",
            Self::Merge => "merge",
            Self::SortSegments => "sort-segments",
            Self::SumSegments => "sum-segments",
            Self::Top => "top-100",
            Self::KMeans => "k-means",
            Self::Histogram => "histogram",
            Self::Sort => "sort",
            Self::SortPairs => "sort-pairs",
        }
    }

    pub(crate) fn is_sort(self) -> bool {
        matches!(self, Self::Sort | Self::SortPairs | Self::SortBy | Self::SortSegments)
    }
}

impl Job {
    pub(crate) fn new(work: Work, keys: Keys, len: usize, repeats: usize) -> Result<Self> {
        let mut random = fastrand::Rng::with_seed(1);
        let word = |_| match (work, keys) {
            // So few ones keep every sum exact, in any order.
            (Work::ScanFloats, _) => f32::from(random.u8(..32) == 0).to_bits(),
            (_, Keys::Skewed) => (0..4).fold(!0, |bits, _| bits & random.u32(..)),
            _ => random.u32(..),
        };
        let mut input: Vec<_> = (0..len).map(word).collect();
        if keys == Keys::Sorted {
            input.par_sort_unstable();
        } else if work == Work::Merge {
            input.chunks_mut(len / 2).for_each(|half| half.par_sort_unstable());
        }
        let file = NamedTempFile::new()?;
        std::fs::write(&file, cast_slice(&input))?;
        Ok(Self { work, input, file, repeats })
    }

    /// Returns the offsets of segments whose lengths are 1 more than the first words, modulo 2,048. That
    /// is 1,024 on average, or 128 for skewed words.
    pub(crate) fn offsets(&self) -> Vec<u32> {
        let (len, mut offsets) = (self.input.len() as u32, vec![0]);
        while let Some(&last) = offsets.last().filter(|&&last| last < len) {
            offsets.push(len.min(last + 1 + self.input[offsets.len() - 1] % 2048));
        }
        offsets
    }

    /// Returns the checksum of the right result.
    pub(crate) fn expected(&self) -> u64 {
        let words = self.input.iter().copied();
        let running = |add: fn(u32, u32) -> u32| {
            checksum(words.clone().scan(0, move |sum, x| {
                *sum = add(*sum, x);
                Some(*sum)
            }))
        };
        match self.work {
            Work::Map => checksum(words.map(|x| x.wrapping_mul(3).wrapping_add(1))),
            Work::Sum | Work::SumToHost => checksum([words.fold(0, u32::wrapping_add)]),
            Work::Scan => running(u32::wrapping_add),
            Work::ScanFloats => running(|a, b| (f32::from_bits(a) + f32::from_bits(b)).to_bits()),
            Work::Filter | Work::FilterToHost => checksum(words.filter(|x| x % 2 == 1)),
            Work::SortBy | Work::Merge | Work::Top => {
                let mut sorted = self.input.clone();
                sorted.par_sort_unstable();
                match self.work {
                    Work::Top => checksum(sorted.into_iter().rev().take(TOP)),
                    _ => checksum(sorted),
                }
            }
            Work::SortSegments | Work::SumSegments => {
                let offsets = self.offsets();
                let segments = offsets
                    .windows(2)
                    .map(|ends| self.input[ends[0] as usize..ends[1] as usize].to_vec());
                checksum(segments.flat_map(|mut segment| match self.work {
                    Work::SumSegments => vec![segment.into_iter().fold(0, u32::wrapping_add)],
                    _ => {
                        segment.sort_unstable();
                        segment
                    }
                }))
            }
            Work::KMeans => crate::k_means::expected(&self.input),
            Work::Histogram => {
                let mut counts = [0; 256];
                words.flat_map(u32::to_ne_bytes).for_each(|byte| counts[usize::from(byte)] += 1);
                checksum(counts)
            }
            Work::Sort | Work::SortPairs => {
                let mut pairs: Vec<(u32, u32)> = words.zip(0..).collect();
                pairs.par_sort_unstable();
                checksum(
                    pairs
                        .into_iter()
                        .map(|pair| if self.work == Work::Sort { pair.0 } else { pair.1 }),
                )
            }
        }
    }

    /// Times `run` after an untimed `prepare`, once to warm up and then for each repeat. Returns the
    /// median and the last result.
    pub(crate) fn time<S, R>(
        &self,
        state: &mut S,
        prepare: impl Fn(&mut S) -> Result<()>,
        run: impl Fn(&mut S) -> Result<R>,
    ) -> Result<(f64, R)> {
        let mut seconds = Vec::new();
        loop {
            prepare(state)?;
            let start = Instant::now();
            let result = run(state)?;
            seconds.push(start.elapsed().as_secs_f64());
            if seconds.len() > self.repeats {
                return Ok((median(&mut seconds[1..]), result));
            }
        }
    }
}

pub(crate) fn median(values: &mut [f64]) -> f64 {
    values.sort_by(f64::total_cmp);
    values[values.len() / 2]
}

/// Returns the wrapping sum of the first word, three times the second, five times the third, and so on.
pub(crate) fn checksum(words: impl IntoIterator<Item = u32>) -> u64 {
    let weighted = words.into_iter().zip((1u64..).step_by(2));
    weighted.fold(0, |sum, (word, weight)| sum.wrapping_add(weight.wrapping_mul(word.into())))
}
