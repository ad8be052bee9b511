//! Events.

mod callbacks;
mod future;
mod profiling;
mod query;
mod user;
mod watch;

use std::hash::{Hash, Hasher};
use std::panic::AssertUnwindSafe;
use std::sync::{Arc, Mutex, OnceLock};
use std::time::Instant;
use std::{fmt, ptr};

use cl_raw::values::CommandType;
use cl_raw::{CL_EVENT_COMMAND_QUEUE, Core, Status, cl_command_queue, cl_event};

use crate::discovery::context::Context;
use crate::foundation::arguments::answer;
use crate::foundation::error::Result;
use crate::foundation::handle::{Owned, Ownership};
use crate::ordering::{CommandName, DriverEvent, Effort, EventHandle, Label, Outcome, QueueHandle};

pub use profiling::ProfilingInfo;
pub use user::UserEvent;

/// The progress of one command that has been queued.
///
/// Calls such as [`Kernel::start`](crate::Kernel::start) and [`Queue::fill`](crate::Queue::fill)
/// return before their command has run, and give you its event. With the event, you can:
///
/// - block until the command ends, with [`wait`](Self::wait);
/// - `.await` the command under any executor, because an event is a future;
/// - run a closure when the command ends, with [`on_end`](Self::on_end);
/// - make other commands wait for it, with [`Queue::after`](crate::Queue::after);
/// - measure how long it ran, with [`duration`](Self::duration).
///
/// ```
/// use cl_safe::{Queue, QueueOptions};
///
/// let queue = Queue::best_with(QueueOptions::new().profiling())?;
/// let mut buffer = queue.zeros::<f32>(1 << 20)?;
/// let fill = queue.fill(&mut buffer, 1.0)?;
/// fill.wait()?;
/// assert!(fill.has_ended()?);
/// println!("the fill took {:?}", fill.duration()?);
/// # Ok::<(), cl_safe::Error>(())
/// ```
///
/// You do not need events to order commands that use the same memory, because this crate orders
/// those itself. Dropping an event neither waits for its command nor cancels it.
#[doc(alias = "cl_event")]
pub struct Event {
    state: Arc<State>,
    /// The key of this clone's waker, once it has been polled as a future.
    waker_key: Option<u64>,
}

/// The state that the clones of an event share.
struct State {
    handle: EventHandle,
    /// A user event that raw code sees instead, if the driver has no event for the command.
    proxy: OnceLock<Option<Owned<cl_event>>>,
    command: Option<GivenCommand>,
    /// The result of [`Event::wait`], which is kept because a failure upstream is reported only
    /// once.
    result: AssertUnwindSafe<OnceLock<Result<()>>>,
    context: Context,
    awaited: Mutex<future::Awaited>,
}

/// A command that this crate has queued.
struct GivenCommand {
    queue: Arc<QueueHandle>,
    kind: CommandType,
    name: CommandName,
    outcome: Option<Arc<Outcome>>,
}

impl Event {
    fn new(handle: EventHandle, context: &Context, command: Option<GivenCommand>) -> Self {
        let (proxy, result, awaited) = Default::default();
        let context = context.clone();
        Self::from_state(Arc::new(State { handle, proxy, command, result, context, awaited }))
    }

    fn from_state(state: Arc<State>) -> Self {
        Self { state, waker_key: None }
    }

    pub(crate) fn of_command(
        handle: EventHandle,
        outcome: Option<Arc<Outcome>>,
        queue: &Arc<QueueHandle>,
        label: Label<'_>,
    ) -> Self {
        let (kind, name) = (label.kind(), label.name());
        Self::new(
            handle,
            &queue.context,
            Some(GivenCommand { queue: queue.clone(), kind, name, outcome }),
        )
    }

    /// Wraps an event that other code has created.
    ///
    /// Commands that wait for such an event are submitted to the driver at once. If the event
    /// fails, the driver decides what happens to them.
    ///
    /// # Errors
    ///
    /// Returns [`InvalidInput`](crate::ErrorKind::InvalidInput) if `raw` is null, or
    /// [`Query`](crate::ErrorKind::Query) if the event's queue cannot be read.
    ///
    /// # Safety
    ///
    /// `raw` is a live event of `context`; if it is `Owned`, the caller gives up a reference.
    #[doc(alias("clRetainEvent", "clReleaseEvent"))]
    #[inline]
    pub unsafe fn from_raw(context: &Context, raw: cl_event, ownership: Ownership) -> Result<Self> {
        let (core, key) = (context.core(), CL_EVENT_COMMAND_QUEUE);
        // SAFETY: the caller vouches that `raw` is a live event of `context`, and gives up a
        // reference if it is `Owned`. The event keeps its queue alive, and `answer` gives a buffer
        // of `n` bytes.
        let event = unsafe {
            let handle = ownership.take(core, raw)?;
            let queue: cl_command_queue = answer("clGetEventInfo", key, |n, to, got| {
                core.clGetEventInfo(raw, key, n, to, got)
            })?;
            let wrap = || QueueHandle::from_raw(context, queue, Ownership::Borrowed);
            DriverEvent::new(handle, (!queue.is_null()).then(wrap).transpose()?)
        };
        Ok(Self::new(EventHandle::Submitted(event), context, None))
    }

