//! Multiplies square matrices tile by tile, and times the kernel.

use cl_safe::{Buffer, BuildOptions, Queue, QueueOptions, WorkSize};

const SOURCE: &str = "
    kernel void multiply(global const float *a, global const float *b, global float *c) {
        local float left[TILE][TILE], right[TILE][TILE];
        size_t n = get_global_size(0), column = get_global_id(0), row = get_global_id(1);
        size_t x = get_local_id(0), y = get_local_id(1);
        float sum = 0;
        for (size_t start = 0; start < n; start += TILE) {
            left[y][x] = a[row * n + start + x];
            right[y][x] = b[(start + y) * n + column];
            barrier(CLK_LOCAL_MEM_FENCE);
            for (int k = 0; k < TILE; k++) sum += left[y][k] * right[k][x];
            barrier(CLK_LOCAL_MEM_FENCE);
        }
        c[row * n + column] = sum;
    }";

const N: usize = 128;
const TILE: usize = 16;

fn main() -> cl_safe::Result<()> {
    let queue = Queue::best_with(QueueOptions::new().profiling())?;
    let program = queue.context().build_with(SOURCE, BuildOptions::new().define("TILE", TILE))?;
    let mut multiply =
        program.kernel::<(&Buffer<f32>, &Buffer<f32>, &mut Buffer<f32>)>("multiply")?;

    // Small whole numbers make every sum exact.
    let [a, b] = [7, 11].map(|period| Vec::from_iter((0..N * N).map(|at| (at % period) as f32)));
    let (left, right, mut product) = (queue.upload(&a)?, queue.upload(&b)?, queue.zeros(N * N)?);
    let range = WorkSize::new([N, N]).local([TILE, TILE]);
    // SAFETY: each matrix has N by N elements, and the work-groups are the tiles.
    let run = unsafe { multiply.start(&queue, range, (&left, &right, &mut product))? };

    let expected = |at: usize| (0..N).map(|k| a[at / N * N + k] * b[k * N + at % N]).sum::<f32>();
    assert_eq!(queue.download(&product)?, Vec::from_iter((0..N * N).map(expected)));
    println!("{N} x {N} took {:?} on {}", run.duration()?, queue.device());
    Ok(())
}
