//! Other code's commands keep their place behind user events, and hold nothing else up.

use std::ptr::null_mut;
use std::thread;

use cl_safe::*;

use crate::{PROGRAM, queue, queue_with};

/// Copies the first element of `buffer` to its second with a command that the library has not given.
fn copy_on_loan(queue: &Queue, buffer: &mut Buffer<u32>) -> Result<()> {
    let (core, raw, null) = (queue.context().platform().core(), buffer.as_raw(), null_mut());
    // SAFETY: both elements are inside the buffer, which is lent.
    let copy =
        || unsafe { core.clEnqueueCopyBuffer(queue.as_raw(), raw, raw, 0, 4, 4, 0, null, null) };
    assert_eq!(queue.lend(&[buffer.into()], copy)??, 0);
    Ok(())
}

fn each_kind_of_queue() -> impl Iterator<Item = Queue> {
    [queue()].into_iter().chain(queue_with(QueueOptions::new().out_of_order()).ok())
}

#[test]
fn loans_on_two_queues_can_wait_for_each_other_in_turn() -> Result<()> {
    for first in each_kind_of_queue() {
        let (second, mut buffer) = (queue(), first.zeros::<u32>(2)?);
        let (mut seen, gate) = (first.zeros::<u32>(6)?, first.context().user_event()?);
        for (n, queue) in [&first, &second].into_iter().cycle().take(6).enumerate() {
            queue.after(&[&gate])?.fill(buffer.slice_mut(..1)?, n as u32)?;
            copy_on_loan(if n % 3 == 0 { &first } else { &second }, &mut buffer)?;
            queue.copy(buffer.slice(1..)?, seen.slice_mut(n..=n)?)?;
        }
        gate.complete()?;
        assert_eq!(second.download(&seen)?, [0, 1, 2, 3, 4, 5]);
    }
    Ok(())
}

#[test]
fn a_loan_does_not_hold_up_what_was_given_before_it() -> Result<()> {
    for lender in each_kind_of_queue() {
        let (mut earlier, mut lent) = (lender.zeros::<u32>(2)?, lender.zeros::<u32>(2)?);
        let [first, second] = [(); 2].map(|()| lender.context().user_event().unwrap());
        lender.after(&[&first])?.fill(&mut earlier, 5)?;
        copy_on_loan(&lender, &mut earlier)?;
        copy_on_loan(&lender.after(&[&second])?, &mut lent)?;
        first.complete()?;
        assert_eq!(queue().download(&earlier)?, [5, 5]);
        drop((lender, second));
        assert_eq!(queue().download(&lent)?, [0, 0]);
    }
    Ok(())
}

#[test]
fn many_loans_can_wait_behind_one_user_event() -> Result<()> {
    let queue = queue();
    let (mut buffer, gate) = (queue.zeros::<u32>(2)?, queue.context().user_event()?);
    for n in 1..=300 {
        queue.after(&[&gate])?.fill(buffer.slice_mut(..1)?, n)?;
        copy_on_loan(&queue, &mut buffer)?;
    }
    gate.complete()?;
    assert_eq!(queue.download(&buffer)?, [300, 300]);
    Ok(())
}

#[test]
fn launches_that_race_with_loans_are_waited_for() -> Result<()> {
    let (shared, reader) = (queue(), queue());
    let mut fold = PROGRAM.kernel::<(&mut Buffer<u32>, u32)>("fold")?;
    let (mut lent, mut folded, mut model) = (shared.zeros(2)?, shared.zeros(1)?, 0u32);
    thread::scope(|threads| {
        threads.spawn(|| {
            for _ in 0..100 {
                let gate = shared.context().user_event().unwrap();
                copy_on_loan(&shared.after(&[&gate]).unwrap(), &mut lent).unwrap();
            }
        });
        for n in 0..600 {
            // SAFETY: one work item has the one element.
            unsafe { fold.launch(&shared, 1, (&mut folded, n))? };
            model = model.wrapping_mul(31).wrapping_add(n);
            if n % 6 == 5 {
                assert_eq!(reader.download(&folded)?, [model]);
            }
        }
        Ok(())
    })
}

#[test]
fn markers_and_commands_of_many_threads_share_a_queue() -> Result<()> {
    for queue in each_kind_of_queue() {
        let job = || -> Result<()> {
            let mut buffer = queue.zeros::<u32>(4)?;
            for n in 0..150 {
                queue.fill(&mut buffer, n)?;
                [Queue::marker, Queue::barrier][n as usize % 2](&queue)?;
            }
            assert_eq!(queue.download(&buffer)?, [149; 4]);
            Ok(())
        };
        thread::scope(|threads| {
            [(); 4]
                .map(|()| threads.spawn(job))
                .into_iter()
                .try_for_each(|thread| thread.join().unwrap())
        })?;
    }
    Ok(())
}
