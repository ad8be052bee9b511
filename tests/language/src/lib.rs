//! Functions for the kernels of another crate to call.

#![forbid(unsafe_code)]

use cl_kernel::{Float, device};

const START: u32 = 0x811C_9DC5;

/// Mixes bytes, with a constant and a function that are private.
#[device]
pub fn hash(bytes: &[u8]) -> u32 {
    bytes.iter().fold(START, |hash, byte| mix(hash, *byte))
}

#[device]
fn mix(hash: u32, byte: u8) -> u32 {
    (hash ^ u32::from(byte)).wrapping_mul(0x0100_0193)
}

/// Evaluates a polynomial.
#[device]
pub fn horner<T: Float, const N: usize>(coefficients: [T; N], x: T) -> T {
    let mut sum = T::from_f64(0.0);
    for coefficient in coefficients.iter().rev() {
        sum = sum * x + *coefficient;
    }
    sum
}
