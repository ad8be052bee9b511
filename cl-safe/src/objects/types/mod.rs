//! The types that host and kernels share.
//!
//! | In OpenCL C | In Rust |
//! |---|---|
//! | `float`, `uint` and the other numbers | `f32`, `u32` and the other [`Scalar`]s |
//! | `float4` | [`Float4`], [`Vector<f32, 4>`](Vector) or `[f32; 4]` |
//! | `float3` | [`Float3`] or `Vector<f32, 3>`, but not `[f32; 3]`, which is smaller |
//! | a struct | a struct that derives [`KernelType`] |
//!
//! # Vectors
//!
//! A vector has the size and the alignment that it has in OpenCL C, and dereferences to an array
//! of its components. Its constructors are `const`. `+`, `-`, `*` and `/` work on each component,
//! and either side may be a single number.
//!
//! ```
//! use cl_safe::types::{Float3, Uchar2};
//!
//! const GRAVITY: Float3 = Float3::new([0.0, -10.0, 0.0]);
//!
//! let mut velocity = Float3::splat(1.0);
//! velocity += 0.5 * GRAVITY;
//! assert_eq!(*-velocity, [-1.0, 4.0, -1.0]);
//! assert_eq!(*(Uchar2::new([250, 1]) + 10), [4, 11]);
//! ```
//!
//! Integers wrap around, in debug builds too. Unsigned integers do the same in a kernel; OpenCL C
//! does not define the result of a signed overflow. Dividing an integer by zero panics, as it does
//! elsewhere in Rust, whereas a kernel gets an unspecified value. Dividing a floating-point number
//! by zero gives an infinity or NaN on both sides.

mod arithmetic;
mod class;
mod field;
mod layout;
mod unaligned;
mod vector;

#[doc(hidden)]
pub use class::{Classified, Composite, PlainData};
#[doc(hidden)]
pub use field::Field;
#[doc(hidden)]
pub use layout::{Layout, Member};
pub use unaligned::Unaligned;
pub use vector::*;

use bytemuck::Pod;

/// Plain data that OpenCL C has a type for: a number, a vector of [`types`](self), an array that
/// stands for a vector, or a struct that [derives](macro@crate::KernelType) this.
///
/// # Arrays
///
/// An array of 2, 4, 8 or 16 numbers stands for the vector of that length, as an argument and as
/// the element of a buffer. An array of 3 does not, because a `float3` takes the room of four.
///
/// ```
/// use cl_safe::{Buffer, Queue};
///
/// let queue = Queue::best()?;
/// let source = "kernel void shift(float4 by, global float4 *x) { x[get_global_id(0)] += by; }";
/// let program = queue.context().build(source)?;
/// let mut shift = program.kernel::<([f32; 4], &mut Buffer<[f32; 4]>)>("shift")?;
/// let mut points = queue.upload(&[[1.0; 4], [2.0; 4]])?;
/// // SAFETY: each work item touches its own element.
/// unsafe { shift.launch(&queue, 2, ([0.0, 1.0, 2.0, 3.0], &mut points))? };
/// assert_eq!(queue.download(&points)?[1], [2.0, 3.0, 4.0, 5.0]);
/// # Ok::<(), cl_safe::Error>(())
/// ```
///
/// Rust aligns an array only as its elements, and a kernel needs a vector aligned to its size. The
/// driver aligns all the memory that this crate allocates, SVM and buffers in host memory included.
/// If you wrap memory of your own with an `unsafe` constructor, you have to align it for the vector.
///
/// As a field of a struct, an array is always a C array: `[f32; 4]` is `float field[4]`.
///
/// # Generic structs
///
/// A struct must have no gaps, and whether it has any may depend on its type parameters. The derive
/// covers every instantiation if all the fields are of one type, or are arrays or [`Vector`]s of it:
///
/// ```
/// use cl_safe::KernelType;
/// use cl_safe::types::{Scalar, Vector};
///
/// #[derive(Clone, Copy, KernelType)]
/// #[repr(C)]
/// struct Body<T: Scalar> {
///     position: Vector<T, 3>,
///     mass: T,
///     unused: [T; 3],
/// }
///
/// assert_eq!((Body::<f32>::ALIGN, Body::<f64>::ALIGN), (16, 32));
/// ```
///
/// For any other struct, list the instantiations that you use. Each is checked at compile time,
/// and the others implement neither this trait nor [`Pod`].
///
/// ```
/// use cl_safe::KernelType;
///
/// #[derive(Clone, Copy, KernelType)]
/// #[kernel_type(Entry<u32, f32>, Entry<u64, f64>)]
/// #[repr(C)]
/// struct Entry<K, V> {
///     key: K,
///     value: V,
/// }
///
/// assert_eq!(Entry::<u64, f64>::NAME, "Entry");
/// ```
///
/// # Reaching this crate through another
///
/// The derives find this crate under any name that your manifest gives it, by reading the compiler's
/// arguments. Give its path if you depend on it only through another crate, or if you have renamed it
/// and your editor expands macros without the compiler. `Info` and `Query` take the same attribute.
///
/// ```
/// # mod engine { pub use cl_safe as opencl; }
/// #[derive(Clone, Copy, engine::opencl::KernelType)]
/// #[cl_safe(crate = engine::opencl)]
/// #[repr(C)]
/// struct Cell {
///     heat: f32,
/// }
/// ```
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a type that kernels take",
    note = "use a number of a fixed size, a vector of `cl_safe::types`, an array of 2, 4, 8 or 16 numbers, or a struct with `#[derive(KernelType)]`"
)]
pub trait KernelType: Pod {
    /// The type's name in OpenCL C, such as `float`.
    const NAME: &'static str;
    /// Its alignment as a field of a struct in OpenCL C, which for a number can be above Rust's.
    const ALIGN: usize = align_of::<Self>();

