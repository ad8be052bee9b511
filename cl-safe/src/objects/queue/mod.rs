//! Command queues.

mod command;
mod known;
mod options;

use std::slice;
use std::sync::{Arc, Mutex, OnceLock};

use cl_raw::values::CommandType;
use cl_raw::{Core, cl_command_queue};

use crate::discovery::context::Context;
use crate::discovery::device::Device;
use crate::discovery::keys::object::{Owner, object};
use crate::foundation::call::call;
use crate::foundation::error::{Error, Result};
use crate::foundation::handle::{Ownership, identity};
use crate::objects::event::Event;
use crate::objects::memory::{Pinned, Spares};
use crate::ordering::{Command, Label, QueueHandle, Scheduler, WaitList, Waiting};

pub(crate) use command::{Work, wanted_event};
pub(crate) use options::Observer;
pub use options::QueueOptions;

/// Sends commands to one device.
///
/// Everything that a device does is a *command*: a kernel launch, a copy, a fill, a read. A call on
/// a queue adds a command, and the device works through the commands while your program goes on.
/// Calls that give data to the host, such as [`download`](Self::download), wait for the commands
/// that they depend on. [`finish`](Self::finish) waits for all of them.
///
/// ```
/// let queue = cl_safe::Queue::best()?;
/// let mut first = queue.zeros::<u32>(3)?;
/// let mut second = queue.zeros::<u32>(3)?;
///
/// queue.fill(&mut first, 7)?; // returns at once
/// queue.copy(&first, &mut second)?; // returns at once, and runs after the fill
/// assert_eq!(queue.download(&second)?, [7; 3]); // waits for both
/// # Ok::<(), cl_safe::Error>(())
/// ```
///
/// | To | Call |
/// |---|---|
/// | create a queue | [`best`](Self::best), [`new`](Self::new), [`Context::queue_with`] |
/// | create a buffer or an image | [`upload`](Self::upload), [`zeros`](Self::zeros), [`upload_image`](Self::upload_image) |
/// | move data to and from the host | [`write`](Self::write), [`read`](Self::read), [`download`](Self::download), [`start_read`](Self::start_read), [`map`](Self::map) |
/// | move data on the device | [`copy`](Self::copy), [`fill`](Self::fill) |
/// | run a kernel | [`Kernel::launch`](crate::Kernel::launch) |
/// | wait | [`finish`](Self::finish), [`after`](Self::after) |
///
/// # Order
///
/// By default, a queue runs its commands one after another. Commands on different queues can
/// overlap, but commands that use the same memory always take effect in the order in which your
/// program gave them.
///
/// A clone of a queue is the same queue, and can be used from another thread. When the last clone
/// is dropped, it waits for the queue's commands. If some are still held behind a
/// [`UserEvent`](crate::UserEvent), the call that releases or cancels the last of those waits for
/// them instead.
///
/// # How commands fail
///
/// Besides the errors that its own documentation lists, any call that queues a command can return:
///
/// - [`OtherContext`](crate::ErrorKind::OtherContext) if the memory belongs to another context than
///   the queue;
/// - [`InUse`](crate::ErrorKind::InUse) if a map or a sub-buffer of the memory was never dropped;
/// - [`CommandFailed`](crate::ErrorKind::CommandFailed) if an event in the [wait list](Self::after)
///   has failed, or if the call waits for its command and that command fails;
/// - [`InvalidInput`](crate::ErrorKind::InvalidInput) if the queue is [on the
///   device](QueueOptions::on_device);
/// - [`Call`](crate::ErrorKind::Call) if the driver refuses the command, for example because the
///   device is out of memory.
///
/// A command can also fail after its call has returned. The first wait that depends on the command
/// then returns its error: [`finish`](Self::finish), a read or a map of memory that was computed from
/// the command's results, or the [`Event`] of such a command. A failure is reported once, and the
/// queue stays usable.
#[doc(alias = "cl_command_queue")]
#[derive(Clone)]
pub struct Queue {
    state: Arc<QueueState>,
    wait_list: Option<Arc<WaitList>>,
    /// Whether the queue's observer, if there is one, is told of the commands given through this
    /// clone.
    is_observed: bool,
}

