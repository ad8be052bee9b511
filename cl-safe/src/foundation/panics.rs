//! Keeps a panic in a user's code from spreading.

use std::mem;
use std::panic::{self, AssertUnwindSafe};
use std::sync::{Mutex, MutexGuard, PoisonError};

/// Locks `mutex` and ignores poisoning, because no lock of this crate guards anything that a panic
/// could leave half done.
pub(crate) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Runs a user's code where unwinding would reach C, or end a thread that others need.
pub(crate) fn contain_panic(code: impl FnOnce()) {
    // The panic hook has already reported any panic. Dropping the payload could panic again, so
    // that is caught too.
    let outcome = panic::catch_unwind(AssertUnwindSafe(code));
    mem::forget(panic::catch_unwind(AssertUnwindSafe(|| drop(outcome))));
}
