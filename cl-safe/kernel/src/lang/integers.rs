//! The methods of integers, and those that floats have too.

use super::control::Label;
use super::expr::{Expr, Operand, tuple};
use super::iterators::range;
use super::operators::{arithmetic, shift};
use super::places::assign;
use super::recording::{Handle, compute};
use crate::host::number::{Int, Primitive};
use crate::trusted::ir::{Binary, Compare, Scalar};

#[track_caller]
pub(super) fn call<T, const N: usize>(function: &'static str, operands: [Handle; N]) -> Expr<T> {
    compute(operands, |recording, operands| recording.call(function, &operands))
}

impl<T: Primitive> Expr<T> {
    pub(super) fn of(number: i128) -> Self {
        Self::literal(T::from_integer(number))
    }

    /// Makes it a failure to compute `self` unless `holds`.
    #[track_caller]
    fn only_if(self, holds: Expr<bool>, message: &'static str) -> Self {
        compute([self.handle, holds.handle], |recording, [value, holds]| {
            recording.require_that(holds, message, value)
        })
    }

    /// Returns the smaller of two numbers. If one is NaN, it returns the other.
    pub fn min(self, other: impl Operand<T>) -> Self {
        arithmetic(Binary::Min, self.handle, other.into().handle).retyped()
    }

    /// Returns the greater of two numbers. If one is NaN, it returns the other.
    pub fn max(self, other: impl Operand<T>) -> Self {
        arithmetic(Binary::Max, self.handle, other.into().handle).retyped()
    }

    /// Returns the nearest number from `least` to `greatest`. It fails unless `least <= greatest`.
    #[track_caller]
    pub fn clamp(self, least: impl Operand<T>, greatest: impl Operand<T>) -> Self {
        clamp([self.handle, least.into().handle, greatest.into().handle]).retyped()
    }

    /// Returns the absolute value. That of a signed integer's `MIN` is `MIN`.
    pub fn abs(self) -> Self {
        match T::SCALAR {
            Scalar::F32 | Scalar::F64 => call("fabs", [self.handle]),
            // PoCL's `abs` is undefined for `MIN`, and Oclgrind crashes on the form with `?:`.
            scalar if scalar.is_signed() => self.max(-self),
            _ => self,
        }
    }

    /// Returns 1 with the number's sign. An integer 0 gives 0, and NaN gives NaN.
    pub fn signum(self) -> Self {
        match T::SCALAR.is_float() {
            true => self.ne(self).select(self, call("copysign", [Self::of(1).handle, self.handle])),
            false => self.gt(Self::of(0)).__as::<T>() - self.lt(Self::of(0)).__as::<T>(),
        }
    }

    /// Returns the remainder that is not negative.
    #[track_caller]
    pub fn rem_euclid(self, divisor: impl Operand<T>) -> Self {
        let divisor = divisor.into();
        let remainder = self % divisor;
        let result = remainder.lt(Self::of(0)).select(remainder + divisor.abs(), remainder);
        // These bounds change nothing, but they let the result be proved an index.
        if T::SCALAR.is_signed() {
            result.max(Self::of(0)).min(divisor.abs() - Self::of(1))
        } else {
            result
        }
    }

    /// Returns the quotient that goes with [`rem_euclid`](Self::rem_euclid).
    #[track_caller]
    pub fn div_euclid(self, divisor: impl Operand<T>) -> Self {
        let divisor = divisor.into();
        let quotient = if T::SCALAR.is_float() {
            call("trunc", [(self / divisor).handle])
        } else {
            self / divisor
        };
        let step: Self = divisor.gt(Self::of(0)).select(Self::of(-1), Self::of(1));
        (self % divisor).lt(Self::of(0)).select(quotient + step, quotient)
    }
}

