//! Has a device's own compiler confirm that its types and constants are those of the host.
//!
//! The assertions are appended to a program's source, so they cost no launch, and nothing at all
//! for a program from the cache.

use std::collections::HashSet;
use std::fmt::Write;

use super::Program;
use crate::foundation::error::{Error, ErrorKind, Result};
use crate::objects::types::{Layout, scalar_of};

/// The prefix of the file name that each assertion gets in a log. A log then shows which assertion
/// has failed, even if that is because a name is gone.
const MARK: &str = "cl_safe_assertion_";
/// Shows in the log of a compiler that cannot check the assertions.
const NOT_CLANG: &str = "cl_safe_needs_clang";

/// An answer of `__builtin_classify_type`.
const POINTER_OR_ARRAY: u8 = 5;

/// The text before a source that has constant floats. Before version 11, which NVIDIA's compiler is, clang
/// knows the value of a `constant float` only if that is also `const`.
const CONST_FLOATS: &str = "#if __clang_major__ < 11 && !defined(constant) && !defined(__constant)
#pragma clang diagnostic ignored \"-Wduplicate-decl-specifier\"
#define constant const constant
#define __constant const __constant
#endif
#line 1
";

/// The text before the assertions, whose macros avoid naming a type that the device lacks.
const OPENING: &str = "
#pragma clang diagnostic ignored \"-Weverything\"
#pragma clang diagnostic error \"-Wmissing-field-initializers\"
#if defined(cl_khr_fp64) || defined(cl_amd_fp64) || defined(__opencl_c_fp64)
#define CL_SAFE_WITH_double(condition) (condition)
#else
#define CL_SAFE_WITH_double(condition) 0
#endif
#if __clang_major__ < 11
#define CL_SAFE_IS_OLD 1
#else
#define CL_SAFE_IS_OLD 0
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

/// The value that Rust has for a constant.
#[derive(Clone, Copy, Debug)]
pub enum Number {
    /// An integer of any type.
    Integer(i128),
    /// A `float` or a `half`.
    Float(f32),
    /// A `double`.
    Double(f64),
}

/// Assertions about types and values, as OpenCL C.
#[derive(Default)]
pub(crate) struct Assertions {
    text: String,
    meanings: Vec<Meaning>,
    seen: HashSet<String>,
    has_floats: bool,
}

/// What the failure of one assertion means.
struct Meaning {
    subject: String,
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
    #[inline]
    pub(crate) fn is_empty(&self) -> bool {
        self.meanings.is_empty()
    }

    /// Asserts that the type `name` of `argument` has `layout`, on devices with all of `needs`.
    ///
    /// A `*` in front of `name` means the type that `name` points to, and each `[0]` after `name`
    /// means an array's element.
    #[inline]
    pub(crate) fn add(&mut self, argument: &str, name: &str, layout: &Layout, needs: &[&str]) {
        if !self.seen.insert(format!("{name} {} {} {needs:?}", layout.name, layout.size)) {
            return;
        }
        let ty = match (name.strip_prefix('*'), name.split_once('[')) {
            (Some(pointer), _) => format!("__typeof__(*({pointer})0)"),
            (None, Some((array, rest))) => format!("__typeof__((*({array} *)0)[{rest})"),
            (None, None) => name.to_owned(),
        };
        let whole = TypePart { argument, whole: (&ty, name), path: String::new(), offset: 0 };
        self.on_devices_with(needs, |assertions| assertions.element(&whole, layout));
    }

    /// Asserts that the parameters of `kernel` have these `types`, on devices with all of `needs`.
    #[inline]
    pub(crate) fn add_signature(&mut self, kernel: &str, types: &str, needs: &[&str]) {
        let fault = format!("its parameters are not `({types})`");
        // OpenCL C has no way to name a function's type, but two declarations have to agree.
        let declaration = format!("__kernel void {kernel}({types});");
        self.on_devices_with(needs, |assertions| {
            assertions.compile(&format!("the kernel `{kernel}`"), fault, &declaration);
        });
    }

