//! Turns Rust's arguments into C's, for the generated wrappers.

use std::ffi::c_void;
use std::ptr;

use cl_raw::info::{Answer, ask};
use cl_raw::{MissingFunction, cl_int};

use crate::foundation::error::{Error, ErrorKind, Result};

/// A `clGet*Info` call that lacks only its key and its last three arguments.
pub(crate) type Question<'a> =
    Box<dyn Fn(u32, usize, *mut c_void, *mut usize) -> Result<cl_int, MissingFunction> + 'a>;

/// Returns the count that several slices share, given each one's name and length. Those that are
/// not empty must have the same length.
///
/// # Errors
///
/// Returns [`InvalidInput`](ErrorKind::InvalidInput) if the lengths differ, or do not fit `N`.
pub fn count<N: TryFrom<usize>>(slices: &[(&str, usize)]) -> Result<N> {
    let (longest, count) = slices.iter().copied().max_by_key(|(_, len)| *len).unwrap_or_default();
    if let Some((name, len)) = slices.iter().find(|(_, len)| ![0, count].contains(len)) {
        return Err(Error::invalid_input(format!(
            "`{name}` has {len} elements, but `{longest}` has {count}"
        )));
    }
    count
        .try_into()
        .map_err(|_| Error::invalid_input(format!("`{longest}` is longer than OpenCL can count")))
}

/// Returns the address of `items`, or null if there are none.
pub fn slice<T>(items: &[T]) -> *const T {
    if items.is_empty() { ptr::null() } else { items.as_ptr() }
}

/// Returns the address of `items`, or null if there are none.
pub fn slice_mut<T>(items: &mut [T]) -> *mut T {
    if items.is_empty() { ptr::null_mut() } else { items.as_mut_ptr() }
}

/// Returns the address of `value`, or null.
pub fn input<T>(value: Option<&T>) -> *const T {
    value.map_or(ptr::null(), ptr::from_ref)
}

/// Returns the address of `value`, or null.
pub fn output<T>(value: Option<&mut T>) -> *mut T {
    value.map_or(ptr::null_mut(), ptr::from_mut)
}

/// Appends the zero that ends a property list. An empty list stays empty.
pub fn terminated<T: Copy + Default>(properties: &[T]) -> Vec<T> {
    let mut list = properties.to_vec();
    if !list.is_empty() {
        list.push(T::default());
    }
    list
}

/// Reads the key `number` through `call`, which gets the last three arguments of `function`.
pub(crate) fn answer<T: Answer>(
    function: &'static str,
    number: u32,
    call: impl Fn(usize, *mut c_void, *mut usize) -> Result<cl_int, MissingFunction>,
) -> Result<T> {
    T::read(|buffer: &mut [u8], size: &mut usize| ask(buffer, size, &call))
        .map_err(|cause| ErrorKind::Query { function, number, key: None, cause }.into())
}
