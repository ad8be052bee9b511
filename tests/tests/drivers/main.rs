//! The libraries on a real driver. `scripts/test` runs this once for each.

mod devices;
mod kernels;
mod keys;
mod tracing;
mod transfers;

use cl_safe::{Buffer, Kernel, Queue};

const SOURCE: &str = "
    kernel void saxpy(float a, global const float *x, global float *y) {
        size_t i = get_global_id(0);
        y[i] += a * x[i];
    }";

type Saxpy = Kernel<(f32, &'static Buffer<f32>, &'static mut Buffer<f32>)>;

fn queue() -> Queue {
    Queue::new(&cl_tests::device()).unwrap()
}

fn saxpy(queue: &Queue) -> Saxpy {
    queue.context().build(SOURCE).unwrap().kernel("saxpy").unwrap()
}

/// Runs the first program, and checks its result.
fn assert_computes(queue: &Queue) {
    let x = queue.upload(&[1.0, 2.0, 3.0, 4.0]).unwrap();
    let mut y = queue.upload(&[0.5; 4]).unwrap();
    // SAFETY: the kernel touches one element per work item, and both buffers hold 4.
    unsafe { saxpy(queue).launch(queue, 4, (2.0, &x, &mut y)).unwrap() };
    assert_eq!(queue.download(&y).unwrap(), [2.5, 4.5, 6.5, 8.5]);
}
