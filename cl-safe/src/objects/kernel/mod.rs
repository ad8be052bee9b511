//! Kernels.

mod any_memory;
mod argument;
mod argument_type;
mod declared;
mod enqueue;
mod held;
mod interface;
mod launch;
mod launcher;
mod limits;
mod native;
mod shared;
mod signature;
mod stray_writes;
mod substitute;
mod suggestion;
mod type_check;
mod type_probe;
mod views;
mod work_size;

use std::fmt;
use std::marker::PhantomData;
use std::ops::Deref;
use std::panic::RefUnwindSafe;
use std::sync::Arc;
use std::sync::atomic::AtomicU64;

use cl_raw::{Status, cl_kernel};

use self::enqueue::Bindings;
use self::launcher::Launcher;
use crate::discovery::context::Context;
use crate::discovery::keys::object::{Owner, object};
use crate::foundation::call::{c_string, create};
use crate::foundation::error::{Error, ErrorKind, Result};
use crate::foundation::handle::{Owned, Ownership, identity};
use crate::objects::program::{Declaration, Program};
use crate::ordering::{Explanation, FailureRecord};

pub use any_memory::{AnyImage, Input, Null, Output};
pub use argument::{Arg, Argument, Local};
#[cfg(feature = "cache")]
pub(crate) use declared::Types;
pub(crate) use interface::{Checked, Written};
pub use interface::{Entry, Interface, Parameter};
pub use shared::SharedKernel;
pub use signature::{Dynamic, Signature};
pub use views::{ArgumentInfo, SubGroupInfo, WorkGroupInfo};
pub use work_size::WorkSize;

/// A function of a [`Program`] that a device can run many times in parallel.
///
/// Think of a kernel as the body of a loop. A [launch](Self::launch) runs it once for each *work
/// item*, in no particular order, and the kernel calls `get_global_id` to learn which item it is.
///
/// `S` is the kernel's [`Signature`]: a tuple with one [`Argument`] for each parameter.
/// [`Program::kernel`] checks it against the source, and from then on the Rust compiler checks each
/// launch. Pass a buffer with `&` if the kernel only reads it, and with `&mut` if the kernel writes
/// to it; this crate orders commands by that.
///
/// ```
/// use cl_safe::{Buffer, Queue};
///
/// let source = "kernel void scale(float factor, global const float *from, global float *to) {
///     size_t i = get_global_id(0);
///     to[i] = factor * from[i];
/// }";
/// let queue = Queue::best()?;
/// let program = queue.context().build(source)?;
/// let mut scale = program.kernel::<(f32, &Buffer<f32>, &mut Buffer<f32>)>("scale")?;
///
/// let from = queue.upload(&[1.0, 2.0, 3.0])?;
/// let mut to = queue.zeros(from.len())?;
/// // SAFETY: each work item touches its own element, and both buffers have one for every item.
/// unsafe { scale.launch(&queue, from.len(), (10.0, &from, &mut to))? };
/// assert_eq!(queue.download(&to)?, [10.0, 20.0, 30.0]);
///
/// // An `i32` does not pass for a `float`.
/// assert!(program.kernel::<(i32, &Buffer<f32>, &mut Buffer<f32>)>("scale").is_err());
/// # Ok::<(), cl_safe::Error>(())
/// ```
///
/// `S` is only a marker. Its references borrow nothing, and each launch takes its own. Where Rust
/// needs a lifetime, as in a struct's field, write `'static`.
///
/// A kernel dereferences to [`UntypedKernel`], which has the methods for its keys. The guide has
/// more on [kernels](crate::guide::kernels).
pub struct Kernel<S> {
    pub(crate) launcher: Launcher,
    signature: PhantomData<fn() -> S>,
}

/// The part of a [`Kernel`] that does not depend on its signature. It has the methods for a
/// kernel's keys.
#[doc(alias = "cl_kernel")]
pub struct UntypedKernel {
    handle: Owned<cl_kernel>,
    /// The program's context, stored here to save launches an indirection.
    context: Context,
    program: Program,
    name: Arc<str>,
    /// A bit for each argument that can only be an SVM pointer from now on. Indices wrap at 64.
    stuck_pointers: AtomicU64,
}

