//! Lets a trace name a vendor's key while it is being read through a core function.

use std::cell::Cell;

use crate::info::{Family, Key};

thread_local! {
    static VENDORS_KEYS: Cell<Option<&'static Family>> = const { Cell::new(None) };
}

/// Runs `read`. Meanwhile, this thread's traces know `keys` as well as Khronos' keys.
///
/// Vendors reuse each other's numbers, so the keys are not kept for other calls.
pub fn with_keys<R>(keys: &'static Family, read: impl FnOnce() -> R) -> R {
    struct Restore(Option<&'static Family>);

    impl Drop for Restore {
        fn drop(&mut self) {
            VENDORS_KEYS.set(self.0);
        }
    }

    let _restore = Restore(VENDORS_KEYS.replace(Some(keys)));
    read()
}

pub(super) fn find(family: &Family, number: u32) -> Option<&'static Key> {
    let vendors = VENDORS_KEYS.get().filter(|keys| keys.function() == family.function());
    vendors.and_then(|keys| keys.key(number)).or_else(|| family.key(number))
}
