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
use crate::ordering::{Command, EventHandle, Label, QueueHandle, Scheduler, Waiting};

pub(crate) use options::Observer;
pub use options::QueueOptions;

/// Runs commands on one device.
///
/// Commands that use the same memory take effect in the order that the program gives them,
/// whichever queues they are on.
///
/// When the last clone of a queue is dropped, it waits for its commands. Those that an open
/// [`UserEvent`](crate::UserEvent) holds back are waited for by the call that releases or cancels
/// the last of them.
#[doc(alias = "cl_command_queue")]
#[derive(Clone)]
pub struct Queue {
    shared: Arc<Shared>,
    wait_list: Arc<[EventHandle]>,
    /// Whether a command needs no wait list, no event and no check, and so may take the fast path.
    is_plain: bool,
    /// Whether its observer, if it has one, is told of its commands.
    is_observed: bool,
}

/// What the clones of a queue have together.
struct Shared {
    scheduler: Scheduler,
    /// A second queue, for commands that need not wait for those of this one.
    aside: OnceLock<Queue>,
    staging: Arc<Staging>,
    spares: Arc<Spares>,
    /// Who is told of each command, and the number that they know this queue by.
    observer: Option<(Arc<dyn Observer>, usize)>,
    is_checked: bool,
}

/// The pinned memory that a queue's blocking transfers go through.
pub(crate) struct Staging {
    /// The user's choice, if any.
    pub(crate) threads: Option<usize>,
    /// Made for the first large transfer.
    pub(crate) chunks: Mutex<Option<Pinned<u8>>>,
    /// Made for the first small read that has to wait for other commands, where waits sleep.
    pub(crate) landing: Mutex<Option<Pinned<u8>>>,
}

impl Queue {
    /// A queue on the [best](Device::best) device, in a context of its own.
    pub fn best() -> Result<Self> {
        Self::best_with(QueueOptions::new())
    }

    /// Like [`best`](Self::best), set up as `options` say.
    pub fn best_with(options: QueueOptions) -> Result<Self> {
        let device = Device::best()?;
        Context::new(slice::from_ref(&device))?.queue_with(&device, options)
    }

    /// A queue on `device`, in a context of its own.
    pub fn new(device: &Device) -> Result<Self> {
        Context::new(slice::from_ref(device))?.queue(device)
    }

    /// Wraps a queue that other code has made.
    ///
    /// # Safety
    ///
    /// `raw` is a live queue of `context`; if it is `Owned`, the caller gives up a reference.
    #[doc(alias("clRetainCommandQueue", "clReleaseCommandQueue"))]
    pub unsafe fn from_raw(
        context: &Context,
        raw: cl_command_queue,
        ownership: Ownership,
    ) -> Result<Self> {
        // SAFETY: the caller's promise is the same.
        let handle = unsafe { QueueHandle::from_raw(context, raw, ownership)? };
        Ok(Self::with_options(handle, &QueueOptions::new()))
    }

    fn with_options(handle: Arc<QueueHandle>, options: &QueueOptions) -> Self {
        let staging = Staging {
            threads: options.staging_threads,
            chunks: Mutex::default(),
            landing: Mutex::default(),
        };
        let spares = Spares::new(&handle.context, options.spare_memory);
        let observer =
            options.observer.as_ref().map(|it| (it.clone(), it.add_queue(&handle.device)));
        Self::from_shared(known::add(Shared {
            scheduler: Scheduler::new(handle),
            aside: OnceLock::new(),
            staging: Arc::new(staging),
            spares,
            observer,
            is_checked: options.is_checked,
        }))
    }

    fn from_shared(shared: Arc<Shared>) -> Self {
        let is_plain =
            !shared.needs_events() && !shared.scheduler.queue().context.checks_launches();
        Self { is_plain, is_observed: true, shared, wait_list: Arc::default() }
    }

    /// The same queue, on which every command also waits for `events`: a wait list.
    ///
    /// If one of them fails, those commands do not run, and their own events report that.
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
    pub fn after(&self, events: &[&Event]) -> Result<Self> {
        for event in events {
            self.context().check_same(event.context(), || "an event to wait for".to_owned())?;
        }
        let added = events.iter().map(|event| event.handle());
        Ok(Self {
            shared: self.shared.clone(),
            wait_list: self.wait_list.iter().chain(added).cloned().collect(),
            is_plain: self.is_plain && events.is_empty(),
            is_observed: self.is_observed,
        })
    }

    /// An event for the end of its wait list, or if it has none, of every command so far.
    #[doc(alias("clEnqueueMarker", "clEnqueueMarkerWithWaitList"))]
    pub fn marker(&self) -> Result<Event> {
        self.start(Label("marker", CommandType::MARKER), &[], Command::marker)
    }

    /// A [`marker`](Self::marker) that later commands wait for, even out of order.
    #[doc(alias("clEnqueueBarrier", "clEnqueueBarrierWithWaitList", "clEnqueueWaitForEvents"))]
    pub fn barrier(&self) -> Result<Event> {
        self.start(Label("barrier", CommandType::BARRIER), &[], Command::barrier)
    }

    /// Sends the commands so far to the device.
    #[doc(alias = "clFlush")]
    pub fn flush(&self) -> Result<()> {
        self.handle().flush()
    }

