//! Typed, linear memory.

use std::ffi::c_void;
use std::fmt;
use std::marker::PhantomData;
use std::ops::Deref;
use std::sync::Arc;

use bytemuck::Pod;
use bytesize::ByteSize;
use cl_raw::values::{MemFlags, MemObjectType};
use cl_raw::{cl_mem, cl_mem_properties};

use super::storage::{BufferHandle, Storage};
use super::{Memory, allocation_size, with_room};
use crate::discovery::context::Context;
use crate::foundation::arguments::terminated;
use crate::foundation::call::create;
use crate::foundation::error::{Error, ErrorWith, Result};
use crate::foundation::handle::{Owned, Ownership};
use crate::ordering::AccessTracker;

/// An array of `T` in memory that a device can use.
///
/// A buffer is to a kernel what a `Vec<T>` is to a Rust function, except that it cannot grow.
/// The host cannot index it, because on a GPU it lives in the card's own memory. Instead, a
/// [`Queue`](crate::Queue) creates a buffer and moves data in and out, and a
/// [`Kernel`](crate::Kernel) takes it for a `global T *` parameter.
///
/// ```
/// let queue = cl_safe::Queue::best()?;
/// let source = queue.upload(&[1, 2, 3, 4])?;
/// let mut target = queue.zeros::<i32>(6)?;
///
/// queue.copy(&source, target.slice_mut(1..5)?)?; // on the device
/// queue.write(target.slice_mut(5..)?, &[9])?; // from the host
/// assert_eq!(queue.download(&target)?, [0, 1, 2, 3, 4, 9]);
/// # Ok::<(), cl_safe::Error>(())
/// ```
///
/// The elements are plain data (`bytemuck::Pod`), and are always initialised. A buffer can be empty.
///
/// # Borrowing and order
///
/// A buffer has one owner, and is not `Clone`. A command that reads it takes `&buffer`, and a
/// command that writes to it takes `&mut buffer`. The borrow ends when the call returns, although
/// the command may run later. That is safe because the buffer remembers its commands: each new
/// command waits for the earlier ones that it conflicts with, on any queue.
///
/// You can drop a buffer while commands still use it. Its memory lives until they have ended. So
/// that such memory cannot pile up, a drop waits for older commands once a queue has 64 MiB of it.
///
/// # Parts
///
/// [`slice`](Self::slice) and [`slice_mut`](Self::slice_mut) name a range of the buffer, which a
/// transfer or a kernel can take. [`rect`](Self::rect) names a rectangle for a transfer.
/// [`split`](Self::split) divides the buffer into parts that can be written at the same time.
///
/// # Storage
///
/// `S` is the kind of memory that holds the elements: an ordinary [`Memory`] object,
/// [`Svm`](crate::Svm) or [`Usm`](crate::Usm). [`Queue::zeros_in`](crate::Queue::zeros_in) and
/// [`Queue::upload_in`](crate::Queue::upload_in) choose it. A buffer dereferences to its storage,
/// which has methods such as [`Memory::as_raw`].
///
/// # Reuse
///
/// A GPU's driver is slow to create and free memory. So when you drop an ordinary buffer, the queue
/// that created it keeps the memory, and uses it for a later buffer of exactly the same size in
/// bytes, after the commands that still need it. The new buffer is zeroed or overwritten first, so old
/// content shows only in a buffer from [`Queue::recycled`](crate::Queue::recycled), or after a read has
/// reported that the device failed to zero it.
///
/// - A queue keeps at most 64 buffers, and at most 256 MiB or a sixteenth of the device's memory,
///   whichever is less. It frees the oldest first.
///   [`QueueOptions::spare_memory`](crate::QueueOptions::spare_memory) changes the limit in bytes.
/// - All the queues of a process together keep at most 1 GiB, unless one of them has a higher
///   limit.
/// - If the device runs out of memory, this crate frees all that it keeps and tries again.
///   [`Queue::release_spare_memory`](crate::Queue::release_spare_memory) frees a queue's share at
///   once, for other code to use.
/// - A buffer is not kept if it has flags or is in SVM or USM. Nor is it kept once it has been split
///   or made into an image, or once [`Memory::as_raw`] or [`Memory::on_destroyed`] has been called.
/// - Small buffers are not kept on a device that shares the host's memory, where a new one costs
///   less. Nothing is kept on Oclgrind.
pub struct Buffer<T, S = Memory> {
    pub(crate) storage: S,
    len: usize,
    element: PhantomData<T>,
}

impl<T, S: Storage> Buffer<T, S> {
    /// Wraps `storage`, which holds `len` elements. They must be initialised before a user gets the
    /// buffer.
    pub(crate) fn new(storage: S, len: usize) -> Self {
        Self { storage, len, element: PhantomData }
    }

    /// Returns the number of elements.
    #[inline]
    pub fn len(&self) -> usize {
        self.len
    }

    /// Returns whether the buffer has no elements. An empty buffer works in every call, as an empty
    /// slice does.
    #[inline]
    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    /// Shortens the buffer to its first `len` elements, or does nothing if it has no more than
    /// that. Like [`Vec::truncate`], this frees no memory.
    ///
    /// ```
    /// let queue = cl_safe::Queue::best()?;
    /// let mut buffer = queue.upload(&[1, 2, 3])?;
    /// buffer.truncate(2);
    /// assert_eq!(queue.download(&buffer)?, [1, 2]);
    /// # Ok::<(), cl_safe::Error>(())
    /// ```
    pub fn truncate(&mut self, len: usize) {
        self.len = self.len.min(len);
    }

