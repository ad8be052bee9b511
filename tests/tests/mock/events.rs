//! Events on a driver whose callbacks come late or never.

use std::sync::{Arc, mpsc};

use cl_safe::*;
use cl_tests::mock::{self, Faults};
use pollster::block_on;

use crate::support::{assert_fails, sibling};

fn late() -> Faults {
    Faults { late_callbacks: true, ..Faults::default() }
}

#[test]
fn a_future_completes_with_no_flush_and_no_callback() {
    mock::run(|queue, driver| {
        driver.play(late());
        let mut buffer = queue.upload(&[0u8; 2])?;
        block_on(queue.fill(&mut buffer, 7)?)?;
        assert_eq!(block_on(queue.start_read(&buffer, vec![0; 2]))?, [7, 7]);
        assert_eq!(driver.count("clSetEventCallback"), 0);
        Ok(())
    });
}

#[test]
fn a_future_and_a_closure_hear_of_a_failure_that_the_driver_does_not_call_back_for() {
    mock::run(|queue, _| {
        let (gate, (sender, heard)) = (queue.context().user_event()?, mpsc::channel());
        let event = queue.after(&[&gate])?.marker()?;
        event.on_status(ExecutionStatus::COMPLETE, move |outcome| sender.send(outcome).unwrap())?;
        // The first poll finds it pending.
        let mut future = std::pin::pin!(event);
        assert!(
            future
                .as_mut()
                .poll(&mut std::task::Context::from_waker(std::task::Waker::noop()))
                .is_pending()
        );
        gate.fail(Status::OUT_OF_RESOURCES)?;
        assert_fails(block_on(future), "an event that it waited for has failed");
        assert_fails(heard.recv().unwrap(), "an event that it waited for has failed");
        Ok(())
    });
}

#[test]
fn a_closure_runs_once_and_a_callback_after_everything_is_gone_does_nothing() {
    mock::run(|queue, driver| {
        driver.play(late());
        let (sender, heard) = mpsc::channel();
        let event = Queue::new(queue.device())?.marker()?;
        event.on_status(ExecutionStatus::RUNNING, move |outcome| sender.send(outcome).unwrap())?;
        drop(event);
        heard.recv().unwrap()?;
        driver.play(Faults::default());
        assert!(heard.recv().is_err());
        Ok(())
    });
}

#[test]
fn a_closure_may_block_and_one_that_panics_stops_no_other() {
    mock::run(|queue, _| {
        let (sender, heard) = mpsc::channel();
        let (event, other, buffer) = (queue.marker()?, sibling(queue)?, queue.upload(&[7u8])?);
        let payload = Arc::new(());
        let thrown = payload.clone();
        event.wait()?;
        event.on_end(move |_| std::panic::resume_unwind(Box::new(thrown)))?;
        event.on_end(move |_| sender.send(other.download(&buffer)).unwrap())?;
        assert_eq!(heard.recv().unwrap()?, [7]);
        assert_eq!(Arc::strong_count(&payload), 1, "the panic's payload has leaked");
        Ok(())
    });
}

#[test]
fn memory_and_contexts_are_destroyed_after_their_last_command() {
    mock::run(|queue, driver| {
        let (queue, (sender, heard)) = (Queue::new(queue.device())?, mpsc::channel());
        let (mut buffer, second) = (queue.zeros::<u8>(4)?, sender.clone());
        buffer.on_destroyed(move || sender.send(("buffer", driver.pending())).unwrap())?;
        queue
            .context()
            .on_destroyed(move || second.send(("context", driver.pending())).unwrap())?;
        queue.fill(&mut buffer, 1)?;
        drop((buffer, queue));
        assert_eq!(Vec::from_iter(heard), [("buffer", 0), ("context", 0)]);
        Ok(())
    });
}

#[test]
fn a_closure_that_the_driver_refuses_is_dropped() {
    mock::run(|queue, driver| {
        let (sender, heard) = mpsc::channel();
        driver.play(Faults::failing("clSetEventCallback", Status::OUT_OF_HOST_MEMORY));
        let set = queue
            .marker()?
            .on_status(ExecutionStatus::RUNNING, move |result| sender.send(result).unwrap());
        assert_fails(set, "clSetEventCallback");
        assert!(heard.recv().is_err());
        Ok(())
    });
}

#[test]
fn a_wait_list_with_an_event_that_has_failed_never_reaches_the_driver() {
    mock::run(|queue, driver| {
        let failed = Event::clone(&*queue.context().user_event()?);
        assert_fails(queue.after(&[&failed])?.marker(), "a command failed");
        assert_eq!(driver.count("clEnqueueMarkerWithWaitList"), 0);
        Ok(())
    });
}

#[test]
fn a_user_event_whose_drop_is_refused_once_still_ends() {
    mock::run(|queue, driver| {
        let gate = queue.context().user_event()?;
        let event = Event::clone(&gate);
        driver.play(Faults { calls_before_failure: Some(0), ..Faults::default() });
        drop(gate);
        assert_fails(event.has_ended(), "a command failed");
        Ok(())
    });
}

#[test]
fn a_blocking_read_waits_for_a_user_event_of_another_thread() {
    mock::run(|queue, driver| {
        let (gate, buffer) = (queue.context().user_event()?, queue.upload(&[7u8])?);
        let gated = queue.after(&[&gate])?;
        let reading = std::thread::spawn(move || gated.download(&buffer));
        std::thread::sleep(std::time::Duration::from_millis(20));
        assert_eq!((reading.is_finished(), driver.count("clEnqueueReadBuffer")), (false, 0));
        gate.complete()?;
        assert_eq!(reading.join().unwrap()?, [7]);
        Ok(())
    });
}
