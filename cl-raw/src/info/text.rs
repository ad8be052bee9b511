//! Turns the bytes that drivers call strings into text.

use std::ffi::{CStr, c_char};

use super::read::read_variable;
use super::{Answer, Ask, ReadError};

/// A name: up to the first NUL, without padding, decoded lossily, in the same allocation.
#[inline]
pub fn trimmed(mut bytes: Vec<u8>) -> String {
    match &bytes[..] {
        [text @ .., 0] if is_plain(text) => {
            bytes.pop();
            // SAFETY: plain text is ASCII.
            unsafe { String::from_utf8_unchecked(bytes) }
        }
        _ => cleaned(bytes),
    }
}

/// Whether `text` is ASCII with no NUL and no padding, as nearly every name is.
#[inline]
fn is_plain(text: &[u8]) -> bool {
    const ONES: u64 = u64::from_ne_bytes([1; 8]);
    // Only a byte of zero, or of 128 or more, sets a high bit here.
    let faults = |word: &[u8; 8]| {
        let word = u64::from_ne_bytes(*word);
        (word | word.wrapping_sub(ONES)) & (ONES << 7)
    };
    let is_ascii = match text.last_chunk() {
        Some(last) => text.as_chunks().0.iter().all(|word| faults(word) == 0) && faults(last) == 0,
        None => text.iter().all(|byte| (1..128).contains(byte)),
    };
    is_ascii && text.first() > Some(&b' ') && text.last() > Some(&b' ')
}

fn cleaned(mut bytes: Vec<u8>) -> String {
    if let Ok(text) = CStr::from_bytes_until_nul(&bytes) {
        bytes.truncate(text.count_bytes());
    }
    bytes.truncate(bytes.trim_ascii_end().len());
    bytes.drain(..bytes.len() - bytes.trim_ascii_start().len());
    lossy(bytes)
}

/// A source file or a log: everything but NULs, which some drivers leave between its parts.
pub(super) fn whole(mut bytes: Vec<u8>) -> String {
    bytes.retain(|&byte| byte != 0);
    lossy(bytes)
}

#[inline]
fn lossy(bytes: Vec<u8>) -> String {
    String::from_utf8(bytes).unwrap_or_else(|bad| String::from_utf8_lossy(bad.as_bytes()).into())
}

#[inline]
pub(super) fn read_characters(mut ask: impl Ask) -> Result<Vec<u8>, ReadError> {
    let (mut bytes, size) = read_variable::<u8>(&mut ask)?;
    bytes.truncate(size);
    Ok(bytes)
}

/// Reads a source file or a log whole: nothing is trimmed, and a NUL does not end it.
pub fn read_document(ask: impl Ask) -> Result<String, ReadError> {
    read_characters(ask).map(whole)
}

/// Reads a list of pointers to strings, and copies the strings.
///
/// # Safety
///
/// Each pointer that `ask` gives is null or leads to a C string that outlives this call.
pub unsafe fn read_text_pointers(ask: impl Ask) -> Result<Vec<String>, ReadError> {
    let pointers = Vec::<*mut c_char>::read(ask)?.into_iter().filter(|at| !at.is_null());
    // SAFETY: each pointer that is not null leads to a C string that outlives this call.
    Ok(pointers.map(|at| trimmed(unsafe { CStr::from_ptr(at) }.to_bytes().to_vec())).collect())
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_quick_way_agrees_with_the_careful_one_for_any_byte_at_any_place() {
        for len in 1..20 {
            for (at, byte) in (0..=len).flat_map(|at| (0..=u8::MAX).map(move |byte| (at, byte))) {
                let mut bytes = [vec![b'a'; len], vec![0]].concat();
                bytes[at] = byte;
                assert_eq!(super::trimmed(bytes.clone()), super::cleaned(bytes));
            }
        }
    }
}
