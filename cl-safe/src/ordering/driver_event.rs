//! An event that the driver has, and how its command has really ended.

use std::sync::{Arc, OnceLock};
use std::thread;
use std::time::Duration;

use cl_raw::{Status, cl_command_queue, cl_event};

use super::command::Command;
use super::queue::QueueHandle;
use super::sync::{AtomicBool, Ordering};
use super::waiting::{execution_outcome, is_status_complete};
use crate::discovery::device::Device;
use crate::foundation::call::{call, retry};
use crate::foundation::error::{Error, Result};
use crate::foundation::handle::Owned;

/// After this many refusals to report on a command, the driver is assumed to have lost the command.
const MOST_REFUSALS: usize = 8;

/// The event of a command that has been submitted to the driver, or one that other code has made.
pub(crate) struct DriverEvent {
    handle: Owned<cl_event>,
    /// `None` for an event that belongs to no queue, such as another library's user event.
    pub(super) queue: Option<Arc<QueueHandle>>,
    is_flushed: AtomicBool,
    /// The command's final status, once a wait or a failure has shown it.
    end: OnceLock<Status>,
}

impl DriverEvent {
    pub(crate) fn new(handle: Owned<cl_event>, queue: Option<Arc<QueueHandle>>) -> Arc<Self> {
        Arc::new(Self { handle, queue, is_flushed: AtomicBool::new(false), end: OnceLock::new() })
    }

    /// An event for the end of everything that the driver has on `queue`.
    pub(super) fn marker(queue: &Arc<QueueHandle>) -> Result<Arc<Self>> {
        let marker = queue.route().command.with_event(Command::marker)?;
        Ok(Self::new(marker, Some(queue.clone())))
    }

    #[inline]
    pub(crate) fn raw(&self) -> cl_event {
        self.handle.raw()
    }

    /// Whether the event's queue is known to have ended all its commands.
    pub(super) fn is_queue_idle(&self) -> bool {
        self.queue.as_ref().is_some_and(|queue| queue.is_idle())
    }

    /// Orders events so that those of one queue are together.
    pub(super) fn sort_key(&self) -> (Option<cl_command_queue>, cl_event) {
        (self.queue.as_ref().map(|queue| queue.raw()), self.raw())
    }

    pub(crate) fn device(&self) -> Option<&Device> {
        self.queue.as_ref().map(|queue| &queue.device)
    }

    /// Sends the command to its device, once. Without that, some drivers never run it.
    pub(super) fn flush(&self) -> Result<()> {
        if let Some(queue) = &self.queue
            && self.end.get().is_none()
            && !self.is_flushed.load(Ordering::Relaxed)
        {
            queue.flush()?;
            self.is_flushed.store(true, Ordering::Relaxed);
        }
        Ok(())
    }

    /// Whether the command has completed, and its effects can be seen; an error if it has failed.
    pub(super) fn has_ended(&self) -> Result<bool> {
        match self.end.get() {
            Some(status) => execution_outcome(status.raw()),
            None if !is_status_complete(&self.handle)? => Ok(false),
            None => self.record_end(self.wait_without_polling(), Ok(true)).map(|()| true),
        }
    }

    /// Like [`has_ended`](Self::has_ended), for a command whose effects only later commands need.
    ///
    /// Where a status hides no failure, this leaves out the wait, which can cost a third of a launch.
    pub(super) fn has_ended_on_device(&self) -> Result<bool> {
        let is_status_true =
            |queue: &Arc<QueueHandle>| !queue.context.quirks().status_hides_failures;
        match self.end.get().is_none() && self.queue.as_ref().is_some_and(is_status_true) {
            true => is_status_complete(&self.handle),
            false => self.has_ended(),
        }
    }

    /// Waits for the command. Even after an error, the driver no longer uses the command's host
    /// memory.
    pub(super) fn wait(&self) -> Result<()> {
        if let Some(status) = self.end.get() {
            return execution_outcome(status.raw()).map(drop);
        }
        self.record_end(self.wait_in_driver(), is_status_complete(&self.handle))
    }

    /// Works out how the command has ended from the result of a wait and from its status, and
    /// stores that.
    fn record_end(&self, waited: Result<()>, is_status_complete: Result<bool>) -> Result<()> {
        let outcome = match (waited, is_status_complete) {
            (_, Err(failure)) if failure.is_failed_command() => Err(failure),
            (Ok(()), status) => status.map(drop),
            // Intel's CPU runtime calls a failed command complete, and reports the failure only in
            // a wait.
            (Err(refusal), Ok(true)) if refusal.status() == Error::cancelled().status() => {
                Err(Error::cancelled())
            }
            (Err(refusal), _) => {
                self.poll_until_ended();
                Err(refusal)
            }
        };
        match &outcome {
            Ok(()) => _ = self.end.set(Status::SUCCESS),
            Err(error) if error.is_failed_command() => {
                _ = error.status().map(|status| self.end.set(status))
            }
            Err(_) => {}
        }
        outcome
    }

    /// Polls after the driver has refused a wait. Callers reuse host memory when a wait returns, so
    /// the command must really have ended.
    fn poll_until_ended(&self) {
        // The wait would have flushed the queue.
        _ = retry(|| self.flush());
        let mut refusals = 0;
        while refusals < MOST_REFUSALS && self.wait_in_driver().is_err() {
            match is_status_complete(&self.handle) {
                Ok(false) => thread::sleep(Duration::from_millis(1)),
                Ok(true) | Err(_) => refusals += 1,
            }
        }
        if is_status_complete(&self.handle).is_err_and(|error| !error.is_failed_command()) {
            _ = self.queue.as_ref().map(|queue| retry(|| queue.finish()));
        }
    }

    fn wait_in_driver(&self) -> Result<()> {
        let is_running =
            || self.flush().is_ok() && matches!(is_status_complete(&self.handle), Ok(false));
        let _permit = self.queue.as_ref().map(|queue| queue.waiting.poll(is_running));
        self.wait_without_polling()
    }

    fn wait_without_polling(&self) -> Result<()> {
        // SAFETY: the list is one live event.
        unsafe { call!(self.handle.core(), clWaitForEvents(1, &self.raw())) }
    }
}
