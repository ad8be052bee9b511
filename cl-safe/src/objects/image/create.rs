//! Creates images, and says which formats they can have.

use std::ffi::c_void;
use std::marker::PhantomData;
use std::ptr::null_mut;

use bytemuck::Pod;
use cl_raw::info::Fixed;
use cl_raw::values::{ChannelOrder, ChannelType, ImageFormat, MemFlags, MemObjectType as Kind};
use cl_raw::{Version, cl_image_desc, cl_image_format, cl_mem, cl_mem_properties};

use crate::discovery::context::Context;
use crate::discovery::device::Device;
use crate::foundation::arguments::terminated;
use crate::foundation::call::{OrIfMissing, create, list};
use crate::foundation::error::{Error, ErrorKind, ErrorWith, Result};
use crate::foundation::handle::{Owned, Ownership, SendPtr};
use crate::objects::image::{Format, Image, InBuffer, Shape, UntypedImage};
use crate::objects::memory::{Buffer, Memory, RawImage, Rect, allocation_size, with_room, zeroed};
use crate::objects::queue::Queue;

impl Context {
    /// Returns the formats that the devices support for images of `kind`, when kernels use them as
    /// `access` says.
    ///
    /// # Errors
    ///
    /// Returns [`Call`](ErrorKind::Call) if the driver refuses `kind` or `access`.
    #[doc(alias = "clGetSupportedImageFormats")]
    #[inline]
    pub fn image_formats(&self, kind: Kind, access: MemFlags) -> Result<Vec<ImageFormat>> {
        let (core, context) = (self.core(), self.as_raw());
        // SAFETY: two zeros are a format, and `list` gives an array with the room that it says.
        let formats = unsafe {
            list("clGetSupportedImageFormats", |room, array: *mut [u32; 2], count| {
                core.clGetSupportedImageFormats(
                    context,
                    access.raw(),
                    kind.raw(),
                    room,
                    array.cast(),
                    count,
                )
            })?
        };
        Ok(formats.iter().map(|format| ImageFormat::decode(bytemuck::bytes_of(format))).collect())
    }

    /// Returns the widest access that kernels can have to an image of this format and shape. Both
    /// are checked here, because drivers do not check them.
    fn image_access<S: Shape, P: Pod>(&self, format: Format<P>, shape: S) -> Result<MemFlags> {
        self.devices().iter().try_for_each(|device| check_shape(device, shape))?;
        for access in [MemFlags::READ_WRITE, MemFlags::READ_ONLY] {
            let is_wanted = |listed: &ImageFormat| {
                (listed.image_channel_order, listed.image_channel_data_type)
                    == (format.order(), format.channel_type())
            };
            if self.image_formats(S::KIND, access)?.iter().any(is_wanted) {
                return Ok(access);
            }
        }
        let feature = format!("the format {format} for an {}", S::NAME);
        Err(self.devices()[0].lacks(&feature, "a format that `Context::image_formats` lists"))
    }
}

fn check_shape<S: Shape>(device: &Device, shape: S) -> Result<()> {
    device.require(device.image_support()?, "images", "CL_DEVICE_IMAGE_SUPPORT")?;
    let is_old = matches!(S::KIND, Kind::IMAGE2D | Kind::IMAGE3D);
    device.require(
        is_old || device.opencl_version() >= Version::new(1, 2, 0),
        S::NAME,
        "OpenCL 1.2",
    )?;
    let (width, height) = (device.image2d_max_width()?, device.image2d_max_height()?);
    let most = match S::KIND {
        Kind::IMAGE3D => {
            [device.image3d_max_width()?, device.image3d_max_height()?, device.image3d_max_depth()?]
        }
        Kind::IMAGE1D_ARRAY => [width, device.image_max_array_size()?, 1],
        Kind::IMAGE2D_ARRAY => [width, height, device.image_max_array_size()?],
        Kind::IMAGE1D_BUFFER => [device.image_max_buffer_size()?, 1, 1],
        _ => [width, height, 1],
    };
    if shape.extent().into_iter().zip(most).all(|(size, most)| (1..=most).contains(&size)) {
        return Ok(());
    }
    let (name, most) = (S::NAME, S::from_extent(most));
    Err(Error::invalid_input(format!(
        "an {name} on {device} is from 1 up to {most:?}, not {shape:?}"
    )))
}

