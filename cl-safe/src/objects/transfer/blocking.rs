//! The blocking transfers, and the choice of a direct or a staged path for each.

use bytemuck::Pod;

use super::host::{Direction, HostTransfer};
use super::staging::SMALLEST;
use crate::foundation::error::{Error, Result};
use crate::objects::memory::{Rect, View, ViewMut, no_room_on_host};
use crate::objects::queue::Queue;
use crate::ordering::{Command, Request, Waiting};

/// A read of up to this size is left to the driver, unless the driver would spin for a long wait.
const SMALL_READ: usize = 64 << 10;

impl Queue {
    /// Copies a buffer, an image or a part of one into a new `Vec`. It waits for the commands that
    /// write to that memory, and for the copy.
    ///
    /// # Errors
    ///
    /// Returns [`InvalidInput`](crate::ErrorKind::InvalidInput) if the host has no room for the
    /// `Vec`. It can also fail as [any command can](Queue#how-commands-fail).
    pub fn download<'a, T: Pod>(&self, from: impl Into<View<'a, T>>) -> Result<Vec<T>> {
        let from = from.into();
        let (mut content, len) = (Vec::<T>::new(), from.len());
        // Zeroing the elements first would be one more pass over the memory.
        content.try_reserve_exact(len).map_err(|_| no_room_on_host(len))?;
        let room = std::ptr::slice_from_raw_parts_mut(content.as_mut_ptr(), len);
        // SAFETY: the `Vec` has room for the elements, and a read that succeeds has written them all.
        unsafe {
            HostTransfer::dense(from.untyped, Direction::Read, room)?.transfer(self)?;
            content.set_len(len);
        }
        Ok(content)
    }

    /// Copies a buffer, an image or a part of one into the slice `into`, and waits for the copy.
    ///
    /// On a device with its own memory, this and [`write`](Self::write) speed up a buffer's
    /// transfers of 16 MiB or more. If the host has enough cores, 3 to 8 threads copy the data
    /// through pinned memory, of which the queue keeps at most 32 MiB.
    ///
    /// ```
    /// let queue = cl_safe::Queue::best()?;
    /// let mut buffer = queue.zeros(4)?;
    /// queue.write(buffer.slice_mut(1..3)?, &[1, 2])?;
    /// let mut start = [0; 2];
    /// queue.read(buffer.slice(..2)?, &mut start)?;
    /// assert_eq!(start, [0, 1]);
    /// # Ok::<(), cl_safe::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// Returns [`LengthMismatch`](crate::ErrorKind::LengthMismatch) if the two sides differ in
    /// length. It can also fail as [any command can](Queue#how-commands-fail).
    #[doc(alias("clEnqueueReadBuffer", "clEnqueueReadImage"))]
    #[inline]
    pub fn read<'a, T: Pod>(&self, from: impl Into<View<'a, T>>, into: &mut [T]) -> Result<()> {
        let view = from.into().untyped;
        let host = HostTransfer::dense(view, Direction::Read, into)?;
        // SAFETY: `into` is borrowed for the call, and any bytes make a `T`.
        unsafe { host.transfer(self) }
    }

    /// Copies `data` into a buffer, an image or a part of one. When the call returns, `data` is no
    /// longer needed.
    ///
    /// # Errors
    ///
    /// Returns [`LengthMismatch`](crate::ErrorKind::LengthMismatch) if the two sides differ in
    /// length. It can also fail as [any command can](Queue#how-commands-fail).
    #[doc(alias("clEnqueueWriteBuffer", "clEnqueueWriteImage"))]
    #[inline]
    pub fn write<'a, T: Pod>(&self, to: impl Into<ViewMut<'a, T>>, data: &[T]) -> Result<()> {
        let host = HostTransfer::dense(to.into().untyped, Direction::Write, data)?;
        // SAFETY: `data` is borrowed for the call.
        unsafe { host.transfer(self) }
    }

    /// Like [`write`](Self::write), but also waits until the device has the data.
    pub(crate) fn write_to_device<'a, T: Pod>(
        &self,
        to: impl Into<ViewMut<'a, T>>,
        data: &[T],
    ) -> Result<()> {
        let host = HostTransfer::dense(to.into().untyped, Direction::Write, data)?;
        // SAFETY: `data` is borrowed for the call.
        unsafe { host.submit_and_wait(self, true) }
    }

    /// Like [`read`](Self::read), but treats `into` as a grid, and fills only its `window`.
    ///
    /// # Errors
    ///
    /// Returns one of these errors:
    ///
    /// - [`OutOfBounds`](crate::ErrorKind::OutOfBounds) if the window's grid has more elements than
    ///   `into`.
    /// - [`LengthMismatch`](crate::ErrorKind::LengthMismatch) if `from` and the window differ in
    ///   length.
    /// - [`InvalidInput`](crate::ErrorKind::InvalidInput) if they differ in shape, or if `from` is
    ///   SVM or USM and the window has several rows.
    ///
    /// It can also fail as [any command can](Queue#how-commands-fail).
    #[doc(alias = "clEnqueueReadBufferRect")]
    pub fn read_rect<'a, T: Pod>(
        &self,
        from: impl Into<View<'a, T>>,
        into: &mut [T],
        window: Rect,
    ) -> Result<()> {
        let host = HostTransfer::window(from.into().untyped, Direction::Read, into, window)?;
        // SAFETY: `into` is borrowed for the call, and any bytes make a `T`.
        unsafe { host.transfer(self) }
    }

    /// Like [`write`](Self::write), but treats `data` as a grid, and copies only its `window`.
    ///
    /// # Errors
    ///
    /// Fails as [`read_rect`](Self::read_rect) does.
    #[doc(alias = "clEnqueueWriteBufferRect")]
    pub fn write_rect<'a, T: Pod>(
        &self,
        to: impl Into<ViewMut<'a, T>>,
        data: &[T],
        window: Rect,
    ) -> Result<()> {
        let host = HostTransfer::window(to.into().untyped, Direction::Write, data, window)?;
        // SAFETY: `data` is borrowed for the call, and is plain data.
        unsafe { host.transfer(self) }
    }
}

