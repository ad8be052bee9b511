//! Keeps buffers that are dropped, to hand them out again.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Arc, Mutex, Weak};
use std::{fmt, mem};

use bytemuck::Pod;
use cl_raw::Status;

use crate::foundation::error::Result;
use crate::foundation::handle::Ownership;
use crate::foundation::panics::lock;
use crate::objects::memory::{
    Buffer, Memory, Placement, Private, SealedPlacement, allocation_size,
};
use crate::objects::queue::{Queue, QueueOptions};
use crate::ordering::LastUses;

/// A spare buffer can serve a request if it is larger by at most the request's size divided by
/// this.
const SLACK: usize = 4;

/// A supply of ordinary [`Buffer`]s, which return to it when they are dropped.
///
/// Creating and freeing a buffer is slow on a GPU. A queue already [reuses](Buffer#reuse) dropped
/// buffers of exactly the same size, so most programs need no pool. A pool goes further: it also
/// reuses a buffer for a request that is up to a fifth smaller, it waits for a buffer that is still
/// in use rather than allocating another, and [`take`](Self::take) skips the zeroing.
///
/// The buffers that a pool keeps for reuse are called its *spares*.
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
    /// The pool has its own queue, so that zeroing new memory waits for no other command.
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
    last_uses: LastUses,
}

/// Lives as long as the user's [`Memory`]. When it is dropped, it drops its [`Homecoming`] as soon
/// as no held command uses the memory.
struct Lease(Option<Homecoming>);

/// Holds a second reference to the memory, and returns that to the pool when it is dropped.
struct Homecoming {
    pool: Weak<Inner>,
    spare: Option<Spare>,
}

impl Pool {
    /// Creates a pool for the context of `queue`. The pool keeps at most `limit` bytes of spares,
    /// and frees the oldest first.
    ///
    /// # Errors
    ///
    /// Returns [`Call`](crate::ErrorKind::Call) if the driver cannot create the pool's own queue.
    pub fn new(queue: &Queue, limit: usize) -> Result<Self> {
        let options = QueueOptions::new().spare_memory(0);
        let queue = queue.context().queue_with(queue.device(), options)?;
        Ok(Self(Arc::new(Inner { queue, limit, spares: Mutex::default() })))
    }

    /// Returns a buffer of `len` elements, which holds zeros or whatever its last user left in it.
    ///
    /// If commands still use the spare that fits, this waits for them. If the device is out of
    /// memory, this frees the spares and tries again.
    ///
    /// # Errors
    ///
    /// Fails as [`Queue::zeros`] does.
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
        spare.memory.tracker.content.forget();
        let (core, raw) = (self.0.queue.core(), spare.memory.as_raw());
        // SAFETY: the spare keeps the object alive.
        let handle = unsafe { Ownership::Borrowed.take(core, raw)? };
        let mut memory = Memory::tracked_by(handle, spare.memory.tracker.clone());
        let homecoming = Homecoming { pool: Arc::downgrade(&self.0), spare: Some(spare) };
        memory.epilogue = Some(Box::new(Lease(Some(homecoming))));
        Ok(Buffer::new(memory, len))
    }

    /// Returns the total size of the spares that the pool has now.
    pub fn spare_bytes(&self) -> usize {
        lock(&self.0.spares).bytes
    }

    /// Frees the spares. When this returns, the device has their memory again.
    ///
    /// # Errors
    ///
    /// Returns [`Call`](crate::ErrorKind::Call) if the driver fails while this waits for the
    /// commands that still use a spare.
    pub fn clear(&self) -> Result<()> {
        let spares = mem::take(&mut *lock(&self.0.spares));
        spares.by_age.into_values().try_for_each(|spare| spare.last_uses.wait())
    }

    fn allocate(&self, size: usize) -> Result<Spare> {
        // Zeroing is also the buffer's first use, which is when NVIDIA notices that it has no room.
        Ok(Spare {
            memory: self.0.queue.zeros::<u8>(size)?.storage,
            size,
            last_uses: LastUses::default(),
        })
    }

    /// Takes the oldest of the smallest spares that fit, and waits until no command uses it.
    fn reuse(&self, size: usize) -> Result<Option<Spare>> {
        let mut spares = lock(&self.0.spares);
        let fitting = (size, 0)..=(size.saturating_add(size / SLACK), u64::MAX);
        let age = spares.by_size.range(fitting).next().map(|&(_, age)| age);
        let spare = age.and_then(|age| spares.remove(age));
        drop(spares);
        spare.map(|spare| spare.last_uses.wait().map(|()| spare)).transpose()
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
        let tracker =
            self.0.as_ref().and_then(|it| Some(it.spare.as_ref()?.memory.tracker.clone()));
        tracker.inspect(|tracker| tracker.drop_after_submission(self.0.take()));
    }
}

impl Drop for Homecoming {
    fn drop(&mut self) {
        let (Some(pool), Some(spare)) = (self.pool.upgrade(), self.spare.take()) else { return };
        // Memory that is still mapped, or divided into sub-buffers, is not kept.
        if spare.size <= pool.limit
            && let Ok(last_uses) = spare.memory.tracker.last_uses()
        {
            pool.keep(Spare { last_uses, ..spare });
        }
    }
}

impl SealedPlacement for &Pool {}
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
