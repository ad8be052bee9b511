//! Words the errors for what a kernel cannot have.

use syn::spanned::Spanned;
use syn::{Error, Result};

pub(crate) fn unsupported<T>(at: impl Spanned, what: &str, advice: &str) -> Result<T> {
    Err(Error::new(at.span(), format!("a kernel cannot have {what}; {advice}")))
}

/// Says what to write for a method that kernels lack.
pub(crate) fn advice(method: &str) -> &'static str {
    match method {
        "filter" | "filter_map" | "find" | "find_map" | "take_while" | "skip_while" => {
            "write a `for` loop with an `if`"
        }
        "product" | "min_by" | "min_by_key" | "max_by" | "max_by_key" => "use `fold`",
        "chunks" | "chunks_exact" | "windows" => "loop over a range, and slice with `[start..end]`",
        "collect" | "to_vec" => "make an array with `std::array::from_fn`",
        "try_from" | "try_into" => "convert with `as`, after an `assert!` if it may not fit",
        _ => {
            "use one of the methods that the manual of `cl-kernel` lists, or write a `#[device]` function"
        }
    }
}
