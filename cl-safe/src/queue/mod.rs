//! Command queues.

mod command;
mod line;
mod options;
mod orphans;
mod outcomes;
mod usage;

use std::collections::HashMap;
use std::slice;
use std::sync::{Arc, Mutex, OnceLock, Weak};

use cl_raw::{Core, cl_command_queue};

pub(crate) use command::{Command, enqueue};
pub(crate) use line::Line;
pub use options::QueueOptions;
pub(crate) use outcomes::make_room;
pub(crate) use usage::{Usage, Use};

use orphans::Orphans;
use outcomes::Outcomes;

use crate::call::call;
use crate::handle::identity;
use crate::info::object::{Owner, object};
use crate::panics::lock;
use crate::record::Track;
use crate::{Context, Device, Error, Event, Ownership, Pinned, Result};

/// Runs commands on one device.
///
/// Commands that use the same memory take effect in the order that the program gives them,
/// whichever queues they are on. One that fails may end before those ahead of it, so
/// [`finish`](Self::finish) their queues before its memory is used again.
///
/// When the last clone of a queue is dropped, it waits for its own commands.
#[doc(alias = "cl_command_queue")]
#[derive(Clone)]
pub struct Queue {
    line: Arc<Line>,
    shared: Arc<Shared>,
    after: Arc<[Event]>,
    /// Whether a command needs neither a wait list nor an event.
    is_plain: bool,
}

/// What the clones of a queue have together.
struct Shared {
    line: Arc<Line>,
    /// For commands that need not wait for those of `line`.
    aside: OnceLock<Arc<Line>>,
    orphans: Orphans,
    staging: Staging,
    track: Option<Track>,
    outcomes: Option<Outcomes>,
}

/// What a queue has for its large transfers.
pub(crate) struct Staging {
    /// The user's choice, if any.
    pub(crate) threads: Option<usize>,
    /// Made for the first such transfer.
    pub(crate) chunks: Mutex<Option<Pinned<u8>>>,
}

/// A context's queues, so that one which a query returns is a clone, and does not wait when dropped.
#[derive(Default)]
pub(crate) struct KnownQueues(Mutex<HashMap<usize, Weak<Shared>>>);

impl KnownQueues {
    fn add(&self, shared: &Arc<Shared>) {
        lock(&self.0).entry(shared.line.raw().addr()).or_insert_with(|| Arc::downgrade(shared));
    }

    fn find(&self, raw: cl_command_queue) -> Option<Arc<Shared>> {
        lock(&self.0).get(&raw.addr())?.upgrade()
    }

