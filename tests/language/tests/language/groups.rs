//! Work-groups, phases and local memory.

use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::Relaxed;

use cl_kernel::{Deal, Grid, Group, Tile, grid, kernel};
use cl_safe::Result;

use crate::{assert_refused, assert_same, queue};

#[kernel]
fn product<const N: usize>(group: Group<N, N>, a: &Grid<f32, 2>, b: &Grid<f32, 2>, c: Tile<f32>) {
    let (mut left, mut right, mut sum) = (group.local(0.0), group.local(0.0), group.private(0.0));
    for step in 0..a.columns().div_ceil(N) {
        group.each((&mut left, &mut right), |item, (l, r)| {
            *l = a.get([item.row(), step * N + item.x()]).unwrap_or(0.0);
            *r = b.get([step * N + item.y(), item.column()]).unwrap_or(0.0);
        });
        group.each(&mut sum, |item, sum| {
            for k in 0..N {
                *sum += left[[item.y(), k]] * right[[k, item.x()]];
            }
        });
    }
    group.each((c, &sum), |_, (c, sum)| *c = *sum);
}

#[test]
fn a_tiled_product_works_for_sizes_that_its_tiles_do_not_divide() -> Result<()> {
    let queue = queue();
    for [m, k, n] in [[8, 8, 8], [5, 11, 6], [3, 0, 2]] {
        let [a, b] = [m * k, k * n].map(|len| Vec::from_iter((0..len).map(|at| (at % 7) as f32)));
        let mut c = queue.upload(&vec![-1.0; m * n])?;
        product::launch::<4>(
            &queue,
            grid(&queue.upload(&a)?, [m, k]),
            grid(&queue.upload(&b)?, [k, n]),
            grid(&mut c, [m, n]),
        )?;
        let expected = (0..m * n)
            .map(|at| (0..k).fold(0.0, |sum, i| sum + a[at / n * k + i] * b[i * n + at % n]));
        assert_eq!(queue.download(&c)?, Vec::from_iter(expected));
    }
    let square = queue.zeros(64)?;
    let source = product::with::<4>(
        grid(&square, [8, 8]),
        grid(&square, [8, 8]),
        grid(&mut queue.zeros(64)?, [8, 8]),
    )
    .source(&queue)?;
    assert_eq!(
        (source.matches("barrier(").count(), source.contains("    CHECK("), source.contains(" ? ")),
        (2, false, false),
        "{source}"
    );
    Ok(())
}

#[test]
fn runs_move_as_vectors_only_where_they_are_aligned() -> Result<()> {
    const ROWS: Deal<2, 4> = Deal::in_runs([1, 4]);

    #[kernel]
    fn transpose(group: Group<4, 2>, from: &Grid<u32, 2>, mut to: Tile<u32, 8, 8>) {
        let mut tile = group.local_array::<u32, 8, 8>(0);
        group.each(tile.deal(ROWS), |item, part| {
            for (index, run) in part.iter_mut().enumerate() {
                let [row, column] = item.position(ROWS, [index, 0]);
                *run = from.run([8 * group.column() + row, 8 * group.row() + column], 0);
            }
        });
        group.each(to.deal(const { Deal::<4, 2>::blocked().across(4) }), |item, part| {
            for column in 0..2 {
                let [y, x] =
                    item.position(const { Deal::<4, 2>::blocked().across(4) }, [0, column]);
                for (row, value) in part.iter_mut().zip(tile.run::<4>([x, y])) {
                    row[column] = value;
                }
            }
        });
    }

    let queue = queue();
    for [rows, columns] in [[16, 8], [9, 14], [3, 1]] {
        let (from, mut to) = (
            queue.upload(&Vec::from_iter(0..(rows * columns) as u32))?,
            queue.zeros(rows * columns)?,
        );
        let launch = transpose::with(grid(&from, [rows, columns]), grid(&mut to, [columns, rows]));
        assert_eq!(launch.source(&queue)?.contains("vload4"), columns == 14);
        launch.launch(&queue)?;
        drop(launch);
        assert_eq!(
            queue.download(&to)?,
            Vec::from_iter((0..rows * columns).map(|at| (at % rows * columns + at / rows) as u32))
        );
    }
    Ok(())
}

#[test]
fn a_group_reduces_scans_and_broadcasts_as_the_host_does() -> Result<()> {
    #[kernel]
    fn together(group: Group<1, 50>, x: &[f32], before: Tile<f32>, summary: &mut [f32; 4]) {
        let (mut own, mut best) = (group.private(0.0), group.private((0.0, 0)));
        group.each((&mut own, &mut best), |item, (own, best)| {
            *own = x.get(item.column()).copied().unwrap_or(0.0);
            *best = (*own, item.index());
        });
        let (_, at) =
            group.reduce(&best, |first, second| if second.0 > first.0 { second } else { first });
        *summary = [
            group.broadcast(&own, at),
            group.reduce(&own, f32::max),
            group.reduce(&own, |a, b| a + b),
            summary[3] + 1.0,
        ];
        summary[3] += group.scan(&mut own, 0.5, |a, b| a + b);
        group.each((before, &own), |_, (before, own)| *before = *own);
    }

    let (queue, x) = (queue(), Vec::from_iter((0..120u8).map(|at| f32::from(at).sin())));
    let (mut before, mut summaries) = (vec![0.0; 120], [[2.0; 4]; 3]);
    let (mut device_before, mut device_summaries) =
        (queue.upload(&before)?, queue.upload(&summaries)?);
    together::launch(&queue, &queue.upload(&x)?, &mut device_before, &mut device_summaries)?;
    for (group, summary) in Group::all([1, 3]).zip(&mut summaries) {
        together(group, &x, Tile::new(group, &mut before, [1, 120]), summary);
    }
    assert_same(&queue.download(&device_before)?, &before);
    assert_same(&queue.download(&device_summaries)?, &summaries);
    assert!(
        (before[49] - 0.5 - x[..49].iter().sum::<f32>()).abs() < 1e-4
            && summaries[1][0] == summaries[1][1]
    );
    Ok(())
}

