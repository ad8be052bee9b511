//! The keys that describe each object, such as a device's name.
//!
//! OpenCL answers questions about an object through numbered *keys*. Each key is a method of its
//! object, and also a value in this module that you can pass to the object's `get`:
//!
//! ```
//! use cl_safe::{Device, info};
//!
//! let device = Device::best()?;
//! assert_eq!(device.get(info::device::Name)?, device.name()?);
//! assert_eq!(device.get_raw(0x1002)?, device.max_compute_units()?.to_ne_bytes());
//! # Ok::<(), cl_safe::Error>(())
//! ```
//!
//! Text is trimmed, an integer of an unexpected width keeps its value, and a handle comes back as
//! an object. The [`Info`](crate::Info) derive adds keys from another crate. The guide has a page on
//! [queries](crate::guide::queries).
//!
//! # Errors
//!
//! Reading any key can fail with [`Query`](crate::ErrorKind::Query). If the reason is that the
//! driver lacks the key, the error's [`is_unsupported`](crate::Error::is_unsupported) is true.

#[doc(no_inline)]
pub use cl_raw::info::{Answer, Value};

pub use crate::discovery::keys::object::{Key, Object, read};
#[doc(hidden)]
pub use crate::discovery::keys::query::Field;
pub use crate::generated::keys::*;
