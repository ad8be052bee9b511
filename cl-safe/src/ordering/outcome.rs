//! Follows a failure from its command to everything that is computed from that command's results.
//!
//! OpenCL tells of a failure only through the failed command's own event, and most drivers run the
//! later commands all the same. So each command gets an [`Outcome`], which links to the outcomes of
//! the commands whose results it uses. An allocation keeps the outcome of its last write, and a read
//! by the host reports the failures that it can reach from there.

use std::collections::HashSet;
use std::mem;
use std::sync::Arc;
use std::time::Instant;

use smallvec::SmallVec;

use super::event::EventHandle;
use super::failure_record::RecordSlot;
use super::label::CommandName;
use super::sync::{AtomicBool, Mutex, Ordering, lock};
use crate::foundation::error::{Error, Result};

/// An outcome takes over the links of an earlier one that has at most this many. Copying longer
/// lists would take quadratic time when many failures feed one result.
const MOST_LINKS_COPIED: usize = 4;

pub(super) type Outcomes = SmallVec<[Arc<Outcome>; 2]>;

/// Whether a command, or a command whose results it uses, has a failure that is still to be reported.
pub(crate) struct Outcome {
    /// Set once there is nothing left to learn or to report, here or upstream.
    is_clear: AtomicBool,
    given: Instant,
    state: Mutex<State>,
}

struct State {
    own: Own,
    upstream: Outcomes,
    /// The command's own failure once it has been reported, which its event still returns.
    reported: Option<Error>,
}

/// What is known of the command itself.
enum Own {
    Unknown(Evidence),
    Failed(Error),
    /// It has succeeded, or its failure has been reported.
    Clear,
}

/// What can show that a command has failed.
#[derive(Clone, Default)]
pub(super) struct Evidence {
    pub(super) name: CommandName,
    pub(super) event: Option<EventHandle>,
    pub(super) record: Option<Arc<RecordSlot>>,
}

/// What a search may do to learn how a command has ended.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Effort {
    /// It asks the driver about events.
    Look,
    /// It also starts to read failure records from the device.
    Fetch,
    /// It also waits for whatever the driver has been given.
    Wait,
}

/// How far a search of the outcomes goes.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Extent {
    /// It stops at each outcome that an earlier search has learnt, so it costs constant time a command.
    Unlearnt,
    Everything,
    /// It also takes the failures out.
    Report,
}

#[derive(Clone, Copy)]
struct Search(Extent, Effort);

/// What a search has found.
struct Findings {
    is_complete: bool,
    first_failure: Option<(Instant, Error)>,
}

impl Findings {
    fn add_failure(&mut self, given: Instant, error: Error) {
        if self.first_failure.as_ref().is_none_or(|(first, _)| given < *first) {
            self.first_failure = Some((given, error));
        }
    }
}

impl Outcome {
    pub(super) fn new(evidence: Evidence, upstream: Outcomes) -> Arc<Self> {
        let state = Mutex::new(State { own: Own::Unknown(evidence), upstream, reported: None });
        Arc::new(Self { is_clear: AtomicBool::new(false), given: Instant::now(), state })
    }

    /// Returns one outcome that stands for all of `outcomes`, or `None` if they are all clear.
    pub(super) fn join(outcomes: impl IntoIterator<Item = Arc<Self>>) -> Option<Arc<Self>> {
        let mut upstream = Self::distinct(outcomes);
        match upstream.len() {
            0 | 1 => upstream.pop(),
            _ => Some(Self::new(Evidence::default(), upstream)),
        }
    }

    /// Leaves out the outcomes that are clear, and those that are repeated close together.
    pub(super) fn distinct(outcomes: impl IntoIterator<Item = Arc<Self>>) -> Outcomes {
        let mut kept = Outcomes::new();
        outcomes.into_iter().for_each(|outcome| outcome.add_to(&mut kept));
        kept
    }

    fn add_to(self: Arc<Self>, list: &mut Outcomes) {
        let mut recent = list.iter().rev().take(2 * MOST_LINKS_COPIED);
        if !self.is_clear() && !recent.any(|known| Arc::ptr_eq(known, &self)) {
            list.push(self);
        }
    }

    #[inline]
    pub(crate) fn is_clear(&self) -> bool {
        self.is_clear.load(Ordering::Acquire)
    }