impl Program {
    /// Creates the kernel called `name`, and checks the signature `S` against the parameters that
    /// the driver reports.
    ///
    /// Drivers report only the name of a typedef or a struct, so the device's compiler is asked what
    /// is behind it. That takes one more build for the whole program, and none for a program from the
    /// cache. The guide says [how the types are compared](crate::guide::kernels#typedefs-and-structs).
    ///
    /// # Errors
    ///
    /// Returns one of these errors:
    ///
    /// - [`NoSuchKernel`](ErrorKind::NoSuchKernel), which lists the program's kernels, if there is
    ///   none of that name.
    /// - [`ArgumentCount`](ErrorKind::ArgumentCount) or [`ArgumentType`](ErrorKind::ArgumentType) if
    ///   the signature does not match, and [`Mismatch`](ErrorKind::Mismatch) if a typedef or a struct
    ///   is another type than in Rust.
    /// - [`Unsupported`](ErrorKind::Unsupported) for a packed struct by value on Rusticl.
    /// - [`Call`](ErrorKind::Call) if the program has not been linked.
    #[doc(alias = "clCreateKernel")]
    pub fn kernel<S: Signature>(&self, name: &str) -> Result<Kernel<S>> {
        Kernel::new(self.create_kernel(name)?, None)
    }

    /// Like [`kernel`](Self::kernel), for a kernel that can record a failure of its own, such as a bad
    /// index. The first wait that depends on such a launch returns the error that `explain` makes of
    /// the record, as it would for a command that the device has failed.
    ///
    /// The kernel ends with two parameters that are not in the signature: a `global uint *`, and the
    /// index there of the launch's [`FailureRecord`]. It may write only to those 16 words. Launches do
    /// not wait for each other because of their records, and one read fetches those of many.
    ///
    /// ```
    /// use cl_safe::{Buffer, Error, Queue};
    ///
    /// let source = "kernel void invert(global float *x, global uint *records, uint at) {
    ///     size_t i = get_global_id(0);
    ///     if (x[i] != 0) x[i] = 1 / x[i];
    ///     else if (atomic_cmpxchg(records + at, 0, 1) == 0) records[at + 1] = i;
    /// }";
    /// let queue = Queue::best()?;
    /// let mut invert = queue.context().build(source)?.reporting_kernel::<(&mut Buffer<f32>,)>(
    ///     "invert",
    ///     |record| Error::other(format!("element {} is zero", record[1])),
    /// )?;
    /// let mut x = queue.upload(&[4.0, 0.0])?;
    /// // SAFETY: each work item touches its own element, and only the first to fail fills the record.
    /// unsafe { invert.launch(&queue, 2, (&mut x,))? };
    /// assert_eq!(queue.download(&x).unwrap_err().to_string(), "element 1 is zero");
    /// # Ok::<(), cl_safe::Error>(())
    /// ```
    ///
    /// `explain` may run on any thread, and must not use OpenCL.
    ///
    /// # Errors
    ///
    /// Returns [`InvalidInput`](ErrorKind::InvalidInput) if the kernel does not end with those
    /// parameters. Otherwise it fails as [`kernel`](Self::kernel) does.
    pub fn reporting_kernel<S: Signature>(
        &self,
        name: &str,
        explain: impl Fn(&FailureRecord) -> Error + Send + Sync + RefUnwindSafe + 'static,
    ) -> Result<Kernel<S>> {
        Kernel::new(self.create_kernel(name)?, Some(Arc::new(explain)))
    }

    fn create_kernel(&self, name: &str) -> Result<UntypedKernel> {
        self.check_linked()?;
        let (core, c_name) = (self.context().core(), c_string("the kernel's name", name)?);
        // SAFETY: the program is live, and the name a C string.
        let raw = unsafe { create!(core, clCreateKernel(self.as_raw(), c_name.as_ptr())) };
        let raw = raw.map_err(|error| {
            let names = self.kernel_names().unwrap_or_default();
            let available: Vec<_> = names.split_terminator(';').map(str::to_owned).collect();
            match error.status() {
                Some(Status::INVALID_KERNEL_NAME)
                    if !available.iter().any(|known| known == name) =>
                {
                    ErrorKind::NoSuchKernel { name: name.to_owned(), available }.into()
                }
                _ => error.about(format_args!("`{name}`")),
            }
        })?;
        // SAFETY: the driver has just made this reference.
        UntypedKernel::new(unsafe { Owned::new(core, raw) }, self.clone())
    }

