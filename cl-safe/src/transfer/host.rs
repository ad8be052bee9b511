//! One transfer between the host and a device, checked and ready to queue.

use std::ffi::c_void;

use crate::memory::{Site, Store};
use crate::queue::{Command, Use, enqueue};
use crate::values::MemObjectType;
use crate::{Error, ErrorKind, Event, Queue, Rect, Result};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Direction {
    /// To the host.
    Read,
    Write,
}

pub(super) struct Host<'a> {
    pub(super) site: Site<'a>,
    pub(super) direction: Direction,
    /// The first byte. It is written through only when reading.
    pub(super) start: *mut c_void,
    /// In bytes, from a row to the next and from a slice to the next.
    pitch: [usize; 2],
}

impl<'a> Host<'a> {
    /// With all of `slice`, which is mutable if the direction is `Read`.
    #[inline]
    pub(super) fn dense<T>(
        site: Site<'a>,
        direction: Direction,
        slice: *const [T],
    ) -> Result<Self> {
        let (device, host) = (site.bytes() / size_of::<T>(), slice.len());
        if device != host {
            let (from, to) =
                if direction == Direction::Read { (device, host) } else { (host, device) };
            return Err(ErrorKind::LengthMismatch { from, to }.into());
        }
        let pitch = Rect::whole(site.shape()).pitch;
        Ok(Self { site, direction, start: slice.cast_mut().cast(), pitch })
    }

    /// With a window of `slice`, which is mutable if the direction is `Read`.
    pub(super) fn window<T>(
        site: Site<'a>,
        direction: Direction,
        slice: *const [T],
        window: Rect,
    ) -> Result<Self> {
        let window = window.in_bytes::<T>(slice.len())?;
        let site = site.shaped::<T>(window.size)?;
        let start = slice.cast_mut().cast::<c_void>().wrapping_byte_add(window.start());
        Ok(Self { site, direction, start, pitch: window.pitch })
    }

    /// # Safety
    ///
    /// The slice is plain data, and stays borrowed until the event has been waited for.
    pub(super) unsafe fn start(&self, queue: &Queue) -> Result<Event> {
        // SAFETY: the caller's promise is the same.
        queue.start(self.name(), &[self.usage()], |command| unsafe { self.enqueue(command, false) })
    }

    #[inline]
    pub(super) fn name(&self) -> &'static str {
        if self.direction == Direction::Read { "read" } else { "write" }
    }

    #[inline]
    pub(super) fn usage(&self) -> Use<'a> {
        Use { usage: self.site.usage(), writes: self.direction == Direction::Write }
    }

    /// # Safety
    ///
    /// The slice stays borrowed until the command ends.
    #[inline]
    pub(super) unsafe fn enqueue(&self, command: Command, blocks: bool) -> Result<()> {
        let (host, [row, slice], blocking) = (self.start, self.pitch, blocks.into());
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
            match self.site {
                site if site.bytes() == 0 => command.nothing(),
                Site::Range { store: Store::Object(memory), start, size } => either!(
                    clEnqueueReadBuffer,
                    clEnqueueWriteBuffer(memory.as_raw(), blocking, start, size, host)
                ),
                Site::Range { store: Store::Pointer(it), start, size } => match self.direction {
                    Direction::Read => it.copy(command, blocks, host, it.at(start), size),
                    Direction::Write => it.copy(command, blocks, it.at(start), host, size),
                },
                Site::Rect(memory, Rect { origin, size, pitch, .. }) => either!(
                    clEnqueueReadBufferRect,
                    clEnqueueWriteBufferRect(
                        memory.as_raw(),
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
                Site::Image { image, origin, size } => {
                    let (row, slice) = match image.kind {
                        MemObjectType::IMAGE3D | MemObjectType::IMAGE2D_ARRAY => (row, slice),
                        // Drivers differ on which pitch parts its layers.
                        MemObjectType::IMAGE1D_ARRAY => (row, row),
                        _ => (row, 0),
                    };
                    either!(
                        clEnqueueReadImage,
                        clEnqueueWriteImage(
                            image.as_raw(),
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

impl Site<'_> {
    /// The same bytes in `shape`: a range takes any of its size, and the others only their own.
    pub(super) fn shaped<T>(self, shape: [usize; 3]) -> Result<Self> {
        let (own, each) = (self.shape(), size_of::<T>());
        let (bytes, other) = (self.bytes(), shape.iter().product::<usize>());
        match self {
            _ if bytes != other => {
                Err(ErrorKind::LengthMismatch { from: other / each, to: bytes / each }.into())
            }
            _ if own == shape || bytes == 0 => Ok(self),
            Self::Range { store: Store::Object(memory), start, .. } => {
                Ok(Self::Rect(memory, Rect { origin: [start, 0, 0], ..Rect::whole(shape) }))
            }
            Self::Range { .. } => Err(Error::invalid("SVM and USM have no rectangular transfers")),
            _ => {
                let [own, shape] = [own, shape].map(|[x, y, z]| [x / each, y, z]);
                Err(Error::invalid(format!("windows of {own:?} and {shape:?} differ in shape")))
            }
        }
    }
}
