//! The one query routine: gets a key's bytes out of a driver, whatever it does with sizes.

use std::ffi::c_void;
use std::{fmt, ptr};

use bytemuck::{Pod, cast_slice, cast_slice_mut};

use super::Type;
use crate::{MissingFunction, Status, cl_int};

/// The largest answer that is read; a driver that announces more is taken to be wrong.
pub const SIZE_LIMIT: usize = 64 << 20;
/// The room that is offered to a driver that does not say how much it needs.
const UNANNOUNCED_LIMIT: usize = 1 << 20;
/// How often an answer may outgrow its buffer between two calls.
const ATTEMPTS: usize = 4;

/// Why a key has no value.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
#[expect(missing_docs, reason = "each field is a number of bytes")]
pub enum ReadError {
    /// The driver refused the question.
    Status(Status),
    /// The function to ask with is not there.
    Missing(MissingFunction),
    /// The answer has another size than its type.
    #[non_exhaustive]
    WrongSize { found: usize, expected: usize },
    /// The answer does not divide into the elements of its list.
    #[non_exhaustive]
    Ragged { found: usize, element: usize },
    /// The driver announces more than is read.
    #[non_exhaustive]
    TooLarge { found: usize, limit: usize },
    /// The answer's size changes from one call to the next.
    Unsteady,
}

impl fmt::Display for ReadError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Status(status) => write!(f, "{status}"),
            Self::Missing(function) => function.fmt(f),
            Self::WrongSize { found, expected } => {
                write!(f, "the driver's {found} bytes do not make a value of {expected}")
            }
            Self::Ragged { found, element } => {
                write!(f, "the driver's {found} bytes do not divide into elements of {element}")
            }
            Self::TooLarge { found, limit } => {
                write!(f, "the driver announces {found} bytes, past the limit of {limit}")
            }
            Self::Unsteady => f.write_str("the size of the driver's answer keeps changing"),
        }
    }
}

impl std::error::Error for ReadError {}

impl From<MissingFunction> for ReadError {
    fn from(function: MissingFunction) -> Self {
        Self::Missing(function)
    }
}

impl ReadError {
    /// For a reader with a limit of its own: the driver announces `found` bytes, which is past it.
    pub fn too_large(found: usize, limit: usize) -> Self {
        Self::TooLarge { found, limit }
    }
}

/// One `clGet*Info` call, with the object and key already chosen.
///
/// It gets the buffer to fill, which is empty when only the size is wanted, and the place for
/// `param_value_size_ret`. [`ask`] turns those into C's arguments.
pub trait Ask: FnMut(&mut [u8], &mut usize) -> Result<(), ReadError> {}

impl<F: FnMut(&mut [u8], &mut usize) -> Result<(), ReadError>> Ask for F {}

/// Passes `call` the last three arguments of a `clGet*Info` function, and checks its status.
#[inline(always)]
pub fn ask(
    buffer: &mut [u8],
    size: &mut usize,
    call: impl FnOnce(usize, *mut c_void, *mut usize) -> Result<cl_int, MissingFunction>,
) -> Result<(), ReadError> {
    checked(call(buffer.len(), address_or_null(buffer), size))
}

// These two are apart from `ask`, which is compiled again for each caller.
#[inline]
fn address_or_null(buffer: &mut [u8]) -> *mut c_void {
    if buffer.is_empty() { ptr::null_mut() } else { buffer.as_mut_ptr().cast() }
}

#[inline]
fn checked(status: Result<cl_int, MissingFunction>) -> Result<(), ReadError> {
    match Status::from_raw(status?) {
        Status::SUCCESS => Ok(()),
        status => Err(ReadError::Status(status)),
    }
}

/// What to do with an answer of another width than its key has.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Fit {
    /// Refuse it.
    Exact,
    /// Keep its value as an unsigned integer, if that fits.
    Unsigned,
    /// Keep its value as a signed integer, if that fits.
    Signed,
    /// Accept it if it is all zeros: a null pointer is the only pointer that is the same at any width.
    Null,
}

/// The bytes of a key: at the width of `ty` if that is fixed, else as many as the driver has.
pub fn read_bytes(mut ask: impl Ask, ty: Option<&Type>) -> Result<Vec<u8>, ReadError> {
    // Not generic, so that it is compiled once and not for each kind of object.
    fn read(ask: &mut dyn Ask, ty: Option<&Type>) -> Result<Vec<u8>, ReadError> {
        match ty.and_then(|ty| Some((ty.size()?, ty.fit()))) {
            Some((size, fit)) => read_fixed(ask, size, fit, <[u8]>::to_vec),
            None => read_aligned(ask),
        }
    }
    read(&mut ask, ty)
}

/// One call into a value on the stack, unless the driver disagrees about the size.
#[inline]
pub(super) fn read_fixed<T>(
    mut ask: impl Ask,
    size: usize,
    fit: Fit,
    decode: impl FnOnce(&[u8]) -> T,
) -> Result<T, ReadError> {
    let mut words = [0u64; 4];
    let Some(buffer) = cast_slice_mut(&mut words).get_mut(..size) else {
        return Ok(decode(&resize(read_aligned(&mut ask)?, size, fit)?));
    };
    // A size that the driver leaves alone is the size that was asked for.
    let mut reported = size;
    match ask(buffer, &mut reported) {
        Ok(()) if reported == size => Ok(decode(buffer)),
        first => Ok(decode(&read_other_size(&mut ask, first, buffer, reported, fit)?)),
    }
}

