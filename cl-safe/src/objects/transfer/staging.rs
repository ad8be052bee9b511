//! Moves ordinary slices through pinned chunks, on several threads for a large transfer.
//!
//! A driver does the same on one thread, which copies more slowly than the bus carries.

use std::collections::VecDeque;
use std::ffi::c_void;
use std::ptr;
use std::sync::Arc;

use super::host::{Direction, Endpoints, HostTransfer};
use crate::foundation::error::Result;
use crate::foundation::handle::SendPtr;
use crate::foundation::workers::{Jobs, MOST_COPIERS, copiers, side_by_side};
use crate::objects::event::Event;
use crate::objects::memory::{BufferHandle, Pinned, Region, UntypedView};
use crate::objects::queue::{Queue, Work};
use crate::ordering::{AccessTracker, Command, Request};

/// For smaller transfers, starting the threads costs more than it saves.
pub(super) const SMALLEST: usize = 16 << 20;
/// A read that is too small for threads goes through pinned memory in parts of this size.
const READ_CHUNK: usize = 1 << 20;
const CHUNK: usize = 2 << 20;
/// A thread copies one chunk while the device has the other.
const CHUNKS_PER_THREAD: usize = 2;
/// Two threads copy about as fast as the driver does alone.
const FEWEST_THREADS: usize = 3;

/// How many threads to stage with; `None` where that does not pay.
fn threads(queue: &Queue) -> Option<usize> {
    match queue.staging().threads {
        Some(chosen) => Some(chosen.min(MOST_COPIERS)).filter(|count| *count > 0),
        None if queue.device().shares_host_memory().unwrap_or(true) => None,
        None => Some(copiers()).filter(|count| *count >= FEWEST_THREADS),
    }
}

/// Returns the pinned memory in `kept`, which the first call allocates, or `None` if that fails.
fn kept_pinned<'a>(
    kept: &'a mut Option<Pinned<u8>>,
    queue: &Queue,
    size: usize,
) -> Option<&'a mut Pinned<u8>> {
    if kept.is_none() {
        *kept = queue.pinned(size).inspect_err(|error| log::debug!("not staging: {error}")).ok();
    }
    kept.as_mut()
}

/// The offset and size of each part of `size` bytes.
fn parts(size: usize, longest: usize) -> impl Iterator<Item = (usize, usize)> {
    (0..size).step_by(longest).map(move |at| (at, longest.min(size - at)))
}

/// The two ends of a transfer, in bytes.
struct ChunkedTransfer<'a> {
    queue: Queue,
    direction: Direction,
    tracker: &'a Arc<AccessTracker>,
    handle: BufferHandle,
    start: usize,
    host: SendPtr<*mut c_void>,
}

impl HostTransfer<'_> {
    /// Waits until the transfer could start at once.
    pub(super) fn wait_for_uses(&self, queue: &Queue) -> Result<()> {
        let (queue, accesses) = (queue.unobserved(), [self.access()]);
        let request = queue.request(self.endpoints.label(), &accesses);
        queue.submit_and_wait(&Request { wants_event: true, ..request }, &mut Command::marker)
    }

    /// Reads through pinned memory, on this thread alone. Polling for the end of such a read costs
    /// no time, and NVIDIA's driver takes up to three times as long to fill an ordinary slice.
    ///
    /// # Safety
    ///
    /// The slice is borrowed for the call, and is plain data.
    pub(super) unsafe fn read_through_pinned(&self, queue: &Queue) -> Option<Result<()>> {
        let Region::Range { size: size @ ..SMALLEST, .. } = self.endpoints.region else {
            return None;
        };
        let mut read_chunks = queue.staging().read_chunks.try_lock().ok()?;
        let read_chunks = kept_pinned(&mut read_chunks, queue, CHUNKS_PER_THREAD * READ_CHUNK)?;
        if size > READ_CHUNK {
            let (chunked, ready) = (self.chunked(queue)?, self.wait_for_uses(queue));
            // SAFETY: each part fits a chunk and is inside both the buffer and the slice, which
            // nothing else uses once `ready` is `Ok`.
            return Some(ready.and_then(|()| unsafe {
                chunked.move_parts(read_chunks, &mut parts(size, READ_CHUNK))
            }));
        }
        let mut endpoints = self.endpoints;
        endpoints.start = SendPtr(read_chunks.as_mut_ptr().cast());
        // SAFETY: the chunks hold the range, and are locked until the read has ended.
        let mut read = |command| unsafe { endpoints.enqueue(command, false) };
        let accesses = [self.access()];
        let request = Request { wants_event: true, ..queue.request(endpoints.label(), &accesses) };
        let ended = queue.submit_and_wait(&request, &mut read);
        // SAFETY: the caller lends the slice, which is as long as the range and is not part of the
        // chunks.
        let copy = |()| unsafe {
            read_chunks.as_ptr().copy_to_nonoverlapping(self.endpoints.start.0.cast(), size)
        };
        Some(ended.map(copy))
    }

    /// Describes the transfer for moving in chunks, or returns `None` unless it is of a buffer's
    /// range.
    fn chunked(&self, queue: &Queue) -> Option<ChunkedTransfer<'_>> {
        let Endpoints { region, direction, start: host, .. } = self.endpoints;
        let Region::Range { handle, start, .. } = region else { return None };
        let (queue, tracker) = (queue.without_wait_list(), self.tracker);
        Some(ChunkedTransfer { queue, direction, tracker, handle, start, host })
    }

    /// Makes the transfer on several threads, or returns `None` if it is better left to the driver.
    ///
    /// # Safety
    ///
    /// The slice is borrowed for the call, and is plain data.
    #[cold]
    pub(super) unsafe fn stage(&self, queue: &Queue) -> Option<Result<()>> {
        let (chunked, threads) = (self.chunked(queue)?, threads(queue)?);
        if queue.context().has_pinned(chunked.host.0) {
            return None;
        }
        let mut staging = queue.staging().chunks.try_lock().ok()?;
        let staging = kept_pinned(&mut staging, queue, threads * CHUNKS_PER_THREAD * CHUNK)?;
        let rooms = staging.chunks_mut(CHUNKS_PER_THREAD * CHUNK);
        let parts = Jobs::new(parts(self.endpoints.region.bytes(), CHUNK));
        // The chunks' commands need no tracking: all earlier uses end before they start, and they
        // end before this call returns.
        let ready = self.wait_for_uses(queue);
        // SAFETY: each part fits a chunk, is inside both the buffer and the slice, and goes to one
        // thread.
        let move_parts = |room| unsafe { chunked.move_parts(room, &mut parts.share()) };
        Some(ready.and_then(|()| side_by_side(rooms, move_parts)).map(drop))
    }
}

