//! Contexts.

mod attachment;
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

/// A group of devices that share buffers, programs and events.
///
/// Every buffer, image, program and queue belongs to one context, and can be used only with other
/// objects of that context. Mixing contexts is an [`OtherContext`](ErrorKind::OtherContext) error.
/// All the devices of a context belong to one [`Platform`].
///
/// [`Queue::best`](crate::Queue::best) and [`Queue::new`](crate::Queue::new) each create a new
/// context, which `queue.context()` returns. Create one yourself when several queues or devices
/// have to share data:
///
/// ```
/// use cl_safe::{Context, Device};
///
/// let device = Device::best()?;
/// let context = Context::new(&[device.clone()])?;
/// let (first, second) = (context.queue(&device)?, context.queue(&device)?);
/// let buffer = first.upload(&[1, 2, 3])?;
/// assert_eq!(second.download(&buffer)?, [1, 2, 3]);
/// # Ok::<(), cl_safe::Error>(())
/// ```
///
/// A `Context` is a cheap handle that can be cloned and shared between threads. Each object keeps
/// its context alive, so you can drop them in any order.
#[doc(alias = "cl_context")]
#[derive(Clone)]
pub struct Context(Arc<Inner>);

// The fields are released in this order, each before what it refers to.
struct Inner {
    attachments: attachment::Attachments,
    handle: Owned<cl_context>,
    /// The functions that the loader, the platform and every device have.
    core: &'static Core,
    can_fill: bool,
    checks_launches: bool,
    /// The list is never empty.
    devices: Vec<Device>,
    /// The size in bytes of the largest global memory among the devices.
    largest_memory: u64,
    /// See [`Context::variant`].
    variant: OnceLock<usize>,
    _listener: Option<notify::Listener>,
}

impl Context {
    /// Creates a context for `devices`.
    ///
    /// # Errors
    ///
    /// Returns [`InvalidInput`](ErrorKind::InvalidInput) if `devices` is empty or spans several
    /// platforms, or [`Call`](ErrorKind::Call) if the driver refuses a device.
    pub fn new(devices: &[Device]) -> Result<Self> {
        Self::builder().build(devices)
    }

    /// Creates a context for all of the platform's devices that have any of `types`.
    ///
    /// # Errors
    ///
    /// Returns [`NoMatch`](ErrorKind::NoMatch) if the platform has no such device, or
    /// [`Call`](ErrorKind::Call) if the driver refuses one.
    #[inline]
    pub fn from_type(platform: &Platform, types: DeviceType) -> Result<Self> {
        Self::builder().build_from_type(platform, types)
    }

    /// Returns a builder, for a context that needs more than a list of devices.
    pub fn builder() -> ContextBuilder {
        ContextBuilder::default()
    }

    /// Wraps a context that other code has created.
    ///
    /// # Errors
    ///
    /// Returns [`InvalidInput`](ErrorKind::InvalidInput) if `raw` is null, or
    /// [`Query`](ErrorKind::Query) if the context's devices cannot be read.
    ///
    /// # Safety
    ///
    /// `raw` is a live context of `platform`; if it is `Owned`, the caller gives up a reference.
    #[doc(alias("clRetainContext", "clReleaseContext"))]
    #[inline]
    pub unsafe fn from_raw(
        platform: &Platform,
        raw: cl_context,
        ownership: Ownership,
    ) -> Result<Self> {
        let (core, key, function) =
            (platform.core(), cl_raw::CL_CONTEXT_DEVICES, "clGetContextInfo");
        // SAFETY: the caller vouches that `raw` is a live context of `platform`, and gives up a
        // reference if it is `Owned`. The context keeps its devices alive, and `answer` gives a
        // buffer of `n` bytes.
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
            attachments: attachment::Attachments::default(),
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

    /// Calls `closure` when the driver has destroyed the context. The closure runs on the same
    /// thread as those of [`Event::on_end`](crate::Event::on_end).
    ///
    /// # Errors
    ///
    /// Returns [`MissingFunction`](ErrorKind::MissingFunction) if the platform is older than OpenCL
    /// 3.0.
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

    /// Loads the functions of an extension that any of the context's devices advertises.
    ///
    /// # Errors
    ///
    /// Fails as [`Device::extension`] does, if no device has the extension.
    pub fn extension<T: ExtensionTable>(&self) -> Result<T> {
        let (first, others) = (self.devices()[0].extension(), &self.devices()[1..]);
        others.iter().fold(first, |found, device| found.or_else(|_| device.extension()))
    }

    /// Returns whether the context's launches are [checked for stray
    /// writes](ContextBuilder::check_launches).
    #[inline]
    pub fn checks_launches(&self) -> bool {
        self.0.checks_launches
    }

    /// Returns the platform that the context belongs to.
    pub fn platform(&self) -> &Platform {
        self.0.devices[0].platform()
    }

    /// Returns the context's devices, of which there is at least one.
    pub fn devices(&self) -> &[Device] {
        &self.0.devices
    }

    /// Returns the raw handle, which is valid while `self` is.
    #[inline]
    pub fn as_raw(&self) -> cl_context {
        self.0.handle.raw()
    }

    #[inline]
    pub(crate) fn core(&self) -> &'static Core {
        self.0.core
    }

    /// Returns whether the devices have a command that fills a buffer.
    pub(crate) fn can_fill(&self) -> bool {
        self.0.can_fill
    }

    pub(crate) fn quirks(&self) -> &'static Quirks {
        self.platform().quirks()
    }

    pub(crate) fn largest_memory(&self) -> u64 {
        self.0.largest_memory
    }

    /// Returns a number that keeps this context's compiled kernels apart from those of other
    /// contexts. Some drivers crash if two contexts run one compiled kernel at the same time. The
    /// number is set before the first build, or never.
    pub(crate) fn variant(&self) -> &OnceLock<usize> {
        &self.0.variant
    }

    pub(crate) fn check_device(&self, device: &Device) -> Result<()> {
        match self.devices().contains(device) {
            true => Ok(()),
            false => Err(ErrorKind::OtherContext { what: format!("the device {device}") }.into()),
        }
    }

    /// Refuses an object of another context, because a driver would mistake another driver's handle
    /// for one of its own.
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

object!(
    Context,
    CONTEXT,
    |context| context.core(),
    clGetContextInfo(context.as_raw()),
    Owner::Context(context)
);
identity!(Context);
