//! What a kernel can be given.

use std::any::type_name;
use std::marker::PhantomData;
use std::{fmt, ptr};

use cl_raw::cl_kernel;

use super::UntypedKernel;
use super::parameter::{Parameter, Passing, scalar_of};
use crate::call::call;
use crate::memory::Store;
use crate::queue::Use;
use crate::{Buffer, Error, Image, KernelType, Pipe, Queue, Result, Sampler, Shape, Storage};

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

/// One member of a [`Signature`](super::Signature).
///
/// | In OpenCL C | Here |
/// |---|---|
/// | a number, vector or struct | a [`KernelType`] |
/// | `global const T *`, `constant T *` | `&Buffer<T>`, or an `Option` of that for one that may be null |
/// | `global T *` | `&mut Buffer<T>`, or an `Option` of that |
/// | `local T *` | [`Local<T>`] |
/// | `read_only image2d_t` | `&Image2d<P>` |
/// | `write_only image2d_t`, `read_write image2d_t` | `&mut Image2d<P>` |
/// | `sampler_t`, `pipe T`, `queue_t` | `&Sampler`, `&mut Pipe<T>`, `&Queue` |
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be an argument of a kernel",
    note = "use a number such as `f32` or `u32`, `&Buffer<T>`, `&mut Buffer<T>` or `Local<T>`"
)]
pub trait Argument: Sealed {
    /// What a launch takes for it: the same type, borrowed for that launch.
    type Value<'a>;

    #[doc(hidden)]
    const PARAMETER: &'static Parameter;

    #[doc(hidden)]
    fn bind<'a>(value: &'a Self::Value<'_>) -> Bound<'a>;
}

pub trait Sealed {}

/// An argument of any type, for a [`Dynamic`](super::Dynamic) kernel.
///
/// Each [`Argument`] converts to one, and a value does by reference: `(&2.0f32).into()`.
#[derive(Clone, Copy)]
pub struct Arg<'a> {
    pub(super) parameter: &'static Parameter,
    bound: Bound<'a>,
    /// Copies of a `&mut` must not prepare two writes at once, so they stay on one thread.
    thread: PhantomData<*const ()>,
}

/// What an argument is to the driver.
#[derive(Clone, Copy)]
pub struct Bound<'a>(Value<'a>);

#[derive(Clone, Copy)]
enum Value<'a> {
    Bytes(&'a [u8]),
    Null,
    Local(usize),
    Store { store: Store<'a>, writes: bool },
    Sampler(&'a Sampler),
    Queue(&'a Queue),
}

impl<'a> Arg<'a> {
    /// A value whose type is known only at run time. The driver checks its size.
    pub fn bytes(value: &'a [u8]) -> Self {
        let parameter = &Parameter { passing: Passing::Value, element: "", in_rust: || "bytes" };
        Self { parameter, bound: Bound(Value::Bytes(value)), thread: PhantomData }
    }

    #[inline(always)]
    pub(super) fn of<A: Argument>(value: &'a A::Value<'_>) -> Self {
        Self { parameter: A::PARAMETER, bound: A::bind(value), thread: PhantomData }
    }

    #[inline(always)]
    pub(crate) fn usage(&self) -> Option<Use<'a>> {
        match self.bound.0 {
            Value::Store { store, writes } => Some(Use { usage: store.usage(), writes }),
            Value::Sampler(sampler) => Some(sampler.usage.read()),
            _ => None,
        }
    }

    /// A struct's name may be a typedef of a handle's type in the kernel, which drivers do not say.
    pub(super) fn could_pass_for_a_handle(&self) -> bool {
        matches!(self.bound.0, Value::Bytes(bytes) if bytes.len() == size_of::<cl_kernel>())
            && scalar_of(self.parameter.element).is_none()
    }

    #[inline(always)]
    pub(super) fn local_bytes(&self) -> usize {
        if let Value::Local(bytes) = self.bound.0 { bytes } else { 0 }
    }

    /// # Safety
    ///
    /// Argument `index` is passed this way, any memory is of the kernel's context, and no other
    /// thread uses the kernel.
    #[inline(always)]
    pub(super) unsafe fn set(&self, kernel: &UntypedKernel, index: u32) -> Result<()> {
        let (core, raw) = (kernel.handle.core(), kernel.as_raw());
        let handle: *mut ();
        let (size, value) = match self.bound.0 {
            Value::Bytes(bytes) => (bytes.len(), bytes.as_ptr().cast()),
            Value::Local(0) => return Err(refusal(kernel, index, "cannot be empty local memory")),
            Value::Local(bytes) => (bytes, ptr::null()),
            Value::Store { store: Store::Pointer(it), .. } => {
                // SAFETY: the caller's promise is the same.
                let result = unsafe { it.set_argument(raw, index) };
                return result.map_err(|error| error.about(describe(kernel, index)));
            }
            Value::Queue(it) if !it.line().is_on_device() || it.context() != kernel.context() => {
                return Err(refusal(
                    kernel,
                    index,
                    "needs a queue on the device, of its own context",
                ));
            }
            object => {
                handle = match object {
                    Value::Store { store: Store::Object(it), .. } => it.as_raw().cast(),
                    Value::Sampler(it) => it.as_raw().cast(),
                    Value::Queue(it) => it.as_raw().cast(),
                    _ => ptr::null_mut(),
                };
                (size_of_val(&handle), ptr::from_ref(&handle).cast())
            }
        };
        // SAFETY: the caller vouches for the kind of argument, which is copied in the call.
        let result = unsafe { call!(core, clSetKernelArg(raw, index, size, value)) };
        result.map_err(|error| error.about(describe(kernel, index)))
    }
}

impl fmt::Debug for Arg<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Arg").field(&(self.parameter.in_rust)()).finish()
    }
}