#[track_caller]
fn clamp(handles: [Handle; 3]) -> Expr<()> {
    compute(handles, |recording, [value, least, greatest]| {
        let scalar = recording.scalar(value)?;
        let mut bound = |value, (past, towards), limit| match scalar.is_float() {
            true => recording
                .compare(past, value, limit)
                .and_then(|is_past| recording.select(is_past, limit, value)),
            false => recording.binary(towards, value, limit),
        };
        let result = bound(value, (Compare::Lt, Binary::Max), least)
            .and_then(|raised| bound(raised, (Compare::Gt, Binary::Min), greatest))?;
        let is_ordered = |(low, high)| {
            if scalar.is_float() {
                scalar.float(low) <= scalar.float(high)
            } else {
                scalar.extend(low) <= scalar.extend(high)
            }
        };
        if recording.known(least).zip(recording.known(greatest)).is_some_and(is_ordered) {
            return Ok(result);
        }
        let holds = recording.compare(Compare::Le, least, greatest)?;
        recording.require_that(holds, "the bounds of `clamp` are not in order", result)
    })
}

impl<T: Int> Expr<T> {
    /// Adds, and stops at the type's limits.
    pub fn saturating_add(self, other: impl Operand<T>) -> Self {
        arithmetic(Binary::SaturatingAdd, self.handle, other.into().handle).retyped()
    }

    /// Subtracts, and stops at the type's limits.
    pub fn saturating_sub(self, other: impl Operand<T>) -> Self {
        arithmetic(Binary::SaturatingSub, self.handle, other.into().handle).retyped()
    }

    /// Returns the upper half of the whole product.
    pub fn mul_high(self, other: impl Operand<T>) -> Self {
        call("mul_hi", [self.handle, other.into().handle])
    }

    /// Rotates the bits towards the highest.
    pub fn rotate_left(self, distance: impl Operand<T>) -> Self {
        call("rotate", [self.handle, distance.into().handle])
    }

    /// Returns the number of bits that are set.
    pub fn count_ones(self) -> Expr<u32> {
        call::<T, 1>("popcount", [self.handle]).__as()
    }

    /// Returns the number of zeros above the highest bit that is set.
    pub fn leading_zeros(self) -> Expr<u32> {
        call::<T, 1>("clz", [self.handle]).__as()
    }

    /// Returns the number of zeros below the lowest bit that is set.
    pub fn trailing_zeros(self) -> Expr<u32> {
        (!self & (self - Self::of(1))).count_ones()
    }
}

/// Defines methods that are one expression of `self` and their arguments.
macro_rules! methods {
    ($($name:ident($own:ident $(, $argument:ident: $ty:ty)*) -> $result:ty = $body:expr;)*) => {$(
        #[track_caller]
        pub fn $name(self $(, $argument: Expr<$ty>)*) -> Expr<$result> {
            let $own = self;
            $body
        }
    )*};
}
pub(super) use methods;

