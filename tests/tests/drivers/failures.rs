//! A failure reaches the first wait that depends on it, once, and no other wait.

use std::ffi::c_void;
use std::sync::{LazyLock, mpsc};
use std::thread;
use std::time::Duration;

use cl_safe::raw::{cl_command_queue, cl_event, cl_mem};
use cl_safe::{
    Buffer, Error, ErrorKind, FailureRecord, Kernel, Program, Queue, QueueOptions, Result, scope,
};

use crate::{PROGRAM, assert_refused, queue};

/// Copies `from` to `to`, and fails if it comes across a zero.
const SOURCE: &str =
    "kernel void copy(global const uint *from, global uint *to, global uint *records, uint at) {
        size_t i = get_global_id(0);
        to[i] = from[i];
        if (from[i] == 0 && atomic_cmpxchg(records + at, 0, 1) == 0) records[at + 15] = i;
    }";

struct Copier(Kernel<(&'static Buffer<u32>, &'static mut Buffer<u32>)>);

impl Copier {
    fn new() -> Result<Self> {
        static COPY: LazyLock<Program> = LazyLock::new(|| PROGRAM.context().build(SOURCE).unwrap());
        Self::of(&COPY)
    }

    fn of(program: &Program) -> Result<Self> {
        let explain = |record: &FailureRecord| Error::other(format!("zero at {}", record[15]));
        program.reporting_kernel("copy", explain).map(Self)
    }

    fn copy(&mut self, queue: &Queue, from: &Buffer<u32>) -> Result<Buffer<u32>> {
        let mut to = queue.upload(&vec![9; from.len()])?;
        // SAFETY: both buffers have an element for each work item.
        unsafe { self.0.launch(queue, to.len(), (from, &mut to))? };
        Ok(to)
    }
}

/// A buffer whose last write has been cancelled.
fn cancelled(queue: &Queue) -> Result<Buffer<u32>> {
    let (mut buffer, gate) = (queue.upload(&[1; 4])?, queue.context().user_event()?);
    queue.after(&[&gate])?.fill(&mut buffer, 7)?;
    Ok(buffer)
}

#[test]
fn every_kind_of_wait_reports_a_failure_upstream_once() -> Result<()> {
    type Wait = fn(&Queue, &mut Buffer<u32>) -> Result<()>;
    let waits: [Wait; 9] = [
        |queue, _| queue.finish(),
        |queue, _| queue.marker()?.wait(),
        |queue, buffer| queue.download(&*buffer).map(drop),
        |queue, buffer| queue.map(buffer).map(drop),
        |queue, buffer| Ok(queue.start_read(&*buffer, vec![0; 4]).wait().map(drop)?),
        |queue, buffer| Ok(pollster::block_on(queue.start_read(&*buffer, vec![0; 4])).map(drop)?),
        |queue, buffer| {
            let mut into = [0; 4];
            scope(|scope| scope.read(queue, &*buffer, &mut into).map(drop))
        },
        |queue, buffer| queue.download(&buffer.sub_buffer(..2)?).map(drop),
        |queue, buffer| {
            let (sender, result) = mpsc::channel();
            queue.copy(&*buffer, &mut queue.zeros(4)?)?.on_end(move |end| _ = sender.send(end))?;
            result.recv().unwrap()
        },
    ];
    let (first, second, mut copier) = (queue(), queue(), Copier::new()?);
    for wait in waits {
        let recorded = copier.copy(&first, &first.upload(&[1, 1, 0, 1])?)?;
        for (failed, text) in [(recorded, "zero at 2"), (cancelled(&first)?, "`fill` failed")] {
            let mut derived = second.zeros(4)?;
            second.copy(&failed, &mut derived)?;
            assert_refused(wait(&second, &mut derived), text);
            wait(&second, &mut derived)?;
            first.download(&failed)?;
        }
        first.finish()?;
    }
    Ok(())
}

