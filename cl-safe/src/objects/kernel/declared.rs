//! Reads the parameters that a kernel declares, and checks a signature against them.

use cl_raw::Printable;
use cl_raw::values::{
    KernelArgAccessQualifier as Access, KernelArgAddressQualifier as Space, KernelArgTypeQualifier,
};
use cl_safe_macros::Query;

use super::parameter::{Parameter, Passing};
use super::{ArgumentInfo, UntypedKernel};
use crate::foundation::error::{ErrorKind, Result};
use crate::objects::types::scalar_of;

/// A kernel's parameters. The program cache stores this, so changing the fields changes the cache's
/// format.
#[derive(Clone)]
#[cfg_attr(feature = "cache", derive(serde::Serialize, serde::Deserialize))]
pub(crate) struct Declaration {
    count: usize,
    /// `None` where the driver has no argument info.
    parameters: Option<Vec<Declared>>,
}

#[derive(Clone, Query)]
#[cfg_attr(feature = "cache", derive(serde::Serialize, serde::Deserialize))]
#[query(ArgumentInfo<'_>)]
struct Declared {
    address_qualifier: Space,
    access_qualifier: Access,
    type_qualifier: KernelArgTypeQualifier,
    type_name: String,
    name: String,
}

/// The type of a parameter's value or elements.
pub(super) enum Element {
    /// A type of the language, with the name of the number or the vector that Rust has for it on a
    /// 64-bit device.
    BuiltIn { name: String, in_rust: String },
    /// A typedef, a struct, a union or an enum. A `*` in front says that the typedef is of the
    /// pointer.
    Users(String),
    /// An object, or a type that the driver's text does not name.
    Other,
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

impl Declaration {
    pub(crate) fn of(kernel: &UntypedKernel) -> Result<Self> {
        if let Some(declared) = kernel.program.declared(&kernel.name) {
            return Ok(declared.clone());
        }
        let count = kernel.num_args()?;
        let parameters =
            match (0..count).map(|index| ArgumentInfo { kernel, index }.query()).collect() {
                Err(error) if crate::foundation::error::Error::is_unsupported(&error) => {
                    log::debug!("the signature of `{}` is taken on trust: {error}", kernel.name);
                    None
                }
                parameters => Some(parameters?),
            };
        Ok(Self { count: count as usize, parameters })
    }

    /// The name of a parameter, or nothing where the driver does not give it.
    pub(super) fn name_of(&self, index: usize) -> &str {
        self.parameters.as_ref().and_then(|all| all.get(index)).map_or("", |it| &it.name)
    }

    /// The type of a parameter's value or elements, apart from any arrays. `None` where the driver
    /// does not say.
    pub(super) fn element(&self, index: usize) -> Option<Element> {
        let declared = self.parameters.as_ref()?.get(index)?;
        let name = canonical(declared.type_name.split(['[', '(']).next()?);
        let name = name.trim_start_matches("union ").trim_start_matches("enum ");
        // A type with no tag is reported as a keyword and a description in parentheses.
        let is_name = !["", "struct", "union", "enum"].contains(&name)
            && name.chars().all(|it| it.is_alphanumeric() || it == '_');
        if !is_name || declared.is_object() || declared.type_name.matches('*').count() > 1 {
            return Some(Element::Other);
        }
        let plain = name.trim_start_matches("atomic_");
        let number = match plain {
            "bool" => "uchar",
            "flag" if plain != name => "int",
            "size_t" | "uintptr_t" => "ulong",
            "ptrdiff_t" | "intptr_t" => "long",
            _ => plain,
        };
        if name == "void" || scalar_of(number).is_some() {
            return Some(Element::BuiltIn { name: name.to_owned(), in_rust: number.to_owned() });
        }
        let keyword =
            ["struct ", "union ", "enum "].into_iter().find(|it| declared.type_name.contains(it));
        let hides_pointer = !declared.is_pointer() && declared.address_qualifier != Space::PRIVATE;
        let star = if hides_pointer { "*" } else { "" };
        Some(Element::Users(format!("{star}{}{name}", keyword.unwrap_or_default())))
    }

