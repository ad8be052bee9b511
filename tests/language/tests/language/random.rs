//! Seeded random kernels leave the same memory as on the host, and fail where the host panics.

#![allow(unused, arithmetic_overflow, unconditional_panic, clippy::all)]

use std::cell::Cell;
use std::panic::{self, AssertUnwindSafe};
use std::sync::Once;
use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::Relaxed;

use cl_kernel::{Deal, Group, Item, Tile, grid, kernel};
use cl_safe::{ErrorKind, Result};
use fastrand::Rng;

use crate::{assert_same, queue};

thread_local! {
    /// While this is set, a panic only leaves its line here.
    static PANIC_LINE: Cell<Option<u32>> = const { Cell::new(None) };
}

/// Returns the line at which `call` panics, if it does. That is 0 for one inside std.
fn panic_line(call: impl FnOnce()) -> Option<u32> {
    static HOOK: Once = Once::new();
    HOOK.call_once(|| {
        let usual = panic::take_hook();
        panic::set_hook(Box::new(move |info| match (PANIC_LINE.get(), info.location()) {
            (Some(_), Some(at)) => {
                PANIC_LINE.set(Some(if at.file().ends_with("random.rs") { at.line() } else { 0 }))
            }
            _ => usual(info),
        }));
    });
    PANIC_LINE.set(Some(0));
    let has_panicked = panic::catch_unwind(AssertUnwindSafe(call)).is_err();
    PANIC_LINE.take().filter(|_| has_panicked)
}

/// Returns the work item and the line of a launch's failure.
fn failure(result: Result<()>) -> Option<(Vec<u64>, u32)> {
    result.err().map(|error| match error.kind() {
        ErrorKind::KernelPanic { item, line, .. } => (item.clone(), *line),
        _ => panic!("{error}"),
    })
}

fn numbers(random: &mut Rng, len: usize) -> Vec<u32> {
    Vec::from_iter((0..len).map(|_| random.u32(..) >> random.u32(..32)))
}

/// The lengths change from launch to launch, so that a build is used again only where its proof holds.
macro_rules! item_tests {
    ($($name:ident)*) => {mod items { use super::*; $(
        #[test]
        fn $name() -> Result<()> {
            let (queue, mut random) = (queue(), Rng::with_seed(1));
            for (count, len, width, d) in [(5, 40, 9, -2), (70, 70, 3, 0), (33, 6, 1, 3)] {
                let (k, x, mut rows, mut sums) = (random.u32(..50), numbers(&mut random, len), numbers(&mut random, count * width), numbers(&mut random, count));
                let (mut device_rows, mut device_sums) = (queue.upload(&rows)?, queue.upload(&sums)?);
                super::$name::launch(&queue, k, d, &queue.upload(&x)?, grid(&mut device_rows, [count, width]), &mut device_sums)?;
                let each = Item::all([count]).zip(rows.chunks_mut(width)).zip(&mut sums);
                let lines = Vec::from_iter(each.map(|((item, row), sum)| panic_line(|| super::$name(item, k, d, &x, row, sum))));
                match failure(queue.finish()) {
                    Some((item, line)) => assert!([Some(line), Some(0)].contains(&lines[item[0] as usize]), "{item:?} fails at {line}: {lines:?}"),
                    None => assert_eq!(lines, vec![None; count]),
                }
                assert_same(&queue.download(&device_sums)?, &sums);
                assert_same(&queue.download(&device_rows)?, &rows);
            }
            Ok(())
        }
    )*}};
}

/// After a failure, a group goes on where the host's stops, so only the other groups are compared.
macro_rules! group_tests {
    ($($name:ident [$rows:literal, $columns:literal])*) => {mod groups { use super::*; $(
        #[test]
        fn $name() -> Result<()> {
            let (queue, mut random) = (queue(), Rng::with_seed(2));
            for (shape, len, d) in [([2 * $rows, 4 * $columns], 60, -1), ([$rows + 1, 4 * $columns + 3], 7, 2)] {
                let groups = [usize::div_ceil(shape[0], $rows), usize::div_ceil(shape[1], 2 * $columns)];
                let (k, x) = (random.u32(..50), numbers(&mut random, len));
                let (mut cells, mut totals) = (numbers(&mut random, shape[0] * shape[1]), numbers(&mut random, groups[0] * groups[1]));
                let (mut device_cells, mut device_totals) = (queue.upload(&cells)?, queue.upload(&totals)?);
                super::$name::launch(&queue, k, d, &queue.upload(&x)?, grid(&mut device_cells, shape), &mut device_totals)?;
                let each = Group::all(groups).zip(&mut totals);
                let lines = Vec::from_iter(each.map(|(group, total)| panic_line(|| super::$name(group, k, d, &x, Tile::new(group, &mut cells, shape), total))));
                assert_eq!(failure(queue.finish()).is_some(), lines.iter().any(Option::is_some), "{lines:?}");
                let sound = |all: Vec<u32>, group_of: &dyn Fn(usize) -> usize| Vec::from_iter(all.into_iter().enumerate().filter(|(at, _)| lines[group_of(*at)].is_none()));
                let group_of = |at: usize| at / shape[1] / $rows * groups[1] + at % shape[1] / (2 * $columns);
                assert_same(&sound(queue.download(&device_totals)?, &|at| at), &sound(totals, &|at| at));
                assert_same(&sound(queue.download(&device_cells)?, &group_of), &sound(cells, &group_of));
            }
            Ok(())
        }
    )*}};
}

include!(concat!(env!("OUT_DIR"), "/random.rs"));