/// Returns the number of pixels in `shape`, or an error if they cannot be allocated.
fn pixel_count<S: Shape, P>(context: &Context, shape: S) -> Result<usize> {
    let count = shape.extent().into_iter().fold(1, usize::saturating_mul);
    if count == 0 {
        return Err(Error::invalid_input("OpenCL has no empty images"));
    }
    allocation_size::<P>(context, count).map(|_| count)
}

impl Queue {
    /// Creates an image with a copy of `pixels`, which holds one row after another with no gaps.
    ///
    /// ```
    /// use cl_safe::{Format, Queue};
    ///
    /// let queue = Queue::best()?;
    /// let pixels = [[0u8, 0, 0, 255], [255, 0, 0, 255], [0, 255, 0, 255], [0, 0, 255, 255]];
    /// let image = queue.upload_image(Format::normalized(), [2, 2], &pixels)?;
    /// assert_eq!(queue.download(image.region([1..2, 0..2])?)?, [pixels[1], pixels[3]]);
    /// # Ok::<(), cl_safe::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// Returns one of these errors:
    ///
    /// - [`Unsupported`](ErrorKind::Unsupported) if a device has no images, or lacks this kind of
    ///   image or this format.
    /// - [`InvalidInput`](ErrorKind::InvalidInput) if the image is empty, or is larger than a
    ///   device allows.
    /// - [`LengthMismatch`](ErrorKind::LengthMismatch) if `pixels` does not have one element for
    ///   each pixel.
    #[doc(alias("clCreateImage", "clCreateImage2D", "clCreateImage3D"))]
    pub fn upload_image<S: Shape, P: Pod>(
        &self,
        format: Format<P>,
        shape: S,
        pixels: &[P],
    ) -> Result<Image<S, P>> {
        let context = self.context();
        let (access, count) =
            (context.image_access(format, shape)?, pixel_count::<S, P>(context, shape)?);
        if pixels.len() != count {
            return Err(ErrorKind::LengthMismatch { from: pixels.len(), to: count }.into());
        } else if S::KIND == Kind::IMAGE1D_BUFFER {
            return Image::over(self.upload(pixels)?, format, shape, 0);
        }
        let (flags, host) = (access | MemFlags::COPY_HOST_PTR, pixels.as_ptr().cast_mut().cast());
        // SAFETY: the driver only reads `pixels`, which are the whole image, and only in this call.
        unsafe { Image::with_properties(context, format, shape, flags, &[], host) }
    }

    /// Creates an image whose pixels are all zero.
    ///
    /// # Errors
    ///
    /// Fails as [`upload_image`](Self::upload_image) does for this format and shape.
    pub fn blank_image<S: Shape, P: Pod>(
        &self,
        format: Format<P>,
        shape: S,
    ) -> Result<Image<S, P>> {
        self.upload_image(format, shape, &zeroed(pixel_count::<S, P>(self.context(), shape)?)?)
    }
}

impl<P: Pod> Buffer<P> {
    /// Turns the buffer into a one-dimensional image, without copying it. [`Image::into_buffer`]
    /// turns it back.
    ///
    /// # Errors
    ///
    /// Returns [`Unsupported`](ErrorKind::Unsupported) if a device lacks this kind of image or this
    /// format, or [`InvalidInput`](ErrorKind::InvalidInput) if the buffer is empty or too long for
    /// an image. The buffer is dropped in either case.
    pub fn into_image(self, format: Format<P>) -> Result<Image<InBuffer, P>> {
        let shape = InBuffer(self.len());
        Image::over(self, format, shape, 0)
    }

