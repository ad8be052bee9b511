//! The fourth layer: the objects of a context, and the commands that a queue runs on them.

pub(crate) mod event;
pub(crate) mod image;
pub(crate) mod kernel;
pub(crate) mod key_readers;
pub(crate) mod memory;
pub(crate) mod program;
pub(crate) mod queue;
pub(crate) mod transfer;
pub mod types;
