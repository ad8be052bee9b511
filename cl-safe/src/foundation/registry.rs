//! Gives a driver numbers instead of pointers, so that a late, repeated or missing callback is
//! safe.

use std::ffi::c_void;
use std::ptr;
use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering};

use crate::foundation::map::Map;
use crate::foundation::panics::lock;

/// Values that a driver refers to by a number, which is never zero and never reused.
pub(crate) struct Registry<T>(Mutex<Map<usize, T>>);

#[derive(Clone, Copy)]
pub(crate) struct Ticket(usize);

impl<T> Registry<T> {
    pub(crate) const fn new() -> Self {
        Self(Mutex::new(Map::new()))
    }

    pub(crate) fn insert(&self, value: T) -> Ticket {
        static NEXT: AtomicUsize = AtomicUsize::new(1);
        let number = NEXT.fetch_add(1, Ordering::Relaxed);
        lock(&self.0).insert(number, value);
        Ticket(number)
    }

    pub(crate) fn get(&self, ticket: Ticket) -> Option<T>
    where
        T: Clone,
    {
        lock(&self.0).get(ticket.0).cloned()
    }

    pub(crate) fn take(&self, ticket: Ticket) -> Option<T> {
        lock(&self.0).remove(ticket.0)
    }
}

impl Ticket {
    pub(crate) fn of(user_data: *const c_void) -> Self {
        Self(user_data.addr())
    }

    pub(crate) fn user_data(self) -> *mut c_void {
        ptr::without_provenance_mut(self.0)
    }
}
