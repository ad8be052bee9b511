//! A thousand small launches and one wait, beside direct calls of the C API.

use std::ptr::{from_ref, null, null_mut};

use anyhow::{Result, ensure};
use cl_safe::raw::cl_mem;

use crate::Bench;
use crate::kernels::{gather, saxpy};
use crate::timing::{floats, medians, report};

const LAUNCHES: usize = 1000;
const LEN: usize = 1024;

/// Sets the first argument, two buffers and the length, and launches, a thousand times.
fn in_c<T>(
    bench: &Bench,
    name: &str,
    first: T,
    buffers: [cl_mem; 2],
) -> Result<impl FnMut(usize) -> Result<()>> {
    let (kernel, queue) = (bench.program.kernel::<cl_safe::Dynamic>(name)?, bench.queue.as_raw());
    let (core, len) = (bench.queue.context().platform().core(), LEN as i32);
    // SAFETY: the arguments are the kernel's, its buffers have `LEN` elements, and nothing else uses them.
    Ok(move |repeats| unsafe {
        for _ in 0..repeats {
            let mut status = 0;
            for _ in 0..LAUNCHES {
                status |= core.clSetKernelArg(
                    kernel.as_raw(),
                    0,
                    size_of::<T>(),
                    from_ref(&first).cast(),
                )?;
                status |= core.clSetKernelArg(
                    kernel.as_raw(),
                    1,
                    size_of::<cl_mem>(),
                    from_ref(&buffers[0]).cast(),
                )?;
                status |= core.clSetKernelArg(
                    kernel.as_raw(),
                    2,
                    size_of::<cl_mem>(),
                    from_ref(&buffers[1]).cast(),
                )?;
                status |= core.clSetKernelArg(kernel.as_raw(), 3, 4, from_ref(&len).cast())?;
                status |= core.clEnqueueNDRangeKernel(
                    queue,
                    kernel.as_raw(),
                    1,
                    null(),
                    &LEN,
                    &64,
                    0,
                    null(),
                    null_mut(),
                )?;
            }
            ensure!(status | core.clFinish(queue)? == 0, "a call has failed");
        }
        Ok(())
    })
}

pub(crate) fn run(bench: &Bench) -> Result<()> {
    let queue = &bench.queue;
    let (x, at) =
        (queue.upload(&floats(LEN))?, queue.upload(&Vec::from_iter((0..LEN as u32).rev()))?);
    let (theirs, mut ours) = (queue.zeros::<f32>(LEN)?, queue.zeros(LEN)?);
    queue.finish()?;
    let times = medians(&mut [
        &mut in_c(bench, "saxpy", 0f32, [x.as_raw(), theirs.as_raw()])?,
        &mut |repeats| {
            (0..repeats).try_for_each(|_| {
                bench.repeat(LAUNCHES, || saxpy::launch(queue, 0.0, &x, &mut ours))
            })
        },
    ])?;
    let proved = report("1,000 saxpy", &times);
    let times = medians(&mut [
        &mut in_c(bench, "gather", x.as_raw(), [at.as_raw(), theirs.as_raw()])?,
        &mut |repeats| {
            (0..repeats).try_for_each(|_| {
                bench.repeat(LAUNCHES, || gather::launch(queue, &x, &at, &mut ours))
            })
        },
    ])?;
    let checked = report("1,000 gather", &times);
    ensure!(queue.download(&ours)? == queue.download(&theirs)?, "the results differ");
    if bench.is_gpu {
        bench.judge("launches of a kernel that cannot fail", proved, 1.05);
        bench.judge("launches of a kernel that can", checked, 1.05);
    }
    Ok(())
}
