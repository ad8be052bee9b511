//! References balance, however a handle is come by.

use cl_safe::Ownership::{Borrowed, Owned};
use cl_safe::*;
use cl_tests::mock::{self, Faults};

use crate::support::{ADD, assert_fails, crash, sibling, survive};

#[test]
fn a_queried_handle_is_an_object_of_its_own() {
    mock::run(|queue, driver| {
        let kernel = queue.context().build(ADD)?.kernel::<Dynamic>("add")?;
        let program = kernel.program()?;
        assert_eq!(driver.references(program.as_raw()), 2);
        drop(kernel);
        assert_eq!(
            (driver.references(program.as_raw()), program.kernel_names()?),
            (1, "add".into())
        );

        let event = sibling(queue)?.marker()?;
        let found = event.command_queue()?.unwrap();
        drop(event);
        assert_eq!(driver.references(found.as_raw()), 1);
        found.marker()?.wait()
    });
}

#[test]
fn a_borrowed_handle_is_retained_and_an_owned_one_taken_over() {
    mock::run(|queue, driver| {
        let (context, event, buffer) = (queue.context(), queue.marker()?, queue.upload(&[7u8])?);
        let image = queue.blank_image::<_, u8>(Format::plain(), [2, 3])?;
        // SAFETY: each handle is live and idle, and the one that is owned has been retained.
        unsafe {
            let wrapped = Context::from_raw(context.platform(), context.as_raw(), Borrowed)?;
            let other = Queue::from_raw(&wrapped, queue.as_raw(), Borrowed)?;
            Event::from_raw(&wrapped, event.as_raw(), Borrowed)?.wait()?;
            assert_eq!(
                Image2d::<u8>::from_raw(&wrapped, image.as_raw(), Borrowed)?.shape(),
                [2, 3]
            );
            context.platform().core().clRetainMemObject(buffer.as_raw())?;
            assert_eq!(
                other.download(&Buffer::<u8>::from_raw(&wrapped, buffer.as_raw(), Owned)?)?,
                [7]
            );
            assert_eq!(driver.references(context.as_raw()), 2);
        }
        assert_eq!(
            [driver.references(context.as_raw()), driver.references(buffer.as_raw())],
            [1, 1]
        );
        Ok(())
    });
}

#[test]
fn an_owned_handle_of_the_wrong_kind_is_released() {
    mock::run(|queue, driver| {
        let (context, pipe) = (queue.context(), queue.context().pipe::<u32>(4)?);
        // SAFETY: the handle is live, and has been retained.
        let wrapped = unsafe {
            context.platform().core().clRetainMemObject(pipe.as_raw())?;
            Buffer::<u32>::from_raw(context, pipe.as_raw(), Owned)
        };
        assert_fails(wrapped, "not a buffer");
        assert_eq!(driver.references(pipe.as_raw()), 1);
        Ok(())
    });
}

#[test]
fn releases_that_fail_during_a_panic_start_no_second_one() {
    mock::run(|queue, driver| {
        let calls = ["clReleaseMemObject", "clReleaseCommandQueue", "clReleaseContext", "clFinish"];
        let failing_calls = calls.map(|name| (name, Status::OUT_OF_HOST_MEMORY)).into();
        driver.play(Faults { failing_calls, ..Faults::default() });
        survive(|| Queue::new(queue.device())?.upload(&[1u8]).and_then(|_buffer| crash()));
        assert_eq!(calls.map(|name| driver.count(name)), [1; 4]);
        Ok(())
    });
}
