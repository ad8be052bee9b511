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

mod answer;
mod key;
mod read;
mod text;
mod ty;
mod value;

pub(crate) use answer::field;
pub use answer::{Answer, Fixed};
pub use key::{Family, Key};
pub use read::{Ask, Fit, ReadError, SIZE_LIMIT, ask, read_bytes};
pub(crate) use text::trimmed;
pub use text::{read_document, read_text_pointers};
pub(crate) use ty::Field;
pub use ty::{Record, Type};
pub use value::Value;

pub use crate::generated::families;
pub use crate::names::Names;
