//! Kernels.

mod any_memory;
mod argument;
mod declared;
mod held;
mod interface;
mod launch;
mod limits;
mod native;
mod parameter;
mod shared;
mod signature;
mod stand_in;
mod stray_writes;
mod suggestion;
mod tracked;
mod type_check;
mod views;
mod work_size;

use std::ffi::c_void;
use std::fmt;
use std::marker::PhantomData;
use std::ops::Deref;
use std::sync::Arc;

use cl_raw::{Status, cl_kernel};

use crate::discovery::context::Context;
use crate::discovery::keys::object::{Owner, object};
use crate::foundation::call::{c_string, create, list_handles};
use crate::foundation::error::{ErrorKind, Result};
use crate::foundation::handle::{Owned, Ownership, Shared, identity};
use crate::objects::program::{Match, Program};
use held::Understudy;
use limits::Limits;

pub use any_memory::{AnyImage, Input, Null, Output};
pub use argument::{Arg, Argument, Local};
pub use interface::{Entry, Interface, Parameter};
pub use shared::SharedKernel;
pub use signature::{Dynamic, Signature};
pub use views::{ArgumentInfo, SubGroupInfo, WorkGroupInfo};
pub use work_size::WorkSize;

pub(crate) use declared::Declaration;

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
    kernel: UntypedKernel,
    declaration: Declaration,
    /// The last parameters that passed the check.
    checked: Option<Vec<&'static parameter::Parameter>>,
    /// Whether the driver has confirmed that none of those parameters is a number where the kernel
    /// takes a handle.
    is_passing_checked: bool,
    limits: Limits,
    /// What [`reach_svm`](Self::reach_svm) was given last.
    reached_svm: Option<Arc<[Shared<*mut c_void>]>>,
    /// A second kernel object, which is created for the first launch that is held.
    understudy: Option<Arc<Understudy>>,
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
    name: Box<str>,
}

impl Program {
    /// Creates the kernel called `name`, and checks the signature `S` against the parameters that
    /// the driver reports.
    ///
    /// Drivers report only the name of a typedef or a struct, so such types are taken on trust.
    ///
    /// # Errors
    ///
    /// Returns [`NoSuchKernel`](ErrorKind::NoSuchKernel), which lists the program's kernels, if
    /// there is none of that name. Returns [`ArgumentCount`](ErrorKind::ArgumentCount) or
    /// [`ArgumentType`](ErrorKind::ArgumentType) if the signature does not match, and
    /// [`Call`](ErrorKind::Call) if the program has not been linked.
    #[doc(alias = "clCreateKernel")]
    pub fn kernel<S: Signature>(&self, name: &str) -> Result<Kernel<S>> {
        Kernel::new(self.create_kernel(name)?)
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
                Some(Status::INVALID_KERNEL_NAME) if !available.iter().any(|it| it == name) => {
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
    pub fn kernels(&self) -> Result<Vec<Kernel<Dynamic>>> {
        self.check_linked()?;
        let core = self.context().core();
        // SAFETY: `list_handles` gives an array with the room it says, which gets new references.
        let handles: Vec<_> = unsafe {
            let made = list_handles("clCreateKernelsInProgram", |room, array, count| {
                core.clCreateKernelsInProgram(self.as_raw(), room, array, count)
            });
            made?.into_iter().map(|raw| Owned::new(core, raw)).collect()
        };
        handles
            .into_iter()
            .map(|handle| Kernel::new(UntypedKernel::new(handle, self.clone())?))
            .collect()
    }
}

impl<S: Signature> Kernel<S> {
    fn new(kernel: UntypedKernel) -> Result<Self> {
        let mut kernel = Self {
            limits: Limits::of(&kernel)?,
            reached_svm: None,
            understudy: None,
            declaration: Declaration::of(&kernel)?,
            kernel,
            checked: None,
            is_passing_checked: false,
            signature: PhantomData,
        };
        if let Some(parameters) = S::PARAMETERS {
            kernel.check_parameters(parameters.iter().copied())?;
        }
        Ok(kernel)
    }

    /// Creates a second kernel object for the same function. OpenCL kernels hold their arguments,
    /// so each thread needs its own, unless the threads use a [`SharedKernel`].
    ///
    /// # Errors
    ///
    /// Returns [`Call`](ErrorKind::Call) if the driver refuses.
    #[doc(alias = "clCloneKernel")]
    pub fn try_clone(&self) -> Result<Self> {
        self.program.kernel(&self.name)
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
        // SAFETY: the caller's promise is the same, and a kernel keeps its program alive.
        unsafe {
            let handle = ownership.take(context.core(), raw)?;
            let program = crate::foundation::arguments::answer(
                "clGetKernelInfo",
                cl_raw::CL_KERNEL_PROGRAM,
                |n, to, got| {
                    context.core().clGetKernelInfo(raw, cl_raw::CL_KERNEL_PROGRAM, n, to, got)
                },
            );
            Self::new(UntypedKernel::new(
                handle,
                Program::from_raw(context, program?, Ownership::Borrowed)?,
            )?)
        }
    }

    #[cfg(feature = "cache")]
    pub(crate) fn into_declaration(self) -> (String, Declaration) {
        (self.kernel.name.into(), self.declaration)
    }

    /// Checks `given` against the declaration, unless the same parameters passed the last check.
    fn check_parameters(
        &mut self,
        given: impl Iterator<Item = &'static parameter::Parameter> + Clone,
    ) -> Result<()> {
        let key = |it: &'static parameter::Parameter| (it.passing, it.element, (it.in_rust)());
        if self
            .checked
            .as_ref()
            .is_some_and(|it| it.iter().copied().map(key).eq(given.clone().map(key)))
        {
            return Ok(());
        }
        let given: Vec<_> = given.collect();
        self.is_passing_checked = self.declaration.check(&self.kernel, &given)?;
        if self.context().checks_launches() {
            self.check_types_of(&given, Match::Alike)?;
        }
        self.checked = Some(given);
        Ok(())
    }
}

impl<S> Deref for Kernel<S> {
    type Target = UntypedKernel;

    #[inline]
    fn deref(&self) -> &UntypedKernel {
        &self.kernel
    }
}

impl<S> fmt::Debug for Kernel<S> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Kernel").field(&self.name).finish()
    }
}

impl UntypedKernel {
    fn new(handle: Owned<cl_kernel>, program: Program) -> Result<Self> {
        let kernel = Self { handle, context: program.context().clone(), program, name: "".into() };
        Ok(Self { name: kernel.function_name()?.into(), ..kernel })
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
    |it| it.handle.core(),
    clGetKernelInfo(it.as_raw()),
    Owner::Context(it.context())
);
identity!(UntypedKernel);
