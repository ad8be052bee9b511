//! Multiplies matrices with CLBlast, on this library's buffers and queue.
//!
//! On Debian or Ubuntu: `apt install libclblast1`.

use std::ptr::null_mut;

use anyhow::{Context, ensure};
use cl_safe::Queue;
use cl_safe::raw::{cl_command_queue, cl_event, cl_mem};

/// `CLBlastSgemm`: the layout, two transpositions, three sizes, and then `alpha`, A, B, `beta` and
/// C, where a matrix is a buffer, an offset and a row's length.
#[rustfmt::skip]
type Sgemm = unsafe extern "C" fn(
    i32, i32, i32, usize, usize, usize,
    f32, cl_mem, usize, usize, cl_mem, usize, usize, f32, cl_mem, usize, usize,
    *mut cl_command_queue, *mut cl_event,
) -> i32;

const ROW_MAJOR: i32 = 101;
const AS_IT_IS: i32 = 111;
const N: usize = 32;

fn main() -> anyhow::Result<()> {
    // SAFETY: CLBlast is sound to load, is never unloaded, and has this function with this type.
    let sgemm = unsafe {
        let library =
            libloading::Library::new("libclblast.so.1").context("is CLBlast installed?")?;
        *Box::leak(Box::new(library)).get::<Sgemm>(b"CLBlastSgemm")?
    };
    let queue = Queue::best()?;
    let [a, b] = [7, 11].map(|period| Vec::from_iter((0..N * N).map(|at| (at % period) as f32)));
    let (left, right, mut product) =
        (queue.upload(&a)?, queue.upload(&b)?, queue.zeros::<f32>(N * N)?);

    let (x, y, z, mut raw) = (left.as_raw(), right.as_raw(), product.as_raw(), queue.as_raw());
    // SAFETY: each buffer holds N by N numbers, and only the one that is lent with `&mut` is written.
    let status =
        queue.lend(&[(&left).into(), (&right).into(), (&mut product).into()], || unsafe {
            sgemm(
                ROW_MAJOR,
                AS_IT_IS,
                AS_IT_IS,
                N,
                N,
                N,
                1.0,
                x,
                0,
                N,
                y,
                0,
                N,
                0.0,
                z,
                0,
                N,
                &mut raw,
                null_mut(),
            )
        })?;
    ensure!(status == 0, "CLBlast failed with {status}");

    let expected = |at: usize| (0..N).map(|k| a[at / N * N + k] * b[k * N + at % N]).sum::<f32>();
    assert_eq!(queue.download(&product)?, Vec::from_iter((0..N * N).map(expected)));
    println!("CLBlast's product is right on {}", queue.device());
    Ok(())
}
