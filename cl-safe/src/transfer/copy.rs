//! Copies on the device.

use std::mem;

use crate::memory::{Site, Store};
use crate::queue::{Command, enqueue};
use crate::values::MemObjectType;
use crate::{Error, Event, Pod, Queue, Result, Status, UntypedImage, View, ViewMut};

impl Queue {
    /// Starts a copy between buffers, images or parts of them, of the same length.
    ///
    /// Two windows have the same shape too. An image goes to or from a buffer or a slice of one,
    /// and SVM and USM each go to their own kind.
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
        let (from, to) = Site::paired::<T>(from.into().site, to.into().site)?;
        // SAFETY: the sites are paired, and `start` has checked their context.
        let copy = |command| unsafe { copy(command, from, to) };
        let uses = [from.usage().read(), to.usage().write()];
        let is_1d_layers = |site| matches!(site, Site::Image { image, .. } if image.kind == MemObjectType::IMAGE1D_ARRAY);
        match self.start("copy", &uses, copy) {
            // NVIDIA copies only the first layer of these to or from a buffer, and refuses the others.
            Err(error)
                if error.status() == Some(Status::INVALID_VALUE)
                    && [from, to].into_iter().any(is_1d_layers) =>
            {
                self.write(ViewMut::new(to), &self.download(View::<T>::new(from))?)?;
                self.start("copy", &uses, Command::marker)
            }
            started => started,
        }
    }
}

impl<'a> Site<'a> {
    /// Both sides of a copy, of one length, and as rectangles of one shape if either is one.
    pub(crate) fn paired<T>(from: Self, to: Self) -> Result<(Self, Self)> {
        if let (Self::Image { image: from, .. }, Self::Image { image: to, .. }) = (from, to) {
            let [from, to] = [from.format()?, to.format()?]
                .map(|it| (it.image_channel_order, it.image_channel_data_type));
            if from != to {
                return Err(Error::invalid(format!(
                    "images of the formats {from:?} and {to:?} cannot be copied to each other"
                )));
            }
        }
        let (from, to) = Self::of_one_shape::<T>(from, to)?;
        Ok((from.in_its_buffer(), to.in_its_buffer()))
    }

    /// PoCL 3 crashes on a copy of an `image1d_buffer_t`, whose pixels are a range of its buffer.
    fn in_its_buffer(self) -> Self {
        match self {
            Self::Image {
                image: image @ UntypedImage { over: Some((buffer, _)), .. },
                origin,
                ..
            } if image.kind == MemObjectType::IMAGE1D_BUFFER => {
                let start = origin[0] * image.pixel_size;
                Self::Range { store: Store::Object(buffer), start, size: self.bytes() }
            }
            _ => self,
        }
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
            Self::Range { store: Store::Object(memory), start, .. } => Self::Rect(
                memory,
                crate::Rect { origin: [start, 0, 0], ..crate::Rect::whole(shape) },
            ),
            site => site,
        })
    }
}

/// Has `$call!` make the one of five functions that copies between two [paired](Site::paired)
/// sites. Gives `None` if they are not of such kinds. The caller supplies the `unsafe`.
macro_rules! copy_objects {
    (
        $from:ident, $to:ident, $call:ident!($($with:ident),*),
        [$range:ident, $rect:ident, $image:ident, $image_to_range:ident, $range_to_image:ident]
    ) => {{
        use $crate::memory::Site::{Image, Range, Rect};
        use $crate::memory::Store::Object;
        match ($from, $to) {
            (
                Range { store: Object(from), start, size },
                Range { store: Object(to), start: at, .. },
            ) => Some($call!($($with),*, $range(from.as_raw(), to.as_raw(), start, at, size))),
            (Rect(from, source), Rect(to, target)) => Some($call!($($with),*, $rect(
                from.as_raw(), to.as_raw(),
                source.origin.as_ptr(), target.origin.as_ptr(), source.size.as_ptr(),
                source.pitch[0], source.pitch[1], target.pitch[0], target.pitch[1]
            ))),
            (Image { image: from, origin, size }, Image { image: to, origin: at, .. }) => {
                Some($call!($($with),*, $image(
                    from.as_raw(), to.as_raw(), origin.as_ptr(), at.as_ptr(), size.as_ptr()
                )))
            }
            (Image { image, origin, size }, Range { store: Object(to), start, .. }) => {
                Some($call!($($with),*, $image_to_range(
                    image.as_raw(), to.as_raw(), origin.as_ptr(), size.as_ptr(), start
                )))
            }
            (Range { store: Object(from), start, .. }, Image { image, origin, size }) => {
                Some($call!($($with),*, $range_to_image(
                    from.as_raw(), image.as_raw(), start, origin.as_ptr(), size.as_ptr()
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
/// The sites are [paired](Site::paired), of the queue's context, and do not overlap.
unsafe fn copy(command: Command, from: Site<'_>, to: Site<'_>) -> Result<()> {
    const NONE: &str =
        "OpenCL has no copy between these kinds of memory; go through a plain buffer or the host";
    // SAFETY: the caller's promise is the same.
    unsafe {
        match (from, to) {
            _ if from.bytes() == 0 => command.nothing(),
            (
                Site::Range { store: Store::Pointer(from), start, size },
                Site::Range { store: Store::Pointer(to), start: at, .. },
            ) if mem::discriminant(&from.kind) == mem::discriminant(&to.kind) => {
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
            .unwrap_or_else(|| Err(Error::invalid(NONE))),
        }
    }
}
