//! Holds the commands that depend on an open user event, so that no driver sees that event fail.
//!
//! OpenCL leaves what follows a failed command to the driver. PoCL and Intel's runtime crash, and
//! Rusticl fails the queue for good. A command that is cancelled here has never left the library.

use std::sync::Arc;

use super::claims::{Claim, Claimable, Position};
use super::driver_event::DriverEvent;
use super::event::{Decision, EventHandle};
use super::sync::{Mutex, MutexGuard, lock};
use crate::foundation::error::{Error, Result};
use crate::foundation::map::{Map, Set};

/// What an entry does, once, when it is released. The closure is dropped after the hold list has
/// been unlocked, so the destructors of its captures may wait or give commands.
pub(super) struct Action {
    run: Box<dyn FnMut() -> HeldResult + Send>,
    waits: bool,
}

type HeldResult = Result<Option<Arc<DriverEvent>>>;

impl Action {
    /// An action that runs while the hold list is locked.
    pub(super) fn brief(run: impl FnMut() -> HeldResult + Send + 'static) -> Self {
        Self { run: Box::new(run), waits: false }
    }

    /// An action that waits for a device. The list is unlocked meanwhile, but the entry's claims
    /// stay.
    pub(super) fn waiting(run: impl FnMut() -> HeldResult + Send + 'static) -> Self {
        Self { run: Box::new(run), waits: true }
    }
}

/// A position whose claims have been made, and whose entry is still to come.
#[must_use]
pub(super) struct Reservation(Position, ClaimList);

pub(super) type ClaimList = Vec<(Arc<dyn Claimable>, Claim)>;

/// A command, or a step of the library's own that has to take its turn among commands.
struct HeldEntry {
    claims: ClaimList,
    /// The events of the wait list that were undecided when the entry was held.
    awaited: Vec<Arc<Decision>>,
    still_awaited: usize,
    is_cancelled: bool,
    action: Action,
    decision: Arc<Decision>,
}

#[derive(Default)]
struct Entries {
    next: Position,
    by_position: Map<Position, HeldEntry>,
    /// The address of a decision, with the position of each entry that waits for it.
    dependents: Set<(usize, Position)>,
}

/// The locked list of every held command. Dropping this guard releases the entries that are ready.
pub(super) struct HoldList {
    /// `None` only while an action waits.
    entries: Option<MutexGuard<'static, Entries>>,
    /// The entries that may have become ready.
    candidates: Set<Position>,
    /// The entries that have run or been cancelled. This is the last field, so they are dropped
    /// after the lock.
    released: Vec<HeldEntry>,
}

// One list serves every context, because two `Context`s may wrap the same `cl_context`.
#[cfg(not(test))]
static ENTRIES: std::sync::LazyLock<Mutex<Entries>> = std::sync::LazyLock::new(Mutex::default);
#[cfg(test)]
loom::lazy_static! {
    static ref ENTRIES: Mutex<Entries> = Mutex::default();
}

impl HoldList {
    pub(super) fn lock() -> Self {
        Self { entries: Some(lock(&ENTRIES)), candidates: Set::new(), released: Vec::new() }
    }

    fn parts(&mut self) -> (&mut Entries, &mut Set<Position>) {
        (self.entries.get_or_insert_with(|| lock(&ENTRIES)), &mut self.candidates)
    }

    /// Runs `action` when `wait_list` has been decided and no earlier claim delays `claims`.
    /// If an event of the wait list fails first, the action is dropped without running.
    pub(super) fn hold(
        &mut self,
        claims: ClaimList,
        wait_list: &[EventHandle],
        action: Action,
    ) -> Arc<Decision> {
        let reservation = self.reserve(claims);
        self.fill(reservation, wait_list, action)
    }

    /// The first half of [`hold`](Self::hold), which makes the claims.
    pub(super) fn reserve(&mut self, claims: ClaimList) -> Reservation {
        let next = &mut self.parts().0.next;
        let position = *next;
        next.0 += 1;
        claims.iter().for_each(|(claimed, claim)| claimed.claims().add(position, *claim));
        Reservation(position, claims)
    }

    /// The second half of [`hold`](Self::hold).
    pub(super) fn fill(
        &mut self,
        Reservation(position, claims): Reservation,
        wait_list: &[EventHandle],
        action: Action,
    ) -> Arc<Decision> {
        let (entries, candidates) = self.parts();
        let mut awaited = Vec::new();
        for event in wait_list {
            if let Some(open) = event.open_decision()
                && entries.dependents.add((address(open), position))
            {
                awaited.push(open.clone());
            }
        }
        let decision = Decision::at(position);
        let entry = HeldEntry {
            claims,
            still_awaited: awaited.len(),
            awaited,
            is_cancelled: wait_list.iter().any(|event| event.in_driver().is_err()),
            action,
            decision: decision.clone(),
        };
        entries.by_position.insert(position, entry);
        candidates.add(position);
        decision
    }

