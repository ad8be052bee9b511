//! Pixel formats, tied to the type that holds a pixel on the host.

use std::fmt;
use std::marker::PhantomData;

use bytemuck::Pod;
use cl_raw::cl_image_format;
use cl_raw::values::{ChannelOrder, ChannelType};

use crate::foundation::error::{Error, Result};

/// The way in which an image stores its pixels, each of which is a `P` on the host.
///
/// A format has a channel order, such as RGBA, and a channel type, which also decides what a kernel
/// sees. The same `[u8; 4]` can reach a kernel as four integers or as four fractions:
///
/// ```
/// use cl_safe::Format;
/// use cl_safe::values::{ChannelOrder, ChannelType};
///
/// assert_eq!(Format::<[u8; 4]>::plain().channel_type(), ChannelType::UNSIGNED_INT8);
/// assert_eq!(Format::<[u8; 4]>::normalized().channel_type(), ChannelType::UNORM_INT8);
/// let swapped = Format::<[u8; 4]>::new(ChannelOrder::BGRA, ChannelType::UNORM_INT8)?;
/// assert_eq!(swapped.order(), ChannelOrder::BGRA);
/// # Ok::<(), cl_safe::Error>(())
/// ```
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Format<P> {
    order: ChannelOrder,
    channel_type: ChannelType,
    pixel: PhantomData<P>,
}

/// A pixel of one, two or four [`Channel`]s: red; red and green; or red, green, blue and alpha.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a pixel of one, two or four channels",
    note = "OpenCL has no plain three-channel pixels; add a fourth, as in `[u8; 4]`"
)]
pub trait Pixel: Pod + Sealed {
    /// The type of each channel.
    type Channel: Channel;
    #[doc(hidden)]
    const ORDER: ChannelOrder;
}

/// A number that a [`Pixel`] is made of.
pub trait Channel: Pod + Sealed {
    #[doc(hidden)]
    const PLAIN: ChannelType;
}

/// A [`Channel`] of 8 or 16 bits, which kernels can read as a fraction.
pub trait NormalizedChannel: Channel {
    #[doc(hidden)]
    const NORMALIZED: ChannelType;
}

pub trait Sealed {}

macro_rules! channels {
    ($($channel:ty: $plain:ident $($normalized:ident)?),*) => {$(
        impl Channel for $channel { const PLAIN: ChannelType = ChannelType::$plain; }
        $(impl NormalizedChannel for $channel { const NORMALIZED: ChannelType = ChannelType::$normalized; })?
        channels!(@pixels $channel: $channel = R, [$channel; 2] = RG, [$channel; 4] = RGBA);
    )*};
    (@pixels $channel:ty: $($pixel:ty = $order:ident),*) => {$(
        impl Sealed for $pixel {}
        #[diagnostic::do_not_recommend]
        impl Pixel for $pixel {
            type Channel = $channel;
            const ORDER: ChannelOrder = ChannelOrder::$order;
        }
    )*};
}

channels! {
    u8: UNSIGNED_INT8 UNORM_INT8, u16: UNSIGNED_INT16 UNORM_INT16, u32: UNSIGNED_INT32,
    i8: SIGNED_INT8 SNORM_INT8, i16: SIGNED_INT16 SNORM_INT16, i32: SIGNED_INT32, f32: FLOAT
}
#[cfg(feature = "half")]
channels!(half::f16: HALF_FLOAT);

// The bounds are on the methods, because only then does the compiler show `Pixel`'s advice.
impl<P> Format<P> {
    /// Returns the format in which kernels see the numbers as they are stored. They read them with
    /// `read_imageui`, `read_imagei` or `read_imagef`.
    pub fn plain() -> Self
    where
        P: Pixel,
    {
        Self { order: P::ORDER, channel_type: P::Channel::PLAIN, pixel: PhantomData }
    }

    /// Returns the format in which kernels see fractions from 0 to 1, or from -1 to 1 for signed
    /// channels. They read them with `read_imagef`.
    pub fn normalized() -> Self
    where
        P: Pixel<Channel: NormalizedChannel>,
    {
        Self { channel_type: P::Channel::NORMALIZED, ..Self::plain() }
    }
}

