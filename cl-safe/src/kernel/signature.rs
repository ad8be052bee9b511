//! Signatures, and their check against what the driver says of a kernel.

use cl_raw::Printable;
use cl_raw::values::{KernelArgAddressQualifier as Space, KernelArgTypeQualifier};

use super::UntypedKernel;
use super::argument::{Argument, Parameter, Passing};
use crate::{ErrorKind, Query, Result};

/// A tuple of up to 24 [`Argument`]s, in the kernel's order. One alone is written `(T,)`.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a kernel's signature",
    note = "write a tuple, such as `(f32, &Buffer<f32>)`; one argument alone is `(&mut Buffer<f32>,)`"
)]
pub trait Signature: Sealed {
    /// What a launch takes: the same tuple, borrowed for that launch.
    type Values<'a>;

    #[doc(hidden)]
    fn parameters() -> Vec<Parameter>;

    #[doc(hidden)]
    fn local_bytes(values: &Self::Values<'_>) -> usize;

    /// # Safety
    ///
    /// The kernel has this signature, and no other thread uses it.
    #[doc(hidden)]
    unsafe fn set(values: Self::Values<'_>, kernel: &UntypedKernel) -> Result<()>;
}

pub trait Sealed {}

/// Implements [`Signature`] for the members in brackets, then again with each further one.
macro_rules! signatures {
    ([$($member:ident $index:tt)*] $next:ident $next_index:tt $($rest:tt)*) => {
        signatures!([$($member $index)*]);
        signatures!([$($member $index)* $next $next_index] $($rest)*);
    };
    ([$($member:ident $index:tt)*]) => {
        impl<$($member: Argument),*> Sealed for ($($member,)*) {}

        impl<$($member: Argument),*> Signature for ($($member,)*) {
            type Values<'a> = ($($member::Value<'a>,)*);

            fn parameters() -> Vec<Parameter> {
                vec![$($member::PARAMETER),*]
            }

            #[inline]
            fn local_bytes(_values: &Self::Values<'_>) -> usize {
                0usize $(.saturating_add($member::local_bytes(&_values.$index)))*
            }

            #[inline]
            unsafe fn set(_values: Self::Values<'_>, _kernel: &UntypedKernel) -> Result<()> {
                // SAFETY: the caller's promise covers each member.
                $(unsafe { $member::set(_values.$index, _kernel, $index)? };)*
                Ok(())
            }
        }
    };
}

signatures!([]
    A 0 B 1 C 2 D 3 E 4 F 5 G 6 H 7 I 8 J 9 K 10 L 11 M 12 N 13 O 14 P 15 Q 16 R 17 S 18 T 19
    U 20 V 21 W 22 X 23
);

/// What the driver says of one parameter.
#[derive(Query)]
#[query(super::ArgumentInfo<'_>)]
struct Declared {
    address_qualifier: Space,
    type_qualifier: KernelArgTypeQualifier,
    type_name: String,
    name: String,
}

#[derive(Debug, PartialEq, Eq)]
enum Verdict {
    Match,
    Mismatch,
    /// A typedef or a struct, which drivers do not look through.
    Unknown,
}

pub(super) fn check(kernel: &UntypedKernel, parameters: &[Parameter]) -> Result<()> {
    let (declared, given) = (kernel.num_args()? as usize, parameters.len());
    if declared != given {
        return Err(
            ErrorKind::ArgumentCount { kernel: kernel.name.to_string(), declared, given }.into()
        );
    }
    for (index, given) in (0..).zip(parameters) {
        let declared: Declared = match kernel.argument_info(index)?.query() {
            Err(error) if error.is_unsupported() => {
                log::debug!("the signature of `{}` is taken on trust: {error}", kernel.name);
                return Ok(());
            }
            declared => declared?,
        };
        match declared.judge(given) {
            Verdict::Match => {}
            Verdict::Unknown => {
                log::debug!(
                    "`{}` of `{}` is taken on trust",
                    Printable(&declared.in_c()),
                    kernel.name
                );
            }
            Verdict::Mismatch => {
                let (kernel, declared, given) =
                    (kernel.name.to_string(), declared.in_c(), in_rust(given));
                return Err(ErrorKind::ArgumentType { kernel, index, declared, given }.into());
            }
        }
    }
    Ok(())
}

