//! Looks functions up in a loaded OpenCL library.

use std::ffi::{CStr, c_char, c_void};
use std::ptr;

type LoadPointer = unsafe extern "C" fn(*const c_char) -> *const c_void;

/// A library that is never unloaded.
pub(crate) struct Exports {
    library: libloading::Library,
    /// The library of Google's Pixel phones exports only this way to ask for OpenCL's functions.
    load_pointer: Option<LoadPointer>,
}

impl Exports {
    /// # Safety
    ///
    /// What `library` exports under the names of OpenCL and of the Pixel's library are those functions.
    pub(crate) unsafe fn keep(library: libloading::Library) -> &'static Self {
        // SAFETY: both symbols are the Pixel's functions, and the library is never unloaded.
        let load_pointer = unsafe {
            let load_pointer =
                library.get::<LoadPointer>(c"loadOpenCLPointer").ok().map(|symbol| *symbol);
            if let (Some(_), Ok(enable)) =
                (load_pointer, library.get::<unsafe extern "C" fn()>(c"enableOpenCL"))
            {
                enable();
            }
            load_pointer
        };
        Box::leak(Box::new(Self { library, load_pointer }))
    }

    /// The address of the function of this name, or null.
    pub(crate) fn find(&self, name: &CStr) -> *const c_void {
        // SAFETY: a symbol is read as an address, and `load_pointer` takes any C string.
        unsafe {
            match self.load_pointer {
                Some(load_pointer) => load_pointer(name.as_ptr()),
                None => self.library.get::<*const c_void>(name).map_or(ptr::null(), |at| *at),
            }
        }
    }
}
