//! Finds and loads OpenCL.

use std::error::Error as _;
use std::ffi::{CStr, c_void};
use std::mem::ManuallyDrop;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;
use std::{env, fmt, ptr};

use crate::exports::Exports;
use crate::{Core, Printable, Version, trace};

const VARIABLE: &str = "OPENCL_LIBRARY";

/// The library's names on this system, in the order they are tried, and what to install.
const SYSTEM: (&[&str], &str) = if cfg!(windows) {
    (&["OpenCL.dll"], "Install the driver of your GPU or CPU; OpenCL comes with it")
} else if cfg!(target_vendor = "apple") {
    (
        &["/System/Library/Frameworks/OpenCL.framework/OpenCL", "libOpenCL.dylib"],
        "OpenCL is part of macOS; without it, install Homebrew's opencl-icd-loader and pocl",
    )
} else if cfg!(target_os = "android") {
    (
        if cfg!(target_pointer_width = "64") {
            &[
                "libOpenCL.so",
                "libOpenCL-pixel.so",
                "/vendor/lib64/libOpenCL.so",
                "/vendor/lib64/egl/libGLES_mali.so",
                "/vendor/lib64/libPVROCL.so",
            ]
        } else {
            &[
                "libOpenCL.so",
                "libOpenCL-pixel.so",
                "/vendor/lib/libOpenCL.so",
                "/vendor/lib/egl/libGLES_mali.so",
                "/vendor/lib/libPVROCL.so",
            ]
        },
        "OpenCL comes from the device's maker; list libOpenCL.so under <uses-native-library>",
    )
} else {
    (
        // Only development packages ship the name without a number.
        &["libOpenCL.so.1", "libOpenCL.so"],
        "Install an OpenCL loader and a driver; on Debian or Ubuntu, \
         `apt install ocl-icd-libopencl1 pocl-opencl-icd` gives one for the CPU",
    )
};

/// OpenCL, or a library on top of it, could not be loaded.
#[derive(Clone, Debug)]
pub struct LoadError {
    causes: Vec<String>,
    absent: bool,
    /// The name of the library, unless it is OpenCL.
    library: Option<&'static str>,
}

impl fmt::Display for LoadError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let causes = self.causes.join("; ");
        write!(
            f,
            "{} could not be loaded ({})",
            self.library.unwrap_or("OpenCL"),
            Printable(&causes)
        )?;
        match self.library {
            Some(_) => Ok(()),
            None => write!(f, ". {}, or set {VARIABLE} to the path of an OpenCL library", SYSTEM.1),
        }
    }
}

impl std::error::Error for LoadError {}

impl LoadError {
    /// Whether the system simply lacks the library, as opposed to a library that was named and failed.
    pub fn is_absent(&self) -> bool {
        self.absent
    }
}

/// A loaded OpenCL library. It is never unloaded, because drivers crash when they are.
#[derive(Debug)]
pub struct Library {
    core: Core,
    path: Option<PathBuf>,
}

