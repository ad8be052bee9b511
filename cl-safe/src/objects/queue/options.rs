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

/// The settings of a [`Queue`], to pass to [`Queue::best_with`] or [`Context::queue_with`].
///
/// ```
/// use cl_safe::{Queue, QueueOptions};
///
/// let queue = Queue::best_with(QueueOptions::new().profiling())?;
/// let mut buffer = queue.zeros::<u32>(1024)?;
/// println!("the fill took {:?}", queue.fill(&mut buffer, 1)?.duration()?);
/// # Ok::<(), cl_safe::Error>(())
/// ```
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct QueueOptions {
    properties: Properties,
    size: Option<u32>,
    priority: Option<QueuePriorityKhr>,
    throttle: Option<QueueThrottleKhr>,
    pub(super) observer: Option<Arc<dyn Observer>>,
    pub(super) staging_threads: Option<usize>,
    pub(super) spins: bool,
    pub(super) spare_memory: Option<usize>,
}

/// Something that is told about each command of some queues, such as a recorder.
pub(crate) trait Observer: fmt::Debug + Send + Sync + RefUnwindSafe {
    /// Registers a queue, and returns the number by which the observer knows it.
    fn add_queue(&self, device: &Device) -> usize;

    fn note_command(&self, queue: usize, name: &str, given: Instant, event: &Event);
}

impl QueueOptions {
    /// Returns the defaults, with which a queue runs its commands in order and does not time them.
    pub fn new() -> Self {
        Self::default()
    }

    /// Makes the driver time each command, so that [`Event::duration`] works.
    pub fn profiling(self) -> Self {
        self.with(Properties::PROFILING_ENABLE)
    }

    /// Sets the number of threads, up to 8, that copy [large transfers](Queue::read) through pinned
    /// memory. The number then applies on any device. Zero leaves all transfers to the driver.
    pub fn staging_threads(self, threads: usize) -> Self {
        Self { staging_threads: Some(threads), ..self }
    }

    /// Lets commands overtake each other, unless they use the same memory and one writes to it.
    pub fn out_of_order(self) -> Self {
        self.with(Properties::OUT_OF_ORDER_EXEC_MODE_ENABLE)
    }

    /// Creates the queue on the device, with a size of `bytes`. Kernels take such a queue as a
    /// `queue_t` argument, and use it to launch other kernels. The host cannot give it commands.
    pub fn on_device(self, bytes: u32) -> Self {
        Self { size: Some(bytes), ..self.out_of_order().with(Properties::ON_DEVICE) }
    }

    /// Like [`on_device`](Self::on_device), and also makes the queue the one that kernels get from
    /// `get_default_queue()`.
    pub fn default_on_device(self, bytes: u32) -> Self {
        self.on_device(bytes).with(Properties::ON_DEVICE_DEFAULT)
    }

    /// Asks for a priority relative to other queues. This hint is ignored if the device lacks
    /// `cl_khr_priority_hints`.
    #[doc(alias = "CL_QUEUE_PRIORITY_KHR")]
    pub fn priority(self, priority: QueuePriorityKhr) -> Self {
        Self { priority: Some(priority), ..self }
    }

    /// Asks the device to favour speed or low power. This hint is ignored if the device lacks
    /// `cl_khr_throttle_hints`.
    #[doc(alias = "CL_QUEUE_THROTTLE_KHR")]
    pub fn throttle(self, throttle: QueueThrottleKhr) -> Self {
        Self { throttle: Some(throttle), ..self }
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

    /// Tells `observer` of every command, and turns on [`profiling`](Self::profiling).
    pub(crate) fn observed_by(self, observer: Arc<dyn Observer>) -> Self {
        Self { observer: Some(observer), ..self.profiling() }
    }

    fn with(self, properties: Properties) -> Self {
        Self { properties: self.properties | properties, ..self }
    }

    fn list(&self, device: &Device) -> Vec<u64> {
        let mut list = vec![cl_raw::CL_QUEUE_PROPERTIES.into(), self.properties.raw()];
        if let Some(size) = self.size {
            list.extend_from_slice(&[cl_raw::CL_QUEUE_SIZE.into(), size.into()]);
        }
        if let Some(priority) = self.priority
            && device.has_extension("cl_khr_priority_hints")
        {
            list.extend_from_slice(&[cl_raw::CL_QUEUE_PRIORITY_KHR, priority.raw().into()]);
        }
        if let Some(throttle) = self.throttle
            && device.has_extension("cl_khr_throttle_hints")
        {
            list.extend_from_slice(&[cl_raw::CL_QUEUE_THROTTLE_KHR, throttle.raw().into()]);
        }
        list.push(0);
        list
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
    /// Creates a queue on `device`, with the default options.
    ///
    /// # Errors
    ///
    /// Returns [`OtherContext`](crate::ErrorKind::OtherContext) if `device` is not in this context.
    pub fn queue(&self, device: &Device) -> Result<Queue> {
        self.queue_with(device, QueueOptions::new())
    }

    /// Creates a queue on `device`, with these options.
    ///
    /// # Errors
    ///
    /// Returns one of these errors:
    ///
    /// - [`OtherContext`](crate::ErrorKind::OtherContext) if `device` is not in this context.
    /// - [`Unsupported`](crate::ErrorKind::Unsupported) if the options ask for an out-of-order
    ///   queue or a queue on the device, and the device lacks that.
    /// - [`InvalidInput`](crate::ErrorKind::InvalidInput) if the size of a queue on the device is
    ///   zero or too large.
    #[doc(alias("clCreateCommandQueue", "clCreateCommandQueueWithProperties"))]
    #[doc(alias = "clSetCommandQueueProperty")]
    pub fn queue_with(&self, device: &Device, mut options: QueueOptions) -> Result<Queue> {
        self.check_device(device)?;
        options.check(device)?;
        // This driver ignores barriers, so it gets an in-order queue, which needs none.
        if self.quirks().ignores_barriers {
            options.properties = options.properties & Properties::PROFILING_ENABLE;
        }
        Ok(Queue::with_options(self.create_queue(device, &options)?, &options))
    }

    /// Creates the driver's queue. `device` must be in this context, and must support `options`.
    pub(crate) fn create_queue(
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
    /// Creates another queue in the driver, with the same device and properties.
    pub(crate) fn new_bypass(&self) -> Result<Owned<cl_command_queue>> {
        let options = QueueOptions::new().with(self.handle().properties);
        self.context().create_raw_queue(self.device(), &options)
    }
}
