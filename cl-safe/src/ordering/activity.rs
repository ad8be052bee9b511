//! Remembers whether a queue has been given anything since it was last finished.

use super::sync::{AtomicUsize, Ordering};

const ACTIVE: usize = 0;
const IDLE: usize = 1;
const FIRST_WAIT: usize = 2;

/// A flag that a command raises with one store, and that only a complete wait lowers.
pub(super) struct Activity {
    /// `ACTIVE`, `IDLE`, or the number of a [wait](Self::wait) that no command has come after.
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
        self.state.store(ACTIVE, Ordering::Release);
    }

    /// Whether every command that has been noted is known to have ended.
    pub(super) fn is_idle(&self) -> bool {
        self.state.load(Ordering::Acquire) == IDLE
    }

    /// Runs `wait`, which outlasts the commands that the driver has when it starts. The flag stays
    /// raised if another thread notes a command meanwhile.
    pub(super) fn wait<E>(&self, wait: impl FnOnce() -> Result<(), E>) -> Result<(), E> {
        let number = self.waits.fetch_add(1, Ordering::Relaxed).max(FIRST_WAIT);
        self.state.swap(number, Ordering::AcqRel);
        wait()?;
        _ = self.state.compare_exchange(number, IDLE, Ordering::AcqRel, Ordering::Relaxed);
        Ok(())
    }
}
