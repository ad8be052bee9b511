//! An error that gives back what the call had taken.

use std::fmt;

use super::Error;

/// An [`Error`], with the memory that the call had taken. `?` keeps the error alone.
pub struct ErrorWith<M>(Box<(Error, Option<M>)>);

impl<M> ErrorWith<M> {
    pub(crate) fn new(error: Error, memory: Option<M>) -> Self {
        Self(Box::new((error, memory)))
    }

    /// The cause.
    pub fn error(&self) -> &Error {
        &self.0.0
    }

    /// The memory. Only a transfer that is polled again after its end has none.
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
