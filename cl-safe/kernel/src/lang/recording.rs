//! The program that this thread is recording.
//!
//! An [`Expr`] is `Copy` and has no lifetime, so it cannot point to the recording. The recording
//! belongs to the thread instead, and a handle says which recording has made it.

use std::cell::RefCell;
use std::mem::ManuallyDrop;
use std::ops::{Deref, DerefMut};
use std::panic::Location;
use std::sync::atomic::{AtomicU64, Ordering};

use cl_safe::{Error, Result};

use super::embed::{Captures, Deferred};
use super::expr::Expr;
use super::node::Node;
use crate::trusted::ir::{Builder, Cause, Form, Id, Op, Scalar, USUAL_LEN, refusal};

thread_local! {
    /// It is `None` between calls. With no destructor, it can still be used while a thread ends.
    static RECORDING: ManuallyDrop<RefCell<Option<Recording>>> = const { ManuallyDrop::new(RefCell::new(None)) };
}

#[derive(Clone, Copy, Debug)]
pub(super) enum Handle {
    Node {
        recording: u64,
        index: usize,
    },
    /// The bits of a number that an embedded function gets as an argument.
    Captured(Scalar, u64),
    /// The bits of a number that is written into the source.
    Literal(Scalar, u64),
    /// The result of an operation outside any recording, or after an error.
    Stray,
}

pub(super) struct Recording {
    id: u64,
    builder: Builder,
    nodes: Vec<Node>,
    /// After an error, nothing more is recorded.
    error: Option<Error>,
    /// The number of calls that are being inlined.
    pub(super) depth: usize,
    pub(super) captures: Captures,
    pub(super) deferred: Vec<Deferred>,
    /// Each buffer of which a group has an element, and the variable that stands for that.
    pub(super) results: Vec<(usize, Node)>,
}

impl Deref for Recording {
    type Target = Builder;

    fn deref(&self) -> &Builder {
        &self.builder
    }
}

impl DerefMut for Recording {
    fn deref_mut(&mut self) -> &mut Builder {
        &mut self.builder
    }
}

/// Puts back the recording that was active, also if a closure panics.
struct Outer(Option<Recording>);

impl Drop for Outer {
    fn drop(&mut self) {
        RECORDING.with(|active| active.replace(self.0.take()));
    }
}

fn stray() -> Error {
    refusal("an expression or a table was used outside the closure that it belongs to")
}

/// Runs `body` with a new recording, and returns its builder and what it has captured.
pub(super) fn run(
    most_instructions: usize,
    body: &mut dyn FnMut() -> Result<()>,
) -> Result<(Builder, Captures)> {
    static NEXT_ID: AtomicU64 = AtomicU64::new(0);
    let (id, builder) = (NEXT_ID.fetch_add(1, Ordering::Relaxed), Builder::new(most_instructions));
    let nodes = Vec::with_capacity(USUAL_LEN);
    let (error, depth, captures, deferred, results) = Default::default();
    let new = Recording { id, builder, nodes, error, depth, captures, deferred, results };
    let _outer = Outer(RECORDING.with(|active| active.replace(Some(new))));
    body()?;
    let Recording { builder, error, captures, .. } =
        RECORDING.with(|active| active.take()).ok_or_else(stray)?;
    error.map_or(Ok((builder, captures)), Err)
}

/// Runs `step` on the active recording, unless there is none or it has failed. No code of a user's
/// may run in `step`.
#[track_caller]
pub(super) fn with<R>(step: impl FnOnce(&mut Recording) -> Result<R>) -> Option<R> {
    let (mut step, mut result) = (Some(step), None);
    with_erased(&mut |recording| {
        step.take().map(|step| step(recording)).transpose().map(|value| result = value)
    });
    result
}

/// This is not generic, which keeps the code for each of a user's types short.
#[track_caller]
fn with_erased(step: &mut dyn FnMut(&mut Recording) -> Result<()>) {
    let location = Location::caller();
    RECORDING.with(|active| {
        if let Some(recording) =
            active.borrow_mut().as_mut().filter(|recording| recording.error.is_none())
        {
            recording.location = location;
            let error = step(recording).err();
            recording.error = error.map(|error| match recording.program().form {
                Form::Function => error,
                _ => Error::invalid_input(format!("at {location}, {error}")),
            });
        }
    });
}

