//! Kernels.

mod argument;
mod launch;
mod signature;
mod views;
mod work_size;

use std::fmt;
use std::marker::PhantomData;
use std::ops::Deref;

use cl_raw::info::{Family, ReadError, ask, families};
use cl_raw::{Status, cl_kernel};

pub use argument::{Argument, KernelType, Local};
pub use signature::Signature;
pub use views::{ArgumentInfo, SubGroupInfo, SubGroupInfoKhr, WorkGroupInfo};
pub use work_size::WorkSize;

use crate::call::{c_string, create};
use crate::handle::{Owned, identity};
use crate::info::object::{Owner, Source, object};
use crate::{Context, Device, ErrorKind, Program, Result};

/// A kernel whose arguments are the tuple `S`. It has the accessors of [`UntypedKernel`].
///
/// `S` is only a marker: its references borrow nothing, and each launch takes its own.
/// Where a lifetime has to be written, as in a struct's field, write `'static`.
pub struct Kernel<S> {
    kernel: UntypedKernel,
    /// The local memory that each device has left for arguments, if the kernel takes any.
    local_room: Vec<(Device, u64)>,
    signature: PhantomData<fn() -> S>,
}

/// What every kernel has, whatever its arguments.
#[doc(alias = "cl_kernel")]
pub struct UntypedKernel {
    handle: Owned<cl_kernel>,
    program: Program,
    name: Box<str>,
}

impl Program {
    /// The kernel of this name, with its signature checked against the driver's argument info.
    ///
    /// Types that the driver cannot vouch for, such as typedefs, are taken on trust.
    #[doc(alias = "clCreateKernel")]
    pub fn kernel<S: Signature>(&self, name: &str) -> Result<Kernel<S>> {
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
        let handle = unsafe { Owned::new(core, raw) };
        let kernel = UntypedKernel { handle, program: self.clone(), name: name.into() };
        let parameters = S::parameters();
        signature::check(&kernel, &parameters)?;
        let has_local =
            parameters.iter().any(|parameter| parameter.passing == argument::Passing::Local);
        let devices = self.context().devices().iter().filter(|_| has_local);
        // Once arguments are set, some drivers count them in the kernel's own use and some do not.
        let local_room = devices.map(|device| {
            let own = kernel.work_group_info(device)?.local_mem_size()?;
            Ok((device.clone(), device.local_mem_size()?.saturating_sub(own)))
        });
        Ok(Kernel {
            local_room: local_room.collect::<Result<_>>()?,
            kernel,
            signature: PhantomData,
        })
    }
}

impl<S> Deref for Kernel<S> {
    type Target = UntypedKernel;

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
    /// The context that it belongs to.
    #[inline]
    pub fn context(&self) -> &Context {
        self.program.context()
    }

    /// The raw handle, which is valid while `self` is.
    #[inline]
    pub fn as_raw(&self) -> cl_kernel {
        self.handle.raw()
    }
}

impl Source for UntypedKernel {
    fn family() -> &'static Family {
        &families::KERNEL
    }

    fn ask(&self, key: u32, buffer: &mut [u8], size: &mut usize) -> Result<(), ReadError> {
        let core = self.handle.core();
        // SAFETY: the kernel is live, and `ask` gives a buffer of the size that it says.
        ask(buffer, size, |n, to, got| unsafe {
            core.clGetKernelInfo(self.as_raw(), key, n, to, got)
        })
    }

    fn owner(&self) -> Owner<'_> {
        Owner::Context(self.context())
    }
}

object!(UntypedKernel);
identity!(UntypedKernel);
