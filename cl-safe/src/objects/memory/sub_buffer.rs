//! Parts of a buffer that are buffers of their own.

use std::marker::PhantomData;
use std::ops::{Deref, DerefMut, Range, RangeBounds};
use std::ptr::{self, null_mut};
use std::sync::Arc;

use bytemuck::Pod;
use cl_raw::values::{DeviceType, MemFlags};
use cl_raw::{
    CL_BUFFER_CREATE_TYPE_REGION, CL_MEM_ASSOCIATED_MEMOBJECT, CL_MEM_OFFSET, Core,
    cl_buffer_region, cl_mem,
};

use super::view::within;
use crate::discovery::context::Context;
use crate::discovery::device::Device;
use crate::foundation::arguments::answer;
use crate::foundation::call::create;
use crate::foundation::error::{Error, Result};
use crate::foundation::handle::{Owned, Ownership, SendPtr};
use crate::objects::memory::{Buffer, Memory};
use crate::ordering::AccessTracker;

/// A part of a [`Buffer`] that is a buffer in its own right.
///
/// Commands on different parts do not wait for each other, so several queues or devices can write
/// to one buffer at the same time. A sub-buffer dereferences to a `Buffer`, and borrows the whole
/// until it is dropped. Commands on the whole then wait for those on the parts.
///
/// ```
/// let queue = cl_safe::Queue::best()?;
/// let half = queue.zeros::<u32>(0)?.sub_buffer_step()?;
/// let mut whole = queue.zeros::<u32>(2 * half)?;
/// for (value, mut part) in (1..).zip(whole.split([0..half, half..2 * half])?) {
///     queue.fill(&mut part, value)?;
/// }
/// assert_eq!(queue.download(whole.slice(half - 1..=half)?)?, [1, 2]);
/// # Ok::<(), cl_safe::Error>(())
/// ```
#[derive(Debug)]
pub struct SubBuffer<'a, T> {
    part: Buffer<T>,
    whole: PhantomData<&'a mut Buffer<T>>,
}

impl<T: Pod> Buffer<T> {
    /// Creates one [`SubBuffer`]. It has to start at a multiple of
    /// [`sub_buffer_step`](Self::sub_buffer_step).
    ///
    /// If you only need to name a range, [`slice`](Self::slice) is simpler, and can start anywhere.
    ///
    /// # Errors
    ///
    /// Fails as [`split`](Self::split) does.
    #[doc(alias = "clCreateSubBuffer")]
    pub fn sub_buffer(&mut self, range: impl RangeBounds<usize>) -> Result<SubBuffer<'_, T>> {
        let range = within(range, self.len())?;
        Ok(self.split([range])?.remove(0))
    }

    /// Creates a [`SubBuffer`] for each of `ranges`. The parts can be used at the same time, for
    /// example by several devices.
    ///
    /// # Errors
    ///
    /// Returns one of these errors:
    ///
    /// - [`OutOfBounds`](crate::ErrorKind::OutOfBounds) if a range reaches past the buffer's end.
    /// - [`InvalidInput`](crate::ErrorKind::InvalidInput) if a range overlaps another or does not
    ///   start at a multiple of [`sub_buffer_step`](Self::sub_buffer_step), or if this buffer is
    ///   itself a sub-buffer.
    /// - [`InUse`](crate::ErrorKind::InUse) if an earlier map or sub-buffer of this buffer was
    ///   never dropped.
    pub fn split(
        &mut self,
        ranges: impl IntoIterator<Item = Range<usize>>,
    ) -> Result<Vec<SubBuffer<'_, T>>> {
        let ranges: Vec<_> = ranges.into_iter().collect();
        self.check_parts(ranges.clone())?;
        let link = |part| ParentLink { whole: self.tracker.clone(), part };
        let links: Vec<_> = self.tracker.divide(ranges.len())?.into_iter().map(link).collect();
        let parts = links.into_iter().zip(ranges).map(|(parent_link, range)| {
            let handle = self.create_part(range.clone())?;
            let mut memory = Memory::tracked_by(handle, parent_link.part.clone());
            memory.parent_link = Some(parent_link);
            Ok(SubBuffer { part: Buffer::new(memory, range.len()), whole: PhantomData })
        });
        parts.collect()
    }

    /// Returns the number of elements that the start of a sub-buffer has to be a multiple of, to
    /// suit every device of the context.
    ///
    /// # Errors
    ///
    /// Returns [`Query`](crate::ErrorKind::Query) if a device does not report its alignment.
    pub fn sub_buffer_step(&self) -> Result<usize> {
        let bytes = sub_buffer_alignment(self.context())?;
        Ok(bytes >> bytes.trailing_zeros().min(size_of::<T>().trailing_zeros()))
    }

    /// Creates the memory object for `range`, which has been [checked](Self::check_parts).
    fn create_part(&self, range: Range<usize>) -> Result<Owned<cl_mem>> {
        let (context, core) = (self.context(), self.context().core());
        let bytes = range.start * size_of::<T>()..range.end * size_of::<T>();
        // SAFETY: the range is inside the buffer. OpenCL has no empty sub-buffers, so an empty part
        // is memory of its own, in which nothing can be reached.
        unsafe {
            if range.is_empty() {
                let empty =
                    Self::with_properties(context, 0, MemFlags::READ_WRITE, &[], null_mut())?;
                return Ownership::Borrowed.take(core, empty.raw());
            }
            cover(&self.tracker, SendPtr(self.raw()))?;
            let part = create_sub_buffer(core, self.as_raw(), bytes)?;
            if context.quirks().sub_buffer_release_races {
                let kept = Ownership::Borrowed.take(core, part.raw())?;
                self.tracker.kept_parts().retire(Arc::new(kept));
            }
            Ok(part)
        }
    }

    fn check_parts(&self, mut ranges: Vec<Range<usize>>) -> Result<()> {
        if self.associated_memobject()?.is_some() {
            return Err(Error::invalid_input(
                "a sub-buffer has no parts; take them from the whole",
            ));
        }
        let (step, mut taken) = (self.sub_buffer_step()?, 0);
        ranges.sort_by_key(|range| range.start);
        for range in ranges {
            let fault = match within(range.clone(), self.len())? {
                range if range.is_empty() => continue,
                range if range.start < taken => "overlaps another".to_owned(),
                range if !range.start.is_multiple_of(step) => {
                    format!("does not start at a multiple of {step} elements, as the device needs")
                }
                range => {
                    taken = range.end;
                    continue;
                }
            };
            return Err(Error::invalid_input(format!("the sub-buffer {range:?} {fault}")));
        }
        Ok(())
    }
}

