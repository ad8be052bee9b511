//! Commands behind an open user event stay in the library, and the driver never sees them fail.

use std::sync::Arc;
use std::task::{Context, Wake, Waker};

use cl_safe::*;
use cl_tests::mock::{self, Faults};

use crate::support::{add, assert_fails, sibling};

#[test]
fn random_programs_with_failures_break_no_rule_and_leak_nothing() {
    mock::run(|queue, _| cl_tests::random_program::run(queue.context(), 0..4));
}

#[test]
fn a_cancelled_command_never_reaches_the_driver() {
    mock::run(|queue, driver| {
        let (mut buffer, gate) = (queue.upload(&[1u32])?, queue.context().user_event()?);
        add(&queue.after(&[&gate])?, &mut buffer, 1)?;
        drop(gate);
        assert_fails(queue.download(&buffer), "`add` failed");
        assert_eq!(
            (queue.download(&buffer)?, driver.count("clEnqueueNDRangeKernel")),
            (vec![1], 0)
        );
        Ok(())
    });
}

#[test]
fn a_held_read_delays_writes_and_not_reads_even_across_sub_buffers() {
    mock::run(|queue, _| {
        let (other, mut buffer) = (sibling(queue)?, queue.upload(&[1u32; 8])?);
        let gate = queue.context().user_event()?;
        let reading = queue.after(&[&gate])?.start_read(&buffer, vec![0; 8]);
        assert_eq!(other.download(&buffer.sub_buffer(4..)?)?, [1; 4]);
        assert_eq!(other.download(&buffer)?, [1; 8]);
        other.fill(&mut buffer.sub_buffer(4..)?, 2)?;
        gate.complete()?;
        assert_eq!(
            (reading.wait()?, queue.download(buffer.slice(3..5)?)?),
            (vec![1; 8], vec![1, 2])
        );
        Ok(())
    });
}

#[test]
fn a_command_that_is_refused_on_release_is_heard_of_three_ways() {
    mock::run(|queue, driver| {
        let (mut buffer, gate) = (queue.upload(&[1u32])?, queue.context().user_event()?);
        let fill = queue.after(&[&gate])?.fill(&mut buffer, 7)?;
        driver.play(Faults::failing("clEnqueueFillBuffer", Status::OUT_OF_RESOURCES));
        for outcome in [gate.complete(), queue.finish(), fill.wait()] {
            assert_fails(outcome, "clEnqueueFillBuffer failed");
        }
        Ok(())
    });
}

#[test]
fn a_queue_waits_for_what_it_can_when_dropped_and_the_user_event_for_the_rest() {
    mock::run(|queue, driver| {
        let (other, mut buffer) = (sibling(queue)?, queue.upload(&[1u32])?);
        let gate = queue.context().user_event()?;
        let running = other.fill(&mut buffer, 2)?;
        other.after(&[&gate])?.fill(&mut buffer, 3)?;
        drop(other);
        assert_eq!((driver.pending(), running.has_ended()?), (0, true));
        gate.complete()?;
        assert_eq!((driver.pending(), driver.count("clEnqueueFillBuffer")), (0, 2));
        Ok(())
    });
}

#[test]
fn svm_can_be_dropped_while_a_loan_blocks_its_queue() {
    mock::run(|queue, driver| {
        let (mut svm, gate) = (queue.zeros_in(SvmKind::Coarse, 1)?, queue.context().user_event()?);
        add(queue, &mut svm, 1)?;
        for _ in 0..2 {
            queue.after(&[&gate])?.lend(&[], || ())?;
        }
        drop(svm);
        assert_eq!(driver.count("clSVMFree"), 1);
        drop(gate);
        assert_fails(queue.finish(), "`lend` failed");
        Ok(())
    });
}

#[test]
fn a_write_after_many_pending_reads_asks_about_none_of_them() {
    mock::run(|queue, driver| {
        let (other, mut buffer) = (sibling(queue)?, queue.upload(&[1u32])?);
        let reads = Vec::from_iter((0..300).map(|_| other.start_read(&buffer, vec![0])));
        let asked = driver.count("clGetEventInfo");
        queue.fill(&mut buffer, 2)?;
        assert_eq!(driver.count("clGetEventInfo"), asked);
        assert_eq!(queue.download(&buffer)?, [2]);
        assert!(reads.into_iter().all(|read| read.wait().unwrap() == [1]));
        Ok(())
    });
}

#[test]
fn a_dropped_future_drops_its_waker_and_one_that_panics_stops_no_other() {
    struct Task(Option<std::sync::mpsc::Sender<()>>);
    impl Wake for Task {
        fn wake(self: Arc<Self>) {
            match &self.0 {
                Some(woken) => woken.send(()).unwrap(),
                None => std::panic::resume_unwind(Box::new(())),
            }
        }
    }
    mock::run(|queue, _| {
        let (gate, (sender, woken)) = (queue.context().user_event()?, std::sync::mpsc::channel());
        let tasks = [None, None, Some(sender)].map(|sender| Arc::new(Task(sender)));
        let [dropped, _panicking, _patient] = tasks.each_ref().map(|task| {
            let (mut future, waker) = (Box::pin(Event::clone(&gate)), Waker::from(task.clone()));
            assert!(future.as_mut().poll(&mut Context::from_waker(&waker)).is_pending());
            future
        });
        drop(dropped);
        assert_eq!(tasks.each_ref().map(Arc::strong_count), [1, 2, 2]);
        gate.complete().map(|()| woken.recv().unwrap())
    });
}

#[test]
fn many_cancelled_commands_are_reported_once_and_an_event_that_is_kept_still_has_its_own() {
    mock::run(|queue, _| {
        let mut kept = Vec::new();
        for count in 0..1100 {
            let gate = queue.context().user_event()?;
            let marker = queue.after(&[&gate])?.marker()?;
            kept.extend((count == 1).then_some(marker));
        }
        assert!(kept[0].wait().is_err());
        assert!(queue.finish().is_err());
        queue.finish()
    });
}
