//! Remembers whether a queue has been given anything since it was last finished.

use super::sync::{AtomicUsize, Ordering};

const ACTIVE: usize = 0;
const IDLE: usize = 1;
const FIRST_WAIT: usize = 2;

/// A flag that each command sets with one store, and that only a complete wait clears.
pub(super) struct Activity {
    /// `ACTIVE`, `IDLE`, or the number of a [wait](Self::begin_wait) that no command has come after.
    state: AtomicUsize,
    waits: AtomicUsize,
}

impl Activity {
    pub(super) fn idle() -> Self {
        Self { state: AtomicUsize::new(IDLE), waits: AtomicUsize::new(FIRST_WAIT) }
    }

    /// Notes a command. Call it after the driver has taken the command, never before.
    #[inline]
    pub(super) fn note(&self) {
        // Loom lets a compare-and-swap overlook a plain store that races with it. No processor does.
        match cfg!(test) {
            true => _ = self.state.swap(ACTIVE, Ordering::AcqRel),
            false => self.state.store(ACTIVE, Ordering::Release),
        }
    }

    /// Whether every command that has been noted is known to have ended.
    pub(super) fn is_idle(&self) -> bool {
        self.state.load(Ordering::Acquire) == IDLE
    }

    /// Call this before a wait that ends after all the commands that the driver has by now.
    pub(super) fn begin_wait(&self) -> Wait {
        let number = self.waits.fetch_add(1, Ordering::Relaxed).max(FIRST_WAIT);
        self.state.swap(number, Ordering::AcqRel);
        Wait(number)
    }

    /// Clears the flag after `wait`, unless a command has been noted meanwhile. Returns whether the
    /// flag was cleared.
    pub(super) fn end_wait(&self, Wait(number): Wait) -> bool {
        self.state.compare_exchange(number, IDLE, Ordering::AcqRel, Ordering::Relaxed).is_ok()
    }
}

/// A wait that has begun.
pub(super) struct Wait(usize);
