//! One expression or a tuple of them, and the buffers and numbers that correspond to it.

use cl_safe::{Arg, Buffer, Queue, Result};

use super::Expr;
use super::trace::Node;
use super::types::{Kind, Number};

/// What an algorithm computes for each element: an [`Expr`] of a [`Number`], or a tuple of 2 to 8
/// of those.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not an expression of a number, or a tuple of those",
    note = "`Expr::from` makes an expression of a plain number, and `cast` makes a number of a `bool`"
)]
pub trait Values: Copy + Sealed {
    /// The same on the host: `T`, or a tuple of numbers.
    type Host: Copy;
    /// A buffer for each expression: `Buffer<T>`, or a tuple of buffers.
    type Buffers: Columns;

    #[doc(hidden)]
    const KINDS: &'static [Kind];

    #[doc(hidden)]
    fn nodes(self) -> Vec<Node>;

    /// There is a node for each of `KINDS`.
    #[doc(hidden)]
    fn from_nodes(nodes: &[Node], _: Private) -> Self;

    #[doc(hidden)]
    fn captured(host: Self::Host) -> Self;

    /// There is a word for each of `KINDS`.
    #[doc(hidden)]
    fn from_words(words: &[u64], _: Private) -> Self::Host;
}

pub trait Sealed {}

/// Keeps other crates from giving a node a type that it does not have.
pub struct Private(());
pub(crate) const PRIVATE: Private = Private(());

/// Buffers of one length, which an algorithm creates for its results.
pub trait Columns: Sized {
    fn allocate(queue: &Queue, len: usize) -> Result<Self>;

    fn arguments(&mut self) -> Vec<Arg<'_>>;

    /// Keeps only the first `len` elements.
    fn shortened(self, queue: &Queue, len: usize) -> Result<Self>;
}

impl<T: Number> Sealed for Expr<T> {}
impl<T: Number> Values for Expr<T> {
    type Host = T;
    type Buffers = Buffer<T>;
    const KINDS: &'static [Kind] = &[T::KIND];

    fn nodes(self) -> Vec<Node> {
        vec![self.node]
    }

    fn from_nodes(nodes: &[Node], _: Private) -> Self {
        Self::new(nodes[0])
    }

    fn captured(host: T) -> Self {
        host.into()
    }

    fn from_words(words: &[u64], _: Private) -> T {
        T::from_word(words[0])
    }
}

impl<T: Number> Columns for Buffer<T> {
    fn allocate(queue: &Queue, len: usize) -> Result<Self> {
        queue.recycled(len)
    }

    fn arguments(&mut self) -> Vec<Arg<'_>> {
        vec![self.into()]
    }

    fn shortened(mut self, queue: &Queue, len: usize) -> Result<Self> {
        // A small result should not keep much memory, but a copy is worth its time only then.
        if len < self.len() / 8 && self.len() * size_of::<T>() > 1 << 20 {
            let mut copy = Self::allocate(queue, len)?;
            queue.copy(self.slice(..len)?, &mut copy)?;
            return Ok(copy);
        }
        self.truncate(len);
        Ok(self)
    }
}

/// Calls `implement` with the members of each tuple of 2 to 8.
macro_rules! for_tuples {
    ($implement:ident) => {
        $implement!(A 0, B 1);
        $implement!(A 0, B 1, C 2);
        $implement!(A 0, B 1, C 2, D 3);
        $implement!(A 0, B 1, C 2, D 3, E 4);
        $implement!(A 0, B 1, C 2, D 3, E 4, F 5);
        $implement!(A 0, B 1, C 2, D 3, E 4, F 5, G 6);
        $implement!(A 0, B 1, C 2, D 3, E 4, F 5, G 6, H 7);
    };
}
pub(crate) use for_tuples;

macro_rules! tuple {
    ($($member:ident $index:tt),*) => {
        impl<$($member: Number),*> Sealed for ($(Expr<$member>,)*) {}
        impl<$($member: Number),*> Values for ($(Expr<$member>,)*) {
            type Host = ($($member,)*);
            type Buffers = ($(Buffer<$member>,)*);
            const KINDS: &'static [Kind] = &[$($member::KIND),*];

            fn nodes(self) -> Vec<Node> {
                vec![$(self.$index.node),*]
            }

            fn from_nodes(nodes: &[Node], _: Private) -> Self {
                ($(Expr::new(nodes[$index]),)*)
            }

            fn captured(host: Self::Host) -> Self {
                ($(host.$index.into(),)*)
            }

            fn from_words(words: &[u64], _: Private) -> Self::Host {
                ($($member::from_word(words[$index]),)*)
            }
        }

        impl<$($member: Number),*> Columns for ($(Buffer<$member>,)*) {
            fn allocate(queue: &Queue, len: usize) -> Result<Self> {
                Ok(($(Buffer::<$member>::allocate(queue, len)?,)*))
            }

            fn arguments(&mut self) -> Vec<Arg<'_>> {
                vec![$((&mut self.$index).into()),*]
            }

            fn shortened(self, queue: &Queue, len: usize) -> Result<Self> {
                Ok(($(self.$index.shortened(queue, len)?,)*))
            }
        }
    };
}

for_tuples!(tuple);