    /// Whether the driver's names alone confirm that a parameter takes `given`.
    pub(super) fn confirms(&self, index: usize, given: &Parameter) -> bool {
        let declared = self.parameters.as_ref().and_then(|all| all.get(index));
        declared.is_some_and(|it| it.judge(given) == Verdict::Match)
    }

    /// Whether a parameter is known to be a pointer that is neither `const` nor `constant`.
    pub(super) fn may_write(&self, index: usize) -> bool {
        let declared = self.parameters.as_ref().and_then(|all| all.get(index));
        // Drivers miss the `const` of a pointer to an array.
        declared.is_some_and(|it| !it.is_constant() && !it.type_name.contains('['))
    }

    /// Checks `given`, and returns whether it is certain that no plain value goes to a parameter
    /// that takes a handle.
    pub(super) fn check(&self, of: &UntypedKernel, given: &[&Parameter]) -> Result<bool> {
        let kernel = &*of.name;
        if self.count != given.len() {
            let (kernel, declared, given) = (kernel.to_owned(), self.count, given.len());
            return Err(ErrorKind::ArgumentCount { kernel, declared, given }.into());
        }
        let Some(parameters) = &self.parameters else { return Ok(given.is_empty()) };
        let mut is_certain = true;
        for (index, (declared, given)) in (0..).zip(parameters.iter().zip(given)) {
            match declared.judge(given) {
                Verdict::Match => {}
                Verdict::OtherSign if of.program.is_spirv() => continue,
                Verdict::Unknown => {
                    is_certain &= matches!(given.passing, Passing::Buffer { .. } | Passing::Local)
                        && declared.is_pointer();
                    // A typedef probably stands for the number that was given, but a struct with
                    // another name is suspicious.
                    let is_struct = !given.element.is_empty() && scalar_of(given.element).is_none();
                    log::log!(
                        if is_struct { log::Level::Warn } else { log::Level::Debug },
                        "`{}` of `{kernel}` is taken on trust to be `{}`",
                        Printable(&declared.in_c()),
                        without_paths((given.in_rust)())
                    );
                }
                Verdict::Mismatch | Verdict::OtherSign => {
                    let (kernel, declared) = (kernel.to_owned(), declared.in_c());
                    let given = without_paths((given.in_rust)());
                    return Err(ErrorKind::ArgumentType { kernel, index, declared, given }.into());
                }
            }
            if let Some(risk) = declared.risk(given).filter(|_| !of.program.is_spirv()) {
                let (declared, given) = (declared.in_c(), without_paths((given.in_rust)()));
                log::warn!("`{}` of `{kernel}` is given `{given}`, {risk}", Printable(&declared));
            }
        }
        Ok(is_certain)
    }
}

impl Declared {
    fn judge(&self, given: &Parameter) -> Verdict {
        let element = canonical(&self.type_name);
        let is_image = element.ends_with("_t")
            && element.strip_prefix("image").is_some_and(|rest| rest.starts_with(['1', '2', '3']));
        let is_object = matches!(element.as_str(), "sampler_t" | "queue_t");
        let is_pipe = self.type_qualifier.contains(KernelArgTypeQualifier::PIPE);
        let is_plain = !(is_image || is_object || is_pipe);
        let passed_rightly = match given.passing {
            Passing::Value => is_plain && self.address_qualifier == Space::PRIVATE,
            Passing::Local => is_plain && self.address_qualifier == Space::LOCAL,
            Passing::Buffer { .. } => {
                is_plain && matches!(self.address_qualifier, Space::GLOBAL | Space::CONSTANT)
            }
            Passing::Pipe => is_pipe,
            Passing::Image { writes } => {
                !is_object
                    && !is_pipe
                    && !self.is_pointer()
                    && (writes
                        || !matches!(
                            self.access_qualifier,
                            Access::WRITE_ONLY | Access::READ_WRITE
                        ))
            }
            Passing::Object => !is_image && !is_pipe && !self.is_pointer(),
        };
        // An array of vectors is also an array of their components.
        let is_view = matches!(given.passing, Passing::Buffer { .. } | Passing::Local)
            && (element == "void" || scalar_of(&element) == Some(given.element));
        if !passed_rightly {
            Verdict::Mismatch
        } else if element.replace("_depth_t", "_t") == canonical(given.element) || is_view {
            Verdict::Match
        } else if is_same_but_for_sign(&element, given) {
            Verdict::OtherSign
        } else if element == "bool" && !matches!(given.element, "" | "char" | "uchar") {
            // Every compiler that is known stores a `bool` in one byte.
            Verdict::Mismatch
        } else if !given.element.is_empty()
            && (scalar_of(&element).is_some() || is_image || is_object)
        {
            Verdict::Mismatch
        } else {
            Verdict::Unknown
        }
    }