    /// Turns the buffer into a two-dimensional image, without copying it. The rows start `pitch`
    /// pixels apart.
    ///
    /// # Errors
    ///
    /// The buffer is dropped after any of these:
    ///
    /// - [`Unsupported`](ErrorKind::Unsupported) if a device cannot make 2D images from buffers, or
    ///   lacks this format.
    /// - [`InvalidInput`](ErrorKind::InvalidInput) if `pitch` is not a multiple of
    ///   [`Device::image_pitch_alignment`], or the image is empty or too large.
    /// - [`OutOfRegion`](ErrorKind::OutOfRegion) if `width` exceeds `pitch`, or
    ///   [`OutOfBounds`](ErrorKind::OutOfBounds) if the buffer is too short.
    pub fn into_image_2d(
        self,
        format: Format<P>,
        [width, height]: [usize; 2],
        pitch: usize,
    ) -> Result<Image<[usize; 2], P>> {
        for device in self.context().devices() {
            let step = device.optional(Device::image_pitch_alignment)? as usize;
            device.require(
                step > 0,
                "2D images over buffers",
                "OpenCL 2.0 or cl_khr_image2d_from_buffer",
            )?;
            if !pitch.is_multiple_of(step) {
                return Err(Error::invalid_input(format!(
                    "a pitch on {device} is a multiple of {step} pixels, not {pitch}"
                )));
            }
        }
        let rect = Rect::new([pitch, height], [0..width, 0..height])?.in_bytes::<P>(self.len())?;
        Image::over(self, format, [width, height], rect.pitch[0])
    }
}

impl<S: Shape, P: Pod> Image<S, P> {
    /// Returns the buffer that the image was made from.
    ///
    /// # Errors
    ///
    /// Returns [`InvalidInput`](ErrorKind::InvalidInput), together with the image, if the image was
    /// not made from a buffer.
    pub fn into_buffer(mut self) -> Result<Buffer<P>, ErrorWith<Self>> {
        match self.image.over.take() {
            Some((memory, len)) => Ok(Buffer::new(memory, len)),
            None => Err(ErrorWith::new(
                Error::invalid_input("the image is not over a buffer"),
                Some(self),
            )),
        }
    }

    /// Wraps an image that other code has created.
    ///
    /// # Errors
    ///
    /// Returns [`InvalidInput`](ErrorKind::InvalidInput) if `raw` is null, if it is another kind of
    /// memory object than `S` says, or if its pixels are not the size of `P`.
    ///
    /// # Safety
    ///
    /// As for [`Buffer::from_raw`], and the image is one plane of pixels.
    pub unsafe fn from_raw(context: &Context, raw: cl_mem, ownership: Ownership) -> Result<Self> {
        // SAFETY: the caller vouches that `raw` is a live memory object of `context`, and gives up
        // a reference if it is `Owned`.
        let memory = Memory::new(unsafe { ownership.take(context.core(), raw)? }, context);
        let kind = memory.memory_type()?;
        let unknown = (ChannelOrder::from_raw(0), ChannelType::from_raw(0));
        let mut image = UntypedImage::new::<P>(memory, kind, unknown, None);
        if kind != S::KIND || image.element_size()? != size_of::<P>() {
            let (name, size) = (S::NAME, size_of::<P>());
            return Err(Error::invalid_input(format!(
                "the {kind} is not an {name} with pixels of {size} bytes"
            )));
        }
        let format = image.format()?;
        image.raw.format = (format.image_channel_order, format.image_channel_data_type);
        let shape = S::from_extent(match kind {
            Kind::IMAGE1D_ARRAY => [image.width()?, image.array_size()?, 1],
            Kind::IMAGE2D_ARRAY => [image.width()?, image.height()?, image.array_size()?],
            _ => [image.width()?, image.height()?, image.depth()?],
        });
        pixel_count::<S, P>(context, shape)?;
        Ok(Self { image, shape, pixel: PhantomData })
    }

    /// Creates an image with any flags and properties, such as those that import memory from
    /// another API.
    ///
    /// # Errors
    ///
    /// Returns [`InvalidInput`](ErrorKind::InvalidInput) if the image is empty or too large,
    /// [`MissingFunction`](ErrorKind::MissingFunction) if there are properties and the platform is
    /// older than OpenCL 3.0, or [`Call`](ErrorKind::Call) if the driver refuses the arguments.
    ///
    /// # Safety
    ///
    /// As for [`Buffer::with_properties`]; the rows of `host` have no gaps.
    #[doc(alias = "clCreateImageWithProperties")]
    pub unsafe fn with_properties(
        context: &Context,
        format: Format<P>,
        shape: S,
        flags: MemFlags,
        properties: &[cl_mem_properties],
        host: *mut c_void,
    ) -> Result<Self> {
        pixel_count::<S, P>(context, shape)?;
        // SAFETY: the description is that of `shape`, and the caller vouches that `properties` and
        // `host` are as the specification requires for it and for `flags`.
        let handle = with_room(context, || unsafe {
            create(context, &format.raw(), &describe(shape), flags, properties, host)
        });
        Ok(Self::new(Memory::new(handle?, context), format, shape, None))
    }

