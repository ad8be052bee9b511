//! Keeps the memory of dropped buffers for later ones, on behalf of a queue or a pool.
//!
//! A GPU's driver takes about 90 µs to make and free a buffer, and NVIDIA's waits for every kernel
//! before it frees one.

use std::mem;
use std::ops::RangeInclusive;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, Weak};

use cl_raw::{Status, cl_mem};

use super::{Memory, release};
use crate::discovery::context::Context;
use crate::discovery::platform::Platform;
use crate::foundation::error::{Error, ErrorKind, Result};
use crate::foundation::handle::Owned;
use crate::foundation::map::Map;
use crate::foundation::panics::lock;
use crate::ordering::{AccessTracker, LastUses, QueueHandle};

/// A queue keeps this many bytes by default, or this share of the device's memory if that is less.
const USUAL_BYTES: u64 = 256 << 20;
const SHARE_OF_DEVICE: u64 = 16;
const MOST_BUFFERS_OF_A_QUEUE: usize = 64;
/// All the queues of a process together keep at most this, unless one is told to keep more.
const MOST_BYTES_OF_ALL_QUEUES: usize = 1 << 30;

static BYTES_OF_ALL_QUEUES: AtomicUsize = AtomicUsize::new(0);
/// The spares of every queue and pool, which [`free_spares_after`] frees when a device is full.
static ALL: Mutex<Vec<Weak<Spares>>> = Mutex::new(Vec::new());

/// The spare memory of one queue or one pool.
pub(crate) struct Spares {
    platform: Platform,
    pub(crate) limit: usize,
    /// `None` for a pool.
    queue: Option<Weak<QueueHandle>>,
    kept: Mutex<Kept>,
}

#[derive(Default)]
struct Kept {
    /// The key is a spare's size and its age.
    by_size: Map<(usize, u64), Spare>,
    size_by_age: Map<u64, usize>,
    next_age: u64,
    bytes: usize,
}

struct Spare {
    handle: Owned<cl_mem>,
    tracker: Arc<AccessTracker>,
    /// `None` if only the queue that keeps the spare has used it. A marker for that queue's
    /// commands costs as much as a launch, and the queue may be idle anyway before the spare is
    /// needed.
    last_uses: Option<LastUses>,
    _counted: CountedBytes,
}

/// Bytes that count toward the limit for all queues until this value is dropped.
struct CountedBytes(usize);

/// Which spare a new buffer can use.
#[derive(Clone, Copy)]
pub(crate) enum Wanted {
    /// A spare that no command uses any more.
    Unused,
    /// Any spare. The new buffer's commands are ordered after those that still use the spare.
    Any,
    /// Like `Any`, but every byte of the spare has been written at some time.
    Initialised,
    /// Like `Initialised`, but only the queue that keeps the spare may still be using it.
    OnOwnQueue,
    /// Like `Any`, but the host waits for the spare's commands.
    AfterWaiting,
}

/// The spares that a memory object goes to when it is dropped, and that object's size.
pub(super) struct ReturnOnDrop {
    spares: Weak<Spares>,
    size: usize,
}

impl Spares {
    pub(crate) fn of_queue(queue: &Arc<QueueHandle>, limit: Option<usize>) -> Arc<Self> {
        let context = &queue.context;
        let usual = USUAL_BYTES.min(context.largest_memory() / SHARE_OF_DEVICE) as usize;
        // Asking whether a spare is free would make Oclgrind run its commands.
        let limit = if context.quirks().flush_blocks { 0 } else { limit.unwrap_or(usual) };
        Self::new(context, limit, Some(Arc::downgrade(queue)))
    }

    pub(crate) fn of_pool(context: &Context, limit: usize) -> Arc<Self> {
        Self::new(context, limit, None)
    }

    fn new(context: &Context, limit: usize, queue: Option<Weak<QueueHandle>>) -> Arc<Self> {
        let platform = context.platform().clone();
        let spares = Arc::new(Self { platform, limit, queue, kept: Mutex::default() });
        let mut all = lock(&ALL);
        if all.len() == all.capacity() {
            all.retain(|spares| spares.strong_count() > 0);
            let left = all.len();
            all.reserve(left);
        }
        all.push(Arc::downgrade(&spares));
        spares
    }

    pub(crate) fn bytes(&self) -> usize {
        lock(&self.kept).bytes
    }

    /// Makes `memory`, a plain buffer of `size` bytes, become a spare when it is dropped.
    pub(crate) fn adopt(self: &Arc<Self>, memory: &mut Memory, size: usize) {
        let spares = Arc::downgrade(self);
        memory.return_on_drop = (size <= self.limit).then_some(ReturnOnDrop { spares, size });
    }

