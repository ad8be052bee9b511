//! The libraries against a driver that misbehaves as real ones do.

mod answers;
mod contexts;
mod extensions;
mod listing;
mod selection;
