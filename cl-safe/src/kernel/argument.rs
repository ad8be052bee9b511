//! What a kernel can be given.

use std::ffi::c_void;
use std::marker::PhantomData;
use std::ptr;

use super::UntypedKernel;
use crate::call::call;
use crate::{Buffer, Error, Pod, Result};

/// Plain data that OpenCL C has a type for.
///
/// Implement it for a `#[repr(C)]` struct to pass one, alone or in a [`Buffer`].
#[diagnostic::on_unimplemented(message = "`{Self}` is not a type that kernels take")]
pub trait KernelType: Pod {
    /// The type's name in OpenCL C, such as `float`.
    const NAME: &'static str;
}

macro_rules! kernel_types {
    ($($rust:ty => $name:literal),*) => {
        $(impl KernelType for $rust { const NAME: &'static str = $name; })*
    };
}

kernel_types! {
    i8 => "char", u8 => "uchar", i16 => "short", u16 => "ushort", i32 => "int", u32 => "uint",
    i64 => "long", u64 => "ulong", f32 => "float", f64 => "double"
}

/// Room for elements of `T` that each work-group has to itself: a `local T *` argument.
#[derive(Clone, Copy, Debug)]
pub struct Local<T> {
    len: usize,
    element: PhantomData<T>,
}

impl<T> Local<T> {
    /// Room for `len` elements.
    pub fn new(len: usize) -> Self {
        Self { len, element: PhantomData }
    }
}

/// One member of a [`Signature`](super::Signature): a [`KernelType`] by value, `&Buffer<T>` for a
/// buffer that is only read, `&mut Buffer<T>` for one that is written, or [`Local<T>`].
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be an argument of a kernel",
    note = "use a number such as `f32` or `u32`, `&Buffer<T>`, `&mut Buffer<T>` or `Local<T>`"
)]
pub trait Argument: Sealed {
    /// What a launch takes for it: the same type, borrowed for that launch.
    type Value<'a>;

    #[doc(hidden)]
    const PARAMETER: Parameter;

    #[doc(hidden)]
    #[inline]
    fn local_bytes(_value: &Self::Value<'_>) -> usize {
        0
    }

    /// # Safety
    ///
    /// Argument `index` of the kernel is of this type, and no other thread uses the kernel.
    #[doc(hidden)]
    unsafe fn set(value: Self::Value<'_>, kernel: &UntypedKernel, index: u32) -> Result<()>;
}

pub trait Sealed {}

/// What an [`Argument`] asks of the kernel's parameter.
#[derive(Clone, Copy, Debug)]
pub struct Parameter {
    pub(super) passing: Passing,
    /// The name in OpenCL C of the value, or of the elements.
    pub(super) element: &'static str,
    pub(super) rust_element: fn() -> &'static str,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Passing {
    Value,
    Buffer,
    MutableBuffer,
    Local,
}

impl Parameter {
    const fn of<T: KernelType>(passing: Passing) -> Self {
        Self { passing, element: T::NAME, rust_element: std::any::type_name::<T> }
    }
}

impl<T: KernelType> Sealed for T {}
#[diagnostic::do_not_recommend]
impl<T: KernelType> Argument for T {
    type Value<'a> = T;
    const PARAMETER: Parameter = Parameter::of::<T>(Passing::Value);

    #[inline]
    unsafe fn set(value: T, kernel: &UntypedKernel, index: u32) -> Result<()> {
        // SAFETY: the caller vouches for the type, and the value is copied in the call.
        unsafe { set_bytes(kernel, index, size_of::<T>(), ptr::from_ref(&value).cast()) }
    }
}

impl<T: KernelType> Sealed for &Buffer<T> {}
impl<T: KernelType> Argument for &Buffer<T> {
    type Value<'a> = &'a Buffer<T>;
    const PARAMETER: Parameter = Parameter::of::<T>(Passing::Buffer);

    #[inline]
    unsafe fn set(buffer: &Buffer<T>, kernel: &UntypedKernel, index: u32) -> Result<()> {
        kernel.context().check_same(buffer.context(), || describe(kernel, index))?;
        let raw = buffer.as_raw();
        // SAFETY: the caller vouches for the type, and the buffer is of the kernel's context.
        unsafe { set_bytes(kernel, index, size_of_val(&raw), ptr::from_ref(&raw).cast()) }
    }
}

impl<T: KernelType> Sealed for &mut Buffer<T> {}
impl<T: KernelType> Argument for &mut Buffer<T> {
    type Value<'a> = &'a mut Buffer<T>;
    const PARAMETER: Parameter = Parameter::of::<T>(Passing::MutableBuffer);

    #[inline]
    unsafe fn set(buffer: &mut Buffer<T>, kernel: &UntypedKernel, index: u32) -> Result<()> {
        // SAFETY: the caller's promise is the same.
        unsafe { <&Buffer<T>>::set(buffer, kernel, index) }
    }
}

impl<T: KernelType> Sealed for Local<T> {}
impl<T: KernelType> Argument for Local<T> {
    type Value<'a> = Self;
    const PARAMETER: Parameter = Parameter::of::<T>(Passing::Local);

    #[inline]
    fn local_bytes(value: &Self) -> usize {
        value.len.saturating_mul(size_of::<T>())
    }

    #[inline]
    unsafe fn set(value: Self, kernel: &UntypedKernel, index: u32) -> Result<()> {
        let size = Self::local_bytes(&value);
        if size == 0 {
            return Err(Error::invalid(format!(
                "{} cannot be empty local memory",
                describe(kernel, index)
            )));
        }
        // SAFETY: the caller vouches that the argument is local, which takes a size and null.
        unsafe { set_bytes(kernel, index, size, ptr::null()) }
    }
}

/// # Safety
///
/// `size` and `value` are what `clSetKernelArg` needs for this argument, and no other thread uses
/// the kernel.
#[inline]
unsafe fn set_bytes(
    kernel: &UntypedKernel,
    index: u32,
    size: usize,
    value: *const c_void,
) -> Result<()> {
    // SAFETY: the caller's promise is the same.
    let set =
        unsafe { call!(kernel.handle.core(), clSetKernelArg(kernel.as_raw(), index, size, value)) };
    set.map_err(|error| error.about(describe(kernel, index)))
}

#[cold]
fn describe(kernel: &UntypedKernel, index: u32) -> String {
    format!("argument {index} of `{}`", kernel.name)
}