    /// Takes the oldest of the smallest spares whose size is in `sizes`, if it is as `wanted`.
    pub(crate) fn take(
        self: &Arc<Self>,
        sizes: RangeInclusive<usize>,
        wanted: Wanted,
    ) -> Result<Option<Memory>> {
        let queue = self.queue.as_ref().and_then(Weak::upgrade);
        let suits = |spare: &Spare| {
            let is_initialised = !spare.tracker.is_uninitialised.load(Ordering::Relaxed);
            match wanted {
                Wanted::Initialised => is_initialised,
                Wanted::OnOwnQueue => {
                    is_initialised && queue.iter().all(|own| spare.tracker.is_only_in_use_on(own))
                }
                _ => true,
            }
        };
        let mut kept = lock(&self.kept);
        let fitting = (*sizes.start(), 0)..=(*sizes.end(), u64::MAX);
        let found = kept.by_size.range(fitting).find(|(_, spare)| suits(spare));
        let Some(&((size, age), _)) = found else { return Ok(None) };
        // If the oldest is still in use, the others most likely are too.
        if matches!(wanted, Wanted::Unused)
            && let Some(spare) = kept.by_size.get_mut((size, age))
            && !spare.last_uses().is_ok_and(LastUses::have_completed)
        {
            return Ok(None);
        }
        let Some(mut spare) = kept.remove(age) else { return Ok(None) };
        drop(kept);
        match wanted {
            Wanted::AfterWaiting => spare.last_uses()?.wait()?,
            Wanted::Unused => spare.tracker.forget_commands(),
            _ => {}
        }
        spare.tracker.content.forget();
        let mut memory = Memory::tracked_by(spare.handle, spare.tracker);
        self.adopt(&mut memory, size);
        Ok(Some(memory))
    }

    /// Frees all the spares, each after waiting for its commands.
    pub(crate) fn release(&self) -> Result<()> {
        let all = mem::take(&mut *lock(&self.kept)).by_size.into_entries().into_iter();
        all.map(|(_, mut spare)| spare.last_uses()?.wait()).fold(Ok(()), Result::and)
    }

    /// Keeps a memory object that no held command uses, and frees the oldest spares if a limit is
    /// then exceeded.
    fn keep(&self, handle: Owned<cl_mem>, tracker: Arc<AccessTracker>, size: usize) {
        let queue = self.queue.as_ref().and_then(Weak::upgrade);
        let counted = CountedBytes(if self.queue.is_some() { size } else { 0 });
        let of_all_queues = BYTES_OF_ALL_QUEUES.fetch_add(counted.0, Ordering::Relaxed) + counted.0;
        let is_over_limit =
            queue.is_some() && of_all_queues > MOST_BYTES_OF_ALL_QUEUES.max(self.limit);
        if is_over_limit || tracker.is_recorded() {
            return release(handle, &tracker);
        }
        let last_uses = match queue.is_some_and(|own| tracker.is_only_in_use_on(&own)) {
            true => tracker.check_available().map(|()| None),
            false => tracker.last_uses().map(Some),
        };
        // Memory that is still mapped, or divided into sub-buffers, is not kept.
        let Ok(last_uses) = last_uses else { return release(handle, &tracker) };

        let (mut kept, mut evicted) = (lock(&self.kept), Vec::new());
        kept.insert(size, Spare { handle, tracker, last_uses, _counted: counted });
        let most = if self.queue.is_some() { MOST_BUFFERS_OF_A_QUEUE } else { usize::MAX };
        while (kept.bytes > self.limit || kept.by_size.len() > most)
            && let Some(oldest) = kept.size_by_age.first()
            && let Some(spare) = kept.remove(oldest)
        {
            evicted.push(spare);
        }
        // Freeing a spare can block, so the lock is released first.
        drop(kept);
        for spare in evicted {
            release(spare.handle, &spare.tracker);
        }
    }
}

impl Kept {
    fn insert(&mut self, size: usize, spare: Spare) {
        self.next_age += 1;
        self.bytes += size;
        self.size_by_age.insert(self.next_age, size);
        self.by_size.insert((size, self.next_age), spare);
    }

    fn remove(&mut self, age: u64) -> Option<Spare> {
        let size = self.size_by_age.remove(age)?;
        self.bytes -= size;
        self.by_size.remove((size, age))
    }
}

impl Spare {
    fn last_uses(&mut self) -> Result<&LastUses> {
        let last_uses = self.last_uses.take().map_or_else(|| self.tracker.last_uses(), Ok)?;
        Ok(self.last_uses.insert(last_uses))
    }
}

impl ReturnOnDrop {
    /// Takes a memory object that has been dropped. A queue does not keep one whose handle
    /// `is_exposed` to other code.
    pub(super) fn take(
        self,
        handle: Owned<cl_mem>,
        tracker: &Arc<AccessTracker>,
        is_exposed: bool,
    ) {
        let Some(spares) =
            self.spares.upgrade().filter(|spares| !is_exposed || spares.queue.is_none())
        else {
            return release(handle, tracker);
        };
        let returned = tracker.clone();
        tracker.after_submission(move || spares.keep(handle, returned, self.size));
    }
}

impl Drop for CountedBytes {
    fn drop(&mut self) {
        BYTES_OF_ALL_QUEUES.fetch_sub(self.0, Ordering::Relaxed);
    }
}

/// Runs `attempt`, and once more if [freeing the spares](free_spares_after) has made room.
pub(crate) fn with_room<T>(context: &Context, mut attempt: impl FnMut() -> Result<T>) -> Result<T> {
    match attempt() {
        Err(error) if free_spares_after(context, &error) => attempt(),
        attempted => attempted,
    }
}

/// If `error` says that the device is out of memory, frees all the spares on the platform of
/// `context`. Returns whether there were any.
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
    let (all, mut has_freed) = (if is_full { lock(&ALL).clone() } else { Vec::new() }, false);
    for spares in &all {
        if let Some(spares) = spares.upgrade()
            && spares.platform == *context.platform()
            && spares.bytes() > 0
        {
            _ = spares.release();
            has_freed = true;
        }
    }
    has_freed
}
