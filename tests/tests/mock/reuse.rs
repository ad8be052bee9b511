//! The dropped buffers that a queue keeps: how many, until when, and what they show.

use cl_safe::*;
use cl_tests::mock::{self, Allocation, Faults, Object};

use crate::support::{add, assert_fails, sibling};

fn keeping(queue: &Queue, bytes: usize) -> Result<Queue> {
    queue.context().queue_with(queue.device(), QueueOptions::new().spare_memory(bytes))
}

/// A card, and one whose driver gets NVIDIA's treatment.
fn platforms() -> [Object; 2] {
    ["Mock", "NVIDIA CUDA"].map(|name| Object::platform(name).with_device(Object::card("Card")))
}

/// Leaves `queue` a spare of `len` sevens, which a kernel has yet to write.
fn drop_in_use(queue: &Queue, len: usize) -> Result<MemoryId> {
    let mut buffer = queue.zeros(len)?;
    add(queue, &mut buffer, 7).map(|()| buffer.id())
}

#[test]
fn a_dropped_buffer_serves_the_next_of_its_size_with_none_of_its_content() {
    mock::run(|queue, driver| {
        let id = queue.upload(&[7u8; 100])?.id();
        let zeros = queue.zeros::<u32>(25)?;
        assert_eq!((zeros.id(), queue.download(&zeros)?), (id, vec![0; 25]));
        drop(zeros);
        let other_size = queue.zeros::<u8>(99)?;
        let uploaded = queue.upload(&[1u16; 50])?;
        assert_eq!((uploaded.id(), queue.download(&uploaded)?), (id, vec![1; 50]));
        assert_eq!((other_size.id() == id, driver.count("clCreateBuffer")), (false, 2));
        Ok(())
    });
}

#[test]
fn a_queue_keeps_the_newest_within_its_bytes_and_a_count() {
    mock::run(|queue, driver| {
        let in_use = || driver.memory_in_use(queue.device());
        for (limit, sizes, kept) in [
            (250, vec![100, 101, 102], 203),
            (250, vec![100, 251], 100),
            (0, vec![1], 0),
            (1 << 20, (1..=100).collect(), (37..=100).sum()),
        ] {
            let queue = keeping(queue, limit)?;
            sizes.into_iter().try_for_each(|size| queue.zeros::<u8>(size).map(drop))?;
            assert_eq!(in_use(), kept);
        }
        Ok(())
    });
}

#[test]
fn spares_are_freed_on_request_and_with_their_queue() {
    mock::run(|queue, driver| {
        let (other, in_use) = (sibling(queue)?, || driver.memory_in_use(queue.device()));
        drop_in_use(&other, 25)?;
        other.release_spare_memory();
        assert_eq!((in_use(), driver.pending()), (0, 0));

        let outlives_its_queue = other.zeros::<u8>(10)?;
        drop((other.zeros::<u8>(100)?, other));
        assert_eq!(in_use(), 10);
        drop(outlives_its_queue);
        assert_eq!(in_use(), 0);
        Ok(())
    });
}

#[test]
fn every_queues_spares_are_given_back_when_the_device_runs_out() {
    for allocation in [Allocation::Eager, Allocation::Lazy] {
        let small = Object::card("Card").with_memory_limit(100, allocation);
        mock::run_on(small.on_platform(), |queue, driver| {
            let other = keeping(queue, 100)?;
            drop_in_use(&other, 10)?;
            let large = queue.zeros::<u8>(80)?;
            assert_eq!(driver.memory_in_use(queue.device()), large.len());
            assert_fails(queue.zeros::<u8>(30), "out of memory");
            drop(large);
            queue.release_spare_memory();

            drop_in_use(&other, 10)?;
            let mut uploaded = queue.upload(&[1; 20])?;
            add(queue, &mut uploaded, 1)?;
            assert_eq!(queue.download(&uploaded)?, [2; 20]);
            Ok(())
        });
    }
}

#[test]
fn a_buffer_is_not_handed_out_while_a_command_uses_it() {
    mock::run(|queue, _| {
        let (other, gate) = (sibling(queue)?, queue.context().user_event()?);
        let (mut running, mut held) = (queue.zeros(4)?, queue.zeros(4)?);
        add(&other, &mut running, 7)?;
        add(&other.after(&[&gate])?, &mut held, 7)?;
        drop((running, held));
        let fresh = [queue.zeros::<u32>(4)?, queue.upload(&[0; 4])?];
        gate.complete()?;
        other.finish()?;
        assert_eq!([queue.download(&fresh[0])?, queue.download(&fresh[1])?], [[0; 4]; 2]);
        Ok(())
    });
}

#[test]
fn a_busy_queue_zeroes_a_spare_behind_its_commands_without_waiting() {
    for (platform, len) in
        [4, 10_000].into_iter().flat_map(|len| platforms().map(|platform| (platform, len)))
    {
        mock::run_on(platform, |queue, driver| {
            let id = drop_in_use(queue, len)?;
            let (zeros, calls) = driver.calls_in(|| queue.zeros::<u32>(len));
            assert!(
                !calls.iter().any(|function| ["clWaitForEvents", "clFinish"].contains(function)),
                "{calls:?}"
            );
            let zeros = zeros?;
            assert_eq!((zeros.id(), queue.download(&zeros)?), (id, vec![0; len]));
            Ok(())
        });
    }
}

