//! One lock for the calls that a driver cannot take from several threads at once.

use std::cell::Cell;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::thread;

/// Runs `work` while no other thread is inside this function.
///
/// A thread may enter again, as it does when a driver calls back, or a trace sink uses OpenCL.
pub fn one_at_a_time<R>(work: impl FnOnce() -> R) -> R {
    let _guard = SerialGuard::take();
    work()
}

/// Makes a call under the lock, and on another thread if this one is destroying its thread-locals.
///
/// Oclgrind has a thread-local of its own, and corrupts its heap if it is called after that is gone.
///
/// # Safety
///
/// `call` may go to another thread.
pub(crate) unsafe fn run_serially(call: &mut dyn FnMut()) {
    struct Call<'a>(&'a mut dyn FnMut());
    // SAFETY: the closure may go to another thread, and this thread waits meanwhile.
    unsafe impl Send for Call<'_> {}
    let (mut call, is_late) = (Call(call), IS_ENDING.get() && !INSIDE.get());
    let run = |call: &mut Call<'_>| one_at_a_time(&mut *call.0);
    let is_done = is_late
        && thread::scope(|scope| {
            thread::Builder::new().spawn_scoped(scope, || run(&mut call)).is_ok()
        });
    if !is_done {
        run(&mut call);
    }
}

thread_local! {
    static INSIDE: Cell<bool> = const { Cell::new(false) };
    static IS_ENDING: Cell<bool> = const { Cell::new(false) };
    /// It is first used after the driver's first call, so it is destroyed before the driver's own.
    static END_OF_THREAD: EndOfThread = const { EndOfThread };
}

struct EndOfThread;

impl Drop for EndOfThread {
    fn drop(&mut self) {
        IS_ENDING.set(true);
    }
}

/// Keeps other threads out while it lives.
struct SerialGuard {
    _lock: MutexGuard<'static, ()>,
}

impl SerialGuard {
    /// Takes the lock, unless this thread already has it.
    #[cold]
    fn take() -> Option<Self> {
        static LOCK: Mutex<()> = Mutex::new(());
        let lock = || Self { _lock: LOCK.lock().unwrap_or_else(PoisonError::into_inner) };
        (!INSIDE.replace(true)).then(lock)
    }
}

impl Drop for SerialGuard {
    #[cold]
    fn drop(&mut self) {
        INSIDE.set(false);
        _ = END_OF_THREAD.try_with(|_| ());
    }
}
