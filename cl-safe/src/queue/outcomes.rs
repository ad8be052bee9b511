//! Finds out whether every command of a queue has completed, which `clFinish` does not say.

use std::mem;
use std::sync::Mutex;

use crate::panics::lock;
use crate::{Event, Result};

/// The events of the commands that are not known to have completed, oldest first.
#[derive(Default)]
pub(super) struct Outcomes(Mutex<Vec<Event>>);

impl Outcomes {
    pub(super) fn note(&self, event: &Event) {
        let mut events = lock(&self.0);
        make_room(&mut events, Event::has_ended);
        events.push(event.clone());
    }

    /// Waits for them, gives the first failure, and forgets them all.
    pub(super) fn take(&self) -> Result<()> {
        let events = mem::take(&mut *lock(&self.0));
        events.iter().try_for_each(Event::wait)
    }
}

/// If `events` is full, drops those that are complete, and leaves room for as many as are left.
pub(crate) fn make_room(events: &mut Vec<Event>, is_complete: fn(&Event) -> Result<bool>) {
    if events.len() == events.capacity() {
        events.retain(|event| !matches!(is_complete(event), Ok(true)));
        events.reserve(events.len());
    }
}
