//! What the generator says of each function, for errors to name it and traces to decode it.

use std::ffi::CStr;

use crate::Needs;
use crate::info::{Family, Names, Type};

/// What is known of a function without a driver.
#[derive(Debug)]
pub struct Function {
    pub(crate) name: &'static CStr,
    pub(crate) needs: Needs,
    pub(crate) parameters: &'static [(&'static str, Role)],
    pub(crate) result: Option<Role>,
    pub(crate) statuses: Option<&'static Names>,
}

impl Function {
    /// Holds the place of a provisional function in a table, and is never looked up.
    pub const ABSENT: Self = Self::new(c"", Needs(&[]), &[], None);

    /// Describes the function with this symbol. `result` is `None` for `void`.
    pub const fn new(
        name: &'static CStr,
        needs: Needs,
        parameters: &'static [(&'static str, Role)],
        result: Option<Role>,
    ) -> Self {
        Self { name, needs, parameters, result, statuses: None }
    }

    /// Gives names to the function's status codes, which come before Khronos' names.
    pub const fn with_statuses(self, names: &'static Names) -> Self {
        Self { statuses: Some(names), ..self }
    }

    pub(crate) fn name(&self) -> &'static str {
        self.name.to_str().unwrap_or_default()
    }
}

/// How a trace shows one parameter. Numbers are the positions of other parameters.
#[derive(Debug)]
#[non_exhaustive]
pub enum Role {
    /// A number, or a pointer that is not followed.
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
    /// A pointer to elements that the function reads.
    Array(Type, Length),
    /// Has room for the first length; the pointer at the position, if any, says how many are used.
    OutArray(Type, Length, Option<usize>),
    /// A pointer to bytes that the function reads.
    Bytes(Length),
    /// A pointer to pairs of a name and a value, ended by zero.
    Properties(Type),
    /// An info key of this family.
    Key(&'static Family),
    /// The result of the key at that position, between `param_value_size` and its `_ret`.
    Answer(&'static Family, usize),
}

/// The number of elements behind a pointer.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub enum Length {
    /// Always this many.
    Fixed(usize),
    /// As many as the parameter at this position says.
    Parameter(usize),
}

/// An argument or a result that a trace can hold.
pub trait Word {
    /// Returns the value, extended to 64 bits.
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

integers!(bool u8 u16 u32 u64 usize i8 i16 i32 i64 isize);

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
