//! Events that the host ends.

use std::ops::Deref;
use std::sync::atomic::Ordering;

use crate::call::{call, create};
use crate::handle::Owned;
use crate::{Context, Error, Event, Result, Status, callback};

/// An [`Event`] that the host ends, to hold commands back until then.
///
/// Dropping it before that fails it, so that nothing waits for ever.
#[derive(Debug)]
pub struct UserEvent {
    event: Event,
    is_open: bool,
}

impl Context {
    /// An event to pass to [`Queue::after`](crate::Queue::after), and to end later.
    #[doc(alias = "clCreateUserEvent")]
    pub fn user_event(&self) -> Result<UserEvent> {
        let core = self.core();
        // SAFETY: the context is live, and the result a new reference.
        let handle = unsafe { Owned::new(core, create!(core, clCreateUserEvent(self.as_raw()))?) };
        self.open_user_events().fetch_add(1, Ordering::Relaxed);
        Ok(UserEvent { event: Event::new(handle, self, None), is_open: true })
    }

    /// Runs the waiting part of a `Drop`: on another thread, if this one may have to end a user
    /// event first.
    pub(crate) fn clean_up(&self, work: impl FnOnce() + Send + 'static) {
        if self.open_user_events().load(Ordering::Relaxed) == 0 {
            work();
        } else if let Err(error) = callback::spawn("cl-clean-up", work) {
            log::warn!("an object may have leaked: {error}");
        }
    }
}

impl UserEvent {
    /// Lets the commands that wait for it run.
    #[doc(alias = "clSetUserEventStatus")]
    pub fn complete(mut self) -> Result<()> {
        self.end(Status::SUCCESS)
    }

    /// Fails it, and the commands that wait for it, with an error's status.
    pub fn fail(mut self, status: Status) -> Result<()> {
        match status.raw() {
            ..0 => self.end(status),
            _ => Err(Error::invalid(format!("{status} is not the status of an error"))),
        }
    }

    fn end(&mut self, status: Status) -> Result<()> {
        if status != Status::SUCCESS {
            self.context().note_failure();
        }
        // This takes no turn, because Oclgrind keeps its turn while it waits for this call.
        let core = self.context().platform().library().core();
        // SAFETY: the event is a live user event, whose status has not been set.
        unsafe { call!(core, clSetUserEventStatus(self.as_raw(), status.raw()))? };
        self.is_open = false;
        self.context().open_user_events().fetch_sub(1, Ordering::Relaxed);
        self.context().release_held();
        Ok(())
    }
}

impl Deref for UserEvent {
    type Target = Event;

    fn deref(&self) -> &Event {
        &self.event
    }
}

impl Drop for UserEvent {
    fn drop(&mut self) {
        // The alternative to a second try is that its commands wait for ever.
        let status = Status::INVALID_EVENT;
        if self.is_open
            && let Err(error) = self.end(status).or_else(|_| self.end(status))
        {
            log::warn!("a user event could not be ended: {error}");
        }
    }
}
