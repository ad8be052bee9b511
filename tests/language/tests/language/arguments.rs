//! Each kind of parameter, and the arguments that a launch refuses.

use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicI32, AtomicU32, AtomicU64};

use cl_kernel::{Append, AtomicF32, Grid, Item, List, grid, kernel};
use cl_safe::types::Float2;
use cl_safe::{BufferOptions, ErrorKind, Result, SvmKind};
use cl_tests::Driver;

use crate::{assert_refused, has, queue};

#[kernel]
fn saxpy(a: f32, x: &f32, y: &mut f32) {
    *y += a * x;
}

#[kernel]
fn shift(item: Item<3>, from: &Grid<u32, 3>, to: &mut u32) {
    let ([layer, row, column], [_, rows, _]) = (item.position(), item.shape());
    let next = from.get([layer + 1, row, column.wrapping_sub(1)]).unwrap_or(7);
    *to = from[[layer, rows - 1 - item.row(), item.column()]]
        + 1000 * next
        + (item.index() + item.count() + item.layer()) as u32;
}

#[test]
fn every_length_works_and_leaves_its_neighbours() -> Result<()> {
    let queue = queue();
    for len in [0, 1, 63, 64, 257, 1025] {
        let (x, mut y) = (queue.upload(&vec![1.0; len + 1])?, queue.upload(&vec![2.0; len + 4])?);
        saxpy::launch(&queue, 3.0, x.slice(1..)?, y.slice_mut(3..3 + len)?)?;
        assert_eq!(queue.download(&y)?, [vec![2.0; 3], vec![5.0; len], vec![2.0]].concat());
    }
    Ok(())
}

#[test]
fn grids_of_three_axes_agree_with_the_host() -> Result<()> {
    let queue = queue();
    for shape in [[2, 3, 5], [3, 9, 70], [0, 4, 4], [1, 1, 1]] {
        let numbers = Vec::from_iter(0..shape.iter().product::<usize>() as u32);
        let (mut to, mut expected, host) =
            (queue.zeros(numbers.len())?, numbers.clone(), Grid::new(&*numbers, shape));
        shift::launch(&queue, grid(&queue.upload(&numbers)?, shape), grid(&mut to, shape))?;
        Item::all(shape).zip(&mut expected).for_each(|(item, to)| shift(item, &host, to));
        assert_eq!(queue.download(&to)?, expected);
    }
    Ok(())
}

#[test]
fn a_launch_that_no_driver_takes_at_once_comes_in_parts() -> Result<()> {
    #[kernel]
    fn corners(item: Item<2>, found: &Append<[u64; 2]>) {
        let [rows, columns] = item.shape();
        if (item.row() == 0 || item.row() == rows - 1) && item.column() == columns - 1 {
            found.push([item.row() as u64, item.index() as u64]);
        }
    }

    let queue = queue();
    let shapes: &[[usize; 2]] = if Driver::under_test() == Driver::Nvidia {
        &[[70_000, 1], [2, 5 << 30], [600_000, 9_000]]
    } else {
        &[[70_000, 1]]
    };
    for &[rows, columns] in shapes {
        let mut found = List::new(&queue, 4)?;
        corners::with([rows, columns], &mut found)
            .work_group([1, columns.min(256)])
            .start(&queue)?
            .wait()?;
        let mut found = found.download(&queue)?;
        found.sort_unstable();
        assert_eq!(
            found,
            [[0, columns - 1], [rows - 1, rows * columns - 1]]
                .map(|pair| pair.map(|number| number as u64))
        );
    }
    Ok(())
}

#[test]
fn any_value_is_an_argument() -> Result<()> {
    #[kernel]
    fn values(
        flag: bool,
        at: usize,
        (low, high): (i8, u64),
        weights: [f32; 20],
        maybe: Option<Float2>,
        to: &mut f32,
    ) {
        *to = if flag { weights[at] } else { f32::from(low) + high as f32 }
            + maybe.map_or(0.5, |pair| pair[1]);
    }

    let (queue, weights) = (queue(), std::array::from_fn(|at| at as f32));
    let mut to = queue.zeros(2)?;
    values::launch(&queue, true, 19, (0, 0), weights, None, to.slice_mut(..1)?)?;
    values::launch(
        &queue,
        false,
        99,
        (-3, 10),
        weights,
        Some(Float2::new([1.0, 2.0])),
        to.slice_mut(1..)?,
    )?;
    assert_eq!(queue.download(&to)?, [19.5, 9.0]);
    Ok(())
}

