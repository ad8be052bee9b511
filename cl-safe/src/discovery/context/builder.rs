//! Creates contexts.

use std::collections::BTreeMap;
use std::fmt;

use cl_raw::cl_context_properties;
use cl_raw::values::{ContextMemoryInitializeKhr, DeviceType, DiagnosticVerboseLevelIntel};

use super::Context;
use super::notify::{self, Listener};
use crate::discovery::device::Device;
use crate::discovery::platform::Platform;
use crate::foundation::call::{counted, create};
use crate::foundation::error::{Error, Result};
use crate::foundation::handle::Owned;
use crate::foundation::map::Set;

/// Creates a [`Context`] that has properties, checks its launches, or sends the driver's messages
/// to a closure.
///
/// ```
/// use cl_safe::{Context, Device};
///
/// let context = Context::builder()
///     .notify(|message| eprintln!("the driver says: {message}"))
///     .build(&[Device::best()?])?;
/// assert_eq!(context.devices().len(), 1);
/// # Ok::<(), cl_safe::Error>(())
/// ```
#[derive(Default)]
#[must_use]
pub struct ContextBuilder {
    /// Each name and its value, sorted by name.
    properties: Vec<(cl_context_properties, cl_context_properties)>,
    listener: Option<Listener>,
    checks_launches: Option<bool>,
}

impl ContextBuilder {
    /// Sends the driver's messages to `closure` instead of the `log` crate.
    ///
    /// The closure gets messages for as long as the context, or anything created from it, is alive.
    /// It runs on the same thread as the closures of [`Event::on_end`](crate::Event::on_end).
    pub fn notify(mut self, closure: impl Fn(&str) + Send + Sync + 'static) -> Self {
        self.listener = Some(Listener::new(closure));
        self
    }

    /// Sets whether each launch is checked for stray writes. Without this call, `CL_CHECK=1` in the
    /// environment turns checking on.
    ///
    /// A checked launch runs with guard zones before and after every buffer, and waits for the
    /// kernel to end. It returns a [`StrayWrite`](crate::ErrorKind::StrayWrite) error if the kernel
    /// has written to a guard zone, or to a buffer that was passed with `&`. See
    /// [debugging](crate::guide::debugging).
    pub fn check_launches(self, checks: bool) -> Self {
        Self { checks_launches: Some(checks), ..self }
    }

    /// Sets whether your program, rather than the driver, synchronises OpenCL with other APIs.
    /// Needs OpenCL 1.2.
    #[doc(alias = "CL_CONTEXT_INTEROP_USER_SYNC")]
    #[inline]
    pub fn interop_user_sync(self, yourself: bool) -> Self {
        self.property(cl_raw::CL_CONTEXT_INTEROP_USER_SYNC, yourself.into())
    }

    /// Makes the driver clear local or private memory before each kernel. Needs
    /// `cl_khr_initialize_memory`.
    #[doc(alias = "CL_CONTEXT_MEMORY_INITIALIZE_KHR")]
    #[inline]
    pub fn initialize_memory_khr(self, memory: ContextMemoryInitializeKhr) -> Self {
        self.property(cl_raw::CL_CONTEXT_MEMORY_INITIALIZE_KHR, memory.raw() as isize)
    }

    /// Makes the driver send performance hints as messages. Needs `cl_intel_driver_diagnostics`.
    #[doc(alias = "CL_CONTEXT_SHOW_DIAGNOSTICS_INTEL")]
    #[inline]
    pub fn show_diagnostics_intel(self, level: DiagnosticVerboseLevelIntel) -> Self {
        self.property(cl_raw::CL_CONTEXT_SHOW_DIAGNOSTICS_INTEL, level.raw() as isize)
    }

    /// Sets any other property, such as `CL_GL_CONTEXT_KHR`.
    ///
    /// # Safety
    ///
    /// `value` is what the property's specification requires, for as long as it requires it.
    #[inline]
    pub unsafe fn raw_property(
        self,
        name: cl_context_properties,
        value: cl_context_properties,
    ) -> Self {
        self.property(name, value)
    }

    #[inline]
    fn property(mut self, name: cl_context_properties, value: cl_context_properties) -> Self {
        match self.properties.binary_search_by_key(&name, |(name, _)| *name) {
            Ok(at) => self.properties[at].1 = value,
            Err(at) => self.properties.insert(at, (name, value)),
        }
        self
    }

    /// Creates a context for `devices`. A device that is listed twice counts once.
    ///
    /// # Errors
    ///
    /// Returns [`InvalidInput`](crate::ErrorKind::InvalidInput) if `devices` is empty or spans
    /// several platforms, or [`Call`](crate::ErrorKind::Call) if the driver refuses a device or a
    /// property.
    #[doc(alias = "clCreateContext")]
    pub fn build(self, devices: &[Device]) -> Result<Context> {
        let first = devices
            .first()
            .ok_or_else(|| Error::invalid_input("a context needs at least one device"))?;
        let platform = first.platform();
        if let Some(other) = devices.iter().find(|device| device.platform() != platform) {
            return Err(Error::invalid_input(format!(
                "{first} and {other} are of different platforms, so each needs a context of its own"
            )));
        }
        let (mut devices, mut seen) = (devices.to_vec(), Set::new());
        devices.retain(|device| seen.add(device.as_raw().addr()));
        let handles: Vec<_> = devices.iter().map(Device::as_raw).collect();
        let ((count, handles), properties) = (counted(&handles)?, self.list(platform));
        let user_data = Listener::user_data(self.listener.as_ref());
        // SAFETY: the list ends with zero, the devices are the platform's, and the callback's
        // data is only a number.
        let raw = unsafe {
            create!(
                platform.core(),
                clCreateContext(
                    properties.as_ptr(),
                    count,
                    handles,
                    Some(notify::callback),
                    user_data
                )
            )
        };
        // SAFETY: the driver has just made this reference.
        let handle =
            unsafe { Owned::new(platform.core(), raw.map_err(|error| error.about(first))?) };
        Context::of(handle, devices, self.listener, self.checks_launches)
    }

    /// Creates a context for all of the platform's devices that have any of `types`.
    ///
    /// # Errors
    ///
    /// Returns [`NoMatch`](crate::ErrorKind::NoMatch) if the platform has no such device. Otherwise
    /// it fails as [`build`](Self::build) does.
    #[doc(alias = "clCreateContextFromType")]
    #[inline]
    pub fn build_from_type(self, platform: &Platform, types: DeviceType) -> Result<Context> {
        // The devices are selected here because some drivers refuse the type `ALL`, and so that an
        // error can list the devices that exist.
        platform.device(types, 0)?;
        self.build(&platform.devices_of(types)?)
    }

    fn list(&self, platform: &Platform) -> Vec<cl_context_properties> {
        let platform = platform.as_raw().expose_provenance().cast_signed();
        let mut list = vec![cl_raw::CL_CONTEXT_PLATFORM, platform];
        for &(name, value) in &self.properties {
            if name != cl_raw::CL_CONTEXT_PLATFORM {
                list.extend_from_slice(&[name, value]);
            }
        }
        list.push(0);
        list
    }
}

impl fmt::Debug for ContextBuilder {
    #[inline]
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("ContextBuilder")
            .field("properties", &BTreeMap::from_iter(self.properties.clone()))
            .finish_non_exhaustive()
    }
}
