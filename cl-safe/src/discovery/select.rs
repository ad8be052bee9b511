//! Choosing among devices.

use std::{env, fmt};

use bytesize::ByteSize;
use cl_raw::Version;
use cl_raw::values::DeviceType;

use super::ranking::rank;
use crate::discovery::device::Device;
use crate::discovery::platform::{Platform, has_part};
use crate::discovery::snapshot::type_name;
use crate::foundation::error::{ErrorKind, Result};

const VARIABLE: &str = "CL_DEVICE";

impl Device {
    /// Returns every device of every platform. A platform that fails to list its devices is logged
    /// and skipped.
    ///
    /// # Errors
    ///
    /// Fails as [`Platform::all`] does. Finding no device is not an error.
    pub fn all() -> Result<Vec<Self>> {
        Self::select().all()
    }

    /// Returns the device that is likely to be fastest, or the one that `CL_DEVICE` names.
    /// [`Selector::best`] has the rules.
    ///
    /// # Errors
    ///
    /// Returns [`Load`](ErrorKind::Load) if there is no OpenCL library, or
    /// [`NoMatch`](ErrorKind::NoMatch) if there is no device or `CL_DEVICE` matches none.
    pub fn best() -> Result<Self> {
        Self::select().best()
    }

    /// Starts a selection with every device, for the [`Selector`]'s filters to narrow down.
    pub fn select() -> Selector {
        Selector { platforms: None, filters: Vec::new() }
    }
}

/// Chooses among devices by their type, vendor, version, extensions or memory.
///
/// [`Device::select`] creates a selector. Add filters, all of which a device has to pass, and then
/// ask for the [`best`](Self::best) match or for [`all`](Self::all) of them.
///
/// ```
/// use cl_safe::{Device, DeviceType, Version};
///
/// let device = Device::select()
///     .device_type(DeviceType::GPU | DeviceType::CPU)
///     .min_version(Version::new(1, 2, 0))
///     .extension("cl_khr_fp64")
///     .min_memory(64 << 20)
///     .best()?;
/// assert!(device.has_extension("cl_khr_fp64"));
/// # Ok::<(), cl_safe::Error>(())
/// ```
#[derive(Clone, Debug)]
#[must_use]
pub struct Selector {
    platforms: Option<Vec<Platform>>,
    filters: Vec<Filter>,
}

#[derive(Clone, Debug)]
enum Filter {
    Type(DeviceType),
    Vendor(String),
    Name(String),
    Version(Version),
    Extension(String),
    Memory(u64),
    /// The value of `CL_DEVICE`.
    Variable(String),
}

impl Selector {
    /// Searches only these platforms.
    pub fn platforms(mut self, platforms: impl IntoIterator<Item = Platform>) -> Self {
        self.platforms = Some(platforms.into_iter().collect());
        self
    }

    /// Keeps the devices that are of any of `types`.
    pub fn device_type(self, types: DeviceType) -> Self {
        self.with(Filter::Type(types))
    }

    /// Keeps the devices whose vendor's name contains `part`, ignoring case.
    pub fn vendor(self, part: &str) -> Self {
        self.with(Filter::Vendor(part.to_owned()))
    }

    /// Keeps the devices whose name contains `part`, ignoring case.
    pub fn name(self, part: &str) -> Self {
        self.with(Filter::Name(part.to_owned()))
    }

    /// Keeps the devices that support this version of OpenCL or a later one.
    pub fn min_version(self, version: Version) -> Self {
        self.with(Filter::Version(version))
    }

    /// Keeps the devices that advertise this extension.
    pub fn extension(self, name: &str) -> Self {
        self.with(Filter::Extension(name.to_owned()))
    }

    /// Keeps the devices that have at least this many bytes of global memory.
    pub fn min_memory(self, bytes: u64) -> Self {
        self.with(Filter::Memory(bytes))
    }

    fn with(mut self, filter: Filter) -> Self {
        self.filters.push(filter);
        self
    }

    /// Returns every matching device, in the order of their platforms.
    ///
    /// # Errors
    ///
    /// Fails as [`Platform::all`] does. Finding no match is not an error.
    pub fn all(&self) -> Result<Vec<Device>> {
        let mut matches = Vec::new();
        for platform in self.searched()? {
            match platform.devices() {
                Ok(devices) => matches.extend(devices),
                Err(error) => log::warn!("{platform} is passed over: {error}"),
            }
        }
        matches.retain(|device| self.filters.iter().all(|filter| filter.admits(device)));
        Ok(matches)
    }

    /// Returns the device at position `index` of [`all`](Self::all).
    ///
    /// # Errors
    ///
    /// Returns [`Load`](ErrorKind::Load) if there is no OpenCL library, or
    /// [`NoMatch`](ErrorKind::NoMatch) if too few devices match.
    #[inline]
    pub fn nth(&self, index: usize) -> Result<Device> {
        let found = self.all()?.into_iter().nth(index);
        let noun = if index == 0 { "device".to_owned() } else { format!("device number {index}") };
        found.map_or_else(|| self.no_match(&noun), Ok)
    }

