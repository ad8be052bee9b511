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

use super::storage::{Storage, Store};
use super::{Memory, allocation_size, with_room};
use crate::discovery::context::Context;
use crate::foundation::arguments::terminated;
use crate::foundation::call::create;
use crate::foundation::error::{Error, ErrorWith, Result};
use crate::foundation::handle::{Owned, Ownership};
use crate::ordering::AccessTracker;

/// Elements of `T` on the devices of a context. [`Queue`](crate::Queue) makes, reads and writes one.
///
/// They are in a [`Memory`] object, in [`Svm`](crate::Svm) or in [`Usm`](crate::Usm), and the
/// buffer has the accessors of that.
pub struct Buffer<T, S = Memory> {
    pub(crate) storage: S,
    len: usize,
    element: PhantomData<T>,
}

impl<T, S: Storage> Buffer<T, S> {
    /// `storage` holds `len` elements, which are initialised before a user gets them.
    pub(crate) fn new(storage: S, len: usize) -> Self {
        Self { storage, len, element: PhantomData }
    }

    /// The number of elements.
    #[inline]
    pub fn len(&self) -> usize {
        self.len
    }

    /// Whether it has no elements. Such a buffer works in every call, as an empty slice does.
    #[inline]
    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    /// The same buffer with no elements, for storage that was made with one because it had to be.
    pub(super) fn emptied(self) -> Self {
        Self::new(self.storage, 0)
    }

    #[inline]
    pub(crate) fn store(&self) -> Store {
        self.storage.store()
    }

    #[inline]
    pub(crate) fn tracker(&self) -> &Arc<AccessTracker> {
        self.storage.tracker()
    }
}

impl<T: Pod, S: Storage> Buffer<T, S> {
    /// The same bytes as elements of `U`, if they divide into those.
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
    /// Wraps a buffer that other code has made. Bytes after the last whole element are left out.
    ///
    /// # Safety
    ///
    /// - `raw` is a live memory object of `context`; if it is `Owned`, the caller gives up a reference.
    /// - Its bytes are initialised, and nothing else uses them except while they are
    ///   [lent](crate::Queue::lend).
    #[doc(alias("clRetainMemObject", "clReleaseMemObject"))]
    pub unsafe fn from_raw(context: &Context, raw: cl_mem, ownership: Ownership) -> Result<Self> {
        // SAFETY: the caller's promise is the same.
        let memory = Memory::new(unsafe { ownership.take(context.core(), raw)? }, context);
        match (memory.memory_type()?, memory.size()?.checked_div(size_of::<T>())) {
            (MemObjectType::BUFFER, Some(len @ 1..)) => Ok(Self::new(memory, len)),
            (MemObjectType::BUFFER, _) => {
                Err(Error::invalid_input("the buffer holds no whole element"))
            }
            (kind, _) => Err(Error::invalid_input(format!("the object is a {kind}, not a buffer"))),
        }
    }

    /// A buffer with any flags and properties, as imported memory needs. Properties need OpenCL 3.0.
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
        // SAFETY: the caller vouches for the arguments, and the result is a new reference.
        let handle = with_room(|| unsafe {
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
