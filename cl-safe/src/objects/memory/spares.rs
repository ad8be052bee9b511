//! Keeps the memory of dropped buffers for a queue's next ones of the same size.
//!
//! A GPU's driver takes about 90 µs to make and free a buffer, and NVIDIA's waits for every kernel
//! before it frees one.

use std::collections::VecDeque;
use std::mem;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, Weak};

use cl_raw::{Status, cl_mem};

use super::Memory;
use crate::discovery::context::Context;
use crate::foundation::error::{ErrorKind, Result};
use crate::foundation::handle::Owned;
use crate::foundation::panics::lock;
use crate::ordering::{AccessTracker, LastUses};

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
    limit: usize,
    /// Oldest first.
    buffers: Mutex<VecDeque<Spare>>,
}

struct Spare {
    handle: Owned<cl_mem>,
    tracker: Arc<AccessTracker>,
    last_uses: LastUses,
    size: Counted,
}

/// Bytes that count toward the process's limit while this lives.
struct Counted(usize);

/// The way back to the queue that made a memory object, and that object's size.
pub(super) struct Home(Weak<Spares>, usize);

impl Spares {
    pub(crate) fn new(context: &Context, limit: Option<usize>) -> Arc<Self> {
        let usual = USUAL_BYTES.min(context.largest_memory() / SHARE_OF_DEVICE) as usize;
        // Asking whether a spare is free would make Oclgrind run its commands.
        let limit = if context.quirks().flush_blocks { 0 } else { limit.unwrap_or(usual) };
        let spares = Arc::new(Self { limit, buffers: Mutex::default() });
        let mut all = lock(&ALL);
        if all.len() == all.capacity() {
            all.retain(|spares| spares.strong_count() > 0);
            let left = all.len();
            all.reserve(left);
        }
        all.push(Arc::downgrade(&spares));
        spares
    }

    /// Has `memory`, a plain buffer of `size` bytes, come here when it is dropped.
    pub(super) fn adopt(self: &Arc<Self>, memory: &mut Memory, size: usize) {
        memory.home = (size <= self.limit).then(|| Home(Arc::downgrade(self), size));
    }

    /// A spare of exactly `size` bytes that no command uses. It holds what its last user left.
    pub(super) fn take_unused(self: &Arc<Self>, size: usize) -> Option<Memory> {
        let memory = self.take_where(size, |spare| spare.last_uses.have_completed())?;
        memory.tracker.forget_commands();
        Some(memory)
    }

    /// Like [`take_unused`](Self::take_unused), but commands may still be using it. New commands
    /// are ordered after those.
    pub(super) fn take_any(self: &Arc<Self>, size: usize) -> Option<Memory> {
        self.take_where(size, |_| true)
    }

    fn take_where(
        self: &Arc<Self>,
        size: usize,
        is_wanted: impl Fn(&Spare) -> bool,
    ) -> Option<Memory> {
        let mut buffers = lock(&self.buffers);
        // If the oldest is still in use, the others most likely are too.
        let oldest = buffers.iter().position(|spare| spare.size.0 == size)?;
        let Spare { handle, tracker, .. } =
            is_wanted(&buffers[oldest]).then(|| buffers.remove(oldest)).flatten()?;
        let mut memory = Memory::tracked_by(handle, tracker);
        self.adopt(&mut memory, size);
        Some(memory)
    }

    /// Frees them, so that the device has their memory again, and gives whether there were any.
    pub(crate) fn release(&self) -> bool {
        let buffers = mem::take(&mut *lock(&self.buffers));
        buffers.iter().for_each(|spare| _ = spare.last_uses.wait());
        !buffers.is_empty()
    }
}

impl Home {
    /// Keeps a memory object that has been dropped, or gives its handle back to be released.
    pub(super) fn keep(
        self,
        handle: Owned<cl_mem>,
        tracker: &Arc<AccessTracker>,
    ) -> Option<Owned<cl_mem>> {
        let (Some(spares), size) = (self.0.upgrade(), self.1) else { return Some(handle) };
        let (in_process, size) =
            (BYTES_IN_PROCESS.fetch_add(size, Ordering::Relaxed), Counted(size));
        let has_room = in_process + size.0 <= MOST_IN_PROCESS.max(spares.limit);
        let Some(Ok(last_uses)) = has_room.then(|| tracker.last_uses()) else {
            return Some(handle);
        };

        let mut buffers = lock(&spares.buffers);
        buffers.push_back(Spare { handle, tracker: tracker.clone(), last_uses, size });
        let (mut bytes, mut evicted) =
            (buffers.iter().map(|it| it.size.0).sum::<usize>(), Vec::new());
        while (bytes > spares.limit || buffers.len() > MOST_BUFFERS)
            && let Some(oldest) = buffers.pop_front()
        {
            bytes -= oldest.size.0;
            evicted.push(oldest);
        }
        // Freeing one can block.
        drop((buffers, evicted));
        None
    }
}

impl Drop for Counted {
    fn drop(&mut self) {
        BYTES_IN_PROCESS.fetch_sub(self.0, Ordering::Relaxed);
    }
}

/// Runs `attempt`, and if the device is out of memory, once more after freeing every spare.
///
/// Commands go through this too, since some drivers find room for a buffer only at its first use.
pub(crate) fn with_room<T>(mut attempt: impl FnMut() -> Result<T>) -> Result<T> {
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
        if is_full && release_all() { attempt() } else { Err(error) }
    })
}

#[cold]
fn release_all() -> bool {
    let all: Vec<_> = lock(&ALL).iter().filter_map(Weak::upgrade).collect();
    all.iter().filter(|spares| spares.release()).count() > 0
}
