//! The API as plain data. It knows neither bindgen nor tokens.
//!
//! Its serialised form is the lock's format: a change to it needs a new format and a migration.

mod canonical;
mod form;
mod function;
pub(crate) mod kernels;
pub(crate) mod naming;
mod need;
mod rename;
pub(crate) mod targets;
mod ty;
mod vendor;
mod version;

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;
use std::ops::Not;

use serde::{Deserialize, Serialize};

pub(crate) use form::{Form, Forms, GroupKind};
pub(crate) use function::{Function, Length, Returns, Role};
pub(crate) use need::{Need, is_identifier};
pub(crate) use targets::Targets;
pub(crate) use ty::{Class, Field, Layout, Parameter, Primitive, Shape, Signature, Ty};
pub(crate) use vendor::{Destination, Library};
pub(crate) use version::Version;

/// The type of status codes, which the config implies.
pub(crate) const STATUS: &str = "cl_status";

/// A model for each group of targets. Every target is in one group.
pub(crate) type Models = Vec<(Targets, Api)>;

/// Everything that is emitted, by name.
#[derive(Clone, Debug, Default)]
pub(crate) struct Api {
    pub(crate) types: BTreeMap<String, Item<Shape>>,
    pub(crate) constants: BTreeMap<String, Item<Constant>>,
    pub(crate) functions: BTreeMap<String, Item<Function>>,
    pub(crate) extensions: BTreeMap<String, Extension>,
    /// By the name of the `clGet*Info` function.
    pub(crate) families: BTreeMap<String, Family>,
    /// The type of `cl-safe` that stands for each kind of handle.
    pub(crate) handles: BTreeMap<String, String>,
    /// On 64 bits and on 32, by a type's name in C. The lock has none.
    pub(crate) layouts: BTreeMap<String, [Layout; 2]>,
    /// By the name of the macro that each becomes. The lock has none.
    pub(crate) gates: BTreeMap<String, Gate>,
}

/// What some hand-written code of `cl-safe` needs of the bindings, and older headers lack.
#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Gate {
    pub(crate) function: String,
    /// A parameter that the function has to have.
    pub(crate) parameter: Option<String>,
}

