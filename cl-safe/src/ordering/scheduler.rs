//! The one way that a command gets into a queue.

use std::mem;
use std::sync::Arc;

use cl_raw::values::CommandType;

use super::claims::{Claim, Claimable, Position};
use super::command::{Command, Enqueue};
use super::dropped_transfers::DroppedTransfers;
use super::event::EventHandle;
use super::held::{self, Action, ClaimList, HoldList};
use super::outcomes::Outcomes;
use super::queue::QueueHandle;
use super::submit::Submission;
use super::tracker::Access;
use crate::foundation::call::insist;
use crate::foundation::error::{Error, Result};

/// What a command has to be ordered by.
#[derive(Clone, Copy)]
pub(crate) struct Request<'a> {
    pub(crate) kind: CommandType,
    pub(crate) wait_list: &'a [EventHandle],
    pub(crate) accesses: &'a [Access<'a>],
    /// Whether the command is sure to have ended when its caller returns, and so leaves the queue idle.
    pub(crate) ends_in_call: bool,
}

/// Gives commands to one queue. Dropping it waits for them.
pub(crate) struct Scheduler {
    queue: Arc<QueueHandle>,
    outcomes: Outcomes,
    dropped_transfers: DroppedTransfers,
}

impl Scheduler {
    pub(crate) fn new(queue: Arc<QueueHandle>) -> Self {
        Self { queue, outcomes: Outcomes::default(), dropped_transfers: Default::default() }
    }

    #[inline]
    pub(crate) fn queue(&self) -> &Arc<QueueHandle> {
        &self.queue
    }

