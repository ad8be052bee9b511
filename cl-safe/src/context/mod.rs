//! Contexts.

mod builder;
mod notify;

use std::sync::Arc;

use cl_raw::info::{Family, ReadError, ask, families};
use cl_raw::{Core, cl_context};

pub use builder::ContextBuilder;

use crate::handle::{Owned, identity};
use crate::info::object::{Owner, Source, object};
use crate::{Device, DeviceType, ErrorKind, Platform, Result};

/// Devices of one platform that share buffers, programs and events.
#[doc(alias = "cl_context")]
#[derive(Clone)]
pub struct Context(Arc<Inner>);

// The handle comes first, so that it is released before what it refers to.
struct Inner {
    handle: Owned<cl_context>,
    platform: Platform,
    devices: Vec<Device>,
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

    /// The platform that it belongs to.
    pub fn platform(&self) -> &Platform {
        &self.0.platform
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
        self.0.handle.core()
    }

    /// A driver would take another driver's handle for one of its own.
    #[inline]
    pub(crate) fn check_same(&self, other: &Self, what: impl FnOnce() -> String) -> Result<()> {
        if Arc::ptr_eq(&self.0, &other.0) {
            Ok(())
        } else {
            Err(ErrorKind::OtherContext { what: what() }.into())
        }
    }
}

impl Source for Context {
    fn family() -> &'static Family {
        &families::CONTEXT
    }

    fn ask(&self, key: u32, buffer: &mut [u8], size: &mut usize) -> Result<(), ReadError> {
        // SAFETY: the context is live, and `ask` gives a buffer of the size that it says.
        ask(buffer, size, |n, to, got| unsafe {
            self.core().clGetContextInfo(self.as_raw(), key, n, to, got)
        })
    }

    fn owner(&self) -> Owner<'_> {
        Owner::Context(self)
    }
}

object!(Context);
identity!(Context);
