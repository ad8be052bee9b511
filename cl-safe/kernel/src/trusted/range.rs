//! Intervals of integers, and what each operation makes of them.

use super::ir::{Binary, Compare, Op, Scalar};

/// The integers from `least` to `greatest`. It is empty if `least` is greater.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Range {
    pub(super) least: i128,
    pub(super) greatest: i128,
}

impl Range {
    pub(super) const fn new(least: i128, greatest: i128) -> Self {
        Self { least, greatest }
    }

    pub(super) const fn of(number: i128) -> Self {
        Self::new(number, number)
    }

    /// Returns all the values of an integer or a `bool`.
    pub(super) const fn all(scalar: Scalar) -> Self {
        let ones = scalar.truncate(-1) as i128;
        if scalar.is_signed() { Self::new(-(ones / 2) - 1, ones / 2) } else { Self::new(0, ones) }
    }

    pub(super) fn only(self) -> Option<i128> {
        (self.least == self.greatest).then_some(self.least)
    }

    pub(super) fn is_empty(self) -> bool {
        self.least > self.greatest
    }

    pub(super) fn has(self, number: i128) -> bool {
        (self.least..=self.greatest).contains(&number)
    }

    pub(super) fn is_within(self, other: Self) -> bool {
        other.least <= self.least && self.greatest <= other.greatest
    }

    pub(super) fn intersect(self, other: Self) -> Self {
        Self::new(self.least.max(other.least), self.greatest.min(other.greatest))
    }

    /// Returns the part from the first multiple of `step` to the last.
    pub(super) fn multiples_of(self, step: i128) -> Self {
        Self::new(
            self.least + (-self.least).rem_euclid(step),
            self.greatest - self.greatest.rem_euclid(step),
        )
    }

    pub(super) fn join(self, other: Self) -> Self {
        Self::new(self.least.min(other.least), self.greatest.max(other.greatest))
    }

    pub(super) fn plus(self, other: Self) -> Self {
        Self::new(self.least + other.least, self.greatest + other.greatest)
    }

    pub(super) fn minus(self, other: Self) -> Self {
        Self::new(self.least - other.greatest, self.greatest - other.least)
    }

    /// Applies a function that is monotonic in each argument.
    fn corners(self, other: Self, function: fn(i128, i128) -> Option<i128>) -> Option<Self> {
        let side = |own| {
            Some(
                Self::of(function(own, other.least)?)
                    .join(Self::of(function(own, other.greatest)?)),
            )
        };
        Some(side(self.least)?.join(side(self.greatest)?))
    }

    /// Returns the part of `self` for which `self op other` can be true.
    pub(super) fn satisfying(self, op: Compare, other: Self) -> Self {
        match op {
            Compare::Eq => self.intersect(other),
            Compare::Ne => {
                let step = |end| i128::from(other.only() == Some(end));
                Self::new(self.least + step(self.least), self.greatest - step(self.greatest))
            }
            Compare::Lt => Self::new(self.least, self.greatest.min(other.greatest - 1)),
            Compare::Le => Self::new(self.least, self.greatest.min(other.greatest)),
            Compare::Gt => Self::new(self.least.max(other.least + 1), self.greatest),
            Compare::Ge => Self::new(self.least.max(other.least), self.greatest),
        }
    }
}

impl Compare {
    /// Returns the comparison of integers that is true where this one is false.
    pub(super) fn negated(self) -> Self {
        [Self::Ne, Self::Eq, Self::Ge, Self::Gt, Self::Le, Self::Lt][self as usize]
    }

    /// Returns the same comparison with its sides swapped.
    pub(super) fn mirrored(self) -> Self {
        [Self::Eq, Self::Ne, Self::Gt, Self::Ge, Self::Lt, Self::Le][self as usize]
    }
}

/// Returns a range that has every result before it wraps, for operands that are not empty. Returns
/// `None` if nothing is known.
pub(super) fn apply(op: &Op, scalar: Scalar, operands: &[Range]) -> Option<Range> {
    if !scalar.is_integer() && scalar != Scalar::Bool {
        return None;
    }
    match (op, operands) {
        (Op::Cast, &[value]) => Some(value),
        (Op::Negate, &[value]) => Some(Range::of(0).minus(value)),
        (Op::Not, &[value]) => Some(Range::of(scalar.extend(scalar.truncate(-1))).minus(value)),
        (Op::Call("popcount" | "clz"), _) => Some(Range::new(0, scalar.bits().into())),
        (Op::Select, &[condition, if_true, if_false]) => Some(match condition.only() {
            Some(0) => if_false,
            Some(_) => if_true,
            None => if_true.join(if_false),
        }),
        (&Op::Compare(op), &[left, right]) => {
            let [never, always] =
                [op, op.negated()].map(|op| left.satisfying(op, right).is_empty());
            Some(Range::new(always.into(), (!never).into()))
        }
        (&Op::Binary(op), &[left, right]) => binary(op, scalar, left, right),
        _ => None,
    }
}

fn binary(op: Binary, scalar: Scalar, left: Range, right: Range) -> Option<Range> {
    let (all, exact) = (Range::all(scalar), left.only().zip(right.only()));
    let clamped = |range: Range| {
        let clamp = |end: i128| end.clamp(all.least, all.greatest);
        Range::new(clamp(range.least), clamp(range.greatest))
    };
    let are_natural = left.least >= 0 && right.least >= 0;
    let is_distance = right.is_within(Range::new(0, i128::from(scalar.bits()) - 1));
    let ones = || (1 << (128 - left.greatest.max(right.greatest).leading_zeros())) - 1;
    match (op, exact) {
        (Binary::Add, _) => Some(left.plus(right)),
        (Binary::Sub, _) => Some(left.minus(right)),
        (Binary::SaturatingAdd, _) => Some(clamped(left.plus(right))),
        (Binary::SaturatingSub, _) => Some(clamped(left.minus(right))),
        (Binary::Mul, _) => left.corners(right, i128::checked_mul),
        (Binary::Min, _) => left.corners(right, |a, b| Some(a.min(b))),
        (Binary::Max, _) => left.corners(right, |a, b| Some(a.max(b))),
        (Binary::Div, _) if right.least > 0 => left.corners(right, i128::checked_div),
        (Binary::Rem, Some((a, b @ 1..))) => Some(Range::of(a % b)),
        (Binary::Rem, _) if right.least > 0 => {
            let most = right.greatest - 1;
            Some(Range::new(left.least.clamp(-most, 0), left.greatest.clamp(0, most)))
        }
        (Binary::Shl, _) if is_distance => left.corners(right, |a, b| a.checked_mul(1 << b)),
        (Binary::Shr, _) if is_distance => left.corners(right, |a, b| Some(a >> b)),
        (Binary::BitAnd, Some((a, b))) => Some(Range::of(a & b)),
        (Binary::BitOr, Some((a, b))) => Some(Range::of(a | b)),
        (Binary::BitXor, Some((a, b))) => Some(Range::of(a ^ b)),
        (Binary::BitAnd, _) => {
            let natural = [left, right].into_iter().filter(|side| side.least >= 0);
            natural.map(|side| side.greatest).min().map(|most| Range::new(0, most))
        }
        (Binary::BitOr, _) if are_natural => Some(Range::new(left.least.max(right.least), ones())),
        (Binary::BitXor, _) if are_natural => Some(Range::new(0, ones())),
        _ => None,
    }
}
