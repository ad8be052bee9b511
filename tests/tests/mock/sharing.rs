//! Semaphores, hints, and the checked wrappers of other APIs' memory.

use std::ptr::null_mut;

use cl_safe::raw::*;
use cl_safe::values::{MemFlags, QueuePriorityKhr, QueueThrottleKhr};
use cl_safe::{Buffer, Event, Ownership, QueueOptions, ext};
use cl_tests::mock::{self, Object};

use crate::support::{assert_fails, pair_with, sibling};

#[test]
fn signals_and_waits_take_turns() {
    mock::run_on(pair_with(Object::card("Second")), |queue, _| {
        let unordered =
            queue.context().queue_with(queue.device(), QueueOptions::new().out_of_order())?;
        let (mut semaphore, earlier) =
            (queue.context().semaphore(queue.device())?, unordered.marker()?);
        assert_fails(semaphore.wait(queue), "no signal to wait for");
        semaphore.signal(&unordered)?;
        assert_fails(semaphore.signal(queue), "nothing has waited for");
        semaphore.wait(queue)?.wait()?;
        assert!(earlier.has_ended()?);
        Ok(())
    });
}

#[test]
fn nothing_waits_for_a_signal_that_fails_and_its_turn_comes_again() {
    mock::run(|queue, _| {
        for (waiter, fails_first) in
            [(queue.clone(), true), (queue.clone(), false), (sibling(queue)?, true)]
        {
            let (mut semaphore, gate) =
                (queue.context().semaphore(queue.device())?, queue.context().user_event()?);
            semaphore.signal(&queue.after(&[&gate])?)?;
            let gate = Some(gate).filter(|_| !fails_first);
            let waiting = semaphore.wait(&waiter);
            drop(gate);
            let reason =
                if fails_first { "no signal to wait for" } else { "waited for has failed" };
            assert_fails(waiting.and_then(|event| event.wait()), reason);
            _ = queue.finish();
            semaphore.signal(queue)?;
            semaphore.wait(&waiter)?.wait()?;
        }
        Ok(())
    });
}

#[test]
fn hints_reach_only_a_device_that_takes_them() {
    let plain = Object::card("Plain").with(CL_DEVICE_EXTENSIONS, "");
    mock::run_on(pair_with(plain), |queue, _| {
        let list = |at: usize| {
            let options = QueueOptions::new()
                .priority(QueuePriorityKhr::LOW_KHR)
                .throttle(QueueThrottleKhr::HIGH_KHR);
            let queue = queue.context().queue_with(&queue.context().devices()[at], options)?;
            cl_safe::info::read::<Vec<u64>>(&queue, CL_QUEUE_PROPERTIES_ARRAY)
        };
        let (low, high) =
            (QueuePriorityKhr::LOW_KHR.raw().into(), QueueThrottleKhr::HIGH_KHR.raw().into());
        assert_eq!(list(0)?[2..], [CL_QUEUE_PRIORITY_KHR, low, CL_QUEUE_THROTTLE_KHR, high, 0]);
        assert_eq!(list(1)?[2..], [0]);
        Ok(())
    });
}

#[test]
fn a_buffer_of_opengl_is_wrapped_acquired_and_read() {
    mock::run(|queue, _| {
        let (gl, context) = (queue.device().extension::<ext::KhrGlSharing>()?, queue.context());
        let mut event = null_mut();
        // SAFETY: the mock has initialised buffers of OpenGL, and each handle is a new reference.
        unsafe {
            assert_fails(gl.clCreateFromGLBuffer(context.as_raw(), 0, 0), "CL_INVALID_GL_OBJECT");
            let shared = gl.clCreateFromGLBuffer(context.as_raw(), CL_MEM_READ_WRITE, 7)?;
            let buffer = Buffer::<u32>::from_raw(context, shared, Ownership::Owned)?;
            gl.clEnqueueAcquireGLObjects(queue.as_raw(), &[], &[], None)?;
            gl.clEnqueueAcquireGLObjects(queue.as_raw(), &[shared], &[], None)?;
            assert_eq!(queue.download(&buffer)?, [7; 4]);
            gl.clEnqueueReleaseGLObjects(queue.as_raw(), &[shared], &[], Some(&mut event))?;
            assert_fails(
                gl.clCreateFromGLRenderbuffer(context.as_raw(), 0, 1),
                "needs cl_khr_gl_sharing",
            );
            Event::from_raw(context, event, Ownership::Owned)?.wait()
        }
    });
}

#[test]
fn external_memory_gets_its_properties_and_its_wait_list() {
    mock::run(|queue, driver| {
        let (table, context) =
            (queue.device().extension::<ext::KhrExternalMemory>()?, queue.context());
        let (file, gate) =
            ([CL_EXTERNAL_MEMORY_HANDLE_OPAQUE_FD_KHR.into(), 5], context.user_event()?);
        // SAFETY: the mock opens no file, and initialises all memory.
        unsafe {
            let buffer =
                Buffer::<u8>::with_properties(context, 4, MemFlags::READ_WRITE, &file, null_mut())?;
            assert_eq!(
                cl_safe::info::read::<Vec<u64>>(&*buffer, CL_MEM_PROPERTIES)?,
                [file[0], 5, 0]
            );
            table.clEnqueueAcquireExternalMemObjectsKHR(
                queue.as_raw(),
                &[buffer.as_raw()],
                &[gate.as_raw()],
                None,
            )?;
            table.clEnqueueReleaseExternalMemObjectsKHR(
                queue.as_raw(),
                &[buffer.as_raw()],
                &[],
                None,
            )?;
        }
        assert_eq!((driver.violations().len(), driver.pending()), (0, 2));
        gate.complete()
    });
}