#[cold]
fn read_other_size(
    ask: &mut dyn Ask,
    first: Result<(), ReadError>,
    buffer: &[u8],
    reported: usize,
    fit: Fit,
) -> Result<Vec<u8>, ReadError> {
    let bytes = match first {
        Ok(()) if reported == 0 => read_unannounced(ask, buffer.len())?,
        Ok(()) if reported < buffer.len() => buffer[..reported].to_vec(),
        Ok(()) => read_aligned(ask)?,
        // The key is unknown, or wider in this driver.
        Err(refusal @ ReadError::Status(Status::INVALID_VALUE)) => match read_aligned(ask)? {
            bytes if bytes.is_empty() => return Err(refusal),
            bytes => bytes,
        },
        Err(error) => return Err(error),
    };
    resize(bytes, buffer.len(), fit)
}

fn resize(bytes: Vec<u8>, size: usize, fit: Fit) -> Result<Vec<u8>, ReadError> {
    if bytes.len() == size {
        return Ok(bytes);
    }
    let wrong = ReadError::WrongSize { found: bytes.len(), expected: size };
    if fit == Fit::Null && !bytes.is_empty() && bytes.iter().all(|byte| *byte == 0) {
        return Ok(vec![0; size]);
    }
    if matches!(fit, Fit::Exact | Fit::Null) || size > 8 || !matches!(bytes.len(), 1 | 2 | 4 | 8) {
        return Err(wrong);
    }
    let word = widen(&bytes, fit);
    let resized = word.to_ne_bytes()[low_bytes(size)].to_vec();
    if widen(&resized, fit) == word { Ok(resized) } else { Err(wrong) }
}

/// An integer of 1 to 8 bytes, extended to 64 bits.
pub(super) fn widen(bytes: &[u8], fit: Fit) -> u64 {
    let mut word = [0; 8];
    word[low_bytes(bytes.len())].copy_from_slice(bytes);
    let (word, spare) = (u64::from_ne_bytes(word), 64 - 8 * bytes.len());
    if fit == Fit::Signed { ((word << spare).cast_signed() >> spare).cast_unsigned() } else { word }
}

fn low_bytes(count: usize) -> std::ops::Range<usize> {
    if cfg!(target_endian = "little") { 0..count } else { 8 - count..8 }
}

/// Elements of `size` bytes, as many as the driver has.
pub(super) fn read_list<T>(
    ask: &mut dyn Ask,
    size: usize,
    decode: impl FnMut(&[u8]) -> T,
) -> Result<Vec<T>, ReadError> {
    let (words, found) = read_words(ask)?;
    if found.checked_rem(size) != Some(0) {
        return Err(ReadError::Ragged { found, element: size });
    }
    Ok(cast_slice(&words)[..found].chunks_exact(size).map(decode).collect())
}

/// Drivers store whole integers and pointers, so anything but text needs an aligned buffer.
fn read_words(mut ask: &mut dyn Ask) -> Result<(Vec<u64>, usize), ReadError> {
    read_variable(&mut ask)
}

fn read_aligned(ask: &mut dyn Ask) -> Result<Vec<u8>, ReadError> {
    read_words(ask).map(|(words, size)| cast_slice(&words)[..size].to_vec())
}

/// Asks the size, then the value. Returns a buffer of `W` and how many of its bytes count.
#[inline]
pub(super) fn read_variable<W: Pod>(ask: &mut impl Ask) -> Result<(Vec<W>, usize), ReadError> {
    const UNWRITTEN: usize = usize::MAX;
    // `vec!` would ask for zeroed memory, which glibc does not take from its fast cache.
    let buffer_of = |size: usize| {
        let mut words = Vec::with_capacity(size.div_ceil(size_of::<W>()));
        words.resize(size.div_ceil(size_of::<W>()), W::zeroed());
        words
    };
    let mut refused_at = None;
    for _ in 0..ATTEMPTS {
        let mut size = UNWRITTEN;
        ask(&mut [], &mut size)?;
        match size {
            0 => return Ok((Vec::new(), 0)),
            UNWRITTEN => {
                let bytes = read_unannounced(ask, UNANNOUNCED_LIMIT)?;
                let mut words = buffer_of(bytes.len());
                cast_slice_mut(&mut words)[..bytes.len()].copy_from_slice(&bytes);
                return Ok((words, bytes.len()));
            }
            found if found > SIZE_LIMIT => {
                return Err(ReadError::too_large(found, SIZE_LIMIT));
            }
            _ => {}
        }
        let (mut words, mut reported) = (buffer_of(size), size);
        match ask(&mut cast_slice_mut(&mut words)[..size], &mut reported) {
            // A size of zero beside a value that was announced is a size left unwritten.
            Ok(()) if reported == 0 => return Ok((words, size)),
            Ok(()) if reported <= size => return Ok((words, reported)),
            // The answer has grown since its size was asked, as a build log does.
            Ok(()) => {}
            Err(ReadError::Status(Status::INVALID_VALUE)) if refused_at != Some(size) => {
                refused_at = Some(size);
            }
            Err(error) => return Err(error),
        }
    }
    Err(ReadError::Unsteady)
}

/// Reads an answer whose size the driver does not report. The driver fills a buffer of zeros and a
/// buffer of ones, and the answer ends at the last byte that has changed in either.
#[cold]
fn read_unannounced(ask: &mut dyn Ask, room: usize) -> Result<Vec<u8>, ReadError> {
    let mut over = |filler: u64| {
        let mut words = vec![filler; room.div_ceil(8)];
        ask(&mut cast_slice_mut(&mut words)[..room], &mut 0).map(|()| words)
    };
    let (zeros, ones) = (over(0)?, over(u64::MAX)?);
    let (zeros, ones): (&[u8], &[u8]) = (&cast_slice(&zeros)[..room], &cast_slice(&ones)[..room]);
    let end = zeros.iter().zip(ones).rposition(|pair| pair != (&0, &u8::MAX));
    Ok(zeros[..end.map_or(0, |last| last + 1)].to_vec())
}
