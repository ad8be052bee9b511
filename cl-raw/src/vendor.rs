//! What the crates that `cl-gen crate` writes are built from. A program has no need of this module.
//!
//! A generated crate describes its vendor's header with the same types as this crate describes
//! Khronos' headers, so its calls are checked and traced in the same way.
//!
//! | To describe | It uses |
//! |---|---|
//! | a function | [`Function`], with a [`Role`] for each parameter |
//! | the functions of an extension or a library | a [`Table`], filled by [`ExtensionTable::load`](crate::ext::ExtensionTable::load) or [`load_library`] |
//! | an enum or a bit-field | [`Names`](crate::info::Names), and [`open_enum`] or [`open_flags`] |
//! | a struct | a [`Record`](crate::info::Record) of [`Field`]s |
//! | info keys | a [`Family`](crate::info::Family), and [`with_keys`] to name them in traces |
//!
//! A crate that one release of `cl-gen` has written keeps compiling, so this module only grows.

#[doc(inline)]
pub use crate::{__open_enum as open_enum, __open_flags as open_flags};
// The descriptions of Khronos' structs and enums, under their C names.
#[doc(hidden)]
pub use crate::generated::{layouts, names};
pub use crate::info::answer::field;
pub use crate::info::text::trimmed;
pub use crate::info::ty::Field;
pub use crate::library::load_library;
pub use crate::signature::{Function, Length, Role, Word};
pub use crate::table::Table;
pub use crate::trace::keys::with_keys;
