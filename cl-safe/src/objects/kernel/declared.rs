//! Checks a signature against the parameters that a kernel declares.

use cl_raw::Printable;
use cl_raw::values::{KernelArgAccessQualifier as Access, KernelArgAddressQualifier as Space};

use super::argument_type::{ArgumentType, Passing};
use super::type_check::Comparison;
use super::{Argument, UntypedKernel};
use crate::foundation::error::{Error, ErrorKind, Result};
use crate::objects::memory::Buffer;
use crate::objects::program::{Class, Declaration, DeclaredParameter, Element, canonical};
use crate::objects::types::{Layout, scalar_of, size_of_built_in};

/// How the typedefs and structs of a signature are confirmed.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Types {
    Probed,
    /// The source has been compiled with assertions about the types, as for generated bindings.
    Asserted,
}

/// What a kernel demands of one argument, beyond its type.
#[derive(Clone, Copy, Default)]
pub(super) struct Demands {
    /// Whether the parameter is a pointer that is not known to be `const`.
    pub(super) may_write: bool,
    pub(super) is_in_constant_memory: bool,
    /// The alignment of the elements that the parameter points to, or zero.
    pub(super) alignment: usize,
    /// False if the driver might treat a number that is given for this parameter as a handle.
    pub(super) is_passing_certain: bool,
}

#[derive(Debug, PartialEq, Eq)]
enum Verdict {
    Match,
    Mismatch,
    /// A mismatch, unless the program is SPIR-V.
    OtherSign,
    /// The type is a typedef or a struct, of which drivers report only the name.
    Unknown,
}

impl Demands {
    pub(super) fn of_any_signature(declared: &DeclaredParameter) -> Self {
        Self {
            is_in_constant_memory: declared.address_qualifier == Space::CONSTANT,
            ..Self::default()
        }
    }
}

impl UntypedKernel {
    /// Checks `given` against the parameters of `declaration`.
    pub(super) fn check_signature(
        &self,
        declaration: &Declaration,
        given: &[&ArgumentType],
        types: Types,
    ) -> Result<Vec<Demands>> {
        if declaration.count != given.len() {
            let (kernel, declared) = (self.name.to_string(), declaration.count);
            return Err(ErrorKind::ArgumentCount { kernel, declared, given: given.len() }.into());
        }
        let mut demands = Vec::new();
        for (index, given) in given.iter().enumerate() {
            demands.push(self.check_argument(index, declaration.parameter(index), given, types)?);
        }
        Ok(demands)
    }

    fn check_argument(
        &self,
        index: usize,
        declared: Option<&DeclaredParameter>,
        given: &ArgumentType,
        types: Types,
    ) -> Result<Demands> {
        let name = declared.map_or(String::new(), |declared| format!(" (`{}`)", declared.name));
        let mismatch = |reason: String| {
            Error::mismatch(format!("argument {index}{name} of `{}`", self.name), reason)
        };
        let layout = given.layout.map(|layout| layout());
        layout.as_ref().map_or(Ok(()), |layout| check_claims(given, layout)).map_err(mismatch)?;
        self.check_packing(given, layout.as_ref())?;
        let is_buffer = matches!(given.passing, Passing::Buffer { .. });
        let Some(declared) = declared else {
            log::debug!(
                "the driver does not describe argument {index} of `{}`",
                Printable(&self.name)
            );
            return Ok(Demands { may_write: is_buffer, ..Demands::default() });
        };
        let other_type = || {
            let (kernel, index, declared) = (self.name.to_string(), index as u32, declared.in_c());
            let given = without_paths((given.in_rust)());
            Error::from(ErrorKind::ArgumentType { kernel, index, declared, given })
        };
        let verdict = match declared.judge(given) {
            Verdict::OtherSign if self.program.is_spirv() => Verdict::Match,
            Verdict::Mismatch | Verdict::OtherSign => return Err(other_type()),
            verdict => verdict,
        };
        let built_in = match declared.element() {
            Element::BuiltIn { in_rust, .. } => size_of_built_in(&in_rust),
            _ => None,
        };
        let mut demands = Demands {
            may_write: is_buffer && !declared.is_constant(),
            alignment: built_in.unwrap_or(0),
            is_passing_certain: verdict == Verdict::Match || declared.is_pointer(),
            ..Demands::of_any_signature(declared)
        };
        let is_handle = matches!(given.passing, Passing::Image { .. } | Passing::Object);
        let is_probed = types == Types::Probed && (layout.is_some() || is_handle);
        let Some(name) = declared.type_to_probe().filter(|_| is_probed) else { return Ok(demands) };
        let Some(probed) = self.program.device_types(&self.name, &name, layout.as_ref())? else {
            return Ok(demands);
        };
        for ((types, in_c), device) in probed.on_each_device().zip(self.context().devices()) {
            let handle = match &in_c.class {
                Class::BuiltIn(name) => Some(name.as_str()).filter(|name| name.ends_with("_t")),
                _ => None,
            };
            match &layout {
                Some(in_rust) if handle.is_none() => {
                    let is_element = !matches!(given.passing, Passing::Value | Passing::Pipe);
                    let checked = Comparison { types, in_rust }.check(&name, in_c, is_element);
                    checked.map_err(|fault| mismatch(format!("on {device}, {fault}")))?;
                }
                // An untyped image has no name, and a compiler may not know the kind of an image.
                None if handle == Some(given.element)
                    || declared.is_image() && (handle.is_none() || given.element.is_empty()) => {}
                _ => return Err(other_type()),
            }
            demands.alignment = demands.alignment.max(in_c.align);
            demands.is_passing_certain |= in_c.class != Class::Other || !in_c.members.is_empty();
        }
        Ok(demands)
    }

