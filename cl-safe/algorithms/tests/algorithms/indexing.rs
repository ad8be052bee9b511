//! Gathers, scatters, searches and ranges.

use cl_algorithms::Algorithms;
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
