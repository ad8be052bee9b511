//! Kernels as people write them, before they have read what the language has.

use cl_kernel::{Grid, Group, Item, Tile, device, grid, kernel};
use cl_safe::Result;
use cl_safe::types::Float3;

use crate::{assert_agrees, assert_refused, queue};

#[test]
fn an_argument_takes_its_type_from_its_parameter() -> Result<()> {
    #[device]
    fn along(direction: Float3, start: f32, steps: u32) -> f32 {
        start + direction.dot(direction) * steps as f32
    }

    #[kernel]
    fn walk(x: &u8, y: &mut f32) {
        let steps = [1u32, 2];
        *y = along([f32::from(*x), 1.0, 2.0].into(), Default::default(), steps.iter().sum())
            + along(Float3::splat(1.0), (*x).into(), 1);
    }
    assert_agrees!(walk, 0..5);
    Ok(())
}

#[test]
#[allow(non_snake_case)]
fn a_variable_can_have_a_capital_as_in_a_formula() -> Result<()> {
    const LAST: u32 = 3;

    #[kernel]
    fn formula(X: &u32, Y: &mut u32) {
        let (M, N) = (*X + 1, 2);
        for K in 0..M {
            let G: u32 = K * N;
            let LAST = K else { continue };
            *Y += [G, M].iter().fold(0, |S, T| 2 * S + T);
        }
    }
    assert_agrees!(formula, 0..6);
    Ok(())
}

#[test]
fn a_row_is_copied_and_changed_in_place() -> Result<()> {
    #[device]
    fn double(number: &mut u32) {
        *number *= 2;
    }

    #[kernel]
    fn rows(item: Item, from: &[u32], to: &mut [u32]) {
        to.copy_from_slice(&from[3 * item.index()..][..3]);
        let mut total = 0;
        to.iter().map(|number| number + 1).for_each(|number| total += number);
        to.iter_mut().enumerate().for_each(|(at, number)| *number += total * at as u32);
        to.iter_mut().for_each(double);
    }

    let queue = queue();
    let (from, mut to) = (queue.upload(&[1, 2, 3, 0, 0, 1])?, queue.zeros(6)?);
    rows::launch(&queue, &from, grid(&mut to, [2, 3]))?;
    assert_eq!(queue.download(&to)?, [2, 22, 42, 0, 8, 18]);
    rows::launch(&queue, &from, grid(&mut to, [1, 6]))?;
    let line = line!() - 12;
    assert_refused(queue.finish(), &format!(":{line}, in the work item 0: the slices of"));
    Ok(())
}

#[test]
fn a_softmax_has_rows_that_are_longer_than_its_tiles() -> Result<()> {
    #[kernel]
    fn softmax(group: Group<1, 8>, x: &Grid<f32, 2>, y: Tile<f32>) {
        let (row, mut own) = (group.row(), group.private(f32::NEG_INFINITY));
        group.each(&mut own, |item, own| {
            for column in (item.index()..x.columns()).step_by(8) {
                *own = own.max(x[[row, column]]);
            }
        });
        let greatest = group.reduce(&own, f32::max);
        let weight = |column: usize| (x[[row, column]] - greatest).exp();
        group.each(&mut own, |item, own| {
            *own = (item.index()..x.columns()).step_by(8).map(weight).sum();
        });
        let total = group.reduce(&own, |a, b| a + b);
        group.each(y, |item, y| *y = weight(item.column()) / total);
    }

    let (queue, x) = (queue(), Vec::from_iter((0..38u8).map(|at| f32::from(at % 5))));
    let mut y = queue.zeros(38)?;
    softmax::launch(&queue, grid(&queue.upload(&x)?, [2, 19]), grid(&mut y, [2, 19]))?;
    for (x, y) in x.chunks(19).zip(queue.download(&y)?.chunks(19)) {
        let total: f32 = x.iter().map(|x| x.exp()).sum();
        assert!(x.iter().zip(y).all(|(x, y)| (x.exp() / total - y).abs() < 1e-5), "{y:?}");
    }
    Ok(())
}
