//! Indexing, and the methods of slices, arrays and grids.

use std::ops::Index;

use cl_safe::Result;

use super::expr::{Expr, array};
use super::node::{Node, wrong_kind};
use super::places::swap;
use super::recording::{Handle, Recording, record};
use super::value::Value;
use crate::trusted::ir::{Binary, Cause, Compare, Id, Place, Scalar, Type};
use crate::{Grid, Local};

/// The elements of `base` from `start` up to `end`.
#[derive(Clone)]
pub(super) struct Slice {
    pub(super) base: Base,
    pub(super) start: Id,
    pub(super) end: Id,
}

#[derive(Clone)]
pub(super) enum Base {
    Buffer(usize),
    Atomics(usize),
    Array(Place),
}

impl Recording {
    pub(super) fn whole(&mut self, base: Base) -> Result<Slice> {
        let end = match &base {
            Base::Buffer(storage) | Base::Atomics(storage) => {
                self.extents(*storage)?.last().copied().ok_or_else(wrong_kind)?
            }
            Base::Array(place) => self.usize(place.ty().parts())?,
        };
        Ok(Slice { base, start: self.usize(0)?, end })
    }

    pub(super) fn slice_of(&mut self, node: &Node) -> Result<Slice> {
        match node.target() {
            Node::Slice(slice) => Ok(slice.clone()),
            array => self.in_memory("", array).and_then(|place| self.whole(Base::Array(place))),
        }
    }

    fn len_of(&mut self, node: &Node) -> Result<Id> {
        match node.target() {
            // The end is never before the start, but the proof does not know that.
            Node::Slice(slice) if self.bits(slice.start) != Some(0) => {
                self.binary(Binary::SaturatingSub, slice.end, slice.start)
            }
            Node::Slice(slice) => Ok(slice.end),
            array => self.usize(array.len()),
        }
    }

    /// Returns an element of the base, whatever the slice's own bounds are.
    pub(super) fn element_of(&mut self, base: &Base, index: Id) -> Result<Node> {
        Ok(Node::Place(match base {
            Base::Buffer(storage) => self.element(*storage, &[index], 1)?,
            Base::Atomics(storage) => self.atomic_element(*storage, index)?,
            Base::Array(place) => self.index(place, index)?,
        }))
    }

    fn at(&mut self, whole: &Node, index: &Node) -> Result<Node> {
        match (whole.target(), index) {
            (Node::Memory(storage), _) => self
                .flatten(index)
                .and_then(|position| self.element(*storage, &position, 1))
                .map(Node::Place),
            (_, &Node::Range(bounds, is_inclusive)) => {
                self.subslice(whole, bounds, is_inclusive).map(Node::Slice)
            }
            (target, _) => {
                let index = self.number_of(index)?;
                if let Some(fixed) = self.bits(index).filter(|fixed| *fixed < target.len() as u64) {
                    // One load of a whole vector serves all its lanes.
                    let is_fixed_vector = matches!(target, Node::Place(place) if matches!(place.ty(), Type::Vector(..)) && self.is_immutable(place));
                    let whole = if is_fixed_vector { self.read(target)? } else { target.clone() };
                    return self.part_of(&whole, fixed as usize);
                }
                let slice = self.slice_of(target)?;
                let len = self.len_of(&Node::Slice(slice.clone()))?;
                // For a whole base, the builder's check is the same, and the proof drops one of the two.
                self.check_index(index, len)?;
                let index = self.binary(Binary::Add, slice.start, index)?;
                self.element_of(&slice.base, index)
            }
        }
    }

    fn subslice(
        &mut self,
        whole: &Node,
        [start, end]: [Option<Id>; 2],
        is_inclusive: bool,
    ) -> Result<Slice> {
        let (slice, len, one) = (self.slice_of(whole)?, self.len_of(whole)?, self.usize(1)?);
        let (start, mut end) = (start.map_or_else(|| self.usize(0), Ok)?, end.unwrap_or(len));
        let fits = self.compare(if is_inclusive { Compare::Lt } else { Compare::Le }, end, len)?;
        self.check(fits, Cause::Index, [end, len])?;
        if is_inclusive {
            end = self.binary(Binary::Add, end, one)?;
        }
        let is_ordered = self.compare(Compare::Le, start, end)?;
        self.check(is_ordered, Cause::Order, [start, end])?;
        let [start, end] = [start, end].map(|bound| self.binary(Binary::Add, slice.start, bound));
        Ok(Slice { start: start?, end: end?, ..slice })
    }

