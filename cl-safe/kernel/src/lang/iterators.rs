//! The methods of ranges and iterators.

use std::iter::{Copied, Enumerate, Rev, Skip, StepBy, Sum, Take, Zip};
use std::ops::{Range, RangeInclusive};
use std::slice::{Iter, IterMut};

use super::control::{Branch, Label};
use super::expr::{Expr, tuple};
use super::node::{Node, wrong_kind};
use super::operators::{Comparable, compare};
use super::places::assign;
use super::recording::{Handle, record};
use super::sequences::Adapter;
use super::value::Value;
use crate::host::number::{Int, Primitive};
use crate::trusted::ir::Compare;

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
