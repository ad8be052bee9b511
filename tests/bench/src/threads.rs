//! What launching through `&self` costs, from one thread and from several.

use std::sync::Mutex;
use std::thread;

use cl_safe::{Buffer, Queue, Result};

use crate::binding::{Binding, Field, Ours};
use crate::contest::{Row, Sample, contest, time};

const LAUNCHES: usize = 500;

type Arguments<'a> = (f32, &'a Buffer<f32>, &'a mut Buffer<f32>, u32);

/// Has each of `threads` give its own queue `LAUNCHES` through a launcher of its own, and wait.
fn on_threads<'a, L: FnMut(&Queue, Arguments<'_>) -> Result<()> + Send + 'a>(
    ours: &Ours,
    threads: usize,
    launcher: impl Fn() -> L,
) -> Box<dyn FnMut() -> Sample + 'a> {
    let queue = || ours.queue.context().queue(ours.queue.device()).unwrap();
    let mut workers: Vec<_> =
        (0..threads).map(|_| (launcher(), queue(), ours.ones(1), ours.buffer(1))).collect();
    let mut a = 0.0;
    Box::new(move || {
        a += 1.0;
        let sample = time(threads * LAUNCHES, || {
            thread::scope(|scope| {
                for (launch, queue, x, y) in &mut workers {
                    scope.spawn(move || {
                        (0..LAUNCHES).for_each(|_| launch(queue, (a, x, y, 0)).unwrap());
                        queue.finish().unwrap();
                    });
                }
            });
        });
        workers.iter().for_each(|(_, queue, _, y)| assert_eq!(queue.download(y).unwrap(), [a]));
        sample
    })
}

pub(crate) fn launches(field: &mut Field) -> Vec<bool> {
    let (ours, own, shared) = (&field.ours, "a Kernel for each", "one SharedKernel");
    let kernel = || ours.kernel.try_clone().unwrap();
    let (shared_kernel, locked) = (&kernel().into_shared(), &Mutex::new(kernel()));
    let with_own = || {
        let mut kernel = kernel();
        // SAFETY: both buffers have one element.
        move |queue: &Queue, values: Arguments<'_>| unsafe { kernel.launch(queue, 1, values) }
    };
    // SAFETY: both buffers have an element for the one work item.
    let with_shared =
        |queue: &Queue, values: Arguments<'_>| unsafe { shared_kernel.launch(queue, 1, values) };
    // SAFETY: both buffers have an element for the one work item.
    let with_lock = |queue: &Queue, values: Arguments<'_>| unsafe {
        locked.lock().unwrap().launch(queue, 1, values)
    };
    let judge = |(threads, title)| {
        let rows: Vec<Row<'_>> = vec![
            (own, on_threads(ours, threads, with_own)),
            ("the same again", on_threads(ours, threads, with_own)),
            ("a Kernel in a Mutex", on_threads(ours, threads, || with_lock)),
            (shared, on_threads(ours, threads, || with_shared)),
        ];
        contest(title, 21, rows)
            .target(shared, "takes at most 1.05 x a Kernel for each", |times| times.of(own) * 1.05)
            .is_met()
    };
    [(1, "A launch, from one thread"), (4, "A launch, from 4 threads")].map(judge).into()
}
