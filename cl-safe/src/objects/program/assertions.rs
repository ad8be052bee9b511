//! Has a device's own compiler confirm that its types are those of the host.
//!
//! The assertions are appended to a program's source, so they cost no launch, and nothing at all
//! for a program from the cache.

use std::collections::HashSet;
use std::fmt::Write;

use crate::foundation::error::{Error, ErrorKind};
use crate::objects::types::{Layout, scalar_of};

/// Starts the message of each assertion, which is how a log is searched for those that fail.
const MARK: &str = "cl_safe_assertion_";

/// These macros keep a type that the device lacks from being named. A compiler that has no
/// `__has_builtin` is no relative of clang, and cannot make the assertions.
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

/// How closely a type of OpenCL C has to match.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Match {
    /// For a type that was generated from it.
    Exact,
    /// For a type that a person has written, who may have an array for a vector, or an `i32` for an enum.
    Alike,
}

/// Assertions about types, as OpenCL C.
pub(crate) struct Assertions {
    rule: Match,
    text: String,
    /// For each assertion, the argument that it is for, and what its failure means.
    meanings: Vec<(String, String)>,
    seen: HashSet<String>,
}

/// A part of a type, as C reaches it.
struct Part<'a> {
    argument: &'a str,
    /// The whole type, and its name in messages.
    whole: (&'a str, &'a str),
    /// Empty, or such as `inner[0].x`.
    path: String,
    offset: usize,
}

impl Assertions {
    pub(crate) fn new(rule: Match) -> Self {
        Self { rule, text: String::new(), meanings: Vec::new(), seen: HashSet::new() }
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.meanings.is_empty()
    }

    /// Asserts that the type `name` of `argument` has `layout`, on devices with all of `needs`.
    ///
    /// A `*` in front of `name` says that it is a pointer to that type. With `allows_vectors`, a
    /// number matches its vectors too.
    pub(crate) fn add(
        &mut self,
        argument: &str,
        name: &str,
        layout: &Layout,
        allows_vectors: bool,
        needs: &[&str],
    ) {
        if !self
            .seen
            .insert(format!("{name} {} {} {allows_vectors} {needs:?}", layout.name, layout.size))
        {
            return;
        }
        let ty =
            name.strip_prefix('*').map_or(name.to_owned(), |it| format!("__typeof__(*({it})0)"));
        needs.iter().for_each(|extension| _ = writeln!(self.text, "#ifdef {extension}"));
        let whole = Part { argument, whole: (&ty, name), path: String::new(), offset: 0 };
        if allows_vectors && scalar_of(layout.name) == Some(layout.name) {
            let others =
                ["[]", "2", "3", "4", "8", "16"].map(|it| is(&ty, &format!("{}{it}", layout.name)));
            let condition =
                format!("{} || {}", self.is_number(&ty, layout.name), others.join(" || "));
            self.assert(&whole, &condition, &format!("is not `{}`", layout.name));
        } else {
            self.element(&whole, layout);
        }
        needs.iter().for_each(|_| self.text += "#endif\n");
    }

    /// `source`, with the assertions after it.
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
            after_marks.filter_map(move |rest| {
                Some((rest.split_once('_')?.0.parse::<usize>().ok()?, device))
            })
        });
        let (number, device) = numbers.min()?;
        let (argument, meaning) = self.meanings.get(number)?;
        Some(Error::mismatch(argument, format!("{meaning} on {device}, as it is in Rust")))
    }

    fn element(&mut self, part: &Part<'_>, layout: &Layout) {
        let (ty, name, size) = (part.ty(), layout.name, layout.size);
        match scalar_of(name) {
            Some(scalar) if scalar == name => {
                self.assert(part, &self.is_number(&ty, name), &format!("is not `{name}`"))
            }
            Some(scalar) if self.rule == Match::Alike => {
                let count = name[scalar.len()..].parse().map_or(0, usize::next_power_of_two);
                let alike = [
                    format!("{scalar}{count}"),
                    format!("{scalar}[{count}]"),
                    format!("{scalar}3"),
                ];
                let alike: Vec<_> =
                    alike.iter().take(2 + usize::from(count == 4)).map(|it| is(&ty, it)).collect();
                self.assert(part, &alike.join(" || "), &format!("is not `{name}`"));
            }
            Some(_) => self.assert(part, &is(&ty, name), &format!("is not `{name}`")),
            None => {
                self.assert(
                    part,
                    &format!("sizeof({ty}) == {size}"),
                    &format!("is not of {size} bytes"),
                );
                self.members(part, layout);
            }
        }
    }

    fn members(&mut self, of: &Part<'_>, layout: &Layout) {
        for member in &layout.members {
            let (element, offset) = ((member.element)(), of.offset + member.offset);
            let separator = if of.path.is_empty() || member.name.is_empty() { "" } else { "." };
            let mut part =
                Part { path: format!("{}{separator}{}", of.path, member.name), offset, ..*of };
            if member.name.is_empty() {
                self.members(&part, &element);
                continue;
            }
            let condition =
                format!("__builtin_offsetof({}, {}) == {offset}", of.whole.0, part.path);
            self.assert(&part, &condition, &format!("is not at byte {offset}"));
            if !member.lengths.is_empty() {
                // A person may write `[f32; 3]` and a gap for a `float3`.
                let (size, ty) = (member.size(), part.ty());
                let padded = if self.rule == Match::Alike && member.lengths == [3] {
                    size / 3 * 4
                } else {
                    size
                };
                let condition = format!("sizeof({ty}) == {size} || sizeof({ty}) == {padded}");
                self.assert(&part, &condition, &format!("is not of {size} bytes"));
                part.path += &"[0]".repeat(member.lengths.len());
            }
            self.element(&part, &element);
        }
    }

    /// A condition that `ty` is the number `name`, or something that Rust has that number for.
    fn is_number(&self, ty: &str, name: &str) -> String {
        let other = match name {
            "char" => is(ty, "signed char"),
            "uchar" => is(ty, "bool"),
            "int" if self.rule == Match::Alike => is(ty, "uint"),
            // The class 5 is that of pointers.
            "ulong" => format!("(sizeof({ty}) == 8 && __builtin_classify_type(*({ty} *)0) == 5)"),
            _ => "0".to_owned(),
        };
        let atomic = match name {
            "int" | "uint" | "float" => is(ty, &format!("atomic_{name}")),
            "long" | "ulong" => {
                format!("CL_SAFE_WITH_atomic_long({})", is(ty, &format!("atomic_{name}")))
            }
            _ => "0".to_owned(),
        };
        format!("{} || {other} || CL_SAFE_WITH_atomic({atomic})", is(ty, name))
    }

    fn assert(&mut self, part: &Part<'_>, condition: &str, fault: &str) {
        // A log repeats the line of a member that does not exist, so the mark has a line of its own.
        _ = writeln!(
            self.text,
            "_Static_assert({condition},\n\"{MARK}{}_\");",
            self.meanings.len()
        );
        let separator = if part.path.is_empty() { "" } else { "." };
        let meaning = format!("`{}{separator}{}` {fault}", part.whole.1, part.path);
        self.meanings.push((part.argument.to_owned(), meaning));
    }
}

impl Part<'_> {
    fn ty(&self) -> String {
        match &*self.path {
            "" => self.whole.0.to_owned(),
            path => format!("__typeof__((({} *)0)->{path})", self.whole.0),
        }
    }
}

/// A condition that `ty` is the built-in type `name`.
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
