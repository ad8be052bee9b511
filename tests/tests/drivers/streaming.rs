//! Pinned and zero-copy memory, staging, the pipeline, the pool and the split.

use std::sync::Mutex;

use cl_safe::*;
use cl_tests::Driver;

use crate::{SOURCE, Saxpy, assert_refused, lone_queue, queue, queue_with, saxpy};

/// Just past the size at which staging starts, and no multiple of its chunks.
const LARGE: usize = (4 << 20) + 12_345;

fn counting(len: usize) -> Vec<f32> {
    (0..len).map(|at| at as f32).collect()
}

#[test]
fn pinned_memory_starts_zeroed_and_works_in_every_kind_of_transfer() -> Result<()> {
    let queue = queue();
    let mut pinned = queue.pinned::<u32>(3)?;
    assert!(Vec::from_iter(&pinned) == [&0; 3]);
    pinned.copy_from_slice(&[1, 2, 3]);
    let mut buffer = queue.zeros(3)?;
    let mut pinned = queue.start_write(&mut buffer, pinned).wait()?;
    queue.read(buffer.slice(1..)?, &mut pinned[..2])?;
    assert_eq!(*pinned, [2, 3, 3]);
    drop(queue.start_write(&mut buffer, pinned));
    assert_eq!(queue.download(&buffer)?, [2, 3, 3]);
    assert!(queue.pinned::<u32>(0)?.is_empty());
    Ok(())
}

#[test]
fn a_kernel_and_a_map_see_each_other_in_a_buffer_in_host_memory() -> Result<()> {
    let queue = queue();
    for options in [BufferOptions::new().zero_copy(), BufferOptions::new().in_host_memory()] {
        let (x, mut y) = (queue.upload_in(options, &[1.0, 2.0])?, queue.zeros_in(options, 2)?);
        queue.map(&mut y)?[1] = 10.0;
        // SAFETY: both buffers have an element for each work item.
        unsafe { saxpy().launch(&queue, 2, (3.0, &x, &mut y))? };
        assert_eq!(*queue.map(&mut y)?, [3.0, 16.0]);
    }
    Ok(())
}

#[test]
fn a_staged_transfer_comes_after_earlier_commands_and_stays_in_its_range() -> Result<()> {
    let data = counting(LARGE);
    let forced = QueueOptions::new().staging_threads(3);
    let loose = queue_with(forced.clone().out_of_order());
    let loose = Some(loose).filter(|made| !made.as_ref().is_err_and(Error::is_unsupported));
    for made in [Ok(queue()), queue_with(forced)].into_iter().chain(loose) {
        let (queue, other) = (made?, queue());
        let mut buffer = queue.zeros::<f32>(LARGE + 2)?;
        other.fill(&mut buffer, -1.0)?;
        queue.write(buffer.slice_mut(1..=LARGE)?, &data)?;
        let seen = other.download(&buffer)?;
        assert!(seen[1..=LARGE] == data && [seen[0], seen[LARGE + 1]] == [-1.0; 2]);
        other.fill(buffer.slice_mut(LARGE..)?, 7.0)?;
        let seen = queue.download(buffer.slice(1..=LARGE)?)?;
        assert!(seen[..LARGE - 1] == data[..LARGE - 1] && seen[LARGE - 1] == 7.0);
    }
    Ok(())
}

#[test]
fn a_staged_transfer_fails_with_the_event_that_it_waits_for() -> Result<()> {
    let (lone, options) = (lone_queue(), QueueOptions::new().staging_threads(2));
    let queue = lone.context().queue_with(lone.device(), options)?;
    let (buffer, gate) = (queue.zeros::<f32>(LARGE)?, queue.context().user_event()?);
    let gated = queue.after(&[&gate])?;
    let reader = std::thread::spawn(move || gated.download(&buffer).map(drop));
    drop(gate);
    assert!(reader.join().unwrap().is_err());
    Ok(())
}

/// Queues `output = 2 * input` for a chunk.
fn double(kernel: &mut Saxpy, chunk: Chunk<'_, f32, f32>) -> Result<()> {
    chunk.queue.fill(&mut *chunk.output, 0.0)?;
    // SAFETY: both buffers have an element for each work item.
    unsafe { kernel.launch(chunk.queue, chunk.range.len(), (2.0, chunk.input, chunk.output)) }
}

