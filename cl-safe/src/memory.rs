//! Memory on a device.

use std::ffi::c_void;
use std::fmt;
use std::marker::PhantomData;
use std::ops::Deref;

use bytesize::ByteSize;
use cl_raw::info::{Family, ReadError, ask, families};
use cl_raw::{CL_MEM_COPY_HOST_PTR, CL_MEM_READ_WRITE, cl_mem};

use crate::call::create;
use crate::handle::{Owned, identity};
use crate::info::object::{Owner, Source, object};
use crate::{Context, Error, ErrorKind, Pod, Result};

/// Elements of `T` on the devices of a context. [`Queue`](crate::Queue) makes, reads and writes one.
///
/// It has the accessors of [`Memory`].
pub struct Buffer<T> {
    memory: Memory,
    len: usize,
    element: PhantomData<T>,
}

/// What every memory object has, whatever it holds.
#[doc(alias = "cl_mem")]
pub struct Memory {
    handle: Owned<cl_mem>,
    context: Context,
}

/// Tells memory objects apart, and gives no access to them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct MemoryId(usize);

impl<T: Pod> Buffer<T> {
    /// Without `content`, the caller initialises the buffer before anyone else gets it.
    pub(crate) fn new(context: &Context, len: usize, content: Option<&[T]>) -> Result<Self> {
        let size = match len
            .checked_mul(size_of::<T>())
            .filter(|size| isize::try_from(*size).is_ok())
        {
            Some(0) => {
                return Err(Error::invalid("OpenCL has no empty buffers; give at least one byte"));
            }
            Some(size) => size,
            None => {
                let each = size_of::<T>();
                return Err(Error::invalid(format!(
                    "{len} elements of {each} bytes are more than can be addressed"
                )));
            }
        };
        // Oclgrind aborts on a size that it cannot have, and NVIDIA fails only at first use.
        let largest = context
            .devices()
            .iter()
            .map(|device| device.global_mem_size().unwrap_or(u64::MAX))
            .max();
        if let Some(largest) = largest.filter(|largest| size as u64 > *largest) {
            let (size, largest) = (ByteSize(size as u64), ByteSize(largest));
            return Err(Error::invalid(format!(
                "a buffer of {size} does not fit in the device's {largest}"
            )));
        }
        let (flags, content) = match content.map(|content| &content[..len]) {
            Some(content) => (CL_MEM_READ_WRITE | CL_MEM_COPY_HOST_PTR, content.as_ptr()),
            None => (CL_MEM_READ_WRITE, std::ptr::null()),
        };
        let core = context.core();
        // SAFETY: the driver only reads `content`, which has `size` bytes, and only in this call.
        let raw = unsafe {
            create!(core, clCreateBuffer(context.as_raw(), flags, size, content as *mut c_void))
        };
        let raw = raw
            .map_err(|error| error.about(format_args!("a buffer of {}", ByteSize(size as u64))))?;
        // SAFETY: the driver has just made this reference.
        let memory = Memory { handle: unsafe { Owned::new(core, raw) }, context: context.clone() };
        Ok(Self { memory, len, element: PhantomData })
    }
}

impl<T> Buffer<T> {
    /// The number of elements, which is at least one.
    #[expect(clippy::len_without_is_empty, reason = "OpenCL has no empty buffers")]
    pub fn len(&self) -> usize {
        self.len
    }

    /// The offset in bytes of a range of elements, if that is inside the buffer.
    #[inline]
    pub(crate) fn byte_offset(&self, offset: usize, len: usize) -> Result<usize> {
        match offset.checked_add(len) {
            Some(end) if end <= self.len => Ok(offset * size_of::<T>()),
            _ => Err(ErrorKind::OutOfBounds { offset, len, capacity: self.len }.into()),
        }
    }
}

impl<T> Deref for Buffer<T> {
    type Target = Memory;

    #[inline]
    fn deref(&self) -> &Memory {
        &self.memory
    }
}

impl<T> fmt::Debug for Buffer<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Buffer").field("handle", &self.as_raw()).field("len", &self.len).finish()
    }
}

impl Memory {
    /// The context that it belongs to.
    #[inline]
    pub fn context(&self) -> &Context {
        &self.context
    }

    /// Its identity, to compare with one that a query returns.
    pub fn id(&self) -> MemoryId {
        MemoryId::of(self.as_raw())
    }

    /// The raw handle, which is valid while `self` is.
    #[inline]
    pub fn as_raw(&self) -> cl_mem {
        self.handle.raw()
    }
}

impl MemoryId {
    pub(crate) fn of(raw: cl_mem) -> Self {
        Self(raw.addr())
    }
}

impl Source for Memory {
    fn family() -> &'static Family {
        &families::MEMORY
    }

    fn ask(&self, key: u32, buffer: &mut [u8], size: &mut usize) -> Result<(), ReadError> {
        let core = self.handle.core();
        // SAFETY: the object is live, and `ask` gives a buffer of the size that it says.
        ask(buffer, size, |n, to, got| unsafe {
            core.clGetMemObjectInfo(self.as_raw(), key, n, to, got)
        })
    }

    fn owner(&self) -> Owner<'_> {
        Owner::Context(&self.context)
    }
}

object!(Memory);
identity!(Memory);
