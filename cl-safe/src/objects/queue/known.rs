//! Finds a queue by its raw handle.
//!
//! A query such as `Event::command_queue` must give a clone, since a second wrapper would wait
//! when it is dropped, and would not know of the commands that the first one holds.

use std::sync::{Arc, Mutex, Weak};

use cl_raw::cl_command_queue;

use super::{Queue, QueueState};
use crate::discovery::context::Context;
use crate::foundation::error::Result;
use crate::foundation::handle::Ownership;
use crate::foundation::map::Map;
use crate::foundation::panics::lock;

static QUEUES: Mutex<Map<usize, Weak<QueueState>>> = Mutex::new(Map::new());

pub(super) fn add(state: QueueState) -> Arc<QueueState> {
    let state = Arc::new(state);
    let mut queues = lock(&QUEUES);
    if queues.get(state.address()).is_none() {
        queues.insert(state.address(), Arc::downgrade(&state));
    }
    state
}

impl Queue {
    /// # Safety
    ///
    /// `raw` is a live queue of `context`.
    #[inline]
    pub(crate) unsafe fn find(context: &Context, raw: cl_command_queue) -> Result<Self> {
        let known = lock(&QUEUES).get(raw.addr()).and_then(Weak::upgrade);
        match known {
            Some(state) => Ok(Self::from_state(state)),
            // SAFETY: the caller vouches that `raw` is a live queue of `context`.
            None => unsafe { Self::from_raw(context, raw, Ownership::Borrowed) },
        }
    }
}

impl QueueState {
    fn address(&self) -> usize {
        self.scheduler.queue().raw().addr()
    }
}

impl Drop for QueueState {
    fn drop(&mut self) {
        let mut queues = lock(&QUEUES);
        if queues.get(self.address()).is_some_and(|known| known.strong_count() == 0) {
            queues.remove(self.address());
        }
    }
}
