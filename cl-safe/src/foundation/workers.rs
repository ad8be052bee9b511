//! Runs work on other threads.

use std::num::NonZero;
use std::sync::{Mutex, OnceLock};
use std::{panic, thread};

use crate::foundation::error::{Error, Result};
use crate::foundation::panics::lock;

/// Copying between ordinary and pinned memory gains little from more threads than this.
pub(crate) const MOST_COPIERS: usize = 8;

/// How many threads to copy with on this machine.
pub(crate) fn copiers() -> usize {
    // The answer is cached because `available_parallelism` reads several files.
    static COUNT: OnceLock<usize> = OnceLock::new();
    *COUNT.get_or_init(|| thread::available_parallelism().map_or(1, NonZero::get).min(MOST_COPIERS))
}

/// Calls `work` for each item on a thread of its own, and waits for all of them. The first item
/// runs on the calling thread.
pub(crate) fn side_by_side<T: Send, R: Send>(
    items: impl IntoIterator<Item = T>,
    work: impl Fn(T) -> Result<R> + Sync,
) -> Result<Vec<R>> {
    let (mut items, work) = (items.into_iter(), &work);
    let first = items.next();
    thread::scope(|scope| {
        let builder = || thread::Builder::new().name("cl-worker".to_owned());
        let mut others = Vec::new();
        for item in items {
            others.push(builder().spawn_scoped(scope, || work(item)));
        }
        let mut results = Vec::new();
        if let Some(first) = first {
            results.push(work(first)?);
        }
        for other in others {
            let other = other.map_err(|cause| Error::io("start a thread", cause))?;
            results.push(other.join().unwrap_or_else(|payload| panic::resume_unwind(payload))?);
        }
        Ok(results)
    })
}

/// Jobs that threads take in order, until they run out or one thread gives up.
pub(crate) struct Jobs<I>(Mutex<Option<I>>);

impl<I: Iterator> Jobs<I> {
    pub(crate) fn new(jobs: I) -> Self {
        Self(Mutex::new(Some(jobs)))
    }

    /// Returns an iterator for one thread. Once any such iterator is dropped, as it is after an
    /// error, the others yield no more jobs.
    pub(crate) fn share(&self) -> Share<'_, I> {
        Share(self)
    }
}

pub(crate) struct Share<'a, I>(&'a Jobs<I>);

impl<I: Iterator> Iterator for Share<'_, I> {
    type Item = I::Item;

    fn next(&mut self) -> Option<I::Item> {
        lock(&self.0.0).as_mut()?.next()
    }
}

impl<I> Drop for Share<'_, I> {
    fn drop(&mut self) {
        *lock(&self.0.0) = None;
    }
}

/// Calls `work` on a thread with a large stack. A compiler recurses once for each `else if` of its
/// source, and the caller's stack may be as small as 2 MiB.
pub(crate) fn with_large_stack(work: &(dyn Fn() -> Result<()> + Sync)) -> Result<()> {
    // Only the pages that are touched take memory.
    const BYTES: usize = if usize::BITS > 32 { 256 << 20 } else { 32 << 20 };
    thread::scope(|scope| {
        let builder = thread::Builder::new().name("cl-compiler".to_owned()).stack_size(BYTES);
        let thread = builder
            .spawn_scoped(scope, work)
            .map_err(|cause| Error::io("start a thread", cause))?;
        thread.join().unwrap_or_else(|payload| panic::resume_unwind(payload))
    })
}
