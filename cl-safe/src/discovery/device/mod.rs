//! Devices.

mod clock;
mod identity;
mod partition;
mod query;

use std::sync::{Arc, Mutex};
use std::{fmt, mem};

use cl_raw::ext::{ExtensionTable, IntelUnifiedSharedMemory};
use cl_raw::values::DeviceType;
use cl_raw::{CL_DEVICE_PARENT_DEVICE, Capabilities, Version, cl_device_id};

use crate::discovery::keys::object::object;
use crate::discovery::platform::{Platform, show_name};
use crate::foundation::arguments::answer;
use crate::foundation::error::{Error, ErrorKind, Result};
use crate::foundation::handle::{Owned, Ownership, SendPtr, identity};
use crate::foundation::map::Map;
use crate::foundation::panics::lock;

pub use identity::{Identity, PciAddress};

/// A chain of parent devices that is longer than this is assumed to be a cycle.
const DEEPEST_PARTITION: usize = 32;

/// A processor that runs kernels: a GPU, a CPU, an accelerator, or a part of one.
///
/// A device belongs to a [`Platform`]. It consists of *compute units*, each of which runs
/// work-groups independently; on a CPU, a unit is a core or a hardware thread. To run something on
/// a device, create a [`Queue`](crate::Queue) for it.
///
/// Devices differ widely in their limits and features, and each of these has a method here. A
/// `Device` is a cheap handle that can be cloned and shared between threads.
///
/// ```
/// use cl_safe::{Device, Queue};
///
/// for device in Device::all()? {
///     let (units, bytes) = (device.max_compute_units()?, device.global_mem_size()?);
///     println!("{device} has {units} compute units and {bytes} bytes of memory");
/// }
///
/// let device = Device::best()?;
/// let real = if device.has_extension("cl_khr_fp64") { "double" } else { "float" };
/// let source = format!("kernel void halve(global {real} *x) {{ *x /= 2; }}");
/// Queue::new(&device)?.context().build(&source)?;
/// # Ok::<(), cl_safe::Error>(())
/// ```
///
/// The guide explains [how a device is chosen](crate::guide::devices).
#[doc(alias = "cl_device_id")]
#[derive(Clone)]
pub struct Device(Arc<Inner>);

struct Inner {
    raw: SendPtr<cl_device_id>,
    /// The platform's functions, stored here to save queries an indirection.
    core: &'static cl_raw::Core,
    platform: Platform,
    capabilities: Capabilities,
    texts: query::Texts,
    /// OpenCL counts references only to sub-devices.
    _reference: Option<Owned<cl_device_id>>,
    /// Not every driver keeps a sub-device's parent alive.
    parent: Option<Device>,
}

impl Device {
    /// # Safety
    ///
    /// `platform` has listed `raw`.
    pub(crate) unsafe fn root(platform: &Platform, raw: cl_device_id) -> Self {
        // SAFETY: a listed device lives as long as its platform.
        unsafe { Self::new(platform, raw, None, None) }
    }

    /// Wraps a device or a sub-device that other code has found or created.
    ///
    /// # Errors
    ///
    /// Returns [`BadAnswer`](ErrorKind::BadAnswer) if `raw` is null, or [`Query`](ErrorKind::Query)
    /// if the parent of a sub-device cannot be read.
    ///
    /// # Safety
    ///
    /// `raw` is a live device of `platform`; if it is an `Owned` sub-device, the caller gives up
    /// a reference.
    #[doc(alias("clRetainDevice", "clReleaseDevice"))]
    #[inline]
    pub unsafe fn from_raw(
        platform: &Platform,
        raw: cl_device_id,
        mut ownership: Ownership,
    ) -> Result<Self> {
        let (core, roots) = (platform.core(), platform.devices()?);
        let mut ancestry = Vec::new();
        let mut next = raw;
        let root = loop {
            let root = roots.iter().find(|root| root.as_raw() == next).cloned();
            if root.is_some() || next.is_null() {
                break root;
            } else if ancestry.len() == DEEPEST_PARTITION {
                return Err(ErrorKind::BadAnswer {
                    function: "clGetDeviceInfo",
                    what: "parents without end",
                }
                .into());
            }
            // SAFETY: `next` is the caller's live device, or the parent of a live one, and only the
            // first can be `Owned`. `answer` gives a buffer of `n` bytes.
            unsafe {
                ancestry.push(mem::replace(&mut ownership, Ownership::Borrowed).take(core, next)?);
                let key = CL_DEVICE_PARENT_DEVICE;
                next = answer("clGetDeviceInfo", key, |n, to, got| {
                    core.clGetDeviceInfo(next, key, n, to, got)
                })?;
            }
        };
        let device = ancestry.into_iter().rfold(root, |parent, reference| {
            // SAFETY: the reference keeps the device alive.
            Some(unsafe { Self::new(platform, reference.raw(), Some(reference), parent) })
        });
        device.ok_or_else(|| {
            ErrorKind::BadAnswer { function: "clGetDeviceInfo", what: "a null handle" }.into()
        })
    }

