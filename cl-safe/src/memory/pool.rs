//! Keeps buffers that are dropped, to hand them out again.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Arc, Mutex, Weak};
use std::{fmt, mem};

use super::allocation_size;
use super::placement::{Private, Sealed};
use crate::panics::lock;
use crate::{Buffer, Event, Memory, Ownership, Placement, Pod, Queue, Result, Status};

/// A spare serves a request that is up to this fraction of itself smaller.
const SLACK: usize = 4;

/// Hands out ordinary [`Buffer`]s, which come back to it when they are dropped.
///
/// ```
/// use cl_safe::{Pool, Queue};
///
/// let queue = Queue::best()?;
/// let pool = Pool::new(&queue, 256 << 20)?;
/// for frame in 0..100 {
///     let buffer = queue.upload_in(&pool, &[frame; 1024])?; // allocates only the first time
///     assert_eq!(queue.download(&buffer)?[0], frame);
/// }
/// assert_eq!(pool.spare_bytes(), 4096);
/// # Ok::<(), cl_safe::Error>(())
/// ```
#[derive(Clone)]
pub struct Pool(Arc<Inner>);

struct Inner {
    /// Its own, so that zeroing new memory waits for nothing.
    queue: Queue,
    limit: usize,
    spares: Mutex<Spares>,
}

#[derive(Default)]
struct Spares {
    by_age: BTreeMap<u64, Spare>,
    by_size: BTreeSet<(usize, u64)>,
    bytes: usize,
    returned: u64,
}

struct Spare {
    memory: Memory,
    size: usize,
    /// The ends of the commands that used it last.
    ends: Vec<Event>,
}

/// Brings a [`Memory`] back to its pool, by a reference of its own.
pub(super) struct Lease {
    pool: Weak<Inner>,
    spare: Option<Spare>,
}

impl Pool {
    /// A pool for the context of `queue` that keeps at most `limit` bytes of spares, the newest.
    pub fn new(queue: &Queue, limit: usize) -> Result<Self> {
        let queue = queue.context().queue(queue.device())?;
        Ok(Self(Arc::new(Inner { queue, limit, spares: Mutex::default() })))
    }

    /// A buffer of `len` elements, which are zeros or what an earlier user left.
    ///
    /// If commands still use the spare that fits, it waits for them. If the device is out of
    /// memory, it frees the spares and tries again.
    pub fn take<T: Pod>(&self, len: usize) -> Result<Buffer<T>> {
        let size = allocation_size::<T>(self.0.queue.context(), len)?;
        let spare = match self.reuse(size)? {
            Some(spare) => spare,
            None => self.allocate(size).or_else(|error| match error.status() {
                Some(
                    Status::MEM_OBJECT_ALLOCATION_FAILURE
                    | Status::OUT_OF_RESOURCES
                    | Status::OUT_OF_HOST_MEMORY,
                ) => self.clear().and_then(|()| self.allocate(size)),
                _ => Err(error),
            })?,
        };
        let (core, raw) = (self.0.queue.core(), spare.memory.as_raw());
        // SAFETY: the spare keeps the object alive.
        let mut memory = spare.memory.alias(unsafe { Ownership::Borrowed.take(core, raw)? });
        memory.lease = Some(Box::new(Lease { pool: Arc::downgrade(&self.0), spare: Some(spare) }));
        Ok(Buffer::new(memory, len))
    }

    /// The bytes that it keeps for reuse now.
    pub fn spare_bytes(&self) -> usize {
        lock(&self.0.spares).bytes
    }

    /// Frees the spares, so that the device has their memory again when this returns.
    pub fn clear(&self) -> Result<()> {
        let spares = mem::take(&mut *lock(&self.0.spares));
        spares.by_age.into_values().try_for_each(|mut spare| spare.settle().map(drop))
    }

    fn allocate(&self, size: usize) -> Result<Spare> {
        // Zeroing is also the first use, at which NVIDIA finds that it has no room.
        Ok(Spare { memory: self.0.queue.zeros::<u8>(size)?.storage, size, ends: Vec::new() })
    }

    /// The oldest of the smallest spares that fit, once no command uses it.
    fn reuse(&self, size: usize) -> Result<Option<Spare>> {
        let mut spares = lock(&self.0.spares);
        let fitting = (size, 0)..=(size.saturating_add(size / SLACK), u64::MAX);
        let age = spares.by_size.range(fitting).next().map(|&(_, age)| age);
        let Some(mut spare) = age.and_then(|age| spares.remove(age)) else { return Ok(None) };
        drop(spares);
        if spare.settle()? {
            return Ok(Some(spare));
        }
        self.0.keep(spare);
        Ok(None)
    }
}

impl Spare {
    /// Waits for its commands, unless they may be waiting for the caller; gives whether they have
    /// ended.
    fn settle(&mut self) -> Result<bool> {
        let context = self.memory.context();
        while let Some(end) = self.ends.last() {
            if context.has_open_user_events() && !end.is_settled()? {
                return Ok(false);
            }
            // A failure was its last user's to hear of.
            end.wait()
                .or_else(|error| if error.is_failed_command() { Ok(()) } else { Err(error) })?;
            self.ends.pop();
        }
        match context.has_seen_failure() {
            true if context.has_open_user_events() => Ok(false),
            true => self.memory.usage.settle().map(|()| true),
            false => Ok(true),
        }
    }
}

impl Inner {
    fn keep(&self, spare: Spare) {
        let mut spares = lock(&self.spares);
        spares.insert(spare);
        let mut evicted = Vec::new();
        while spares.bytes > self.limit
            && let Some(&oldest) = spares.by_age.keys().next()
        {
            evicted.push(spares.remove(oldest));
        }
        drop((spares, evicted));
    }
}

impl Spares {
    fn insert(&mut self, spare: Spare) {
        self.returned += 1;
        self.bytes += spare.size;
        self.by_size.insert((spare.size, self.returned));
        self.by_age.insert(self.returned, spare);
    }

    fn remove(&mut self, age: u64) -> Option<Spare> {
        let spare = self.by_age.remove(&age)?;
        self.by_size.remove(&(spare.size, age));
        self.bytes -= spare.size;
        Some(spare)
    }
}

impl Drop for Lease {
    fn drop(&mut self) {
        let (Some(pool), Some(mut spare)) = (self.pool.upgrade(), self.spare.take()) else {
            return;
        };
        let (usage, line) = (spare.memory.usage.write(), pool.queue.line());
        // Memory that is still mapped, or divided, is left out.
        if spare.size <= pool.limit && usage.add_dependencies(line, &mut spare.ends).is_ok() {
            pool.keep(spare);
        }
    }
}

impl Sealed for &Pool {}
impl Placement for &Pool {
    type Storage = Memory;

    fn allocate<T: Pod>(self, queue: &Queue, len: usize, _: Private) -> Result<Buffer<T>> {
        queue.context().check_same(self.0.queue.context(), || "the pool".to_owned())?;
        self.take(len)
    }
}

impl fmt::Debug for Pool {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut fields = f.debug_struct("Pool");
        fields.field("limit", &self.0.limit).field("spare_bytes", &self.spare_bytes()).finish()
    }
}
