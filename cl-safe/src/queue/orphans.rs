//! Keeps the host memory of transfers that were dropped, until they have ended.

use std::collections::VecDeque;
use std::sync::Mutex;

use crate::panics::lock;
use crate::{Event, Result};

/// Oldest first.
#[derive(Default)]
pub(crate) struct Orphans(Mutex<VecDeque<Orphan>>);

struct Orphan {
    event: Event,
    _memory: Box<dyn Send>,
}

impl Orphans {
    /// Keeps `memory` until `event` has ended.
    pub(crate) fn adopt(&self, event: &Event, memory: impl Send + 'static) {
        lock(&self.0).push_back(Orphan { event: event.clone(), _memory: Box::new(memory) });
    }

    pub(crate) fn free_ended(&self) -> Result<()> {
        let oldest = || lock(&self.0).pop_front();
        while let Some(orphan) = oldest() {
            let settled = orphan.event.is_settled();
            if !matches!(settled, Ok(true)) {
                lock(&self.0).push_front(orphan);
                return settled.map(drop);
            }
        }
        Ok(())
    }
}

impl Drop for Orphan {
    fn drop(&mut self) {
        if let Err(error) = self.event.wait() {
            log::warn!("a transfer that was dropped has failed: {error}");
        }
    }
}