    /// Creates an image whose pixels are in `buffer`, in rows that start `pitch` bytes apart.
    fn over(buffer: Buffer<P>, format: Format<P>, shape: S, pitch: usize) -> Result<Self> {
        let context = buffer.context();
        context.image_access(format, shape)?;
        let description =
            cl_image_desc { image_row_pitch: pitch, buffer: buffer.as_raw(), ..describe(shape) };
        // SAFETY: the buffer is large enough, and from now on only the image has it.
        let handle = unsafe {
            create(context, &format.raw(), &description, MemFlags::empty(), &[], null_mut())?
        };
        let len = buffer.len();
        let memory = Memory::tracked_by(handle, buffer.tracker().clone());
        Ok(Self::new(memory, format, shape, Some((buffer.storage, len))))
    }

    fn new(memory: Memory, format: Format<P>, shape: S, over: Option<(Memory, usize)>) -> Self {
        let image =
            UntypedImage::new::<P>(memory, S::KIND, (format.order(), format.channel_type()), over);
        Self { image, shape, pixel: PhantomData }
    }
}

impl UntypedImage {
    fn new<P>(
        memory: Memory,
        kind: Kind,
        format: (ChannelOrder, ChannelType),
        over: Option<(Memory, usize)>,
    ) -> Self {
        let buffer = over.as_ref().map(|(buffer, _)| SendPtr(buffer.as_raw()));
        let raw = RawImage {
            handle: SendPtr(memory.as_raw()),
            kind,
            format,
            pixel_size: size_of::<P>(),
            buffer,
        };
        Self { memory, raw, over }
    }
}

fn describe<S: Shape>(shape: S) -> cl_image_desc {
    let [image_width, y, z] = shape.extent();
    let [image_height, image_depth, image_array_size] = match S::KIND {
        Kind::IMAGE2D => [y, 0, 0],
        Kind::IMAGE3D => [y, z, 0],
        Kind::IMAGE1D_ARRAY => [0, 0, y],
        Kind::IMAGE2D_ARRAY => [y, 0, z],
        _ => [0; 3],
    };
    cl_image_desc {
        image_type: S::KIND.raw(),
        image_width,
        image_height,
        image_depth,
        image_array_size,
        image_row_pitch: 0,
        image_slice_pitch: 0,
        num_mip_levels: 0,
        num_samples: 0,
        buffer: null_mut(),
    }
}

/// # Safety
///
/// The arguments are as the specification requires.
#[inline]
unsafe fn create(
    context: &Context,
    format: &cl_image_format,
    description: &cl_image_desc,
    flags: MemFlags,
    properties: &[cl_mem_properties],
    host: *mut c_void,
) -> Result<Owned<cl_mem>> {
    let (core, on, flags, list) =
        (context.core(), context.as_raw(), flags.raw(), terminated(properties));
    let &cl_image_desc { image_width: x, image_height: y, image_depth: z, .. } = description;
    // SAFETY: the caller vouches that the arguments meet the specification, `list` ends with zero
    // if it is used, and the result is a new reference.
    unsafe {
        let raw = match Kind::from_raw(description.image_type) {
            _ if !properties.is_empty() => {
                create!(
                    core,
                    clCreateImageWithProperties(
                        on,
                        list.as_ptr(),
                        flags,
                        format,
                        description,
                        host
                    )
                )
            }
            kind => {
                match (create!(core, clCreateImage(on, flags, format, description, host)), kind) {
                    (made, _) if !description.buffer.is_null() => made,
                    (made, Kind::IMAGE2D) => made.or_if_missing(|| {
                        create!(core, clCreateImage2D(on, flags, format, x, y, 0, host))
                    }),
                    (made, Kind::IMAGE3D) => made.or_if_missing(|| {
                        create!(core, clCreateImage3D(on, flags, format, x, y, z, 0, 0, host))
                    }),
                    (made, _) => made,
                }
            }
        };
        Ok(Owned::new(core, raw.map_err(|error| error.about(&context.devices()[0]))?))
    }
}
