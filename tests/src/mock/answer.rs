//! How the mock answers a query.

use std::sync::atomic::{AtomicUsize, Ordering};

use cl_safe::Status;

/// The bytes of a key, and what the driver gets wrong about them.
pub struct Answer {
    bytes: Vec<u8>,
    quirk: Option<Quirk>,
    calls: AtomicUsize,
}

/// A fault that some real driver has.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Quirk {
    /// Fails every call.
    Fails(Status),
    /// Reports this size, whatever it writes.
    Reports(usize),
    /// Leaves the size as it finds it.
    SizeUnwritten,
    /// Has this many bytes more at each call, up to all of them.
    Grows(usize),
}

impl Answer {
    /// An answer with a fault.
    pub fn quirky(answer: impl Into<Self>, quirk: Quirk) -> Self {
        Self { quirk: Some(quirk), ..answer.into() }
    }

    pub(super) fn give(&self, buffer: Option<&mut [u8]>, size: Option<&mut usize>) -> Status {
        let calls = self.calls.fetch_add(1, Ordering::Relaxed) + 1;
        let bytes = match self.quirk {
            Some(Quirk::Fails(status)) => return status,
            Some(Quirk::Grows(step)) => &self.bytes[..self.bytes.len().min(calls * step)],
            _ => &self.bytes,
        };
        match buffer.map(|buffer| buffer.get_mut(..bytes.len())) {
            Some(None) => return Status::INVALID_VALUE,
            Some(Some(buffer)) => buffer.copy_from_slice(bytes),
            None => {}
        }
        match (size, self.quirk) {
            (None, _) | (_, Some(Quirk::SizeUnwritten)) => {}
            (Some(size), Some(Quirk::Reports(reported))) => *size = reported,
            (Some(size), _) => *size = bytes.len(),
        }
        Status::SUCCESS
    }
}

impl From<Vec<u8>> for Answer {
    fn from(bytes: Vec<u8>) -> Self {
        Self { bytes, quirk: None, calls: AtomicUsize::new(0) }
    }
}

impl From<&str> for Answer {
    fn from(text: &str) -> Self {
        [text.as_bytes(), b"\0"].concat().into()
    }
}

impl From<u32> for Answer {
    fn from(number: u32) -> Self {
        number.to_ne_bytes().to_vec().into()
    }
}

impl From<u64> for Answer {
    fn from(number: u64) -> Self {
        number.to_ne_bytes().to_vec().into()
    }
}
