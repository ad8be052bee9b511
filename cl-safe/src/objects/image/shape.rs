//! The six kinds of image, each known by the type of its size.

use std::fmt::Debug;

use cl_raw::values::MemObjectType;

/// The size of an [`Image`](crate::Image), whose type says what kind it is: `width`,
/// `[width, height]`, `[width, height, depth]`, [`Layers`] or [`InBuffer`].
pub trait Shape: Sealed + Copy + Debug + 'static {}

pub trait Sealed {
    const KIND: MemObjectType;
    /// The type in OpenCL C.
    const NAME: &'static str;
    /// The number of dimensions, in which the layers of an array count as one.
    const DIMENSIONS: usize;

    /// Returns the size as an OpenCL region, in which unused dimensions are 1.
    fn extent(&self) -> [usize; 3];

    fn from_extent(extent: [usize; 3]) -> Self;
}

/// The shape of an array of images: the size of each image, in one or two dimensions, and the
/// number of images.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Layers<S>(pub S, pub usize);

/// The shape of a one-dimensional image whose pixels are stored in a buffer. It holds the width.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct InBuffer(pub usize);

macro_rules! shapes {
    ($($shape:ty: $kind:ident $name:literal $dimensions:literal, [$($form:tt)*] = [$($axis:tt),*];)*) => {$(
        impl Shape for $shape {}

        impl Sealed for $shape {
            const KIND: MemObjectType = MemObjectType::$kind;
            const NAME: &'static str = $name;
            const DIMENSIONS: usize = $dimensions;

            fn extent(&self) -> [usize; 3] {
                let $($form)* = *self;
                std::array::from_fn(|at| [$($axis),*].get(at).copied().unwrap_or(1))
            }

            fn from_extent([$($axis,)* ..]: [usize; 3]) -> Self {
                $($form)*
            }
        }
    )*};
}

shapes! {
    usize: IMAGE1D "image1d_t" 1, [x] = [x];
    [usize; 2]: IMAGE2D "image2d_t" 2, [[x, y]] = [x, y];
    [usize; 3]: IMAGE3D "image3d_t" 3, [[x, y, z]] = [x, y, z];
    Layers<usize>: IMAGE1D_ARRAY "image1d_array_t" 2, [Layers(x, count)] = [x, count];
    Layers<[usize; 2]>: IMAGE2D_ARRAY "image2d_array_t" 3, [Layers([x, y], count)] = [x, y, count];
    InBuffer: IMAGE1D_BUFFER "image1d_buffer_t" 1, [InBuffer(x)] = [x];
}
