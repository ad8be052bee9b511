//! The types of values and of memory.

use std::sync::Arc;

/// A number or a `bool`. `usize` is the integer of its size.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[allow(missing_docs)]
pub enum Scalar {
    Bool,
    U8,
    U16,
    U32,
    U64,
    I8,
    I16,
    I32,
    I64,
    /// It is stored as a `ushort`, and can only be converted to and from `F32`.
    F16,
    F32,
    F64,
}

use Scalar::*;

impl Scalar {
    pub(crate) const USIZE: Self = Self::unsigned(size_of::<usize>());
    pub(crate) const ISIZE: Self = if size_of::<isize>() == 8 { I64 } else { I32 };
    pub(crate) const NUMBERS: [Self; 11] = [U8, U16, U32, U64, I8, I16, I32, I64, F16, F32, F64];

    /// Returns the unsigned integer of `size` bytes.
    pub const fn unsigned(size: usize) -> Self {
        [U8, U16, U32, U64][size.ilog2() as usize]
    }

    /// Returns its size in bytes.
    pub const fn size(self) -> usize {
        match self {
            Bool | U8 | I8 => 1,
            U16 | I16 | F16 => 2,
            U32 | I32 | F32 => 4,
            U64 | I64 | F64 => 8,
        }
    }

    /// Returns the type that holds it in OpenCL C's memory.
    pub const fn name(self) -> &'static str {
        match self {
            Bool | U8 => "uchar",
            U16 | F16 => "ushort",
            U32 => "uint",
            U64 => "ulong",
            I8 => "char",
            I16 => "short",
            I32 => "int",
            I64 => "long",
            F32 => "float",
            F64 => "double",
        }
    }

    /// Returns whether it is `f32` or `f64`.
    pub const fn is_float(self) -> bool {
        matches!(self, F32 | F64)
    }

    /// Returns whether it is a signed integer.
    pub const fn is_signed(self) -> bool {
        matches!(self, I8 | I16 | I32 | I64)
    }

    pub(crate) const fn is_integer(self) -> bool {
        !matches!(self, Bool | F16 | F32 | F64)
    }

    pub(crate) const fn bits(self) -> u32 {
        8 * self.size() as u32
    }

    /// Keeps the bits of `number` that fit.
    pub(crate) const fn truncate(self, number: i128) -> u64 {
        number as u64 & if matches!(self, Bool) { 1 } else { u64::MAX >> (64 - self.bits()) }
    }

    /// Returns the integer that has these `bits`.
    pub(crate) const fn extend(self, bits: u64) -> i128 {
        let unused = 64 - self.bits();
        if self.is_signed() { ((bits << unused) as i64 >> unused) as i128 } else { bits as i128 }
    }

    /// Returns the float that has these `bits`.
    pub(crate) fn float(self, bits: u64) -> f64 {
        if self == F32 { f32::from_bits(bits as u32).into() } else { f64::from_bits(bits) }
    }

    /// Reads a value from the start of `bytes`.
    #[inline]
    pub(crate) fn read(self, bytes: &[u8]) -> Option<u64> {
        Some(match self.size() {
            1 => (*bytes.first()?).into(),
            2 => u16::from_ne_bytes(*bytes.first_chunk()?).into(),
            4 => u32::from_ne_bytes(*bytes.first_chunk()?).into(),
            _ => u64::from_ne_bytes(*bytes.first_chunk()?),
        })
    }
}

/// The type of a variable, or of the elements of a buffer.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Type {
    /// A number or a `bool`.
    Scalar(Scalar),
    /// A vector with this many lanes.
    Vector(Scalar, usize),
    /// An array with this many elements.
    Array(Arc<Type>, usize),
    /// A struct, a tuple or an `Option`.
    Struct(Arc<Struct>),
}

/// The names only make the source readable.
#[derive(Debug, PartialEq, Eq, Hash)]
pub struct Struct {
    pub(crate) name: &'static str,
    pub(crate) members: Vec<(&'static str, Type)>,
}

impl Type {
    /// Returns the size that OpenCL C gives it.
    pub(crate) fn size(&self) -> usize {
        match self {
            Self::Scalar(scalar) => scalar.size(),
            Self::Vector(scalar, lanes) => scalar.size() * lanes.next_power_of_two(),
            Self::Array(element, len) => element.size().saturating_mul(*len),
            Self::Struct(record) => {
                let round = |end: usize, to| end.checked_next_multiple_of(to).unwrap_or(usize::MAX);
                let members = record.members.iter().map(|member| &member.1);
                let end =
                    members.fold(0, |end, ty| round(end, ty.align()).saturating_add(ty.size()));
                round(end, self.align())
            }
        }
    }

    pub(crate) fn align(&self) -> usize {
        match self {
            Self::Array(element, _) => element.align(),
            Self::Struct(record) => {
                record.members.iter().map(|member| member.1.align()).fold(1, usize::max)
            }
            _ => self.size(),
        }
    }

    /// Returns the number of its lanes, elements or members.
    pub(crate) fn parts(&self) -> usize {
        match self {
            Self::Scalar(_) => 0,
            Self::Vector(_, len) | Self::Array(_, len) => *len,
            Self::Struct(record) => record.members.len(),
        }
    }

    pub(crate) fn part(&self, index: usize) -> Option<Self> {
        match self {
            Self::Scalar(_) => None,
            Self::Vector(scalar, _) => Some(Self::Scalar(*scalar)),
            Self::Array(element, _) => Some(Self::clone(element)),
            Self::Struct(record) => Some(record.members.get(index)?.1.clone()),
        }
    }

    pub(crate) fn contains(&self, test: &impl Fn(&Self) -> bool) -> bool {
        test(self)
            || match self {
                Self::Scalar(_) => false,
                Self::Vector(scalar, _) => test(&Self::Scalar(*scalar)),
                Self::Array(element, _) => element.contains(test),
                Self::Struct(record) => record.members.iter().any(|member| member.1.contains(test)),
            }
    }

    /// Whether OpenCL C has it. Nothing in C is empty.
    pub(crate) fn is_valid(&self) -> bool {
        !self.contains(&|ty| match ty {
            Self::Vector(scalar, lanes) => *scalar == Bool || ![2, 3, 4, 8, 16].contains(lanes),
            _ => ty.size() == 0,
        })
    }

    /// Returns each of its scalars, with its offset where there are no gaps between members.
    pub(crate) fn scalars(&self) -> Vec<(Scalar, usize)> {
        let mut all = Vec::new();
        self.add_scalars(&mut all, 0);
        all
    }

    /// Returns its size where there are no gaps between members.
    pub(crate) fn packed_size(&self) -> usize {
        self.add_scalars(&mut Vec::new(), 0)
    }

    fn add_scalars(&self, all: &mut Vec<(Scalar, usize)>, start: usize) -> usize {
        let parts = (0..self.parts()).filter_map(|index| self.part(index));
        let end = parts.fold(start, |at, part| part.add_scalars(all, at));
        match self {
            Self::Scalar(scalar) => all.push((*scalar, start)),
            Self::Vector(..) => {}
            _ => return end,
        }
        start + self.size()
    }
}