impl<P: Pod> Format<P> {
    /// Returns any format of core OpenCL, such as one whose order is `BGRA`.
    ///
    /// # Errors
    ///
    /// Returns [`InvalidInput`](crate::ErrorKind::InvalidInput) if core OpenCL has no such format,
    /// or its pixels are not the size of `P`.
    pub fn new(order: ChannelOrder, channel_type: ChannelType) -> Result<Self> {
        let format = Self { order, channel_type, pixel: PhantomData };
        let fault = match pixel_size(order, channel_type) {
            Ok(size) if size == size_of::<P>() => return Ok(format),
            Ok(size) => {
                format!(
                    "has pixels of {size} bytes, but `{}` has {}",
                    std::any::type_name::<P>(),
                    size_of::<P>()
                )
            }
            Err(fault) => fault.to_owned(),
        };
        Err(Error::invalid_input(format!("the format {format} {fault}")))
    }

    /// Returns a format that only an extension defines.
    ///
    /// # Safety
    ///
    /// Its images are one plane of pixels that are each the size of `P`.
    pub unsafe fn vendor(order: ChannelOrder, channel_type: ChannelType) -> Self {
        Self { order, channel_type, pixel: PhantomData }
    }

    /// Returns the channels that a pixel has, in their order in memory.
    pub fn order(self) -> ChannelOrder {
        self.order
    }

    /// Returns how each channel is stored.
    pub fn channel_type(self) -> ChannelType {
        self.channel_type
    }

    pub(super) fn raw(self) -> cl_image_format {
        cl_image_format {
            image_channel_order: self.order.raw(),
            image_channel_data_type: self.channel_type.raw(),
        }
    }
}

fn pixel_size(order: ChannelOrder, channel_type: ChannelType) -> Result<usize, &'static str> {
    use {ChannelOrder as O, ChannelType as T};
    const UNKNOWN: &str = "has no layout that core OpenCL gives; see `Format::vendor`";
    let each = match (order, channel_type) {
        (O::RGB | O::RGBx, T::UNORM_SHORT_565 | T::UNORM_SHORT_555) => return Ok(2),
        (O::RGB | O::RGBx, T::UNORM_INT_101010) | (O::RGBA, T::UNORM_INT_101010_2) => return Ok(4),
        (O::RGB, _) => return Err("does not exist: three channels are only packed; add a fourth"),
        (_, T::SNORM_INT8 | T::UNORM_INT8 | T::SIGNED_INT8 | T::UNSIGNED_INT8) => 1,
        (
            _,
            T::SNORM_INT16 | T::UNORM_INT16 | T::SIGNED_INT16 | T::UNSIGNED_INT16 | T::HALF_FLOAT,
        ) => 2,
        (_, T::SIGNED_INT32 | T::UNSIGNED_INT32 | T::FLOAT) => 4,
        _ => return Err(UNKNOWN),
    };
    match order {
        O::R | O::A | O::INTENSITY | O::LUMINANCE | O::DEPTH => Ok(each),
        O::RG | O::RA => Ok(2 * each),
        O::RGBA | O::BGRA | O::ARGB | O::ABGR | O::sRGBA | O::sBGRA => Ok(4 * each),
        _ => Err(UNKNOWN),
    }
}

impl<P> fmt::Display for Format<P> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} of {}", self.order, self.channel_type)
    }
}

impl<P> fmt::Debug for Format<P> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

/// A colour for [`Queue::fill_color`](crate::Queue::fill_color): red, green, blue and alpha, as a
/// kernel would write them.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Color {
    /// For normalized and floating-point formats.
    Float([f32; 4]),
    /// For plain signed formats.
    Signed([i32; 4]),
    /// For plain unsigned formats.
    Unsigned([u32; 4]),
}

impl Color {
    /// Returns the bits to pass to the driver, or an error if channels of this type need another
    /// kind of colour.
    #[inline]
    pub(crate) fn bits_for(self, channel_type: ChannelType) -> Result<[u32; 4]> {
        use ChannelType as T;
        let is_signed = matches!(channel_type, T::SIGNED_INT8 | T::SIGNED_INT16 | T::SIGNED_INT32);
        let is_unsigned = channel_type.name().is_some_and(|name| name.starts_with("CL_UNSIGNED"));
        match self {
            Self::Signed(color) if is_signed => Ok(bytemuck::cast(color)),
            Self::Unsigned(color) if is_unsigned => Ok(color),
            Self::Float(color) if !is_signed && !is_unsigned => Ok(bytemuck::cast(color)),
            _ => Err(Error::invalid_input(format!(
                "an image of {channel_type} cannot be filled with {self:?}"
            ))),
        }
    }
}
