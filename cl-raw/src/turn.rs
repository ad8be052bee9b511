//! One lock for the calls that a driver cannot take from several threads at once.

use std::cell::Cell;
use std::sync::{Mutex, PoisonError};

/// Runs `work` while no other thread is inside this function.
///
/// A thread may enter again, as it does when a driver calls back, or a trace sink uses OpenCL.
pub fn one_at_a_time<R>(work: impl FnOnce() -> R) -> R {
    static LOCK: Mutex<()> = Mutex::new(());
    thread_local! {
        static INSIDE: Cell<bool> = const { Cell::new(false) };
    }

    struct Leave;
    impl Drop for Leave {
        fn drop(&mut self) {
            INSIDE.set(false);
        }
    }

    if INSIDE.replace(true) {
        return work();
    }
    let _turn = (Leave, LOCK.lock().unwrap_or_else(PoisonError::into_inner));
    work()
}
