//! What the mock plays when it is loaded as a shared library. `CL_MOCK` chooses.

use cl_safe::raw::*;
use cl_safe::{DeviceType, Status};

use super::{Answer, Object, Quirk};

pub(super) fn from_env() -> Vec<&'static Object> {
    let platforms = match std::env::var("CL_MOCK").as_deref() {
        Ok("empty") => Vec::new(),
        Ok("odd") => odd(),
        _ => workstation(),
    };
    platforms.into_iter().map(Object::leak).collect()
}

fn workstation() -> Vec<Object> {
    let card = |name, units: u32| Object::card(name).with(CL_DEVICE_MAX_COMPUTE_UNITS, units);
    vec![
        Object::platform("Processors").with_device(Object::device("Big CPU", DeviceType::CPU)),
        Object::platform("Cards")
            .with_device(card("Small card", 8))
            .with_device(card("Big card", 80)),
    ]
}

fn odd() -> Vec<Object> {
    let identified = |version| {
        Object::device("Identified", DeviceType::GPU)
            .with_extension("cl_khr_device_uuid", Version::new(1, 0, 0))
            .with(CL_DEVICE_VERSION, version)
            .with(CL_DEVICE_UUID_KHR, (0..16).collect::<Vec<u8>>())
    };
    let strange = Object::device("\"Strange\"\x1b[2J\n", DeviceType::from_raw(0x105))
        .with(CL_DEVICE_VERSION, "OpenCL 1.2")
        .with(CL_DEVICE_LOCAL_MEM_TYPE, 77u32)
        .with(CL_DEVICE_GLOBAL_MEM_CACHE_TYPE, CL_READ_ONLY_CACHE)
        .with(CL_DEVICE_VENDOR, Answer::quirky("", Quirk::Fails(Status::OUT_OF_RESOURCES)));
    vec![
        Object::platform("Broken").refusing(None, Status::OUT_OF_HOST_MEMORY),
        Object::platform("Odd")
            .with_device(strange)
            .with_device(identified("OpenCL 3.0"))
            .with_device(identified("OpenCL 3.1")),
    ]
}
