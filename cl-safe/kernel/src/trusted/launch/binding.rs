//! Checks each argument against its parameter, and finds the size of the launch.

use cl_safe::values::{ChannelType, MemFlags};
use cl_safe::{Error, Result};
use smallvec::{SmallVec, smallvec};

use super::arguments::{Argument, GivenImage, Memory};
use super::{Launch, Shape, refused};
use crate::trusted::ir::{Form, Kind, Parameter, Program, Role, Scalar, Storage, Type};
use crate::trusted::liveness::Liveness;

/// What a program gets from a launch's arguments.
#[derive(Default)]
pub(super) struct Bound {
    /// A signed one has its sign extended, since a build may take it in a wider type.
    pub(super) numbers: SmallVec<[u64; 24]>,
    /// Whether every buffer starts at a multiple of 128 bytes.
    pub(super) is_aligned: bool,
    pub(super) has_empty: bool,
    /// The length of the longest buffer.
    pub(super) longest: usize,
}

struct Binder<'a> {
    kernel: &'a str,
    /// The size of the launch, and the parameter that has given it.
    shape: Option<(Shape, &'static str)>,
    /// The number of work items or groups.
    count: Option<usize>,
}

impl Binder<'_> {
    #[cold]
    fn refuse(&self, name: &str, reason: impl std::fmt::Display) -> Error {
        refused(self.kernel, format_args!("`{name}` {reason}"))
    }

    #[inline]
    fn expect_count(&mut self, count: usize) -> Result<()> {
        match *self.count.get_or_insert(count) {
            known if known == count => Ok(()),
            known => Err(Error::length_mismatch(known, count)),
        }
    }

    fn expect_shape(&mut self, shape: &[usize], name: &'static str) -> Result<()> {
        if let Some((known, other)) = self.shape.as_ref().filter(|known| *known.0 != *shape) {
            return Err(self.refuse(
                name,
                format_args!("is for a launch of {shape:?}, and `{other}` for one of {known:?}"),
            ));
        }
        self.shape = Some((shape.into(), name));
        let count = product(shape).ok_or_else(|| self.refuse(name, "has too many elements"))?;
        self.expect_count(count)
    }

    /// Checks a buffer, and returns its extents.
    #[inline]
    fn buffer(
        &mut self,
        storage: &Storage,
        role: Role,
        axes: usize,
        given: &Memory<'_>,
    ) -> Result<Shape> {
        let (name, len) = (storage.name, given.len);
        if !given.is_mutable && !matches!(role, Role::Shared | Role::Element { is_written: false })
        {
            return Err(self.refuse(name, "has to be given with `&mut`"));
        }
        if let Some(shape) = given.shape.as_ref().filter(|shape| product(shape) != Some(len)) {
            return Err(self.refuse(
                name,
                format_args!("has {len} elements, which is not the shape {shape:?}"),
            ));
        }
        Ok(match (role, given.shape.as_deref()) {
            (Role::Element { .. }, None) => self.expect_count(len).map(|()| Shape::new())?,
            (Role::Element { .. }, Some(shape)) => {
                self.expect_shape(shape, name).map(|()| Shape::new())?
            }
            (Role::Row, Some([outer @ .., width])) if !outer.is_empty() => {
                match outer {
                    [rows] => self.expect_count(*rows)?,
                    _ => self.expect_shape(outer, name)?,
                }
                smallvec![*width]
            }
            (Role::Tile(tile), None | Some([_] | [_, _])) => {
                let shape = if let Some(&[rows, columns]) = given.shape.as_deref() {
                    [rows, columns]
                } else {
                    [1, len]
                };
                self.expect_shape(&[shape[0].div_ceil(tile[0]), shape[1].div_ceil(tile[1])], name)?;
                shape[..].into()
            }
            (Role::List, _) if len > 1 << 31 => {
                return Err(self.refuse(name, "has room for over 2^31 elements"));
            }
            (Role::Shared | Role::Atomic | Role::List, _) if axes == 1 => smallvec![len],
            (Role::Shared, Some(shape)) if shape.len() == axes => shape.into(),
            _ => {
                return Err(self.refuse(name, "needs a shape with other axes; give it with `grid`"));
            }
        })
    }

    fn check_flags(
        &self,
        name: &str,
        flags: MemFlags,
        is_read: bool,
        is_written: bool,
    ) -> Result<()> {
        match (
            is_read && flags.contains(MemFlags::WRITE_ONLY),
            is_written && flags.contains(MemFlags::READ_ONLY),
        ) {
            (true, _) => Err(self.refuse(name, "is read, and kernels may only write to it")),
            (_, true) => Err(self.refuse(name, "is written, and kernels may only read it")),
            _ => Ok(()),
        }
    }
}

fn product(shape: &[usize]) -> Option<usize> {
    // An empty grid's other extents are still multiplied in the kernel.
    let whole =
        shape.iter().try_fold(1usize, |product, extent| product.checked_mul(*extent.max(&1)))?;
    Some(if shape.contains(&0) { 0 } else { whole })
}

