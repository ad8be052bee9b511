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
fn a_device_that_cuts_long_loops_short_is_never_preferred() {
    let software = Object::device("llvmpipe (LLVM 15)", cl_safe::DeviceType::GPU);
    let platform =
        software.on_platform().with_device(Object::device("Slow", cl_safe::DeviceType::CPU));
    let platforms = mock::platforms([platform.leak()]).unwrap();
    assert_eq!(
        cl_safe::Device::select().platforms(platforms).best().unwrap().name().unwrap(),
        "Slow"
    );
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

/// The name, vendor, compute units and megahertz that real drivers give, and whether it is a card.
type Figures = (&'static str, &'static str, u32, u32, bool);

#[test]
fn real_devices_rank_as_their_owners_would_rank_them() {
    const AMD: &str = "Advanced Micro Devices, Inc.";
    const H100: Figures = ("NVIDIA H100 80GB HBM3", "NVIDIA Corporation", 132, 1980, true);
    const RX_7900: Figures = ("gfx1100", AMD, 48, 2371, true);
    const ARC_A770: Figures =
        ("Intel(R) Arc(TM) A770 Graphics", "Intel(R) Corporation", 512, 2400, true);
    const THROUGH_CLVK: Figures = ("NVIDIA GeForce RTX 3060", "NVIDIA", 1, 0, true);
    const RADEON_780M: Figures = ("gfx1103", AMD, 6, 2700, false);
    const UHD_630: Figures = ("Intel(R) UHD Graphics 630", "Intel(R) Corporation", 24, 1150, false);
    let gpu = |(name, vendor, units, megahertz, is_card): Figures| {
        Object::device(name, DeviceType::GPU)
            .with(CL_DEVICE_VENDOR, vendor)
            .with(CL_DEVICE_MAX_COMPUTE_UNITS, units)
            .with(CL_DEVICE_MAX_CLOCK_FREQUENCY, megahertz)
            .with(CL_DEVICE_HOST_UNIFIED_MEMORY, u32::from(!is_card))
    };
    let ranking = [H100, RX_7900, ARC_A770, THROUGH_CLVK, RADEON_780M, UHD_630];
    for best in 0..ranking.len() {
        let cpu = Object::device("Ryzen 7 7840U", DeviceType::CPU)
            .with(CL_DEVICE_MAX_COMPUTE_UNITS, 16u32)
            .with(CL_DEVICE_MAX_CLOCK_FREQUENCY, 5132u32)
            .with(CL_DEVICE_NATIVE_VECTOR_WIDTH_FLOAT, 16u32);
        let slowest_first = ranking[best..].iter().rev().map(|figures| gpu(*figures));
        let platform = slowest_first.fold(cpu.on_platform(), Object::with_device);
        let selector = Device::select().platforms(mock::platforms([platform.leak()]).unwrap());
        assert_eq!(selector.fastest().unwrap().to_string(), ranking[best].0);
    }
}