    /// Creates every kernel of the program, each with a [`Dynamic`] signature.
    ///
    /// # Errors
    ///
    /// Returns [`Call`](ErrorKind::Call) if the program has not been linked.
    #[doc(alias = "clCreateKernelsInProgram")]
    #[inline]
    pub fn kernels(&self) -> Result<Vec<Kernel<Dynamic>>> {
        let handles = self.create_all_kernels()?.into_iter();
        handles.map(|handle| Kernel::new(UntypedKernel::new(handle, self.clone())?, None)).collect()
    }
}

impl<S: Signature> Kernel<S> {
    fn new(kernel: UntypedKernel, explanation: Option<Explanation>) -> Result<Self> {
        let mut launcher = Launcher::new(kernel, explanation)?;
        if let Some(parameters) = S::PARAMETERS {
            launcher.check_signature(parameters.iter().copied())?;
        }
        Ok(Self { launcher, signature: PhantomData })
    }

    /// Creates a second kernel object for the same function. OpenCL kernels hold their arguments,
    /// so each thread needs its own, unless the threads use a [`SharedKernel`].
    ///
    /// # Errors
    ///
    /// Returns [`Call`](ErrorKind::Call) if the driver refuses.
    #[doc(alias = "clCloneKernel")]
    pub fn try_clone(&self) -> Result<Self> {
        Self::new(self.program.create_kernel(&self.name)?, self.launcher.explanation.clone())
    }

    /// Wraps a kernel that other code has created, and checks its signature.
    ///
    /// # Errors
    ///
    /// Returns [`InvalidInput`](ErrorKind::InvalidInput) if `raw` is null, and
    /// [`ArgumentCount`](ErrorKind::ArgumentCount) or [`ArgumentType`](ErrorKind::ArgumentType) if
    /// the signature does not match.
    ///
    /// # Safety
    ///
    /// `raw` is a live kernel of `context`; if it is `Owned`, the caller gives up a reference.
    /// Nothing else sets its arguments during a launch.
    #[doc(alias("clRetainKernel", "clReleaseKernel"))]
    pub unsafe fn from_raw(
        context: &Context,
        raw: cl_kernel,
        ownership: Ownership,
    ) -> Result<Self> {
        // SAFETY: the caller vouches that `raw` is a live kernel of `context`, and gives up a
        // reference if it is `Owned`. The kernel keeps its program alive, and `answer` gives a
        // buffer of `n` bytes.
        unsafe {
            let handle = ownership.take(context.core(), raw)?;
            let program = crate::foundation::arguments::answer(
                "clGetKernelInfo",
                cl_raw::CL_KERNEL_PROGRAM,
                |n, to, got| {
                    context.core().clGetKernelInfo(raw, cl_raw::CL_KERNEL_PROGRAM, n, to, got)
                },
            );
            Self::new(
                UntypedKernel::new(
                    handle,
                    Program::from_raw(context, program?, Ownership::Borrowed)?,
                )?,
                None,
            )
        }
    }
}

impl<S> Deref for Kernel<S> {
    type Target = UntypedKernel;

    #[inline]
    fn deref(&self) -> &UntypedKernel {
        &self.launcher.kernel
    }
}

impl<S> fmt::Debug for Kernel<S> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Kernel").field(&self.name).finish()
    }
}

impl UntypedKernel {
    fn new(handle: Owned<cl_kernel>, program: Program) -> Result<Self> {
        let context = program.context().clone();
        let kernel = Self { handle, context, program, name: "".into(), stuck_pointers: 0.into() };
        Ok(Self { name: kernel.function_name()?.into(), ..kernel })
    }

    fn declaration(&self) -> Result<Declaration> {
        match self.program.declared(&self.name) {
            Some(declared) => Ok(declared.clone()),
            // SAFETY: the kernel is live.
            None => unsafe { Declaration::read(self.handle.core(), self.as_raw()) },
        }
    }

    /// Returns the context that this object belongs to.
    #[inline]
    pub fn context(&self) -> &Context {
        &self.context
    }

    /// Returns the raw handle, which is valid while `self` is.
    ///
    /// Before you launch it, set any argument again that was last a slice of a buffer. The memory
    /// that stood in for the slice may have been freed.
    #[inline]
    pub fn as_raw(&self) -> cl_kernel {
        self.handle.raw()
    }
}

object!(
    UntypedKernel,
    KERNEL,
    |kernel| kernel.handle.core(),
    clGetKernelInfo(kernel.as_raw()),
    Owner::Context(kernel.context())
);
identity!(UntypedKernel);