/// The state that the clones of a queue share.
struct QueueState {
    scheduler: Scheduler,
    /// A second queue, for commands that need not wait for those of this one.
    side_queue: OnceLock<Queue>,
    staging: Arc<Staging>,
    spares: Arc<Spares>,
    /// The observer that is told about each command, and the number by which it knows this queue.
    observer: Option<(Arc<dyn Observer>, usize)>,
}

/// The pinned memory that a queue's blocking transfers go through.
pub(crate) struct Staging {
    /// The number of threads, if the user has chosen one.
    pub(crate) threads: Option<usize>,
    /// These chunks are allocated for the first large transfer.
    pub(crate) chunks: Mutex<Option<Pinned<u8>>>,
    /// These chunks are allocated for the first read that goes through pinned memory on one thread.
    pub(crate) read_chunks: Mutex<Option<Pinned<u8>>>,
}

impl Queue {
    /// Creates a queue on the [best](Device::best) device, in a new context.
    ///
    /// # Errors
    ///
    /// Returns [`Load`](crate::ErrorKind::Load) if there is no OpenCL library, or
    /// [`NoMatch`](crate::ErrorKind::NoMatch) if there is no device or `CL_DEVICE` matches none.
    /// Each says what to do about it.
    pub fn best() -> Result<Self> {
        Self::best_with(QueueOptions::new())
    }

    /// Like [`best`](Self::best), but with options.
    ///
    /// # Errors
    ///
    /// Fails as [`best`](Self::best) and [`Context::queue_with`] do.
    pub fn best_with(options: QueueOptions) -> Result<Self> {
        let device = Device::best()?;
        Context::new(slice::from_ref(&device))?.queue_with(&device, options)
    }

    /// Creates a queue on `device`, in a new context. For a queue that shares buffers with another,
    /// use [`Context::queue`].
    ///
    /// # Errors
    ///
    /// Returns [`Call`](crate::ErrorKind::Call) if the driver cannot create the context or the
    /// queue.
    pub fn new(device: &Device) -> Result<Self> {
        Context::new(slice::from_ref(device))?.queue(device)
    }

    /// Wraps a queue that other code has created.
    ///
    /// # Errors
    ///
    /// Returns [`InvalidInput`](crate::ErrorKind::InvalidInput) if `raw` is null, or
    /// [`Query`](crate::ErrorKind::Query) if the queue's device or properties cannot be read.
    ///
    /// # Safety
    ///
    /// `raw` is a live queue of `context`; if it is `Owned`, the caller gives up a reference.
    #[doc(alias("clRetainCommandQueue", "clReleaseCommandQueue"))]
    #[inline]
    pub unsafe fn from_raw(
        context: &Context,
        raw: cl_command_queue,
        ownership: Ownership,
    ) -> Result<Self> {
        // SAFETY: the caller vouches that `raw` is a live queue of `context`, and gives up a
        // reference if it is `Owned`.
        let handle = unsafe { QueueHandle::from_raw(context, raw, ownership)? };
        Ok(Self::with_options(handle, &QueueOptions::new()))
    }

    fn with_options(handle: Arc<QueueHandle>, options: &QueueOptions) -> Self {
        let staging = Staging {
            threads: options.staging_threads,
            chunks: Mutex::default(),
            read_chunks: Mutex::default(),
        };
        let spares = Spares::of_queue(&handle, options.spare_memory);
        let observer = options
            .observer
            .as_ref()
            .map(|observer| (observer.clone(), observer.add_queue(&handle.device)));
        Self::from_state(known::add(QueueState {
            scheduler: Scheduler::new(handle),
            side_queue: OnceLock::new(),
            staging: Arc::new(staging),
            spares,
            observer,
        }))
    }

    fn from_state(state: Arc<QueueState>) -> Self {
        Self { state, wait_list: None, is_observed: true }
    }

