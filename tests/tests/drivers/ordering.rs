//! Commands on one buffer take effect in the program's order, whichever queues and threads give them.

use std::ptr::{null, null_mut};
use std::thread;
use std::time::Duration;

use cl_safe::values::{CommandQueueProperties, QueuePriorityKhr, QueueThrottleKhr};
use cl_safe::{Buffer, Kernel, Program, Queue, QueueOptions, Result};
use cl_tests::Driver;

use crate::features::{Absent, Outcome};
use crate::{PROGRAM, assert_saxpy, lone_queue, queue, queue_with, saxpy};

pub(crate) type Fold = Kernel<(&'static mut Buffer<u32>, u32)>;

/// Gives random commands on two buffers to random queues, with no wait list.
pub(crate) fn assert_in_program_order(program: &Program, queues: &[Queue]) -> Result<()> {
    const LEN: usize = 256;
    let (mut random, mut fold): (_, Fold) = (fastrand::Rng::with_seed(5), program.kernel("fold")?);
    let (mut buffers, mut model) = ([queues[0].zeros(LEN)?, queues[0].zeros(LEN)?], [0u32; 2]);
    let mut readings = Vec::new();
    for step in 0..300 {
        let (queue, at) = (random.choice(queues).unwrap(), random.usize(..2));
        let [buffer, other] = buffers.get_disjoint_mut([at, 1 - at]).unwrap();
        model[at] = match random.u8(..10) {
            0 => queue.fill(buffer, step).map(|_| step)?,
            1 => queue.copy(&*other, buffer).map(|_| model[1 - at])?,
            2 => queue.start_write(buffer, vec![step; LEN]).event().map(|_| step)?,
            3 => {
                assert_eq!(**queue.map_to_read(buffer)?, [model[at]; LEN], "step {step}");
                continue;
            }
            4 | 5 => {
                readings.push((queue.start_read(&*buffer, vec![0; LEN]), model[at], step));
                continue;
            }
            _ => {
                // SAFETY: each work item touches its own element.
                unsafe { fold.launch(queue, LEN, (buffer, step))? };
                model[at].wrapping_mul(31).wrapping_add(step)
            }
        };
    }
    for (reading, expected, step) in readings {
        assert_eq!(reading.wait()?, [expected; LEN], "step {step}");
    }
    Ok(())
}

#[test]
fn commands_on_one_buffer_keep_their_order_across_queues() -> Result<()> {
    assert_in_program_order(&PROGRAM, &[queue(), queue(), queue()])
}

pub(crate) fn out_of_order() -> Result<()> {
    let loose = queue_with(QueueOptions::new().out_of_order())?;
    let is_loose =
        loose.properties()?.contains(CommandQueueProperties::OUT_OF_ORDER_EXEC_MODE_ENABLE);
    assert_eq!(is_loose, Driver::under_test() != Driver::Oclgrind);
    assert_in_program_order(&PROGRAM, std::slice::from_ref(&loose))?;
    assert_in_program_order(&PROGRAM, &[loose.clone(), queue()])?;

    let mut buffer = loose.zeros::<u8>(1 << 16)?;
    for fence in [Queue::marker, Queue::barrier] {
        let fill = loose.fill(&mut buffer, 1)?;
        fence(&loose)?.wait()?;
        assert!(fill.has_ended()?);
    }
    a_loan_keeps_its_place_on(&loose)
}

/// A slow command of other code's still ends before the read that follows its loan.
fn a_loan_keeps_its_place_on(queue: &Queue) -> Result<()> {
    let source = "kernel void slow(global uint *to, uint turns, uint value) {
        volatile uint x = 1;
        for (uint i = 0; i < turns; i++) x = x * 3 + 1;
        *to = value;
    }";
    let turns = if Driver::under_test() == Driver::Oclgrind { 100 } else { 1_000_000 };
    let mut ours = queue.context().build(source)?.kernel::<(&mut Buffer<u32>, u32, u32)>("slow")?;
    let (mut theirs, mut buffer) = (ours.try_clone()?, queue.zeros(1)?);
    // SAFETY: one work item writes the one element. The first launch sets the raw one's arguments.
    let status = unsafe {
        theirs.launch(queue, 1, (&mut buffer, 10 * turns, 2))?;
        ours.launch(queue, 1, (&mut buffer, turns, 1))?;
        let (core, on, kernel) =
            (queue.context().platform().core(), queue.as_raw(), theirs.as_raw());
        queue.lend(&[(&mut buffer).into()], || {
            core.clEnqueueNDRangeKernel(on, kernel, 1, null(), &1, null(), 0, null(), null_mut())
        })??
    };
    assert_eq!((status, queue.download(&buffer)?), (0, vec![2]));
    Ok(())
}

