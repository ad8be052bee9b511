//! Tells plain data from the other types that a kernel in Rust can have.
//!
//! `cl-kernel` needs one trait for every `KernelType` and also for `bool`, tuples and `Option`.
//! Only the crate that has `KernelType` may state that those are disjoint.

use super::vector::{Component, Vector};

#[doc(hidden)]
pub trait Classified {
    /// [`PlainData`] or [`Composite`].
    type Class;
}

/// The class of numbers, vectors and structs, which their `Layout` describes.
#[doc(hidden)]
pub enum PlainData {}

#[doc(hidden)]
pub enum Composite {}

macro_rules! classes {
    ($class:ty: $([$($generics:tt)*] $ty:ty),*) => {$(
        #[diagnostic::do_not_recommend]
        impl<$($generics)*> Classified for $ty {
            type Class = $class;
        }
    )*};
}

classes!(PlainData: [] i8, [] u8, [] i16, [] u16, [] i32, [] u32, [] i64, [] u64, [] f32, [] f64);
classes!(PlainData: [T: Component<N>, const N: usize] Vector<T, N>);
#[cfg(feature = "half")]
classes!(PlainData: [] half::f16);
classes!(Composite: [] bool, [] usize, [] isize, [T] &T, [T] Option<T>, [T, const N: usize] [T; N]);
classes!(Composite: [] (), [A] (A,), [A, B] (A, B), [A, B, C] (A, B, C), [A, B, C, D] (A, B, C, D));
classes!(Composite: [A, B, C, D, E] (A, B, C, D, E), [A, B, C, D, E, F] (A, B, C, D, E, F));
classes!(Composite: [A, B, C, D, E, F, G] (A, B, C, D, E, F, G), [A, B, C, D, E, F, G, H] (A, B, C, D, E, F, G, H));
