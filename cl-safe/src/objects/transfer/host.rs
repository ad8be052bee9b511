//! One transfer between the host and a device, checked and ready to queue.

use std::ffi::c_void;
use std::sync::Arc;

use cl_raw::values::{CommandType, MemObjectType};

use crate::foundation::error::{ErrorKind, Result};
use crate::foundation::handle::Shared;
use crate::objects::event::Event;
use crate::objects::memory::{Place, Rect, Site, Store};
use crate::objects::queue::Queue;
use crate::ordering::{Access, AccessTracker, Command, Label, enqueue};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Direction {
    /// To the host.
    Read,
    Write,
}

/// A transfer whose device memory is borrowed.
pub(super) struct Host<'a> {
    pub(super) tracker: &'a Arc<AccessTracker>,
    pub(super) ends: Ends,
}

/// The two ends of a transfer. They borrow nothing, so a held command can keep them.
#[derive(Clone, Copy)]
pub(super) struct Ends {
    pub(super) place: Place,
    pub(super) direction: Direction,
    /// The first byte on the host. It is written through only when reading.
    pub(super) start: Shared<*mut c_void>,
    /// In bytes, from a row to the next and from a slice to the next.
    pitch: [usize; 2],
}

impl<'a> Host<'a> {
    /// Describes a transfer to or from all of `slice`, which must be mutable if the direction is
    /// `Read`.
    #[inline]
    pub(super) fn dense<T>(
        site: Site<'a>,
        direction: Direction,
        slice: *const [T],
    ) -> Result<Self> {
        let (device, host) = (site.place.bytes() / size_of::<T>(), slice.len());
        if device != host {
            let (from, to) =
                if direction == Direction::Read { (device, host) } else { (host, device) };
            return Err(ErrorKind::LengthMismatch { from, to }.into());
        }
        let (place, start) = (site.place.in_its_buffer(), Shared(slice.cast_mut().cast()));
        let ends = Ends { place, direction, start, pitch: Rect::whole(place.shape()).pitch };
        Ok(Self { tracker: site.tracker, ends })
    }

    /// Describes a transfer to or from a window of `slice`, which must be mutable if the direction
    /// is `Read`.
    pub(super) fn window<T>(
        site: Site<'a>,
        direction: Direction,
        slice: *const [T],
        window: Rect,
    ) -> Result<Self> {
        let window = window.in_bytes::<T>(slice.len())?;
        let place = site.place.shaped::<T>(window.size)?.in_its_buffer();
        let start = Shared(slice.cast_mut().cast::<c_void>().wrapping_byte_add(window.start()));
        Ok(Self {
            tracker: site.tracker,
            ends: Ends { place, direction, start, pitch: window.pitch },
        })
    }

    /// # Safety
    ///
    /// The slice is plain data, and stays borrowed until the event has been waited for.
    pub(super) unsafe fn start(&self, queue: &Queue) -> Result<Event> {
        let ends = self.ends;
        if ends.direction == Direction::Read {
            queue.scheduler().records.start_download();
        }
        // SAFETY: the caller's promise is the same.
        queue.start(ends.label(), &[self.access()], move |command| unsafe {
            ends.enqueue(command, false)
        })
    }

    #[inline]
    pub(super) fn access(&self) -> Access<'a> {
        match self.ends.direction {
            Direction::Read => self.tracker.read(),
            Direction::Write => self.tracker.write(),
        }
    }
}

impl Ends {
    #[inline]
    pub(super) fn label(&self) -> Label<'static> {
        let [read, write] = match self.place {
            Place::Range { store: Store::Pointer(it), .. } => [it.copy_type(); 2],
            Place::Range { .. } => [CommandType::READ_BUFFER, CommandType::WRITE_BUFFER],
            Place::Rect(..) => [CommandType::READ_BUFFER_RECT, CommandType::WRITE_BUFFER_RECT],
            Place::Image { .. } => [CommandType::READ_IMAGE, CommandType::WRITE_IMAGE],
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
        // SAFETY: both sides have the same shape and are inside their memory, the device's is of
        // the queue's context, and the caller vouches for the host's.
        unsafe {
            match self.place {
                place if place.bytes() == 0 => command.nothing(),
                Place::Range { store: Store::Object(memory), start, size } => either!(
                    clEnqueueReadBuffer,
                    clEnqueueWriteBuffer(memory.0, blocking, start, size, host)
                ),
                Place::Range { store: Store::Pointer(it), start, size } => match self.direction {
                    Direction::Read => it.copy(command, blocks, host, it.at(start), size),
                    Direction::Write => it.copy(command, blocks, it.at(start), host, size),
                },
                Place::Rect(memory, Rect { origin, size, pitch, .. }) => either!(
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
                Place::Image { image, origin, size } => {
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