    #[inline]
    pub(crate) fn handle(&self) -> BufferHandle {
        self.storage.handle()
    }

    #[inline]
    pub(crate) fn tracker(&self) -> &Arc<AccessTracker> {
        self.storage.tracker()
    }
}

impl<T: Pod, S: Storage> Buffer<T, S> {
    /// Reinterprets the buffer's bytes as elements of `U`, without copying them.
    ///
    /// # Errors
    ///
    /// Returns [`InvalidInput`](crate::ErrorKind::InvalidInput), together with the buffer, if its
    /// size is not a whole number of `U`s.
    pub fn cast<U: Pod>(self) -> Result<Buffer<U, S>, ErrorWith<Self>> {
        let size = self.len * size_of::<T>();
        match size.checked_rem(size_of::<U>()) {
            Some(0) => Ok(Buffer::new(self.storage, size / size_of::<U>())),
            _ => {
                let reason =
                    format!("{size} bytes do not divide into elements of {}", size_of::<U>());
                Err(ErrorWith::new(Error::invalid_input(reason), Some(self)))
            }
        }
    }
}

impl<T: Pod> Buffer<T> {
    /// Wraps a buffer that other code has created. Any bytes after the last whole element are left
    /// out.
    ///
    /// # Errors
    ///
    /// Returns [`InvalidInput`](crate::ErrorKind::InvalidInput) if `raw` is null, is not a buffer,
    /// or is smaller than one element.
    ///
    /// # Safety
    ///
    /// - `raw` is a live memory object of `context`; if it is `Owned`, the caller gives up a reference.
    /// - Its bytes are initialised, and nothing else uses them except while they are
    ///   [lent](crate::Queue::lend).
    #[doc(alias("clRetainMemObject", "clReleaseMemObject"))]
    pub unsafe fn from_raw(context: &Context, raw: cl_mem, ownership: Ownership) -> Result<Self> {
        // SAFETY: the caller vouches that `raw` is a live memory object of `context`, and gives up
        // a reference if it is `Owned`.
        let memory = Memory::new(unsafe { ownership.take(context.core(), raw)? }, context);
        match (memory.memory_type()?, memory.size()?.checked_div(size_of::<T>())) {
            (MemObjectType::BUFFER, Some(len @ 1..)) => Ok(Self::new(memory, len)),
            (MemObjectType::BUFFER, _) => {
                Err(Error::invalid_input("the buffer holds no whole element"))
            }
            (kind, _) => Err(Error::invalid_input(format!("the object is a {kind}, not a buffer"))),
        }
    }

    /// Creates a buffer with any flags and properties, such as those that import memory from
    /// another API.
    ///
    /// # Errors
    ///
    /// Returns one of these errors:
    ///
    /// - [`InvalidInput`](crate::ErrorKind::InvalidInput) if the size is more than any device has,
    ///   or if `len` is zero and there is a `host` pointer or a property.
    /// - [`MissingFunction`](crate::ErrorKind::MissingFunction) if there are properties and the
    ///   platform is older than OpenCL 3.0.
    /// - [`Call`](crate::ErrorKind::Call) if the driver refuses the arguments, or has no room.
    ///
    /// # Safety
    ///
    /// `properties`, which have no zero at their end, and `host` are as the specification requires
    /// for `flags` and `len` elements. The rest is as for [`from_raw`](Self::from_raw).
    #[doc(alias = "clCreateBufferWithProperties")]
    pub unsafe fn with_properties(
        context: &Context,
        len: usize,
        flags: MemFlags,
        properties: &[cl_mem_properties],
        host: *mut c_void,
    ) -> Result<Self> {
        let (core, size) = (context.core(), allocation_size::<T>(context, len)?);
        if len == 0 && !(host.is_null() && properties.is_empty()) {
            return Err(Error::invalid_input("OpenCL has no empty memory to wrap or to import"));
        }
        let (list, raw, flags) = (terminated(properties), context.as_raw(), flags.raw());
        // SAFETY: the caller vouches that `properties` and `host` suit `flags` and the size, `list`
        // ends with zero if it is used, and the result is a new reference.
        let handle = with_room(context, || unsafe {
            match properties {
                [] => create!(core, clCreateBuffer(raw, flags, size, host)),
                _ => create!(
                    core,
                    clCreateBufferWithProperties(raw, list.as_ptr(), flags, size, host)
                ),
            }
            .map(|raw| Owned::new(core, raw))
        });
        let about =
            |error: Error| error.about(format_args!("a buffer of {}", ByteSize(size as u64)));
        Ok(Self::new(Memory::new(handle.map_err(about)?, context), len))
    }
}

impl<T, S> Deref for Buffer<T, S> {
    type Target = S;

    #[inline]
    fn deref(&self) -> &S {
        &self.storage
    }
}

impl<T, S: Storage> fmt::Debug for Buffer<T, S> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Buffer").field("storage", &self.storage).field("len", &self.len).finish()
    }
}
