//! Runs rows in shuffled rounds, prints their figures, and judges targets.

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;
use std::time::Instant;

pub(crate) const C: &str = "C";
pub(crate) const C_AGAIN: &str = "C again";
pub(crate) const OURS: &str = "cl-safe";

thread_local! {
    static ALLOCATIONS: Cell<usize> = const { Cell::new(0) };
}

struct Counting;

#[global_allocator]
static ALLOCATOR: Counting = Counting;

// SAFETY: every call goes unchanged to the system's allocator, and counting does not allocate.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        ALLOCATIONS.set(ALLOCATIONS.get() + 1);
        // SAFETY: the caller vouches that `layout` has a size above zero.
        unsafe { System.alloc(layout) }
    }

    // The default would write the zeros, which the system's allocator often need not.
    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        ALLOCATIONS.set(ALLOCATIONS.get() + 1);
        // SAFETY: the caller vouches that `layout` has a size above zero.
        unsafe { System.alloc_zeroed(layout) }
    }

    unsafe fn dealloc(&self, start: *mut u8, layout: Layout) {
        // SAFETY: the caller vouches that this allocator, and so `System`, allocated `start` with
        // `layout`.
        unsafe { System.dealloc(start, layout) }
    }
}

/// What one operation took, on average, in one round.
#[derive(Clone, Copy)]
pub(crate) struct Sample {
    pub(crate) seconds: f64,
    allocations: f64,
}

/// Times `work`, which does `count` operations.
#[inline(always)]
pub(crate) fn time(count: usize, work: impl FnOnce()) -> Sample {
    let (before, began) = (ALLOCATIONS.get(), Instant::now());
    work();
    let (seconds, allocations) = (began.elapsed().as_secs_f64(), ALLOCATIONS.get() - before);
    Sample { seconds: seconds / count as f64, allocations: allocations as f64 / count as f64 }
}

/// A name, and a round that checks its own result.
pub(crate) type Row<'a> = (&'a str, Box<dyn FnMut() -> Sample + 'a>);

/// Each row's median. The first two rows do the same, so they differ by the noise.
#[must_use]
pub(crate) struct Outcome {
    medians: Vec<(String, Sample)>,
    noise: f64,
    is_met: bool,
}

pub(crate) fn contest(title: &str, rounds: usize, mut rows: Vec<Row<'_>>) -> Outcome {
    let mut samples = vec![Vec::new(); rows.len()];
    let (mut order, mut random): (Vec<_>, _) =
        ((0..rows.len()).collect(), fastrand::Rng::with_seed(1));
    // The first round warms up.
    rows.iter_mut().for_each(|(_, round)| _ = round());
    for _ in 0..rounds {
        random.shuffle(&mut order);
        order.iter().for_each(|&row| samples[row].push(rows[row].1()));
    }
    let doubt = doubt(&samples[0], &samples[1]);
    samples
        .iter_mut()
        .for_each(|row: &mut Vec<Sample>| row.sort_by(|a, b| a.seconds.total_cmp(&b.seconds)));

    println!("\n{title}, median of {rounds} rounds");
    let base = samples[0][rounds / 2].seconds;
    let mut medians = Vec::new();
    for ((name, _), row) in rows.iter().zip(&samples) {
        let median @ Sample { seconds, allocations } = row[rounds / 2];
        let spread = (row[rounds * 3 / 4].seconds - row[rounds / 4].seconds) / seconds * 50.0;
        let (shown, ratio) = (show(seconds), seconds / base);
        println!(
            "  {name:24} {shown:>10} ±{spread:4.1}% {ratio:9.3} x {allocations:7.1} allocations"
        );
        medians.push((name.to_string(), median));
    }
    let again = medians[1].1.seconds;
    Outcome { medians, noise: doubt.max(base.max(again) / base.min(again) - 1.0), is_met: true }
}

/// Two standard errors of the ratio of two rows that do the same, whose medians can agree by chance.
fn doubt(first: &[Sample], second: &[Sample]) -> f64 {
    /// From the median of the deviations to the standard error of a median, for normal noise.
    const SCALE: f64 = 1.483 * 1.253;
    let deviation = |(a, b): (&Sample, &Sample)| (a.seconds / b.seconds).ln().abs();
    let mut deviations: Vec<_> = first.iter().zip(second).map(deviation).collect();
    deviations.sort_by(f64::total_cmp);
    2.0 * SCALE * deviations[deviations.len() / 2] / (deviations.len() as f64).sqrt()
}

fn show(seconds: f64) -> String {
    match seconds {
        ..1e-6 => format!("{:.1} ns", seconds * 1e9),
        ..1e-3 => format!("{:.2} us", seconds * 1e6),
        _ => format!("{:.2} ms", seconds * 1e3),
    }
}

impl Outcome {
    fn sample(&self, row: &str) -> Sample {
        self.medians.iter().find(|(name, _)| name == row).expect("a row of this contest").1
    }

    pub(crate) fn of(&self, row: &str) -> f64 {
        self.sample(row).seconds
    }

    pub(crate) fn faster_peer(&self) -> f64 {
        self.of("opencl3").min(self.of("ocl"))
    }

    /// Judges a target that gives `row` at most `allowed` seconds.
    pub(crate) fn target(mut self, row: &str, text: &str, allowed: impl Fn(&Self) -> f64) -> Self {
        let (took, allowed) = (self.of(row), allowed(&self));
        let is_met = took <= allowed * (1.0 + self.noise);
        let verdict = match is_met {
            true if took <= allowed => "met",
            true => "within the noise",
            false => "MISSED",
        };
        let (took, allowed, noise) = (show(took), show(allowed), self.noise * 100.0);
        println!("  {verdict}: {row} {text} ({took} against {allowed}, noise {noise:.1}%)");
        self.is_met &= is_met;
        self
    }

    /// Like [`target`](Self::target), if it `applies` to the device.
    pub(crate) fn target_if(
        self,
        applies: bool,
        row: &str,
        text: &str,
        allowed: impl Fn(&Self) -> f64,
    ) -> Self {
        if applies { self.target(row, text, allowed) } else { self }
    }

    pub(crate) fn allocations(self, most: u32) -> Self {
        let is_met = self.sample(OURS).allocations <= most.into();
        self.require(is_met, &format!("{OURS} makes at most {most} allocations"))
    }

    /// Judges a target that is not a time, and so gets no allowance for noise.
    pub(crate) fn require(mut self, is_met: bool, text: &str) -> Self {
        println!("  {}: {text}", if is_met { "met" } else { "MISSED" });
        self.is_met &= is_met;
        self
    }

    pub(crate) fn is_met(&self) -> bool {
        self.is_met
    }
}
