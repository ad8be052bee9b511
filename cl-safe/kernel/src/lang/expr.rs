//! The values that a twin, or the closure of an algorithm, computes with.

use std::fmt;
use std::marker::PhantomData;
use std::ops::Deref;

use cl_safe::types::Vector;

use super::node::{Node, is_long_array, wrong_kind};
use super::recording::{Handle, record};
use super::value::{Value, for_tuples};
use crate::Element;
use crate::trusted::ir::Type;
use crate::trusted::launch::Bytes;

#[doc = include_str!("expr.md")]
#[must_use]
#[repr(transparent)]
pub struct Expr<T: ?Sized> {
    pub(super) handle: Handle,
    /// The recording belongs to one thread.
    value: PhantomData<*const T>,
}

impl<T: ?Sized> Copy for Expr<T> {}

impl<T: ?Sized> Clone for Expr<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T: ?Sized> fmt::Debug for Expr<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Expr<{}>", std::any::type_name::<T>())
    }
}

impl<T: ?Sized> Expr<T> {
    pub(super) fn new(handle: Handle) -> Self {
        Self { handle, value: PhantomData }
    }

    /// Returns the same node under another type.
    pub(super) fn retyped<U: ?Sized>(self) -> Expr<U> {
        Expr::new(self.handle)
    }

    pub(super) fn member<U>(self, index: usize) -> Expr<U> {
        record([self.handle], |recording, [node]| recording.part_of(&node, index))
    }
}

/// Lets a twin find methods through references, arrays and vectors, as its function does.
macro_rules! dereferences {
    ($([$($generics:tt)*] $from:ty => $to:ty;)*) => {$(
        #[doc(hidden)]
        impl<$($generics)*> Deref for Expr<$from> {
            type Target = Expr<$to>;

            fn deref(&self) -> &Expr<$to> {
                // SAFETY: every `Expr` is transparent over a `Handle`, and has no other invariant.
                unsafe { &*std::ptr::from_ref(self).cast() }
            }
        }
    )*};
}

dereferences! {
    [T: ?Sized] &T => T;
    [T: ?Sized] &mut T => T;
    [T, const N: usize] [T; N] => [T];
    [T: cl_safe::types::Component<N>, const N: usize] Vector<T, N> => [T; N];
}

/// An [`Expr<T>`], or a plain `T`.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be an operand of this expression",
    note = "both sides need the same type; `cast` converts an expression, and `as` a plain number",
    note = "a `usize` needs `as u64`, and tuples need `select_tuple`"
)]
pub trait Operand<T>: Into<Expr<T>> + Sealed {}

pub trait Sealed {}

impl<T: Element> Sealed for T {}
impl<T: Element> Operand<T> for T {}
impl<T> Sealed for Expr<T> {}
impl<T> Operand<T> for Expr<T> {}

impl<T: Element> From<T> for Expr<T> {
    fn from(value: T) -> Self {
        Self::new(Handle::Captured(T::SCALAR, value.to_word()))
    }
}

impl<T: Element> Expr<T> {
    /// Returns a number that is written into the source, where the compiler can make use of it.
    #[doc(hidden)]
    pub fn literal(value: T) -> Self {
        Self::new(Handle::Literal(T::SCALAR, value.to_word()))
    }
}

/// Records a value that is known on the host.
#[track_caller]
pub fn constant<T: Value>(value: T) -> Expr<T> {
    let mut bytes = Bytes::new();
    value.push_bytes(&mut bytes);
    from_bytes(T::ty(), &bytes, false).retyped()
}

#[track_caller]
pub(super) fn from_bytes(ty: cl_safe::Result<Type>, bytes: &[u8], is_captured: bool) -> Expr<()> {
    record([], |recording, []| {
        let ty = ty?;
        let bits = ty.scalars().into_iter().map(|(scalar, at)| scalar.read(bytes.get(at..)?));
        let bits: Vec<_> = bits.collect::<Option<_>>().ok_or_else(wrong_kind)?;
        if is_long_array(&ty) && !is_captured {
            return recording.table("table", ty, bits.into()).map(Node::Place);
        }
        let mut bits = bits.into_iter();
        recording.assemble(&ty, &mut |recording, scalar| match bits.next().unwrap_or(0) {
            bits if is_captured => recording.capture(scalar, bits),
            bits => recording.constant(scalar, bits),
        })
    })
}

#[track_caller]
pub fn array<T: Value, const N: usize>(elements: [Expr<T>; N]) -> Expr<[T; N]> {
    gather(Some(<[T; N]>::ty()), &elements.map(|element| element.handle)).retyped()
}

/// `length` only has the type of the array.
#[track_caller]
pub fn repeat<T: Value, const N: usize>(element: Expr<T>, _length: [(); N]) -> Expr<[T; N]> {
    let ty = <[T; N]>::ty();
    record([element.handle], |recording, [element]| {
        Ok(Node::Repeat(ty?, recording.value_of(&element)?.into()))
    })
}

/// Makes a value of `ty` from its parts, or with no type, a tuple.
#[track_caller]
fn gather(ty: Option<cl_safe::Result<Type>>, parts: &[Handle]) -> Expr<()> {
    record([], |recording, []| {
        let parts =
            parts.iter().map(|part| recording.node_of(*part)).collect::<cl_safe::Result<_>>()?;
        Ok(match ty {
            Some(ty) => Node::Parts(ty?, parts, None),
            None => Node::Tuple(parts),
        })
    })
}

/// An expression, or a tuple or an array of them, which can become one expression.
pub trait Pack {
    type Value;

    fn pack(self) -> Expr<Self::Value>;
}

pub fn tuple<P: Pack>(members: P) -> Expr<P::Value> {
    members.pack()
}

impl<T> Pack for Expr<T> {
    type Value = T;

    fn pack(self) -> Self {
        self
    }
}

impl Pack for () {
    type Value = ();

    fn pack(self) -> Expr<()> {
        gather(None, &[])
    }
}

impl<P: Pack<Value: Value>, const N: usize> Pack for [P; N] {
    type Value = [P::Value; N];

    fn pack(self) -> Expr<Self::Value> {
        array(self.map(P::pack))
    }
}

macro_rules! tuples {
    ($(($($member:ident $index:tt),*))*) => {$(
        impl<$($member: Pack),*> Pack for ($($member,)*) {
            type Value = ($($member::Value,)*);

            fn pack(self) -> Expr<Self::Value> {
                gather(None, &[$(self.$index.pack().handle),*]).retyped()
            }
        }
    )*};
}

for_tuples!(tuples);

#[doc(hidden)]
impl<T: cl_safe::types::Component<N> + Value, const N: usize> Expr<Vector<T, N>> {
    pub fn __new(lanes: Expr<[T; N]>) -> Self {
        super::operators::convert_to(<Vector<T, N> as Value>::ty(), lanes.handle).retyped()
    }

    pub fn from_array(lanes: Expr<[T; N]>) -> Self {
        Self::__new(lanes)
    }

    pub fn splat(lane: Expr<T>) -> Self {
        Self::__new(array([lane; N]))
    }

    pub fn dot(self, other: Self) -> Expr<T> {
        use crate::trusted::ir::Binary::{Add, Mul};
        record([self.handle, other.handle], |recording, [left, right]| {
            let products = recording.arithmetic(Mul, &left, &right)?;
            (1..N).try_fold(recording.part_of(&products, 0)?, |sum, lane| {
                let product = recording.part_of(&products, lane)?;
                recording.arithmetic(Add, &sum, &product)
            })
        })
    }
}
