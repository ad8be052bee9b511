//! Programs.

mod build;
mod link;
mod load;
mod macro_value;
mod options;
mod workarounds;

use std::collections::BTreeMap;
use std::ptr::null_mut;
use std::sync::{Arc, OnceLock};

use cl_raw::info::{Answer, Family, ReadError, ask, families};
use cl_raw::values::ProgramBinaryType;
use cl_raw::{CL_PROGRAM_BINARIES, CL_PROGRAM_BINARY_SIZES, Status, cl_program, one_at_a_time};

use crate::discovery::context::Context;
use crate::discovery::device::Device;
use crate::discovery::keys::object::{Owner, Source, asking, object};
use crate::foundation::call::call;
use crate::foundation::callback;
use crate::foundation::error::{Error, Result};
use crate::foundation::handle::{Owned, Ownership, identity};
use crate::objects::kernel::Declaration;

pub use link::Unlinked;
pub use load::Spirv;
pub use macro_value::MacroValue;
pub use options::BuildOptions;
#[cfg(feature = "cache")]
pub(crate) use {
    build::{read_limited, read_source},
    workarounds::distinction,
};

/// Larger binaries than this, all devices' together, are taken for a driver's mistake.
const BINARIES_LIMIT: usize = 1 << 30;

/// Kernels that have been built for the devices of a context.
#[doc(alias = "cl_program")]
#[derive(Clone)]
pub struct Program(Arc<Inner>);

struct Inner {
    handle: Owned<cl_program>,
    context: Context,
    /// What its kernels take, if the driver said so when it built them from source.
    declared: OnceLock<BTreeMap<String, Declaration>>,
    /// Set if this crate has made it from SPIR-V, which not every driver remembers.
    is_spirv: OnceLock<()>,
}

/// How a [`Program`] was built for one device.
#[derive(Clone, Copy, Debug)]
pub struct BuildInfo<'a> {
    program: &'a Program,
    device: &'a Device,
}

impl Program {
    fn new(handle: Owned<cl_program>, context: &Context) -> Self {
        Self(Arc::new(Inner {
            handle,
            context: context.clone(),
            declared: OnceLock::new(),
            is_spirv: OnceLock::new(),
        }))
    }

    #[cfg(feature = "cache")]
    pub(crate) fn declare(&self, kernels: BTreeMap<String, Declaration>) {
        _ = self.0.declared.set(kernels);
    }

    /// Whether it comes from SPIR-V, whose integers have no sign.
    pub(crate) fn is_spirv(&self) -> bool {
        self.0.is_spirv.get().is_some() || self.il().is_ok_and(|module| !module.is_empty())
    }

    /// Intel's runtime crashes when it is asked for the kernels of a program that has none yet.
    pub(crate) fn check_linked(&self) -> Result<()> {
        let is_unlinked = |device| {
            let kind = BuildInfo { program: self, device }.binary_type();
            matches!(kind, Ok(ProgramBinaryType::COMPILED_OBJECT | ProgramBinaryType::LIBRARY))
        };
        match self.context().devices().iter().all(is_unlinked) {
            true => Err(Error::call("clCreateKernel", Status::INVALID_PROGRAM_EXECUTABLE)),
            false => Ok(()),
        }
    }

    pub(crate) fn declared(&self, kernel: &str) -> Option<&Declaration> {
        self.0.declared.get()?.get(kernel)
    }

    /// Wraps a program that other code has made.
    ///
    /// # Safety
    ///
    /// `raw` is a live program of `context`, which nothing builds from now on; if it is `Owned`,
    /// the caller gives up a reference.
    #[doc(alias("clRetainProgram", "clReleaseProgram"))]
    pub unsafe fn from_raw(
        context: &Context,
        raw: cl_program,
        ownership: Ownership,
    ) -> Result<Self> {
        // SAFETY: the caller's promise is the same.
        Ok(Self::new(unsafe { ownership.take(context.core(), raw)? }, context))
    }

