//! Multiplies square matrices with the shape of tile that is fastest on this device: `matmul [SIDE]`.
//! The tuner keeps its choice in the user's cache folder, so a second run starts at once.

#![forbid(unsafe_code)]

mod product;

use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use cl_safe::{Queue, Tuner};

fn main() -> Result<()> {
    let side: usize = std::env::args().nth(1).map_or(Ok(40), |text| text.parse())?;
    // Small whole numbers make every sum exact.
    let matrix = |period| Vec::from_iter((0..side * side).map(|at| (at % period) as f32));
    let (left, right) = (matrix(7), matrix(11));

    let queue = Queue::best()?;
    let (a, b, mut c) = (queue.upload(&left)?, queue.upload(&right)?, queue.zeros(side * side)?);
    // Each candidate has to be built, and a small product does not repay many builds.
    let budget = Duration::from_secs(if side < 256 { 2 } else { 60 });
    let tuner = Tuner::for_user()?.budget(budget).on_progress(|trial| eprintln!("{trial}"));
    let mut fastest = product::tuning(&tuner, &queue, [side; 3], &a, &b).pick(&c)?;
    println!("{fastest}");

    // The first run of a remembered choice builds it, so the second is the one to time.
    fastest.run(&mut c)?;
    queue.finish()?;
    let start = Instant::now();
    fastest.run(&mut c)?;
    queue.finish()?;
    let time = start.elapsed();

    // Checking at most 64 rows keeps the host's part short for large matrices.
    let product = queue.download(&c)?;
    for row in (0..side).step_by(side / 64 + 1) {
        for column in 0..side {
            let expected: f32 =
                (0..side).map(|k| left[row * side + k] * right[k * side + column]).sum();
            ensure!(product[row * side + column] == expected, "[{row}, {column}] is wrong");
        }
    }
    println!("{side} x {side} took {time:.1?} on {}", queue.device());
    Ok(())
}
