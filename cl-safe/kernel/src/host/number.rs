//! The traits for code that is generic over numbers.

use std::fmt::Debug;
use std::iter::Sum;
use std::ops::{
    Add, AddAssign, BitAnd, BitAndAssign, BitOr, BitOrAssign, BitXor, BitXorAssign, Div, DivAssign,
    Mul, MulAssign, Neg, Not, Rem, RemAssign, Shl, Shr, Sub, SubAssign,
};

use cl_safe::KernelType;
use cl_safe::types::{Component, Vector};

use crate::Value;
use crate::lang::operators::{Arithmetic, Comparable};
use crate::trusted::ir::Scalar;

/// A number or a `bool`.
pub trait Element:
    Value + Arithmetic + Comparable + Debug + Default + PartialOrd + Send + Sync + 'static + Sealed
{
    #[doc(hidden)]
    const SCALAR: Scalar;
    /// Returns its bits, with zeros above them.
    #[doc(hidden)]
    fn to_word(self) -> u64;
    /// Takes a value from the low bits of `word`.
    #[doc(hidden)]
    fn from_word(word: u64) -> Self;
}

pub trait Sealed {}

/// A [`Number`], a `usize` or an `isize`.
#[doc(hidden)]
pub trait Primitive: Element {
    fn from_integer(number: i128) -> Self;
    fn from_float(number: f64) -> Self;
}

/// An [`Integer`], a `usize` or an `isize`.
#[doc(hidden)]
pub trait Int: Primitive {
    type Signed: Int;
    type Unsigned: Int;
}

/// A number that buffers can hold: an [`Integer`] or a [`Float`].
///
/// ```
/// use cl_kernel::{Number, kernel};
///
/// #[kernel]
/// fn halve<T: Number>(x: &T, half: &mut f32) {
///     *half = x.cast::<f32>() / 2.0;
/// }
///
/// let queue = cl_safe::Queue::best()?;
/// let mut halves = queue.zeros(2)?;
/// halve::launch(&queue, &queue.upload(&[3u8, 4])?, &mut halves)?;
/// assert_eq!(queue.download(&halves)?, [1.5, 2.0]);
/// # Ok::<(), cl_safe::Error>(())
/// ```
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a number that buffers can hold",
    note = "use an integer of a fixed size, `f32` or `f64`; `cast::<u8>()` makes a number of a `bool`"
)]
pub trait Number:
    Primitive
    + KernelType
    + Sum
    + Add<Output = Self>
    + Sub<Output = Self>
    + Mul<Output = Self>
    + Div<Output = Self>
    + Rem<Output = Self>
    + AddAssign
    + SubAssign
    + MulAssign
    + DivAssign
    + RemAssign
{
    /// The number 0.
    const ZERO: Self;
    /// The number 1.
    const ONE: Self;

    /// Converts as `as` does, which generic code cannot use.
    fn cast<U: Number>(self) -> U;
}

/// Makes a macro that declares methods of a trait, or implements each by the number's own method.
macro_rules! methods {
    ($list:ident: $($name:ident($($argument:ident: $ty:ty),*) -> $result:ty;)*) => {
        macro_rules! $list {
            (declare) => {$(
                #[doc = concat!("As the numbers' own `", stringify!($name), "`.")]
                #[must_use]
                fn $name(self $(, $argument: $ty)*) -> $result;
            )*};
            (define) => {$(
                #[inline]
                fn $name(self $(, $argument: $ty)*) -> $result {
                    Self::$name(self $(, $argument)*)
                }
            )*};
        }
    };
}

methods! { integer_methods:
    wrapping_add(other: Self) -> Self; wrapping_sub(other: Self) -> Self; wrapping_mul(other: Self) -> Self;
    saturating_add(other: Self) -> Self; saturating_sub(other: Self) -> Self;
    rotate_left(distance: u32) -> Self; rotate_right(distance: u32) -> Self;
    count_ones() -> u32; leading_zeros() -> u32; trailing_zeros() -> u32;
}

methods! { float_methods:
    abs() -> Self; signum() -> Self; copysign(sign: Self) -> Self; recip() -> Self; mul_add(factor: Self, term: Self) -> Self;
    min(other: Self) -> Self; max(other: Self) -> Self; clamp(least: Self, greatest: Self) -> Self;
    floor() -> Self; ceil() -> Self; trunc() -> Self; round() -> Self; fract() -> Self;
    sqrt() -> Self; cbrt() -> Self; hypot(other: Self) -> Self; powi(exponent: i32) -> Self; powf(exponent: Self) -> Self;
    exp() -> Self; exp2() -> Self; ln() -> Self; log2() -> Self; log10() -> Self;
    sin() -> Self; cos() -> Self; tan() -> Self; asin() -> Self; acos() -> Self; atan() -> Self; atan2(x: Self) -> Self; tanh() -> Self;
    is_nan() -> bool; is_finite() -> bool;
}