    /// # Safety
    ///
    /// `raw` is a device of `platform`, which is listed or is kept alive by `reference`.
    unsafe fn new(
        platform: &Platform,
        raw: cl_device_id,
        reference: Option<Owned<cl_device_id>>,
        parent: Option<Self>,
    ) -> Self {
        // SAFETY: `raw` is a device of `platform`, and the platform or `reference` keeps it alive.
        let capabilities =
            unsafe { Capabilities::of_device(platform.core(), raw) }.unwrap_or_else(|error| {
                log::warn!(
                    "a device of {platform} does not give its version, so 1.0 is assumed: {error}"
                );
                Capabilities::default()
            });
        Self(Arc::new(Inner {
            raw: SendPtr(raw),
            core: platform.core(),
            platform: platform.clone(),
            capabilities,
            texts: Default::default(),
            _reference: reference,
            parent,
        }))
    }

    /// Returns the platform that the device belongs to.
    #[inline]
    pub fn platform(&self) -> &Platform {
        &self.0.platform
    }

    /// Returns the version of OpenCL that the device supports, in a form that can be compared.
    pub fn opencl_version(&self) -> Version {
        self.capabilities().version()
    }

    /// Returns whether the device advertises an extension with exactly this name.
    pub fn has_extension(&self, name: &str) -> bool {
        self.capabilities().has_extension(name)
    }

    /// Returns the device's version and extensions.
    pub fn capabilities(&self) -> &Capabilities {
        &self.0.capabilities
    }

    /// Loads the functions of an extension that the device advertises. `T` is a table from
    /// [`ext`](crate::ext).
    ///
    /// # Errors
    ///
    /// Returns [`MissingExtension`](ErrorKind::MissingExtension) if the device does not advertise
    /// the extension, has none of its functions, or has a provisional revision that the bindings do
    /// not match.
    pub fn extension<T: ExtensionTable>(&self) -> Result<T> {
        self.platform().load_extension(self.capabilities(), self)
    }

    /// Prepares the device to get a queue. If the driver may use a sub-device after its release,
    /// the sub-device is never released.
    pub(crate) fn prepare_for_commands(&self) {
        if self.0.parent.is_some() && self.platform().quirks().uses_freed_sub_devices {
            static KEPT: Mutex<Map<usize, Device>> = Mutex::new(Map::new());
            let (mut kept, address) = (lock(&KEPT), self.as_raw().addr());
            if kept.get(address).is_none() {
                kept.insert(address, self.clone());
            }
        }
    }

    /// Loads the functions of Intel's USM, which live as long as the platform does.
    pub(crate) fn usm_functions(&self) -> Result<&'static IntelUnifiedSharedMemory> {
        self.extension().map(|table| self.platform().keep_usm_functions(table))
    }

    /// Returns whether the device works in the host's memory, as CPUs and integrated GPUs do,
    /// rather than in memory of its own.
    ///
    /// # Errors
    ///
    /// Returns [`Query`](ErrorKind::Query) if the driver fails to answer.
    pub fn shares_host_memory(&self) -> Result<bool> {
        match self.host_unified_memory() {
            // The key came with OpenCL 1.1, and drivers have been free to drop it since 2.0.
            Err(error) if error.is_unsupported() => {
                Ok(self.device_type()?.contains(DeviceType::CPU)
                    || self.has_extension("cl_nv_device_attribute_query")
                        && self.integrated_memory_nv()?)
            }
            answer => answer,
        }
    }

    /// Calls `read`, and returns the default value if the driver lacks the key.
    pub(crate) fn optional<T: Default>(&self, read: impl FnOnce(&Self) -> Result<T>) -> Result<T> {
        read(self)
            .or_else(|error| if error.is_unsupported() { Ok(T::default()) } else { Err(error) })
    }

    pub(crate) fn require(&self, has: bool, feature: &str, needs: &str) -> Result<()> {
        if has { Ok(()) } else { Err(self.lacks(feature, needs)) }
    }

    #[cold]
    pub(crate) fn lacks(&self, feature: &str, needs: &str) -> Error {
        Error::unsupported(self, feature, needs)
    }

    /// Returns the raw handle, which is valid while `self` is.
    #[inline]
    pub fn as_raw(&self) -> cl_device_id {
        self.0.raw.0
    }
}

/// Prints the device's name.
impl fmt::Display for Device {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        show_name(self.name(), f)
    }
}

object!(Device);
identity!(Device, Display);
