//! Divides work among several devices.

use std::ops::Range;
use std::slice;
use std::time::{Duration, Instant};

use crate::discovery::context::Context;
use crate::discovery::device::Device;
use crate::foundation::error::{Error, ErrorKind, Result};
use crate::foundation::workers::side_by_side;
use crate::objects::queue::Queue;

/// Each round moves a device's estimated rate this far toward the rate that the round measured.
const WEIGHT: f64 = 0.5;
/// A device that is too slow to help is tried again after this many times the duration of its last
/// part, so that trying costs about 1% of the time.
const RETRY_AFTER_DURATIONS: u32 = 100;

/// Divides work among several devices, in proportion to their measured speed.
///
/// The devices can belong to different platforms. Each gets its own context, its own queue, and its
/// own state `W`, such as a kernel and its buffers. Each call of [`run`](Self::run) is a *round*:
/// it cuts the output into one part for each device, and calls your closure for all the parts at
/// the same time.
///
/// The first round gives the devices equal parts, and later rounds use the speeds that have been
/// measured. If a device would take longer for one [`step`](Self::step) than the others take for
/// everything, it is left out, and is tried again from time to time.
///
/// ```
/// use cl_safe::{Buffer, Device, Split, WorkSize};
///
/// let source = "kernel void square(global uint *to) {
///     uint i = get_global_id(0);
///     to[i - get_global_offset(0)] = i * i;
/// }";
/// let mut split = Split::new(&Device::all()?, |queue| {
///     queue.context().build(source)?.kernel::<(&mut Buffer<u32>,)>("square")
/// })?;
/// let mut squares = vec![0; 1000];
/// split.run(&mut squares, |square, part| {
///     let mut to = part.queue.zeros(part.range.len())?;
///     let range = WorkSize::new([to.len()]).offset([part.range.start]);
///     // SAFETY: each work item writes its own element.
///     unsafe { square.launch(part.queue, range, (&mut to,))? };
///     part.queue.read(&to, part.output)
/// })?;
/// assert_eq!(squares[999], 998_001);
/// # Ok::<(), cl_safe::Error>(())
/// ```
#[derive(Debug)]
pub struct Split<W> {
    members: Vec<Member<W>>,
    step: usize,
}

/// One device's part of a round of a [`Split`].
#[derive(Debug)]
#[non_exhaustive]
pub struct Part<'a, T> {
    /// The device's queue.
    pub queue: &'a Queue,
    /// The position of this part in the whole output. The range is never empty.
    pub range: Range<usize>,
    /// That range of the output, which the closure has to fill.
    pub output: &'a mut [T],
}

#[derive(Debug)]
struct Member<W> {
    index: usize,
    queue: Queue,
    state: W,
    /// The measured rate in elements per second, once the device has had a part.
    rate: Option<f64>,
    /// How much longer the device can be left out before it is tried again.
    rest: Duration,
}

impl<W: Send> Split<W> {
    /// Creates a context and a queue for each device, and calls `prepare` to create each device's
    /// state. The calls run at the same time, on separate threads.
    ///
    /// # Errors
    ///
    /// Returns [`InvalidInput`](ErrorKind::InvalidInput) if `devices` is empty,
    /// [`Call`](ErrorKind::Call) if a context or a queue cannot be created, or the first error that
    /// `prepare` returns.
    pub fn new(devices: &[Device], prepare: impl Fn(&Queue) -> Result<W> + Sync) -> Result<Self> {
        if devices.is_empty() {
            return Err(Error::invalid_input("a split needs at least one device"));
        }
        let queues = devices.iter().enumerate().map(|(index, device)| {
            let context = Context::new(slice::from_ref(device))?;
            _ = context.variant().set(index);
            context.queue(device)
        });
        let queues = queues.collect::<Result<Vec<_>>>()?;
        let member = |(index, queue)| {
            Ok(Member { index, state: prepare(&queue)?, queue, rate: None, rest: Duration::ZERO })
        };
        Ok(Self { members: side_by_side(queues.into_iter().enumerate(), member)?, step: 1 })
    }

    /// Makes every part start at a multiple of `step` elements, such as the length of a row or the
    /// size of a work-group.
    #[must_use]
    pub fn step(self, step: usize) -> Self {
        Self { step: step.max(1), ..self }
    }

