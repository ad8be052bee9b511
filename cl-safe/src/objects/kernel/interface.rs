//! Checks a kernel against what its generated bindings expect.

use super::argument_type::{self, Passing};
use super::declared::Types;
use super::signature::Verified;
use super::{Arg, Argument, Kernel, SharedKernel, UntypedKernel, WorkSize};
use crate::foundation::error::{Error, ErrorKind, Result};
use crate::objects::event::Event;
use crate::objects::program::{Assertions, Element, Program};
use crate::objects::queue::Queue;

/// A kernel as it was when its bindings were generated.
#[derive(Clone, Copy, Debug)]
pub struct Interface {
    name: &'static str,
    parameters: &'static [Parameter],
    work_group_size: Option<[usize; 3]>,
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
#[derive(Debug)]
pub struct Entry(Result<Box<SharedKernel<Verified>>>);

impl Parameter {
    /// The parameter `name`, which takes an `A`. `written_as` is the typedef or the struct that the
    /// source has for its value or its elements, with a `[0]` after it for each level of array.
    pub const fn new<A: Argument>(name: &'static str, written_as: &'static str) -> Self {
        Self { name, written_as, given: A::PARAMETER }
    }

    /// Returns whether the generator would map the built-in type `name` to this parameter's Rust
    /// type.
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
        Self { name, parameters, work_group_size: None, needs: &[] }
    }

    /// Says that it requires this work-group size.
    pub const fn work_group_size(self, size: [usize; 3]) -> Self {
        Self { work_group_size: Some(size), ..self }
    }

    /// Says that the source has it only for devices with all of these extensions.
    pub const fn needs(self, extensions: &'static [&'static str]) -> Self {
        Self { needs: extensions, ..self }
    }

    /// Adds the assertions that the compiler has to confirm about the parameters' types.
    pub(crate) fn assert_types(&self, assertions: &mut Assertions) {
        for (index, parameter) in self.parameters.iter().enumerate() {
            if let Some(layout) =
                parameter.given.layout.filter(|_| !parameter.written_as.is_empty())
            {
                assertions.add(&self.describe(index), parameter.written_as, &layout(), self.needs);
            }
        }
    }

    /// Creates the kernel from `program` and checks its signature.
    pub(crate) fn entry_in(&self, program: &Program) -> Result<Entry> {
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
            (Ok(kernel), _) => match self.check(&kernel) {
                Err(error) if !error.is_unsupported() => Err(error),
                // The program's other kernels stay usable.
                checked => Ok(Entry(checked.map(|()| Box::new(kernel.into_shared())))),
            },
            (Err(_), Some((device, need))) => Ok(Entry(Err(Error::unsupported(
                device,
                &format!("the kernel `{}`", self.name),
                need,
            )))),
            (Err(error), None) => Err(error),
        }
    }

    fn check(&self, kernel: &Kernel<Verified>) -> Result<()> {
        let (declaration, given) = (
            &kernel.launcher.declaration,
            Vec::from_iter(self.parameters.iter().map(|parameter| parameter.given)),
        );
        let mut renamed = Assertions::default();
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
                Some(Element::UserDefined(name)) => {
                    if name != parameter.written_as.trim_end_matches("[0]")
                        && let Some(layout) = parameter.given.layout
                    {
                        renamed.add(&self.describe(index), &name, &layout(), &[]);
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
        // The build's assertions covered only the type names that the bindings were generated from.
        kernel.program.confirm(&renamed)?;
        match kernel.launcher.limits.required_size {
            required if required == self.work_group_size => Ok(()),
            required => {
                let [required, expected] = [required, self.work_group_size]
                    .map(|size| size.map_or("none".into(), |size| format!("{size:?}")));
                let reason =
                    format!("its required work-group size is {required}, and {expected} in Rust");
                Err(Error::mismatch(format!("the kernel `{}`", self.name), reason))
            }
        }
    }

    fn describe(&self, index: usize) -> String {
        format!("argument {index} (`{}`) of `{}`", self.parameters[index].name, self.name)
    }
}

impl Entry {
    /// The kernel, for its [limits](UntypedKernel::work_group_info) and other queries.
    ///
    /// # Errors
    ///
    /// The source leaves the kernel out for this device, which lacks an extension, or the driver
    /// cannot pass one of its arguments.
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
        // the interface that `entry_in` has checked.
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
        // the interface that `entry_in` has checked.
        unsafe { self.shared()?.start(queue, range, arguments) }
    }

    #[inline(always)]
    fn shared(&self) -> Result<&SharedKernel<Verified>> {
        self.0.as_deref().map_err(Clone::clone)
    }
}