impl Library {
    /// The library that `OPENCL_LIBRARY` names, or else the system's. It is looked for once.
    pub fn system() -> Result<&'static Self, LoadError> {
        static LIBRARY: OnceLock<Result<&Library, LoadError>> = OnceLock::new();
        // SAFETY: what the system or the user installs as OpenCL is trusted as a linker trusts it.
        let open = |path: &Path| unsafe { Self::open(path) };
        let find = || {
            if let Some(path) = env::var_os(VARIABLE).filter(|path| !path.is_empty()) {
                return open(path.as_ref());
            }
            let mut causes = Vec::new();
            for name in SYSTEM.0 {
                match open(name.as_ref()) {
                    Ok(library) => return Ok(library),
                    Err(error) => causes.extend(error.causes),
                }
            }
            Err(LoadError { causes, absent: true, library: None })
        };
        LIBRARY.get_or_init(find).clone()
    }

    /// Loads the library at `path`.
    ///
    /// # Safety
    ///
    /// Loading runs the library's code. What it exports under OpenCL's names must be OpenCL.
    pub unsafe fn open(path: impl AsRef<Path>) -> Result<&'static Self, LoadError> {
        let path = path.as_ref();
        let failed = |cause| LoadError { causes: vec![cause], absent: false, library: None };
        // SAFETY: the library's initialisers are safe to run.
        let library = unsafe { open_file(path) }.map_err(failed)?;
        // SAFETY: what the library exports under OpenCL's names is OpenCL.
        let exports = unsafe { Exports::keep(library) };
        // SAFETY: `find` returns null or OpenCL's function, and the library is never unloaded.
        let mut core = unsafe { Core::from_fn(|name| exports.find(name)) };
        core.table.exports = Some(exports);
        match core.address("clGetPlatformIDs") {
            Some(_) => Ok(Self::keep(core, Some(path.to_owned()))),
            None => Err(failed(format!(
                "{}: not an OpenCL library: it has no clGetPlatformIDs",
                path.display()
            ))),
        }
    }

    /// Takes each core function from `resolve` instead of from a file.
    ///
    /// # Safety
    ///
    /// `resolve` returns null, or a function that behaves as OpenCL specifies for that name and
    /// stays callable, from any thread, until the process ends.
    pub unsafe fn from_fn(resolve: impl FnMut(&CStr) -> *const c_void) -> &'static Self {
        // SAFETY: `resolve` returns null or the named function, which stays callable.
        Self::keep(unsafe { Core::from_fn(resolve) }, None)
    }

    fn keep(core: Core, path: Option<PathBuf>) -> &'static Self {
        trace::follow_environment();
        Box::leak(Box::new(Self { core, path }))
    }

    /// Every core function that the library exports; see [`Core::up_to`] before calling new ones.
    pub fn core(&self) -> &Core {
        &self.core
    }

    /// The name or path that the library was loaded by, unless it came from a closure.
    pub fn path(&self) -> Option<&Path> {
        self.path.as_deref()
    }
}

/// Loads the first of `files` that has any function of a table, which `fill` makes by looking
/// them up. The file is never unloaded. `name` is what errors call the library.
///
/// # Safety
///
/// Loading runs the code of each file that is tried.
pub unsafe fn load_library<T>(
    name: &'static str,
    files: &[impl AsRef<Path>],
    fill: impl Fn(&mut dyn FnMut(&CStr) -> *const c_void) -> T,
) -> Result<T, LoadError> {
    trace::follow_environment();
    let mut error = LoadError { causes: Vec::new(), absent: true, library: Some(name) };
    for path in files.iter().map(AsRef::as_ref) {
        // SAFETY: each file's initialisers are safe to run.
        let library = match unsafe { open_file(path) } {
            Ok(library) => ManuallyDrop::new(library),
            Err(cause) => {
                error.causes.push(cause);
                continue;
            }
        };
        let mut any_resolved = false;
        let table = fill(&mut |symbol| {
            // SAFETY: the symbol is only read as an address.
            let address = unsafe { library.get::<*const c_void>(symbol) };
            any_resolved |= address.is_ok();
            address.map_or(ptr::null(), |address| *address)
        });
        if any_resolved {
            return Ok(table);
        }
        error.absent = false;
        error.causes.push(format!("{}: it has none of the functions", path.display()));
    }
    Err(error)
}

/// The error starts with the path.
///
/// # Safety
///
/// Loading runs the library's code.
unsafe fn open_file(path: &Path) -> Result<libloading::Library, String> {
    // SAFETY: the library's initialisers are safe to run.
    unsafe { libloading::Library::new(path) }.map_err(|error| {
        let (name, cause) =
            (format!("{}: ", path.display()), error.source().unwrap_or(&error).to_string());
        format!("{name}{}", cause.strip_prefix(&name).unwrap_or(&cause))
    })
}

impl Core {
    /// The table for a platform of this version.
    ///
    /// A loader exports every function that it knows, and jumps through a null pointer when the
    /// driver behind it is older. In the copy, newer functions are missing instead.
    pub fn up_to(&self, version: Version) -> Self {
        Self { table: self.table.up_to(version) }
    }

    /// The table for a driver that is not thread-safe: each call runs [`one_at_a_time`](crate::one_at_a_time).
    pub fn serialised(mut self) -> Self {
        self.table.serial = true;
        self
    }

    /// The address of the function with this C name, to hand to other code.
    pub fn address(&self, name: &str) -> Option<*const c_void> {
        self.table.address(name)
    }
}