/// Records an operation on the nodes of `inputs`.
#[track_caller]
pub(super) fn record<T: ?Sized, const N: usize>(
    inputs: [Handle; N],
    step: impl FnOnce(&mut Recording, [Node; N]) -> Result<Node>,
) -> Expr<T> {
    let handle = with(|recording| {
        let nodes = recording.nodes_of(inputs)?;
        step(recording, nodes).map(|node| recording.handle_of(node))
    });
    Expr::new(handle.unwrap_or(Handle::Stray))
}

/// Records an operation on numbers.
#[track_caller]
pub(super) fn compute<T, const N: usize>(
    inputs: [Handle; N],
    step: impl FnOnce(&mut Recording, [Id; N]) -> Result<Id>,
) -> Expr<T> {
    record([], |recording, []| {
        recording.numbers_of(inputs).and_then(|ids| step(recording, ids)).map(Node::Scalar)
    })
}

impl Recording {
    pub(super) fn node_of(&mut self, handle: Handle) -> Result<Node> {
        match handle {
            Handle::Node { recording, index } if recording == self.id => {
                self.nodes.get(index).cloned().ok_or_else(stray)
            }
            Handle::Captured(scalar, bits) => self.capture(scalar, bits).map(Node::Scalar),
            Handle::Literal(scalar, bits) => self.constant(scalar, bits).map(Node::Scalar),
            _ => Err(stray()),
        }
    }

    pub(super) fn nodes_of<const N: usize>(&mut self, handles: [Handle; N]) -> Result<[Node; N]> {
        let mut nodes = [const { Node::Marker }; N];
        for (node, handle) in nodes.iter_mut().zip(handles) {
            *node = self.node_of(handle)?;
        }
        Ok(nodes)
    }

    pub(super) fn numbers_of<const N: usize>(&mut self, handles: [Handle; N]) -> Result<[Id; N]> {
        let mut ids = [0; N];
        for (id, handle) in ids.iter_mut().zip(handles) {
            *id = self.node_of(handle).and_then(|node| self.number_of(&node))?;
        }
        Ok(ids)
    }

    pub(super) fn handle_of(&mut self, node: Node) -> Handle {
        self.nodes.push(node);
        Handle::Node { recording: self.id, index: self.nodes.len() - 1 }
    }

    pub(super) fn capture(&mut self, scalar: Scalar, bits: u64) -> Result<Id> {
        if self.program().form != Form::Function {
            return self.constant(scalar, bits);
        }
        self.captures.numbers.push(bits);
        self.number(scalar, "", "")
    }

    /// Returns the bits of a constant or of a captured number.
    pub(super) fn known(&self, id: Id) -> Option<u64> {
        match self.program().instructions[id].op {
            Op::Constant(bits) => Some(bits),
            Op::Number(index) => self.captures.numbers.get(index).copied(),
            _ => None,
        }
    }

    /// Makes it a failure to compute `result` unless `holds`. In a closure of expressions, which has
    /// no branches, it is one only if the result is used.
    pub(super) fn require(
        &mut self,
        holds: Id,
        cause: Cause,
        numbers: [Id; 2],
        result: Id,
    ) -> Result<Id> {
        if self.depth > 0 || self.program().form != Form::Function {
            self.check(holds, cause, numbers)?;
        } else {
            self.deferred.push(Deferred { result, holds, cause, numbers, location: self.location });
        }
        Ok(result)
    }

    /// Like [`require`](Self::require), for what panics with a fixed message.
    pub(super) fn require_that(
        &mut self,
        holds: Id,
        message: &'static str,
        result: Id,
    ) -> Result<Id> {
        let zero = self.constant(Scalar::U32, 0)?;
        self.require(holds, Cause::Message(message), [zero; 2], result)
    }
}
