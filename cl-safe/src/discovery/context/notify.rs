//! Carries a driver's messages to a closure, or to the `log` crate.

use std::ffi::{CStr, c_char, c_void};
use std::ptr;
use std::sync::Arc;

use cl_raw::Printable;

use crate::foundation::callback::defer;
use crate::foundation::error::Result;
use crate::foundation::panics::contain_panic;
use crate::foundation::registry::{Registry, Ticket};

/// Schedules the user's closure to be called with a message.
type Closure = Arc<dyn Fn(String) -> Result<()> + Send + Sync>;

static CLOSURES: Registry<Closure> = Registry::new();

/// A registered closure. Messages that arrive after the listener is dropped go to the log.
pub(super) struct Listener(Ticket);

impl Listener {
    pub(super) fn new(closure: impl Fn(&str) + Send + Sync + 'static) -> Self {
        let closure = Arc::new(closure);
        Self(CLOSURES.insert(Arc::new(move |text| {
            let closure = closure.clone();
            defer(move || closure(&text))
        })))
    }

    pub(super) fn user_data(listener: Option<&Self>) -> *mut c_void {
        listener.map_or(ptr::null_mut(), |listener| listener.0.user_data())
    }
}

impl Drop for Listener {
    fn drop(&mut self) {
        CLOSURES.take(self.0);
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
    // SAFETY: `message` is not null, so the caller vouches that it is a C string.
    let message = unsafe { CStr::from_ptr(message) }.to_string_lossy();
    // Oclgrind puts the user's data where the private data belongs.
    let ticket = Ticket::of(if user_data.is_null() { private_info } else { user_data });
    contain_panic(|| {
        let text = message.trim_end().to_owned();
        let deferred = CLOSURES.get(ticket).map(|schedule| schedule(text));
        if !matches!(deferred, Some(Ok(()))) {
            log::error!("the driver says: {:#}", Printable(message.trim_end()));
        }
    });
}
