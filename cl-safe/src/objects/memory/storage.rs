//! The kinds of memory that a buffer can be in.

use std::fmt;
use std::sync::Arc;

use cl_raw::cl_mem;

use super::pointer::Pointer;
use super::{Memory, Svm, Usm};
use crate::foundation::handle::SendPtr;
use crate::ordering::AccessTracker;

/// A kind of memory that can hold a [`Buffer`](crate::Buffer): [`Memory`], [`Svm`] or [`Usm`].
pub trait Storage: Sealed + fmt::Debug + Send + Sync + 'static {}

pub trait Sealed {
    fn handle(&self) -> BufferHandle;

    fn tracker(&self) -> &Arc<AccessTracker>;
}

/// Any storage, as the driver knows it. It is valid while a command claims the storage's tracker.
#[derive(Clone, Copy)]
pub enum BufferHandle {
    Object(SendPtr<cl_mem>),
    Pointer(Pointer),
}

impl Storage for Memory {}
impl Sealed for Memory {
    #[inline]
    fn handle(&self) -> BufferHandle {
        BufferHandle::Object(SendPtr(self.raw()))
    }

    #[inline]
    fn tracker(&self) -> &Arc<AccessTracker> {
        &self.tracker
    }
}

impl Storage for Svm {}
impl Sealed for Svm {
    #[inline]
    fn handle(&self) -> BufferHandle {
        BufferHandle::Pointer(self.0.pointer)
    }

    #[inline]
    fn tracker(&self) -> &Arc<AccessTracker> {
        &self.0.tracker
    }
}

impl Storage for Usm {}
impl Sealed for Usm {
    #[inline]
    fn handle(&self) -> BufferHandle {
        BufferHandle::Pointer(self.allocation.pointer)
    }

    #[inline]
    fn tracker(&self) -> &Arc<AccessTracker> {
        &self.allocation.tracker
    }
}
