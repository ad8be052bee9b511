//! The lowest layer: calls into a driver, its handles, its errors, its faults and its callbacks.

pub(crate) mod arguments;
pub(crate) mod call;
pub(crate) mod callback;
pub(crate) mod error;
pub(crate) mod handle;
pub(crate) mod map;
pub(crate) mod panics;
pub(crate) mod quirks;
pub(crate) mod registry;
pub(crate) mod workers;
