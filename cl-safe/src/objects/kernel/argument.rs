//! What a kernel can be given.

use std::any::type_name;
use std::ffi::c_void;
use std::marker::PhantomData;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::{fmt, ptr};

use cl_raw::values::MemFlags;
use cl_raw::{CL_MEM_FLAGS, cl_mem};

use super::UntypedKernel;
use super::any_memory::{self, AnyImage, Input, Output, Private};
use super::argument_type::{ArgumentType, Passing};
use super::declared::Demands;
use crate::discovery::device::Device;
use crate::foundation::arguments::answer;
use crate::foundation::call::call;
use crate::foundation::error::{Error, Result};
use crate::foundation::handle::SendPtr;
use crate::objects::image::{Image, Sampler, Shape};
use crate::objects::memory::{
    Buffer, BufferHandle, Memory, Pipe, Region, Storage, UntypedView, View, ViewMut, size_of_object,
};
use crate::objects::queue::Queue;
use crate::objects::types::KernelType;
use crate::ordering::{Access, Mode, QueueHandle};

/// An argument that reserves *local memory*, for a `local T *` parameter.
///
/// Local memory is a small, fast scratch area. Each work-group gets its own, which all of its work
/// items share. The host cannot read or write it, and its content is undefined when the work-group
/// starts.
///
/// ```
/// use cl_safe::{Buffer, Local, Queue, WorkSize};
///
/// let source = "kernel void reverse_groups(global int *x, local int *tile) {
///     tile[get_local_id(0)] = x[get_global_id(0)];
///     barrier(CLK_LOCAL_MEM_FENCE);
///     x[get_global_id(0)] = tile[get_local_size(0) - 1 - get_local_id(0)];
/// }";
/// let queue = Queue::best()?;
/// let program = queue.context().build(source)?;
/// let mut reverse = program.kernel::<(&mut Buffer<i32>, Local<i32>)>("reverse_groups")?;
/// let mut x = queue.upload(&[1, 2, 3, 4])?;
/// // SAFETY: the buffer has an element for each work item, and the tile one for each in a group.
/// unsafe { reverse.launch(&queue, WorkSize::new([4]).local([2]), (&mut x, Local::new(2)))? };
/// assert_eq!(queue.download(&x)?, [2, 1, 4, 3]);
/// # Ok::<(), cl_safe::Error>(())
/// ```
#[derive(Clone, Copy, Debug)]
pub struct Local<T> {
    len: usize,
    element: PhantomData<T>,
}

impl<T> Local<T> {
    /// Reserves `len` elements for each work-group.
    pub fn new(len: usize) -> Self {
        Self { len, element: PhantomData }
    }
}

/// A type that can stand for one of a kernel's parameters in a [`Signature`](super::Signature).
///
/// | In OpenCL C | Here |
/// |---|---|
/// | a number, vector or struct | a [`KernelType`] |
/// | `global const T *`, `constant T *` | `&Buffer<T>`, or an `Option` of that for one that may be null |
/// | `global T *` | `&mut Buffer<T>`, or an `Option` of that |
/// | either pointer, for a slice of a buffer | [`View<T>`], [`ViewMut<T>`] |
/// | either pointer, for any kind of buffer or slice | `&dyn Input<T>`, `&mut dyn Output<T>` of [`bindings`](crate::bindings) |
/// | `local T *` | [`Local<T>`] |
/// | `read_only image2d_t` | `&Image2d<P>` |
/// | `write_only image2d_t`, `read_write image2d_t` | `&mut Image2d<P>` |
/// | `sampler_t`, `pipe T`, `queue_t` | `&Sampler`, `&mut Pipe<T>`, `&Queue` |
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be an argument of a kernel",
    note = "use a number such as `f32` or `u32`, `&Buffer<T>`, `&mut Buffer<T>` or `Local<T>`"
)]
pub trait Argument: Sealed {
    /// The type that a launch takes for this argument. It is the same type, with the lifetime of
    /// that launch.
    type Value<'a>;

    #[doc(hidden)]
    const PARAMETER: &'static ArgumentType;

    #[doc(hidden)]
    fn bind<'a>(value: &'a Self::Value<'_>) -> BoundArgument<'a>;
}

pub trait Sealed {}

