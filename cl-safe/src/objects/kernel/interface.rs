//! Checks a kernel against what its generated bindings expect.

use std::fmt;
use std::panic::AssertUnwindSafe;
use std::sync::{Arc, OnceLock};

use super::argument_type::{self, Passing};
use super::declared::Types;
use super::signature::Verified;
use super::{Arg, Argument, Kernel, SharedKernel, UntypedKernel, WorkSize};
use crate::foundation::error::{Error, ErrorKind, Result};
use crate::objects::event::Event;
use crate::objects::program::{Assertions, Declaration, Element, Program};
use crate::objects::queue::Queue;

/// A kernel as it was when its bindings were generated.
#[derive(Clone, Copy, Debug)]
pub struct Interface {
    pub(crate) name: &'static str,
    parameters: &'static [Parameter],
    work_group_size: Option<[usize; 3]>,
    is_size_known: bool,
    needs: &'static [&'static str],
}

/// One parameter of an [`Interface`].
#[derive(Clone, Copy, Debug)]
pub struct Parameter {
    name: &'static str,
    written_as: &'static str,
    given: &'static argument_type::ArgumentType,
}

/// A kernel of generated bindings, which launches through `&self`.
pub struct Entry {
    program: Arc<LazyProgram>,
    index: usize,
}

/// A kernel that agrees with its [`Interface`], or the reason why this device cannot launch it.
pub(crate) struct Checked(Result<SharedKernel<Verified>>);

type BuildProgram = Box<dyn Fn() -> Result<Vec<Checked>> + Send + Sync>;

/// The kernels of one program, which is built when the first of them is needed.
struct LazyProgram {
    /// It changes nothing that a panic could leave half done.
    build: AssertUnwindSafe<BuildProgram>,
    kernels: OnceLock<Result<Vec<Checked>>>,
}

/// What the source says about a kernel, for the checks that a driver's argument info leaves open.
pub(crate) struct Written<'a> {
    /// The types of the parameters when the bindings were generated.
    pub(crate) signature: Option<&'a str>,
    /// Returns the text of each file.
    pub(crate) texts: &'a dyn Fn() -> Vec<String>,
}

impl Parameter {
    /// The parameter `name`, which takes an `A`. `written_as` is the typedef or the struct that the
    /// source has for its value or its elements, with a `[0]` after it for each level of array.
    pub const fn new<A: Argument>(name: &'static str, written_as: &'static str) -> Self {
        Self { name, written_as, given: A::PARAMETER }
    }

    /// Returns whether the generator would map the built-in type `name` to this parameter's Rust
    /// type.
    #[inline]
    fn takes(&self, name: &str) -> bool {
        match (name, self.given.passing) {
            ("void", Passing::Local) => self.given.element == "uchar",
            ("void", _) => self.given.element.is_empty(),
            _ => self.given.element == name,
        }
    }
}

impl Interface {
    /// The kernel `name`.
    pub const fn new(name: &'static str, parameters: &'static [Parameter]) -> Self {
        Self { name, parameters, work_group_size: None, is_size_known: true, needs: &[] }
    }

    /// Says that it requires this work-group size.
    pub const fn work_group_size(self, size: [usize; 3]) -> Self {
        Self { work_group_size: Some(size), ..self }
    }

    /// Says that its required work-group size depends on the device or on a macro's value.
    pub const fn varying_work_group_size(self) -> Self {
        Self { is_size_known: false, ..self }
    }

