//! Events.

mod future;
mod held;
mod profiling;
mod user;
mod watch;

use std::ffi::c_void;
use std::sync::{Arc, Mutex};
use std::thread;
use std::time::Duration;

use cl_raw::{Core, cl_event, cl_int};

pub(crate) use held::Held;
pub use profiling::ProfilingInfo;
pub use user::UserEvent;
pub(crate) use watch::Watcher;

use crate::call::call;
use crate::handle::{Owned, identity};
use crate::info::object::{Owner, object};
use crate::queue::Line;
use crate::registry::Ticket;
use crate::{Context, Error, ErrorKind, ExecutionStatus, Ownership, Result, Status, callback};

/// A driver that refuses this often to say anything of a command has lost it.
const MOST_REFUSALS: usize = 8;

const WAITED_FOR_FAILURE: Status = Status::EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST;

/// The progress of one command. [`wait`](Self::wait) for it, or `.await` it under any executor.
#[doc(alias = "cl_event")]
#[derive(Clone)]
pub struct Event(Arc<Inner>);

struct Inner {
    handle: Owned<cl_event>,
    context: Context,
    /// A user event has no queue.
    line: Option<Arc<Line>>,
    awaited: Mutex<future::Awaited>,
}

impl Event {
    pub(crate) fn new(handle: Owned<cl_event>, context: &Context, line: Option<Arc<Line>>) -> Self {
        Self(Arc::new(Inner { handle, context: context.clone(), line, awaited: Mutex::default() }))
    }

    /// Wraps an event that other code has made.
    ///
    /// # Safety
    ///
    /// `raw` is a live event of `context`; if it is `Owned`, the caller gives up a reference.
    #[doc(alias("clRetainEvent", "clReleaseEvent"))]
    pub unsafe fn from_raw(context: &Context, raw: cl_event, ownership: Ownership) -> Result<Self> {
        // SAFETY: the caller's promise is the same.
        let mut event = Self::new(unsafe { ownership.take(context.core(), raw)? }, context, None);
        let queue: cl_raw::cl_command_queue =
            crate::info::read(&event, cl_raw::CL_EVENT_COMMAND_QUEUE)?;
        if let Some(inner) = Arc::get_mut(&mut event.0).filter(|_| !queue.is_null()) {
            // SAFETY: an event keeps its queue alive.
            inner.line = Some(unsafe { Line::from_raw(context, queue, Ownership::Borrowed)? });
        }
        Ok(event)
    }

    /// Waits until the command has ended; an error if it has failed.
    #[doc(alias = "clWaitForEvents")]
    pub fn wait(&self) -> Result<()> {
        // SAFETY: the list is one live event.
        let wait = || unsafe { call!(self.core(), clWaitForEvents(1, &self.as_raw())) };
        let waited = wait();
        let ended = self.is_said_complete();
        match (waited, ended) {
            (_, Err(failure)) if failure.is_failed_command() => Err(failure),
            (Ok(()), ended) => ended.map(drop),
            // Intel's CPU runtime calls a failed command complete, and owns up only in a wait.
            (Err(refusal), Ok(true)) if refusal.status() == Some(WAITED_FOR_FAILURE) => {
                self.context().note_failure();
                Err(ErrorKind::CommandFailed { status: WAITED_FOR_FAILURE }.into())
            }
            (Err(refusal), _) => {
                // Callers hand host memory back next, so a refusal must not pass for the end.
                // A wait would have flushed the queue.
                _ = self.line().map(|line| line.flush());
                let mut refusals = 0;
                while refusals < MOST_REFUSALS && wait().is_err() {
                    match self.is_said_complete() {
                        Ok(false) => thread::sleep(Duration::from_millis(1)),
                        Ok(true) | Err(_) => refusals += 1,
                    }
                }
                if self.is_said_complete().is_err_and(|error| !error.is_failed_command()) {
                    _ = self.line().map(|line| line.finish());
                }
                Err(refusal)
            }
        }
    }

    /// Whether the command has completed; an error if it has failed. It does not wait.
    pub fn has_ended(&self) -> Result<bool> {
        self.outcome().transpose().map(|ended| ended.is_some())
    }

    /// A status that is only read synchronises nothing, and may hide a failure.
    fn is_said_complete(&self) -> Result<bool> {
        outcome(self.command_execution_status()?.raw())
            .inspect_err(|_| self.context().note_failure())
    }

    /// Whether the command is over, for better or worse, and its effects can be seen.
    pub(crate) fn is_settled(&self) -> Result<bool> {
        match self.has_ended() {
            Err(error) if error.is_failed_command() => Ok(true),
            ended => ended,
        }
    }

    /// Calls `closure` once, when the command has completed or failed.
    ///
    /// All such closures run one after another on a thread of this crate's, where they may use
    /// OpenCL freely. A panic in one is caught.
    pub fn on_end(&self, closure: impl FnOnce(Result<()>) + Send + 'static) -> Result<()> {
        callback::register(closure, |ticket| self.fire_at_end(ticket))
    }

    /// Like [`on_end`](Self::on_end), but as soon as the driver reports `status`, such as `RUNNING`.
    #[doc(alias = "clSetEventCallback")]
    pub fn on_status(
        &self,
        status: ExecutionStatus,
        closure: impl FnOnce(Result<()>) + Send + 'static,
    ) -> Result<()> {
        extern "system" fn reached(_: cl_event, status: cl_int, user_data: *mut c_void) {
            callback::fire(Ticket::of(user_data), outcome(status).map(drop));
        }
        use ExecutionStatus as Is;
        if status == Is::COMPLETE {
            // PoCL 7 tells a callback that a failed command is complete.
            return self.on_end(closure);
        } else if !matches!(status, Is::SUBMITTED | Is::RUNNING) {
            return Err(Error::invalid(format!("no closure can wait for the status {status}")));
        }
        callback::register(closure, |ticket| {
            let (event, data) = (self.as_raw(), ticket.user_data());
            // SAFETY: the event is live, and the callback's data is only a number.
            unsafe {
                call!(self.core(), clSetEventCallback(event, status.raw(), Some(reached), data))?
            };
            // PoCL calls back for no command that fails.
            self.fire_at_end(ticket)
        })
    }

    fn fire_at_end(&self, ticket: Ticket) -> Result<()> {
        let event = self.clone();
        self.watch(move |outcome| {
            drop(event);
            callback::fire(ticket, outcome);
        })
    }

    /// The context that it belongs to.
    pub fn context(&self) -> &Context {
        &self.0.context
    }

    /// The raw handle, which is valid while `self` is.
    #[inline]
    pub fn as_raw(&self) -> cl_event {
        self.0.handle.raw()
    }

    pub(crate) fn line(&self) -> Option<&Arc<Line>> {
        self.0.line.as_ref()
    }

    fn core(&self) -> &'static Core {
        self.0.handle.core()
    }
}

fn outcome(status: cl_int) -> Result<bool> {
    match status {
        ..0 => Err(ErrorKind::CommandFailed { status: Status::from_raw(status) }.into()),
        _ => Ok(status == ExecutionStatus::COMPLETE.raw()),
    }
}

object!(Event, EVENT, |it| it.core(), clGetEventInfo(it.as_raw()), Owner::Context(it.context()));
identity!(Event);
