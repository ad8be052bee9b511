//! Devices.

mod partition;

use std::fmt;
use std::sync::Arc;

use cl_raw::ext::ExtensionTable;
use cl_raw::info::{Family, ReadError, ask, families};
use cl_raw::{CL_DEVICE_PARENT_DEVICE, Capabilities, Version, cl_device_id};

use crate::handle::{Owned, Shared, identity};
use crate::info::object::{Owner, Source, object};
use crate::platform::show_name;
use crate::{DeviceType, ErrorKind, Platform, Result, info};

/// A longer line of parents than this is taken for a circle.
const DEEPEST_PARTITION: usize = 32;

/// A GPU, a CPU, an accelerator, or a part of one.
#[doc(alias = "cl_device_id")]
#[derive(Clone)]
pub struct Device(Arc<Inner>);

struct Inner {
    raw: Shared<cl_device_id>,
    platform: Platform,
    capabilities: Capabilities,
    /// Only sub-devices are counted.
    _reference: Option<Owned<cl_device_id>>,
    /// Not every driver keeps a sub-device's parent alive.
    _parent: Option<Device>,
}

impl Device {
    /// # Safety
    ///
    /// `platform` has listed `raw`.
    pub(crate) unsafe fn root(platform: &Platform, raw: cl_device_id) -> Self {
        // SAFETY: a listed device lives as long as its platform.
        unsafe { Self::new(platform, raw, None, None) }
    }

    /// # Safety
    ///
    /// `raw` is a live device of `platform`.
    pub(crate) unsafe fn retain(platform: &Platform, raw: cl_device_id) -> Result<Self> {
        let (core, roots) = (platform.core(), platform.devices()?);
        let mut line = Vec::new();
        let mut next = raw;
        let root = loop {
            let root = roots.iter().find(|root| root.as_raw() == next).cloned();
            if root.is_some() || next.is_null() {
                break root;
            } else if line.len() == DEEPEST_PARTITION {
                return Err(ErrorKind::BadAnswer {
                    function: "clGetDeviceInfo",
                    what: "parents without end",
                }
                .into());
            }
            // SAFETY: it is the caller's live device, or the parent of one.
            line.push(unsafe { Owned::retain(core, next)? });
            // SAFETY: the reference in `line` outlives this device.
            next = info::read(
                &unsafe { Self::new(platform, next, None, None) },
                CL_DEVICE_PARENT_DEVICE,
            )?;
        };
        let device = line.into_iter().rfold(root, |parent, reference| {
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
        // SAFETY: the caller vouches for the handle.
        let capabilities =
            unsafe { Capabilities::of_device(platform.core(), raw) }.unwrap_or_else(|error| {
                log::warn!(
                    "a device of {platform} does not give its version, so 1.0 is assumed: {error}"
                );
                Capabilities::default()
            });
        Self(Arc::new(Inner {
            raw: Shared(raw),
            platform: platform.clone(),
            capabilities,
            _reference: reference,
            _parent: parent,
        }))
    }

    /// The platform that it belongs to.
    #[inline]
    pub fn platform(&self) -> &Platform {
        &self.0.platform
    }

    /// The version of OpenCL, as a number.
    pub fn opencl_version(&self) -> Version {
        self.capabilities().version()
    }

    /// Whether the device advertises the extension of exactly this name.
    pub fn has_extension(&self, name: &str) -> bool {
        self.capabilities().has_extension(name)
    }

    /// Its version and extensions.
    pub fn capabilities(&self) -> &Capabilities {
        &self.0.capabilities
    }

    /// The raw functions of an extension that the device advertises.
    pub fn extension<T: ExtensionTable>(&self) -> Result<T> {
        self.platform().load_extension(self.capabilities(), self)
    }

    /// Whether it works in the host's memory, as CPUs and integrated GPUs do, not in its own.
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

    /// The raw handle, which is valid while `self` is.
    #[inline]
    pub fn as_raw(&self) -> cl_device_id {
        self.0.raw.0
    }
}

/// Shows its name.
impl fmt::Display for Device {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        show_name(self.name(), f)
    }
}

impl Source for Device {
    fn family() -> &'static Family {
        &families::DEVICE
    }

    #[inline]
    fn ask(&self, key: u32, buffer: &mut [u8], size: &mut usize) -> Result<(), ReadError> {
        let core = self.platform().core();
        // SAFETY: the device is live, and `ask` gives a buffer of the size that it says.
        ask(buffer, size, |n, to, got| unsafe {
            core.clGetDeviceInfo(self.as_raw(), key, n, to, got)
        })
    }

    fn owner(&self) -> Owner<'_> {
        Owner::Platform(self.platform())
    }
}

object!(Device);
identity!(Device, Display);