#[test]
fn atomics_lose_no_update() -> Result<()> {
    #[kernel]
    fn tally(x: &u32, counts: &[AtomicU32], extremes: &[AtomicI32], floats: &[AtomicF32]) {
        counts[*x as usize % 3].fetch_add(2, Relaxed);
        counts[0].fetch_sub(1, Relaxed);
        counts[3].fetch_or(1 << (*x % 4), Relaxed);
        counts[4].fetch_xor(*x, Relaxed);
        let mut seen = counts[5].load(Relaxed);
        while let Err(found) = counts[5].compare_exchange(seen, seen + *x, Relaxed, Relaxed) {
            seen = found;
        }
        counts[6].store(9, Relaxed);
        extremes[0].fetch_min(-(*x as i32), Relaxed);
        extremes[1].fetch_max(*x as i32, Relaxed);
        floats[0].fetch_add(0.5, Relaxed);
        floats[1].fetch_sub(*x as f32, Relaxed);
        floats[2].fetch_max(*x as f32, Relaxed);
    }

    #[kernel]
    fn long(total: &[AtomicU64]) {
        total[0].fetch_add(1 << 32, Relaxed);
    }

    let queue = queue();
    let (mut counts, mut extremes, mut floats) =
        (queue.zeros(7)?, queue.zeros(2)?, queue.zeros(3)?);
    tally::launch(
        &queue,
        &queue.upload(&Vec::from_iter(0..101))?,
        &mut counts,
        &mut extremes,
        &mut floats,
    )?;
    assert_eq!(queue.download(&counts)?, [68u32.wrapping_sub(101), 68, 66, 15, 100, 5050, 9]);
    assert_eq!(
        (queue.download(&extremes)?, queue.download(&floats)?),
        (vec![-100, 100], vec![50.5, -5050.0, 100.0])
    );
    let mut total = queue.zeros(1)?;
    match long::launch(&queue, 5, &mut total) {
        Err(error) => {
            assert!(error.is_unsupported() && !has("cl_khr_int64_extended_atomics"), "{error}")
        }
        Ok(()) => assert_eq!(queue.download(&total)?, [5 << 32]),
    }
    Ok(())
}

#[test]
fn a_full_list_is_reported_and_keeps_what_fits() -> Result<()> {
    #[kernel]
    fn odd(x: &u32, found: &Append<u32>) {
        if x % 2 == 1 {
            found.push(*x);
        }
    }

    let queue = queue();
    let (x, mut found) = (queue.upload(&Vec::from_iter(0..8))?, List::new(&queue, 6)?);
    odd::launch(&queue, &x, &mut found)?;
    assert_eq!(found.download(&queue)?.iter().sum::<u32>(), 16);
    odd::launch(&queue, &x, &mut found)?;
    assert_refused(found.download(&queue), "the list is full, with its 6 elements");
    assert_eq!(found.download(&queue)?.iter().filter(|number| *number % 2 == 1).count(), 6);
    found.clear(&queue)?;
    assert_eq!(found.download(&queue)?, [0u32; 0]);
    Ok(())
}

#[test]
fn lengths_and_shapes_that_disagree_are_refused() -> Result<()> {
    #[kernel]
    fn rows(row: &mut [u32]) {
        row.fill(1);
    }

    let queue = queue();
    let error = saxpy::launch(&queue, 1.0, &queue.zeros(3)?, &mut queue.zeros(4)?).unwrap_err();
    assert!(matches!(error.kind(), ErrorKind::LengthMismatch { from: 3, to: 4, .. }), "{error}");
    assert_refused(
        saxpy::launch(
            &queue,
            1.0,
            grid(&queue.zeros(6)?, [2, 3]),
            grid(&mut queue.zeros(6)?, [3, 2]),
        ),
        "`y` is for a launch of [3, 2], and `x`",
    );
    let (from, mut to) = (queue.zeros(8)?, queue.zeros(8)?);
    assert_refused(
        shift::launch(&queue, grid(&from, [2, 2, 3]), grid(&mut to, [2; 3])),
        "`from` has 8 elements, which is not the shape [2, 2, 3]",
    );
    assert_refused(
        shift::launch(&queue, grid(&from, [2, 1 << 63, 4]), grid(&mut to, [2; 3])),
        "not the shape",
    );
    assert_refused(shift::launch(&queue, grid(&from, [2; 3]), &mut to), "its items have 3 axes");
    assert_refused(
        shift::with(grid(&from, [2; 3]), grid(&mut to, [2; 3]))
            .work_group([1 << 20, 1, 1])
            .launch(&queue),
        "work items in a group",
    );
    assert_refused(rows::launch(&queue, &mut to), "give it with `grid`");
    assert_eq!(queue.download(&to)?, [0; 8]);
    Ok(())
}