    /// Asserts that the macro, the enumerator or the variable `name` has `value`.
    ///
    /// On a device without doubles, the compiler rounds both sides of the comparison to floats.
    /// `rounds_literals` says that an option has it do so on every device, which would hide a
    /// difference.
    #[inline]
    pub(crate) fn add_constant(&mut self, name: &str, value: Number, rounds_literals: bool) {
        self.has_floats |= !matches!(value, Number::Integer(_));
        let (shown, condition) = match value {
            Number::Integer(value) => (value.to_string(), is_integer(name, value)),
            Number::Float(value) => (format!("{value:?}"), is_float(name, value.into(), "f")),
            Number::Double(value) => {
                let mut condition = is_float(name, value, "");
                if rounds_literals && value.is_finite() && f64::from(value as f32) != value {
                    condition += " && !CL_SAFE_WITH_double(1)";
                }
                (format!("{value:?}"), condition)
            }
        };
        let fault = format!("`{name}` is not {shown}");
        self.require(&format!("the constant `{name}`"), fault, &condition);
    }

    /// Asserts that at most one of `marks` is defined. Each stands for a definition of the macro
    /// `name`.
    #[inline]
    pub(crate) fn add_single_definition(&mut self, name: &str, marks: &[String]) {
        let count: String = marks.iter().flat_map(|mark| ["defined(", mark, ") + "]).collect();
        _ = writeln!(self.text, "#if {count}0 > 1");
        self.require(&format!("the macro `{name}`"), format!("`{name}` is not defined once"), "0");
        self.text += "#endif\n";
    }

    /// Adds the assertions of `add` before those that are there, and `between` between the two.
    /// The earlier ones are still the first to be reported.
    pub(crate) fn prepend(&mut self, between: &str, add: impl FnOnce(&mut Self)) {
        let later = std::mem::take(&mut self.text);
        add(self);
        self.text.extend([between, &later]);
    }

    /// Returns `source` with the assertions appended.
    #[inline]
    pub(crate) fn after(&self, source: &str) -> String {
        if self.is_empty() {
            format!("{source}\n{}", self.text)
        } else {
            let start = "#line 1 \"cl-safe's checks\"\n#ifndef __has_builtin";
            let first = if self.has_floats { CONST_FLOATS } else { "" };
            format!(
                "{first}{source}\n{start}\n#error {NOT_CLANG}\n#else{OPENING}{}#endif\n",
                self.text
            )
        }
    }

    /// The error for the first assertion that a failed build has reported, if it has reported any.
    #[inline]
    pub(crate) fn failure_in(&self, error: &Error) -> Option<Error> {
        let ErrorKind::Build { logs, .. } = error.kind() else { return None };
        if let Some((device, _)) = logs.iter().find(|(_, log)| log.contains(NOT_CLANG)) {
            let feature = "confirming the types and constants of generated bindings";
            return Some(Error::unsupported(device, feature, "a compiler that is based on clang"));
        }
        let numbers = logs.iter().flat_map(|(device, log)| {
            let after_marks = log.split(MARK).skip(1);
            let numbers = after_marks.filter_map(|rest| rest.split_once('_')?.0.parse().ok());
            numbers.map(move |number: usize| (number, device))
        });
        let (number, device) = numbers.min()?;
        let Meaning { subject, fault } = self.meanings.get(number)?;
        Some(Error::mismatch(subject, format!("{fault} on {device}, as it is in Rust")))
    }

    fn on_devices_with(&mut self, needs: &[&str], add: impl FnOnce(&mut Self)) {
        needs.iter().for_each(|extension| _ = writeln!(self.text, "#ifdef {extension}"));
        add(self);
        needs.iter().for_each(|_| self.text += "#endif\n");
    }

    #[inline]
    fn element(&mut self, part: &TypePart<'_>, layout: &Layout) {
        let (ty, name, size) = (part.ty(), layout.name, layout.size);
        let Some(scalar) = scalar_of(name) else {
            self.assert(
                part,
                &format!("sizeof({ty}) == {size}"),
                &format!("is not of {size} bytes"),
            );
            self.members(part, layout);
            // Only an initializer shows a member that lies in what Rust takes for padding.
            if has_padding(layout) {
                let condition = format!("sizeof(({ty}){})", initializer(layout));
                self.assert(part, &condition, "is not made of these members alone");
            }
            return;
        };
        let condition = if scalar == name { is_number(&ty, name) } else { is(&ty, name) };
        self.assert(part, &condition, &format!("is not `{name}`"));
    }

    #[inline]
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

    #[inline]
    fn assert(&mut self, part: &TypePart<'_>, condition: &str, fault: &str) {
        let separator = if part.path.is_empty() { "" } else { "." };
        let fault = format!("`{}{separator}{}` {fault}", part.whole.1, part.path);
        self.require(part.argument, fault, condition);
    }

