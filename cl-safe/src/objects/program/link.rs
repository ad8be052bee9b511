//! Compiles and links in separate steps.

use std::cell::Cell;
use std::ffi::{CStr, CString, c_void};
use std::ptr::{null, null_mut};

use cl_raw::{Core, cl_program};

use super::origin::Unit;
use super::{BuildOptions, Origin, Program, workarounds};
use crate::discovery::context::Context;
use crate::foundation::call::{c_string, call, check, counted, non_null};
use crate::foundation::error::{Error, Result};
use crate::foundation::handle::{Owned, Ownership, SendPtr};
use crate::foundation::map::Set;
use crate::foundation::panics::contain_panic;

/// PoCL collects the link options in an array of 512 bytes.
const LONGEST_POCL_OPTIONS: usize = 480;
/// PoCL appends a header's name to a folder's path in an array of 1,024 bytes.
const LONGEST_HEADER_NAME: usize = 512;

thread_local! {
    /// The function table of this thread's current link, and the program that the link's callback
    /// got.
    static LINKING: Cell<Option<&'static Core>> = const { Cell::new(None) };
    static LINKED: Cell<Option<Owned<cl_program>>> = const { Cell::new(None) };
}

/// Compiled code, or a library, that is still to be [linked](Context::link).
#[derive(Clone, Debug)]
pub struct Unlinked(Program);

impl Unlinked {
    /// Returns the underlying program, for its log and its binaries. It has no kernels yet.
    pub fn program(&self) -> &Program {
        &self.0
    }
}

impl Context {
    /// Compiles `source` without linking it. The source can include `headers`, each of which is a
    /// name and that header's text.
    ///
    /// ```
    /// let queue = cl_safe::Queue::best()?;
    /// let context = queue.context();
    /// let headers = [("twice.h", "int twice(int n);")];
    /// let helper = context.compile("int twice(int n) { return 2 * n; }", &[], "")?;
    /// let main = "#include \"twice.h\"\nkernel void k(global int *n) { *n = twice(*n); }";
    /// let program = context.link(&[&context.compile(main, &headers, "")?, &helper], "")?;
    /// assert_eq!(program.kernel_names()?, "k");
    /// # Ok::<(), cl_safe::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// Returns one of these errors:
    ///
    /// - [`Build`](crate::ErrorKind::Build), which shows the compiler's log, if the source does not
    ///   compile.
    /// - [`InvalidInput`](crate::ErrorKind::InvalidInput) if the options are malformed, a text
    ///   contains a NUL, or a header's name is not a relative path of at most 512 bytes without
    ///   `..`.
    /// - [`MissingFunction`](crate::ErrorKind::MissingFunction) before OpenCL 1.2.
    #[doc(alias = "clCompileProgram")]
    pub fn compile(
        &self,
        source: &str,
        headers: &[(&str, &str)],
        options: impl Into<BuildOptions>,
    ) -> Result<Unlinked> {
        let (options, plain) = (options.into(), BuildOptions::new());
        let headers =
            headers.iter().map(|(name, text)| (name.to_string(), plain.before(text, None)));
        self.compile_unit(Unit::new(options.before(source, None), headers.collect(), options))
    }

    pub(super) fn compile_unit(&self, unit: Unit) -> Result<Unlinked> {
        let (mut names, mut texts) = (Vec::new(), Vec::new());
        for (name, _) in &unit.headers {
            names.push(header_name(name)?);
        }
        for (_, text) in &unit.headers {
            texts.push(self.with_source(text)?);
        }
        let program = self.with_source(&unit.text)?;
        let (core, raw) = (self.core(), SendPtr(program.as_raw()));
        // SAFETY: `names` and `texts` each have `count` live elements. Without a callback, the
        // compilation ends in the call.
        let compile = |options: &CStr| unsafe {
            let names: Vec<_> = names.iter().map(|name| name.as_ptr()).collect();
            let texts: Vec<_> = texts.iter().map(Program::as_raw).collect();
            let ((count, texts), names) = (counted(&texts)?, counted(&names)?.1.cast_mut());
            let (raw, options) = (raw.get(), options.as_ptr());
            call!(
                core,
                clCompileProgram(raw, 0, null(), options, count, texts, names, None, null_mut())
            )
        };
        let program = program.translate(&unit.options, &compile)?;
        Ok(Unlinked(program.with_origin(Origin::Linked(vec![unit], BuildOptions::new()))))
    }

    /// Links `parts` into a program that has kernels.
    ///
    /// # Errors
    ///
    /// Returns [`Build`](crate::ErrorKind::Build) if the link fails, as it does for an undefined
    /// function. Returns [`InvalidInput`](crate::ErrorKind::InvalidInput) if `parts` is empty or
    /// has one twice, or the options are malformed, and [`OtherContext`](crate::ErrorKind::OtherContext) if a part
    /// belongs to another context.
    #[doc(alias = "clLinkProgram")]
    pub fn link(&self, parts: &[&Unlinked], options: impl Into<BuildOptions>) -> Result<Program> {
        self.link_with(parts, options.into())
    }

