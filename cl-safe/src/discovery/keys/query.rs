//! The traits behind `derive(Query)`.

use super::object::Object;
use crate::foundation::error::Result;

/// A struct that can be filled from the keys of an `O`. [Derive](macro@crate::Query) it.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be queried from `{O}`",
    note = "put `#[derive(Query)]` on it, with the object in `#[query(…)]`"
)]
pub trait Query<O: Object>: Sized {
    /// Reads the key of each field from `object`.
    ///
    /// # Errors
    ///
    /// Returns the error of the first key that cannot be read. A field that is an `Option` is
    /// `None` instead if the driver lacks its key.
    fn query(object: &O) -> Result<Self>;
}

/// The type of a field whose key's answer is a `V`.
#[diagnostic::on_unimplemented(
    message = "this key's answer is a `{V}`, not a `{Self}`",
    label = "expected `{V}` or `Option<{V}>`"
)]
pub trait Field<V>: Sized {
    /// Converts a key's answer to the field's value.
    ///
    /// # Errors
    ///
    /// Returns the answer's error, unless the field can stand for it with `None`.
    fn from_answer(answer: Result<V>) -> Result<Self>;
}

#[diagnostic::do_not_recommend]
impl<V> Field<V> for V {
    fn from_answer(answer: Result<V>) -> Result<V> {
        answer
    }
}

#[diagnostic::do_not_recommend]
impl<V> Field<V> for Option<V> {
    fn from_answer(answer: Result<V>) -> Result<Self> {
        match answer {
            Err(error) if error.is_unsupported() => Ok(None),
            answer => answer.map(Some),
        }
    }
}
