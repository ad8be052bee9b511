//! How the mock answers a query.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use cl_safe::Status;

/// The bytes of a key, and what the driver gets wrong about them.
#[derive(Clone)]
pub struct Answer {
    bytes: Vec<u8>,
    /// With the number of calls so far.
    quirk: Option<(Quirk, Arc<AtomicUsize>)>,
}

/// An array of keys and their answers.
macro_rules! answers {
    ($($key:expr => $value:expr),* $(,)?) => { [$(($key, $crate::mock::Answer::from($value))),*] };
}
pub(super) use answers;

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
        Self { quirk: Some((quirk, Arc::default())), ..answer.into() }
    }

    /// An array of numbers.
    pub fn list(items: &[impl cl_safe::Pod]) -> Self {
        cl_safe::bytemuck::cast_slice::<_, u8>(items).to_vec().into()
    }

    pub(super) fn text(&self) -> String {
        String::from_utf8_lossy(&self.bytes).trim_end_matches('\0').to_owned()
    }

    pub(super) fn give(&self, buffer: Option<&mut [u8]>, size: Option<&mut usize>) -> Status {
        let (quirk, calls) = match &self.quirk {
            Some((quirk, calls)) => (Some(*quirk), calls.fetch_add(1, Ordering::Relaxed) + 1),
            None => (None, 0),
        };
        let bytes = match quirk {
            Some(Quirk::Fails(status)) => return status,
            Some(Quirk::Grows(step)) => &self.bytes[..self.bytes.len().min(calls * step)],
            _ => &self.bytes,
        };
        match buffer.map(|buffer| buffer.get_mut(..bytes.len())) {
            Some(None) => return Status::INVALID_VALUE,
            Some(Some(buffer)) => buffer.copy_from_slice(bytes),
            None => {}
        }
        match (size, quirk) {
            (None, _) | (_, Some(Quirk::SizeUnwritten)) => {}
            (Some(size), Some(Quirk::Reports(reported))) => *size = reported,
            (Some(size), _) => *size = bytes.len(),
        }
        Status::SUCCESS
    }
}

impl From<Vec<u8>> for Answer {
    fn from(bytes: Vec<u8>) -> Self {
        Self { bytes, quirk: None }
    }
}

impl From<&str> for Answer {
    fn from(text: &str) -> Self {
        [text.as_bytes(), b"\0"].concat().into()
    }
}

macro_rules! numbers {
    ($($number:ty),*) => {$(
        impl From<$number> for Answer {
            fn from(number: $number) -> Self {
                number.to_ne_bytes().to_vec().into()
            }
        }
    )*};
}
numbers!(i32, u32, u64, usize);
