//! Takes a queue's commands: submits or holds each one, and links its outcome to those before it.

use std::mem;
use std::sync::Arc;

use cl_raw::values::CommandType;

use super::claims::{Claim, Claimable, Position};
use super::command::{Command, Enqueue};
use super::dropped_transfers::DroppedTransfers;
use super::event::EventHandle;
use super::failure_record::{RecordPages, RecordSlot};
use super::fast_access::Mode;
use super::held::{self, Action, ClaimList, HoldList};
use super::kernel_turns::{KernelTurns, KernelVariant};
use super::label::Label;
use super::outcome::{Evidence, Outcome};
use super::outcome_log::OutcomeLog;
use super::queue::QueueHandle;
use super::submit::Submission;
use super::tracker::Access;
use super::wait_list::WaitList;
use crate::foundation::call::retry;
use crate::foundation::error::{Error, Result};

/// All that a command is ordered and reported by.
#[derive(Clone, Copy)]
pub(crate) struct Request<'a> {
    pub(crate) label: Label<'a>,
    pub(crate) wait_list: &'a WaitList,
    pub(crate) accesses: &'a [Access<'a>],
    /// Whether the caller will use the command's event.
    pub(crate) wants_event: bool,
    /// Where a launch records its own failure.
    pub(crate) record: Option<&'a Arc<RecordSlot>>,
    pub(crate) turn: Option<(&'a Arc<KernelTurns>, KernelVariant)>,
}

impl<'a> Request<'a> {
    /// A command with no wait list, whose caller wants no event.
    #[inline]
    pub(crate) fn new(label: Label<'a>, accesses: &'a [Access<'a>]) -> Self {
        Self {
            label,
            wait_list: WaitList::EMPTY,
            accesses,
            wants_event: false,
            record: None,
            turn: None,
        }
    }
}

/// A command that has been submitted or held.
pub(crate) struct Queued {
    /// It is there if the request wanted it.
    pub(crate) event: Option<EventHandle>,
    pub(crate) outcome: Option<Arc<Outcome>>,
}

/// Gives commands to one queue. Dropping it waits for them.
pub(crate) struct Scheduler {
    queue: Arc<QueueHandle>,
    outcomes: OutcomeLog,
    pub(crate) records: Arc<RecordPages>,
    dropped_transfers: DroppedTransfers,
}

impl Scheduler {
    pub(crate) fn new(queue: Arc<QueueHandle>) -> Self {
        Self {
            outcomes: OutcomeLog::default(),
            records: RecordPages::new(&queue),
            dropped_transfers: DroppedTransfers::default(),
            queue,
        }
    }

    #[inline]
    pub(crate) fn queue(&self) -> &Arc<QueueHandle> {
        &self.queue
    }

    /// Whether a command has nothing to wait for but the earlier commands of its in-order queue.
    #[inline]
    pub(crate) fn is_fast(&self, request: &Request<'_>) -> bool {
        request.wait_list.is_empty()
            && self.queue.is_in_order()
            && !self.queue.claims.any()
            && request.accesses.iter().all(|access| access.is_fast(&self.queue))
    }

    /// Returns a command that goes straight to the driver, if one with these accesses needs no wait
    /// list, no event, no record and no outcome. The caller then [notes](Self::note_direct) it.
    ///
    /// This path has no lock and no atomic write, each of which costs a GPU's launch about 0.5%.
    #[inline(always)]
    pub(crate) fn direct_command<'a>(
        &self,
        accesses: impl Iterator<Item = Access<'a>>,
    ) -> Option<Command> {
        let command = self.queue.command();
        let mut is_direct = command.quirks.waits_report_failures
            && self.queue.is_in_order()
            && !self.queue.claims.any();
        for access in accesses {
            is_direct =
                is_direct && access.is_fast(&self.queue) && access.tracker.content.is_unset();
        }
        is_direct.then_some(command)
    }

    /// Notes a direct command that the driver has taken. Returns whether it may have been queued behind a
    /// block which another thread has just put there, and so has to be recorded as a loan's commands are.
    #[inline(always)]
    #[must_use]
    pub(crate) fn note_direct(&self, label: Label<'_>) -> bool {
        self.queue.note_command();
        if let Label::Launch(kernel) = label {
            self.queue.note_launch(kernel);
        }
        self.may_be_blocked()
    }

