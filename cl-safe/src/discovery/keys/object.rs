//! The traits for objects that have keys, and the one routine that reads a key.

use cl_raw::info::{Answer, Ask, Family, ReadError, Value, read_bytes};

use crate::discovery::context::Context;
use crate::discovery::platform::Platform;
use crate::foundation::error::{ErrorKind, Result};

/// An OpenCL object that has keys, which a `clGet*Info` function reads.
pub trait Object: Source {}

/// One key of the object `O`. [`Info`](crate::Info) implements it.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a key of `{O}`",
    label = "a key of another object"
)]
pub trait Key<O: Object> {
    /// The type of the answer.
    type Value;
    /// The number that OpenCL knows the key by.
    const NUMBER: u32;

    /// Reads this key from `object`.
    ///
    /// # Errors
    ///
    /// Returns [`Query`](ErrorKind::Query) if the driver lacks the key, or its answer does not fit
    /// the key's type.
    fn read(object: &O) -> Result<Self::Value>;
}

/// What the query routine needs from an object. Other crates cannot name this trait, which seals
/// [`Object`].
pub trait Source {
    fn family() -> &'static Family;

    /// Calls the object's `clGet*Info` function. No key may make the driver touch memory outside
    /// `buffer`.
    fn ask(&self, key: u32, buffer: &mut [u8], size: &mut usize) -> Result<(), ReadError>;

    fn owner(&self) -> Owner<'_>;
}

/// The platform or context that an object belongs to. Handles that its keys return belong to the
/// same one.
#[derive(Clone, Copy)]
pub enum Owner<'a> {
    /// None of the object's keys returns a handle.
    Nothing,
    Platform(&'a Platform),
    Context(&'a Context),
}

impl<'a> Owner<'a> {
    pub(crate) fn platform(self) -> Option<&'a Platform> {
        match self {
            Self::Platform(platform) => Some(platform),
            _ => self.context().map(Context::platform),
        }
    }

    pub(crate) fn context(self) -> Option<&'a Context> {
        match self {
            Self::Nothing | Self::Platform(_) => None,
            Self::Context(context) => Some(context),
        }
    }
}

/// Reads the key with the number `key` as plain data. Use it to implement [`Key`] by hand.
///
/// # Errors
///
/// Returns [`Query`](ErrorKind::Query) if the driver lacks the key, or its answer is not a `T`.
#[inline]
pub fn read<T: Answer>(object: &impl Object, key: u32) -> Result<T> {
    named(object, key, T::read(asking(object, key)))
}

#[inline]
pub(crate) fn asking(object: &impl Object, key: u32) -> impl Ask {
    #[inline(always)]
    move |buffer: &mut [u8], size: &mut usize| object.ask(key, buffer, size)
}

/// Writes `answer` to `buffer` and `size` as a driver would, for a [`Source`] that needs no driver.
#[inline]
pub(crate) fn reply(answer: &[u8], buffer: &mut [u8], size: &mut usize) -> Result<(), ReadError> {
    *size = answer.len();
    if let Some(buffer) = buffer.get_mut(..answer.len()) {
        buffer.copy_from_slice(answer);
    }
    Ok(())
}

/// Adds the function's and the key's names to an error.
#[inline]
pub(crate) fn named<O: Object, T>(_: &O, key: u32, answer: Result<T, ReadError>) -> Result<T> {
    #[cold]
    fn error(family: &Family, number: u32, cause: ReadError) -> crate::foundation::error::Error {
        // Of a key's several names, the last requires the least of a driver.
        let key = family.keys().iter().rfind(|key| key.value() == number);
        ErrorKind::Query { function: family.function(), number, key, cause }.into()
    }
    answer.map_err(|cause| error(O::family(), key, cause))
}

pub(crate) fn get_raw<O: Object>(object: &O, key: u32) -> Result<Vec<u8>> {
    let ty = O::family().key(key).map(|known| known.ty());
    named(object, key, read_bytes(asking(object, key), ty))
}

pub(crate) fn get_value<O: Object>(object: &O, key: u32) -> Result<Value> {
    let ty = O::family().key(key).map_or(&cl_raw::info::Type::Unknown(""), |known| known.ty());
    // SAFETY: the type is the one that the specification gives this key of this object.
    named(object, key, unsafe { Value::read(asking(object, key), ty) })
}

