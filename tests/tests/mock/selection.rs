//! Filters, and the estimate of speed.

use cl_raw::*;
use cl_safe::{Device, DeviceType, Selector};
use cl_tests::mock::{self, Answer, Object, Quirk};

use crate::listing::names;

fn selector() -> Selector {
    let platform = Object::platform("Mock")
        .with_device(
            Object::device("cpu", DeviceType::CPU)
                .with(CL_DEVICE_MAX_COMPUTE_UNITS, 32u32)
                .with(CL_DEVICE_MAX_CLOCK_FREQUENCY, 4000u32)
                .with(CL_DEVICE_NATIVE_VECTOR_WIDTH_FLOAT, 8u32)
                .with(CL_DEVICE_GLOBAL_MEM_SIZE, 64u64 << 30),
        )
        .with_device(
            Object::device("card", DeviceType::GPU)
                .with(CL_DEVICE_MAX_COMPUTE_UNITS, 20u32)
                .with(CL_DEVICE_VENDOR, "Advanced Micro Devices, Inc.")
                .with(CL_DEVICE_EXTENSIONS, "cl_khr_fp16"),
        )
        .with_device(
            Object::device("busy", DeviceType::GPU)
                .with(CL_DEVICE_MAX_COMPUTE_UNITS, 200u32)
                .with(CL_DEVICE_VERSION, "OpenCL 1.2")
                .with(CL_DEVICE_AVAILABLE, 0u32),
        );
    Device::select().platforms(mock::platforms([platform.leak()]).unwrap())
}

#[test]
fn each_filter_narrows_the_selection() {
    assert_eq!(names(selector().device_type(DeviceType::GPU).all()), ["card", "busy"]);
    assert_eq!(names(selector().vendor("AMD").all()), ["card"]);
    assert_eq!(names(selector().vendor("mOCk").all()), ["cpu", "busy"]);
    assert_eq!(names(selector().min_version(Version::new(2, 0, 0)).all()), ["cpu", "card"]);
    assert_eq!(names(selector().extension("cl_khr_fp16").all()), ["card"]);
    assert_eq!(names(selector().min_memory(2 << 30).all()), ["cpu"]);
    assert_eq!(names(selector().min_memory(2 << 30).device_type(DeviceType::GPU).all()), [""; 0]);
}

#[test]
fn the_fastest_device_is_an_available_card_not_the_cpu_with_more_units() {
    assert_eq!(selector().fastest().unwrap().to_string(), "card");
}

#[test]
fn a_selection_that_matches_nothing_says_what_was_wanted_and_what_there_is() {
    let error = selector().vendor("nobody").min_memory(1 << 40).fastest().unwrap_err().to_string();
    assert!(
        error.starts_with("there is no OpenCL device made by \"nobody\", with 1.0 TiB of memory"),
        "{error}"
    );
    assert!(error.contains("\n  0:1 card") && error.ends_with("not available"), "{error}");
}

#[test]
fn shared_memory_is_told_without_the_deprecated_key_too() {
    let shares = |kind| {
        let dropped = Answer::quirky(0u32, Quirk::Fails(Status::INVALID_VALUE));
        Object::device("Mock", kind)
            .with(CL_DEVICE_HOST_UNIFIED_MEMORY, dropped)
            .alone()
            .shares_host_memory()
            .unwrap()
    };
    assert!(shares(DeviceType::CPU) && !shares(DeviceType::GPU));
}
