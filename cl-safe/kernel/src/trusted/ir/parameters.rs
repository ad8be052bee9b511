//! Adds a kernel's parameters to its program.

use cl_safe::Result;
use smallvec::SmallVec;

use super::builder::{require, require_types};
use super::{
    Builder, Compare, FIXED_NUMBERS, Form, Id, Kind, Op, Parameter, Role, Scalar, Type, refusal,
};

const AXES: [&str; 3] = ["x", "y", "z"];
const EXTENTS: [&str; 3] = ["layers", "rows", "columns"];
/// No device takes more than this by value.
const LARGEST_VALUE: usize = 4096;

impl Builder {
    /// Makes the empty program that of a kernel.
    pub(crate) fn begin_kernel(&mut self, form: Form) -> Result<()> {
        require(self.program.instructions.is_empty(), "a kernel has one `Item` or one `Group`")?;
        let axes = match form {
            Form::Item(axes @ 1..=3) => axes,
            Form::Group([rows @ 1..=1024, columns @ 1..=1024]) if rows * columns <= 1024 => 2,
            _ => {
                return Err(refusal("a launch has 1 to 3 axes, and a group 1 to 1,024 work items"));
            }
        };
        self.program.form = form;
        for name in ["size", "origin"] {
            self.program.numbers.extend(AXES.map(|axis| (Scalar::USIZE, name, axis)));
        }
        for (axis, name) in AXES.into_iter().enumerate().take(axes) {
            let position = self.pure(Op::Position(axis), Scalar::USIZE, 1, &[])?;
            self.name(position, if axes == 1 { "i" } else { name });
            self.program.position.push(position);
        }
        Ok(())
    }

    /// Returns the number of work items or groups along an axis, of which x is the first.
    pub(crate) fn launch_size(&mut self, axis: usize) -> Result<Id> {
        require_types(axis < self.program.position.len())?;
        self.pure(Op::Number(axis), Scalar::USIZE, 1, &[])
    }

    /// Returns the index of the work item or the group, in row-major order.
    pub(crate) fn linear_position(&mut self) -> Result<Id> {
        let mut index = self.usize(0)?;
        for (axis, at) in self.program.position.clone().into_iter().enumerate().rev() {
            let size = self.launch_size(axis)?;
            index = self.scaled(index, size, at)?;
        }
        Ok(index)
    }

    /// Adds a number that the launch gives.
    pub(crate) fn number(
        &mut self,
        scalar: Scalar,
        name: &'static str,
        suffix: &'static str,
    ) -> Result<Id> {
        let passed = if scalar == Scalar::Bool { Scalar::U8 } else { scalar };
        self.program.numbers.push((passed, name, suffix));
        let number = self.pure(Op::Number(self.program.numbers.len() - 1), passed, 1, &[])?;
        if passed == scalar {
            return Ok(number);
        }
        let zero = self.constant(passed, 0)?;
        self.compare(Compare::Ne, number, zero)
    }

    fn check_parameter(&self) -> Result<usize> {
        let first = self.program.numbers.len();
        require(
            self.program.form != Form::Function && first >= FIXED_NUMBERS,
            "only a kernel has parameters",
        )?;
        Ok(first)
    }

    /// Adds a parameter that is passed by value, and returns its scalars.
    pub(crate) fn value_parameter(&mut self, name: &'static str, ty: &Type) -> Result<Vec<Id>> {
        require(ty.size() <= LARGEST_VALUE, "a parameter has over 4 KiB; pass it in a buffer")?;
        let (first, scalars) = (self.check_parameter()?, ty.scalars());
        let values = scalars.iter().map(|(scalar, _)| self.number(*scalar, name, "")).collect();
        self.program.parameters.push(Parameter::Value(first, scalars));
        values
    }

    fn storage_parameter(
        &mut self,
        name: &'static str,
        ty: Type,
        axes: usize,
        kind: impl FnOnce(SmallVec<[Id; 3]>) -> Kind,
    ) -> Result<usize> {
        require(axes <= EXTENTS.len(), "a grid or an image has 1 to 3 axes")?;
        require_types(!ty.contains(&|part| *part == Type::Scalar(Scalar::Bool)))?;
        let (first, suffixes) =
            (self.check_parameter()?, if axes == 1 { &["len"] } else { &EXTENTS[3 - axes..] });
        let extents = suffixes.iter().map(|suffix| self.number(Scalar::USIZE, name, suffix));
        let kind = kind(extents.collect::<Result<_>>()?);
        let storage = self.add_storage(name, ty, kind)?;
        self.program.parameters.push(Parameter::Storage(storage, first));
        Ok(storage)
    }

    /// Adds a buffer. Only a shared one has a choice of `axes`.
    pub(crate) fn buffer_parameter(
        &mut self,
        name: &'static str,
        ty: Type,
        role: Role,
        axes: usize,
    ) -> Result<usize> {
        let axes = match (role, self.program.form) {
            (Role::Shared, _) => axes.max(1),
            (Role::Element { .. }, _) => 0,
            (Role::Atomic | Role::List, _) | (Role::Row, Form::Item(_)) => 1,
            (Role::Tile([1..=0xFFFF, 1..=0xFF_FFFF]), Form::Group(_)) => 2,
            _ => {
                return Err(refusal(
                    "rows are for the kernels of an `Item`, and tiles for those of a `Group`",
                ));
            }
        };
        let storage =
            self.storage_parameter(name, ty, axes, |extents| Kind::Buffer { role, extents })?;
        if role == Role::List {
            self.buffer_parameter(name, Type::Scalar(Scalar::U32), Role::Atomic, 1)?;
        }
        Ok(storage)
    }

    /// Adds an image whose channels are read or written as `channel`.
    pub(crate) fn image_parameter(
        &mut self,
        name: &'static str,
        channel: Scalar,
        axes: usize,
        is_written: bool,
    ) -> Result<usize> {
        require_types(matches!(channel, Scalar::F32 | Scalar::I32 | Scalar::U32) && axes > 0)?;
        require(
            !is_written || self.program.form == Form::Item(axes),
            "a `Pixel` is for the kernel of an `Item` with the image's axes",
        )?;
        self.storage_parameter(name, Type::Scalar(channel), axes, |extents| Kind::Image {
            is_written,
            extents,
        })
    }

    pub(crate) fn sampler_parameter(&mut self, name: &'static str) -> Result<usize> {
        self.storage_parameter(name, Type::Scalar(Scalar::U32), 0, |_| Kind::Sampler(None))
    }

    /// Adds a buffer of the kernel that the program will be a function of.
    ///
    /// # Safety
    ///
    /// In that function, `name` points to at least `len` elements of `ty`, which nothing writes to.
    pub(crate) unsafe fn foreign_buffer(&mut self, name: &str, ty: Type, len: Id) -> Result<usize> {
        require_types(self.program.form == Form::Function && self.scalar(len)? == Scalar::USIZE)?;
        self.add_storage("", ty, Kind::Foreign(name.into(), len))
    }
}
