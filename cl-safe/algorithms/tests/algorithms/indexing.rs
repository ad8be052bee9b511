//! Gathers, scatters, searches and ranges.

use cl_algorithms::{Algorithms, each};
use cl_safe::Result;

use crate::support::*;

#[test]
fn a_gather_reads_at_each_index() {
    for_lengths(all_paths(), |on, len, random| {
        let (values, table) = data(500, || random.i64(..))?;
        let (host, indices) = data(len, || random.i16(0..500))?;
        assert_holds(
            &on.gather(&table, &indices)?,
            &Vec::from_iter(host.iter().map(|&at| values[at as usize])),
        );
        Ok(())
    });
}

#[test]
fn a_scatter_leaves_the_last_value_for_each_index() {
    for_lengths(&all_paths()[..1], |on, len, random| {
        let room = [len / 2 + 1, 70_000][len % 2];
        let (host, indices) = data(len, || random.u32(..room as u32))?;
        let (values, x) = data(len, || random.u8(..))?;
        let (mut expected, mut board) = data(room, || 3)?;
        host.iter().zip(values).for_each(|(&at, value)| expected[at as usize] = value);
        on.scatter(&x, &indices, &mut board)?;
        assert_holds(&board, &expected);
        Ok(())
    });
}

#[test]
fn a_scatter_adds_and_a_histogram_weighs_as_a_loop_does() {
    for_lengths(&all_paths()[..1], |on, len, random| {
        let ((places, indices), (values, x)) =
            (data(len, || random.i16(-1..301))?, data(len, || random.u8(..))?);
        let (mut sums, mut bins) = (vec![7u64; 302], vec![0u64; 300]);
        let mut board = QUEUE.upload(&sums)?;
        for (&place, &value) in places.iter().zip(&values) {
            sums[(place + 1) as usize] += u64::from(value);
            bins.get_mut(place as usize).into_iter().for_each(|bin| *bin += u64::from(value));
        }
        on.scatter_add(&x, each(&indices).map(|index| index + 1), &mut board)?;
        assert_holds(&board, &sums);
        assert_holds(&on.histogram_weighted(&indices, &x, 300)?, &bins);
        Ok(())
    });
}

#[test]
fn a_scatter_combines_only_real_values_in_their_order() -> Result<()> {
    let (values, indices) = (QUEUE.upload(&[1u32, 2, 3, 4])?, QUEUE.upload(&[2u8, 0, 2, 2])?);
    let mut board = QUEUE.upload(&[8, 0, 9])?;
    own_path().scatter_reduce(
        &values,
        &indices,
        &mut board,
        cl_algorithms::closure!(|a, b| {
            assert!(a > 0 && b > 0);
            a * 10u32.pow(1 + (b > 9) as u32 + (b > 99) as u32) + b
        }),
    )?;
    assert_holds(&board, &[82, 0, 9134]);
    Ok(())
}

#[test]
fn a_scatter_of_distinct_indices_permutes_and_refuses_others() -> Result<()> {
    for_lengths(&all_paths()[..1], |on, len, random| {
        let (mut places, (values, x)) =
            (Vec::from_iter(0..len as u32 + 3), data(len, || random.i16(..))?);
        random.shuffle(&mut places);
        let (mut expected, mut board) = data(len + 3, || -1)?;
        places.iter().zip(values).for_each(|(&at, value)| expected[at as usize] = value);
        on.scatter_distinct(&x, &QUEUE.upload(&places[..len])?, &mut board)?;
        assert_holds(&board, &expected);
        Ok(())
    });
    let (x, mut board) = (QUEUE.upload(&[1i16, 2, 3])?, QUEUE.zeros(5)?);
    let twice = own_path().scatter_distinct(&x, &QUEUE.upload(&[4u32, 1, 4])?, &mut board);
    assert!(assert_fails!(twice, InvalidInput { .. }).contains("the index 4 occurs twice"));
    assert_fails!(
        own_path().scatter_distinct(&x, &QUEUE.upload(&[0u32, 5, 1])?, &mut board),
        BadIndex { index: 5, .. }
    );
    Ok(())
}

#[test]
fn searches_agree_with_partition_point() {
    fn check<T: Sample>(_: &[Algorithms]) {
        let (on, mut random) = (own_path(), fastrand::Rng::with_seed(5));
        for len in [0, 1, 2, 7, 1000] {
            let (mut host, _) = data(len, || T::any(&mut random)).unwrap();
            host.sort_by(T::order);
            let sorted = QUEUE.upload(&host).unwrap();
            let (needles, x) = data(200, || T::any(&mut random)).unwrap();
            let point = |goes_before: fn(_) -> bool| {
                let each = needles
                    .iter()
                    .map(|x| host.partition_point(|element| goes_before(element.order(x))) as u64);
                each.collect::<Vec<_>>()
            };
            assert_holds(&on.lower_bound(&sorted, &x).unwrap(), &point(std::cmp::Ordering::is_lt));
            assert_holds(&on.upper_bound(&sorted, &x).unwrap(), &point(std::cmp::Ordering::is_le));
        }
    }
    for_types!(check);
}

#[test]
fn ranges_count_as_rust_does() -> Result<()> {
    let on = own_path();
    assert_holds(&on.range(i8::MIN..i8::MAX)?, &Vec::from_iter(i8::MIN..i8::MAX));
    assert_holds(&on.range(std::ops::Range { start: 5i8, end: 2 })?, &[]);
    assert_holds(&on.range(u64::MAX - 2..u64::MAX)?, &[u64::MAX - 2, u64::MAX - 1]);
    assert_holds(&on.sequence(1.0f32, -0.25, 3)?, &[1.0, 0.75, 0.5]);
    if cl_tests::Driver::under_test() != cl_tests::Driver::Oclgrind {
        // Past 2^24 the index is no `f32`, although these numbers are.
        let long = on.sequence(-1e7f32, 1.0, (1 << 24) + 3)?;
        assert_eq!(
            QUEUE.download(long.slice(1 << 24..)?)?,
            [6_777_216.0, 6_777_217.0, 6_777_218.0]
        );
    }
    Ok(())
}

#[test]
fn many_searches_for_each_element_all_run_to_their_end() -> Result<()> {
    // Only llvmpipe limits its loops, and it takes this many elements to reach that limit.
    let is_limited = cl_tests::Driver::under_test() == cl_tests::Driver::Rusticl;
    let (on, len) = (own_path(), if is_limited { 1 << 20 } else { 100 });
    let sorted = on.range(0..len)?;
    let found_again = on.count((&sorted, cl_algorithms::table(&sorted)), |(x, all)| {
        (0..40).fold(x, |x, _| all.lower_bound(x).cast::<u32>()).eq(x)
    })?;
    assert_eq!(found_again, len as usize);
    Ok(())
}