    /// Returns the same queue with `events` added to its *wait list*. Every command that is given
    /// to the returned queue waits for those events first.
    ///
    /// If one of the events fails, a wait for those commands reports the failure. They do not run
    /// if it is a user event or a cancelled command. After a failure that a
    /// [reporting kernel](crate::Program::reporting_kernel) has recorded, they do.
    ///
    /// ```
    /// let queue = cl_safe::Queue::best()?;
    /// let mut buffer = queue.zeros::<u32>(4)?;
    /// let gate = queue.context().user_event()?;
    /// queue.after(&[&gate])?.fill(&mut buffer, 7)?;
    /// gate.complete()?;
    /// assert_eq!(queue.download(&buffer)?, [7; 4]);
    /// # Ok::<(), cl_safe::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// Returns [`OtherContext`](crate::ErrorKind::OtherContext) if an event belongs to another
    /// context.
    pub fn after(&self, events: &[&Event]) -> Result<Self> {
        for event in events {
            self.context().check_same(event.context(), || "an event to wait for".to_owned())?;
        }
        let added = events.iter().map(|event| (event.handle(), event.outcome()));
        let wait_list = match events {
            [] => self.wait_list.clone(),
            _ => Some(Arc::new(self.wait_list().with(self.handle(), added))),
        };
        Ok(Self { state: self.state.clone(), wait_list, is_observed: self.is_observed })
    }

    /// Returns an event that ends when the events of the [wait list](Self::after) have. Without a
    /// wait list, it ends when every command so far has.
    ///
    /// # Errors
    ///
    /// Fails as [any command can](Queue#how-commands-fail).
    #[doc(alias("clEnqueueMarker", "clEnqueueMarkerWithWaitList"))]
    pub fn marker(&self) -> Result<Event> {
        self.start(Label::Command("marker", CommandType::MARKER), &[], Command::marker)
    }

    /// Like [`marker`](Self::marker), but later commands also wait for it, even on an out-of-order
    /// queue.
    ///
    /// # Errors
    ///
    /// Fails as [any command can](Queue#how-commands-fail).
    #[doc(alias("clEnqueueBarrier", "clEnqueueBarrierWithWaitList", "clEnqueueWaitForEvents"))]
    pub fn barrier(&self) -> Result<Event> {
        self.start(Label::Command("barrier", CommandType::BARRIER), &[], Command::barrier)
    }

    /// Sends the commands so far to the device, without waiting for them. A driver may otherwise
    /// keep commands back until something waits.
    ///
    /// # Errors
    ///
    /// Returns [`Call`](crate::ErrorKind::Call) if the driver refuses.
    #[doc(alias = "clFlush")]
    pub fn flush(&self) -> Result<()> {
        self.handle().flush()
    }

    /// Waits until every command so far has ended, and reports whether one of them has failed.
    ///
    /// ```
    /// let queue = cl_safe::Queue::best()?;
    /// let mut buffer = queue.zeros::<u32>(4)?;
    /// let gate = queue.context().user_event()?;
    /// queue.after(&[&gate])?.fill(&mut buffer, 7)?;
    /// drop(gate); // cancels the fill
    /// assert!(queue.finish().is_err());
    /// assert!(queue.finish().is_ok());
    /// # Ok::<(), cl_safe::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// Returns the error of the first command that has failed or been cancelled, unless an earlier
    /// wait has reported it. That is usually [`CommandFailed`](crate::ErrorKind::CommandFailed). The
    /// queue's other failures then count as reported too, and the queue stays usable. Returns
    /// [`Call`](crate::ErrorKind::Call) if the driver fails to wait.
    #[doc(alias = "clFinish")]
    pub fn finish(&self) -> Result<()> {
        self.scheduler().finish()
    }

    /// Makes this queue the one that kernels get from `get_default_queue()`.
    ///
    /// # Errors
    ///
    /// Returns [`InvalidInput`](crate::ErrorKind::InvalidInput) if the queue is not [on the
    /// device](QueueOptions::on_device), or [`MissingFunction`](crate::ErrorKind::MissingFunction)
    /// before OpenCL 2.1.
    #[doc(alias = "clSetDefaultDeviceCommandQueue")]
    pub fn make_default_on_device(&self) -> Result<()> {
        if !self.handle().is_on_device() {
            return Err(Error::invalid_input("only a queue on the device can be its default"));
        }
        let (context, device) = (self.context().as_raw(), self.device().as_raw());
        // SAFETY: the queue is live, and these are its own context and device.
        unsafe {
            call!(self.core(), clSetDefaultDeviceCommandQueue(context, device, self.as_raw()))
        }
        .map_err(|error| error.about(self.device()))
    }

