//! OpenCL's functions of floats, under their names in Rust.

use super::expr::{Expr, Operand, tuple};
use super::integers::{call, methods};
use super::recording::compute;
use crate::{Element, Float};

macro_rules! built_in {
    ($($name:ident($($argument:ident),*) = $function:literal;)*) => {$(
        #[doc = concat!("Applies OpenCL's `", $function, "`.")]
        pub fn $name(self $(, $argument: impl Operand<T>)*) -> Self {
            call($function, [self.handle $(, $argument.into().handle)*])
        }
    )*};
}

impl<T: Float> Expr<T> {
    built_in! {
        floor() = "floor"; ceil() = "ceil"; trunc() = "trunc"; round() = "round"; round_ties_even() = "rint";
        sqrt() = "sqrt"; rsqrt() = "rsqrt"; cbrt() = "cbrt"; hypot(other) = "hypot"; powf(exponent) = "pow";
        copysign(sign) = "copysign"; mul_add(factor, term) = "fma";
        sin() = "sin"; cos() = "cos"; tan() = "tan"; sin_pi() = "sinpi"; cos_pi() = "cospi"; tan_pi() = "tanpi";
        asin() = "asin"; acos() = "acos"; atan() = "atan"; atan2(x) = "atan2";
        sinh() = "sinh"; cosh() = "cosh"; tanh() = "tanh"; asinh() = "asinh"; acosh() = "acosh"; atanh() = "atanh";
        exp() = "exp"; exp2() = "exp2"; exp10() = "exp10"; exp_m1() = "expm1";
        ln() = "log"; log2() = "log2"; log10() = "log10"; ln_1p() = "log1p";
        erf() = "erf"; erfc() = "erfc"; gamma() = "tgamma"; ln_gamma() = "lgamma";
    }

    /// Applies OpenCL's `pown`.
    pub fn powi(self, exponent: impl Operand<i32>) -> Self {
        compute(
            [self.handle, exponent.into().handle],
            |recording, [base, exponent]| match recording.known(exponent) {
                // Rust multiplies too, and `pown` takes dozens of instructions.
                Some(2) => recording.binary(crate::trusted::ir::Binary::Mul, base, base),
                _ => recording.call("pown", &[base, exponent]),
            },
        )
    }

    /// Returns `1 / self`.
    pub fn recip(self) -> Self {
        Self::of(1) / self
    }

    /// Returns `self - self.trunc()`.
    pub fn fract(self) -> Self {
        self - self.trunc()
    }

    /// Returns whether the number is NaN.
    pub fn is_nan(self) -> Expr<bool> {
        self.ne(self)
    }

    /// Returns whether the number is an infinity.
    pub fn is_infinite(self) -> Expr<bool> {
        self.abs().eq(Self::float(f64::INFINITY))
    }

    /// Returns whether the number is neither an infinity nor NaN.
    pub fn is_finite(self) -> Expr<bool> {
        self.abs().lt(Self::float(f64::INFINITY))
    }

    /// Returns the number's bits.
    pub fn to_bits(self) -> Expr<T::Bits> {
        compute([self.handle], |recording, [value]| recording.bitcast(value, T::Bits::SCALAR))
    }

    /// Returns the number that has these bits.
    pub fn from_bits(bits: impl Operand<T::Bits>) -> Self {
        compute([bits.into().handle], |recording, [bits]| recording.bitcast(bits, T::SCALAR))
    }

    fn float(number: f64) -> Self {
        Self::literal(T::from_f64(number))
    }
}

#[doc(hidden)]
impl<T: Float> Expr<T> {
    methods! {
        log(x, base: T) -> T = x.ln() / base.ln();
        sin_cos(x) -> (T, T) = tuple((x.sin(), x.cos()));
        to_degrees(x) -> T = x * Self::float(1f64.to_degrees());
        to_radians(x) -> T = x * Self::literal(T::from_f64(std::f64::consts::PI) / T::from_f64(180.0));
        is_sign_negative(x) -> bool = x.to_bits().cast_signed().is_negative();
        is_sign_positive(x) -> bool = !x.is_sign_negative();
    }

    pub fn from_f64(number: Expr<f64>) -> Self {
        number.__as()
    }
}
