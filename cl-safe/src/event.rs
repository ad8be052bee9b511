//! Events.

use std::sync::Arc;

use cl_raw::cl_event;
use cl_raw::info::{Family, ReadError, ask, families};

use crate::call::{call, non_null};
use crate::handle::{Owned, identity};
use crate::info::object::{Owner, Source, object};
use crate::{Context, Queue, Result};

/// The progress of one command.
#[doc(alias = "cl_event")]
#[derive(Clone)]
pub struct Event(Arc<Inner>);

struct Inner {
    handle: Owned<cl_event>,
    queue: Queue,
}

/// The times of an [`Event`], in nanoseconds of its device's clock.
#[derive(Clone, Copy, Debug)]
pub struct ProfilingInfo<'a>(&'a Event);

impl Event {
    /// # Safety
    ///
    /// `raw` is null, or the event that `function` has just made on `queue`.
    pub(crate) unsafe fn new(queue: &Queue, function: &'static str, raw: cl_event) -> Result<Self> {
        // SAFETY: the caller gives up the new reference.
        let handle = unsafe { Owned::new(queue.core(), non_null(function, raw)?) };
        Ok(Self(Arc::new(Inner { handle, queue: queue.clone() })))
    }

    /// Waits until the command has ended; an error if it has failed.
    #[doc(alias = "clWaitForEvents")]
    pub fn wait(&self) -> Result<()> {
        // SAFETY: the list is one live event.
        unsafe { call!(self.0.handle.core(), clWaitForEvents(1, &self.as_raw())) }
    }

    /// A command of another queue would wait for ever for one that was never sent to the device.
    pub(crate) fn flush_unless_on(&self, queue: &Queue) -> Result<()> {
        if self.0.queue == *queue { Ok(()) } else { self.0.queue.flush() }
    }

    /// When the command was queued, started and ended, if its queue has
    /// [`profiling`](crate::QueueOptions::profiling) on.
    #[doc(alias = "clGetEventProfilingInfo")]
    pub fn profiling(&self) -> ProfilingInfo<'_> {
        ProfilingInfo(self)
    }

    /// The context that it belongs to.
    pub fn context(&self) -> &Context {
        self.0.queue.context()
    }

    /// The raw handle, which is valid while `self` is.
    #[inline]
    pub fn as_raw(&self) -> cl_event {
        self.0.handle.raw()
    }
}

impl Source for Event {
    fn family() -> &'static Family {
        &families::EVENT
    }

    fn ask(&self, key: u32, buffer: &mut [u8], size: &mut usize) -> Result<(), ReadError> {
        let core = self.0.handle.core();
        // SAFETY: the event is live, and `ask` gives a buffer of the size that it says.
        ask(buffer, size, |n, to, got| unsafe {
            core.clGetEventInfo(self.as_raw(), key, n, to, got)
        })
    }

    fn owner(&self) -> Owner<'_> {
        Owner::Queue(&self.0.queue)
    }
}

impl Source for ProfilingInfo<'_> {
    fn family() -> &'static Family {
        &families::PROFILING
    }

    fn ask(&self, key: u32, buffer: &mut [u8], size: &mut usize) -> Result<(), ReadError> {
        let (core, event) = (self.0.context().core(), self.0.as_raw());
        // SAFETY: the event is live, and `ask` gives a buffer of the size that it says.
        ask(buffer, size, |n, to, got| unsafe {
            core.clGetEventProfilingInfo(event, key, n, to, got)
        })
    }

    fn owner(&self) -> Owner<'_> {
        self.0.owner()
    }
}

object!(Event, ProfilingInfo<'_>);
identity!(Event);
