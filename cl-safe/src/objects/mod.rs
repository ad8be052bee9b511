//! The fourth layer: the objects of a context, and the commands that a queue runs on them.
//!
//! Each module uses only those before it: `types`, `event`, `memory`, `queue`, `image`, `transfer`,
//! `allocation`, `program`, `kernel`, `lend`, `key_readers`.

pub(crate) mod allocation;
pub(crate) mod event;
pub(crate) mod image;
pub(crate) mod kernel;
pub(crate) mod key_readers;
mod lend;
pub(crate) mod memory;
pub(crate) mod program;
pub(crate) mod queue;
pub(crate) mod transfer;
pub mod types;