    /// Learns how the command has ended, and returns whether it has.
    pub(crate) fn settle(self: &Arc<Self>, effort: Effort) -> bool {
        self.search(Search(Extent::Unlearnt, effort)).is_complete
            || !matches!(lock(&self.state).own, Own::Unknown(_))
    }

    /// Returns whether a [`report`](Self::report) would have nothing to wait for.
    pub(crate) fn is_known(self: &Arc<Self>) -> bool {
        self.search(Search(Extent::Everything, Effort::Fetch)).is_complete
    }

    /// Returns the earliest failure of this command or of one upstream. All of those failures then
    /// count as reported. If `waits`, this waits for the commands that the driver has.
    pub(crate) fn report(self: &Arc<Self>, waits: bool) -> Result<()> {
        let effort = if waits { Effort::Wait } else { Effort::Fetch };
        let failure = self.search(Search(Extent::Report, effort)).first_failure;
        failure.map_or(Ok(()), |(_, error)| Err(error))
    }

    /// Returns the command's own failure, if a wait has reported that.
    pub(crate) fn reported(&self) -> Result<()> {
        lock(&self.state).reported.clone().map_or(Ok(()), Err)
    }

    /// Adds to `list` what a later report has to look at: this outcome, or only those upstream.
    pub(super) fn add_unreported_to(self: &Arc<Self>, list: &mut Outcomes) {
        if self.is_clear() {
            return;
        }
        let state = lock(&self.state);
        if matches!(state.own, Own::Clear) && state.upstream.len() <= MOST_LINKS_COPIED {
            return state.upstream.iter().for_each(|earlier| earlier.clone().add_to(list));
        }
        drop(state);
        self.clone().add_to(list);
    }

    /// Clears the failures that only `list` leads to, except the earliest. One report would take them
    /// all and return that one, and a queue that is never finished would pile up the rest.
    pub(super) fn clear_later_failures(list: &[Arc<Self>]) {
        let is_lone_failure = |outcome: &Arc<Self>| {
            Arc::strong_count(outcome) == 1 && {
                let state = lock(&outcome.state);
                matches!(state.own, Own::Failed(_)) && state.upstream.is_empty()
            }
        };
        let lone = Vec::from_iter(list.iter().filter(|outcome| is_lone_failure(outcome)));
        let Some(earliest) = lone.iter().min_by_key(|outcome| outcome.given) else { return };
        for later in lone.iter().filter(|outcome| !Arc::ptr_eq(outcome, earliest)) {
            lock(&later.state).own = Own::Clear;
            later.is_clear.store(true, Ordering::Release);
        }
    }

    /// Visits this outcome and those upstream, depth first. A chain can be as long as a queue, so
    /// the stack is a list.
    fn search(self: &Arc<Self>, search: Search) -> Findings {
        let mut findings = Findings { is_complete: true, first_failure: None };
        let (mut stack, mut seen) = (Vec::new(), None);
        self.enter(search, &mut stack, &mut seen, &mut findings);
        while let Some((outcome, has_been_entered)) = stack.pop() {
            match has_been_entered {
                true => outcome.leave(search, &mut findings),
                false => outcome.enter(search, &mut stack, &mut seen, &mut findings),
            }
        }
        findings
    }

    fn enter(
        self: &Arc<Self>,
        search: Search,
        stack: &mut Vec<(Arc<Self>, bool)>,
        seen: &mut Option<HashSet<usize>>,
        findings: &mut Findings,
    ) {
        if self.is_clear() {
            return;
        }
        let mut state = lock(&self.state);
        if let Own::Unknown(evidence) = &state.own {
            let own = if search.1 == Effort::Wait {
                // Other threads look at this outcome when they give commands.
                let evidence = evidence.clone();
                drop(state);
                let own = evidence.examine(search.1);
                state = lock(&self.state);
                own
            } else {
                evidence.examine(search.1)
            };
            match own {
                Ok(Some(own)) if matches!(state.own, Own::Unknown(_)) => state.own = own,
                Ok(Some(_)) => {}
                Err(refusal) if search.0 != Extent::Unlearnt => {
                    return findings.add_failure(self.given, refusal);
                }
                Ok(None) | Err(_) => return findings.is_complete = false,
            }
        } else if search.0 == Extent::Unlearnt
            || !seen.get_or_insert_default().insert(Arc::as_ptr(self).addr())
        {
            return;
        }
        state.upstream.retain(|earlier| !earlier.is_clear());
        if state.upstream.is_empty() && matches!(state.own, Own::Clear) {
            return self.is_clear.store(true, Ordering::Release);
        }
        stack.push((self.clone(), true));
        stack.extend(state.upstream.iter().rev().map(|earlier| (earlier.clone(), false)));
    }

