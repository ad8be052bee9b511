//! Keeps the memory of dropped buffers for a queue's next ones of the same size.
//!
//! A GPU's driver takes about 90 µs to make and free a buffer, and NVIDIA's waits for every kernel
//! before it frees one.

use std::collections::VecDeque;
use std::mem;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, Weak};

use cl_raw::{Status, cl_mem};

use super::{Memory, release};
use crate::discovery::context::Context;
use crate::discovery::platform::Platform;
use crate::foundation::error::{Error, ErrorKind, Result};
use crate::foundation::handle::Owned;
use crate::foundation::panics::lock;
use crate::objects::queue::Queue;
use crate::ordering::{AccessTracker, LastUses, QueueHandle};

/// What one queue keeps by default: this, or this share of the device's memory if that is less.
const USUAL_BYTES: u64 = 256 << 20;
const SHARE_OF_DEVICE: u64 = 16;
const MOST_BUFFERS: usize = 64;
/// What all the queues of a process keep together, unless one is told to keep more.
const MOST_IN_PROCESS: usize = 1 << 30;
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
}

/// Bytes that count toward the process's limit while this lives.
struct Counted(usize);

/// The way back to the queue that made a memory object, and that object's size.
pub(super) struct Home {
    spares: Weak<Spares>,
    queue: Weak<QueueHandle>,
    size: usize,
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
        drop(buffers);
        evicted.into_iter().for_each(|spare| release(spare.handle, &spare.tracker));
    }
}

impl Spare {
    /// Whether no command uses it any more.
    fn is_unused(&mut self) -> bool {
        if let Commands::Unmarked = self.commands {
            let Ok(last_uses) = self.tracker.last_uses() else { return false };
            self.commands = Commands::Marked(last_uses);
        }
        matches!(&self.commands, Commands::Marked(last_uses) if last_uses.have_completed())
    }

    fn is_initialised(&self) -> bool {
        !self.tracker.is_uninitialised.load(Ordering::Relaxed)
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
    pub(super) fn take_unused(&self, size: usize) -> Option<Memory> {
        let memory = self.take_oldest(size, |_| true, Spare::is_unused)?;
        memory.tracker.forget_commands();
        Some(memory)
    }

    /// Like [`take_unused`](Self::take_unused), but commands may still be using it. New commands
    /// are ordered after those.
    pub(super) fn take_any(&self, size: usize) -> Option<Memory> {
        self.take_oldest(size, |_| true, |_| true)
    }

    /// Like [`take_any`](Self::take_any), but every byte of it has been written at some time.
    pub(super) fn take_initialised(&self, size: usize) -> Option<Memory> {
        self.take_oldest(size, Spare::is_initialised, |_| true)
    }

    /// Like [`take_initialised`](Self::take_initialised), but only this queue may be using it.
    pub(super) fn take_own(&self, size: usize) -> Option<Memory> {
        let is_own = |spare: &Spare| spare.tracker.is_only_in_use_on(self.handle());
        self.take_oldest(size, |spare| spare.is_initialised() && is_own(spare), |_| true)
    }

    fn take_oldest(
        &self,
        size: usize,
        suits: impl Fn(&Spare) -> bool,
        is_ready: impl FnOnce(&mut Spare) -> bool,
    ) -> Option<Memory> {
        let mut buffers = lock(&self.spares().buffers);
        // If the oldest is still in use, the others most likely are too.
        let oldest = buffers.iter().position(|spare| spare.size.0 == size && suits(spare))?;
        is_ready(&mut buffers[oldest]).then_some(())?;
        let Spare { handle, tracker, .. } = buffers.remove(oldest)?;
        tracker.content.forget();
        let mut memory = Memory::tracked_by(handle, tracker);
        self.adopt(&mut memory, size);
        Some(memory)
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

/// Runs `attempt`, and once more if [freeing the spares](free_spares_after) has made room.
pub(crate) fn with_room<T>(context: &Context, mut attempt: impl FnMut() -> Result<T>) -> Result<T> {
    attempt()
        .or_else(|error| if free_spares_after(context, &error) { attempt() } else { Err(error) })
}

/// If `error` says that the device is out of memory, frees the spares of every queue on the platform
/// of `context`. Returns whether there were any.
///
/// Commands need this too, since some drivers find room for a buffer only at its first use.
#[cold]
pub(crate) fn free_spares_after(context: &Context, error: &Error) -> bool {
    let is_full = match *error.kind() {
        ErrorKind::Call { status: Status::MEM_OBJECT_ALLOCATION_FAILURE, .. } => true,
        ErrorKind::Call {
            status: Status::OUT_OF_RESOURCES | Status::OUT_OF_HOST_MEMORY,
            function,
            ..
        } => function.starts_with("clCreate") || function.contains("Alloc"),
        _ => false,
    };
    let all: Vec<_> = lock(&ALL).iter().filter(|_| is_full).filter_map(Weak::upgrade).collect();
    all.iter().filter(|spares| spares.platform == *context.platform() && spares.release()).count()
        > 0
}