/// The bytes that the start of a sub-buffer has to be a multiple of, on every device of `context`.
pub(crate) fn sub_buffer_alignment(context: &Context) -> Result<usize> {
    context.devices().iter().try_fold(1, |bytes, device| {
        Ok((device.mem_base_addr_align()? as usize / 8).next_power_of_two().max(bytes))
    })
}

/// # Safety
///
/// `whole` is a live buffer of `core`, and `bytes` are inside it.
pub(crate) unsafe fn create_sub_buffer(
    core: &'static Core,
    whole: cl_mem,
    bytes: Range<usize>,
) -> Result<Owned<cl_mem>> {
    let region = cl_buffer_region { origin: bytes.start, size: bytes.len() };
    let (kind, region) = (CL_BUFFER_CREATE_TYPE_REGION, ptr::from_ref(&region).cast());
    // SAFETY: the caller vouches that `whole` is live and that `bytes` are inside it. The result is
    // a new reference.
    unsafe { Ok(Owned::new(core, create!(core, clCreateSubBuffer(whole, 0, kind, region))?)) }
}

/// Returns the buffer that `memory` is a part of, and the offset of the part in bytes. If `memory`
/// is not a sub-buffer, this returns it with an offset of zero.
///
/// # Safety
///
/// `memory` is a live buffer of `core`.
pub(crate) unsafe fn whole_of(
    core: &Core,
    memory: SendPtr<cl_mem>,
) -> Result<(SendPtr<cl_mem>, usize)> {
    let function = "clGetMemObjectInfo";
    // SAFETY: the object is live, and `answer` gives a buffer of the size that it says.
    let ask = |key| move |n, to, got| unsafe { core.clGetMemObjectInfo(memory.0, key, n, to, got) };
    let whole: cl_mem =
        answer(function, CL_MEM_ASSOCIATED_MEMOBJECT, ask(CL_MEM_ASSOCIATED_MEMOBJECT))?;
    match whole.is_null() {
        true => Ok((memory, 0)),
        false => Ok((SendPtr(whole), answer(function, CL_MEM_OFFSET, ask(CL_MEM_OFFSET))?)),
    }
}

/// Passes a sub-buffer's command history to its parent when the sub-buffer is dropped.
pub(super) struct ParentLink {
    whole: Arc<AccessTracker>,
    part: Arc<AccessTracker>,
}

impl Drop for ParentLink {
    fn drop(&mut self) {
        self.whole.join(&self.part);
    }
}

impl<T> Deref for SubBuffer<'_, T> {
    type Target = Buffer<T>;

    fn deref(&self) -> &Buffer<T> {
        &self.part
    }
}

/// If a part is swapped out of its `SubBuffer` through this, the whole stays unusable while that
/// part lives.
impl<T> DerefMut for SubBuffer<'_, T> {
    fn deref_mut(&mut self) -> &mut Buffer<T> {
        &mut self.part
    }
}

/// Makes the borrow last until the part is released.
impl<T> Drop for SubBuffer<'_, T> {
    fn drop(&mut self) {}
}

/// Gives `memory` a *cover*: a sub-buffer of all its bytes, created before any other. That keeps
/// PoCL 7 from filling the gaps between sub-buffers with unsafe ones of its own.
///
/// A device with its own memory gets no cover, because the driver would copy the stale cover over
/// what has been written through another sub-buffer.
///
/// # Safety
///
/// `memory` is the live buffer that `tracker` belongs to.
pub(crate) unsafe fn cover(tracker: &AccessTracker, memory: SendPtr<cl_mem>) -> Result<()> {
    let (context, core) = (&tracker.context, tracker.context.core());
    let is_cpu = |device: &Device| {
        device.device_type().is_ok_and(|kind| kind.contains(DeviceType::CPU))
            && device.shares_host_memory().unwrap_or(false)
    };
    let mut kept = tracker.kept_parts();
    if !context.quirks().fills_gaps_with_sub_buffers
        || kept.cover.is_some()
        || !context.devices().iter().all(is_cpu)
    {
        return Ok(());
    }
    // SAFETY: the caller vouches that `memory` is a live buffer of the tracker's context, and the
    // range is all of that buffer.
    unsafe {
        if whole_of(core, memory)?.0.0 == memory.0 {
            let size = super::size_of_object(core, memory.0)?;
            kept.cover = Some(create_sub_buffer(core, memory.0, 0..size)?);
        }
    }
    Ok(())
}
