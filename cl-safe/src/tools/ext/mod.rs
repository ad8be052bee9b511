//! OpenCL's extensions, which add functions that only some drivers have.
//!
//! Two extensions have a safe wrapper: [`Semaphore`], and `CommandBuffer` with the `beta` feature.
//! Every extension also has a table of its functions here, which
//! [`Device::extension`](crate::Device::extension) loads. The guide lists
//! [the drivers that each has run on](crate::guide::extensions).
//!
//! A table's methods keep their C names and take raw handles, so they are `unsafe`. They are still
//! easier to call than the C functions:
//!
//! - They take slices, and work out each count. Slices that share a count must have the same length,
//!   or be empty; otherwise the method returns [`InvalidInput`](crate::ErrorKind::InvalidInput).
//! - An empty slice or `None` becomes a null pointer, and a property list needs no zero at its end.
//! - A list comes back as a `Vec`, and a query has a method for each key.
//! - A status other than success becomes a [`Call`](crate::ErrorKind::Call) error, and a function that
//!   the driver lacks becomes [`MissingFunction`](crate::ErrorKind::MissingFunction).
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
