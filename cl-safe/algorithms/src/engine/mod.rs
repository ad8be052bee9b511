//! The handle that the algorithms are methods of, and what it keeps between calls.

pub(crate) mod destination;
pub(crate) mod functions;
mod interface;
pub(crate) mod launch;
pub(crate) mod layout;
pub(crate) mod path;
pub(crate) mod programs;
pub(crate) mod recipe;
mod report;
mod scratch;
pub(crate) mod source;
pub(crate) mod target;
pub(crate) mod tuning;

use std::fmt;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use cl_safe::{Error, Queue, Result};

use path::Path;
use programs::Programs;
use report::Report;
use scratch::Scratch;
use target::Target;

/// Runs parallel algorithms on one queue.
///
/// The first call with a new expression or type builds a program, which takes from a tenth of a
/// second to a few seconds. This keeps the 128 programs that it has used last, and its scratch
/// memory, so create it once and use it for every call. Threads can share it.
///
/// A call that returns buffers of a known length, or writes to yours, queues its kernels and does
/// not wait. A call waits if it returns a number, if the data decides the length of its result, or
/// if it has something to check, such as an [index](crate::Table::at) or a divisor.
///
/// # How calls fail
///
/// | Cause | Error |
/// |---|---|
/// | buffers that need the same length differ | [`LengthMismatch`](cl_safe::ErrorKind::LengthMismatch) |
/// | an index outside its buffer | [`BadIndex`](cl_safe::ErrorKind::BadIndex) |
/// | what else would panic in Rust, such as a division by zero | [`KernelPanic`](cl_safe::ErrorKind::KernelPanic) |
/// | `f64` on a device without it, or elements too large for its local memory | [`Unsupported`](cl_safe::ErrorKind::Unsupported) |
/// | no room for a result or for scratch memory | as for [`Queue::zeros`] |
/// | a source with no length, a view of a window or an image, a buffer whose [options](cl_safe::BufferOptions) forbid the access, or an [`Expr`](crate::Expr) from another closure | [`InvalidInput`](cl_safe::ErrorKind::InvalidInput) |
/// | a buffer of another context | [`OtherContext`](cl_safe::ErrorKind::OtherContext) |
///
/// Apart from a bad index and a panic, these are found before anything is written. A call can also fail as
/// [any command can](Queue#how-commands-fail).
pub struct Algorithms {
    pub(crate) shared: Arc<Shared>,
    /// Each call takes one out while it runs, so that no thread waits for another's result.
    reports: Mutex<Vec<Report>>,
    /// Whether failed checks may wait for a later call to report them.
    is_chain: bool,
}

/// What a chain shares with the handle that it was started on.
pub(crate) struct Shared {
    queue: Queue,
    pub(crate) target: Target,
    pub(crate) workspace: Mutex<Workspace>,
}

#[derive(Default)]
pub(crate) struct Workspace {
    pub(crate) programs: Programs,
    pub(crate) scratch: Scratch,
}

/// No closure of a user's runs under a lock, so a panic leaves nothing half done.
pub(crate) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Algorithms {
    /// Prepares to run algorithms on `queue`, on the best [`Path`] for its device. This builds
    /// nothing yet.
    ///
    /// # Errors
    ///
    /// Fails as [`with_path`](Self::with_path) does, and returns
    /// [`InvalidInput`](cl_safe::ErrorKind::InvalidInput) if `CL_ALGORITHMS_PATH` names no path.
    pub fn new(queue: &Queue) -> Result<Self> {
        Target::new(queue.device(), None).map(|target| Self::with_target(queue, target))
    }

    /// Like [`new`](Self::new), on the given path.
    ///
    /// # Errors
    ///
    /// Returns [`Unsupported`](cl_safe::ErrorKind::Unsupported) if the device cannot take the path,
    /// or the driver's error if it does not answer questions about the device.
    pub fn with_path(queue: &Queue, path: Path) -> Result<Self> {
        Target::new(queue.device(), Some(path)).map(|target| Self::with_target(queue, target))
    }

    fn with_target(queue: &Queue, target: Target) -> Self {
        let shared = Arc::new(Shared { queue: queue.clone(), target, workspace: Mutex::default() });
        Self { shared, reports: Mutex::default(), is_chain: false }
    }

    /// Runs `calls` with a handle that does not wait for the checks of indices and divisors, and then waits once for them
    /// all.
    ///
    /// ```
    /// use cl_algorithms::Algorithms;
    ///
    /// let queue = cl_safe::Queue::best()?;
    /// let next = queue.upload(&[1u32, 2, 0])?;
    /// let after_three_steps = Algorithms::new(&queue)?.chain(|on| {
    ///     let after_two_steps = on.gather(&next, &next)?;
    ///     on.gather(&next, &after_two_steps)
    /// })?;
    /// assert_eq!(queue.download(&after_three_steps)?, [0, 1, 2]);
    /// # Ok::<(), cl_safe::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// Returns the error of `calls`, or that of a failed check in any of them. A call in the chain
    /// that waits anyway returns such an error too, if it has come up by then. Until then, the calls
    /// after a failed one run on unspecified values, so their loops have to end for any value.
    pub fn chain<R>(&self, calls: impl FnOnce(&Self) -> Result<R>) -> Result<R> {
        let chain = Self { shared: self.shared.clone(), reports: Mutex::default(), is_chain: true };
        let result = calls(&chain)?;
        lock(&chain.reports)
            .iter_mut()
            .try_for_each(|report| report.read(self.queue(), 0).map(drop))?;
        Ok(result)
    }

    /// Lends `call` a report. Outside a chain, that has no fault in it yet.
    fn with_report<R>(&self, call: impl FnOnce(&mut Report) -> Result<R>) -> Result<R> {
        let spare = lock(&self.reports).pop();
        let mut report = spare.map_or_else(|| Report::new(self.queue()), Ok)?;
        let result = call(&mut report);
        if result.is_ok() || self.is_chain {
            lock(&self.reports).push(report);
        }
        result
    }

    /// Returns the queue that the algorithms run on.
    pub fn queue(&self) -> &Queue {
        &self.shared.queue
    }

    /// Returns the path that the algorithms take.
    pub fn path(&self) -> Path {
        self.shared.target.path
    }

    /// Returns the number of programs that have been built so far.
    pub fn built_programs(&self) -> usize {
        lock(&self.shared.workspace).programs.built
    }

    /// Returns why a program has last had to take a smaller tile or a plainer [`Path`] than the
    /// device's own, if one has. Such a program gives the same results, but can be much slower.
    pub fn fallback_cause(&self) -> Option<Error> {
        lock(&self.shared.workspace).programs.fallback_cause.clone()
    }

    /// Returns the size of the scratch memory, which is enough for the largest calls so far.
    pub fn scratch_bytes(&self) -> usize {
        lock(&self.shared.workspace).scratch.bytes()
    }

    /// Drops the scratch memory. Later calls allocate what they need again.
    pub fn release_scratch(&self) {
        lock(&self.shared.workspace).scratch = Scratch::default();
    }
}

impl fmt::Debug for Algorithms {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let device = self.queue().device();
        f.debug_struct("Algorithms").field("device", device).field("path", &self.path()).finish()
    }
}
