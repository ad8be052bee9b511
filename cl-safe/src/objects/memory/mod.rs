//! Memory on a device.

mod buffer;
mod guard_zone;
mod pinned;
mod pipe;
mod pointer;
mod rect;
mod spares;
mod storage;
mod sub_buffer;
mod untyped_view;
mod view;

use std::mem::ManuallyDrop;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use bytesize::ByteSize;
use cl_raw::{CL_MEM_SIZE, Core, cl_mem};

use crate::discovery::context::Context;
use crate::discovery::keys::object::{Owner, object};
use crate::foundation::arguments::answer;
use crate::foundation::call::call;
use crate::foundation::callback;
use crate::foundation::error::{Error, Result};
use crate::foundation::handle::{Owned, identity};
use crate::ordering::AccessTracker;

pub use buffer::Buffer;
pub(crate) use guard_zone::{GUARD_ZONE, guard_pattern};
pub use pinned::Pinned;
pub(crate) use pinned::like_a_slice;
pub use pipe::{Pipe, UntypedPipe};
pub(crate) use pointer::{Allocation, PointerKind, size_with_guards};
pub use pointer::{Svm, SvmKind, Usm, UsmKind};
pub use rect::Rect;
pub(crate) use rect::region_of;
pub(crate) use spares::{Spares, Wanted, free_spares_after, with_room};
pub(crate) use storage::BufferHandle;
pub use storage::Storage;
pub use sub_buffer::SubBuffer;
pub(crate) use sub_buffer::{cover, create_sub_buffer, sub_buffer_alignment, whole_of};
pub(crate) use untyped_view::{RawImage, Region, UntypedView};
pub(crate) use view::within;
pub use view::{View, ViewMut};

/// An OpenCL memory object, which is the ordinary storage of a [`Buffer`], an image or a pipe.
///
/// Those types dereference to it, so you can call its methods on them.
#[doc(alias = "cl_mem")]
pub struct Memory {
    handle: ManuallyDrop<Owned<cl_mem>>,
    pub(crate) tracker: Arc<AccessTracker>,
    /// Set if a queue or a pool keeps the object for reuse when it is dropped.
    return_on_drop: Option<spares::ReturnOnDrop>,
    /// Whether other code has been given the handle, and may keep using it.
    is_exposed: AtomicBool,
    /// Set for a sub-buffer. This field is dropped after the handle.
    parent_link: Option<sub_buffer::ParentLink>,
}

/// Identifies a memory object, without giving access to it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct MemoryId(usize);

impl Memory {
    pub(crate) fn new(handle: Owned<cl_mem>, context: &Context) -> Self {
        Self::tracked_by(handle, AccessTracker::new(context))
    }

    /// Wraps an object whose commands `tracker` orders. If two objects have the same tracker, a
    /// user may have only one of them.
    pub(crate) fn tracked_by(handle: Owned<cl_mem>, tracker: Arc<AccessTracker>) -> Self {
        Self {
            handle: ManuallyDrop::new(handle),
            tracker,
            return_on_drop: None,
            is_exposed: AtomicBool::new(false),
            parent_link: None,
        }
    }

    /// Returns the context that this object belongs to.
    #[inline]
    pub fn context(&self) -> &Context {
        &self.tracker.context
    }

    /// Returns the object's identity, to compare with one that a query returns.
    pub fn id(&self) -> MemoryId {
        MemoryId::of(self.raw())
    }

    /// Calls `closure` when the driver has freed the object. The closure runs on the same thread as
    /// those of [`Event::on_end`](crate::Event::on_end).
    ///
    /// # Errors
    ///
    /// Returns [`MissingFunction`](crate::ErrorKind::MissingFunction) on OpenCL 1.0.
    #[doc(alias = "clSetMemObjectDestructorCallback")]
    pub fn on_destroyed(&self, closure: impl FnOnce() + Send + 'static) -> Result<()> {
        let (core, raw) = (self.handle.core(), self.as_raw());
        // SAFETY: the object is live, and the callback's data is only a number.
        let attach = |data| unsafe {
            call!(core, clSetMemObjectDestructorCallback(raw, Some(callback::destroyed), data))
        };
        callback::register(|_| closure(), |ticket| attach(ticket.user_data()))
    }

