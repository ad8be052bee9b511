//! Programs.

use std::ptr::{null, null_mut};
use std::sync::Arc;

use cl_raw::info::{Answer, Family, ReadError, ask, families};
use cl_raw::{
    CL_PROGRAM_BINARIES, CL_PROGRAM_BINARY_SIZES, Printable, Status, Version, cl_program,
    one_at_a_time,
};

use crate::call::{c_string, call, create};
use crate::handle::{Owned, identity};
use crate::info::object::{Owner, Source, asking, object};
use crate::{Context, Device, Error, ErrorKind, Result};

/// Larger binaries than this, all devices' together, are taken for a driver's mistake.
const BINARIES_LIMIT: usize = 1 << 30;

/// Kernels that have been built for the devices of a context.
#[doc(alias = "cl_program")]
#[derive(Clone)]
pub struct Program(Arc<Inner>);

struct Inner {
    handle: Owned<cl_program>,
    context: Context,
}

/// How a [`Program`] was built for one device.
#[derive(Clone, Copy, Debug)]
pub struct BuildInfo<'a> {
    program: &'a Program,
    device: &'a Device,
}

impl Context {
    /// Builds OpenCL C for every device. An error shows the compiler's log.
    pub fn build(&self, source: &str) -> Result<Program> {
        self.build_with(source, "")
    }

    /// Builds OpenCL C with compiler options, such as `-DN=4 -I "my kernels"`.
    #[doc(alias("clCreateProgramWithSource", "clBuildProgram"))]
    pub fn build_with(&self, source: &str, options: &str) -> Result<Program> {
        let source = c_string("the source", source.strip_prefix('\u{feff}').unwrap_or(source))?;
        check_options(options)?;

        let core = self.core();
        // SAFETY: the source is one C string, and the result a new reference.
        let handle = unsafe {
            Owned::new(
                core,
                create!(
                    core,
                    clCreateProgramWithSource(self.as_raw(), 1, &mut source.as_ptr(), null())
                )?,
            )
        };
        let program = Program(Arc::new(Inner { handle, context: self.clone() }));
        let build = |options: &str| {
            let options = c_string("the options", options.trim_start())?;
            // SAFETY: the options are a C string; without a callback, the build ends in the call.
            unsafe {
                call!(
                    core,
                    clBuildProgram(program.as_raw(), 0, null(), options.as_ptr(), None, null_mut())
                )
            }
        };
        // Without this option, a kernel's signature cannot be checked.
        let has_argument_info =
            self.devices().iter().all(|it| it.opencl_version() >= Version::new(1, 2, 0));
        let mut built = if has_argument_info {
            build(&format!("{options} -cl-kernel-arg-info"))
        } else {
            build(options)
        };
        // With it, NVIDIA's compiler writes bad assembly for a kernel that has no arguments.
        if built.is_err()
            && has_argument_info
            && program.logs().iter().any(|(_, log)| log.contains("ptxas"))
        {
            built = build(options);
        }
        match built.as_ref().map_err(Error::status) {
            Err(Some(status @ (Status::BUILD_PROGRAM_FAILURE | Status::INVALID_BUILD_OPTIONS))) => {
                return Err(ErrorKind::Build { status, logs: program.logs() }.into());
            }
            Ok(()) if log::log_enabled!(log::Level::Debug) => {
                for (device, log) in program.logs() {
                    log::debug!("built a program for {device}: {:#}", Printable(log.trim()));
                }
            }
            _ => {}
        }
        built.map(|()| program)
    }
}

/// Oclgrind crashes on a word that is not an option, as a path with an unquoted space leaves one.
fn check_options(options: &str) -> Result<()> {
    const WITH_OPERAND: [&str; 8] = ["-D", "-I", "-U", "-include", "-x", "-s", "-Xclang", "-mllvm"];
    let mut quoted = false;
    let mut words = options
        .split(|c: char| {
            quoted ^= c == '"';
            c.is_whitespace() && !quoted
        })
        .filter(|word| !word.is_empty());
    let refuse = |why: String| Err(Error::invalid(format!("in the build options, {why}")));
    while let Some(word) = words.next() {
        if !word.starts_with('-') {
            return refuse(format!(
                "{word:?} is not an option; put a path with spaces in double quotes"
            ));
        } else if WITH_OPERAND.contains(&word) && words.next().is_none() {
            return refuse(format!("{word} has nothing after it"));
        }
    }
    if quoted { refuse("a double quote is not closed".to_owned()) } else { Ok(()) }
}

impl Program {
    /// # Safety
    ///
    /// `raw` is a live, built program of `context`.
    pub(crate) unsafe fn retain(context: &Context, raw: cl_program) -> Result<Self> {
        // SAFETY: the caller vouches for the handle.
        let handle = unsafe { Owned::retain(context.core(), raw)? };
        Ok(Self(Arc::new(Inner { handle, context: context.clone() })))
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

    fn logs(&self) -> Vec<(String, String)> {
        let log = |device| {
            BuildInfo { program: self, device }.log().unwrap_or_else(|error| error.to_string())
        };
        self.context().devices().iter().map(|device| (device.to_string(), log(device))).collect()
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

impl Source for BuildInfo<'_> {
    fn family() -> &'static Family {
        &families::BUILD
    }

    fn ask(&self, key: u32, buffer: &mut [u8], size: &mut usize) -> Result<(), ReadError> {
        let (core, program, device) =
            (self.program.context().core(), self.program.as_raw(), self.device.as_raw());
        // SAFETY: the device is the live program's, and `ask` gives a buffer of the size it says.
        ask(buffer, size, |n, to, got| unsafe {
            core.clGetProgramBuildInfo(program, device, key, n, to, got)
        })
    }

    fn owner(&self) -> Owner<'_> {
        self.program.owner()
    }
}

object!(Program, BuildInfo<'_>);
identity!(Program);