#[test]
fn old_content_stays_hidden_when_the_zeroing_fails() {
    for platform in platforms() {
        mock::run_on(platform, |queue, driver| {
            let (old, mut busy) = (queue.upload(&[7u32; 4])?, queue.zeros(1)?);
            add(queue, &mut busy, 1)?;
            drop(old);
            let failing_devices = vec![queue.device().clone()];
            driver.play(Faults { failing_devices, ..Faults::default() });
            assert!(queue.download(&queue.zeros::<u32>(4)?).is_err());
            _ = queue.finish();
            driver.play(Faults::default());
            let fresh = [queue.zeros::<u32>(4)?, queue.zeros(4)?];
            assert_eq!([queue.download(&fresh[0])?, queue.download(&fresh[1])?], [[0; 4]; 2]);
            Ok(())
        });
    }
}

#[test]
fn a_buffer_whose_handle_other_code_may_have_is_not_kept() {
    mock::run(|queue, driver| {
        assert!(!queue.zeros::<u8>(100)?.as_raw().is_null());
        assert_eq!(driver.memory_in_use(queue.device()), 0);
        Ok(())
    });
}

#[test]
fn reads_of_every_size_share_one_pinned_landing_on_nvidia() {
    let [_, nvidia] = platforms();
    mock::run_on(nvidia, |queue, driver| {
        let data: Vec<u32> = (0..700_000).collect();
        let buffer = queue.upload(&data)?;
        queue.download(&buffer)?;
        for range in [1..20_000, 3..262_147, 5..262_150, 7..700_000] {
            let (pinned, buffers) = (driver.traffic().pinned, driver.count("clCreateBuffer"));
            assert!(queue.download(buffer.slice(range.clone())?)? == data[range.clone()]);
            assert_eq!(driver.traffic().pinned - pinned, 4 * range.len());
            assert_eq!(driver.count("clCreateBuffer"), buffers);
        }
        Ok(())
    });
}

#[test]
fn a_launch_on_a_copy_never_sees_old_content_when_that_copy_is_refused() {
    mock::run(|queue, driver| {
        let program = queue.context().build("kernel void add(global uint *to, uint n) {}")?;
        let mut add = program.kernel::<(ViewMut<u32>, u32)>("add")?;
        for calls_before_failure in (0..40).map(Some) {
            let (mut buffer, gate) = (queue.upload(&[1u32; 5])?, queue.context().user_event()?);
            drop(queue.upload(&[7u32; 4])?);
            // SAFETY: the slice has an element for each work item.
            unsafe { add.launch(&queue.after(&[&gate])?, 4, (buffer.slice_mut(1..)?, 1))? };
            driver.play(Faults { calls_before_failure, ..Faults::default() });
            _ = gate.complete();
            driver.play(Faults::default());
            _ = queue.finish();
            assert!(matches!(queue.download(&buffer)?[1], 1 | 2));
            queue.release_spare_memory();
        }
        Ok(())
    });
}

#[test]
fn a_recorded_buffer_does_not_come_back_as_another() {
    mock::run(|queue, _| {
        let mut recorded = queue.zeros::<u32>(4)?;
        let mut commands = queue.record_commands(|to| to.fill(&mut recorded, 7))?;
        drop(recorded);
        assert!(commands.replay(&[(&mut queue.zeros::<u32>(4)?).into()]).is_err());
        Ok(())
    });
}

#[test]
fn a_refused_svm_allocation_is_tried_again_only_on_nvidia() {
    for (platform, is_retried) in platforms().into_iter().zip([false, true]) {
        mock::run_on(platform, |queue, driver| {
            let outcomes = (0..10).map(Some).filter_map(|calls_before_failure| {
                driver.play(Faults { calls_before_failure, ..Faults::default() });
                let is_ok = queue.zeros_in::<u8, _>(SvmKind::Coarse, 1).is_ok();
                (driver.failed_call() == Some("clSVMAlloc")).then_some(is_ok)
            });
            let outcomes: Vec<_> = outcomes.collect();
            assert!(outcomes.contains(&is_retried) && !outcomes.contains(&!is_retried));
            driver.play(Faults::default());
            Ok(())
        });
    }
}

#[test]
fn a_recycled_buffer_follows_the_commands_of_its_last_user_without_a_wait() {
    mock::run(|queue, driver| {
        let id = drop_in_use(queue, 25)?;
        let waits = || driver.count("clFinish") + driver.count("clWaitForEvents");
        let (before, recycled) = (waits(), queue.recycled::<u32>(25)?);
        assert_eq!((recycled.id(), waits()), (id, before));
        assert_eq!(queue.download(&recycled)?, [7; 25]);
        assert_eq!(queue.download(&queue.recycled::<u32>(25)?)?, [0; 25]);
        Ok(())
    });
}

#[test]
fn memory_that_was_never_written_is_not_recycled() {
    mock::run(|queue, driver| {
        driver.play(Faults::failing("clEnqueueFillBuffer", Status::OUT_OF_RESOURCES));
        assert!(queue.zeros::<u8>(1 << 20).is_err());
        assert!(queue.recycled::<u8>(1 << 20).is_err());
        driver.play(Faults::default());
        assert!(queue.download(&queue.recycled::<u8>(1 << 20)?)? == vec![0; 1 << 20]);
        Ok(())
    });
}