    /// Returns the raw handle, which is valid while `self` is.
    ///
    /// Before other code queues commands that use the handle, [lend](crate::Queue::lend) the memory
    /// to that code. Once this method has been called, the buffer is no longer
    /// [reused](Buffer#reuse).
    #[inline]
    pub fn as_raw(&self) -> cl_mem {
        self.is_exposed.store(true, Ordering::Relaxed);
        self.raw()
    }

    /// Like [`as_raw`](Self::as_raw), but still allows reuse. The handle's use must be tracked, or
    /// must end before the object is dropped.
    #[inline]
    pub(crate) fn raw(&self) -> cl_mem {
        self.handle.raw()
    }
}

impl Drop for Memory {
    fn drop(&mut self) {
        // SAFETY: `self.handle` is not used after this drop.
        let handle = unsafe { ManuallyDrop::take(&mut self.handle) };
        match self.return_on_drop.take() {
            Some(spares) => spares.take(handle, &self.tracker, *self.is_exposed.get_mut()),
            // A sub-buffer frees no memory.
            None if self.parent_link.is_some() => self.tracker.after_submission(|| drop(handle)),
            None => release(handle, &self.tracker),
        }
    }
}

/// Releases a memory object that commands may still be using. This waits if the host has run too
/// far ahead of those commands.
fn release(handle: Owned<cl_mem>, tracker: &Arc<AccessTracker>) {
    // SAFETY: `handle` keeps the object alive.
    tracker.add_to_backlog(|| unsafe { size_of_object(handle.core(), handle.raw()) }.unwrap_or(0));
    tracker.after_submission(|| drop(handle));
}

/// Returns the size in bytes of a memory object.
///
/// # Safety
///
/// `memory` is a live object of `core`.
pub(crate) unsafe fn size_of_object(core: &Core, memory: cl_mem) -> Result<usize> {
    // SAFETY: the object is live, and `answer` gives a buffer of the size that it says.
    let ask = |n, to, got| unsafe { core.clGetMemObjectInfo(memory, CL_MEM_SIZE, n, to, got) };
    answer("clGetMemObjectInfo", CL_MEM_SIZE, ask)
}

impl MemoryId {
    pub(crate) fn of(raw: cl_mem) -> Self {
        Self(raw.addr())
    }
}

/// Returns the bytes to allocate for `len` elements of `T`, or an error if no device of `context`
/// could hold them.
///
/// OpenCL has no empty memory, so an empty buffer gets one element that nothing can reach.
pub(crate) fn allocation_size<T>(context: &Context, len: usize) -> Result<usize> {
    let each = size_of::<T>();
    let size = match len.max(1).checked_mul(each).filter(|size| isize::try_from(*size).is_ok()) {
        Some(0) => {
            return Err(Error::invalid_input(
                "OpenCL has no empty memory, so an element needs at least one byte",
            ));
        }
        Some(size) => size,
        None => {
            return Err(Error::invalid_input(format!(
                "{len} elements of {each} bytes are more than can be addressed"
            )));
        }
    };
    // Oclgrind aborts on a size that it cannot have, and NVIDIA fails only at first use.
    match context.largest_memory() {
        largest if size as u64 > largest => Err(Error::invalid_input(format!(
            "{} ({size} bytes) do not fit in the device's {} ({largest} bytes)",
            ByteSize(size as u64),
            ByteSize(largest)
        ))),
        _ => Ok(size),
    }
}

/// Allocates `len` zeroed elements on the host.
pub(crate) fn zeroed<T: bytemuck::Pod>(len: usize) -> Result<Vec<T>> {
    bytemuck::try_zeroed_vec(len).map_err(|()| no_room_on_host(len))
}

#[cold]
pub(crate) fn no_room_on_host(len: usize) -> Error {
    Error::invalid_input(format!("the host has no room for {len} elements"))
}

object!(
    Memory,
    MEMORY,
    |memory| memory.handle.core(),
    clGetMemObjectInfo(memory.raw()),
    Owner::Context(memory.context())
);
identity!(Memory);