#[cold]
pub(super) fn describe(kernel: &UntypedKernel, index: u32) -> String {
    format!("argument {index} of `{}`", kernel.name)
}

#[cold]
fn refusal(kernel: &UntypedKernel, index: u32, reason: &str) -> Error {
    Error::invalid(format!("{} {reason}", describe(kernel, index)))
}

impl<T: KernelType> Sealed for T {}
#[diagnostic::do_not_recommend]
impl<T: KernelType> Argument for T {
    type Value<'a> = T;
    const PARAMETER: &'static Parameter =
        &Parameter { passing: Passing::Value, element: T::NAME, in_rust: type_name::<T> };

    #[inline(always)]
    fn bind(value: &T) -> Bound<'_> {
        Bound(Value::Bytes(bytemuck::bytes_of(value)))
    }
}

impl<'a, T: KernelType> From<&'a T> for Arg<'a> {
    fn from(value: &'a T) -> Self {
        Self::of::<T>(value)
    }
}

/// Each line gives a type with its lifetime left out and with `'a`, how it is passed, and what it
/// is to the driver.
macro_rules! arguments {
    ($([$($generics:tt)*] $ty:ty, $borrowed:ty: $passing:expr, $element:expr, |$it:ident| $value:expr;)*) => {$(
        impl<$($generics)*> Sealed for $ty {}

        #[diagnostic::do_not_recommend]
        impl<$($generics)*> Argument for $ty {
            type Value<'a> = $borrowed;
            const PARAMETER: &'static Parameter =
                &Parameter { passing: $passing, element: $element, in_rust: type_name::<Self> };

            #[inline(always)]
            fn bind<'a>($it: &'a Self::Value<'_>) -> Bound<'a> {
                Bound($value)
            }
        }

        impl<'a, $($generics)*> From<$borrowed> for Arg<'a> {
            fn from($it: $borrowed) -> Self {
                Self { parameter: <$ty>::PARAMETER, bound: Bound($value), thread: PhantomData }
            }
        }
    )*};
}

arguments! {
    [T: KernelType, S: Storage] &Buffer<T, S>, &'a Buffer<T, S>:
        Passing::Buffer, T::NAME, |it| Value::Store { store: it.store(), writes: false };
    [T: KernelType, S: Storage] &mut Buffer<T, S>, &'a mut Buffer<T, S>:
        Passing::Buffer, T::NAME, |it| Value::Store { store: it.store(), writes: true };
    [T: KernelType, S: Storage] Option<&Buffer<T, S>>, Option<&'a Buffer<T, S>>:
        Passing::Buffer, T::NAME, |it| match it {
            Some(it) => Value::Store { store: it.store(), writes: false },
            None => Value::Null,
        };
    [T: KernelType, S: Storage] Option<&mut Buffer<T, S>>, Option<&'a mut Buffer<T, S>>:
        Passing::Buffer, T::NAME, |it| match it {
            Some(it) => Value::Store { store: it.store(), writes: true },
            None => Value::Null,
        };
    [T: KernelType] Local<T>, Local<T>:
        Passing::Local, T::NAME, |it| Value::Local(it.len.saturating_mul(size_of::<T>()));
    [S: Shape, P: 'static] &Image<S, P>, &'a Image<S, P>:
        Passing::Image { writes: false }, S::NAME, |it| Value::Store { store: Store::Object(it), writes: false };
    [S: Shape, P: 'static] &mut Image<S, P>, &'a mut Image<S, P>:
        Passing::Image { writes: true }, S::NAME, |it| Value::Store { store: Store::Object(it), writes: true };
    [T: KernelType] &mut Pipe<T>, &'a mut Pipe<T>:
        Passing::Pipe, T::NAME, |it| Value::Store { store: Store::Object(it), writes: true };
    [] &Sampler, &'a Sampler: Passing::Object, "sampler_t", |it| Value::Sampler(it);
    [] &Queue, &'a Queue: Passing::Object, "queue_t", |it| Value::Queue(it);
}
