//! Commands on one buffer take effect in the program's order, whichever queues and threads give them.

use std::thread;

use cl_safe::values::{CommandQueueProperties, QueuePriorityKhr, QueueThrottleKhr};
use cl_safe::{Buffer, Kernel, Program, Queue, QueueOptions, Result};
use cl_tests::Driver;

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

#[test]
fn hints_never_keep_a_queue_from_computing() -> Result<()> {
    let hints = QueueOptions::new()
        .priority(QueuePriorityKhr::HIGH_KHR)
        .throttle(QueueThrottleKhr::LOW_KHR);
    assert_saxpy(&queue_with(hints)?, &mut saxpy());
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