    /// Runs one round. It calls `work` for each device's part of `output`, all at the same time,
    /// and waits for the devices.
    ///
    /// # Errors
    ///
    /// Returns [`PartFailed`](ErrorKind::PartFailed) if `work` returns an error or a command on a
    /// device's queue fails. It names the first such device, and the range that is not filled.
    pub fn run<T: Send>(
        &mut self,
        output: &mut [T],
        work: impl Fn(&mut W, Part<'_, T>) -> Result<()> + Sync,
    ) -> Result<()> {
        let due: Vec<_> = self.members.iter().map(|member| member.rest.is_zero()).collect();
        let (ranges, began) =
            (divide(output.len(), self.step, &self.shares(), &due), Instant::now());
        let mut rest = output;
        let parts = self.members.iter_mut().zip(ranges).filter_map(|(member, range)| {
            let output = rest.split_off_mut(..range.len()).filter(|part| !part.is_empty())?;
            Some((member, range, output))
        });
        side_by_side(parts, |(member, range, output)| member.run(range, output, &work))?;
        let took = began.elapsed();
        self.members.iter_mut().for_each(|member| member.rest = member.rest.saturating_sub(took));
        Ok(())
    }

    /// Returns each device's fraction of the total speed, in the order in which the devices were
    /// given.
    pub fn shares(&self) -> Vec<f64> {
        let known: Vec<f64> = self.members.iter().filter_map(|member| member.rate).collect();
        let usual =
            if known.is_empty() { 1.0 } else { known.iter().sum::<f64>() / known.len() as f64 };
        let rates = self.members.iter().map(|member| member.rate.unwrap_or(usual));
        let total: f64 = rates.clone().sum();
        rates.map(|rate| rate / total).collect()
    }
}

impl<W> Member<W> {
    fn run<T>(
        &mut self,
        range: Range<usize>,
        output: &mut [T],
        work: impl FnOnce(&mut W, Part<'_, T>) -> Result<()>,
    ) -> Result<()> {
        let (queue, began) = (&self.queue, Instant::now());
        let worked = work(&mut self.state, Part { queue, range: range.clone(), output });
        worked.and(queue.finish()).map_err(|cause| {
            let (device, range) = (queue.device().to_string(), range.clone());
            ErrorKind::PartFailed { device, index: self.index, range, cause }
        })?;
        let took = began.elapsed();
        let measured = range.len() as f64 / took.as_secs_f64().max(1e-9);
        self.rest = took.saturating_mul(RETRY_AFTER_DURATIONS);
        self.rate = Some(self.rate.map_or(measured, |rate| rate + WEIGHT * (measured - rate)));
        Ok(())
    }
}

/// Returns adjoining ranges that cover `len`, sized so that the slowest ends as early as possible.
/// Each device that is `due` gets one step first, as long as there are enough steps.
#[inline]
fn divide(len: usize, step: usize, shares: &[f64], due: &[bool]) -> Vec<Range<usize>> {
    let steps = len.div_ceil(step);
    let mut left = steps;
    let mut take = |count: usize| {
        let count = count.min(left);
        left -= count;
        count
    };
    let mut counts: Vec<_> = due.iter().map(|&is_due| take(is_due.into())).collect();
    for (count, share) in counts.iter_mut().zip(shares) {
        *count += take(((steps as f64 * share) as usize).saturating_sub(*count));
    }
    while take(1) == 1 {
        let end = |at: &usize| (counts[*at] as f64 + 1.0) / shares[*at];
        let earliest = (0..counts.len()).min_by(|a, b| end(a).total_cmp(&end(b)));
        counts[earliest.unwrap_or(0)] += 1;
    }
    let range = |start: &mut usize, count: usize| {
        let end = start.saturating_add(count.saturating_mul(step)).min(len);
        Some(std::mem::replace(start, end)..end)
    };
    counts.into_iter().scan(0, range).collect()
}

#[cfg(test)]
mod tests {
    use super::divide;

    #[test]
    fn parts_follow_the_shares() {
        assert_eq!(divide(1000, 1, &[0.25, 0.75], &[true; 2]), [0..250, 250..1000]);
        assert_eq!(divide(5, 1, &[1.0 / 3.0; 3], &[false; 3]), [0..2, 2..4, 4..5]);
        let most = usize::MAX;
        assert_eq!(divide(most, most - 1, &[0.5; 2], &[false; 2]), [0..most - 1, most - 1..most]);
    }

    #[test]
    fn a_device_that_would_delay_the_round_is_left_out_until_it_is_due() {
        assert_eq!(divide(1000, 100, &[0.08, 0.92], &[false; 2]), [0..0, 0..1000]);
        assert_eq!(divide(1000, 100, &[0.08, 0.92], &[true, false]), [0..100, 100..1000]);
    }

    #[test]
    fn parts_adjoin_start_on_steps_and_cover_the_range() {
        let mut random = fastrand::Rng::with_seed(5);
        for _ in 0..10_000 {
            let (len, step) = (random.usize(..500), random.usize(1..40));
            let rates: Vec<_> =
                (0..random.usize(1..6)).map(|_| random.f64().powi(8) + 1e-12).collect();
            let shares: Vec<_> =
                rates.iter().map(|rate| rate / rates.iter().sum::<f64>()).collect();
            let parts = divide(len, step, &shares, &vec![true; shares.len()]);
            assert!(parts.iter().cloned().flatten().eq(0..len), "{parts:?} for {len}");
            assert!(parts.iter().all(|part| part.is_empty() || part.start % step == 0));
            assert!(len < step * shares.len() || parts.iter().all(|part| !part.is_empty()));
        }
    }
}
