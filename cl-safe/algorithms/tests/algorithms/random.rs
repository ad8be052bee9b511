//! Philox, and the distributions that are made from it.

use cl_algorithms::{Expr, Float, each, indices, normal, philox};
use cl_safe::Result;

use crate::support::*;

fn block(counter: [u32; 4], key: [u32; 2]) -> Result<[u32; 4]> {
    let words = own_path().map(indices(1), |_| {
        let [a, b, c, d] = philox(counter.map(Expr::from), key.map(Expr::from));
        (a, b, c, d)
    })?;
    Ok([words.0, words.1, words.2, words.3].map(|word| QUEUE.download(&word).unwrap()[0]))
}

/// The values are those that Random123 publishes for Philox4x32-10.
#[test]
fn philox_gives_its_published_test_values() -> Result<()> {
    assert_eq!(block([0; 4], [0; 2])?, [0x6627e8d5, 0xe169c58d, 0xbc57ac4c, 0x9b00dbd8]);
    assert_eq!(block([!0; 4], [!0; 2])?, [0x408f276d, 0x41c83b0e, 0xa20bc7c6, 0x6d5451fd]);
    assert_eq!(
        block([0x243f6a88, 0x85a308d3, 0x13198a2e, 0x03707344], [0xa4093822, 0x299f31d0])?,
        [0xd16cfe09, 0x94fdcceb, 0x5001e420, 0x24126ea1]
    );
    Ok(())
}

#[test]
fn uniform_numbers_are_the_documented_words_on_every_path() -> Result<()> {
    let (seed, key) = (0x1_0000_0002, [2, 1]);
    let words = [block([0; 4], key)?, block([1, 0, 0, 0], key)?].concat();
    let pairs = Vec::from_iter(
        words.chunks(2).map(|halves| u64::from(halves[0]) | u64::from(halves[1]) << 32),
    );
    for on in all_paths() {
        assert_holds(&on.uniform::<u32>(7, seed)?, &words[..7]);
    }
    let on = own_path();
    assert_holds(&on.uniform::<u64>(4, seed)?, &pairs);
    assert_holds(
        &on.uniform::<i8>(8, seed)?,
        &Vec::from_iter(words.iter().map(|&word| word as i8)),
    );
    let floats = words.iter().map(|word| (word >> 8) as f32 / (1 << 24) as f32);
    assert_holds(&on.uniform::<f32>(8, seed)?, &Vec::from_iter(floats));
    if has_double() {
        let doubles = pairs.iter().map(|pair| (pair >> 11) as f64 / (1u64 << 53) as f64);
        assert_holds(&on.uniform::<f64>(4, seed)?, &Vec::from_iter(doubles));
    }
    Ok(())
}

#[test]
fn normal_numbers_have_the_moments_of_their_distribution() -> Result<()> {
    fn check<T: Float>() -> Result<()> {
        let len = 10_000;
        let x = Vec::from_iter(
            QUEUE.download(&own_path().normal::<T>(len, 9)?)?.into_iter().map(T::into),
        );
        let mean = |term: &dyn Fn(usize) -> f64| (1..len).map(term).sum::<f64>() / len as f64;
        // Each bound is four standard errors.
        assert!(mean(&|at| x[at]).abs() < 0.04);
        assert!((mean(&|at| x[at].powi(2)) - 1.0).abs() < 0.06);
        assert!((mean(&|at| x[at].powi(4)) - 3.0).abs() < 0.4);
        assert!(mean(&|at| x[at] * x[at - 1]).abs() < 0.04);
        Ok(())
    }
    check::<f32>()?;
    if has_double() {
        check::<f64>()?;
    }
    let two_seeds = each((normal::<f32>(100, 1), normal::<f32>(100, 2)));
    assert!(own_path().all(two_seeds, |(a, b)| a.ne(b))?);
    Ok(())
}
