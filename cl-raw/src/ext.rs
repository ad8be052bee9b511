//! A table of functions for each extension, loaded for one platform.
//!
//! ```
//! use cl_raw::ext::{ExtensionTable, KhrSemaphore, Unavailable};
//! use cl_raw::{Capabilities, Core, cl_platform_id};
//!
//! /// # Safety
//! ///
//! /// `platform` belongs to `core`.
//! unsafe fn semaphores(core: &Core, platform: cl_platform_id) -> Result<KhrSemaphore, Unavailable> {
//!     // SAFETY: `platform` belongs to `core`, and the capabilities are its own.
//!     unsafe {
//!         let advertised = Capabilities::of_platform(core, platform).unwrap_or_default();
//!         KhrSemaphore::load(&core.up_to(advertised.version()), platform, &advertised)
//!     }
//! }
//! ```

use std::ffi::{CStr, c_void};
use std::{fmt, ptr};

pub use crate::generated::extension_tables::*;
use crate::generated::extensions::EXTENSIONS;
use crate::{Capabilities, Core, Version, cl_platform_id};

/// An extension that the headers declare.
#[derive(Debug)]
pub struct Extension {
    pub(crate) name: &'static str,
    pub(crate) revision: Option<Version>,
    /// The oldest and newest revision with these signatures, if the extension is provisional.
    pub(crate) provisional: Option<(Version, Version)>,
    /// Whether drivers list this name.
    is_advertised: bool,
}

impl Extension {
    /// Describes an extension, for [generated crates](crate::vendor).
    pub const fn new(name: &'static str, revision: Option<Version>) -> Self {
        Self { name, revision, provisional: None, is_advertised: true }
    }

    /// Makes it provisional: its table loads only for revisions from `oldest` to `newest`.
    pub const fn provisional(self, oldest: Version, newest: Version) -> Self {
        Self { provisional: Some((oldest, newest)), ..self }
    }

    /// Makes it a group of functions whose name no driver lists. Its table loads for any driver
    /// that has one of them.
    pub const fn unadvertised(self) -> Self {
        Self { is_advertised: false, ..self }
    }

    /// Every extension, in the order of their names.
    pub fn all() -> &'static [Self] {
        EXTENSIONS
    }

    /// The name that drivers advertise.
    pub fn name(&self) -> &'static str {
        self.name
    }

    /// The revision that the headers describe, if they say.
    pub fn revision(&self) -> Option<Version> {
        self.revision
    }

    /// Whether Khronos may still change it.
    pub fn is_provisional(&self) -> bool {
        self.provisional.is_some()
    }

    fn check(&self, advertised: &Capabilities) -> Result<(), Unavailable> {
        let (extension, found) = (self.name, advertised.revision(self.name));
        match self.provisional {
            _ if !self.is_advertised => Ok(()),
            _ if !advertised.has_extension(extension) => {
                Err(Unavailable::NotAdvertised { extension })
            }
            Some((oldest, newest)) if !found.is_some_and(|at| (oldest..=newest).contains(&at)) => {
                Err(Unavailable::OtherRevision { extension, found, oldest, newest })
            }
            _ => Ok(()),
        }
    }
}

/// Why an extension's table was not handed out.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
#[expect(missing_docs, reason = "the fields are named for what they hold")]
pub enum Unavailable {
    /// The driver does not list the extension.
    #[non_exhaustive]
    NotAdvertised { extension: &'static str },
    /// The driver lists it, but has none of its functions.
    #[non_exhaustive]
    NoFunctions { extension: &'static str },
    /// It is provisional, and the driver's revision has other signatures than the bindings.
    #[non_exhaustive]
    OtherRevision {
        extension: &'static str,
        found: Option<Version>,
        oldest: Version,
        newest: Version,
    },
}

impl fmt::Display for Unavailable {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::NotAdvertised { extension } => write!(f, "{extension} is not advertised"),
            Self::NoFunctions { extension } => {
                write!(f, "{extension} is advertised, but the driver has none of its functions")
            }
            Self::OtherRevision { extension, found, oldest, newest } => write!(
                f,
                "{extension} is provisional, and the driver's revision ({}) is not among those \
                 that these bindings can call ({oldest} to {newest})",
                found.map_or("not given".to_owned(), |found| found.to_string())
            ),
        }
    }
}

impl std::error::Error for Unavailable {}

/// The functions of one extension.
pub trait ExtensionTable: Sized {
    /// The extension that they belong to.
    fn extension() -> &'static Extension;

    /// Takes each function from `resolve`, with no check: for the loader's own extensions.
    ///
    /// # Safety
    ///
    /// `resolve` returns null, or the function of that name, with the signature that it has here,
    /// which stays callable until the process ends.
    unsafe fn from_fn(resolve: impl FnMut(&CStr) -> *const c_void) -> Self;

    /// Loads the table if the extension is advertised, at a revision with these signatures, and
    /// its functions resolve. One that a later revision added may still be missing.
    ///
    /// # Safety
    ///
    /// `platform` belongs to `core`, which has been [cut](Core::up_to) to its version, and
    /// `advertised` are the capabilities of that platform or of one of its devices.
    unsafe fn load(
        core: &Core,
        platform: cl_platform_id,
        advertised: &Capabilities,
    ) -> Result<Self, Unavailable> {
        Self::extension().check(advertised)?;
        let mut any_resolved = false;
        // SAFETY: `platform` belongs to `core`. Its driver advertises the extension at a
        // revision with these signatures, and is never unloaded.
        let table = unsafe {
            Self::from_fn(|name| {
                let asked = core
                    .clGetExtensionFunctionAddressForPlatform(platform, name.as_ptr())
                    .or_else(|_| core.clGetExtensionFunctionAddress(name.as_ptr()));
                // Loaders and drivers do not answer for some functions that the library exports,
                // such as those of GL sharing.
                let address =
                    match (asked.ok().filter(|address| !address.is_null()), core.table.exports) {
                        (Some(address), _) => address.cast_const(),
                        (None, exports) => {
                            exports.map_or(ptr::null(), |exports| exports.find(name))
                        }
                    };
                any_resolved |= !address.is_null();
                address
            })
        };
        let extension = Self::extension().name;
        match (any_resolved, Self::extension().is_advertised) {
            (true, _) => Ok(table),
            (false, true) => Err(Unavailable::NoFunctions { extension }),
            (false, false) => Err(Unavailable::NotAdvertised { extension }),
        }
    }
}
