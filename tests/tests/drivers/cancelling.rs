//! A user event that fails cancels its commands, and harms neither the driver nor the queue.

use std::ptr::null_mut;
use std::thread;

use cl_safe::values::CommandType;
use cl_safe::*;

use crate::{lone_queue, queue};

#[track_caller]
fn assert_cancelled(outcome: Result<()>) {
    let error = outcome.unwrap_err();
    assert!(matches!(error.kind(), ErrorKind::CommandFailed { .. }), "{error}");
}

/// `CL_TEST_SEEDS=FIRST..END` runs other programs than the usual few.
#[test]
fn random_programs_with_failures_agree_with_a_plain_model() -> Result<()> {
    let seeds = std::env::var("CL_TEST_SEEDS").unwrap_or("0..12".into());
    let (first, end) = seeds.split_once("..").expect("a range of seeds");
    cl_tests::random_program::run(
        lone_queue().context(),
        first.parse().unwrap()..end.parse().unwrap(),
    )
}

#[test]
fn a_user_event_can_be_dropped_behind_running_commands() -> Result<()> {
    let (queue, other) = (queue(), queue());
    let (mut large, mut small) = (queue.zeros::<u32>(1 << 18)?, queue.upload(&[5u32; 4])?);
    (0..4).try_for_each(|n| queue.fill(&mut large, n).map(drop))?;
    let gate = queue.context().user_event()?;
    let fills = [&queue, &other].map(|queue| queue.after(&[&gate])?.fill(&mut small, 7));
    drop(gate);
    fills.into_iter().for_each(|fill| assert_cancelled(fill.and_then(|event| event.wait())));
    assert_eq!((other.download(&small)?, queue.download(&large)?[9]), (vec![5; 4], 3));
    Ok(())
}

#[test]
fn only_the_commands_that_wait_for_a_failed_event_are_cancelled() -> Result<()> {
    let queue = queue();
    let (mut buffer, mut copy) = (queue.upload(&[1u32])?, queue.zeros(1)?);
    let gate = queue.context().user_event()?;
    let cancelled = queue.after(&[&gate])?.fill(&mut buffer, 2)?;
    let dependent = queue.after(&[&cancelled])?.fill(&mut buffer, 3)?;
    let bystander = queue.copy(&buffer, &mut copy)?;
    assert!(!bystander.has_ended()?);
    drop(gate);
    assert_cancelled(dependent.wait());
    // That wait has reported both failures.
    assert_eq!((bystander.wait().is_ok(), queue.download(&copy)?), (true, vec![1]));
    Ok(())
}

#[test]
fn a_held_launch_keeps_its_own_arguments_and_outlives_its_kernel_and_its_input() -> Result<()> {
    let (held, free, mut saxpy) = (queue(), queue(), crate::saxpy());
    let (x, mut y, mut z) = (held.upload(&[1.0; 4])?, held.zeros(4)?, held.zeros(4)?);
    let gate = held.context().user_event()?;
    // SAFETY: the buffers hold 4.
    unsafe {
        saxpy.launch(&held.after(&[&gate])?, 4, (2.0, &x, &mut y))?;
        saxpy.launch(&free, 4, (5.0, &x, &mut z))?;
    }
    assert_eq!(free.download(&z)?, [5.0; 4]);
    drop((saxpy, x, held));
    gate.complete()?;
    assert_eq!(free.download(&y)?, [2.0; 4]);
    Ok(())
}

#[test]
fn a_held_commands_event_answers_questions_and_has_a_handle() -> Result<()> {
    for completes in [true, false] {
        let queue = lone_queue();
        let (mut buffer, gate) = (queue.zeros::<u32>(4)?, queue.context().user_event()?);
        let fill = queue.after(&[&gate])?.fill(&mut buffer, 7)?;
        assert_eq!(fill.command_execution_status()?, ExecutionStatus::QUEUED);
        assert_eq!(
            (fill.command_type()?, fill.command_queue()?),
            (CommandType::FILL_BUFFER, Some(queue))
        );
        // SAFETY: the handle is a live event.
        let raw = unsafe { Event::from_raw(fill.context(), fill.as_raw(), Ownership::Borrowed)? };
        if completes {
            gate.complete()?
        } else {
            drop(gate)
        }
        while matches!(raw.has_ended(), Ok(false)) {
            thread::yield_now();
        }
        assert_eq!([raw.wait().is_ok(), fill.wait().is_ok()], [completes; 2]);
    }
    Ok(())
}

#[test]
fn other_codes_commands_wait_behind_a_user_event_and_run_even_if_it_fails() -> Result<()> {
    for (completes, expected) in [(true, 7), (false, 1)] {
        let queue = lone_queue();
        let (mut from, mut to) = (queue.upload(&[1u8; 4])?, queue.zeros::<u8>(4)?);
        let (core, source, target) =
            (queue.context().platform().core(), from.as_raw(), to.as_raw());
        let gate = queue.context().user_event()?;
        queue.after(&[&gate])?.fill(&mut from, 7)?;
        // SAFETY: both buffers have 4 bytes, and are lent.
        let status = queue.lend(&[(&from).into(), (&mut to).into()], || unsafe {
            core.clEnqueueCopyBuffer(
                queue.as_raw(),
                source,
                target,
                0,
                0,
                4,
                0,
                null_mut(),
                null_mut(),
            )
        })??;
        queue.fill(&mut from, 8)?;
        if completes {
            gate.complete()?
        } else {
            drop(gate)
        }
        assert_eq!(queue.finish().is_ok(), completes);
        assert_eq!(
            (status, queue.download(&to)?, queue.download(&from)?),
            (0, vec![expected; 4], vec![8; 4])
        );
    }
    Ok(())
}

#[test]
fn polling_an_event_ends() -> Result<()> {
    let (queue, mut buffer) = (queue(), queue().zeros::<u32>(4)?);
    let fill = queue.fill(&mut buffer, 1)?;
    while !fill.has_ended()? {}
    let fill = queue.fill(&mut buffer, 2)?;
    while fill.command_execution_status()? != ExecutionStatus::COMPLETE {}
    assert_eq!(queue.download(&buffer)?, [2; 4]);
    Ok(())
}
