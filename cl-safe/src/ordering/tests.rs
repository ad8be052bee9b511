//! The fast path and the hold list under `loom`, which tries each way that threads can interleave.
//!
//! The driver here runs nothing. It notes what each command comes after, so that a test can ask
//! whether two commands are ordered.

use std::cell::RefCell;
use std::collections::BTreeSet;
use std::ffi::c_void;
use std::ptr::{null, without_provenance_mut};
use std::sync::{Arc, LazyLock};

use cl_raw::values::{CommandQueueProperties, CommandType, ExecutionStatus};
use cl_raw::{CL_INVALID_VALUE, CL_SUCCESS, Library};
use loom::thread;

use super::*;
use crate::discovery::context::Context;
use crate::discovery::platform::Platform;
use crate::foundation::error::{Error, Result};
use crate::foundation::handle::Owned;

/// A command that the driver has taken. Its event is its index in the list plus one.
struct NotedCommand {
    name: &'static str,
    queue: usize,
    /// The index of every command that is sure to end before this one starts.
    follows: BTreeSet<usize>,
    is_finished: bool,
}

thread_local! {
    // Loom runs all the threads of a model on the test's own thread.
    static COMMANDS: RefCell<Vec<NotedCommand>> = const { RefCell::new(Vec::new()) };
}

/// # Safety
///
/// The pointers are as a `clEnqueue*` function takes them.
unsafe fn note(
    name: &'static str,
    queue: usize,
    count: u32,
    after: *const usize,
    event: *mut usize,
) {
    // SAFETY: the caller vouches that `after` points to `count` events.
    let after: Vec<_> = (0..count as usize).map(|at| unsafe { *after.add(at) } - 1).collect();
    let handle = COMMANDS.with_borrow_mut(|all| {
        let is_before =
            |at: &usize| all[*at].queue == queue || all[*at].is_finished || after.contains(at);
        let direct = (0..all.len()).filter(is_before);
        let follows = direct.flat_map(|at| all[at].follows.iter().copied().chain([at])).collect();
        all.push(NotedCommand { name, queue, follows, is_finished: false });
        all.len()
    });
    if !event.is_null() {
        // SAFETY: `event` is not null, so the caller vouches that it is writable.
        unsafe { *event = handle };
    }
}

/// # Safety
///
/// As for `clEnqueueMarkerWithWaitList`.
unsafe extern "system" fn marker(
    queue: usize,
    count: u32,
    after: *const usize,
    event: *mut usize,
) -> i32 {
    // SAFETY: the caller vouches that `after` points to `count` events, and that `event` is null or
    // writable.
    unsafe { note("marker", queue, count, after, event) };
    CL_SUCCESS
}

extern "system" fn finish(queue: usize) -> i32 {
    COMMANDS.with_borrow_mut(|all| {
        all.iter_mut().for_each(|command| command.is_finished |= command.queue == queue)
    });
    CL_SUCCESS
}

extern "system" fn event_status(_: usize, _: u32, _: usize, to: &mut i32, _: usize) -> i32 {
    *to = ExecutionStatus::RUNNING.raw();
    CL_SUCCESS
}

extern "system" fn version(
    _: usize,
    key: u32,
    _: usize,
    to: Option<&mut [u8; 11]>,
    size: &mut usize,
) -> i32 {
    match key {
        cl_raw::CL_PLATFORM_VERSION | cl_raw::CL_DEVICE_VERSION => *size = 11,
        cl_raw::CL_PLATFORM_EXTENSIONS | cl_raw::CL_DEVICE_EXTENSIONS => *size = 0,
        _ => return CL_INVALID_VALUE,
    }
    to.into_iter().filter(|_| *size > 0).for_each(|to| *to = *b"OpenCL 1.2\0");
    CL_SUCCESS
}

extern "system" fn one_platform(_: u32, to: Option<&mut usize>, count: &mut u32) -> i32 {
    to.into_iter().for_each(|to| *to = 1);
    *count = 1;
    CL_SUCCESS
}

extern "system" fn one_device(
    _: usize,
    _: u64,
    room: u32,
    to: Option<&mut usize>,
    count: &mut u32,
) -> i32 {
    one_platform(room, to, count)
}

extern "system" fn context(_: usize, _: u32, _: usize, _: usize, _: usize, _: usize) -> usize {
    1
}

extern "system" fn succeed(_: usize) -> i32 {
    CL_SUCCESS
}

