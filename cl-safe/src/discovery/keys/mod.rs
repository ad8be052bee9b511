//! The routines that every `clGet*Info` accessor is built on.

pub(crate) mod object;
pub(crate) mod query;
