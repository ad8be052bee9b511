//! The arguments that every `clEnqueue*` function shares, and the commands that only order others.

use std::ptr::{null, null_mut};

use cl_raw::{Core, cl_command_queue, cl_event, cl_uint};

use super::sync::{Mutex, lock};
use super::waiting::{WaitPermit, Waiting, is_status_complete};
use crate::foundation::call::{call, non_null, retry};
use crate::foundation::error::{Error, Result};
use crate::foundation::handle::Owned;
use crate::foundation::quirks::Quirks;

/// The queue, wait list and event pointer of a `clEnqueue*` call. The pointers are valid inside the
/// closure that gets the `Command`.
#[derive(Clone, Copy)]
pub(crate) struct Command {
    pub(crate) core: &'static Core,
    pub(crate) quirks: &'static Quirks,
    pub(super) waiting: Waiting,
    /// False while other threads wait for their turn to give the queue a command.
    pub(super) may_block: bool,
    pub(crate) queue: cl_command_queue,
    pub(crate) wait_count: cl_uint,
    pub(crate) wait_list: *const cl_event,
    /// Null if no event is wanted.
    pub(crate) event: *mut cl_event,
}

/// Gives one command to the driver. It may be called later, on another thread, and again after an error.
pub(crate) trait Enqueue: FnMut(Command) -> Result<()> + Send + 'static {}

impl<F: FnMut(Command) -> Result<()> + Send + 'static> Enqueue for F {}

/// Calls a `clEnqueue*` function with a [`Command`] around its own arguments, from the core table
/// or another. The caller supplies the `unsafe`.
macro_rules! enqueue {
    ($command:ident, $function:ident $arguments:tt) => {
        $crate::ordering::enqueue!($command, $command.core, $function $arguments)
    };
    ($command:ident, $table:expr, $function:ident($($argument:expr),* $(,)?)) => {
        $crate::foundation::call::call!(
            $table,
            $function(
                $command.queue,
                $($argument,)*
                $command.wait_count,
                $command.wait_list,
                $command.event
            )
        )
    };
}

pub(crate) use enqueue;

impl Command {
    /// A command for `queue` that waits for nothing and gives no event.
    #[inline]
    pub(super) fn on(
        queue: &Owned<cl_command_queue>,
        quirks: &'static Quirks,
        waiting: Waiting,
    ) -> Self {
        let (core, queue) = (queue.core(), queue.raw());
        let (wait_list, event) = (null(), null_mut());
        Self { core, quirks, waiting, may_block: true, queue, wait_count: 0, wait_list, event }
    }

    /// Returns this command with `event` as its whole wait list. `event` has to outlive the result.
    pub(super) fn after(self, event: &cl_event) -> Self {
        Self { wait_count: 1, wait_list: event, ..self }
    }

    /// A command for the same queue, which waits for nothing and gives no event.
    pub(super) fn without_events(self) -> Self {
        Self { wait_count: 0, wait_list: null(), event: null_mut(), ..self }
    }

    /// Returns a permit that lets the command block while the permit lives. Without one, the caller
    /// queues a non-blocking command and waits for its event.
    #[inline]
    pub(crate) fn permit_to_block(self) -> Option<WaitPermit> {
        self.may_block.then(|| self.waiting.permit())?
    }

    /// Replaces a command that has no work, which drivers refuse, with a marker if one is needed.
    #[inline]
    pub(crate) fn nothing(self) -> Result<()> {
        if self.wait_count == 0 && self.event.is_null() { Ok(()) } else { self.marker() }
    }

    pub(crate) fn marker(self) -> Result<()> {
        // SAFETY: a `Command` has a live queue, `wait_count` live events, and an event pointer that
        // is null or writable.
        let marked = unsafe { enqueue!(self, clEnqueueMarkerWithWaitList()) };
        marked.or_else(|error| self.mark_as_opencl_1_1(error))
    }

    pub(crate) fn barrier(self) -> Result<()> {
        // SAFETY: a `Command` has a live queue, `wait_count` live events, and an event pointer that
        // is null or writable.
        let barred = unsafe { enqueue!(self, clEnqueueBarrierWithWaitList()) };
        barred.or_else(|error| {
            if error.is_unsupported() && self.wait_count == 0 {
                // SAFETY: the queue is live.
                unsafe { call!(self.core, clEnqueueBarrier(self.queue))? };
            }
            self.mark_as_opencl_1_1(error)
        })
    }

    /// Queues a barrier that ignores the wait list and follows every command on the driver's queue,
    /// including other code's. After an error, none of those commands is running.
    pub(crate) fn barrier_after_all(self) -> Result<()> {
        Self { wait_count: 0, wait_list: null(), ..self }.barrier().inspect_err(|_| self.drain())
    }

