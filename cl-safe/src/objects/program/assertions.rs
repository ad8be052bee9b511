//! Has a device's own compiler confirm that its types are those of the host.
//!
//! The assertions are appended to a program's source, so they cost no launch, and nothing at all
//! for a program from the cache.

use std::collections::HashSet;
use std::fmt::Write;

use super::Program;
use crate::foundation::error::{Error, ErrorKind, Result};
use crate::objects::types::{Layout, scalar_of};

/// The prefix of each assertion's message, by which the failed ones are found in a log.
const MARK: &str = "cl_safe_assertion_";

/// An answer of `__builtin_classify_type`.
const POINTER_OR_ARRAY: u8 = 5;

/// The text before the assertions, whose macros avoid naming a type that the device lacks. A
/// compiler without `__has_builtin` is not based on clang, and skips the assertions.
const OPENING: &str = "
#line 1 \"cl-safe's check of types\"
#ifdef __has_builtin
#pragma clang diagnostic ignored \"-Weverything\"
#if defined(cl_khr_fp64) || defined(cl_amd_fp64) || defined(__opencl_c_fp64)
#define CL_SAFE_WITH_double(condition) (condition)
#else
#define CL_SAFE_WITH_double(condition) 0
#endif
#ifdef cl_khr_fp16
#define CL_SAFE_WITH_half(condition) (condition)
#else
#define CL_SAFE_WITH_half(condition) 0
#endif
#if __OPENCL_C_VERSION__ >= 200
#define CL_SAFE_WITH_atomic(condition) (condition)
#else
#define CL_SAFE_WITH_atomic(condition) 0
#endif
#if defined(cl_khr_int64_base_atomics) && defined(cl_khr_int64_extended_atomics)
#define CL_SAFE_WITH_atomic_long(condition) (condition)
#else
#define CL_SAFE_WITH_atomic_long(condition) 0
#endif
";

/// Assertions about types, as OpenCL C.
#[derive(Default)]
pub(crate) struct Assertions {
    text: String,
    meanings: Vec<Meaning>,
    seen: HashSet<String>,
}

/// What the failure of one assertion means.
struct Meaning {
    argument: String,
    /// The path of the [`TypePart`] that the assertion is about.
    path: String,
    fault: String,
}

/// A type or one of its nested members, as C names it.
struct TypePart<'a> {
    argument: &'a str,
    /// The whole type, and its name in messages.
    whole: (&'a str, &'a str),
    /// Empty, or such as `inner[0].x`.
    path: String,
    offset: usize,
}

impl Assertions {
    /// Returns the error for source that compiles, but not with the assertions.
    pub(crate) fn undeclared_name_error(cause: &Error) -> Error {
        let reason = format!("it has lost a name that it had: {cause}");
        Error::mismatch("a type of the kernels", reason)
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.meanings.is_empty()
    }

    /// Asserts that the type `name` of `argument` has `layout`, on devices with all of `needs`.
    ///
    /// A `*` in front of `name` means the type that `name` points to, and each `[0]` after `name`
    /// means an array's element.
    pub(crate) fn add(&mut self, argument: &str, name: &str, layout: &Layout, needs: &[&str]) {
        if !self.seen.insert(format!("{name} {} {} {needs:?}", layout.name, layout.size)) {
            return;
        }
        let ty = match (name.strip_prefix('*'), name.split_once('[')) {
            (Some(pointer), _) => format!("__typeof__(*({pointer})0)"),
            (None, Some((array, rest))) => format!("__typeof__((*({array} *)0)[{rest})"),
            (None, None) => name.to_owned(),
        };
        needs.iter().for_each(|extension| _ = writeln!(self.text, "#ifdef {extension}"));
        let whole = TypePart { argument, whole: (&ty, name), path: String::new(), offset: 0 };
        self.element(&whole, layout);
        needs.iter().for_each(|_| self.text += "#endif\n");
    }

    /// Returns `source` with the assertions appended.
    pub(crate) fn after(&self, source: &str) -> String {
        if self.is_empty() {
            source.to_owned()
        } else {
            format!("{source}\n{OPENING}{}#endif\n", self.text)
        }
    }

    /// The error for the first assertion that a failed build has reported, if it has reported any.
    pub(crate) fn failure_in(&self, error: &Error) -> Option<Error> {
        let ErrorKind::Build { logs, .. } = error.kind() else { return None };
        let numbers = logs.iter().flat_map(|(device, log)| {
            let after_marks = log.split(MARK).skip(1);
            let numbers = after_marks.filter_map(|rest| rest.split_once('_')?.0.parse().ok());
            // Clang replaces a missing member with one of a similar name, so an assertion about a
            // missing member means nothing.
            let is_absent = |member: &str| log.contains(&format!("no member named '{member}'"));
            let is_about_members = move |number: &usize| {
                self.meanings
                    .get(*number)
                    .is_some_and(|meaning| !meaning.path.split(['.', '[']).any(is_absent))
            };
            numbers.filter(is_about_members).map(move |number| (number, device))
        });
        let (number, device) = numbers.min()?;
        let Meaning { argument, fault, .. } = &self.meanings[number];
        Some(Error::mismatch(argument, format!("{fault} on {device}, as it is in Rust")))
    }

