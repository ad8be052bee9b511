//! Raw OpenCL: every type, constant and function of the Khronos headers, under its C name.
//!
//! OpenCL is loaded at run time, so a program builds and starts on a machine without it.
//!
//! ```
//! use std::ptr::null_mut;
//!
//! let core = cl_raw::Library::system()?.core();
//! let mut count = 0;
//! // SAFETY: with no list to fill, the call writes only to `count`.
//! let status = unsafe { core.clGetPlatformIDs(0, null_mut(), &mut count)? };
//! println!("{count} platforms ({})", cl_raw::Status::from_raw(status));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! [`Core`] has the core functions and [`ext`] a table for each extension. [`info`] describes and
//! reads the keys of `clGet*Info`, [`values`] names enums and bit-fields, and [`trace`] logs calls.
//! Provisional extensions need the `beta` feature.

mod capabilities;
mod exports;
pub mod ext;
#[rustfmt::skip]
mod generated;
pub mod info;
mod library;
mod names;
mod need;
mod printable;
mod serial;
#[cfg(feature = "serde")]
mod serialize;
mod signature;
mod table;
pub mod trace;
mod uuid;
pub mod vendor;
mod version;

/// Open newtypes for C's enums and bit-fields, and Rust forms of the structs that queries return.
pub mod values {
    pub use crate::generated::records::*;
    pub use crate::generated::values::*;
    pub use crate::uuid::Uuid;
    pub use crate::version::Version;
}

pub use capabilities::Capabilities;
pub use generated::constants::*;
pub use generated::core_table::Core;
pub use generated::types::*;
pub use generated::values::Status;
pub use library::{Library, LoadError};
pub use need::{Need, Needs};
pub use printable::Printable;
pub use serial::one_at_a_time;
pub use table::MissingFunction;
pub use version::Version;