    /// Its declaration in OpenCL C, to put in front of source that is made at run time. That has
    /// the structs inside it too, and is empty for a built-in type. Declarations can be joined,
    /// even if they have a struct in common. All forms of a generic struct have the same name, so
    /// one source can declare only one of them.
    ///
    /// ```
    /// use cl_safe::{KernelType, Queue};
    ///
    /// #[derive(Clone, Copy, KernelType)]
    /// #[repr(C)]
    /// struct Cell {
    ///     heat: f32,
    ///     neighbours: [u32; 4],
    /// }
    ///
    /// assert!(Cell::declaration().contains("uint neighbours[4];"));
    /// let kernel = "kernel void cool(global Cell *cell) { cell->heat /= 2; }";
    /// Queue::best()?.context().build(&(Cell::declaration() + kernel))?;
    /// # Ok::<(), cl_safe::Error>(())
    /// ```
    fn declaration() -> String {
        Self::layout().declaration()
    }

    #[doc(hidden)]
    fn layout() -> Layout {
        Layout::plain::<Self>()
    }

    /// The layout as a struct's field. An array is a C array there, so this is its element's
    /// layout.
    #[doc(hidden)]
    fn layout_in_struct() -> Layout {
        Self::layout()
    }
}

macro_rules! scalars {
    ($($rust:ty => $name:literal),*) => {$(
        #[diagnostic::do_not_recommend]
        impl KernelType for $rust {
            const NAME: &'static str = $name;
            const ALIGN: usize = size_of::<Self>();
        }
    )*};
}

scalars! {
    i8 => "char", u8 => "uchar", i16 => "short", u16 => "ushort", i32 => "int", u32 => "uint",
    i64 => "long", u64 => "ulong", f32 => "float", f64 => "double"
}
#[cfg(feature = "half")]
scalars!(half::f16 => "half");

macro_rules! arrays {
    ($($len:literal)*) => {$(
        #[diagnostic::do_not_recommend]
        impl<T: Scalar> KernelType for [T; $len] {
            const NAME: &'static str = Vector::<T, $len>::NAME;
            // As a struct's field, this type is a C array, which is aligned as its elements are.
            const ALIGN: usize = T::ALIGN;

            fn layout_in_struct() -> Layout {
                T::layout()
            }
        }
    )*};
}

arrays!(2 4 8 16);

/// The names of OpenCL C's numbers.
pub(crate) const SCALARS: [&str; 11] =
    ["char", "uchar", "short", "ushort", "int", "uint", "long", "ulong", "half", "float", "double"];

/// The scalar that a built-in scalar or vector type is made of.
pub(crate) fn scalar_of(name: &str) -> Option<&'static str> {
    SCALARS
        .into_iter()
        .find(|scalar| matches!(name.strip_prefix(scalar), Some("" | "2" | "3" | "4" | "8" | "16")))
}

/// The size of a built-in scalar or vector type, which is also its alignment.
pub(crate) fn size_of_built_in(name: &str) -> Option<usize> {
    let scalar = scalar_of(name)?;
    let each = match scalar.trim_start_matches('u') {
        "char" => 1,
        "short" | "half" => 2,
        "int" | "float" => 4,
        _ => 8,
    };
    Some(each * name[scalar.len()..].parse().map_or(1, usize::next_power_of_two))
}
