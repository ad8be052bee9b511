//! Launches kernels.

use std::ffi::c_void;
use std::sync::Arc;

use super::{Kernel, Signature, WorkSize};
use crate::foundation::error::Result;
use crate::foundation::handle::SendPtr;
use crate::objects::event::Event;
use crate::objects::queue::{Queue, wanted_event};

impl<S: Signature> Kernel<S> {
    /// Queues the kernel to run once for each work item of `range`, and returns without waiting for
    /// it.
    ///
    /// `range` is a number, an array or a [`WorkSize`]. An empty range does nothing. If the range
    /// has no work-group size and the kernel has a `reqd_work_group_size`, that size is used.
    ///
    /// Later commands that use the same memory wait for the kernel, so you can read its result
    /// straight away.
    ///
    /// # Errors
    ///
    /// Returns one of these errors:
    ///
    /// - [`InvalidInput`](crate::ErrorKind::InvalidInput) if a work-group is empty, a global ID
    ///   would overflow, a view is not a slice of a buffer, a slice of SVM or USM is not aligned for
    ///   the kernel's pointer, or local memory is empty or more than the device has.
    /// - [`Call`](crate::ErrorKind::Call) if the driver refuses the launch. If the work-group size
    ///   is the reason, the error states the rule that it broke.
    /// - [`ArgumentCount`](crate::ErrorKind::ArgumentCount) or
    ///   [`ArgumentType`](crate::ErrorKind::ArgumentType) if the arguments of a
    ///   [`Dynamic`](crate::Dynamic) kernel do not match its parameters.
    /// - [`OtherContext`](crate::ErrorKind::OtherContext) if the kernel, the queue and the
    ///   arguments are not all of one context.
    /// - [`StrayWrite`](crate::ErrorKind::StrayWrite) if the context [checks
    ///   launches](crate::ContextBuilder::check_launches) and the kernel wrote where it must not.
    ///
    /// It can also fail as [any command can](Queue#how-commands-fail). If a
    /// [`UserEvent`](crate::UserEvent) holds the launch, a refusal by the driver comes from the
    /// call that ends that event. A failure on the device comes from the first wait that depends on
    /// the launch.
    ///
    /// # Safety
    ///
    /// - The kernel has no undefined behaviour for these arguments and this range: it stays inside
    ///   its buffers, its work items do not race, and it writes to nothing that is given with `&`.
    ///   That holds too if an earlier command is [cancelled](crate::UserEvent) and leaves its memory unwritten.
    /// - If the program was not built from source, or the driver has no argument info, the
    ///   signature has the kernel's types. [`Program::kernel`](crate::Program::kernel) checks all others.
    #[doc(alias(
        "clEnqueueNDRangeKernel",
        "clEnqueueTask",
        "clSetKernelArg",
        "clSetKernelArgSVMPointer"
    ))]
    #[inline]
    pub unsafe fn launch<const N: usize>(
        &mut self,
        queue: &Queue,
        range: impl Into<WorkSize<N>>,
        arguments: S::Values<'_>,
    ) -> Result<()> {
        let (range, arguments) = (range.into().into(), S::bind(&arguments));
        // SAFETY: the arguments are of the signature `S`, which has been checked unless it is
        // dynamic. The caller vouches for what the kernel does.
        unsafe { self.launcher.launch(queue, range, arguments.as_ref(), S::IS_DYNAMIC, false) }
            .map(drop)
    }

    /// Like [`launch`](Self::launch), but also returns the launch's [`Event`].
    ///
    /// # Errors
    ///
    /// Fails as [`launch`](Self::launch) does.
    ///
    /// # Safety
    ///
    /// As for [`launch`](Self::launch).
    pub unsafe fn start<const N: usize>(
        &mut self,
        queue: &Queue,
        range: impl Into<WorkSize<N>>,
        arguments: S::Values<'_>,
    ) -> Result<Event> {
        let (range, arguments) = (range.into().into(), S::bind(&arguments));
        // SAFETY: the arguments are of the signature `S`, which has been checked unless it is
        // dynamic. The caller vouches for what the kernel does.
        unsafe { self.launcher.launch(queue, range, arguments.as_ref(), S::IS_DYNAMIC, true) }
            .and_then(wanted_event)
    }

    /// Tells the driver about SVM that the kernel reaches through pointers stored in its other
    /// memory. This applies to every later launch.
    ///
    /// # Errors
    ///
    /// Returns [`MissingFunction`](crate::ErrorKind::MissingFunction) before OpenCL 2.0, or
    /// [`Call`](crate::ErrorKind::Call) if no device has SVM or the driver refuses a pointer.
    ///
    /// # Safety
    ///
    /// Each pointer is into SVM of the kernel's context. Launches do not count as uses of it, so
    /// until they have ended it stays allocated and unmapped, and no other command touches it.
    #[doc(alias = "clSetKernelExecInfo")]
    pub unsafe fn reach_svm(&mut self, pointers: &[*mut c_void]) -> Result<()> {
        let pointers: Arc<[_]> = pointers.iter().copied().map(SendPtr).collect();
        // SAFETY: the caller vouches that the pointers are into SVM of the kernel's context, and
        // `&mut self` keeps other threads away.
        unsafe { self.set_reached_svm(&pointers)? };
        self.launcher.reached_svm = Some(pointers);
        Ok(())
    }
}
