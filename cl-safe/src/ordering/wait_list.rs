//! The events that the commands of one queue handle wait for.

use std::sync::Arc;

use super::command::Command;
use super::event::EventHandle;
use super::held::{Action, HoldList};
use super::outcome::Outcome;
use super::queue::QueueHandle;
use super::submit::Submission;
use crate::foundation::error::{Error, Result};

/// A list that is longer than this is folded into one event before it is extended, so that a chain
/// of wait lists takes linear time.
const LONGEST_INHERITED: usize = 8;

#[derive(Clone, Default)]
pub(crate) struct WaitList {
    pub(super) events: Vec<EventHandle>,
    /// The outcome of the events' commands.
    pub(super) outcome: Option<Arc<Outcome>>,
}

impl WaitList {
    pub(crate) const EMPTY: &'static Self = &Self { events: Vec::new(), outcome: None };

    pub(crate) fn is_empty(&self) -> bool {
        self.events.is_empty()
    }

    /// Returns the first failure among the events' commands, or else the `result` of a command that
    /// waited for them.
    pub(super) fn report<T>(&self, result: Result<T>) -> Result<T> {
        let has_ended = result.as_ref().map_or_else(Error::is_failed_command, |_| true);
        match self.outcome.as_ref().filter(|_| has_ended) {
            Some(outcome) => outcome.report(result.is_ok()).and(result),
            None => result,
        }
    }

    /// Returns this list and `added`, for commands of `queue`.
    pub(crate) fn with<'a>(
        &self,
        queue: &Arc<QueueHandle>,
        added: impl Iterator<Item = (&'a EventHandle, Option<&'a Arc<Outcome>>)> + Clone,
    ) -> Self {
        let mut events = self.events.clone();
        if events.len() > LONGEST_INHERITED && !queue.is_on_device() {
            // A marker that waited for other code's user event would hold up the whole queue.
            let own = events.extract_if(.., |event| !event.is_foreign()).collect();
            events.push(fold(queue.clone(), own));
        }
        events.extend(added.clone().map(|(event, _)| event.clone()));
        let outcomes = self.outcome.iter().chain(added.filter_map(|(_, outcome)| outcome));
        Self { events, outcome: Outcome::join(outcomes.cloned()) }
    }
}

/// Returns an event that completes when all of `events` have, and fails if one of them does.
fn fold(queue: Arc<QueueHandle>, events: Vec<EventHandle>) -> EventHandle {
    let wait_list = events.clone();
    let mark = move || {
        let has_ended = |all, event: &EventHandle| event.has_ended().map(|ended| all && ended);
        if wait_list.iter().try_fold(true, has_ended)? {
            return Ok(None);
        } else if queue.is_closed() {
            return Err(Error::cancelled());
        }
        let marker = Submission { wait_list: &wait_list, ..Submission::with_event(&queue, &[]) };
        marker.submit(&mut Command::marker)
    };
    EventHandle::Deferred(HoldList::lock().hold(Vec::new(), &events, Action::brief(mark)))
}
