//! Carries a driver's messages to a closure, or to the `log` crate.
//!
//! A driver may call back after its context was released. So it is given a number, not a pointer,
//! and a number that is no longer registered leads to the log.

use std::collections::BTreeMap;
use std::ffi::{CStr, c_char, c_void};
use std::panic::{self, AssertUnwindSafe};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::{mem, ptr};

use cl_raw::Printable;

type Closure = Arc<dyn Fn(&str) + Send + Sync>;

fn closures() -> MutexGuard<'static, BTreeMap<usize, Closure>> {
    static CLOSURES: Mutex<BTreeMap<usize, Closure>> = Mutex::new(BTreeMap::new());
    CLOSURES.lock().unwrap_or_else(PoisonError::into_inner)
}

/// A registered closure.
pub(super) struct Listener(usize);

impl Listener {
    pub(super) fn new(closure: Closure) -> Self {
        static NEXT: AtomicUsize = AtomicUsize::new(1);
        let number = NEXT.fetch_add(1, Ordering::Relaxed);
        closures().insert(number, closure);
        Self(number)
    }

    pub(super) fn user_data(listener: Option<&Self>) -> *mut c_void {
        ptr::without_provenance_mut(listener.map_or(0, |listener| listener.0))
    }
}

impl Drop for Listener {
    fn drop(&mut self) {
        // The closure may own another context, so it is dropped after the lock is.
        let closure = closures().remove(&self.0);
        drop(closure);
    }
}

/// # Safety
///
/// `message` is null or a C string.
pub(super) unsafe extern "system" fn callback(
    message: *const c_char,
    private_info: *const c_void,
    _: usize,
    user_data: *mut c_void,
) {
    if message.is_null() {
        return;
    }
    // SAFETY: the caller vouches for the string.
    let message = unsafe { CStr::from_ptr(message) }.to_string_lossy();
    let deliver = || {
        // Oclgrind puts the user's data where the private data belongs.
        let number = if user_data.is_null() { private_info.addr() } else { user_data.addr() };
        let closure = closures().get(&number).cloned();
        match closure {
            Some(closure) => closure(message.trim_end()),
            None => log::error!("the driver says: {:#}", Printable(message.trim_end())),
        }
    };
    // The panic hook has reported a panic. Dropping its payload could start another, into C.
    mem::forget(panic::catch_unwind(AssertUnwindSafe(deliver)));
}
