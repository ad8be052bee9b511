//! Running totals, and totals by key.

use cl_algorithms::{Algorithms, Number};
use cl_safe::Result;

use crate::support::*;

/// Returns the exclusive and the inclusive totals.
fn running<T: Copy>(values: &[T], start: T, combine: fn(T, T) -> T) -> (Vec<T>, Vec<T>) {
    let step =
        |total: &mut T, &value| Some((std::mem::replace(total, combine(*total, value)), *total));
    values.iter().scan(start, step).unzip()
}

#[test]
fn running_sums_agree_with_a_loop() {
    fn check<T: Sample>(paths: &[Algorithms]) {
        for_lengths(paths, |on, len, random| {
            let (host, x) = data(len, || T::summand(random))?;
            let (exclusive, inclusive) =
                running(&Vec::from_iter(host.iter().map(|x| x.cast())), T::Sum::ZERO, Sample::plus);
            assert_holds(&on.inclusive_sum(&x)?, &inclusive);
            if on.path() == own_path().path() {
                assert_holds(&on.exclusive_sum(&x)?, &exclusive);
            }
            Ok(())
        });
    }
    for_types!(check);
}

#[test]
fn a_scan_of_floats_has_the_same_bits_every_time() -> Result<()> {
    let mut random = fastrand::Rng::with_seed(2);
    let (_, x) = data(long(), || random.f32())?;
    for on in all_paths() {
        let first = QUEUE.download(&on.inclusive_sum(&x)?)?;
        for _ in 0..3 {
            assert_holds(&on.inclusive_sum(&x)?, &first);
        }
    }
    Ok(())
}

#[test]
fn a_scan_gets_its_elements_in_order() {
    for_lengths(all_paths(), |on, len, random| {
        let (factors, a) = data(len, || random.u32(..) | 1)?;
        let (terms, b) = data(len, || random.u32(..))?;
        let pairs = Vec::from_iter(factors.into_iter().zip(terms));
        let (exclusive, inclusive) = running(&pairs, (3, 5), composed);
        let mut found = on.inclusive_scan((&a, &b), (3, 5), compose!())?;
        assert_holds(&found.1, &Vec::from_iter(inclusive.iter().map(|pair| pair.1)));
        on.exclusive_scan_into((&a, &b), (&mut found.0, &mut found.1), (3, 5), compose!())?;
        assert_holds(&found.0, &Vec::from_iter(exclusive.iter().map(|pair| pair.0)));
        assert_holds(&found.1, &Vec::from_iter(exclusive.iter().map(|pair| pair.1)));
        Ok(())
    });
}

#[test]
fn segments_are_scanned_and_reduced_one_by_one() {
    for_lengths(all_paths(), |on, len, random| {
        let (host_keys, keys) = segments(len, random)?;
        let (host, x) = data(len, || f32::summand(random))?;
        let (mut exclusive, mut inclusive, mut firsts, mut totals) =
            (vec![], vec![], vec![], vec![]);
        for segment in host_keys.chunk_by(|a, b| a == b) {
            let (before, through) =
                running(&host[exclusive.len()..][..segment.len()], 10.0, f32::plus);
            firsts.push(segment[0]);
            totals.push(through[segment.len() - 1]);
            exclusive.extend(before);
            inclusive.extend(through);
        }
        assert_holds(&on.segmented_inclusive_scan(&keys, &x, 10.0, |a, b| a + b)?, &inclusive);
        assert_holds(&on.segmented_exclusive_scan(&keys, &x, 10.0, |a, b| a + b)?, &exclusive);
        let found = on.reduce_by_key(&keys, &x, 10.0, |a, b| a + b)?;
        assert_holds(&found.0, &firsts);
        assert_holds(&found.1, &totals);
        Ok(())
    });
}

#[test]
fn segments_get_their_elements_in_order_after_the_start() {
    for_lengths(all_paths(), |on, len, random| {
        let ((host_keys, keys), (host, x)) =
            (segments(len, random)?, data(len, || random.u32(..) | 1)?);
        let mut pairs = host.iter().map(|&x| (x, x));
        let totals = host_keys
            .chunk_by(|a, b| a == b)
            .map(|segment| pairs.by_ref().take(segment.len()).fold((3, 5), composed).1);
        assert_holds(
            &on.reduce_by_key(&keys, (&x, &x), (3, 5), compose!())?.1.1,
            &Vec::from_iter(totals),
        );
        Ok(())
    });
}

#[test]
fn a_scan_with_no_start_never_combines_two_infinities() -> Result<()> {
    let x = QUEUE.upload(&[1.0f32, 2.0, 3.0])?;
    let logarithms =
        own_path().inclusive_scan_with(&x, |a, b| a.max(b) + (-(a - b).abs()).exp().ln_1p())?;
    let expected = [1.0, 2.313_261_7, 3.407_606];
    assert!(
        downloaded(&logarithms)
            .iter()
            .zip(expected)
            .all(|(found, expected)| (found - expected).abs() < 1e-4)
    );
    Ok(())
}

#[test]
fn an_operation_that_is_not_associative_still_gives_each_segment_one_result() -> Result<()> {
    let (host_keys, keys) = segments(5000, &mut fastrand::Rng::with_seed(3))?;
    let firsts = Vec::from_iter(host_keys.chunk_by(|a, b| a == b).map(|segment| segment[0]));
    let (found, totals) = own_path().reduce_by_key(&keys, &keys, 77, |a, b| a * 3 - b)?;
    assert_holds(&found, &firsts);
    assert_eq!(totals.len(), firsts.len());
    Ok(())
}
