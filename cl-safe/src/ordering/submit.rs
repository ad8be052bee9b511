//! The tracked path: gives a command to the driver behind what it depends on, and records it.

use std::sync::Arc;

use super::command::Command;
use super::driver_event::DriverEvent;
use super::event::EventHandle;
use super::queue::QueueHandle;
use super::tracker::Access;
use crate::foundation::call::counted;
use crate::foundation::error::Result;

/// A command that nothing holds back.
pub(super) struct Submission<'a> {
    pub(super) queue: &'a Arc<QueueHandle>,
    /// Every one of these has been decided.
    pub(super) wait_list: &'a [EventHandle],
    pub(super) accesses: &'a [Access<'a>],
    pub(super) ends_in_call: bool,
}

impl Submission<'_> {
    /// Submits the command, and gives its event.
    pub(super) fn start(
        &self,
        enqueue: &mut dyn FnMut(Command) -> Result<()>,
    ) -> Result<Arc<DriverEvent>> {
        self.start_after(&self.dependencies()?, enqueue)
    }

    /// Submits a command of an in-order queue, with an event only if it has a wait list.
    ///
    /// Such a command is likely to be waited for in turn, and its event then saves a marker.
    pub(super) fn run(
        &self,
        enqueue: &mut dyn FnMut(Command) -> Result<()>,
    ) -> Result<Option<Arc<DriverEvent>>> {
        let dependencies = self.dependencies()?;
        if !dependencies.is_empty() {
            return self.start_after(&dependencies, enqueue).map(Some);
        }
        self.queue.with_command(enqueue).map_err(|error| error.about(&self.queue.device))?;
        self.note(false);
        self.accesses.iter().for_each(|access| access.record(self.queue, None));
        Ok(None)
    }

    fn start_after(
        &self,
        dependencies: &[Arc<DriverEvent>],
        enqueue: &mut dyn FnMut(Command) -> Result<()>,
    ) -> Result<Arc<DriverEvent>> {
        let handles: Vec<_> = dependencies.iter().map(|event| event.raw()).collect();
        let (wait_count, wait_list) = counted(&handles)?;
        let event = self.queue.with_command(|command| {
            Command { wait_count, wait_list, ..command }.with_event(enqueue)
        });
        let event = event.map_err(|error| error.about(&self.queue.device))?;
        self.note(wait_count > 0);
        let event = DriverEvent::new(event, Some(self.queue.clone()));
        self.accesses.iter().for_each(|access| access.record(self.queue, Some(&event)));
        Ok(event)
    }

    fn note(&self, has_wait_list: bool) {
        if !self.ends_in_call {
            self.queue.note_command();
        }
        if has_wait_list {
            self.queue.note_wait_list();
        }
    }

    /// The driver's wait list: each event once, none that has failed, and all of them flushed.
    fn dependencies(&self) -> Result<Vec<Arc<DriverEvent>>> {
        let mut events = Vec::new();
        for event in self.wait_list {
            // Some drivers never end a command that waits for one which has already failed.
            event.has_ended()?;
            events.extend(event.in_driver()?.cloned());
        }
        for access in self.accesses {
            access.add_dependencies(Some(self.queue), &mut events)?;
        }
        events.sort_unstable_by_key(|event| event.raw());
        events.dedup_by_key(|event| event.raw());

        // A command would wait for ever for one that its queue has never sent to the device.
        let mut others: Vec<_> = events.iter().filter_map(|event| event.queue.as_ref()).collect();
        others.retain(|other| other.id != self.queue.id);
        others.sort_unstable_by_key(|other| other.raw());
        others.dedup_by_key(|other| other.raw());
        others.iter().try_for_each(|other| other.start_running())?;
        Ok(events)
    }
}
