//! Devices that run out of memory or fail, and drivers that refuse or forget.

use std::ptr::null_mut;
use std::sync::mpsc;

use cl_safe::values::MemFlags;
use cl_safe::*;
use cl_tests::mock::{self, Allocation, Faults, Object, Traffic};

use crate::support::{assert_fails, pair_with};

fn limited(allocation: Allocation) -> Object {
    Object::card("Card").with_memory_limit(100, allocation).on_platform()
}

#[test]
fn a_device_that_is_full_says_so_and_has_room_again_after_a_drop() {
    mock::run_on(limited(Allocation::Eager), |queue, driver| {
        let first = queue.zeros::<u8>(60)?;
        assert_fails(queue.upload(&[0u8; 60]), "a buffer of 60 B: the device is out of memory");
        assert_fails(queue.zeros_in::<u8, _>(SvmKind::Coarse, 60), "out of memory");
        drop(first);
        let _second = queue.zeros::<u8>(70)?;
        assert_eq!(driver.memory_in_use(queue.device()), 70);
        Ok(())
    });
}

#[test]
fn a_lazy_device_fails_at_first_use_and_says_why_to_the_closure() {
    mock::run_on(limited(Allocation::Lazy), |queue, _| {
        let (sender, heard) = mpsc::channel();
        let builder = Context::builder().notify(move |text| sender.send(text.to_owned()).unwrap());
        let queue = builder.build(queue.context().devices())?.queue(queue.device())?;
        let (first, second) = (queue.zeros::<u8>(60)?, queue.upload(&[7u8; 60])?);
        let status = queue.download(&second).unwrap_err().status();
        assert_eq!(status, Some(Status::MEM_OBJECT_ALLOCATION_FAILURE));
        assert_eq!(heard.recv().unwrap(), "out of memory");
        assert_fails(queue.zeros::<u8>(60), "out of memory");
        drop(first);
        assert_eq!(queue.download(&second)?, [7; 60]);
        Ok(())
    });
}

#[test]
fn a_transfer_from_a_mapped_host_buffer_is_pinned_and_takes_no_room_on_the_device() {
    mock::run_on(limited(Allocation::Eager), |queue, driver| {
        let (context, flags) = (queue.context(), MemFlags::ALLOC_HOST_PTR);
        // SAFETY: the mock initialises all memory.
        let mut pinned =
            unsafe { Buffer::<u8>::with_properties(context, 200, flags, &[], null_mut())? };
        let (mut buffer, mut staging) = (queue.zeros(80)?, queue.map(&mut pinned)?);
        staging.fill(3);
        queue.write(&mut buffer, &staging[100..180])?;
        assert_eq!(queue.download(buffer.slice(..2)?)?, [3, 3]);
        assert_eq!(driver.traffic(), Traffic { pinned: 80, pageable: 2 });
        Ok(())
    });
}

#[test]
fn a_device_that_fails_gives_memory_back_and_leaves_the_other_usable() {
    mock::run_on(pair_with(Object::card("Second")), |good, driver| {
        let device = good.context().devices()[1].clone();
        let (bad, mut buffer) = (good.context().queue(&device)?, good.upload(&[1u8, 2])?);
        driver.play(Faults { failing_devices: vec![device], ..Faults::default() });
        let failure = pollster::block_on(bad.start_write(&mut buffer, vec![3, 4])).unwrap_err();
        assert_eq!(failure.error().status(), Some(Status::OUT_OF_RESOURCES));
        assert_eq!(failure.into_memory().unwrap(), [3, 4]);
        assert!(bad.download(&buffer).is_err() && bad.map(&mut buffer).is_err());
        assert_fails(bad.zeros::<u8>(4), "`fill` failed");
        assert_eq!(good.download(&buffer)?, [1, 2]);
        Ok(())
    });
}

