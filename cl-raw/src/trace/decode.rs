//! Turns a finished call's arguments into text, reading only what the driver read or wrote.

use std::ffi::CStr;
use std::time::Duration;
use std::{ptr, slice};

use super::{Call, keys};
use crate::Status;
use crate::info::{Family, Fixed, Names, Type, Value};
use crate::signature::{Function, Length, Role};

/// The most elements and characters that are shown of one argument.
const MOST_ELEMENTS: usize = 16;
const MOST_CHARACTERS: usize = 200;

/// # Safety
///
/// `function` has just returned `result` for `words`, which its specification allows.
pub(super) unsafe fn call(
    function: &'static Function,
    words: &[u64],
    result: u64,
    elapsed: Duration,
) -> Call {
    let parameters = || function.parameters.iter().zip(words);
    let error_out =
        parameters().find(|((_, role), at)| matches!(role, Role::ErrorOut) && **at != 0);
    let status = match function.result {
        Some(Role::Status) => Some(result as i32),
        // SAFETY: the function has written its status there.
        _ => error_out.map(|(_, &at)| i32::decode(unsafe { bytes(at, i32::SIZE) })),
    };
    let status = status.map(Status::from_raw);
    let succeeded = status.map_or(result != 0, |status| status == Status::SUCCESS);
    let refusals =
        [Status::INVALID_WORK_DIMENSION, Status::INVALID_ARG_SIZE, Status::INVALID_VALUE];
    let decoder = Decoder {
        words,
        statuses: function.statuses,
        succeeded,
        lengths_hold: !status.is_some_and(|status| refusals.contains(&status)),
    };
    // SAFETY: `word` is a valid argument or the result, and `role` describes it.
    let show = |role, word, position| unsafe { decoder.show(role, word, position) };
    let arguments = parameters()
        .enumerate()
        .map(|(position, ((name, role), &word))| (*name, show(role, word, position)))
        .collect();
    let result = function.result.as_ref().map(|role| show(role, result, 0));
    Call { function: function.name(), arguments, result, status, elapsed }
}

struct Decoder<'a> {
    words: &'a [u64],
    statuses: Option<&'static Names>,
    /// A call that failed has written nothing but its status.
    succeeded: bool,
    /// A driver that refuses a length has not read the array, which may well be shorter.
    lengths_hold: bool,
}

impl Decoder<'_> {
    /// # Safety
    ///
    /// `word` is the argument at `position`, and points to what `role` says.
    unsafe fn show(&self, role: &Role, word: u64, position: usize) -> String {
        // SAFETY: each arm reads only what `role` says is there, and outputs only after success.
        let decoded = unsafe {
            match role {
                Role::Value(ty) => Some(Value::word(ty, word).to_string()),
                Role::Status => Some(self.status(word as i32)),
                Role::Key(family) => Some(match keys::find(family, word as u32) {
                    Some(key) => key.name().to_owned(),
                    None => format!("{word:#x}"),
                }),
                _ if word == 0 => None,
                Role::ErrorOut => Some(self.status(i32::decode(bytes(word, i32::SIZE)))),
                Role::Text => Some(quoted(&CStr::from_ptr(pointer(word)).to_string_lossy())),
                Role::In(ty) => Some(value(ty, word).to_string()),
                Role::Array(_, Length::Parameter(_)) | Role::Bytes(_) if !self.lengths_hold => None,
                Role::Array(ty, length) => Some(list(ty, word, self.length(*length))),
                Role::Bytes(length) => Some(hex(word, self.length(*length))),
                Role::Properties(ty) => Some(properties(ty, word)),
                _ if !self.succeeded => None,
                Role::Out(ty) => Some(value(ty, word).to_string()),
                Role::OutArray(ty, room, None) => Some(list(ty, word, self.length(*room))),
                Role::OutArray(ty, room, Some(used)) => {
                    let used = self.written::<u32>(*used);
                    used.map(|used| list(ty, word, self.length(*room).min(used as usize)))
                }
                Role::Answer(family, key) => self.answer(family, self.words[*key], position),
            }
        };
        decoded.unwrap_or_else(|| Value::Address(word as usize).to_string())
    }

    fn status(&self, code: i32) -> String {
        let status = Status::from_raw(code);
        let name = self.statuses.and_then(|names| names.status(status));
        name.map_or_else(|| status.to_string(), str::to_owned)
    }

    fn length(&self, length: Length) -> usize {
        match length {
            Length::Fixed(length) => length,
            Length::Parameter(position) => self.words[position] as usize,
        }
    }

    /// # Safety
    ///
    /// The argument at `position` is null or points to a `T`.
    unsafe fn written<T: Fixed>(&self, position: usize) -> Option<T> {
        let at = self.words[position];
        // SAFETY: `at` is not null, so it points to a `T`.
        (at != 0).then(|| T::decode(unsafe { bytes(at, T::SIZE) }))
    }

    /// # Safety
    ///
    /// The arguments around `position` are those of a query that has succeeded.
    unsafe fn answer(&self, family: &Family, key: u64, position: usize) -> Option<String> {
        let ty = keys::find(family, key as u32)?.ty();
        let room = self.words[position - 1] as usize;
        // SAFETY: the next argument is `param_value_size_ret`, which is null or points to a size.
        let size = unsafe { self.written::<usize>(position + 1) }.or(ty.size())?;
        if size > room {
            return None;
        }
        let at = self.words[position];
        // SAFETY: the driver has written `size` bytes there.
        unsafe {
            match ty {
                Type::List(element) => Some(list(element, at, size.checked_div(element.size()?)?)),
                Type::Text | Type::Document => match Value::decode(ty, bytes(at, size)) {
                    Value::Text(text) => Some(quoted(&text)),
                    _ => None,
                },
                _ if ty.size() == Some(size) => Some(value(ty, at).to_string()),
                _ => Some(hex(at, size)),
            }
        }
    }
}

