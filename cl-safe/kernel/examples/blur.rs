//! Blurs a PNG: `blur INPUT.png OUTPUT.png`. `checks.png`, beside this file, is one to try.

#![forbid(unsafe_code)]

use anyhow::{Context, Result, ensure};
use cl_kernel::{Image, Item, Pixel, Sampler, kernel};
use cl_safe::types::Float4;
use cl_safe::{Format, Queue, bytemuck};

/// Weighs the nine pixels around this one 1, 2, 1 along each axis. A linear sample at a corner of a
/// pixel is the mean of four, so four samples are enough.
#[kernel]
fn blur(item: Item<2>, from: &Image<f32>, to: &mut Pixel<f32>) {
    const BLENDED: Sampler = Sampler::new().linear();
    let (x, y) = (item.column() as f32, item.row() as f32);
    let mut sum = Float4::splat(0.0);
    for corner in [[x, y], [x + 1.0, y], [x, y + 1.0], [x + 1.0, y + 1.0]] {
        sum += from.sample(BLENDED, corner);
    }
    to.set(sum / 4.0);
}

fn main() -> Result<()> {
    let mut paths = std::env::args_os().skip(1);
    let (input, output) =
        paths.next().zip(paths.next()).context("usage: blur INPUT.png OUTPUT.png")?;
    let picture = image::open(&input).with_context(|| format!("reading {input:?}"))?.into_rgba8();
    let size @ [width, height] = [picture.width() as usize, picture.height() as usize];
    let pixels: &[[u8; 4]] = bytemuck::cast_slice(&picture);

    let queue = Queue::best()?;
    // With this format, the kernel sees each byte as a float from 0 to 1.
    let from = queue.upload_image(Format::normalized(), size, pixels)?;
    let mut to = queue.blank_image(Format::<[u8; 4]>::normalized(), size)?;
    blur::launch(&queue, &from, &mut to)?;
    let blurred = queue.download(&to)?;

    let colours = pixels.iter().map(|pixel| Float4::new(pixel.map(|byte| f32::from(byte) / 255.0)));
    let on_host = Image::new(Vec::from_iter(colours), size);
    for (item, found) in Item::all([height, width]).zip(&blurred) {
        let mut pixel = Pixel::default();
        blur(item, &on_host, &mut pixel);
        let expected = pixel.into_inner() * 255.0;
        let is_near = |channel: usize| (f32::from(found[channel]) - expected[channel]).abs() <= 1.0;
        ensure!((0..4).all(is_near), "{item:?} has {found:?}, and not {expected:?}");
    }

    let (bytes, kind) = (blurred.as_flattened(), image::ColorType::Rgba8);
    image::save_buffer(&output, bytes, picture.width(), picture.height(), kind)
        .with_context(|| format!("writing {output:?}"))?;
    println!("{width} x {height} pixels blurred on {}", queue.device());
    Ok(())
}