/// Takes long to queue a read of failure records, so that other threads get ahead meanwhile.
///
/// # Safety
///
/// The arguments are valid for `clEnqueueReadBuffer`.
unsafe extern "system" fn read_slowly(
    queue: cl_command_queue,
    memory: cl_mem,
    blocks: u32,
    start: usize,
    size: usize,
    to: *mut c_void,
    count: u32,
    events: *const cl_event,
    event: *mut cl_event,
) -> i32 {
    thread::sleep(Duration::from_millis(u64::from(size >= size_of::<FailureRecord>())));
    let driver = cl_tests::real_functions();
    // SAFETY: the arguments are those of a valid call of the same function.
    unsafe {
        driver.clEnqueueReadBuffer(queue, memory, blocks, start, size, to, count, events, event)
    }
    .unwrap()
}

#[test]
fn threads_that_share_a_queue_each_hear_of_their_own_failures() -> Result<()> {
    // SAFETY: the replacement has the function's signature, and passes the call on.
    let device = unsafe { cl_tests::device_with(&[(c"clEnqueueReadBuffer", read_slowly as _)])? };
    let in_order = Queue::new(&device)?;
    let out_of_order = in_order.context().queue_with(&device, QueueOptions::new().out_of_order());
    let program = in_order.context().build(SOURCE)?;
    for queue in [Ok(in_order), out_of_order].into_iter().flatten() {
        let job = |zero_at: Option<usize>| -> Result<()> {
            let (mut copier, mut input) = (Copier::of(&program)?, [1; 4]);
            zero_at.inspect(|at| input[*at] = 0);
            for _ in 0..20 {
                let copy = copier.copy(&queue, &queue.upload(&input)?)?;
                let heard = queue.download(&copy).err().map(|error| error.to_string());
                assert_eq!(heard, zero_at.map(|at| format!("zero at {at}")));
            }
            Ok(())
        };
        thread::scope(|threads| {
            let all = [None, Some(1), Some(3)].map(|zero_at| threads.spawn(move || job(zero_at)));
            all.into_iter().try_for_each(|thread| thread.join().unwrap())
        })?;
        queue.finish()?;
    }
    Ok(())
}

#[test]
fn one_failure_among_many_launches_is_found_after_its_queue_is_gone() -> Result<()> {
    let (first, mut copier) = (queue(), Copier::new()?);
    let (good, bad) = (first.upload(&[1, 1])?, first.upload(&[1, 0])?);
    let copies =
        (0..1200).map(|at| copier.copy(&first, if at % 1000 == 150 { &bad } else { &good }));
    let (copies, second) = (copies.collect::<Result<Vec<_>>>()?, queue());
    drop(first);
    let failed = (0..1200).filter(|at| second.download(&copies[*at]).is_err());
    assert_eq!(Vec::from_iter(failed), [150, 1150]);
    Ok(())
}

#[test]
fn a_held_launch_records_its_failure_when_it_runs() -> Result<()> {
    let (queue, mut copier) = (queue(), Copier::new()?);
    let gate = queue.context().user_event()?;
    let copy = copier.copy(&queue.after(&[&gate])?, &queue.upload(&[0])?)?;
    gate.complete()?;
    assert_refused(queue.download(&copy), "zero at 0");
    queue.finish()
}

#[test]
fn a_read_that_does_not_depend_on_a_failure_leaves_it_for_finish() -> Result<()> {
    let queue = queue();
    let (failed, mut other) = (cancelled(&queue)?, queue.zeros::<u32>(4)?);
    (0..600).try_for_each(|n| queue.fill(&mut other, n).map(drop))?;
    assert_eq!(queue.download(&other)?, [599; 4]);
    let error = queue.finish().unwrap_err();
    assert!(matches!(error.kind(), ErrorKind::CommandFailed { command, .. } if command == "fill"));
    assert_eq!((queue.finish().is_ok(), queue.download(&failed)?), (true, vec![1; 4]));
    Ok(())
}

