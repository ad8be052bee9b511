//! The mock notices what the other tests count on it to notice.

use std::ptr::{null, null_mut};

use cl_safe::{Queue, SvmKind};
use cl_tests::mock::{self, Object};

use crate::support::sibling;

#[test]
fn a_double_release_a_foreign_handle_and_a_range_past_the_end_are_violations() {
    mock::run(|queue, driver| {
        let (core, on) = (queue.context().platform().core(), queue.as_raw());
        let (own, released) = (queue.zeros::<u8>(4)?, queue.zeros::<u8>(4)?.as_raw());
        let other_context = Queue::new(queue.device())?.zeros::<u8>(4)?;
        let other_driver = Queue::new(&Object::card("Other").alone())?.zeros::<u8>(4)?;
        // SAFETY: the mock checks handles and ranges before it uses them.
        unsafe {
            core.clReleaseMemObject(released)?;
            for (memory, size) in
                [(own.as_raw(), 5), (other_context.as_raw(), 4), (other_driver.as_raw(), 4)]
            {
                core.clEnqueueFillBuffer(
                    on,
                    memory,
                    [0u8].as_ptr().cast(),
                    1,
                    0,
                    size,
                    0,
                    null(),
                    null_mut(),
                )?;
            }
        }
        assert_eq!(
            driver.violations(),
            [
                "clReleaseMemObject: a handle that has been released",
                "clEnqueueFillBuffer: an empty range, or one out of bounds",
                "clEnqueueFillBuffer: an object of another context",
                "clEnqueueFillBuffer: a handle that is not this driver's",
            ]
        );
        Ok(())
    });
}

#[test]
fn a_command_runs_only_when_it_is_waited_for() {
    mock::run(|queue, driver| {
        let (core, other) = (queue.context().platform().core(), sibling(queue)?);
        let (buffer, mut host) = (queue.upload(&[7u8])?, [0u8]);
        let to = host.as_mut_ptr();
        // SAFETY: `host` outlives the command, which runs on this thread.
        unsafe {
            core.clEnqueueReadBuffer(
                queue.as_raw(),
                buffer.as_raw(),
                0,
                0,
                1,
                to.cast(),
                0,
                null(),
                null_mut(),
            )?;
            queue.flush().and(other.finish())?;
            assert_eq!((driver.pending(), *to), (1, 0));
        }
        queue.finish()?;
        assert_eq!((driver.pending(), host), (0, [7]));
        Ok(())
    });
}

#[test]
fn svm_that_is_freed_under_a_command_is_a_violation() {
    mock::run(|queue, driver| {
        let mut svm = queue.zeros_in::<u8, _>(SvmKind::Coarse, 4)?;
        queue.fill(&mut svm, 1)?;
        // SAFETY: the mock checks that memory is live before it uses or frees it.
        unsafe {
            queue.context().platform().core().clSVMFree(queue.context().as_raw(), svm.as_raw())?
        };
        drop(svm);
        assert_eq!(
            driver.violations(),
            [
                "clEnqueueSVMMemFill: it ran after what it uses was freed",
                "clSVMFree: an address that is not allocated"
            ]
        );
        Ok(())
    });
}

#[test]
fn an_audit_names_the_call_whose_object_has_leaked() {
    mock::run(|queue, driver| {
        // SAFETY: the mock checks handles. After a violation, an audit waits for no other thread.
        unsafe {
            queue
                .context()
                .platform()
                .core()
                .clReleaseEvent(queue.marker()?.as_raw().wrapping_byte_add(9))?
        };
        assert!(driver.audit().contains(&"what clCreateContext made has leaked".to_owned()));
        Ok(())
    });
}