#[test]
fn a_command_waits_for_one_that_is_held_back_on_another_queue() -> Result<()> {
    let first = lone_queue();
    let second = first.context().queue(first.device())?;
    let (mut buffer, mut copy) = (first.zeros(4)?, first.zeros(4)?);
    let gate = first.context().user_event()?;
    first.after(&[&gate])?.fill(&mut buffer, 7)?;
    let copied = second.copy(&buffer, &mut copy)?;
    first.fill(&mut buffer, 8)?;
    assert!(!copied.has_ended()?);
    gate.complete()?;
    assert_eq!([first.download(&copy)?, second.download(&buffer)?], [[7; 4], [8; 4]]);
    Ok(())
}

pub(crate) fn hints_reach_a_driver_that_takes_them() -> Outcome {
    let (high, low) = (QueuePriorityKhr::HIGH_KHR, QueueThrottleKhr::LOW_KHR);
    let queue = queue_with(QueueOptions::new().priority(high).throttle(low))?;
    assert_saxpy(&queue, &mut saxpy());
    let (list, priority) =
        (queue.properties_array()?, [cl_raw::CL_QUEUE_PRIORITY_KHR, high.raw().into()]);
    list.chunks(2).any(|pair| pair == priority).then_some(()).ok_or(Absent::Seen("left out"))
}

#[test]
fn a_read_after_a_cancelled_write_reports_it_and_the_next_gives_the_old_content() -> Result<()> {
    for (is_same_queue, pause) in [(true, 0), (false, 0), (true, 20), (false, 20)] {
        let first = lone_queue();
        let second =
            if is_same_queue { first.clone() } else { first.context().queue(first.device())? };
        let (mut buffer, gate) = (first.upload(&[1; 4])?, first.context().user_event()?);
        first.after(&[&gate])?.fill(&mut buffer, 7)?;
        let closer = thread::spawn(move || {
            thread::sleep(Duration::from_millis(pause));
            drop(gate);
        });
        // The gate fails before the read, or most likely during it.
        while pause == 0 && !closer.is_finished() {
            thread::yield_now();
        }
        assert!(second.download(&buffer).is_err());
        let content = second.download(&buffer);
        closer.join().unwrap();
        assert_eq!(content?, [1; 4], "{is_same_queue}, {pause}");
    }
    Ok(())
}

#[test]
fn threads_share_a_context_a_program_a_queue_and_an_input() -> Result<()> {
    let (shared, kernel) = (queue(), saxpy());
    let x = shared.upload(&[1.0; 64])?;
    let work = |number: u8| {
        assert!(!PROGRAM.binaries()?[0].is_empty());
        let (queues, mut kernel) = ([shared.clone(), queue()], kernel.try_clone()?);
        let mut y = shared.zeros(64)?;
        for queue in queues.iter().cycle().take(50) {
            // SAFETY: the buffers hold 64.
            unsafe { kernel.launch(queue, 64, (number.into(), &x, &mut y))? };
            assert_eq!(queue.download(&queue.zeros::<u8>(64)?)?, [0; 64]);
        }
        assert_eq!(shared.download(&y)?, [f32::from(number) * 50.0; 64]);
        Ok(())
    };
    thread::scope(|scope| {
        let threads = Vec::from_iter((0..8).map(|number| scope.spawn(move || work(number))));
        threads.into_iter().try_for_each(|thread| thread.join().unwrap())
    })
}

#[test]
fn many_threads_wait_on_the_same_few_queues() -> Result<()> {
    let loose = queue_with(QueueOptions::new().out_of_order()).ok();
    let queues = Vec::from_iter([queue(), queue()].into_iter().chain(loose.clone()).chain(loose));
    let work = |seed| {
        let (mut random, mut buffer) = (fastrand::Rng::with_seed(seed), queues[0].zeros(64)?);
        for n in 0..20u32 {
            random.choice(&queues).unwrap().fill(&mut buffer, n)?;
            match (random.choice(&queues).unwrap(), n % 3) {
                (queue, 0) => assert_eq!(queue.download(&buffer)?, [n; 64]),
                (queue, 1) => assert_eq!(*queue.map(&mut buffer)?, [n; 64]),
                (queue, _) => queue.finish()?,
            }
        }
        Ok(())
    };
    thread::scope(|scope| {
        let threads = Vec::from_iter((0..64).map(|seed| scope.spawn(move || work(seed))));
        threads.into_iter().try_for_each(|thread| thread.join().unwrap())
    })
}
