//! The types that an expression can have.

use std::fmt::Debug;
use std::ops::{Add, Div, Mul, Neg, Sub};

use cl_safe::KernelType;

/// A type that an [`Expr`](crate::Expr) can have: a [`Number`] or `bool`.
pub trait Element: Copy + Debug + PartialOrd + Send + Sync + 'static + Sealed {}

/// A type that the algorithms take buffers of: an [`Integer`] or a [`Float`].
#[diagnostic::on_unimplemented(
    message = "the algorithms take no buffers of `{Self}`",
    note = "use an integer of a fixed size, `f32` or `f64`; `cast::<u8>()` makes a number of a `bool`"
)]
pub trait Number: Element + KernelType + Default {}

/// An integer of 8, 16, 32 or 64 bits, with or without a sign.
pub trait Integer: Number + Into<i128> {}

/// `f32` or `f64`.
///
/// In generic code, make constants with [`from_f64`](Self::from_f64), and put a plain number on the
/// right of an expression's operator.
///
/// ```
/// use cl_algorithms::{Algorithms, Float, each};
/// use cl_safe::{Buffer, Result};
///
/// fn variance<T: Float>(on: &Algorithms, x: &Buffer<T>) -> Result<T> {
///     let len = T::from_f64(x.len() as f64);
///     let mean = on.sum(x)? / len;
///     Ok(on.sum(each(x).map(|x| (x - mean) * (x - mean)))? / len)
/// }
///
/// let queue = cl_safe::Queue::best()?;
/// assert_eq!(variance(&Algorithms::new(&queue)?, &queue.upload(&[1.0f32, 5.0])?)?, 4.0);
/// # Ok::<(), cl_safe::Error>(())
/// ```
pub trait Float:
    Number
    + Into<f64>
    + Add<Output = Self>
    + Sub<Output = Self>
    + Mul<Output = Self>
    + Div<Output = Self>
    + Neg<Output = Self>
{
    /// The unsigned integer of the same size.
    type Bits: Integer;

    /// Returns the nearest number of this type.
    fn from_f64(value: f64) -> Self;
}

pub trait Sealed {
    const KIND: Kind;

    /// Returns the value's bits, with zeros above them.
    fn to_word(self) -> u64;

    /// Takes a value from the low bits of `word`.
    fn from_word(word: u64) -> Self;
}

/// An [`Element`] type as a value, so that the code generator need not be generic.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Kind {
    pub(crate) class: Class,
    pub(crate) size: usize,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Class {
    Bool,
    Unsigned,
    Signed,
    Float,
}

impl Kind {
    pub(crate) const BOOL: Self = Self { class: Class::Bool, size: 1 };
    pub(crate) const U32: Self = Self::unsigned(4);
    pub(crate) const U64: Self = Self::unsigned(8);

    pub(crate) const fn unsigned(size: usize) -> Self {
        Self { class: Class::Unsigned, size }
    }

    /// Returns the smaller of `u32` and `u64` that can count `len` elements, with room to spare for
    /// the padding of a tile.
    pub(crate) fn counting(len: usize) -> Self {
        if len <= 1 << 31 { Self::U32 } else { Self::U64 }
    }

    /// Returns the type's name in OpenCL C.
    pub(crate) fn name(self) -> &'static str {
        let names = match self.class {
            Class::Bool | Class::Unsigned => ["uchar", "ushort", "uint", "ulong"],
            Class::Signed => ["char", "short", "int", "long"],
            Class::Float => ["", "", "float", "double"],
        };
        names[self.size.ilog2() as usize]
    }

    /// Returns the type in which arithmetic wraps. C promotes small integers to `int`, whose
    /// overflow is undefined.
    pub(crate) fn wrapping(self) -> Self {
        if self.is_float() { self } else { Self::unsigned(self.size.max(4)) }
    }

    pub(crate) fn is_float(self) -> bool {
        self.class == Class::Float
    }

    /// Returns the bits of the least and the greatest value, which for floats are the infinities.
    pub(crate) fn bounds(self) -> [u64; 2] {
        let ones = u64::MAX >> (64 - 8 * self.size);
        match (self.class, self.size) {
            (Class::Float, 4) => [f32::NEG_INFINITY, f32::INFINITY].map(Sealed::to_word),
            (Class::Float, _) => [f64::NEG_INFINITY, f64::INFINITY].map(Sealed::to_word),
            (Class::Signed, _) => [ones / 2 + 1, ones / 2],
            _ => [0, ones],
        }
    }
}

macro_rules! elements {
    ($($ty:ty: $class:ident, |$value:ident| $to_word:expr, |$word:ident| $from_word:expr;)*) => {$(
        impl Element for $ty {}

        impl Sealed for $ty {
            const KIND: Kind = Kind { class: Class::$class, size: size_of::<$ty>() };

            fn to_word(self) -> u64 {
                let $value = self;
                $to_word
            }

            fn from_word($word: u64) -> Self {
                $from_word
            }
        }
    )*};
}

macro_rules! integers {
    ($($unsigned:ty, $signed:ty;)*) => {$(
        elements! {
            $unsigned: Unsigned, |it| it.into(), |word| word as Self;
            $signed: Signed, |it| it.cast_unsigned().into(), |word| word as Self;
        }
        impl Number for $unsigned {}
        impl Number for $signed {}
        impl Integer for $unsigned {}
        impl Integer for $signed {}
    )*};
}

integers!(u8, i8; u16, i16; u32, i32; u64, i64;);

elements! {
    bool: Bool, |it| it.into(), |word| word != 0;
    f32: Float, |it| it.to_bits().into(), |word| Self::from_bits(word as u32);
    f64: Float, |it| it.to_bits(), |word| Self::from_bits(word);
}

impl Number for f32 {}
impl Number for f64 {}

impl Float for f32 {
    type Bits = u32;

    fn from_f64(value: f64) -> Self {
        value as Self
    }
}

impl Float for f64 {
    type Bits = u64;

    fn from_f64(value: f64) -> Self {
        value
    }
}
