//! Copies on the device.

use std::ops::RangeBounds;
use std::sync::Arc;

use bytemuck::Pod;
use cl_raw::values::{CommandType, MemObjectType};

use crate::foundation::error::{Error, Result};
use crate::objects::event::Event;
use crate::objects::memory::{
    Buffer, BufferHandle, Rect, Region, Storage, SvmKind, UntypedView, UsmKind, View, ViewMut,
    within,
};
use crate::objects::queue::Queue;
use crate::ordering::{Access, Command, Label, Mode, enqueue};

impl Queue {
    /// Queues a copy from one buffer, image or part of one to another, and returns without waiting.
    ///
    /// A window can be copied to a window of the same shape, or to a buffer or a slice. An image
    /// can be copied to an image of the same format and shape, and to or from a buffer or a slice.
    /// SVM can be copied only to SVM, and USM only to USM.
    ///
    /// # Errors
    ///
    /// Returns [`LengthMismatch`](crate::ErrorKind::LengthMismatch) if the two sides differ in
    /// length, or [`InvalidInput`](crate::ErrorKind::InvalidInput) if they are not one of the pairs
    /// above. It can also fail as [any command can](Queue#how-commands-fail).
    #[doc(alias(
        "clEnqueueCopyBuffer",
        "clEnqueueCopyBufferRect",
        "clEnqueueCopyImage",
        "clEnqueueCopyImageToBuffer",
        "clEnqueueCopyBufferToImage",
        "clEnqueueSVMMemcpy",
        "clEnqueueMemcpyINTEL"
    ))]
    pub fn copy<'a, 'b, T: Pod>(
        &self,
        from: impl Into<View<'a, T>>,
        to: impl Into<ViewMut<'b, T>>,
    ) -> Result<Event> {
        self.copy_views::<T>(from.into().untyped, to.into().untyped, Mode::Write, None)
    }

    /// Queues a copy that accesses the memory of `to` in `mode`. `kernel` names the launch that the
    /// copy is for, if there is one.
    pub(crate) fn copy_views<T: Pod>(
        &self,
        from: UntypedView<'_>,
        to: UntypedView<'_>,
        mode: Mode,
        kernel: Option<&Arc<str>>,
    ) -> Result<Event> {
        let (mut source, mut target) = Region::paired::<T>(from.region, to.region)?;
        let is_plain = matches!((source, target), (Region::Range { .. }, Region::Range { .. }));
        if !is_plain && from.tracker.context.quirks().mishandles_sub_buffers {
            // SAFETY: both views borrow their memory, and each is queried through its own context.
            unsafe {
                source = source.in_whole_buffer(from.tracker.context.core())?;
                target = target.in_whole_buffer(to.tracker.context.core())?;
            }
            // Drivers refuse most copies between two windows of one buffer.
            if matches!((source, target), (Region::Rect(from, _), Region::Rect(to, _)) if from == to)
            {
                return self.copy_through_scratch(from, to);
            }
        }
        let label =
            kernel.map_or(Label::Command("copy", copy_type(source, target)), Label::CopyFor);
        let accesses = [from.tracker.read(), Access { tracker: to.tracker, mode }];
        if self.context().quirks().copies_first_layer_only && is_of_later_layers(source, target) {
            let content = self.download(View::<T>::new(from.at(source)))?;
            self.write(ViewMut::new(to.at(target)), &content)?;
            return self.start(label, &accesses, Command::marker);
        }
        // SAFETY: the regions are paired, and `start` checks their context. They do not overlap:
        // `to` is borrowed for writing, one is scratch memory, or `copy_within` has compared them.
        self.start(label, &accesses, move |command| unsafe { copy(command, source, target) })
    }

    /// Queues a copy of the elements in the range `from` to the position `to` of the same buffer or
    /// slice, like [`slice::copy_within`]. If the two ranges overlap, the elements go through a
    /// temporary buffer.
    ///
    /// ```
    /// let queue = cl_safe::Queue::best()?;
    /// let mut buffer = queue.upload(&[1, 2, 3, 4, 5])?;
    /// queue.copy_within(&mut buffer, ..3, 2)?;
    /// assert_eq!(queue.download(&buffer)?, [1, 2, 1, 2, 3]);
    /// # Ok::<(), cl_safe::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// Returns [`OutOfBounds`](crate::ErrorKind::OutOfBounds) if either range reaches past the end,
    /// or [`InvalidInput`](crate::ErrorKind::InvalidInput) if `memory` is a window or an image. It
    /// can also fail as [any command can](Queue#how-commands-fail).
    pub fn copy_within<'a, T: Pod>(
        &self,
        memory: impl Into<ViewMut<'a, T>>,
        from: impl RangeBounds<usize>,
        to: usize,
    ) -> Result<Event> {
        let memory = memory.into();
        let from = within(from, memory.len())?;
        let to = within(to..to.saturating_add(from.len()), memory.len())?;
        let overlaps = from.start < to.end && to.start < from.end;
        let (from, to) = (memory.untyped.narrowed::<T>(from)?, memory.untyped.narrowed::<T>(to)?);
        match overlaps {
            true => self.copy_through_scratch(from, to),
            false => self.copy(View::<T>::new(from), ViewMut::new(to)),
        }
    }

    /// Copies between views of one shape, which may overlap.
    fn copy_through_scratch(&self, from: UntypedView<'_>, to: UntypedView<'_>) -> Result<Event> {
        fn through<S: Storage>(
            queue: &Queue,
            mut scratch: Buffer<u8, S>,
            [from, to]: [UntypedView<'_>; 2],
        ) -> Result<Event> {
            let saved = queue.copy(View::new(from), &mut scratch)?;
            queue.after(&[&saved])?.copy(&scratch, ViewMut::new(to))
        }
        let (size, views) = (from.region.bytes(), [from, to]);
        match from.region {
            Region::Range { handle: BufferHandle::Pointer(pointer), .. } if pointer.is_svm() => {
                through(self, self.zeros_in(SvmKind::Coarse, size)?, views)
            }
            Region::Range { handle: BufferHandle::Pointer(_), .. } => {
                through(self, self.zeros_in(UsmKind::Device, size)?, views)
            }
            // SAFETY: the first copy writes all of the scratch buffer, and the second reads it only
            // if the first has run.
            _ => through(self, unsafe { self.scratch(size)? }, views),
        }
    }
}