fn pointer<T>(word: u64) -> *const T {
    ptr::with_exposed_provenance(word as usize)
}

/// # Safety
///
/// `at` points to `size` initialised bytes, which stay as they are while the slice is used.
unsafe fn bytes<'a>(at: u64, size: usize) -> &'a [u8] {
    // SAFETY: `at` points to `size` initialised bytes, which do not change meanwhile.
    unsafe { slice::from_raw_parts(pointer(at), size) }
}

/// # Safety
///
/// `at` points to a value of `ty`.
unsafe fn value(ty: &Type, at: u64) -> Value {
    // SAFETY: a struct is read field by field, which leaves its padding alone.
    unsafe {
        match ty {
            Type::Record(record) => Value::Record(
                record
                    .fields()
                    .map(|(name, offset, ty)| (name, value(ty, at + offset as u64)))
                    .collect(),
            ),
            _ => Value::decode(ty, bytes(at, ty.size().unwrap_or(0))),
        }
    }
}

/// # Safety
///
/// `at` points to `length` values of `ty`.
unsafe fn list(ty: &Type, at: u64, length: usize) -> String {
    let size = ty.size().unwrap_or(0);
    let shown = (0..length.min(MOST_ELEMENTS)).map(|index| {
        // SAFETY: the index is below `length`.
        unsafe { value(ty, at + (index * size) as u64) }.to_string()
    });
    bracketed(shown.collect(), length > MOST_ELEMENTS)
}

/// # Safety
///
/// `at` points to `length` initialised bytes.
unsafe fn hex(at: u64, length: usize) -> String {
    // SAFETY: no more than `length` are read.
    let shown = unsafe { bytes(at, length.min(MOST_ELEMENTS)) };
    let digits: String = shown.iter().map(|byte| format!("{byte:02x}")).collect();
    format!("<{digits}{}>", if length > MOST_ELEMENTS { ".." } else { "" })
}

/// # Safety
///
/// `at` points to a property list whose elements are of `ty`.
unsafe fn properties(ty: &Type, mut at: u64) -> String {
    let size = ty.size().unwrap_or(0);
    let mut pairs = Vec::new();
    loop {
        // SAFETY: `at` is the list's start, or follows a known name and its value.
        match unsafe { value(ty, at) } {
            Value::Enum(0, _) => return bracketed(pairs, false),
            Value::Enum(_, Some(name)) => {
                // SAFETY: a known name has a value after it.
                let value = unsafe { value(&Type::Unsigned(size), at + size as u64) };
                if let Value::Unsigned(value) = value {
                    pairs.push(format!("{name} = {value:#x}"));
                }
            }
            // What follows an unknown name, and so where the list ends, cannot be told.
            _ => return bracketed(pairs, true),
        }
        at += 2 * size as u64;
    }
}

fn bracketed(mut items: Vec<String>, more: bool) -> String {
    items.extend(more.then(|| "..".to_owned()));
    format!("[{}]", items.join(", "))
}

fn quoted(text: &str) -> String {
    match text.char_indices().nth(MOST_CHARACTERS) {
        Some((end, _)) => format!("{:?}..", &text[..end]),
        None => format!("{text:?}"),
    }
}
