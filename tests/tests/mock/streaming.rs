//! Staging, the pipeline, the pool and the split, on devices that are small or fail.

use cl_safe::*;
use cl_tests::mock::{self, Allocation, Faults, Object, Traffic};

use crate::support::{
    STAGED, add, assert_fails, crash, forget, pair_with, sibling, staging, survive,
};

fn copy(chunk: Chunk<'_, u32, u32>) -> Result<()> {
    chunk.queue.copy(chunk.input, chunk.output).map(drop)
}

/// Launches a kernel with no event, so that only the queue can know if it `fails`.
fn add_unless(fails: bool, queue: &Queue, to: &mut Buffer<u32>) -> Result<()> {
    let gate = queue.context().user_event()?;
    add(&queue.after(&[&gate])?, to, 1)?;
    if fails { gate.fail(Status::OUT_OF_RESOURCES) } else { gate.complete() }
}

#[test]
fn only_large_ordinary_slices_are_staged_and_the_chunks_are_kept() {
    mock::run(|queue, driver| {
        let (queue, data) = (staging(queue, 2)?, vec![1u8; STAGED]);
        let mut buffer = queue.upload(&data)?;
        let (_, calls) = driver.calls_in(|| queue.write(&mut buffer, &data));
        assert!(!calls.contains(&"clCreateBuffer"));
        queue.write(buffer.slice_mut(1..)?, &data[1..])?;
        staging(&queue, 0)?.write(&mut buffer, &data)?;
        assert_eq!(driver.traffic(), Traffic { pinned: 2 * STAGED, pageable: 2 * STAGED - 1 });

        let writes = driver.count("clEnqueueWriteBuffer");
        queue.write(&mut buffer, &queue.pinned(STAGED)?)?;
        assert_eq!(driver.count("clEnqueueWriteBuffer"), writes + 1);
        Ok(())
    });
}

#[test]
fn staging_leaves_nothing_in_flight_after_an_error_and_does_without_pinned_memory() {
    mock::run(|queue, driver| {
        let (queue, buffer) = (staging(queue, 2)?, queue.zeros::<u8>(STAGED)?);
        driver.play(Faults::failing("clEnqueueMapBuffer", Status::MAP_FAILURE));
        assert_eq!((queue.download(&buffer)?.len(), driver.traffic().pinned), (STAGED, 0));
        driver.play(Faults::failing("clFlush", Status::OUT_OF_RESOURCES));
        assert_fails(queue.download(&buffer).map(drop), "clFlush");
        assert_eq!(driver.pending(), 0);
        driver.play(Faults::default());
        Ok(())
    });
}

#[test]
fn a_pipeline_takes_more_data_than_the_device_holds_through_pinned_memory() {
    let small = Object::card("Card").with_memory_limit(1024, Allocation::Eager);
    mock::run_on(small.on_platform(), |queue, driver| {
        let (input, mut output) = (Vec::from_iter(0..2000), vec![0; 2000]);
        Pipeline::with_chunk_len(queue, 16)?.run(&input, &mut output, copy)?;
        assert_eq!((output, driver.traffic()), (input, Traffic { pinned: 16_000, pageable: 0 }));
        Ok(())
    });
}

#[test]
fn a_pipeline_stops_at_an_error_or_a_panic_and_works_afterwards() {
    mock::run(|queue, driver| {
        let (mut pipeline, mut output) = (Pipeline::with_chunk_len(queue, 1)?, [0; 100]);
        let mut calls = 0;
        let failed = pipeline.run(&[1; 100], &mut output, |chunk| {
            calls += 1;
            chunk.input.slice(..9).map(drop)
        });
        assert_fails(failed, "do not fit");
        survive(|| pipeline.run(&[1; 100], &mut output, |_| crash()));
        assert!(calls <= 8 && driver.pending() == 0);
        pipeline.run(&[2; 100], &mut output, copy)?;
        assert_eq!(output, [2; 100]);
        Ok(())
    });
}

#[test]
fn a_pool_reuses_what_fits_and_keeps_the_newest_within_its_limit() {
    mock::run(|queue, driver| {
        let pool = Pool::new(queue, 250)?;
        let id = queue.upload_in(&pool, &[7u8; 100])?.id();
        assert_eq!(queue.download(&pool.take::<u32>(20)?)?, [0x0707_0707; 20]);
        assert_eq!(queue.download(&queue.zeros_in::<u8, _>(&pool, 99)?)?, [0; 99]);
        assert!(pool.take::<u8>(101)?.id() != id && pool.take::<u8>(60)?.id() != id);
        drop(pool.take::<u8>(251)?);
        assert_eq!((pool.spare_bytes(), driver.memory_in_use(queue.device())), (161, 161));
        let _outlives_the_pool = pool.take::<u8>(60)?;
        drop(pool);
        assert_eq!(driver.memory_in_use(queue.device()), 60);
        Ok(())
    });
}

#[test]
fn a_pool_never_hands_out_memory_that_is_in_use() {
    mock::run(|queue, driver| {
        let (pool, other) = (Pool::new(queue, 100)?, sibling(queue)?);
        let mut buffer = pool.take(1)?;
        add(&other, &mut buffer, 1)?;
        let id = std::convert::identity(buffer).id();
        let mut buffer = pool.take(1)?;
        assert_eq!((buffer.id(), driver.pending()), (id, 0));

        let gate = queue.context().user_event()?;
        add(&other.after(&[&gate])?, &mut buffer, 1)?;
        drop(buffer);
        let fresh = pool.take::<u32>(1)?;
        assert_ne!(fresh.id(), id);
        gate.complete()?;
        assert_eq!(queue.download(&pool.take::<u32>(1)?)?, [2]);
        Ok(())
    });
}

