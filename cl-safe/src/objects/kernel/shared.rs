//! Launches one kernel from many threads.

use std::fmt;
use std::ops::Deref;
use std::sync::{Mutex, MutexGuard, OnceLock, TryLockError};

use super::{Kernel, Signature, UntypedKernel, WorkSize};
use crate::foundation::error::Result;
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
    first: Link<S>,
}

/// A list of kernel objects, which grows to as many as have been in use at once and never shrinks.
struct Link<S>(OnceLock<Box<Node<S>>>);

struct Node<S> {
    kernel: Mutex<Kernel<S>>,
    next: Link<S>,
}

impl<S: Signature> Kernel<S> {
    /// Converts the kernel to a [`SharedKernel`], which threads can launch through `&self`.
    pub fn into_shared(self) -> SharedKernel<S> {
        SharedKernel { original: self, first: Link(OnceLock::new()) }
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
        // SAFETY: the leased kernel is of the same function, and the caller vouches for what that
        // does with these arguments and this range.
        unsafe { self.lease()?.launch(queue, range, arguments) }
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
        // SAFETY: the leased kernel is of the same function, and the caller vouches for what that
        // does with these arguments and this range.
        unsafe { self.lease()?.start(queue, range, arguments) }
    }

    /// Locks a kernel object that no other thread is using.
    #[inline(always)]
    fn lease(&self) -> Result<MutexGuard<'_, Kernel<S>>> {
        match self.first.0.get().map(|first| first.kernel.try_lock()) {
            Some(Ok(kernel)) => Ok(kernel),
            _ => self.lease_another(),
        }
    }

    #[cold]
    fn lease_another(&self) -> Result<MutexGuard<'_, Kernel<S>>> {
        let mut link = &self.first;
        loop {
            let Some(node) = link.0.get() else {
                // If another thread sets this link first, its object is tried instead.
                let kernel = Mutex::new(self.duplicate()?);
                _ = link.0.set(Box::new(Node { kernel, next: Link(OnceLock::new()) }));
                continue;
            };
            match node.kernel.try_lock() {
                Ok(kernel) => return Ok(kernel),
                // Every launch sets all the arguments, so a panic leaves no stale state.
                Err(TryLockError::Poisoned(poisoned)) => return Ok(poisoned.into_inner()),
                Err(TryLockError::WouldBlock) => link = &node.next,
            }
        }
    }

    #[cold]
    fn duplicate(&self) -> Result<Kernel<S>> {
        let mut kernel = self.original.try_clone()?;
        if let Some(pointers) = &self.original.launcher.reached_svm {
            // SAFETY: the caller of `reach_svm` has vouched that the pointers are into SVM of this
            // context, and no other thread has the new kernel.
            unsafe { kernel.set_reached_svm(pointers)? };
            kernel.launcher.reached_svm = Some(pointers.clone());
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
