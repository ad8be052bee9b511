//! Runs a command only when something waits for it, so that a missing wait shows.

use std::rc::Rc;

use cl_safe::raw::*;

use super::Object;
use super::answer::answers;
use super::bytes::Window;
use super::call::Call;
use super::entry::status_of;
use super::ledger::{Callback, Id, Ledger, Outcome};

#[derive(Clone, Copy)]
pub(super) struct Queue {
    pub(super) device: &'static Object,
    pub(super) properties: u64,
}

#[derive(Default)]
pub(super) struct Event {
    pub(super) status: i32,
    /// Null for a user event.
    pub(super) queue: Id,
    pub(super) was_polled: bool,
    /// As in PoCL, a failure drops them.
    pub(super) on_complete: Vec<Callback>,
}

/// What a command does.
#[derive(Clone)]
pub(super) struct Work {
    pub(super) run: Rc<dyn Fn(&mut Ledger) -> Outcome>,
    pub(super) role: Role,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Role {
    Plain,
    /// The call waits for it.
    Blocking,
    /// Without a wait list, it comes after all that its queue has.
    Marker,
    /// A marker that later commands come after.
    Barrier,
    /// It may use memory that is mapped.
    Unmap,
}

pub(super) struct Command {
    name: &'static str,
    queue: Id,
    pub(super) after: Vec<Id>,
    /// With the queue, the wait list and its own event.
    used: Vec<Id>,
    work: Work,
}

impl Work {
    pub(super) fn new(run: impl Fn(&mut Ledger) -> Outcome + 'static) -> Self {
        Self { run: Rc::new(run), role: Role::Plain }
    }

    pub(super) fn nothing(role: Role) -> Self {
        Self { role, ..Self::new(|_| Ok(())) }
    }

    /// # Safety
    ///
    /// The windows are of one size, and live when the command runs.
    pub(super) unsafe fn copy(from: Window, to: Window) -> Self {
        Self::new(move |_| {
            // SAFETY: the caller vouches that the windows are of one size, and are live when the
            // command runs.
            unsafe { from.copy_to(to) };
            Ok(())
        })
    }

    pub(super) fn blocking(self, blocks: cl_bool) -> Self {
        Self { role: if blocks == CL_FALSE { self.role } else { Role::Blocking }, ..self }
    }
}

impl Call {
    pub(super) fn submit(
        &mut self,
        queue: Id,
        work: Work,
        after: &[Id],
        out: Option<&mut Id>,
    ) -> Outcome {
        let device = self.get::<Queue>(queue)?.device;
        self.make_resident(device)?;
        for event in after {
            let &mut Event { status, queue: other, .. } = self.get(*event)?;
            self.check(
                status != CL_QUEUED || other == queue,
                "a wait for a queue that is not flushed",
            )?;
        }
        let mut used = std::mem::replace(&mut self.used, vec![queue]);
        let context = self.entry(queue).context;
        let answers = answers![CL_EVENT_COMMAND_QUEUE => queue, CL_EVENT_CONTEXT => context];
        let event = self.create(Event { status: CL_QUEUED, queue, ..Event::default() }, answers);
        used.push(event);
        self.hold(&used);
        let (name, blocks) = (self.name, work.role == Role::Blocking);
        self.pending.insert(event, Command { name, queue, after: after.to_vec(), used, work });
        if after.iter().any(|earlier| self.status(*earlier) < 0) {
            self.end(event, CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST);
        }
        let outcome = if blocks { self.wait_for_all(&[event]) } else { Ok(()) };
        let outcome = if self.faults.silent_blocking_calls { Ok(()) } else { outcome };
        match out {
            Some(out) if outcome.is_ok() && !self.faults.no_events => *out = event,
            _ => self.release(event),
        }
        outcome
    }

    pub(super) fn wait_for_all(&mut self, events: &[Id]) -> Outcome {
        for event in events {
            let queue = self.data::<Event>(*event).queue;
            self.flush(queue);
            self.wait(*event);
        }
        match events.iter().any(|event| self.status(*event) < 0) {
            true => Err(Status::EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST),
            false => Ok(()),
        }
    }
}

impl Ledger {
    /// Sends the commands of `queue` on, and gives their events.
    pub(super) fn flush(&mut self, queue: Id) -> Vec<Id> {
        let events = self.pending_where(|command| command.queue == queue);
        events.iter().for_each(|event| self.data::<Event>(*event).status = CL_SUBMITTED);
        events
    }

    pub(super) fn run_all(&mut self) {
        self.pending_where(|_| true).into_iter().for_each(|event| _ = self.advance(event));
    }

    /// Runs the command of `event` and those that it comes after, and says whether it has ended.
    pub(super) fn advance(&mut self, event: Id) -> bool {
        let Some(queue) = self.pending.get(&event).map(|command| command.queue) else {
            return self.status(event) <= CL_COMPLETE;
        };
        let Queue { device, properties } = *self.data(queue);
        let Command { after, work, .. } = &self.pending[&event];
        let follows_all = properties & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE == 0
            || matches!(work.role, Role::Marker | Role::Barrier) && after.is_empty();
        let ahead = self.pending.range(..event).filter(|(_, other)| {
            other.queue == queue && (follows_all || other.work.role == Role::Barrier)
        });
        let before: Vec<_> = ahead.map(|(id, _)| id).chain(after).copied().collect();
        if before.into_iter().all(|earlier| self.advance(earlier))
            && self.pending.contains_key(&event)
        {
            let status = status_of(self.execute(event, device));
            self.end(event, status);
        }
        !self.pending.contains_key(&event)
    }

    /// A failure ends the commands that wait for `event` at once, whatever else they wait for.
    pub(super) fn end(&mut self, event: Id, status: i32) {
        let data = self.data::<Event>(event);
        data.status = status;
        let callbacks = std::mem::take(&mut data.on_complete);
        let command = self.pending.remove(&event);
        if status == CL_COMPLETE {
            self.due.extend(callbacks);
        } else {
            while let Some(&next) =
                self.pending_where(|command| command.after.contains(&event)).first()
            {
                self.end(next, CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST);
            }
        }
        self.let_go(&command.map(|command| command.used).unwrap_or_default());
    }

    pub(super) fn status(&self, event: Id) -> i32 {
        let event = self.entries.get(&event).and_then(|entry| entry.data.downcast_ref::<Event>());
        event.map_or(CL_COMPLETE, |event| event.status)
    }

    fn execute(&mut self, event: Id, device: &Object) -> Outcome {
        let Command { name, used, work, .. } = &self.pending[&event];
        let (name, work) = (*name, work.clone());
        if !used.iter().all(|id| self.entries.contains_key(id)) {
            Err(self.violate(name, "it ran after what it uses was freed"))
        } else if work.role != Role::Unmap && used.iter().any(|id| self.is_mapped(*id)) {
            Err(self.violate(name, "it ran on memory that is mapped"))
        } else if self
            .faults
            .failing_devices
            .iter()
            .any(|failing| failing.as_raw().addr() == device.address())
        {
            Err(Status::OUT_OF_RESOURCES)
        } else {
            (work.run)(self)
        }
    }

    fn pending_where(&self, is_wanted: impl Fn(&Command) -> bool) -> Vec<Id> {
        self.pending.iter().filter(|(_, command)| is_wanted(command)).map(|(id, _)| *id).collect()
    }
}
