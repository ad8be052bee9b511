//! Moves data between the host and devices, and on them. The calls here block.

#[cfg(feature = "ndarray")]
mod array;
mod copy;
mod fill;
mod host;
mod lend;
mod map;
mod migrate;
mod owned;
mod scope;
mod staging;

pub use map::{Mapped, MappedRows, ReadOnly};
pub use migrate::Destination;
pub use owned::{HostMemory, Transfer};
pub use scope::{Scope, scope};
#[cfg(feature = "beta")]
pub(crate) use {copy::copy_objects, fill::Pattern};

use bytemuck::Pod;

use crate::foundation::error::Result;
use crate::objects::memory::{Rect, View, ViewMut, zeroed};
use crate::objects::queue::Queue;
use host::{Direction, Host};

impl Queue {
    /// The content of a buffer, an image, or a part of one.
    pub fn download<'a, T: Pod>(&self, from: impl Into<View<'a, T>>) -> Result<Vec<T>> {
        let from = from.into();
        let mut content = zeroed(from.len())?;
        self.read(from, &mut content)?;
        Ok(content)
    }

    /// Fills `into` from a buffer, an image, or a part of one, which is as long as it is.
    ///
    /// On a device with its own memory, this and [`write`](Self::write) move 16 MiB or more of a
    /// buffer through pinned memory, with 3 to 8 threads, if there are the cores. The queue keeps
    /// at most 32 MiB for that.
    ///
    /// ```
    /// let queue = cl_safe::Queue::best()?;
    /// let mut buffer = queue.zeros(4)?;
    /// queue.write(buffer.slice_mut(1..3)?, &[1, 2])?;
    /// let mut start = [0; 2];
    /// queue.read(buffer.slice(..2)?, &mut start)?;
    /// assert_eq!(start, [0, 1]);
    /// # Ok::<(), cl_safe::Error>(())
    /// ```
    #[doc(alias("clEnqueueReadBuffer", "clEnqueueReadImage"))]
    #[inline]
    pub fn read<'a, T: Pod>(&self, from: impl Into<View<'a, T>>, into: &mut [T]) -> Result<()> {
        let site = from.into().site;
        let host = Host::dense(site, Direction::Read, into)?;
        // SAFETY: `into` is borrowed for the call, and any bytes make a `T`.
        unsafe { host.transfer(self) }
    }

    /// Copies `data` into a buffer, an image, or a part of one, which is as long as it is.
    #[doc(alias("clEnqueueWriteBuffer", "clEnqueueWriteImage"))]
    #[inline]
    pub fn write<'a, T: Pod>(&self, to: impl Into<ViewMut<'a, T>>, data: &[T]) -> Result<()> {
        let host = Host::dense(to.into().site, Direction::Write, data)?;
        // SAFETY: `data` is borrowed for the call.
        unsafe { host.transfer(self) }
    }

    /// Like [`read`](Self::read), into a `window` of `into`, which has the size of `from`.
    #[doc(alias = "clEnqueueReadBufferRect")]
    pub fn read_rect<'a, T: Pod>(
        &self,
        from: impl Into<View<'a, T>>,
        into: &mut [T],
        window: Rect,
    ) -> Result<()> {
        let host = Host::window(from.into().site, Direction::Read, into, window)?;
        // SAFETY: as in `read`.
        unsafe { host.transfer(self) }
    }

    /// Like [`write`](Self::write), from a `window` of `data`, which has the size of `to`.
    #[doc(alias = "clEnqueueWriteBufferRect")]
    pub fn write_rect<'a, T: Pod>(
        &self,
        to: impl Into<ViewMut<'a, T>>,
        data: &[T],
        window: Rect,
    ) -> Result<()> {
        let host = Host::window(to.into().site, Direction::Write, data, window)?;
        // SAFETY: as in `write`.
        unsafe { host.transfer(self) }
    }
}