#[doc(hidden)]
impl<T: Int> Expr<T> {
    methods! {
        wrapping_add(a, b: T) -> T = a + b;
        wrapping_sub(a, b: T) -> T = a - b;
        wrapping_mul(a, b: T) -> T = a * b;
        wrapping_neg(a) -> T = -a;
        wrapping_abs(a) -> T = a.abs();
        wrapping_pow(a, exponent: u32) -> T = a.pow(exponent);
        wrapping_shl(a, distance: u32) -> T = shift(Binary::Shl, a, distance);
        wrapping_shr(a, distance: u32) -> T = shift(Binary::Shr, a, distance);
        wrapping_add_signed(a, b: T::Signed) -> T = a + b.__as::<T>();
        overflowing_add(a, b: T) -> (T, bool) = tuple((a + b, (a + b).ne(a.saturating_add(b))));
        overflowing_sub(a, b: T) -> (T, bool) = tuple((a - b, (a - b).ne(a.saturating_sub(b))));
        checked_add(a, b: T) -> Option<T> = (a + b).eq(a.saturating_add(b)).then_some(a.saturating_add(b));
        checked_sub(a, b: T) -> Option<T> = (a - b).eq(a.saturating_sub(b)).then_some(a.saturating_sub(b));
        checked_mul(a, b: T) -> Option<T> = a.mul_high(b).eq(-(a * b).lt(Self::of(0)).__as::<T>()).then_some(a * b);
        checked_add_signed(a, b: T::Signed) -> Option<T> = a.wrapping_add_signed(b).lt(a).eq(b.is_negative()).then_some(a.wrapping_add_signed(b));
        __rotate_left(a, distance: u32) -> T = a.rotate_left(distance.__as::<T>());
        rotate_right(a, distance: u32) -> T = a.rotate_left(-distance.__as::<T>() & Self::of(i128::from(T::SCALAR.bits()) - 1));
        count_zeros(a) -> u32 = (!a).count_ones();
        cast_signed(a) -> T::Signed = a.__as();
        cast_unsigned(a) -> T::Unsigned = a.__as();
        unsigned_abs(a) -> T::Unsigned = a.abs().__as();
        abs_diff(a, b: T) -> T::Unsigned = (a.max(b) - a.min(b)).__as();
        is_positive(a) -> bool = a.gt(Self::of(0));
        is_negative(a) -> bool = a.lt(Self::of(0));
        is_power_of_two(a) -> bool = a.count_ones().eq(Expr::of(1));
        is_multiple_of(a, b: T) -> bool = b.eq(Self::of(0)).select(a, a % b.max(Self::of(1))).eq(Self::of(0));
        div_ceil(a, b: T) -> T = a / b + (a % b).ne(Self::of(0)).__as::<T>();
        next_multiple_of(a, b: T) -> T = a + (b - a % b) % b;
        next_power_of_two(a) -> T = a.le(Self::of(1)).select(Self::of(1), shift(Binary::Shr, Self::of(-1), (a - Self::of(1)).leading_zeros()) + Self::of(1));
        ilog2(a) -> u32 = (Expr::<u32>::of(i128::from(T::SCALAR.bits()) - 1) - a.leading_zeros()).only_if(a.is_positive(), "argument of integer logarithm must be positive");
        swap_bytes(a) -> T = a.swap_halves(8);
        reverse_bits(a) -> T = a.swap_halves(1);
    }

    /// Swaps the halves of every block of bits that is wider than `smallest`.
    fn swap_halves(self, smallest: u32) -> Self {
        let widths = (0..6)
            .map(|power| 1 << power)
            .filter(|width| (smallest..T::SCALAR.bits()).contains(width));
        let swapped = widths.fold(self.cast_unsigned(), |bits, width: u32| {
            let (mask, width) =
                (Expr::of((u64::MAX / ((1 << width) + 1)).into()), Expr::of(width.into()));
            (bits >> width & mask) | (bits & mask) << width
        });
        swapped.__as()
    }

    pub fn pow(self, exponent: Expr<u32>) -> Self {
        let (result, power) = (Self::of(1).__let("power", true), self.__let("square", true));
        let step = |bit: Expr<u32>| {
            let is_set = (exponent >> bit & Expr::of(1)).ne(Expr::of(0));
            _ = assign(is_set.select(result.__read() * power.__read(), result.__read()), result);
            _ = assign(power.__read() * power.__read(), power);
        };
        let known = super::recording::with(|recording| {
            recording.numbers_of([exponent.handle]).map(|[id]| recording.bits(id))
        });
        if let Some(bits) = known.flatten() {
            (0..64 - bits.leading_zeros()).for_each(|bit| step(Expr::of(bit.into())));
        } else {
            let bits = range(
                Some(Expr::of(0)),
                Some(Expr::<u32>::of(32) - exponent.leading_zeros()),
                false,
                |[start, end]| start..end,
            );
            let (label, bit) = Label::begin_for(bits);
            step(bit);
            _ = label.end();
        }
        // The variables hide that the result depends on the operands, whose checks may be deferred.
        match super::recording::with(|recording| Ok(recording.deferred.is_empty())) {
            Some(false) => result.__read() | (self | exponent.__as::<T>()) & Self::of(0),
            _ => result.__read(),
        }
    }
}
