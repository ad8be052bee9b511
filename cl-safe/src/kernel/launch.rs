//! Launches kernels.

use std::ptr::null_mut;

use cl_raw::cl_event;

use super::{Kernel, Signature, WorkSize};
use crate::call::{call, counted};
use crate::{Device, Error, Event, Queue, Result};

impl<S: Signature> Kernel<S> {
    /// Queues the kernel to run once for each work item of `range`, and returns at once.
    ///
    /// An empty range does nothing.
    ///
    /// # Safety
    ///
    /// - The kernel has no undefined behaviour for these arguments and this range: it stays inside
    ///   its buffers, and writes to none that is given as `&Buffer`.
    /// - Until it ends, no other queue uses a buffer that it writes, or writes one that it reads.
    /// - Any type that [`Program::kernel`](crate::Program::kernel) took on trust is the right one.
    #[doc(alias("clEnqueueNDRangeKernel", "clSetKernelArg"))]
    #[inline]
    pub unsafe fn launch<const N: usize>(
        &mut self,
        queue: &Queue,
        range: impl Into<WorkSize<N>>,
        arguments: S::Values<'_>,
    ) -> Result<()> {
        // SAFETY: the caller's promise is the same.
        unsafe { self.enqueue(queue, &range.into(), arguments, &[], None) }
    }

    /// Like [`launch`](Self::launch), but starts after the events in `after`, and gives an event.
    ///
    /// # Safety
    ///
    /// As for [`launch`](Self::launch).
    pub unsafe fn launch_after<const N: usize>(
        &mut self,
        queue: &Queue,
        range: impl Into<WorkSize<N>>,
        arguments: S::Values<'_>,
        after: &[&Event],
    ) -> Result<Event> {
        for event in after {
            queue.context().check_same(event.context(), || "an event to wait for".to_owned())?;
            event.flush_unless_on(queue)?;
        }
        let after: Vec<_> = after.iter().map(|event| event.as_raw()).collect();
        let mut event = null_mut();
        // SAFETY: the caller vouches for the launch, whose event is a new reference.
        unsafe {
            self.enqueue(queue, &range.into(), arguments, &after, Some(&mut event))?;
            Event::new(queue, "clEnqueueNDRangeKernel", event)
        }
    }

    /// PoCL aborts the process where other drivers refuse the launch.
    #[inline]
    fn check_local_memory(&self, bytes: usize, device: &Device) -> Result<()> {
        match self.local_room.iter().find(|(known, room)| known == device && bytes as u64 > *room) {
            None => Ok(()),
            Some((_, room)) => Err(Error::invalid(format!(
                "`{}` was given {bytes} bytes of local memory, and {device} has {room} for it",
                self.name
            ))),
        }
    }

    /// # Safety
    ///
    /// As for [`launch`](Self::launch), and `after` are live events of the queue's context.
    #[inline]
    unsafe fn enqueue<const N: usize>(
        &mut self,
        queue: &Queue,
        range: &WorkSize<N>,
        arguments: S::Values<'_>,
        after: &[cl_event],
        event: Option<&mut cl_event>,
    ) -> Result<()> {
        let kernel = &self.kernel;
        queue.context().check_same(kernel.context(), || format!("the kernel `{}`", kernel.name))?;
        range.check()?;
        self.check_local_memory(S::local_bytes(&arguments), queue.device())?;
        let (core, (count, after)) = (queue.core(), counted(after)?);
        let (event, [offset, local]) =
            (event.map_or(null_mut(), std::ptr::from_mut), range.optional_parts());
        // SAFETY: `&mut self` keeps other threads from the kernel, each array has `N` elements,
        // and the caller vouches for the rest.
        let queued = unsafe {
            S::set(arguments, kernel)?;
            match (range.is_empty(), event.is_null()) {
                (false, _) => call!(
                    core,
                    clEnqueueNDRangeKernel(
                        queue.as_raw(),
                        kernel.as_raw(),
                        N as u32,
                        offset,
                        range.global.as_ptr(),
                        local,
                        count,
                        after,
                        event
                    )
                ),
                // Drivers before OpenCL 2.1 refuse an empty range.
                (true, false) => {
                    call!(core, clEnqueueMarkerWithWaitList(queue.as_raw(), count, after, event))
                }
                (true, true) => Ok(()),
            }
        };
        queued.map_err(|error| error.about(format_args!("`{}` over {range}", kernel.name)))
    }
}
