//! Segments that offsets mark.

use cl_algorithms::index;
use cl_safe::{Buffer, Result};
use fastrand::Rng;

use crate::support::*;

/// Returns offsets from 0 to `len` with up to `longest` between them, and often nothing.
fn offsets(len: usize, longest: usize, random: &mut Rng) -> Result<(Vec<usize>, Buffer<i32>)> {
    let step = |&at: &usize| {
        let most = [0, 2, longest, longest][random.usize(..4)];
        (at < len).then(|| len.min(at + random.usize(most / 2..=most)))
    };
    let host = Vec::from_iter(std::iter::successors(Some(0), step));
    QUEUE.upload(&Vec::from_iter(host.iter().map(|&at| at as i32))).map(|device| (host, device))
}

#[test]
fn each_segment_is_reduced_in_order_after_the_start() -> Result<()> {
    let mut random = Rng::with_seed(1);
    for on in all_paths() {
        for (len, longest) in [(0, 1), (500, 3), (3000, 300), (long(), long())] {
            let ((ends, offsets), (host, x)) =
                (offsets(len, longest, &mut random)?, data(len, || random.u32(..) | 1)?);
            let rows = || ends.windows(2).map(|ends| host[ends[0]..ends[1]].iter().copied());
            let sums = Vec::from_iter(rows().map(|row| row.fold(9, u32::wrapping_add)));
            assert_holds(&on.reduce_segments(&offsets, &x, 9, |a, b| a + b)?, &sums);
            let maps =
                Vec::from_iter(rows().map(|row| row.map(|x| (x, x)).fold((3, 5), composed).1));
            assert_holds(&on.reduce_segments(&offsets, (&x, &x), (3, 5), compose!())?.1, &maps);
        }
    }
    Ok(())
}

#[test]
fn each_segment_is_sorted_by_itself() -> Result<()> {
    let mut random = Rng::with_seed(2);
    for on in all_paths() {
        for (len, longest) in [(0, 1), (2000, 3), (long() / 8, 90), (long() / 6, long() / 12)] {
            let ((ends, offsets), (mut host, mut x)) =
                (offsets(len, longest, &mut random)?, data(len, || f32::any(&mut random))?);
            on.sort_segments(&offsets, &mut x)?;
            ends.windows(2).for_each(|ends| host[ends[0]..ends[1]].sort_by(f32::total_cmp));
            assert_holds(&x, &host);
        }
    }
    let (mut keys, mut values) = (QUEUE.upload(&[1u8, 2, 1, 5, 7])?, QUEUE.upload(b"abcde")?);
    own_path().sort_segments_by(
        &QUEUE.upload(&[0u8, 3, 5])?,
        (&mut keys, &mut values),
        |a, b| a.0.gt(b.0),
    )?;
    assert_holds(&values, b"baced");
    Ok(())
}

#[test]
fn bad_offsets_and_counts_are_refused() -> Result<()> {
    let (on, mut x) = (own_path(), QUEUE.upload(&[3u32, 2, 1])?);
    for bad in [&[][..], &[0, 2, 1, 3], &[0, 4], &[-1, 3], &[0, -1, 3]] {
        let bad: Buffer<i32> = QUEUE.upload(bad)?;
        assert_fails!(on.reduce_segments(&bad, &x, 0, |a, b| a + b), InvalidInput { .. });
        assert_fails!(on.sort_segments(&bad, &mut x), InvalidInput { .. });
    }
    let inner = QUEUE.upload(&[1, 2])?;
    assert_holds(&on.reduce_segments(&inner, &x, 0, |a, b| a + b)?, &[2]);
    assert!(assert_fails!(on.sort_segments(&inner, &mut x), InvalidInput { .. }).contains("at 0"));
    assert_holds(&x, &[3, 2, 1]);
    assert_fails!(on.expand(index(), &QUEUE.upload(&[5i8, -1, 2])?), InvalidInput { .. });
    Ok(())
}

#[test]
fn each_element_is_repeated_by_its_count() -> Result<()> {
    let mut random = Rng::with_seed(3);
    for len in [0, 1, 700] {
        let (host, counts) = data(len, || random.i8(0..5))?;
        let expected = (0u64..).zip(host).flat_map(|(at, count)| vec![at; count as usize]);
        assert_holds(&own_path().expand(index(), &counts)?, &Vec::from_iter(expected));
    }
    Ok(())
}
