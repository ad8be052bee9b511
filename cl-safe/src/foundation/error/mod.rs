//! The error type and its kinds.

mod constructors;
mod text;
mod with;

use std::ops::Range;
use std::sync::Arc;
use std::{fmt, io};

use cl_raw::ext::Unavailable;
use cl_raw::info::{Family, Key, Names, ReadError};
use cl_raw::{LoadError, MissingFunction, Status};

pub use with::ErrorWith;

/// The result of anything in this crate that can fail.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// The error of every function in this crate that can fail.
///
/// An error prints as a sentence that names the failed call, the driver's status and the object
/// involved, and often says what to do. `Debug` prints the same text, so `unwrap` and a `main` that
/// returns a `Result` are readable too.
///
/// To handle an error in code, match on its [`kind`](Self::kind). To fall back when a driver lacks
/// a feature, ask [`is_unsupported`](Self::is_unsupported).
///
/// ```
/// use cl_safe::{ErrorKind, Queue};
///
/// let queue = Queue::best()?;
/// let error = queue.zeros::<f32>(4)?.slice(2..7).unwrap_err();
/// assert_eq!(error.to_string(), "5 elements from 2 do not fit in a buffer of 4");
/// assert!(matches!(error.kind(), ErrorKind::OutOfBounds { capacity: 4, .. }));
/// # Ok::<(), cl_safe::Error>(())
/// ```
///
/// Other crates can create errors too, with constructors such as
/// [`invalid_input`](Self::invalid_input) and [`other`](Self::other).
#[derive(Clone)]
pub struct Error(Box<ErrorKind>);

/// The cause of an [`Error`].
#[derive(Clone, Debug)]
#[non_exhaustive]
#[expect(missing_docs, reason = "the fields are named for what they hold")]
pub enum ErrorKind {
    /// The OpenCL library, or a library on top of it, could not be loaded.
    Load(LoadError),

    /// The driver refused a call. `cause` is the rule that the call broke, if that is known.
    /// `name` is what a vendor's or a library's own header calls the status.
    #[non_exhaustive]
    Call {
        function: &'static str,
        status: Status,
        subject: String,
        cause: String,
        name: Option<&'static str>,
    },

    /// The platform is too old to have a function.
    #[non_exhaustive]
    MissingFunction { function: MissingFunction, subject: String },

    /// An extension's functions could not be loaded.
    #[non_exhaustive]
    MissingExtension { cause: Unavailable, subject: String },

    /// A device does not have an optional feature.
    #[non_exhaustive]
    Unsupported { feature: String, needs: String, device: String },

    /// A command failed after it had been queued, or was cancelled because an event in its wait
    /// list failed. `command` is the kernel's name, or a word such as `fill`. It is empty for a user
    /// event and for other code's commands.
    #[non_exhaustive]
    CommandFailed { status: Status, command: String },

    /// A key could not be read.
    #[non_exhaustive]
    Query { function: &'static str, number: u32, key: Option<&'static Key>, cause: ReadError },

    /// The driver claimed success and returned something impossible.
    #[non_exhaustive]
    BadAnswer { function: &'static str, what: &'static str },

    /// No platform or device matches what was asked for. `available` lists those that exist.
    #[non_exhaustive]
    NoMatch { wanted: String, available: Vec<String> },

    /// A program did not build. `logs` has each device's name and whole log.
    #[non_exhaustive]
    Build { status: Status, logs: Vec<(String, String)> },

    /// A program has no kernel of that name.
    #[non_exhaustive]
    NoSuchKernel { name: String, available: Vec<String> },

    /// A signature has more or fewer arguments than the kernel declares.
    #[non_exhaustive]
    ArgumentCount { kernel: String, declared: usize, given: usize },

    /// An argument's type differs from the type that the kernel declares.
    #[non_exhaustive]
    ArgumentType { kernel: String, index: u32, declared: String, given: String },

    /// A range reaches past a buffer's end.
    #[non_exhaustive]
    OutOfBounds { offset: usize, len: usize, capacity: usize },

    /// A window reaches outside its grid or image.
    #[non_exhaustive]
    OutOfRegion { window: Vec<Range<usize>>, extent: Vec<usize> },

    /// The two sides of a transfer differ in length.
    #[non_exhaustive]
    LengthMismatch { from: usize, to: usize },

