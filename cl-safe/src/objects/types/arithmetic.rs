//! The operators of vectors, which work on each component.

use std::array;
use std::ops::{Add, AddAssign, Div, DivAssign, Mul, MulAssign, Neg, Sub, SubAssign};

use super::vector::{Component, Scalar, Vector};

/// The arithmetic of one component. It differs from Rust's operators in that integers wrap.
pub trait Arithmetic: Copy {
    fn sum_of(left: Self, right: Self) -> Self;
    fn difference_of(left: Self, right: Self) -> Self;
    fn product_of(left: Self, right: Self) -> Self;
    fn quotient_of(left: Self, right: Self) -> Self;
    fn negation_of(number: Self) -> Self;
}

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

impl<T: Component<N>, const N: usize> Operand<T, N> for Vector<T, N> {
    #[inline]
    fn components(self) -> [T; N] {
        *self
    }
}

impl<T: Component<N>, const N: usize> Neg for Vector<T, N> {
    type Output = Self;

    #[inline]
    fn neg(self) -> Self {
        Self::new(self.map(T::negation_of))
    }
}

macro_rules! operators {
    ($($operator:ident $method:ident, $assign:ident $assign_method:ident, $each:ident;)*) => {$(
        impl<T: Component<N>, const N: usize, R: Operand<T, N>> $operator<R> for Vector<T, N> {
            type Output = Self;

            // The unused fourth component of a `float3` is left out, so it is never a divisor.
            #[inline]
            fn $method(self, right: R) -> Self {
                let right = right.components();
                Self::new(array::from_fn(|at| T::$each(self[at], right[at])))
            }
        }

        impl<T: Component<N>, const N: usize, R: Operand<T, N>> $assign<R> for Vector<T, N> {
            #[inline]
            fn $assign_method(&mut self, right: R) {
                *self = $operator::$method(*self, right);
            }
        }
    )*};
}

operators! {
    Add add, AddAssign add_assign, sum_of;
    Sub sub, SubAssign sub_assign, difference_of;
    Mul mul, MulAssign mul_assign, product_of;
    Div div, DivAssign div_assign, quotient_of;
}

macro_rules! numbers {
    ($($number:ty),*: $add:ident $sub:ident $mul:ident $div:ident $neg:ident) => {$(
        impl Arithmetic for $number {
            numbers!(@each sum_of $add, difference_of $sub, product_of $mul, quotient_of $div);

            #[inline]
            fn negation_of(number: Self) -> Self {
                number.$neg()
            }
        }

        numbers!(@left $number: Add add, Sub sub, Mul mul, Div div);
    )*};
    (@each $($name:ident $method:ident),*) => {$(
        #[inline]
        fn $name(left: Self, right: Self) -> Self {
            left.$method(right)
        }
    )*};
    (@left $number:ty: $($operator:ident $method:ident),*) => {$(
        impl<const N: usize> $operator<Vector<Self, N>> for $number
        where
            Self: Component<N>,
        {
            type Output = Vector<Self, N>;

            #[inline]
            fn $method(self, right: Vector<Self, N>) -> Self::Output {
                $operator::$method(Vector::<Self, N>::splat(self), right)
            }
        }
    )*};
}

numbers!(i8, u8, i16, u16, i32, u32, i64, u64: wrapping_add wrapping_sub wrapping_mul wrapping_div wrapping_neg);
numbers!(f32, f64: add sub mul div neg);
#[cfg(feature = "half")]
numbers!(half::f16: add sub mul div neg);
