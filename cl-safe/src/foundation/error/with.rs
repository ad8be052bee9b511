//! An error that gives back the memory which the failed call had taken.

use std::fmt;

use super::Error;

/// An [`Error`], together with the memory that the failed call had taken ownership of.
///
/// Use [`into_memory`](Self::into_memory) to get the memory back. The `?` operator converts this to
/// a plain [`Error`], and drops the memory.
///
/// ```
/// let queue = cl_safe::Queue::best()?;
/// let buffer = queue.zeros::<u8>(3)?;
/// let failure = buffer.cast::<u32>().unwrap_err(); // 3 bytes are not a whole `u32`
/// assert_eq!(failure.into_memory().map(|buffer| buffer.len()), Some(3));
/// # Ok::<(), cl_safe::Error>(())
/// ```
pub struct ErrorWith<M>(Box<(Error, Option<M>)>);

impl<M> ErrorWith<M> {
    pub(crate) fn new(error: Error, memory: Option<M>) -> Self {
        Self(Box::new((error, memory)))
    }

    /// Returns the error.
    pub fn error(&self) -> &Error {
        &self.0.0
    }

    /// Returns the memory. It is `None` only for a transfer that was polled again after it had
    /// ended.
    pub fn into_memory(self) -> Option<M> {
        self.0.1
    }
}

impl<M> From<ErrorWith<M>> for Error {
    fn from(failure: ErrorWith<M>) -> Self {
        failure.0.0
    }
}

impl<M> fmt::Display for ErrorWith<M> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self.error(), f)
    }
}

impl<M> fmt::Debug for ErrorWith<M> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Debug::fmt(self.error(), f)
    }
}

impl<M> std::error::Error for ErrorWith<M> {
    fn source(&self) -> Option<&(dyn std::error::Error + 'static)> {
        self.error().source()
    }
}
