//! What can go wrong, and what to do about it.

use std::fmt;

use cl_raw::ext::Unavailable;
use cl_raw::info::{Key, ReadError};
use cl_raw::{LoadError, MissingFunction, Printable, Status};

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

    /// The driver refused a call.
    #[error("{function} failed with {status}{}{}", prefixed(" for ", subject), prefixed(": ", remedy(*status)))]
    #[non_exhaustive]
    Call { function: &'static str, status: Status, subject: String },

    /// The platform is too old for a call.
    #[error("{function}{}", prefixed(", for ", subject))]
    #[non_exhaustive]
    MissingFunction { function: MissingFunction, subject: String },

    /// An extension's functions cannot be had.
    #[error("{cause}, on {}", Printable(subject))]
    #[non_exhaustive]
    MissingExtension { cause: Unavailable, subject: String },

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

    /// Objects of two contexts were used together.
    #[error("{} belongs to another context; create both from the same one", Printable(what))]
    #[non_exhaustive]
    OtherContext { what: String },

    /// Something was refused before the driver saw it.
    #[error("{}", Printable(reason))]
    #[non_exhaustive]
    InvalidInput { reason: String },
}

impl Error {
    /// The cause, to match on.
    pub fn kind(&self) -> &ErrorKind {
        &self.0
    }

    /// The driver's status code, if the error came from the driver.
    pub fn status(&self) -> Option<Status> {
        match *self.0 {
            ErrorKind::Call { status, .. }
            | ErrorKind::Build { status, .. }
            | ErrorKind::Query { cause: ReadError::Status(status), .. } => Some(status),
            _ => None,
        }
    }

    /// Whether the driver lacks the key, function or extension, as opposed to failing at it.
    pub fn is_unsupported(&self) -> bool {
        match *self.0 {
            ErrorKind::MissingFunction { .. } | ErrorKind::MissingExtension { .. } => true,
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

    /// Says what a failed call was about.
    #[cold]
    pub(crate) fn about(mut self, what: impl fmt::Display) -> Self {
        if let ErrorKind::Call { subject, .. } | ErrorKind::MissingFunction { subject, .. } =
            &mut *self.0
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

fn prefixed(prefix: &str, text: &str) -> String {
    if text.is_empty() { String::new() } else { format!("{prefix}{}", Printable(text)) }
}

fn key_name(number: u32, key: Option<&Key>) -> String {
    key.map_or_else(|| format!("key {number:#x}"), |key| key.name().to_owned())
}

fn key_needs(key: Option<&Key>, cause: &ReadError) -> String {
    match (key, cause) {
        (Some(key), ReadError::Status(Status::INVALID_VALUE)) => {
            format!("; the key needs {}", key.needs())
        }
        (_, ReadError::Status(status)) => prefixed("; ", remedy(*status)),
        _ => String::new(),
    }
}

fn listing(available: &[String]) -> String {
    if available.is_empty() {
        return ": no driver has a device. Install the driver of your GPU, or PoCL to use the CPU \
                (on Debian or Ubuntu: `apt install pocl-opencl-icd`)"
            .to_owned();
    }
    let lines = available.iter().map(|line| prefixed("\n  ", line));
    [". There are:".to_owned()].into_iter().chain(lines).collect()
}

fn show_logs(logs: &[(String, String)]) -> String {
    let show = |(device, log): &(String, String)| match log.trim_end() {
        "" => format!("\n{} left no log", Printable(device)),
        log => format!("\non {}:\n{:#}", Printable(device), Printable(log)),
    };
    logs.iter().map(show).collect()
}

fn remedy(status: Status) -> &'static str {
    match status {
        Status::DEVICE_NOT_AVAILABLE => "another process may hold the device exclusively",
        Status::MEM_OBJECT_ALLOCATION_FAILURE => {
            "the device is out of memory; free or shrink buffers"
        }
        Status::OUT_OF_RESOURCES => {
            "the device ran out of resources, or an earlier kernel went out of bounds"
        }
        Status::OUT_OF_HOST_MEMORY => "the driver ran out of host memory",
        Status::INVALID_BUFFER_SIZE => "stay within the device's `max_mem_alloc_size`",
        Status::INVALID_WORK_GROUP_SIZE | Status::INVALID_WORK_ITEM_SIZE => {
            "the work-group must divide the range, and stay within the kernel's `work_group_size`"
        }
        Status::PROFILING_INFO_NOT_AVAILABLE => {
            "create the queue with `QueueOptions::profiling`, and wait for the event first"
        }
        Status::DEVICE_PARTITION_FAILED | Status::INVALID_DEVICE_PARTITION_COUNT => {
            "stay within the device's `max_compute_units` and `partition_max_sub_devices`"
        }
        _ => "",
    }
}
