//! Makes the common kinds of error, for this crate and for those that are built on it.

use std::sync::Arc;
use std::{fmt, io};

use cl_raw::Status;

use super::{Error, ErrorKind};

impl Error {
    /// Wraps an error of your own, so that it can leave a closure of a scope, a pipeline or a split.
    /// [`source`](std::error::Error::source) gives it back.
    ///
    /// ```
    /// use std::error::Error as _;
    /// use std::num::ParseIntError;
    ///
    /// let error = "ten".parse::<u32>().map_err(cl_safe::Error::other).unwrap_err();
    /// assert!(error.source().is_some_and(|cause| cause.is::<ParseIntError>()));
    /// ```
    pub fn other(cause: impl Into<Box<dyn std::error::Error + Send + Sync>>) -> Self {
        ErrorKind::Other { cause: cause.into().into() }.into()
    }

    /// Creates an [`InvalidInput`](ErrorKind::InvalidInput) error whose text is `reason`.
    #[cold]
    pub fn invalid_input(reason: impl Into<String>) -> Self {
        ErrorKind::InvalidInput { reason: reason.into() }.into()
    }

    /// Creates a [`LengthMismatch`](ErrorKind::LengthMismatch) error for an input of `from`
    /// elements and an output of `to` elements.
    ///
    /// ```
    /// use cl_safe::{Error, ErrorKind};
    ///
    /// let error = Error::length_mismatch(3, 4);
    /// assert!(matches!(error.kind(), ErrorKind::LengthMismatch { from: 3, to: 4, .. }));
    /// ```
    #[cold]
    pub fn length_mismatch(from: usize, to: usize) -> Self {
        ErrorKind::LengthMismatch { from, to }.into()
    }

    /// Creates an [`OutOfBounds`](ErrorKind::OutOfBounds) error for `len` elements that start at
    /// `offset`, in a buffer of `capacity` elements.
    #[cold]
    pub fn out_of_bounds(offset: usize, len: usize, capacity: usize) -> Self {
        ErrorKind::OutOfBounds { offset, len, capacity }.into()
    }

    /// Creates a [`BadIndex`](ErrorKind::BadIndex) error for a buffer of `len` elements.
    #[cold]
    pub fn bad_index(index: i128, len: usize) -> Self {
        ErrorKind::BadIndex { index, len }.into()
    }

    /// Creates a [`KernelPanic`](ErrorKind::KernelPanic) error.
    #[cold]
    pub fn kernel_panic(
        kernel: &str,
        at: &std::panic::Location<'_>,
        item: &[u64],
        cause: Self,
    ) -> Self {
        let (kernel, file, item) = (kernel.to_owned(), at.file().to_owned(), item.to_vec());
        ErrorKind::KernelPanic { kernel, file, line: at.line(), item, cause }.into()
    }

    /// Creates an [`Unsupported`](ErrorKind::Unsupported) error, which says that `device` lacks
    /// `feature`. `needs` names the version or the extension that would provide it.
    #[cold]
    pub fn unsupported(device: impl fmt::Display, feature: &str, needs: &str) -> Self {
        let (feature, needs, device) = (feature.to_owned(), needs.to_owned(), device.to_string());
        ErrorKind::Unsupported { feature, needs, device }.into()
    }

    /// Creates an [`OtherContext`](ErrorKind::OtherContext) error. `what` names the object that
    /// belongs to another context.
    #[cold]
    pub fn other_context(what: impl Into<String>) -> Self {
        ErrorKind::OtherContext { what: what.into() }.into()
    }

    /// Creates an [`Io`](ErrorKind::Io) error. `action` completes the sentence "could not …".
    #[cold]
    pub fn io(action: impl Into<String>, cause: io::Error) -> Self {
        ErrorKind::Io { action: action.into(), cause: Arc::new(cause) }.into()
    }

    /// Creates a [`Call`](ErrorKind::Call) error for a C function that has returned `status`.
    #[cold]
    pub fn call(function: &'static str, status: Status) -> Self {
        ErrorKind::Call {
            function,
            status,
            subject: String::new(),
            cause: String::new(),
            name: None,
        }
        .into()
    }

    pub(crate) fn mismatch(what: impl Into<String>, reason: impl Into<String>) -> Self {
        ErrorKind::Mismatch { what: what.into(), reason: reason.into() }.into()
    }
}