/// An argument of any type, for a [`Dynamic`](crate::Dynamic) kernel.
///
/// Every [`Argument`] converts to an `Arg` with `into`. A number, a vector or a struct converts by
/// reference, as in `(&2.0f32).into()`.
#[derive(Clone, Copy)]
pub struct Arg<'a> {
    pub(super) parameter: &'static ArgumentType,
    bound: BoundArgument<'a>,
    /// Keeps copies of a `&mut` argument on one thread, so that they cannot prepare two writes at
    /// once.
    thread: PhantomData<*const ()>,
}

/// An argument in the form that the driver takes, with the memory that it accesses.
#[derive(Clone, Copy)]
pub struct BoundArgument<'a> {
    value: Value<'a>,
    access: Option<Access<'a>>,
}

#[derive(Clone, Copy)]
pub(super) enum Value<'a> {
    Bytes(&'a [u8]),
    /// The number of bytes.
    Local(usize),
    /// An image, a pipe or a sampler, or null.
    Handle(SendPtr<*mut c_void>),
    /// Bytes of a buffer. Those of a memory object need a substitute unless they start at zero.
    Range {
        handle: BufferHandle,
        start: usize,
        size: usize,
    },
    /// A view that is not contiguous, or is of an image.
    Window,
    Queue(&'a Arc<QueueHandle>),
}

/// A copy of a [`Value`] that can outlive the borrows of its launch.
pub(super) enum OwnedValue {
    Bytes(Box<[u8]>),
    Queue(Arc<QueueHandle>),
    Other(Value<'static>),
}

impl From<Value<'_>> for OwnedValue {
    fn from(value: Value<'_>) -> Self {
        match value {
            Value::Bytes(bytes) => Self::Bytes(bytes.into()),
            Value::Queue(queue) => Self::Queue(queue.clone()),
            Value::Local(bytes) => Self::Other(Value::Local(bytes)),
            Value::Handle(handle) => Self::Other(Value::Handle(handle)),
            Value::Range { handle, start, size } => {
                Self::Other(Value::Range { handle, start, size })
            }
            Value::Window => Self::Other(Value::Window),
        }
    }
}

impl<'a> From<&'a OwnedValue> for Value<'a> {
    fn from(value: &'a OwnedValue) -> Self {
        match value {
            OwnedValue::Bytes(bytes) => Self::Bytes(bytes),
            OwnedValue::Queue(queue) => Self::Queue(queue),
            OwnedValue::Other(value) => *value,
        }
    }
}

impl<'a> BoundArgument<'a> {
    pub(super) const NULL: Self = Self::plain(Value::Handle(SendPtr(ptr::null_mut())));

    #[inline(always)]
    const fn plain(value: Value<'a>) -> Self {
        Self { value, access: None }
    }

    #[inline(always)]
    pub(super) fn object(memory: &'a Memory, writes: bool) -> Self {
        let value = Value::Handle(SendPtr(memory.raw().cast()));
        Self { value, access: Some(Access { tracker: &memory.tracker, mode: mode(writes) }) }
    }

    #[inline(always)]
    fn buffer<T, S: Storage>(buffer: &'a Buffer<T, S>, writes: bool) -> Self {
        Self::view(View::from(buffer).untyped, writes)
    }

    #[inline(always)]
    pub(super) fn view(UntypedView { tracker, region }: UntypedView<'a>, writes: bool) -> Self {
        let value = match region {
            Region::Range { handle, size: 0, .. } => Value::Range { handle, start: 0, size: 0 },
            Region::Range { handle, start, size } => Value::Range { handle, start, size },
            _ => Value::Window,
        };
        Self { value, access: Some(Access { tracker, mode: mode(writes) }) }
    }
}

#[inline(always)]
fn mode(writes: bool) -> Mode {
    if writes { Mode::Write } else { Mode::Read }
}

impl<'a> Arg<'a> {
    /// Wraps the bytes of a value whose type is known only at run time.
    ///
    /// The caller of the launch promises that the size is right. Drivers check the size of a number
    /// or a vector, but not all of them check a struct's: PoCL gives the kernel garbage for any
    /// missing bytes.
    pub fn bytes(value: &'a [u8]) -> Self {
        let parameter = &ArgumentType {
            passing: Passing::Value,
            element: "",
            element_size: 0,
            layout: None,
            in_rust: || "bytes",
        };
        Self { parameter, bound: BoundArgument::plain(Value::Bytes(value)), thread: PhantomData }
    }

