//! Drivers whose newer slots are null. The mock notes a call to one as a violation.

use cl_safe::raw::{CL_DEVICE_VERSION, CL_PLATFORM_VERSION};
use cl_safe::values::QueuePriorityKhr;
use cl_safe::*;
use cl_tests::mock::{self, Object};

use crate::support::{ADD, assert_fails};
use crate::workflow::{buffers, parts, transfers};

fn of(version: &str) -> Object {
    let card = Object::card("Old").with(CL_DEVICE_VERSION, version);
    card.on_platform().with(CL_PLATFORM_VERSION, version)
}

#[track_caller]
fn assert_calls(version: &str, expected: &[&str], test: impl FnOnce(&Queue) -> Result<()>) {
    mock::run_on(of(version), |queue, driver| {
        [buffers, parts, transfers].iter().try_for_each(|step| step(queue))?;
        test(queue)?;
        expected.iter().for_each(|name| assert_ne!(driver.count(name), 0, "{name}"));
        Ok(())
    });
}

#[test]
fn opencl_1_1_has_markers_barriers_fills_and_images_through_its_own_calls() {
    let calls = [
        "clEnqueueMarker",
        "clEnqueueBarrier",
        "clEnqueueWaitForEvents",
        "clCreateImage2D",
        "clCreateImage3D",
    ];
    assert_calls("OpenCL 1.1", &calls, |queue| {
        queue.after(&[&queue.barrier()?])?.marker()?.wait()?;
        let flat = queue.upload_image(Format::plain(), [2, 1], &[1u8, 2])?;
        let mut deep = queue.blank_image(Format::plain(), [2, 1, 2])?;
        queue.fill(&mut deep, 9)?;
        queue.copy(&flat, deep.region_mut([0..2, 0..1, 1..2])?)?;
        assert_eq!(queue.download(&deep)?, [9, 9, 1, 2]);
        Ok(())
    });
}

#[test]
fn opencl_1_2_has_queues_samplers_hints_and_spirv_through_its_own_calls() {
    let calls = [
        "clCreateCommandQueue",
        "clCreateSampler",
        "clCreateCommandQueueWithPropertiesKHR",
        "clCreateProgramWithILKHR",
    ];
    assert_calls("OpenCL 1.2", &calls, |queue| {
        let context = queue.context();
        assert!(context.sampler(SamplerOptions::new().normalized())?.normalized_coords()?);
        context
            .queue_with(queue.device(), QueueOptions::new().priority(QueuePriorityKhr::HIGH_KHR))?;
        // SAFETY: the module is the mock's own.
        unsafe { context.build_spirv(&Spirv::new(&mock::spirv(ADD)), "").map(drop) }
    });
}

#[test]
fn a_null_slot_is_an_error_that_names_the_function_and_its_version() {
    mock::run_on(of("OpenCL 1.1"), |queue, _| {
        let (context, mut buffer) = (queue.context(), queue.zeros::<u8>(1)?);
        for (outcome, function, version) in [
            (context.compile("", &[], "").map(drop), "clCompileProgram", "1.2"),
            (
                queue.migrate(&mut buffer, Destination::Host).map(drop),
                "clEnqueueMigrateMemObjects",
                "1.2",
            ),
            (context.pipe::<u8>(1).map(drop), "clCreatePipe", "2.0"),
            (queue.zeros_in::<u8, _>(SvmKind::Coarse, 1).map(drop), "clSVMAlloc", "2.0"),
            (context.on_destroyed(|| ()), "clSetContextDestructorCallback", "3.0"),
        ] {
            assert_fails(
                outcome,
                &format!("{function} is not available: it needs OpenCL {version}"),
            );
        }
        assert_fails(queue.blank_image::<_, u8>(Format::plain(), 4), "which needs OpenCL 1.2");
        Ok(())
    });
}

#[test]
fn a_library_that_lacks_a_symbol_loads_and_fails_only_there() -> Result<()> {
    let platforms = mock::platforms_without(&["clCreatePipe"], [of("OpenCL 3.0").leak()])?;
    let queue = Queue::new(&platforms[0].devices()?[0])?;
    assert_fails(queue.context().pipe::<u8>(1), "clCreatePipe is not available");
    buffers(&queue)
}
