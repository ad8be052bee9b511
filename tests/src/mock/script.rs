//! What a test tells a platform or a device to be. Its handle is the address of its script.

use std::collections::BTreeMap;
use std::sync::{Mutex, OnceLock};

use cl_safe::raw::*;
use cl_safe::{Device, DeviceType};

use super::answer::answers;
use super::ledger::Outcome;
use super::{Answer, Driver, platforms};

const EXTENSIONS: &str = "cl_khr_semaphore cl_intel_unified_shared_memory cl_khr_il_program \
    cl_khr_suggested_local_work_size cl_khr_priority_hints cl_khr_throttle_hints \
    cl_khr_create_command_queue cl_khr_gl_sharing cl_khr_external_memory";

/// The script of a platform or device.
#[derive(Default)]
pub struct Object {
    answers: BTreeMap<u32, Answer>,
    pub(super) kind: DeviceType,
    pub(super) devices: Vec<&'static Object>,
    /// The masks that `clGetDeviceIDs` fails for, or every one, and how.
    pub(super) refusal: Option<(Option<DeviceType>, Status)>,
    /// The extension functions that a platform has, each with its address.
    pub(super) functions: Vec<(&'static str, usize)>,
    pub(super) memory_limit: Option<(usize, Allocation)>,
    /// A device has its platform's.
    driver: OnceLock<&'static Driver>,
}

/// When a device finds room for a memory object.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Allocation {
    /// When it is created.
    Eager,
    /// When a command first uses it, as NVIDIA's driver does.
    Lazy,
}

impl Object {
    /// An OpenCL 3.0 platform with no devices.
    pub fn platform(name: &str) -> Self {
        Self::default()
            .with(CL_PLATFORM_NAME, name)
            .with(CL_PLATFORM_VENDOR, "Mock")
            .with(CL_PLATFORM_VERSION, "OpenCL 3.0 mock")
            .with(CL_PLATFORM_EXTENSIONS, "")
    }

    /// An OpenCL 3.0 device with 4 compute units and 1 GiB, which is its own unless it is a CPU.
    pub fn device(name: &str, kind: DeviceType) -> Self {
        Self { kind, ..Self::default() }
            .with(CL_DEVICE_NAME, name)
            .with(CL_DEVICE_VENDOR, "Mock")
            .with(CL_DEVICE_VERSION, "OpenCL 3.0 mock")
            .with(CL_DRIVER_VERSION, "1")
            .with(CL_DEVICE_EXTENSIONS, "")
            .with(CL_DEVICE_TYPE, kind.raw())
            .with(CL_DEVICE_AVAILABLE, 1u32)
            .with(CL_DEVICE_MAX_COMPUTE_UNITS, 4u32)
            .with(CL_DEVICE_MAX_CLOCK_FREQUENCY, 1000u32)
            .with(CL_DEVICE_GLOBAL_MEM_SIZE, 1u64 << 30)
            .with(CL_DEVICE_HOST_UNIFIED_MEMORY, u32::from(kind == DeviceType::CPU))
    }

    /// A GPU with [every feature](Self::with_every_feature).
    pub fn card(name: &str) -> Self {
        Self::device(name, DeviceType::GPU).with_every_feature()
    }

    /// Gives a device images, pipes, SVM, SPIR-V and each extension that the mock implements.
    pub fn with_every_feature(mut self) -> Self {
        let extensions = EXTENSIONS.split_whitespace().map(|name| (name, Version::new(1, 0, 0)));
        let svm = CL_DEVICE_SVM_COARSE_GRAIN_BUFFER | CL_DEVICE_SVM_FINE_GRAIN_BUFFER;
        let queues = CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE | CL_QUEUE_PROFILING_ENABLE;
        self.answers.extend(answers![
            CL_DEVICE_MAX_MEM_ALLOC_SIZE => 1u64 << 28,
            CL_DEVICE_MEM_BASE_ADDR_ALIGN => 128u32,
            CL_DEVICE_LOCAL_MEM_SIZE => 1024u64,
            CL_DEVICE_MAX_WORK_GROUP_SIZE => 256usize,
            CL_DEVICE_QUEUE_PROPERTIES => queues,
            CL_DEVICE_SVM_CAPABILITIES => svm,
            CL_DEVICE_PIPE_MAX_PACKET_SIZE => 64u32,
            CL_DEVICE_IL_VERSION => "SPIR-V_1.0",
            CL_DEVICE_IMAGE_SUPPORT => 1u32,
            CL_DEVICE_IMAGE_PITCH_ALIGNMENT => 4u32,
        ]);
        let image_limits = (CL_DEVICE_IMAGE2D_MAX_WIDTH..=CL_DEVICE_IMAGE3D_MAX_DEPTH)
            .chain([CL_DEVICE_IMAGE_MAX_BUFFER_SIZE, CL_DEVICE_IMAGE_MAX_ARRAY_SIZE]);
        self.answers.extend(image_limits.map(|key| (key, 64usize.into())));
        self.with_extensions(extensions.chain([("cl_khr_command_buffer", Version::new(0, 9, 8))]))
    }