    /// Returns the flags that the argument's buffer was created with, which say whether a kernel
    /// may read it and write to it. SVM, USM and every other kind of argument have none.
    ///
    /// # Errors
    ///
    /// Returns the driver's error if it does not answer.
    #[inline]
    pub fn memory_flags(&self) -> Result<MemFlags> {
        let (Value::Range { handle: BufferHandle::Object(memory), .. }, Some(access)) =
            (self.value(), self.access())
        else {
            return Ok(MemFlags::from_raw(0));
        };
        let core = access.tracker.context.core();
        // SAFETY: the buffer is borrowed, and this key's value is a `cl_mem_flags`.
        let flags = unsafe {
            answer("clGetMemObjectInfo", CL_MEM_FLAGS, |n, to, got| {
                core.clGetMemObjectInfo(memory.0, CL_MEM_FLAGS, n, to, got)
            })
        };
        flags.map(MemFlags::from_raw)
    }

    /// Returns a power of two, of at most 128, that the address of a buffer in the kernel is a
    /// multiple of. Only a slice of SVM or USM can have less.
    #[inline]
    pub fn alignment(&self) -> usize {
        match self.value() {
            Value::Range { handle: BufferHandle::Pointer(pointer), start, .. } => {
                1 << (pointer.at(start).addr() | 128).trailing_zeros()
            }
            _ => 128,
        }
    }

    #[inline(always)]
    pub(super) fn of<A: Argument>(value: &'a A::Value<'_>) -> Self {
        Self { parameter: A::PARAMETER, bound: A::bind(value), thread: PhantomData }
    }

    #[inline(always)]
    pub(crate) fn access(&self) -> Option<Access<'a>> {
        self.bound.access
    }

    #[inline(always)]
    pub(super) fn value(&self) -> Value<'a> {
        self.bound.value
    }

    /// Returns the bytes that this argument stands for, if it is a buffer or a slice.
    pub(super) fn view(&self) -> Option<UntypedView<'a>> {
        let Value::Range { handle, start, size } = self.bound.value else { return None };
        Some(UntypedView {
            tracker: self.access()?.tracker,
            region: Region::Range { handle, start, size },
        })
    }

    /// Returns whether this is a slice that cannot be passed as its whole buffer: the slice starts
    /// after byte 0, or the parameter is `constant` and the whole buffer is too large for that
    /// memory.
    #[inline(always)]
    pub(super) fn needs_substitute(&self, demands: Demands, device: &Device) -> Result<bool> {
        let (Value::Range { handle: BufferHandle::Object(memory), start, size }, Some(access)) =
            (self.value(), self.access())
        else {
            return Ok(false);
        };
        if start > 0 || !demands.is_in_constant_memory {
            return Ok(start > 0);
        }
        // SAFETY: the argument borrows the buffer, so `memory` is a live object of the tracker's
        // context.
        let whole = unsafe { size_of_object(access.tracker.context.core(), memory.0)? };
        Ok(size.max(1) < whole && exceeds_constant_memory(device, whole)?)
    }

    #[inline(always)]
    pub(super) fn writes_buffer_image(&self) -> bool {
        let ArgumentType { passing, element, .. } = *self.parameter;
        passing == Passing::Image { writes: true } && element == "image1d_buffer_t"
    }

    /// Returns the same argument, but with `memory` as its value.
    pub(super) fn replaced(self, memory: cl_mem, access: Access<'a>) -> Self {
        let bound =
            BoundArgument { value: Value::Handle(SendPtr(memory.cast())), access: Some(access) };
        Self { bound, ..self }
    }

    #[inline(always)]
    pub(super) fn local_bytes(&self) -> usize {
        if let Value::Local(bytes) = self.bound.value { bytes } else { 0 }
    }
}

