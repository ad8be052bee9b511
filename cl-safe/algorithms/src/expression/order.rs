//! The one order of sorts, searches and extremes.
//!
//! Floats are ordered as by `total_cmp`, and vectors, structs and tuples by their numbers in turn.

use cl_kernel::__embed::Compare;

use super::values::Values;
use super::{Binary, Expr, Scalar, Word};

/// Returns whether `a` comes before `b`.
pub(crate) fn precedes<V: Values>(a: V, b: V) -> Expr<bool> {
    words_precede(&a.words(), &b.words())
}

pub(crate) fn words_precede(a: &[Word], b: &[Word]) -> Expr<bool> {
    let [a, b] = [a, b].map(|words| Vec::from_iter(words.iter().copied().map(rank)));
    Word::compare(Compare::Lt, &a, &b)
}

/// Returns whether neither of `a` and `b` comes before the other, which is if they have the same bits.
pub(crate) fn is_same<V: Values>(a: V, b: V) -> Expr<bool> {
    let [a, b] = [a, b].map(|value| Vec::from_iter(value.words().into_iter().map(integer)));
    Word::compare(Compare::Eq, &a, &b)
}

/// Returns the bits of the first and the last number of a type.
pub(crate) fn bounds(scalar: Scalar) -> [u64; 2] {
    let ones = u64::MAX >> (64 - 8 * scalar.size());
    match scalar {
        Scalar::F16 | Scalar::F32 | Scalar::F64 => [ones, ones / 2],
        _ if scalar.is_signed() => [ones / 2 + 1, ones / 2],
        _ => [0, ones],
    }
}

fn integer(word: Word) -> Word {
    match word.scalar {
        Scalar::F16 => word.bitcast(Scalar::I16),
        Scalar::F32 => word.bitcast(Scalar::I32),
        Scalar::F64 => word.bitcast(Scalar::I64),
        _ => word,
    }
}

/// Returns an integer that has the number's place in the order.
fn rank(word: Word) -> Word {
    let bits = integer(word);
    if bits.scalar == word.scalar {
        return word;
    }
    let literal = |number| Word::literal(bits.scalar, number);
    let sign = bits.binary(Binary::Shr, literal(8 * bits.scalar.size() as u64 - 1));
    bits.binary(Binary::BitXor, sign.binary(Binary::BitAnd, literal(bounds(bits.scalar)[1])))
}
