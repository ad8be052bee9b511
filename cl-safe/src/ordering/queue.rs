//! A driver's queue, as events and allocations remember it.

use std::mem;
use std::sync::Arc;

use cl_raw::values::CommandQueueProperties as Properties;
use cl_raw::{CL_QUEUE_DEVICE, CL_QUEUE_PROPERTIES, Core, Status, cl_command_queue, cl_device_id};

use super::activity::{Activity, Wait};
use super::backlog::Backlog;
use super::claims::{Claimable, Claims};
use super::command::Command;
use super::fast_access::QueueId;
use super::route::Routing;
use super::sync::{AtomicBool, AtomicUsize, Mutex, Ordering, lock};
use super::waiting::Waiting;
use crate::discovery::context::Context;
use crate::discovery::device::Device;
use crate::foundation::arguments::answer;
use crate::foundation::call::retry;
use crate::foundation::error::{Error, ErrorKind, Result};
use crate::foundation::handle::{Owned, Ownership};
use crate::foundation::quirks::Quirks;

/// An error lists at most this many kernels that may have caused it.
const MOST_NAMES: usize = 8;

/// A queue's handle and settings. Unlike a [`Queue`](crate::Queue), it never waits when dropped.
pub(crate) struct QueueHandle {
    handle: Owned<cl_command_queue>,
    pub(crate) context: Context,
    pub(crate) device: Device,
    pub(crate) properties: Properties,
    quirks: &'static Quirks,
    pub(crate) waiting: Waiting,
    pub(super) id: QueueId,
    pub(super) claims: Claims,
    commands: Activity,
    /// Counts only the commands that have a wait list.
    waiting_commands: Activity,
    /// The kernels without events that have been launched since the queue was last idle.
    launched: Mutex<Vec<Arc<str>>>,
    /// The address of the last kernel's name, so that a loop of one kernel need not lock
    /// `launched`.
    last_launched: AtomicUsize,
    pub(super) backlog: Mutex<Backlog>,
    is_closed: AtomicBool,
    pub(super) routing: Routing,
}

impl QueueHandle {
    pub(crate) fn new(
        handle: Owned<cl_command_queue>,
        context: &Context,
        device: &Device,
        properties: Properties,
        waiting: Waiting,
    ) -> Arc<Self> {
        device.prepare_for_commands();
        let is_out_of_order = properties.contains(Properties::OUT_OF_ORDER_EXEC_MODE_ENABLE);
        Arc::new(Self {
            handle,
            context: context.clone(),
            device: device.clone(),
            properties,
            waiting,
            quirks: context.quirks(),
            id: QueueId::new(),
            claims: Claims::none(),
            commands: Activity::idle(),
            waiting_commands: Activity::idle(),
            launched: Mutex::default(),
            last_launched: AtomicUsize::new(0),
            backlog: Mutex::default(),
            is_closed: AtomicBool::new(false),
            routing: Routing::direct(is_out_of_order && context.quirks().markers_race),
        })
    }

    /// # Safety
    ///
    /// `raw` is a live queue of `context`; if it is `Owned`, the caller gives up a reference.
    #[inline]
    pub(crate) unsafe fn from_raw(
        context: &Context,
        raw: cl_command_queue,
        ownership: Ownership,
    ) -> Result<Arc<Self>> {
        let (core, function) = (context.core(), "clGetCommandQueueInfo");
        // SAFETY: the caller vouches that `raw` is a live queue of `context`, and gives up a
        // reference if it is `Owned`.
        let handle = unsafe { ownership.take(core, raw)? };
        // SAFETY: the queue is live, and `answer` gives a buffer of the size that it says.
        let ask =
            |key| move |n, to, got| unsafe { core.clGetCommandQueueInfo(raw, key, n, to, got) };
        let device: cl_device_id = answer(function, CL_QUEUE_DEVICE, ask(CL_QUEUE_DEVICE))?;
        let device = context.devices().iter().find(|known| known.as_raw() == device);
        let device =
            device.ok_or_else(|| ErrorKind::OtherContext { what: "the queue".to_owned() })?;
        let properties = answer(function, CL_QUEUE_PROPERTIES, ask(CL_QUEUE_PROPERTIES))?;
        Ok(Self::new(handle, context, device, properties, Waiting::new(context.quirks(), false)))
    }

    #[inline]
    pub(crate) fn raw(&self) -> cl_command_queue {
        self.handle.raw()
    }