impl Value<'_> {
    /// # Safety
    ///
    /// Argument `index` is passed this way, any memory is of the kernel's context, and no other
    /// thread uses the kernel.
    #[inline(always)]
    pub(super) unsafe fn set(&self, kernel: &UntypedKernel, index: u32) -> Result<()> {
        let (core, raw) = (kernel.handle.core(), kernel.as_raw());
        let handle: *mut c_void;
        let (size, value) = match *self {
            Self::Bytes(bytes) => (bytes.len(), bytes.as_ptr().cast()),
            Self::Local(0) => return Err(refusal(kernel, index, "cannot be empty local memory")),
            Self::Local(bytes) => (bytes, ptr::null()),
            Self::Window => {
                let reason = "is a window or of an image; only a slice of a buffer can be one";
                return Err(refusal(kernel, index, reason));
            }
            Self::Range { handle: BufferHandle::Object(memory), .. } => {
                handle = memory.0.cast();
                (size_of_val(&handle), ptr::from_ref(&handle).cast())
            }
            Self::Range { handle: BufferHandle::Pointer(pointer), start, .. } => {
                if kernel.context().quirks().pointer_arguments_stick {
                    kernel.stuck_pointers.fetch_or(1 << (index % 64), Relaxed);
                }
                // SAFETY: the caller vouches that argument `index` takes a pointer, that the memory
                // is of the kernel's context, and that no other thread uses the kernel.
                let result = unsafe { pointer.set_argument(core, raw, index, start) };
                return result.map_err(|error| error.about(describe(kernel, index)));
            }
            Self::Queue(queue) if !queue.is_on_device() || queue.context != *kernel.context() => {
                let reason = "needs a queue on the device, of its own context";
                return Err(refusal(kernel, index, reason));
            }
            Self::Queue(queue) => {
                handle = queue.raw().cast();
                (size_of_val(&handle), ptr::from_ref(&handle).cast())
            }
            Self::Handle(object) => {
                handle = object.0;
                (size_of_val(&handle), ptr::from_ref(&handle).cast())
            }
        };
        // SAFETY: `value` points to `size` bytes, or is null for local memory. The caller vouches
        // that argument `index` takes this kind of value, and that no other thread uses the kernel.
        let result = unsafe { call!(core, clSetKernelArg(raw, index, size, value)) };
        result.map_err(|error| error.about(describe(kernel, index)))
    }
}

impl fmt::Debug for Arg<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Arg").field(&(self.parameter.in_rust)()).finish()
    }
}

fn exceeds_constant_memory(device: &Device, bytes: usize) -> Result<bool> {
    Ok(bytes as u64 > device.optional(Device::max_constant_buffer_size)?)
}

#[cold]
pub(super) fn describe(kernel: &UntypedKernel, index: u32) -> String {
    format!("argument {index} of `{}`", kernel.name)
}

#[cold]
fn refusal(kernel: &UntypedKernel, index: u32, reason: &str) -> Error {
    Error::invalid_input(format!("{} {reason}", describe(kernel, index)))
}

impl<T: KernelType> Sealed for T {}
#[diagnostic::do_not_recommend]
impl<T: KernelType> Argument for T {
    type Value<'a> = T;
    const PARAMETER: &'static ArgumentType = &ArgumentType {
        passing: Passing::Value,
        element: T::NAME,
        element_size: size_of::<T>(),
        layout: Some(T::layout),
        in_rust: type_name::<T>,
    };

    #[inline(always)]
    fn bind(value: &T) -> BoundArgument<'_> {
        BoundArgument::plain(Value::Bytes(bytemuck::bytes_of(value)))
    }
}

impl<'a, T: KernelType> From<&'a T> for Arg<'a> {
    fn from(value: &'a T) -> Self {
        Self::of::<T>(value)
    }
}

/// Implements [`Argument`]. Each line gives the type without its lifetime, the type with `'a`, how
/// it is passed, the name and type of its elements, and its [`BoundArgument`].
macro_rules! arguments {
    ($([$($generics:tt)*] $ty:ty, $borrowed:ty: $passing:expr, $element:expr, $pointee:ty, |$argument:ident| $value:expr;)*) => {$(
        impl<$($generics)*> Sealed for $ty {}

        #[diagnostic::do_not_recommend]
        impl<$($generics)*> Argument for $ty {
            type Value<'a> = $borrowed;
            const PARAMETER: &'static ArgumentType =
                &ArgumentType { passing: $passing, element: $element, element_size: <$pointee as any_memory::Pointee>::SIZE, layout: <$pointee as any_memory::Pointee>::LAYOUT, in_rust: type_name::<Self> };

            #[inline(always)]
            fn bind<'a>($argument: &'a Self::Value<'_>) -> BoundArgument<'a> {
                $value
            }
        }

        impl<'a, $($generics)*> From<$borrowed> for Arg<'a> {
            fn from($argument: $borrowed) -> Self {
                Self { parameter: <$ty>::PARAMETER, bound: $value, thread: PhantomData }
            }
        }
    )*};
}

