//! Kernels whose work items are independent.

use anyhow::Result;
use cl_kernel::{List, grid};
use cl_safe::{Arg, Format, bytemuck};

use crate::Bench;
use crate::kernels::{blur, gather, mandelbrot, nbody, saxpy, search, sparse, stencil};
use crate::timing::{ensure_close, floats, medians, report};

/// Times one kernel both ways. The arguments of each name its output `$output`.
macro_rules! compare {
    ($bench:ident, $kernel:ident $size:expr, $group:expr, $len:expr, |$output:ident| [$($in_c:expr),*], ($($in_rust:expr),*)) => {{
        let mut in_c = $bench.unchecked(stringify!($kernel), $size, $group)?;
        let $output = &mut $bench.queue.zeros($len)?;
        $bench.show(&$kernel::with($($in_rust),*))?;
        $bench.compare(
            stringify!($kernel),
            $len,
            |$output| in_c.launch($bench, &[$(cl_safe::Arg::from($in_c)),*]),
            |$output| $kernel::launch(&$bench.queue, $($in_rust),*),
        )?
    }};
}
pub(crate) use compare;

pub(crate) fn run(bench: &Bench) -> Result<()> {
    let (queue, mut random) = (&bench.queue, fastrand::Rng::with_seed(1));
    let (len, side, count) =
        if bench.is_gpu { (1 << 26, 8192, 1 << 16) } else { (1 << 22, 2048, 1 << 11) };
    let (line, plane) = ([256, 1], if bench.is_gpu { [32, 8] } else { [64, 4] });
    let (x, n, sides) = (queue.upload(&floats(len))?, len as i32, side as i32);
    let mut indices = |count: usize, end: usize| {
        queue.upload(&Vec::from_iter((0..count).map(|_| random.u32(..end as u32))))
    };
    let (at, rows) = (indices(len, len / 16)?, len / 16);
    let starts = queue
        .upload(&Vec::from_iter((0..=rows as u32).map(|row| (16 * row).saturating_sub(row % 7))))?;
    let bodies = queue
        .upload(&bytemuck::pod_collect_to_vec::<_, cl_safe::types::Float4>(&floats(4 * count)))?;
    let (half, step) = (side / 2, 5.0 / side as f32);
    let ratios = [
        compare!(bench, saxpy [len, 1], line, len, |y| [&3f32, &x, y, &n], (3.0, &x, y)),
        compare!(bench, gather [len, 1], line, len, |to| [&x, &at, to, &n], (&x, &at, to)),
        compare!(bench, stencil [side; 2], plane, len, |to| [&x, to, &sides, &sides], (grid(&x, [side; 2]), grid(to, [side; 2]))),
        compare!(bench, nbody [count, 1], line, count, |force| [&bodies, force, &(count as i32)], (&bodies, force)),
        compare!(bench, sparse [rows, 1], line, rows, |y| [&starts, &at, &x, &x, y, &(rows as i32)], (&starts, &at, &x, &x, y)),
        compare!(bench, mandelbrot [half; 2], plane, half * half, |rounds| [&step, rounds, &(sides / 2), &(sides / 2)], (step, grid(rounds, [half; 2]))),
        time_search(bench, if bench.is_gpu { len } else { len / 16 })?,
        time_blur(bench, if bench.is_gpu { half } else { half / 4 }, plane)?,
    ];
    let mean = ratios.iter().product::<f64>().powf(1.0 / ratios.len() as f64);
    bench.judge("geometric mean", mean, if bench.is_gpu { 1.03 } else { 1.2 });
    if bench.is_gpu {
        bench.judge("worst", ratios.into_iter().fold(0.0, f64::max), 1.1);
    }
    Ok(())
}

fn time_search(bench: &Bench, len: usize) -> Result<f64> {
    let (queue, below) = (&bench.queue, u32::MAX / len as u32 * 100);
    let (mut list, mut found, mut count) =
        (List::new(queue, 1000)?, queue.zeros::<u32>(1000)?, queue.zeros::<u32>(1)?);
    let mut in_c = bench.unchecked("search", [len, 1], [256, 1])?;
    bench.show(&search::with(len, 7, below, &mut list))?;
    let times = medians(&mut [
        &mut |repeats| {
            bench.repeat(repeats, || {
                queue.fill(&mut count, 0)?;
                in_c.launch(
                    bench,
                    &[
                        Arg::from(&7u32),
                        (&below).into(),
                        (&mut found).into(),
                        (&mut count).into(),
                        (&(len as u32)).into(),
                    ],
                )
            })
        },
        &mut |repeats| {
            bench.repeat(repeats, || {
                list.clear(queue).and_then(|()| search::launch(queue, len, 7, below, &mut list))
            })
        },
    ])?;
    let mut results = [
        queue.download(found.slice(..queue.download(&count)?[0] as usize)?)?,
        list.download(queue)?,
    ];
    results.iter_mut().for_each(|found| found.sort_unstable());
    anyhow::ensure!(results[0] == results[1] && !results[0].is_empty(), "the searches differ");
    Ok(report("search", &times))
}

fn time_blur(bench: &Bench, side: usize, group: [usize; 2]) -> Result<f64> {
    let (queue, format, sides) = (&bench.queue, Format::<[u8; 4]>::normalized(), side as i32);
    let from = queue.upload_image(format, [side; 2], bytemuck::cast_slice(&floats(side * side)))?;
    let [mut first, mut second] =
        [queue.blank_image(format, [side; 2])?, queue.blank_image(format, [side; 2])?];
    let mut in_c = bench.unchecked("blur", [side; 2], group)?;
    bench.show(&blur::with(&from, &mut second))?;
    let times = medians(&mut [
        &mut |repeats| {
            bench.repeat(repeats, || {
                in_c.launch(
                    bench,
                    &[Arg::from(&from), (&mut first).into(), (&sides).into(), (&sides).into()],
                )
            })
        },
        &mut |repeats| bench.repeat(repeats, || blur::launch(queue, &from, &mut second)),
    ])?;
    ensure_close(
        "blur",
        queue.download(&first)?.as_flattened(),
        queue.download(&second)?.as_flattened(),
    )?;
    Ok(report("blur", &times))
}
