//! Sorts by comparisons and by computed keys, merges, sets, and the greatest values.

use std::collections::BTreeMap;

use cl_algorithms::closure;
use cl_safe::{Buffer, Result};
use fastrand::Rng;

use crate::support::*;

fn sorted(len: usize, random: &mut Rng) -> Result<(Vec<i16>, Buffer<i16>)> {
    let mut host = Vec::from_iter((0..len).map(|_| random.i16(-900..900)));
    host.sort_unstable();
    QUEUE.upload(&host).map(|device| (host, device))
}

#[test]
fn a_sort_by_a_comparison_is_stable() {
    for_lengths(all_paths(), |on, len, random| {
        let ((mut host, mut x), modulus) = (data(len, || random.u32(..))?, random.u32(1..5000));
        on.sort_by(&mut x, closure!(|a, b| a & modulus > b & modulus))?;
        host.sort_by_key(|x| std::cmp::Reverse(x & modulus));
        assert_holds(&x, &host);
        Ok(())
    });
}

#[test]
fn a_sort_by_a_computed_tuple_moves_all_its_buffers() {
    for_lengths(&all_paths()[..1], |on, len, random| {
        let ((a, mut x), (b, mut y)) =
            (data(len, || random.i8(-50..50))?, data(len, || f32::any(random))?);
        on.sort_by_cached_key((&mut x, &mut y), |(x, y)| (x.abs(), y))?;
        let mut rows = Vec::from_iter(a.into_iter().zip(b));
        rows.sort_by(|a, b| a.0.abs().cmp(&b.0.abs()).then(a.1.total_cmp(&b.1)));
        let (a, b): (Vec<_>, Vec<_>) = rows.into_iter().unzip();
        assert_holds(&x, &a);
        assert_holds(&y, &b);
        Ok(())
    });
}

#[test]
fn a_comparison_that_is_no_order_loses_no_element() -> Result<()> {
    let mut random = Rng::with_seed(4);
    for on in all_paths() {
        let (mut before, mut x) =
            data(long() / 10, || if random.bool() { f32::NAN } else { random.f32() })?;
        match on.sort_by(&mut x, |a, b| a.lt(b)) {
            Ok(()) => {
                on.sort(&mut x)?;
                before.sort_by(f32::total_cmp);
            }
            refused => assert!(assert_fails!(refused, InvalidInput { .. }).contains("no order")),
        }
        assert_holds(&x, &before);
    }
    let mut x = QUEUE.upload(&[3i32, 0, 2])?;
    assert_fails!(own_path().sort_by(&mut x, |a, b| (6 / a).lt(6 / b)), KernelPanic { .. });
    assert_holds(&x, &[3, 0, 2]);
    Ok(())
}

#[test]
fn a_merge_takes_equal_elements_from_its_first_input_first() {
    for_lengths(all_paths(), |on, len, random| {
        let split = random.usize(..=len);
        let ((a, x), (b, y)) = (sorted(split, random)?, sorted(len - split, random)?);
        let mut expected = [a, b].concat();
        expected.sort_by_key(|x| x >> 3);
        assert_holds(&on.merge_by(&x, &y, |a, b| (a >> 3).lt(b >> 3))?, &expected);
        Ok(())
    });
}

#[test]
fn sets_have_each_value_as_often_as_their_counts_say() -> Result<()> {
    let (on, mut random) = (own_path(), Rng::with_seed(5));
    for lens in [[0, 0], [0, 9], [9, 0], [1500, 2500]] {
        let ((a, x), (b, y)) = (sorted(lens[0], &mut random)?, sorted(lens[1], &mut random)?);
        let mut counts = BTreeMap::<i16, [usize; 2]>::new();
        for (side, values) in [a, b].into_iter().enumerate() {
            values.into_iter().for_each(|value| counts.entry(value).or_default()[side] += 1);
        }
        let expected = |times: fn(usize, usize) -> usize| {
            Vec::from_iter(counts.iter().flat_map(|(&value, &[m, n])| vec![value; times(m, n)]))
        };
        assert_holds(&on.union(&x, &y)?, &expected(usize::max));
        assert_holds(&on.intersection(&x, &y)?, &expected(usize::min));
        assert_holds(&on.difference(&x, &y)?, &expected(usize::saturating_sub));
        assert_holds(&on.symmetric_difference(&x, &y)?, &expected(usize::abs_diff));
    }
    Ok(())
}

#[test]
fn the_top_and_the_bottom_values_are_the_start_of_a_stable_sort() {
    for_lengths(&all_paths()[..1], |on, len, random| {
        let (host, x) = data(len, || f32::any(random))?;
        let mut ascending = Vec::from_iter(0..len as u32);
        ascending.sort_by(|&a, &b| host[a as usize].total_cmp(&host[b as usize]));
        let mut descending = ascending.clone();
        descending.sort_by(|&a, &b| host[b as usize].total_cmp(&host[a as usize]));
        for k in [0, random.usize(1..200)] {
            for ((values, positions), order) in
                [(on.top_k::<u32, _>(&x, k)?, &descending), (on.bottom_k(&x, k)?, &ascending)]
            {
                let expected = &order[..k.min(len)];
                assert_holds(&positions, expected);
                assert_holds(
                    &values,
                    &Vec::from_iter(expected.iter().map(|&at| host[at as usize])),
                );
            }
        }
        Ok(())
    });
}
