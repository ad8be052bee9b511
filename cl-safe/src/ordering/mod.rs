//! The third layer: what each command waits for, what stays alive until when, and what a failure does.
//!
//! A command that needs no order, event or outcome goes [straight](Scheduler::direct_command) to the
//! driver. A [`Scheduler`] takes every other one in one of two ways:
//!
//! - It *submits* the command: it asks each allocation's [`AccessTracker`] for a wait list, calls
//!   the driver, and records the command. A [`FastAccess`](fast_access::FastAccess) on each
//!   allocation lets most commands skip the first and the last of those steps.
//! - It *holds* a command that depends on an open user event, in [`held`]. The command is submitted
//!   when the event completes, and never reaches the driver if the event fails.
//!
//! Either way, the command's [`Outcome`] carries a failure on to whoever reads its results.
//!
//! `docs/architecture.md` states the invariants that these files keep.

mod activity;
mod backlog;
mod claims;
mod command;
mod driver_event;
mod dropped_transfers;
mod event;
mod failure_record;
mod fast_access;
mod held;
mod history;
mod kept_parts;
mod kernel_turns;
mod label;
mod loan;
mod outcome;
mod outcome_log;
mod queue;
mod route;
mod scheduler;
mod submit;
mod sync;
#[cfg(test)]
mod tests;
mod tracker;
mod wait_list;
mod waiting;

pub(crate) use command::{Command, Enqueue, enqueue};
pub(crate) use driver_event::DriverEvent;
pub(crate) use event::{Decision, EventHandle};
pub use failure_record::FailureRecord;
pub(crate) use failure_record::{Explanation, RecordSlot};
pub(crate) use fast_access::Mode;
pub(crate) use held::{cancel, end_user_event};
pub(crate) use kernel_turns::{KernelTurns, KernelVariant};
pub(crate) use label::{CommandName, Label};
pub(crate) use outcome::{Effort, Outcome};
pub(crate) use queue::QueueHandle;
pub(crate) use scheduler::{Queued, Request, Scheduler};
pub(crate) use tracker::{Access, AccessTracker, LastUses};
pub(crate) use wait_list::WaitList;
pub(crate) use waiting::{Waiting, execution_outcome};
