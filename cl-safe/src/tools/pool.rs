//! Keeps buffers that are dropped, to hand them out again.

use std::fmt;
use std::sync::Arc;

use bytemuck::Pod;

use crate::foundation::error::Result;
use crate::objects::allocation::{Placement, Private, SealedPlacement};
use crate::objects::memory::{Buffer, Memory, Spares, Wanted, allocation_size};
use crate::objects::queue::{Queue, QueueOptions};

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
pub struct Pool {
    /// The pool has its own queue, so that zeroing new memory waits for no other command.
    queue: Queue,
    spares: Arc<Spares>,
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
        Ok(Self { spares: Spares::of_pool(queue.context(), limit), queue })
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
        let size = allocation_size::<T>(self.queue.context(), len)?;
        let sizes = size..=size.saturating_add(size / SLACK);
        if let Some(spare) = self.spares.take(sizes, Wanted::AfterWaiting)? {
            return Ok(Buffer::new(spare, len));
        }
        // Zeroing is also the buffer's first use, which is when NVIDIA notices that it has no room.
        let mut memory = self.queue.zeros::<u8>(size)?.storage;
        self.spares.adopt(&mut memory, size);
        Ok(Buffer::new(memory, len))
    }

    /// Returns the total size of the spares that the pool has now.
    pub fn spare_bytes(&self) -> usize {
        self.spares.bytes()
    }

    /// Frees the spares. When this returns, the device has their memory again.
    ///
    /// # Errors
    ///
    /// Returns [`Call`](crate::ErrorKind::Call) if the driver fails while this waits for the
    /// commands that still use a spare.
    pub fn clear(&self) -> Result<()> {
        self.spares.release()
    }
}

impl SealedPlacement for &Pool {}
impl Placement for &Pool {
    type Storage = Memory;

    fn allocate<T: Pod>(self, queue: &Queue, len: usize, _: Private) -> Result<Buffer<T>> {
        queue.context().check_same(self.queue.context(), || "the pool".to_owned())?;
        self.take(len)
    }
}

impl fmt::Debug for Pool {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut fields = f.debug_struct("Pool");
        fields.field("limit", &self.spares.limit).field("spare_bytes", &self.spare_bytes()).finish()
    }
}
