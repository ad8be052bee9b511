//! Commands that are recorded once and replayed, from `cl_khr_command_buffer`.

use std::collections::HashMap;
use std::fmt;
use std::ptr::{null, null_mut};
use std::sync::Arc;

use cl_raw::ext::KhrCommandBuffer;
use cl_raw::values::CommandType;
use cl_raw::{cl_command_buffer_khr, cl_sync_point_khr};

use crate::discovery::keys::object::{Owner, object};
use crate::foundation::arguments;
use crate::foundation::call::{call, create};
use crate::foundation::error::{Error, Result};
use crate::foundation::handle::{Ownership, SendPtr, identity};
use crate::objects::event::Event;
use crate::objects::kernel::{Arg, Kernel, Signature, WorkSize};
use crate::objects::queue::Queue;
use crate::ordering::{Access, AccessTracker, Command, Label, Mode};

/// A sequence of commands that is recorded once, and can then be run again with a single call.
///
/// [`Queue::record_commands`] creates one, and [`replay`](Self::replay) runs it. The extension is
/// provisional, so it works only with drivers whose revision has the same signatures as the
/// bindings.
#[doc(alias = "cl_command_buffer_khr")]
pub struct CommandBuffer {
    raw: SendPtr<cl_command_buffer_khr>,
    pub(super) table: KhrCommandBuffer,
    pub(super) queue: Queue,
    /// The highest mode in which the commands use each allocation, by the allocation's ID.
    uses: HashMap<u64, Mode>,
    last_replay: Option<Event>,
    /// Keeps the driver's command buffer alive while a replay is held.
    tracker: Arc<AccessTracker>,
}

/// Records the commands of a [`CommandBuffer`]. They will run one after another.
pub struct CommandRecorder {
    pub(super) commands: CommandBuffer,
    last: Option<cl_sync_point_khr>,
}

/// The arguments that order a command after the previous one. Every `clCommand*KHR` function takes
/// them just before its last argument.
pub(super) type Order = (u32, *const cl_sync_point_khr, *mut cl_sync_point_khr);

impl Queue {
    /// Calls `record`, and returns the commands that it has recorded, to replay on this queue.
    ///
    /// # Errors
    ///
    /// Returns [`MissingExtension`](crate::ErrorKind::MissingExtension) if the device lacks a
    /// matching revision of `cl_khr_command_buffer`, [`Call`](crate::ErrorKind::Call) if the driver
    /// cannot record for this queue, or the error that `record` returns.
    #[doc(alias("clCreateCommandBufferKHR", "clFinalizeCommandBufferKHR"))]
    pub fn record_commands(
        &self,
        record: impl FnOnce(&mut CommandRecorder) -> Result<()>,
    ) -> Result<CommandBuffer> {
        let table: KhrCommandBuffer = self.device().extension()?;
        // SAFETY: the list is one live queue.
        let raw = unsafe { create!(table, clCreateCommandBufferKHR(1, &self.as_raw(), null())) };
        let commands =
            CommandBuffer::new(self, table, raw.map_err(|error| error.about(self.device()))?);
        let mut recorder = CommandRecorder { commands, last: None };
        record(&mut recorder)?;
        let commands = recorder.commands;
        // SAFETY: the command buffer is live, and being recorded.
        unsafe { call!(commands.table, clFinalizeCommandBufferKHR(commands.as_raw()))? };
        Ok(commands)
    }
}

impl CommandRecorder {
    /// Records a launch.
    ///
    /// # Errors
    ///
    /// Returns [`InvalidInput`](crate::ErrorKind::InvalidInput) for a slice of an ordinary buffer
    /// that does not begin at the buffer's start. It also refuses the ranges and arguments that
    /// [`Kernel::launch`] does.
    ///
    /// # Safety
    ///
    /// As for [`Kernel::launch`], at every replay, whatever its memory holds by then.
    #[doc(alias = "clCommandNDRangeKernelKHR")]
    pub unsafe fn launch<S: Signature, const N: usize>(
        &mut self,
        kernel: &mut Kernel<S>,
        range: impl Into<WorkSize<N>>,
        arguments: S::Values<'_>,
    ) -> Result<()> {
        let (mut range, bound) = (range.into().into(), S::bind(&arguments));
        let (kernel, arguments) = (&mut kernel.launcher, bound.as_ref());
        if kernel.check_launch(&self.commands.queue, &mut range, arguments, S::IS_DYNAMIC)? {
            return Err(Error::invalid_input(
                "a recorded launch takes only slices that start where their buffer does",
            ));
        } else if kernel.is_reporting() {
            return Err(Error::invalid_input("a kernel that reports failures cannot be recorded"));
        } else if range.is_empty() {
            return Ok(());
        }
        let (uses, [offset, global, local]) = (kernel.accesses(arguments), range.parts());
        // SAFETY: the arguments have been checked, `&mut` keeps other threads from the kernel, and
        // each array has an element for each dimension. The caller vouches for what the kernel
        // does.
        self.record(uses, |commands, (count, after, point)| unsafe {
            kernel.set_arguments(arguments)?;
            let raw = commands.as_raw();
            call!(
                commands.table,
                clCommandNDRangeKernelKHR(
                    raw,
                    null_mut(),
                    null(),
                    kernel.as_raw(),
                    range.dimensions(),
                    offset,
                    global,
                    local,
                    count,
                    after,
                    point,
                    null_mut()
                )
            )
            .map_err(|error| kernel.explain(commands.queue.device(), &range, error))
        })
    }

