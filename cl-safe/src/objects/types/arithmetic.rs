//! The operators of vectors, which work on each component.

use std::array;
use std::ops::{Add, Div, Mul, Neg, Sub};

use super::generic::Scalar;

/// The arithmetic of one component. It differs from Rust's operators in that integers wrap.
pub(super) trait Number: Copy {
    const ZERO: Self;

    fn sum(self, other: Self) -> Self;
    fn difference(self, other: Self) -> Self;
    fn product(self, other: Self) -> Self;
    fn quotient(self, other: Self) -> Self;
    fn negated(self) -> Self;
}

macro_rules! numbers {
    ($($ty:ty),*: $zero:expr, $add:ident $sub:ident $mul:ident $div:ident $neg:ident) => {$(
        impl Number for $ty {
            const ZERO: Self = $zero;

            #[inline]
            fn sum(self, other: Self) -> Self {
                self.$add(other)
            }

            #[inline]
            fn difference(self, other: Self) -> Self {
                self.$sub(other)
            }

            #[inline]
            fn product(self, other: Self) -> Self {
                self.$mul(other)
            }

            #[inline]
            fn quotient(self, other: Self) -> Self {
                self.$div(other)
            }

            #[inline]
            fn negated(self) -> Self {
                self.$neg()
            }
        }
    )*};
}

numbers! {
    i8, u8, i16, u16, i32, u32, i64, u64:
    0, wrapping_add wrapping_sub wrapping_mul wrapping_div wrapping_neg
}
numbers!(f32, f64: 0.0, add sub mul div neg);
#[cfg(feature = "half")]
numbers!(half::f16: half::f16::ZERO, add sub mul div neg);

/// The right side of an operator of a vector of `N` `T`s: another such vector, or one `T`.
#[diagnostic::on_unimplemented(
    message = "a vector of {N} `{T}`s cannot be combined with `{Self}`",
    note = "use a vector of the same type, or one `{T}`"
)]
pub trait Operand<T, const N: usize> {
    fn components(self) -> [T; N];
}

impl<T: Scalar, const N: usize> Operand<T, N> for T {
    #[inline]
    fn components(self) -> [T; N] {
        [self; N]
    }
}

/// Applies `operation` to each pair of components. The unused fourth one of a `float3` is not
/// among them, so it is never a divisor.
#[inline]
pub(super) fn combine<T: Copy, const N: usize>(
    left: [T; N],
    right: impl Operand<T, N>,
    operation: impl Fn(T, T) -> T,
) -> [T; N] {
    let right = right.components();
    array::from_fn(|at| operation(left[at], right[at]))
}

/// Implements the operators for one vector. One generic impl serves both kinds of right side,
/// because each impl is repeated for 50 vectors, and every user waits for them to compile.
macro_rules! operators {
    ($name:ident, $scalar:ty, $len:literal) => {
        operators!($name, $scalar, $len: Add add, AddAssign add_assign, sum);
        operators!($name, $scalar, $len: Sub sub, SubAssign sub_assign, difference);
        operators!($name, $scalar, $len: Mul mul, MulAssign mul_assign, product);
        operators!($name, $scalar, $len: Div div, DivAssign div_assign, quotient);

        impl Neg for $name {
            type Output = Self;

            #[inline]
            fn neg(self) -> Self {
                Self::new(self.map(Number::negated))
            }
        }

        impl Operand<$scalar, $len> for $name {
            #[inline]
            fn components(self) -> [$scalar; $len] {
                *self
            }
        }
    };
    ($name:ident, $scalar:ty, $len:literal: $op:ident $method:ident, $assign:ident $assign_method:ident, $each:ident) => {
        impl<R: Operand<$scalar, $len>> $op<R> for $name {
            type Output = Self;

            #[inline]
            fn $method(self, right: R) -> Self {
                Self::new(combine(*self, right, Number::$each))
            }
        }

        impl<R: Operand<$scalar, $len>> $assign<R> for $name {
            #[inline]
            fn $assign_method(&mut self, right: R) {
                *self = $op::$method(*self, right);
            }
        }

        impl $op<$name> for $scalar {
            type Output = $name;

            #[inline]
            fn $method(self, right: $name) -> $name {
                $op::$method($name::splat(self), right)
            }
        }
    };
}

pub(super) use operators;
