//! The rows of the key tables.

use super::Type;
use crate::{Capabilities, Needs};

/// The keys of one `clGet*Info` function.
#[derive(Debug)]
pub struct Family {
    pub(crate) function: &'static str,
    pub(crate) keys: &'static [Key],
}

/// One name that a `clGet*Info` function answers to.
#[derive(Debug)]
pub struct Key {
    pub(crate) name: &'static str,
    pub(crate) value: u32,
    pub(crate) c_type: &'static str,
    pub(crate) ty: Type,
    pub(crate) needs: Needs,
}

impl Family {
    /// Describes the keys of `function`, for [generated crates](crate::vendor). They are sorted by value.
    pub const fn new(function: &'static str, keys: &'static [Key]) -> Self {
        Self { function, keys }
    }

    /// The function's C name.
    pub fn function(&self) -> &'static str {
        self.function
    }

    /// Every key, by value. The names of one value stand together, the newest first.
    pub fn keys(&self) -> &'static [Key] {
        self.keys
    }

    /// The newest name of this value.
    pub fn key(&self, value: u32) -> Option<&'static Key> {
        self.keys.iter().find(|key| key.value == value)
    }

    /// The typed keys that a driver covers, each under the newest name that it covers.
    pub fn covered_by(&self, driver: &Capabilities) -> impl Iterator<Item = &'static Key> {
        self.keys.chunk_by(|one, other| one.value == other.value).filter_map(|names| {
            let mut typed = names.iter().filter(|key| !matches!(key.ty, Type::Unknown(_)));
            typed.find(|key| driver.covers(key.needs))
        })
    }
}

impl Key {
    /// Describes a key, for [generated crates](crate::vendor).
    pub const fn new(
        name: &'static str,
        value: u32,
        c_type: &'static str,
        ty: Type,
        needs: Needs,
    ) -> Self {
        Self { name, value, c_type, ty, needs }
    }

    /// The C name, such as `CL_DEVICE_NAME`.
    pub fn name(&self) -> &'static str {
        self.name
    }

    /// The number to pass as `param_name`.
    pub fn value(&self) -> u32 {
        self.value
    }

    /// The result's type in the specification's notation, such as `size_t[]`; else `unknown`.
    pub fn c_type(&self) -> &'static str {
        self.c_type
    }

    /// How to read the result.
    pub fn ty(&self) -> &Type {
        &self.ty
    }

    /// The version or extension that brings the key.
    pub fn needs(&self) -> Needs {
        self.needs
    }
}
