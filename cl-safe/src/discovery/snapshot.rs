//! Summaries of platforms and devices, as plain data.

use std::fmt;

use bytesize::ByteSize;
use cl_raw::values::DeviceType;
use cl_raw::{Printable, Version};

use crate::discovery::device::Device;
use crate::discovery::platform::Platform;
use crate::foundation::error::Result;

/// A summary of a platform and its devices, from [`Platform::snapshot`]. `Display` prints a line
/// for each.
#[derive(Clone, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub struct PlatformInfo {
    /// The platform's name.
    pub name: String,
    /// The platform's vendor.
    pub vendor: String,
    /// The platform's version, as the driver words it.
    pub version: String,
    /// A summary of each of the platform's devices.
    pub devices: Vec<DeviceInfo>,
}

/// A summary of a device, from [`Device::snapshot`]. `Display` prints it on one line.
#[derive(Clone, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub struct DeviceInfo {
    /// The device's name.
    pub name: String,
    /// The device's vendor.
    pub vendor: String,
    /// The driver's version, as the driver words it.
    pub driver_version: String,
    /// The version of OpenCL.
    pub opencl_version: Version,
    /// What kind of device it is.
    pub device_type: DeviceType,
    /// Global memory, in bytes.
    pub global_mem_size: u64,
    /// Whether that memory is the host's.
    pub shares_host_memory: bool,
    /// The number of compute units.
    pub max_compute_units: u32,
    /// The highest clock, in MHz.
    pub max_clock_frequency: u32,
}

impl Platform {
    /// Returns a summary of the platform and its devices, to print or to serialise.
    ///
    /// # Errors
    ///
    /// Fails if the platform cannot list its [`devices`](Self::devices), or with
    /// [`Query`](crate::ErrorKind::Query) if a key cannot be read.
    #[inline]
    pub fn snapshot(&self) -> Result<PlatformInfo> {
        Ok(PlatformInfo {
            name: self.name()?,
            vendor: self.vendor()?,
            version: self.version()?,
            devices: self.devices()?.iter().map(Device::snapshot).collect::<Result<_>>()?,
        })
    }
}

impl Device {
    /// Returns a summary of the device, to print or to serialise.
    ///
    /// # Errors
    ///
    /// Returns [`Query`](crate::ErrorKind::Query) if one of the keys cannot be read.
    pub fn snapshot(&self) -> Result<DeviceInfo> {
        Ok(DeviceInfo {
            name: self.name()?,
            vendor: self.vendor()?,
            driver_version: self.driver_version()?,
            opencl_version: self.opencl_version(),
            device_type: self.device_type()?,
            global_mem_size: self.global_mem_size()?,
            shares_host_memory: self.shares_host_memory()?,
            max_compute_units: self.max_compute_units()?,
            max_clock_frequency: self.max_clock_frequency()?,
        })
    }
}

impl fmt::Display for PlatformInfo {
    #[inline]
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            f,
            "{} ({}, {})",
            Printable(&self.name),
            Printable(&self.vendor),
            Printable(&self.version)
        )?;
        self.devices.iter().try_for_each(|device| write!(f, "\n  {device}"))
    }
}

impl fmt::Display for DeviceInfo {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            f,
            "{} ({}, {}, OpenCL {}, driver {}): {} compute unit{} at {} MHz, {} of {} memory",
            Printable(&self.name),
            type_name(self.device_type),
            Printable(&self.vendor),
            self.opencl_version,
            Printable(&self.driver_version),
            self.max_compute_units,
            if self.max_compute_units == 1 { "" } else { "s" },
            self.max_clock_frequency,
            ByteSize(self.global_mem_size),
            if self.shares_host_memory { "shared" } else { "its own" },
        )
    }
}

/// Formats `types` as `GPU` or `CPU/GPU`. `DEFAULT` is left out if there is a real type too.
pub(crate) fn type_name(types: DeviceType) -> String {
    let real = types & !DeviceType::DEFAULT;
    let shown = if real.is_empty() || types == DeviceType::ALL { types } else { real };
    shown.to_string().replace("CL_DEVICE_TYPE_", "").replace(" | ", "/")
}
