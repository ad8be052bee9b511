//! The types that kernels are written with, as they work on the host. `lang` records the same calls.

pub(crate) mod append;
pub(crate) mod atomic;
pub(crate) mod collective;
pub(crate) mod grid;
pub(crate) mod group;
pub(crate) mod image;
pub(crate) mod item;
pub(crate) mod number;
pub(crate) mod parts;
