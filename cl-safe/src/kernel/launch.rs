//! Launches kernels.

use std::ffi::c_void;

use super::argument::{Arg, describe};
use super::{Kernel, Signature, WorkSize};
use crate::call::call;
use crate::queue::{Command, Use, enqueue};
use crate::{Error, Event, Queue, Result};

impl<S: Signature> Kernel<S> {
    /// Queues the kernel to run once for each work item of `range`, and returns at once.
    ///
    /// An empty range does nothing.
    ///
    /// # Safety
    ///
    /// - The kernel has no undefined behaviour for these arguments and this range: it stays inside
    ///   its buffers, its work items do not race, and it writes to nothing that is given with `&`.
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
        let range = range.into();
        if !self.is_ready(queue, &range, &arguments)? {
            // SAFETY: the caller's promise is the same.
            return unsafe { self.launch_slowly(queue, range, arguments) };
        }
        queue.run_plainly(
            #[inline(always)]
            // SAFETY: the caller's promise is the same, and current memory is of the queue's context.
            |command| unsafe { self.enqueue(command, &range, &arguments) },
        )
    }

    /// Checks a launch, and gives whether it has nothing to wait for or to remember.
    ///
    /// Nothing here lets the arguments' list out, so none of it is left in a typed launch.
    #[inline(always)]
    fn is_ready<const N: usize>(
        &mut self,
        queue: &Queue,
        range: &WorkSize<N>,
        arguments: &S::Values<'_>,
    ) -> Result<bool> {
        let arguments = S::bind(arguments);
        self.check_launch(queue, range, arguments.as_ref())?;
        let mut uses = arguments.as_ref().iter().filter_map(Arg::usage);
        Ok(queue.is_plain() && uses.all(|it| it.is_current(queue.line())))
    }

    /// # Safety
    ///
    /// As for [`launch`](Self::launch), which has been checked.
    #[cold]
    unsafe fn launch_slowly<const N: usize>(
        &self,
        queue: &Queue,
        range: WorkSize<N>,
        arguments: S::Values<'_>,
    ) -> Result<()> {
        let bound = S::bind(&arguments);
        // SAFETY: the caller's promise is the same, and `run` has checked the memory's context.
        let enqueue = |command| unsafe { self.enqueue(command, &range, &arguments) };
        let launched = queue.run(&self.name, &uses_of(bound.as_ref()), enqueue);
        launched.map_err(|error| self.blame(bound.as_ref(), error))
    }

    /// Like [`launch`](Self::launch), and gives the kernel's event.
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
        let (range, bound) = (range.into(), S::bind(&arguments));
        self.check_launch(queue, &range, bound.as_ref())?;
        // SAFETY: as in `launch_slowly`.
        let enqueue = |command| unsafe { self.enqueue(command, &range, &arguments) };
        let started = queue.start(&self.name, &uses_of(bound.as_ref()), enqueue);
        started.map_err(|error| self.blame(bound.as_ref(), error))
    }

    /// Names SVM that the kernel reaches through pointers in its other memory, for every later launch.
    ///
    /// # Safety
    ///
    /// Each pointer is into SVM of the kernel's context. Launches do not count as uses of it, so
    /// until they have ended it stays allocated and unmapped, and no other command touches it.
    #[doc(alias = "clSetKernelExecInfo")]
    pub unsafe fn reach_svm(&mut self, pointers: &[*mut c_void]) -> Result<()> {
        let (key, size) = (cl_raw::CL_KERNEL_EXEC_INFO_SVM_PTRS, size_of_val(pointers));
        let (core, pointers) = (self.handle.core(), crate::ext::arguments::slice(pointers));
        // SAFETY: the caller vouches for the pointers, and `&mut self` keeps other threads away.
        unsafe { call!(core, clSetKernelExecInfo(self.as_raw(), key, size, pointers.cast())) }
            .map_err(|error| error.about(format_args!("`{}`", self.name)))
    }

    #[inline(always)]
    pub(crate) fn check_launch<const N: usize>(
        &mut self,
        queue: &Queue,
        range: &WorkSize<N>,
        arguments: &[Arg<'_>],
    ) -> Result<()> {
        queue.context().check_same(self.context(), || format!("the kernel `{}`", self.name))?;
        range.check()?;
        if S::PARAMETERS.is_none() {
            self.check_parameters(arguments.iter().map(|argument| argument.parameter))?;
        }
        // PoCL aborts the process where other drivers refuse too much local memory.
        match arguments.iter().map(Arg::local_bytes).fold(0, usize::saturating_add) {
            0 => Ok(()),
            bytes => self.check_local_memory(queue, bytes),
        }
    }

    fn check_local_memory(&self, queue: &Queue, bytes: usize) -> Result<()> {
        let device = queue.device();
        match self.local_room.iter().find(|(known, room)| known == device && bytes as u64 > *room) {
            None => Ok(()),
            Some((_, room)) => Err(Error::invalid(format!(
                "`{}` was given {bytes} bytes of local memory, and {device} has {room} for it",
                self.name
            ))),
        }
    }

    /// An error for the first argument of another context, if there is one.
    pub(crate) fn check_contexts(&self, arguments: &[Arg<'_>]) -> Result<()> {
        let uses = (0..).zip(arguments).filter_map(|(index, it)| Some((index, it.usage()?)));
        uses.into_iter().try_for_each(|(index, it)| {
            self.context().check_same(it.context(), || describe(self, index))
        })
    }

    /// The queue knows only that some memory is foreign, not which argument it is.
    #[cold]
    fn blame(&self, arguments: &[Arg<'_>], error: Error) -> Error {
        self.check_contexts(arguments).err().unwrap_or(error)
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
            |index, argument| unsafe { argument.set(self, index) },
        )
    }

    /// # Safety
    ///
    /// As for [`launch`](Self::launch) and [`set_arguments`](Self::set_arguments).
    #[inline(always)]
    unsafe fn enqueue<const N: usize>(
        &self,
        command: Command,
        range: &WorkSize<N>,
        arguments: &S::Values<'_>,
    ) -> Result<()> {
        // Drivers before OpenCL 2.1 refuse an empty range.
        if range.is_empty() {
            return command.nothing();
        }
        let [offset, global, local] = range.parts();
        // SAFETY: each array has `N` elements, and the caller vouches for the rest.
        let queued = unsafe {
            self.set_arguments(arguments)?;
            enqueue!(
                command,
                clEnqueueNDRangeKernel(self.as_raw(), N as u32, offset, global, local)
            )
        };
        queued.map_err(|error| error.about(format_args!("`{}` over {range}", self.name)))
    }
}

fn uses_of<'a>(arguments: &[Arg<'a>]) -> Vec<Use<'a>> {
    arguments.iter().filter_map(Arg::usage).collect()
}
