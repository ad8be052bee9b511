//! The `cl-gen` command, on small headers of its own and on the pinned ones.

mod errors;
mod fixture;
mod generate;
mod pinned;