    /// Returns the matching device that is available and is likely to be fastest.
    ///
    /// A GPU ranks above every other kind of device. Within a kind, speed is estimated from the
    /// number of compute units, the clock, and the number of lanes that the vendor puts in a unit.
    ///
    /// # Errors
    ///
    /// Returns [`Load`](ErrorKind::Load) if there is no OpenCL library, or
    /// [`NoMatch`](ErrorKind::NoMatch), which lists the devices that exist, if no available device
    /// matches.
    pub fn fastest(&self) -> Result<Device> {
        let available = self.all()?.into_iter().filter(|device| device.available().unwrap_or(true));
        // Among equals `max_by_key` takes the last, so reversing makes it take the first.
        available.rev().max_by_key(rank).map_or_else(|| self.no_match("device"), Ok)
    }

    /// Returns the [fastest](Self::fastest) match, among the devices that the `CL_DEVICE`
    /// environment variable allows.
    ///
    /// The variable's value is the indices of a platform and a device (`1:0`), a type (`gpu`,
    /// `cpu`, `accelerator` or `custom`), or a part of a device's or a platform's name. The
    /// selector's own filters still apply.
    ///
    /// # Errors
    ///
    /// Fails as [`fastest`](Self::fastest) does, which includes the case that `CL_DEVICE` matches
    /// nothing.
    pub fn best(&self) -> Result<Device> {
        let choice = env::var_os(VARIABLE).unwrap_or_default();
        let device = match choice.to_string_lossy().trim() {
            "" => self.fastest(),
            choice => self.clone().with(Filter::Variable(choice.to_owned())).fastest(),
        }?;
        log::info!("using {device}, of {}", device.platform());
        Ok(device)
    }

    fn searched(&self) -> Result<Vec<Platform>> {
        self.platforms.clone().map_or_else(Platform::all, Ok)
    }

    fn no_match(&self, noun: &str) -> Result<Device> {
        let filters: Vec<_> = self.filters.iter().map(Filter::to_string).collect();
        let wanted = format!("{noun} {}", filters.join(", ")).trim_end().to_owned();
        let mut available = Vec::new();
        for platform in self.searched()? {
            let at = platform.index();
            match platform.devices() {
                Ok(devices) => {
                    for (index, device) in devices.iter().enumerate() {
                        let about = device
                            .snapshot()
                            .map_or_else(|_| device.to_string(), |info| info.to_string());
                        let state =
                            if device.available().unwrap_or(true) { "" } else { ", not available" };
                        available.push(format!("{at}:{index} {about}, on {platform}{state}"));
                    }
                }
                Err(error) => available.push(format!("{at} {platform}, which is broken: {error}")),
            }
        }
        Err(ErrorKind::NoMatch { wanted, available }.into())
    }
}

impl Filter {
    /// Returns whether `device` passes. A device that cannot answer the filter's query does not.
    fn admits(&self, device: &Device) -> bool {
        match self {
            Self::Type(types) => device.platform().is_of(device, *types),
            Self::Vendor(part) => {
                has_part(device.vendor(), part)
                    || part.eq_ignore_ascii_case("amd")
                        && has_part(device.vendor(), "Advanced Micro Devices")
            }
            Self::Name(part) => has_part(device.name(), part),
            Self::Version(version) => device.opencl_version() >= *version,
            Self::Extension(name) => device.has_extension(name),
            Self::Memory(bytes) => device.global_mem_size().is_ok_and(|size| size >= *bytes),
            Self::Variable(choice) => matches_choice(device, choice),
        }
    }
}

fn matches_choice(device: &Device, choice: &str) -> bool {
    let platform = device.platform();
    let types = [
        DeviceType::GPU,
        DeviceType::CPU,
        DeviceType::ACCELERATOR,
        DeviceType::CUSTOM,
        DeviceType::DEFAULT,
    ];
    if let Some((first, second)) = choice.split_once(':')
        && let (Ok(first), Ok(second)) =
            (first.trim().parse::<usize>(), second.trim().parse::<usize>())
    {
        platform.index() == first
            && platform.devices().is_ok_and(|all| all.get(second) == Some(device))
    } else if let Some(kind) =
        types.into_iter().find(|kind| type_name(*kind).eq_ignore_ascii_case(choice))
    {
        platform.is_of(device, kind)
    } else {
        has_part(device.name(), choice) || platform.is_called(choice)
    }
}

impl fmt::Display for Filter {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Type(types) => write!(f, "of type {}", type_name(*types)),
            Self::Vendor(part) => write!(f, "made by {part:?}"),
            Self::Name(part) => write!(f, "named {part:?}"),
            Self::Version(version) => write!(f, "with OpenCL {version}"),
            Self::Extension(name) => write!(f, "with {name}"),
            Self::Memory(bytes) => write!(f, "with {} of memory", ByteSize(*bytes)),
            Self::Variable(choice) => write!(f, "that matches {VARIABLE}={choice}"),
        }
    }
}
