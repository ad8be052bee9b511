//! Draws the Mandelbrot set on every device at once: `mandelbrot [OUTPUT.png]`.
//!
//! A CPU that is alone is divided, so that there are several.

use cl_safe::{Buffer, BuildOptions, Device, Split, WorkSize};
use indicatif::ProgressIterator;

/// Whole numbers with 24 bits of fraction give the same picture on every device.
const SOURCE: &str = "
    kernel void escape(global uchar *to) {
        long at = get_global_id(0), one = 1 << 24, x = 0, y = 0;
        long real = at % SIDE * 3 * one / SIDE - 2 * one, imaginary = at / SIDE * 3 * one / SIDE - 3 * one / 2;
        uchar steps = 0;
        for (; steps < 255 && x * x + y * y <= 4 * one * one; steps++) {
            long next = (x * x - y * y) / one + real;
            y = 2 * x * y / one + imaginary;
            x = next;
        }
        to[at - get_global_offset(0)] = steps;
    }";

const SIDE: usize = 1024;
const BAND: usize = 64 * SIDE;

fn main() -> anyhow::Result<()> {
    let mut devices = Device::all()?;
    if let [only] = &devices[..] {
        let halves = only.partition_equally(only.max_compute_units()? / 2);
        devices = halves.unwrap_or(devices);
    }
    let split = Split::new(&devices, |queue| {
        let program =
            queue.context().build_with(SOURCE, BuildOptions::new().define("SIDE", SIDE))?;
        Ok((program.kernel::<(&mut Buffer<u8>,)>("escape")?, queue.zeros(BAND)?))
    });
    let mut split = split?.step(SIDE);

    let mut picture = vec![0; SIDE * SIDE];
    for (band, pixels) in picture.chunks_mut(BAND).enumerate().progress() {
        split.run(pixels, |(escape, steps), part| {
            let (start, len) = (band * BAND + part.range.start, part.range.len());
            // SAFETY: each work item writes its own element, and a part is at most a band.
            unsafe {
                escape.launch(
                    part.queue,
                    WorkSize::new([len]).offset([start]).local([64]),
                    (steps,),
                )?
            };
            part.queue.read(steps.slice(..len)?, part.output)
        })?;
    }

    assert!((0..picture.len()).step_by(97).all(|at| picture[at] == escape(at as i64)));
    for (device, share) in devices.iter().zip(split.shares()) {
        println!("{:3.0}% {device}", share * 100.0);
    }
    if let Some(path) = std::env::args_os().nth(1) {
        image::save_buffer(path, &picture, SIDE as u32, SIDE as u32, image::ColorType::L8)?;
    }
    Ok(())
}

/// The kernel again, to check it with.
fn escape(at: i64) -> u8 {
    let (one, side) = (1 << 24, SIDE as i64);
    let (real, imaginary) =
        (at % side * 3 * one / side - 2 * one, at / side * 3 * one / side - 3 * one / 2);
    let next =
        |&(x, y): &(i64, i64)| Some(((x * x - y * y) / one + real, 2 * x * y / one + imaginary));
    let orbit = std::iter::successors(Some((0, 0)), next).take(255);
    orbit.take_while(|(x, y)| x * x + y * y <= 4 * one * one).count() as u8
}
