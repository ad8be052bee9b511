//! The kernels in Rust. `unchecked.cl` has the same ones in OpenCL C.

#![forbid(unsafe_code)]

use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::Relaxed;

use cl_kernel::{
    Append, Deal, Float, Grid, Group, Image, Item, Pixel, Sampler, Tile, device, kernel,
};
use cl_safe::types::Float4;

#[kernel]
pub(crate) fn saxpy(a: f32, x: &f32, y: &mut f32) {
    *y = a.mul_add(*x, *y);
}

#[kernel]
pub(crate) fn gather(from: &[f32], at: &u32, to: &mut f32) {
    *to = from[*at as usize];
}

#[kernel]
pub(crate) fn stencil(item: Item<2>, from: &Grid<f32, 2>, to: &mut f32) {
    let [y, x] = item.position();
    *to = if x == 0 || y == 0 || x + 1 == from.columns() || y + 1 == from.rows() {
        from[[y, x]]
    } else {
        0.25 * (from[[y - 1, x]] + from[[y, x - 1]] + from[[y, x + 1]] + from[[y + 1, x]])
    };
}

/// Adds the pull of `other`, whose mass is its fourth number.
#[device]
fn pull(own: Float4, other: Float4, sum: [f32; 3]) -> [f32; 3] {
    let [x, y, z] = [other[0] - own[0], other[1] - own[1], other[2] - own[2]];
    let inverse = x.mul_add(x, y.mul_add(y, z.mul_add(z, 0.01))).rsqrt();
    let strength = other[3] * inverse * inverse * inverse;
    [x.mul_add(strength, sum[0]), y.mul_add(strength, sum[1]), z.mul_add(strength, sum[2])]
}

#[kernel]
pub(crate) fn nbody(item: Item, bodies: &[Float4], force: &mut f32) {
    let (own, mut sum) = (bodies[item.index()], [0.0; 3]);
    for other in bodies {
        sum = pull(own, *other, sum);
    }
    *force = sum[0] + sum[1] + sum[2];
}

#[kernel]
pub(crate) fn sparse(
    item: Item,
    starts: &[u32],
    columns: &[u32],
    values: &[f32],
    x: &[f32],
    y: &mut f32,
) {
    let (start, end) = (starts[item.index()] as usize, starts[item.index() + 1] as usize);
    let mut sum = 0.0;
    for (column, value) in columns[start..end].iter().zip(&values[start..end]) {
        sum = value.mul_add(x[*column as usize], sum);
    }
    *y = sum;
}

#[kernel]
pub(crate) fn mandelbrot(item: Item<2>, step: f32, rounds: &mut u32) {
    let (real, imaginary) =
        ((item.column() as f32).mul_add(step, -2.0), (item.row() as f32).mul_add(step, -1.25));
    let (mut x, mut y, mut round) = (0f32, 0f32, 0);
    while round < 256 && x.mul_add(x, y * y) <= 4.0 {
        (x, y) = (x.mul_add(x, y.mul_add(-y, real)), (x + x).mul_add(y, imaginary));
        round += 1;
    }
    *rounds = round;
}

#[kernel]
pub(crate) fn search(item: Item, seed: u32, below: u32, found: &Append<u32>) {
    let mut state = [item.index() as u32, seed, 0x6170_7865, 0x3320_646E];
    for _ in 0..16 {
        for (half, distance) in [16, 12, 8, 7].iter().enumerate() {
            let (to, with) = (half % 2 * 2, 3 - half % 2 * 2);
            state[to] = state[to].wrapping_add(state[to + 1]);
            state[with] = (state[with] ^ state[to]).rotate_left(*distance);
        }
    }
    if state[0] < below {
        found.push(item.index() as u32);
    }
}

#[kernel]
pub(crate) fn blur(item: Item<2>, from: &Image<f32>, to: &mut Pixel<f32>) {
    const EDGE: Sampler = Sampler::new();
    let mut sum = Float4::splat(0.0);
    for down in -2..=2 {
        for right in -2..=2 {
            sum += from.sample(
                EDGE,
                [(item.column() as i32 + right) as f32, (item.row() as i32 + down) as f32],
            );
        }
    }
    to.set(sum * 0.04);
}

#[kernel]
pub(crate) fn transpose(group: Group<16, 16>, from: &Grid<f32, 2>, mut to: Tile<f32, 64, 64>) {
    const RUNS: Deal<4, 4> = Deal::in_runs([1, 4]);
    // The extra column keeps the items that read one column out of each other's memory banks.
    let mut tile = group.local_array::<f32, 64, 65>(0.0);
    group.each(tile.deal(RUNS), |item, part| {
        for (index, run) in part.iter_mut().enumerate() {
            let [row, column] = item.position(RUNS, [index, 0]);
            *run = from.run([64 * group.column() + row, 64 * group.row() + column], 0.0);
        }
    });
    group.each(to.deal(RUNS), |item, part| {
        for (index, run) in part.iter_mut().enumerate() {
            let [row, column] = item.position(RUNS, [index, 0]);
            *run = std::array::from_fn(|step| tile[[column + step, row]]);
        }
    });
}

#[kernel]
pub(crate) fn tiled_nbody(group: Group<1, 256>, bodies: &[Float4], force: Tile<f32>) {
    let none = Float4::splat(0.0);
    let (mut near, mut own, mut sum) =
        (group.local(none), group.private(none), group.private([0.0; 3]));
    group.each(&mut own, |item, own| *own = bodies.get(item.column()).copied().unwrap_or(none));
    for start in (0..bodies.len()).step_by(256) {
        group.each(&mut near, |item, near| {
            *near = bodies.get(start + item.index()).copied().unwrap_or(none)
        });
        group.each((&own, &mut sum), |_, (own, sum)| {
            for other in 0..256 {
                *sum = pull(*own, near[other], *sum);
            }
        });
    }
    group.each((force, &sum), |_, (force, sum)| *force = sum[0] + sum[1] + sum[2]);
}

#[kernel]
pub(crate) fn tiled_stencil(group: Group<16, 32>, from: &Grid<f32, 2>, to: Tile<f32>) {
    let mut near = group.local_array::<f32, 22, 38>(0.0);
    group.each(near.striped::<2>(), |item, part| {
        *part = std::array::from_fn(|turn| {
            let at = 512 * turn + item.index();
            let [row, column] = [16 * group.row() + at / 38, 32 * group.column() + at % 38];
            from.get([row.wrapping_sub(3), column.wrapping_sub(3)]).unwrap_or(0.0)
        });
    });
    group.each(to, |item, to| {
        let mut sum = 0.0;
        for y in 0..7 {
            for x in 0..7 {
                sum += near[[item.y() + y, item.x() + x]];
            }
        }
        *to = sum;
    });
}

#[kernel]
pub(crate) fn histogram(group: Group<1, 256>, words: &[u32], totals: &[AtomicU32]) {
    let counts = group.atomics::<AtomicU32, 256>();
    group.each((), |item, ()| {
        for at in (item.column()..words.len()).step_by(256 * group.count()) {
            for shift in [0, 8, 16, 24] {
                counts[(words[at] >> shift & 255) as usize].fetch_add(1, Relaxed);
            }
        }
    });
    group.each((), |item, ()| {
        _ = totals[item.index()].fetch_add(counts[item.index()].load(Relaxed), Relaxed)
    });
}
