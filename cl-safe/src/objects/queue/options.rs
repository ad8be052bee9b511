//! Creates queues.

use std::fmt;
use std::panic::RefUnwindSafe;
use std::sync::Arc;
use std::time::Instant;

use cl_raw::cl_command_queue;
use cl_raw::ext::KhrCreateCommandQueue;
use cl_raw::values::{CommandQueueProperties as Properties, QueuePriorityKhr, QueueThrottleKhr};

use crate::discovery::context::Context;
use crate::discovery::device::Device;
use crate::foundation::call::{OrIfMissing, create};
use crate::foundation::error::{Error, Result};
use crate::foundation::handle::Owned;
use crate::objects::event::Event;
use crate::objects::queue::Queue;
use crate::ordering::{QueueHandle, Waiting};

/// How a [`Queue`] is set up.
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct QueueOptions {
    properties: Properties,
    size: Option<u32>,
    priority: Option<QueuePriorityKhr>,
    throttle: Option<QueueThrottleKhr>,
    pub(super) observer: Option<Arc<dyn Observer>>,
    pub(super) staging_threads: Option<usize>,
    pub(super) is_checked: bool,
    pub(super) spins: bool,
    pub(super) spare_memory: Option<usize>,
}

/// Is told of each command of some queues, as a recorder is.
pub(crate) trait Observer: fmt::Debug + Send + Sync + RefUnwindSafe {
    /// Takes on a new queue, and gives the number that it knows the queue by.
    fn add_queue(&self, device: &Device) -> usize;

    fn note_command(&self, queue: usize, name: &str, given: Instant, event: &Event);
}

impl QueueOptions {
    /// A plain queue.
    pub fn new() -> Self {
        Self::default()
    }

    /// Records the times that [`Event::duration`](crate::Event::duration) gives.
    pub fn profiling(self) -> Self {
        self.with(Properties::PROFILING_ENABLE)
    }

    /// Stages [large transfers](Queue::read) with this many threads, up to 8, on any device; zero
    /// leaves them all to the driver.
    pub fn staging_threads(self, threads: usize) -> Self {
        Self { staging_threads: Some(threads), ..self }
    }

    /// Lets commands overtake each other, unless they use the same memory and one writes to it.
    pub fn out_of_order(self) -> Self {
        self.with(Properties::OUT_OF_ORDER_EXEC_MODE_ENABLE)
    }

    /// A queue of `bytes` on the device, for kernels to launch kernels with: a `queue_t` argument.
    pub fn on_device(self, bytes: u32) -> Self {
        Self { size: Some(bytes), ..self.out_of_order().with(Properties::ON_DEVICE) }
    }

    /// Like [`on_device`](Self::on_device), and it is the one that `get_default_queue()` gives.
    pub fn default_on_device(self, bytes: u32) -> Self {
        self.on_device(bytes).with(Properties::ON_DEVICE_DEFAULT)
    }

    /// Asks for a priority. It is a hint, left out where `cl_khr_priority_hints` is missing.
    #[doc(alias = "CL_QUEUE_PRIORITY_KHR")]
    pub fn priority(self, priority: QueuePriorityKhr) -> Self {
        Self { priority: Some(priority), ..self }
    }

    /// Asks for speed or thrift. It is a hint, left out where `cl_khr_throttle_hints` is missing.
    #[doc(alias = "CL_QUEUE_THROTTLE_KHR")]
    pub fn throttle(self, throttle: QueueThrottleKhr) -> Self {
        Self { throttle: Some(throttle), ..self }
    }

    /// Gives every launch an event, so that [`Queue::finish_checked`] hears of its failure on any
    /// driver. On NVIDIA that adds about a third to the cost of a launch.
    pub fn checked(self) -> Self {
        Self { is_checked: true, ..self }
    }

    /// Leaves every wait to the driver, which on NVIDIA keeps a core busy for as long as it lasts.
    ///
    /// Without this, a wait there sleeps after its first 2 ms. It then ends about 3% later if it
    /// lasts a few milliseconds, and under 1% later if it lasts 50 ms or more.
    pub fn spin_while_waiting(self) -> Self {
        Self { spins: true, ..self }
    }

    /// Keeps at most `bytes` of [dropped buffers for reuse](crate::Buffer#reuse); zero keeps none.
    /// The default is 256 MiB, or a sixteenth of the device's memory if that is less.
    pub fn spare_memory(self, bytes: usize) -> Self {
        Self { spare_memory: Some(bytes), ..self }
    }

