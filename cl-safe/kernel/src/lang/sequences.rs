//! Ranges and iterators, each of which is one counted loop.

use std::iter::{Copied, Enumerate, Rev, Skip, StepBy, Sum, Take, Zip};
use std::ops::{Range, RangeInclusive};
use std::rc::Rc;
use std::slice::{Iter, IterMut};

use cl_safe::Result;

use super::control::{Branch, Label};
use super::expr::{Expr, tuple};
use super::node::{Node, wrong_kind};
use super::operators::{Comparable, compare};
use super::places::assign;
use super::recording::{Handle, Recording, record};
use super::value::Value;
use crate::host::number::{Int, Primitive};
use crate::trusted::ir::{Binary, Compare, Id, Scalar};

type ItemAt = Rc<dyn Fn(&mut Recording, Id) -> Result<Node>>;

#[derive(Clone)]
pub(super) struct Sequence {
    /// The counter's start, end and step.
    pub(super) bounds: [Id; 3],
    pub(super) is_inclusive: bool,
    /// Makes the item for a value of the counter.
    pub(super) item: ItemAt,
}

impl Recording {
    /// A slice gives mutable references if it `is_mutable`. Shared ones are as good as values.
    pub(super) fn sequence_of(&mut self, node: &Node, is_mutable: bool) -> Result<Sequence> {
        let (start, end, is_inclusive, item): (_, _, _, ItemAt) = match *node.target() {
            Node::Sequence(ref sequence) => return Ok(Sequence::clone(sequence)),
            Node::Range([Some(start), Some(end)], is_inclusive) => {
                (start, end, is_inclusive, Rc::new(|_, counter| Ok(Node::Scalar(counter))))
            }
            _ => {
                let slice = self.slice_of(node)?;
                (
                    slice.start,
                    slice.end,
                    false,
                    Rc::new(move |recording, index| {
                        let element = recording.element_of(&slice.base, index)?;
                        match is_mutable {
                            true => Ok(Node::Ref(element.into())),
                            false if element.is_long() => recording.read(&element),
                            false => recording.reference(&element),
                        }
                    }),
                )
            }
        };
        let one = self
            .scalar(start)
            .and_then(|scalar| self.constant(Scalar::unsigned(scalar.size()), 1))?;
        Ok(Sequence { bounds: [start, end, one], is_inclusive, item })
    }

    /// Returns `to - from` as a `usize`, or 0 if that would be negative.
    fn distance(&mut self, from: Id, to: Id) -> Result<Id> {
        let scalar = self.scalar(from)?;
        let distance = match (scalar.is_signed(), scalar.size()) {
            (false, _) => self.binary(Binary::SaturatingSub, to, from)?,
            (true, _) => {
                let (from, to) = (self.cast(from, Scalar::I64)?, self.cast(to, Scalar::I64)?);
                self.binary(Binary::Max, to, from)
                    .and_then(|to| self.binary(Binary::Sub, to, from))?
            }
        };
        self.cast(distance, Scalar::USIZE)
    }

    /// Returns the number of a sequence's items, and a way to make the one at each position.
    fn numbered(&mut self, sequence: Sequence) -> Result<(Id, ItemAt)> {
        let [start, end, step] = sequence.bounds;
        let (scalar, step, one) =
            (self.scalar(start)?, self.cast(step, Scalar::USIZE)?, self.usize(1)?);
        let mut count = self.distance(start, end)?;
        if sequence.is_inclusive {
            let has_items = self
                .compare(Compare::Le, start, end)
                .and_then(|has_items| self.cast(has_items, Scalar::USIZE))?;
            count = self.binary(Binary::SaturatingAdd, count, has_items)?;
        }
        if self.bits(step) != Some(1) {
            let (rest, first) = (
                self.binary(Binary::SaturatingSub, count, one)?,
                self.binary(Binary::Min, count, one)?,
            );
            count = self
                .binary(Binary::Div, rest, step)
                .and_then(|more| self.binary(Binary::Add, more, first))?;
        }
        let item = move |recording: &mut Self, position| {
            let offset = recording
                .binary(Binary::Mul, position, step)
                .and_then(|offset| recording.cast(offset, scalar))?;
            recording
                .binary(Binary::Add, start, offset)
                .and_then(|counter| (sequence.item)(recording, counter))
        };
        Ok((count, Rc::new(item)))
    }

    fn counting(&mut self, start: Id, end: Id, item: ItemAt) -> Result<Sequence> {
        Ok(Sequence { bounds: [start, end, self.usize(1)?], is_inclusive: false, item })
    }

