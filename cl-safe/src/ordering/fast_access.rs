//! Lets a command skip an allocation's history, at the cost of one atomic load.

use std::sync::atomic::AtomicUsize as Counter;

use super::sync::{AtomicUsize, Ordering};

/// How a command uses an allocation. Each mode waits for at least as much as the one before it, and
/// each kind of write has a bit of its own.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Mode {
    Read,
    /// A possible write through a shared borrow. It is ordered as a write, but other threads may be
    /// preparing commands on the allocation at the same time.
    SharedWrite,
    /// A write by a caller that has the allocation to itself.
    Write,
}

const MODE_BITS: usize = 0b11;

/// Identifies a queue for the life of the process. The number is never zero, but its two lowest
/// bits are, so that one atomic word can hold it and the bits of [`Mode`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct QueueId(usize);

impl QueueId {
    pub(super) fn new() -> Self {
        static NEXT: Counter = Counter::new(MODE_BITS + 1);
        Self(NEXT.fetch_add(MODE_BITS + 1, Ordering::Relaxed))
    }
}

/// The queue whose next read of an allocation needs no wait list, and the kinds of write for which
/// that holds too. Both change only while the history is locked.
///
/// The allocation's history already has that queue's [tail](super::history::End::Tail), so the
/// command need not be recorded either.
pub(super) struct FastAccess(AtomicUsize);

impl FastAccess {
    pub(super) fn none() -> Self {
        Self(AtomicUsize::new(0))
    }

    /// Allows `mode`. A write also allows shared writes if the history `has_had_shared_write`.
    pub(super) fn grant(&self, queue: QueueId, mode: Mode, has_had_shared_write: bool) {
        let other =
            if mode == Mode::Write && has_had_shared_write { Mode::SharedWrite } else { mode };
        self.0.store(queue.0 | mode as usize | other as usize, Ordering::Release);
    }

    pub(super) fn revoke(&self) {
        self.0.store(0, Ordering::Release);
    }

    #[inline]
    pub(super) fn allows(&self, queue: QueueId, mode: Mode) -> bool {
        self.0.load(Ordering::Acquire) & (!MODE_BITS | mode as usize) == queue.0 | mode as usize
    }
}