    #[inline]
    pub(crate) fn core(&self) -> &'static Core {
        self.handle.core()
    }

    /// A command for the driver's own queue, which waits for nothing and gives no event. It is not
    /// ordered or recorded, and may be queued behind a [block](super::route).
    #[inline]
    pub(crate) fn command(&self) -> Command {
        Command::on(&self.handle, self.quirks, self.waiting)
    }

    #[inline]
    pub(crate) fn is_in_order(&self) -> bool {
        !self.properties.contains(Properties::OUT_OF_ORDER_EXEC_MODE_ENABLE)
    }

    pub(crate) fn is_profiling(&self) -> bool {
        self.properties.contains(Properties::PROFILING_ENABLE)
    }

    pub(crate) fn is_on_device(&self) -> bool {
        self.properties.contains(Properties::ON_DEVICE)
    }

    /// Whether all the queue's commands are known to have ended.
    pub(crate) fn is_idle(&self) -> bool {
        self.commands.is_idle()
    }

    /// Whether the queue is idle and can be given no more commands.
    pub(super) fn is_closed(&self) -> bool {
        self.is_closed.load(Ordering::Acquire)
    }

    /// Whether the end of one of the queue's commands proves that all the earlier ones have ended.
    ///
    /// A command with a wait list may fail before its turn, and some drivers then let later
    /// commands overtake the ones that it was queued behind.
    pub(super) fn is_strictly_ordered(&self) -> bool {
        self.is_in_order() && self.waiting_commands.is_idle()
    }

    /// Notes a command that the driver has taken.
    #[inline]
    pub(super) fn note_command(&self) {
        self.commands.note();
    }

    /// Notes that a command has a wait list.
    pub(super) fn note_wait_list(&self) {
        self.waiting_commands.note();
    }

    /// Call this before giving a command that will be waited for and not [noted](Self::note_command).
    /// On a strictly ordered queue, the end of that command means that the queue is idle.
    pub(super) fn begin_last_command(&self) -> Option<Wait> {
        let would_tell = !self.is_idle() && self.is_strictly_ordered() && !self.claims.any();
        would_tell.then(|| self.commands.begin_wait())
    }

    /// Marks the queue idle after a [last command](Self::begin_last_command) or a finish has
    /// succeeded.
    pub(super) fn end_last_command(&self, wait: Option<Wait>) {
        if wait.is_some_and(|wait| self.commands.end_wait(wait)) {
            lock(&self.launched).clear();
            self.last_launched.store(0, Ordering::Relaxed);
            *lock(&self.backlog) = Backlog::default();
        }
    }

    /// Remembers a launch that has no event to report its failure.
    #[inline]
    pub(super) fn note_launch(&self, kernel: &Arc<str>) {
        let address = Arc::as_ptr(kernel).addr();
        if self.last_launched.load(Ordering::Relaxed) == address {
            return;
        }
        let mut launched = lock(&self.launched);
        self.last_launched.store(address, Ordering::Relaxed);
        if launched.len() < MOST_NAMES && !launched.contains(kernel) {
            launched.push(kernel.clone());
        }
    }

    /// Attributes the error of a wait to the [noted](Self::note_launch) kernels, if the status is
    /// one with which NVIDIA's driver reports a fault on the device.
    #[cold]
    pub(crate) fn blame_launches(&self, error: Error) -> Error {
        const ILLEGAL_ADDRESS: Status = Status::from_raw(-9999);
        let (mut launched, status) = (lock(&self.launched), error.status());
        match status.filter(|_| !launched.is_empty()) {
            Some(
                status @ (Status::OUT_OF_RESOURCES
                | Status::INVALID_COMMAND_QUEUE
                | ILLEGAL_ADDRESS),
            ) => {
                let more = if launched.len() == MOST_NAMES { " or a later kernel" } else { "" };
                Error::failed_command(status)
                    .of_command(mem::take(&mut *launched).join(" or ") + more)
            }
            _ => error,
        }
    }

    pub(crate) fn flush(&self) -> Result<()> {
        self.route().command.flush()
    }

    pub(super) fn start_running(&self) -> Result<()> {
        // Without a claim there is no block, and the bypass has been finished.
        if self.claims.any() {
            self.route().command.start_running()
        } else {
            self.command().start_running()
        }
    }

    /// Waits for the commands that the driver has. Unlike a marker, this is reliable after a
    /// failure.
    pub(super) fn finish(&self) -> Result<()> {
        // If this crate has no commands on the queue, `clFinish` is quicker than polling a marker.
        let is_brief = self.waiting == Waiting::Sleeping && self.is_idle();
        let waiting = if is_brief { Waiting::InDriver } else { self.waiting };
        let waits = (self.commands.begin_wait(), self.waiting_commands.begin_wait());
        self.finish_route(waiting)?;
        self.waiting_commands.end_wait(waits.1);
        self.end_last_command(Some(waits.0));
        Ok(())
    }

    /// Waits for the queue's last commands, and marks it closed.
    pub(super) fn close(&self) {
        match if self.is_idle() { self.finish() } else { retry(|| self.finish()) } {
            Ok(()) => self.is_closed.store(true, Ordering::Release),
            Err(error) => log::warn!("a queue's last commands did not finish: {error}"),
        }
    }
}

impl Claimable for QueueHandle {
    fn claims(&self) -> &Claims {
        &self.claims
    }
}