    /// Waits for every command so far. A command that has failed is no error here; to hear of one,
    /// call [`finish_checked`](Self::finish_checked).
    #[doc(alias = "clFinish")]
    pub fn finish(&self) -> Result<()> {
        self.scheduler().finish()
    }

    /// Waits for every command so far, and reports the first that has failed or been cancelled
    /// since the last such call. The queue stays usable.
    ///
    /// OpenCL reports a failure only through the command's event. Every command has one, except a
    /// [`launch`](crate::Kernel::launch) that waits for nothing, whose failure shows only if the
    /// driver passes it on to later commands. On a [checked](QueueOptions::checked) queue those
    /// launches have events too.
    ///
    /// ```
    /// let queue = cl_safe::Queue::best()?;
    /// let mut buffer = queue.zeros::<u32>(4)?;
    /// let gate = queue.context().user_event()?;
    /// queue.after(&[&gate])?.fill(&mut buffer, 7)?;
    /// drop(gate); // cancels the fill
    /// assert!(queue.finish_checked().is_err());
    /// assert!(queue.finish_checked().is_ok());
    /// # Ok::<(), cl_safe::Error>(())
    /// ```
    pub fn finish_checked(&self) -> Result<()> {
        let marked = match self.shared.needs_events() {
            true => Ok(()),
            false => self.without_wait_list().marker().map(drop),
        };
        let finished = self.finish();
        self.scheduler().take_failure().and(finished).and(marked)
    }

    /// Makes this queue [on the device](QueueOptions::on_device) the one that
    /// `get_default_queue()` gives. Needs OpenCL 2.1.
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

    /// The context that it belongs to.
    #[inline]
    pub fn context(&self) -> &Context {
        &self.handle().context
    }

    /// The device that it runs commands on.
    #[inline]
    pub fn device(&self) -> &Device {
        &self.handle().device
    }

    /// The raw handle, which is valid while `self` is.
    ///
    /// Other code's commands take their turn among this crate's only inside [`lend`](Self::lend).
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
        &self.shared.scheduler
    }

    #[inline]
    pub(crate) fn handle(&self) -> &Arc<QueueHandle> {
        self.scheduler().queue()
    }

    pub(crate) fn staging(&self) -> &Staging {
        &self.shared.staging
    }

    pub(crate) fn spares(&self) -> &Arc<Spares> {
        &self.shared.spares
    }

    /// Frees the [dropped buffers that it keeps for reuse](crate::Buffer#reuse), after waiting for
    /// the commands that still use them.
    ///
    /// This crate does that by itself when the device runs out of memory. Call it before other
    /// code, or another process, needs the room.
    pub fn release_spare_memory(&self) {
        self.spares().release();
    }

    pub(crate) fn observer(&self) -> Option<&(Arc<dyn Observer>, usize)> {
        self.shared.observer.as_ref().filter(|_| self.is_observed)
    }

    /// The same queue, for commands of the library's own that a recording should leave out.
    pub(crate) fn unobserved(&self) -> Self {
        Self { is_observed: false, ..self.clone() }
    }

    pub(crate) fn without_wait_list(&self) -> Self {
        Self::from_shared(self.shared.clone())
    }

    /// A queue for commands that wait neither for this one's nor for its wait list. It shares this
    /// one's staging memory and its place in a recording.
    pub(crate) fn aside(&self) -> Result<&Self> {
        if let Some(aside) = self.shared.aside.get() {
            return Ok(aside);
        }
        let aside = Self::from_shared(Arc::new(Shared {
            scheduler: Scheduler::new(self.new_handle()?),
            aside: OnceLock::new(),
            staging: self.shared.staging.clone(),
            spares: self.shared.spares.clone(),
            observer: self.shared.observer.clone(),
            is_checked: false,
        }));
        Ok(self.shared.aside.get_or_init(|| aside))
    }

    /// A new in-order queue of the driver's on the same device, which profiles if this one does.
    fn new_handle(&self) -> Result<Arc<QueueHandle>> {
        let plain = self.way_of_waiting();
        let options = if self.handle().is_profiling() { plain.profiling() } else { plain };
        self.context().create_queue(self.device(), &options)
    }

    /// Options that have only this queue's way of waiting.
    fn way_of_waiting(&self) -> QueueOptions {
        let plain = QueueOptions::new();
        if self.handle().waiting == Waiting::InDriver { plain.spin_while_waiting() } else { plain }
    }

    /// A new checked, in-order queue on the same device, with the same wait list and observer.
    pub(crate) fn sibling(&self) -> Result<Self> {
        let observers = self.shared.observer.iter().map(|(observer, _)| observer.clone());
        let options = observers.fold(self.way_of_waiting().checked(), QueueOptions::observed_by);
        let queue = self.context().queue_with(self.device(), options)?;
        Ok(Self { wait_list: self.wait_list.clone(), ..queue })
    }
}

impl Shared {
    /// Whether every command has an event. Out of order, nothing else says when one has ended.
    fn needs_events(&self) -> bool {
        !self.scheduler.queue().is_in_order() || self.observer.is_some() || self.is_checked
    }
}

object!(
    Queue,
    QUEUE,
    |it| it.core(),
    clGetCommandQueueInfo(it.as_raw()),
    Owner::Context(it.context())
);
identity!(Queue);
