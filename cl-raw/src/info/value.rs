//! Answers whose type is known only at run time.

use std::fmt;

use super::read::{read_fixed, read_list, widen};
use super::text::{read_characters, trimmed, whole};
use super::{Ask, Fixed, Names, ReadError, Type, read_bytes, read_text_pointers};
use crate::uuid::Uuid;
use crate::{Printable, Version};

/// The answer to any key. `Display` shows it on one line, with control characters escaped.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Value {
    /// A `cl_bool`.
    Bool(bool),
    /// A signed integer.
    Signed(i64),
    /// An unsigned integer.
    Unsigned(u64),
    /// A floating-point number.
    Float(f64),
    /// A `cl_version`.
    Version(Version),
    /// An enum's value, sign-extended, and its C name if it has one.
    Enum(i64, Option<&'static str>),
    /// A bit-field's value, and the names of its bits.
    Flags(u64, &'static Names),
    /// A handle or another pointer, as an identity only.
    Address(usize),
    /// The identity of a device or driver.
    Uuid(Uuid),
    /// Any kind of text.
    Text(String),
    /// An array or list.
    List(Vec<Value>),
    /// A struct's fields, by name.
    Record(Vec<(&'static str, Value)>),
}

impl Value {
    /// Reads a key of this type. One of unknown type gives its bytes.
    ///
    /// # Safety
    ///
    /// If `ty` is [`Type::TextPointers`], `ask` is as [`read_text_pointers`] requires.
    pub unsafe fn read(mut ask: impl Ask, ty: &Type) -> Result<Self, ReadError> {
        // SAFETY: if `ty` is `TextPointers`, `ask` gives only null and live C strings.
        unsafe { Self::read_from_any(&mut ask, ty) }
    }

    /// Not generic, so that it is compiled once and not for each kind of object.
    ///
    /// # Safety
    ///
    /// If `ty` is [`Type::TextPointers`], `ask` gives only null and pointers to live C strings.
    unsafe fn read_from_any(ask: &mut dyn Ask, ty: &Type) -> Result<Self, ReadError> {
        if let Some(size) = ty.size() {
            return read_fixed(ask, size, ty.fit(), |bytes| Self::decode(ty, bytes));
        }
        match ty {
            Type::Text | Type::Document => read_characters(ask).map(|text| Self::decode(ty, &text)),
            Type::List(element) => {
                read_list(ask, element.size().unwrap_or(0), |bytes| Self::decode(element, bytes))
                    .map(Self::List)
            }
            // SAFETY: `ty` is `TextPointers`, so `ask` gives only null and live C strings.
            Type::TextPointers => unsafe { read_text_pointers(ask) }
                .map(|texts| Self::List(texts.into_iter().map(Self::Text).collect())),
            _ => read_bytes(ask, None).map(|bytes| Self::decode(ty, &bytes)),
        }
    }

    /// Decodes bytes without following any pointer. Those that do not fit `ty` stay bytes.
    pub(crate) fn decode(ty: &Type, bytes: &[u8]) -> Self {
        let sized = ty.size() == Some(bytes.len());
        match *ty {
            Type::Text | Type::Chars(_) => Self::Text(trimmed(bytes.to_vec())),
            Type::Document => Self::Text(whole(bytes.to_vec())),
            Type::Uuid if sized => Self::Uuid(Uuid::decode(bytes)),
            Type::Float(4) if sized => Self::Float(f32::decode(bytes).into()),
            Type::Array(element, _) | Type::List(element) => match element.size() {
                Some(size @ 1..) => {
                    Self::List(bytes.chunks(size).map(|one| Self::decode(element, one)).collect())
                }
                _ => Self::bytes(bytes),
            },
            Type::Record(record) if sized => {
                let fields = record.fields().map(|(name, offset, ty)| {
                    (name, Self::decode(ty, &bytes[offset..][..ty.size().unwrap_or(0)]))
                });
                Self::Record(fields.collect())
            }
            _ if sized && (1..=8).contains(&bytes.len()) => Self::word(ty, widen(bytes, ty.fit())),
            _ => Self::bytes(bytes),
        }
    }

    /// A scalar, from its value extended to 64 bits.
    pub(crate) fn word(ty: &Type, word: u64) -> Self {
        match *ty {
            Type::Bool => Self::Bool(word != 0),
            Type::Signed(_) => Self::Signed(word.cast_signed()),
            Type::Float(_) => Self::Float(f64::from_bits(word)),
            Type::Version => Self::Version(Version::from_raw(word as u32)),
            Type::Enum(names) => Self::Enum(word.cast_signed(), names.name(word)),
            Type::Flags(names) => Self::Flags(word, names),
            Type::Address => Self::Address(word as usize),
            _ => Self::Unsigned(word),
        }
    }

    fn bytes(bytes: &[u8]) -> Self {
        Self::List(bytes.iter().map(|&byte| Self::Unsigned(byte.into())).collect())
    }
}

impl fmt::Display for Value {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let separator = |index| if index == 0 { "" } else { ", " };
        match self {
            Self::Bool(value) => write!(f, "{value}"),
            Self::Signed(value) | Self::Enum(value, None) => write!(f, "{value}"),
            Self::Unsigned(value) => write!(f, "{value}"),
            Self::Float(value) => write!(f, "{value}"),
            Self::Version(value) => write!(f, "{value}"),
            Self::Enum(_, Some(name)) => f.write_str(name),
            Self::Flags(value, names) => f.write_str(&names.show_flags(*value)),
            Self::Address(0) => f.write_str("NULL"),
            Self::Address(address) => write!(f, "{address:#x}"),
            Self::Uuid(value) => write!(f, "{value}"),
            Self::Text(text) => write!(f, "{}", Printable(text)),
            Self::List(values) => {
                f.write_str("[")?;
                for (index, value) in values.iter().enumerate() {
                    write!(f, "{}{value}", separator(index))?;
                }
                f.write_str("]")
            }
            Self::Record(fields) => {
                f.write_str("{")?;
                for (index, (name, value)) in fields.iter().enumerate() {
                    write!(f, "{}{name}: {value}", separator(index))?;
                }
                f.write_str("}")
            }
        }
    }
}