#[test]
fn a_pool_waits_for_a_command_that_a_later_one_has_overtaken_by_failing() {
    for fails_first in [true, false] {
        mock::run(|queue, driver| {
            let (pool, other) = (Pool::new(queue, 100)?, sibling(queue)?);
            let (mut buffer, context) = (pool.take(1)?, queue.context());
            let (slow, doomed) = (context.user_event()?, context.user_event()?);
            add(&queue.after(&[&slow])?, &mut buffer, 1)?;
            other.after(&[&doomed])?.fill(&mut buffer, 9)?;
            let id = buffer.id();
            match fails_first {
                true => drop((doomed, buffer)),
                false => drop((buffer, doomed)),
            }
            let fresh = pool.take::<u32>(1)?;
            assert_ne!(fresh.id(), id);
            slow.complete()?;
            assert_eq!((pool.take::<u32>(1)?.id(), driver.pending()), (id, 0));
            Ok(())
        });
    }
}

#[test]
fn a_pool_leaves_out_a_buffer_whose_map_was_forgotten() {
    let queue = Queue::new(&Object::card("Card").alone()).unwrap();
    let pool = Pool::new(&queue, 100).unwrap();
    forget(queue.map(&mut pool.take::<u8>(1).unwrap()));
    assert_eq!(pool.spare_bytes(), 0);
}

#[test]
fn a_pool_frees_its_spares_when_the_device_runs_out() {
    for allocation in [Allocation::Eager, Allocation::Lazy] {
        let small = Object::card("Card").with_memory_limit(100, allocation);
        mock::run_on(small.on_platform(), |queue, _| {
            let pool = Pool::new(queue, 100)?;
            add(queue, &mut pool.take(10)?, 1)?;
            let _large = pool.take::<u8>(80)?;
            assert_eq!(pool.spare_bytes(), 0);
            assert_fails(pool.take::<u8>(30), "out of memory");
            Ok(())
        });
    }
}

#[test]
fn a_split_names_the_device_and_the_range_that_failed() {
    mock::run_on(pair_with(Object::card("Second")), |queue, driver| {
        let devices = queue.context().devices();
        let mut split = Split::new(devices, |queue| queue.zeros::<u32>(10))?;
        driver.play(Faults { failing_devices: devices[1..].to_vec(), ..Faults::default() });
        let failed = split.run(&mut [0; 10], |buffer, part| {
            part.queue.read(buffer.slice(part.range)?, part.output)
        });
        let error = failed.unwrap_err();
        assert!(error.to_string().starts_with("the part 5..10 failed on Second: "), "{error}");
        assert!(matches!(error.kind(), ErrorKind::PartFailed { .. }) && error.status().is_some());
        assert_fails(Split::new(&[], |_| Ok(())), "at least one device");
        Ok(())
    });
}

#[test]
fn a_split_reports_a_kernel_that_failed_unseen_and_works_afterwards() {
    mock::run(|queue, _| {
        let mut split = Split::new(queue.context().devices(), |queue| queue.zeros::<u32>(2))?;
        let mut round = |fails| {
            split.run(&mut [0; 2], |buffer, part| {
                add_unless(fails, part.queue, buffer)?;
                // Enough for the commands that have completed to be let go of.
                (0..40).try_for_each(|_| part.queue.read(&*buffer, part.output))
            })
        };
        assert_fails(round(true), "the part 0..2 failed on Card: the command `add` failed");
        round(false)
    });
}

#[test]
fn a_pipeline_reports_a_kernel_that_failed_unseen_and_only_in_its_own_run() {
    mock::run(|queue, _| {
        let mut pipeline = Pipeline::<u32, u32>::with_chunk_len(queue, 2)?;
        let mut run = |fails, slice| {
            pipeline.run(&[0; 2], &mut [0; 2], |chunk| {
                add_unless(fails, chunk.queue, chunk.output)?;
                chunk.input.slice(..slice).map(drop)
            })
        };
        assert_fails(run(true, 2), "`add` failed");
        assert_fails(run(true, 3), "do not fit");
        run(false, 2)
    });
}

#[test]
fn a_broadcast_array_that_cannot_fit_is_refused_before_it_is_copied() {
    mock::run(|queue, _| {
        let one = ndarray::arr0(1u64);
        let vast = one.broadcast(usize::MAX / 8).unwrap();
        assert_fails(queue.upload_array(vast), "more than can be addressed");
        assert_fails(queue.write_array(&mut queue.zeros(4)?, vast), "cannot be copied to 4");
        Ok(())
    });
}

#[test]
fn new_memory_waits_for_no_command_and_a_pipeline_for_its_wait_list() {
    mock::run(|queue, driver| {
        let (mut first, gate) = (queue.zeros::<u32>(1)?, queue.context().user_event()?);
        let gated = queue.after(&[&gate])?;
        gated.fill(&mut first, 7)?;
        let made = (queue.zeros::<u8>(1)?, gated.upload_in(SvmKind::Coarse, &[1u8])?);
        let mut pipeline = Pipeline::with_chunk_len(&gated, 1)?;
        assert_eq!(driver.pending(), 0);
        gate.fail(Status::OUT_OF_RESOURCES)?;
        assert_fails(pipeline.run(&[1], &mut [0], copy), "failed with");
        assert_eq!((queue.download(&made.0)?, queue.download(&made.1)?), (vec![0], vec![1]));
        Ok(())
    });
}

#[test]
fn an_error_of_the_users_leaves_a_closure() {
    let failed = scope::<()>(|_| Err(Error::other(std::fmt::Error))).unwrap_err();
    assert!(
        matches!(failed.kind(), ErrorKind::Other { cause, .. } if cause.is::<std::fmt::Error>())
    );
}
