//! Contexts.

mod builder;
mod notify;

use std::env;
use std::sync::{Arc, OnceLock};

use cl_raw::ext::ExtensionTable;
use cl_raw::values::DeviceType;
use cl_raw::{Core, cl_context};

use crate::discovery::device::Device;
use crate::discovery::keys::object::{Owner, object};
use crate::discovery::platform::Platform;
use crate::foundation::arguments::answer;
use crate::foundation::call::call;
use crate::foundation::callback;
use crate::foundation::error::{ErrorKind, Result};
use crate::foundation::handle::{Owned, Ownership, identity};
use crate::foundation::quirks::Quirks;

pub use builder::ContextBuilder;

/// Devices of one platform that share buffers, programs and events.
#[doc(alias = "cl_context")]
#[derive(Clone)]
pub struct Context(Arc<Inner>);

// The handle comes first, so that it is released before what it refers to.
struct Inner {
    handle: Owned<cl_context>,
    /// The functions that the loader, the platform and every device have.
    core: &'static Core,
    can_fill: bool,
    checks_launches: bool,
    /// At least one.
    devices: Vec<Device>,
    /// In bytes, of the device that has most.
    largest_memory: u64,
    /// Which of a kernel's separately compiled copies its programs get; see [`Context::variant`].
    variant: OnceLock<usize>,
    _listener: Option<notify::Listener>,
}

impl Context {
    /// A context of these devices, which are all of one platform.
    pub fn new(devices: &[Device]) -> Result<Self> {
        Self::builder().build(devices)
    }

    /// A context of the platform's devices that are of any of `types`.
    pub fn from_type(platform: &Platform, types: DeviceType) -> Result<Self> {
        Self::builder().build_from_type(platform, types)
    }

    /// Starts a context with properties, or with a closure for the driver's messages.
    pub fn builder() -> ContextBuilder {
        ContextBuilder::default()
    }

    /// Wraps a context that other code has made.
    ///
    /// # Safety
    ///
    /// `raw` is a live context of `platform`; if it is `Owned`, the caller gives up a reference.
    #[doc(alias("clRetainContext", "clReleaseContext"))]
    pub unsafe fn from_raw(
        platform: &Platform,
        raw: cl_context,
        ownership: Ownership,
    ) -> Result<Self> {
        let (core, key, function) =
            (platform.core(), cl_raw::CL_CONTEXT_DEVICES, "clGetContextInfo");
        // SAFETY: the caller vouches for the context, which keeps its devices alive.
        unsafe {
            let handle = ownership.take(core, raw)?;
            let devices: Vec<_> =
                answer(function, key, |n, to, got| core.clGetContextInfo(raw, key, n, to, got))?;
            let devices =
                devices.into_iter().map(|raw| Device::from_raw(platform, raw, Ownership::Borrowed));
            match devices.collect::<Result<Vec<_>>>()? {
                devices if devices.is_empty() => {
                    Err(ErrorKind::BadAnswer { function, what: "no device" }.into())
                }
                devices => Self::of(handle, devices, None, None),
            }
        }
    }

    fn of(
        handle: Owned<cl_context>,
        devices: Vec<Device>,
        _listener: Option<notify::Listener>,
        checks_launches: Option<bool>,
    ) -> Result<Self> {
        let mut largest_memory = 0;
        for device in &devices {
            let known = device.optional(|device| device.global_mem_size().map(Some))?;
            largest_memory = largest_memory.max(known.unwrap_or(u64::MAX));
        }
        let core = devices[0].platform().core_for(&devices);
        let can_fill = core.address("clEnqueueFillBuffer").is_some();
        Ok(Self(Arc::new(Inner {
            handle,
            core,
            can_fill,
            checks_launches: checks_launches.unwrap_or_else(is_checking_asked_for),
            devices,
            largest_memory,
            variant: OnceLock::new(),
            _listener,
        })))
    }

    /// Calls `closure` when the driver has destroyed it, as [`Event::on_end`](crate::Event::on_end)
    /// does. Needs OpenCL 3.0.
    #[doc(alias = "clSetContextDestructorCallback")]
    pub fn on_destroyed(&self, closure: impl FnOnce() + Send + 'static) -> Result<()> {
        // SAFETY: the context is live, and the callback's data is only a number.
        let attach = |data| unsafe {
            call!(
                self.core(),
                clSetContextDestructorCallback(self.as_raw(), Some(callback::destroyed), data)
            )
        };
        callback::register(|_| closure(), |ticket| attach(ticket.user_data()))
            .map_err(|error| error.about(&self.devices()[0]))
    }

    /// The functions of an extension that any of its devices advertises.
    pub fn extension<T: ExtensionTable>(&self) -> Result<T> {
        let (first, others) = (self.devices()[0].extension(), &self.devices()[1..]);
        others.iter().fold(first, |found, device| found.or_else(|_| device.extension()))
    }

    /// Whether its launches are [checked for stray writes](ContextBuilder::check_launches).
    pub fn checks_launches(&self) -> bool {
        self.0.checks_launches
    }

    /// The platform that it belongs to.
    pub fn platform(&self) -> &Platform {
        self.0.devices[0].platform()
    }

    /// Its devices.
    pub fn devices(&self) -> &[Device] {
        &self.0.devices
    }

    /// The raw handle, which is valid while `self` is.
    #[inline]
    pub fn as_raw(&self) -> cl_context {
        self.0.handle.raw()
    }

    #[inline]
    pub(crate) fn core(&self) -> &'static Core {
        self.0.core
    }

    /// Whether its devices have a command that fills a buffer.
    pub(crate) fn can_fill(&self) -> bool {
        self.0.can_fill
    }

    pub(crate) fn quirks(&self) -> &'static Quirks {
        self.platform().quirks()
    }

    pub(crate) fn largest_memory(&self) -> u64 {
        self.0.largest_memory
    }

    /// Contexts of different variants share no compiled kernel, on a driver where that would crash
    /// if they ran it at once. It is set before the first build, or never.
    pub(crate) fn variant(&self) -> &OnceLock<usize> {
        &self.0.variant
    }

    pub(crate) fn check_device(&self, device: &Device) -> Result<()> {
        match self.devices().contains(device) {
            true => Ok(()),
            false => Err(ErrorKind::OtherContext { what: format!("the device {device}") }.into()),
        }
    }

    /// A driver would take another driver's handle for one of its own.
    #[inline]
    pub(crate) fn check_same(&self, other: &Self, what: impl FnOnce() -> String) -> Result<()> {
        if Arc::ptr_eq(&self.0, &other.0) || self == other {
            Ok(())
        } else {
            Err(ErrorKind::OtherContext { what: what() }.into())
        }
    }
}

fn is_checking_asked_for() -> bool {
    env::var_os("CL_CHECK").is_some_and(|value| !value.is_empty() && value != "0")
}

object!(Context, CONTEXT, |it| it.core(), clGetContextInfo(it.as_raw()), Owner::Context(it));
identity!(Context);
