//! Logs each OpenCL call with its decoded arguments, result and time.
//!
//! `CL_TRACE=1` sends the lines to standard error; [`set_sink`] sends the calls to a closure.
//! While tracing is off, a call pays for the test of one flag.
//!
//! ```
//! cl_raw::trace::set_sink(|call| println!("{} took {:?}", call.function(), call.elapsed()));
//! // ... use OpenCL ...
//! cl_raw::trace::clear_sink();
//! ```

mod call;
mod decode;
pub(crate) mod keys;

use std::cell::Cell;
use std::io::{self, Write};
use std::panic::{self, AssertUnwindSafe};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Once, PoisonError, RwLock};
use std::time::Instant;
use std::{env, mem};

pub use call::Call;

use crate::signature::Function;

type Sink = Arc<dyn Fn(&Call) + Send + Sync>;

static ON: AtomicBool = AtomicBool::new(false);
static SINK: RwLock<Option<Sink>> = RwLock::new(None);
static ENVIRONMENT: Once = Once::new();

thread_local! {
    static IN_SINK: Cell<bool> = const { Cell::new(false) };
}

/// Sends every later call, of every thread, to `sink` instead of where calls went before.
///
/// The sink runs on the calling thread, just after the call. OpenCL calls that it makes itself
/// are not traced, and a panic in it is caught.
pub fn set_sink(sink: impl Fn(&Call) + Send + Sync + 'static) {
    ENVIRONMENT.call_once(|| {});
    replace_sink(Some(Arc::new(sink)));
}

/// Turns tracing off, even if `CL_TRACE` is set.
pub fn clear_sink() {
    ENVIRONMENT.call_once(|| {});
    replace_sink(None);
}

pub(crate) fn follow_environment() {
    ENVIRONMENT.call_once(|| {
        if env::var_os("CL_TRACE").is_some_and(|value| !value.is_empty() && value != "0") {
            // One write a line keeps threads apart; a closed stream is not the program's fault.
            replace_sink(Some(Arc::new(|call| {
                _ = io::stderr().write_all(format!("{call}\n").as_bytes());
            })));
        }
    });
}

fn replace_sink(sink: Option<Sink>) {
    let mut current = SINK.write().unwrap_or_else(PoisonError::into_inner);
    ON.store(sink.is_some(), Ordering::Relaxed);
    let previous = mem::replace(&mut *current, sink);
    // The old sink may own OpenCL objects, whose release is traced.
    drop(current);
    drop(previous);
}

#[inline(always)]
pub(crate) fn is_on() -> bool {
    ON.load(Ordering::Relaxed)
}

#[cold]
pub(crate) fn start() -> Option<Instant> {
    is_on().then(Instant::now)
}

/// # Safety
///
/// `function` has just returned `result` for `arguments`, which its specification allows.
#[cold]
pub(crate) unsafe fn finish(
    function: &'static Function,
    arguments: &[u64],
    result: u64,
    start: Instant,
) {
    let elapsed = start.elapsed();
    let sink = SINK.read().unwrap_or_else(PoisonError::into_inner).clone();
    let Some(sink) = sink.filter(|_| !IN_SINK.replace(true)) else { return };
    // Unwinding from here would lose the result, such as a transfer that is still in flight.
    let outcome = panic::catch_unwind(AssertUnwindSafe(move || {
        // SAFETY: `function` has just returned `result` for these valid arguments.
        sink(&unsafe { decode::call(function, arguments, result, elapsed) });
    }));
    // Dropping a panic's payload can panic again.
    mem::forget(outcome);
    IN_SINK.set(false);
}