    /// The memory is still held by a map or a sub-buffer that was never dropped.
    #[non_exhaustive]
    InUse { by: &'static str },

    /// One device's part of a [`Split`](crate::Split) failed, so that range is not filled. `device`
    /// is the device's name, and `index` its place in the list that the split was made with.
    #[non_exhaustive]
    PartFailed { device: String, index: usize, range: Range<usize>, cause: Error },

    /// The operating system refused something.
    #[non_exhaustive]
    Io { action: String, cause: Arc<io::Error> },

    /// Objects of two contexts were used together.
    #[non_exhaustive]
    OtherContext { what: String },

    /// In a context that [checks launches](crate::ContextBuilder::check_launches), a kernel wrote
    /// outside a buffer of `len` elements, or to a buffer that was passed with `&`.
    ///
    /// `index` is the argument's position, and `argument` is its name if the driver reports that.
    /// `element` is the index of the nearest element that changed. It is negative if that element
    /// lies before the buffer's start.
    #[non_exhaustive]
    StrayWrite { kernel: String, index: u32, argument: String, element: isize, len: usize },

    /// A device has a type, an argument or a constant otherwise than Rust has it. For generated
    /// bindings, the source has changed since they were generated, or a build option changes it.
    #[non_exhaustive]
    Mismatch { what: String, reason: String },

    /// An error of your own, from [`Error::other`].
    #[non_exhaustive]
    Other { cause: Arc<dyn std::error::Error + Send + Sync> },

    /// This crate refused an argument before the driver saw it.
    #[non_exhaustive]
    InvalidInput { reason: String },

    /// A kernel was given an index that is negative, or is not below the `len` of its buffer.
    #[non_exhaustive]
    BadIndex { index: i128, len: usize },

    /// A kernel in Rust has done what would panic on the host. `item` is the work item's position,
    /// outermost axis first. A bad index has a `cause` of the kind [`BadIndex`](Self::BadIndex).
    #[non_exhaustive]
    KernelPanic { kernel: String, file: String, line: u32, item: Vec<u64>, cause: Error },
}

impl Error {
    /// Returns the cause of the error, to match on.
    pub fn kind(&self) -> &ErrorKind {
        &self.0
    }

    /// Returns the driver's status code, if the error came from the driver.
    pub fn status(&self) -> Option<Status> {
        match *self.0 {
            ErrorKind::Call { status, .. }
            | ErrorKind::Build { status, .. }
            | ErrorKind::CommandFailed { status, .. }
            | ErrorKind::Query { cause: ReadError::Status(status), .. } => Some(status),
            ErrorKind::PartFailed { ref cause, .. } => cause.status(),
            _ => None,
        }
    }

    /// Returns true if the driver lacks the key, function, extension or feature that was needed,
    /// and false if it has the feature but failed.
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
    pub(crate) fn failed_command(status: Status) -> Self {
        ErrorKind::CommandFailed { status, command: String::new() }.into()
    }

    /// The error of a command that never ran, because an event in its wait list has failed.
    pub(crate) fn cancelled() -> Self {
        Self::failed_command(Status::EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST)
    }

    /// Names the command that has failed, unless the error already does.
    #[cold]
    pub(crate) fn of_command(mut self, name: impl fmt::Display) -> Self {
        if let ErrorKind::CommandFailed { command, .. } = &mut *self.0
            && command.is_empty()
        {
            *command = name.to_string();
        }
        self
    }

    /// Says which rule a refused call broke.
    #[cold]
    pub(crate) fn because(mut self, rule: String) -> Self {
        if let ErrorKind::Call { cause, .. } = &mut *self.0 {
            *cause = rule;
        }
        self
    }

    /// Names the status of a failed call as a vendor's header does.
    #[cold]
    pub(crate) fn with_status_name(mut self, names: &Names) -> Self {
        if let ErrorKind::Call { status, name, .. } = &mut *self.0 {
            *name = names.status(*status);
        }
        self
    }

    /// Names the key of a failed query as a vendor's header does.
    #[cold]
    pub(crate) fn with_key_name(mut self, keys: &Family) -> Self {
        if let ErrorKind::Query { number, key, .. } = &mut *self.0 {
            *key = keys.key(*number);
        }
        self
    }

    pub(crate) fn names_a_command(&self) -> bool {
        matches!(&*self.0, ErrorKind::CommandFailed { command, .. } if !command.is_empty())
    }

    pub(crate) fn is_failed_command(&self) -> bool {
        matches!(*self.0, ErrorKind::CommandFailed { .. })
    }

    /// Adds what a failed call was about, unless the error already says that.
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

/// Prints the same text as `Display`, because `main` and `unwrap` show errors with `Debug`.
impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl std::error::Error for Error {
    fn source(&self) -> Option<&(dyn std::error::Error + 'static)> {
        self.0.source()
    }
}

impl std::error::Error for ErrorKind {
    fn source(&self) -> Option<&(dyn std::error::Error + 'static)> {
        match self {
            Self::Other { cause } => Some(&**cause),
            Self::Io { cause, .. } => Some(&**cause),
            Self::PartFailed { cause, .. } | Self::KernelPanic { cause, .. } => Some(cause),
            _ => None,
        }
    }
}
