//! Command queues.

use std::slice;
use std::sync::Arc;

use cl_raw::info::{Family, ReadError, ask, families};
use cl_raw::values::CommandQueueProperties;
use cl_raw::{Core, Version, cl_command_queue};

use crate::call::{call, create};
use crate::handle::{Owned, identity};
use crate::info::object::{Owner, Source, object};
use crate::{Context, Device, ErrorKind, Result};

/// Runs commands on one device, in the order that they are given.
///
/// When the last clone of a queue, and the last of its events, is dropped, it waits for them.
#[doc(alias = "cl_command_queue")]
#[derive(Clone)]
pub struct Queue(Arc<Inner>);

struct Inner {
    handle: Owned<cl_command_queue>,
    context: Context,
    device: Device,
}

/// How a [`Queue`] is set up.
#[derive(Clone, Copy, Debug, Default)]
#[must_use]
pub struct QueueOptions {
    properties: CommandQueueProperties,
}

impl QueueOptions {
    /// A plain queue.
    pub fn new() -> Self {
        Self::default()
    }

    /// Records the times that [`Event::profiling`](crate::Event::profiling) gives.
    pub fn profiling(mut self) -> Self {
        self.properties |= CommandQueueProperties::PROFILING_ENABLE;
        self
    }
}

impl Context {
    /// A queue on one of this context's devices.
    pub fn queue(&self, device: &Device) -> Result<Queue> {
        self.queue_with(device, QueueOptions::new())
    }

    /// A queue on one of this context's devices, set up as `options` say.
    #[doc(alias("clCreateCommandQueue", "clCreateCommandQueueWithProperties"))]
    pub fn queue_with(&self, device: &Device, options: QueueOptions) -> Result<Queue> {
        self.check_device(device)?;
        let (core, flags) = (self.core(), options.properties.raw());
        // SAFETY: the device is the context's, and the list ends with zero.
        let raw = unsafe {
            if self.platform().opencl_version() >= Version::new(2, 0, 0) {
                let list = [cl_raw::CL_QUEUE_PROPERTIES.into(), flags, 0];
                create!(
                    core,
                    clCreateCommandQueueWithProperties(
                        self.as_raw(),
                        device.as_raw(),
                        list.as_ptr()
                    )
                )
            } else {
                create!(core, clCreateCommandQueue(self.as_raw(), device.as_raw(), flags))
            }
        };
        // SAFETY: the driver has just made this reference.
        let handle = unsafe { Owned::new(core, raw.map_err(|error| error.about(device))?) };
        Ok(Queue(Arc::new(Inner { handle, context: self.clone(), device: device.clone() })))
    }

    pub(crate) fn check_device(&self, device: &Device) -> Result<()> {
        match self.devices().contains(device) {
            true => Ok(()),
            false => Err(ErrorKind::OtherContext { what: format!("the device {device}") }.into()),
        }
    }
}

impl Queue {
    /// A queue on the [best](Device::best) device, in a context of its own.
    pub fn best() -> Result<Self> {
        Self::new(&Device::best()?)
    }

    /// A queue on `device`, in a context of its own.
    pub fn new(device: &Device) -> Result<Self> {
        Context::new(slice::from_ref(device))?.queue(device)
    }

    /// # Safety
    ///
    /// `raw` is a live queue of the same context and device.
    pub(crate) unsafe fn retain_sibling(&self, raw: cl_command_queue) -> Result<Self> {
        // SAFETY: the caller vouches for the handle.
        let handle = unsafe { Owned::retain(self.core(), raw)? };
        Ok(Self(Arc::new(Inner {
            handle,
            context: self.context().clone(),
            device: self.device().clone(),
        })))
    }

    /// The context that it belongs to.
    #[inline]
    pub fn context(&self) -> &Context {
        &self.0.context
    }

    /// The device that it runs commands on.
    pub fn device(&self) -> &Device {
        &self.0.device
    }

    /// Sends the commands so far to the device.
    #[doc(alias = "clFlush")]
    pub fn flush(&self) -> Result<()> {
        // SAFETY: the queue is live.
        unsafe { call!(self.core(), clFlush(self.as_raw())) }
    }

    /// Waits for every command so far.
    #[doc(alias = "clFinish")]
    pub fn finish(&self) -> Result<()> {
        self.0.finish()
    }

    /// The raw handle, which is valid while `self` is.
    #[inline]
    pub fn as_raw(&self) -> cl_command_queue {
        self.0.handle.raw()
    }

    #[inline]
    pub(crate) fn core(&self) -> &'static Core {
        self.0.handle.core()
    }
}

impl Inner {
    fn finish(&self) -> Result<()> {
        // SAFETY: the queue is live.
        unsafe { call!(self.handle.core(), clFinish(self.handle.raw())) }
    }
}

/// Releasing a queue does not wait, and a command that outlives its sub-device or the process
/// takes the driver down with it.
impl Drop for Inner {
    fn drop(&mut self) {
        if let Err(error) = self.finish() {
            log::warn!("a queue's last commands did not finish: {error}");
        }
    }
}

impl Source for Queue {
    fn family() -> &'static Family {
        &families::QUEUE
    }

    fn ask(&self, key: u32, buffer: &mut [u8], size: &mut usize) -> Result<(), ReadError> {
        // SAFETY: the queue is live, and `ask` gives a buffer of the size that it says.
        ask(buffer, size, |n, to, got| unsafe {
            self.core().clGetCommandQueueInfo(self.as_raw(), key, n, to, got)
        })
    }

    fn owner(&self) -> Owner<'_> {
        Owner::Queue(self)
    }
}

object!(Queue);
identity!(Queue);
