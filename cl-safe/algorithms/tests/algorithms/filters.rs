//! Filters, partitions and runs of equal values.

use cl_algorithms::{Algorithms, index};
use cl_safe::Result;

use crate::support::*;

#[test]
fn a_filter_keeps_the_order() {
    fn check<T: Sample>(paths: &[Algorithms]) {
        for_lengths(paths, |on, len, random| {
            let (host, x) = data(len, || T::any(random))?;
            let limit = T::any(random);
            let expected = Vec::from_iter(host.into_iter().filter(|&x| x < limit));
            assert_holds(&on.filter(&x, |x| x.lt(limit))?, &expected);
            Ok(())
        });
    }
    for_types!(check);
}

#[test]
fn a_partition_keeps_the_order_on_both_sides() {
    for_lengths(all_paths(), |on, len, random| {
        let (host, x) = data(len, || random.u8(..100))?;
        for limit in [[0, 100][len % 2], 40] {
            let (kept, rest) = on.partition((&x, index()), |(x, _)| x.lt(limit))?;
            let sides: (Vec<u64>, _) = (0..len as u64).partition(|&i| host[i as usize] < limit);
            for ((values, indices), expected) in [(kept, sides.0), (rest, sides.1)] {
                assert_holds(&indices, &expected);
                assert_holds(&values, &Vec::from_iter(expected.iter().map(|&i| host[i as usize])));
            }
        }
        Ok(())
    });
}

#[test]
fn filtering_into_a_buffer_leaves_its_end_and_the_count_on_the_device() {
    for_lengths(all_paths(), |on, len, random| {
        let (host, x) = data(len, || random.i32(..))?;
        let (mut kept, mut count) = (QUEUE.upload(&vec![7; len])?, QUEUE.upload(&[99])?);
        on.filter_into(&x, &mut kept, &mut count, |x| x.gt(0))?;
        let mut expected = Vec::from_iter(host.into_iter().filter(|&x| x > 0));
        assert_holds(&count, &[expected.len() as u64]);
        expected.resize(len, 7);
        assert_holds(&kept, &expected);
        Ok(())
    });
}

#[test]
fn unique_agrees_with_dedup() -> Result<()> {
    for_lengths(all_paths(), |on, len, random| {
        let (mut host, x) = segments(len, random)?;
        host.dedup();
        assert_holds(&on.unique(&x)?, &host);
        Ok(())
    });
    let floats = QUEUE.upload(&[f32::NAN, f32::NAN, 0.0, -0.0, 1.0])?;
    assert_holds(&own_path().unique(&floats)?, &[f32::NAN, 0.0, -0.0, 1.0]);
    Ok(())
}

#[test]
fn a_condition_that_kernels_may_disagree_about_loses_no_element() -> Result<()> {
    let a = QUEUE.upload(&vec![f32::from_bits(0x7fc0_0001); long()])?;
    let b = QUEUE.upload(&vec![-f32::NAN; long()])?;
    let (kept, rest) = own_path().partition((&a, &b, index()), |(a, b, _)| {
        cl_algorithms::Expr::from(1.0).copysign(a * b).gt(0.0)
    })?;
    let mut indices = [QUEUE.download(&kept.2)?, QUEUE.download(&rest.2)?].concat();
    indices.sort_unstable();
    assert!(indices.into_iter().eq(0..long() as u64));
    Ok(())
}
