//! Moves data between the host and a device, and within a device.

#[cfg(feature = "ndarray")]
mod array;
mod blocking;
mod copy;
mod fill;
mod host;
mod map;
mod migrate;
mod owned;
mod scope;
mod staging;

pub use map::{Mapped, MappedRows, ReadOnly};
pub use migrate::Destination;
pub use owned::{HostMemory, Transfer};
pub use scope::{Scope, scope};
#[cfg(feature = "beta")]
pub(crate) use {copy::copy_objects, fill::Pattern};
