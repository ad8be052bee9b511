//! One transfer between the host and a device, checked and ready to queue.

use std::ffi::c_void;
use std::sync::Arc;

use cl_raw::values::{CommandType, MemObjectType};

use crate::foundation::error::{ErrorKind, Result};
use crate::foundation::handle::SendPtr;
use crate::objects::event::Event;
use crate::objects::memory::{BufferHandle, Rect, Region, UntypedView};
use crate::objects::queue::Queue;
use crate::ordering::{Access, AccessTracker, Command, Label, enqueue};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Direction {
    /// To the host.
    Read,
    Write,
}

/// A transfer whose device memory is borrowed.
pub(super) struct HostTransfer<'a> {
    pub(super) tracker: &'a Arc<AccessTracker>,
    pub(super) endpoints: Endpoints,
}

/// The two ends of a transfer. They borrow nothing, so a held command can keep them.
#[derive(Clone, Copy)]
pub(super) struct Endpoints {
    pub(super) region: Region,
    pub(super) direction: Direction,
    /// The first byte on the host. Only a `Read` writes through this pointer.
    pub(super) start: SendPtr<*mut c_void>,
    /// In bytes, from a row to the next and from a slice to the next.
    pitch: [usize; 2],
}

impl<'a> HostTransfer<'a> {
    /// Describes a transfer to or from all of `slice`, which must be mutable if the direction is
    /// `Read`.
    #[inline]
    pub(super) fn dense<T>(
        view: UntypedView<'a>,
        direction: Direction,
        slice: *const [T],
    ) -> Result<Self> {
        let (device, host) = (view.region.bytes() / size_of::<T>(), slice.len());
        if device != host {
            let (from, to) =
                if direction == Direction::Read { (device, host) } else { (host, device) };
            return Err(ErrorKind::LengthMismatch { from, to }.into());
        }
        let (region, start) = (view.region.in_its_buffer(), SendPtr(slice.cast_mut().cast()));
        let endpoints =
            Endpoints { region, direction, start, pitch: Rect::whole(region.shape()).pitch };
        Ok(Self { tracker: view.tracker, endpoints })
    }

    /// Describes a transfer to or from a window of `slice`, which must be mutable if the direction
    /// is `Read`.
    pub(super) fn window<T>(
        view: UntypedView<'a>,
        direction: Direction,
        slice: *const [T],
        window: Rect,
    ) -> Result<Self> {
        let window = window.in_bytes::<T>(slice.len())?;
        let region = view.region.shaped::<T>(window.size)?.in_its_buffer();
        let start = SendPtr(slice.cast_mut().cast::<c_void>().wrapping_byte_add(window.start()));
        Ok(Self {
            tracker: view.tracker,
            endpoints: Endpoints { region, direction, start, pitch: window.pitch },
        })
    }

    /// # Safety
    ///
    /// The slice is plain data, and stays borrowed until the event has been waited for.
    pub(super) unsafe fn start(&self, queue: &Queue) -> Result<Event> {
        let endpoints = self.endpoints;
        if endpoints.direction == Direction::Read {
            queue.scheduler().records.start_download();
        }
        // SAFETY: the caller keeps the slice borrowed until the event has been waited for, and
        // `queue.start` checks the context.
        queue.start(endpoints.label(), &[self.access()], move |command| unsafe {
            endpoints.enqueue(command, false)
        })
    }

    #[inline]
    pub(super) fn access(&self) -> Access<'a> {
        match self.endpoints.direction {
            Direction::Read => self.tracker.read(),
            Direction::Write => self.tracker.write(),
        }
    }
}

impl Endpoints {
    #[inline]
    pub(super) fn label(&self) -> Label<'static> {
        let [read, write] = match self.region {
            Region::Range { handle: BufferHandle::Pointer(pointer), .. } => {
                [pointer.copy_type(); 2]
            }
            Region::Range { .. } => [CommandType::READ_BUFFER, CommandType::WRITE_BUFFER],
            Region::Rect(..) => [CommandType::READ_BUFFER_RECT, CommandType::WRITE_BUFFER_RECT],
            Region::Image { .. } => [CommandType::READ_IMAGE, CommandType::WRITE_IMAGE],
        };
        match self.direction {
            Direction::Read => Label::Command("read", read),
            Direction::Write => Label::Command("write", write),
        }
    }

    /// # Safety
    ///
    /// The slice stays borrowed until the command ends.
    #[inline]
    pub(super) unsafe fn enqueue(&self, command: Command, blocks: bool) -> Result<()> {
        let (host, [row, slice], blocking) = (self.start.0, self.pitch, blocks.into());
        macro_rules! either {
            ($read:ident, $write:ident $arguments:tt) => {
                match self.direction {
                    Direction::Read => enqueue!(command, $read $arguments),
                    Direction::Write => enqueue!(command, $write $arguments),
                }
            };
        }
        // SAFETY: both sides have the same shape and are inside their memory, the device's memory
        // is of the queue's context, and the caller keeps the slice borrowed until the command
        // ends.
        unsafe {
            match self.region {
                region if region.bytes() == 0 => command.nothing(),
                Region::Range { handle: BufferHandle::Object(memory), start, size } => either!(
                    clEnqueueReadBuffer,
                    clEnqueueWriteBuffer(memory.0, blocking, start, size, host)
                ),
                Region::Range { handle: BufferHandle::Pointer(pointer), start, size } => match self
                    .direction
                {
                    Direction::Read => pointer.copy(command, blocks, host, pointer.at(start), size),
                    Direction::Write => {
                        pointer.copy(command, blocks, pointer.at(start), host, size)
                    }
                },
                Region::Rect(memory, Rect { origin, size, pitch, .. }) => either!(
                    clEnqueueReadBufferRect,
                    clEnqueueWriteBufferRect(
                        memory.0,
                        blocking,
                        origin.as_ptr(),
                        [0; 3].as_ptr(),
                        size.as_ptr(),
                        pitch[0],
                        pitch[1],
                        row,
                        slice,
                        host
                    )
                ),
                Region::Image { image, origin, size } => {
                    let (row, slice) = match image.kind {
                        MemObjectType::IMAGE3D | MemObjectType::IMAGE2D_ARRAY => (row, slice),
                        // Drivers disagree about which pitch separates this kind of image's layers,
                        // so both are set.
                        MemObjectType::IMAGE1D_ARRAY => (row, row),
                        _ => (row, 0),
                    };
                    either!(
                        clEnqueueReadImage,
                        clEnqueueWriteImage(
                            image.handle.0,
                            blocking,
                            origin.as_ptr(),
                            size.as_ptr(),
                            row,
                            slice,
                            host
                        )
                    )
                }
            }
        }
    }
}
