//! OpenCL C's vectors, with its sizes and alignments.

use std::fmt::{self, Debug};
use std::ops::{
    Add, AddAssign, Deref, DerefMut, Div, DivAssign, Mul, MulAssign, Neg, Sub, SubAssign,
};

use bytemuck::{Pod, Zeroable};

use super::KernelType;
use super::arithmetic::Arithmetic;
#[doc(hidden)]
pub use private::Component;
use private::*;

/// The vector of `N` components of type `T`: `Vector<f32, 4>` is [`Float4`].
///
/// `N` is 2, 3, 4, 8 or 16. Code that is generic over a [`Scalar`] can use it with no other bound,
/// as an argument and as the element of a buffer. [The module's page](super#vectors) describes its
/// arithmetic.
///
/// ```
/// use cl_safe::types::{Scalar, Vector};
/// use cl_safe::{Buffer, Queue, Result};
///
/// fn doubled<T: Scalar>(queue: &Queue, value: T) -> Result<Vector<T, 4>> {
///     let vector = <Vector<T, 4> as cl_safe::KernelType>::NAME;
///     let source = format!("kernel void twice(global {vector} *x) {{ *x += *x; }}");
///     let program = queue.context().build(&source)?;
///     let mut twice = program.kernel::<(&mut Buffer<Vector<T, 4>>,)>("twice")?;
///     let mut x = queue.upload(&[Vector::<T, 4>::splat(value)])?;
///     // SAFETY: the one work item touches the one element.
///     unsafe { twice.launch(queue, 1, (&mut x,))? };
///     Ok(queue.download(&x)?[0])
/// }
///
/// let queue = Queue::best()?;
/// assert_eq!(*doubled(&queue, 1.5f32)?, [3.0; 4]);
/// assert_eq!(*doubled(&queue, 7u8)?, [14; 4]);
/// # Ok::<(), cl_safe::Error>(())
/// ```
#[repr(C)]
pub struct Vector<T: Component<N>, const N: usize> {
    alignment: [T::Alignment; 0],
    components: [T; N],
    /// The fourth component of a vector of 3, and otherwise nothing.
    padding: T::Padding,
}

/// A number that OpenCL C has [`Vector`]s of: an integer of 8 to 64 bits, `f32`, `f64`, or `f16`
/// with the `half` feature.
#[diagnostic::on_unimplemented(
    message = "OpenCL C has no vectors of `{Self}`",
    note = "use a number of a fixed size, such as `f32` or `u32`"
)]
pub trait Scalar:
    KernelType
    + Debug
    + Default
    + PartialOrd
    + Send
    + Sync
    + Unpin
    + Component<2>
    + Component<3>
    + Component<4>
    + Component<8>
    + Component<16>
{
}

/// What every [`Vector<T, N>`](Vector) can do, for code that is generic over `T`.
pub trait VectorOf<T: Copy, const N: usize>:
    Sealed
    + KernelType
    + Debug
    + Default
    + PartialEq
    + Send
    + Sync
    + Unpin
    + From<[T; N]>
    + DerefMut<Target = [T; N]>
    + Neg<Output = Self>
    + Add<Output = Self>
    + Sub<Output = Self>
    + Mul<Output = Self>
    + Div<Output = Self>
    + Add<T, Output = Self>
    + Sub<T, Output = Self>
    + Mul<T, Output = Self>
    + Div<T, Output = Self>
    + AddAssign
    + SubAssign
    + MulAssign
    + DivAssign
    + AddAssign<T>
    + SubAssign<T>
    + MulAssign<T>
    + DivAssign<T>
{
    /// A vector of these components.
    #[inline]
    fn new(components: [T; N]) -> Self {
        components.into()
    }

    /// A vector with `value` in every component.
    #[inline]
    fn splat(value: T) -> Self {
        [value; N].into()
    }
}

mod private {
    use super::{Arithmetic, Debug, Pod};

    /// A number that OpenCL C has a vector of `N` of. Other crates cannot implement this, which seals `Scalar`.
    #[diagnostic::on_unimplemented(
        message = "OpenCL C has no vector of {N} components of the type `{Self}`",
        note = "a vector has 2, 3, 4, 8 or 16 components, whose type is a `cl_safe::types::Scalar`"
    )]
    #[doc(hidden)]
    pub trait Component<const N: usize>: Arithmetic + Plain + Debug + PartialEq {
        const VECTOR_NAME: &'static str;
        type Alignment: Plain;
        type Padding: Plain;
    }

    pub trait Plain:
        Pod + Send + Sync + Unpin + std::panic::UnwindSafe + std::panic::RefUnwindSafe
    {
    }

    impl<T: Pod + Send + Sync + Unpin + std::panic::UnwindSafe + std::panic::RefUnwindSafe> Plain
        for T
    {
    }

    pub trait Sealed {}

    macro_rules! alignments {
        ($($name:ident $bytes:literal),*) => {$(
            #[derive(Clone, Copy)]
            #[repr(C, align($bytes))]
            pub struct $name;

            // SAFETY: the type has no bytes, so it has only one value.
            unsafe impl bytemuck::Zeroable for $name {}
            // SAFETY: the type has no bytes, so it has no padding and no invalid value.
            unsafe impl Pod for $name {}
        )*};
    }

    alignments!(Align2 2, Align4 4, Align8 8, Align16 16, Align32 32, Align64 64, Align128 128);
}

impl<T: Component<N>, const N: usize> Vector<T, N> {
    /// A vector of these components.
    #[inline]
    pub const fn new(components: [T; N]) -> Self {
        // SAFETY: the padding is `Pod`, so zeros are a value of it.
        Self { alignment: [], components, padding: unsafe { std::mem::zeroed() } }
    }