static CONTEXT: LazyLock<Context> = LazyLock::new(|| {
    let resolve = |name: &std::ffi::CStr| match name.to_bytes() {
        b"clGetPlatformIDs" => one_platform as *const c_void,
        b"clWaitForEvents" => succeed as _,
        b"clGetDeviceIDs" => one_device as _,
        b"clGetPlatformInfo" | b"clGetDeviceInfo" => version as _,
        b"clCreateContext" => context as _,
        b"clEnqueueMarkerWithWaitList" => marker as _,
        b"clGetEventInfo" => event_status as _,
        b"clFinish" => finish as _,
        b"clFlush" | b"clReleaseEvent" | b"clReleaseCommandQueue" => succeed as _,
        _ => null(),
    };
    // SAFETY: each function has its namesake's signature, and keeps to it for the calls made here.
    let platforms = Platform::all_in(unsafe { Library::from_fn(resolve) }).unwrap();
    Context::new(&platforms[0].devices().unwrap()).unwrap()
});

trait Model: Fn([Arc<Scheduler>; 3], Arc<AccessTracker>) + Send + Sync + 'static {}

impl<F: Fn([Arc<Scheduler>; 3], Arc<AccessTracker>) + Send + Sync + 'static> Model for F {}

fn model(test: impl Model) {
    model_with_preemptions(3, test);
}

/// With three preemptions, a model in which two threads both leave the fast path takes a minute.
fn model_with_preemptions(most: usize, test: impl Model) {
    let (context, mut builder) = (&*CONTEXT, loom::model::Builder::new());
    builder.preemption_bound = Some(most);
    let test = Arc::new(test);
    builder.check(move || {
        COMMANDS.take();
        let queues = [1, 2, 3].map(|number| {
            // SAFETY: the driver takes any number for a queue.
            let handle = unsafe { Owned::new(context.core(), without_provenance_mut(number)) };
            let (device, in_order) = (&context.devices()[0], CommandQueueProperties::empty());
            Arc::new(Scheduler::new(QueueHandle::new(
                handle,
                context,
                device,
                in_order,
                Waiting::InDriver,
            )))
        });
        let (test, memory) = (test.clone(), AccessTracker::new(context));
        spawn(move || test(queues, memory)).join().unwrap();
    });
}

/// Loom's own stacks are too small for a debug build.
fn spawn(work: impl FnOnce() + Send + 'static) -> thread::JoinHandle<()> {
    thread::Builder::new().stack_size(1 << 16).spawn(work).unwrap()
}

/// Gives a command as a launch does, and says whether it took the fast path.
fn give(
    queue: &Scheduler,
    name: &'static str,
    access: Access<'_>,
    wait_list: &[EventHandle],
) -> bool {
    let mut enqueue = move |command: Command| -> Result<()> {
        // SAFETY: a `Command` has `wait_count` events, and an event pointer that is null or
        // writable.
        unsafe {
            note(
                name,
                command.queue.addr(),
                command.wait_count,
                command.wait_list.cast(),
                command.event.cast(),
            )
        };
        Ok(())
    };
    let added = wait_list.iter().map(|event| (event, None));
    let (label, accesses) = (Label::Command(name, CommandType::NDRANGE_KERNEL), [access]);
    let wait_list = &WaitList::EMPTY.with(queue.queue(), added);
    let request = &Request { wait_list, ..Request::new(label, &accesses) };
    let is_fast = queue.is_fast(request);
    if queue.must_hold(request).unwrap() {
        queue.hold(request, Box::new(enqueue));
    } else {
        queue.submit(request, &mut enqueue).unwrap();
    }
    is_fast
}

fn number_of(name: &str) -> Option<usize> {
    COMMANDS.with_borrow(|all| all.iter().position(|command| command.name == name))
}

#[track_caller]
fn assert_ordered(earlier: &str, later: &str) {
    let [first, second] = [earlier, later].map(|name| number_of(name).expect("it was submitted"));
    let is_ordered = COMMANDS.with_borrow(|all| all[second].follows.contains(&first));
    assert!(is_ordered, "{later} may overtake {earlier}");
}

#[test]
fn only_a_queues_first_command_on_an_allocation_leaves_the_fast_path() {
    model(|[first, second, _], memory| {
        let paths = [
            give(&first, "a", memory.read(), &[]),
            give(&first, "b", memory.read(), &[]),
            give(&first, "c", memory.write(), &[]),
            give(&first, "d", memory.write(), &[]),
            give(&first, "e", memory.read(), &[]),
            give(&second, "f", memory.read(), &[]),
            give(&first, "g", memory.write(), &[]),
        ];
        assert_eq!(paths, [false, true, false, true, true, false, false]);
        assert_ordered("d", "f");
        assert_ordered("f", "g");
    });
}

#[test]
fn a_write_follows_a_fast_read_that_raced_with_another_queues() {
    model(|[first, second, third], memory| {
        give(&first, "write", memory.write(), &[]);
        let shared = memory.clone();
        let other = spawn(move || _ = give(&second, "other read", shared.read(), &[]));
        give(&first, "own read", memory.read(), &[]);
        other.join().unwrap();
        give(&third, "last write", memory.write(), &[]);
        assert_ordered("write", "other read");
        assert_ordered("own read", "last write");
        assert_ordered("other read", "last write");
    });
}

