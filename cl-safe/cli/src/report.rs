//! Asks platforms and devices every key that they cover.

use cl_safe::info::{self, Value};
use cl_safe::raw::info::Family;
use cl_safe::{Capabilities, Device, Platform, Result};

/// Each key's C name, and its value or why it has none.
pub(crate) type Answers = Vec<(&'static str, Result<Value>)>;

pub(crate) struct PlatformReport {
    pub(crate) platform: Platform,
    pub(crate) answers: Answers,
    pub(crate) devices: Vec<(Device, Answers)>,
}

impl PlatformReport {
    pub(crate) fn of(platform: &Platform) -> Self {
        let mut answers =
            ask(info::platform::KEYS, platform.capabilities(), |key| platform.get_value(key));
        let devices = platform.devices().unwrap_or_else(|error| {
            answers.push(("clGetDeviceIDs", Err(error)));
            Vec::new()
        });
        let devices = devices.into_iter().map(|device| {
            let answers =
                ask(info::device::KEYS, device.capabilities(), |key| device.get_value(key));
            (device, answers)
        });
        Self { platform: platform.clone(), answers, devices: devices.collect() }
    }
}

fn ask(family: &Family, driver: &Capabilities, get: impl Fn(u32) -> Result<Value>) -> Answers {
    family.covered_by(driver).map(|key| (key.name(), get(key.value()))).collect()
}