    fn adapt(&mut self, adapter: Adapter, sequence: Sequence, argument: &Node) -> Result<Sequence> {
        let zero = self.usize(0)?;
        let [start, end, step] = sequence.bounds;
        if let Adapter::StepBy = adapter {
            let (by, scalar) = (self.number_of(argument)?, self.scalar(step)?);
            self.compare(Compare::Ne, by, zero)
                .and_then(|moves| self.require_that(moves, "assertion failed: step != 0", by))?;
            let fits = scalar == Scalar::USIZE
                || self.bits(by).is_some_and(|by| by == scalar.truncate(by.into()));
            if fits && self.bits(step) == Some(1) {
                return Ok(Sequence { bounds: [start, end, self.cast(by, scalar)?], ..sequence });
            }
        }
        let (count, item) = self.numbered(sequence)?;
        match adapter {
            Adapter::StepBy => Ok(Sequence {
                bounds: [zero, count, self.number_of(argument)?],
                is_inclusive: false,
                item,
            }),
            Adapter::Skip => {
                self.number_of(argument).and_then(|skipped| self.counting(skipped, count, item))
            }
            Adapter::Take => {
                let taken = self
                    .number_of(argument)
                    .and_then(|most| self.binary(Binary::Min, count, most))?;
                self.counting(zero, taken, item)
            }
            Adapter::Enumerate => self.counting(
                zero,
                count,
                Rc::new(move |recording, position| {
                    Ok(Node::tuple([Node::Scalar(position), item(recording, position)?]))
                }),
            ),
            Adapter::Rev => {
                let last =
                    self.usize(1).and_then(|one| self.binary(Binary::SaturatingSub, count, one))?;
                self.counting(
                    zero,
                    count,
                    Rc::new(move |recording, position| {
                        recording
                            .binary(Binary::Sub, last, position)
                            .and_then(|position| item(recording, position))
                    }),
                )
            }
            Adapter::Zip { is_mutable } => {
                let (other_count, other) = self
                    .sequence_of(argument, is_mutable)
                    .and_then(|other| self.numbered(other))?;
                let count = self.binary(Binary::Min, count, other_count)?;
                self.counting(
                    zero,
                    count,
                    Rc::new(move |recording, position| {
                        Ok(Node::tuple([item(recording, position)?, other(recording, position)?]))
                    }),
                )
            }
        }
    }
}

#[derive(Clone, Copy)]
enum Adapter {
    StepBy,
    Skip,
    Take,
    Enumerate,
    Rev,
    Zip { is_mutable: bool },
}

#[track_caller]
fn adapt(adapter: Adapter, items: Handle, argument: Handle) -> Expr<()> {
    record([items, argument], |recording, [items, argument]| {
        let sequence = recording.sequence_of(&items, false)?;
        Ok(Node::Sequence(recording.adapt(adapter, sequence, &argument)?.into()))
    })
}

/// The closure only makes rustc find the type of the range.
#[track_caller]
pub fn range<T: Int, R>(
    start: Option<Expr<T>>,
    end: Option<Expr<T>>,
    is_inclusive: bool,
    _: fn([T; 2]) -> R,
) -> Expr<R> {
    record([], |recording, []| {
        let [start, end] = [start, end].map(|bound| {
            bound.map(|bound| recording.numbers_of([bound.handle]).map(|[id]| id)).transpose()
        });
        Ok(Node::Range([start?, end?], is_inclusive))
    })
}

/// What `for` can loop over.
#[diagnostic::on_unimplemented(
    message = "a kernel cannot loop over `{Self}`",
    note = "use a range with two ends, a slice or an array"
)]
pub trait Iterable: IntoIterator {
    const IS_MUTABLE: bool = false;
}

/// An iterator that a kernel has.
pub trait Counted: Iterator {}

macro_rules! iterators {
    ($([$($generics:tt)*] $ty:ty;)*) => {$(
        impl<$($generics)*> Counted for $ty where Self: Iterator {}
        impl<$($generics)*> Iterable for $ty where Self: Iterator {}
    )*};
}

iterators! {
    [T] Range<T>; [T] RangeInclusive<T>; [T] Iter<'_, T>; [T] IterMut<'_, T>; [I] StepBy<I>; [I] Skip<I>;
    [I] Take<I>; [I] Enumerate<I>; [I] Rev<I>; [I] Copied<I>; [I, J] Zip<I, J>; [T, const N: usize] std::array::IntoIter<T, N>;
}

impl<T> Iterable for &[T] {}
impl<T, const N: usize> Iterable for [T; N] {}
impl<T, const N: usize> Iterable for &[T; N] {}

impl<T> Iterable for &mut [T] {
    const IS_MUTABLE: bool = true;
}

impl<T, const N: usize> Iterable for &mut [T; N] {
    const IS_MUTABLE: bool = true;
}

