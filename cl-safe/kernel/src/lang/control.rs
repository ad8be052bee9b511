//! Branches, loops, calls and failures.
//!
//! A twin has no closures for these. It calls a method before and after each block, and Rust's order
//! of evaluation puts the block's own calls between them.

use std::marker::PhantomData;

use cl_safe::Result;

use super::expr::Expr;
use super::iterators::Iterable;
use super::node::Node;
use super::places::blank;
use super::recording::{Handle, record, with};
use super::value::Value;
use crate::trusted::ir::{Binary, Cause, Id, Scalar, Type, refusal};

/// Calls are inlined, so only recursion goes deeper than this.
const DEEPEST_CALLS: usize = 32;

/// An open block, and the variable for its value.
#[derive(Clone, Copy)]
struct Block(Id, Handle);

enum Kind {
    If(Handle),
    Loop,
    Plain,
}

impl Block {
    const FAILED: Self = Self(0, Handle::Stray);

    #[track_caller]
    fn begin(kind: Kind, ty: Result<Type>) -> Self {
        let begun = with(|recording| {
            let result = recording.new_variable("", &ty?, false)?;
            let block = match kind {
                Kind::If(condition) => {
                    let [condition] = recording.numbers_of([condition])?;
                    if recording.depth == 0 {
                        recording.count_as_used(&Node::Scalar(condition))?;
                    }
                    recording.begin_if(condition, false)
                }
                Kind::Loop => recording.begin_loop(),
                Kind::Plain => recording.begin_block(),
            };
            Ok(Self(block?, recording.handle_of(result)))
        });
        begun.unwrap_or(Self::FAILED)
    }

    /// Sets the block's value, if one is given, and then takes `step`.
    #[track_caller]
    fn set(
        self,
        value: Option<Handle>,
        step: fn(&mut super::recording::Recording, Id) -> Result<()>,
    ) {
        with(|recording| {
            if let Some(value) = value {
                let [result, value] = recording.nodes_of([self.1, value])?;
                if recording.depth == 0 {
                    recording.count_as_used(&value)?;
                }
                recording.assign(&result, &value)?;
            }
            step(recording, self.0)
        });
    }

    #[track_caller]
    fn end(self, value: Option<Handle>) -> Expr<()> {
        self.set(value, |recording, block| recording.end(block));
        Expr::<()>::new(self.1).__read()
    }
}

/// An `if` whose value is a `T`.
pub struct Branch<T>(Block, PhantomData<T>);

impl<T: Value> Branch<T> {
    #[track_caller]
    pub fn begin(condition: Expr<bool>) -> Self {
        Self(Block::begin(Kind::If(condition.handle), T::ty()), PhantomData)
    }

    #[track_caller]
    pub fn then(self, value: Expr<T>) -> Self {
        self.0.set(Some(value.handle), |recording, block| recording.begin_else(block));
        self
    }

    #[track_caller]
    pub fn end(self, value: Expr<T>) -> Expr<T> {
        self.0.end(Some(value.handle)).retyped()
    }
}

/// Records `left && right()` if `is_and`, and else `left || right()`.
#[track_caller]
pub fn and(is_and: bool, left: Expr<bool>, right: &mut dyn FnMut() -> Expr<bool>) -> Expr<bool> {
    let block = Block::begin(Kind::If(if is_and { left } else { !left }.handle), bool::ty());
    let right = right().handle;
    record([left.handle, right, block.1], |recording, [left, mut right, result]| {
        if !recording.end_by_hoisting(block.0)? {
            recording.assign(&result, &right)?;
            recording.end(block.0)?;
            right = result;
        }
        // Using the left side again lets the proof learn from it.
        recording.arithmetic(if is_and { Binary::BitAnd } else { Binary::BitOr }, &left, &right)
    })
}

/// A loop or a block that `break` or `return` can leave with a `T`.
pub struct Label<T>(Block, PhantomData<T>);

impl<T> Copy for Label<T> {}

impl<T> Clone for Label<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T: Value> Label<T> {
    #[track_caller]
    pub fn begin_loop() -> Self {
        Self(Block::begin(Kind::Loop, T::ty()), PhantomData)
    }

    #[track_caller]
    pub fn begin_block() -> Self {
        Self(Block::begin(Kind::Plain, T::ty()), PhantomData)
    }

    #[track_caller]
    pub fn leave(self, value: Expr<T>) {
        self.0.set(Some(value.handle), |recording, block| recording.jump(block, false));
    }

    #[track_caller]
    pub fn next_round(self) {
        self.0.set(None, |recording, block| recording.jump(block, true));
    }

    #[track_caller]
    pub fn end(self) -> Expr<T> {
        self.0.end(None).retyped()
    }

    #[track_caller]
    pub fn end_with(self, value: Expr<T>) -> Expr<T> {
        self.0.end(Some(value.handle)).retyped()
    }
}

impl Label<()> {
    /// Opens a loop over `items`, and returns the item of each round.
    #[track_caller]
    pub fn begin_for<I: Iterable>(items: Expr<I>) -> (Self, Expr<I::Item>) {
        let (block, item) = begin_for(items.handle, I::IS_MUTABLE);
        (Self(block, PhantomData), Expr::new(item))
    }
}

#[track_caller]
fn begin_for(items: Handle, is_mutable: bool) -> (Block, Handle) {
    let begun = with(|recording| {
        let sequence =
            recording.node_of(items).and_then(|items| recording.sequence_of(&items, is_mutable))?;
        let counter = recording.begin_for(sequence.bounds, sequence.is_inclusive)?;
        let item = (sequence.item)(recording, counter)?;
        Ok((Block(counter, recording.handle_of(Node::unit())), recording.handle_of(item)))
    });
    begun.unwrap_or((Block::FAILED, Handle::Stray))
}

/// The inlining of one call.
pub struct Call(());

impl Call {
    /// Returns the call, or else what the twin returns at once. That ends a recursion.
    #[track_caller]
    pub fn enter<T>() -> Result<Self, Expr<T>> {
        let entered = with(|recording| {
            recording.depth += 1;
            if recording.depth > DEEPEST_CALLS {
                Err(refusal("a function calls itself; write a loop instead"))
            } else {
                Ok(Self(()))
            }
        });
        entered.ok_or(Expr::new(Handle::Stray))
    }

    pub fn leave<T>(self, result: Expr<T>) -> Expr<T> {
        with(|recording| {
            recording.depth = recording.depth.saturating_sub(1);
            Ok(())
        });
        result
    }
}

#[track_caller]
pub fn check(holds: Expr<bool>, message: &'static str) -> Expr<()> {
    record([holds.handle], |recording, [holds]| {
        let (holds, zero) = (recording.number_of(&holds)?, recording.constant(Scalar::U32, 0)?);
        recording.check(holds, Cause::Message(message), [zero; 2]).map(|()| Node::unit())
    })
}

#[track_caller]
pub fn fail(message: &'static str) {
    _ = check(Expr::literal(false), message);
}

/// Stands for the value of code that never ends normally.
#[track_caller]
pub fn never<T: Value>() -> Expr<T> {
    blank(|_| ())
}
