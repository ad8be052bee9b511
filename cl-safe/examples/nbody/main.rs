//! Lets two galaxies pass each other, and draws them: `nbody [OUTPUT.png] [STEPS]`.
//!
//! Every type and constant of the kernel comes from `nbody.cl`, through
//! `cl-gen kernels nbody.cl --out nbody.rs`.

mod nbody;

use std::f32::consts::TAU;

use cl_safe::Queue;
use image::{Rgb, RgbImage};
use nbody::{Advance, Body, Kernels};

const PER_GALAXY: usize = 48 * nbody::TILE as usize;
const SIZE: [u32; 2] = [800, 450];
const PIXELS_PER_UNIT: f32 = 62.0;

fn main() -> anyhow::Result<()> {
    let (path, steps) = (std::env::args_os().nth(1), std::env::args().nth(2));
    let steps = steps.map_or(Ok(400), |steps| steps.parse())?;
    let start: Vec<_> = [1.0, -1.0].into_iter().flat_map(galaxy).collect();

    let queue = Queue::best()?;
    let kernels = Kernels::build(queue.context())?;
    let (mut from, mut to) = (queue.upload(&start)?, queue.zeros(start.len())?);
    for _ in 0..steps {
        // SAFETY: each work item writes its own body, and the bodies fill whole tiles.
        unsafe {
            kernels.advance(&queue, start.len(), Advance { dt: 0.016, from: &from, to: &mut to })?
        };
        (from, to) = (to, from);
    }
    let end = queue.download(&from)?;

    // Gravity keeps the angular momentum as it is.
    let (before, after) = (angular_momentum(&start), angular_momentum(&end));
    assert!((after / before - 1.0).abs() < 1e-3 && end != start, "{before} became {after}");
    println!("{} bodies, {steps} steps: angular momentum {before} became {after}", end.len());
    Ok(path.map_or(Ok(()), |path| draw(&end).save(path))?)
}

/// A heavy core with a disc of stars in circular orbits, which comes from the left or the right.
fn galaxy(side: f32) -> impl Iterator<Item = Body> {
    let mut rng = fastrand::Rng::with_seed(side.to_bits().into());
    (0..PER_GALAXY).map(move |index| {
        let (radius, (sin, cos)) = (0.2 + 0.9 * rng.f32(), (TAU * rng.f32()).sin_cos());
        let (radius, speed, mass) =
            if index == 0 { (0.0, 0.0, 1.0) } else { (radius, radius.powf(-0.5), 2e-6) };
        Body {
            position: [radius * cos - side * 2.0, radius * sin - side * 1.2, 0.0].into(),
            velocity: [side * 0.42 - speed * sin, speed * cos, 0.0].into(),
            mass,
            ..Default::default()
        }
    })
}

fn angular_momentum(bodies: &[Body]) -> f32 {
    let of =
        |Body { position: at, velocity: v, mass, .. }: &Body| mass * (at[0] * v[1] - at[1] * v[0]);
    bodies.iter().map(of).sum()
}

/// Each star adds light of its galaxy's colour.
fn draw(bodies: &[Body]) -> RgbImage {
    let mut picture = RgbImage::from_pixel(SIZE[0], SIZE[1], Rgb([6, 8, 18]));
    for (stars, light) in bodies.chunks(PER_GALAXY).zip([[220, 150, 70], [90, 150, 230]]) {
        for star in stars {
            let [x, y] =
                [0, 1].map(|axis| star.position[axis] * PIXELS_PER_UNIT + SIZE[axis] as f32 / 2.0);
            if let Some(pixel) =
                picture.get_pixel_mut_checked(x as u32, y as u32).filter(|_| x.min(y) >= 0.0)
            {
                pixel.0 = [0, 1, 2].map(|channel| pixel[channel].saturating_add(light[channel]));
            }
        }
    }
    picture
}
