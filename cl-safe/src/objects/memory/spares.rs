//! Keeps the memory of dropped buffers for a queue's next ones of the same size.
//!
//! A GPU's driver takes about 90 µs to make and free a buffer, and NVIDIA's waits for every kernel
//! before it frees one.

use std::collections::VecDeque;
use std::mem;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, Weak};

use cl_raw::values::CommandType;
use cl_raw::{CL_FALSE, Status, cl_mem};

use super::Memory;
use crate::discovery::context::Context;
use crate::discovery::platform::Platform;
use crate::foundation::error::{ErrorKind, Result};
use crate::foundation::handle::Owned;
use crate::foundation::panics::lock;
use crate::objects::queue::Queue;
use crate::ordering::{
    AccessTracker, Command, EventHandle, LastUses, QueueHandle, Request, enqueue,
};

/// What one queue keeps by default: this, or this share of the device's memory if that is less.
const USUAL_BYTES: u64 = 256 << 20;
const SHARE_OF_DEVICE: u64 = 16;
const MOST_BUFFERS: usize = 64;
/// What all the queues of a process keep together, unless one is told to keep more.
const MOST_IN_PROCESS: usize = 1 << 30;
/// Zeros that nobody may ask for are written only where that takes a GPU a few microseconds.
const LARGEST_ZEROED_AHEAD: usize = 4 << 20;
/// Up to this size, NVIDIA's driver takes a write of zeros in half the time of a fill.
const LARGEST_WRITTEN: usize = 16 << 10;

static BYTES_IN_PROCESS: AtomicUsize = AtomicUsize::new(0);
/// The spares of every queue, since any of them may be in the way of an allocation.
static ALL: Mutex<Vec<Weak<Spares>>> = Mutex::new(Vec::new());

/// One queue's spare memory.
pub(crate) struct Spares {
    platform: Platform,
    limit: usize,
    /// Oldest first.
    buffers: Mutex<VecDeque<Spare>>,
}

struct Spare {
    handle: Owned<cl_mem>,
    tracker: Arc<AccessTracker>,
    commands: Commands,
    size: Counted,
}

/// The commands that may still be using a spare.
enum Commands {
    /// They are all on the queue that keeps it. Nothing marks their end yet, since that costs as
    /// much as a launch and the queue may well be idle before the spare is wanted.
    Unmarked,
    Marked(LastUses),
    /// The last of them writes zeros, and has this event.
    Zeroing(EventHandle),
}

/// Bytes that count toward the process's limit while this lives.
struct Counted(usize);

/// The way back to the queue that made a memory object, and that object's size.
pub(super) struct Home {
    spares: Weak<Spares>,
    queue: Weak<QueueHandle>,
    size: usize,
}

/// What a spare holds.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Content {
    Zeros,
    /// Whatever its last user left.
    Old,
}

impl Spares {
    pub(crate) fn new(context: &Context, limit: Option<usize>) -> Arc<Self> {
        let usual = USUAL_BYTES.min(context.largest_memory() / SHARE_OF_DEVICE) as usize;
        // Asking whether a spare is free would make Oclgrind run its commands.
        let limit = if context.quirks().flush_blocks { 0 } else { limit.unwrap_or(usual) };
        let platform = context.platform().clone();
        let spares = Arc::new(Self { platform, limit, buffers: Mutex::default() });
        let mut all = lock(&ALL);
        if all.len() == all.capacity() {
            all.retain(|spares| spares.strong_count() > 0);
            let left = all.len();
            all.reserve(left);
        }
        all.push(Arc::downgrade(&spares));
        spares
    }

    /// Frees them, so that the device has their memory again, and gives whether there were any.
    pub(crate) fn release(&self) -> bool {
        let buffers = mem::take(&mut *lock(&self.buffers));
        for Spare { tracker, commands, .. } in &buffers {
            _ = match commands {
                Commands::Marked(last_uses) => last_uses.wait(),
                _ => tracker.last_uses().and_then(|last_uses| last_uses.wait()),
            };
        }
        !buffers.is_empty()
    }