    /// Blocks until the command has ended.
    ///
    /// # Errors
    ///
    /// Returns [`CommandFailed`](crate::ErrorKind::CommandFailed) if the command failed or was
    /// cancelled. If the command was held behind a [`UserEvent`] and the driver then refused it,
    /// this returns that refusal. If the command has used the results of one that failed, this returns
    /// that command's error, unless an earlier wait has reported it.
    #[doc(alias = "clWaitForEvents")]
    pub fn wait(&self) -> Result<()> {
        self.conclude(self.handle().wait())
    }

    /// Returns whether the command has completed, without waiting for it.
    ///
    /// This also sends the command to its device, so a loop that polls it will end.
    ///
    /// # Errors
    ///
    /// Fails as [`wait`](Self::wait) does.
    pub fn has_ended(&self) -> Result<bool> {
        self.poll_end().map(|end| self.conclude(end)).transpose().map(|end| end.is_some())
    }

    /// Returns how the command itself has ended, once [`conclude`](Self::conclude) would not block.
    fn poll_end(&self) -> Option<Result<()>> {
        match self.handle().flush().and_then(|()| self.handle().has_ended()) {
            Ok(has_ended) => {
                (has_ended && self.outcome().is_none_or(Outcome::is_known)).then_some(Ok(()))
            }
            Err(error) => Some(Err(error)),
        }
    }

    /// Returns the result of a wait, given how the command itself has ended. A failure upstream
    /// takes precedence over the command's own.
    fn conclude(&self, end: Result<()>) -> Result<()> {
        let Some(command) = &self.state.command else { return end };
        let end = end.map_err(|error| command.queue.blame_launches(error));
        // If the driver only refused to answer, the command has not ended, so no result is stored.
        self.handle().as_outcome(end.clone().map(|()| true))?;
        let report = || {
            let report =
                |outcome: &Arc<Outcome>| outcome.report(end.is_ok()).and(outcome.reported());
            let reported = command.outcome.as_ref().map_or(Ok(()), report);
            match end {
                Err(error) if error.names_a_command() => Err(error),
                end => reported.and(end.map_err(|error| error.of_command(&command.name))),
            }
        };
        self.state.result.get_or_init(report).clone()
    }

    /// Whether the command has completed with nothing to report. This neither waits nor flushes.
    pub(crate) fn has_succeeded(&self) -> bool {
        let is_clear = |outcome: &Arc<Outcome>| {
            outcome.settle(Effort::Look) && outcome.is_clear() && outcome.reported().is_ok()
        };
        matches!(self.handle().has_ended(), Ok(true)) && self.outcome().is_none_or(is_clear)
    }

    pub(crate) fn outcome(&self) -> Option<&Arc<Outcome>> {
        self.state.command.as_ref()?.outcome.as_ref()
    }

    /// Returns the context that this object belongs to.
    pub fn context(&self) -> &Context {
        &self.state.context
    }

    /// Returns the raw handle, which is valid while `self` is.
    ///
    /// A command that is held behind a [`UserEvent`], or was cancelled, has no event in the driver.
    /// For such a command, this returns a user event that ends when the command does, or null if
    /// the driver cannot create one.
    #[inline]
    pub fn as_raw(&self) -> cl_event {
        match (self.state.proxy.get(), self.handle().in_driver()) {
            (None, Ok(Some(event))) => event.raw(),
            _ => self.proxy(),
        }
    }

    #[cold]
    #[inline]
    fn proxy(&self) -> cl_event {
        let create = || {
            let proxy = user::create(self.context())?;
            let event = self.clone();
            self.watch(move |outcome| {
                let failure =
                    outcome.err().map(|error| error.status().unwrap_or(Status::INVALID_EVENT));
                let proxy = event.state.proxy.wait().as_ref();
                let status = failure.unwrap_or(Status::SUCCESS);
                if let Some(proxy) = proxy {
                    // SAFETY: the proxy is a user event of this context, which `event` keeps alive.
                    unsafe { user::end_or_warn(event.context(), proxy.raw(), status) };
                }
            })?;
            Result::<_>::Ok(proxy)
        };
        let create = || create().inspect_err(|error| log::warn!("an event has no handle: {error}"));
        self.state.proxy.get_or_init(|| create().ok()).as_ref().map_or(ptr::null_mut(), Owned::raw)
    }

    pub(crate) fn handle(&self) -> &EventHandle {
        &self.state.handle
    }

    /// Returns the time at which a held command was submitted to the driver.
    pub(crate) fn released_at(&self) -> Option<Instant> {
        match self.handle() {
            EventHandle::Submitted(_) => None,
            EventHandle::Deferred(decision) => decision.time(),
        }
    }

    fn core(&self) -> &'static Core {
        self.context().core()
    }

    /// Returns the raw handle if that never changes, and otherwise an address that the event's
    /// clones share.
    #[inline]
    fn identity(&self) -> usize {
        match (self.handle(), &self.state.command) {
            (EventHandle::Deferred(decision), Some(_)) => Arc::as_ptr(decision).addr(),
            _ => self.as_raw().addr(),
        }
    }
}

impl Clone for Event {
    fn clone(&self) -> Self {
        Self::from_state(self.state.clone())
    }
}

impl PartialEq for Event {
    #[inline]
    fn eq(&self, other: &Self) -> bool {
        self.identity() == other.identity()
    }
}

impl Eq for Event {}

impl Hash for Event {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.identity().hash(state);
    }
}

impl fmt::Debug for Event {
    #[inline]
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Event").field(&ptr::without_provenance::<()>(self.identity())).finish()
    }
}
