//! What the generator says of each function, for errors to name it and traces to decode it.

use std::ffi::CStr;

use crate::Needs;
use crate::info::{Family, Type};

/// What is known of a function without a driver.
#[derive(Debug)]
pub(crate) struct Function {
    pub(crate) name: &'static CStr,
    pub(crate) needs: Needs,
    pub(crate) signature: Signature,
}

impl Function {
    /// Holds the place of a provisional function, and is never looked up.
    #[allow(
        dead_code,
        reason = "only headers with a provisional function in a stable table use it"
    )]
    pub(crate) const ABSENT: Self = Self {
        name: c"",
        needs: Needs(&[]),
        signature: Signature { parameters: &[], result: None },
    };

    pub(crate) fn name(&self) -> &'static str {
        self.name.to_str().unwrap_or_default()
    }
}

#[derive(Debug)]
pub(crate) struct Signature {
    pub(crate) parameters: &'static [(&'static str, Role)],
    pub(crate) result: Option<Role>,
}

/// How to show one parameter. Numbers are the positions of other parameters.
#[derive(Debug)]
pub(crate) enum Role {
    Value(Type),
    /// A status code, returned.
    Status,
    /// A pointer to where a status code goes.
    ErrorOut,
    /// A pointer to a C string.
    Text,
    /// A pointer to one value that the function reads.
    In(Type),
    /// A pointer to one value that the function writes.
    Out(Type),
    Array(Type, Length),
    /// Has room for the first length; the pointer at the position, if any, says how many are used.
    OutArray(Type, Length, Option<usize>),
    /// A pointer to bytes that the function reads.
    Bytes(Length),
    /// A pointer to pairs of a name and a value, ended by zero.
    Properties(Type),
    Key(&'static Family),
    /// The result of the key at that position, between `param_value_size` and its `_ret`.
    Answer(&'static Family, usize),
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum Length {
    Fixed(usize),
    Parameter(usize),
}

/// An argument or result, extended to 64 bits.
pub(crate) trait Word {
    fn word(&self) -> u64;
}

macro_rules! integers {
    ($($integer:ty)*) => {$(
        impl Word for $integer {
            #[inline]
            fn word(&self) -> u64 {
                *self as u64
            }
        }
    )*};
}

integers!(u8 u16 u32 u64 usize i8 i16 i32 i64 isize);

impl Word for () {
    fn word(&self) -> u64 {
        0
    }
}

impl Word for f32 {
    fn word(&self) -> u64 {
        f64::from(*self).to_bits()
    }
}

impl Word for f64 {
    fn word(&self) -> u64 {
        self.to_bits()
    }
}

impl<T> Word for *const T {
    fn word(&self) -> u64 {
        self.expose_provenance() as u64
    }
}

impl<T> Word for *mut T {
    fn word(&self) -> u64 {
        self.expose_provenance() as u64
    }
}
