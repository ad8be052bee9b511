//! Remembers a queue's first failed command, which `clFinish` does not report.

use super::event::EventHandle;
use super::sync::{Mutex, lock};
use crate::foundation::error::{Error, Result};

#[derive(Default)]
pub(super) struct Outcomes(Mutex<State>);

#[derive(Default)]
struct State {
    /// The events of the commands that are not known to have ended, oldest first.
    unfinished: Vec<EventHandle>,
    len_after_sweep: usize,
    first_failure: Option<Error>,
}

/// Ended commands are looked for when there are this many more than twice those left last time.
const SWEEPING_MARGIN: usize = 16;

impl Outcomes {
    pub(super) fn watch(&self, event: &EventHandle) {
        let mut state = lock(&self.0);
        if state.unfinished.len() > 2 * state.len_after_sweep + SWEEPING_MARGIN {
            state.sweep();
        }
        state.unfinished.push(event.clone());
    }

    /// Lets go of the events that have ended.
    pub(super) fn sweep(&self) {
        lock(&self.0).sweep();
    }

    pub(super) fn failure(&self) -> Option<Error> {
        lock(&self.0).first_failure.clone()
    }

    /// Waits for the commands so far, and gives the first failure since the last call.
    pub(super) fn take_failure(&self) -> Result<()> {
        let events = lock(&self.0).unfinished.clone();
        let waited = events.iter().map(EventHandle::wait).fold(Ok(()), Result::and);
        let mut state = lock(&self.0);
        state.sweep();
        state.first_failure.take().map_or(waited, Err)
    }
}

impl State {
    fn sweep(&mut self) {
        self.unfinished.retain(|event| match event.as_outcome(event.has_ended_on_device()) {
            Ok(Some(outcome)) => {
                self.first_failure = self.first_failure.take().or(outcome.err());
                false
            }
            Ok(None) | Err(_) => true,
        });
        self.len_after_sweep = self.unfinished.len();
    }
}
