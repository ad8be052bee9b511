//! Random numbers from the Philox generator.

use cl_safe::{Buffer, Result};

use crate::engine::Algorithms;
use crate::engine::source::{Each, indices};
use crate::expression::column::number;
use crate::expression::{Expr, Scalar, Word};
use crate::{Float, Number};

/// Returns the four random words that Philox4x32-10 gives for `counter` and `key`.
///
/// The generator has no state, so any element can compute any of its numbers. It is that of
/// Salmon, Moraes, Dror and Shaw's Random123, and is not meant for cryptography.
///
/// ```
/// use cl_algorithms::{Algorithms, Expr, indices, philox};
///
/// let queue = cl_safe::Queue::best()?;
/// let first_word = Algorithms::new(&queue)?.map(indices(1), |i| {
///     let zero = Expr::from(0);
///     philox([i.cast(), zero, zero, zero], [zero, zero])[0]
/// })?;
/// assert_eq!(queue.download(&first_word)?, [0x6627_e8d5]);
/// # Ok::<(), cl_safe::Error>(())
/// ```
pub fn philox(counter: [Expr<u32>; 4], key: [Expr<u32>; 2]) -> [Expr<u32>; 4] {
    let operands = Vec::from_iter(counter.iter().chain(&key).map(|&word| Word::from(word)));
    // The compiler computes the block only once.
    [0, 1, 2, 3].map(|word| {
        // SAFETY: `expression.cl` defines this function for all numbers.
        number(unsafe {
            Word::foreign(&format!("philox($, $, $, $, $, $).s{word}"), Scalar::U32, &operands)
        })
    })
}

/// Returns a source of `len` random numbers. A float is from 0 up to but not including 1, and an
/// integer is any of its type.
///
/// The element at an index depends only on `seed` and the type, on every device. [`philox`] gives
/// blocks of four words, with the seed as its key and 0, 1, 2 and so on as its counter, low word
/// first. A type of 64 bits takes two words for each element, low word first, and any other type
/// one. A smaller integer takes the word's low bits, and a float the high bits.
///
/// ```
/// use cl_algorithms::{Algorithms, uniform};
///
/// let on = Algorithms::new(&cl_safe::Queue::best()?)?;
/// let darts = (uniform::<f32>(100_000, 1), uniform::<f32>(100_000, 2)); // these need no memory
/// let hits = on.count(darts, |(x, y)| (x * x + y * y).lt(1.0))?;
/// assert!((hits as f32 / 25_000.0 - std::f32::consts::PI).abs() < 0.02);
/// # Ok::<(), cl_safe::Error>(())
/// ```
pub fn uniform<'a, T: Number>(len: usize, seed: u64) -> Each<'a, Expr<T>> {
    indices(len).map(move |i| uniform_at(i, seed, UNIFORM_STREAM))
}

/// Returns a source of `len` random numbers from the normal distribution with a mean of 0 and a
/// standard deviation of 1.
///
/// They come from the Box-Muller transform, and are independent of the [`uniform`] numbers with the
/// same seed. Their last bits can differ between devices.
pub fn normal<'a, T: Float>(len: usize, seed: u64) -> Each<'a, Expr<T>> {
    indices(len).map(move |i| {
        let ([one, two], odd) =
            ([1.0, 2.0].map(|number| Expr::literal(T::from_f64(number))), Expr::literal(1));
        let [first, second] = [i & !odd, i | odd].map(|i| uniform_at::<T>(i, seed, NORMAL_STREAM));
        let (radius, angle) = ((-two * (one - first).ln()).sqrt(), two * second);
        radius * (i & odd).eq(odd).select(angle.sin_pi(), angle.cos_pi())
    })
}

/// The third word of the counter.
const UNIFORM_STREAM: u32 = 0;
const NORMAL_STREAM: u32 = 1;

fn uniform_at<T: Number>(i: Expr<u64>, seed: u64, stream: u32) -> Expr<T> {
    let (literal, is_wide) = (Expr::<u64>::literal, size_of::<T>() == 8);
    let halves = |whole: Expr<u64>| [whole.cast::<u32>(), (whole >> literal(32)).cast()];
    let [low, high] = halves(i >> literal(if is_wide { 1 } else { 2 }));
    let block = philox([low, high, Expr::literal(stream), Expr::literal(0)], halves(seed.into()));
    let [a, b, c, d] = block.map(Expr::cast::<u64>);
    let has_bit = |bit| (i & literal(bit)).ne(literal(0));
    let bits = match is_wide {
        true => has_bit(1).select(c | d << literal(32), a | b << literal(32)),
        false => has_bit(2).select(has_bit(1).select(d, c), has_bit(1).select(b, a)),
    };
    let fraction =
        |high: Expr<T>, digits: i32| high * Expr::literal(T::from_float(0.5f64.powi(digits)));
    match T::SCALAR {
        Scalar::F32 => fraction((bits.cast::<u32>() >> Expr::literal(8)).cast(), 24),
        Scalar::F64 => fraction((bits >> literal(11)).cast(), 53),
        _ => bits.cast(),
    }
}

/// # Random numbers
impl Algorithms {
    /// Returns a buffer of the numbers of the source [`uniform`].
    ///
    /// # Errors
    ///
    /// Fails as [any call can](Self#how-calls-fail).
    #[doc(alias = "rand")]
    pub fn uniform<T: Number>(&self, len: usize, seed: u64) -> Result<Buffer<T>> {
        self.collect(uniform(len, seed))
    }

    /// Returns a buffer of the numbers of the source [`normal`].
    ///
    /// # Errors
    ///
    /// Fails as [any call can](Self#how-calls-fail).
    #[doc(alias("randn", "gaussian"))]
    pub fn normal<T: Float>(&self, len: usize, seed: u64) -> Result<Buffer<T>> {
        self.collect(normal(len, seed))
    }
}
