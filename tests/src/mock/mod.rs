//! A driver that says what a test tells it to, faults included.

mod answer;
mod exports;
mod scenario;

use std::cell::RefCell;
use std::collections::HashMap;

use cl_safe::raw::{self, Library};
use cl_safe::{Device, DeviceType, Platform, Result, Status};

pub use answer::{Answer, Quirk};
pub use exports::{context_properties, send_message};

thread_local! {
    /// What `clGetPlatformIDs` lists. Every other call finds its script through its handle.
    static PLATFORMS: RefCell<Option<Vec<&'static Object>>> = const { RefCell::new(None) };
}

/// The script of a platform or device.
#[derive(Default)]
pub struct Object {
    answers: HashMap<u32, Answer>,
    kind: DeviceType,
    devices: Vec<&'static Object>,
    /// The masks that `clGetDeviceIDs` fails for, or every one, and how.
    refusal: Option<(Option<DeviceType>, Status)>,
    functions: Vec<&'static str>,
}

impl Object {
    /// An OpenCL 3.0 platform with no devices.
    pub fn platform(name: &str) -> Self {
        Self::default()
            .with(raw::CL_PLATFORM_NAME, name)
            .with(raw::CL_PLATFORM_VENDOR, "Mock")
            .with(raw::CL_PLATFORM_VERSION, "OpenCL 3.0 mock")
            .with(raw::CL_PLATFORM_EXTENSIONS, "")
    }

    /// An OpenCL 3.0 device with 4 compute units and 1 GiB, which is its own unless it is a CPU.
    pub fn device(name: &str, kind: DeviceType) -> Self {
        Self { kind, ..Self::default() }
            .with(raw::CL_DEVICE_NAME, name)
            .with(raw::CL_DEVICE_VENDOR, "Mock")
            .with(raw::CL_DEVICE_VERSION, "OpenCL 3.0 mock")
            .with(raw::CL_DRIVER_VERSION, "1")
            .with(raw::CL_DEVICE_EXTENSIONS, "")
            .with(raw::CL_DEVICE_TYPE, kind.raw())
            .with(raw::CL_DEVICE_AVAILABLE, 1u32)
            .with(raw::CL_DEVICE_MAX_COMPUTE_UNITS, 4u32)
            .with(raw::CL_DEVICE_MAX_CLOCK_FREQUENCY, 1000u32)
            .with(raw::CL_DEVICE_GLOBAL_MEM_SIZE, 1u64 << 30)
            .with(raw::CL_DEVICE_HOST_UNIFIED_MEMORY, u32::from(kind == DeviceType::CPU))
    }

    /// Sets the answer to a key.
    pub fn with(mut self, key: u32, answer: impl Into<Answer>) -> Self {
        self.answers.insert(key, answer.into());
        self
    }

    /// Advertises one extension, at this revision.
    pub fn with_extension(self, name: &str, revision: cl_safe::Version) -> Self {
        let mut record = [&revision.raw().to_ne_bytes(), name.as_bytes()].concat();
        record.resize(size_of::<raw::cl_name_version>(), 0);
        self.with(raw::CL_DEVICE_EXTENSIONS, name)
            .with(raw::CL_DEVICE_EXTENSIONS_WITH_VERSION, record)
    }

    /// Adds a device to a platform.
    pub fn with_device(mut self, device: Self) -> Self {
        self.devices.push(device.leak());
        self
    }

    /// Lets a platform resolve an extension function, which succeeds and does nothing.
    pub fn with_function(mut self, name: &'static str) -> Self {
        self.functions.push(name);
        self
    }

    /// Makes a platform fail to list the devices of exactly this mask, or of any.
    pub fn refusing(mut self, mask: Option<DeviceType>, status: Status) -> Self {
        self.refusal = Some((mask, status));
        self
    }

    /// The form that a driver's handle has.
    pub fn leak(self) -> &'static Self {
        Box::leak(Box::new(self))
    }

    /// This device, alone on a platform.
    pub fn alone(self) -> Device {
        let platform = platforms([Self::platform("Mock").with_device(self).leak()])
            .expect("the mock lists it");
        platform[0].devices().expect("the mock lists it").remove(0)
    }
}

/// The platforms of a new mock library.
pub fn platforms(scripts: impl IntoIterator<Item = &'static Object>) -> Result<Vec<Platform>> {
    PLATFORMS.set(Some(scripts.into_iter().collect()));
    // SAFETY: each function that the mock exports has the signature of its name.
    Platform::all_in(unsafe { Library::from_fn(exports::resolve) })
}
