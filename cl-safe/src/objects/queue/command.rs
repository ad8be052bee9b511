//! How the rest of the crate gives a queue a command.

use std::time::Instant;

use super::Queue;
use crate::foundation::error::{Error, Result};
use crate::objects::event::Event;
use crate::objects::memory::free_spares_after;
use crate::ordering::{Access, Command, Enqueue, Label, Queued, Request};

impl Queue {
    /// Describes a command that has this queue's wait list.
    #[inline]
    pub(crate) fn request<'a>(
        &'a self,
        label: Label<'a>,
        accesses: &'a [Access<'a>],
    ) -> Request<'a> {
        let (wait_list, wants_event) = (self.wait_list(), self.observer().is_some());
        Request { wait_list, wants_event, ..Request::new(label, accesses) }
    }

    /// Like [`Scheduler::direct_command`](crate::ordering::Scheduler::direct_command), unless this
    /// queue has a wait list or an observer.
    #[inline(always)]
    pub(crate) fn direct_command<'a>(
        &self,
        accesses: impl Iterator<Item = Access<'a>>,
    ) -> Option<Command> {
        let is_plain = self.wait_list.is_none() && self.state.observer.is_none();
        is_plain.then(|| self.scheduler().direct_command(accesses))?
    }

    /// Queues a command that uses `accesses`, holding it if need be, and returns its event.
    pub(crate) fn start(
        &self,
        label: Label<'_>,
        accesses: &[Access<'_>],
        mut enqueue: impl Enqueue,
    ) -> Result<Event> {
        let request = Request { wants_event: true, ..self.request(label, accesses) };
        let work = match self.scheduler().must_hold(&request)? {
            true => Work::Held(Box::new(enqueue)),
            false => Work::Now(&mut enqueue),
        };
        self.submit(&request, work).and_then(wanted_event)
    }

    /// Queues a command whose caller has asked whether it [must be
    /// held](crate::ordering::Scheduler::must_hold). Returns its event if the request wants that.
    #[inline]
    pub(crate) fn submit(&self, request: &Request<'_>, work: Work<'_>) -> Result<Option<Event>> {
        let given = self.observer().map(|_| Instant::now());
        let queued = match work {
            Work::Held(enqueue) => self.scheduler().hold(request, enqueue),
            Work::Now(enqueue) => match self.scheduler().submit(request, enqueue) {
                Err(error) if free_spares_after(self.context(), &error) => {
                    self.scheduler().submit(request, enqueue)?
                }
                submitted => submitted?,
            },
        };
        Ok(self.event_of(request, queued, given))
    }

    /// Queues a command and waits for it. The command is never held, so `enqueue` may borrow.
    /// Unless the request wants an event, `enqueue` has to block when it gets a
    /// [permit](Command::permit_to_block).
    pub(crate) fn submit_and_wait(
        &self,
        request: &Request<'_>,
        enqueue: &mut dyn FnMut(Command) -> Result<()>,
    ) -> Result<()> {
        let given = self.observer().map(|_| Instant::now());
        let event = match self.scheduler().submit_and_wait(request, enqueue) {
            Err(error) if free_spares_after(self.context(), &error) => {
                self.scheduler().submit_and_wait(request, enqueue)?
            }
            waited => waited?,
        };
        if given.is_some() {
            self.event_of(request, Queued { event, outcome: None }, given);
        }
        Ok(())
    }

    /// Makes a command's event, and tells the queue's observer that the command was `given` at that
    /// time.
    #[inline]
    fn event_of(
        &self,
        request: &Request<'_>,
        queued: Queued,
        given: Option<Instant>,
    ) -> Option<Event> {
        let handle = queued.event.filter(|_| request.wants_event)?;
        let event = Event::of_command(handle, queued.outcome, self.handle(), request.label);
        if let Some(((observer, queue), given)) = self.observer().zip(given) {
            observer.note_command(*queue, request.label.title(), given, &event);
        }
        Some(event)
    }
}

/// The call that gives a command to the driver.
pub(crate) enum Work<'a> {
    Now(&'a mut dyn FnMut(Command) -> Result<()>),
    /// The command is held, so the call owns all that it needs.
    Held(Box<dyn Enqueue>),
}

/// Unwraps the event of a command whose request wanted one.
pub(crate) fn wanted_event(event: Option<Event>) -> Result<Event> {
    event.ok_or_else(|| Error::invalid_input("a command has no event"))
}
