//! Gives a command to the driver behind what it depends on, and records it in the histories.

use std::ptr::null_mut;
use std::sync::Arc;

use smallvec::SmallVec;

use super::command::Command;
use super::driver_event::DriverEvent;
use super::event::EventHandle;
use super::kernel_turns::{KernelTurns, KernelVariant};
use super::queue::QueueHandle;
use super::tracker::{Access, Dependencies};
use crate::foundation::call::counted;
use crate::foundation::error::Result;

/// A command that nothing holds back.
pub(super) struct Submission<'a> {
    pub(super) queue: &'a Arc<QueueHandle>,
    /// Every event in this list has been decided.
    pub(super) wait_list: &'a [EventHandle],
    pub(super) accesses: &'a [Access<'a>],
    /// Whether the caller will use the command's event.
    pub(super) wants_event: bool,
    /// Whether the command is sure to have ended when its caller returns, and so leaves the queue idle.
    pub(super) ends_in_call: bool,
    pub(super) turn: Option<(&'a KernelTurns, KernelVariant)>,
}

impl<'a> Submission<'a> {
    pub(super) fn with_event(queue: &'a Arc<QueueHandle>, accesses: &'a [Access<'a>]) -> Self {
        Self { queue, wait_list: &[], accesses, wants_event: true, ends_in_call: false, turn: None }
    }

    /// Submits the command, and returns its event if it has one.
    ///
    /// The command has an event if the caller wants one, if there is a wait list, if the queue is
    /// out of order, or if nothing else would report a failure. It also has one if its memory was
    /// last used on another queue: that memory is likely to go back there, and the event then saves
    /// a marker.
    pub(super) fn submit(
        &self,
        enqueue: &mut dyn FnMut(Command) -> Result<()>,
    ) -> Result<Option<Arc<DriverEvent>>> {
        let queue = self.queue;
        let is_tail = !self.wants_event && self.wait_list.is_empty() && queue.is_in_order();
        let is_fast = is_tail && self.accesses.iter().all(|access| access.is_fast(queue));
        let mut dependencies = Dependencies::new();
        let changes_queue = !is_fast && self.add_dependencies(&mut dependencies)?;
        let is_tail = is_tail && !changes_queue;
        let mut handles = SmallVec::<[_; 2]>::with_capacity(dependencies.len());
        for event in &dependencies {
            handles.push(event.raw());
        }
        let (wait_count, wait_list) = counted(&handles)?;

        let turn = self.turn.map(|(turns, variant)| turns.take(variant, queue));
        let route = queue.route();
        let command = Command { wait_count, wait_list, ..route.command };
        let has_event = !(is_tail && queue.context.quirks().waits_report_failures);
        let mut made = null_mut();
        let event = if has_event { &raw mut made } else { null_mut() };
        // Another thread's command can overtake as soon as the driver has this one.
        if wait_count > 0 {
            queue.note_wait_list();
        }
        enqueue(Command { event, ..command }).map_err(|error| error.about(&queue.device))?;
        // SAFETY: `made` is still null, or is a new reference that the driver has just made.
        let event = has_event.then(|| unsafe { command.own_event(made) }).transpose()?;
        // A `finish` on another thread may have cleared the first note.
        if wait_count > 0 {
            queue.note_wait_list();
        }
        if !self.ends_in_call {
            queue.note_command();
        }
        drop((route, turn));

        let event = event.map(|event| DriverEvent::new(event, Some(queue.clone())));
        if !is_fast {
            let end = event.as_ref().filter(|_| !is_tail);
            self.accesses.iter().for_each(|access| access.record(queue, end, &dependencies));
        }
        Ok(event)
    }

    /// Makes the driver's wait list: each event once, none that has failed, and all of them flushed.
    /// Returns whether any of the memory has last been used on another queue.
    fn add_dependencies(&self, events: &mut Dependencies) -> Result<bool> {
        let mut changes_queue = false;
        for event in self.wait_list {
            // Some drivers never end a command that waits for one which has already failed.
            event.has_ended()?;
            if let Some(event) = event.in_driver()? {
                events.push(event.clone());
            }
        }
        for access in self.accesses {
            changes_queue |= access.add_dependencies(Some(self.queue), events)?;
        }
        events.sort_unstable_by_key(|event| event.sort_key());
        events.dedup_by_key(|event| event.raw());

        // A command would wait for ever for a command that another queue has never flushed.
        let mut flushed = self.queue.raw();
        for other in events.iter().filter_map(|event| event.queue.as_ref()) {
            if other.raw() != flushed && other.id != self.queue.id {
                other.start_running()?;
                flushed = other.raw();
            }
        }
        Ok(changes_queue)
    }
}
