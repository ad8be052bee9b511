//! What can go wrong, and what to do about it.

mod text;
mod with;

use std::ops::Range;
use std::sync::Arc;
use std::{fmt, io};

use cl_raw::ext::Unavailable;
use cl_raw::info::{Key, ReadError};
use cl_raw::{LoadError, MissingFunction, Printable, Status};

use text::{key_name, key_needs, listing, prefixed, remedy, show_logs};

pub use with::ErrorWith;

/// The result of anything in this crate that can fail.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// A failure. Its text names the call, the status and what it was about; match on [`kind`](Self::kind).
#[derive(Clone)]
pub struct Error(Box<ErrorKind>);

/// The cause of an [`Error`].
#[derive(Clone, Debug, thiserror::Error)]
#[non_exhaustive]
#[expect(missing_docs, reason = "each message says what its fields mean")]
pub enum ErrorKind {
    /// There is no OpenCL library.
    #[error("{0}")]
    Load(LoadError),

    /// The driver refused a call. `cause` is the rule that it broke, where that is known.
    #[error(
        "{function} failed with {status}{}{}",
        prefixed(" for ", subject),
        prefixed(": ", if cause.is_empty() { remedy(*status) } else { cause })
    )]
    #[non_exhaustive]
    Call { function: &'static str, status: Status, subject: String, cause: String },

    /// The platform is too old for a call.
    #[error("{function}{}", prefixed(", for ", subject))]
    #[non_exhaustive]
    MissingFunction { function: MissingFunction, subject: String },

    /// An extension's functions cannot be had.
    #[error("{cause}, on {}", Printable(subject))]
    #[non_exhaustive]
    MissingExtension { cause: Unavailable, subject: String },

    /// A device does not have an optional feature.
    #[error("{} does not have {}, which needs {}", Printable(device), Printable(feature), needs)]
    #[non_exhaustive]
    Unsupported { feature: String, needs: String, device: String },

    /// A command was queued, and then failed, or waited for one that did.
    #[error("a command failed with {status}{}", prefixed(": ", remedy(*status)))]
    #[non_exhaustive]
    CommandFailed { status: Status },

    /// A key could not be read.
    #[error("{function} failed for {}: {cause}{}", key_name(*number, *key), key_needs(*key, cause))]
    #[non_exhaustive]
    Query { function: &'static str, number: u32, key: Option<&'static Key>, cause: ReadError },

    /// The driver claimed success and returned something impossible.
    #[error("{function} succeeded, but returned {what}")]
    #[non_exhaustive]
    BadAnswer { function: &'static str, what: &'static str },

    /// No platform or device is as asked for.
    #[error("there is no OpenCL {}{}", Printable(wanted), listing(available))]
    #[non_exhaustive]
    NoMatch { wanted: String, available: Vec<String> },

    /// A program did not build. `logs` has each device's name and whole log.
    #[error("the program did not build ({status}){}", show_logs(logs))]
    #[non_exhaustive]
    Build { status: Status, logs: Vec<(String, String)> },

    /// A program has no kernel of that name.
    #[error("the program has no kernel `{}`{}", Printable(name), prefixed("; it has ", &available.join(", ")))]
    #[non_exhaustive]
    NoSuchKernel { name: String, available: Vec<String> },

    /// A signature is longer or shorter than its kernel's.
    #[error(
        "`{}` takes {declared} arguments, but its signature here has {given}",
        Printable(kernel)
    )]
    #[non_exhaustive]
    ArgumentCount { kernel: String, declared: usize, given: usize },

    /// A signature has another type than its kernel.
    #[error(
        "argument {index} of `{}` is `{}`, but `{given}` was given",
        Printable(kernel),
        Printable(declared)
    )]
    #[non_exhaustive]
    ArgumentType { kernel: String, index: u32, declared: String, given: String },

    /// A range reaches past a buffer's end.
    #[error("{len} elements from {offset} do not fit in a buffer of {capacity}")]
    #[non_exhaustive]
    OutOfBounds { offset: usize, len: usize, capacity: usize },

    /// A window reaches outside its grid or image.
    #[error("the window {window:?} is not inside {extent:?}")]
    #[non_exhaustive]
    OutOfRegion { window: Vec<Range<usize>>, extent: Vec<usize> },

    /// The two sides of a transfer differ in length.
    #[error("{from} elements cannot be copied to {to}; give both sides the same length")]
    #[non_exhaustive]
    LengthMismatch { from: usize, to: usize },

    /// Memory is still held by a guard that was never dropped.
    #[error("the memory is still in use by {by}")]
    #[non_exhaustive]
    InUse { by: &'static str },

    /// One device's part of a [`Split`](crate::Split) failed, so that range is not filled.
    #[error("the part {range:?} failed on {device}: {cause}")]
    #[non_exhaustive]
    PartFailed { device: crate::discovery::device::Device, range: Range<usize>, cause: Error },

    /// The operating system refused something.
    #[error("could not {}: {cause}", Printable(action))]
    #[non_exhaustive]
    Io { action: String, cause: Arc<io::Error> },

    /// Objects of two contexts were used together.
    #[error("{} belongs to another context; create both from the same one", Printable(what))]
    #[non_exhaustive]
    OtherContext { what: String },

    /// An error of your own, from [`Error::other`].
    #[error("{cause}")]
    #[non_exhaustive]
    Other { cause: Arc<dyn std::error::Error + Send + Sync> },

    /// Something was refused before the driver saw it.
    #[error("{}", Printable(reason))]
    #[non_exhaustive]
    InvalidInput { reason: String },
}

