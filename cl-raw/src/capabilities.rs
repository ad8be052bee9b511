//! The version and extensions that a platform or device advertises.

use std::collections::HashMap;

use crate::info::{Answer, ReadError, ask};
use crate::values::NameVersionKhr;
use crate::{Core, Need, Needs, Version, cl_device_id, cl_platform_id};

/// The version and extensions that a platform or device advertises.
#[derive(Clone, Debug)]
pub struct Capabilities {
    version: Version,
    extensions: HashMap<Box<str>, Option<Version>>,
}

/// OpenCL 1.0 and no extension: what can be assumed of a driver that says nothing.
impl Default for Capabilities {
    fn default() -> Self {
        Self { version: Version::new(1, 0, 0), extensions: HashMap::new() }
    }
}

impl Capabilities {
    /// Asks a platform.
    ///
    /// # Safety
    ///
    /// `platform` is a platform of the library that `core` comes from.
    pub unsafe fn of_platform(core: &Core, platform: cl_platform_id) -> Result<Self, ReadError> {
        use crate::{
            CL_PLATFORM_EXTENSIONS, CL_PLATFORM_EXTENSIONS_WITH_VERSION_KHR, CL_PLATFORM_VERSION,
        };
        let keys =
            [CL_PLATFORM_VERSION, CL_PLATFORM_EXTENSIONS, CL_PLATFORM_EXTENSIONS_WITH_VERSION_KHR];
        Self::read(keys, |key, buffer, size| {
            // SAFETY: `platform` belongs to `core`, and `to` has room for `n` bytes.
            ask(buffer, size, |n, to, got| unsafe {
                core.clGetPlatformInfo(platform, key, n, to, got)
            })
        })
    }

    /// Asks a device.
    ///
    /// # Safety
    ///
    /// `device` is a live device of the library that `core` comes from.
    pub unsafe fn of_device(core: &Core, device: cl_device_id) -> Result<Self, ReadError> {
        use crate::{
            CL_DEVICE_EXTENSIONS, CL_DEVICE_EXTENSIONS_WITH_VERSION_KHR, CL_DEVICE_VERSION,
        };
        let keys = [CL_DEVICE_VERSION, CL_DEVICE_EXTENSIONS, CL_DEVICE_EXTENSIONS_WITH_VERSION_KHR];
        Self::read(keys, |key, buffer, size| {
            // SAFETY: `device` is alive and belongs to `core`, and `to` has room for `n` bytes.
            ask(buffer, size, |n, to, got| unsafe { core.clGetDeviceInfo(device, key, n, to, got) })
        })
    }

    fn read(
        [version, names, revisions]: [u32; 3],
        get: impl Fn(u32, &mut [u8], &mut usize) -> Result<(), ReadError>,
    ) -> Result<Self, ReadError> {
        let get = &get;
        let key = |key| move |buffer: &mut [u8], size: &mut usize| get(key, buffer, size);
        let mut found = Self::default();
        if let Some(version) = Version::find(&or_empty::<String>(Answer::read(key(version)))?) {
            found.version = found.version.max(version);
        }
        let names: String = or_empty(Answer::read(key(names)))?;
        found.extensions = names.split_whitespace().map(|name| (name.into(), None)).collect();
        // OpenCL 3.0 took these keys over from the extension, numbers and layout unchanged.
        if found.version.major() >= 3 || found.has_extension("cl_khr_extended_versioning") {
            for listed in or_empty::<Vec<NameVersionKhr>>(Answer::read(key(revisions)))? {
                if let Some(revision) = found.extensions.get_mut(listed.name.as_str()) {
                    *revision = Some(listed.version);
                }
            }
        }
        Ok(found)
    }

    /// The version of OpenCL; 1.0 if the driver's text holds no number.
    pub fn version(&self) -> Version {
        self.version
    }

    /// Whether the extension of exactly this name is advertised.
    pub fn has_extension(&self, name: &str) -> bool {
        self.extensions.contains_key(name)
    }

    /// The extension's revision, if it is advertised with one.
    pub fn revision(&self, extension: &str) -> Option<Version> {
        *self.extensions.get(extension)?
    }

    /// Whether any one of `needs` is met.
    pub fn covers(&self, needs: Needs) -> bool {
        needs.iter().any(|need| self.meets(need))
    }

    pub(crate) fn meets(&self, need: Need) -> bool {
        match need {
            Need::Version(version) => self.version >= version,
            Need::Extension(name) => self.has_extension(name),
        }
    }
}

/// A key that is refused or garbled every time says nothing; other failures may pass.
fn or_empty<T: Default>(answer: Result<T, ReadError>) -> Result<T, ReadError> {
    match answer {
        Err(ReadError::Status(status)) if status != crate::Status::INVALID_VALUE => answer,
        _ => Ok(answer.unwrap_or_default()),
    }
}
