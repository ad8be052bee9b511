//! Events that the host ends.

use std::fmt;
use std::ops::Deref;
use std::sync::Arc;

use cl_raw::{Status, cl_event};

use super::Event;
use crate::discovery::context::Context;
use crate::foundation::call::{call, create, insist};
use crate::foundation::error::{Error, Result};
use crate::foundation::handle::Owned;
use crate::ordering::{Decision, EventHandle, end_user_event, execution_outcome};

/// An [`Event`] that the host ends, to hold commands back until then.
///
/// A command that has it in its [wait list](crate::Queue::after) stays in this crate until it ends.
/// So do the commands that must come after that one: later ones of an in-order queue, and those
/// that use the same memory. Blocking calls among them wait, so another thread has to end the event.
///
/// If the event fails, the commands that have it in their wait list are *cancelled*: they never
/// run, and their own events fail in turn. The others run as if those had never been given, and the
/// queue stays usable. Dropping the event before it has ended fails it, so nothing waits for ever.
pub struct UserEvent {
    event: Event,
    decision: Arc<Decision>,
}

impl Context {
    /// An event to pass to [`Queue::after`](crate::Queue::after), and to end later.
    #[doc(alias = "clCreateUserEvent")]
    pub fn user_event(&self) -> Result<UserEvent> {
        let decision = Arc::<Decision>::default();
        let event = Event::new(EventHandle::Deferred(decision.clone()), self, None);
        _ = event.state.stand_in.set(Some(create(self)?));
        Ok(UserEvent { event, decision })
    }
}

/// A user event of the driver's, for raw code and for queries.
pub(super) fn create(context: &Context) -> Result<Owned<cl_event>> {
    let core = context.core();
    // SAFETY: the context is live, and the result a new reference.
    unsafe { Ok(Owned::new(core, create!(core, clCreateUserEvent(context.as_raw()))?)) }
}

/// `event` is a user event of `context` that the caller keeps alive.
fn set_status(context: &Context, event: cl_event, status: Status) -> Result<()> {
    // This takes no turn, because Oclgrind keeps its turn while it waits for this call.
    let core = context.platform().library().core();
    // SAFETY: the event is a live user event, and a driver refuses a second status.
    unsafe { call!(core, clSetUserEventStatus(event, status.raw())) }
}

/// Like [`set_status`], where there is nobody to tell of an error.
pub(super) fn end_or_warn(context: &Context, event: cl_event, status: Status) {
    if let Err(error) = insist(|| set_status(context, event, status)) {
        log::warn!("a user event could not be ended: {error}");
    }
}

impl UserEvent {
    /// Gives the driver the commands that it has held back.
    ///
    /// If a queue, SVM or a sampler was dropped while those commands used it, this call does the
    /// waiting that the drop could not.
    ///
    /// # Errors
    ///
    /// If the driver refuses one of those commands, this is its error. The others still run.
    #[doc(alias = "clSetUserEventStatus")]
    pub fn complete(self) -> Result<()> {
        set_status(self.context(), self.as_raw(), Status::SUCCESS)?;
        self.decide(Ok(()))
    }

    /// Ends it even if the driver objects, for a caller that has nobody to tell of an error.
    pub(crate) fn end_or_warn(&self, status: Status) {
        end_or_warn(self.context(), self.as_raw(), status);
        if let Err(error) = self.decide(execution_outcome(status.raw()).map(drop)) {
            log::warn!("a command that was held behind a user event did not start: {error}");
        }
    }

    /// Fails it with an error's status, which cancels the commands that wait for it.
    pub fn fail(self, status: Status) -> Result<()> {
        if status.raw() >= 0 {
            return Err(Error::invalid_input(format!("{status} is not the status of an error")));
        }
        set_status(self.context(), self.as_raw(), status)?;
        self.decide(Err(Error::failed_command(status)))
    }

    fn decide(&self, outcome: Result<()>) -> Result<()> {
        end_user_event(&self.decision, outcome)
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
        if self.handle().is_undecided() {
            self.end_or_warn(Status::INVALID_EVENT);
        }
    }
}

impl fmt::Debug for UserEvent {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("UserEvent").field("event", &self.event).finish_non_exhaustive()
    }
}