    /// Says that the source has it only for devices with all of these extensions or macros.
    pub const fn needs(self, extensions: &'static [&'static str]) -> Self {
        Self { needs: extensions, ..self }
    }

    /// Adds the assertions that the compiler has to confirm about the parameters' types.
    ///
    /// Drivers report neither the `const` of a pointer to an array nor, behind a typedef, that
    /// array's length. So a `signature` with such a pointer is asserted whole.
    #[inline]
    pub(crate) fn assert_types(&self, signature: Option<&str>, assertions: &mut Assertions) {
        for (index, parameter) in self.parameters.iter().enumerate() {
            if let Some(layout) =
                parameter.given.layout.filter(|_| !parameter.written_as.is_empty())
            {
                assertions.add(&self.describe(index), parameter.written_as, &layout(), self.needs);
            }
        }
        if let Some(signature) = signature.filter(|signature| has_rows(signature)) {
            assertions.add_signature(self.name, signature, self.needs);
        }
    }

    /// Creates the kernel from `program` and checks its signature. Adds to `left` what the build's
    /// assertions have not covered, for the compiler to confirm.
    #[inline]
    pub(crate) fn kernel_in(
        &self,
        program: &Program,
        written: &Written<'_>,
        left: &mut Assertions,
    ) -> Result<Checked> {
        // PoCL renames a kernel or a parameter that has the name of a built-in function.
        let kernel = program.kernel(self.name).or_else(|error| match error.kind() {
            ErrorKind::NoSuchKernel { .. } => {
                program.kernel(&format!("_cl_{}", self.name)).map_err(|_| error)
            }
            _ => Err(error),
        });
        let devices = program.context().devices().iter();
        let mut needs =
            devices.flat_map(|device| self.needs.iter().map(move |need| (device, need)));
        match (kernel, needs.find(|(device, need)| !device.has_extension(need))) {
            (Ok(kernel), unmet) => {
                if unmet.is_some() {
                    Self { needs: &[], ..*self }.assert_types(written.signature, left);
                }
                self.check_unreported(&kernel.launcher.declaration, written, left)?;
                match self.check(&kernel, left) {
                    Err(error) if !error.is_unsupported() => Err(error),
                    // The program's other kernels stay usable.
                    checked => Ok(Checked(checked.map(|()| kernel.into_shared()))),
                }
            }
            (Err(_), Some((device, need))) => Ok(Checked(Err(Error::unsupported(
                device,
                &format!("the kernel `{}`", self.name),
                need,
            )))),
            (Err(error), None) => Err(error),
        }
    }

    /// Checks what the driver's argument info does not show, which is everything if there is none.
    #[inline]
    fn check_unreported(
        &self,
        declaration: &Declaration,
        written: &Written<'_>,
        left: &mut Assertions,
    ) -> Result<()> {
        let reported = declaration.parameters.as_deref();
        let is_open = reported.is_none_or(|all| all.iter().any(|one| one.type_name.contains('[')));
        if let Some(signature) = written.signature.filter(|types| is_open && !has_rows(types)) {
            left.add_signature(self.name, signature, &[]);
        }
        if reported.is_some() || self.parameters.len() < 2 || self.has_names_in(&(written.texts)())
        {
            return Ok(());
        }
        let reason = "the driver does not report the names of its parameters, and the source does \
                      not show them in the order that Rust has";
        Err(Error::mismatch(format!("the kernel `{}`", self.name), reason))
    }

    /// Whether `texts` define the kernel, and every definition has the parameters' names in order.
    #[inline]
    fn has_names_in(&self, texts: &[String]) -> bool {
        let mut verdicts = Vec::new();
        for function in texts.iter().flat_map(|text| cl_scanner::functions(text)) {
            if function.is_definition() && function.names().any(|name| name == self.name) {
                let mut words = function.header().skip_while(|word| *word != self.name).skip(1);
                verdicts.push(self.parameters.iter().all(|one| words.any(|word| word == one.name)));
            }
        }
        !verdicts.is_empty() && !verdicts.contains(&false)
    }

    #[inline]
    fn check(&self, kernel: &Kernel<Verified>, left: &mut Assertions) -> Result<()> {
        let (declaration, given) = (
            &kernel.launcher.declaration,
            Vec::from_iter(self.parameters.iter().map(|parameter| parameter.given)),
        );
        for (index, parameter) in self.parameters.iter().enumerate() {
            let name = declaration.name_of(index);
            if !name.is_empty()
                && name != parameter.name
                && name.strip_prefix("_cl_") != Some(parameter.name)
            {
                return Err(Error::mismatch(
                    self.describe(index),
                    format!("the kernel has `{name}` in its place"),
                ));
            } else if parameter.given.passing == (Passing::Buffer { writes: false })
                && declaration.parameter(index).is_some_and(|declared| {
                    // Drivers miss the `const` of a pointer to an array.
                    !declared.is_constant() && !declared.type_name.contains('[')
                })
            {
                return Err(Error::mismatch(
                    self.describe(index),
                    "the pointer is no longer `const`",
                ));
            }
            match declaration.parameter(index).map(|declared| declared.element()) {
                // The build's assertions covered only the names that the bindings were made from.
                Some(Element::UserDefined(name)) => {
                    if name != parameter.written_as.trim_end_matches("[0]")
                        && let Some(layout) = parameter.given.layout
                    {
                        left.add(&self.describe(index), &name, &layout(), &[]);
                    }
                }
                // A signature may take vectors for their components, but a launch that is sized
                // by these bindings would then overrun.
                Some(Element::BuiltIn { name, in_rust }) if !parameter.takes(&in_rust) => {
                    let reason = format!("the kernel has `{name}` for its type");
                    return Err(Error::mismatch(self.describe(index), reason));
                }
                _ => {}
            }
        }
        kernel.check_signature(declaration, &given, Types::Asserted)?;
        match kernel.launcher.limits.required_size {
            required if required == self.work_group_size || !self.is_size_known => Ok(()),
            required => {
                let [required, expected] = [required, self.work_group_size]
                    .map(|size| size.map_or("none".into(), |size| format!("{size:?}")));
                let reason =
                    format!("its required work-group size is {required}, and {expected} in Rust");
                Err(Error::mismatch(format!("the kernel `{}`", self.name), reason))
            }
        }
    }

    #[inline]
    fn describe(&self, index: usize) -> String {
        format!("argument {index} (`{}`) of `{}`", self.parameters[index].name, self.name)
    }
}