    /// Tells `observer` of every command, and turns [`profiling`](Self::profiling) on for it.
    pub(crate) fn observed_by(self, observer: Arc<dyn Observer>) -> Self {
        Self { observer: Some(observer), ..self.profiling() }
    }

    fn with(self, properties: Properties) -> Self {
        Self { properties: self.properties | properties, ..self }
    }

    fn list(&self, device: &Device) -> Vec<u64> {
        let priority = self.priority.filter(|_| device.has_extension("cl_khr_priority_hints"));
        let throttle = self.throttle.filter(|_| device.has_extension("cl_khr_throttle_hints"));
        let pairs = [
            Some([cl_raw::CL_QUEUE_PROPERTIES.into(), self.properties.raw()]),
            self.size.map(|size| [cl_raw::CL_QUEUE_SIZE.into(), size.into()]),
            priority.map(|it| [cl_raw::CL_QUEUE_PRIORITY_KHR, it.raw().into()]),
            throttle.map(|it| [cl_raw::CL_QUEUE_THROTTLE_KHR, it.raw().into()]),
        ];
        pairs.into_iter().flatten().flatten().chain([0]).collect()
    }

    fn check(&self, device: &Device) -> Result<()> {
        if let Some(size) = self.size {
            let most = device.optional(Device::queue_on_device_max_size)?;
            device.require(most > 0, "queues on the device", "OpenCL 2.0 with device enqueue")?;
            if !(1..=most).contains(&size) {
                return Err(Error::invalid_input(format!(
                    "a queue on {device} has 1 to {most} bytes, not {size}"
                )));
            }
        } else if self.properties.contains(Properties::OUT_OF_ORDER_EXEC_MODE_ENABLE) {
            let has = device.queue_on_host_properties()?.contains(self.properties);
            device.require(has, "out-of-order queues", "CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE")?;
        }
        Ok(())
    }
}

impl Context {
    /// A queue on one of this context's devices.
    pub fn queue(&self, device: &Device) -> Result<Queue> {
        self.queue_with(device, QueueOptions::new())
    }

    /// A queue on one of this context's devices, set up as `options` say.
    #[doc(alias("clCreateCommandQueue", "clCreateCommandQueueWithProperties"))]
    #[doc(alias = "clSetCommandQueueProperty")]
    pub fn queue_with(&self, device: &Device, mut options: QueueOptions) -> Result<Queue> {
        self.check_device(device)?;
        options.check(device)?;
        // In order, commands need no barriers.
        if self.quirks().ignores_barriers {
            options.properties = options.properties & Properties::PROFILING_ENABLE;
        }
        Ok(Queue::with_options(self.create_queue(device, &options)?, &options))
    }

    /// `device` is this context's, and has what `options` ask for.
    pub(super) fn create_queue(
        &self,
        device: &Device,
        options: &QueueOptions,
    ) -> Result<Arc<QueueHandle>> {
        let (handle, waiting) =
            (self.create_raw_queue(device, options)?, Waiting::new(self.quirks(), options.spins));
        Ok(QueueHandle::new(handle, self, device, options.properties, waiting))
    }

    fn create_raw_queue(
        &self,
        device: &Device,
        options: &QueueOptions,
    ) -> Result<Owned<cl_command_queue>> {
        let (core, list) = (self.core(), options.list(device));
        let (context, on, has_hints) = (self.as_raw(), device.as_raw(), list.len() > 3);
        // SAFETY: the device is the context's, the list ends with zero, and the result is a new reference.
        unsafe {
            let raw = create!(core, clCreateCommandQueueWithProperties(context, on, list.as_ptr()));
            let raw = raw.or_if_missing(|| match device.extension::<KhrCreateCommandQueue>() {
                Ok(table) if has_hints => {
                    create!(
                        table,
                        clCreateCommandQueueWithPropertiesKHR(context, on, list.as_ptr())
                    )
                }
                _ => create!(core, clCreateCommandQueue(context, on, options.properties.raw())),
            });
            Ok(Owned::new(core, raw.map_err(|error| error.about(device))?))
        }
    }
}

impl Queue {
    /// A new queue of the driver's, on the same device and with the same properties.
    pub(crate) fn new_bypass(&self) -> Result<Owned<cl_command_queue>> {
        let options = QueueOptions::new().with(self.handle().properties);
        self.context().create_raw_queue(self.device(), &options)
    }
}
