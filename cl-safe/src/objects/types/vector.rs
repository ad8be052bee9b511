//! OpenCL C's vectors, with its sizes and alignments.

use std::fmt;
use std::ops::{
    Add, AddAssign, Deref, DerefMut, Div, DivAssign, Mul, MulAssign, Neg, Sub, SubAssign,
};

use bytemuck::{Pod, Zeroable};

use super::KernelType;
use super::arithmetic::{Number, Operand, combine, operators};
use super::generic::{Component, Scalar, Sealed, VectorOf};

/// The components, followed by zeros.
const fn padded<T: Number, const N: usize, const ROOM: usize>(components: [T; N]) -> [T; ROOM] {
    let mut all = [T::ZERO; ROOM];
    all.split_at_mut(N).0.copy_from_slice(&components);
    all
}

/// `$room` is the length, but four for three.
macro_rules! vector {
    ($name:ident, $c:literal, $scalar:ty, $len:literal, $room:literal, $align:literal) => {
        #[doc = concat!("`", $c, $len, "`: an array of ", $len, " to Rust, in ", $align, " bytes.")]
        ///
        /// [The module's page](super#vectors) describes its arithmetic.
        #[derive(Clone, Copy, Default)]
        #[repr(C, align($align))]
        pub struct $name([$scalar; $room]);

        const _: () = assert!(size_of::<$name>() == size_of::<[$scalar; $room]>());
        // SAFETY: it is an array of numbers, with no padding.
        unsafe impl Zeroable for $name {}
        // SAFETY: as for `Zeroable`.
        unsafe impl Pod for $name {}

        #[diagnostic::do_not_recommend]
        impl KernelType for $name {
            const NAME: &'static str = concat!($c, $len);
        }

        impl $name {
            /// A vector of these components.
            #[inline]
            pub const fn new(components: [$scalar; $len]) -> Self {
                Self(padded(components))
            }

            /// The same as [`new`](Self::new), under the name that `std::simd` and `glam` use.
            #[inline]
            pub const fn from_array(components: [$scalar; $len]) -> Self {
                Self::new(components)
            }

            /// A vector with `value` in every component.
            #[inline]
            pub const fn splat(value: $scalar) -> Self {
                Self::new([value; $len])
            }
        }

        impl Sealed for $name {}
        impl VectorOf<$scalar, $len> for $name {}
        impl Component<$len> for $scalar {
            type Vector = $name;
        }

        operators!($name, $scalar, $len);

        impl Deref for $name {
            type Target = [$scalar; $len];

            #[inline]
            fn deref(&self) -> &Self::Target {
                self.0.first_chunk().expect("the components come first")
            }
        }

        impl DerefMut for $name {
            #[inline]
            fn deref_mut(&mut self) -> &mut Self::Target {
                self.0.first_chunk_mut().expect("the components come first")
            }
        }

        impl From<[$scalar; $len]> for $name {
            #[inline]
            fn from(components: [$scalar; $len]) -> Self {
                Self::new(components)
            }
        }

        impl PartialEq for $name {
            #[inline]
            fn eq(&self, other: &Self) -> bool {
                **self == **other
            }
        }

        #[cfg(feature = "serde")]
        impl serde::Serialize for $name {
            fn serialize<S: serde::Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
                (**self).serialize(to)
            }
        }

        #[cfg(feature = "serde")]
        impl<'de> serde::Deserialize<'de> for $name {
            fn deserialize<D: serde::Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
                serde::Deserialize::deserialize(from).map(Self::new)
            }
        }

        impl fmt::Debug for $name {
            #[inline]
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                (**self).fmt(f)
            }
        }
    };
}

macro_rules! vectors {
    ($($scalar:ty, $c:literal: $v2:ident $v3:ident $v4:ident $v8:ident $v16:ident, $a2:literal $a4:literal $a8:literal $a16:literal;)*) => {$(
        impl Scalar for $scalar {}
        vector!($v2, $c, $scalar, 2, 2, $a2);
        vector!($v3, $c, $scalar, 3, 4, $a4);
        vector!($v4, $c, $scalar, 4, 4, $a4);
        vector!($v8, $c, $scalar, 8, 8, $a8);
        vector!($v16, $c, $scalar, 16, 16, $a16);
    )*};
}

vectors! {
    i8, "char": Char2 Char3 Char4 Char8 Char16, 2 4 8 16;
    u8, "uchar": Uchar2 Uchar3 Uchar4 Uchar8 Uchar16, 2 4 8 16;
    i16, "short": Short2 Short3 Short4 Short8 Short16, 4 8 16 32;
    u16, "ushort": Ushort2 Ushort3 Ushort4 Ushort8 Ushort16, 4 8 16 32;
    i32, "int": Int2 Int3 Int4 Int8 Int16, 8 16 32 64;
    u32, "uint": Uint2 Uint3 Uint4 Uint8 Uint16, 8 16 32 64;
    i64, "long": Long2 Long3 Long4 Long8 Long16, 16 32 64 128;
    u64, "ulong": Ulong2 Ulong3 Ulong4 Ulong8 Ulong16, 16 32 64 128;
    f32, "float": Float2 Float3 Float4 Float8 Float16, 8 16 32 64;
    f64, "double": Double2 Double3 Double4 Double8 Double16, 16 32 64 128;
}

#[cfg(feature = "half")]
vectors! {
    half::f16, "half": Half2 Half3 Half4 Half8 Half16, 4 8 16 32;
}
