//! The contenders that are in Rust: cl-algorithms, a plain copy, and rayon.

use anyhow::Result;
use cl_algorithms::Algorithms;
use cl_safe::bytemuck::cast_slice;
use cl_safe::{Buffer, Queue};
use rayon::prelude::*;

use crate::job::{Contender, Job, Measurement, TOP, Work, checksum};

/// What a call of cl-algorithms has returned.
enum Returned {
    Words(Buffer<u32>),
    Counts(Buffer<u64>),
    Sum(u32),
    InPlace,
}

impl Contender for Algorithms {
    fn measure(&mut self, job: &Job) -> Result<Option<Measurement>> {
        let (on, queue, len) = (&*self, self.queue(), job.input.len());
        if job.work == Work::KMeans {
            return crate::k_means::measure(on, job).map(Some);
        }
        let (x, offsets) = (queue.upload(&job.input)?, queue.upload(&job.offsets())?);
        let len_if = |is_needed| if is_needed { len } else { 0 };
        let bytes: Buffer<u8> =
            queue.upload(cast_slice(&job.input[..len_if(job.work == Work::Histogram)]))?;
        let floats: Buffer<f32> =
            queue.upload(cast_slice(&job.input[..len_if(job.work == Work::ScanFloats)]))?;
        let (first, second) = job.input[..len_if(job.work == Work::Merge)]
            .split_at(len_if(job.work == Work::Merge) / 2);
        let (first, second) = (queue.upload(first)?, queue.upload(second)?);
        let positions = on.range(0..len_if(job.work == Work::SortPairs) as u32)?;
        let mut in_place = (
            queue.zeros(len_if(job.work.is_sort() || job.work == Work::Filter).max(1))?,
            queue.zeros(positions.len())?,
            queue.zeros(1)?,
        );
        let prepare = |(keys, values, _): &mut (Buffer<u32>, Buffer<u32>, Buffer<u64>)| {
            if job.work.is_sort() {
                queue.copy(&x, keys)?;
                queue.copy(&positions, values)?;
            }
            Ok(queue.finish()?)
        };
        let (seconds, returned) = job.time(&mut in_place, prepare, |(keys, values, count)| {
            let returned = match job.work {
                // These have waited when they return.
                Work::SumToHost => return Ok(Returned::Sum(on.sum(&x)?)),
                Work::FilterToHost => {
                    return Ok(Returned::Words(on.filter(&x, |x| (x & 1).eq(1))?));
                }
                Work::SumSegments => {
                    return Ok(Returned::Words(on.reduce_segments(&offsets, &x, 0, |a, b| a + b)?));
                }
                Work::Merge => return Ok(Returned::Words(on.merge(&first, &second)?)),
                Work::Filter => on
                    .filter_into(&x, keys, count, |x| (x & 1).eq(1))
                    .map(|()| Returned::InPlace)?,
                Work::SortBy => on.sort_by(keys, |a, b| a.lt(b)).map(|()| Returned::InPlace)?,
                Work::SortSegments => {
                    on.sort_segments(&offsets, keys).map(|()| Returned::InPlace)?
                }
                Work::Top => Returned::Words(on.top_k::<u32, _>(&x, TOP)?.0),
                Work::KMeans => unreachable!("it has been measured above"),
                Work::Map => Returned::Words(on.map(&x, |x| x * 3 + 1)?),
                Work::Sum => on.sum_into(&x, keys).map(|()| Returned::InPlace)?,
                Work::Scan => Returned::Words(on.inclusive_sum(&x)?),
                Work::ScanFloats => Returned::Words(
                    on.inclusive_sum(&floats)?.cast().map_err(cl_safe::Error::from)?,
                ),
                Work::Histogram => Returned::Counts(on.histogram(&bytes, 256)?),
                Work::Sort => on.sort(keys).map(|()| Returned::InPlace)?,
                Work::SortPairs => on.sort_by_key(keys, values).map(|()| Returned::InPlace)?,
            };
            queue.finish()?;
            Ok(returned)
        })?;
        let checksum = match returned {
            Returned::Words(words) => checksum(queue.download(&words)?),
            Returned::Counts(counts) => {
                checksum(queue.download(&counts)?.into_iter().map(|count| count as u32))
            }
            Returned::Sum(sum) => checksum([sum]),
            Returned::InPlace if job.work == Work::SortPairs => {
                checksum(queue.download(&in_place.1)?)
            }
            Returned::InPlace if job.work == Work::Filter => checksum(
                queue.download(in_place.0.slice(..queue.download(&in_place.2)?[0] as usize)?)?,
            ),
            Returned::InPlace => checksum(queue.download(&in_place.0)?),
        };
        Ok(Some(Measurement { seconds, checksum }))
    }
}

