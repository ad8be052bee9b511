//! Builds programs from source.

use std::ptr::{null, null_mut};
use std::sync::Arc;

use cl_raw::{Printable, Status, Version};

use super::{BuildInfo, Inner, Program};
use crate::call::{c_string, call, create};
use crate::handle::Owned;
use crate::{Context, Error, ErrorKind, Result};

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
    fn logs(&self) -> Vec<(String, String)> {
        let log = |device| {
            BuildInfo { program: self, device }.log().unwrap_or_else(|error| error.to_string())
        };
        self.context().devices().iter().map(|device| (device.to_string(), log(device))).collect()
    }
}
