//! Variables, references, fields and assignments.

use cl_safe::types::{Component, Vector};

use super::expr::Expr;
use super::node::{Node, wrong_kind};
use super::recording::{Handle, Recording, record};
use super::value::Value;
use crate::trusted::ir::Type;

type Step = fn(&mut Recording, &Node) -> cl_safe::Result<Node>;

/// The methods below are compiled for each of a user's types, so they all share this.
#[track_caller]
fn apply(handle: Handle, step: Step) -> Handle {
    record::<(), 1>([handle], |recording, [node]| step(recording, &node)).handle
}

#[track_caller]
fn bind(handle: Handle, name: &'static str, is_mutable: bool) -> Handle {
    record::<(), 1>([handle], |recording, [node]| recording.bind(name, is_mutable, &node)).handle
}

#[track_caller]
fn field(handle: Handle, name: &'static str) -> Handle {
    record::<(), 1>([handle], |recording, [node]| recording.part_of(&node, node.field(name)?))
        .handle
}

impl Node {
    pub(super) fn field(&self, name: &str) -> cl_safe::Result<usize> {
        let named = match self.target().ty() {
            Some(Type::Struct(record)) => record.members.iter().position(|member| member.0 == name),
            _ => name.parse().ok(),
        };
        named.ok_or_else(|| {
            cl_safe::Error::invalid_input(format!("a kernel cannot reach the field `{name}`"))
        })
    }
}

impl Recording {
    pub(super) fn bind(
        &mut self,
        name: &'static str,
        is_mutable: bool,
        node: &Node,
    ) -> cl_safe::Result<Node> {
        if is_mutable { self.mutable(name, node, true) } else { self.named(name, node) }
    }

    /// Nothing changes a value while it is borrowed, so the reference can be that value.
    pub(super) fn reference(&mut self, node: &Node) -> cl_safe::Result<Node> {
        let is_atomic = matches!(node, Node::Place(place) if place.is_atomic());
        if is_atomic || node.is_long() {
            Ok(Node::Ref(node.clone().into()))
        } else {
            self.read(node)
        }
    }
}

/// A type that `*` works on.
#[diagnostic::on_unimplemented(
    message = "a kernel cannot dereference `{Self}`",
    note = "only references and vectors can be"
)]
pub trait Pointer {
    type Target: ?Sized;
}

impl<T: ?Sized> Pointer for &T {
    type Target = T;
}

impl<T: ?Sized> Pointer for &mut T {
    type Target = T;
}

impl<T: Component<N>, const N: usize> Pointer for Vector<T, N> {
    type Target = [T; N];
}

#[doc(hidden)]
impl<T: ?Sized> Expr<T> {
    #[track_caller]
    pub fn __read(self) -> Self {
        Self::new(apply(self.handle, Recording::read))
    }

    /// Reads a number or an `Option` now, before the arguments of its method can change it.
    #[track_caller]
    pub fn __receiver(self) -> Self {
        Self::new(apply(self.handle, |recording, node| match node.target() {
            Node::Place(place) if matches!(place.ty(), Type::Scalar(_)) && !place.is_atomic() => {
                recording.value_of(node)
            }
            Node::Tuple(_) => recording.value_of(node),
            other if matches!(other.ty(), Some(Type::Struct(_))) => recording.value_of(node),
            _ => Ok(node.clone()),
        }))
    }

    #[track_caller]
    pub fn __let(self, name: &'static str, is_mutable: bool) -> Self {
        Self::new(bind(self.handle, name, is_mutable))
    }

    #[track_caller]
    pub fn __deref(self) -> Expr<T::Target>
    where
        T: Pointer,
    {
        Expr::new(apply(self.handle, |_, node| {
            Ok(if let Node::Ref(target) = node { Node::clone(target) } else { node.clone() })
        }))
    }

    #[track_caller]
    pub fn __ref<'a>(self) -> Expr<&'a T> {
        Expr::new(apply(self.handle, Recording::reference))
    }

    #[track_caller]
    pub fn __ref_mut<'a>(self) -> Expr<&'a mut T> {
        Expr::new(apply(self.handle, |recording, node| {
            Ok(Node::Ref(recording.mutable("", node, false)?.into()))
        }))
    }

    /// The closure is never called. It only makes rustc find the field's type.
    #[track_caller]
    pub fn __field<F>(self, name: &'static str, _: fn(&T) -> &F) -> Expr<F> {
        Expr::new(field(self.handle, name))
    }

    /// Returns the same struct with another value in one field.
    #[track_caller]
    pub fn __with<F>(self, name: &'static str, _: fn(&T) -> &F, value: Expr<F>) -> Self {
        with_field(self.handle, name, value.handle).retyped()
    }
}

#[track_caller]
fn with_field(whole: Handle, name: &'static str, value: Handle) -> Expr<()> {
    record([whole, value], |_, [whole, value]| {
        let Node::Parts(ty, parts, _) = &whole else { return Err(wrong_kind()) };
        let mut parts = parts.to_vec();
        *parts.get_mut(whole.field(name)?).ok_or_else(wrong_kind)? = value;
        Ok(Node::Parts(ty.clone(), parts.into(), None))
    })
}

/// Returns a value of zeros. The closure only makes rustc find its type.
#[track_caller]
pub fn blank<T: Value>(_: fn(&T)) -> Expr<T> {
    let ty = T::ty();
    record([], |recording, []| recording.zeros(&ty?))
}

/// Declares a variable that is assigned later.
#[track_caller]
pub fn variable<T: Value>(name: &'static str) -> Expr<T> {
    let ty = T::ty();
    record([], |recording, []| recording.new_variable(name, &ty?, false))
}

/// The value comes first because Rust evaluates it first.
#[track_caller]
pub fn assign<T: Value>(value: Expr<T>, target: Expr<T>) -> Expr<()> {
    store(value.handle, target.handle)
}

#[track_caller]
pub(super) fn store(value: Handle, target: Handle) -> Expr<()> {
    record([value, target], |recording, [value, target]| {
        recording.assign(&target, &value).map(|()| Node::unit())
    })
}

#[track_caller]
pub fn swap<T: Value>(first: Expr<&mut T>, second: Expr<&mut T>) -> Expr<()> {
    let (first, second) = (first.__deref(), second.__deref());
    let kept = first.__read();
    _ = assign(second.__read(), first);
    assign(kept, second)
}

/// A type that Rust turns into `To` by itself.
#[diagnostic::on_unimplemented(message = "a kernel cannot pass `{Self}` as `{To}`")]
pub trait Coerce<To> {}

impl<T> Coerce<T> for T {}
impl<T: ?Sized> Coerce<&T> for &mut T {}
impl<T, const N: usize> Coerce<&[T]> for &[T; N] {}
impl<T, const N: usize> Coerce<&[T]> for &mut [T; N] {}
impl<T, const N: usize> Coerce<&mut [T]> for &mut [T; N] {}

pub fn pass<From: Coerce<To>, To>(argument: Expr<From>) -> Expr<To> {
    argument.retyped()
}