    fn forget_dropped(&self, raw: cl_command_queue) {
        let mut known = lock(&self.0);
        if known.get(&raw.addr()).is_some_and(|it| it.strong_count() == 0) {
            known.remove(&raw.addr());
        }
    }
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
        unsafe { Line::from_raw(context, raw, ownership) }
            .map(|line| Self::on(line, &QueueOptions::new()))
    }

    /// # Safety
    ///
    /// `raw` is a live queue of `context`.
    pub(crate) unsafe fn found(context: &Context, raw: cl_command_queue) -> Result<Self> {
        match context.known_queues().find(raw) {
            Some(shared) => Ok(Self::sharing(shared)),
            // SAFETY: the caller's promise is the same.
            None => unsafe { Self::from_raw(context, raw, Ownership::Borrowed) },
        }
    }

    fn on(line: Arc<Line>, options: &QueueOptions) -> Self {
        let track = options.recorder.as_ref().map(|recorder| recorder.track(&line.device));
        let staging = Staging { threads: options.staging_threads, chunks: Mutex::default() };
        let (orphans, outcomes) = (Orphans::default(), options.is_checked.then(Outcomes::default));
        let aside = OnceLock::new();
        let shared = Arc::new(Shared { line, aside, orphans, staging, track, outcomes });
        shared.line.context.known_queues().add(&shared);
        Self::sharing(shared)
    }

    fn sharing(shared: Arc<Shared>) -> Self {
        let (line, is_plain) = (shared.line.clone(), !shared.needs_events());
        Self { line, shared, after: Arc::default(), is_plain }
    }

    /// The same queue, on which every command also waits for `events`: a wait list.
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
        let after = self.after.iter().chain(events.iter().copied()).cloned().collect();
        Ok(Self { after, is_plain: self.is_plain && events.is_empty(), ..self.clone() })
    }

    /// An event for the end of its wait list, or if it has none, of every command so far.
    #[doc(alias("clEnqueueMarker", "clEnqueueMarkerWithWaitList"))]
    pub fn marker(&self) -> Result<Event> {
        self.start("marker", &[], Command::marker)
    }

    /// A [`marker`](Self::marker) that later commands wait for, even out of order.
    #[doc(alias("clEnqueueBarrier", "clEnqueueBarrierWithWaitList", "clEnqueueWaitForEvents"))]
    pub fn barrier(&self) -> Result<Event> {
        self.start("barrier", &[], Command::barrier)
    }

    /// Sends the commands so far to the device.
    #[doc(alias = "clFlush")]
    pub fn flush(&self) -> Result<()> {
        self.line.flush()
    }

    /// Waits for every command so far.
    #[doc(alias = "clFinish")]
    pub fn finish(&self) -> Result<()> {
        self.line.finish()?;
        self.orphans().free_ended()
    }

    /// Makes this queue [on the device](QueueOptions::on_device) the one that
    /// `get_default_queue()` gives. Needs OpenCL 2.1.
    #[doc(alias = "clSetDefaultDeviceCommandQueue")]
    pub fn make_default_on_device(&self) -> Result<()> {
        if !self.line.is_on_device() {
            return Err(Error::invalid("only a queue on the device can be its default"));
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
        &self.line.context
    }

    /// The device that it runs commands on.
    #[inline]
    pub fn device(&self) -> &Device {
        &self.line.device
    }

    /// The raw handle, which is valid while `self` is.
    #[inline]
    pub fn as_raw(&self) -> cl_command_queue {
        self.line.raw()
    }

    #[inline]
    pub(crate) fn core(&self) -> &'static Core {
        self.line.core()
    }

    /// [`finish`](Self::finish), and on a [checked](QueueOptions::checked) queue the first failure
    /// of a command since the last such call.
    pub(crate) fn finish_checked(&self) -> Result<()> {
        self.finish().and(self.shared.outcomes.as_ref().map_or(Ok(()), Outcomes::take))
    }

    pub(crate) fn without_wait_list(&self) -> Self {
        Self { line: self.line.clone(), ..Self::sharing(self.shared.clone()) }
    }

    /// Runs `commands` and waits for them, but neither for this queue's nor for its wait list.
    pub(crate) fn aside(&self, commands: impl FnOnce(&Self) -> Result<()>) -> Result<()> {
        let line = match self.shared.aside.get() {
            Some(line) => line,
            None => {
                let timed =
                    self.shared.track.iter().fold(QueueOptions::new(), |it, _| it.profiling());
                let line = self.context().line(self.device(), &timed)?;
                self.shared.aside.get_or_init(|| line)
            }
        };
        let queue = Self { line: line.clone(), ..Self::sharing(self.shared.clone()) };
        commands(&queue).and(line.finish())
    }

    pub(crate) fn line(&self) -> &Arc<Line> {
        &self.line
    }

    pub(crate) fn orphans(&self) -> &Orphans {
        &self.shared.orphans
    }

    pub(crate) fn staging(&self) -> &Staging {
        &self.shared.staging
    }

    /// A new checked, in-order queue on the same device, with the same wait list and recorder.
    pub(crate) fn sibling(&self) -> Result<Self> {
        let recorders = self.shared.track.iter().map(|track| &track.recorder);
        let options = recorders.fold(QueueOptions::new().checked(), QueueOptions::record);
        self.context().queue_with(self.device(), options)?.after(&Vec::from_iter(&*self.after))
    }
}

impl Shared {
    /// Out of order, only its event says when a command has ended.
    fn needs_events(&self) -> bool {
        !self.line.is_in_order() || self.track.is_some() || self.outcomes.is_some()
    }
}

/// Releasing a queue does not wait, and a command that outlives its sub-device or the process
/// takes the driver down with it.
impl Drop for Shared {
    fn drop(&mut self) {
        let (line, orphans) = (self.line.clone(), std::mem::take(&mut self.orphans));
        let aside = self.aside.take();
        self.line.context.known_queues().forget_dropped(self.line.raw());
        self.line.context.clean_up(move || {
            let lines = aside.iter().chain([&line]).filter(|line| !line.is_on_device());
            for error in lines.filter_map(|line| line.drain().err()) {
                log::warn!("a queue's last commands did not finish: {error}");
            }
            drop(orphans);
        });
    }
}

object!(Queue, QUEUE, |it| it.core(), clGetCommandQueueInfo(it.as_raw()), Owner::Queue(it));
identity!(Queue);