    fn check_packing(&self, given: &ArgumentType, layout: Option<&Layout>) -> Result<()> {
        let misreads =
            self.context().quirks().misreads_packed_arguments && given.passing == Passing::Value;
        if misreads && layout.is_some_and(|layout| layout.has_unaligned_members(0)) {
            let feature = format!("the packed struct `{}` as an argument by value", given.element);
            let needs = "another driver; pass it in a buffer instead";
            return Err(Error::unsupported(&self.context().devices()[0], &feature, needs));
        }
        Ok(())
    }

    /// Checks the two parameters that a [reporting kernel](crate::Program::reporting_kernel) ends
    /// with, and removes them from `declaration`.
    pub(super) fn remove_record_parameters(&self, declaration: &mut Declaration) -> Result<()> {
        let is_right = |index, space, given| {
            let declared = declaration.parameter(index);
            declared.is_none_or(|declared| declared.address_qualifier == space)
                && self.check_argument(index, declared, given, Types::Probed).is_ok()
        };
        if declaration.count < 2
            || !is_right(declaration.count - 2, Space::GLOBAL, <&mut Buffer<u32>>::PARAMETER)
            || !is_right(declaration.count - 1, Space::PRIVATE, u32::PARAMETER)
        {
            return Err(Error::invalid_input(format!(
                "to report failures, `{}` has to end with a `global uint *` and a `uint`",
                self.name
            )));
        }
        declaration.count -= 2;
        declaration.parameters.iter_mut().for_each(|all| all.truncate(declaration.count));
        Ok(())
    }
}

/// Refuses a type whose implementation of `KernelType` gives it the name or the size of another.
fn check_claims(given: &ArgumentType, layout: &Layout) -> Result<(), String> {
    let (name, size, in_rust) =
        (given.element, given.element_size, without_paths((given.in_rust)()));
    match size_of_built_in(name) {
        _ if layout.name != name || layout.size != size => {
            Err(format!("`{in_rust}` claims the layout of `{}`", layout.name))
        }
        Some(built_in) if built_in != size => Err(format!(
            "`{in_rust}` has elements of {size} bytes, but claims to be `{name}`, which has {built_in}"
        )),
        Some(_) if !layout.members.is_empty() => {
            Err(format!("`{in_rust}` is a struct with the name of `{name}`"))
        }
        None if name.is_empty() || canonical(name) != name || name == "bool" => {
            Err(format!("`{in_rust}` claims the name `{name}`, which cannot be its own"))
        }
        _ => Ok(()),
    }
}

impl DeclaredParameter {
    fn judge(&self, given: &ArgumentType) -> Verdict {
        let element = canonical(&self.type_name);
        let is_image = self.is_image();
        let is_object = matches!(element.as_str(), "sampler_t" | "queue_t");
        let is_pipe = self.is_pipe();
        let is_plain = !(is_image || is_object || is_pipe);
        let passed_rightly = match given.passing {
            Passing::Value => is_plain && self.address_qualifier == Space::PRIVATE,
            Passing::Local => is_plain && self.address_qualifier == Space::LOCAL,
            Passing::Buffer { .. } => {
                is_plain && matches!(self.address_qualifier, Space::GLOBAL | Space::CONSTANT)
            }
            Passing::Pipe => is_pipe,
            Passing::Image { writes } => {
                is_image
                    && (writes
                        || !matches!(
                            self.access_qualifier,
                            Access::WRITE_ONLY | Access::READ_WRITE
                        ))
            }
            Passing::Object => !is_image && !is_pipe && !self.is_pointer(),
        };
        let number = match self.element() {
            Element::BuiltIn { name, in_rust } if !name.ends_with("_t") => in_rust,
            _ => element.replace("_depth_t", "_t"),
        };
        // An array of vectors is also an array of their components, unless it has gaps.
        let is_view = matches!(given.passing, Passing::Buffer { .. } | Passing::Local)
            && (element == "void"
                || scalar_of(&number) == Some(given.element) && !number.ends_with('3'));
        // Every compiler that is known stores a `bool` in one byte.
        let is_flag = element == "bool" && given.element == "char";
        let is_known = scalar_of(&number).is_some() || self.names_an_image() || is_object;
        if !passed_rightly {
            Verdict::Mismatch
        } else if is_known && number == given.element || is_view || is_flag {
            Verdict::Match
        } else if is_same_but_for_sign(&element, given) {
            Verdict::OtherSign
        } else if is_known && !given.element.is_empty() {
            Verdict::Mismatch
        } else {
            Verdict::Unknown
        }
    }
}

