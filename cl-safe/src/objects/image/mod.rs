//! Images.

mod create;
mod format;
mod sampler;
mod shape;

use std::marker::PhantomData;
use std::ops::{Deref, Range};

use crate::discovery::keys::object::{Owner, object};
use crate::foundation::error::Result;
use crate::objects::memory::{Memory, RawImage, Region, UntypedView, View, ViewMut, region_of};

pub use format::{Channel, Color, Format, NormalizedChannel, Pixel};
pub use sampler::{Sampler, SamplerOptions};
pub use shape::{InBuffer, Layers, Shape};

/// A grid of pixels in a device's memory, which kernels read and write with OpenCL C's image
/// functions.
///
/// Unlike a [`Buffer`](crate::Buffer), an image has no layout that a kernel can see. The kernel
/// calls a function such as `read_imagef` with coordinates, and the device converts the pixel as
/// the image's [`Format`] says. With a [`Sampler`], the device can also interpolate, and handle
/// coordinates outside the image.
///
/// `P` is the type of a pixel on the host. `S` is the image's [`Shape`], which aliases such as
/// [`Image2d`] fill in. [`Queue::upload_image`](crate::Queue::upload_image) and
/// [`Queue::blank_image`](crate::Queue::blank_image) create an image, and the transfers that take a
/// buffer take an image too.
///
/// ```
/// use cl_safe::{Format, Image2d, Queue};
///
/// let source = "kernel void invert(read_only image2d_t from, write_only image2d_t to) {
///     int2 at = (int2)(get_global_id(0), get_global_id(1));
///     write_imagef(to, at, 1.0f - read_imagef(from, at));
/// }";
/// type Rgba = Image2d<[u8; 4]>;
///
/// let queue = Queue::best()?;
/// let mut invert = queue.context().build(source)?.kernel::<(&Rgba, &mut Rgba)>("invert")?;
/// let from = queue.upload_image(Format::normalized(), [2, 1], &[[0; 4], [255; 4]])?;
/// let mut to = queue.blank_image(Format::normalized(), [2, 1])?;
/// // SAFETY: each work item writes its own pixel, and both formats take fractions.
/// unsafe { invert.launch(&queue, from.shape(), (&from, &mut to))? };
/// assert_eq!(queue.download(&to)?, [[255; 4], [0; 4]]);
/// # Ok::<(), cl_safe::Error>(())
/// ```
///
/// An image dereferences to [`UntypedImage`], which has the methods for its keys.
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

/// The part of an [`Image`] that does not depend on its shape and pixels. It has the methods for an
/// image's keys, and dereferences to [`Memory`].
#[derive(Debug)]
pub struct UntypedImage {
    memory: Memory,
    raw: RawImage,
    /// The buffer that the image was made from, and its length. The buffer is released after the
    /// image.
    over: Option<(Memory, usize)>,
}

impl UntypedImage {
    fn view(&self, origin: [usize; 3], size: [usize; 3]) -> UntypedView<'_> {
        UntypedView {
            tracker: &self.tracker,
            region: Region::Image { image: self.raw, origin, size },
        }
    }
}

impl<S: Shape, P> Image<S, P> {
    /// Returns the size that the image was created with.
    pub fn shape(&self) -> S {
        self.shape
    }

    /// Returns a window of the image, for a transfer to read. Give a range for each dimension, with
    /// x first and layers last.
    ///
    /// # Errors
    ///
    /// Returns [`OutOfRegion`](crate::ErrorKind::OutOfRegion) if a range is reversed, or reaches
    /// outside the image.
    pub fn region<const N: usize>(&self, window: [Range<usize>; N]) -> Result<View<'_, P>> {
        const { assert!(N == S::DIMENSIONS, "give a range for each of the image's dimensions") };
        let (origin, size) = region_of(&self.shape.extent()[..N], window)?;
        Ok(View::new(self.view(origin, size)))
    }

    /// Like [`region`](Self::region), but for a transfer to write.
    ///
    /// # Errors
    ///
    /// Returns [`OutOfRegion`](crate::ErrorKind::OutOfRegion) if a range is reversed, or reaches
    /// outside the image.
    pub fn region_mut<const N: usize>(
        &mut self,
        window: [Range<usize>; N],
    ) -> Result<ViewMut<'_, P>> {
        Ok(ViewMut::new(self.region(window)?.untyped))
    }
}

impl<'a, S: Shape, P> From<&'a Image<S, P>> for View<'a, P> {
    fn from(image: &'a Image<S, P>) -> Self {
        Self::new(image.view([0; 3], image.shape.extent()))
    }
}

impl<'a, S: Shape, P> From<&'a mut Image<S, P>> for ViewMut<'a, P> {
    fn from(image: &'a mut Image<S, P>) -> Self {
        Self::new(View::from(&*image).untyped)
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
    |image| image.context().core(),
    clGetImageInfo(image.as_raw()),
    Owner::Context(image.context())
);
