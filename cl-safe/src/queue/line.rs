//! The driver's queue, as events and memory remember it.

use std::ptr::{null, null_mut};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};

use cl_raw::values::CommandQueueProperties as Properties;
use cl_raw::{CL_QUEUE_DEVICE, CL_QUEUE_PROPERTIES, Core, cl_command_queue, cl_device_id};

use super::Command;
use crate::call::{call, non_null};
use crate::handle::Owned;
use crate::info::{self, object::Owner, object::source};
use crate::{Context, Device, ErrorKind, Event, Ownership, Result};

/// A queue's handle and settings. Unlike a [`Queue`](crate::Queue), it never waits when dropped.
pub(crate) struct Line {
    handle: Owned<cl_command_queue>,
    pub(crate) context: Context,
    pub(crate) device: Device,
    pub(super) properties: Properties,
    /// Even, and no other line's, ever.
    pub(crate) token: usize,
    /// Whether its commands have ended, and no more can come.
    is_drained: AtomicBool,
    /// `BUSY`, `IDLE`, or the number of the wait that will make it idle if no command comes first.
    activity: AtomicUsize,
    waits: AtomicUsize,
}

const BUSY: usize = 0;
const IDLE: usize = 1;

impl Line {
    pub(super) fn new(
        handle: Owned<cl_command_queue>,
        context: &Context,
        device: &Device,
        properties: Properties,
    ) -> Self {
        static NEXT: AtomicUsize = AtomicUsize::new(2);
        Self {
            handle,
            context: context.clone(),
            device: device.clone(),
            properties,
            token: NEXT.fetch_add(2, Ordering::Relaxed),
            is_drained: AtomicBool::new(false),
            activity: AtomicUsize::new(BUSY),
            waits: AtomicUsize::new(IDLE + 1),
        }
    }

    /// # Safety
    ///
    /// `raw` is a live queue of `context`; if it is `Owned`, the caller gives up a reference.
    pub(crate) unsafe fn from_raw(
        context: &Context,
        raw: cl_command_queue,
        ownership: Ownership,
    ) -> Result<Arc<Self>> {
        // SAFETY: the caller's promise is the same.
        let handle = unsafe { ownership.take(context.core(), raw)? };
        let mut line = Self::new(handle, context, &context.devices()[0], Properties::empty());
        let device: cl_device_id = info::read(&line, CL_QUEUE_DEVICE)?;
        let device = context.devices().iter().find(|known| known.as_raw() == device);
        let foreign = || ErrorKind::OtherContext { what: "the queue".to_owned() };
        line.device = device.ok_or_else(foreign)?.clone();
        line.properties = info::read(&line, CL_QUEUE_PROPERTIES)?;
        Ok(Arc::new(line))
    }

    pub(crate) fn is_in_order(&self) -> bool {
        !self.properties.contains(Properties::OUT_OF_ORDER_EXEC_MODE_ENABLE)
    }

    pub(crate) fn is_on_device(&self) -> bool {
        self.properties.contains(Properties::ON_DEVICE)
    }

    pub(crate) fn is_drained(&self) -> bool {
        self.is_drained.load(Ordering::Acquire)
    }

    pub(crate) fn flush(&self) -> Result<()> {
        // SAFETY: the queue is live.
        unsafe { call!(self.core(), clFlush(self.raw())) }
    }

    pub(crate) fn finish(&self) -> Result<()> {
        let wait = self.waits.fetch_add(1, Ordering::Relaxed).max(IDLE + 1);
        self.activity.swap(wait, Ordering::AcqRel);
        // SAFETY: the queue is live.
        unsafe { call!(self.core(), clFinish(self.raw()))? };
        _ = self.activity.compare_exchange(wait, IDLE, Ordering::AcqRel, Ordering::Relaxed);
        Ok(())
    }

    /// Whether every command that was queued without an event is known to have ended.
    pub(crate) fn is_idle(&self) -> bool {
        self.activity.load(Ordering::Acquire) == IDLE
    }

    /// To be called after such a command has been queued.
    #[inline]
    pub(super) fn note_command(&self) {
        self.activity.store(BUSY, Ordering::Release);
    }

    /// Waits for the last commands that there will be.
    pub(super) fn drain(&self) -> Result<()> {
        self.finish().inspect(|()| self.is_drained.store(true, Ordering::Release))
    }

    /// An event for the end of every command so far.
    pub(crate) fn marker(self: &Arc<Self>) -> Result<Event> {
        self.with_event("clEnqueueMarkerWithWaitList", self.command(), Command::marker)
    }

    /// A command that waits for nothing, and gives no event.
    #[inline]
    pub(crate) fn command(&self) -> Command {
        Command { core: self.core(), queue: self.raw(), count: 0, after: null(), event: null_mut() }
    }

    /// Has `enqueue` make an event. After an error, its command is not running.
    pub(crate) fn with_event(
        self: &Arc<Self>,
        function: &'static str,
        command: Command,
        enqueue: impl FnOnce(Command) -> Result<()>,
    ) -> Result<Event> {
        let mut raw = null_mut();
        enqueue(Command { event: &raw mut raw, ..command })?;
        let raw = non_null(function, raw).inspect_err(|_| drop(self.finish()))?;
        // SAFETY: the command has just made this reference.
        let handle = unsafe { Owned::new(self.core(), raw) };
        let event = Event::new(handle, &self.context, Some(self.clone()));
        self.context.hold(&event);
        Ok(event)
    }

    #[inline]
    pub(crate) fn raw(&self) -> cl_command_queue {
        self.handle.raw()
    }

    #[inline]
    pub(crate) fn core(&self) -> &'static Core {
        self.handle.core()
    }
}

source!(Line, QUEUE, |it| it.core(), clGetCommandQueueInfo(it.raw()), Owner::Nothing);
