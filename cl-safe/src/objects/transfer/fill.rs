//! Fills.

use std::ffi::c_void;
use std::ops::Range;

use bytemuck::Pod;
use cl_raw::values::CommandType;

use crate::foundation::call::retry;
use crate::foundation::error::{Error, Result};
use crate::objects::event::Event;
use crate::objects::image::{Color, Format};
use crate::objects::memory::{
    BufferHandle, PointerKind, RawImage, Region, UntypedView, ViewMut, create_sub_buffer, whole_of,
    zeroed,
};
use crate::objects::queue::Queue;
use crate::ordering::{Command, Label, enqueue};

/// The most bytes of a range that are filled from the host at a time.
const HOST_CHUNK: usize = 1 << 20;
/// The fewest bytes for which a longer pattern saves time.
const WORTH_WIDENING: usize = 4096;
const LONGEST_PATTERN: usize = 128;
/// Every driver lets a sub-buffer start at a multiple of this.
const SUB_BUFFER_STEP: usize = 1 << 16;

impl Queue {
    /// Queues a command that sets every element of a buffer, an image or a part of one to `value`.
    ///
    /// Usually the call returns without waiting. But drivers cannot fill a window or an image with
    /// an element, or repeat most values whose size is not a power of two up to 128 bytes, and
    /// OpenCL 1.1 cannot fill at all. In those cases the elements are written from the host, and
    /// the call blocks.
    ///
    /// # Errors
    ///
    /// Fails as [any command can](Queue#how-commands-fail).
    #[doc(alias("clEnqueueFillBuffer", "clEnqueueSVMMemFill", "clEnqueueMemFillINTEL"))]
    pub fn fill<'a, T: Pod>(&self, to: impl Into<ViewMut<'a, T>>, value: T) -> Result<Event> {
        let view = to.into().untyped;
        let accesses = [view.tracker.write()];
        match (view.region.in_its_buffer(), Pattern::of(&value)) {
            (Region::Range { handle, start, size }, Some(mut pattern))
                if self.context().can_fill() =>
            {
                // A CPU's driver copies one pattern at a time.
                if size >= WORTH_WIDENING && self.device().shares_host_memory()? {
                    pattern.widen(start | size);
                }
                let kind = match handle {
                    BufferHandle::Object(_) => CommandType::FILL_BUFFER,
                    BufferHandle::Pointer(pointer) if pointer.is_svm() => CommandType::SVM_MEMFILL,
                    BufferHandle::Pointer(_) => CommandType::MEMFILL_INTEL,
                };
                // Apple's driver does not carry out a fill that has no event, and `start` asks for one.
                // SAFETY: `start` has checked the context, and the range is whole elements.
                let fill = move |command| unsafe { fill(command, handle, &pattern, start, size) };
                self.start(Label::Command("fill", kind), &accesses, fill)
            }
            _ => {
                self.fill_from_host(view, value)?;
                self.start(
                    Label::Command("fill", CommandType::FILL_BUFFER),
                    &accesses,
                    Command::marker,
                )
            }
        }
    }

    /// Queues a command that sets every pixel of an image or a region to `color`. The driver
    /// converts the colour to the image's format.
    ///
    /// # Errors
    ///
    /// Returns [`InvalidInput`](crate::ErrorKind::InvalidInput) if `to` is not an image, or its
    /// format needs another kind of [`Color`]. Returns
    /// [`MissingFunction`](crate::ErrorKind::MissingFunction) before OpenCL 1.2. It can also fail
    /// as [any command can](Queue#how-commands-fail).
    #[doc(alias = "clEnqueueFillImage")]
    pub fn fill_color<'a, P: Pod>(
        &self,
        to: impl Into<ViewMut<'a, P>>,
        color: Color,
    ) -> Result<Event> {
        let to = to.into();
        if self.context().quirks().mishandles_buffer_images
            && let Some(pixel) = self.pixel_for_buffer(to.untyped.region, color)?
        {
            return self.fill(to, pixel);
        }
        let UntypedView { tracker, region } = to.untyped;
        let (image, origin, size, color) = region.colored(color)?;
        // SAFETY: the region is inside the image, and the colour is copied in the call.
        let fill = move |command: Command| unsafe {
            let (image, color) = (image, color.as_ptr().cast());
            let fill = || {
                enqueue!(
                    command,
                    clEnqueueFillImage(image.handle.0, color, origin.as_ptr(), size.as_ptr())
                )
            };
            match size.contains(&0) {
                true => command.nothing(),
                false if command.quirks.refuses_image_fills_at_random => retry(fill),
                false => fill(),
            }
        };
        self.start(Label::Command("fill", CommandType::FILL_IMAGE), &[tracker.write()], fill)
    }

    /// If `region` is an image that is stored in a buffer, returns the pixel that stands for
    /// `color`, to fill that buffer with. To convert the colour, the driver fills a small image of
    /// the same format.
    pub(crate) fn pixel_for_buffer<P: Pod>(
        &self,
        region: Region,
        color: Color,
    ) -> Result<Option<P>> {
        let (image, ..) = region.colored(color)?;
        if !matches!(region.in_its_buffer(), Region::Range { .. }) {
            return Ok(None);
        }
        let (side_queue, format) =
            (self.side_queue()?, Format::new(image.format.0, image.format.1)?);
        let mut sample = side_queue.blank_image(format, [1, 1])?;
        side_queue.fill_color(&mut sample, color)?.wait()?;
        Ok(side_queue.download(&sample)?.pop())
    }

    fn fill_from_host<T: Pod>(&self, view: UntypedView<'_>, value: T) -> Result<()> {
        let repeated = |bytes: usize| {
            zeroed(bytes / size_of::<T>()).map(|mut values| {
                values.fill(value);
                values
            })
        };
        let Region::Range { handle, start, size } = view.region else {
            return self.write(ViewMut::new(view), &repeated(view.region.bytes())?);
        };
        let step = HOST_CHUNK.next_multiple_of(size_of::<T>());
        let values = repeated(step.min(size))?;
        (0..size).step_by(step).try_for_each(|done| {
            let (start, size) = (start + done, step.min(size - done));
            self.write(
                ViewMut::new(view.at(Region::Range { handle, start, size })),
                &values[..size / size_of::<T>()],
            )
        })
    }
}

