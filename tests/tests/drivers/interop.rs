//! Raw handles, out of every object and back in.

use std::ptr::null_mut;
use std::thread;
use std::time::{Duration, Instant};

use cl_safe::Ownership::{Borrowed, Owned};
use cl_safe::values::MemFlags;
use cl_safe::{
    Buffer, Context, Device, Event, Format, Image, Image2d, Image3d, Kernel, Layers, Platform,
    Program, Queue, Result, Sampler, SamplerOptions,
};

use crate::{
    PATIENCE, PROGRAM, Saxpy, assert_refused, assert_saxpy, lone_queue, queue, saxpy, value_set_by,
};

/// Returns a reference count once it has fallen to `expected`, or when patience has run out.
///
/// Dropping a queue may wait for a marker. The marker refers to the queue, and Rusticl's worker
/// thread releases the marker only after it has ended the wait.
fn count_after_release(expected: u32, count: impl Fn() -> Result<u32>) -> Result<u32> {
    let began = Instant::now();
    while count()? > expected && began.elapsed() < PATIENCE {
        thread::sleep(Duration::from_millis(1));
    }
    count()
}

/// Wraps an object's handle both ways, checks its count at each step, and gives a wrapper.
macro_rules! rewrapped {
    ($object:ident as $ty:ty, $owner:expr, $retain:ident) => {{
        let (raw, before) = ($object.as_raw(), $object.reference_count()?);
        // SAFETY: the object is live, and is not used while a wrapper is.
        let wrap = |ownership| unsafe { <$ty>::from_raw($owner, raw, ownership) };
        let borrowed = wrap(Borrowed)?;
        assert_eq!((borrowed.as_raw(), $object.reference_count()?), (raw, before + 1));
        // SAFETY: the object is live.
        assert_eq!(unsafe { cl_tests::device().platform().core().$retain(raw)? }, 0);
        let owned = wrap(Owned)?;
        assert_eq!($object.reference_count()?, before + 2);
        drop((borrowed, owned));
        assert_eq!(count_after_release(before, || $object.reference_count())?, before);
        // SAFETY: null is refused.
        assert_refused(unsafe { <$ty>::from_raw($owner, null_mut(), Owned) }, "the handle is null");
        let wrapper = wrap(Borrowed)?;
        drop($object);
        wrapper
    }};
}

#[test]
fn a_platform_a_device_a_context_and_a_queue_come_back_from_their_handles() -> Result<()> {
    let device = cl_tests::device();
    let platform = Platform::from_raw(device.platform().as_raw())?;
    // SAFETY: the device is the platform's.
    assert_eq!(unsafe { Device::from_raw(&platform, device.as_raw(), Borrowed)? }, device);
    let context = Context::new(std::slice::from_ref(&device))?;
    let context = rewrapped!(context as Context, &platform, clRetainContext);
    let queue = context.queue(&context.devices()[0])?;
    let queue = rewrapped!(queue as Queue, &context, clRetainCommandQueue);
    assert_eq!((queue.device(), queue.download(&queue.upload(&[5])?)?), (&device, vec![5]));
    Ok(())
}

#[test]
fn memory_comes_back_from_its_handle_if_it_is_of_that_kind() -> Result<()> {
    let queue = queue();
    let (context, pixels) = (queue.context(), [[1u8; 4], [2; 4]]);
    let (buffer, image) =
        (queue.upload(&[7u8; 9])?, queue.upload_image(Format::plain(), Layers(1, 2), &pixels)?);
    let buffer = rewrapped!(buffer as Buffer<[u8; 4]>, context, clRetainMemObject);
    let image = rewrapped!(image as Image<Layers<usize>, [u8; 4]>, context, clRetainMemObject);
    assert_eq!(queue.download(&buffer)?, [[7; 4]; 2]);
    assert_eq!((image.shape(), queue.download(&image)?), (Layers(1, 2), pixels.to_vec()));
    // SAFETY: both objects are live.
    unsafe {
        assert_refused(Buffer::<u8>::from_raw(context, image.as_raw(), Borrowed), "not a buffer");
        assert_refused(
            Buffer::<[u8; 16]>::from_raw(context, buffer.as_raw(), Borrowed),
            "no whole",
        );
        assert_refused(Image3d::<u32>::from_raw(context, image.as_raw(), Borrowed), "image3d_t");
        assert_refused(Image2d::<u32>::from_raw(context, buffer.as_raw(), Borrowed), "image2d_t");
    }
    Ok(())
}

#[test]
fn a_program_and_a_kernel_come_back_from_their_handles() -> Result<()> {
    let program = lone_queue().context().build("kernel void set(global uint *to) { *to = 3; }")?;
    let (context, kernel) = (program.context().clone(), saxpy());
    assert_eq!(value_set_by(&rewrapped!(program as Program, &context, clRetainProgram))?, 3);
    let mut kernel = rewrapped!(kernel as Saxpy, PROGRAM.context(), clRetainKernel);
    assert_saxpy(&queue(), &mut kernel);
    // SAFETY: the kernel is live.
    let mistyped = unsafe { Kernel::<()>::from_raw(PROGRAM.context(), kernel.as_raw(), Borrowed) };
    assert_refused(mistyped, "takes 3 arguments");
    Ok(())
}

#[test]
fn a_sampler_and_an_event_come_back_from_their_handles() -> Result<()> {
    let queue = lone_queue();
    let (context, marker) = (queue.context(), queue.marker()?);
    let sampler = context.sampler(SamplerOptions::new().normalized())?;
    assert!(rewrapped!(sampler as Sampler, context, clRetainSampler).normalized_coords()?);
    // SAFETY: the event is live.
    let again = unsafe { Event::from_raw(context, marker.as_raw(), Borrowed)? };
    again.wait()?;
    assert_eq!(again.command_queue()?.as_ref(), Some(&queue));
    // A driver lets go of a command's event when it likes, but never holds an idle user event.
    let gate = context.user_event()?;
    let event = Event::clone(&gate);
    gate.complete()?;
    rewrapped!(event as Event, context, clRetainEvent).wait()
}

#[test]
fn commands_of_other_code_take_their_turn_on_lent_memory() -> Result<()> {
    let (ours, theirs) = (queue(), queue());
    let (core, mut from, mut to) =
        (ours.context().platform().core(), ours.zeros(64)?, ours.zeros(64)?);
    let (source, target, null) = (from.as_raw(), to.as_raw(), null_mut());
    ours.fill(&mut from, 7u8)?;
    // SAFETY: both buffers have 64 bytes, and are lent.
    let status = theirs.lend(&[(&from).into(), (&mut to).into()], || unsafe {
        core.clEnqueueCopyBuffer(theirs.as_raw(), source, target, 0, 0, 64, 0, null, null)
    })??;
    ours.fill(&mut from, 8)?;
    assert_eq!((status, ours.download(&to)?), (0, vec![7u8; 64]));
    Ok(())
}

#[test]
fn a_buffer_takes_any_flags() -> Result<()> {
    let (queue, mut content) = (queue(), [1u32, 2]);
    let (flags, host) = (MemFlags::ALLOC_HOST_PTR | MemFlags::COPY_HOST_PTR, content.as_mut_ptr());
    // SAFETY: the two elements are copied in the call.
    let buffer =
        unsafe { Buffer::<u32>::with_properties(queue.context(), 2, flags, &[], host.cast())? };
    assert!(buffer.flags()?.contains(flags));
    assert_eq!(queue.download(&buffer)?, content);
    Ok(())
}
