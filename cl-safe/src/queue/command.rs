//! The one way that a command gets into a queue: after what it depends on, and remembered.

use cl_raw::{Core, cl_command_queue, cl_event, cl_uint};

use super::Use;
use crate::call::{call, counted};
use crate::{Error, Event, Queue, Result};

/// The arguments that every `clEnqueue*` function has. They are valid in the closure that gets them.
#[derive(Clone, Copy)]
pub(crate) struct Command {
    pub(crate) core: &'static Core,
    pub(crate) queue: cl_command_queue,
    pub(crate) count: cl_uint,
    pub(crate) after: *const cl_event,
    pub(crate) event: *mut cl_event,
}

/// Calls a `clEnqueue*` function with a [`Command`] around its own arguments, from the core table
/// or another. The caller supplies the `unsafe`.
macro_rules! enqueue {
    ($command:ident, $function:ident $arguments:tt) => {
        $crate::queue::enqueue!($command, $command.core, $function $arguments)
    };
    ($command:ident, $table:expr, $function:ident($($argument:expr),* $(,)?)) => {
        $crate::call::call!(
            $table,
            $function($command.queue, $($argument,)* $command.count, $command.after, $command.event)
        )
    };
}

pub(crate) use enqueue;

impl Command {
    /// Stands in for a command with no work, which drivers refuse.
    #[inline]
    pub(crate) fn nothing(self) -> Result<()> {
        if self.count == 0 && self.event.is_null() { Ok(()) } else { self.marker() }
    }

    pub(crate) fn marker(self) -> Result<()> {
        // SAFETY: a command's parts are valid.
        let marked = unsafe { enqueue!(self, clEnqueueMarkerWithWaitList()) };
        marked.or_else(|error| self.before_1_2(error))
    }

    pub(crate) fn barrier(self) -> Result<()> {
        // SAFETY: a command's parts are valid.
        let barred = unsafe { enqueue!(self, clEnqueueBarrierWithWaitList()) };
        barred.or_else(|error| {
            if error.is_unsupported() && self.count == 0 {
                // SAFETY: the queue is live.
                unsafe { call!(self.core, clEnqueueBarrier(self.queue))? };
            }
            self.before_1_2(error)
        })
    }

    /// Waits and marks with the calls of OpenCL 1.1, if `error` says that the newer is missing.
    fn before_1_2(self, error: Error) -> Result<()> {
        if !error.is_unsupported() {
            return Err(error);
        }
        // SAFETY: a command's parts are valid, and neither call is given a null one.
        unsafe {
            if self.count > 0 {
                call!(self.core, clEnqueueWaitForEvents(self.queue, self.count, self.after))?;
            }
            if !self.event.is_null() {
                call!(self.core, clEnqueueMarker(self.queue, self.event))?;
            }
        }
        Ok(())
    }
}

impl Queue {
    /// Has `enqueue` queue a command that touches `uses`, with no event unless one is needed.
    #[inline]
    pub(crate) fn run(
        &self,
        name: &str,
        uses: &[Use<'_>],
        mut enqueue: impl FnMut(Command) -> Result<()>,
    ) -> Result<()> {
        match self.is_plain() && uses.iter().all(|it| it.is_current(&self.line)) {
            true => self.run_plainly(enqueue),
            false => self.run_slowly(name, uses, &mut enqueue),
        }
    }

    /// Whether a command needs neither a wait list nor an event, if its memory is current.
    #[inline(always)]
    pub(crate) fn is_plain(&self) -> bool {
        self.is_plain && !self.context().holds_events()
    }

    /// [`run`](Self::run), where the queue is plain and the command's memory is current.
    #[inline(always)]
    pub(crate) fn run_plainly(&self, enqueue: impl FnOnce(Command) -> Result<()>) -> Result<()> {
        let queued = enqueue(self.line.command());
        self.line.note_command();
        queued.map_err(|error| error.about(self.device()))
    }

    /// Like [`run`](Self::run), for a command that blocks.
    ///
    /// Drivers report success for one that never ran because what it waited for has failed, so
    /// where that can happen its event is asked.
    #[inline]
    pub(crate) fn run_blocking(
        &self,
        name: &str,
        it: Use<'_>,
        enqueue: impl FnMut(Command) -> Result<()>,
    ) -> Result<()> {
        match self.after.is_empty() && !self.context().has_open_user_events() {
            true => self.run(name, &[it], enqueue),
            false => self.start(name, &[it], enqueue)?.wait(),
        }
    }

    #[cold]
    fn run_slowly(
        &self,
        name: &str,
        uses: &[Use<'_>],
        enqueue: &mut dyn FnMut(Command) -> Result<()>,
    ) -> Result<()> {
        if self.shared.needs_events() || self.context().holds_events() {
            return self.start(name, uses, enqueue).map(drop);
        }
        self.after_dependencies(uses, enqueue)?;
        self.line.note_command();
        uses.iter().for_each(|it| it.remember(&self.line, None));
        Ok(())
    }

    /// Like [`run`](Self::run), and gives the command's event.
    pub(crate) fn start(
        &self,
        name: &str,
        uses: &[Use<'_>],
        enqueue: impl FnOnce(Command) -> Result<()>,
    ) -> Result<Event> {
        let start = |command| self.line.with_event("a clEnqueue function", command, enqueue);
        let start = || self.after_dependencies(uses, start);
        let event = match &self.shared.track {
            Some(track) => track.note(name, start)?,
            None => start()?,
        };
        uses.iter().for_each(|it| it.remember(&self.line, Some(&event)));
        if let Some(outcomes) = &self.shared.outcomes {
            outcomes.note(&event);
        }
        Ok(event)
    }

    fn after_dependencies<R>(
        &self,
        uses: &[Use<'_>],
        enqueue: impl FnOnce(Command) -> Result<R>,
    ) -> Result<R> {
        if self.line.is_on_device() {
            return Err(Error::invalid("only a kernel can give commands to a queue on the device"));
        }
        let mut events = Vec::new();
        for event in self.after.iter() {
            // Some drivers never end a command that waits for one which has already failed.
            event.has_ended()?;
            events.push(event.clone());
        }
        for it in uses {
            self.context().check_same(it.context(), || "the memory".to_owned())?;
            it.add_dependencies(&self.line, &mut events)?;
        }
        // A command would wait for ever for one that its queue has never sent to the device.
        let mut lines: Vec<_> = events.iter().filter_map(Event::line).collect();
        lines.retain(|line| line.token != self.line.token && !line.context.quirks().flush_blocks);
        lines.dedup_by_key(|line| line.token);
        lines.into_iter().try_for_each(|line| line.flush())?;

        let handles: Vec<_> = events.iter().map(Event::as_raw).collect();
        let (count, after) = counted(&handles)?;
        let command = Command { count, after, ..self.line.command() };
        enqueue(command).map_err(|error| error.about(self.device()))
    }
}
