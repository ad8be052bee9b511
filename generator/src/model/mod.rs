//! The API as plain data. It knows neither bindgen nor tokens.

mod form;
pub(crate) mod naming;
mod ty;
mod version;

use std::collections::BTreeMap;
use std::fmt;

pub(crate) use form::{Form, Forms, Group, GroupKind};
pub(crate) use ty::{Class, Field, Parameter, Primitive, Shape, Signature, Ty};
pub(crate) use version::Version;

/// The type of status codes, which the config implies.
pub(crate) const STATUS: &str = "cl_status";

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
}

/// A definition, and where it is available.
#[derive(Clone, Debug)]
pub(crate) struct Item<T> {
    /// Any one is enough. Empty for what OpenCL only borrows, such as Direct3D's types.
    pub(crate) needs: Vec<Need>,
    /// Whether only provisional extensions have it.
    pub(crate) beta: bool,
    pub(crate) definition: T,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Need {
    Version(Version),
    Extension(String),
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Constant {
    pub(crate) ty: String,
    pub(crate) value: Literal,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Literal {
    Integer(i128),
    /// One value for 64-bit targets and another for 32-bit ones.
    PerWidth(i128, i128),
    Float(f64),
    Text(String),
}

#[derive(Clone, Debug)]
pub(crate) struct Function {
    pub(crate) signature: Signature,
    /// One for each parameter.
    pub(crate) roles: Vec<Role>,
    pub(crate) deprecated_after: Option<Version>,
}

/// What a parameter is for. Numbers are the positions of other parameters.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Role {
    /// A number, a handle, or a pointer whose target is not known.
    Value,
    Text,
    /// Points to one value that the function reads.
    In,
    /// Points to one value that the function writes, such as the returned event.
    Out,
    ErrorOut,
    /// Points to elements that the function reads; bytes, if they have no type.
    Array(Length),
    /// Has room for `room` elements; the parameter `used`, if any, gets how many there are.
    OutArray {
        room: Length,
        used: Option<usize>,
    },
    Properties,
    Callback,
    UserData,
    Key,
    /// Gets the value of the key at that position.
    Answer(usize),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Length {
    Fixed(usize),
    Parameter(usize),
}

#[derive(Clone, Debug)]
pub(crate) struct Extension {
    pub(crate) revision: Option<Version>,
    /// If it is provisional: the oldest and newest revision that have these signatures.
    pub(crate) provisional: Option<(Version, Version)>,
}

/// The keys of one `clGet*Info` function.
#[derive(Clone, Debug)]
pub(crate) struct Family {
    pub(crate) key_type: String,
    pub(crate) module: String,
    /// The type of `cl-safe` that gets the accessors, if there is one.
    pub(crate) object: Option<String>,
    /// By the name of the key's constant.
    pub(crate) keys: BTreeMap<String, Key>,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Key {
    Typed(TypedKey),
    /// Has no accessor, for this reason.
    Skipped(String),
    /// The config does not know it yet.
    Untyped,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct TypedKey {
    /// In the config's notation.
    pub(crate) result: String,
    /// The name without its family's prefix, in snake case.
    pub(crate) short_name: String,
    pub(crate) accessor: String,
    pub(crate) nullable: bool,
    /// Whether `cl-safe` has a function of its own for reading it.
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

    /// Whether `ty` is the element of a zero-ended list of names and values.
    pub(crate) fn is_property(&self, ty: &Ty) -> bool {
        ty.name().is_some_and(|name| name.contains("_properties") || name.contains("_property"))
            && self.is_integer(ty)
            && !self.is_alias_of(ty, "cl_bitfield")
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
    /// The extension that it belongs to, unless it is core.
    pub(crate) fn extension(&self) -> Option<&str> {
        match self.needs.first()? {
            Need::Extension(name) => Some(name),
            Need::Version(_) => None,
        }
    }
}

impl fmt::Display for Need {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Version(version) => write!(f, "OpenCL {}.{}", version.major, version.minor),
            Self::Extension(name) => f.write_str(name),
        }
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