fn is_same_but_for_sign(element: &str, given: &ArgumentType) -> bool {
    let is_array = matches!(given.passing, Passing::Buffer { .. } | Passing::Local);
    let is_given =
        |name: &str| name.trim_start_matches('u') == given.element.trim_start_matches('u');
    scalar_of(element).is_some_and(|scalar| {
        is_given(element) || is_array && !element.ends_with('3') && is_given(scalar)
    })
}

/// Shortens a type's name to what a program would write, such as `&Buffer<f32>`.
fn without_paths(type_name: &str) -> String {
    let is_boundary = |c: char| !(c.is_alphanumeric() || c == '_' || c == ':');
    let parts =
        type_name.split_inclusive(is_boundary).map(|part| part.rsplit("::").next().unwrap_or(part));
    parts.collect::<String>().replace(", Memory>", ">")
}

#[cfg(test)]
mod tests {
    use cl_raw::values::KernelArgTypeQualifier;

    use super::*;
    use crate::objects::image::{Image2d, Image3d, Sampler};
    use crate::objects::kernel::Local;

    fn declared(address_qualifier: Space, type_name: &str) -> DeclaredParameter {
        DeclaredParameter {
            address_qualifier,
            access_qualifier: Access::NONE,
            type_qualifier: KernelArgTypeQualifier::NONE,
            type_name: type_name.into(),
            name: String::new(),
        }
    }

    fn judge<A: Argument>(space: Space, type_name: &str) -> Verdict {
        declared(space, type_name).judge(A::PARAMETER)
    }

    #[test]
    fn every_spelling_of_a_type_matches() {
        for spelling in ["uint", "unsigned int", "unsigned", "const uint"] {
            assert_eq!(judge::<u32>(Space::PRIVATE, spelling), Verdict::Match, "{spelling}");
        }
        assert_eq!(judge::<&Buffer<u16>>(Space::GLOBAL, "unsigned short int *"), Verdict::Match);
        assert_eq!(judge::<&Buffer<f32>>(Space::CONSTANT, "float4*"), Verdict::Match);
        assert_eq!(judge::<Local<u8>>(Space::LOCAL, "void*"), Verdict::Match);
        assert_eq!(judge::<&Image2d<f32>>(Space::GLOBAL, "__read_only image2d_t"), Verdict::Match);
    }

    #[test]
    fn a_similar_type_does_not_match() {
        assert_eq!(judge::<i32>(Space::PRIVATE, "uint"), Verdict::OtherSign);
        assert_eq!(judge::<&Buffer<u32>>(Space::GLOBAL, "int4*"), Verdict::OtherSign);
        assert_eq!(judge::<&Buffer<u32>>(Space::GLOBAL, "bool*"), Verdict::Mismatch);
        assert_eq!(judge::<&Buffer<f32>>(Space::GLOBAL, "float3*"), Verdict::Mismatch);
        assert_eq!(judge::<f32>(Space::PRIVATE, "float4"), Verdict::Mismatch);
        assert_eq!(judge::<u64>(Space::GLOBAL, "ulong*"), Verdict::Mismatch);
        assert_eq!(judge::<u64>(Space::PRIVATE, "sampler_t"), Verdict::Mismatch);
        assert_eq!(judge::<&Sampler>(Space::PRIVATE, "ulong"), Verdict::Mismatch);
        assert_eq!(judge::<&Buffer<f32>>(Space::LOCAL, "float*"), Verdict::Mismatch);
        assert_eq!(judge::<&Buffer<f32>>(Space::GLOBAL, "image2d_t"), Verdict::Mismatch);
        assert_eq!(judge::<&Image3d<f32>>(Space::GLOBAL, "image2d_t"), Verdict::Mismatch);
    }

    #[test]
    fn an_image_that_is_written_has_to_be_mutable() {
        let written = DeclaredParameter {
            access_qualifier: Access::WRITE_ONLY,
            ..declared(Space::GLOBAL, "image2d_t")
        };
        assert_eq!(written.judge(<&Image2d<f32>>::PARAMETER), Verdict::Mismatch);
        assert_eq!(written.judge(<&mut Image2d<f32>>::PARAMETER), Verdict::Match);
    }

    #[test]
    fn a_typedef_is_unknown_but_still_has_to_be_passed_rightly() {
        assert_eq!(judge::<&Buffer<f32>>(Space::GLOBAL, "real*"), Verdict::Unknown);
        assert_eq!(judge::<i32>(Space::PRIVATE, "integer"), Verdict::Unknown);
        assert_eq!(judge::<f32>(Space::GLOBAL, "real*"), Verdict::Mismatch);
    }
}