arguments! {
    [T: KernelType, S: Storage] &Buffer<T, S>, &'a Buffer<T, S>:
        Passing::Buffer { writes: false }, T::NAME, T,
        |buffer| BoundArgument::buffer(buffer, false);
    [T: KernelType, S: Storage] &mut Buffer<T, S>, &'a mut Buffer<T, S>:
        Passing::Buffer { writes: true }, T::NAME, T, |buffer| BoundArgument::buffer(buffer, true);
    [T: KernelType, S: Storage] Option<&Buffer<T, S>>, Option<&'a Buffer<T, S>>:
        Passing::Buffer { writes: false }, T::NAME, T, |buffer| match buffer {
            Some(buffer) => BoundArgument::buffer(buffer, false),
            None => BoundArgument::NULL,
        };
    [T: KernelType, S: Storage] Option<&mut Buffer<T, S>>, Option<&'a mut Buffer<T, S>>:
        Passing::Buffer { writes: true }, T::NAME, T, |buffer| match buffer {
            Some(buffer) => BoundArgument::buffer(buffer, true),
            None => BoundArgument::NULL,
        };
    [T: KernelType] View<'_, T>, View<'a, T>:
        Passing::Buffer { writes: false }, T::NAME, T,
        |view| BoundArgument::view(view.untyped, false);
    [T: KernelType] ViewMut<'_, T>, ViewMut<'a, T>:
        Passing::Buffer { writes: true }, T::NAME, T,
        |view| BoundArgument::view(view.untyped, true);
    [T: KernelType] Local<T>, Local<T>:
        Passing::Local, T::NAME, T,
        |local| BoundArgument::plain(Value::Local(local.len.saturating_mul(size_of::<T>())));
    [S: Shape, P: 'static] &Image<S, P>, &'a Image<S, P>:
        Passing::Image { writes: false }, S::NAME, c_void,
        |image| BoundArgument::object(image, false);
    [S: Shape, P: 'static] &mut Image<S, P>, &'a mut Image<S, P>:
        Passing::Image { writes: true }, S::NAME, c_void,
        |image| BoundArgument::object(image, true);
    [T: KernelType] &mut Pipe<T>, &'a mut Pipe<T>:
        Passing::Pipe, T::NAME, T, |pipe| BoundArgument::object(pipe, true);
    [] &Sampler, &'a Sampler: Passing::Object, "sampler_t", c_void, |sampler| BoundArgument {
        value: Value::Handle(SendPtr(sampler.as_raw().cast())),
        access: Some(sampler.tracker.read()),
    };
    [] &Queue, &'a Queue: Passing::Object, "queue_t", c_void,
        |queue| BoundArgument::plain(Value::Queue(queue.handle()));
}

/// Like `arguments!`, for references to a trait object, whose own lifetime may be any.
macro_rules! trait_objects {
    ($([$($generics:tt)*] $access:path $(, $mutable:tt)?: $passing:expr, $element:expr, $pointee:ty;)*) => {$(
        impl<$($generics)*> Sealed for &$($mutable)? (dyn $access + '_) {}

        #[diagnostic::do_not_recommend]
        impl<$($generics)*> Argument for &$($mutable)? (dyn $access + '_) {
            type Value<'a> = &'a $($mutable)? dyn $access;
            const PARAMETER: &'static ArgumentType = &ArgumentType {
                passing: $passing,
                element: $element,
                element_size: <$pointee as any_memory::Pointee>::SIZE,
                layout: <$pointee as any_memory::Pointee>::LAYOUT,
                in_rust: type_name::<Self>,
            };

            #[inline(always)]
            fn bind<'a>(memory: &'a Self::Value<'_>) -> BoundArgument<'a> {
                memory.bound(Self::PARAMETER.passing.writes(), Private(()))
            }
        }

        impl<'a, $($generics)*> From<&'a $($mutable)? (dyn $access + '_)> for Arg<'a> {
            #[inline(always)]
            fn from(memory: &'a $($mutable)? (dyn $access + '_)) -> Self {
                let parameter = <&$($mutable)? dyn $access>::PARAMETER;
                let bound = memory.bound(parameter.passing.writes(), Private(()));
                Self { parameter, bound, thread: PhantomData }
            }
        }
    )*};
}

trait_objects! {
    [T: any_memory::Pointee] Input<T>: Passing::Buffer { writes: false }, T::NAME, T;
    [T: any_memory::Pointee] Output<T>, mut: Passing::Buffer { writes: true }, T::NAME, T;
    [S: Shape] AnyImage<S>: Passing::Image { writes: false }, S::NAME, c_void;
    [S: Shape] AnyImage<S>, mut: Passing::Image { writes: true }, S::NAME, c_void;
}
