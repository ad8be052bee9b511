//! The libraries on a real driver. `scripts/test` runs this once for each.

mod caching;
mod cancelling;
mod checking;
mod defaults;
mod devices;
mod ecosystem;
mod empty;
mod events;
mod extensions;
mod failures;
mod features;
mod hidden_types;
mod images;
mod interop;
mod kernels;
mod keys;
mod lending;
mod limits;
mod models;
mod ordering;
mod pointers;
mod programs;
mod provoked;
mod recording;
mod reuse;
mod slices;
mod streaming;
mod tracing;
mod transfers;
mod tuning;
mod types;

use std::sync::LazyLock;
use std::time::Duration;

use cl_safe::{Buffer, Kernel, Program, Queue, QueueOptions, Result, Signature};

const SOURCE: &str = include_str!("kernels.cl");

/// Only a test that would otherwise hang waits this long.
const PATIENCE: Duration = Duration::from_secs(120);

/// Most tests share it, and its context, because a build takes PoCL over a second.
static PROGRAM: LazyLock<Program> = LazyLock::new(|| lone_queue().context().build(SOURCE).unwrap());

type Saxpy = Kernel<(f32, &'static Buffer<f32>, &'static mut Buffer<f32>)>;

/// A new queue in the shared context.
fn queue() -> Queue {
    queue_with(QueueOptions::new()).unwrap()
}

fn queue_with(options: QueueOptions) -> Result<Queue> {
    PROGRAM.context().queue_with(&cl_tests::device(), options)
}

/// A queue in a context of its own.
fn lone_queue() -> Queue {
    Queue::new(&cl_tests::device()).unwrap()
}

fn has_timer() -> bool {
    cl_tests::Driver::under_test() != cl_tests::Driver::Rusticl
}

fn saxpy() -> Saxpy {
    PROGRAM.kernel("saxpy").unwrap()
}

/// Runs a kernel of `program` as one work item.
///
/// # Safety
///
/// As for `Kernel::launch`.
unsafe fn run_once<S: Signature>(
    program: &Program,
    name: &str,
    queue: &Queue,
    arguments: S::Values<'_>,
) -> Result<()> {
    // SAFETY: the caller vouches that the kernel has no undefined behaviour as one work item with
    // these arguments.
    unsafe { program.kernel::<S>(name)?.launch(queue, 1, arguments) }
}

/// What the kernel `set` of `program` writes to its only argument, one `uint`.
fn value_set_by(program: &Program) -> Result<u32> {
    let context = program.context();
    let queue = context.queue(context.devices().last().unwrap())?;
    let mut to = queue.zeros(1)?;
    // SAFETY: one work item writes the one element.
    unsafe { run_once::<(&mut Buffer<u32>,)>(program, "set", &queue, (&mut to,))? };
    Ok(queue.download(&to)?[0])
}

/// Builds a program in the queue's context, runs it, and checks its result.
fn assert_computes(queue: &Queue) {
    assert_saxpy(queue, &mut queue.context().build(SOURCE).unwrap().kernel("saxpy").unwrap());
}

fn assert_saxpy(queue: &Queue, saxpy: &mut Saxpy) {
    let x = queue.upload(&[1.0, 2.0, 3.0, 4.0]).unwrap();
    let mut y = queue.upload(&[0.5; 4]).unwrap();
    // SAFETY: the kernel touches one element per work item, and both buffers hold 4.
    unsafe { saxpy.launch(queue, 4, (2.0, &x, &mut y)).unwrap() };
    assert_eq!(queue.download(&y).unwrap(), [2.5, 4.5, 6.5, 8.5]);
}

#[track_caller]
fn assert_refused<T>(result: Result<T>, part: &str) {
    let Err(error) = result else { panic!("no error, where one should say {part:?}") };
    assert!(error.to_string().contains(part), "{part:?} is not in: {error}");
}
