//! What the suites share: a mock driver, and the real one that is under test.

mod driver;
pub mod mock;
pub mod random_program;

use std::env;
use std::ffi::{CStr, c_void};
use std::path::PathBuf;

use cl_safe::raw::{Core, Library};
use cl_safe::{Device, Platform, Result};

pub use driver::Driver;

/// The real device under test. `CL_TEST_DRIVER` names the [`Driver`] that it must have, in any case,
/// so that one which fails to load cannot be replaced by another unnoticed.
///
/// Start child processes first: NVIDIA's loader cuts `OCL_ICD_FILENAMES` short in this process's
/// environment, so later children see only the first driver.
pub fn device() -> Device {
    let device = Device::best().expect("these tests need a real OpenCL driver");
    if let Ok(expected) = env::var("CL_TEST_DRIVER") {
        let found = format!("{:?}", Driver::of(&device));
        assert!(found.eq_ignore_ascii_case(&expected), "the driver is {found}, not {expected}");
    }
    device
}

/// The functions of the real driver.
pub fn real_functions() -> &'static Core {
    Library::system().expect("these tests need a real OpenCL driver").core()
}

/// The real [`device`], whose driver has these `replacements` for some of its functions.
///
/// # Safety
///
/// Each replacement has the signature and the meaning of its name.
pub unsafe fn device_with(replacements: &[(&CStr, *const c_void)]) -> Result<Device> {
    let real = device();
    let resolve = |name: &CStr| match replacements.iter().find(|(replaced, _)| *replaced == name) {
        Some((_, replacement)) => *replacement,
        None => real_functions().address(&name.to_string_lossy()).unwrap_or(std::ptr::null()),
    };
    // SAFETY: each function is the driver's own, or one that the caller vouches for.
    let platforms = Platform::all_in(unsafe { Library::from_fn(resolve) })?;
    let mut devices = platforms[real.platform().index()].devices()?.into_iter();
    Ok(devices.find(|device| device.as_raw() == real.as_raw()).expect("it is the same driver"))
}

/// Whether `CL_TEST_SAMPLE` asks for a sample of the types and seeds, which saves most of the builds.
pub fn is_sample() -> bool {
    env::var_os("CL_TEST_SAMPLE").is_some()
}

/// The mock as a shared library, for `OPENCL_LIBRARY`. Cargo builds it beside each test.
pub fn mock_library() -> PathBuf {
    let name = format!("{}cl_tests{}", env::consts::DLL_PREFIX, env::consts::DLL_SUFFIX);
    env::current_exe().expect("a test knows its own path").with_file_name(name)
}

/// Compiles and runs the samples in the README and `docs`. Those of the guide are doctests of `cl-safe`.
#[cfg(doctest)]
#[doc = include_str!("../../README.md")]
#[doc = include_str!("../../docs/migrating.md")]
#[doc = include_str!("../../docs/throughput.md")]
mod manual {}