    /// Checks a command, and returns whether it has to be [held](Self::hold).
    #[inline]
    pub(crate) fn must_hold(&self, request: &Request<'_>) -> Result<bool> {
        if self.is_fast(request) {
            return Ok(false);
        } else if self.queue.is_on_device() {
            return Err(Error::invalid_input(
                "only a kernel can give commands to a queue on the device",
            ));
        }
        let mut must_hold = self.queue.claims.delay(Position::NOW, self.claim_on_queue(request));
        for event in &request.wait_list.events {
            must_hold |= event.is_undecided();
            event.in_driver().map(drop).or_else(|error| request.wait_list.report(Err(error)))?;
        }
        for access in request.accesses {
            self.queue.context.check_same(&access.tracker.context, || "the memory".to_owned())?;
            access.tracker.check_available()?;
            must_hold |= access.tracker.claims().delay(Position::NOW, access.claim());
        }
        Ok(must_hold)
    }

    /// Submits a command that need not be held.
    #[inline]
    pub(crate) fn submit(
        &self,
        request: &Request<'_>,
        enqueue: &mut dyn FnMut(Command) -> Result<()>,
    ) -> Result<Queued> {
        let event = self.submission(request, false).submit(enqueue)?.map(EventHandle::Submitted);
        // Where the driver's own waits tell of a failure, asking each event would only cost time.
        let is_told = self.queue.context.quirks().waits_report_failures;
        if is_told && let Label::Launch(kernel) = request.label {
            self.queue.note_launch(kernel);
        }
        let (watched, event) = match request.wants_event {
            true => (event.clone(), event),
            false => (event.filter(|_| !is_told || !request.wait_list.is_empty()), None),
        };
        Ok(Queued { outcome: self.link_outcome(request, watched), event })
    }

    /// Keeps a command until nothing holds it back.
    ///
    /// The claims keep its allocations alive until then; `enqueue` has to own the rest.
    pub(crate) fn hold(&self, request: &Request<'_>, mut enqueue: Box<dyn Enqueue>) -> Queued {
        let (queue, wait_list) = (self.queue.clone(), request.wait_list.events.clone());
        let accesses: Vec<_> =
            request.accesses.iter().map(|access| (access.tracker.clone(), access.mode)).collect();
        let turn = request.turn.map(|(turns, variant)| (turns.clone(), variant));
        let submit = move || {
            let accesses: Vec<_> =
                accesses.iter().map(|(tracker, mode)| Access { tracker, mode: *mode }).collect();
            let turn = turn.as_ref().map(|(turns, variant)| (&**turns, *variant));
            let submission = Submission::with_event(&queue, &accesses);
            let event =
                Submission { wait_list: &wait_list, turn, ..submission }.submit(&mut enqueue)?;
            // The program may have flushed the queue while the command was held.
            _ = retry(|| queue.start_running());
            Ok(event)
        };
        let (claims, wait_list) = (self.claims(request), &request.wait_list.events);
        let decision = HoldList::lock().hold(claims, wait_list, Action::brief(submit));
        let event = Some(EventHandle::Deferred(decision));
        Queued { outcome: self.link_outcome(request, event.clone()), event }
    }

    /// Submits a command once it need not be held, and waits for it. Returns its event if it has one.
    ///
    /// The error is that of the command or its wait list. A caller that reads memory then has the memory report.
    pub(crate) fn submit_and_wait(
        &self,
        request: &Request<'_>,
        enqueue: &mut dyn FnMut(Command) -> Result<()>,
    ) -> Result<Option<EventHandle>> {
        if self.must_hold(request)? {
            held::wait_for_turn(self.claims(request), &request.wait_list.events)
                .or_else(|error| request.wait_list.report(Err(error)))?;
        }
        // The host can trust what the command reads only if no failure lets it overtake a write.
        for access in request.accesses {
            access.finish_unreliable_queues(&self.queue)?;
        }
        // Most drivers report success for a blocking command that has failed, unless its event is asked.
        let wants_event = request.wants_event || !self.queue.context.quirks().waits_report_failures;
        // A blocking write may return before the device has the data.
        let ends_in_call =
            wants_event || request.accesses.iter().all(|access| access.mode == Mode::Read);
        let last_command = ends_in_call.then(|| self.queue.begin_last_command()).flatten();
        let submission = Submission { wants_event, ..self.submission(request, ends_in_call) };
        let waited = submission.submit(enqueue).and_then(|event| {
            event.as_ref().map_or(Ok(()), |event| event.wait())?;
            Ok(event.map(EventHandle::Submitted))
        });
        let waited = waited
            .map_err(|error| self.queue.blame_launches(error).of_command(request.label.name()));
        // Another thread may have given a command with a wait list meanwhile.
        let is_proof = |_: &_| waited.is_ok() && self.queue.is_strictly_ordered();
        self.queue.end_last_command(last_command.filter(is_proof));
        request.wait_list.report(waited)
    }

