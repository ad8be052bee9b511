//! Moves data between the host and buffers. No call keeps a slice after it returns.

use std::ptr::{null, null_mut};

use cl_raw::{CL_BLOCKING, Version};

use crate::call::call;
use crate::{Buffer, Error, Event, Pod, Queue, Result};

impl Queue {
    /// A new buffer with a copy of `data`, which must not be empty.
    #[doc(alias = "clCreateBuffer")]
    pub fn upload<T: Pod>(&self, data: &[T]) -> Result<Buffer<T>> {
        Buffer::new(self.context(), data.len(), Some(data))
    }

    /// A new buffer of `len` zeroed elements.
    pub fn zeros<T: Pod>(&self, len: usize) -> Result<Buffer<T>> {
        if self.context().platform().opencl_version() < Version::new(1, 2, 0) {
            return self.upload(&zeroed(len)?);
        }
        let buffer = Buffer::new(self.context(), len, None)?;
        let (zero, size) = ([0u8; 4], len * size_of::<T>());
        // A wider pattern fills faster, but has to divide the size.
        let pattern = if size.is_multiple_of(4) { &zero[..] } else { &zero[..1] };
        let mut event = null_mut();
        // SAFETY: the range is the whole buffer, and the pattern is copied in the call. The event
        // is a new reference.
        let filled = unsafe {
            call!(
                self.core(),
                clEnqueueFillBuffer(
                    self.as_raw(),
                    buffer.as_raw(),
                    pattern.as_ptr().cast(),
                    pattern.len(),
                    0,
                    size,
                    0,
                    null(),
                    &mut event
                )
            )?;
            Event::new(self, "clEnqueueFillBuffer", event)?
        };
        // Other queues may use the buffer next.
        filled.wait()?;
        Ok(buffer)
    }

    /// The whole content of `buffer`, after the commands that are already in this queue.
    pub fn download<T: Pod>(&self, buffer: &Buffer<T>) -> Result<Vec<T>> {
        let mut content = zeroed(buffer.len())?;
        self.read(buffer, 0, &mut content)?;
        Ok(content)
    }

    /// Fills `into` from `buffer`, starting at the element `offset`.
    #[doc(alias = "clEnqueueReadBuffer")]
    pub fn read<T: Pod>(&self, buffer: &Buffer<T>, offset: usize, into: &mut [T]) -> Result<()> {
        let Some(start) = self.start_of(buffer, offset, into.len())? else { return Ok(()) };
        // SAFETY: the range is inside the buffer, the call blocks, and any bytes make a `T`.
        unsafe {
            call!(
                self.core(),
                clEnqueueReadBuffer(
                    self.as_raw(),
                    buffer.as_raw(),
                    CL_BLOCKING,
                    start,
                    size_of_val(into),
                    into.as_mut_ptr().cast(),
                    0,
                    null(),
                    null_mut()
                )
            )
        }
    }

    /// Copies `data` into `buffer`, starting at the element `offset`.
    ///
    /// Later commands of this queue see the data; for another queue's, [`finish`](Self::finish) first.
    #[doc(alias = "clEnqueueWriteBuffer")]
    pub fn write<T: Pod>(&self, buffer: &mut Buffer<T>, offset: usize, data: &[T]) -> Result<()> {
        let Some(start) = self.start_of(buffer, offset, data.len())? else { return Ok(()) };
        // SAFETY: the range is inside the buffer, and the call blocks until `data` is copied.
        unsafe {
            call!(
                self.core(),
                clEnqueueWriteBuffer(
                    self.as_raw(),
                    buffer.as_raw(),
                    CL_BLOCKING,
                    start,
                    size_of_val(data),
                    data.as_ptr().cast(),
                    0,
                    null(),
                    null_mut()
                )
            )
        }
    }

    /// A transfer's offset in bytes, or `None` if it is empty, which drivers refuse.
    #[inline]
    fn start_of<T>(&self, buffer: &Buffer<T>, offset: usize, len: usize) -> Result<Option<usize>> {
        self.context().check_same(buffer.context(), || "the buffer".to_owned())?;
        Ok(Some(buffer.byte_offset(offset, len)?).filter(|_| len > 0))
    }
}

fn zeroed<T: Pod>(len: usize) -> Result<Vec<T>> {
    bytemuck::try_zeroed_vec(len)
        .map_err(|()| Error::invalid(format!("the host has no room for {len} elements")))
}
