//! Images.

mod create;
mod format;
mod sampler;
mod shape;

use std::marker::PhantomData;
use std::ops::{Deref, Range};

pub use format::{Channel, Color, Format, NormalizedChannel, Pixel};
pub use sampler::{Sampler, SamplerOptions};
pub use shape::{InBuffer, Layers, Shape};

use crate::info::object::{Owner, object};
use crate::memory::{Site, region_of};
use crate::values::{ChannelType, MemObjectType};
use crate::{Memory, Result, View, ViewMut};

/// Pixels of `P` in the [`Shape`] `S`. It has the accessors of [`UntypedImage`].
///
/// [`Queue::upload_image`](crate::Queue::upload_image) makes one, and the transfers that take a
/// buffer take an image too.
#[derive(Debug)]
pub struct Image<S, P> {
    image: UntypedImage,
    shape: S,
    pixel: PhantomData<P>,
}

/// An `image1d_t`.
pub type Image1d<P> = Image<usize, P>;
/// An `image2d_t`.
pub type Image2d<P> = Image<[usize; 2], P>;
/// An `image3d_t`.
pub type Image3d<P> = Image<[usize; 3], P>;
/// An `image1d_array_t`.
pub type Image1dArray<P> = Image<Layers<usize>, P>;
/// An `image2d_array_t`.
pub type Image2dArray<P> = Image<Layers<[usize; 2]>, P>;
/// An `image1d_buffer_t`.
pub type Image1dBuffer<P> = Image<InBuffer, P>;

/// What every image has, whatever its shape and pixels. It has the accessors of [`Memory`] too.
#[derive(Debug)]
pub struct UntypedImage {
    memory: Memory,
    pub(crate) kind: MemObjectType,
    pub(crate) channel_type: ChannelType,
    pub(crate) pixel_size: usize,
    /// The buffer that it was made over, which is released after it, and its length.
    pub(crate) over: Option<(Memory, usize)>,
}

impl<S: Shape, P> Image<S, P> {
    /// Its size, as it was given.
    pub fn shape(&self) -> S {
        self.shape
    }

    /// A window to read, with a range for each dimension: x first, and layers last.
    pub fn region<const N: usize>(&self, window: [Range<usize>; N]) -> Result<View<'_, P>> {
        const { assert!(N == S::DIMENSIONS, "give a range for each of the image's dimensions") };
        let (origin, size) = region_of(&self.shape.extent()[..N], window)?;
        Ok(View::new(Site::Image { image: self, origin, size }))
    }

    /// A window to write.
    pub fn region_mut<const N: usize>(
        &mut self,
        window: [Range<usize>; N],
    ) -> Result<ViewMut<'_, P>> {
        Ok(ViewMut::new(self.region(window)?.site))
    }
}

impl<'a, S: Shape, P> From<&'a Image<S, P>> for View<'a, P> {
    fn from(image: &'a Image<S, P>) -> Self {
        Self::new(Site::Image { image, origin: [0; 3], size: image.shape.extent() })
    }
}

impl<'a, S: Shape, P> From<&'a mut Image<S, P>> for ViewMut<'a, P> {
    fn from(image: &'a mut Image<S, P>) -> Self {
        Self::new(View::from(&*image).site)
    }
}

impl<S, P> Deref for Image<S, P> {
    type Target = UntypedImage;

    fn deref(&self) -> &UntypedImage {
        &self.image
    }
}

impl Deref for UntypedImage {
    type Target = Memory;

    fn deref(&self) -> &Memory {
        &self.memory
    }
}

object!(
    UntypedImage,
    IMAGE,
    |it| it.context().core(),
    clGetImageInfo(it.as_raw()),
    Owner::Context(it.context())
);
