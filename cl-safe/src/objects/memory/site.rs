//! The part of some memory that a command works on.

use std::sync::Arc;

use cl_raw::cl_mem;
use cl_raw::values::{ChannelOrder, ChannelType, MemObjectType};

use super::{Rect, Store};
use crate::foundation::error::{Error, ErrorKind, Result};
use crate::foundation::handle::Shared;
use crate::ordering::AccessTracker;

/// A part of memory that is borrowed, and is known to be inside it.
#[derive(Clone, Copy)]
pub(crate) struct Site<'a> {
    pub(crate) tracker: &'a Arc<AccessTracker>,
    pub(crate) place: Place,
}

/// A part of memory in the driver's terms. It borrows nothing, so a held command can keep it.
#[derive(Clone, Copy)]
pub(crate) enum Place {
    /// In bytes.
    Range { store: Store, start: usize, size: usize },
    /// In bytes.
    Rect(Shared<cl_mem>, Rect),
    /// In pixels.
    Image { image: RawImage, origin: [usize; 3], size: [usize; 3] },
}

/// What commands need to know of an image.
#[derive(Clone, Copy, Debug)]
pub(crate) struct RawImage {
    pub(crate) handle: Shared<cl_mem>,
    pub(crate) kind: MemObjectType,
    pub(crate) format: (ChannelOrder, ChannelType),
    pub(crate) pixel_size: usize,
    /// The buffer that it was made over, if it was.
    pub(crate) buffer: Option<Shared<cl_mem>>,
}

impl Site<'_> {
    /// Another part of the same memory.
    #[inline]
    pub(crate) fn at(self, place: Place) -> Self {
        Self { place, ..self }
    }
}

impl Place {
    /// The bytes of a row, the rows, and the slices.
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

    /// The same bytes in `shape`: a range takes any of its size, and the others only their own.
    pub(crate) fn shaped<T>(self, shape: [usize; 3]) -> Result<Self> {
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

    /// The pixels of an `image1d_buffer_t` as the range of its buffer that they are; anything else
    /// as it is. PoCL 3 and Rusticl get commands on such an image wrong.
    #[inline]
    pub(crate) fn in_its_buffer(self) -> Self {
        match self {
            Self::Image {
                image: image @ RawImage { buffer: Some(buffer), .. }, origin, ..
            } if image.kind == MemObjectType::IMAGE1D_BUFFER => {
                let start = origin[0] * image.pixel_size;
                Self::Range { store: Store::Object(buffer), start, size: self.bytes() }
            }
            _ => self,
        }
    }
}
