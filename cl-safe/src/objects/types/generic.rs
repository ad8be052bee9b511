//! Names a vector by the type and the number of its components, for generic code.

use std::fmt::Debug;
use std::ops::{Add, AddAssign, DerefMut, Div, DivAssign, Mul, MulAssign, Neg, Sub, SubAssign};

use super::KernelType;

/// The vector of `N` components of type `T`: `Vector<f32, 4>` is [`Float4`](super::Float4).
///
/// `N` is 2, 3, 4, 8 or 16. Code that is generic over a [`Scalar`] can use it with no other bound,
/// as an argument, as the element of a buffer, and for all that [`VectorOf`] lists.
///
/// ```
/// use cl_safe::types::{Scalar, Vector, VectorOf};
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
pub type Vector<T, const N: usize> = <T as Component<N>>::Vector;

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

/// Finds the vector of `N` of a number. Other crates cannot name it, which seals [`Scalar`].
#[diagnostic::on_unimplemented(
    message = "OpenCL C has no vector of {N} components of the type `{Self}`",
    note = "a vector has 2, 3, 4, 8 or 16 components, whose type is a `cl_safe::types::Scalar`"
)]
pub trait Component<const N: usize>: Copy {
    type Vector: VectorOf<Self, N>;
}

pub trait Sealed {}
