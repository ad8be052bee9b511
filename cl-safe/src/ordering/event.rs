//! The progress of a command, whether the driver has it or the library still holds it.

use std::sync::{Arc, OnceLock};
use std::time::Instant;

use super::claims::Position;
use super::driver_event::DriverEvent;
use crate::foundation::error::Result;

/// What the library decides, once, about a user event or a held command.
///
/// A command is submitted, which gives it a driver's event; a user event completes, which does
/// not; and either may fail instead.
#[derive(Default)]
pub(crate) struct Decision {
    made: OnceLock<(Result<Option<Arc<DriverEvent>>>, Instant)>,
    /// The held command's place in the hold list.
    pub(super) position: Option<Position>,
}

// It is written once, and its errors are only ever cloned.
impl std::panic::UnwindSafe for Decision {}
impl std::panic::RefUnwindSafe for Decision {}

impl Decision {
    pub(super) fn at(position: Position) -> Arc<Self> {
        Arc::new(Self { made: OnceLock::new(), position: Some(position) })
    }

    /// Only the hold list decides, while it is locked, so that no dependent command is missed.
    pub(super) fn make(&self, outcome: Result<Option<Arc<DriverEvent>>>) {
        _ = self.made.set((outcome, Instant::now()));
    }

    /// Blocks until it has been made.
    pub(super) fn wait(&self) -> Result<Option<&Arc<DriverEvent>>> {
        self.made.wait().0.as_ref().map(Option::as_ref).map_err(Clone::clone)
    }

    /// When it was made, if it has been.
    pub(crate) fn time(&self) -> Option<Instant> {
        self.made.get().map(|(_, time)| *time)
    }

    pub(super) fn is_open(&self) -> bool {
        self.made.get().is_none()
    }
}

/// Something that commands and the host can wait for.
#[derive(Clone)]
pub(crate) enum EventHandle {
    /// A command that went straight to the driver.
    Submitted(Arc<DriverEvent>),
    /// A user event, or a command that has been held.
    Deferred(Arc<Decision>),
}

impl EventHandle {
    /// The decision that it still waits for, if any.
    pub(super) fn open_decision(&self) -> Option<&Arc<Decision>> {
        match self {
            Self::Deferred(decision) if decision.is_open() => Some(decision),
            _ => None,
        }
    }

    /// Whether it is an open user event, or a command that is still held.
    pub(crate) fn is_undecided(&self) -> bool {
        self.open_decision().is_some()
    }

    /// Whether it is a user event of other code's, which only that code can end.
    pub(super) fn is_foreign(&self) -> bool {
        matches!(self, Self::Submitted(event) if event.queue.is_none())
    }

    /// The driver's event for it, if there is one by now; an error if it has been cancelled.
    pub(crate) fn in_driver(&self) -> Result<Option<&Arc<DriverEvent>>> {
        match self {
            Self::Submitted(event) => Ok(Some(event)),
            Self::Deferred(decision) if decision.is_open() => Ok(None),
            Self::Deferred(decision) => decision.wait(),
        }
    }

    /// Sends the command to its device, so that asking for its status will not go on for ever.
    pub(crate) fn flush(&self) -> Result<()> {
        self.in_driver().ok().flatten().map_or(Ok(()), |event| event.flush())
    }

    /// Whether it has completed; an error if it has failed. This neither waits nor flushes.
    pub(crate) fn has_ended(&self) -> Result<bool> {
        self.ask(DriverEvent::has_ended)
    }

    /// Like [`has_ended`](Self::has_ended), for a command whose effects only later commands need.
    pub(crate) fn has_ended_on_device(&self) -> Result<bool> {
        self.ask(DriverEvent::has_ended_on_device)
    }

    /// How it has ended, if it has. The outer error is a driver's refusal to say.
    pub(crate) fn outcome(&self) -> Result<Option<Result<()>>> {
        self.as_outcome(self.has_ended())
    }

    fn ask(&self, has_ended: fn(&DriverEvent) -> Result<bool>) -> Result<bool> {
        if self.is_undecided() {
            return Ok(false);
        }
        self.in_driver()?.map_or(Ok(true), |event| has_ended(event))
    }

    /// Tells the command's failure in `has_ended` from a driver's refusal to answer.
    pub(crate) fn as_outcome(&self, has_ended: Result<bool>) -> Result<Option<Result<()>>> {
        match has_ended {
            Err(error) if error.is_failed_command() || self.in_driver().is_err() => {
                Ok(Some(Err(error)))
            }
            ended => Ok(ended?.then_some(Ok(()))),
        }
    }

    /// Waits until it has ended; an error if it has failed.
    pub(crate) fn wait(&self) -> Result<()> {
        match self {
            Self::Submitted(event) => event.wait(),
            Self::Deferred(decision) => decision.wait()?.map_or(Ok(()), |event| event.wait()),
        }
    }
}