/// Returns the type that kernels read and write a channel as, if the format is one of core OpenCL's.
fn channel_of(channel_type: ChannelType) -> Option<Scalar> {
    let name = channel_type.name()?;
    let known = [
        ("CL_SIGNED_INT", Scalar::I32),
        ("CL_UNSIGNED_INT", Scalar::U32),
        ("CL_UNORM", Scalar::F32),
        ("CL_SNORM", Scalar::F32),
        ("CL_HALF_FLOAT", Scalar::F32),
        ("CL_FLOAT", Scalar::F32),
    ];
    known.into_iter().find(|(start, _)| name.starts_with(start)).map(|(_, scalar)| scalar)
}

/// `layouts` has the size and the alignment of each storage's type.
pub(super) fn bind(
    program: &Program,
    usage: &Liveness,
    layouts: &[[usize; 2]],
    launch: &Launch<'_>,
    bound: &mut Bound,
) -> Result<()> {
    let mismatch =
        || refused(launch.definition.name, "its arguments are not those of its parameters");
    bound.numbers.resize(program.numbers.len(), 0);
    bound.is_aligned = true;
    let mut binder = Binder { kernel: launch.definition.name, shape: None, count: None };
    launch.shape.as_ref().map_or(Ok(()), |shape| binder.expect_shape(shape, "the size"))?;
    if launch.arguments.len() != program.parameters.len() {
        return Err(mismatch());
    }
    for (at, (parameter, argument)) in program.parameters.iter().zip(&launch.arguments).enumerate()
    {
        let (index, first) = match (parameter, argument) {
            (Parameter::Value(first, scalars), Argument::Value(start)) => {
                for (number, (scalar, offset)) in bound.numbers[*first..].iter_mut().zip(scalars) {
                    let bits =
                        launch.bytes.get(start + offset..).and_then(|bytes| scalar.read(bytes));
                    *number = scalar.extend(bits.ok_or_else(mismatch)?) as u64;
                }
                continue;
            }
            (Parameter::Value(..), _) => return Err(mismatch()),
            (&Parameter::Storage(index, first), _) => (index, first),
        };
        let (storage, [size, align]) = (&program.storages[index], layouts[index]);
        let (is_read, is_written) = (usage.is_read[index], usage.is_written[index]);
        let extents = match (&storage.kind, argument) {
            (Kind::Buffer { role, extents }, Argument::Buffer(given))
                if given.element_size == size =>
            {
                let has_counter = || {
                    matches!(
                        launch.arguments.get(at + 1),
                        Some(Argument::Buffer(Memory { len: 1, .. }))
                    )
                };
                if *role == Role::List && !has_counter() {
                    return Err(mismatch());
                } else if given.argument.alignment() < align && given.len > 0 {
                    return Err(binder.refuse(
                        storage.name,
                        format_args!("does not start at a multiple of {align} bytes"),
                    ));
                }
                binder.check_flags(
                    storage.name,
                    given.argument.memory_flags()?,
                    is_read,
                    // An atomic is loaded by adding zero to it.
                    is_written || is_read && *role == Role::Atomic,
                )?;
                bound.is_aligned &= given.argument.alignment() == 128;
                bound.has_empty |= given.len == 0;
                bound.longest = bound.longest.max(given.len);
                binder.buffer(storage, *role, extents.len(), given)?
            }
            (Kind::Image { is_written: writes, extents }, Argument::Image(image))
                if image.shape.len() == extents.len() && (image.is_mutable || !writes) =>
            {
                let GivenImage { facts, shape, .. } = &**image;
                let &(channel_type, flags) = facts.as_ref().map_err(Error::clone)?;
                if channel_of(channel_type).map(Type::Scalar).as_ref() != Some(&storage.ty) {
                    let reason = format!(
                        "has channels of {channel_type}, which a kernel sees as another type"
                    );
                    return Err(binder.refuse(storage.name, reason));
                }
                binder.check_flags(storage.name, flags, is_read, is_written)?;
                writes.then(|| binder.expect_shape(shape, storage.name)).transpose()?;
                shape.clone()
            }
            (Kind::Sampler(None), Argument::Sampler(_)) => Shape::new(),
            _ => return Err(mismatch()),
        };
        bound.numbers[first..]
            .iter_mut()
            .zip(extents)
            .for_each(|(number, extent)| *number = extent as u64);
    }

    let axes = program.position.len();
    let size = &mut bound.numbers[..3];
    size.fill(1);
    match (binder.shape, binder.count, program.form) {
        (Some((shape, _)), _, form)
            if shape.len() == axes || shape.len() == 1 && form != Form::Item(axes) =>
        {
            size.iter_mut()
                .zip(shape.iter().rev())
                .for_each(|(size, extent)| *size = *extent as u64);
        }
        (_, Some(count), Form::Item(1)) | (None, Some(count), Form::Group(_)) => {
            size[0] = count as u64
        }
        _ => {
            let reason =
                format!("its items have {axes} axes, so give an output that shape with `grid`");
            return Err(refused(launch.definition.name, reason));
        }
    }
    Ok(())
}