    /// Calls `closure` when the destructors of its variables have run, as
    /// [`Event::on_end`](crate::Event::on_end) does. Needs OpenCL 2.2, and few drivers have it.
    #[doc(alias = "clSetProgramReleaseCallback")]
    pub fn on_destroyed(&self, closure: impl FnOnce() + Send + 'static) -> Result<()> {
        let (core, device) = (self.context().core(), &self.context().devices()[0]);
        // Where there are none, a driver of OpenCL 3.0 need not have the function.
        let has = device.optional(|_| self.scope_global_dtors_present())?;
        device.require(has, "destructors in this program", "OpenCL 2.2 and OpenCL C++")?;
        // SAFETY: the program is live, and the callback's data is only a number.
        let attach = |data| unsafe {
            call!(core, clSetProgramReleaseCallback(self.as_raw(), Some(callback::destroyed), data))
        };
        callback::register(|_| closure(), |ticket| attach(ticket.user_data()))
    }

    /// The context that it belongs to.
    pub fn context(&self) -> &Context {
        &self.0.context
    }

    /// The log, options and status of its build for one of the context's devices.
    #[doc(alias = "clGetProgramBuildInfo")]
    pub fn build_info<'a>(&'a self, device: &'a Device) -> Result<BuildInfo<'a>> {
        self.context().check_device(device)?;
        Ok(BuildInfo { program: self, device })
    }

    /// The raw handle, which is valid while `self` is.
    pub fn as_raw(&self) -> cl_program {
        self.0.handle.raw()
    }

    /// The one key whose buffer is an input: a pointer for each device, to room for its binary.
    pub(crate) fn read_binaries(&self) -> Result<Vec<Vec<u8>>, ReadError> {
        // PoCL makes its binaries at the first question, without a lock.
        one_at_a_time(|| self.copy_binaries())
    }

    fn copy_binaries(&self) -> Result<Vec<Vec<u8>>, ReadError> {
        let sizes = Vec::<usize>::read(asking(self, CL_PROGRAM_BINARY_SIZES))?;
        let total = sizes.iter().fold(0, |total: usize, size| total.saturating_add(*size));
        if total > BINARIES_LIMIT {
            return Err(ReadError::too_large(total, BINARIES_LIMIT));
        }
        let mut binaries: Vec<_> = sizes.into_iter().map(|size| vec![0u8; size]).collect();
        let mut pointers: Vec<_> = binaries
            .iter_mut()
            .map(|it| if it.is_empty() { null_mut() } else { it.as_mut_ptr() })
            .collect();
        if total > 0 {
            let (size, array) = (size_of_val(&pointers[..]), pointers.as_mut_ptr().cast());
            // SAFETY: each pointer has the room that the driver asked for, and no other thread has
            // asked since.
            ask(&mut [], &mut 0, |_, _, _| unsafe {
                self.0.handle.core().clGetProgramInfo(
                    self.as_raw(),
                    CL_PROGRAM_BINARIES,
                    size,
                    array,
                    null_mut(),
                )
            })?;
        }
        Ok(binaries)
    }
}

impl Source for Program {
    fn family() -> &'static Family {
        &families::PROGRAM
    }

    fn ask(&self, key: u32, buffer: &mut [u8], size: &mut usize) -> Result<(), ReadError> {
        // The driver would follow the buffer's bytes as pointers, so as bytes this key is the
        // binaries themselves, one after another.
        if key == CL_PROGRAM_BINARIES {
            let bytes = self.read_binaries()?.concat();
            *size = bytes.len();
            buffer.iter_mut().zip(bytes).for_each(|(to, byte)| *to = byte);
            return Ok(());
        }
        let core = self.0.handle.core();
        let mut call = || {
            // SAFETY: the program is live, and `ask` gives a buffer of the size that it says.
            ask(buffer, size, |n, to, got| unsafe {
                core.clGetProgramInfo(self.as_raw(), key, n, to, got)
            })
        };
        if key == CL_PROGRAM_BINARY_SIZES { one_at_a_time(call) } else { call() }
    }

    fn owner(&self) -> Owner<'_> {
        Owner::Context(self.context())
    }
}

object!(Program);
object!(
    BuildInfo<'_>,
    BUILD,
    |it| it.program.context().core(),
    clGetProgramBuildInfo(it.program.as_raw(), it.device.as_raw()),
    Owner::Nothing
);
identity!(Program);
