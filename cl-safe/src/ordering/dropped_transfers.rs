//! Keeps the host memory of transfers that were dropped in flight, until they have ended.

use std::collections::VecDeque;

use super::event::EventHandle;
use super::sync::{Mutex, lock};

/// The transfers, oldest first.
#[derive(Default)]
pub(super) struct DroppedTransfers(Mutex<VecDeque<DroppedTransfer>>);

struct DroppedTransfer {
    event: EventHandle,
    _memory: Box<dyn Send>,
}

impl DroppedTransfers {
    pub(super) fn keep(&self, event: &EventHandle, memory: Box<dyn Send>) {
        lock(&self.0).push_back(DroppedTransfer { event: event.clone(), _memory: memory });
    }

    /// Frees the memory of ended transfers, and stops at the second transfer that has not ended.
    ///
    /// Unfinished transfers go to the back, so that a long-held one does not keep the others alive.
    pub(super) fn free_some(&self) {
        self.free_until(2);
    }

    /// Frees the memory of every transfer that has ended.
    pub(super) fn free_ended(&self) {
        self.free_until(usize::MAX);
    }

    fn free_until(&self, most_unfinished: usize) {
        let (count, mut unfinished) = (lock(&self.0).len(), 0);
        // Freeing pinned memory calls the driver, so it is done with the list unlocked.
        for transfer in std::iter::from_fn(|| lock(&self.0).pop_front()).take(count) {
            if !matches!(transfer.event.outcome(), Ok(Some(_))) {
                lock(&self.0).push_back(transfer);
                unfinished += 1;
                if unfinished == most_unfinished {
                    break;
                }
            }
        }
    }
}

impl Drop for DroppedTransfer {
    fn drop(&mut self) {
        if let Err(error) = self.event.wait() {
            log::warn!("a transfer that was dropped has failed: {error}");
        }
    }
}
