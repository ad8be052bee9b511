//! The `cl-gen` command, on small headers of its own and on the pinned ones.

mod diff;
mod errors;
mod fixture;
mod generate;
mod inspect;
mod interruptions;
mod kernels;
mod lock;
mod mutations;
mod pinned;
mod random;
mod releases;
mod search;
mod upgrade;
mod usage;
mod vendor;
mod wrappers;
