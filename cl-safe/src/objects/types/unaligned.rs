//! A field of a packed struct.

use std::fmt;

use bytemuck::{Pod, Zeroable};

use super::{KernelType, Layout};

/// A `T` at any address, as a packed struct of OpenCL C has its members.
///
/// ```
/// use cl_safe::types::{Float4, Unaligned};
///
/// let mut position = Unaligned::new(Float4::splat(1.0));
/// position.set(position.get() * 2.0);
/// assert_eq!((*position.get(), align_of_val(&position)), ([2.0; 4], 1));
/// ```
#[derive(Clone, Copy, Default, PartialEq)]
#[repr(C, packed)]
pub struct Unaligned<T: Copy>(T);

impl<T: Copy> Unaligned<T> {
    /// Wraps `value`.
    pub const fn new(value: T) -> Self {
        Self(value)
    }

    /// A copy of the value, since a reference to it would have to be aligned.
    pub const fn get(self) -> T {
        self.0
    }

    /// Replaces the value.
    pub const fn set(&mut self, value: T) {
        self.0 = value;
    }
}

// SAFETY: `Unaligned<T>` is a packed `T` with no other bytes, and zeros are a valid `T`.
unsafe impl<T: Pod> Zeroable for Unaligned<T> {}
// SAFETY: `Unaligned<T>` is `repr(C, packed)` around one `Pod` field, so it has no padding and any
// bytes are valid.
unsafe impl<T: Pod> Pod for Unaligned<T> {}

#[diagnostic::do_not_recommend]
impl<T: KernelType> KernelType for Unaligned<T> {
    const NAME: &'static str = T::NAME;

    fn layout() -> Layout {
        T::layout()
    }

    fn layout_in_struct() -> Layout {
        T::layout_in_struct()
    }
}

impl<T: Copy> From<T> for Unaligned<T> {
    fn from(value: T) -> Self {
        Self(value)
    }
}

impl<T: Copy + fmt::Debug> fmt::Debug for Unaligned<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.get().fmt(f)
    }
}