/// Implements [`Source`] from a family, a table, the call up to its key, and an [`Owner`].
macro_rules! source {
    ($object:ty, $family:ident, |$this:ident| $table:expr, $function:ident($($argument:expr),*), $owner:expr) => {
        impl $crate::discovery::keys::object::Source for $object {
            #[inline]
            fn family() -> &'static cl_raw::info::Family {
                &cl_raw::info::families::$family
            }

            #[inline(always)]
            fn ask(&self, key: u32, buffer: &mut [u8], size: &mut usize) -> Result<(), cl_raw::info::ReadError> {
                let $this = self;
                // SAFETY: an object keeps its handles alive, and `ask` gives a buffer of the size
                // that it says.
                cl_raw::info::ask(buffer, size, #[inline(always)] |n, to, got| unsafe {
                    $table.$function($($argument,)* key, n, to, got)
                })
            }

            #[inline]
            fn owner(&self) -> $crate::discovery::keys::object::Owner<'_> {
                #[allow(unused_variables)]
                let $this = self;
                $owner
            }
        }

        impl $crate::discovery::keys::object::Object for $object {}
    };
}

/// Implements [`Object`] for a generated view, which holds a
/// [`Question`](crate::foundation::arguments::Question).
macro_rules! view {
    ($view:ident, $family:ident) => {
        $crate::discovery::keys::object::object!(
            $view<'_>,
            $family,
            |view| view,
            call(),
            $crate::discovery::keys::object::Owner::Nothing
        );

        impl $view<'_> {
            /// # Safety
            ///
            /// `to` has room for `n` bytes.
            #[inline]
            unsafe fn call(
                &self,
                key: u32,
                n: usize,
                to: *mut std::ffi::c_void,
                got: *mut usize,
            ) -> Result<cl_raw::cl_int, cl_raw::MissingFunction> {
                (self.0)(key, n, to, got)
            }
        }

        impl std::fmt::Debug for $view<'_> {
            #[inline]
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                f.debug_struct(stringify!($view)).finish_non_exhaustive()
            }
        }
    };
}

/// Adds the methods that every [`Object`] has. Given the arguments of [`source`], it implements
/// [`Source`] too.
macro_rules! object {
    (@methods $object:ty $(where $parameter:ident: $bound:path)?) => {
        impl<$($parameter: $bound)?> $object {
            /// Reads a key from [`info`](crate::info), or a key of your own.
            ///
            /// # Errors
            ///
            /// Returns [`Query`](crate::ErrorKind::Query) if the driver lacks the key, or its
            /// answer does not fit the key's type.
            #[inline]
            pub fn get<K: $crate::discovery::keys::object::Key<Self>>(&self, _key: K) -> $crate::foundation::error::Result<K::Value> {
                K::read(self)
            }

            /// Reads any key as bytes, whether or not the OpenCL headers define it.
            ///
            /// # Errors
            ///
            /// Returns [`Query`](crate::ErrorKind::Query) if the driver lacks the key, or its
            /// answer is too large.
            #[inline]
            pub fn get_raw(&self, key: u32) -> $crate::foundation::error::Result<Vec<u8>> {
                $crate::discovery::keys::object::get_raw(self, key)
            }

            /// Reads a key that is chosen at run time, and decodes the answer by the key's type.
            ///
            /// # Errors
            ///
            /// Returns [`Query`](crate::ErrorKind::Query) if the driver lacks the key, or its
            /// answer does not fit the key's type.
            #[inline]
            pub fn get_value(&self, key: u32) -> $crate::foundation::error::Result<cl_raw::info::Value> {
                $crate::discovery::keys::object::get_value(self, key)
            }

            /// Fills a struct that derives [`Query`](macro@crate::Query).
            ///
            /// # Errors
            ///
            /// Returns the error of the first key that cannot be read. A field that is an `Option`
            /// is `None` instead if the driver lacks its key.
            pub fn query<Q: $crate::discovery::keys::query::Query<Self>>(&self) -> $crate::foundation::error::Result<Q> {
                Q::query(self)
            }
        }
    };
    ($object:ty, $($source:tt)+) => {
        $crate::discovery::keys::object::source!($object, $($source)+);
        $crate::discovery::keys::object::object!(@methods $object);
    };
    ($object:ty) => {
        impl $crate::discovery::keys::object::Object for $object {}
        $crate::discovery::keys::object::object!(@methods $object);
    };
}

pub(crate) use {object, source, view};