    /// Returns a warning if passing this buffer is allowed but is likely to be a mistake.
    fn risk(&self, given: &Parameter) -> Option<&'static str> {
        let Passing::Buffer { writes } = given.passing else { return None };
        let element = canonical(&self.type_name);
        if element.ends_with('3') && scalar_of(&element) == Some(given.element) {
            Some("which it reads in steps of 4 elements, not 3; use `vload3` for packed triples")
        } else if !writes && !self.is_constant() {
            Some(
                "which is ordered as a read; declare the pointer `const`, or give `&mut` if it writes",
            )
        } else {
            None
        }
    }

    fn is_constant(&self) -> bool {
        self.address_qualifier == Space::CONSTANT
            || self.type_qualifier.contains(KernelArgTypeQualifier::CONST)
    }

    /// Whether it is an image, a pipe, a sampler or a queue.
    fn is_object(&self) -> bool {
        self.access_qualifier != Access::NONE
            || matches!(&*canonical(&self.type_name), "sampler_t" | "queue_t")
    }

    fn is_pointer(&self) -> bool {
        self.type_name.contains('*')
    }

    fn in_c(&self) -> String {
        let prefix = match (self.address_qualifier, self.access_qualifier) {
            _ if self.type_qualifier.contains(KernelArgTypeQualifier::PIPE) => "pipe ",
            (Space::GLOBAL, _) if self.is_pointer() => "global ",
            (Space::CONSTANT, _) => "constant ",
            (Space::LOCAL, _) => "local ",
            (_, Access::WRITE_ONLY) => "write_only ",
            (_, Access::READ_WRITE) => "read_write ",
            _ => "",
        };
        format!("{prefix}{} {}", self.type_name, self.name)
    }
}

fn is_same_but_for_sign(element: &str, given: &Parameter) -> bool {
    let is_array = matches!(given.passing, Passing::Buffer { .. } | Passing::Local);
    let names = [Some(element), scalar_of(element).filter(|_| is_array)];
    let signless = |name: &'_ str| name.trim_start_matches('u').to_owned();
    scalar_of(element).is_some()
        && names.into_iter().flatten().any(|name| signless(name) == signless(given.element))
}

/// Returns the shortest spelling of the element's type. For example, `unsigned int*` gives `uint`.
fn canonical(type_name: &str) -> String {
    let words = type_name.split(|c: char| c.is_whitespace() || c == '*');
    let words = words.filter(|word| {
        !matches!(
            word.trim_start_matches("__"),
            "" | "const"
                | "volatile"
                | "restrict"
                | "signed"
                | "struct"
                | "global"
                | "constant"
                | "local"
                | "read_only"
                | "write_only"
                | "read_write"
        )
    });
    match words.collect::<Vec<_>>()[..] {
        ["unsigned"] => "uint".to_owned(),
        ["unsigned", name] | ["unsigned", name, "int"] => format!("u{name}"),
        [name, "int"] => name.to_owned(),
        ref words => words.join(" "),
    }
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
    use super::*;
    use crate::objects::image::{Image2d, Image3d, Sampler};
    use crate::objects::kernel::{Argument, Local};
    use crate::objects::memory::Buffer;

    fn declared(address_qualifier: Space, type_name: &str) -> Declared {
        Declared {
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
        let written = Declared {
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