    /// Returns the context that this object belongs to.
    #[inline]
    pub fn context(&self) -> &Context {
        &self.handle().context
    }

    /// Returns the device that the queue runs commands on.
    #[inline]
    pub fn device(&self) -> &Device {
        &self.handle().device
    }

    /// Returns the raw handle, which is valid while `self` is.
    ///
    /// Commands that other code queues through the handle are ordered with this crate's only inside
    /// [`lend`](Self::lend).
    #[inline]
    pub fn as_raw(&self) -> cl_command_queue {
        self.handle().raw()
    }

    #[inline]
    pub(crate) fn core(&self) -> &'static Core {
        self.handle().core()
    }

    #[inline]
    pub(crate) fn scheduler(&self) -> &Scheduler {
        &self.state.scheduler
    }

    #[inline]
    pub(crate) fn handle(&self) -> &Arc<QueueHandle> {
        self.scheduler().queue()
    }

    pub(crate) fn staging(&self) -> &Staging {
        &self.state.staging
    }

    pub(crate) fn spares(&self) -> &Arc<Spares> {
        &self.state.spares
    }

    /// Frees the [dropped buffers that this queue keeps for reuse](crate::Buffer#reuse), after
    /// waiting for the commands that still use them.
    ///
    /// This crate does that by itself when the device runs out of memory. Call this method when
    /// other code, or another process, needs the room.
    pub fn release_spare_memory(&self) {
        _ = self.spares().release();
    }

    pub(crate) fn observer(&self) -> Option<&(Arc<dyn Observer>, usize)> {
        self.state.observer.as_ref().filter(|_| self.is_observed)
    }

    /// The same queue, for commands of the library's own that a recording should leave out.
    pub(crate) fn unobserved(&self) -> Self {
        Self { is_observed: false, ..self.clone() }
    }

    #[inline]
    fn wait_list(&self) -> &WaitList {
        self.wait_list.as_deref().unwrap_or(WaitList::EMPTY)
    }

    pub(crate) fn without_wait_list(&self) -> Self {
        Self::from_state(self.state.clone())
    }

    /// Returns a queue for commands that wait neither for this queue's commands nor for its wait
    /// list. The two queues share their staging memory and their track in a recording.
    pub(crate) fn side_queue(&self) -> Result<&Self> {
        if let Some(side_queue) = self.state.side_queue.get() {
            return Ok(side_queue);
        }
        let side_queue = Self::from_state(Arc::new(QueueState {
            scheduler: Scheduler::new(self.new_handle()?),
            side_queue: OnceLock::new(),
            staging: self.state.staging.clone(),
            spares: self.state.spares.clone(),
            observer: self.state.observer.clone(),
        }));
        Ok(self.state.side_queue.get_or_init(|| side_queue))
    }

    /// Creates another in-order queue in the driver, on the same device. It profiles if this one
    /// does.
    fn new_handle(&self) -> Result<Arc<QueueHandle>> {
        let plain = self.way_of_waiting();
        let options = if self.handle().is_profiling() { plain.profiling() } else { plain };
        self.context().create_queue(self.device(), &options)
    }

    /// Returns default options, except that they wait in the same way as this queue.
    fn way_of_waiting(&self) -> QueueOptions {
        let plain = QueueOptions::new();
        if self.handle().waiting == Waiting::InDriver { plain.spin_while_waiting() } else { plain }
    }

    /// A new in-order queue on the same device, with the same wait list and observer.
    pub(crate) fn sibling(&self) -> Result<Self> {
        let observers = self.state.observer.iter().map(|(observer, _)| observer.clone());
        let options = observers.fold(self.way_of_waiting(), QueueOptions::observed_by);
        let queue = self.context().queue_with(self.device(), options)?;
        Ok(Self { wait_list: self.wait_list.clone(), ..queue })
    }
}

object!(
    Queue,
    QUEUE,
    |queue| queue.core(),
    clGetCommandQueueInfo(queue.as_raw()),
    Owner::Context(queue.context())
);
identity!(Queue);