    /// Returns whether the first number of each pair is below the second.
    pub(super) fn are_below(&mut self, pairs: impl IntoIterator<Item = [Id; 2]>) -> Result<Id> {
        pairs.into_iter().try_fold(self.constant(Scalar::Bool, 1)?, |all, [number, limit]| {
            let is_below = self.compare(Compare::Lt, number, limit)?;
            self.binary(Binary::BitAnd, all, is_below)
        })
    }

    fn is_inside(&mut self, whole: &Node, position: &[Id]) -> Result<Id> {
        let extents = match whole.target() {
            Node::Memory(storage) => self.extents(*storage)?.to_vec(),
            _ => vec![self.len_of(whole)?],
        };
        self.are_below(position.iter().zip(extents).map(|(at, extent)| [*at, extent]))
    }

    /// Returns whether `index` is inside `whole`, and the element there or else `outside`.
    pub(super) fn get(
        &mut self,
        whole: &Node,
        index: &Node,
        ty: &Type,
        outside: &Node,
    ) -> Result<(Id, Node)> {
        let is_inside =
            self.flatten(index).and_then(|position| self.is_inside(whole, &position))?;
        Ok((
            is_inside,
            self.guarded(is_inside, ty, outside, |recording| recording.at(whole, index))?,
        ))
    }

    /// Returns `len` elements of a row. With no value for those `outside`, they are a failure.
    fn run(
        &mut self,
        whole: &Node,
        position: &Node,
        ty: &Type,
        outside: Option<&Node>,
    ) -> Result<Node> {
        let (storage, position, len) = (whole.storage()?, self.flatten(position)?, ty.parts());
        let element = ty.part(0).ok_or_else(wrong_kind)?;
        let moved = |recording: &mut Self, step: usize| {
            let (mut position, step) = (position.clone(), recording.usize(step)?);
            let last = position.last_mut().ok_or_else(wrong_kind)?;
            *last = recording.binary(Binary::Add, *last, step)?;
            Result::<_>::Ok(position)
        };
        let one_by_one = |recording: &mut Self| {
            let elements = (0..len).map(|step| {
                let position =
                    Node::Tuple(moved(recording, step)?.into_iter().map(Node::Scalar).collect());
                match outside {
                    Some(outside) => Ok(recording.get(whole, &position, &element, outside)?.1),
                    None => recording.at(whole, &position).and_then(|place| recording.read(&place)),
                }
            });
            Result::Ok(Node::Parts(ty.clone(), elements.collect::<Result<_>>()?, None))
        };
        if !is_vector(&element, len) {
            return one_by_one(self);
        }
        let at_once = |recording: &mut Self| {
            let lanes =
                recording.element(storage, &position, len).and_then(|run| recording.load(&run))?;
            recording.unflatten(ty, &lanes)
        };
        if outside.is_none() {
            return at_once(self);
        }
        let (last, result) = (moved(self, len - 1)?, self.new_variable("", ty, false)?);
        let ends = [self.is_inside(whole, &position)?, self.is_inside(whole, &last)?];
        let is_whole = self.binary(Binary::BitAnd, ends[0], ends[1])?;
        let guard = self.begin_if(is_whole, true)?;
        at_once(self).and_then(|lanes| self.assign(&result, &lanes))?;
        self.begin_else(guard)?;
        one_by_one(self).and_then(|elements| self.assign(&result, &elements))?;
        self.end(guard)?;
        self.read(&result)
    }
}

/// Whether `len` such elements can move as one vector.
pub(super) fn is_vector(element: &Type, len: usize) -> bool {
    matches!((element, len), (Type::Scalar(scalar), 2 | 4 | 8 | 16) if *scalar != Scalar::Bool)
}

/// A type that `[]` works on.
#[diagnostic::on_unimplemented(message = "a kernel cannot index `{Self}`")]
pub trait Indexed {}

impl<T> Indexed for [T] {}
impl<T, const D: usize> Indexed for Grid<T, D> {}
impl<T, const R: usize, const C: usize> Indexed for Local<T, R, C> {}

