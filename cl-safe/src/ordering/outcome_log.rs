//! Keeps the outcomes of one queue's commands until `finish` has reported them.

use std::collections::VecDeque;
use std::mem;
use std::sync::Arc;

use super::outcome::Outcome;
use super::sync::{Mutex, lock};
use crate::foundation::error::Result;

/// The log looks for ended commands after this many new ones. Each look may cost the device one read
/// of [failure records](super::failure_record).
const COMMANDS_PER_SWEEP: usize = 256;
/// A queue that is never finished keeps this many failures. Later ones still stay with their memory.
const MOST_UNREPORTED: usize = 1024;

pub(super) struct OutcomeLog {
    is_in_order: bool,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    /// The commands that are not known to have ended, oldest first.
    unfinished: VecDeque<Arc<Outcome>>,
    len_after_sweep: usize,
    /// What is left to report of the commands that have ended.
    unreported: Vec<Arc<Outcome>>,
}

impl OutcomeLog {
    pub(super) fn new(is_in_order: bool) -> Self {
        Self { is_in_order, state: Mutex::default() }
    }

    pub(super) fn add(&self, outcome: Arc<Outcome>) {
        let mut state = lock(&self.state);
        // Out of order, a sweep asks about every command, so it has to become rarer as they grow.
        let kept = state.len_after_sweep * if self.is_in_order { 1 } else { 2 };
        if state.unfinished.len() >= kept + COMMANDS_PER_SWEEP {
            state.sweep(self.is_in_order);
        }
        state.unfinished.push_back(outcome);
    }

    /// Replaces the log with the outcome that `marker` makes of all its entries.
    pub(super) fn fold(
        &self,
        marker: impl FnOnce(Vec<Arc<Outcome>>) -> Arc<Outcome>,
    ) -> Arc<Outcome> {
        let mut state = lock(&self.state);
        let mut all = mem::take(&mut state.unreported);
        all.extend(state.unfinished.drain(..));
        let outcome = marker(all);
        state.len_after_sweep = 0;
        state.unfinished.push_back(outcome.clone());
        outcome
    }

    /// Returns the first failure that has not been reported, for a queue that has just been finished.
    pub(super) fn report(&self) -> Result<()> {
        let mut state = lock(&self.state);
        state.sweep(self.is_in_order);
        let all = Vec::from_iter(state.unreported.iter().chain(&state.unfinished).cloned());
        drop(state);
        if all.is_empty() {
            return Ok(());
        }
        let reported = all.iter().map(|outcome| outcome.report(true)).fold(Ok(()), Result::and);
        lock(&self.state).sweep(self.is_in_order);
        reported
    }
}

impl State {
    fn sweep(&mut self, is_in_order: bool) {
        self.unreported.retain(|outcome| !outcome.is_clear());
        for _ in 0..self.unfinished.len() {
            let Some(oldest) = self.unfinished.pop_front() else { break };
            if oldest.settle() {
                // The newest failure is kept too, because it often has the others upstream.
                self.unreported.truncate(MOST_UNREPORTED - usize::from(!oldest.is_clear()));
                oldest.add_unreported_to(&mut self.unreported);
            } else if is_in_order {
                self.unfinished.push_front(oldest);
                break;
            } else {
                self.unfinished.push_back(oldest);
            }
        }
        self.len_after_sweep = self.unfinished.len();
    }
}