#[test]
fn a_wait_that_is_refused_does_not_give_back_memory_that_is_in_flight() {
    mock::run(|queue, driver| {
        let reading = queue.start_read(&queue.upload(&[7u8])?, vec![0]);
        queue.flush()?;
        driver.play(Faults::failing("clWaitForEvents", Status::OUT_OF_HOST_MEMORY));
        assert_eq!(reading.wait().unwrap_err().into_memory().unwrap(), [7]);
        Ok(())
    });
}

#[test]
fn a_wait_that_is_refused_ends_even_if_the_command_was_never_flushed() {
    mock::run(|queue, driver| {
        let reading = queue.start_read(&queue.upload(&[7u8])?, vec![0]);
        driver.play(Faults::failing("clWaitForEvents", Status::OUT_OF_HOST_MEMORY));
        // Lets a wait that spins end, so that the test fails and does not hang.
        std::thread::scope(|threads| {
            let waiting = threads.spawn(|| reading.wait());
            while !waiting.is_finished() && driver.count("clWaitForEvents") < 100 {
                std::thread::sleep(std::time::Duration::from_millis(1));
            }
            driver.play(Faults::default());
        });
        assert!(driver.count("clWaitForEvents") < 100);
        Ok(())
    });
}

#[test]
fn a_driver_that_says_nothing_of_a_transfer_keeps_its_memory() {
    mock::run(|queue, driver| {
        let reading = queue.start_read(&queue.upload(&[7u8])?, vec![0]);
        let calls = ["clWaitForEvents", "clGetEventInfo"];
        let failing_calls = calls.map(|name| (name, Status::OUT_OF_HOST_MEMORY)).into();
        driver.play(Faults { failing_calls, ..Faults::default() });
        let memory = reading.wait().unwrap_err().into_memory();
        let pending = driver.pending();
        driver.play(Faults::default());
        queue.finish()?;
        assert_eq!((pending, memory.unwrap()), (0, vec![7]));
        Ok(())
    });
}

#[test]
fn a_command_that_gives_no_event_is_an_error_and_is_over() {
    mock::run(|queue, driver| {
        let (buffer, svm) = (queue.upload(&[7u8])?, queue.zeros_in::<u8, _>(SvmKind::Coarse, 4)?);
        driver.play(Faults { no_events: true, ..Faults::default() });
        assert_fails(
            queue.start_read(&buffer, vec![0]).wait().map_err(Error::from),
            "a null handle",
        );
        assert_eq!(driver.pending(), 0);
        assert_fails(queue.free(svm), "a null handle");
        Ok(())
    });
}

#[test]
fn memory_that_fails_to_unmap_is_not_used_again() {
    mock::run(|queue, driver| {
        let mut buffer = queue.zeros::<u8>(4)?;
        driver.play(Faults::failing("clEnqueueUnmapMemObject", Status::OUT_OF_RESOURCES));
        drop(queue.map(&mut buffer)?);
        assert_fails(queue.download(&buffer), "failed to unmap");
        Ok(())
    });
}

#[test]
fn a_pipeline_stops_soon_after_a_command_fails() {
    mock::run(|queue, driver| {
        let (input, mut output, mut chunks) =
            (queue.pinned::<u8>(1000)?, queue.pinned::<u8>(1000)?, 0);
        let mut pipeline = Pipeline::with_chunk_len(queue, 1)?;
        driver.play(Faults { failing_devices: vec![queue.device().clone()], ..Faults::default() });
        let run = pipeline.run(&input, &mut output, |_| {
            chunks += 1;
            Ok(())
        });
        driver.play(Faults::default());
        assert_fails(run, "`read` failed");
        assert!(chunks < 20, "{chunks}");
        Ok(())
    });
}

#[test]
fn a_buffer_that_is_one_byte_too_large_shows_figures_that_differ() {
    mock::run(|queue, _| {
        assert_fails(queue.zeros::<u8>((1 << 30) + 1), "(1073741825 bytes) do not fit");
        Ok(())
    });
}