#[test]
fn local_atomics_count_for_their_group() -> Result<()> {
    #[kernel]
    fn histogram(group: Group<1, 16>, x: &[u8], totals: &[AtomicU32]) {
        let counts = group.atomics::<AtomicU32, 16>();
        group.each((), |item, ()| {
            for at in (item.column()..x.len()).step_by(16 * group.count()) {
                counts[usize::from(x[at] / 16)].fetch_add(1, Relaxed);
            }
        });
        group.each((), |item, ()| {
            _ = totals[item.index()].fetch_add(counts[item.index()].load(Relaxed), Relaxed)
        });
    }

    let queue = queue();
    let mut totals = queue.zeros(16)?;
    histogram::launch(
        &queue,
        3,
        &queue.upload(&Vec::from_iter((0..=255).chain(0..20)))?,
        &mut totals,
    )?;
    assert_eq!(queue.download(&totals)?, [[32, 20].as_slice(), &[16; 14]].concat());
    Ok(())
}

#[test]
fn a_failure_ends_the_loops_that_would_wait_for_its_item() -> Result<()> {
    #[kernel]
    fn settle(group: Group<1, 8>, x: &[u32], rounds: &mut u32) {
        let mut left = group.private(3u32);
        while group.reduce(&left, u32::max) > 0 {
            group.each(&mut left, |item, left| *left = left.saturating_sub(x[item.index()]));
            *rounds += 1;
        }
    }

    let queue = queue();
    let mut rounds = queue.zeros(2)?;
    settle::launch(&queue, &queue.upload(&[1; 8])?, &mut rounds)?;
    assert_eq!(queue.download(&rounds)?, [3, 3]);
    settle::launch(&queue, &queue.upload(&[1; 7])?, &mut rounds)?;
    assert_refused(queue.finish(), "the index 7");
    Ok(())
}

#[test]
fn what_a_device_has_no_room_for_is_refused_with_the_figures() -> Result<()> {
    #[kernel]
    fn large<const ITEMS: usize, const LEN: usize>(group: Group<1, ITEMS>, first: &mut f32) {
        *first = group.local_array::<f32, 1, LEN>(1.0)[*first as usize];
    }

    #[kernel]
    fn uneven(group: Group<1, 6>, mut to: Tile<u8>) {
        group.each(to.deal(const { Deal::<1, 1>::striped().across(4) }), |_, _| {});
    }

    let queue = queue();
    assert_refused(
        large::launch::<8, 4_000_000>(&queue, &mut queue.zeros(1)?),
        "16000000 bytes of local memory",
    );
    assert_refused(large::launch::<2048, 1>(&queue, &mut queue.zeros(1)?), "1,024 work items");
    assert_refused(uneven::launch(&queue, &mut queue.zeros(6)?), "does not divide");
    Ok(())
}

#[test]
fn items_pass_elements_through_their_tile() -> Result<()> {
    #[kernel]
    fn mix(group: Group<1, 8>, x: &[u32], mut tile: Tile<u32, 1, 16>) {
        for factor in x {
            group.each(tile.blocked::<2>(), |_, part| part[0] += part[1] * factor);
            group.each(tile.striped::<2>(), |_, part| part[1] ^= part[0]);
        }
    }

    let (queue, mut cells) = (queue(), Vec::from_iter(0..40));
    let (x, mut device_cells) = (queue.upload(&[3, 5])?, queue.upload(&cells)?);
    // That word would let a compiler move the tile's accesses across the barriers.
    let source = mix::with(&x, &mut device_cells).source(&queue)?;
    assert!(source.contains("restrict x") && !source.contains("restrict tile"), "{source}");
    mix::launch(&queue, &x, &mut device_cells)?;
    Group::all([1, 3]).for_each(|group| mix(group, &[3, 5], Tile::new(group, &mut cells, [1, 40])));
    assert_eq!(queue.download(&device_cells)?, cells);
    Ok(())
}

#[test]
fn a_failure_ends_the_counted_loops_that_would_not_end_in_a_lifetime() -> Result<()> {
    #[kernel]
    fn settle(group: Group<1, 4>, x: &[u64], rounds: &mut u64) {
        let mut left = group.private(u64::MAX);
        group.each(&mut left, |item, left| *left = x[item.index()]);
        for round in 0..group.broadcast(&left, 3) {
            *rounds = (*rounds * 3) ^ round;
        }
        let start = *rounds;
        group.each(&mut left, |_, left| *left = (0..*left).fold(start, |all, at| (all * 5) ^ at));
        *rounds = group.broadcast(&left, 3);
    }

    let (queue, mut expected) = (queue(), 0);
    let mut rounds = queue.zeros(1)?;
    settle::launch(&queue, &queue.upload(&[1, 2, 3, 4])?, &mut rounds)?;
    Group::all([1, 1]).for_each(|group| settle(group, &[1, 2, 3, 4], &mut expected));
    assert_eq!(queue.download(&rounds)?, [expected]);
    settle::launch(&queue, &queue.upload(&[1; 3])?, &mut rounds)?;
    assert_refused(queue.finish(), "the index 3");
    Ok(())
}
