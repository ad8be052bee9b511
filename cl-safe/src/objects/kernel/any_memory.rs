//! Arguments that take any kind of buffer or any format of image.

use std::ffi::c_void;

use super::argument::BoundArgument;
use crate::objects::image::{Image, Shape};
use crate::objects::memory::{Buffer, Memory, Storage, SubBuffer, View, ViewMut};
use crate::objects::types::{KernelType, Layout};

/// Elements of `T` that a kernel may read: a [`Buffer`] in any storage, a [`SubBuffer`], a slice,
/// or [`Null`]. With [`c_void`] for `T`, they may be of any type. An `Option` of any of these, or of
/// a reference to one, is a null pointer when it is `None`.
///
/// `&dyn Input<T>` is the argument for a pointer that is `const` or `constant`.
#[diagnostic::on_unimplemented(message = "`{Self}` is not a buffer or a slice of `{T}`")]
pub trait Input<T>: Sealed + Reads<T> {}

/// Like [`Input`], for elements that a kernel may write. The argument is `&mut dyn Output<T>`.
#[diagnostic::on_unimplemented(message = "`{Self}` is not a buffer or a mutable slice of `{T}`")]
pub trait Output<T>: Input<T> + Writes<T> {}

/// An [`Image`] of the shape `S`, whatever its pixels are.
pub trait AnyImage<S>: Sealed + HasShape<S> {}

/// A null pointer, for a kernel that can do without one of its buffers.
#[derive(Clone, Copy, Debug)]
pub struct Null;

pub trait Sealed {
    /// `writes` is true only if the caller has `self` through `&mut`.
    fn bound(&self, writes: bool, _: Private) -> BoundArgument<'_>;
}

// Without these, another crate could implement the traits above for a `T` of its own.
pub trait Reads<T> {}
pub trait Writes<T> {}
pub trait HasShape<S> {}

/// Keeps other crates from calling [`Sealed::bound`], which `dyn Input` would let them reach.
pub struct Private(pub(super) ());

/// What a pointer can point to: a [`KernelType`], or `void`.
pub trait Pointee: 'static {
    const NAME: &'static str;
    const SIZE: usize;
    const LAYOUT: Option<fn() -> Layout>;
}

impl<T: KernelType> Pointee for T {
    const NAME: &'static str = T::NAME;
    const SIZE: usize = size_of::<T>();
    const LAYOUT: Option<fn() -> Layout> = Some(T::layout);
}

impl Pointee for c_void {
    const NAME: &'static str = "";
    const SIZE: usize = 1;
    const LAYOUT: Option<fn() -> Layout> = None;
}

macro_rules! elements {
    ($([$($generics:tt)*] $ty:ty: $($access:ident)+, |$this:ident| $view:expr;)*) => {$(
        impl<$($generics)*> Sealed for $ty {
            #[inline(always)]
            fn bound(&self, writes: bool, _: Private) -> BoundArgument<'_> {
                let $this = self;
                BoundArgument::view($view, writes)
            }
        }
        elements!([$($generics)*] $ty: $($access)+);
    )*};
    ([$($generics:tt)*] $ty:ty: $access:ident $($others:ident)*) => {
        impl<$($generics)*> $access<T> for $ty {}
        impl<$($generics)*> $access<c_void> for $ty {}
        elements!([$($generics)*] $ty: $($others)*);
    };
    ([$($generics:tt)*] $ty:ty:) => {};
}

elements! {
    [T: KernelType, S: Storage] Buffer<T, S>: Input Reads Output Writes,
        |buffer| View::from(buffer).untyped;
    [T: KernelType] SubBuffer<'_, T>: Input Reads Output Writes, |part| View::from(part).untyped;
    [T: KernelType] View<'_, T>: Input Reads, |view| view.untyped;
    [T: KernelType] ViewMut<'_, T>: Input Reads Output Writes, |view| view.untyped;
}

impl<T> Input<T> for Null {}
impl<T> Reads<T> for Null {}
impl<T> Output<T> for Null {}
impl<T> Writes<T> for Null {}
impl Sealed for Null {
    #[inline(always)]
    fn bound(&self, _: bool, _: Private) -> BoundArgument<'_> {
        BoundArgument::NULL
    }
}

impl<T, B: Input<T>> Input<T> for Option<B> {}
impl<T, B: Input<T>> Reads<T> for Option<B> {}
impl<T, B: Output<T>> Output<T> for Option<B> {}
impl<T, B: Output<T>> Writes<T> for Option<B> {}

// References are here for the sake of `Option<&B>` and `Option<&mut B>`.
impl<T, B: Input<T> + ?Sized> Input<T> for &B {}
impl<T, B: Input<T> + ?Sized> Reads<T> for &B {}
impl<T, B: Input<T> + ?Sized> Input<T> for &mut B {}
impl<T, B: Input<T> + ?Sized> Reads<T> for &mut B {}
impl<T, B: Output<T> + ?Sized> Output<T> for &mut B {}
impl<T, B: Output<T> + ?Sized> Writes<T> for &mut B {}

impl<B: Sealed> Sealed for Option<B> {
    #[inline(always)]
    fn bound(&self, writes: bool, private: Private) -> BoundArgument<'_> {
        self.as_ref().map_or(BoundArgument::NULL, |memory| memory.bound(writes, private))
    }
}

impl<B: Sealed + ?Sized> Sealed for &B {
    #[inline(always)]
    fn bound(&self, writes: bool, private: Private) -> BoundArgument<'_> {
        B::bound(self, writes, private)
    }
}

impl<B: Sealed + ?Sized> Sealed for &mut B {
    #[inline(always)]
    fn bound(&self, writes: bool, private: Private) -> BoundArgument<'_> {
        B::bound(self, writes, private)
    }
}

impl<S: Shape, P> AnyImage<S> for Image<S, P> {}
impl<S: Shape, P> HasShape<S> for Image<S, P> {}
impl<S: Shape, P> Sealed for Image<S, P> {
    #[inline(always)]
    fn bound(&self, writes: bool, _: Private) -> BoundArgument<'_> {
        let memory: &Memory = self;
        BoundArgument::object(memory, writes)
    }
}