/// An integer of 8, 16, 32 or 64 bits, with or without a sign.
pub trait Integer:
    Number
    + Int
    + Ord
    + Into<i128>
    + Not<Output = Self>
    + Shl<u32, Output = Self>
    + Shr<u32, Output = Self>
    + BitAnd<Output = Self>
    + BitOr<Output = Self>
    + BitXor<Output = Self>
    + BitAndAssign
    + BitOrAssign
    + BitXorAssign
{
    integer_methods!(declare);

    /// Returns the upper half of the whole product.
    #[must_use]
    fn mul_high(self, other: Self) -> Self {
        Self::from_integer(self.into().wrapping_mul(other.into()) >> (8 * size_of::<Self>()))
    }
}

/// `f32` or `f64`. Generic code makes its constants with [`from_f64`](Self::from_f64).
pub trait Float: Number + Summand<Self> + Into<f64> + Neg<Output = Self> {
    /// The unsigned integer of the same size.
    type Bits: Integer;

    /// Returns the nearest number of this type.
    fn from_f64(value: f64) -> Self {
        Self::from_float(value)
    }

    /// Returns `1 / self.sqrt()`. A device computes that faster, and within 2 units in the last place.
    #[must_use]
    fn rsqrt(self) -> Self {
        self.sqrt().recip()
    }

    float_methods!(declare);
}

/// A type whose sums in `cl-algorithms` have the type `Sum`. That is the type itself, except that
/// integers of 8 and 16 bits are widened to 64.
///
/// Implement `Summand<Self>` for a struct to have it added field by field.
#[diagnostic::on_unimplemented(
    message = "a sum of `{Self}` does not have the type `{Sum}`",
    note = "integers of 8 and 16 bits have sums of 64 bits, and other numbers those of their own type",
    note = "generic code needs the bound `T: Summand<S>`, and a struct needs `impl Summand<Self>`"
)]
pub trait Summand<Sum> {}

macro_rules! summands {
    ($($ty:ty => $sum:ty),*) => {$(impl Summand<$sum> for $ty {})*};
}

summands!(u8 => u64, u16 => u64, u32 => u32, u64 => u64, f32 => f32);
summands!(i8 => i64, i16 => i64, i32 => i32, i64 => i64, f64 => f64);
impl<T: Component<N> + Summand<S>, S: Component<N>, const N: usize> Summand<Vector<S, N>>
    for Vector<T, N>
{
}
impl<T: Summand<S>, S, const N: usize> Summand<[S; N]> for [T; N] {}

macro_rules! elements {
    ($($ty:ty: $scalar:expr, |$value:ident| $to_word:expr, |$word:ident| $from_word:expr;)*) => {$(
        impl Sealed for $ty {}
        #[diagnostic::do_not_recommend]
        impl Arithmetic for $ty {}
        #[diagnostic::do_not_recommend]
        impl Comparable for $ty {}

        impl Element for $ty {
            const SCALAR: Scalar = $scalar;

            #[inline]
            fn to_word(self) -> u64 {
                let $value = self;
                $to_word
            }

            #[inline]
            fn from_word($word: u64) -> Self {
                $from_word
            }
        }
    )*};
}

macro_rules! primitives {
    ($($ty:ty)*) => {$(
        impl Primitive for $ty {
            fn from_integer(number: i128) -> Self {
                number as Self
            }

            fn from_float(number: f64) -> Self {
                number as Self
            }
        }
    )*};
}

macro_rules! numbers {
    ($from:ident: $($ty:ty)*) => {$(
        impl Number for $ty {
            const ZERO: Self = 0 as Self;
            const ONE: Self = 1 as Self;

            fn cast<U: Number>(self) -> U {
                U::$from(self.into())
            }
        }
    )*};
}

macro_rules! integers {
    (@int $ty:ty, $signed:ty, $unsigned:ty) => {
        impl Int for $ty {
            type Signed = $signed;
            type Unsigned = $unsigned;
        }
    };
    (@fixed $($ty:ty)*) => {$(
        numbers!(from_integer: $ty);
        impl Integer for $ty {
            integer_methods!(define);
        }
    )*};
    ($($unsigned:ty: $unsigned_scalar:ident, $signed:ty: $signed_scalar:ident;)*) => {$(
        elements! {
            $unsigned: Scalar::$unsigned_scalar, |value| value as u64, |word| word as Self;
            $signed: Scalar::$signed_scalar, |value| value.cast_unsigned() as u64, |word| word as Self;
        }
        primitives!($unsigned $signed);
        integers!(@int $unsigned, $signed, $unsigned);
        integers!(@int $signed, $signed, $unsigned);
    )*};
}

integers!(u8: U8, i8: I8; u16: U16, i16: I16; u32: U32, i32: I32; u64: U64, i64: I64; usize: USIZE, isize: ISIZE;);
integers!(@fixed u8 i8 u16 i16 u32 i32 u64 i64);
elements! {
    bool: Scalar::Bool, |value| value.into(), |word| word != 0;
    f32: Scalar::F32, |value| value.to_bits().into(), |word| Self::from_bits(word as u32);
    f64: Scalar::F64, |value| value.to_bits(), |word| Self::from_bits(word);
}
primitives!(f32 f64);
numbers!(from_float: f32 f64);

impl Float for f32 {
    type Bits = u32;
    float_methods!(define);
}

impl Float for f64 {
    type Bits = u64;
    float_methods!(define);
}