    /// Adds `spare`, and frees the oldest ones that are then over a limit.
    fn add(&self, spare: Spare) {
        let mut buffers = lock(&self.buffers);
        buffers.push_back(spare);
        let (mut bytes, mut evicted) =
            (buffers.iter().map(|it| it.size.0).sum::<usize>(), Vec::new());
        while (bytes > self.limit || buffers.len() > MOST_BUFFERS)
            && let Some(oldest) = buffers.pop_front()
        {
            bytes -= oldest.size.0;
            evicted.push(oldest);
        }
        // Freeing one can block.
        drop((buffers, evicted));
    }
}

impl Spare {
    /// What it holds, once no command uses it any more.
    fn content(&mut self) -> Option<Content> {
        let zeroed = match &self.commands {
            Commands::Zeroing(event) => Some(match event.has_ended_on_device() {
                Ok(false) => event.flush().map(|()| false),
                ended => ended,
            }),
            Commands::Marked(last_uses) => {
                return last_uses.have_completed().then_some(Content::Old);
            }
            Commands::Unmarked => None,
        };
        if let Some(Ok(has_ended)) = zeroed {
            return has_ended.then_some(Content::Zeros);
        }
        self.commands = Commands::Marked(self.tracker.last_uses().ok()?);
        self.content()
    }
}

impl Queue {
    /// Has `memory`, a plain buffer of `size` bytes, become a spare when it is dropped.
    pub(super) fn adopt(&self, memory: &mut Memory, size: usize) {
        memory.home = (size <= self.spares().limit).then(|| Home {
            spares: Arc::downgrade(self.spares()),
            queue: Arc::downgrade(self.handle()),
            size,
        });
    }

    /// A spare of exactly `size` bytes that no command uses.
    pub(super) fn take_unused(&self, size: usize) -> Option<(Memory, Content)> {
        let (memory, content) = self.take_oldest(size, |_| true, Spare::content)?;
        memory.tracker.forget_commands();
        Some((memory, content))
    }

    /// Like [`take_unused`](Self::take_unused), but commands may still be using it. New commands
    /// are ordered after those.
    pub(super) fn take_any(&self, size: usize) -> Option<Memory> {
        self.take_oldest(size, |_| true, |_| Some(Content::Old)).map(|(memory, _)| memory)
    }

    /// Like [`take_any`](Self::take_any), but every byte of it has been written at some time.
    pub(super) fn take_initialised(&self, size: usize) -> Option<Memory> {
        let is_initialised = |it: &Spare| !it.tracker.is_uninitialised.load(Ordering::Relaxed);
        self.take_oldest(size, is_initialised, |_| Some(Content::Old)).map(|(memory, _)| memory)
    }

    fn take_oldest(
        &self,
        size: usize,
        suits: impl Fn(&Spare) -> bool,
        content: impl FnOnce(&mut Spare) -> Option<Content>,
    ) -> Option<(Memory, Content)> {
        let mut buffers = lock(&self.spares().buffers);
        // If the oldest is still in use, the others most likely are too.
        let oldest = buffers.iter().position(|spare| spare.size.0 == size && suits(spare))?;
        let content = content(&mut buffers[oldest])?;
        let Spare { handle, tracker, .. } = buffers.remove(oldest)?;
        let mut memory = Memory::tracked_by(handle, tracker);
        self.adopt(&mut memory, size);
        Some((memory, content))
    }

    /// Has this queue zero a spare of `size` bytes right after the commands that still use it.
    ///
    /// A loop that makes a temporary in each step then finds zeros ready, and waits for nothing.
    /// The command also marks the end of the spare's uses, which would take one anyway.
    pub(super) fn zero_ahead(&self, size: usize) {
        if size > LARGEST_ZEROED_AHEAD || self.handle().is_idle() || !self.context().can_fill() {
            return;
        }
        let mut buffers = lock(&self.spares().buffers);
        let is_wanted = |it: &Spare| it.size.0 == size && matches!(it.commands, Commands::Unmarked);
        let newest = buffers.iter().rposition(is_wanted);
        let Some(mut spare) = newest.and_then(|at| buffers.remove(at)) else { return };
        drop(buffers);
        if let Ok(Some(event)) = self.start_zeroing(&spare) {
            spare.commands = Commands::Zeroing(event);
        }
        self.spares().add(spare);
    }