impl Declared {
    fn judge(&self, given: &Parameter) -> Verdict {
        let passed_rightly = match given.passing {
            Passing::Value => self.address_qualifier == Space::PRIVATE,
            Passing::Local => self.address_qualifier == Space::LOCAL,
            Passing::Buffer | Passing::MutableBuffer => {
                matches!(self.address_qualifier, Space::GLOBAL | Space::CONSTANT)
            }
        };
        let element = canonical(&self.type_name);
        let is_object = self.type_qualifier.contains(KernelArgTypeQualifier::PIPE)
            || element.starts_with("image")
                && element.ends_with("_t")
                && element[5..].starts_with(['1', '2', '3'])
            || matches!(element.as_str(), "sampler_t" | "queue_t");
        // An array of vectors is also an array of their components.
        let is_view = given.passing != Passing::Value
            && (element == "void" || scalar_of(&element) == Some(given.element));
        if !passed_rightly || is_object {
            Verdict::Mismatch
        } else if element == canonical(given.element) || is_view {
            Verdict::Match
        } else if scalar_of(&element).is_some() {
            Verdict::Mismatch
        } else {
            Verdict::Unknown
        }
    }

    fn in_c(&self) -> String {
        let space = match self.address_qualifier {
            Space::GLOBAL if self.type_name.contains('*') => "global ",
            Space::CONSTANT => "constant ",
            Space::LOCAL => "local ",
            _ => "",
        };
        format!("{space}{} {}", self.type_name, self.name)
    }
}

/// The element's name as OpenCL C's shortest spelling has it: `unsigned int*` is `uint`.
fn canonical(type_name: &str) -> String {
    let words = type_name.split(|c: char| c.is_whitespace() || c == '*');
    let words = words.filter(|word| {
        !matches!(*word, "" | "const" | "volatile" | "restrict" | "signed" | "struct")
    });
    match words.collect::<Vec<_>>()[..] {
        ["unsigned"] => "uint".to_owned(),
        ["unsigned", name] | ["unsigned", name, "int"] => format!("u{name}"),
        [name, "int"] => name.to_owned(),
        ref words => words.join(" "),
    }
}

/// The scalar that a built-in scalar or vector type is made of.
fn scalar_of(name: &str) -> Option<&'static str> {
    const SCALARS: [&str; 11] = [
        "char", "uchar", "short", "ushort", "int", "uint", "long", "ulong", "half", "float",
        "double",
    ];
    SCALARS
        .into_iter()
        .find(|scalar| matches!(name.strip_prefix(scalar), Some("" | "2" | "3" | "4" | "8" | "16")))
}

fn in_rust(given: &Parameter) -> String {
    let element = (given.rust_element)();
    match given.passing {
        Passing::Value => element.to_owned(),
        Passing::Buffer => format!("&Buffer<{element}>"),
        Passing::MutableBuffer => format!("&mut Buffer<{element}>"),
        Passing::Local => format!("Local<{element}>"),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Buffer, Local};

    fn judge<A: Argument>(address_qualifier: Space, type_name: &str) -> Verdict {
        let (type_qualifier, name) = (KernelArgTypeQualifier::NONE, String::new());
        Declared { address_qualifier, type_qualifier, type_name: type_name.into(), name }
            .judge(&A::PARAMETER)
    }

    #[test]
    fn every_spelling_of_a_type_matches() {
        for spelling in ["uint", "unsigned int", "unsigned", "const uint"] {
            assert_eq!(judge::<u32>(Space::PRIVATE, spelling), Verdict::Match, "{spelling}");
        }
        assert_eq!(judge::<&Buffer<u16>>(Space::GLOBAL, "unsigned short int *"), Verdict::Match);
        assert_eq!(judge::<&Buffer<f32>>(Space::CONSTANT, "float4*"), Verdict::Match);
        assert_eq!(judge::<Local<u8>>(Space::LOCAL, "void*"), Verdict::Match);
    }

    #[test]
    fn a_similar_type_does_not_match() {
        assert_eq!(judge::<i32>(Space::PRIVATE, "uint"), Verdict::Mismatch);
        assert_eq!(judge::<f32>(Space::PRIVATE, "float4"), Verdict::Mismatch);
        assert_eq!(judge::<u64>(Space::GLOBAL, "ulong*"), Verdict::Mismatch);
        assert_eq!(judge::<u64>(Space::PRIVATE, "sampler_t"), Verdict::Mismatch);
        assert_eq!(judge::<&Buffer<f32>>(Space::LOCAL, "float*"), Verdict::Mismatch);
        assert_eq!(judge::<&Buffer<f32>>(Space::GLOBAL, "image2d_t"), Verdict::Mismatch);
    }

    #[test]
    fn a_typedef_is_unknown_but_still_has_to_be_passed_rightly() {
        assert_eq!(judge::<&Buffer<f32>>(Space::GLOBAL, "real*"), Verdict::Unknown);
        assert_eq!(judge::<i32>(Space::PRIVATE, "integer"), Verdict::Unknown);
        assert_eq!(judge::<f32>(Space::GLOBAL, "real*"), Verdict::Mismatch);
    }
}
