//! The part of some memory that a command works on.

use std::ops::Range;
use std::sync::Arc;

use cl_raw::values::{ChannelOrder, ChannelType, MemObjectType};
use cl_raw::{Core, cl_mem};

use super::{BufferHandle, Rect, whole_of};
use crate::foundation::error::{Error, ErrorKind, Result};
use crate::foundation::handle::SendPtr;
use crate::ordering::AccessTracker;

/// A part of some borrowed memory. The part is known to lie inside that memory.
#[derive(Clone, Copy)]
pub(crate) struct UntypedView<'a> {
    pub(crate) tracker: &'a Arc<AccessTracker>,
    pub(crate) region: Region,
}

/// A part of memory in the driver's terms. It borrows nothing, so a held command can keep it.
#[derive(Clone, Copy)]
pub(crate) enum Region {
    /// A range of a buffer, in bytes.
    Range { handle: BufferHandle, start: usize, size: usize },
    /// A window of a buffer, in bytes.
    Rect(SendPtr<cl_mem>, Rect),
    /// A region of an image, in pixels.
    Image { image: RawImage, origin: [usize; 3], size: [usize; 3] },
}

/// What commands need to know of an image.
#[derive(Clone, Copy, Debug)]
pub(crate) struct RawImage {
    pub(crate) handle: SendPtr<cl_mem>,
    pub(crate) kind: MemObjectType,
    pub(crate) format: (ChannelOrder, ChannelType),
    pub(crate) pixel_size: usize,
    /// The buffer that the image was made from, if there is one.
    pub(crate) buffer: Option<SendPtr<cl_mem>>,
}

impl UntypedView<'_> {
    /// Another part of the same memory.
    #[inline]
    pub(crate) fn at(self, region: Region) -> Self {
        Self { region, ..self }
    }

    /// Whether both are the same bytes of one buffer.
    pub(crate) fn is_same_range(self, other: UntypedView<'_>) -> bool {
        let bytes = |region| match region {
            Region::Range { start, size, .. } => Some((start, size)),
            _ => None,
        };
        self.tracker.id == other.tracker.id
            && bytes(self.region).is_some_and(|own| bytes(other.region) == Some(own))
    }

    /// Returns the elements in `range`, which must lie inside this view. Only a range of a buffer
    /// can be narrowed.
    pub(crate) fn narrowed<T>(self, range: Range<usize>) -> Result<Self> {
        let Region::Range { handle, start, .. } = self.region else {
            return Err(Error::invalid_input("only a buffer or a slice of one has slices"));
        };
        let (start, size) = (start + range.start * size_of::<T>(), range.len() * size_of::<T>());
        Ok(self.at(Region::Range { handle, start, size }))
    }
}

impl Region {
    /// Returns the bytes in a row, the number of rows, and the number of slices.
    #[inline]
    pub(crate) fn shape(&self) -> [usize; 3] {
        match *self {
            Self::Range { size, .. } => [size, 1, 1],
            Self::Rect(_, rect) => rect.size,
            Self::Image { image, size: [x, y, z], .. } => [x * image.pixel_size, y, z],
        }
    }

    #[inline]
    pub(crate) fn bytes(&self) -> usize {
        self.shape().iter().product()
    }

    /// Returns the same bytes with the given `shape`. A range can take any shape of the same size,
    /// but a window or a region only its own.
    pub(crate) fn shaped<T>(self, shape: [usize; 3]) -> Result<Self> {
        let (own, each) = (self.shape(), size_of::<T>());
        let (bytes, other) = (self.bytes(), shape.iter().product::<usize>());
        match self {
            _ if bytes != other => {
                Err(ErrorKind::LengthMismatch { from: other / each, to: bytes / each }.into())
            }
            _ if own == shape || bytes == 0 => Ok(self),
            Self::Range { handle: BufferHandle::Object(memory), start, .. } => {
                Ok(Self::Rect(memory, Rect { origin: [start, 0, 0], ..Rect::whole(shape) }))
            }
            Self::Range { .. } => {
                Err(Error::invalid_input("SVM and USM have no rectangular transfers"))
            }
            _ => {
                let [own, shape] = [own, shape].map(|[x, y, z]| [x / each, y, z]);
                Err(Error::invalid_input(format!(
                    "windows of {own:?} and {shape:?} differ in shape"
                )))
            }
        }
    }

    /// Converts a region in a sub-buffer to the same bytes of the whole buffer. Any other region is
    /// returned unchanged.
    ///
    /// # Safety
    ///
    /// The region's memory is a live object of `core`.
    pub(crate) unsafe fn in_whole_buffer(self, core: &Core) -> Result<Self> {
        let (Self::Range { handle: BufferHandle::Object(memory), .. } | Self::Rect(memory, _)) =
            self
        else {
            return Ok(self);
        };
        // SAFETY: the caller vouches that the region's buffer is a live object of `core`.
        let (whole, offset) = unsafe { whole_of(core, memory)? };
        Ok(match self {
            Self::Range { start, size, .. } => {
                Self::Range { handle: BufferHandle::Object(whole), start: start + offset, size }
            }
            Self::Rect(_, rect @ Rect { origin: [x, y, z], .. }) => {
                Self::Rect(whole, Rect { origin: [x + offset, y, z], ..rect })
            }
            image => image,
        })
    }

    /// Converts a region of an `image1d_buffer_t` to the same range of its buffer, because PoCL 3
    /// and Rusticl get commands on such an image wrong. Any other region is returned unchanged.
    #[inline]
    pub(crate) fn in_its_buffer(self) -> Self {
        match self {
            Self::Image {
                image: image @ RawImage { buffer: Some(buffer), .. }, origin, ..
            } if image.kind == MemObjectType::IMAGE1D_BUFFER => {
                let start = origin[0] * image.pixel_size;
                Self::Range { handle: BufferHandle::Object(buffer), start, size: self.bytes() }
            }
            _ => self,
        }
    }
}