/// The driver's copy of as many bytes as a map moves.
pub(crate) struct PlainCopy(pub(crate) Queue);

impl Contender for PlainCopy {
    fn measure(&mut self, job: &Job) -> Result<Option<Measurement>> {
        if job.work != Work::Map {
            return Ok(None);
        }
        let queue = &self.0;
        let mapped = Vec::from_iter(job.input.iter().map(|x| x.wrapping_mul(3).wrapping_add(1)));
        let (from, mut to) = (queue.upload(&mapped)?, queue.zeros(mapped.len())?);
        let copy = |to: &mut Buffer<u32>| Ok(queue.copy(&from, to).and_then(|_| queue.finish())?);
        let (seconds, ()) = job.time(&mut to, |_| Ok(()), copy)?;
        Ok(Some(Measurement { seconds, checksum: checksum(queue.download(&to)?) }))
    }
}

/// Finds the greatest words by sorting them all.
pub(crate) struct WholeSort(pub(crate) Algorithms);

impl Contender for WholeSort {
    fn measure(&mut self, job: &Job) -> Result<Option<Measurement>> {
        if job.work != Work::Top {
            return Ok(None);
        }
        let queue = self.0.queue();
        let (x, mut keys) = (queue.upload(&job.input)?, queue.zeros(job.input.len())?);
        let restore =
            |keys: &mut Buffer<u32>| Ok(queue.copy(&x, keys).and_then(|_| queue.finish())?);
        let sort = |keys: &mut Buffer<u32>| {
            Ok(self.0.sort_descending(keys).and_then(|()| queue.finish())?)
        };
        let (seconds, ()) = job.time(&mut keys, restore, sort)?;
        Ok(Some(Measurement { seconds, checksum: checksum(queue.download(keys.slice(..TOP)?)?) }))
    }
}

/// The faster of rayon's sorts for keys, and its stable one for pairs.
pub(crate) struct Rayon;

impl Contender for Rayon {
    fn measure(&mut self, job: &Job) -> Result<Option<Measurement>> {
        fn sorted<T: Clone>(job: &Job, input: &[T], sort: fn(&mut [T])) -> Result<(f64, Vec<T>)> {
            let mut data = input.to_vec();
            let restore = |data: &mut Vec<T>| {
                data.clone_from_slice(input);
                Ok(())
            };
            let (seconds, ()) = job.time(&mut data, restore, |data| {
                sort(data);
                Ok(())
            })?;
            Ok((seconds, data))
        }
        let (seconds, result) = match job.work {
            Work::Sort => {
                let unstable = sorted(job, &job.input, |keys| keys.par_sort_unstable())?;
                let stable = sorted(job, &job.input, |keys| keys.par_sort())?;
                if stable.0 < unstable.0 { stable } else { unstable }
            }
            Work::SortPairs => {
                let pairs: Vec<(u32, u32)> = job.input.iter().copied().zip(0..).collect();
                let (seconds, pairs) =
                    sorted(job, &pairs, |pairs| pairs.par_sort_by_key(|pair| pair.0))?;
                (seconds, pairs.into_iter().map(|pair| pair.1).collect())
            }
            _ => return Ok(None),
        };
        Ok(Some(Measurement { seconds, checksum: checksum(result) }))
    }
}
