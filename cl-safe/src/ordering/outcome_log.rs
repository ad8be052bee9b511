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
/// A queue that is never finished keeps this many failures. Later ones still stay with their memory.
const MOST_UNREPORTED: usize = 64;

#[derive(Default)]
pub(super) struct OutcomeLog(Mutex<State>);

#[derive(Default)]
struct State {
    /// The commands that are not known to have ended, oldest first.
    unfinished: VecDeque<Arc<Outcome>>,
    added: usize,
    len_after_sweep: usize,
    /// What is left to report of the commands that have ended.
    unreported: Outcomes,
}

impl OutcomeLog {
    pub(super) fn add(&self, outcome: Arc<Outcome>) {
        let mut state = lock(&self.0);
        state.added += 1;
        if state.unfinished.len() >= 2 * state.len_after_sweep + SWEEPING_MARGIN {
            state.sweep();
        } else if state.added.is_multiple_of(COMMANDS_PER_TRIM) {
            state.trim();
        }
        state.unfinished.push_back(outcome);
    }

    /// Replaces the log with the outcome that `marker` makes of all its entries.
    pub(super) fn fold(&self, marker: impl FnOnce(Outcomes) -> Arc<Outcome>) -> Arc<Outcome> {
        let mut state = lock(&self.0);
        let mut all = mem::take(&mut state.unreported);
        all.extend(state.unfinished.drain(..));
        let outcome = marker(all);
        state.len_after_sweep = 0;
        state.unfinished.push_back(outcome.clone());
        outcome
    }

    /// Returns the first failure that has not been reported, for a queue that has just been finished.
    pub(super) fn report(&self) -> Result<()> {
        let mut state = lock(&self.0);
        state.sweep();
        let all = Vec::from_iter(state.unreported.iter().chain(&state.unfinished).cloned());
        drop(state);
        if all.is_empty() {
            return Ok(());
        }
        let reported = all.iter().map(|outcome| outcome.report(true)).fold(Ok(()), Result::and);
        lock(&self.0).sweep();
        reported
    }
}

impl State {
    fn trim(&mut self) {
        while let Some(oldest) = self.unfinished.front()
            && take_if_ended(oldest, Effort::Look, &mut self.unreported)
        {
            self.unfinished.pop_front();
        }
        self.len_after_sweep = self.len_after_sweep.min(self.unfinished.len());
    }

    fn sweep(&mut self) {
        self.unreported.retain(|outcome| !outcome.is_clear());
        self.unfinished
            .retain(|outcome| !take_if_ended(outcome, Effort::Fetch, &mut self.unreported));
        self.len_after_sweep = self.unfinished.len();
    }
}

/// Returns whether the command has ended, and if so adds what it has to report to `unreported`.
fn take_if_ended(outcome: &Arc<Outcome>, effort: Effort, unreported: &mut Outcomes) -> bool {
    let has_ended = outcome.settle(effort);
    if has_ended && !outcome.is_clear() {
        // The newest failure is kept too, because it often has the others upstream.
        unreported.retain(|outcome| !outcome.is_clear());
        unreported.truncate(MOST_UNREPORTED - 1);
        outcome.add_unreported_to(unreported);
    }
    has_ended
}
