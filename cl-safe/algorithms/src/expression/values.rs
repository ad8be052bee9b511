//! One expression or a tuple of them, and the buffers and numbers that correspond to it.

use cl_safe::bytemuck::{bytes_of, bytes_of_mut};
use cl_safe::{Buffer, Queue, Result, View, ViewMut};

use super::column::{Column, Data, Field};
use super::{Expr, Scalar, Word};

/// What an algorithm computes for each element: an [`Expr`] of any [`Data`], or a tuple of 2 to 8
/// of those.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not an expression that a buffer can hold, or a tuple of those",
    note = "`Expr::from` makes an expression of a plain number, and a `bool` or a `usize` needs a cast"
)]
pub trait Values: Copy + Sealed + 'static {
    /// The same on the host: `T`, or a tuple.
    type Host: Copy;
    /// A buffer for each expression: `Buffer<T>`, or a tuple of buffers.
    type Buffers: Columns;

    /// Returns the type of each number.
    #[doc(hidden)]
    fn scalars() -> Result<Vec<Scalar>>;

    #[doc(hidden)]
    fn words(self) -> Vec<Word>;

    /// Takes its numbers from the start of `words`.
    #[doc(hidden)]
    fn take_words(words: &mut &[Word]) -> Self;

    #[doc(hidden)]
    fn from_words(mut words: &[Word]) -> Self {
        Self::take_words(&mut words)
    }

    /// Returns the bits of each number.
    #[doc(hidden)]
    fn bits(host: Self::Host) -> Result<Vec<u64>>;

    #[doc(hidden)]
    fn take_bits(bits: &mut dyn Iterator<Item = u64>) -> Result<Self::Host>;
}

pub trait Sealed {}

/// Combines each number of `a` with the same one of `b`.
pub(crate) fn pairwise<V: Values>(a: V, b: V, combine: impl Fn(Word, Word) -> Word) -> V {
    let pairs = a.words().into_iter().zip(b.words());
    V::from_words(&Vec::from_iter(pairs.map(|(a, b)| combine(a, b))))
}

/// Buffers of one length, which an algorithm creates for its results.
pub trait Columns: Sized {
    fn allocate(queue: &Queue, len: usize) -> Result<Self>;

    fn columns(&self) -> Vec<Column<'_>>;

    fn columns_mut(&mut self) -> Vec<Column<'_>>;

    /// Returns the bytes of the first buffer.
    fn first_bytes(&mut self) -> Result<ViewMut<'_, u8>>;

    /// Keeps only the first `len` elements.
    fn shortened(self, queue: &Queue, len: usize) -> Result<Self>;
}

/// Returns the bytes of a `u64` that a number of this type takes.
fn low_bytes(scalar: Scalar) -> std::ops::Range<usize> {
    if cfg!(target_endian = "little") { 0..scalar.size() } else { 8 - scalar.size()..8 }
}

impl<T: Data> Sealed for Expr<T> {}
impl<T: Data> Values for Expr<T> {
    type Host = T;
    type Buffers = Buffer<T>;

    fn scalars() -> Result<Vec<Scalar>> {
        Ok(Field::all_of::<T>(0)?.iter().map(|field| field.scalar).collect())
    }

    fn words(self) -> Vec<Word> {
        Word::split(self)
    }

    fn take_words(words: &mut &[Word]) -> Self {
        let count = Word::layout::<T>().map_or(0, |numbers| numbers.len());
        Word::join(words.split_off(..count).unwrap_or_default())
    }

    fn bits(host: T) -> Result<Vec<u64>> {
        let bits = |field: Field| {
            let mut bits = [0; 8];
            bits[low_bytes(field.scalar)].copy_from_slice(&bytes_of(&host)[field.bytes()]);
            u64::from_ne_bytes(bits)
        };
        Ok(Field::all_of::<T>(0)?.into_iter().map(bits).collect())
    }

    fn take_bits(bits: &mut dyn Iterator<Item = u64>) -> Result<T> {
        let mut host = T::zeroed();
        for (field, bits) in Field::all_of::<T>(0)?.into_iter().zip(bits) {
            let bytes = &bits.to_ne_bytes()[low_bytes(field.scalar)];
            bytes_of_mut(&mut host)[field.bytes()].copy_from_slice(bytes);
        }
        Ok(host)
    }
}

impl<T: Data> Columns for Buffer<T> {
    fn allocate(queue: &Queue, len: usize) -> Result<Self> {
        queue.recycled(len)
    }

    fn columns(&self) -> Vec<Column<'_>> {
        vec![View::from(self).into()]
    }

    fn columns_mut(&mut self) -> Vec<Column<'_>> {
        vec![ViewMut::from(self).into()]
    }

    fn first_bytes(&mut self) -> Result<ViewMut<'_, u8>> {
        ViewMut::from(self).into_bytes()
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
        impl<$($member: Data),*> Sealed for ($(Expr<$member>,)*) {}
        impl<$($member: Data),*> Values for ($(Expr<$member>,)*) {
            type Host = ($($member,)*);
            type Buffers = ($(Buffer<$member>,)*);

            fn scalars() -> Result<Vec<Scalar>> {
                Ok([$(Expr::<$member>::scalars()?),*].concat())
            }

            fn words(self) -> Vec<Word> {
                [$(self.$index.words()),*].concat()
            }

            fn take_words(words: &mut &[Word]) -> Self {
                ($(Expr::<$member>::take_words(words),)*)
            }

            fn bits(host: Self::Host) -> Result<Vec<u64>> {
                Ok([$(Expr::<$member>::bits(host.$index)?),*].concat())
            }

            fn take_bits(bits: &mut dyn Iterator<Item = u64>) -> Result<Self::Host> {
                Ok(($(Expr::<$member>::take_bits(bits)?,)*))
            }
        }

        impl<$($member: Data),*> Columns for ($(Buffer<$member>,)*) {
            fn allocate(queue: &Queue, len: usize) -> Result<Self> {
                Ok(($(Buffer::<$member>::allocate(queue, len)?,)*))
            }

            fn columns(&self) -> Vec<Column<'_>> {
                [$(self.$index.columns()),*].concat()
            }

            fn columns_mut(&mut self) -> Vec<Column<'_>> {
                [$(self.$index.columns_mut()),*].concat()
            }

            fn first_bytes(&mut self) -> Result<ViewMut<'_, u8>> {
                self.0.first_bytes()
            }

            fn shortened(self, queue: &Queue, len: usize) -> Result<Self> {
                Ok(($(self.$index.shortened(queue, len)?,)*))
            }
        }
    };
}

for_tuples!(tuple);
