//! The progress of a command, whether the driver has it or the library still holds it.

use std::sync::{Arc, OnceLock};
use std::time::Instant;

use super::claims::Position;
use super::driver_event::DriverEvent;
use crate::foundation::error::Result;

/// What becomes of a user event or a held command. This is decided once.
///
/// A command is submitted, and then has a driver's event. A user event completes, and has none.
/// Either may fail instead.
#[derive(Default)]
pub(crate) struct Decision {
    made: OnceLock<(Result<Option<Arc<DriverEvent>>>, Instant)>,
    /// The held command's place in the hold list.
    pub(super) position: Option<Position>,
}

// A decision is written once, and its error is only ever cloned.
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

    /// Blocks until the decision has been made.
    pub(super) fn wait(&self) -> Result<Option<&Arc<DriverEvent>>> {
        self.made.wait().0.as_ref().map(Option::as_ref).map_err(Clone::clone)
    }

    /// When the decision was made, if it has been.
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
    /// The decision that this event still waits for, if any.
    pub(super) fn open_decision(&self) -> Option<&Arc<Decision>> {
        match self {
            Self::Deferred(decision) if decision.is_open() => Some(decision),
            _ => None,
        }
    }

    /// Whether this is an open user event, or a command that is still held.
    pub(crate) fn is_undecided(&self) -> bool {
        self.open_decision().is_some()
    }

    /// Whether this is another library's user event, which only that library can end.
    pub(super) fn is_foreign(&self) -> bool {
        matches!(self, Self::Submitted(event) if event.queue.is_none())
    }

    /// Returns the driver's event if there is one by now, or an error if the command has been
    /// cancelled.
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

    /// Whether the command has completed; an error if it has failed. This neither waits nor
    /// flushes.
    pub(crate) fn has_ended(&self) -> Result<bool> {
        self.ask(DriverEvent::has_ended)
    }

    /// Like [`has_ended`](Self::has_ended), for a command whose effects only later commands need.
    pub(crate) fn has_ended_on_device(&self) -> Result<bool> {
        self.ask(DriverEvent::has_ended_on_device)
    }

    /// How the command has ended, if it has. The outer error is the driver's refusal to say.
    pub(crate) fn outcome(&self) -> Result<Option<Result<()>>> {
        self.as_outcome(self.has_ended())
    }

    fn ask(&self, has_ended: fn(&DriverEvent) -> Result<bool>) -> Result<bool> {
        if self.is_undecided() {
            return Ok(false);
        }
        self.in_driver()?.map_or(Ok(true), |event| has_ended(event))
    }

    /// Separates the two errors that `has_ended` can hold: the command's failure becomes the inner
    /// error, and the driver's refusal to answer the outer one.
    pub(crate) fn as_outcome(&self, has_ended: Result<bool>) -> Result<Option<Result<()>>> {
        match has_ended {
            Err(error) if error.is_failed_command() || self.in_driver().is_err() => {
                Ok(Some(Err(error)))
            }
            ended => Ok(ended?.then_some(Ok(()))),
        }
    }

    /// Waits until the command has ended; an error if it has failed.
    pub(crate) fn wait(&self) -> Result<()> {
        match self {
            Self::Submitted(event) => event.wait(),
            Self::Deferred(decision) => decision.wait()?.map_or(Ok(()), |event| event.wait()),
        }
    }
}