#[test]
fn two_queues_that_read_at_once_both_follow_the_write() {
    model(|[first, second, third], memory| {
        give(&first, "write", memory.write(), &[]);
        let (shared, kept) = (memory.clone(), second.clone());
        let other = spawn(move || _ = give(&kept, "second", shared.read(), &[]));
        give(&third, "third", memory.read(), &[]);
        other.join().unwrap();
        give(&first, "last write", memory.write(), &[]);
        for read in ["second", "third"] {
            assert_ordered("write", read);
            assert_ordered(read, "last write");
        }
    });
}

#[test]
fn a_queue_is_not_taken_for_idle_when_a_command_races_with_its_finish() {
    model(|[first, second, _], memory| {
        give(&first, "early", memory.write(), &[]);
        let finishing = first.clone();
        let other = spawn(move || finishing.finish().unwrap());
        assert!(give(&first, "racing", memory.write(), &[]));
        give(&second, "read", memory.read(), &[]);
        other.join().unwrap();
        assert_ordered("racing", "read");
    });
}

#[test]
fn a_wait_that_a_command_with_a_wait_list_raced_with_does_not_prove_the_queue_idle() {
    model_with_preemptions(2, |[first, second, _], memory| {
        let event = EventHandle::Submitted(DriverEvent::marker(second.queue()).unwrap());
        give(&first, "early", memory.write(), &[]);
        let waiting = first.clone();
        let other = spawn(move || {
            let request = Request::new(Label::Command("wait", CommandType::MARKER), &[]);
            waiting.submit_and_wait(&request, &mut Command::marker).unwrap();
        });
        give(&first, "may fail early", memory.write(), &[event]);
        other.join().unwrap();
        assert!(!first.queue().is_idle());
    });
}

#[test]
fn the_fast_path_never_overtakes_a_command_that_is_being_released() {
    model(|[first, second, _], memory| {
        let gate = Arc::<Decision>::default();
        give(&first, "before", memory.write(), &[]);
        give(&second, "held", memory.write(), &[EventHandle::Deferred(gate.clone())]);
        let other = spawn(move || end_user_event(&gate, Ok(())).unwrap());
        give(&first, "after", memory.write(), &[]);
        other.join().unwrap();
        assert_ordered("before", "held");
        assert_ordered("held", "after");
    });
}

#[test]
fn a_cancelled_command_never_reaches_the_driver_and_its_neighbours_keep_their_order() {
    model(|[first, second, third], memory| {
        let gate = Arc::<Decision>::default();
        give(&first, "before", memory.write(), &[]);
        give(&second, "cancelled", memory.write(), &[EventHandle::Deferred(gate.clone())]);
        let other = spawn(move || end_user_event(&gate, Err(Error::cancelled())).unwrap());
        give(&third, "after", memory.read(), &[]);
        other.join().unwrap();
        assert_eq!(number_of("cancelled"), None);
        assert_ordered("before", "after");
    });
}

#[test]
fn a_read_follows_a_shared_write_that_raced_with_an_earlier_read() {
    model_with_preemptions(2, |[first, second, _], memory| {
        let shared_write = Access { mode: Mode::SharedWrite, ..memory.read() };
        give(&first, "write", memory.write(), &[]);
        let (shared, kept) = (memory.clone(), second.clone());
        let other = spawn(move || _ = give(&kept, "read", shared.read(), &[]));
        give(&first, "shared write", shared_write, &[]);
        give(&first, "second shared write", shared_write, &[]);
        other.join().unwrap();
        give(&second, "last read", memory.read(), &[]);
        assert_ordered("second shared write", "last read");
    });
}

#[test]
fn writes_and_shared_writes_in_turn_stay_on_the_fast_path() {
    model(|[queue, ..], memory| {
        let turns = [memory.write(), Access { mode: Mode::SharedWrite, ..memory.read() }].repeat(3);
        let paths = Vec::from_iter(turns.into_iter().map(|access| give(&queue, "", access, &[])));
        assert_eq!(paths[3..], [true; 3]);
    });
}

#[test]
fn a_write_follows_a_shared_write_and_the_read_that_raced_with_it() {
    model(|[first, second, _], memory| {
        let shared_write = Access { mode: Mode::SharedWrite, ..memory.read() };
        give(&first, "write", memory.write(), &[]);
        let shared = memory.clone();
        let other = spawn(move || _ = give(&first, "read", shared.read(), &[]));
        give(&second, "shared write", shared_write, &[]);
        give(&second, "second shared write", shared_write, &[]);
        other.join().unwrap();
        give(&second, "last write", memory.write(), &[]);
        assert_ordered("write", "shared write");
        assert_ordered("read", "last write");
    });
}
