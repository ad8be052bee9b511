//! The atomics that kernels take.

use std::sync::atomic::{AtomicI32, AtomicI64, AtomicU32, AtomicU64, Ordering};

use crate::Number;

/// An atomic that a kernel can take a slice of: one of std's integers of 32 or 64 bits, [`AtomicF32`]
/// or [`AtomicF64`]. The launch gives a buffer of the plain numbers.
///
/// Every operation in a kernel has the ordering `Relaxed`.
#[diagnostic::on_unimplemented(
    message = "kernels have no `{Self}`",
    note = "use an atomic of 32 or 64 bits, such as `AtomicU32` or `AtomicF32`"
)]
pub trait Atomic: Default + 'static {
    /// The number that it holds.
    type Number: Number;
}

macro_rules! atomics {
    ($($atomic:ident $number:ty),*) => {$(
        impl Atomic for $atomic {
            type Number = $number;
        }
    )*};
}

atomics!(AtomicU32 u32, AtomicI32 i32, AtomicU64 u64, AtomicI64 i64, AtomicF32 f32, AtomicF64 f64);

macro_rules! floats {
    ($($atomic:ident $float:ident $bits:ident),*) => {$(
        #[doc = concat!("An `", stringify!($float), "` that work items can add to at once.")]
        ///
        /// The order of the additions varies, and so does their rounding. NVIDIA's GPUs take a
        /// subnormal `f32` in an addition for zero.
        #[derive(Debug, Default)]
        pub struct $atomic($bits);

        impl $atomic {
            /// Makes one on the host, to call a kernel with.
            pub const fn new(value: $float) -> Self {
                Self($bits::new(value.to_bits()))
            }

            /// Returns the number.
            pub fn load(&self, order: Ordering) -> $float {
                $float::from_bits(self.0.load(order))
            }

            /// Sets the number.
            pub fn store(&self, value: $float, order: Ordering) {
                self.0.store(value.to_bits(), order);
            }

            floats!(@updates $float:
                /// Sets the number, and returns the earlier one.
                swap |_old, value| value,
                /// Adds to the number, and returns the earlier one.
                fetch_add |old, value| old + value,
                /// Subtracts from the number, and returns the earlier one.
                fetch_sub |old, value| old - value,
                /// Keeps the smaller number, and returns the earlier one.
                fetch_min |old, value| old.min(value),
                /// Keeps the greater number, and returns the earlier one.
                fetch_max |old, value| old.max(value)
            );
        }
    )*};
    (@updates $float:ident: $($(#[$doc:meta])* $name:ident |$old:ident, $value:ident| $new:expr),*) => {$(
        $(#[$doc])*
        pub fn $name(&self, $value: $float, order: Ordering) -> $float {
            let update = |$old: $float| $new;
            let (Ok(old) | Err(old)) = self.0.fetch_update(order, Ordering::Relaxed, |bits| Some(update($float::from_bits(bits)).to_bits()));
            $float::from_bits(old)
        }
    )*};
}

floats!(AtomicF32 f32 AtomicU32, AtomicF64 f64 AtomicU64);
