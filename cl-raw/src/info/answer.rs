//! Rust types that a key's answer can be read as.

use std::{array, ptr};

use super::read::{read_fixed, read_list};
use super::text::{read_characters, trimmed};
use super::{Ask, Fit, ReadError};
use crate::Version;
use crate::uuid::Uuid;

/// A type that any answer of the right size is a valid value of.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be read from a driver's answer",
    label = "not a type that keys have",
    note = "use a number, `bool`, `String`, one of OpenCL's enums, or an array or `Vec` of numbers"
)]
pub trait Answer: Sized {
    /// Asks the driver, and decodes what it says.
    fn read(ask: impl Ask) -> Result<Self, ReadError>;
}

/// An [`Answer`] of a fixed size, which can also be an element of a list.
pub trait Fixed: Sized {
    /// The size of the C value, in bytes.
    const SIZE: usize;
    /// What to do when a driver answers with another size.
    const FIT: Fit = Fit::Exact;

    /// Decodes the C value. May panic unless there are exactly [`SIZE`](Self::SIZE) bytes.
    fn decode(bytes: &[u8]) -> Self;
}

#[diagnostic::do_not_recommend]
impl<T: Fixed> Answer for T {
    #[inline]
    fn read(ask: impl Ask) -> Result<Self, ReadError> {
        read_fixed(ask, T::SIZE, T::FIT, T::decode)
    }
}

#[diagnostic::do_not_recommend]
impl<T: Fixed> Answer for Vec<T> {
    fn read(mut ask: impl Ask) -> Result<Self, ReadError> {
        read_list(&mut ask, T::SIZE, T::decode)
    }
}

#[diagnostic::do_not_recommend]
impl Answer for String {
    #[inline]
    fn read(ask: impl Ask) -> Result<Self, ReadError> {
        read_characters(ask).map(trimmed)
    }
}

macro_rules! numbers {
    ($fit:ident: $($number:ty)*) => {$(
        impl Fixed for $number {
            const SIZE: usize = size_of::<Self>();
            const FIT: Fit = Fit::$fit;

            #[inline]
            fn decode(bytes: &[u8]) -> Self {
                bytemuck::pod_read_unaligned(bytes)
            }
        }
    )*};
}

numbers!(Unsigned: u8 u16 u32 u64 usize);
numbers!(Signed: i8 i16 i32 i64 isize);
numbers!(Exact: f32 f64);

impl Fixed for bool {
    const SIZE: usize = u32::SIZE;
    const FIT: Fit = Fit::Unsigned;

    #[inline]
    fn decode(bytes: &[u8]) -> Self {
        u32::decode(bytes) != 0
    }
}

impl Fixed for Version {
    const SIZE: usize = u32::SIZE;
    const FIT: Fit = Fit::Unsigned;

    #[inline]
    fn decode(bytes: &[u8]) -> Self {
        Self::from_raw(u32::decode(bytes))
    }
}

impl Fixed for Uuid {
    const SIZE: usize = 16;

    fn decode(bytes: &[u8]) -> Self {
        Self::from_bytes(Fixed::decode(bytes))
    }
}

impl<T> Fixed for *mut T {
    const SIZE: usize = usize::SIZE;
    const FIT: Fit = Fit::Null;

    #[inline]
    fn decode(bytes: &[u8]) -> Self {
        ptr::with_exposed_provenance_mut(usize::decode(bytes))
    }
}

impl<T: Fixed, const N: usize> Fixed for [T; N] {
    const SIZE: usize = T::SIZE * N;

    fn decode(bytes: &[u8]) -> Self {
        array::from_fn(|index| field(bytes, index * T::SIZE))
    }
}

/// Decodes the part of `bytes` that starts at `offset`.
///
/// # Panics
///
/// Panics if `bytes` ends before that part does.
pub fn field<T: Fixed>(bytes: &[u8], offset: usize) -> T {
    T::decode(&bytes[offset..][..T::SIZE])
}