    /// Gives the command that zeroes `spare`, unless it would be held or could overtake its uses.
    fn start_zeroing(&self, spare: &Spare) -> Result<Option<EventHandle>> {
        static ZEROS: [u32; LARGEST_WRITTEN / 4] = [0; LARGEST_WRITTEN / 4];
        let (kind, accesses) = (CommandType::FILL_BUFFER, &[spare.tracker.write()]);
        let request = Request { kind, wait_list: &[], accesses, ends_in_call: false };
        if self.scheduler().must_hold(request)? || !spare.tracker.is_only_in_use_on(self.handle()) {
            return Ok(None);
        }
        let (memory, size, zeros) = (spare.handle.raw(), spare.size.0, ZEROS.as_ptr().cast());
        let width = if size.is_multiple_of(4) { 4 } else { 1 };
        // SAFETY: the range is the whole buffer, and the zeros are static and enough for it or
        // for a pattern, which divides it.
        let mut zero = |command: Command| unsafe {
            match size {
                ..=LARGEST_WRITTEN => {
                    enqueue!(command, clEnqueueWriteBuffer(memory, CL_FALSE, 0, size, zeros))
                }
                _ => enqueue!(command, clEnqueueFillBuffer(memory, zeros, width, 0, size)),
            }
        };
        self.scheduler().start_unwatched(request, &mut zero).map(Some)
    }
}

impl Home {
    /// Keeps a memory object that has been dropped, or gives its handle back to be released.
    pub(super) fn keep(
        self,
        handle: Owned<cl_mem>,
        tracker: &Arc<AccessTracker>,
    ) -> Option<Owned<cl_mem>> {
        let Some((spares, queue)) = self.spares.upgrade().zip(self.queue.upgrade()) else {
            return Some(handle);
        };
        let (in_process, size) =
            (BYTES_IN_PROCESS.fetch_add(self.size, Ordering::Relaxed), Counted(self.size));
        if in_process + size.0 > MOST_IN_PROCESS.max(spares.limit) || tracker.is_recorded() {
            return Some(handle);
        }
        let commands = match tracker.is_only_in_use_on(&queue) {
            true => tracker.check_available().map(|()| Commands::Unmarked),
            false => tracker.last_uses().map(Commands::Marked),
        };
        let Ok(commands) = commands else { return Some(handle) };
        spares.add(Spare { handle, tracker: tracker.clone(), commands, size });
        None
    }
}

impl Drop for Counted {
    fn drop(&mut self) {
        BYTES_IN_PROCESS.fetch_sub(self.0, Ordering::Relaxed);
    }
}

/// Runs `attempt`, and if the device is out of memory, once more after freeing the spares of
/// every queue on the platform of `context`.
///
/// Commands go through this too, since some drivers find room for a buffer only at its first use.
pub(crate) fn with_room<T>(context: &Context, mut attempt: impl FnMut() -> Result<T>) -> Result<T> {
    attempt().or_else(|error| {
        let is_full = match *error.kind() {
            ErrorKind::Call { status: Status::MEM_OBJECT_ALLOCATION_FAILURE, .. } => true,
            ErrorKind::Call {
                status: Status::OUT_OF_RESOURCES | Status::OUT_OF_HOST_MEMORY,
                function,
                ..
            } => function.starts_with("clCreate") || function.contains("Alloc"),
            _ => false,
        };
        if is_full && release_all(context.platform()) { attempt() } else { Err(error) }
    })
}

#[cold]
fn release_all(platform: &Platform) -> bool {
    let all: Vec<_> = lock(&ALL).iter().filter_map(Weak::upgrade).collect();
    all.iter().filter(|spares| spares.platform == *platform && spares.release()).count() > 0
}
