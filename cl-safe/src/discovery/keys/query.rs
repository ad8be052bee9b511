//! The traits behind `derive(Query)`.

use super::object::Object;
use crate::foundation::error::Result;

/// A struct that can be filled from the keys of an `O`. [Derive](macro@crate::Query) it.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be queried from `{O}`",
    note = "put `#[derive(Query)]` on it, with the object in `#[query(…)]`"
)]
pub trait Query<O: Object>: Sized {
    /// Asks `object` for each field.
    fn query(object: &O) -> Result<Self>;
}

/// The type of a field whose key's answer is a `V`.
#[diagnostic::on_unimplemented(
    message = "this key's answer is a `{V}`, not a `{Self}`",
    label = "expected `{V}` or `Option<{V}>`"
)]
pub trait Field<V>: Sized {
    /// The field's value, or the error that stops the query.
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