    /// Links past the upstream commands that have succeeded, so that no chain of those stays alive.
    fn leave(&self, search: Search, findings: &mut Findings) {
        let mut state = lock(&self.state);
        for earlier in mem::take(&mut state.upstream) {
            earlier.add_unreported_to(&mut state.upstream);
        }
        if search.0 == Extent::Report
            && let Own::Failed(error) = mem::replace(&mut state.own, Own::Clear)
        {
            state.reported = Some(error.clone());
            findings.add_failure(self.given, error);
        }
        if state.upstream.is_empty() && matches!(state.own, Own::Clear) {
            self.is_clear.store(true, Ordering::Release);
        }
    }
}

impl Evidence {
    /// Returns how the command has ended, if it has. The error is a driver's refusal to say.
    fn examine(&self, effort: Effort) -> Result<Option<Own>> {
        if let Some(event) = &self.event {
            // The user event that holds a command may be this thread's to end.
            let has_ended = match effort == Effort::Wait && !event.is_undecided() {
                true => event.wait().map(|()| true),
                false => event.has_ended_on_device(),
            };
            match event.as_outcome(has_ended)? {
                Some(Ok(())) => {}
                Some(Err(error)) => return Ok(Some(Own::Failed(error.of_command(&self.name)))),
                None => return Ok(None),
            }
        }
        let recorded = self.record.as_ref().map_or(Some(Ok(())), |slot| slot.read(effort));
        Ok(recorded.map(|recorded| recorded.map_or_else(Own::Failed, |()| Own::Clear)))
    }
}

/// Drops a chain of outcomes in a loop, because recursion would overflow the stack.
impl Drop for State {
    fn drop(&mut self) {
        if let Own::Failed(error) = &self.own {
            log::warn!("nothing has waited for a command that failed: {error}");
        }
        while let Some(earlier) = self.upstream.pop() {
            if let Some(earlier) = Arc::into_inner(earlier) {
                self.upstream.append(&mut lock(&earlier.state).upstream);
            }
        }
    }
}

/// The outcome of the commands that have made an allocation's content.
pub(crate) struct ContentOutcome {
    /// False while there is no outcome, which saves most commands the lock.
    is_set: AtomicBool,
    outcome: Mutex<Option<Arc<Outcome>>>,
}

impl ContentOutcome {
    pub(super) fn clear() -> Self {
        Self { is_set: AtomicBool::new(false), outcome: Mutex::default() }
    }

    #[inline]
    pub(super) fn is_unset(&self) -> bool {
        !self.is_set.load(Ordering::Acquire)
    }

    /// Returns the outcome, unless it is clear.
    #[inline]
    pub(super) fn get(&self) -> Option<Arc<Outcome>> {
        if self.is_unset() {
            return None;
        }
        let mut outcome = lock(&self.outcome);
        if outcome.take_if(|outcome| outcome.is_clear()).is_some() {
            self.is_set.store(false, Ordering::Release);
        }
        outcome.clone()
    }

    /// Sets the outcome of a write. `outcome` has the earlier one upstream.
    pub(super) fn replace(&self, outcome: &Arc<Outcome>) {
        self.update(|_| Some(outcome.clone()));
    }

    /// Adds an outcome that may not have the present one upstream.
    pub(super) fn add(&self, outcome: Option<Arc<Outcome>>) {
        self.update(|present| Outcome::join(present.into_iter().chain(outcome)));
    }

    /// Forgets the outcome, for memory that is about to become another buffer.
    pub(crate) fn forget(&self) {
        self.update(|_| None);
    }

    fn update(&self, change: impl FnOnce(Option<Arc<Outcome>>) -> Option<Arc<Outcome>>) {
        let mut outcome = lock(&self.outcome);
        *outcome = change(outcome.take());
        self.is_set.store(outcome.is_some(), Ordering::Release);
    }

    /// Reports the failures that the content depends on, for a host that has waited for that content.
    #[inline]
    pub(crate) fn report(&self) -> Result<()> {
        self.get().map_or(Ok(()), |outcome| outcome.report(true))
    }
}
