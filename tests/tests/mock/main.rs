//! The libraries against a driver that misbehaves as real ones do.

mod answers;
mod caching;
mod command_buffers;
mod contexts;
mod events;
mod extensions;
mod failures;
mod forgetting;
mod handles;
mod holding;
mod identity;
mod images;
mod kernels;
mod ledger;
mod listing;
mod oddities;
mod old_drivers;
mod ordering;
mod programs;
mod recording;
mod refusals;
mod selection;
mod sharing;
mod streaming;
mod support;
mod workflow;