/// A definition, and where it is available.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Item<T> {
    #[serde(rename = "is")]
    pub(crate) definition: T,
    /// Any one is enough. Empty for what OpenCL only borrows, such as Direct3D's types.
    pub(crate) needs: Vec<Need>,
    /// Whether only provisional extensions have it.
    #[serde(default, skip_serializing_if = "Not::not")]
    pub(crate) beta: bool,
    /// For a struct: whether fields may be appended, so that it has no literal.
    #[serde(default, skip_serializing_if = "Not::not")]
    pub(crate) extensible: bool,
    /// The name in C, where a rule has given it another.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) c_name: Option<String>,
    /// Whether only the lock still has it.
    #[serde(default, skip_serializing_if = "Not::not")]
    pub(crate) retired: bool,
    /// For a function: the tables that it was published in before it moved, and stays in.
    #[serde(default, skip_serializing_if = "Vec::is_empty", rename = "former_homes")]
    pub(crate) former_tables: Vec<Need>,
    /// Whether it comes from a vendor's header, and not from Khronos'.
    #[serde(default, skip_serializing_if = "Not::not")]
    pub(crate) vendor: bool,
    /// Whether a function's table or wrapper, or an opaque type, is a harmless form that stands in
    /// until the right one is known.
    #[serde(default, skip_serializing_if = "Not::not")]
    pub(crate) unsettled: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Constant {
    pub(crate) ty: String,
    pub(crate) value: Literal,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Literal {
    Integer(i128),
    /// One value for 64-bit targets and another for 32-bit ones.
    PerWidth(i128, i128),
    Float(#[serde(with = "float_as_text")] f64),
    Text(String),
    /// A string that is not UTF-8.
    Bytes(Vec<u8>),
}

/// An extension, or another group of functions that has a table.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Extension {
    pub(crate) revision: Option<Version>,
    /// If it is provisional: the oldest and newest revision that have these signatures.
    pub(crate) provisional: Option<(Version, Version)>,
    /// Whether only the lock still has it.
    #[serde(default, skip_serializing_if = "Not::not")]
    pub(crate) retired: bool,
    /// Whether Khronos' headers lack it.
    #[serde(default, skip_serializing_if = "Not::not")]
    pub(crate) vendor: bool,
    /// Whether it is only named after a header's file, so that no driver need list it.
    #[serde(default, skip_serializing_if = "Not::not")]
    pub(crate) unadvertised: bool,
    /// The library that has the functions, unless a driver has them.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) library: Option<Library>,
}

/// The keys of one `clGet*Info` function.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Family {
    pub(crate) key_type: String,
    pub(crate) module: String,
    /// The hand-written type of `cl-safe` that gets the accessors, if there is one.
    pub(crate) object: Option<String>,
    /// By the name of the key's constant.
    #[serde(skip)]
    pub(crate) keys: BTreeMap<String, Key>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Key {
    Typed(TypedKey),
    /// Has no accessor, for this reason.
    Skipped(String),
    /// The config does not know it yet.
    Untyped,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct TypedKey {
    /// In the config's notation.
    pub(crate) result: String,
    /// The name without its family's prefix, in snake case.
    pub(crate) short_name: String,
    pub(crate) accessor: String,
    #[serde(default, skip_serializing_if = "Not::not")]
    pub(crate) nullable: bool,
    /// Whether `cl-safe` has a function of its own for reading it.
    #[serde(default, skip_serializing_if = "Not::not")]
    pub(crate) by_hand: bool,
}

impl Api {
    /// `ty`, then each type that it is an alias of.
    pub(crate) fn aliases<'a>(&'a self, ty: &'a Ty) -> impl Iterator<Item = &'a Ty> {
        let next = |ty: &&'a Ty| match &self.types.get(ty.name()?)?.definition {
            Shape::Alias(target) | Shape::Implied(target) => Some(target),
            _ => None,
        };
        // A config can declare a circle.
        std::iter::successors(Some(ty), next).take(64)
    }

    pub(crate) fn is_alias_of(&self, ty: &Ty, base: &str) -> bool {
        self.aliases(ty).any(|ty| ty.name() == Some(base))
    }

    pub(crate) fn primitive(&self, ty: &Ty) -> Option<&'static Primitive> {
        Primitive::named(self.aliases(ty).last()?.name()?)
    }

    pub(crate) fn is_integer(&self, ty: &Ty) -> bool {
        self.primitive(ty).is_some_and(Primitive::is_integer)
    }

    /// Whether `ty` is a number or a pointer to data.
    pub(crate) fn is_scalar(&self, ty: &Ty) -> bool {
        self.primitive(ty).is_some() || self.aliases(ty).any(|ty| ty.target().is_some())
    }

    /// Whether `ty` is an integer of 32 bits, as a status is.
    pub(crate) fn fits_status(&self, ty: &Ty) -> bool {
        self.primitive(ty).is_some_and(|number| number.is_integer() && number.size == Some(4))
    }

    /// Whether `ty` is the element of a zero-ended list of names and values.
    pub(crate) fn is_property(&self, ty: &Ty) -> bool {
        ty.name().is_some_and(|name| name.contains("_properties") || name.contains("_property"))
            && self.is_integer(ty)
            && !self.is_alias_of(ty, "cl_bitfield")
    }

    /// The function that `clFinish_t` or `clFinish_fn` is the type of.
    pub(crate) fn function_of<'a>(&self, alias: &'a str) -> Option<&'a str> {
        let name = alias.strip_suffix("_t").or(alias.strip_suffix("_fn"))?;
        (self.functions.contains_key(name) && !self.is_own_type(alias)).then_some(name)
    }

    /// Whether `name` is a declared type, and not that of the function that it is named after.
    pub(crate) fn is_own_type(&self, name: &str) -> bool {
        let is_declared =
            |name: &str| self.types.contains_key(name) || Primitive::named(name).is_some();
        let ty = Ty::named(name);
        self.aliases(&ty).last().is_some_and(|base| match base {
            Ty::Named(base) => is_declared(base),
            // A library's `log_fn` may be the callback that its function `log` takes.
            Ty::Callback(own) if self.types.get(name).is_some_and(|item| item.vendor) => {
                let function = name.strip_suffix("_t").or(name.strip_suffix("_fn"));
                function.and_then(|function| self.functions.get(function)).is_some_and(|function| {
                    self.canonical_signature(own)
                        != self.canonical_signature(&function.definition.signature)
                })
            }
            base => !matches!(base, Ty::Callback(_)),
        })
    }

    /// The name of the view that is generated for an extension's family without an object.
    pub(crate) fn view_of(&self, function: &str) -> Option<String> {
        let family = self.families.get(function).filter(|family| family.object.is_none())?;
        let is_wrapped = self.functions[function].tables().iter().any(Option::is_some);
        is_wrapped.then(|| format!("{}Info", naming::type_name(&family.module)))
    }

    /// The path in `cl-safe` of the type that gets a family's accessors.
    pub(crate) fn object_of(&self, function: &str) -> Option<String> {
        let view = self.view_of(function).map(|view| format!("ext::{view}<'_>"));
        view.or_else(|| self.families.get(function)?.object.clone())
    }

    /// The value of a constant that is an integer, on 64-bit targets.
    pub(crate) fn integer(&self, constant: &str) -> Option<i128> {
        match self.constants.get(constant)?.definition.value {
            Literal::Integer(value) | Literal::PerWidth(value, _) => Some(value),
            _ => None,
        }
    }
}

