//! The methods of images and pixels.

use cl_safe::types::Vector;

use super::expr::{Expr, array};
use super::node::{Node, wrong_kind};
use super::recording::{Handle, record};
use super::slices::extent;
use crate::trusted::ir::{Scalar, Type};
use crate::{Channel, Image, Pixel, Sampler};

#[track_caller]
fn read(image: Handle, sampler: Option<Handle>, position: Handle, channel: Scalar) -> Expr<()> {
    record([image, position], |recording, [image, position]| {
        let sampler = sampler.map(|sampler| match recording.node_of(sampler)? {
            Node::Memory(parameter) => Ok(parameter),
            flags => {
                let flags = recording.number_of(&flags).map(|flags| recording.bits(flags))?;
                recording.constant_sampler(flags.ok_or_else(wrong_kind)? as u8)
            }
        });
        let (sampler, position) = (sampler.transpose()?, recording.flatten(&position)?);
        let channels = recording.read_image(image.storage()?, sampler, &position)?;
        recording.unflatten(&Type::Vector(channel, 4), &channels)
    })
}

#[doc(hidden)]
impl<C: Channel, const D: usize> Expr<Image<C, D>> {
    pub fn size(self) -> Expr<[usize; D]> {
        array(std::array::from_fn(|axis| extent(self.handle, axis)))
    }

    #[track_caller]
    pub fn pixel(self, position: Expr<[usize; D]>) -> Expr<Vector<C, 4>> {
        read(self.handle, None, position.handle, C::SCALAR).retyped()
    }
}

#[doc(hidden)]
impl<const D: usize> Expr<Image<f32, D>> {
    #[track_caller]
    pub fn sample(self, sampler: Expr<Sampler>, position: Expr<[f32; D]>) -> Expr<Vector<f32, 4>> {
        read(self.handle, Some(sampler.handle), position.handle, Scalar::F32).retyped()
    }
}

#[doc(hidden)]
impl<C: Channel> Expr<Pixel<C>> {
    pub fn set(self, colour: Expr<Vector<C, 4>>) -> Expr<()> {
        record([self.handle, colour.handle], |recording, [image, colour]| {
            let channels = recording.flatten(&colour)?;
            recording.write_image(image.storage()?, &channels).map(|()| Node::unit())
        })
    }
}
