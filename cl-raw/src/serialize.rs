//! The `serde` feature. Enums, bit-fields and versions are their numbers, which lose nothing.

use serde::{Deserialize, Deserializer, Serialize, Serializer, de};

use crate::Version;
use crate::info::Value;
use crate::uuid::Uuid;

#[doc(hidden)]
#[macro_export]
macro_rules! __serialize_as_raw {
    ($name:ident, $raw:ty) => {
        impl serde::Serialize for $name {
            fn serialize<S: serde::Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
                serde::Serialize::serialize(&self.raw(), to)
            }
        }

        impl<'de> serde::Deserialize<'de> for $name {
            fn deserialize<D: serde::Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
                <$raw as serde::Deserialize>::deserialize(from).map(Self::from_raw)
            }
        }
    };
}

__serialize_as_raw!(Version, u32);

/// As its text.
impl Serialize for Uuid {
    fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        to.collect_str(self)
    }
}

impl<'de> Deserialize<'de> for Uuid {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        let digits = String::deserialize(from)?.replace('-', "");
        hex::FromHex::from_hex(digits).map(Self::from_bytes).map_err(de::Error::custom)
    }
}

/// For reading, as `cl-info --json` has it: enums and bits by name, and a struct as its fields' values.
impl Serialize for Value {
    fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        match self {
            Self::Bool(truth) => truth.serialize(to),
            Self::Signed(number) | Self::Enum(number, None) => number.serialize(to),
            Self::Unsigned(number) => number.serialize(to),
            Self::Float(number) => number.serialize(to),
            Self::Version(version) => version.serialize(to),
            Self::Enum(_, Some(name)) => name.serialize(to),
            Self::Flags(bits, names) => names.bits(*bits).serialize(to),
            Self::Address(address) => address.serialize(to),
            Self::Uuid(uuid) => uuid.serialize(to),
            Self::Text(text) => text.serialize(to),
            Self::List(values) => values.serialize(to),
            Self::Record(fields) => to.collect_seq(fields.iter().map(|(_, value)| value)),
        }
    }
}
