//! OpenCL's built-in functions for expressions, under their names in Rust.

use super::trace::Node;
use super::types::{Class, Float, Integer, Kind, Number};
use super::{Expr, Operand};

impl<T: Number> Expr<T> {
    /// Returns the smaller of two numbers. If one is NaN, it returns the other.
    pub fn min(self, other: impl Operand<T>) -> Self {
        self.binary(if T::KIND.is_float() { "fmin($0, $1)" } else { "min($0, $1)" }, other)
    }

    /// Returns the greater of two numbers. If one is NaN, it returns the other.
    pub fn max(self, other: impl Operand<T>) -> Self {
        self.binary(if T::KIND.is_float() { "fmax($0, $1)" } else { "max($0, $1)" }, other)
    }

    /// Returns `self.max(low).min(high)`.
    pub fn clamp(self, low: impl Operand<T>, high: impl Operand<T>) -> Self {
        self.max(low).min(high)
    }

    /// Returns the remainder that is not negative, as Rust's `rem_euclid` does. For an integer and
    /// a divisor of 0, that is the integer itself.
    pub fn rem_euclid(self, divisor: impl Operand<T>) -> Self {
        let divisor = divisor.into();
        let remainder = self % divisor;
        remainder.lt(Self::literal(T::default())).select(remainder + divisor.abs(), remainder)
    }

    /// Returns the absolute value. That of a signed integer's `MIN` is `MIN`.
    pub fn abs(self) -> Self {
        match T::KIND.class {
            Class::Float => self.unary("fabs($0)"),
            // PoCL's `abs` is undefined for `MIN`, and Oclgrind crashes on the form with `?:`.
            Class::Signed => self.max(-self),
            _ => self,
        }
    }
}

/// Defines methods that call a built-in function with `self` and the other arguments.
macro_rules! built_in {
    ($apply:ident: $($name:ident($($argument:ident $index:literal),*) = $function:literal;)*) => {$(
        #[doc = concat!("Applies OpenCL's `", $function, "`.")]
        pub fn $name(self $(, $argument: impl Operand<T>)*) -> Self {
            let pattern = concat!($function, "($0", $(", $", $index,)* ")");
            Self::new(Node::$apply(T::KIND, pattern, &[self.node $(, $argument.into().node)*]))
        }
    )*};
}

impl<T: Integer> Expr<T> {
    built_in! { apply:
        saturating_add(other 1) = "add_sat";
        saturating_sub(other 1) = "sub_sat";
        mul_high(other 1) = "mul_hi";
        rotate_left(distance 1) = "rotate";
    }

    /// Returns the number of bits that are set.
    pub fn count_ones(self) -> Expr<u32> {
        self.unary("popcount($0)")
    }

    /// Returns the number of zeros above the highest bit that is set.
    pub fn leading_zeros(self) -> Expr<u32> {
        self.unary("clz($0)")
    }

    /// Returns the number of zeros below the lowest bit that is set.
    pub fn trailing_zeros(self) -> Expr<u32> {
        (!self & (self - Self::literal(T::from_word(1)))).count_ones()
    }
}

impl<T: Float> Expr<T> {
    built_in! { apply:
        floor() = "floor";
        ceil() = "ceil";
        trunc() = "trunc";
        round() = "round";
        round_ties_even() = "rint";
        sqrt() = "sqrt";
        rsqrt() = "rsqrt";
        copysign(sign 1) = "copysign";
        mul_add(factor 1, term 2) = "fma";
    }

    built_in! { apply_costly:
        sin() = "sin";
        cos() = "cos";
        tan() = "tan";
        sin_pi() = "sinpi";
        cos_pi() = "cospi";
        tan_pi() = "tanpi";
        asin() = "asin";
        acos() = "acos";
        atan() = "atan";
        atan2(x 1) = "atan2";
        sinh() = "sinh";
        cosh() = "cosh";
        tanh() = "tanh";
        asinh() = "asinh";
        acosh() = "acosh";
        atanh() = "atanh";
        exp() = "exp";
        exp2() = "exp2";
        exp10() = "exp10";
        exp_m1() = "expm1";
        ln() = "log";
        log2() = "log2";
        log10() = "log10";
        ln_1p() = "log1p";
        cbrt() = "cbrt";
        powf(exponent 1) = "pow";
        hypot(other 1) = "hypot";
        erf() = "erf";
        erfc() = "erfc";
        gamma() = "tgamma";
        ln_gamma() = "lgamma";
    }

    /// Applies OpenCL's `pown`.
    pub fn powi(self, exponent: impl Operand<i32>) -> Self {
        Self::new(Node::apply_costly(T::KIND, "pown($0, $1)", &[self.node, exponent.into().node]))
    }

    /// Returns `1 / self`.
    pub fn recip(self) -> Self {
        Self::literal(T::from_f64(1.0)) / self
    }

    /// Returns `self - self.trunc()`.
    pub fn fract(self) -> Self {
        self - self.trunc()
    }

    /// Returns 1 with the number's sign, or NaN for NaN.
    pub fn signum(self) -> Self {
        self.is_nan().select(self, Self::literal(T::from_f64(1.0)).copysign(self))
    }

    /// Returns whether the number is NaN.
    pub fn is_nan(self) -> Expr<bool> {
        self.ne(self)
    }

    /// Returns whether the number is an infinity.
    pub fn is_infinite(self) -> Expr<bool> {
        self.unary("isinf($0) != 0")
    }

    /// Returns whether the number is neither an infinity nor NaN.
    pub fn is_finite(self) -> Expr<bool> {
        self.unary("isfinite($0) != 0")
    }

    /// Returns the number's bits.
    pub fn to_bits(self) -> Expr<T::Bits> {
        self.unary("as_$T($0)")
    }

    /// Returns the number that has these bits.
    pub fn from_bits(bits: impl Operand<T::Bits>) -> Self {
        bits.into().unary("as_$T($0)")
    }
}

impl Node {
    /// Returns the value's bits as a `u64`, with zeros above them.
    pub(crate) fn to_word(self) -> Self {
        Self::apply(Kind::unsigned(self.kind.size), "as_$T($0)", &[self]).cast(Kind::U64)
    }
}
