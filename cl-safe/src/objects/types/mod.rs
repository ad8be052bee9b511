//! The types that host and kernels share.

mod vector;

pub use vector::*;

use bytemuck::Pod;
use sealed::Sealed;

/// Plain data that OpenCL C has a type for: a number, a vector of [`types`](self), or a struct
/// that [derives](macro@crate::KernelType) this.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a type that kernels take",
    note = "use a number of a fixed size, a vector of `cl_safe::types`, or a struct with `#[derive(KernelType)]`"
)]
pub trait KernelType: Pod {
    /// The type's name in OpenCL C, such as `float`.
    const NAME: &'static str;
    /// Its alignment in OpenCL C, which for a number can be above Rust's.
    const ALIGN: usize = align_of::<Self>();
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

/// What a struct that derives `KernelType` can have a field of.
#[doc(hidden)]
pub trait Field: Sealed {
    const ALIGN: usize;
}

/// The derive's `Pod` rests on every field being plain data.
mod sealed {
    #[diagnostic::on_unimplemented(
        message = "OpenCL C has no field of the type `{Self}`",
        note = "use a number of a fixed size, a vector of `cl_safe::types`, such a struct, or an array of those"
    )]
    pub trait Sealed {}
}

#[diagnostic::do_not_recommend]
impl<T: KernelType> Sealed for T {}
#[diagnostic::do_not_recommend]
impl<T: KernelType> Field for T {
    const ALIGN: usize = <T as KernelType>::ALIGN;
}

impl<T: Field, const N: usize> Sealed for [T; N] {}
#[diagnostic::do_not_recommend]
impl<T: Field, const N: usize> Field for [T; N] {
    const ALIGN: usize = {
        assert!(N > 0, "OpenCL C has no empty arrays");
        T::ALIGN
    };
}
