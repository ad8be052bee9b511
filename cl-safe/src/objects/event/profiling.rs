//! The times of a command.

use std::time::Duration;

use cl_raw::Status;
use cl_raw::info::{Family, ReadError, ask, families};

use crate::discovery::keys::object::{Owner, Source, object};
use crate::foundation::error::Result;
use crate::objects::event::Event;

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

impl Source for ProfilingInfo<'_> {
    fn family() -> &'static Family {
        &families::PROFILING
    }

    fn ask(&self, key: u32, buffer: &mut [u8], size: &mut usize) -> Result<(), ReadError> {
        let Ok(Some(event)) = self.0.handle().in_driver() else {
            return Err(ReadError::Status(Status::PROFILING_INFO_NOT_AVAILABLE));
        };
        // SAFETY: the event is live, and `ask` gives a buffer of the size that it says.
        ask(buffer, size, |n, to, got| unsafe {
            self.0.core().clGetEventProfilingInfo(event.raw(), key, n, to, got)
        })?;
        let quirks = self.0.context().quirks();
        if let (Some(time), Some(device)) = (buffer.first_chunk_mut(), event.device()) {
            let ticks = u64::from_ne_bytes(*time);
            *time = quirks.profiling_nanoseconds(ticks, || device.to_string()).to_ne_bytes();
        }
        Ok(())
    }

    fn owner(&self) -> Owner<'_> {
        Owner::Nothing
    }
}

object!(ProfilingInfo<'_>);
