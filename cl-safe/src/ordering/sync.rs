//! The locks and atomics of this layer. Unit tests get `loom`'s, which try every interleaving.

use std::sync::PoisonError;
pub(super) use std::sync::atomic::Ordering;
#[cfg(not(test))]
pub(super) use std::sync::atomic::{AtomicBool, AtomicUsize};
#[cfg(not(test))]
pub(super) use std::sync::{Mutex, MutexGuard, RwLock, RwLockReadGuard};

#[cfg(test)]
pub(super) use loom::sync::atomic::{AtomicBool, AtomicUsize};
#[cfg(test)]
pub(super) use loom::sync::{Mutex, MutexGuard, RwLock, RwLockReadGuard};

/// Locks `mutex`, even if a logger or a trace sink has panicked while it was locked.
pub(super) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
