//! Kernels with local memory.

use anyhow::{Result, ensure};
use cl_kernel::grid;
use cl_safe::bytemuck;

use crate::Bench;
use crate::items::compare;
use crate::kernels::{histogram, tiled_nbody, tiled_stencil, transpose};
use crate::timing::{floats, medians};

pub(crate) fn run(bench: &Bench) -> Result<()> {
    let queue = &bench.queue;
    let (side, count) = if bench.is_gpu { (8192, 1 << 16) } else { (1024, 1 << 11) };
    let (len, sides, groups) =
        (side * side, side as i32, 8 * queue.device().max_compute_units()? as usize);
    let host = floats(len);
    let (x, words) = (
        queue.upload(&host)?,
        queue.upload(&Vec::from_iter(std::iter::repeat_with(|| fastrand::u32(..)).take(len)))?,
    );
    let bodies = queue
        .upload(&bytemuck::pod_collect_to_vec::<_, cl_safe::types::Float4>(&floats(4 * count)))?;
    let ratios = [
        compare!(bench, tiled_nbody [count, 1], [256, 1], count, |force| [&bodies, force, &(count as i32)], (&bodies, force)),
        compare!(bench, tiled_stencil [side; 2], [32, 16], len, |to| [&x, to, &sides, &sides], (grid(&x, [side; 2]), grid(to, [side; 2]))),
        compare!(bench, histogram [256 * groups, 1], [256, 1], 256, |totals| [&words, totals, &(len as i32)], (groups, &words, totals)),
    ];

    let (mut copy, mut to) = (queue.zeros(len)?, queue.zeros(len)?);
    bench.show(&transpose::with(grid(&x, [side; 2]), grid(&mut to, [side; 2])))?;
    let times = medians(&mut [
        &mut |repeats| bench.repeat(repeats, || queue.copy(&x, &mut copy).map(drop)),
        &mut |repeats| {
            bench.repeat(repeats, || {
                transpose::launch(queue, grid(&x, [side; 2]), grid(&mut to, [side; 2]))
            })
        },
    ])?;
    ensure!(
        queue
            .download(&to)?
            .iter()
            .zip(0..)
            .all(|(found, at)| *found == host[at % side * side + at / side]),
        "the transpose is wrong"
    );
    println!("{:23} copy {:9.1} µs   Rust {:9.1} µs", "transpose", times[0] * 1e6, times[1] * 1e6);
    if bench.is_gpu {
        bench.judge("worst against C", ratios.into_iter().fold(0.0, f64::max), 1.05);
        bench.judge("the transpose's rate over a copy's", times[0] / times[1], -0.9);
    }
    Ok(())
}
