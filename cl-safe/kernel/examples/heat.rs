//! Lets heat spread from a hot spot in a plate, and draws the plate: `heat [SIDE] [STEPS]`.

#![forbid(unsafe_code)]

use anyhow::{Result, ensure};
use cl_kernel::{Grid, Item, grid, kernel};
use cl_safe::Queue;

#[kernel]
fn flow(item: Item<2>, rate: f32, plate: &Grid<f32, 2>, next: &mut f32) {
    let [y, x] = item.position();
    let here = plate[[y, x]];
    // The edges are insulated: past one, it is as warm as here.
    let at = |y: usize, x: usize| plate.get([y, x]).unwrap_or(here);
    let around = at(y.wrapping_sub(1), x) + at(y + 1, x) + at(y, x.wrapping_sub(1)) + at(y, x + 1);
    *next = here + rate * (around - 4.0 * here);
}

const RATE: f32 = 0.2;

fn main() -> Result<()> {
    let argument = |at, default| std::env::args().nth(at).map_or(Ok(default), |text| text.parse());
    let (side, steps): (usize, usize) = (argument(1, 24)?, argument(2, 20)?);
    ensure!(side > 0, "the side has to be at least 1");
    let shape = [side, side];
    let is_hot = |item: Item<2>| item.position().iter().all(|at| at.abs_diff(side / 3) <= side / 8);
    let mut expected = Vec::from_iter(Item::all(shape).map(|item| 100.0 * f32::from(is_hot(item))));

    let queue = Queue::best()?;
    let (mut plate, mut next) = (queue.upload(&expected)?, queue.zeros(side * side)?);
    for _ in 0..steps {
        flow::launch(&queue, RATE, grid(&plate, shape), grid(&mut next, shape))?;
        std::mem::swap(&mut plate, &mut next);
    }
    let plate = queue.download(&plate)?;

    // A kernel is still a function, so the host can run the same steps.
    for _ in 0..steps {
        let before = Grid::new(expected.clone(), shape);
        Item::all(shape)
            .zip(&mut expected)
            .for_each(|(item, next)| flow(item, RATE, &before, next));
    }
    // A device may take subnormal numbers for zero.
    let is_near = |(found, expected): (&f32, &f32)| (found - expected).abs() < 1e-4;
    ensure!(plate.iter().zip(&expected).all(is_near), "the device and the host disagree");

    let (stride, shade) = (side.div_ceil(32), |heat: &f32| b" .:-=+*#%@"[(heat / 10.5) as usize]);
    for row in plate.chunks(side).step_by(stride) {
        let shades = row.iter().step_by(stride).flat_map(|heat| [char::from(shade(heat)); 2]);
        println!("|{}|", String::from_iter(shades));
    }
    println!("{steps} steps on {} agree with the host", queue.device());
    Ok(())
}
