//! Builds programs from source.

use std::ffi::CStr;
use std::fs::File;
use std::io::Read;
use std::path::Path;
use std::ptr::{null, null_mut};
use std::sync::atomic::Ordering;

use cl_raw::{Printable, Status, Version, cl_program};

use super::{BuildInfo, BuildOptions, Origin, Program, workarounds};
use crate::discovery::context::Context;
use crate::foundation::call::{c_string, call, create};
use crate::foundation::error::{Error, ErrorKind, Result};
use crate::foundation::handle::{Owned, SendPtr};
use crate::foundation::workers::with_large_stack;

/// A file that is larger than this is assumed to be the wrong file.
const SOURCE_LIMIT: u64 = 64 << 20;

impl Context {
    /// Compiles and links OpenCL C source for every device of the context.
    ///
    /// # Errors
    ///
    /// Returns [`Build`](ErrorKind::Build), which shows the compiler's log, if the source does not
    /// compile. Returns [`InvalidInput`](ErrorKind::InvalidInput) if it contains a NUL.
    pub fn build(&self, source: &str) -> Result<Program> {
        self.build_with(source, BuildOptions::new())
    }

    /// Like [`build`](Self::build), but with options for the compiler.
    ///
    /// # Errors
    ///
    /// Fails as [`build`](Self::build) does. Options that are malformed give
    /// [`InvalidInput`](ErrorKind::InvalidInput), and options that the compiler refuses give
    /// [`Build`](ErrorKind::Build).
    #[doc(alias("clCreateProgramWithSource", "clBuildProgram"))]
    pub fn build_with(&self, source: &str, options: impl Into<BuildOptions>) -> Result<Program> {
        let options = options.into();
        self.build_text(&options.before(source, None), &options)
    }

    /// Builds the source in the file at `path`, which can include the files beside it. The
    /// compiler's log shows the file's name.
    ///
    /// # Errors
    ///
    /// Returns [`Io`](ErrorKind::Io) if the file cannot be read, or is larger than 64 MiB.
    /// Otherwise it fails as [`build_with`](Self::build_with) does.
    pub fn build_file(
        &self,
        path: impl AsRef<Path>,
        options: impl Into<BuildOptions>,
    ) -> Result<Program> {
        let (source, options) = read_source(path.as_ref(), options.into())?;
        self.build_text(&source, &options)
    }

    /// Builds `text`, which has the definitions of `options` in it already.
    pub(crate) fn build_text(&self, text: &str, options: &BuildOptions) -> Result<Program> {
        let mut program = self.with_source(text)?.built(options)?;
        if workarounds::has_missing_intrinsics(&program) {
            program = self.with_source(text)?.built(&options.clone().unoptimized())?;
        }
        workarounds::restore_argument_info(&program, text, options);
        Ok(program.with_origin(Origin::built(text, options)))
    }

    pub(crate) fn with_source(&self, source: &str) -> Result<Program> {
        let source = c_string("the source", source)?;
        // SAFETY: the source is one C string, and the result is a new reference.
        unsafe {
            let raw = create!(
                self.core(),
                clCreateProgramWithSource(self.as_raw(), 1, &mut source.as_ptr(), null())
            );
            self.adopt(raw)
        }
    }

    /// # Safety
    ///
    /// `created` is a new reference to a program of this context.
    pub(super) unsafe fn adopt(&self, created: Result<cl_program>) -> Result<Program> {
        let raw = created.map_err(|error| error.about(&self.devices()[0]))?;
        // SAFETY: the caller vouches that `raw` is a new reference to a program of this context.
        Ok(Program::new(unsafe { Owned::new(self.core(), raw) }, self))
    }
}

/// Returns the text to compile for the file at `path`, and `options` with the file's folder added
/// to the include path.
#[inline]
pub(crate) fn read_source(path: &Path, options: BuildOptions) -> Result<(String, BuildOptions)> {
    let bytes =
        read_limited(path).map_err(|cause| Error::io(format!("read {}", path.display()), cause))?;
    if bytes.contains(&0) {
        return Err(Error::invalid_input(format!(
            "{} has NULs in it; save it as UTF-8, not UTF-16",
            path.display()
        )));
    }
    // Comments in another encoding do no harm.
    let source = options.before(&String::from_utf8_lossy(&bytes), Some(path));
    let includes = source.contains("include");
    let folder = path.parent().filter(|_| includes);
    Ok((source, folder.into_iter().fold(options, BuildOptions::include)))
}

