//! Blurs a PNG: `blur INPUT.png OUTPUT.png`. `checks.png`, beside this file, is one to try.

use anyhow::{Context, ensure};
use cl_safe::{Format, Image2d, Queue, bytemuck};

const SOURCE: &str = "
    kernel void blur(read_only image2d_t from, write_only image2d_t to) {
        const sampler_t edge = CLK_NORMALIZED_COORDS_FALSE | CLK_ADDRESS_CLAMP_TO_EDGE | CLK_FILTER_NEAREST;
        int2 at = (int2)(get_global_id(0), get_global_id(1));
        uint4 sum = 0;
        for (int near = 0; near < 9; near++)
            sum += read_imageui(from, edge, at + (int2)(near % 3 - 1, near / 3 - 1));
        write_imageui(to, at, sum / 9);
    }";

fn main() -> anyhow::Result<()> {
    let mut paths = std::env::args_os().skip(1);
    let (input, output) =
        paths.next().zip(paths.next()).context("usage: blur INPUT.png OUTPUT.png")?;
    let picture = image::open(&input).with_context(|| format!("reading {input:?}"))?.into_rgba8();
    let size @ [width, height] = [picture.width() as usize, picture.height() as usize];
    let pixels: &[[u8; 4]] = bytemuck::cast_slice(&picture);

    let queue = Queue::best()?;
    let program = queue.context().build(SOURCE)?;
    let mut blur = program.kernel::<(&Image2d<[u8; 4]>, &mut Image2d<[u8; 4]>)>("blur")?;
    let from = queue.upload_image(Format::plain(), size, pixels)?;
    let mut to = queue.blank_image(Format::plain(), size)?;
    // SAFETY: each work item writes its own pixel, and the sampler keeps reads inside.
    unsafe { blur.launch(&queue, size, (&from, &mut to))? };
    let blurred = queue.download(&to)?;

    let near = |at: usize, end: usize| [at.max(1) - 1, at, (at + 1).min(end - 1)];
    let row = |x, y: usize| near(x, width).map(|x| u32::from(pixels[y * width + x][0]));
    let mean = |x, y| near(y, height).into_iter().flat_map(|y| row(x, y)).sum::<u32>() / 9;
    ensure!(
        blurred.iter().zip(0..).all(|(pixel, at)| mean(at % width, at / width) as u8 == pixel[0])
    );
    let (bytes, kind) = (blurred.as_flattened(), image::ColorType::Rgba8);
    Ok(image::save_buffer(output, bytes, picture.width(), picture.height(), kind)?)
}
