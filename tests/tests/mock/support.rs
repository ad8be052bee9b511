//! What the tests of this suite share.

use std::fmt::Debug;
use std::panic::{self, AssertUnwindSafe};
use std::sync::Mutex;

use cl_safe::{Buffer, Kernel, Queue, Result, Storage};
use cl_tests::mock::Object;

/// The one kernel that the mock can run.
pub(crate) const ADD: &str = "kernel void add(global uint *to, uint n) {}";

pub(crate) type Add<S> = Kernel<(&'static mut Buffer<u32, S>, u32)>;

/// Queues a kernel that adds `n` to each element.
pub(crate) fn add<S: Storage>(queue: &Queue, to: &mut Buffer<u32, S>, n: u32) -> Result<()> {
    let mut kernel: Add<S> = queue.context().build(ADD)?.kernel("add")?;
    // SAFETY: there is a work item for each element.
    unsafe { kernel.launch(queue, to.len(), (to, n)) }
}

/// Another queue of the same context and device.
pub(crate) fn sibling(queue: &Queue) -> Result<Queue> {
    queue.context().queue(queue.device())
}

/// A platform with two cards, the second as given.
pub(crate) fn pair_with(second: Object) -> Object {
    Object::card("First").on_platform().with_device(second)
}

#[track_caller]
pub(crate) fn assert_fails(result: Result<impl Debug>, part: &str) {
    let text = result.unwrap_err().to_string();
    assert!(text.contains(part), "{text:?} does not have {part:?}");
}

/// `mem::forget`, but a leak checker does not count what the test means to leak.
pub(crate) fn forget<T>(value: T) {
    static FORGOTTEN: Mutex<Vec<usize>> = Mutex::new(Vec::new());
    FORGOTTEN.lock().unwrap().push(Box::into_raw(Box::new(value)).expose_provenance());
}

/// Runs `code`, which has to end in a [`crash`].
#[track_caller]
pub(crate) fn survive<R: Debug>(code: impl FnOnce() -> R) {
    assert!(panic::catch_unwind(AssertUnwindSafe(code)).unwrap_err().is::<Crash>());
}

struct Crash;

/// Unwinds as a panic does, with no message.
pub(crate) fn crash() -> Result<()> {
    panic::resume_unwind(Box::new(Crash))
}