    /// Whether a command with these accesses and no wait list can take the fast path.
    #[inline(always)]
    pub(crate) fn is_fast<'a>(&self, accesses: impl IntoIterator<Item = Access<'a>>) -> bool {
        !self.queue.claims.any() && accesses.into_iter().all(|it| it.is_fast(&self.queue))
    }

    /// Takes the fast path, for a command of an in-order queue that [`is_fast`](Self::is_fast).
    ///
    /// Another thread may block the queue meanwhile, so the caller then has to ask whether it
    /// [may be blocked](Self::may_be_blocked).
    #[inline(always)]
    pub(crate) fn run_fast(&self, enqueue: impl FnOnce(Command) -> Result<()>) -> Result<()> {
        let queued = enqueue(self.queue.command());
        self.queue.note_command();
        queued.map_err(|error| error.about(&self.queue.device))
    }

    /// Checks a command, and gives whether it has to be [held](Self::hold).
    pub(crate) fn must_hold(&self, request: Request<'_>) -> Result<bool> {
        if self.queue.is_on_device() {
            return Err(Error::invalid_input(
                "only a kernel can give commands to a queue on the device",
            ));
        }
        let mut must_hold = self.queue.claims.delay(Position::NOW, self.claim_on_queue(request));
        for event in request.wait_list {
            must_hold |= event.is_undecided();
            event.in_driver()?;
        }
        for access in request.accesses {
            self.queue.context.check_same(&access.tracker.context, || "the memory".to_owned())?;
            access.tracker.check_available()?;
            must_hold |= access.tracker.claims().delay(Position::NOW, access.claim());
        }
        Ok(must_hold)
    }

    /// Submits a command that need not be held, and gives its event.
    pub(crate) fn start(
        &self,
        request: Request<'_>,
        enqueue: &mut dyn FnMut(Command) -> Result<()>,
    ) -> Result<EventHandle> {
        self.start_unwatched(request, enqueue).map(|event| self.watched(event))
    }

    /// Submits a command that need not be held to an in-order queue, with no event if possible.
    pub(crate) fn run(
        &self,
        request: Request<'_>,
        enqueue: &mut dyn FnMut(Command) -> Result<()>,
    ) -> Result<()> {
        self.run_unwatched(request, enqueue).map(|event| _ = event.map(|it| self.watched(it)))
    }

    /// Like [`start`](Self::start), for a caller that waits for the event and hears of a failure.
    pub(crate) fn start_unwatched(
        &self,
        request: Request<'_>,
        enqueue: &mut dyn FnMut(Command) -> Result<()>,
    ) -> Result<EventHandle> {
        self.submission(request).start(enqueue).map(EventHandle::Submitted)
    }

    /// Like [`run`](Self::run), for a caller that waits for the event, if there is one.
    pub(crate) fn run_unwatched(
        &self,
        request: Request<'_>,
        enqueue: &mut dyn FnMut(Command) -> Result<()>,
    ) -> Result<Option<EventHandle>> {
        Ok(self.submission(request).run(enqueue)?.map(EventHandle::Submitted))
    }

    /// Blocks until a command need not be held, and until it cannot overtake what it follows, even
    /// after a failure. The host can then trust what the command reads.
    pub(crate) fn wait_for_turn(&self, request: Request<'_>) -> Result<()> {
        if self.must_hold(request)? {
            held::wait_for_turn(self.claims(request), request.wait_list)?;
        }
        request.accesses.iter().try_for_each(|access| access.finish_unreliable_queues(&self.queue))
    }

    /// Keeps a command until nothing holds it back, and gives its event.
    ///
    /// The claims keep its allocations alive until then; `enqueue` has to own the rest.
    pub(crate) fn hold(&self, request: Request<'_>, mut enqueue: Box<dyn Enqueue>) -> EventHandle {
        let (queue, wait_list) = (self.queue.clone(), request.wait_list.to_vec());
        let accesses: Vec<_> =
            request.accesses.iter().map(|it| (it.tracker.clone(), it.writes)).collect();
        let submit = move || {
            let accesses: Vec<_> = accesses
                .iter()
                .map(|(tracker, writes)| Access { tracker, writes: *writes })
                .collect();
            let submission = Submission {
                queue: &queue,
                wait_list: &wait_list,
                accesses: &accesses,
                ends_in_call: false,
            };
            let event = submission.start(&mut enqueue)?;
            // The program may have flushed the queue while the command was held.
            _ = insist(|| queue.start_running());
            Ok(Some(event))
        };
        let held =
            HoldList::lock().hold(self.claims(request), request.wait_list, Action::brief(submit));
        self.watched(EventHandle::Deferred(held))
    }

    /// Waits for every command so far, held ones included.
    pub(crate) fn finish(&self) -> Result<()> {
        held::wait_for_release(&self.queue)?;
        self.queue.finish()?;
        self.outcomes.sweep();
        self.dropped_transfers.free_ended();
        Ok(())
    }

    /// The first failure, since the last call, of a command that had an event.
    pub(crate) fn take_failure(&self) -> Result<()> {
        self.outcomes.take_failure()
    }

    /// An error if such a failure has been noticed by now, which takes a few more commands.
    pub(crate) fn check_for_failure(&self) -> Result<()> {
        self.outcomes.failure().map_or(Ok(()), Err)
    }

    /// Keeps the host memory of a transfer until `event` has ended.
    pub(crate) fn keep_until(&self, event: &EventHandle, memory: Box<dyn Send>) {
        self.dropped_transfers.keep(event, memory);
    }

    /// Frees the host memory of some dropped transfers that have ended, at a constant cost.
    pub(crate) fn free_dropped_transfers(&self) {
        self.dropped_transfers.free_some();
    }

    fn watched(&self, event: EventHandle) -> EventHandle {
        self.outcomes.watch(&event);
        event
    }

    fn submission<'a>(&'a self, request: Request<'a>) -> Submission<'a> {
        let Request { wait_list, accesses, ends_in_call, .. } = request;
        Submission { queue: &self.queue, wait_list, accesses, ends_in_call }
    }

    fn claim_on_queue(&self, request: Request<'_>) -> Claim {
        let follows_all = request.wait_list.is_empty();
        match request.kind {
            _ if self.queue.is_in_order() => Claim::EXCLUSIVE,
            CommandType::BARRIER => Claim { follows_all, blocks: true },
            CommandType::MARKER => Claim { follows_all, blocks: false },
            _ => Claim::SHARED,
        }
    }

    fn claims(&self, request: Request<'_>) -> ClaimList {
        let on_memory = request.accesses.iter().map(|it| (it.tracker.clone() as _, it.claim()));
        on_memory.chain([(self.queue.clone() as _, self.claim_on_queue(request))]).collect()
    }
}

/// Releasing a queue does not wait, and a command that outlives its sub-device or the process
/// takes the driver down with it.
impl Drop for Scheduler {
    fn drop(&mut self) {
        struct Closing(Arc<QueueHandle>, #[expect(dead_code)] DroppedTransfers);
        impl Drop for Closing {
            fn drop(&mut self) {
                self.0.close();
            }
        }
        if self.queue.is_on_device() {
            return;
        }
        // This thread may be the one to end the user event, so it cannot wait for held commands.
        if self.queue.claims.any() {
            _ = insist(|| self.queue.finish());
        }
        let closing = Closing(self.queue.clone(), mem::take(&mut self.dropped_transfers));
        held::drop_after_release(&self.queue, closing);
    }
}
