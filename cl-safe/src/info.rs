//! The keys of each object, as values.
//!
//! Each key is an accessor of its object, and also a value to pass to `get`:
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
//! Text is trimmed and decoded lossily, an integer of another width keeps its value, and handles
//! come back as objects of their own. [`Info`](crate::Info) adds keys from another crate.

#[doc(no_inline)]
pub use cl_raw::info::{Answer, Value};

pub use crate::discovery::keys::object::{Key, Object, read};
#[doc(hidden)]
pub use crate::discovery::keys::query::Field;
pub use crate::generated::keys::*;