    pub(super) fn link_with(&self, parts: &[&Unlinked], options: BuildOptions) -> Result<Program> {
        let add_units = |mut units: Vec<Unit>, part: &&Unlinked| {
            units.extend_from_slice(part.0.origin()?.units());
            Some(units)
        };
        let units = parts.iter().try_fold(Vec::new(), add_units);
        let mut program = workarounds::check_kernel_names(self.link_parts(parts, &options)?)?;
        if let Some(units) = &units
            && workarounds::has_missing_intrinsics(&program)
        {
            let mut parts = Vec::new();
            for mut unit in units.clone() {
                unit.options = unit.options.unoptimized();
                parts.push(self.compile_unit(unit)?);
            }
            program = self.link_parts(&Vec::from_iter(&parts), &options)?;
        }
        Ok(match units {
            Some(units) => program.with_origin(Origin::Linked(units, options)),
            None => program,
        })
    }

    fn link_parts(&self, parts: &[&Unlinked], options: &BuildOptions) -> Result<Program> {
        let mut seen = Set::new();
        if !parts.iter().all(|part| seen.add(part.0.as_raw().addr())) {
            // Oclgrind ends the process when a function is defined twice.
            return Err(Error::invalid_input("a part to link is given twice"));
        } else if parts.is_empty() {
            return Err(Error::invalid_input("there is nothing to link"));
        }
        for part in parts {
            self.check_same(part.0.context(), || "a part to link".to_owned())?;
        }
        let like_pocl = self.quirks().links_like_pocl;
        let mut options = options.checked(self)?.to_owned();
        if like_pocl && options.len() > LONGEST_POCL_OPTIONS {
            return Err(Error::invalid_input(format!(
                "this driver takes at most {LONGEST_POCL_OPTIONS} bytes of link options"
            )));
        } else if like_pocl {
            options += " -cl-kernel-arg-info";
        }
        let options = c_string("the options", options.trim_start())?;
        let handles: Vec<_> = parts.iter().map(|part| part.0.as_raw()).collect();
        let ((count, handles), mut status) = (counted(&handles)?, cl_raw::CL_SUCCESS);
        // With a callback, any other driver may return before the link has ended.
        let callback = like_pocl.then_some(keep_linked_program as _);
        LINKING.set(Some(self.core()));
        // SAFETY: the parts are of this context, and the link ends in the call.
        let raw = unsafe {
            let (on, options, data) = (self.as_raw(), options.as_ptr(), null_mut());
            self.core().clLinkProgram(
                on,
                0,
                null(),
                options,
                count,
                handles,
                callback,
                data,
                &mut status,
            )
        };
        let (_, kept) = (LINKING.take(), LINKED.take());
        let (raw, linked) = (raw?, check("clLinkProgram", Ok(status)));
        match (kept, linked) {
            (Some(failed), linked) if raw.is_null() => Program::new(failed, self).with_logs(linked),
            (None, Err(refusal)) if raw.is_null() => Err(refusal),
            // SAFETY: a program that `clLinkProgram` returns is a new reference, even if the link
            // has failed.
            (_, linked) => unsafe { self.adopt(non_null("clLinkProgram", raw))? }.with_logs(linked),
        }
    }

    /// Links `parts` into a library, which can be a part of later links.
    ///
    /// # Errors
    ///
    /// Fails as [`link`](Self::link) does.
    pub fn link_library(&self, parts: &[&Unlinked]) -> Result<Unlinked> {
        self.link(parts, "-create-library").map(Unlinked)
    }
}

/// Retains the program of a link, whose log would otherwise be lost if the link has failed.
///
/// # Safety
///
/// `program` is null or live.
unsafe extern "system" fn keep_linked_program(program: cl_program, _: *mut c_void) {
    // SAFETY: the caller vouches that `program` is null or live, and it comes from this thread's
    // link, whose table is `core`.
    let keep = |core| unsafe { Ownership::Borrowed.take(core, program).ok() };
    contain_panic(|| LINKED.set(LINKING.get().and_then(keep)));
}

/// Checks a header's name, because PoCL writes each header to a file with that name.
fn header_name(name: &str) -> Result<CString> {
    if name.len() > LONGEST_HEADER_NAME {
        Err(Error::invalid_input(format!(
            "a header's name has at most {LONGEST_HEADER_NAME} bytes, not {}",
            name.len()
        )))
    } else if name.split(['/', '\\']).any(|part| matches!(part, "" | "..")) {
        Err(Error::invalid_input(format!(
            "a header's name is a relative path without `..`, not {name:?}"
        )))
    } else {
        c_string("a header's name", name)
    }
}
