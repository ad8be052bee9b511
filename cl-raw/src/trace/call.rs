//! One traced call.

use std::fmt;
use std::time::Duration;

use crate::Status;

/// One finished call. `Display` gives the line that `CL_TRACE` prints.
#[derive(Clone, Debug)]
pub struct Call {
    pub(super) function: &'static str,
    pub(super) arguments: Vec<(&'static str, String)>,
    pub(super) result: Option<String>,
    pub(super) status: Option<Status>,
    pub(super) elapsed: Duration,
}

impl Call {
    /// The function's C name.
    pub fn function(&self) -> &'static str {
        self.function
    }

    /// Each parameter's name and decoded value; for an output, the value that was written.
    pub fn arguments(&self) -> impl Iterator<Item = (&'static str, &str)> {
        self.arguments.iter().map(|(name, value)| (*name, value.as_str()))
    }

    /// The decoded return value, unless the function has none.
    pub fn result(&self) -> Option<&str> {
        self.result.as_deref()
    }

    /// The status that was returned, or written to `errcode_ret`.
    pub fn status(&self) -> Option<Status> {
        self.status
    }

    /// The time spent in the driver.
    pub fn elapsed(&self) -> Duration {
        self.elapsed
    }
}

impl fmt::Display for Call {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}(", self.function)?;
        for (index, (name, value)) in self.arguments().enumerate() {
            write!(f, "{}{name}: {value}", if index == 0 { "" } else { ", " })?;
        }
        f.write_str(")")?;
        if let Some(result) = &self.result {
            write!(f, " -> {result}")?;
        }
        write!(f, " [{:.1?}]", self.elapsed)
    }
}
