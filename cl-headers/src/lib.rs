//! Pinned releases of the Khronos OpenCL headers.
//!
//! [`Pins`] names each [`Release`] with a SHA-256 for every file, and the [`Cache`] turns one into
//! verified [`Headers`]. Only the generator and the tests need this crate.

mod cache;
mod error;
mod git;
mod headers;
mod pins;

pub use cache::Cache;
pub use error::Error;
pub use headers::{Headers, SIZE_LIMIT, read_text};
pub use pins::{Pins, Release};
