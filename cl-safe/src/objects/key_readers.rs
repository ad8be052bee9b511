//! Readers for the keys that are more than plain data. The generated tables name them.

use std::ffi::c_void;

use cl_raw::info::{read_document, read_text_pointers};

use crate::discovery::context::Context;
use crate::discovery::device::Device;
use crate::discovery::keys::object::{Object, Owner, asking, named, read};
use crate::discovery::platform::Platform;
use crate::foundation::call::non_null;
use crate::foundation::error::{ErrorKind, Result};
use crate::foundation::handle::Ownership::Borrowed;
use crate::objects::memory::MemoryId;
use crate::objects::program::Program;
use crate::objects::queue::Queue;

/// An object that a query can return.
pub(crate) trait FromHandle: Sized {
    /// Wraps `raw`, or returns `None` if it cannot belong to `owner`.
    ///
    /// # Safety
    ///
    /// `raw` is a live handle of this kind, and belongs to `owner`.
    unsafe fn from_handle(owner: Owner, raw: *mut c_void) -> Result<Option<Self>>;
}

/// # Safety
///
/// The key's answer is a handle of `T`'s kind.
pub(crate) unsafe fn handle<O: Object, T: FromHandle>(object: &O, key: u32) -> Result<T> {
    // SAFETY: `object` has just returned the answer, which the caller vouches is a handle of `T`'s
    // kind.
    unsafe { adopt(object, read(object, key)?) }
}

/// # Safety
///
/// The key's answer is null or a handle of `T`'s kind.
pub(crate) unsafe fn nullable_handle<O: Object, T: FromHandle>(
    object: &O,
    key: u32,
) -> Result<Option<T>> {
    let raw: *mut c_void = read(object, key)?;
    // SAFETY: `object` has just returned `raw`, which the caller vouches is a handle of `T`'s kind.
    (!raw.is_null()).then(|| unsafe { adopt(object, raw) }).transpose()
}

/// # Safety
///
/// The key's answer is a list of handles of `T`'s kind.
pub(crate) unsafe fn handles<O: Object, T: FromHandle>(object: &O, key: u32) -> Result<Vec<T>> {
    // SAFETY: `object` has just returned the list, which the caller vouches holds handles of `T`'s
    // kind.
    read::<Vec<_>>(object, key)?.into_iter().map(|raw| unsafe { adopt(object, raw) }).collect()
}

/// # Safety
///
/// `raw` is null, or a handle of `T`'s kind that `object` has just returned.
unsafe fn adopt<O: Object, T: FromHandle>(object: &O, raw: *mut c_void) -> Result<T> {
    let function = O::family().function();
    // SAFETY: the caller vouches that `object` has returned `raw`, a handle of `T`'s kind. An
    // object keeps alive the handles that it refers to, and shares their owner.
    let adopted = unsafe { T::from_handle(object.owner(), non_null(function, raw)?)? };
    adopted.ok_or_else(|| {
        ErrorKind::BadAnswer { function, what: "a handle that is not the object's" }.into()
    })
}

/// # Safety
///
/// The key's answer is a list of pointers to strings that live as long as the object.
pub(crate) unsafe fn text_pointers(object: &impl Object, key: u32) -> Result<Vec<String>> {
    // SAFETY: the caller vouches that the answer points to strings that live as long as `object`.
    named(object, key, unsafe { read_text_pointers(asking(object, key)) })
}

pub(crate) fn document(object: &impl Object, key: u32) -> Result<String> {
    named(object, key, read_document(asking(object, key)))
}

pub(crate) fn binaries(program: &Program, key: u32) -> Result<Vec<Vec<u8>>> {
    named(program, key, program.read_binaries())
}

impl FromHandle for Platform {
    #[inline]
    unsafe fn from_handle(owner: Owner, raw: *mut c_void) -> Result<Option<Self>> {
        let all = owner.platform().map(|known| Self::all_in(known.library())).transpose()?;
        Ok(all.into_iter().flatten().find(|platform| platform.as_raw() == raw.cast()))
    }
}

impl FromHandle for Device {
    #[inline]
    unsafe fn from_handle(owner: Owner, raw: *mut c_void) -> Result<Option<Self>> {
        let in_context = owner.context().map_or(&[][..], Context::devices);
        if let Some(known) = in_context.iter().find(|device| device.as_raw() == raw.cast()) {
            return Ok(Some(known.clone()));
        }
        // SAFETY: the caller vouches that `raw` is a live device of the owner's platform.
        owner
            .platform()
            .map(|platform| unsafe { Self::from_raw(platform, raw.cast(), Borrowed) })
            .transpose()
    }
}

impl FromHandle for Context {
    unsafe fn from_handle(owner: Owner, raw: *mut c_void) -> Result<Option<Self>> {
        Ok(owner.context().filter(|context| context.as_raw() == raw.cast()).cloned())
    }
}

impl FromHandle for Queue {
    #[inline]
    unsafe fn from_handle(owner: Owner, raw: *mut c_void) -> Result<Option<Self>> {
        // SAFETY: the caller vouches that `raw` is a live queue of the owner's context.
        owner.context().map(|context| unsafe { Self::find(context, raw.cast()) }).transpose()
    }
}

impl FromHandle for Program {
    unsafe fn from_handle(owner: Owner, raw: *mut c_void) -> Result<Option<Self>> {
        // SAFETY: the caller vouches that `raw` is a live program of the owner's context.
        owner
            .context()
            .map(|context| unsafe { Self::from_raw(context, raw.cast(), Borrowed) })
            .transpose()
    }
}

impl FromHandle for MemoryId {
    unsafe fn from_handle(_: Owner, raw: *mut c_void) -> Result<Option<Self>> {
        Ok(Some(Self::of(raw.cast())))
    }
}
