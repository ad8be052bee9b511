//! C types. Only a [`Layout`] depends on the target.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

/// A use of a type.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(untagged)]
pub(crate) enum Ty {
    /// A declared type, or a [`Primitive`] by its C name.
    Named(String),
    Pointer {
        to: Box<Ty>,
        constant: bool,
    },
    Array(Box<Ty>, usize),
    /// A pointer to a function, which may be null.
    Callback(Box<Signature>),
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Signature {
    pub(crate) parameters: Vec<Parameter>,
    pub(crate) result: Option<Ty>,
    /// Whether it lacks `CL_API_CALL`, and so is not `stdcall` on 32-bit Windows.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub(crate) cdecl: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(into = "(String, Ty)", from = "(String, Ty)")]
pub(crate) struct Parameter {
    pub(crate) name: String,
    pub(crate) ty: Ty,
}

impl Parameter {
    /// Whether C gives it no name, so that bindgen has numbered it.
    pub(crate) fn is_unnamed(&self) -> bool {
        self.name.strip_prefix("arg").is_some_and(|number| number.parse::<u8>().is_ok())
    }
}

impl From<(String, Ty)> for Parameter {
    fn from((name, ty): (String, Ty)) -> Self {
        Self { name, ty }
    }
}

impl From<Parameter> for (String, Ty) {
    fn from(parameter: Parameter) -> Self {
        (parameter.name, parameter.ty)
    }
}

/// The definition of a type.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Shape {
    Alias(Ty),
    /// An alias that only the config declares, to group constants; C and Rust see its target.
    Implied(Ty),
    /// A typedef that aligns its target to this many bytes, which is more than the target's own.
    Aligned(Ty, usize),
    Opaque,
    /// Elements, aligned to their whole size.
    Vector(Ty, usize),
    Struct(Vec<Field>),
    Union(Vec<Field>),
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Field {
    pub(crate) name: String,
    pub(crate) ty: Ty,
    /// The other members of an anonymous union of pointers that this field leads.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(crate) overlays: Vec<Parameter>,
    /// Whether only the lock still has this name; C's is then the first overlay's.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub(crate) retired: bool,
}

/// How clang lays a struct or union out for one target, in bytes.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Layout {
    pub(crate) size: usize,
    pub(crate) align: usize,
    pub(crate) offsets: BTreeMap<String, usize>,
}

#[derive(Debug, PartialEq, Eq)]
pub(crate) struct Primitive {
    pub(crate) c: &'static str,
    pub(crate) rust: &'static str,
    pub(crate) class: Class,
    /// In bytes; `None` where targets differ.
    pub(crate) size: Option<u32>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Class {
    Void,
    Bool,
    Signed,
    Unsigned,
    Float,
}

macro_rules! primitives {
    ($($c:literal $rust:literal $class:ident $size:expr;)*) => {
        &[$(Primitive { c: $c, rust: $rust, class: Class::$class, size: $size }),*]
    };
}

const PRIMITIVES: &[Primitive] = primitives! {
    "void" "c_void" Void None;
    "bool" "bool" Bool Some(1);
    "char" "c_char" Signed Some(1);
    "signed char" "c_schar" Signed Some(1);
    "unsigned char" "c_uchar" Unsigned Some(1);
    "short" "c_short" Signed Some(2);
    "unsigned short" "c_ushort" Unsigned Some(2);
    "int" "c_int" Signed Some(4);
    "unsigned int" "c_uint" Unsigned Some(4);
    "long" "c_long" Signed None;
    "unsigned long" "c_ulong" Unsigned None;
    "long long" "c_longlong" Signed Some(8);
    "unsigned long long" "c_ulonglong" Unsigned Some(8);
    "int8_t" "i8" Signed Some(1);
    "uint8_t" "u8" Unsigned Some(1);
    "int16_t" "i16" Signed Some(2);
    "uint16_t" "u16" Unsigned Some(2);
    "int32_t" "i32" Signed Some(4);
    "uint32_t" "u32" Unsigned Some(4);
    "int64_t" "i64" Signed Some(8);
    "uint64_t" "u64" Unsigned Some(8);
    "intptr_t" "isize" Signed None;
    "size_t" "usize" Unsigned None;
    "float" "f32" Float Some(4);
    "double" "f64" Float Some(8);
};

impl Primitive {
    pub(crate) fn named(c: &str) -> Option<&'static Self> {
        PRIMITIVES.iter().find(|primitive| primitive.c == c)
    }

    pub(crate) fn in_rust(rust: &str) -> Option<&'static Self> {
        PRIMITIVES.iter().find(|primitive| primitive.rust == rust)
    }

    pub(crate) fn is_integer(&self) -> bool {
        matches!(self.class, Class::Signed | Class::Unsigned)
    }

    /// `value` in this integer type where pointers have `pointer_size` bytes, if it fits.
    /// As in C, a negative value in an unsigned type wraps.
    pub(crate) fn convert(&self, value: i128, pointer_size: u32) -> Option<i128> {
        let span = 1i128 << (8 * self.size.unwrap_or(pointer_size));
        match self.class {
            Class::Signed => (-span / 2..span / 2).contains(&value).then_some(value),
            Class::Unsigned => (-span / 2..span).contains(&value).then(|| value.rem_euclid(span)),
            Class::Void | Class::Bool | Class::Float => None,
        }
    }
}

