//! Run-time descriptions of what queries return and functions take.

use super::{Fit, Names};

/// How a value is laid out and what it means.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Type {
    /// Not known, for the reason given.
    Unknown(&'static str),
    /// A `cl_bool`.
    Bool,
    /// A signed integer of this many bytes.
    Signed(usize),
    /// An unsigned integer of this many bytes.
    Unsigned(usize),
    /// A floating-point number of this many bytes.
    Float(usize),
    /// A `cl_version`.
    Version,
    /// One of a set of named values.
    Enum(&'static Names),
    /// A bit-field.
    Flags(&'static Names),
    /// A handle or another pointer.
    Address,
    /// Sixteen bytes of identity.
    Uuid,
    /// Text in an array of this many bytes.
    Chars(usize),
    /// A fixed number of elements.
    Array(&'static Type, usize),
    /// A struct.
    Record(&'static Record),
    /// A name or a list of names, of any length.
    Text,
    /// A source file or a log, in which white space matters.
    Document,
    /// Any number of elements.
    List(&'static Type),
    /// Pointers to strings that the driver owns.
    TextPointers,
    /// Pointers that the caller sets, to buffers that the driver fills.
    Buffers,
}

/// The layout of a struct.
#[derive(Debug, PartialEq, Eq)]
pub struct Record {
    pub(crate) size: usize,
    pub(crate) fields: &'static [Field],
}

/// One field of a [`Record`].
#[derive(Debug, PartialEq, Eq)]
pub struct Field {
    pub(crate) name: &'static str,
    pub(crate) offset: usize,
    pub(crate) ty: Type,
}

impl Field {
    /// Describes the field that starts `offset` bytes into its struct.
    pub const fn new(name: &'static str, offset: usize, ty: Type) -> Self {
        Self { name, offset, ty }
    }
}

impl Record {
    /// Describes a struct of `size` bytes, for [generated crates](crate::vendor).
    ///
    /// # Panics
    ///
    /// Panics if a field does not lie inside the struct. In a `static`, that stops the build.
    pub const fn new(size: usize, fields: &'static [Field]) -> Self {
        let mut rest = fields;
        while let [field, others @ ..] = rest {
            let Some(width) = field.ty.size() else { panic!("a field has no fixed size") };
            assert!(width <= size && field.offset <= size - width, "a field is outside its struct");
            rest = others;
        }
        Self { size, fields }
    }

    /// Each field's name, offset and type.
    pub fn fields(&self) -> impl Iterator<Item = (&'static str, usize, &'static Type)> {
        self.fields.iter().map(|field| (field.name, field.offset, &field.ty))
    }
}

impl Type {
    /// The size in bytes, if every value has the same.
    pub const fn size(&self) -> Option<usize> {
        match *self {
            Self::Bool | Self::Version => Some(4),
            Self::Signed(size) | Self::Unsigned(size) | Self::Float(size) | Self::Chars(size) => {
                Some(size)
            }
            Self::Enum(names) | Self::Flags(names) => Some(names.size),
            Self::Address => Some(size_of::<usize>()),
            Self::Uuid => Some(16),
            Self::Array(element, len) => match element.size() {
                Some(size) => size.checked_mul(len),
                None => None,
            },
            Self::Record(record) => Some(record.size),
            Self::Unknown(_)
            | Self::Text
            | Self::Document
            | Self::List(_)
            | Self::TextPointers
            | Self::Buffers => None,
        }
    }

    pub(crate) fn fit(&self) -> Fit {
        match self {
            Self::Signed(_) | Self::Enum(Names { signed: true, .. }) => Fit::Signed,
            Self::Bool | Self::Unsigned(_) | Self::Version | Self::Enum(_) | Self::Flags(_) => {
                Fit::Unsigned
            }
            Self::Address => Fit::Null,
            _ => Fit::Exact,
        }
    }
}