    /// Has a device fail with `MEM_OBJECT_ALLOCATION_FAILURE` past this many bytes in all.
    pub fn with_memory_limit(self, bytes: usize, allocation: Allocation) -> Self {
        Self { memory_limit: Some((bytes, allocation)), ..self }
    }

    /// Sets the answer to a key. A device also takes `CL_PROGRAM_BUILD_LOG`, for every program.
    pub fn with(mut self, key: u32, answer: impl Into<Answer>) -> Self {
        self.answers.insert(key, answer.into());
        self
    }

    /// Advertises one extension, at this revision.
    pub fn with_extension(self, name: &str, revision: Version) -> Self {
        self.with_extensions([(name, revision)])
    }

    fn with_extensions<'a>(self, all: impl IntoIterator<Item = (&'a str, Version)>) -> Self {
        let (mut names, mut records) = (Vec::new(), Vec::new());
        for (name, revision) in all {
            names.push(name);
            records.extend([&revision.raw().to_ne_bytes(), name.as_bytes()].concat());
            records.resize(names.len() * size_of::<cl_name_version>(), 0);
        }
        self.with(CL_DEVICE_EXTENSIONS, &*names.join(" "))
            .with(CL_DEVICE_EXTENSIONS_WITH_VERSION, records)
    }

    /// Adds a device to a platform.
    pub fn with_device(mut self, device: Self) -> Self {
        self.devices.push(Self { driver: self.driver().into(), ..device }.leak());
        self
    }

    /// Has a platform resolve only such extension functions, which succeed and do nothing.
    pub fn with_function(self, name: &'static str) -> Self {
        extern "system" fn succeed(_: usize) -> cl_int {
            CL_SUCCESS
        }
        self.with_function_at(name, succeed as _)
    }

    /// Like [`with_function`](Self::with_function), for a function that the test implements.
    pub fn with_function_at(mut self, name: &'static str, function: *const ()) -> Self {
        self.functions.push((name, function.expose_provenance()));
        self
    }

    /// Makes a platform fail to list the devices of exactly this mask, or of any.
    pub fn refusing(mut self, mask: Option<DeviceType>, status: Status) -> Self {
        self.refusal = Some((mask, status));
        self
    }

    /// The form that a driver's handle has.
    pub fn leak(self) -> &'static Self {
        /// Leak checkers see them here.
        static KEPT: Mutex<Vec<&Object>> = Mutex::new(Vec::new());
        if let Ok(version) = self.answer(CL_PLATFORM_VERSION) {
            self.driver().lock().version = Version::find(&version.text());
        }
        let object = Box::leak(Box::new(self));
        KEPT.lock().unwrap().push(object);
        object
    }

    /// A platform that has this device.
    pub fn on_platform(self) -> Self {
        Self::platform("Mock").with_device(self)
    }

    /// This device, alone on a platform.
    pub fn alone(self) -> Device {
        let platform = platforms([self.on_platform().leak()]).expect("the mock lists it");
        platform[0].devices().expect("the mock lists it").remove(0)
    }

    /// A platform's driver.
    pub fn driver(&self) -> &'static Driver {
        self.driver.get_or_init(Driver::new)
    }

    pub(super) fn answer(&self, key: u32) -> Outcome<Answer> {
        self.answers.get(&key).cloned().ok_or(Status::INVALID_VALUE)
    }

    pub(super) fn address(&self) -> usize {
        std::ptr::from_ref(self).expose_provenance()
    }
}