    /// Waits for every command so far, held ones included, and reports the first that has failed.
    pub(crate) fn finish(&self) -> Result<()> {
        held::wait_for_release(&self.queue)?;
        self.records.start_download();
        let finished = self.queue.finish().map_err(|error| self.queue.blame_launches(error));
        let reported = self.outcomes.report();
        self.dropped_transfers.free_ended();
        match finished {
            Err(fault) if fault.is_failed_command() => Err(fault),
            finished => reported.and(finished),
        }
    }

    /// Keeps `bytes` of host memory until the transfer of `event` has ended.
    pub(crate) fn keep_until(&self, event: &EventHandle, memory: Box<dyn Send>, bytes: usize) {
        self.dropped_transfers.keep(event, memory);
        if !event.is_undecided() && !self.queue.is_idle() && self.queue.add_to_backlog(bytes) {
            self.dropped_transfers.free_ended();
        }
    }

    /// Frees the host memory of some dropped transfers that have ended, at a constant cost.
    pub(crate) fn free_dropped_transfers(&self) {
        self.dropped_transfers.free_some();
    }

    /// Gives a command an outcome, which the memory that it writes then has. Returns `None` if
    /// neither the command nor one upstream has anything to tell.
    #[inline]
    fn link_outcome(
        &self,
        request: &Request<'_>,
        event: Option<EventHandle>,
    ) -> Option<Arc<Outcome>> {
        let is_clear = |access: &Access<'_>| access.tracker.content.is_unset();
        if event.is_none()
            && request.record.is_none()
            && request.wait_list.is_empty()
            && request.accesses.iter().all(is_clear)
        {
            return None;
        }
        let contents = request.accesses.iter().filter_map(|access| access.tracker.content.get());
        let mut upstream = Outcome::distinct(contents.chain(request.wait_list.outcome.clone()));
        let outcome = if event.is_none() && request.record.is_none() && upstream.len() < 2 {
            upstream.pop()?
        } else {
            let (name, record) = (request.label.name(), request.record.cloned());
            let evidence = Evidence { name, event, record };
            if request.accesses.is_empty() && Self::follows_whole_queue(request) {
                self.outcomes.add_marker(|earlier| Outcome::new(evidence, earlier))
            } else {
                let outcome = Outcome::new(evidence, upstream);
                self.outcomes.add(outcome.clone());
                outcome
            }
        };
        for Access { tracker, mode } in request.accesses {
            match mode {
                Mode::Read => {}
                Mode::SharedWrite => tracker.content.add(Some(outcome.clone())),
                Mode::Write => tracker.content.replace(&outcome),
            }
        }
        Some(outcome)
    }

    fn submission<'a>(&'a self, request: &Request<'a>, ends_in_call: bool) -> Submission<'a> {
        Submission {
            queue: &self.queue,
            wait_list: &request.wait_list.events,
            accesses: request.accesses,
            wants_event: request.wants_event,
            ends_in_call,
            turn: request.turn.map(|(turns, variant)| (&**turns, variant)),
        }
    }

    fn follows_whole_queue(request: &Request<'_>) -> bool {
        request.wait_list.is_empty()
            && matches!(request.label.kind(), CommandType::MARKER | CommandType::BARRIER)
    }

    fn claim_on_queue(&self, request: &Request<'_>) -> Claim {
        match self.queue.is_in_order() {
            true => Claim::EXCLUSIVE,
            false => Claim {
                follows_all: Self::follows_whole_queue(request),
                blocks: request.label.kind() == CommandType::BARRIER,
            },
        }
    }

    fn claims(&self, request: &Request<'_>) -> ClaimList {
        let on_memory =
            request.accesses.iter().map(|access| (access.tracker.clone() as _, access.claim()));
        on_memory.chain([(self.queue.clone() as _, self.claim_on_queue(request))]).collect()
    }
}

/// Releasing a queue does not wait, and a command that outlives its sub-device or the process
/// takes the driver down with it.
impl Drop for Scheduler {
    fn drop(&mut self) {
        if self.queue.is_on_device() {
            return;
        }
        // This thread may be the one to end the user event, so it cannot wait for held commands.
        if self.queue.claims.any() {
            _ = retry(|| self.queue.finish());
        }
        let (queue, records) = (self.queue.clone(), self.records.clone());
        let transfers = mem::take(&mut self.dropped_transfers);
        held::after_release(&self.queue, move || {
            // Memory may outlive the queue, and still has to report its launches' failures.
            records.start_download();
            queue.close();
            drop(transfers);
        });
    }
}