#[test]
fn memory_is_used_only_as_its_options_allow() -> Result<()> {
    let queue = queue();
    let (mut read_only, write_only) = (
        queue.zeros_in(BufferOptions::new().kernels_read_only(), 2)?,
        queue.zeros_in(BufferOptions::new().kernels_write_only(), 2)?,
    );
    assert_refused(saxpy::launch(&queue, 1.0, &queue.zeros(2)?, &mut read_only), "may only read");
    assert_refused(saxpy::launch(&queue, 1.0, &write_only, &mut queue.zeros(2)?), "may only write");
    match queue.upload_in(SvmKind::Coarse, &[1.0, 2.0, 3.0]) {
        Err(error) => assert!(error.is_unsupported(), "{error}"),
        Ok(mut svm) => {
            saxpy::launch(&queue, 2.0, &queue.upload(&[5.0, 6.0])?, svm.slice_mut(1..)?)?;
            assert_eq!(queue.download(&svm)?, [1.0, 12.0, 15.0]);
        }
    }
    Ok(())
}

#[test]
fn too_much_private_memory_is_refused_with_the_figures() -> Result<()> {
    #[kernel]
    fn scratch<const N: usize>(x: &mut u32) {
        let mut table = [1; N];
        table[*x as usize] = 5;
        *x = table[*x as usize / 2] + table[N - 1];
    }

    let queue = queue();
    let mut x = queue.upload(&[0, 3999])?;
    assert_refused(
        scratch::launch::<5000>(&queue, &mut x),
        "20000 bytes of variables for each work item",
    );
    scratch::launch::<4000>(&queue, &mut x)?;
    assert_eq!(queue.download(&x)?, [6, 6]);
    Ok(())
}

#[test]
fn atomics_need_memory_that_kernels_may_write() -> Result<()> {
    #[kernel]
    fn peek(counts: &[AtomicU32], y: &mut u32) {
        *y = counts[0].load(Relaxed);
    }

    let queue = queue();
    let mut counts = queue.zeros_in(BufferOptions::new().kernels_read_only(), 1)?;
    assert_refused(peek::launch(&queue, &mut counts, &mut queue.zeros(1)?), "may only read");
    Ok(())
}

#[test]
fn one_launch_on_two_queues_runs_in_turn() -> Result<()> {
    let queues = [queue(), queue()];
    let (x, mut y) = (queues[0].upload(&[1.0; 500])?, queues[0].zeros(500)?);
    let launch = saxpy::with(1.0, &x, &mut y);
    queues.iter().cycle().take(20).try_for_each(|queue| launch.launch(queue))?;
    drop(launch);
    assert_eq!(queues[0].download(&y)?, [20.0; 500]);
    Ok(())
}

#[test]
fn parts_of_one_buffer_are_an_input_and_an_output() -> Result<()> {
    let queue = queue();
    let len = queue.zeros::<f32>(1)?.sub_buffer_step()?;
    let mut all = queue.upload(&Vec::from_iter((0..2 * len).map(|at| at as f32)))?;
    let [x, mut y] = all.split([0..len, len..2 * len])?.try_into().unwrap();
    saxpy::launch(&queue, 2.0, &x, &mut y)?;
    drop((x, y));
    let expected = (0..len).chain((0..len).map(|at| 3 * at + len)).map(|at| at as f32);
    assert_eq!(queue.download(&all)?, Vec::from_iter(expected));
    Ok(())
}
