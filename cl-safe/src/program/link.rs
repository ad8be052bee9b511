//! Compiles and links in separate steps.

use std::ffi::CString;
use std::ptr::{null, null_mut};

use super::{BuildOptions, Program};
use crate::call::{c_string, call, check, counted};
use crate::{Context, Error, Result};

/// Compiled code, or a library, that is still to be [linked](Context::link).
#[derive(Clone, Debug)]
pub struct Unlinked(Program);

impl Unlinked {
    /// The driver's object, for its log and binaries. It has no kernels yet.
    pub fn program(&self) -> &Program {
        &self.0
    }
}

impl Context {
    /// Compiles `source`, which can include `headers`: each a name and its text. Needs OpenCL 1.2.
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
    #[doc(alias = "clCompileProgram")]
    pub fn compile(
        &self,
        source: &str,
        headers: &[(&str, &str)],
        options: impl Into<BuildOptions>,
    ) -> Result<Unlinked> {
        let options = options.into();
        let names: Vec<_> =
            headers.iter().map(|(name, _)| header_name(name)).collect::<Result<_>>()?;
        let texts = headers
            .iter()
            .map(|(_, text)| self.with_source(&BuildOptions::new().before(text, None)));
        let texts: Vec<_> = texts.collect::<Result<_>>()?;
        let (names, texts): (Vec<_>, Vec<_>) =
            names.iter().zip(&texts).map(|(name, text)| (name.as_ptr(), text.as_raw())).unzip();
        let ((count, texts), (_, names)) = (counted(&texts)?, counted(&names)?);
        let program = self.with_source(&options.before(source, None))?;
        let (core, raw) = (self.core(), program.as_raw());
        // SAFETY: both lists have `count` live elements, and without a callback it ends in the call.
        let compile = |options| unsafe {
            call!(
                core,
                clCompileProgram(
                    raw,
                    0,
                    null(),
                    options,
                    count,
                    texts,
                    names.cast_mut(),
                    None,
                    null_mut()
                )
            )
        };
        program.translate(&options, compile).map(Unlinked)
    }

    /// Links `parts` into a program that has kernels.
    #[doc(alias = "clLinkProgram")]
    pub fn link(&self, parts: &[&Unlinked], options: impl Into<BuildOptions>) -> Result<Program> {
        if parts.is_empty() {
            return Err(Error::invalid("there is nothing to link"));
        }
        for part in parts {
            self.check_same(part.0.context(), || "a part to link".to_owned())?;
        }
        let options = c_string("the options", options.into().checked()?)?;
        let handles: Vec<_> = parts.iter().map(|part| part.0.as_raw()).collect();
        let ((count, handles), mut status) = (counted(&handles)?, cl_raw::CL_SUCCESS);
        // SAFETY: the parts are of this context, and without a callback it ends in the call.
        let raw = unsafe {
            let (context, options) = (self.as_raw(), options.as_ptr());
            self.core().clLinkProgram(
                context,
                0,
                null(),
                options,
                count,
                handles,
                None,
                null_mut(),
                &mut status,
            )?
        };
        let linked = check("clLinkProgram", Ok(status));
        if raw.is_null() {
            linked.clone()?;
        }
        // SAFETY: a link that fails can give a new reference too, for its log.
        unsafe { self.adopt(crate::call::non_null("clLinkProgram", raw))? }.with_logs(linked)
    }

    /// Links `parts` into a library, for other links to take.
    pub fn link_library(&self, parts: &[&Unlinked]) -> Result<Unlinked> {
        self.link(parts, "-create-library").map(Unlinked)
    }
}

/// PoCL writes each header to a file of its name.
fn header_name(name: &str) -> Result<CString> {
    match name.split(['/', '\\']).any(|part| matches!(part, "" | "..")) {
        true => Err(Error::invalid(format!(
            "a header's name is a relative path without `..`, not {name:?}"
        ))),
        false => c_string("a header's name", name),
    }
}
