//! Keeps the events of commands that a user event may still fail.
//!
//! A driver that releases such an event too early must not have the last reference to it.

use std::mem;
use std::sync::Mutex;

use crate::panics::lock;
use crate::queue::make_room;
use crate::{Context, Event};

/// Events refer to their context, which is why the last user event empties this.
#[derive(Default)]
pub(crate) struct Held(Mutex<Vec<Event>>);

impl Context {
    /// Whether every command has to have an event for now.
    #[inline]
    pub(crate) fn holds_events(&self) -> bool {
        self.has_open_user_events() && self.quirks().releases_events_early
    }

    pub(crate) fn hold(&self, event: &Event) {
        if !self.holds_events() {
            return;
        }
        let mut held = lock(&self.held().0);
        make_room(&mut held, Event::is_said_complete);
        // The last user event may have ended since the first look.
        if self.has_open_user_events() {
            held.push(event.clone());
        }
    }

    /// Lets go of them all, unless a user event is still open.
    pub(super) fn release_held(&self) {
        let mut held = lock(&self.held().0);
        let released = (!self.has_open_user_events()).then(|| mem::take(&mut *held));
        drop((held, released));
    }
}