type FillShape = [usize; 3];

impl Region {
    /// Returns the image, the region's origin and size, and the bits of `color`, or an error if the
    /// colour does not suit this region.
    #[inline]
    pub(crate) fn colored(
        self,
        color: Color,
    ) -> Result<(RawImage, FillShape, FillShape, [u32; 4])> {
        match self {
            Self::Image { image, origin, size } => {
                Ok((image, origin, size, color.bits_for(image.format.1)?))
            }
            _ => Err(Error::invalid_input("only an image takes a colour; `fill` takes an element")),
        }
    }
}

/// Bytes to fill with, aligned because drivers read them as a vector.
#[derive(Clone, Copy)]
#[repr(C, align(128))]
pub(crate) struct Pattern {
    bytes: [u8; LONGEST_PATTERN],
    pub(crate) len: usize,
}

impl Pattern {
    /// Returns the longest pattern that drivers accept and that gives `value` when it is repeated.
    pub(crate) fn of(value: &impl Pod) -> Option<Self> {
        let value = bytemuck::bytes_of(value);
        let mut pattern = Self { bytes: [0; 128], len: 1 << value.len().trailing_zeros().min(7) };
        let first = value.get(..pattern.len)?;
        pattern.bytes[..first.len()].copy_from_slice(first);
        value.chunks(first.len()).all(|chunk| chunk == first).then_some(pattern)
    }

    /// Repeats the pattern, up to the greatest length that divides `alignment`.
    fn widen(&mut self, alignment: usize) {
        while self.len < self.bytes.len() && alignment.is_multiple_of(2 * self.len) {
            self.bytes.copy_within(..self.len, self.len);
            self.len *= 2;
        }
    }

    pub(crate) fn start(&self) -> *const c_void {
        self.bytes.as_ptr().cast()
    }
}

/// # Safety
///
/// The range is inside `handle`, which is of the queue's context, and is in whole patterns.
unsafe fn fill(
    command: Command,
    handle: BufferHandle,
    pattern: &Pattern,
    start: usize,
    size: usize,
) -> Result<()> {
    if size == 0 {
        return command.nothing();
    }
    let overflows = |end: usize, width: usize| {
        command.quirks.fills_count_in_int && end / width > i32::MAX as usize
    };
    // With the longest pattern, an `int` counts up to 256 GiB. So the aligned middle uses that
    // pattern, and only the few bytes on each side get sub-buffers, which would be far too slow for
    // the whole range.
    let end = start + size;
    let first = start.next_multiple_of(LONGEST_PATTERN).min(end);
    let last = (end - end % LONGEST_PATTERN).max(first);
    let (mut parts, mut count) = ([start..end, 0..0, 0..0], 1);
    if overflows(end, pattern.len) {
        count = 0;
        for part in [first..last, start..first, last..end] {
            if !part.is_empty() {
                parts[count] = part;
                count += 1;
            }
        }
    }
    // SAFETY: the caller vouches that the range is whole patterns inside `handle`, which is of the
    // queue's context. Each call copies the pattern, and the driver keeps a sub-buffer alive for
    // its command.
    command.in_parts(count, |command, index| unsafe {
        let (Range { start, end }, mut pattern) = (parts[index].clone(), *pattern);
        if overflows(end, pattern.len) {
            pattern.widen(start | end);
        }
        let (size, width, pattern) = (end - start, pattern.len, pattern.start());
        match handle {
            BufferHandle::Object(memory) if overflows(end, width) => {
                let origin = start - start % SUB_BUFFER_STEP;
                let (whole, offset) = whole_of(command.core, memory)?;
                let part = create_sub_buffer(command.core, whole.0, offset + origin..offset + end)?;
                enqueue!(
                    command,
                    clEnqueueFillBuffer(part.raw(), pattern, width, start - origin, size)
                )
            }
            BufferHandle::Object(memory) => {
                enqueue!(command, clEnqueueFillBuffer(memory.0, pattern, width, start, size))
            }
            BufferHandle::Pointer(pointer) => match (pointer.at(start), pointer.kind) {
                (at, PointerKind::Svm(_)) => {
                    enqueue!(command, clEnqueueSVMMemFill(at, pattern, width, size))
                }
                (at, PointerKind::Usm(_, table)) => {
                    enqueue!(command, table, clEnqueueMemFillINTEL(at, pattern, width, size))
                }
            },
        }
    })
}