pub(crate) fn read_limited(path: &Path) -> std::io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    match File::open(path)?.take(SOURCE_LIMIT + 1).read_to_end(&mut bytes)? as u64 {
        ..=SOURCE_LIMIT => Ok(bytes),
        _ => Err(std::io::Error::other(format!(
            "it is past the limit of {} MiB",
            SOURCE_LIMIT >> 20
        ))),
    }
}

impl Program {
    pub(crate) fn built(self, options: &BuildOptions) -> Result<Self> {
        let (core, raw) = (self.context().core(), SendPtr(self.as_raw()));
        // SAFETY: the options are a C string; without a callback, the build ends in the call.
        let build = |options: &CStr| unsafe {
            call!(core, clBuildProgram(raw.get(), 0, null(), options.as_ptr(), None, null_mut()))
        };
        self.translate(options, &build).and_then(workarounds::check_kernel_names)
    }

    /// Calls `compiler` with `options` and a request for argument info. If that fails, the error
    /// gets the logs.
    pub(super) fn translate(
        self,
        options: &BuildOptions,
        compiler: &(dyn Fn(&CStr) -> Result<()> + Sync),
    ) -> Result<Self> {
        let (options, _open_folders) =
            workarounds::reachable_folders(options.checked(self.context())?, self.context());
        let options = &(options + &workarounds::variant_option(self.context()));
        let run = |options: &str| {
            let options = c_string("the options", options.trim_start())?;
            with_large_stack(&|| compiler(&options))
        };
        // Without this option, a kernel's signature cannot be checked.
        let devices = self.context().devices();
        if devices.iter().any(|device| device.opencl_version() < Version::new(1, 2, 0)) {
            return self.with_logs(run(options));
        }
        let first = self.clone().with_logs(run(&format!("{options} -cl-kernel-arg-info")));
        match first.as_ref().map_err(Error::kind) {
            // When asked for argument info, NVIDIA's compiler writes bad assembly for a kernel that
            // has no arguments.
            Err(ErrorKind::Build { logs, .. })
                if logs.iter().any(|(_, log)| log.contains("ptxas")) =>
            {
                self.0.lacks_argument_info.store(true, Ordering::Relaxed);
                self.with_logs(run(options))
            }
            _ => first,
        }
    }

    pub(super) fn with_logs(self, outcome: Result<()>) -> Result<Self> {
        match outcome.as_ref().map_err(Error::status) {
            Err(Some(status)) => {
                let is_about_the_code = matches!(
                    status,
                    Status::BUILD_PROGRAM_FAILURE
                        | Status::COMPILE_PROGRAM_FAILURE
                        | Status::LINK_PROGRAM_FAILURE
                        | Status::INVALID_BUILD_OPTIONS
                        | Status::INVALID_COMPILER_OPTIONS
                        | Status::INVALID_LINKER_OPTIONS
                );
                // Drivers have statuses of their own for a failed build, such as NVIDIA's -9999.
                let has_log = |device| {
                    BuildInfo { program: &self, device }
                        .log()
                        .is_ok_and(|log| !log.trim().is_empty())
                };
                if is_about_the_code || self.context().devices().iter().any(has_log) {
                    return Err(ErrorKind::Build { status, logs: self.logs() }.into());
                }
            }
            Ok(()) if log::log_enabled!(log::Level::Debug) => {
                for (device, log) in self.logs() {
                    log::debug!("built a program for {device}: {:#}", Printable(log.trim()));
                }
            }
            _ => {}
        }
        outcome.map(|()| self)
    }

    fn logs(&self) -> Vec<(String, String)> {
        let log = |device| {
            let log = BuildInfo { program: self, device }.log();
            log.map_or_else(|error| error.to_string(), |log| workarounds::renumbered(log, self))
        };
        self.context().devices().iter().map(|device| (device.to_string(), log(device))).collect()
    }
}