/// Whether a copy is between a buffer and layers of an `image1d_array_t` other than the first.
fn is_of_later_layers(from: Region, to: Region) -> bool {
    match (from, to) {
        (Region::Image { image, origin, size }, Region::Range { .. })
        | (Region::Range { .. }, Region::Image { image, origin, size }) => {
            image.kind == MemObjectType::IMAGE1D_ARRAY && origin[1] + size[1] > 1
        }
        _ => false,
    }
}

fn copy_type(from: Region, to: Region) -> CommandType {
    match (from, to) {
        (Region::Image { .. }, Region::Image { .. }) => CommandType::COPY_IMAGE,
        (Region::Image { .. }, _) => CommandType::COPY_IMAGE_TO_BUFFER,
        (_, Region::Image { .. }) => CommandType::COPY_BUFFER_TO_IMAGE,
        (Region::Rect(..), _) => CommandType::COPY_BUFFER_RECT,
        (Region::Range { handle: BufferHandle::Pointer(pointer), .. }, _) => pointer.copy_type(),
        (Region::Range { .. }, _) => CommandType::COPY_BUFFER,
    }
}

impl Region {
    /// Checks that the two sides of a copy match. If either is a rectangle, both are returned as
    /// rectangles of one shape.
    pub(crate) fn paired<T>(from: Self, to: Self) -> Result<(Self, Self)> {
        if let (Self::Image { image: from, .. }, Self::Image { image: to, .. }) = (from, to) {
            let (from, to) = (from.format, to.format);
            if from != to {
                return Err(Error::invalid_input(format!(
                    "images of the formats {from:?} and {to:?} cannot be copied to each other"
                )));
            }
        }
        let (from, to) = Self::of_one_shape::<T>(from, to)?;
        Ok((from.in_its_buffer(), to.in_its_buffer()))
    }

