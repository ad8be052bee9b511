//! Closures that run when a command reaches a status.

use std::ffi::c_void;

use cl_raw::values::ExecutionStatus;
use cl_raw::{cl_event, cl_int};

use super::Event;
use crate::foundation::call::call;
use crate::foundation::callback;
use crate::foundation::error::{Error, Result};
use crate::foundation::registry::Ticket;
use crate::ordering::execution_outcome;

impl Event {
    /// Calls `closure` once, when the command has completed or failed. The closure gets what
    /// [`wait`](Self::wait) would return.
    ///
    /// All such closures run one after another on a thread of this crate's, where they may block
    /// and may use OpenCL. A panic in a closure is caught.
    ///
    /// # Errors
    ///
    /// Returns [`Io`](crate::ErrorKind::Io) if that thread, or the thread that watches events,
    /// cannot be started.
    pub fn on_end(&self, closure: impl FnOnce(Result<()>) + Send + 'static) -> Result<()> {
        let event = self.clone();
        self.after_end(move |end| {
            let result = event.conclude(end);
            drop(event);
            closure(result);
        })
    }

    /// Like [`on_end`](Self::on_end), but does not count a failure as reported.
    pub(crate) fn after_end(
        &self,
        closure: impl FnOnce(Result<()>) + Send + 'static,
    ) -> Result<()> {
        callback::register(closure, |ticket| self.fire_at_end(ticket))
    }

    /// Like [`on_end`](Self::on_end), but calls `closure` as soon as the command reaches `status`.
    ///
    /// # Errors
    ///
    /// Returns [`InvalidInput`](crate::ErrorKind::InvalidInput) unless `status` is `SUBMITTED`,
    /// `RUNNING` or `COMPLETE`. Otherwise it fails as [`on_end`](Self::on_end) does.
    #[doc(alias = "clSetEventCallback")]
    pub fn on_status(
        &self,
        status: ExecutionStatus,
        closure: impl FnOnce(Result<()>) + Send + 'static,
    ) -> Result<()> {
        if status == ExecutionStatus::COMPLETE {
            // PoCL 7 tells a callback that a failed command is complete.
            return self.on_end(closure);
        } else if !matches!(status, ExecutionStatus::SUBMITTED | ExecutionStatus::RUNNING) {
            return Err(Error::invalid_input(format!(
                "no closure can wait for the status {status}"
            )));
        }
        callback::register(closure, |ticket| {
            if self.state.command.is_some() && self.handle().is_undecided() {
                let event = self.clone();
                self.watch_release(move |_| _ = event.fire_at(status, ticket))?;
            } else {
                self.fire_at(status, ticket)?;
            }
            // PoCL never calls back for a command that fails.
            self.fire_at_end(ticket)
        })
    }

    /// Asks the driver to call back, unless the command has been cancelled.
    #[inline]
    fn fire_at(&self, status: ExecutionStatus, ticket: Ticket) -> Result<()> {
        #[inline]
        extern "system" fn reached(_: cl_event, status: cl_int, user_data: *mut c_void) {
            callback::fire(Ticket::of(user_data), execution_outcome(status).map(drop));
        }
        let Ok(submitted) = self.handle().in_driver() else { return Ok(()) };
        let (event, data) =
            (submitted.map_or_else(|| self.as_raw(), |event| event.raw()), ticket.user_data());
        // SAFETY: the event is live, and the callback's data is only a number.
        unsafe { call!(self.core(), clSetEventCallback(event, status.raw(), Some(reached), data)) }
    }

    #[inline]
    fn fire_at_end(&self, ticket: Ticket) -> Result<()> {
        let event = self.clone();
        self.watch(move |outcome| {
            drop(event);
            callback::fire(ticket, outcome);
        })
    }
}
