//! Names for the values of enums and bit-fields, and the behaviour that their newtypes share.

/// The C names of one enum's or bit-field's values.
#[derive(Debug, PartialEq, Eq)]
pub struct Names {
    pub(crate) size: usize,
    pub(crate) signed: bool,
    /// Sign-extended values; of two names for one value, the core name comes first.
    pub(crate) entries: &'static [(&'static str, u64)],
}

impl Names {
    /// Names the values of an integer of `size` bytes, for [generated crates](crate::vendor).
    /// Each value is sign-extended to 64 bits.
    pub const fn new(size: usize, signed: bool, entries: &'static [(&'static str, u64)]) -> Self {
        Self { size, signed, entries }
    }

    /// Returns the name of a status code, whether C declares the codes with a sign or without.
    pub fn status(&self, status: crate::Status) -> Option<&'static str> {
        self.entries.iter().find(|entry| entry.1 as i32 == status.raw()).map(|entry| entry.0)
    }

    /// The name of exactly this value, which is sign-extended to 64 bits.
    pub fn name(&self, value: u64) -> Option<&'static str> {
        self.entries.iter().find(|entry| entry.1 == value).map(|entry| entry.0)
    }

    /// The names of the bits that are set, lowest first, then any others as one hex number.
    pub fn bits(&self, value: u64) -> Vec<String> {
        let mut names = Vec::new();
        let mut unknown = 0;
        for bit in (0..u64::BITS).map(|shift| 1 << shift).filter(|bit| value & bit != 0) {
            match self.name(bit) {
                Some(name) => names.push(name.to_owned()),
                None => unknown |= bit,
            }
        }
        names.extend((unknown != 0).then(|| format!("{unknown:#x}")));
        names
    }

    /// Returns the name of this value, or else the number.
    pub fn show_enum(&self, value: u64) -> String {
        match self.name(value) {
            Some(name) => name.to_owned(),
            None if self.signed => value.cast_signed().to_string(),
            None => value.to_string(),
        }
    }

    /// Returns the name of this value, or else the names of its bits.
    pub fn show_flags(&self, value: u64) -> String {
        match self.name(value) {
            Some(name) => name.to_owned(),
            None if value == 0 => "0".to_owned(),
            None => self.bits(value).join(" | "),
        }
    }
}

/// What enums and bit-fields have in common. Each function is `#[inline]`, so that a build generates
/// code only for those that a program calls.
#[doc(hidden)]
#[macro_export]
macro_rules! __newtype {
    ($name:ident, $raw:ty, $names:path, $show:ident) => {
        impl $name {
            /// Wraps any value, named or not.
            #[inline]
            pub const fn from_raw(raw: $raw) -> Self {
                Self(raw)
            }

            /// The value as C has it.
            #[inline]
            pub const fn raw(self) -> $raw {
                self.0
            }

            /// The C name of exactly this value, if the headers have one.
            #[inline]
            pub fn name(self) -> Option<&'static str> {
                $names.name(self.0 as u64)
            }
        }

        impl std::fmt::Display for $name {
            #[inline]
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                f.pad(&$names.$show(self.0 as u64))
            }
        }

        impl std::fmt::Debug for $name {
            #[inline]
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                std::fmt::Display::fmt(self, f)
            }
        }

        #[cfg(feature = "serde")]
        $crate::__serialize_as_raw!($name, $raw);

        impl $crate::info::Fixed for $name {
            const SIZE: usize = size_of::<$raw>();
            const FIT: $crate::info::Fit = <$raw as $crate::info::Fixed>::FIT;

            #[inline]
            fn decode(bytes: &[u8]) -> Self {
                Self(<$raw as $crate::info::Fixed>::decode(bytes))
            }
        }
    };
}

/// Gives `struct $name($raw)` the methods of an enum whose values have these [`Names`].
///
/// If the calling crate's `serde` feature is on, the type is also serialised, as its number.
#[doc(hidden)]
#[macro_export]
macro_rules! __open_enum {
    ($name:ident, $raw:ty, $names:path) => {
        $crate::__newtype!($name, $raw, $names, show_enum);
    };
}

/// Like [`open_enum`](crate::vendor::open_enum), for a bit-field.
#[doc(hidden)]
#[macro_export]
macro_rules! __open_flags {
    ($name:ident, $raw:ty, $names:path) => {
        $crate::__newtype!($name, $raw, $names, show_flags);

        impl $name {
            /// No bit set.
            #[inline]
            pub const fn empty() -> Self {
                Self(0)
            }

            /// Whether no bit is set.
            #[inline]
            pub const fn is_empty(self) -> bool {
                self.0 == 0
            }

            /// Whether every bit of `other` is set.
            #[inline]
            pub const fn contains(self, other: Self) -> bool {
                self.0 & other.0 == other.0
            }

            /// Whether any bit of `other` is set.
            #[inline]
            pub const fn intersects(self, other: Self) -> bool {
                self.0 & other.0 != 0
            }
        }

        impl std::ops::BitOr for $name {
            type Output = Self;

            #[inline]
            fn bitor(self, other: Self) -> Self {
                Self(self.0 | other.0)
            }
        }

        impl std::ops::BitOrAssign for $name {
            #[inline]
            fn bitor_assign(&mut self, other: Self) {
                self.0 |= other.0;
            }
        }

        impl std::ops::BitAnd for $name {
            type Output = Self;

            #[inline]
            fn bitand(self, other: Self) -> Self {
                Self(self.0 & other.0)
            }
        }

        impl std::ops::Not for $name {
            type Output = Self;

            #[inline]
            fn not(self) -> Self {
                Self(!self.0)
            }
        }
    };
}

#[cfg(test)]
mod tests {
    use crate::values::{DeviceType, Status};

    #[test]
    fn unknown_values_and_bits_are_kept_and_shown() {
        assert_eq!(Status::from_raw(-30).to_string(), "CL_INVALID_VALUE");
        assert_eq!(Status::from_raw(-9999).to_string(), "-9999");
        let kind = DeviceType::GPU | DeviceType::DEFAULT | DeviceType::from_raw(0x300);
        assert_eq!(kind.to_string(), "CL_DEVICE_TYPE_DEFAULT | CL_DEVICE_TYPE_GPU | 0x300");
        assert_eq!(DeviceType::ALL.to_string(), "CL_DEVICE_TYPE_ALL");
    }
}