    /// The same as [`new`](Self::new), under the name that `std::simd` and `glam` use.
    #[inline]
    pub const fn from_array(components: [T; N]) -> Self {
        Self::new(components)
    }

    /// A vector with `value` in every component.
    #[inline]
    pub const fn splat(value: T) -> Self {
        Self::new([value; N])
    }

    /// Multiplies the components of two vectors, and adds the products up in their order.
    #[inline]
    pub fn dot(self, other: Self) -> T {
        let products = self * other;
        products[1..].iter().fold(products[0], |sum, product| T::sum_of(sum, *product))
    }
}

// SAFETY: the components and the padding are `Pod`, so zeros are a valid vector.
unsafe impl<T: Component<N>, const N: usize> Zeroable for Vector<T, N> {}
// SAFETY: the struct is `repr(C)` and its fields are `Pod`. `vectors!` asserts for each `Component`
// that they fill all its bytes.
unsafe impl<T: Component<N>, const N: usize> Pod for Vector<T, N> {}

#[diagnostic::do_not_recommend]
impl<T: Component<N>, const N: usize> KernelType for Vector<T, N> {
    const NAME: &'static str = T::VECTOR_NAME;
}

impl<T: Component<N>, const N: usize> Sealed for Vector<T, N> {}
impl<T: Scalar + Component<N>, const N: usize> VectorOf<T, N> for Vector<T, N> {}
impl<T: Component<N>, const N: usize> Copy for Vector<T, N> {}

impl<T: Component<N>, const N: usize> Clone for Vector<T, N> {
    #[inline]
    fn clone(&self) -> Self {
        *self
    }
}

impl<T: Component<N>, const N: usize> Default for Vector<T, N> {
    #[inline]
    fn default() -> Self {
        Self::zeroed()
    }
}

impl<T: Component<N>, const N: usize> Deref for Vector<T, N> {
    type Target = [T; N];

    #[inline]
    fn deref(&self) -> &[T; N] {
        &self.components
    }
}

impl<T: Component<N>, const N: usize> DerefMut for Vector<T, N> {
    #[inline]
    fn deref_mut(&mut self) -> &mut [T; N] {
        &mut self.components
    }
}

impl<T: Component<N>, const N: usize> From<[T; N]> for Vector<T, N> {
    #[inline]
    fn from(components: [T; N]) -> Self {
        Self::new(components)
    }
}

impl<T: Component<N>, const N: usize> PartialEq for Vector<T, N> {
    #[inline]
    fn eq(&self, other: &Self) -> bool {
        self.components == other.components
    }
}

impl<T: Component<N>, const N: usize> Debug for Vector<T, N> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.components.fmt(f)
    }
}

#[cfg(feature = "serde")]
impl<T: Component<N>, const N: usize> serde::Serialize for Vector<T, N>
where
    [T; N]: serde::Serialize,
{
    fn serialize<S: serde::Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        self.components.serialize(to)
    }
}

#[cfg(feature = "serde")]
impl<'de, T: Component<N>, const N: usize> serde::Deserialize<'de> for Vector<T, N>
where
    [T; N]: serde::Deserialize<'de>,
{
    fn deserialize<D: serde::Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        serde::Deserialize::deserialize(from).map(Self::new)
    }
}

macro_rules! vectors {
    ($($scalar:ty, $in_c:literal: $v2:ident $v3:ident $v4:ident $v8:ident $v16:ident, $a2:ty, $a4:ty, $a8:ty, $a16:ty;)*) => {$(
        impl Scalar for $scalar {}
        vectors!(@each $scalar, $in_c: $v2 2 0 $a2, $v3 3 1 $a4, $v4 4 0 $a4, $v8 8 0 $a8, $v16 16 0 $a16);
    )*};
    (@each $scalar:ty, $in_c:literal: $($name:ident $len:literal $padding:literal $alignment:ty),*) => {$(
        #[doc = concat!("OpenCL C's `", $in_c, $len, "`.")]
        pub type $name = Vector<$scalar, $len>;

        impl Component<$len> for $scalar {
            const VECTOR_NAME: &'static str = concat!($in_c, $len);
            type Alignment = $alignment;
            type Padding = [Self; $padding];
        }

        const _: () = assert!(size_of::<$name>() == size_of::<[$scalar; $len + $padding]>());
    )*};
}

vectors! {
    i8, "char": Char2 Char3 Char4 Char8 Char16, Align2, Align4, Align8, Align16;
    u8, "uchar": Uchar2 Uchar3 Uchar4 Uchar8 Uchar16, Align2, Align4, Align8, Align16;
    i16, "short": Short2 Short3 Short4 Short8 Short16, Align4, Align8, Align16, Align32;
    u16, "ushort": Ushort2 Ushort3 Ushort4 Ushort8 Ushort16, Align4, Align8, Align16, Align32;
    i32, "int": Int2 Int3 Int4 Int8 Int16, Align8, Align16, Align32, Align64;
    u32, "uint": Uint2 Uint3 Uint4 Uint8 Uint16, Align8, Align16, Align32, Align64;
    i64, "long": Long2 Long3 Long4 Long8 Long16, Align16, Align32, Align64, Align128;
    u64, "ulong": Ulong2 Ulong3 Ulong4 Ulong8 Ulong16, Align16, Align32, Align64, Align128;
    f32, "float": Float2 Float3 Float4 Float8 Float16, Align8, Align16, Align32, Align64;
    f64, "double": Double2 Double3 Double4 Double8 Double16, Align16, Align32, Align64, Align128;
}

#[cfg(feature = "half")]
vectors! {
    half::f16, "half": Half2 Half3 Half4 Half8 Half16, Align4, Align8, Align16, Align32;
}