fn iterate(items: Handle, is_mutable: bool) -> Expr<()> {
    record([items], |recording, [items]| {
        Ok(Node::Sequence(recording.sequence_of(&items, is_mutable)?.into()))
    })
}

#[doc(hidden)]
impl<T> Expr<[T]> {
    pub fn iter<'a>(self) -> Expr<Iter<'a, T>> {
        iterate(self.handle, false).retyped()
    }

    pub fn iter_mut<'a>(self) -> Expr<IterMut<'a, T>> {
        iterate(self.handle, true).retyped()
    }
}

#[doc(hidden)]
impl<I: Counted> Expr<I> {
    #[track_caller]
    pub fn step_by(self, step: Expr<usize>) -> Expr<StepBy<I>> {
        adapt(Adapter::StepBy, self.handle, step.handle).retyped()
    }

    pub fn skip(self, count: Expr<usize>) -> Expr<Skip<I>> {
        adapt(Adapter::Skip, self.handle, count.handle).retyped()
    }

    pub fn take(self, count: Expr<usize>) -> Expr<Take<I>> {
        adapt(Adapter::Take, self.handle, count.handle).retyped()
    }

    pub fn enumerate(self) -> Expr<Enumerate<I>> {
        adapt(Adapter::Enumerate, self.handle, self.handle).retyped()
    }

    pub fn rev(self) -> Expr<Rev<I>> {
        adapt(Adapter::Rev, self.handle, self.handle).retyped()
    }

    pub fn zip<J: Iterable>(self, other: Expr<J>) -> Expr<Zip<I, J::IntoIter>> {
        adapt(Adapter::Zip { is_mutable: J::IS_MUTABLE }, self.handle, other.handle).retyped()
    }

    pub fn copied(self) -> Expr<Copied<I>> {
        self.retyped()
    }

    pub fn map<U, F: FnMut(Expr<I::Item>) -> Expr<U>>(self, function: F) -> Mapped<I, F> {
        Mapped(self, function)
    }

    pub fn fold<A: Value>(
        self,
        start: Expr<A>,
        mut combine: impl FnMut(Expr<A>, Expr<I::Item>) -> Expr<A>,
    ) -> Expr<A> {
        let total = start.__let("total", true);
        let (label, item) = Label::begin_for(self.retyped::<Range<usize>>());
        _ = assign(combine(total.__read(), item.retyped()), total);
        _ = label.end();
        total.__read()
    }

    pub fn sum<S: Primitive + Sum<I::Item>>(self) -> Expr<S> {
        self.map(|item| item).sum()
    }

    pub fn any(self, mut condition: impl FnMut(Expr<I::Item>) -> Expr<bool>) -> Expr<bool> {
        let found = Label::begin_block();
        _ = self.fold(tuple(()), |unit, item| {
            let branch = Branch::begin(condition(item));
            found.leave(Expr::literal(true));
            branch.end(unit)
        });
        found.end_with(Expr::literal(false))
    }

    pub fn all(self, mut condition: impl FnMut(Expr<I::Item>) -> Expr<bool>) -> Expr<bool> {
        !self.any(|item| !condition(item))
    }

    pub fn contains<T: Comparable>(self, value: Expr<&T>) -> Expr<bool>
    where
        I: std::ops::RangeBounds<T>,
    {
        let bound = |index: usize| {
            record::<&T, 1>([self.handle], |_, [range]| match range.target() {
                Node::Range(bounds, _) => bounds[index].map(Node::Scalar).ok_or_else(wrong_kind),
                _ => Err(wrong_kind()),
            })
        };
        let is_inclusive = super::recording::with(|recording| {
            Ok(matches!(recording.node_of(self.handle)?.target(), Node::Range(_, true)))
        });
        compare(Compare::Ge, value, bound(0))
            & compare(
                if is_inclusive == Some(true) { Compare::Le } else { Compare::Lt },
                value,
                bound(1),
            )
    }
}

/// What `map` returns. It holds a closure, so it is no expression, and can only be summed or folded.
pub struct Mapped<I, F>(Expr<I>, F);

impl<I: Counted, U, F: FnMut(Expr<I::Item>) -> Expr<U>> Mapped<I, F> {
    pub fn fold<A: Value>(
        mut self,
        start: Expr<A>,
        mut combine: impl FnMut(Expr<A>, Expr<U>) -> Expr<A>,
    ) -> Expr<A> {
        self.0.fold(start, |total, item| combine(total, self.1(item)))
    }

    pub fn sum<S: Primitive + Sum<U>>(self) -> Expr<S> {
        self.fold(Expr::literal(S::from_float(-0.0)), |total, item| total + item.retyped::<S>())
    }
}
