//! The recorder, with commands that are held back and drivers that refuse to answer.

use std::sync::Barrier;
use std::thread;

use cl_safe::*;
use cl_tests::mock::{self, Faults};

use crate::support::recorded;

#[test]
fn a_status_that_cannot_be_read_does_not_make_queueing_wait() {
    mock::run(|queue, driver| {
        let ((queue, recorder), gate) = (recorded(queue)?, queue.context().user_event()?);
        queue.after(&[&gate])?.marker()?;
        driver.play(Faults::failing("clGetEventInfo", Status::OUT_OF_HOST_MEMORY));
        (0..299).try_for_each(|_| queue.marker().map(drop))?;
        assert_eq!(driver.count("clWaitForEvents"), 0);
        driver.play(Faults::default());
        gate.complete()?;
        assert_eq!(recorder.take()?.spans().len(), 300);
        Ok(())
    });
}

#[test]
fn threads_that_take_at_once_each_wait_for_every_command_so_far() {
    mock::run(|queue, driver| {
        let (queue, recorder) = recorded(queue)?;
        for _ in 0..20 {
            (0..50).try_for_each(|_| queue.marker().map(drop))?;
            let (start, waits) = (Barrier::new(2), driver.count("clWaitForEvents"));
            let take = || {
                start.wait();
                let spans = recorder.take().unwrap().spans().len();
                assert_eq!(driver.count("clWaitForEvents"), waits + 50);
                spans
            };
            let mut spans = thread::scope(|scope| {
                let other = scope.spawn(take);
                [take(), other.join().unwrap()]
            });
            spans.sort_unstable();
            assert_eq!(spans, [0, 50]);
        }
        Ok(())
    });
}
