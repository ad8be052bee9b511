//! Reads the clocks that profiling times are measured with.

use std::time::Duration;

use crate::discovery::device::Device;
use crate::discovery::platform::Platform;
use crate::foundation::call::call;
use crate::foundation::error::Result;

impl Device {
    /// Reads the device's clock and the host's clock at the same moment, and returns them in that
    /// order. Use them to convert profiling times to the host's time.
    ///
    /// # Errors
    ///
    /// Returns [`Unsupported`](crate::ErrorKind::Unsupported) if the platform has no host timer,
    /// which came with OpenCL 2.1.
    #[doc(alias = "clGetDeviceAndHostTimer")]
    #[inline]
    pub fn device_and_host_time(&self) -> Result<(Duration, Duration)> {
        self.require_timers()?;
        let (core, mut device, mut host) = (self.platform().core(), 0, 0);
        // SAFETY: the device is live.
        unsafe { call!(core, clGetDeviceAndHostTimer(self.as_raw(), &mut device, &mut host))? };
        Ok((Duration::from_nanos(device), Duration::from_nanos(host)))
    }

    /// Reads the same clock of the host as [`device_and_host_time`](Self::device_and_host_time)
    /// does.
    ///
    /// # Errors
    ///
    /// Returns [`Unsupported`](crate::ErrorKind::Unsupported) if the platform has no host timer,
    /// which came with OpenCL 2.1.
    #[doc(alias = "clGetHostTimer")]
    #[inline]
    pub fn host_time(&self) -> Result<Duration> {
        self.require_timers()?;
        let mut host = 0;
        // SAFETY: the device is live.
        unsafe { call!(self.platform().core(), clGetHostTimer(self.as_raw(), &mut host))? };
        Ok(Duration::from_nanos(host))
    }

    #[inline]
    fn require_timers(&self) -> Result<()> {
        let resolution =
            self.optional(|device| Platform::host_timer_resolution(device.platform()))?;
        self.require(resolution > 0, "timers", "OpenCL 2.1 with a host timer")
    }
}
