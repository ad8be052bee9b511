//! What the tests of this suite share.

use std::fmt::Debug;
use std::panic::{self, AssertUnwindSafe};
use std::sync::Mutex;

use cl_safe::{Buffer, Kernel, Queue, QueueOptions, Recorder, Result, Storage};
use cl_tests::mock::Object;

/// The smallest transfer that is staged.
pub(crate) const STAGED: usize = 16 << 20;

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

/// Like [`sibling`], with the recorder that it is recorded by.
pub(crate) fn recorded(queue: &Queue) -> Result<(Queue, Recorder)> {
    let recorder = Recorder::new();
    let options = QueueOptions::new().record(&recorder);
    Ok((queue.context().queue_with(queue.device(), options)?, recorder))
}

/// Like [`sibling`], and it stages large transfers with this many threads.
pub(crate) fn staging(queue: &Queue, threads: usize) -> Result<Queue> {
    queue.context().queue_with(queue.device(), QueueOptions::new().staging_threads(threads))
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
