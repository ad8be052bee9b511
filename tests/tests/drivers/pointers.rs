//! Buffers in SVM and in Intel's USM.

use std::ptr::null_mut;

use cl_safe::ext::IntelUnifiedSharedMemory;
use cl_safe::{
    Buffer, Destination, Ownership, Queue, Result, Storage, Svm, SvmKind, UsmKind, ViewMut,
};

use crate::{PROGRAM, assert_refused, queue, run_once};

/// `buffer` holds 1 to 4, and `other` is as long. Leaves 0, 9, 9, 0 in `other`.
fn transfers_and_computes<S: Storage>(
    queue: &Queue,
    buffer: &mut Buffer<u32, S>,
    other: &mut Buffer<u32, S>,
) -> Result<()> {
    queue.write(buffer.slice_mut(3..)?, &[5])?;
    queue.migrate(&mut *buffer, Destination::Host)?;
    queue.migrate(&mut *buffer, Destination::Device)?;
    // SAFETY: each work item touches its own element.
    unsafe { PROGRAM.kernel::<(&mut Buffer<u32, S>, u32)>("fold")?.launch(queue, 4, (buffer, 1))? };
    assert_eq!(queue.start_read(&*buffer, vec![0; 4]).wait()?, [32, 63, 94, 156]);
    queue.fill(buffer.slice_mut(2..)?, 9)?;
    queue.copy(buffer.slice(2..)?, other.slice_mut(1..3)?)?;
    assert_eq!(queue.download(&*other)?, [0, 9, 9, 0]);
    assert_refused(queue.copy(&*buffer, &mut queue.zeros(4)?), "no copy between these kinds");
    Ok(())
}

fn maps<S: Storage>(queue: &Queue, buffer: &mut Buffer<u32, S>) -> Result<()> {
    queue.fill(&mut *buffer, 6)?;
    queue.map(buffer.slice_mut(1..3)?)?[1] += 1;
    assert_eq!(**queue.map_to_read(&mut *buffer)?, [6, 6, 7, 6]);
    assert_eq!(queue.download(&*buffer)?, [6, 6, 7, 6]);
    Ok(())
}

pub(crate) fn svm_is_a_buffer(kind: SvmKind) -> Result<()> {
    let queue = queue();
    let (mut buffer, mut other) = (queue.upload_in(kind, &[1, 2, 3, 4])?, queue.zeros_in(kind, 4)?);
    transfers_and_computes(&queue, &mut buffer, &mut other)?;
    maps(&queue, &mut buffer)?;
    // SAFETY: the owner outlives the borrower, and is not used meanwhile.
    let borrowed: Buffer<u32, _> =
        unsafe { Buffer::from_svm(queue.context(), other.as_raw(), 2, kind, Ownership::Borrowed)? };
    assert_eq!(queue.download(&borrowed)?, [0, 9]);
    drop(borrowed);
    // Both ways to free wait for the commands under way.
    let readings = [&buffer, &other].map(|memory| queue.start_read(memory, vec![0; 4]));
    drop(buffer);
    queue.free(other)?.wait()?;
    assert_eq!(readings.map(|reading| reading.wait().unwrap()), [[6, 6, 7, 6], [0, 9, 9, 0]]);
    Ok(())
}

pub(crate) fn usm_is_a_buffer(kind: UsmKind) -> Result<()> {
    let queue = queue();
    let (mut buffer, mut other) = (queue.upload_in(kind, &[1, 2, 3, 4])?, queue.zeros_in(kind, 4)?);
    assert_eq!((buffer.size_intel()?, buffer.base_ptr_intel()?), (16, buffer.as_raw()));
    transfers_and_computes(&queue, &mut buffer, &mut other)?;
    match kind {
        UsmKind::Device => assert_refused(queue.map(&mut buffer), "read it instead"),
        _ => maps(&queue, &mut buffer)?,
    }
    Ok(())
}

pub(crate) fn a_kernel_follows_a_pointer_in_svm() -> Result<()> {
    let queue = queue();
    let target = queue.upload_in(SvmKind::Coarse, &[77u32])?;
    let mut link = queue.upload_in(SvmKind::Coarse, &[target.as_raw().addr() as u64])?;
    let source = "kernel void follow(global ulong *link) { *link = *(global uint *)*link; }";
    let mut follow = queue.context().build(source)?.kernel::<(&mut Buffer<u64, Svm>,)>("follow")?;
    // SAFETY: the pointer is to SVM that nothing else touches, and that outlives the download.
    unsafe {
        follow.reach_svm(&[target.as_raw()])?;
        follow.launch(&queue, 1, (&mut link,))?;
    }
    assert_eq!(queue.download(&link)?, [77]);
    Ok(())
}

/// The other threads' transfers on the same queue would hear of a launch that the driver refuses.
pub(crate) fn a_kernel_takes_both_in_turn() -> Result<()> {
    let (queue, host) = (queue(), vec![7u32; 10_000]);
    let (mut shared, mut plain) = (queue.zeros_in(SvmKind::Coarse, 1)?, queue.zeros(1)?);
    let source = "kernel void count(global uint *launches) { ++*launches; }";
    let mut count = queue.context().build(source)?.kernel::<(ViewMut<u32>,)>("count")?;
    std::thread::scope(|scope| {
        for _ in 0..3 {
            let copy = || queue.download(&queue.upload(&host)?);
            scope.spawn(move || (0..200).for_each(|_| assert_eq!(copy().unwrap()[0], 7)));
        }
        // SAFETY: one work item touches the one element.
        (0..200).try_for_each(|_| unsafe {
            count.launch(&queue, 1, ((&mut shared).into(),))?;
            count.launch(&queue, 1, ((&mut plain).into(),))
        })
    })?;
    assert_eq!([queue.download(&shared)?, queue.download(&plain)?], [[200], [200]]);
    Ok(())
}

pub(crate) fn usm_is_allocated_through_its_table() -> Result<()> {
    let queue = queue();
    let (usm, context) = (queue.device().extension::<IntelUnifiedSharedMemory>()?, queue.context());
    let (content, mut to) = ([8u32, 9], queue.zeros(1)?);
    // SAFETY: the allocation has room for `content`, and the buffer then takes it over.
    let buffer = unsafe {
        assert!(
            usm.clHostMemAllocINTEL(context.as_raw(), &[], 0, 0).unwrap_err().status().is_some()
        );
        let at = usm.clHostMemAllocINTEL(context.as_raw(), &[], 8, 0)?;
        let (from, mut event) = (content.as_ptr().cast(), null_mut());
        usm.clEnqueueMemcpyINTEL(queue.as_raw(), false, at, from, 8, &[], Some(&mut event))?;
        cl_safe::Event::from_raw(context, event, Ownership::Owned)?.wait()?;
        Buffer::from_usm(context, at, 2, UsmKind::Host, Ownership::Owned)?
    };
    type OrNine<S> = (&'static Buffer<u32, S>, &'static mut Buffer<u32>);
    // SAFETY: one work item touches the first element of each.
    unsafe { run_once::<OrNine<_>>(&PROGRAM, "or_nine", &queue, (&buffer, &mut to))? };
    assert_eq!(queue.download(&to)?, [8]);
    Ok(())
}
