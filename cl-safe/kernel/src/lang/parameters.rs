//! Declares a kernel's parameters, and answers what its `Item` is asked.

use cl_safe::{KernelType, Result};

use super::expr::{Expr, array};
use super::node::Node;
use super::recording::{self, Recording, compute, record, with};
use super::slices::{Base, is_vector};
use super::value::Value;
use crate::trusted::ir::{Form, Program, Role, Type};
use crate::{Append, Atomic, Channel, Element, Grid, Group, Image, Item, Pixel, Sampler, Tile};

/// Compilers need minutes for many more.
const MOST_OPERATIONS: usize = 100_000;

/// Runs the function that `#[kernel]` has written to declare the parameters and call the twin.
pub(crate) fn record_kernel(body: fn()) -> Result<Program> {
    let recorded = recording::run(MOST_OPERATIONS, &mut || {
        body();
        with(Recording::store_results);
        Ok(())
    });
    recorded?.0.finish()
}

/// The name of a parameter. Each method declares one kind, and the attribute picks it by the type.
pub struct Parameter(pub &'static str);

impl Parameter {
    #[track_caller]
    fn buffer<T: ?Sized>(self, ty: Result<Type>, role: Role, axes: usize) -> Expr<T> {
        record([], |recording, []| recording.declare_buffer(self.0, ty?, role, axes))
    }

    #[track_caller]
    pub fn item<const D: usize>(self) -> Expr<Item<D>> {
        record([], |recording, []| recording.begin_kernel(Form::Item(D)).map(|()| Node::Marker))
    }

    #[track_caller]
    pub fn group<const R: usize, const C: usize>(self) -> Expr<Group<R, C>> {
        record([], |recording, []| {
            recording.begin_kernel(Form::Group([R, C])).map(|()| Node::Marker)
        })
    }

    #[track_caller]
    pub fn value<T: Value>(self) -> Expr<T> {
        let ty = T::ty();
        record([], |recording, []| {
            let ty = ty?;
            recording
                .value_parameter(self.0, &ty)
                .and_then(|numbers| recording.unflatten(&ty, &numbers))
        })
    }

    #[track_caller]
    pub fn element<'a, T: Value + KernelType>(self) -> Expr<&'a T> {
        self.buffer(T::ty(), Role::Element { is_written: false }, 0)
    }

    #[track_caller]
    pub fn element_mut<'a, T: Value + KernelType>(self) -> Expr<&'a mut T> {
        self.buffer(T::ty(), Role::Element { is_written: true }, 0)
    }

    #[track_caller]
    pub fn slice<'a, T: Value + KernelType>(self) -> Expr<&'a [T]> {
        self.buffer(T::ty(), Role::Shared, 0)
    }

    #[track_caller]
    pub fn grid<'a, T: Value + KernelType, const D: usize>(self) -> Expr<&'a Grid<T, D>> {
        self.buffer(T::ty(), Role::Shared, D)
    }

    #[track_caller]
    pub fn row<'a, T: Value + KernelType>(self) -> Expr<&'a mut [T]> {
        self.buffer(T::ty(), Role::Row, 0)
    }

    #[track_caller]
    pub fn tile<'a, T: Value + KernelType, const R: usize, const C: usize>(
        self,
    ) -> Expr<Tile<'a, T, R, C>> {
        let group = with(|recording| recording.group()).unwrap_or_default();
        self.buffer(T::ty(), Role::Tile(if R == 0 { group } else { [R, C] }), 0)
    }

    #[track_caller]
    pub fn atomics<'a, A: Atomic>(self) -> Expr<&'a [A]> {
        self.buffer(A::Number::ty(), Role::Atomic, 0)
    }

    #[track_caller]
    pub fn list<'a, T: Value + KernelType>(self) -> Expr<&'a Append<T>> {
        self.buffer(T::ty(), Role::List, 0)
    }

    #[track_caller]
    pub fn image<'a, C: Channel, const D: usize>(self) -> Expr<&'a Image<C, D>> {
        record([], |recording, []| {
            recording.image_parameter(self.0, C::SCALAR, D, false).map(Node::Memory)
        })
    }

    #[track_caller]
    pub fn pixel<'a, C: Channel>(self) -> Expr<&'a mut Pixel<C>> {
        record([], |recording, []| {
            let axes = recording.program().position.len();
            recording.image_parameter(self.0, <C as Element>::SCALAR, axes, true).map(Node::Memory)
        })
    }

    #[track_caller]
    pub fn sampler(self) -> Expr<Sampler> {
        record([], |recording, []| recording.sampler_parameter(self.0).map(Node::Memory))
    }
}

/// An array that stands for a vector in cl-safe moves as one here too.
pub(super) fn as_element(ty: Type) -> Type {
    match &ty {
        Type::Array(element, len) if is_vector(element, *len) => {
            element.scalars().first().map_or(ty.clone(), |lane| Type::Vector(lane.0, *len))
        }
        _ => ty,
    }
}

impl Recording {
    /// A shared buffer with no `axes` is a slice.
    fn declare_buffer(
        &mut self,
        name: &'static str,
        ty: Type,
        role: Role,
        axes: usize,
    ) -> Result<Node> {
        let ty = as_element(ty);
        let storage = self.buffer_parameter(name, ty.clone(), role, axes)?;
        Ok(match role {
            Role::Shared | Role::Row if axes == 0 => {
                Node::Slice(self.whole(Base::Buffer(storage))?)
            }
            Role::Atomic => Node::Slice(self.whole(Base::Atomics(storage))?),
            Role::Element { is_written } => {
                let mut element = Node::Place(self.own_element(storage)?.0);
                if is_written && self.is_for_group() {
                    element =
                        self.read(&element).and_then(|value| self.mutable(name, &value, true))?;
                    self.results.push((storage, element.clone()));
                }
                Node::Ref(element.into())
            }
            _ => Node::Memory(storage),
        })
    }

    /// Has each group's first work item store the elements that belong to the group.
    fn store_results(&mut self) -> Result<()> {
        for (storage, variable) in std::mem::take(&mut self.results) {
            let (value, phase) = (self.read(&variable)?, self.begin_phase()?);
            let (place, guard) = self.own_element(storage)?;
            self.assign(&Node::Place(place), &value)?;
            guard.into_iter().chain([phase]).try_for_each(|block| self.end(block))?;
        }
        Ok(())
    }
}

/// Returns the position of the work item or the group along an axis, of which x is the first.
pub(super) fn position(axis: usize) -> Expr<usize> {
    compute([], |recording, []| {
        recording.program().position.get(axis).copied().map_or_else(|| recording.usize(0), Ok)
    })
}

pub(super) fn size(axis: usize) -> Expr<usize> {
    compute([], |recording, []| recording.launch_size(axis))
}

pub(super) fn index() -> Expr<usize> {
    compute([], |recording, []| recording.linear_position())
}

#[doc(hidden)]
impl<const D: usize> Expr<Item<D>> {
    pub fn index(self) -> Expr<usize> {
        index()
    }

    pub fn count(self) -> Expr<usize> {
        (1..D).fold(size(0), |count, axis| count * size(axis))
    }

    pub fn position(self) -> Expr<[usize; D]> {
        array(std::array::from_fn(|axis| position(D - 1 - axis)))
    }

    pub fn shape(self) -> Expr<[usize; D]> {
        array(std::array::from_fn(|axis| size(D - 1 - axis)))
    }

    pub fn column(self) -> Expr<usize> {
        position(0)
    }

    pub fn row(self) -> Expr<usize> {
        position(1)
    }

    pub fn layer(self) -> Expr<usize> {
        position(2)
    }
}
