//! The methods of atomics and of lists.

use std::sync::atomic::Ordering;

use super::control::{Branch, Label};
use super::expr::{Expr, tuple};
use super::node::{Node, wrong_kind};
use super::recording::{Handle, compute, record};
use super::value::Value;
use crate::trusted::ir::{Atomic as Op, Binary, Scalar};
use crate::{Append, Atomic, Element};

/// The one ordering that kernels have. It holds what the function names, so that rustc resolves that.
pub struct Relaxed(pub Ordering);

#[track_caller]
fn atomic(op: Op, place: Handle, values: &[Handle]) -> Expr<()> {
    record([place], |recording, [place]| {
        let Node::Place(place) = place.target() else { return Err(wrong_kind()) };
        let values = values.iter().map(|value| recording.numbers_of([*value]).map(|[id]| id));
        let values: Vec<_> = values.collect::<cl_safe::Result<_>>()?;
        recording.atomic(place, op, &values).map(Node::Scalar)
    })
}

macro_rules! updates {
    ($($name:ident $op:ident),*) => {$(
        pub fn $name(self, value: Expr<A::Number>, _: Relaxed) -> Expr<A::Number> {
            self.update(Binary::$op, value)
        }
    )*};
}

#[doc(hidden)]
impl<A: Atomic> Expr<A> {
    updates!(fetch_add Add, fetch_sub Sub, fetch_and BitAnd, fetch_or BitOr, fetch_xor BitXor, fetch_min Min, fetch_max Max);

    pub fn load(self, _: Relaxed) -> Expr<A::Number> {
        atomic(Op::Load, self.handle, &[]).retyped()
    }

    pub fn swap(self, value: Expr<A::Number>, _: Relaxed) -> Expr<A::Number> {
        atomic(Op::Swap, self.handle, &[value.handle]).retyped()
    }

    pub fn store(self, value: Expr<A::Number>, order: Relaxed) -> Expr<()> {
        _ = self.swap(value, order);
        tuple(())
    }

    pub fn compare_exchange(
        self,
        current: Expr<A::Number>,
        new: Expr<A::Number>,
        _: Relaxed,
        _: Relaxed,
    ) -> Expr<Result<A::Number, A::Number>> {
        let old = atomic(Op::CompareExchange, self.handle, &[current.handle, new.handle])
            .retyped::<A::Number>();
        let is_same = compute::<bool, 2>([old.handle, current.handle], |recording, sides| {
            let [old, current] = sides
                .map(|side| recording.bitcast(side, Scalar::unsigned(A::Number::SCALAR.size())));
            recording.compare(crate::trusted::ir::Compare::Eq, old?, current?)
        });
        tuple((is_same, old)).retyped()
    }

    fn update(self, op: Binary, value: Expr<A::Number>) -> Expr<A::Number> {
        let relaxed = || Relaxed(Ordering::Relaxed);
        match op {
            Binary::Sub if A::Number::SCALAR.is_float() => self.update(Binary::Add, -value),
            Binary::Min | Binary::Max if A::Number::SCALAR.is_float() => {
                let (label, old) = (Label::begin_loop(), self.load(relaxed()));
                let new = if op == Binary::Min { old.min(value) } else { old.max(value) };
                let branch =
                    Branch::begin(self.compare_exchange(old, new, relaxed(), relaxed()).is_ok());
                label.leave(old);
                _ = branch.end(tuple(()));
                label.end()
            }
            _ => atomic(Op::Update(op), self.handle, &[value.handle]).retyped(),
        }
    }
}

#[doc(hidden)]
impl<T: Value> Expr<Append<T>> {
    #[track_caller]
    pub fn push(self, element: Expr<T>) -> Expr<()> {
        record([self.handle, element.handle], |recording, [list, element]| {
            let place = recording.append(list.storage()?)?;
            recording.assign(&Node::Place(place), &element).map(|()| Node::unit())
        })
    }
}
