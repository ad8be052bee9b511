//! Creates memory through a queue, which initialises it, and frees memory through one.

mod in_host;
mod placement;
mod pointer;

pub use placement::{BufferOptions, Placement};
pub(crate) use placement::{Private, Sealed as SealedPlacement};
