//! Computes `y = a * x + y` on the best device, or on the one that `CL_DEVICE` names.

use cl_safe::{Buffer, Queue};

const SOURCE: &str = "
    kernel void saxpy(float a, global const float *x, global float *y) {
        size_t i = get_global_id(0);
        y[i] += a * x[i];
    }";

fn main() -> cl_safe::Result<()> {
    let queue = Queue::best()?;
    let program = queue.context().build(SOURCE)?;
    let mut saxpy = program.kernel::<(f32, &Buffer<f32>, &mut Buffer<f32>)>("saxpy")?;
    let x = queue.upload(&[1.0; 1024])?;
    let mut y = queue.upload(&[2.0; 1024])?;
    // SAFETY: the kernel touches one element per work item, and both buffers hold 1024.
    unsafe { saxpy.launch(&queue, 1024, (3.0, &x, &mut y))? };
    assert_eq!(queue.download(&y)?, [5.0; 1024]);
    println!("saxpy is right for 1024 elements on {}", queue.device());
    Ok(())
}
