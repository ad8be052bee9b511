//! The top layer: conveniences and safe extensions, which nothing else in the crate depends on.

pub mod bindings;
#[cfg(feature = "cache")]
pub(crate) mod cache;
pub mod ext;
pub(crate) mod pipeline;
pub(crate) mod pool;
pub(crate) mod record;
pub(crate) mod split;
#[cfg(feature = "cache")]
pub(crate) mod tuner;
pub mod vendor;