impl Ty {
    /// Whether a function with this result gives a status code.
    pub(crate) fn is_status(&self) -> bool {
        matches!(self.name(), Some("cl_int" | super::STATUS))
    }

    pub(crate) fn named(name: &str) -> Self {
        Self::Named(name.to_owned())
    }

    pub(crate) fn name(&self) -> Option<&str> {
        match self {
            Self::Named(name) => Some(name),
            _ => None,
        }
    }

    /// What it points to, if it is a pointer to data.
    pub(crate) fn target(&self) -> Option<&Self> {
        match self {
            Self::Pointer { to, .. } => Some(to),
            _ => None,
        }
    }

    /// The signature of the function that it points to, through any pointers and arrays.
    pub(crate) fn callback_mut(&mut self) -> Option<&mut Signature> {
        match self {
            Self::Named(_) => None,
            Self::Pointer { to: inner, .. } | Self::Array(inner, _) => inner.callback_mut(),
            Self::Callback(signature) => Some(signature),
        }
    }

    /// Each name in the type, at any depth.
    pub(crate) fn names_mut(&mut self) -> Vec<&mut String> {
        match self {
            Self::Named(name) => vec![name],
            Self::Pointer { to: inner, .. } | Self::Array(inner, _) => inner.names_mut(),
            Self::Callback(signature) => signature.names_mut(),
        }
    }

    /// The type as C writes it around `declarator`, which may be empty.
    pub(crate) fn in_c(&self, declarator: &str) -> String {
        self.qualified_in_c(false, declarator)
    }

    fn qualified_in_c(&self, constant: bool, declarator: &str) -> String {
        let qualifier = if constant { "const " } else { "" };
        match self {
            Self::Named(name) => format!("{qualifier}{name} {declarator}").trim_end().to_owned(),
            Self::Pointer { to, constant } => match **to {
                Self::Array(..) => {
                    to.qualified_in_c(*constant, &format!("(*{qualifier}{declarator})"))
                }
                _ => to.qualified_in_c(*constant, &format!("*{qualifier}{declarator}")),
            },
            Self::Array(of, len) => of.qualified_in_c(constant, &format!("{declarator}[{len}]")),
            Self::Callback(signature) => signature.in_c(&format!("(*{qualifier}{declarator})")),
        }
    }
}

impl Signature {
    /// The types of its parameters, then that of its result.
    pub(crate) fn types_mut(&mut self) -> impl Iterator<Item = &mut Ty> {
        self.parameters.iter_mut().map(|parameter| &mut parameter.ty).chain(&mut self.result)
    }

    pub(crate) fn names_mut(&mut self) -> Vec<&mut String> {
        self.types_mut().flat_map(Ty::names_mut).collect()
    }

    pub(crate) fn position(&self, name: &str) -> Option<usize> {
        self.parameters.iter().position(|parameter| parameter.name == name)
    }

    /// The signature as C writes it around `declarator`.
    pub(crate) fn in_c(&self, declarator: &str) -> String {
        let types: Vec<_> =
            self.parameters.iter().map(|parameter| parameter.ty.in_c(&parameter.name)).collect();
        let types = if types.is_empty() { "void".to_owned() } else { types.join(", ") };
        self.result.as_ref().unwrap_or(&Ty::named("void")).in_c(&format!("{declarator}({types})"))
    }
}

impl Shape {
    /// Those of a struct or union.
    pub(crate) fn fields(&self) -> Option<&[Field]> {
        match self {
            Self::Struct(fields) | Self::Union(fields) => Some(fields),
            _ => None,
        }
    }

    /// The definition of `name`, on one line of C.
    pub(crate) fn in_c(&self, name: &str) -> String {
        let members = |fields: &[Field]| {
            fields
                .iter()
                .map(|field| format!("{}; ", field.ty.in_c(&field.name)))
                .collect::<String>()
        };
        match self {
            Self::Alias(target) | Self::Implied(target) => format!("typedef {}", target.in_c(name)),
            Self::Aligned(target, align) => {
                format!("typedef {} aligned({align})", target.in_c(name))
            }
            Self::Opaque => format!("struct {name}"),
            Self::Vector(element, len) => {
                format!("vector {name} {{ {}; }}", element.in_c(&format!("s[{len}]")))
            }
            Self::Struct(fields) => format!("struct {name} {{ {}}}", members(fields)),
            Self::Union(fields) => format!("union {name} {{ {}}}", members(fields)),
        }
    }

    /// The types that it is made of.
    pub(crate) fn types_mut(&mut self) -> Vec<&mut Ty> {
        match self {
            Self::Alias(ty) | Self::Implied(ty) | Self::Vector(ty, _) | Self::Aligned(ty, _) => {
                vec![ty]
            }
            Self::Opaque => Vec::new(),
            Self::Struct(fields) | Self::Union(fields) => fields
                .iter_mut()
                .flat_map(|field| {
                    field.overlays.iter_mut().map(|overlay| &mut overlay.ty).chain([&mut field.ty])
                })
                .collect(),
        }
    }

    pub(crate) fn names_mut(&mut self) -> Vec<&mut String> {
        self.types_mut().into_iter().flat_map(Ty::names_mut).collect()
    }
}
