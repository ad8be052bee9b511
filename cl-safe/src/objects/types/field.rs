//! Tells `derive(KernelType)` how OpenCL C aligns a field.

use std::marker::PhantomData;
use std::ops::Deref;

use bytemuck::Pod;

use super::{KernelType, Member};

/// A field of the type `F`, which is a [`KernelType`] or any nesting of arrays of one.
///
/// A trait cannot say that, because `[f32; 4]` is both and its two impls would overlap. Method
/// lookup can: it dereferences an array's `Field` to its element's until one has `element`.
#[doc(hidden)]
pub struct Field<F>(PhantomData<F>);

impl<F: KernelType> Field<F> {
    /// The type that remains when the arrays are taken away.
    pub fn element(&self) -> PhantomData<F> {
        PhantomData
    }
}

impl<F, const N: usize> Deref for Field<[F; N]> {
    type Target = Field<F>;

    fn deref(&self) -> &Field<F> {
        &Field(PhantomData)
    }
}

impl<F> Field<F> {
    /// Takes `|whole: &Struct| &whole.field`, for its type alone. The derive cannot write that
    /// type down, because it may mention the struct's parameters.
    pub const fn of<S>(_: fn(&S) -> &F) -> Self {
        Self(PhantomData)
    }

    /// Like [`of`](Self::of), for a field that may not be aligned. A generated `Pod` rests on the bound.
    pub const fn of_copy<S>(_: fn(S) -> F) -> Self
    where
        F: Pod,
    {
        Self(PhantomData)
    }

    /// Describes it. `lengths` are those of the arrays that its declaration shows.
    #[inline]
    pub fn member<E: KernelType>(
        &self,
        _: fn(Self) -> PhantomData<E>,
        name: &'static str,
        offset: usize,
        lengths: &[usize],
    ) -> Member {
        Member::new::<E>(name, offset, lengths).of_size(self.size())
    }

    /// Its size in bytes.
    pub const fn size(&self) -> usize {
        size_of::<F>()
    }

    /// Takes `|field| field.element()`, for its type alone. The derive's `Pod` rests on the bound.
    pub const fn alignment<E: KernelType>(&self, _: fn(Self) -> PhantomData<E>) -> usize
    where
        F: Pod,
    {
        assert!(self.size() > 0, "OpenCL C has no empty arrays");
        assert!(self.size().is_multiple_of(E::ALIGN), "OpenCL C puts a gap after a field");
        E::ALIGN
    }
}
