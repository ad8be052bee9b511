//! A matrix product in tiles, and the shapes of tile that are worth trying.

#![forbid(unsafe_code)]

use cl_kernel::{Deal, Grid, Group, Launch, Tile, grid, kernel};
use cl_safe::{Buffer, Queue, Tuner, Tuning};

/// `N` runs of four factors.
type Runs<const N: usize> = [[f32; 4]; N];

/// A group of `Y` by `X` work items computes a tile of `M` by `N`, so each item has `R` by `C` results.
/// It goes through the factors `K` at a time. To load those, each item takes `A` runs of `a` and `B` of `b`.
#[kernel]
fn product<
    const Y: usize,
    const X: usize,
    const R: usize,
    const C: usize,
    const M: usize,
    const N: usize,
    const K: usize,
    const A: usize,
    const B: usize,
    const PITCH: usize,
>(
    group: Group<Y, X>,
    a: &Grid<f32, 2>,
    b: &Grid<f32, 2>,
    mut c: Tile<f32, M, N>,
) {
    // `left` holds its part of `a` transposed, so that both factors are read along rows.
    let mut left = group.local_array::<f32, K, PITCH>(0.0);
    let mut right = group.local_array::<f32, K, N>(0.0);
    let down = const { Deal::<4, A>::in_runs([4, 1]).across(Y * X * 4 / K).transposed() };
    let along = const { Deal::<B, 4>::in_runs([1, 4]).across(N / 4) };
    let results = const { Deal::<R, C>::in_runs([4, 4]) };
    let (mut sums, mut next) =
        (group.private([[0.0; C]; R]), group.private(([[0.0; 4]; A], [[0.0; 4]; B])));
    let fetch = |start: usize, next: &mut cl_kernel::Private<(Runs<A>, Runs<B>), Y, X>| {
        group.each(next, |item, next| {
            for run in 0..A {
                let [k, row] = item.position(down, [0, run]);
                next.0[run] = a.run([M * group.row() + row, start + k], 0.0);
            }
            for run in 0..B {
                let [k, column] = item.position(along, [run, 0]);
                next.1[run] = b.run([start + k, N * group.column() + column], 0.0);
            }
        });
    };
    fetch(0, &mut next);
    for start in (0..a.columns()).step_by(K) {
        group.each((left.deal(down), right.deal(along), &next), |_, (left, right, next)| {
            #[allow(clippy::needless_range_loop, reason = "`k` is also a column of `next`")]
            for k in 0..4 {
                left[k] = std::array::from_fn(|run| next.0[run][k]);
            }
            *right = next.1;
        });
        // The next factors are on their way while these are multiplied.
        if start + K < a.columns() {
            fetch(start + K, &mut next);
        }
        group.each(&mut sums, |item, sums| {
            for k in 0..K {
                                // The compiler loads each run of four only once.
                let at = |i: usize, j: usize| item.position(results, [i / 4 * 4, j / 4 * 4]);
                let left: [f32; R] = std::array::from_fn(|i| left.run::<4>([k, at(i, 0)[0]])[i % 4]);
                let right: [f32; C] = std::array::from_fn(|j| right.run::<4>([k, at(0, j)[1]])[j % 4]);
                for i in 0..R {
                    for j in 0..C {
                        sums[i][j] = left[i].mul_add(right[j], sums[i][j]);
                    }
                }
}
        });
    }
    group.each((c.deal(results), &sums), |_, (c, sums)| *c = *sums);
}

type Candidate =
    for<'a> fn([usize; 3], &'a Buffer<f32>, &'a Buffer<f32>, &'a mut Buffer<f32>) -> Launch<'a>;

/// Takes the group, each item's results and the depth, from which the other numbers follow.
macro_rules! candidates {
    ($($y:literal x $x:literal, $r:literal x $c:literal, $k:literal;)*) => {
        [$((concat!($y, " x ", $x, " items, ", $r, " x ", $c, " each, ", $k, " deep"), |[m, k, n], a, b, c| {
            const M: usize = $y * $r;
            const N: usize = $x * $c;
            product::with::<$y, $x, $r, $c, M, N, $k, { M * $k / (4 * $y * $x) }, { N * $k / (4 * $y * $x) }, { M + 4 }>(grid(a, [m, k]), grid(b, [k, n]), grid(c, [m, n]))
        })),*]
    };
}

pub(crate) const CANDIDATES: [(&str, Candidate); 12] = candidates! {
    8 x 8, 4 x 4, 8;
    8 x 8, 4 x 4, 32;
    8 x 16, 4 x 4, 32;
    16 x 16, 4 x 4, 16;
    8 x 16, 8 x 4, 16;
    16 x 16, 8 x 4, 16;
    8 x 16, 8 x 8, 16;
    16 x 16, 8 x 8, 8;
    16 x 16, 8 x 8, 16;
    8 x 16, 16 x 8, 8;
    8 x 16, 16 x 8, 16;
    16 x 16, 16 x 8, 8;
};

/// Lists the ways to multiply an `m` by `k` and a `k` by `n` matrix.
pub(crate) fn tuning<'a>(
    tuner: &'a Tuner,
    queue: &'a Queue,
    shape: [usize; 3],
    a: &'a Buffer<f32>,
    b: &'a Buffer<f32>,
) -> Tuning<'a, f32> {
    let mut tuning = tuner.tuning(queue, include_str!("product.rs"), &shape);
    for (name, launch) in CANDIDATES {
        tuning.candidate(name, move |c| launch(shape, a, b, c).launch(queue));
    }
    tuning
}
