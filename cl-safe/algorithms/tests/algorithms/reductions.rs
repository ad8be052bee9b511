//! Sums, extremes, counts and histograms.

use cl_algorithms::{Algorithms, Expr, Number, closure, each, indices};
use cl_safe::Result;

use crate::support::*;

#[test]
fn a_sum_is_widened_and_wraps_as_a_loop_does() {
    fn check<T: Sample>(paths: &[Algorithms]) {
        for_lengths(paths, |on, len, random| {
            let (host, x) = data(len, || T::summand(random))?;
            assert_eq!(on.sum(&x)?, host.iter().map(|x| x.cast()).fold(T::Sum::ZERO, Sample::plus));
            Ok(())
        });
    }
    for_types!(check);
}

#[test]
fn extremes_are_the_ends_of_the_sorted_elements_and_the_first_of_their_value() {
    fn check<T: Sample>(_: &[Algorithms]) {
        for_lengths(&all_paths()[..1], |on, len, random| {
            let (host, x) = data(len, || T::any(random))?;
            let ends =
                [host.iter().copied().min_by(T::order), host.iter().copied().max_by(T::order)];
            assert_eq!(
                [on.min(&x)?, on.max(&x)?].map(|end| end.map(T::to_word)),
                ends.map(|end| end.map(T::to_word))
            );
            let positions = ends
                .map(|end| host.iter().position(|x| end.is_some_and(|end| end.order(x).is_eq())));
            assert_eq!([on.argmin(&x)?, on.argmax(&x)?], positions);
            Ok(())
        });
    }
    for_types!(check);
}

#[test]
fn zeros_keep_their_signs() -> Result<()> {
    let (on, zeros) = (own_path(), QUEUE.upload(&[0.0f32, -0.0, 0.0])?);
    assert_eq!(
        [on.min(&zeros)?, on.max(&zeros)?].map(|end| end.map(f32::to_bits)),
        [Some(1 << 31), Some(0)]
    );
    assert!(on.sum(&QUEUE.upload(&[-0.0f32; 3])?)?.is_sign_negative());
    Ok(())
}

#[test]
fn an_operation_sees_only_its_start_and_what_comes_of_the_data() {
    for_lengths(all_paths(), |on, len, random| {
        let (host, x) = data(len, || random.u32(1..9))?;
        let (total, ones) = (host.iter().sum::<u32>(), || each(&x).map(|x| (Expr::from(1u32), x)));
        assert_eq!(on.reduce(&x, 100, |a, b| a + b)?, 100 + total);
        let found = on.reduce_with(
            ones(),
            closure!(|a, b| {
                assert!(a.0 > 0 && b.0 > 0 && a.1 >= a.0 && b.1 >= b.0);
                (a.0 + b.0, a.1.saturating_add(b.1))
            }),
        )?;
        assert_eq!(found, (len > 0).then_some((len as u32, total)));
        Ok(())
    });
}

#[test]
fn a_float_sum_has_the_same_bits_every_time_and_is_close_to_exact() -> Result<()> {
    let mut random = fastrand::Rng::with_seed(1);
    let (host, x) = data(long(), || random.f32())?;
    let exact: f64 = host.iter().copied().map(f64::from).sum();
    for on in all_paths() {
        let sum = on.sum(&x)?;
        assert!((f64::from(sum) / exact - 1.0).abs() < 1e-6, "{sum} for {exact}");
        for _ in 0..5 {
            assert_eq!(on.sum(&x)?.to_bits(), sum.to_bits());
        }
    }
    Ok(())
}

#[test]
fn an_operation_gets_its_elements_in_order() {
    for_lengths(all_paths(), |on, len, random| {
        let (factors, a) = data(len, || random.u32(..) | 1)?;
        let (terms, b) = data(len, || random.u32(..))?;
        let expected = factors.into_iter().zip(terms).fold((3, 5), composed);
        assert_eq!(on.reduce((&a, &b), (3, 5), compose!())?, expected);
        Ok(())
    });
}

#[test]
fn eight_values_of_eight_bytes_are_reduced_together() -> Result<()> {
    for on in all_paths() {
        let source = indices(1000).map(|i| (i, i + 1, i + 2, i + 3, i + 4, i + 5, i + 6, i + 7));
        let sums = on.reduce(source, Default::default(), |a, b| {
            (a.0 + b.0, a.1 + b.1, a.2 + b.2, a.3 + b.3, a.4 + b.4, a.5 + b.5, a.6 + b.6, a.7 + b.7)
        })?;
        assert_eq!(sums, std::array::from_fn(|at| 499_500 + 1000 * at as u64).into());
    }
    Ok(())
}

#[test]
fn dot_count_any_and_all_agree_with_iterators() {
    for_lengths(&all_paths()[..1], |on, len, random| {
        let ((a, x), (b, y)) = (data(len, || random.i32(-9..9))?, data(len, || random.i32(-9..9))?);
        assert_eq!(on.dot(&x, &y)?, a.iter().zip(&b).map(|(a, b)| a * b).sum::<i32>());
        for limit in [-9, 0, 9] {
            assert_eq!(on.count(&x, |x| x.lt(limit))?, a.iter().filter(|&&x| x < limit).count());
            assert_eq!(on.any(&x, |x| x.lt(limit))?, a.iter().any(|&x| x < limit));
            assert_eq!(on.all(&x, |x| x.lt(limit))?, a.iter().all(|&x| x < limit));
        }
        Ok(())
    });
}

#[test]
fn a_histogram_counts_what_is_inside_its_bins() {
    fn check<T: Sample + cl_algorithms::Integer>(
        all_bins: &[usize],
        make: fn(&mut fastrand::Rng, usize) -> T,
    ) {
        for_lengths(all_paths(), |on, len, random| {
            for &bins in all_bins {
                let (host, x) = data(len, || make(random, bins))?;
                let mut expected = vec![0; bins];
                for bin in host.into_iter().filter_map(|value| usize::try_from(value.into()).ok()) {
                    expected.get_mut(bin).into_iter().for_each(|count| *count += 1);
                }
                assert_holds(&on.histogram(&x, bins)?, &expected);
            }
            Ok(())
        });
    }
    check::<u8>(&[0, 7, 256], |random, _| random.u8(..));
    check::<i32>(&[3000, 70_000], |random, bins| random.i32(-100..bins as i32 + 100));
}

#[test]
fn even_bins_include_their_start_but_not_their_end() -> Result<()> {
    let below_end = 3.0f32.next_down();
    let x = QUEUE.upload(&[-1.5, -1.0, -0.5, 0.0, 1.5, below_end, 3.0, f32::NAN, f32::INFINITY])?;
    assert_holds(&own_path().histogram_even(&x, -1.0..3.0, 4)?, &[2, 1, 1, 1]);
    assert_holds(&own_path().histogram_even(each(&x).map(|x| -x), -1.0..3.0, 1)?, &[4]);
    let whole_numbers = own_path().sequence(0.0f32, 1.0, 410)?;
    assert_holds(&own_path().histogram_even(&whole_numbers, 0.0..410.0, 10)?, &[41; 10]);
    Ok(())
}
