//! Commands that fail on the device, and the work that long chains of commands take.

use cl_safe::{Device, ErrorKind, Queue, Result, Status};
use cl_tests::mock::{self, Driver, Faults, Object};

use crate::support::{add, assert_fails, sibling};

/// Has the driver run the queue's commands, without the library's knowing.
fn run_commands(queue: &Queue) -> Result<()> {
    // SAFETY: the queue is live.
    Ok(unsafe { queue.context().platform().core().clFinish(queue.as_raw()) }.map(drop)?)
}

/// Has the device fail the commands that `give` queues, without reporting that.
fn fail(queue: &Queue, driver: &Driver, give: impl FnOnce() -> Result<()>) -> Result<()> {
    give()?;
    let failing_devices: Vec<Device> = vec![queue.device().clone()];
    driver.play(Faults { failing_devices, ..Faults::default() });
    run_commands(queue)?;
    driver.play(Faults::default());
    Ok(())
}

#[test]
fn finish_names_a_launch_that_has_failed_on_the_device() {
    mock::run(|queue, driver| {
        let mut buffer = queue.upload(&[1u32])?;
        fail(queue, driver, || (0..3).try_for_each(|n| add(queue, &mut buffer, n)))?;
        let error = queue.finish().unwrap_err();
        let ErrorKind::CommandFailed { status, command, .. } = error.kind() else {
            panic!("{error}")
        };
        assert_eq!((*status, &**command), (Status::OUT_OF_RESOURCES, "add"));
        add(queue, &mut buffer, 5)?;
        assert_eq!(queue.download(&buffer)?, [6]);
        queue.finish()
    });
}

#[test]
fn a_failed_launch_is_reported_through_what_is_computed_from_it_much_later() {
    mock::run(|queue, driver| {
        let (mut failed, mut derived, other) =
            (queue.upload(&[1u32])?, queue.zeros(1)?, sibling(queue)?);
        fail(queue, driver, || add(queue, &mut failed, 1))?;
        other.copy(&failed, &mut derived)?;
        drop(failed);
        for n in 0..600 {
            other.fill(derived.slice_mut(..0)?, n)?;
            run_commands(&other)?;
        }
        assert_fails(other.download(&derived), "the command `add` failed");
        queue.finish().and(other.finish())
    });
}

#[test]
fn where_the_drivers_waits_tell_of_a_fault_its_error_names_the_kernels_since_the_last_wait() {
    let platform = Object::platform("NVIDIA CUDA").with_device(Object::card("Card"));
    mock::run_on(platform, |queue, driver| {
        let mut buffer = queue.upload(&[1u32])?;
        add(queue, &mut buffer, 1)?;
        driver.play(Faults::failing("clEnqueueReadBuffer", Status::OUT_OF_RESOURCES));
        assert_fails(queue.download(&buffer), "the command `add` failed");
        driver.play(Faults::default());
        Ok(())
    });
}

#[test]
fn a_fill_of_an_image_that_nvidia_refuses_once_is_given_again() {
    let platform = Object::platform("NVIDIA CUDA").with_device(Object::card("Card"));
    mock::run_on(platform, |queue, driver| {
        let mut image = queue.blank_image::<_, u8>(cl_safe::Format::plain(), [2, 2])?;
        driver.play(Faults { calls_before_failure: Some(0), ..Faults::default() });
        queue.fill_color(&mut image, cl_safe::Color::Unsigned([5; 4]))?;
        assert_eq!(
            (driver.failed_call(), queue.download(&image)?),
            (Some("clEnqueueFillImage"), vec![5; 4])
        );
        Ok(())
    });
}

#[test]
fn an_upload_waits_for_its_own_write_and_for_no_other_command() {
    let platform = Object::platform("NVIDIA CUDA").with_device(Object::card("Card"));
    mock::run_on(platform, |queue, driver| {
        let (uploaded, calls) = driver.calls_in(|| queue.upload(&vec![7u8; 1 << 20]));
        let waits = ["clWaitForEvents", "clFinish", "clEnqueueMarkerWithWaitList"];
        assert_eq!(waits.map(|wait| calls.contains(&wait)), [true, false, false]);
        assert_eq!((driver.pending(), queue.download(uploaded?.slice(..1)?)?), (0, vec![7]));
        Ok(())
    });
}

/// Apple's driver does not carry out a fill that has no event.
#[test]
fn every_fill_has_an_event_even_where_launches_have_none() {
    let platform = Object::platform("NVIDIA CUDA").with_device(Object::card("Card"));
    mock::run_on(platform, |queue, driver| {
        let mut buffer = queue.zeros::<u32>(1 << 14)?;
        add(queue, &mut buffer, 1)?;
        drop(buffer);
        driver.play(Faults { no_events: true, ..Faults::default() });
        assert_fails(queue.zeros::<u32>(1 << 14), "a null handle");
        driver.play(Faults::default());
        Ok(())
    });
}

#[test]
fn a_chain_of_wait_lists_makes_calls_in_proportion_to_its_length() {
    mock::run(|queue, driver| {
        let calls = |steps| -> Result<usize> {
            let (mut buffer, mut chained) = (queue.zeros::<u32>(1)?, queue.clone());
            let (finished, calls) = driver.calls_in(|| {
                for _ in 0..steps {
                    chained = chained.after(&[&chained.fill(&mut buffer, 1)?])?;
                }
                queue.finish()
            });
            finished.map(|()| calls.len())
        };
        let (short, long) = (calls(30)?, calls(300)?);
        assert!(long < 13 * short, "{short} and {long} calls");
        Ok(())
    });
}

#[test]
fn many_cancelled_commands_are_reported_together_and_overflow_no_stack() {
    mock::run(|queue, _| {
        let (mut buffer, gate) = (queue.upload(&[1u32])?, queue.context().user_event()?);
        let held = queue.after(&[&gate])?;
        (0..30_000).try_for_each(|n| held.fill(&mut buffer, n).map(drop))?;
        drop(gate);
        assert_fails(queue.finish(), "`fill` failed");
        assert_eq!(queue.download(&buffer)?, [1]);
        queue.finish()
    });
}

#[test]
fn a_host_that_runs_ahead_waits_before_its_dropped_memory_passes_the_limit() {
    const MIB: usize = 1 << 20;
    let card = Object::card("Card").with_memory_limit(70 * MIB, mock::Allocation::Eager);
    mock::run_on(card.on_platform(), |queue, _| {
        for step in 0..100 {
            let mut buffer = queue.zeros::<u8>(MIB + step)?;
            // A buffer whose handle is known is not kept for reuse, and so not freed on demand.
            buffer.as_raw();
            queue.fill(&mut buffer, 1)?;
        }
        queue.finish()
    });
}
