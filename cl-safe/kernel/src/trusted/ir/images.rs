//! Adds samplers and the accesses to images to a program.

use cl_safe::Result;

use super::builder::require_types;
use super::{Binary, Builder, Id, Kind, Op, Scalar, Storage, Type, refusal};

/// A sample's coordinates are clamped to this, which is beyond the edge of any image.
pub(crate) const FARTHEST_SAMPLE: f32 = 16_777_216.0;

/// Returns whether a sampler is normalized, its way of addressing, and whether it is linear, unless
/// OpenCL leaves those undefined together.
pub(crate) fn sampler_modes(flags: u8) -> Option<(bool, usize, bool)> {
    let (is_normalized, addressing) = (flags & 1 != 0, usize::from(flags >> 2));
    (addressing < if is_normalized { 4 } else { 2 }).then_some((
        is_normalized,
        addressing,
        flags & 2 != 0,
    ))
}

impl Builder {
    pub(crate) fn constant_sampler(&mut self, flags: u8) -> Result<usize> {
        require_types(sampler_modes(flags).is_some())?;
        let kind = Kind::Sampler(Some(flags));
        let known = self.program.storages.iter().position(|known| known.kind == kind);
        known.map_or_else(|| self.add_storage("sampler", Type::Scalar(Scalar::U32), kind), Ok)
    }

    fn channel(&self, image: usize, writes: bool) -> Result<Scalar> {
        let image = self.storage(image)?;
        match (&image.kind, &image.ty) {
            (Kind::Image { is_written, .. }, Type::Scalar(channel)) if *is_written == writes => {
                Ok(*channel)
            }
            _ => Err(refusal("an image is either read or written")),
        }
    }

    /// Returns the `i32`, `u32` or `u64` that an `f32` has been converted from.
    fn converted_integer(&self, float: Id) -> Option<Id> {
        let step = self
            .program
            .instructions
            .get(float)
            .filter(|step| step.op == Op::Cast && step.scalar == Scalar::F32)?;
        matches!(self.scalar(step.operands[0]), Ok(Scalar::I32 | Scalar::U32 | Scalar::U64))
            .then_some(step.operands[0])
    }

    /// Returns the four channels at `position`, of which x is first. With a sampler, that is floats.
    pub(crate) fn read_image(
        &mut self,
        image: usize,
        sampler: Option<usize>,
        position: &[Id],
    ) -> Result<Vec<Id>> {
        let (channel, extents) = (self.channel(image, false)?, self.extents(image)?);
        require_types(position.len() == extents.len())?;
        // The nearest pixel to a whole number is the one at that number, and those reads are faster.
        let takes_nearest = sampler.is_some_and(|sampler| matches!(self.storage(sampler), Ok(Storage { kind: Kind::Sampler(Some(flags)), .. }) if flags % 4 == 0));
        let whole: Option<Vec<_>> = position
            .iter()
            .map(|at| {
                self.converted_integer(*at).filter(|_| takes_nearest && channel == Scalar::F32)
            })
            .collect();
        let mut coordinates = Vec::new();
        for (axis, (&at, &extent)) in position.iter().zip(extents.iter().rev()).enumerate() {
            coordinates.push(if let Some(whole) = &whole {
                let scalar = self.scalar(whole[axis])?;
                let farthest = self.integer(scalar, FARTHEST_SAMPLE as i128)?;
                let at = if scalar.is_signed() {
                    whole[axis]
                } else {
                    self.binary(Binary::Min, whole[axis], farthest)?
                };
                self.cast(at, Scalar::I32)?
            } else if let Some(sampler) = sampler {
                require_types(
                    channel == Scalar::F32
                        && matches!(self.storage(sampler)?.kind, Kind::Sampler(_)),
                )?;
                // OpenCL does not define a read at NaN or at an infinity.
                let [least, greatest] = [-FARTHEST_SAMPLE, FARTHEST_SAMPLE]
                    .map(|limit| self.constant(Scalar::F32, limit.to_bits().into()));
                let at = self.binary(Binary::Max, at, least?)?;
                self.binary(Binary::Min, at, greatest?)?
            } else {
                self.check_index(at, extent)?;
                self.cast(at, Scalar::I32)?
            });
        }
        let sampler = sampler.map_or_else(|| self.constant_sampler(0), Ok)?;
        let pixel = self.push(Op::ReadImage(image, sampler), channel, 4, &coordinates)?;
        self.lanes(pixel)
    }

    /// Writes the work item's own pixel.
    pub(crate) fn write_image(&mut self, image: usize, channels: &[Id]) -> Result<()> {
        require_types(channels.len() == 4 && self.common(channels)? == self.channel(image, true)?)?;
        let position =
            self.program.position.clone().into_iter().map(|at| self.cast(at, Scalar::I32));
        let position = position.collect::<Result<Vec<_>>>()?;
        self.statement(Op::WriteImage(image), &[&position, channels].concat()).map(drop)
    }
}
