//! Checks what is behind the typedefs and the structs of a signature.

use super::declared::Element;
use super::parameter::{Parameter, Passing};
use super::{Kernel, Signature};
use crate::foundation::error::{Error, Result};
use crate::objects::program::{Assertions, Match};

impl<S: Signature> Kernel<S> {
    /// Checks the types that [`Program::kernel`](crate::Program::kernel) has taken on trust.
    ///
    /// A typedef has to be the number or the vector that the signature says. A struct has to be of
    /// the same size, and each member that has the same name on both sides has to be at the same
    /// place and of the same type. Where the two sides have other shapes, such as an array for a
    /// struct, only their sizes are compared. The device's compiler decides, so this costs one more build.
    /// With [`CL_CHECK=1`](crate::guide::debugging), every kernel is checked when it is made.
    ///
    /// A [`Dynamic`](super::Dynamic) kernel is checked against the arguments of its last launch.
    ///
    /// ```
    /// use cl_safe::{Buffer, Queue};
    ///
    /// let source = "typedef float real; kernel void clear(global real *x) { *x = 0; }";
    /// let program = Queue::best()?.context().build(source)?;
    /// assert!(program.kernel::<(&mut Buffer<f32>,)>("clear")?.check_types().is_ok());
    /// assert!(program.kernel::<(&mut Buffer<u64>,)>("clear").and_then(|it| it.check_types()).is_err());
    /// # Ok::<(), cl_safe::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// A type differs, which is a [`Mismatch`](crate::ErrorKind::Mismatch) that names it. Or there
    /// is nothing to check with, because the program was not built from source in one step, a file
    /// that it includes is gone, or the driver gives no argument info.
    pub fn check_types(&self) -> Result<()> {
        let parameters = self.checked.as_deref().unwrap_or_default();
        self.check_types_of(parameters, Match::Alike)?.then_some(()).ok_or_else(|| {
            let name = &self.name;
            Error::invalid_input(format!(
                "the types of `{name}` cannot be checked without its source and its argument info"
            ))
        })
    }

    /// Gives whether there was enough to check with.
    pub(super) fn check_types_of(&self, parameters: &[&Parameter], rule: Match) -> Result<bool> {
        let mut assertions = Assertions::new(rule);
        for (index, parameter) in parameters.iter().enumerate() {
            let name = match self.declaration.element(index) {
                None => return Ok(false),
                Some(Element::Users(name)) => name,
                Some(Element::BuiltIn { name, .. })
                    if !self.declaration.confirms(index, parameter) =>
                {
                    name
                }
                Some(_) => continue,
            };
            if let Some(layout) = parameter.layout {
                let is_element = parameter.passing != Passing::Value;
                assertions.add(&self.describe_by_name(index), &name, &layout(), is_element, &[]);
            }
        }
        let Some((source, options)) = self.program.origin().filter(|_| !assertions.is_empty())
        else {
            return Ok(assertions.is_empty());
        };
        let build = |text: String| self.context().build_text(&text, options);
        let Err(error) = build(assertions.after(source)) else { return Ok(true) };
        match (assertions.failure_in(&error), rule) {
            (Some(failure), _) => Err(failure),
            (None, Match::Exact) => Err(Assertions::lost_name(&error)),
            // A member may have another name in the kernel, which is no fault. But then the
            // compiler must at least have come as far as the assertions.
            (None, Match::Alike) => {
                let certain = Assertions::failing();
                Ok(build(certain.after(source)).is_err_and(|it| certain.failure_in(&it).is_some()))
            }
        }
    }

    pub(super) fn describe_by_name(&self, index: usize) -> String {
        format!("argument {index} (`{}`) of `{}`", self.declaration.name_of(index), self.name)
    }
}
