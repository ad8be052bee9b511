//! The times of a command.

use std::time::Duration;

use crate::info::object::{Owner, object};
use crate::{Event, Result};

/// The times of an [`Event`]. Its keys are in nanoseconds of the device's clock.
#[derive(Clone, Copy, Debug)]
pub struct ProfilingInfo<'a>(&'a Event);

impl Event {
    /// When the command was queued, started and ended, if its queue has
    /// [`profiling`](crate::QueueOptions::profiling) on.
    #[doc(alias = "clGetEventProfilingInfo")]
    pub fn profiling(&self) -> ProfilingInfo<'_> {
        ProfilingInfo(self)
    }

    /// Waits for the command, and gives the time that it ran for. Needs a profiling queue.
    pub fn duration(&self) -> Result<Duration> {
        self.wait()?;
        Ok(between(self.profiling().start()?, self.profiling().end()?))
    }

    /// Waits for the command, and gives the time from its queueing to its start.
    pub fn delay(&self) -> Result<Duration> {
        self.wait()?;
        Ok(between(self.profiling().queued()?, self.profiling().start()?))
    }
}

fn between(earlier: u64, later: u64) -> Duration {
    Duration::from_nanos(later.saturating_sub(earlier))
}

object!(
    ProfilingInfo<'_>,
    PROFILING,
    |it| it.0.core(),
    clGetEventProfilingInfo(it.0.as_raw()),
    Owner::Nothing
);