    fn element(&mut self, part: &TypePart<'_>, layout: &Layout) {
        let (ty, name, size) = (part.ty(), layout.name, layout.size);
        let Some(scalar) = scalar_of(name) else {
            self.assert(
                part,
                &format!("sizeof({ty}) == {size}"),
                &format!("is not of {size} bytes"),
            );
            return self.members(part, layout);
        };
        let condition = if scalar == name { is_number(&ty, name) } else { is(&ty, name) };
        self.assert(part, &condition, &format!("is not `{name}`"));
    }

    fn members(&mut self, of: &TypePart<'_>, layout: &Layout) {
        for member in &layout.members {
            let (element, offset) = ((member.element)(), of.offset + member.offset);
            let separator = if of.path.is_empty() || member.name.is_empty() { "" } else { "." };
            let (path, is_element) =
                (format!("{}{separator}{}", of.path, member.name), !member.lengths.is_empty());
            let mut part = TypePart { path, offset, ..*of };
            if member.name.is_empty() {
                self.members(&part, &element);
                continue;
            }
            let condition =
                format!("__builtin_offsetof({}, {}) == {offset}", of.whole.0, part.path);
            self.assert(&part, &condition, &format!("is not at byte {offset}"));
            if is_element {
                let (size, ty) = (member.size(), part.ty());
                let condition = format!("sizeof({ty}) == {size}");
                self.assert(&part, &condition, &format!("is not of {size} bytes"));
                part.path += &"[0]".repeat(member.lengths.len());
            }
            self.element(&part, &element);
        }
    }

    fn assert(&mut self, part: &TypePart<'_>, condition: &str, fault: &str) {
        // A log repeats the line of a member that does not exist, so the mark has a line of its own.
        _ = writeln!(
            self.text,
            "_Static_assert({condition},\n\"{MARK}{}_\");",
            self.meanings.len()
        );
        let separator = if part.path.is_empty() { "" } else { "." };
        let fault = format!("`{}{separator}{}` {fault}", part.whole.1, part.path);
        self.meanings.push(Meaning {
            argument: part.argument.to_owned(),
            path: part.path.clone(),
            fault,
        });
    }
}

impl Program {
    /// Builds the program's source once more with `assertions`, unless there are none.
    pub(crate) fn confirm(&self, assertions: &Assertions) -> Result<()> {
        let Some(origin) = self.origin().filter(|_| !assertions.is_empty()) else { return Ok(()) };
        let built = origin.build_with_endings(self.context(), &[assertions.after("")]);
        built.map(drop).map_err(|error| {
            assertions
                .failure_in(&error)
                .unwrap_or_else(|| Assertions::undeclared_name_error(&error))
        })
    }
}

impl TypePart<'_> {
    fn ty(&self) -> String {
        match &*self.path {
            "" => self.whole.0.to_owned(),
            path => format!("__typeof__((({} *)0)->{path})", self.whole.0),
        }
    }
}

/// Returns a C condition that `ty` is the number `name`, or a type that maps to the same Rust type.
fn is_number(ty: &str, name: &str) -> String {
    let other = match name {
        "char" => is(ty, "signed char"),
        "uchar" => is(ty, "bool"),
        "ulong" => format!("(sizeof({ty}) == 8 && {} == {POINTER_OR_ARRAY})", class_of(ty)),
        _ => "0".to_owned(),
    };
    let atomic = is(ty, &format!("atomic_{name}"));
    let atomic = match name {
        "int" | "uint" | "float" => atomic,
        "long" | "ulong" => format!("CL_SAFE_WITH_atomic_long({atomic})"),
        _ => "0".to_owned(),
    };
    format!("{} || {other} || CL_SAFE_WITH_atomic({atomic})", is(ty, name))
}

fn class_of(ty: &str) -> String {
    format!("__builtin_classify_type(*({ty} *)0)")
}

/// Returns a C condition that `ty` is the built-in type `name`.
fn is(ty: &str, name: &str) -> String {
    let condition = format!("__builtin_types_compatible_p({ty}, {name})");
    match ["double", "half"]
        .into_iter()
        .find(|optional| name.starts_with(optional) && name != "half")
    {
        Some(optional) => format!("CL_SAFE_WITH_{optional}({condition})"),
        None => condition,
    }
}
