//! Launches one kernel from many threads.

use std::fmt;
use std::ops::Deref;
use std::sync::{Mutex, TryLockError};

use super::{Kernel, Signature, UntypedKernel, WorkSize};
use crate::foundation::error::Result;
use crate::foundation::panics::lock;
use crate::objects::event::Event;
use crate::objects::queue::Queue;

/// A [`Kernel`] that any number of threads can launch at the same time, through `&self`.
///
/// An OpenCL kernel object holds its arguments, so two threads cannot use one together. This type
/// creates another kernel object whenever all of its objects are in use, and keeps it for later. No
/// thread waits for another thread's launch. [`Kernel::into_shared`] creates a shared kernel.
///
/// ```
/// use cl_safe::{Buffer, Queue};
///
/// let queue = Queue::best()?;
/// let program = queue.context().build("kernel void set(global int *to, int n) { *to = n; }")?;
/// let set = program.kernel::<(&mut Buffer<i32>, i32)>("set")?.into_shared();
/// let job = |n| -> cl_safe::Result<Vec<i32>> {
///     let mut to = queue.zeros(1)?;
///     // SAFETY: one work item writes the one element.
///     unsafe { set.launch(&queue, 1, (&mut to, n))? };
///     queue.download(&to)
/// };
/// std::thread::scope(|threads| {
///     threads.spawn(|| assert_eq!(job(1).unwrap(), [1]));
///     threads.spawn(|| assert_eq!(job(2).unwrap(), [2]));
/// });
/// # Ok::<(), cl_safe::Error>(())
/// ```
pub struct SharedKernel<S> {
    /// This kernel is never launched, so it can answer queries while the others are in use.
    original: Kernel<S>,
    /// The object that a launch uses unless another thread has it.
    first: Mutex<Option<Kernel<S>>>,
    idle: Mutex<Vec<Kernel<S>>>,
}

impl<S: Signature> Kernel<S> {
    /// Converts the kernel to a [`SharedKernel`], which threads can launch through `&self`.
    pub fn into_shared(self) -> SharedKernel<S> {
        SharedKernel { original: self, first: Mutex::new(None), idle: Mutex::default() }
    }
}

impl<S: Signature> SharedKernel<S> {
    /// Like [`Kernel::launch`], but through `&self`.
    ///
    /// # Errors
    ///
    /// Fails as [`Kernel::launch`] does.
    ///
    /// # Safety
    ///
    /// As for [`Kernel::launch`].
    #[inline]
    pub unsafe fn launch<const N: usize>(
        &self,
        queue: &Queue,
        range: impl Into<WorkSize<N>>,
        arguments: S::Values<'_>,
    ) -> Result<()> {
        // SAFETY: the caller's promise is the same.
        self.with_idle(|kernel| unsafe { kernel.launch(queue, range, arguments) })
    }

    /// Like [`Kernel::start`], but through `&self`.
    ///
    /// # Errors
    ///
    /// Fails as [`Kernel::launch`] does.
    ///
    /// # Safety
    ///
    /// As for [`Kernel::launch`].
    pub unsafe fn start<const N: usize>(
        &self,
        queue: &Queue,
        range: impl Into<WorkSize<N>>,
        arguments: S::Values<'_>,
    ) -> Result<Event> {
        // SAFETY: the caller's promise is the same.
        self.with_idle(|kernel| unsafe { kernel.start(queue, range, arguments) })
    }

    /// Lends `work` a kernel object that no other thread has.
    #[inline]
    fn with_idle<R>(&self, work: impl FnOnce(&mut Kernel<S>) -> Result<R>) -> Result<R> {
        let mut first = match self.first.try_lock() {
            Ok(first) => first,
            // Every launch sets all the arguments, so a panic leaves nothing behind.
            Err(TryLockError::Poisoned(poisoned)) => poisoned.into_inner(),
            Err(TryLockError::WouldBlock) => return self.with_another(work),
        };
        match &mut *first {
            Some(kernel) => work(kernel),
            none => work(none.insert(self.duplicate()?)),
        }
    }

    fn with_another<R>(&self, work: impl FnOnce(&mut Kernel<S>) -> Result<R>) -> Result<R> {
        let idle = lock(&self.idle).pop();
        let mut kernel = idle.map_or_else(|| self.duplicate(), Ok)?;
        let result = work(&mut kernel);
        lock(&self.idle).push(kernel);
        result
    }

    #[cold]
    fn duplicate(&self) -> Result<Kernel<S>> {
        let mut kernel = self.original.try_clone()?;
        if let Some(pointers) = &self.original.reached_svm {
            // SAFETY: the caller of `reach_svm` has vouched for these, and the kernel is new.
            unsafe { kernel.set_reached_svm(pointers)? };
            kernel.reached_svm = Some(pointers.clone());
        }
        Ok(kernel)
    }
}

impl<S> Deref for SharedKernel<S> {
    type Target = UntypedKernel;

    fn deref(&self) -> &UntypedKernel {
        &self.original
    }
}

impl<S> fmt::Debug for SharedKernel<S> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("SharedKernel").field(&self.name).finish()
    }
}