#[test]
fn a_pipeline_gives_each_chunk_once_whatever_the_length_and_the_memory() -> Result<()> {
    let (queue, mut kernel) = (queue(), saxpy());
    let mut pipeline = Pipeline::with_chunk_len(&queue, 64)?;
    let mut pinned = [queue.pinned(1000)?, queue.pinned(1000)?];
    for (len, pins) in [(0, 0), (1, 0), (64, 1), (65, 2), (1000, 0), (1000, 3)] {
        let ([from, to], mut ordinary) = (&mut pinned, [counting(len), vec![-1.0; len]]);
        let [input, output] = &mut ordinary;
        from[..len].copy_from_slice(input);
        let input = if pins & 1 == 0 { &input[..] } else { &from[..len] };
        let output = if pins & 2 == 0 { &mut output[..] } else { &mut to[..len] };
        let mut seen = Vec::new();
        pipeline.run(input, output, |chunk| {
            seen.extend(chunk.range.clone());
            double(&mut kernel, chunk)
        })?;
        seen.sort_unstable();
        assert!(seen.into_iter().eq(0..len));
        assert!(output.iter().copied().eq(input.iter().map(|x| 2.0 * x)));
    }
    assert_refused(pipeline.run(&[0.0; 2], &mut [0.0; 3], |_| Ok(())), "same length");
    assert_refused(Pipeline::<f32, f32>::with_chunk_len(&queue, 0), "empty");
    Ok(())
}

#[test]
fn a_pool_hands_a_buffer_out_again_only_after_its_commands() -> Result<()> {
    let (queue, other) = (queue(), queue());
    let (pool, x) = (Pool::new(&queue, 1 << 20)?, queue.upload(&[1.0; 4096])?);
    let mut first = pool.take::<f32>(4096)?;
    // SAFETY: both buffers have an element for each work item.
    let launch = unsafe { saxpy().start(&other, 4096, (5.0, &x, &mut first))? };
    let id = first.id();
    drop(first);
    // Another test's user event may be open, which makes the pool take new memory, not wait.
    let second = pool.take::<f32>(4096)?;
    let is_reused = second.id() == id;
    assert!(!is_reused || launch.has_ended()?);
    assert_eq!(queue.download(&second)?, [if is_reused { 5.0 } else { 0.0 }; 4096]);
    assert_refused(lone_queue().zeros_in::<u8, _>(&pool, 1), "another context");
    Ok(())
}

#[test]
fn parts_of_a_split_run_one_kernel_with_and_without_an_offset_at_once() -> Result<()> {
    let device = cl_tests::device();
    // The simulator is slow, and runs one command at a time.
    let len = if Driver::under_test() == Driver::Oclgrind { 256 } else { 1 << 20 };
    let split = Split::new(&[device.clone(), device], |queue| {
        let fold = queue.context().build(SOURCE)?.kernel::<(&mut Buffer<u32>, u32)>("fold")?;
        Ok((fold, queue.zeros::<u32>(len)?))
    });
    let (mut split, mut output) = (split?.step(64), vec![0; len]);
    (0..100).try_for_each(|_| {
        split.run(&mut output, |(fold, x), Part { queue, range, output, .. }| {
            queue.fill(&mut *x, 1)?;
            let items = WorkSize::new([range.len()]).offset([range.start]).local([64]);
            // SAFETY: the buffer is as long as the whole range.
            unsafe { fold.launch(queue, items, (x, 2))? };
            queue.read(x.slice(range)?, output)
        })
    })?;
    assert!(output.iter().all(|value| *value == 33));
    Ok(())
}

#[test]
fn a_split_covers_the_range_on_every_device_there_is() -> Result<()> {
    let device = cl_tests::device();
    let mut devices = device.partition_equally(1).unwrap_or_else(|_| vec![device.clone()]);
    devices.truncate(2);
    devices.extend(Device::all()?);
    let split = Split::new(&devices, |queue| queue.context().build(SOURCE)?.kernel("saxpy"));
    let (mut split, input): (Split<Saxpy>, _) = (split?.step(64), counting(1000));
    for round in 1..4 {
        let (mut output, parts) = (vec![-1.0; 1000], Mutex::new(0));
        split.run(&mut output, |kernel, Part { queue, range, output, .. }| {
            *parts.lock().unwrap() += 1;
            let (x, mut y) = (queue.upload(&input[range])?, queue.zeros(output.len())?);
            // SAFETY: both buffers have an element for each work item.
            unsafe { kernel.launch(queue, x.len(), (round as f32, &x, &mut y))? };
            queue.read(&y, output)
        })?;
        assert!(output.into_iter().eq(input.iter().map(|x| round as f32 * x)));
        assert!(round > 1 || parts.into_inner().unwrap() == devices.len());
    }
    assert!((split.shares().iter().sum::<f64>() - 1.0).abs() < 1e-9);
    Ok(())
}
