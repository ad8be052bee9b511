//! Finds the edges of even bins in exact arithmetic.

use crate::Float;

/// Returns, for each `i` up to and including `bins`, the least float that is not below
/// `start + i * (end - start) / bins`. Both ends are finite, and `start` is the lower one.
pub(super) fn edges<T: Float>(start: T, end: T, bins: usize) -> Vec<T> {
    let (first, last) = (rank(start), rank(end));
    let (start, end, bins): (f64, f64, _) = (start.into(), end.into(), bins as i128);
    let edge = |i: i128| {
        let reaches_edge = |rank| {
            let x = from_rank::<T>(rank).into();
            is_at_least_zero([(x, bins), (start, i - bins), (end, -i)])
        };
        // Rounding mostly leaves this a float or two away. Near zero, it can be any number of them.
        let guess = rank(T::from_f64(start + (end - start) * (i as f64 / bins as f64)));
        let (mut low, mut high) = ((guess - 2).clamp(first, last), (guess + 2).clamp(first, last));
        if reaches_edge(low) || !reaches_edge(high) {
            (low, high) = (first - 1, last);
        }
        while high - low > 1 {
            let middle = low.midpoint(high);
            *if reaches_edge(middle) { &mut high } else { &mut low } = middle;
        }
        from_rank(high)
    };
    (0..=bins).map(edge).collect()
}

/// Numbers the floats in their order, with 0 for both zeros.
fn rank<T: Float>(x: T) -> i128 {
    let (bits, sign) = (i128::from(x.to_word()), 1 << (8 * size_of::<T>() - 1));
    if bits < sign { bits } else { sign - bits }
}

fn from_rank<T: Float>(rank: i128) -> T {
    let size = T::from_word(rank.unsigned_abs() as u64);
    if rank < 0 { -size } else { size }
}

/// Returns whether the exact sum of the products is zero or more.
fn is_at_least_zero(products: [(f64, i128); 3]) -> bool {
    let mut terms = products.map(|(x, factor)| {
        let (exponent, fraction) = (x.abs().to_bits() >> 52, x.to_bits() & ((1 << 52) - 1));
        let digits = i128::from(fraction | u64::from(exponent > 0) << 52);
        (exponent.max(1), factor * if x < 0.0 { -digits } else { digits })
    });
    terms.sort_unstable();
    // A shift rounds down, which never changes whether a sum with an integer is below zero.
    let add = |(unit, sum): (u64, i128), (exponent, term): (u64, i128)| {
        (exponent, (sum >> (exponent - unit).min(127)) + term)
    };
    terms.into_iter().fold((0, 0), add).1 >= 0
}
