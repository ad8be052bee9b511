//! The second layer: finding platforms and devices, asking them questions, and making contexts.

pub(crate) mod context;
pub(crate) mod device;
pub(crate) mod keys;
pub(crate) mod platform;
mod ranking;
pub(crate) mod select;
pub(crate) mod snapshot;
