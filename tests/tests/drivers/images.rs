//! Images and samplers in kernels, their formats, and what is refused.

use cl_safe::half::f16;
use cl_safe::types::{Float2, Float4};
use cl_safe::values::{AddressingMode, ChannelOrder, ChannelType, MemFlags, MemObjectType};
use cl_safe::{
    Buffer, Color, Format, Image1d, Image1dArray, Image1dBuffer, Image2d, Image2dArray, Image3d,
    Layers, Pod, Queue, Result, Sampler, SamplerOptions,
};
use cl_tests::Driver;

use crate::{PROGRAM, assert_refused, queue, run_once};

type Rgba = [u8; 4];

/// The colour that a kernel reads at a point, to two decimals.
fn sample<P: Pod>(
    queue: &Queue,
    image: &Image2d<P>,
    options: SamplerOptions,
    at: [f32; 2],
) -> Result<[f32; 4]> {
    type Sample<P> = (&'static Image2d<P>, &'static Sampler, Float2, &'static mut Buffer<Float4>);
    let (sampler, mut to) = (queue.context().sampler(options)?, queue.zeros(1)?);
    // SAFETY: one work item writes the one element, and every sampler here takes any point.
    unsafe {
        run_once::<Sample<P>>(&PROGRAM, "sample", queue, (image, &sampler, at.into(), &mut to))?
    };
    drop(sampler);
    Ok(queue.download(&to)?[0].map(|channel| (channel * 100.0).round() / 100.0))
}

#[test]
fn a_sampler_clamps_repeats_and_interpolates() -> Result<()> {
    let (queue, plain) = (queue(), SamplerOptions::new());
    let image = queue.upload_image(Format::plain(), [2, 1], &[[2.0f32; 4], [4.0; 4]])?;
    let repeating = plain.addressing(AddressingMode::REPEAT);
    for (options, x, expected) in [
        (plain, 0.5, 2.0),
        (plain, 9.0, 4.0),
        (plain.addressing(AddressingMode::CLAMP), 9.0, 0.0),
        (plain.linear(), 1.0, 3.0),
        (repeating.normalized(), 1.25, 2.0),
    ] {
        assert_eq!(sample(&queue, &image, options, [x, 0.5])?, [expected; 4], "{options:?}");
    }
    assert_refused(queue.context().sampler(repeating), "needs `normalized`");
    Ok(())
}

#[test]
fn a_kernel_sees_the_colour_that_each_format_stores() -> Result<()> {
    fn seen<P: Pod>(format: Format<P>, pixel: P) -> Result<[f32; 4]> {
        let queue = queue();
        let image = queue.upload_image(format, [1, 1], &[pixel])?;
        assert_eq!(image.format()?.image_channel_order, format.order());
        assert_eq!(image.element_size()?, size_of::<P>());
        sample(&queue, &image, SamplerOptions::new(), [0.5; 2])
    }
    let (color, bgra) = ([1.0, 0.2, 0.0, 1.0], ChannelOrder::BGRA);
    assert_eq!(seen(Format::normalized(), [255u8, 51, 0, 255])?, color);
    assert_eq!(seen(Format::normalized(), [65535u16, 13107, 0, 65535])?, color);
    assert_eq!(seen(Format::new(bgra, ChannelType::UNORM_INT8)?, [0u8, 51, 255, 255])?, color);
    assert_eq!(seen(Format::plain(), color.map(f16::from_f32))?, color);
    Ok(())
}

#[test]
fn a_kernel_writes_an_image_only_if_it_is_mutable() -> Result<()> {
    let queue = queue();
    let mut image = queue.blank_image(Format::plain(), [2, 2])?;
    let mut paint = PROGRAM.kernel::<(&mut Image2d<Rgba>,)>("paint")?;
    // SAFETY: each work item writes its own pixel, whose channels are unsigned.
    unsafe { paint.launch(&queue, [1, 2], (&mut image,))? };
    assert_eq!(queue.download(&image)?, [[0, 0, 7, 9], [0; 4], [0, 1, 7, 9], [0; 4]]);
    assert_refused(PROGRAM.kernel::<(&Image2d<Rgba>,)>("paint"), "is `write_only image2d_t to`");
    assert_refused(PROGRAM.kernel::<(&mut Image3d<Rgba>,)>("paint"), "argument 0 of `paint`");
    assert_refused(PROGRAM.kernel::<(&mut Buffer<u8>,)>("paint"), "argument 0 of `paint`");
    Ok(())
}

#[test]
fn a_kernel_reads_every_other_kind_of_image() -> Result<()> {
    type Seconds<'a> = (
        &'a Image1d<Rgba>,
        &'a Image1dBuffer<Rgba>,
        &'a Image1dArray<Rgba>,
        &'a Image2dArray<Rgba>,
        &'a Image3d<Rgba>,
        &'a mut Buffer<u32>,
    );
    let (queue, format) = (queue(), Format::plain());
    let pixels = Vec::from_iter((0..8).map(|at| [at; 4]));
    let (in_buffer, mut to) = (queue.upload(&pixels[2..])?.into_image(format)?, queue.zeros(5)?);
    let arguments = (
        &queue.upload_image(format, 8, &pixels)?,
        &in_buffer,
        &queue.upload_image(format, Layers(2, 4), &pixels)?,
        &queue.upload_image(format, Layers([2, 2], 2), &pixels)?,
        &queue.upload_image(format, [2, 2, 2], &pixels)?,
        &mut to,
    );
    // SAFETY: the kernel reads a pixel inside each image, and writes 5 elements.
    unsafe { run_once::<Seconds<'_>>(&PROGRAM, "seconds", &queue, arguments)? };
    assert_eq!(queue.download(&to)?, [1, 3, 2, 4, 6]);
    assert_eq!(queue.download(&in_buffer.into_buffer().unwrap())?, pixels[2..]);
    Ok(())
}

#[test]
fn a_kernel_writes_an_image_in_a_buffer_where_the_driver_survives_that() -> Result<()> {
    let source =
        "kernel void k(write_only image1d_buffer_t to) { write_imageui(to, 1, (uint4)7); }";
    let (queue, program) = (queue(), PROGRAM.context().build(source)?);
    let mut image = queue.zeros::<Rgba>(2)?.into_image(Format::plain())?;
    // SAFETY: one work item writes a pixel of the image, whose channels are unsigned.
    let ran =
        unsafe { run_once::<(&mut Image1dBuffer<Rgba>,)>(&program, "k", &queue, (&mut image,)) };
    match Driver::under_test() {
        Driver::Pocl3 => assert_refused(ran, "PoCL 7 or later"),
        _ => assert_eq!(ran.and_then(|()| queue.download(&image))?, [[0; 4], [7; 4]]),
    }
    Ok(())
}

#[test]
fn a_colour_is_converted_to_the_format_if_it_is_of_its_kind() -> Result<()> {
    fn filled<P: Pod>(format: Format<P>, color: Color) -> Result<Vec<P>> {
        let queue = queue();
        let mut image = queue.blank_image(format, [1, 2])?;
        queue.fill_color(image.region_mut([0..1, 1..2])?, color)?;
        queue.download(&image)
    }
    let (red, signed) = (Color::Float([1.0, 0.0, 0.0, 1.0]), Color::Signed([-1, 2, -3, 4]));
    assert_eq!(filled::<Rgba>(Format::normalized(), red)?, [[0; 4], [255, 0, 0, 255]]);
    assert_eq!(filled::<[i16; 4]>(Format::plain(), signed)?, [[0; 4], [-1, 2, -3, 4]]);
    assert_eq!(filled::<Rgba>(Format::plain(), Color::Unsigned([5; 4]))?, [[0; 4], [5; 4]]);
    assert_refused(filled::<Rgba>(Format::plain(), red), "cannot be filled with Float");
    Ok(())
}

#[test]
fn impossible_images_are_refused_before_the_driver_sees_them() -> Result<()> {
    let (queue, format) = (queue(), Format::<Rgba>::plain());
    assert_refused(queue.upload_image(format, [2, 2], &[[0; 4]; 3]), "3 elements cannot be copied");
    assert_refused(queue.blank_image(format, [2, 0]), "no empty images");
    assert_refused(queue.blank_image(format, [usize::MAX, 2]), "more than can be addressed");
    let too_wide = [queue.device().image2d_max_width()? + 1, 1];
    assert_refused(queue.blank_image(format, too_wide), "is from 1 up to");
    let mut other = queue.blank_image(Format::normalized(), 1)?;
    assert_refused(queue.copy(&queue.blank_image(format, 1)?, &mut other), "images of the formats");
    let bytes = ChannelType::UNORM_INT8;
    assert_refused(Format::<[u8; 3]>::new(ChannelOrder::RGB, bytes), "add a fourth");
    assert_refused(Format::<u8>::new(ChannelOrder::RGBA, bytes), "pixels of 4 bytes");

    let listed = queue.context().image_formats(MemObjectType::IMAGE2D, MemFlags::READ_WRITE)?;
    assert!(listed.iter().any(|format| format.image_channel_order == ChannelOrder::BGRA));
    let unlisted = Format::<[i32; 4]>::new(ChannelOrder::sRGBA, ChannelType::SIGNED_INT32)?;
    assert!(queue.blank_image(unlisted, [1, 1]).unwrap_err().is_unsupported());
    Ok(())
}

pub(crate) fn rows_of_a_buffer_are_an_image() -> Result<()> {
    const PITCH: usize = 256;
    let queue = queue();
    let pixels = Vec::from_iter((0..2 * PITCH).map(|at| [at as f32; 4]));
    let mut image = queue.upload(&pixels)?.into_image_2d(Format::plain(), [2, 2], PITCH)?;
    assert_eq!(queue.download(&image)?, [0, 1, PITCH, PITCH + 1].map(|at| pixels[at]));
    assert_eq!(sample(&queue, &image, SamplerOptions::new(), [1.5; 2])?, pixels[PITCH + 1]);
    queue.write(image.region_mut([0..1, 1..2])?, &[[-1.0; 4]])?;
    assert_eq!(queue.download(&image.into_buffer().unwrap())?[PITCH], [-1.0; 4]);
    assert_refused(queue.upload(&pixels)?.into_image_2d(Format::plain(), [2, 3], PITCH), "not fit");
    Ok(())
}

#[test]
#[expect(clippy::single_range_in_vec_init, reason = "a window in one dimension")]
fn a_colour_fills_a_region_of_an_image_over_a_buffer() -> Result<()> {
    let queue = queue();
    let mut image = queue.upload(&[[1u8; 4]; 64])?.into_image(Format::normalized())?;
    queue.fill_color(image.region_mut([8..12])?, Color::Float([1.0, 0.0, 0.0, 1.0]))?;
    let expected = (0..64).map(|at| if (8..12).contains(&at) { [255, 0, 0, 255] } else { [1; 4] });
    assert_eq!(queue.download(&image)?, Vec::from_iter(expected));
    Ok(())
}