impl Error {
    /// Wraps an error of your own, so that it can leave a closure of a scope, a pipeline or a split.
    pub fn other(cause: impl Into<Box<dyn std::error::Error + Send + Sync>>) -> Self {
        ErrorKind::Other { cause: cause.into().into() }.into()
    }

    /// The cause, to match on.
    pub fn kind(&self) -> &ErrorKind {
        &self.0
    }

    /// The driver's status code, if the error came from the driver.
    pub fn status(&self) -> Option<Status> {
        match *self.0 {
            ErrorKind::Call { status, .. }
            | ErrorKind::Build { status, .. }
            | ErrorKind::CommandFailed { status }
            | ErrorKind::Query { cause: ReadError::Status(status), .. } => Some(status),
            ErrorKind::PartFailed { ref cause, .. } => cause.status(),
            _ => None,
        }
    }

    /// Whether the driver lacks the key, function, extension or feature, as opposed to failing at it.
    pub fn is_unsupported(&self) -> bool {
        match *self.0 {
            ErrorKind::MissingFunction { .. }
            | ErrorKind::MissingExtension { .. }
            | ErrorKind::Unsupported { .. } => true,
            ErrorKind::Query { cause: ReadError::Missing(_), .. } => true,
            ErrorKind::Query { cause: ReadError::WrongSize { found: 0, .. }, .. } => true,
            ErrorKind::Query { cause: ReadError::Status(status), .. } => matches!(
                status,
                Status::INVALID_VALUE
                    | Status::INVALID_OPERATION
                    | Status::KERNEL_ARG_INFO_NOT_AVAILABLE
                    | Status::PROFILING_INFO_NOT_AVAILABLE
            ),
            _ => false,
        }
    }

    #[cold]
    pub(crate) fn invalid(reason: impl Into<String>) -> Self {
        ErrorKind::InvalidInput { reason: reason.into() }.into()
    }

    #[cold]
    pub(crate) fn io(action: impl Into<String>, cause: io::Error) -> Self {
        ErrorKind::Io { action: action.into(), cause: Arc::new(cause) }.into()
    }

    #[cold]
    pub(crate) fn failed_command(status: Status) -> Self {
        ErrorKind::CommandFailed { status }.into()
    }

    /// The error of a command that never ran, because an event that it waited for has failed.
    pub(crate) fn cancelled() -> Self {
        Self::failed_command(Status::EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST)
    }

    /// Says which rule a refused call broke.
    #[cold]
    pub(crate) fn because(mut self, rule: String) -> Self {
        if let ErrorKind::Call { cause, .. } = &mut *self.0 {
            *cause = rule;
        }
        self
    }

    pub(crate) fn is_failed_command(&self) -> bool {
        matches!(*self.0, ErrorKind::CommandFailed { .. })
    }

    /// Says what a failed call was about, unless that has been said.
    #[cold]
    pub(crate) fn about(mut self, what: impl fmt::Display) -> Self {
        if let ErrorKind::Call { subject, .. } | ErrorKind::MissingFunction { subject, .. } =
            &mut *self.0
            && subject.is_empty()
        {
            *subject = what.to_string();
        }
        self
    }
}

#[doc(hidden)]
impl From<ErrorKind> for Error {
    #[cold]
    fn from(kind: ErrorKind) -> Self {
        Self(Box::new(kind))
    }
}

impl From<LoadError> for Error {
    fn from(error: LoadError) -> Self {
        ErrorKind::Load(error).into()
    }
}

impl From<MissingFunction> for Error {
    fn from(function: MissingFunction) -> Self {
        ErrorKind::MissingFunction { function, subject: String::new() }.into()
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

/// The same as `Display`, because `main` and `unwrap` show errors this way.
impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl std::error::Error for Error {}