#[doc(hidden)]
impl<W: Indexed + ?Sized> Expr<W> {
    #[track_caller]
    pub fn __at<I>(self, index: Expr<I>) -> Expr<W::Output>
    where
        W: Index<I>,
    {
        at(self.handle, index.handle).retyped()
    }
}

#[track_caller]
fn at(whole: Handle, index: Handle) -> Expr<()> {
    record([whole, index], |recording, [whole, index]| recording.at(&whole, &index))
}

#[track_caller]
fn get(whole: Handle, index: Handle, ty: Result<Type>) -> Expr<()> {
    record([whole, index], |recording, [whole, index]| {
        let ty = ty?;
        let zeros = recording.zeros(&ty)?;
        recording
            .get(&whole, &index, &ty, &zeros)
            .map(|(is_inside, value)| Node::tuple([Node::Scalar(is_inside), value]))
    })
}

#[doc(hidden)]
impl<T> Expr<[T]> {
    pub fn len(self) -> Expr<usize> {
        record([self.handle], |recording, [slice]| recording.len_of(&slice).map(Node::Scalar))
    }

    pub fn is_empty(self) -> Expr<bool> {
        self.len().eq(Expr::of(0))
    }
}

#[doc(hidden)]
impl<T: Value> Expr<[T]> {
    pub fn get<'a>(self, index: Expr<usize>) -> Expr<Option<&'a T>> {
        get(self.handle, index.handle, T::ty()).retyped()
    }

    pub fn first<'a>(self) -> Expr<Option<&'a T>> {
        self.get(Expr::of(0))
    }

    pub fn last<'a>(self) -> Expr<Option<&'a T>> {
        self.get(self.len() - Expr::of(1))
    }

    #[track_caller]
    pub fn swap(self, first: Expr<usize>, second: Expr<usize>) -> Expr<()> {
        swap(self.__at(first).__ref_mut(), self.__at(second).__ref_mut())
    }

    pub fn fill(self, value: Expr<T>) -> Expr<()> {
        let (label, element) = super::control::Label::begin_for(self.iter_mut());
        _ = super::places::assign(value, element.__deref());
        label.end()
    }
}

#[doc(hidden)]
impl<T: Value, const N: usize> Expr<[T; N]> {
    pub fn map<U: Value>(self, mut function: impl FnMut(Expr<T>) -> Expr<U>) -> Expr<[U; N]> {
        let elements = self.__read();
        array(std::array::from_fn(|index| function(elements.member::<T>(index).__read())))
    }

    pub fn from_fn(mut function: impl FnMut(Expr<usize>) -> Expr<T>) -> Self {
        array(std::array::from_fn(|index| function(Expr::literal(index))))
    }
}

/// Returns the extent that is `back` places before the last, or 1.
pub(super) fn extent(whole: Handle, back: usize) -> Expr<usize> {
    record([whole], |recording, [whole]| {
        let found = recording.extents(whole.storage()?)?.into_iter().nth_back(back);
        found.map_or_else(|| recording.usize(1), Ok).map(Node::Scalar)
    })
}

#[doc(hidden)]
impl<T: Value, const D: usize> Expr<Grid<T, D>> {
    pub fn shape(self) -> Expr<[usize; D]> {
        array(std::array::from_fn(|axis| extent(self.handle, D - 1 - axis)))
    }

    pub fn columns(self) -> Expr<usize> {
        extent(self.handle, 0)
    }

    pub fn rows(self) -> Expr<usize> {
        extent(self.handle, 1)
    }

    pub fn get(self, position: Expr<[usize; D]>) -> Expr<Option<T>> {
        get(self.handle, position.handle, T::ty()).retyped()
    }

    pub fn run<const N: usize>(self, position: Expr<[usize; D]>, outside: Expr<T>) -> Expr<[T; N]> {
        let ty = <[T; N]>::ty();
        record(
            [self.handle, position.handle, outside.handle],
            |recording, [grid, position, outside]| {
                recording.run(&grid, &position, &ty?, Some(&outside))
            },
        )
    }
}

#[doc(hidden)]
impl<T: Value, const R: usize, const C: usize> Expr<Local<T, R, C>> {
    #[track_caller]
    pub fn run<const N: usize>(self, position: Expr<[usize; 2]>) -> Expr<[T; N]> {
        let ty = <[T; N]>::ty();
        record([self.handle, position.handle], |recording, [local, position]| {
            recording.run(&local, &position, &ty?, None)
        })
    }
}