    fn of_one_shape<T>(from: Self, to: Self) -> Result<(Self, Self)> {
        match (from, to) {
            _ if from.bytes() != to.bytes() => to.shaped::<T>(from.shape()).map(|to| (from, to)),
            (Self::Image { .. }, Self::Range { .. }) | (Self::Range { .. }, Self::Image { .. }) => {
                Ok((from, to))
            }
            (Self::Range { .. }, Self::Rect(..)) => Ok((from.rectangular::<T>(to.shape())?, to)),
            (Self::Rect(..), _) => Ok((from, to.rectangular::<T>(from.shape())?)),
            _ => Ok((from, to.shaped::<T>(from.shape())?)),
        }
    }

    /// Like `shaped`, but even a single row becomes a rectangle.
    fn rectangular<T>(self, shape: [usize; 3]) -> Result<Self> {
        Ok(match self.shaped::<T>(shape)? {
            Self::Range { handle: BufferHandle::Object(memory), start, .. } => {
                Self::Rect(memory, Rect { origin: [start, 0, 0], ..Rect::whole(shape) })
            }
            region => region,
        })
    }
}

/// Uses `$call!` to call whichever of five functions copies between two [paired](Region::paired)
/// regions. Gives `None` if none of the five fits. The caller supplies the `unsafe`.
macro_rules! copy_objects {
    (
        $from:ident, $to:ident, $call:ident!($($with:ident),*),
        [$range:ident, $rect:ident, $image:ident, $image_to_range:ident, $range_to_image:ident]
    ) => {{
        use $crate::objects::memory::Region::{Image, Range, Rect};
        use $crate::objects::memory::BufferHandle::Object;
        match ($from, $to) {
            (
                Range { handle: Object(from), start, size },
                Range { handle: Object(to), start: at, .. },
            ) => Some($call!($($with),*, $range(from.0, to.0, start, at, size))),
            (Rect(from, source), Rect(to, target)) => Some($call!($($with),*, $rect(
                from.0, to.0,
                source.origin.as_ptr(), target.origin.as_ptr(), source.size.as_ptr(),
                source.pitch[0], source.pitch[1], target.pitch[0], target.pitch[1]
            ))),
            (Image { image: from, origin, size }, Image { image: to, origin: at, .. }) => {
                Some($call!($($with),*, $image(
                    from.handle.0, to.handle.0, origin.as_ptr(), at.as_ptr(), size.as_ptr()
                )))
            }
            (Image { image, origin, size }, Range { handle: Object(to), start, .. }) => {
                Some($call!($($with),*, $image_to_range(
                    image.handle.0, to.0, origin.as_ptr(), size.as_ptr(), start
                )))
            }
            (Range { handle: Object(from), start, .. }, Image { image, origin, size }) => {
                Some($call!($($with),*, $range_to_image(
                    from.0, image.handle.0, start, origin.as_ptr(), size.as_ptr()
                )))
            }
            _ => None,
        }
    }};
}

#[cfg(feature = "beta")]
pub(crate) use copy_objects;

/// # Safety
///
/// The regions are [paired](Region::paired), of the queue's context, and do not overlap.
unsafe fn copy(command: Command, from: Region, to: Region) -> Result<()> {
    const NONE: &str =
        "OpenCL has no copy between these kinds of memory; go through a plain buffer or the host";
    // SAFETY: the caller vouches that the regions are paired, are of the queue's context, and do
    // not overlap.
    unsafe {
        match (from, to) {
            _ if from.bytes() == 0 => command.nothing(),
            (
                Region::Range { handle: BufferHandle::Pointer(from), start, size },
                Region::Range { handle: BufferHandle::Pointer(to), start: at, .. },
            ) if from.is_svm() == to.is_svm() => {
                to.copy(command, false, to.at(at), from.at(start), size)
            }
            _ => copy_objects!(
                from,
                to,
                enqueue!(command),
                [
                    clEnqueueCopyBuffer,
                    clEnqueueCopyBufferRect,
                    clEnqueueCopyImage,
                    clEnqueueCopyImageToBuffer,
                    clEnqueueCopyBufferToImage
                ]
            )
            .unwrap_or_else(|| Err(Error::invalid_input(NONE))),
        }
    }
}
