//! A kernel in Rust, for `check-install`'s crate, which has `cl-safe` under the name `opencl`.

#![forbid(unsafe_code)]

#[cl_kernel::kernel]
fn saxpy(a: f32, x: &f32, y: &mut f32) {
    *y += a * x;
}

fn main() -> opencl::Result<()> {
    let queue = opencl::Queue::best()?;
    let (x, mut y) = (queue.upload(&[1.0, 2.0])?, queue.upload(&[10.0, 20.0])?);
    saxpy::launch(&queue, 3.0, &x, &mut y)?;
    assert_eq!(queue.download(&y)?, [13.0, 26.0]);
    Ok(())
}
