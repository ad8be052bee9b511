//! Platforms, and the listing of their devices.

use std::sync::{Mutex, MutexGuard, OnceLock};
use std::{fmt, ptr};

use cl_raw::ext::{ExtensionTable, IntelUnifiedSharedMemory};
use cl_raw::values::DeviceType;
use cl_raw::{
    CL_PLATFORM_NAME, CL_PLATFORM_VERSION, Capabilities, Core, Library, Printable, Status, Version,
    cl_device_id, cl_platform_id, one_at_a_time,
};

use crate::discovery::device::Device;
use crate::discovery::keys::object::{Owner, object};
use crate::foundation::arguments::answer;
use crate::foundation::call::{OrIfMissing, call, list_handles};
use crate::foundation::error::{ErrorKind, Result};
use crate::foundation::handle::{SendPtr, identity};
use crate::foundation::panics::lock;
use crate::foundation::quirks::Quirks;

/// Locks the list of each library's platforms. No driver may be called while the lock is held.
fn listings() -> MutexGuard<'static, Vec<(&'static Library, Vec<Platform>)>> {
    static LISTINGS: Mutex<Vec<(&Library, Vec<Platform>)>> = Mutex::new(Vec::new());
    lock(&LISTINGS)
}

/// One vendor's implementation of OpenCL, which is usually called a driver.
///
/// A machine can have several platforms, such as NVIDIA's for its GPU and PoCL for its CPU. The
/// system's OpenCL library finds the installed ones. Each platform has its own [`Device`]s, and
/// devices of different platforms cannot share a [`Context`](crate::Context).
///
/// Most programs can ignore platforms, because [`Device::select`] searches all of them.
///
/// ```
/// for platform in cl_safe::Platform::all()? {
///     println!("{}", platform.snapshot()?);
/// }
/// # Ok::<(), cl_safe::Error>(())
/// ```
#[doc(alias = "cl_platform_id")]
#[derive(Clone)]
pub struct Platform(&'static Inner);

struct Inner {
    raw: SendPtr<cl_platform_id>,
    library: &'static Library,
    index: usize,
    /// The library's functions, without those that are newer than the platform.
    core: Core,
    /// The same functions, without those that are newer than OpenCL 1.1.
    old_core: OnceLock<Core>,
    usm_functions: OnceLock<IntelUnifiedSharedMemory>,
    capabilities: Capabilities,
    devices: OnceLock<Vec<Device>>,
    quirks: Quirks,
}

impl Platform {
    /// Returns every platform. The list is empty if no driver is installed.
    ///
    /// # Errors
    ///
    /// Returns [`Load`](ErrorKind::Load), which says what to install, if there is no OpenCL
    /// library. Returns [`Call`](ErrorKind::Call) if the library fails to list its platforms.
    #[doc(alias = "clGetPlatformIDs")]
    pub fn all() -> Result<Vec<Self>> {
        Self::all_in(Library::system()?)
    }

    /// Returns every platform of an OpenCL library that you have loaded yourself.
    ///
    /// # Errors
    ///
    /// Returns [`Call`](ErrorKind::Call) if the library fails to list its platforms.
    pub fn all_in(library: &'static Library) -> Result<Vec<Self>> {
        let known = || {
            listings()
                .iter()
                .find(|(known, _)| ptr::eq(*known, library))
                .map(|(_, all)| all.clone())
        };
        let list = || {
            // SAFETY: `list_handles` gives an array with the room that it says.
            let listed = list_handles("clGetPlatformIDs", |room, array, count| unsafe {
                library.core().clGetPlatformIDs(room, array, count)
            });
            let mut platforms = Vec::new();
            for raw in empty_on(Status::PLATFORM_NOT_FOUND_KHR, listed)? {
                // SAFETY: the library has just listed this platform.
                platforms.push(unsafe { Self::new(library, platforms.len(), raw) });
            }
            listings().push((library, platforms));
            Ok(known().unwrap_or_default())
        };
        // PoCL fails when threads list platforms or devices for the first time together.
        known().map_or_else(|| one_at_a_time(|| known().map_or_else(list, Ok)), Ok)
    }

    /// # Safety
    ///
    /// `library` has listed `raw`.
    unsafe fn new(library: &'static Library, index: usize, raw: cl_platform_id) -> Self {
        // SAFETY: the caller vouches that `library` has listed `raw`, so the platform is live.
        let capabilities = unsafe { Capabilities::of_platform(library.core(), raw) }
            .unwrap_or_else(|error| {
                log::warn!(
                    "platform {index} does not give its version, so 1.0 is assumed: {error}"
                );
                Capabilities::default()
            });
        let mut core = library.core().up_to(capabilities.version());
        let [name, version] = [CL_PLATFORM_NAME, CL_PLATFORM_VERSION].map(|key| {
            // SAFETY: `library` has listed the platform, and `answer` gives a buffer of `n` bytes.
            let ask = |n, to, got| unsafe { core.clGetPlatformInfo(raw, key, n, to, got) };
            answer::<String>("clGetPlatformInfo", key, ask).unwrap_or_default()
        });
        let quirks = Quirks::of(&name, &version, &capabilities);
        if quirks.takes_turns {
            core = core.serialised();
        }
        let inner = Inner {
            raw: SendPtr(raw),
            library,
            index,
            core,
            old_core: OnceLock::new(),
            usm_functions: OnceLock::new(),
            capabilities,
            devices: OnceLock::new(),
            quirks,
        };
        Self(Box::leak(Box::new(inner)))
    }

    /// Returns the platform at position `index` of [`all`](Self::all).
    ///
    /// # Errors
    ///
    /// Returns [`Load`](ErrorKind::Load) if there is no OpenCL library, or
    /// [`NoMatch`](ErrorKind::NoMatch) if there are too few platforms.
    #[inline]
    pub fn at(index: usize) -> Result<Self> {
        Self::find(format!("platform {index}"), |platform| platform.index() == index)
    }

    /// Returns the first platform whose name or vendor contains `part`, ignoring case.
    ///
    /// # Errors
    ///
    /// Returns [`Load`](ErrorKind::Load) if there is no OpenCL library, or
    /// [`NoMatch`](ErrorKind::NoMatch) if no platform matches.
    #[inline]
    pub fn named(part: &str) -> Result<Self> {
        Self::find(format!("platform named {part:?}"), |platform| platform.is_called(part))
    }

    /// Returns the platform of [`all`](Self::all) that has the handle `raw`.
    ///
    /// # Errors
    ///
    /// Returns [`Load`](ErrorKind::Load) if there is no OpenCL library, or
    /// [`NoMatch`](ErrorKind::NoMatch) if no platform has that handle.
    #[inline]
    pub fn from_raw(raw: cl_platform_id) -> Result<Self> {
        Self::find(format!("platform at {raw:?}"), |platform| platform.as_raw() == raw)
    }

    /// Matches the vendor as well as the name, because only PoCL's vendor contains "PoCL".
    pub(crate) fn is_called(&self, part: &str) -> bool {
        has_part(self.name(), part) || has_part(self.vendor(), part)
    }

    fn find(wanted: String, is_wanted: impl Fn(&Self) -> bool) -> Result<Self> {
        let all = Self::all()?;
        let available =
            || all.iter().map(|platform| format!("{} {platform}", platform.index())).collect();
        let found = all.iter().find(|platform| is_wanted(platform)).cloned();
        found.ok_or_else(|| ErrorKind::NoMatch { wanted, available: available() }.into())
    }

    /// Returns the platform's position in [`all`](Self::all), which is also the first number of a
    /// pair in `CL_DEVICE`.
    pub fn index(&self) -> usize {
        self.0.index
    }

    /// Returns every device of this platform. The list may be empty.
    ///
    /// # Errors
    ///
    /// Returns [`Call`](ErrorKind::Call) if the driver fails to list its devices.
    #[doc(alias = "clGetDeviceIDs")]
    pub fn devices(&self) -> Result<Vec<Device>> {
        if let Some(devices) = self.0.devices.get() {
            return Ok(devices.clone());
        }
        let listed = self.list_every_device()?;
        // SAFETY: the platform has just listed these devices.
        let devices = listed.into_iter().map(|raw| unsafe { Device::root(self, raw) }).collect();
        Ok(self.0.devices.get_or_init(|| devices).clone())
    }

    /// Returns the devices that have any of `types`, such as `DeviceType::GPU | DeviceType::CPU`.
    ///
    /// # Errors
    ///
    /// Returns [`Call`](ErrorKind::Call) if the driver fails to list its devices.
    pub fn devices_of(&self, types: DeviceType) -> Result<Vec<Device>> {
        let mut devices = self.devices()?;
        devices.retain(|device| self.is_of(device, types));
        Ok(devices)
    }

    pub(crate) fn is_of(&self, device: &Device, types: DeviceType) -> bool {
        // Most drivers do not mark their default device in its type.
        let is_default = || {
            self.list_devices(DeviceType::DEFAULT)
                .is_ok_and(|defaults| defaults.contains(&device.as_raw()))
        };
        types == DeviceType::ALL
            || device.device_type().is_ok_and(|kind| kind.intersects(types))
            || types.contains(DeviceType::DEFAULT) && is_default()
    }

    /// Returns the device at position `index` among those that have any of `types`.
    ///
    /// # Errors
    ///
    /// Returns [`NoMatch`](ErrorKind::NoMatch) if there are too few such devices.
    #[inline]
    pub fn device(&self, types: DeviceType, index: usize) -> Result<Device> {
        Device::select().platforms([self.clone()]).device_type(types).nth(index)
    }

    fn list_every_device(&self) -> Result<Vec<cl_device_id>> {
        // `ALL` leaves custom devices out, and some drivers refuse it altogether.
        let (mut devices, types) = match self.list_devices(DeviceType::ALL) {
            Ok(devices) if !devices.is_empty() => (Ok(devices), &[DeviceType::CUSTOM][..]),
            refusal => (
                refusal,
                &[DeviceType::GPU, DeviceType::CPU, DeviceType::ACCELERATOR, DeviceType::CUSTOM][..],
            ),
        };
        for &kind in types {
            if kind == DeviceType::CUSTOM && self.opencl_version() < Version::new(1, 2, 0) {
                continue;
            }
            for raw in self.list_devices(kind).unwrap_or_default() {
                match &mut devices {
                    Ok(devices) if devices.contains(&raw) => {}
                    Ok(devices) => devices.push(raw),
                    Err(_) => devices = Ok(vec![raw]),
                }
            }
        }
        empty_on(Status::INVALID_DEVICE_TYPE, devices)
    }

    fn list_devices(&self, types: DeviceType) -> Result<Vec<cl_device_id>> {
        let listed = one_at_a_time(|| {
            // SAFETY: the platform is live, and `list_handles` gives an array with the room it says.
            list_handles("clGetDeviceIDs", |room, array, count| unsafe {
                self.core().clGetDeviceIDs(self.as_raw(), types.raw(), room, array, count)
            })
        });
        empty_on(Status::DEVICE_NOT_FOUND, listed)
            .map_err(|error| error.about(format_args!("platform {}", self.index())))
    }

    /// Returns the version of OpenCL that the platform supports, in a form that can be compared.
    pub fn opencl_version(&self) -> Version {
        self.capabilities().version()
    }

    /// Returns whether the platform advertises an extension with exactly this name.
    pub fn has_extension(&self, name: &str) -> bool {
        self.capabilities().has_extension(name)
    }

    /// Returns the platform's version and extensions.
    pub fn capabilities(&self) -> &Capabilities {
        &self.0.capabilities
    }

    /// Loads the functions of an extension that the platform advertises. `T` is a table from
    /// [`ext`](crate::ext).
    ///
    /// # Errors
    ///
    /// Fails as [`Device::extension`] does.
    #[doc(alias("clGetExtensionFunctionAddress", "clGetExtensionFunctionAddressForPlatform"))]
    pub fn extension<T: ExtensionTable>(&self) -> Result<T> {
        self.load_extension(self.capabilities(), self)
    }

    /// Loads an extension for `subject`, which is this platform or one of its devices. `advertised`
    /// holds the capabilities of `subject`.
    pub(crate) fn load_extension<T: ExtensionTable>(
        &self,
        advertised: &Capabilities,
        subject: &dyn fmt::Display,
    ) -> Result<T> {
        // SAFETY: the platform is live, and `core` has only the functions of the platform's
        // version.
        let table = unsafe { T::load(self.core(), self.as_raw(), advertised) };
        table.map_err(|cause| {
            ErrorKind::MissingExtension { cause, subject: subject.to_string() }.into()
        })
    }

    /// Returns the raw core functions that this platform's version of OpenCL has.
    #[inline]
    pub fn core(&self) -> &'static Core {
        &self.0.core
    }

    /// Returns the raw handle.
    #[inline]
    pub fn as_raw(&self) -> cl_platform_id {
        self.0.raw.0
    }

    /// Lets the driver free its compiler. The next build loads it again.
    ///
    /// # Errors
    ///
    /// Returns [`Call`](ErrorKind::Call) if the driver refuses.
    #[doc(alias("clUnloadPlatformCompiler", "clUnloadCompiler"))]
    #[inline]
    pub fn unload_compiler(&self) -> Result<()> {
        // SAFETY: the platform is live.
        unsafe {
            call!(self.core(), clUnloadPlatformCompiler(self.as_raw()))
                .or_if_missing(|| call!(self.core(), clUnloadCompiler()))
        }
    }

    /// Returns the functions for a context of `devices`.
    ///
    /// A newer platform may still list a device of OpenCL 1.1, which cannot take the commands of
    /// 1.2. Later versions need no such care, because each of their features has a key that says
    /// whether a device has it.
    pub(crate) fn core_for(&self, devices: &[Device]) -> &'static Core {
        match devices.iter().all(|device| device.opencl_version() >= Version::new(1, 2, 0)) {
            true => self.core(),
            false => self.0.old_core.get_or_init(|| self.core().up_to(Version::new(1, 1, 0))),
        }
    }

    pub(crate) fn keep_usm_functions(
        &self,
        table: IntelUnifiedSharedMemory,
    ) -> &'static IntelUnifiedSharedMemory {
        self.0.usm_functions.get_or_init(|| table)
    }

    pub(crate) fn quirks(&self) -> &'static Quirks {
        &self.0.quirks
    }

    pub(crate) fn library(&self) -> &'static Library {
        self.0.library
    }
}

fn empty_on<T>(status: Status, listed: Result<Vec<T>>) -> Result<Vec<T>> {
    match listed {
        Err(error) if error.status() == Some(status) => Ok(Vec::new()),
        listed => listed,
    }
}

/// Returns whether `text` could be read and contains `part`, ignoring case.
pub(crate) fn has_part(text: Result<String>, part: &str) -> bool {
    text.is_ok_and(|text| text.to_lowercase().contains(&part.to_lowercase()))
}

/// Prints a name, or a placeholder if the name could not be read.
pub(crate) fn show_name(name: Result<String>, f: &mut fmt::Formatter<'_>) -> fmt::Result {
    f.pad(&Printable(name.as_deref().unwrap_or("(no name)")).to_string())
}

/// Prints the platform's name.
impl fmt::Display for Platform {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        show_name(self.name(), f)
    }
}

object!(
    Platform,
    PLATFORM,
    |platform| platform.core(),
    clGetPlatformInfo(platform.as_raw()),
    Owner::Platform(platform)
);
identity!(Platform, Display);