impl<T> Item<T> {
    pub(crate) fn new(definition: T, needs: Vec<Need>, beta: bool) -> Self {
        Self {
            definition,
            needs,
            beta,
            extensible: false,
            c_name: None,
            retired: false,
            former_tables: Vec::new(),
            vendor: false,
            unsettled: false,
        }
    }

    /// Its name in C, given its `name` here.
    pub(crate) fn c_name<'a>(&'a self, name: &'a str) -> &'a str {
        self.c_name.as_deref().unwrap_or(name)
    }

    /// The tables that a function is in: an extension's, or `None` for the core table.
    pub(crate) fn tables(&self) -> BTreeSet<Option<&str>> {
        self.needs.iter().chain(&self.former_tables).map(Need::extension).collect()
    }

    /// The extension that it belongs to, unless it is core.
    pub(crate) fn extension(&self) -> Option<&str> {
        self.needs.first()?.extension()
    }
}

impl Gate {
    pub(crate) fn is_met_by(&self, signature: &Signature) -> bool {
        self.parameter.iter().all(|name| signature.position(name).is_some())
    }
}

impl Key {
    /// The name of its result's type, or of that type's elements.
    pub(crate) fn element_type(&self) -> Option<&str> {
        match self {
            Self::Typed(key) => key.result.split('[').next().map(str::trim),
            Self::Skipped(_) | Self::Untyped => None,
        }
    }
}

impl fmt::Display for Literal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Integer(value @ 256..) => write!(f, "{value:#06X}"),
            Self::Integer(value) => write!(f, "{value}"),
            Self::PerWidth(on_64, on_32) => {
                write!(f, "{} (on 32 bits: {})", Self::Integer(*on_64), Self::Integer(*on_32))
            }
            Self::Float(value) => write!(f, "{value:?}"),
            Self::Text(text) => write!(f, "{text:?}"),
            Self::Bytes(bytes) => write!(f, "b\"{}\"", bytes.escape_ascii()),
        }
    }
}

/// JSON has no infinity and no NaN.
mod float_as_text {
    use serde::{Deserialize, Deserializer, Serializer, de};

    pub(super) fn serialize<S: Serializer>(value: &f64, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(&format!("{value:?}"))
    }

    pub(super) fn deserialize<'de, D: Deserializer<'de>>(deserializer: D) -> Result<f64, D::Error> {
        String::deserialize(deserializer)?.parse().map_err(de::Error::custom)
    }
}
