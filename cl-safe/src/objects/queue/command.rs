//! The ways in which the rest of the crate gives a queue a command.

use std::time::Instant;

use cl_raw::values::CommandType;

use super::Queue;
use crate::foundation::error::Result;
use crate::objects::event::Event;
use crate::objects::memory::with_room;
use crate::ordering::{Access, Command, Enqueue, EventHandle, Label, Request};

impl Queue {
    /// Queues a command that uses `accesses`, and returns its event without waiting.
    pub(crate) fn start(
        &self,
        label: Label<'_>,
        accesses: &[Access<'_>],
        mut enqueue: impl Enqueue,
    ) -> Result<Event> {
        match self.must_hold(label, accesses)? {
            true => self.hold(label, accesses, Box::new(enqueue)),
            false => self.start_now(label, accesses, &mut enqueue),
        }
    }

    /// Like [`start`](Self::start), with no event unless one is needed.
    pub(crate) fn run(
        &self,
        label: Label<'_>,
        accesses: &[Access<'_>],
        mut enqueue: impl Enqueue,
    ) -> Result<()> {
        match self.must_hold(label, accesses)? {
            true => self.hold(label, accesses, Box::new(enqueue)).map(drop),
            false => self.run_now(label, accesses, &mut enqueue),
        }
    }

    /// Queues a command and waits for it. The command is never held, so `enqueue` may borrow and
    /// may block.
    #[inline]
    pub(crate) fn run_and_wait(
        &self,
        label: Label<'_>,
        access: Access<'_>,
        mut enqueue: impl FnMut(Command) -> Result<()>,
    ) -> Result<()> {
        // Most drivers report success for a blocking command that has failed, unless its event is asked.
        if !(self.context().quirks().blocking_calls_report_failures && self.is_fast([access])) {
            self.wait_for_command(label, access, &mut enqueue)
        } else if access.writes {
            // A blocking write may return before the device has the data.
            self.scheduler().run_fast(enqueue)?;
            if self.scheduler().may_be_blocked() { self.adopt_commands(&[access]) } else { Ok(()) }
        } else {
            enqueue(self.handle().command()).map_err(|error| error.about(self.device()))
        }
    }

    /// Waits until a command with `access` and this queue's wait list could start at once.
    pub(crate) fn wait_for_uses(&self, access: Access<'_>) -> Result<()> {
        self.unobserved().start_and_wait(
            Label("wait", CommandType::MARKER),
            access,
            &mut Command::marker,
        )
    }

    fn wait_for_command(
        &self,
        label: Label<'_>,
        access: Access<'_>,
        enqueue: &mut dyn FnMut(Command) -> Result<()>,
    ) -> Result<()> {
        if !(self.is_plain && self.context().quirks().blocking_calls_report_failures) {
            return self.start_and_wait(label, access, enqueue);
        }
        let accesses = [access];
        let request = Request { ends_in_call: !access.writes, ..self.request(label, &accesses) };
        self.scheduler().wait_for_turn(request)?;
        let event = with_room(self.context(), || self.scheduler().run_unwatched(request, enqueue))?;
        event.map_or(Ok(()), |event| event.wait())
    }

    /// Like [`run_and_wait`](Self::run_and_wait), with an event on every driver, so `enqueue` need not block.
    pub(crate) fn start_and_wait(
        &self,
        label: Label<'_>,
        access: Access<'_>,
        enqueue: &mut dyn FnMut(Command) -> Result<()>,
    ) -> Result<()> {
        let accesses = [access];
        let request = Request { ends_in_call: true, ..self.request(label, &accesses) };
        self.scheduler().wait_for_turn(request)?;
        self.observed(label, || {
            with_room(self.context(), || self.scheduler().start_unwatched(request, enqueue))
        })?
        .wait()
    }

    /// Whether a command can go straight to the driver, with no wait list, event or record.
    #[inline(always)]
    pub(crate) fn is_fast<'a>(&self, accesses: impl IntoIterator<Item = Access<'a>>) -> bool {
        self.is_plain && self.scheduler().is_fast(accesses)
    }

    /// Checks a command, and returns whether it has to be held because of a user event that has not
    /// ended.
    pub(crate) fn must_hold(&self, label: Label<'_>, accesses: &[Access<'_>]) -> Result<bool> {
        self.scheduler().must_hold(self.request(label, accesses))
    }

    /// The part of [`start`](Self::start) for a command that [must be held](Self::must_hold).
    pub(crate) fn hold(
        &self,
        label: Label<'_>,
        accesses: &[Access<'_>],
        enqueue: Box<dyn Enqueue>,
    ) -> Result<Event> {
        self.observed(label, || Ok(self.scheduler().hold(self.request(label, accesses), enqueue)))
    }

    /// The part of [`start`](Self::start) for a command that need not be held.
    pub(crate) fn start_now(
        &self,
        label: Label<'_>,
        accesses: &[Access<'_>],
        enqueue: &mut dyn FnMut(Command) -> Result<()>,
    ) -> Result<Event> {
        self.observed(label, || {
            with_room(self.context(), || {
                self.scheduler().start(self.request(label, accesses), enqueue)
            })
        })
    }

    /// The part of [`run`](Self::run) for a command that need not be held.
    pub(crate) fn run_now(
        &self,
        label: Label<'_>,
        accesses: &[Access<'_>],
        enqueue: &mut dyn FnMut(Command) -> Result<()>,
    ) -> Result<()> {
        match self.shared.needs_events() {
            true => self.start_now(label, accesses, enqueue).map(drop),
            false => with_room(self.context(), || {
                self.scheduler().run(self.request(label, accesses), enqueue)
            }),
        }
    }

    fn request<'a>(&'a self, label: Label<'_>, accesses: &'a [Access<'a>]) -> Request<'a> {
        Request { kind: label.1, wait_list: &self.wait_list, accesses, ends_in_call: false }
    }

    /// Calls `give` to queue a command, and tells the queue's observer about it.
    pub(crate) fn observed(
        &self,
        Label(name, kind): Label<'_>,
        give: impl FnOnce() -> Result<EventHandle>,
    ) -> Result<Event> {
        let observer = self.observer().map(|it| (it, Instant::now()));
        let event = Event::of_command(give()?, self.handle(), kind);
        if let Some(((observer, queue), given)) = observer {
            observer.note_command(*queue, name, given, &event);
        }
        Ok(event)
    }
}