#[test]
fn reused_memory_does_not_bring_back_its_earlier_failure() -> Result<()> {
    let queue = queue();
    let (mut large, gate) = (queue.zeros::<u8>(1 << 19)?, queue.context().user_event()?);
    queue.after(&[&gate])?.fill(&mut large, 7)?;
    drop((gate, large));
    assert_eq!(queue.download(queue.zeros::<u8>(1 << 19)?.slice(..1)?)?, [0]);
    assert_refused(queue.finish(), "`fill` failed");
    Ok(())
}

#[test]
fn a_scope_that_is_left_early_cancels_its_held_transfers() -> Result<()> {
    let queue = queue();
    let (buffer, gate, mut into) =
        (queue.upload(&[1u32; 4])?, queue.context().user_event()?, [0; 4]);
    let left = scope(|scope| {
        scope.read(&queue.after(&[&gate])?, &buffer, &mut into)?;
        buffer.slice(9..).map(drop)
    });
    assert_refused(left, "do not fit");
    gate.complete()?;
    assert_refused(queue.finish(), "`read` failed");
    assert_eq!(into, [0; 4]);
    Ok(())
}

#[test]
fn a_long_chain_of_wait_lists_waits_for_every_event() -> Result<()> {
    for completes in [true, false] {
        let queue = queue();
        let (mut buffer, mut chained) = (queue.zeros::<u32>(1)?, queue.clone());
        let mut gates =
            (0..40).map(|_| queue.context().user_event()).collect::<Result<Vec<_>>>()?;
        for gate in &gates {
            chained = chained.after(&[gate])?;
        }
        let (fill, oldest) = (chained.fill(&mut buffer, 7)?, gates.remove(0));
        gates.into_iter().try_for_each(|gate| gate.complete())?;
        assert!(!fill.has_ended()?);
        if completes {
            oldest.complete()?
        } else {
            drop(oldest)
        }
        assert_eq!(fill.wait().is_ok(), completes);
        assert_eq!(queue.download(&buffer)?, [if completes { 7 } else { 0 }]);
    }
    Ok(())
}

#[test]
fn finish_reports_every_failure_at_once_however_many_there_are() -> Result<()> {
    let (queue, mut copier) = (queue(), Copier::new()?);
    let (good, bad) = (queue.upload(&[1])?, queue.upload(&[0])?);
    let mut results = vec![cancelled(&queue)?];
    for from in [&good, &bad].repeat(100) {
        let copied = copier.copy(&queue, from)?;
        queue.copy(&copied, &mut queue.zeros(1)?)?;
        results.push(copied);
    }
    assert_refused(queue.finish(), "`fill` failed");
    results.iter().try_for_each(|result| queue.download(result).map(drop))
}

#[test]
fn a_recorded_failure_reaches_a_blocking_call_behind_its_event_and_stays_with_that() -> Result<()> {
    let (first, second, mut copier) = (queue(), queue(), Copier::new()?);
    let (from, mut to, other) = (first.upload(&[0])?, first.zeros(1)?, second.upload(&[3])?);
    // SAFETY: both buffers have an element for the one work item.
    let launch = unsafe { copier.0.start(&first, 1, (&from, &mut to))? };
    assert_refused(second.after(&[&launch])?.download(&other), "zero at 0");
    first.finish()?;
    assert_refused(launch.wait(), "zero at 0");
    Ok(())
}

#[test]
fn the_earliest_failure_is_returned_whatever_the_order_of_the_arguments() -> Result<()> {
    let (queue, mut copier) = (queue(), Copier::new()?);
    let mut earlier = copier.copy(&queue, &queue.upload(&[0, 1])?)?;
    let later = copier.copy(&queue, &queue.upload(&[1, 0])?)?;
    queue.copy(&later, &mut earlier)?;
    assert_refused(queue.download(&earlier), "zero at 0");
    Ok(())
}
