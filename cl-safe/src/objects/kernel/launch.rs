//! Launches kernels.

use std::ffi::c_void;
use std::sync::Arc;

use cl_raw::Status;

use super::argument::{Arg, Value, describe};
use super::{Kernel, Signature, UntypedKernel, WorkSize};
use crate::discovery::device::Device;
use crate::foundation::arguments;
use crate::foundation::call::call;
use crate::foundation::error::{Error, Result};
use crate::foundation::handle::Shared;
use crate::objects::event::Event;
use crate::objects::queue::Queue;
use crate::ordering::{Command, enqueue};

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
    ///   would overflow, a view is not a slice of a buffer, or local memory is empty or more than
    ///   the device has.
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
    /// call that ends that event.
    ///
    /// # Safety
    ///
    /// - The kernel has no undefined behaviour for these arguments and this range: it stays inside
    ///   its buffers, its work items do not race, and it writes to nothing that is given with `&`.
    ///   That holds too if an earlier command is [cancelled](crate::UserEvent) and leaves its memory unwritten.
    /// - Any type that [`Program::kernel`](crate::Program::kernel) took on trust is the right one.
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
        let mut range = range.into();
        if !self.check_for_fast_path(queue, &mut range, &arguments)? {
            // SAFETY: the caller's promise is the same.
            return unsafe { self.launch_slowly(queue, range, arguments) };
        }
        let queued = queue.scheduler().run_fast(
            #[inline(always)]
            // SAFETY: the caller's promise is the same, and memory on the fast path is of the queue's context.
            |command| unsafe { self.set_and_enqueue(queue, command, &range, &arguments) },
        );
        match queued {
            // SAFETY: the caller's promise is the same, and the driver has not taken the launch.
            Err(error) if needs_new_object(&error) => unsafe {
                self.launch_slowly(queue, range, arguments)
            },
            Ok(()) if queue.scheduler().may_be_blocked() => Self::adopt(queue, arguments),
            other => other,
        }
    }

    /// Records a launch that may have landed behind a block which another thread has just put there.
    #[cold]
    fn adopt(queue: &Queue, arguments: S::Values<'_>) -> Result<()> {
        let bound = S::bind(&arguments);
        queue.adopt_commands(&bound.as_ref().iter().filter_map(Arg::access).collect::<Vec<_>>())
    }

    /// Checks a launch, and returns whether it can take the fast path.
    ///
    /// The list of arguments never leaves this function, so the compiler removes it from a typed
    /// launch.
    #[inline(always)]
    fn check_for_fast_path<const N: usize>(
        &mut self,
        queue: &Queue,
        range: &mut WorkSize<N>,
        arguments: &S::Values<'_>,
    ) -> Result<bool> {
        let arguments = S::bind(arguments);
        self.check_launch(queue, range, arguments.as_ref())?;
        let is_fast = queue.is_fast(arguments.as_ref().iter().filter_map(Arg::access));
        Ok(is_fast && !arguments.as_ref().iter().any(Arg::needs_stand_in))
    }

    /// # Safety
    ///
    /// As for [`launch`](Self::launch), which has been checked.
    #[cold]
    unsafe fn launch_slowly<const N: usize>(
        &mut self,
        queue: &Queue,
        range: WorkSize<N>,
        arguments: S::Values<'_>,
    ) -> Result<()> {
        // SAFETY: the caller's promise is the same.
        unsafe { self.run_tracked(queue, range, S::bind(&arguments).as_ref()) }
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
        let (mut range, bound) = (range.into(), S::bind(&arguments));
        self.check_launch(queue, &mut range, bound.as_ref())?;
        // SAFETY: the caller's promise is the same.
        unsafe { self.start_tracked(queue, range, bound.as_ref()) }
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
        let pointers: Arc<[_]> = pointers.iter().copied().map(Shared).collect();
        // SAFETY: the caller vouches for the pointers, and `&mut self` keeps other threads away.
        unsafe { self.set_reached_svm(&pointers)? };
        self.reached_svm = Some(pointers);
        Ok(())
    }

    /// Checks what can be checked without the driver, and fills in a required work-group size.
    #[inline(always)]
    pub(crate) fn check_launch<const N: usize>(
        &mut self,
        queue: &Queue,
        range: &mut WorkSize<N>,
        arguments: &[Arg<'_>],
    ) -> Result<()> {
        queue.context().check_same(self.context(), || format!("the kernel `{}`", self.name))?;
        range.check()?;
        if S::IS_DYNAMIC {
            self.check_parameters(arguments.iter().map(|argument| argument.parameter))?;
        }
        if arguments.iter().any(Arg::writes_buffer_image)
            && queue.context().quirks().cannot_write_buffer_images
        {
            let feature = "writes to an `image1d_buffer_t` in a kernel";
            return Err(Error::unsupported(queue.device(), feature, "PoCL 7 or later"));
        }
        let local_bytes = arguments.iter().map(Arg::local_bytes).fold(0, usize::saturating_add);
        if local_bytes > 0 || !self.limits.are_slack {
            range.local = self.limits.apply(self, queue.device(), *range, local_bytes)?;
        }
        Ok(())
    }

    /// Says which launch a driver has refused, and which rule it broke.
    #[cold]
    pub(crate) fn explain<const N: usize>(
        &self,
        device: &Device,
        range: &WorkSize<N>,
        error: Error,
    ) -> Error {
        self.limits.explain(self, device, range, error)
    }

    /// Returns an error for the first argument that belongs to another context.
    pub(crate) fn check_contexts(&self, arguments: &[Arg<'_>]) -> Result<()> {
        let uses = (0..).zip(arguments).filter_map(|(index, it)| Some((index, it.access()?)));
        uses.into_iter().try_for_each(|(index, it)| {
            self.context().check_same(&it.tracker.context, || describe(self, index))
        })
    }

    /// # Safety
    ///
    /// The arguments suit the kernel and are of its context, and no other thread uses it.
    #[inline(always)]
    pub(crate) unsafe fn set_arguments(&self, arguments: &S::Values<'_>) -> Result<()> {
        S::each(
            arguments,
            #[inline(always)]
            // SAFETY: the caller's promise is the same.
            |index, argument| unsafe { argument.value().set(self, index) },
        )
    }

    /// # Safety
    ///
    /// As for [`launch`](Self::launch), and the memory is of the kernel's context.
    #[inline(always)]
    unsafe fn set_and_enqueue<const N: usize>(
        &self,
        queue: &Queue,
        command: Command,
        range: &WorkSize<N>,
        arguments: &S::Values<'_>,
    ) -> Result<()> {
        // Drivers before OpenCL 2.1 refuse an empty range.
        if range.is_empty() {
            return command.nothing();
        }
        // SAFETY: the caller's promise is the same.
        let queued = unsafe {
            self.set_arguments(arguments)?;
            self.enqueue(command, range)
        };
        queued.map_err(|error| self.explain(queue.device(), range, error))
    }
}

/// Once an argument has been an SVM pointer, NVIDIA's driver refuses every launch of that kernel
/// object in which the argument is a memory object or null. Every launch sets all its arguments, so
/// this status has no other cause.
fn needs_new_object(error: &Error) -> bool {
    error.status() == Some(Status::INVALID_KERNEL_ARGS)
}

impl UntypedKernel {
    /// Sets `values` and queues the launch, on a new kernel object if the driver needs one.
    ///
    /// # Safety
    ///
    /// As for [`Kernel::launch`] and [`Kernel::reach_svm`]. The memory is of the kernel's context,
    /// and no other thread uses the kernel.
    pub(super) unsafe fn enqueue_with<'a, const N: usize>(
        &self,
        command: Command,
        range: &WorkSize<N>,
        values: impl Iterator<Item = Value<'a>> + Clone,
        reached_svm: Option<&[Shared<*mut c_void>]>,
    ) -> Result<()> {
        // SAFETY: the caller's promise is the same, for any object of this function.
        let enqueue = |kernel: &Self| unsafe {
            reached_svm.map_or(Ok(()), |pointers| kernel.set_reached_svm(pointers))?;
            kernel.set_values(values.clone())?;
            kernel.enqueue(command, range)
        };
        match range.is_empty() {
            true => command.nothing(),
            false => enqueue(self).or_else(|error| match needs_new_object(&error) {
                true => enqueue(&self.program.create_kernel(&self.name)?),
                false => Err(error),
            }),
        }
    }

    /// # Safety
    ///
    /// As for [`Kernel::launch`]; the arguments have been set, and the range is not empty.
    #[inline(always)]
    unsafe fn enqueue<const N: usize>(&self, command: Command, range: &WorkSize<N>) -> Result<()> {
        let [offset, global, local] = range.parts();
        // SAFETY: each array has `N` elements, and the caller vouches for the rest.
        unsafe {
            enqueue!(
                command,
                clEnqueueNDRangeKernel(self.as_raw(), N as u32, offset, global, local)
            )
        }
    }

    /// # Safety
    ///
    /// As for [`Kernel::reach_svm`], and no other thread uses the kernel.
    pub(super) unsafe fn set_reached_svm(&self, pointers: &[Shared<*mut c_void>]) -> Result<()> {
        let (key, size) = (cl_raw::CL_KERNEL_EXEC_INFO_SVM_PTRS, size_of_val(pointers));
        let (core, pointers) = (self.handle.core(), arguments::slice(pointers));
        // SAFETY: the caller's promise is the same, and `Shared` is laid out as its pointer.
        unsafe { call!(core, clSetKernelExecInfo(self.as_raw(), key, size, pointers.cast())) }
            .map_err(|error| error.about(format_args!("`{}`", self.name)))
    }
}
