//! The kinds of memory that a buffer can be in.

use std::fmt;

use super::pointer::Allocation;
use crate::queue::Usage;
use crate::{Memory, Svm, Usm};

/// What a [`Buffer`](crate::Buffer) can be in.
pub trait Storage: Sealed + fmt::Debug + Send + Sync + 'static {}

pub trait Sealed {
    fn store(&self) -> Store<'_>;
}

/// Any storage.
#[derive(Clone, Copy)]
pub enum Store<'a> {
    Object(&'a Memory),
    Pointer(&'a Allocation),
}

impl Storage for Memory {}
impl Sealed for Memory {
    #[inline]
    fn store(&self) -> Store<'_> {
        Store::Object(self)
    }
}

impl Storage for Svm {}
impl Sealed for Svm {
    #[inline]
    fn store(&self) -> Store<'_> {
        Store::Pointer(&self.0)
    }
}

impl Storage for Usm {}
impl Sealed for Usm {
    #[inline]
    fn store(&self) -> Store<'_> {
        Store::Pointer(&self.allocation)
    }
}

impl<'a> Store<'a> {
    #[inline]
    pub(crate) fn usage(self) -> &'a Usage {
        match self {
            Self::Object(memory) => &memory.usage,
            Self::Pointer(allocation) => &allocation.usage,
        }
    }
}