    fn decide(&mut self, decision: &Arc<Decision>, outcome: HeldResult) {
        let (has_failed, (entries, candidates)) = (outcome.is_err(), self.parts());
        decision.make(outcome);
        let all = (address(decision), Position::default())..=(address(decision), Position::NOW);
        for &((_, position), ()) in entries.dependents.range(all) {
            if let Some(entry) = entries.by_position.get_mut(position) {
                entry.still_awaited -= 1;
                entry.is_cancelled |= has_failed;
                candidates.add(position);
            }
        }
    }

    /// Releases the entries that are ready, in program order, and those that they were delaying.
    fn release_ready(&mut self) {
        while let Some(position) = self.candidates.first() {
            self.candidates.remove(position);
            if let Some(entry) = self.release(position) {
                self.released.push(entry);
            }
        }
    }

    /// Runs or cancels the entry at `position` and takes it out, unless it has to wait longer.
    fn release(&mut self, position: Position) -> Option<HeldEntry> {
        let entries = self.parts().0;
        let entry = entries.by_position.get(position)?;
        let is_delayed =
            || entry.claims.iter().any(|(on, claim)| on.claims().delay(position, *claim));
        if !entry.is_cancelled && (entry.still_awaited > 0 || is_delayed()) {
            return None;
        }
        let mut entry = entries.by_position.remove(position)?;
        if entry.action.waits {
            self.entries = None;
        }
        let outcome =
            if entry.is_cancelled { Err(Error::cancelled()) } else { (entry.action.run)() };
        // The event is decided first, because a thread that finds the claims gone relies on that.
        self.decide(&entry.decision, outcome);
        let (entries, candidates) = self.parts();
        for (on, _) in &entry.claims {
            on.claims().remove(position, candidates);
        }
        for event in &entry.awaited {
            entries.dependents.remove((address(event), position));
        }
        Some(entry)
    }
}

impl Drop for HoldList {
    fn drop(&mut self) {
        self.release_ready();
    }
}

fn address(decision: &Arc<Decision>) -> usize {
    Arc::as_ptr(decision).addr()
}

/// Completes or fails a user event, and submits or cancels the commands that it was holding.
/// Gives the first error of a command that the driver has refused.
#[inline]
pub(crate) fn end_user_event(decision: &Arc<Decision>, outcome: Result<()>) -> Result<()> {
    let mut list = HoldList::lock();
    list.decide(decision, outcome.map(|()| None));
    list.release_ready();
    let decisions = list.released.iter().map(|entry| entry.decision.wait());
    decisions.filter_map(Result::err).find(|error| !error.is_failed_command()).map_or(Ok(()), Err)
}

/// Cancels the commands of `events` that are still held.
pub(crate) fn cancel<'a>(events: impl IntoIterator<Item = &'a EventHandle>) {
    let mut list = HoldList::lock();
    let (entries, candidates) = list.parts();
    for position in events.into_iter().filter_map(|event| event.open_decision()?.position) {
        if let Some(entry) = entries.by_position.get_mut(position) {
            entry.is_cancelled = true;
        }
        candidates.add(position);
    }
}

/// Blocks until a command with these claims and this wait list would not be held.
pub(super) fn wait_for_turn(mut claims: ClaimList, wait_list: &[EventHandle]) -> Result<()> {
    // The caller's borrows keep conflicting commands away, so its claims need to delay nothing.
    for (_, claim) in &mut claims {
        claim.blocks = false;
    }
    let turn = HoldList::lock().hold(claims, wait_list, Action::brief(|| Ok(None)));
    turn.wait().map(drop)
}

/// Blocks until no command that has been given so far is held on `claimed`.
pub(super) fn wait_for_release(claimed: &Arc<impl Claimable + 'static>) -> Result<()> {
    match claimed.claims().any() {
        true => wait_for_turn(vec![(claimed.clone(), Claim::LAST)], &[]),
        false => Ok(()),
    }
}

/// Calls `action` when no command that has been given so far is held on `claimed`: at once, or on
/// the thread that releases the last of them.
pub(super) fn after_release(
    claimed: &Arc<impl Claimable + 'static>,
    action: impl FnOnce() + Send + 'static,
) {
    match claimed.claims().any() {
        true => hold_until_released(claimed.clone(), Box::new(action)),
        false => action(),
    }
}

fn hold_until_released(claimed: Arc<dyn Claimable>, action: Box<dyn FnOnce() + Send>) {
    /// An entry is dropped after the hold list has been unlocked, so the action may wait then.
    struct RunOnDrop(Option<Box<dyn FnOnce() + Send>>);
    impl Drop for RunOnDrop {
        fn drop(&mut self) {
            self.0.take().into_iter().for_each(|action| action());
        }
    }
    let action = RunOnDrop(Some(action));
    let keep = move || {
        let _kept = &action;
        Ok(None)
    };
    HoldList::lock().hold(vec![(claimed, Claim::LAST)], &[], Action::brief(keep));
}
