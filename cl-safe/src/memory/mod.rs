//! Memory on a device.

mod buffer;
mod in_host;
mod pinned;
mod pipe;
mod placement;
mod pointer;
mod pool;
mod rect;
mod storage;
mod sub_buffer;
mod view;

use std::sync::Arc;

use bytesize::ByteSize;
use cl_raw::cl_mem;

pub use buffer::Buffer;
pub use pinned::Pinned;
pub(crate) use pinned::like_a_slice;
pub use pipe::{Pipe, UntypedPipe};
pub use placement::{BufferOptions, Placement, SvmKind, UsmKind};
pub(crate) use pointer::Kind;
pub use pointer::{Svm, Usm};
pub use pool::Pool;
pub use rect::Rect;
pub(crate) use rect::region_of;
pub use storage::Storage;
pub(crate) use storage::Store;
pub use sub_buffer::SubBuffer;
pub(crate) use view::Site;
pub use view::{View, ViewMut};

use crate::call::call;
use crate::handle::{Owned, identity};
use crate::info::object::{Owner, object};
use crate::queue::Usage;
use crate::{Context, Error, Result, callback};

/// What every memory object has, whatever it holds.
#[doc(alias = "cl_mem")]
pub struct Memory {
    handle: Owned<cl_mem>,
    pub(crate) usage: Arc<Usage>,
    lease: Option<Box<pool::Lease>>,
}

/// Tells memory objects apart, and gives no access to them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct MemoryId(usize);

impl Memory {
    pub(crate) fn new(handle: Owned<cl_mem>, context: &Context) -> Self {
        Self { handle, usage: Usage::new(context), lease: None }
    }

    /// Another object for the same bytes, which the caller has to itself.
    pub(crate) fn alias(&self, handle: Owned<cl_mem>) -> Self {
        Self { handle, usage: self.usage.clone(), lease: None }
    }

    /// The context that it belongs to.
    #[inline]
    pub fn context(&self) -> &Context {
        &self.usage.context
    }

    /// Its identity, to compare with one that a query returns.
    pub fn id(&self) -> MemoryId {
        MemoryId::of(self.as_raw())
    }

    /// Calls `closure` when the driver has freed it, as [`Event::on_end`](crate::Event::on_end) does.
    #[doc(alias = "clSetMemObjectDestructorCallback")]
    pub fn on_destroyed(&self, closure: impl FnOnce() + Send + 'static) -> Result<()> {
        let (core, raw) = (self.handle.core(), self.as_raw());
        // SAFETY: the object is live, and the callback's data is only a number.
        let attach = |data| unsafe {
            call!(core, clSetMemObjectDestructorCallback(raw, Some(callback::destroyed), data))
        };
        callback::register(|_| closure(), |ticket| attach(ticket.user_data()))
    }

    /// The raw handle, which is valid while `self` is.
    ///
    /// Before other code queues commands for it, [lend](crate::Queue::lend) it to their queue.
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

/// The bytes of `len` elements of `T`, if a device of `context` could hold them.
pub(crate) fn allocation_size<T>(context: &Context, len: usize) -> Result<usize> {
    let each = size_of::<T>();
    let size = match len.checked_mul(each).filter(|size| isize::try_from(*size).is_ok()) {
        Some(0) => {
            return Err(Error::invalid("OpenCL has no empty memory; give at least one byte"));
        }
        Some(size) => size,
        None => {
            return Err(Error::invalid(format!(
                "{len} elements of {each} bytes are more than can be addressed"
            )));
        }
    };
    // Oclgrind aborts on a size that it cannot have, and NVIDIA fails only at first use.
    match context.largest_memory() {
        largest if size as u64 > largest => Err(Error::invalid(format!(
            "{} do not fit in the device's {}",
            ByteSize(size as u64),
            ByteSize(largest)
        ))),
        _ => Ok(size),
    }
}

/// `len` zeroed elements on the host.
pub(crate) fn zeroed<T: crate::Pod>(len: usize) -> Result<Vec<T>> {
    bytemuck::try_zeroed_vec(len)
        .map_err(|()| Error::invalid(format!("the host has no room for {len} elements")))
}

object!(
    Memory,
    MEMORY,
    |it| it.handle.core(),
    clGetMemObjectInfo(it.as_raw()),
    Owner::Context(it.context())
);
identity!(Memory);
