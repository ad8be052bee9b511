//! The keys of the `clGet*Info` functions, and the routine that reads their answers.
//!
//! ```
//! use cl_raw::info::families::DEVICE;
//!
//! let key = DEVICE.keys().iter().find(|key| key.name() == "CL_DEVICE_SVM_CAPABILITIES").unwrap();
//! assert_eq!(key.value(), 0x1053);
//! assert_eq!(key.c_type(), "cl_device_svm_capabilities");
//! assert_eq!(key.needs().to_string(), "OpenCL 2.0");
//! ```

pub(crate) mod answer;
mod key;
mod read;
pub(crate) mod text;
pub(crate) mod ty;
mod value;

pub use answer::{Answer, Fixed};
pub use key::{Family, Key};
pub use read::{Ask, Fit, ReadError, SIZE_LIMIT, ask, read_bytes};
pub use text::{read_document, read_text_pointers};
pub use ty::{Record, Type};
pub use value::Value;

pub use crate::generated::families;
pub use crate::names::Names;
