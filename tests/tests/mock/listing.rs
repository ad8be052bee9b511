//! Platforms and devices that are missing, doubled or broken.

use cl_raw::{CL_PLATFORM_VERSION, Status};
use cl_safe::{Device, DeviceType, Result};
use cl_tests::mock::{self, Answer, Object, Quirk};

pub(crate) fn names(devices: Result<Vec<Device>>) -> Vec<String> {
    devices.unwrap().iter().map(Device::to_string).collect()
}

fn mixed() -> Object {
    Object::platform("Mixed")
        .with_device(Object::device("cpu", DeviceType::CPU))
        .with_device(Object::device("gpu", DeviceType::GPU))
        .with_device(Object::device("custom", DeviceType::CUSTOM))
}

#[test]
fn no_platform_and_no_device_are_empty_lists() {
    assert_eq!(mock::platforms([]).unwrap(), []);
    assert_eq!(
        mock::platforms([Object::platform("Empty").leak()]).unwrap()[0].devices().unwrap(),
        []
    );
}

#[test]
fn a_driver_that_is_registered_twice_is_listed_once() {
    let platform = mixed().leak();
    assert_eq!(mock::platforms([platform, platform]).unwrap().len(), 1);
}

#[test]
fn devices_are_found_by_one_or_several_types_and_by_index() {
    let platform = &mock::platforms([mixed().leak()]).unwrap()[0];
    assert_eq!(names(platform.devices()), ["cpu", "gpu", "custom"]);
    assert_eq!(names(platform.devices_of(DeviceType::GPU | DeviceType::CUSTOM)), ["gpu", "custom"]);
    assert_eq!(names(platform.devices_of(DeviceType::DEFAULT)), ["cpu"]);
    assert_eq!(names(platform.devices_of(DeviceType::ACCELERATOR)), [""; 0]);
    assert_eq!(platform.device(DeviceType::CPU | DeviceType::GPU, 1).unwrap().to_string(), "gpu");
    let error = platform.device(DeviceType::GPU, 1).unwrap_err().to_string();
    assert!(
        error.starts_with("there is no OpenCL device number 1 of type GPU. There are:\n  0:0 cpu"),
        "{error}"
    );
}

#[test]
fn a_platform_that_refuses_the_all_mask_is_asked_type_by_type() {
    for status in [Status::INVALID_DEVICE_TYPE, Status::INVALID_VALUE, Status::DEVICE_NOT_FOUND] {
        let platform = mixed().refusing(Some(DeviceType::ALL), status).leak();
        assert_eq!(
            names(mock::platforms([platform]).unwrap()[0].devices()),
            ["gpu", "cpu", "custom"],
            "{status}"
        );
    }
}

#[test]
fn a_broken_platform_is_reported_and_hides_no_other() {
    let broken = Object::platform("Broken")
        .with(CL_PLATFORM_VERSION, Answer::quirky("", Quirk::Fails(Status::OUT_OF_HOST_MEMORY)))
        .refusing(None, Status::OUT_OF_HOST_MEMORY);
    let platforms = mock::platforms([broken.leak(), mixed().leak()]).unwrap();
    assert_eq!(platforms[0].devices().unwrap_err().status(), Some(Status::OUT_OF_HOST_MEMORY));
    let selector = Device::select().platforms(platforms);
    assert_eq!(names(selector.all()), ["cpu", "gpu", "custom"]);
    assert!(
        selector
            .name("other")
            .fastest()
            .unwrap_err()
            .to_string()
            .contains("0 Broken, which is broken")
    );
}

#[test]
fn a_snapshot_shows_the_platform_and_its_devices() {
    let platform = Object::platform("Two\nlines")
        .with_device(Object::device("Card", DeviceType::GPU | DeviceType::DEFAULT));
    assert_eq!(
        mock::platforms([platform.leak()]).unwrap()[0].snapshot().unwrap().to_string(),
        "Two\\nlines (Mock, OpenCL 3.0 mock)\n  \
         Card (GPU, Mock, OpenCL 3.0, driver 1): 4 compute units at 1000 MHz, 1.0 GiB of its own memory"
    );
}