    /// Calls `record` to add a command that accesses `uses`, and orders it after the previous
    /// command.
    pub(super) fn record<'a>(
        &mut self,
        uses: impl IntoIterator<Item = Access<'a>>,
        record: impl FnOnce(&CommandBuffer, Order) -> Result<()>,
    ) -> Result<()> {
        for access in uses {
            self.commands
                .queue
                .context()
                .check_same(&access.tracker.context, || "the memory".to_owned())?;
            access.tracker.note_recording();
            let mode = self.commands.uses.entry(access.tracker.id).or_insert(access.mode);
            *mode = access.mode.max(*mode);
        }
        let (after, mut point) = (self.last.as_slice(), 0);
        record(&self.commands, (after.len() as u32, arguments::slice(after), &raw mut point))?;
        self.last = Some(point);
        Ok(())
    }
}

impl CommandBuffer {
    fn new(queue: &Queue, table: KhrCommandBuffer, raw: cl_command_buffer_khr) -> Self {
        Self {
            raw: SendPtr(raw),
            table,
            queue: queue.clone(),
            uses: HashMap::new(),
            last_replay: None,
            tracker: AccessTracker::new(queue.context()),
        }
    }

    /// Wraps a command buffer that other code has created.
    ///
    /// # Errors
    ///
    /// Returns [`MissingExtension`](crate::ErrorKind::MissingExtension) if the queue's device lacks
    /// a matching revision of `cl_khr_command_buffer`.
    ///
    /// # Safety
    ///
    /// `raw` is a live, finalised command buffer of `queue`; if it is `Owned`, the caller gives up
    /// a reference. Each replay is free of undefined behaviour, and is lent all that it uses.
    pub unsafe fn from_raw(
        queue: &Queue,
        raw: cl_command_buffer_khr,
        ownership: Ownership,
    ) -> Result<Self> {
        let table: KhrCommandBuffer = queue.device().extension()?;
        if ownership == Ownership::Borrowed {
            // SAFETY: the caller vouches that `raw` is a live command buffer of `queue`.
            unsafe { call!(table, clRetainCommandBufferKHR(raw))? };
        }
        Ok(Self::new(queue, table, raw))
    }

    /// Waits for the previous replay to end, and then queues the commands again.
    ///
    /// `memory` lists all the memory and samplers that were recorded, in any order. Pass what the
    /// commands write with `&mut`. Borrowing these objects again proves that they are alive and not
    /// mapped.
    ///
    /// # Errors
    ///
    /// Returns [`InvalidInput`](crate::ErrorKind::InvalidInput) if `memory` lacks a recorded
    /// object, or has `&` for one that is written. Returns [`Call`](crate::ErrorKind::Call) if the
    /// driver fails to wait for the previous replay. It can also fail as [any command
    /// can](Queue#how-commands-fail).
    #[doc(alias = "clEnqueueCommandBufferKHR")]
    pub fn replay(&mut self, memory: &[Arg<'_>]) -> Result<Event> {
        let mut uses: Vec<_> = memory.iter().filter_map(Arg::access).collect();
        for lent in &mut uses {
            let recorded = self.uses.get(&lent.tracker.id).copied().unwrap_or(Mode::Read);
            lent.mode = lent.mode.max(recorded.min(Mode::SharedWrite));
        }
        let lent: HashMap<_, _> =
            uses.iter().map(|access| (access.tracker.id, access.mode)).collect();
        if !self.uses.iter().all(|(id, mode)| lent.get(id).is_some_and(|lent| lent >= mode)) {
            let (all, written) =
                (self.uses.len(), self.uses.values().filter(|mode| **mode == Mode::Write).count());
            return Err(Error::invalid_input(format!(
                "a replay has to be given the {all} objects that were recorded, {written} of them with `&mut`"
            )));
        }
        // Before revision 0.9.8, a command buffer cannot be queued while it is pending.
        if let Some(last) = &self.last_replay
            && let Err(error) = last.handle().wait()
            && !matches!(last.handle().outcome(), Ok(Some(_)))
        {
            return Err(error);
        }
        let (table, raw, own) = (self.table.clone(), self.raw, SendPtr(self.queue.as_raw()));
        // SAFETY: the command buffer is not pending, and all the memory that it uses is borrowed.
        // Any queue other than its own is that queue's bypass, which has the same device and
        // properties.
        let replay = move |command: Command| unsafe {
            let Command { mut queue, wait_count, wait_list, event, .. } = command;
            let (count, queues) =
                if queue == own.get() { (0, null_mut()) } else { (1, &raw mut queue) };
            call!(
                table,
                clEnqueueCommandBufferKHR(count, queues, raw.get(), wait_count, wait_list, event)
            )
        };
        uses.push(self.tracker.read());
        let label = Label::Command("command buffer", CommandType::COMMAND_BUFFER_KHR);
        let event = self.queue.start(label, &uses, replay)?;
        Ok(self.last_replay.insert(event).clone())
    }

    /// Returns the raw handle, which is valid while `self` is.
    pub fn as_raw(&self) -> cl_command_buffer_khr {
        self.raw.0
    }
}

impl Drop for CommandBuffer {
    fn drop(&mut self) {
        let (table, raw) = (self.table.clone(), self.raw);
        self.tracker.after_submission(move || {
            // SAFETY: this is the wrapper's own reference, and the driver holds another for each
            // submitted replay.
            if let Err(error) = unsafe { call!(table, clReleaseCommandBufferKHR(raw.get())) } {
                log::warn!("a command buffer may have leaked: {error}");
            }
        });
    }
}

impl fmt::Debug for CommandRecorder {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("CommandRecorder").field(&self.commands).finish()
    }
}

object!(
    CommandBuffer,
    COMMAND_BUFFER_KHR,
    |commands| commands.table,
    clGetCommandBufferInfoKHR(commands.as_raw()),
    Owner::Context(commands.queue.context())
);
identity!(CommandBuffer);