/// A chunk, and the part that is moving through it. Dropping the slot waits until the chunk is
/// free.
struct Slot<'a> {
    event: Option<Event>,
    chunk: &'a mut [u8],
    part: (usize, usize),
}

impl ChunkedTransfer<'_> {
    /// Moves `parts`, each an offset and a size, through `room`.
    ///
    /// # Safety
    ///
    /// The parts are inside both ends, each fits a chunk of `room`, and nothing else touches them.
    unsafe fn move_parts(
        &self,
        room: &mut [u8],
        parts: &mut dyn Iterator<Item = (usize, usize)>,
    ) -> Result<()> {
        let idle = |chunk| Slot { event: None, chunk, part: (0, 0) };
        let mut slots: VecDeque<_> =
            room.chunks_mut(room.len() / CHUNKS_PER_THREAD).map(idle).collect();
        while let Some(mut slot) = slots.pop_front() {
            // SAFETY: the caller vouches that each part fits a chunk and is inside both ends, and
            // that nothing else touches it.
            unsafe {
                self.finish_part(&mut slot)?;
                if let Some(part) = parts.next() {
                    slot.part = part;
                    self.start_part(&mut slot)?;
                    slots.push_back(slot);
                }
            }
        }
        Ok(())
    }

    /// # Safety
    ///
    /// As for [`move_parts`](Self::move_parts).
    unsafe fn start_part(&self, slot: &mut Slot<'_>) -> Result<()> {
        let ((at, size), chunk) = (slot.part, slot.chunk.as_mut_ptr());
        let region = Region::Range { handle: self.handle, start: self.start + at, size };
        let view = UntypedView { tracker: self.tracker, region };
        let host =
            HostTransfer::dense(view, self.direction, ptr::slice_from_raw_parts(chunk, size))?
                .endpoints;
        // SAFETY: the caller vouches that the part fits the chunk and is inside the slice, and the
        // slot waits for the command before it frees the chunk.
        unsafe {
            if self.direction == Direction::Write {
                chunk.copy_from_nonoverlapping(self.host.0.cast::<u8>().add(at), size);
            }
            let request = Request { wants_event: true, ..self.queue.request(host.label(), &[]) };
            slot.event = self
                .queue
                .submit(&request, Work::Now(&mut |command| host.enqueue(command, false)))?;
        }
        self.queue.flush()
    }

    /// # Safety
    ///
    /// As for [`move_parts`](Self::move_parts).
    unsafe fn finish_part(&self, slot: &mut Slot<'_>) -> Result<()> {
        let Some(event) = slot.event.take() else { return Ok(()) };
        event.wait()?;
        if self.direction == Direction::Read {
            let (at, size) = slot.part;
            // SAFETY: the caller vouches that the part fits the chunk and is inside the slice, and
            // the read into the chunk has ended.
            unsafe {
                slot.chunk.as_ptr().copy_to_nonoverlapping(self.host.0.cast::<u8>().add(at), size)
            };
        }
        Ok(())
    }
}

impl Drop for Slot<'_> {
    fn drop(&mut self) {
        // An event remains only after an error, which the caller gets instead of this result.
        _ = self.event.as_ref().map(Event::wait);
    }
}