    #[inline]
    fn require(&mut self, subject: &str, fault: String, condition: &str) {
        let assertion = format!("_Static_assert({condition}, \"{MARK}{}_\");", self.meanings.len());
        self.compile(subject, fault, &assertion);
    }

    /// Adds `code`, which compiles unless `subject` has this `fault`.
    #[inline]
    fn compile(&mut self, subject: &str, fault: String, code: &str) {
        _ = writeln!(self.text, "#line 1 \"{MARK}{}_\"\n{code}", self.meanings.len());
        self.meanings.push(Meaning { subject: subject.to_owned(), fault });
    }
}

impl Program {
    /// Builds the program's source once more with `assertions`, unless there are none.
    #[inline]
    pub(crate) fn confirm(&self, assertions: &Assertions) -> Result<()> {
        let Some(origin) = self.origin().filter(|_| !assertions.is_empty()) else { return Ok(()) };
        let built = origin.build_with_endings(self.context(), &[assertions.after("")]);
        built.map(drop).map_err(|error| assertions.failure_in(&error).unwrap_or(error))
    }
}

impl TypePart<'_> {
    #[inline]
    fn ty(&self) -> String {
        match &*self.path {
            "" => self.whole.0.to_owned(),
            path => format!("__typeof__((({} *)0)->{path})", self.whole.0),
        }
    }
}

/// Whether a struct, or one of its members that have no name, has bytes that no member covers.
#[inline]
fn has_padding(layout: &Layout) -> bool {
    let (_, size, is_union) = layout.summary();
    let mut unnamed = layout.members.iter().filter(|member| member.name.is_empty());
    let covered: usize = layout.members.iter().map(|member| member.size()).sum();
    !is_union
        && (covered > 0 && covered < size || unnamed.any(|member| has_padding(&(member.element)())))
}

/// Returns an initializer with an entry for each member of a struct.
#[inline]
fn initializer(layout: &Layout) -> String {
    let entries = layout.members().map(|(name, _, lengths, element)| match element.summary() {
        // Compilers take a plain `{0}` to stand for any number of members.
        (ty, ..) if lengths.is_empty() && scalar_of(ty) == Some(ty) => "1 - 1,".to_owned(),
        (_, _, false) if name.is_empty() => initializer(&element) + ",",
        _ => "{},".to_owned(),
    });
    format!("{{{}}}", String::from_iter(entries))
}

/// Returns `condition` as an integer constant expression, which may not have floats or variables in
/// it. Clang makes an exception for this form, and gives `otherwise` if it cannot tell the value.
#[inline]
fn folded(condition: &str, otherwise: &str) -> String {
    format!("(__builtin_constant_p({condition}) ? ({condition}) : {otherwise})")
}

/// Returns a C condition that the constant `name` is `value`, which C would not tell from a number
/// of the other sign with the same bits.
#[inline]
fn is_integer(name: &str, value: i128) -> String {
    let (literal, sign) = match value {
        0.. => (format!("{value}UL"), ">="),
        _ => (format!("(-{}L - 1)", -(value + 1)), "<"),
    };
    folded(&format!("({name}) == {literal} && ({name}) {sign} 0"), "0")
}

/// Returns a C condition that the constant `name` is `value`, in the type that `suffix` gives.
#[inline]
fn is_float(name: &str, value: f64, suffix: &str) -> String {
    let sign = if value.is_sign_negative() { "-" } else { "" };
    let condition = match value {
        _ if value.is_nan() => format!("({name}) != ({name})"),
        _ if value.is_infinite() => format!("({name}) == {sign}__builtin_inff()"),
        0.0 => format!("({name}) == 0 && __builtin_copysignf(1, {name}) == {sign}1"),
        _ => format!("({name}) == {value:?}{suffix}"),
    };
    // A driver may define `NAN` and `INFINITY` by a call, whose value the compiler does not know.
    // An old compiler does not know a variable's either, if its driver has made `constant` a macro.
    folded(&condition, if value.is_finite() { "CL_SAFE_IS_OLD" } else { "1" })
}

/// Returns a C condition that `ty` is the number `name`, or a type that maps to the same Rust type.
#[inline]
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

#[inline]
fn class_of(ty: &str) -> String {
    format!("__builtin_classify_type(*({ty} *)0)")
}

/// Returns a C condition that `ty` is the built-in type `name`.
#[inline]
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
