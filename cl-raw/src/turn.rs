//! One lock for the calls that a driver cannot take from several threads at once.

use std::cell::Cell;
use std::sync::{Mutex, MutexGuard, PoisonError};

/// Runs `work` while no other thread is inside this function.
///
/// A thread may enter again, as it does when a driver calls back, or a trace sink uses OpenCL.
pub fn one_at_a_time<R>(work: impl FnOnce() -> R) -> R {
    let _turn = Turn::take();
    work()
}

thread_local! {
    static INSIDE: Cell<bool> = const { Cell::new(false) };
}

/// Keeps other threads out while it lives.
pub(crate) struct Turn {
    _lock: MutexGuard<'static, ()>,
}

impl Turn {
    /// Waits for this thread's turn, unless it already has it.
    #[cold]
    pub(crate) fn take() -> Option<Self> {
        static LOCK: Mutex<()> = Mutex::new(());
        let lock = || Self { _lock: LOCK.lock().unwrap_or_else(PoisonError::into_inner) };
        (!INSIDE.replace(true)).then(lock)
    }
}

impl Drop for Turn {
    #[cold]
    fn drop(&mut self) {
        INSIDE.set(false);
    }
}