/// Whether a kernel's `signature` has a pointer to an array.
#[inline]
fn has_rows(signature: &str) -> bool {
    signature.contains('[')
}

impl Entry {
    /// Returns an entry for each of the `count` kernels that `build` gives. It is called once, when
    /// one of them is first needed.
    #[inline]
    pub(crate) fn all_of(count: usize, build: BuildProgram) -> Vec<Self> {
        let program =
            Arc::new(LazyProgram { build: AssertUnwindSafe(build), kernels: OnceLock::new() });
        (0..count).map(|index| Self { program: program.clone(), index }).collect()
    }

    /// Builds the kernel's program, unless that has been done. Other threads that need the program
    /// meanwhile wait for this one.
    ///
    /// # Errors
    ///
    /// The source does not compile, or it does not match its bindings on some device. Every later
    /// use of the program's kernels gives the same error.
    #[inline]
    pub fn build(&self) -> Result<()> {
        self.checked().map(drop)
    }

    /// The kernel, for its [limits](UntypedKernel::work_group_info) and other queries.
    ///
    /// # Errors
    ///
    /// As for [`build`](Self::build). Or the source leaves the kernel out for this device, which
    /// lacks an extension, or the driver cannot pass one of its arguments.
    #[inline]
    pub fn kernel(&self) -> Result<&UntypedKernel> {
        self.shared().map(|kernel| &**kernel)
    }

    /// # Safety
    ///
    /// As for [`Kernel::launch`], and `arguments` are those of the [`Interface`] that it was made for.
    #[doc(hidden)]
    #[inline(always)]
    pub unsafe fn launch<const N: usize>(
        &self,
        queue: &Queue,
        range: WorkSize<N>,
        arguments: &[Arg<'_>],
    ) -> Result<()> {
        // SAFETY: the caller vouches for what the kernel does, and that the arguments are those of
        // the interface that `kernel_in` has checked.
        unsafe { self.shared()?.launch(queue, range, arguments) }
    }

    /// # Safety
    ///
    /// As for [`launch`](Self::launch).
    #[doc(hidden)]
    pub unsafe fn start<const N: usize>(
        &self,
        queue: &Queue,
        range: WorkSize<N>,
        arguments: &[Arg<'_>],
    ) -> Result<Event> {
        // SAFETY: the caller vouches for what the kernel does, and that the arguments are those of
        // the interface that `kernel_in` has checked.
        unsafe { self.shared()?.start(queue, range, arguments) }
    }

    #[inline(always)]
    fn shared(&self) -> Result<&SharedKernel<Verified>> {
        self.checked()?.0.as_ref().map_err(Clone::clone)
    }

    #[inline(always)]
    fn checked(&self) -> Result<&Checked> {
        let kernels = self.program.kernels.get_or_init(&self.program.build.0);
        kernels.as_ref().map(|kernels| &kernels[self.index]).map_err(Clone::clone)
    }
}

impl fmt::Debug for Entry {
    #[inline]
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.program.kernels.get() {
            Some(_) => f.debug_tuple("Entry").field(&self.shared()).finish(),
            None => f.write_str("Entry(not built yet)"),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn without_argument_info_the_names_have_to_be_visible_and_in_order() {
        const PARAMETERS: &[Parameter] =
            &[Parameter::new::<f32>("a", ""), Parameter::new::<f32>("b", "")];
        let has_names = |text: &str| Interface::new("k", PARAMETERS).has_names_in(&[text.into()]);
        assert!(has_names("kernel void k(float, float); kernel void k(float a, float b) {}"));
        assert!(!has_names("kernel void k(float b, float a) {}"));
        assert!(!has_names("KERNEL(k, float a, float b) {}"));
    }
}
