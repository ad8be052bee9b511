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

    /// An [`InvalidInput`](ErrorKind::InvalidInput), whose text is `reason`.
    #[cold]
    pub fn invalid_input(reason: impl Into<String>) -> Self {
        ErrorKind::InvalidInput { reason: reason.into() }.into()
    }

    /// A [`LengthMismatch`](ErrorKind::LengthMismatch) of an input and an output.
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

    /// An [`OutOfBounds`](ErrorKind::OutOfBounds) for `len` elements from `offset`, in a buffer of `capacity`.
    #[cold]
    pub fn out_of_bounds(offset: usize, len: usize, capacity: usize) -> Self {
        ErrorKind::OutOfBounds { offset, len, capacity }.into()
    }

    /// An [`Unsupported`](ErrorKind::Unsupported): `device` lacks `feature`, for which it `needs`
    /// a version or an extension.
    #[cold]
    pub fn unsupported(device: impl fmt::Display, feature: &str, needs: &str) -> Self {
        let (feature, needs, device) = (feature.to_owned(), needs.to_owned(), device.to_string());
        ErrorKind::Unsupported { feature, needs, device }.into()
    }

    /// An [`OtherContext`](ErrorKind::OtherContext), where `what` is the object that is foreign.
    #[cold]
    pub fn other_context(what: impl Into<String>) -> Self {
        ErrorKind::OtherContext { what: what.into() }.into()
    }

    /// An [`Io`](ErrorKind::Io), where `action` completes the sentence "could not …".
    #[cold]
    pub fn io(action: impl Into<String>, cause: io::Error) -> Self {
        ErrorKind::Io { action: action.into(), cause: Arc::new(cause) }.into()
    }

    /// A [`Call`](ErrorKind::Call) of a C function that has returned `status`.
    #[cold]
    pub fn call(function: &'static str, status: Status) -> Self {
        ErrorKind::Call { function, status, subject: String::new(), cause: String::new() }.into()
    }
}
