//! Keeps the outcomes of one queue's commands until `finish` has reported them.

use std::collections::VecDeque;
use std::mem;
use std::sync::Arc;

use super::outcome::{Effort, Outcome, Outcomes};
use super::sync::{Mutex, lock};
use crate::foundation::error::Result;

/// After this many new commands, the log lets go of the oldest ones if they have ended. Doing that
/// often overlaps the work with the device's, and leaves little for `finish`.
const COMMANDS_PER_TRIM: usize = 16;
/// The log looks at all its commands when it has this many more than twice those left last time. That
/// may cost the device one read of [failure records](super::failure_record).
const SWEEPING_MARGIN: usize = 1024;
#[derive(Default)]
pub(super) struct OutcomeLog(Mutex<State>);

#[derive(Default)]
struct State {
    /// The commands that are not known to have ended, oldest first.
    unfinished: VecDeque<Arc<Outcome>>,
    added: usize,
    added_before_marker: usize,
    len_after_sweep: usize,
    /// What is left to report of the commands that have ended.
    unreported: Outcomes,
}

impl OutcomeLog {
    pub(super) fn add(&self, outcome: Arc<Outcome>) {
        lock(&self.0).add(outcome);
    }

    /// Adds the outcome that `marker` makes of those of all the earlier commands.
    pub(super) fn add_marker(&self, marker: impl FnOnce(Outcomes) -> Arc<Outcome>) -> Arc<Outcome> {
        let mut state = lock(&self.0);
        let mut earlier = mem::take(&mut state.unreported);
        // The previous marker stands for the commands before it.
        let first = state.unfinished.len().saturating_sub(state.added - state.added_before_marker);
        earlier.extend(state.unfinished.range(first..).cloned());
        let outcome = marker(earlier);
        state.added_before_marker = state.added;
        state.add(outcome.clone());
        outcome
    }

    /// Returns the first failure that has not been reported, for a queue that has just been finished.
    pub(super) fn report(&self) -> Result<()> {
        let mut state = lock(&self.0);
        state.sweep();
        let all = Outcome::join(state.unreported.iter().chain(&state.unfinished).cloned());
        drop(state);
        let Some(all) = all else { return Ok(()) };
        let reported = all.report(true);
        lock(&self.0).sweep();
        reported
    }
}

impl State {
    fn len(&self) -> usize {
        self.unfinished.len() + self.unreported.len()
    }

    fn add(&mut self, outcome: Arc<Outcome>) {
        self.added += 1;
        if self.len() >= 2 * self.len_after_sweep + SWEEPING_MARGIN {
            self.sweep();
        } else if self.added.is_multiple_of(COMMANDS_PER_TRIM) {
            self.trim();
        }
        self.unfinished.push_back(outcome);
    }

    fn trim(&mut self) {
        while let Some(oldest) = self.unfinished.front()
            && take_if_ended(oldest, Effort::Look, &mut self.unreported)
        {
            self.unfinished.pop_front();
        }
        self.len_after_sweep = self.len_after_sweep.min(self.len());
    }

    fn sweep(&mut self) {
        self.unfinished
            .retain(|outcome| !take_if_ended(outcome, Effort::Fetch, &mut self.unreported));
        // An entry may only be waiting for a command of another queue, or for a record.
        _ = Outcome::join(self.unreported.iter().cloned()).map(|all| all.is_known());
        Outcome::clear_later_failures(&self.unreported);
        self.unreported.retain(|outcome| !outcome.is_clear());
        self.len_after_sweep = self.len();
    }
}

/// Returns whether the command has ended, and if so adds what it has to report to `unreported`.
fn take_if_ended(outcome: &Arc<Outcome>, effort: Effort, unreported: &mut Outcomes) -> bool {
    let has_ended = outcome.settle(effort);
    if has_ended {
        outcome.add_unreported_to(unreported);
    }
    has_ended
}
