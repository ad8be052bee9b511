//! The third layer: what each command waits for, what stays alive until when, and what a failure does.
//!
//! Every command goes through a [`Scheduler`], and takes one of three paths:
//!
//! - The *fast* path calls the driver at once. A [`FastAccess`](fast_access::FastAccess) on each
//!   allocation says that the command has nothing to wait for and nothing to record.
//! - The *tracked* path asks each allocation's [`AccessTracker`] for a wait list, calls the driver,
//!   and records the command.
//! - A command that depends on an open user event is *held* in [`held`]. It takes the tracked path
//!   when the event completes, and never reaches the driver if the event fails.
//!
//! `docs/architecture.md` states the invariants that these files keep.

mod activity;
mod claims;
mod command;
mod driver_event;
mod dropped_transfers;
mod event;
mod fast_access;
mod held;
mod history;
mod kept_parts;
mod loan;
mod outcomes;
mod queue;
mod route;
mod scheduler;
mod submit;
mod sync;
#[cfg(test)]
mod tests;
mod tracker;
mod waiting;

pub(crate) use command::{Command, Enqueue, Label, enqueue};
pub(crate) use driver_event::DriverEvent;
pub(crate) use event::{Decision, EventHandle};
pub(crate) use held::end_user_event;
pub(crate) use queue::QueueHandle;
pub(crate) use scheduler::{Request, Scheduler};
pub(crate) use tracker::{Access, AccessTracker, LastUses};
pub(crate) use waiting::{Waiting, execution_outcome};
