//! Turns C's ways of reporting failure into `Result`.

use std::ffi::CString;
use std::ptr;

use cl_raw::{MissingFunction, Status, cl_int, cl_uint};

use crate::foundation::error::{Error, ErrorKind, Result};
use crate::foundation::map::Set;

/// No driver has more platforms, devices, formats or kernels than this.
const LONGEST_LIST: cl_uint = 1 << 16;

const MOST_TRIES: usize = 4;

/// Calls a function that returns a status. The caller supplies the `unsafe`.
macro_rules! call {
    ($table:expr, $function:ident($($argument:expr),* $(,)?)) => {
        $crate::foundation::call::check(stringify!($function), $table.$function($($argument),*))
    };
}

/// Calls a function that returns a handle. The macro supplies its last argument, `errcode_ret`.
macro_rules! create {
    ($table:expr, $function:ident($($argument:expr),* $(,)?)) => {{
        let mut status = cl_raw::CL_SUCCESS;
        let handle = $table.$function($($argument,)* &mut status);
        $crate::foundation::call::check_handle(stringify!($function), handle, status)
    }};
}

pub(crate) use {call, create};

/// Turns what a table's `function` has returned into a result.
///
/// # Errors
///
/// Returns [`Call`](ErrorKind::Call) for any status but zero, and
/// [`MissingFunction`](ErrorKind::MissingFunction) if there was no function to call.
#[inline]
pub fn check(function: &'static str, status: Result<cl_int, MissingFunction>) -> Result<()> {
    match Status::from_raw(status?) {
        Status::SUCCESS => Ok(()),
        status => Err(Error::call(function, status)),
    }
}

pub(crate) fn check_handle<T>(
    function: &'static str,
    handle: Result<*mut T, MissingFunction>,
    status: cl_int,
) -> Result<*mut T> {
    let handle = handle?;
    check(function, Ok(status))?;
    non_null(function, handle)
}

/// Passes on a handle that `function` has returned.
///
/// # Errors
///
/// Returns [`BadAnswer`](ErrorKind::BadAnswer) if the handle is null.
pub fn non_null<T>(function: &'static str, handle: *mut T) -> Result<*mut T> {
    match handle.is_null() {
        true => Err(ErrorKind::BadAnswer { function, what: "a null handle" }.into()),
        false => Ok(handle),
    }
}

/// Falls back to an older function if a newer one is missing.
///
/// The platform's version does not guarantee a function, because the loader has to export it too.
pub(crate) trait OrIfMissing: Sized {
    fn or_if_missing(self, older: impl FnOnce() -> Self) -> Self;
}

impl<T> OrIfMissing for Result<T> {
    fn or_if_missing(self, older: impl FnOnce() -> Self) -> Self {
        match self.as_ref().map_err(Error::kind) {
            Err(ErrorKind::MissingFunction { .. }) => older(),
            _ => self,
        }
    }
}

/// Retries a call a few times. It is for calls whose failure would mean a leak or an endless wait.
pub(crate) fn retry<T>(mut call: impl FnMut() -> Result<T>) -> Result<T> {
    (1..MOST_TRIES).fold(call(), |outcome, _| outcome.or_else(|_| call()))
}

/// Reads a list in OpenCL's two steps: first the count, then the elements. `ask` gets the array's
/// capacity, the array, and the place for the count.
///
/// # Errors
///
/// Fails as [`check`] does, or with [`BadAnswer`](ErrorKind::BadAnswer) for an absurd count.
///
/// # Safety
///
/// Zeros are a valid `T`.
pub unsafe fn list<T: Copy>(
    function: &'static str,
    mut ask: impl FnMut(cl_uint, *mut T, &mut cl_uint) -> Result<cl_int, MissingFunction>,
) -> Result<Vec<T>> {
    let mut room = 0;
    check(function, ask(0, ptr::null_mut(), &mut room))?;
    if room > LONGEST_LIST {
        return Err(ErrorKind::BadAnswer { function, what: "an absurd count" }.into());
    }
    // SAFETY: the caller vouches that zeros are a valid `T`.
    let (mut elements, mut used) = (vec![unsafe { std::mem::zeroed() }; room as usize], room);
    if room > 0 {
        check(function, ask(room, elements.as_mut_ptr(), &mut used))?;
    }
    elements.truncate(used as usize);
    Ok(elements)
}

/// Reads a [`list`] of handles, and removes nulls and duplicates.
pub(crate) fn list_handles<T>(
    function: &'static str,
    ask: impl FnMut(cl_uint, *mut *mut T, &mut cl_uint) -> Result<cl_int, MissingFunction>,
) -> Result<Vec<*mut T>> {
    // SAFETY: zeros are a null pointer.
    let mut handles = unsafe { list(function, ask)? };
    // A driver that is registered twice gives the same handle twice.
    let mut seen = Set::new();
    handles.retain(|handle| !handle.is_null() && seen.add(handle.addr()));
    Ok(handles)
}

/// Returns a count and a pointer for C. The pointer is null if `items` is empty.
pub(crate) fn counted<T>(items: &[T]) -> Result<(cl_uint, *const T)> {
    let count = items
        .len()
        .try_into()
        .map_err(|_| Error::invalid_input("a list is longer than OpenCL can count"))?;
    Ok((count, crate::foundation::arguments::slice(items)))
}

/// Copies `text`, the argument that is called `what`, for C.
///
/// # Errors
///
/// Returns [`InvalidInput`](ErrorKind::InvalidInput) if the text holds a NUL.
pub fn c_string(what: &str, text: &str) -> Result<CString> {
    CString::new(text).map_err(|error| {
        Error::invalid_input(format!("{what} has a NUL at byte {}", error.nul_position()))
    })
}
