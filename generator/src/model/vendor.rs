//! Separates what a vendor's headers add from what Khronos' declare, and joins the two again.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::{Api, Family, Item};

/// What a model is emitted as.
#[derive(Clone, Debug)]
pub(crate) enum Destination {
    /// The generated parts of `cl-raw` and `cl-safe`, with every item.
    Checkout,
    /// A crate of its own, with only the vendor's items.
    Crate {
        /// As Rust code spells it.
        name: String,
    },
}

impl Destination {
    pub(crate) fn crate_name(&self) -> Option<&str> {
        match self {
            Self::Checkout => None,
            Self::Crate { name } => Some(name),
        }
    }
}

/// A shared library on top of OpenCL, whose functions are in one table.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Library {
    /// The names to load it by, in the order that they are tried.
    pub(crate) files: Vec<String>,
}

impl Api {
    /// Only the vendor's items. A family of Khronos' is there if the vendor adds keys to it.
    pub(crate) fn vendors_part(&self) -> Self {
        fn own<T: Clone>(items: &BTreeMap<String, Item<T>>) -> BTreeMap<String, Item<T>> {
            let own = items.iter().filter(|(_, item)| item.vendor);
            own.map(|(name, item)| (name.clone(), item.clone())).collect()
        }
        let (constants, functions) = (own(&self.constants), own(&self.functions));
        let mut families = self.families.clone();
        families.retain(|function, family| {
            let is_own = functions.contains_key(function);
            family.keys.retain(|name, _| is_own || constants.contains_key(name));
            is_own || !family.keys.is_empty()
        });
        let mut extensions = self.extensions.clone();
        extensions.retain(|_, extension| extension.vendor);
        Self {
            types: own(&self.types),
            constants,
            functions,
            extensions,
            families,
            ..Self::default()
        }
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.types.is_empty()
            && self.constants.is_empty()
            && self.functions.is_empty()
            && self.extensions.is_empty()
    }

    /// This model with a [vendor's part](Self::vendors_part) added.
    pub(crate) fn with_vendors_part(mut self, part: Self) -> Self {
        self.types.extend(part.types);
        self.constants.extend(part.constants);
        self.functions.extend(part.functions);
        self.extensions.extend(part.extensions);
        for (function, family) in part.families {
            let empty = Family { keys: BTreeMap::new(), ..family.clone() };
            self.families.entry(function).or_insert(empty).keys.extend(family.keys);
        }
        self
    }

    /// Whether a vendor's header declares the type, constant or function of this name.
    pub(crate) fn is_vendors(&self, name: &str) -> bool {
        let function = || self.functions.get(self.function_of(name).unwrap_or(name));
        (self.types.get(name).map(|item| item.vendor))
            .or_else(|| self.constants.get(name).map(|item| item.vendor))
            .or_else(|| function().map(|item| item.vendor))
            .unwrap_or(false)
    }
}
