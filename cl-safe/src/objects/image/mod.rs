//! Images.

mod create;
mod format;
mod sampler;
mod shape;

use std::marker::PhantomData;
use std::ops::{Deref, Range};

use crate::discovery::keys::object::{Owner, object};
use crate::foundation::error::Result;
use crate::objects::memory::{Memory, Place, RawImage, Site, View, ViewMut, region_of};

pub use format::{Channel, Color, Format, NormalizedChannel, Pixel};
pub use sampler::{Sampler, SamplerOptions};
pub use shape::{InBuffer, Layers, Shape};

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
    raw: RawImage,
    /// The buffer that it was made over, which is released after it, and its length.
    over: Option<(Memory, usize)>,
}

impl UntypedImage {
    fn site(&self, origin: [usize; 3], size: [usize; 3]) -> Site<'_> {
        Site { tracker: &self.tracker, place: Place::Image { image: self.raw, origin, size } }
    }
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
        Ok(View::new(self.site(origin, size)))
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
        Self::new(image.site([0; 3], image.shape.extent()))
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
