//! What the crates that `cl-gen crate` writes are built from. A program has no need of this module.
//!
//! Their wrappers prepare arguments and check results with the same functions as the tables in
//! [`ext`](crate::ext), and their keys are read as the keys in [`info`](crate::info) are. The raw
//! half of such a crate stands on [`cl_raw::vendor`].
//!
//! A crate that one release of `cl-gen` has written keeps compiling, so this module only grows.

use std::ffi::c_void;
use std::fmt;
use std::marker::PhantomData;

use cl_raw::info::{Answer, Family, Names, ReadError, ask};
use cl_raw::vendor::with_keys;
use cl_raw::{MissingFunction, cl_int};

use crate::discovery::keys::object::{Object, Owner, Source, object, read};
use crate::foundation::arguments::Question;
pub use crate::foundation::arguments::{count, input, output, slice, slice_mut, terminated};
pub use crate::foundation::call::{c_string, check, list, non_null};
use crate::foundation::error::Result;
use crate::objects::key_readers;

/// Gives the status of a failed call the name that it has among a vendor's `statuses`.
///
/// # Errors
///
/// Returns the error that `outcome` holds.
pub fn named<T>(statuses: &Names, outcome: Result<T>) -> Result<T> {
    outcome.map_err(|error| error.with_status_name(statuses))
}

/// Reads one of a vendor's `keys`. Errors and traces show the key by its name.
///
/// # Errors
///
/// Fails as [`info::read`](crate::info::read) does.
pub fn read_key<T: Answer>(object: &impl Object, keys: &'static Family, key: u32) -> Result<T> {
    with_keys(keys, || read(object, key)).map_err(|error| error.with_key_name(keys))
}

/// Like [`read_key`], for a source file or a log, which is not trimmed.
///
/// # Errors
///
/// Fails as [`info::read`](crate::info::read) does.
pub fn read_document(object: &impl Object, keys: &'static Family, key: u32) -> Result<String> {
    with_keys(keys, || key_readers::document(object, key))
        .map_err(|error| error.with_key_name(keys))
}

/// A type that stands for a vendor's own `clGet*Info` function.
pub trait InfoFunction {
    /// Returns the keys that the function answers to.
    fn keys() -> &'static Family;
}

/// A call of a vendor's `clGet*Info` function that lacks only its key. The vendor's crate gives it
/// an accessor for each key.
pub struct Answers<'a, F>(Question<'a>, PhantomData<F>);

impl<'a, F: InfoFunction> Answers<'a, F> {
    /// Keeps `call`, which gets the key and the last three arguments of the function.
    ///
    /// # Safety
    ///
    /// Given any key and a buffer of the size that it is told, `call` touches no other memory of
    /// the program's. Each key of `F` has the type that it is described with.
    pub unsafe fn new(
        call: impl Fn(u32, usize, *mut c_void, *mut usize) -> Result<cl_int, MissingFunction> + 'a,
    ) -> Self {
        Self(Box::new(call), PhantomData)
    }
}

impl<F: InfoFunction> Source for Answers<'_, F> {
    fn family() -> &'static Family {
        F::keys()
    }

    fn ask(&self, key: u32, buffer: &mut [u8], size: &mut usize) -> Result<(), ReadError> {
        ask(buffer, size, |room, to, written| (self.0)(key, room, to, written))
    }

    fn owner(&self) -> Owner<'_> {
        Owner::Nothing
    }
}

impl<F: InfoFunction> Object for Answers<'_, F> {}

object!(@methods Answers<'_, F> where F: InfoFunction);

impl<F: InfoFunction> fmt::Debug for Answers<'_, F> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Answers").field(&F::keys().function()).finish()
    }
}
