//! User events, which the host completes.

use std::fmt;
use std::ops::Deref;
use std::sync::Arc;

use cl_raw::{Status, cl_event};

use super::Event;
use crate::discovery::context::Context;
use crate::foundation::call::{call, create, retry};
use crate::foundation::error::{Error, Result};
use crate::foundation::handle::Owned;
use crate::ordering::{Decision, EventHandle, end_user_event, execution_outcome};

/// An [`Event`] that your program completes, so that commands can wait for the host.
///
/// A command that has a user event in its [wait list](crate::Queue::after) is *held* in this crate
/// until the event ends. So are the commands that must come after it: later commands of an in-order
/// queue, and commands that use the same memory. If one of those is a blocking call, it waits, so
/// another thread has to end the event.
///
/// ```
/// let queue = cl_safe::Queue::best()?;
/// let mut buffer = queue.zeros::<u32>(2)?;
/// let ready = queue.context().user_event()?;
/// let fill = queue.after(&[&ready])?.fill(&mut buffer, 7)?;
/// assert!(!fill.has_ended()?);
/// ready.complete()?;
/// assert_eq!(queue.download(&buffer)?, [7, 7]);
/// # Ok::<(), cl_safe::Error>(())
/// ```
///
/// # Cancellation
///
/// If the event fails, the commands that have it in their wait list are *cancelled*: they never
/// run, and their own events fail in turn. Other commands run as if the cancelled ones had never
/// been queued, and the queue stays usable. Dropping a user event before it has ended makes it
/// fail, so that nothing waits for ever.
pub struct UserEvent {
    event: Event,
    decision: Arc<Decision>,
}

impl Context {
    /// Creates an event that you can pass to [`Queue::after`](crate::Queue::after), and complete
    /// later.
    ///
    /// # Errors
    ///
    /// Returns [`MissingFunction`](crate::ErrorKind::MissingFunction) on OpenCL 1.0, which has no
    /// user events.
    #[doc(alias = "clCreateUserEvent")]
    #[inline]
    pub fn user_event(&self) -> Result<UserEvent> {
        let decision = Arc::<Decision>::default();
        let event = Event::new(EventHandle::Deferred(decision.clone()), self, None);
        _ = event.state.proxy.set(Some(create(self)?));
        Ok(UserEvent { event, decision })
    }
}

/// Creates a user event in the driver, for raw code and for queries to see.
#[inline]
pub(super) fn create(context: &Context) -> Result<Owned<cl_event>> {
    let core = context.core();
    // SAFETY: the context is live, and the result is a new reference.
    unsafe { Ok(Owned::new(core, create!(core, clCreateUserEvent(context.as_raw()))?)) }
}

/// # Safety
///
/// `event` is a live user event of `context`.
unsafe fn set_status(context: &Context, event: cl_event, status: Status) -> Result<()> {
    // This bypasses the driver lock, because a thread that waits for this event on Oclgrind holds
    // that lock.
    let core = context.platform().library().core();
    // SAFETY: the caller vouches that the event is a live user event, and a driver refuses a second
    // status.
    unsafe { call!(core, clSetUserEventStatus(event, status.raw())) }
}

/// Like [`set_status`], but logs an error instead of returning it.
///
/// # Safety
///
/// `event` is a live user event of `context`.
pub(super) unsafe fn end_or_warn(context: &Context, event: cl_event, status: Status) {
    // SAFETY: the caller vouches that `event` is a live user event of `context`.
    if let Err(error) = retry(|| unsafe { set_status(context, event, status) }) {
        log::warn!("a user event could not be ended: {error}");
    }
}

impl UserEvent {
    /// Completes the event, and submits the commands that were held behind it.
    ///
    /// If a queue, SVM or a sampler was dropped while those commands needed it, this call does the
    /// waiting that the drop could not do.
    ///
    /// # Errors
    ///
    /// If the driver refuses one of the held commands, this returns that command's error. The other
    /// commands still run.
    #[doc(alias = "clSetUserEventStatus")]
    #[inline]
    pub fn complete(self) -> Result<()> {
        // SAFETY: the handle is the user event that `self` keeps alive.
        unsafe { set_status(self.context(), self.as_raw(), Status::SUCCESS)? };
        self.decide(Ok(()))
    }

    /// Ends the event even if the driver reports an error, and logs that error.
    #[inline]
    pub(crate) fn end_or_warn(&self, status: Status) {
        // SAFETY: the handle is the user event that `self` keeps alive.
        unsafe { end_or_warn(self.context(), self.as_raw(), status) };
        if let Err(error) = self.decide(execution_outcome(status.raw()).map(drop)) {
            log::warn!("a command that was held behind a user event did not start: {error}");
        }
    }

    /// Makes the event fail with `status`, which cancels the commands that wait for it.
    ///
    /// # Errors
    ///
    /// Returns [`InvalidInput`](crate::ErrorKind::InvalidInput) if `status` is not an error code;
    /// the event then fails as a dropped one does. Otherwise it fails as
    /// [`complete`](Self::complete) does.
    #[inline]
    pub fn fail(self, status: Status) -> Result<()> {
        if status.raw() >= 0 {
            return Err(Error::invalid_input(format!("{status} is not the status of an error")));
        }
        // SAFETY: the handle is the user event that `self` keeps alive.
        unsafe { set_status(self.context(), self.as_raw(), status)? };
        self.decide(Err(Error::failed_command(status)))
    }

    #[inline]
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
    #[inline]
    fn drop(&mut self) {
        if self.handle().is_undecided() {
            self.end_or_warn(Status::INVALID_EVENT);
        }
    }
}

impl fmt::Debug for UserEvent {
    #[inline]
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("UserEvent").field("event", &self.event).finish_non_exhaustive()
    }
}
