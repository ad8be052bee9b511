//! Extensions.
//!
//! [`Semaphore`] and, with the `beta` feature, `CommandBuffer` are safe. Every extension's functions
//! also have a table here, which [`Device::extension`](crate::Device::extension) loads. Its methods
//! keep their C names and take raw handles, and so are `unsafe`, but:
//!
//! - they take slices, and work out each count; slices that share one have to agree, or be empty;
//! - an empty slice or `None` is a null pointer, and a property list needs no zero at its end;
//! - a failure is an [`Error`](crate::Error), a list is a `Vec`, and a query has accessors.
//!
//! ```
//! use cl_safe::{Buffer, Ownership, Queue, ext, raw};
//!
//! /// # Safety
//! ///
//! /// The queue's context shares with the current OpenGL one, which has this initialised buffer.
//! unsafe fn acquire(queue: &Queue, name: u32) -> cl_safe::Result<Buffer<f32>> {
//!     let (gl, context) = (queue.device().extension::<ext::KhrGlSharing>()?, queue.context());
//!     // SAFETY: the caller vouches for the buffer, to which this is a new reference.
//!     unsafe {
//!         let shared = gl.clCreateFromGLBuffer(context.as_raw(), raw::CL_MEM_READ_WRITE, name)?;
//!         let buffer = Buffer::from_raw(context, shared, Ownership::Owned)?;
//!         gl.clEnqueueAcquireGLObjects(queue.as_raw(), &[shared], &[], None)?;
//!         Ok(buffer)
//!     }
//! }
//! ```

#[doc(no_inline)]
pub use cl_raw::ext::ExtensionTable;

pub use crate::generated::checked::*;
use crate::generated::gates;

gates::semaphores! {
    with {
        mod semaphore;
        pub use semaphore::Semaphore;
    } without {}
}

gates::command_buffers! {
    with {
        mod command_buffer;
        pub use command_buffer::{CommandBuffer, CommandRecorder};
    } without {}
}

gates::recorded_transfers! {
    with {
        mod recorded_transfers;
    } without {}
}
