//! The times of a command.

use std::time::Duration;

use cl_raw::Status;
use cl_raw::info::{Family, ReadError, ask, families};

use crate::discovery::keys::object::{Owner, Source, object};
use crate::foundation::error::Result;
use crate::objects::event::Event;

/// The times at which a command was queued, submitted, started and ended, in nanoseconds of the
/// device's clock. [`Event::profiling`] returns it.
#[derive(Clone, Copy, Debug)]
pub struct ProfilingInfo<'a>(&'a Event);

impl Event {
    /// Returns a view of the command's times. They can be read once the command has ended, if its
    /// queue was created with [`QueueOptions::profiling`](crate::QueueOptions::profiling).
    #[doc(alias = "clGetEventProfilingInfo")]
    pub fn profiling(&self) -> ProfilingInfo<'_> {
        ProfilingInfo(self)
    }

    /// Waits for the command, and returns how long it ran.
    ///
    /// # Errors
    ///
    /// Fails as [`wait`](Self::wait) does, or with [`Query`](crate::ErrorKind::Query) if the queue
    /// was not created with [`QueueOptions::profiling`](crate::QueueOptions::profiling) or the device
    /// has no timer.
    #[inline]
    pub fn duration(&self) -> Result<Duration> {
        self.wait()?;
        Ok(between(self.profiling().start()?, self.profiling().end()?))
    }

    /// Waits for the command, and returns the time from when it was queued until it started.
    ///
    /// # Errors
    ///
    /// Fails as [`duration`](Self::duration) does.
    #[inline]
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

    #[inline]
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
            // Rusticl 22.3 has no timer, and gives the times 0, 1, 2 and 3 for every command.
            if ticks <= 3 && matches!(device.profiling_timer_resolution(), Ok(0)) {
                return Err(ReadError::Status(Status::PROFILING_INFO_NOT_AVAILABLE));
            }
            *time = quirks.profiling_nanoseconds(ticks, || device.to_string()).to_ne_bytes();
        }
        Ok(())
    }

    fn owner(&self) -> Owner<'_> {
        Owner::Nothing
    }
}

object!(ProfilingInfo<'_>);