impl HostTransfer<'_> {
    /// Makes the transfer, staged if that pays, and waits for it.
    ///
    /// # Safety
    ///
    /// The slice is borrowed for the call, and is plain data.
    pub(super) unsafe fn transfer(&self, queue: &Queue) -> Result<()> {
        if self.endpoints.direction == Direction::Write
            && (1..SMALLEST).contains(&self.endpoints.region.bytes())
            && let Some(command) = queue.direct_command([self.access()].into_iter())
        {
            // SAFETY: the caller lends the slice, and the command blocks.
            let written = unsafe { self.endpoints.enqueue(command, true) };
            let may_be_blocked = queue.scheduler().note_direct(self.endpoints.label());
            written.map_err(|error| queue.handle().blame_launches(error).about(queue.device()))?;
            return if may_be_blocked { queue.adopt_commands(&[self.access()]) } else { Ok(()) };
        }
        // SAFETY: the caller lends the slice for the call.
        unsafe { self.submit_and_wait(queue, false) }
    }

    /// A blocking write can return once the driver has a copy, unless the caller `wants_event`.
    ///
    /// # Safety
    ///
    /// The slice is borrowed for the call, and is plain data.
    #[inline]
    unsafe fn submit_and_wait(&self, queue: &Queue, wants_event: bool) -> Result<()> {
        let is_read = self.endpoints.direction == Direction::Read;
        if is_read {
            queue.scheduler().records.start_download();
        }
        let (size, accesses) = (self.endpoints.region.bytes(), [self.access()]);
        let request = queue.request(self.endpoints.label(), &accesses);
        let is_next = || queue.handle().is_idle() && queue.scheduler().is_fast(&request);
        let may_sleep = is_read && queue.handle().waiting == Waiting::Sleeping && !is_next();
        let is_worth_pinning = || {
            queue.context().quirks().waits_spin
                && queue.staging().threads != Some(0)
                && !queue.context().has_pinned(self.endpoints.start.0)
        };
        // SAFETY: the caller lends the slice for this call, and each of these functions waits for
        // its commands.
        let staged = unsafe {
            match size {
                SMALLEST.. => self.stage(queue),
                1..=SMALL_READ if may_sleep => self.read_through_pinned(queue),
                _ if is_read && size > SMALL_READ && is_worth_pinning() => {
                    self.read_through_pinned(queue)
                }
                _ => None,
            }
        };
        let mut ended = match staged {
            Some(ended) => ended,
            None => {
                let ready = if may_sleep { self.wait_for_uses(queue) } else { Ok(()) };
                // A command with no work does not block.
                let wants_event = wants_event || request.wants_event || size == 0;
                let request = Request { wants_event, ..request };
                // SAFETY: the caller lends the slice until the command has been waited for.
                let mut enqueue = |command: Command| unsafe {
                    let permit = command.permit_to_block();
                    self.endpoints.enqueue(command, permit.is_some())
                };
                if ready.is_ok() { queue.submit_and_wait(&request, &mut enqueue) } else { ready }
            }
        };
        if is_read && ended.as_ref().map_or_else(Error::is_failed_command, |()| true) {
            ended = self.tracker.content.report().and(ended);
        }
        ended
    }
}
