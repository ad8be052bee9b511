//! Lets a command skip an allocation's history, at the cost of one atomic load.

use std::sync::atomic::AtomicUsize as Counter;

use super::sync::{AtomicUsize, Ordering};

/// Identifies a queue for the life of the process. It is even and never zero, which leaves an
/// atomic word room for a flag beside it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct QueueId(usize);

impl QueueId {
    pub(super) fn new() -> Self {
        static NEXT: Counter = Counter::new(2);
        Self(NEXT.fetch_add(2, Ordering::Relaxed))
    }
}

/// The queue whose next command on an allocation needs no wait list.
///
/// The allocation's history already says "whatever that queue has been given", so the command
/// need not be recorded either.
#[derive(Clone, Copy)]
pub(super) struct FastAccess {
    pub(super) queue: QueueId,
    pub(super) can_write: bool,
}

/// An `Option<FastAccess>` in one word. It changes only while the history is locked.
pub(super) struct AtomicFastAccess(AtomicUsize);

const NONE: usize = 0;
const CAN_WRITE: usize = 1;

impl AtomicFastAccess {
    pub(super) fn none() -> Self {
        Self(AtomicUsize::new(NONE))
    }

    pub(super) fn set(&self, access: Option<FastAccess>) {
        let word = access.map_or(NONE, |it| it.queue.0 | if it.can_write { CAN_WRITE } else { 0 });
        self.0.store(word, Ordering::Release);
    }

    /// Whether `queue` may read the allocation, or write it if `writes`, on the fast path.
    #[inline]
    pub(super) fn allows(&self, queue: QueueId, writes: bool) -> bool {
        let ignored = if writes { 0 } else { CAN_WRITE };
        self.0.load(Ordering::Acquire) | ignored == queue.0 | CAN_WRITE
    }
}
