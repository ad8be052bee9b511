//! An empty buffer works in every call, as an empty slice does.

use cl_safe::*;

use crate::{PROGRAM, queue, run_once, saxpy};

fn assert_usable<S: Storage>(queue: &Queue, mut empty: Buffer<u32, S>) -> Result<()> {
    assert!(empty.is_empty());
    queue.write(&mut empty, &[])?;
    queue.fill(&mut empty, 7)?.wait()?;
    queue.copy_within(&mut empty, .., 0)?.wait()?;
    queue.migrate(&mut empty, Destination::Device)?.wait()?;
    assert!(queue.map(&mut empty)?.is_empty());
    assert!(queue.start_read(&empty, Vec::new()).wait()?.is_empty());
    assert!(queue.download(empty.slice(0..0)?)?.is_empty());
    assert!(empty.slice(..1).is_err() && queue.write(&mut empty, &[1]).is_err());
    // SAFETY: no work item runs.
    unsafe { PROGRAM.kernel::<(&mut Buffer<u32, S>,)>("set")?.start(queue, 0, (&mut empty,))? }
        .wait()?;
    assert!(queue.download(&empty.cast::<u64>()?)?.is_empty());
    Ok(())
}

#[test]
fn every_way_to_make_a_buffer_makes_an_empty_one() -> Result<()> {
    let queue = queue();
    assert_usable(&queue, queue.zeros(0)?)?;
    assert_usable(&queue, queue.upload(&[])?)?;
    assert_usable(&queue, queue.zeros_in(BufferOptions::new().zero_copy(), 0)?)?;
    assert_usable(&queue, queue.upload_in(BufferOptions::new().in_host_memory(), &[])?)?;
    assert_usable(&queue, Pool::new(&queue, 1 << 10)?.take(0)?)?;
    match queue.zeros_in(SvmKind::Coarse, 0) {
        Ok(svm) => assert_usable(&queue, svm)?,
        Err(error) => assert!(error.is_unsupported(), "{error}"),
    }
    Ok(())
}

#[test]
fn empty_buffers_are_copied_and_given_to_kernels_that_run() -> Result<()> {
    let queue = queue();
    let (x, mut y) = (queue.zeros::<f32>(0)?, queue.upload(&[])?);
    queue.copy(&x, &mut y)?.wait()?;
    // SAFETY: no work item runs.
    unsafe { saxpy().launch(&queue, x.len(), (2.0, &x, &mut y))? };
    let source =
        "kernel void count(global const float *x, uint n, global uint *to) { *to = n + 1; }";
    let (program, mut to) = (queue.context().build(source)?, queue.zeros::<u32>(1)?);
    // SAFETY: the kernel writes one element, and never follows the empty buffer.
    unsafe {
        run_once::<(&Buffer<f32>, u32, &mut Buffer<u32>)>(
            &program,
            "count",
            &queue,
            (&x, 0, &mut to),
        )?
    };
    assert_eq!(queue.download(&to)?, [1]);
    Ok(())
}

#[test]
fn a_sub_buffer_may_be_empty_and_start_anywhere() -> Result<()> {
    let queue = queue();
    let mut whole = queue.upload(&[1u32, 2, 3])?;
    for (mut part, len) in whole.split([0..3, 1..1, 3..3])?.into_iter().zip([3, 0, 0]) {
        queue.fill(&mut part, len as u32)?;
        assert_eq!(queue.download(&part)?, vec![3; len]);
    }
    assert_eq!(queue.download(&whole)?, [3; 3]);
    assert!(queue.zeros::<u32>(0)?.sub_buffer(..)?.is_empty());
    Ok(())
}
