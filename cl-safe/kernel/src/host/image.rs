//! Images, as a kernel sees them.

use cl_safe::types::{Classified, Composite, Scalar, Vector};

use super::grid::Grid;
use crate::Number;
use crate::trusted::ir::{FARTHEST_SAMPLE, sampler_modes};

/// What a kernel reads and writes an image's channels as: `f32` for a format of floats or of
/// normalized integers, and otherwise `u32` or `i32`.
pub trait Channel: Number + Scalar {}

impl Channel for f32 {}
impl Channel for u32 {}
impl Channel for i32 {}

/// An image of `D` axes that a kernel reads at any position. The launch gives a
/// [`cl_safe::Image`] of a format whose channels are seen as `C`.
///
/// As in OpenCL, x comes first in an image's positions, and a pixel has four channels.
#[derive(Clone, Debug, PartialEq)]
pub struct Image<C: Channel, const D: usize = 2>(Grid<Vector<C, 4>, D>);

fn reversed<T, const D: usize>(mut numbers: [T; D]) -> [T; D] {
    numbers.reverse();
    numbers
}

impl<C: Channel, const D: usize> Image<C, D> {
    /// Makes an image on the host, to call a kernel with. Its `size` starts with the width.
    ///
    /// # Panics
    ///
    /// Panics unless `size` has room for exactly these pixels.
    pub fn new(pixels: impl Into<Vec<Vector<C, 4>>>, size: [usize; D]) -> Self {
        Self(Grid::new(pixels, reversed(size)))
    }

    /// Returns its width, and then its height and its depth.
    pub fn size(&self) -> [usize; D] {
        reversed(self.0.shape())
    }

    /// Returns the pixel at `position`.
    ///
    /// # Panics
    ///
    /// Panics if that is outside the image.
    #[track_caller]
    pub fn pixel(&self, position: [usize; D]) -> Vector<C, 4> {
        self.0[reversed(position)]
    }
}

impl<const D: usize> Image<f32, D> {
    /// Returns the colour at any `position`. The centre of the first pixel is at 0.5.
    ///
    /// A GPU blends with weights of only 8 bits, so a linear sample is near the host's, not equal.
    pub fn sample(&self, sampler: Sampler, position: [f32; D]) -> Vector<f32, 4> {
        let (is_normalized, addressing, is_linear) = sampler_modes(sampler.0).unwrap_or_default();
        let mut sum = Vector::default();
        for corner in 0..if is_linear { 1 << D } else { 1 } {
            let (mut at, mut weight) = ([0; D], 1.0);
            for (axis, len) in self.size().into_iter().enumerate() {
                #[allow(clippy::manual_clamp, reason = "this also turns NaN into a number")]
                let given = position[axis].max(-FARTHEST_SAMPLE).min(FARTHEST_SAMPLE);
                let wrapped = match addressing {
                    2 => given - given.floor(),
                    3 => (given - 2.0 * (0.5 * given).round_ties_even()).abs(),
                    _ => given,
                };
                let exact = wrapped * if is_normalized { len as f32 } else { 1.0 }
                    - if is_linear { 0.5 } else { 0.0 };
                let (step, fraction) = (corner >> axis & 1, exact - exact.floor());
                let (index, len) = (exact.floor() as i64 + step, len as i64);
                weight *= if !is_linear {
                    1.0
                } else if step == 1 {
                    fraction
                } else {
                    1.0 - fraction
                };
                at[axis] = [
                    index.clamp(0, len - 1),
                    index,
                    index.rem_euclid(len),
                    index.clamp(0, len - 1),
                ][addressing] as usize;
            }
            sum += self.0.get(reversed(at)).unwrap_or_default() * weight;
        }
        sum
    }
}

/// The pixel of an image that belongs to a work item, which can only write it. The launch gives the
/// whole [`cl_safe::Image`], with `&mut`, and has its shape.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Pixel<C: Channel>(Vector<C, 4>);

impl<C: Channel> Pixel<C> {
    /// Sets its channels.
    pub fn set(&mut self, colour: Vector<C, 4>) {
        self.0 = colour;
    }

    /// Returns what a call on the host has set.
    pub fn into_inner(self) -> Vector<C, 4> {
        self.0
    }
}

/// How an [`Image`] is sampled. A kernel takes one as a parameter or names a constant one.
///
/// By default, a position is in pixels, the nearest pixel counts, and the edge goes on for ever.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[must_use]
pub struct Sampler(pub(crate) u8);

impl Classified for Sampler {
    type Class = Composite;
}

impl Sampler {
    /// Returns the default.
    pub const fn new() -> Self {
        Self(0)
    }

    /// Makes positions go from 0 to 1 across the image.
    pub const fn normalized(self) -> Self {
        Self(self.0 | 1)
    }

    /// Blends the pixels around a position.
    pub const fn linear(self) -> Self {
        Self(self.0 | 2)
    }

    /// Makes everything outside the image black.
    pub const fn border(self) -> Self {
        Self(self.0 & 3 | 1 << 2)
    }

    /// Repeats the image. That makes the positions [normalized](Self::normalized).
    pub const fn repeat(self) -> Self {
        Self(self.0 & 3 | 2 << 2).normalized()
    }

    /// Like [`repeat`](Self::repeat), and mirrors every other copy.
    pub const fn mirror(self) -> Self {
        Self(self.0 & 3 | 3 << 2).normalized()
    }
}
