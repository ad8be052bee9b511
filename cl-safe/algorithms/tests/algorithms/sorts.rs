//! Sorts of keys, of pairs and of indices.

use std::fmt::Debug;

use cl_algorithms::Algorithms;
use cl_safe::{Pod, Result};
use cl_tests::Driver;

use crate::support::*;

#[test]
fn keys_end_up_in_their_total_order() {
    fn check<T: Sample>(paths: &[Algorithms]) {
        for_lengths(paths, |on, len, random| {
            // Each of the eight passes over long keys takes the simulator seconds.
            let is_slow = Driver::under_test() == Driver::Oclgrind && size_of::<T>() > 2;
            let (mut host, mut x) = data(if is_slow { len / 8 } else { len }, || T::any(random))?;
            if random.bool() {
                on.sort(&mut x)?;
                host.sort_unstable_by(T::order);
            } else {
                on.sort_descending(&mut x)?;
                host.sort_unstable_by(|a, b| b.order(a));
            }
            assert_holds(&x, &host);
            Ok(())
        });
    }
    for_types!(check);
}

#[test]
fn equal_sorted_and_skewed_keys_are_sorted_too() -> Result<()> {
    let mut random = fastrand::Rng::with_seed(4);
    let shapes: [&mut dyn FnMut(usize) -> i16; 3] =
        [&mut |_| -1, &mut |at| (at / 7) as i16, &mut |_| {
            random.i16(..) & random.i16(..) & random.i16(..)
        }];
    for shape in shapes {
        let host = Vec::from_iter((0..long()).map(shape));
        let mut sorted = host.clone();
        sorted.sort_unstable();
        for on in all_paths() {
            let mut x = QUEUE.upload(&host)?;
            on.sort(&mut x)?;
            assert_holds(&x, &sorted);
        }
    }
    Ok(())
}

#[test]
fn values_of_any_size_follow_their_keys_and_equal_keys_keep_their_order() {
    fn check<K: Sample, V: Pod + Debug>(key: fn(u8) -> K, value: fn(usize) -> V) {
        for_lengths(all_paths(), |on, len, random| {
            let (host, mut keys) = data(len, || key(random.u8(..)))?;
            let mut values = QUEUE.upload(&Vec::from_iter((0..len).map(value)))?;
            let mut order = Vec::from_iter(0..len);
            if random.bool() {
                on.sort_by_key(&mut keys, &mut values)?;
                order.sort_by(|&a, &b| host[a].order(&host[b]));
            } else {
                on.sort_by_key_descending(&mut keys, &mut values)?;
                order.sort_by(|&a, &b| host[b].order(&host[a]));
            }
            assert_holds(&keys, &Vec::from_iter(order.iter().map(|&at| host[at])));
            assert_holds(&values, &Vec::from_iter(order.into_iter().map(value)));
            Ok(())
        });
    }
    check(|byte| f32::from(byte) / 3.0 - 40.0, |at| at as u32);
    check(|byte| byte as i8, |at| [at as u8, (at >> 8) as u8, (at >> 16) as u8]);
    check(|byte| u16::from(byte) * 201, |at| at as f64);
    check(|byte| byte, |at| [at as u32; 5]);
}

#[test]
fn argsort_is_stable_in_both_directions() {
    for_lengths(&all_paths()[..1], |on, len, random| {
        let (host, x) = data(len, || random.i16(-300..300))?;
        let mut order = Vec::from_iter(0..len as u32);
        order.sort_by_key(|&at| host[at as usize]);
        assert_holds(&on.argsort::<u32>(&x)?, &order);
        order.sort_by_key(|&at| -host[at as usize]);
        assert_holds(&on.argsort_descending::<u32>(&x)?, &order);
        assert_holds(&x, &host);
        Ok(())
    });
}
