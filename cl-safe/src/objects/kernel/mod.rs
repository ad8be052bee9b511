//! Kernels.

mod argument;
mod declared;
mod held;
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
use crate::objects::program::Program;
use held::Understudy;
use limits::Limits;
use parameter::Parameter;

pub use argument::{Arg, Argument, Local};
pub use shared::SharedKernel;
pub use signature::{Dynamic, Signature};
pub use views::{ArgumentInfo, SubGroupInfo, WorkGroupInfo};
pub use work_size::WorkSize;

pub(crate) use declared::Declaration;

/// A kernel whose arguments are the [`Signature`] `S`. It has the accessors of [`UntypedKernel`].
///
/// `S` is only a marker: its references borrow nothing, and each launch takes its own.
/// Where a lifetime has to be written, as in a struct's field, write `'static`.
pub struct Kernel<S> {
    kernel: UntypedKernel,
    declaration: Declaration,
    /// The last parameters that passed the check.
    checked: Option<Vec<&'static Parameter>>,
    /// Whether the driver has confirmed that none of those is a number in a handle's place.
    is_passing_checked: bool,
    limits: Limits,
    /// What [`reach_svm`](Self::reach_svm) was given last.
    reached_svm: Option<Arc<[Shared<*mut c_void>]>>,
    /// Made for the first launch that is held.
    understudy: Option<Arc<Understudy>>,
    signature: PhantomData<fn() -> S>,
}

/// What every kernel has, whatever its arguments.
#[doc(alias = "cl_kernel")]
pub struct UntypedKernel {
    handle: Owned<cl_kernel>,
    /// The program's, kept nearer for launches.
    context: Context,
    program: Program,
    name: Box<str>,
}

impl Program {
    /// The kernel of this name, with its signature checked against the driver's argument info.
    ///
    /// Types that the driver cannot vouch for, such as typedefs, are taken on trust.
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

    /// Every kernel of the program.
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
    /// so each thread needs its own.
    #[doc(alias = "clCloneKernel")]
    pub fn try_clone(&self) -> Result<Self> {
        self.program.kernel(&self.name)
    }

    /// Wraps a kernel that other code has made, and checks its signature.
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

    /// Does nothing for the parameters that passed last.
    fn check_parameters(
        &mut self,
        given: impl Iterator<Item = &'static Parameter> + Clone,
    ) -> Result<()> {
        let key = |it: &'static Parameter| (it.passing, it.element);
        if self
            .checked
            .as_ref()
            .is_some_and(|it| it.iter().copied().map(key).eq(given.clone().map(key)))
        {
            return Ok(());
        }
        let given: Vec<_> = given.collect();
        self.is_passing_checked = self.declaration.check(&self.kernel, &given)?;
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

    /// The context that it belongs to.
    #[inline]
    pub fn context(&self) -> &Context {
        &self.context
    }

    /// The raw handle, which is valid while `self` is.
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