    /// A barrier that waits for `event` alone, and gives no event.
    pub(super) fn barrier_after_event(self, event: &Owned<cl_event>) -> Result<()> {
        match is_status_complete(event) {
            // Some drivers never end a command that waits for one which has already failed.
            Err(error) if error.is_failed_command() => Ok(()),
            _ => Self { event: null_mut(), ..self }.after(&event.raw()).barrier(),
        }
    }

    pub(super) fn flush(self) -> Result<()> {
        // SAFETY: the queue is live.
        unsafe { call!(self.core, clFlush(self.queue)) }
    }

    /// Makes sure that the queue's commands run without another call, as other queues need them to.
    pub(super) fn start_running(self) -> Result<()> {
        if self.quirks.flush_blocks { Ok(()) } else { self.flush() }
    }

    /// Waits and marks with the older calls, if `error` says that the newer one is missing.
    fn mark_as_opencl_1_1(self, error: Error) -> Result<()> {
        if !error.is_unsupported() {
            return Err(error);
        }
        let Self { core, queue, wait_count, wait_list, event, .. } = self;
        // SAFETY: a `Command` has a live queue, `wait_count` live events, and an event pointer that
        // is null or writable. An empty list and a null pointer are not passed.
        unsafe {
            if wait_count > 0 {
                call!(core, clEnqueueWaitForEvents(queue, wait_count, wait_list))?;
            }
            if !event.is_null() {
                call!(core, clEnqueueMarker(queue, event))?;
            }
        }
        Ok(())
    }

    /// Calls `enqueue` with a command that asks for an event, and returns the event. After an
    /// error, the command is not running.
    pub(super) fn with_event(
        self,
        enqueue: impl FnOnce(Self) -> Result<()>,
    ) -> Result<Owned<cl_event>> {
        let mut event = null_mut();
        enqueue(Self { event: &raw mut event, ..self })?;
        // SAFETY: `event` is still null, or is a new reference that the driver has just made.
        unsafe { self.own_event(event) }
    }

    /// Takes over the command's `event`. If that is null, this waits for the command and fails.
    ///
    /// # Safety
    ///
    /// `event` is null, or a reference that nothing else releases.
    pub(super) unsafe fn own_event(self, event: cl_event) -> Result<Owned<cl_event>> {
        let event = non_null("a clEnqueue function", event).inspect_err(|_| self.drain())?;
        // SAFETY: the event is not null, and the caller gives up its reference.
        Ok(unsafe { Owned::new(self.core, event) })
    }

    /// Queues the command as `count` parts, each after the one before. The last part has the
    /// command's event, and after an error none of them is running.
    pub(crate) fn in_parts(
        self,
        count: usize,
        mut enqueue: impl FnMut(Self, usize) -> Result<()>,
    ) -> Result<()> {
        let mut previous: Option<Owned<cl_event>> = None;
        for index in 0..count {
            let raw = previous.as_ref().map(Owned::raw);
            let part = raw.as_ref().map_or(self, |previous| self.after(previous));
            let queued = match index + 1 == count {
                true => enqueue(part, index).map(|()| None),
                false => part.with_event(|part| enqueue(part, index)).map(Some),
            };
            if queued.is_err() && index > 0 {
                self.drain();
            }
            previous = queued?;
        }
        Ok(())
    }

    /// Waits for commands that will not be tracked, because the caller is about to get an error.
    fn drain(self) {
        _ = retry(|| self.finish(None));
    }

    /// Waits for every command that the driver has on the queue. If that needs a marker, `turn` is
    /// locked while the marker is queued.
    pub(super) fn finish(self, turn: Option<&Mutex<()>>) -> Result<()> {
        let mut permit = self.waiting.permit_for_long();
        if permit.is_none() || self.quirks.finish_misses_flushed_commands {
            let (mut marker, turn) = (null_mut(), turn.map(lock));
            Self { wait_count: 0, wait_list: null(), event: &raw mut marker, ..self }.marker()?;
            drop(turn);
            // SAFETY: the queue is live, and the driver has just made this reference to the marker.
            unsafe {
                let marker = Owned::new(self.core, non_null("a marker", marker)?);
                self.flush()?;
                let is_running = || matches!(is_status_complete(&marker), Ok(false));
                permit = permit.or_else(|| self.waiting.poll(is_running));
                let waited = call!(self.core, clWaitForEvents(1, &marker.raw()));
                // A failed marker proves nothing, so then `clFinish` is called even without a
                // permit.
                if permit.is_none() && waited.is_ok() {
                    return Ok(());
                }
            }
        }
        // SAFETY: the queue is live.
        unsafe { call!(self.core, clFinish(self.queue)) }
    }
}
