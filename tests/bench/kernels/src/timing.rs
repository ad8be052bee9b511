//! Times contenders in turns, and compares their results.

use std::time::Instant;

use anyhow::{Result, ensure};
use cl_kernel::Launch;
use cl_safe::{Arg, Buffer, Dynamic, Kernel, WorkSize};

use crate::Bench;

const ROUNDS: usize = 15;
/// A round repeats its work for about this many seconds, and then waits once.
const ROUND_TIME: f64 = 0.01;

/// Queues the work so many times, and waits for it.
pub(crate) type Contender<'a> = &'a mut dyn FnMut(usize) -> Result<()>;

/// Returns each contender's median seconds for the work.
pub(crate) fn medians(contenders: &mut [Contender<'_>]) -> Result<Vec<f64>> {
    let time = |contender: &mut Contender<'_>, repeats: usize| {
        let start = Instant::now();
        contender(repeats).map(|()| start.elapsed().as_secs_f64() / repeats as f64)
    };
    let mut repeats = Vec::new();
    for contender in &mut *contenders {
        // The first run builds.
        repeats.push(
            (ROUND_TIME / time(contender, 1).and_then(|_| time(contender, 1))?).ceil() as usize
        );
    }
    let (mut times, mut order) =
        (vec![Vec::new(); contenders.len()], Vec::from_iter(0..contenders.len()));
    for round in 0..ROUNDS {
        fastrand::Rng::with_seed(round as u64).shuffle(&mut order);
        for &at in &order {
            times[at].push(time(&mut contenders[at], repeats[at])?);
        }
    }
    times.iter_mut().for_each(|times| times.sort_by(f64::total_cmp));
    Ok(times.iter().map(|times| times[ROUNDS / 2]).collect())
}

/// A kernel in OpenCL C, and its range.
pub(crate) struct Unchecked(Kernel<Dynamic>, WorkSize<2>);

impl Unchecked {
    pub(crate) fn launch(&mut self, bench: &Bench, arguments: &[Arg<'_>]) -> cl_safe::Result<()> {
        // SAFETY: each caller gives the arguments of the same kernel in Rust, which stays inside them.
        unsafe { self.0.launch(&bench.queue, self.1, arguments) }
    }
}

impl Bench {
    pub(crate) fn unchecked(
        &self,
        name: &str,
        size: [usize; 2],
        group: [usize; 2],
    ) -> Result<Unchecked> {
        let range =
            WorkSize::new([0, 1].map(|axis| size[axis].next_multiple_of(group[axis]))).local(group);
        Ok(Unchecked(self.program.kernel(name)?, range))
    }

    pub(crate) fn show(&self, launch: &Launch<'_>) -> Result<()> {
        if self.prints_sources {
            println!("{}", launch.source(&self.queue)?);
        }
        Ok(())
    }

    pub(crate) fn repeat(
        &self,
        repeats: usize,
        mut work: impl FnMut() -> cl_safe::Result<()>,
    ) -> Result<()> {
        (0..repeats).try_for_each(|_| work())?;
        Ok(self.queue.finish()?)
    }

    /// Prints a figure beside its target, which is the most that it may be, or if negative, the least.
    pub(crate) fn judge(&self, what: &str, figure: f64, target: f64) {
        let is_met = if target < 0.0 { figure >= -target } else { figure <= target };
        let bound = if target < 0.0 { "at least" } else { "at most" };
        println!(
            "{what:58} {figure:6.3}   {bound} {:.2}{}",
            target.abs(),
            if is_met { "" } else { ": MISSED" }
        );
        self.has_missed.set(self.has_missed.get() || !is_met);
    }

    /// Times two ways to fill an output, prints both, and returns the time of Rust's over that of C's.
    pub(crate) fn compare<T: cl_safe::Pod + Into<f64>>(
        &self,
        name: &str,
        len: usize,
        mut in_c: impl FnMut(&mut Buffer<T>) -> cl_safe::Result<()>,
        mut in_rust: impl FnMut(&mut Buffer<T>) -> cl_safe::Result<()>,
    ) -> Result<f64> {
        let (mut first, mut second) = (self.queue.zeros(len)?, self.queue.zeros(len)?);
        in_c(&mut first).and_then(|()| in_rust(&mut second))?;
        ensure_close(name, &self.queue.download(&first)?, &self.queue.download(&second)?)?;
        // Both write to one buffer, since its address can change a kernel's time.
        let output = std::cell::RefCell::new(first);
        let times = medians(&mut [
            &mut |repeats| self.repeat(repeats, || in_c(&mut output.borrow_mut())),
            &mut |repeats| self.repeat(repeats, || in_rust(&mut output.borrow_mut())),
        ])?;
        Ok(report(name, &times))
    }
}

pub(crate) fn report(name: &str, times: &[f64]) -> f64 {
    println!(
        "{name:26} C {:9.1} µs   Rust {:9.1} µs   {:6.3}",
        times[0] * 1e6,
        times[1] * 1e6,
        times[1] / times[0]
    );
    times[1] / times[0]
}

/// Fails unless two results are the same but for rounding, and are not all zeros.
pub(crate) fn ensure_close<T: Copy + Into<f64>>(
    name: &str,
    first: &[T],
    second: &[T],
) -> Result<()> {
    let largest =
        first.iter().fold(0.0, |largest: f64, number| largest.max((*number).into().abs()));
    let is_close =
        |(first, second): (&T, &T)| ((*first).into() - (*second).into()).abs() <= 1e-4 * largest;
    ensure!(
        largest > 0.0 && first.iter().zip(second).all(is_close),
        "the results of {name} differ"
    );
    Ok(())
}

pub(crate) fn floats(len: usize) -> Vec<f32> {
    let mut random = fastrand::Rng::with_seed(len as u64);
    (0..len).map(|_| random.f32()).collect()
}
