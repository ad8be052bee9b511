//! A driver that says what a test tells it to, faults included, and checks how it is used.
//!
//! An [`Object`] scripts a platform or a device. Each platform has a [`Driver`], which counts
//! references, notes what breaks OpenCL's rules, and plays [`Faults`]. Commands run as late as
//! OpenCL allows. To add a function, add a line to a table in `calls`.

mod answer;
mod bytes;
mod call;
mod calls;
mod driver;
mod entry;
mod ledger;
mod scenario;
mod schedule;
mod script;

use std::cell::RefCell;

use cl_safe::raw::Library;
use cl_safe::{Platform, Queue, Result};

pub use answer::{Answer, Quirk};
pub use calls::context::{context_properties, send_message};
pub use calls::image::VENDOR_FORMAT;
pub use calls::program::spirv;
pub use driver::{AUDIT_KEY, Driver, Faults, Traffic};
pub use script::{Allocation, Object};

thread_local! {
    /// What `clGetPlatformIDs` lists. Every other call finds its script through its handle.
    static PLATFORMS: RefCell<Option<Vec<&'static Object>>> = const { RefCell::new(None) };
}

/// The platforms of a new mock library.
pub fn platforms(scripts: impl IntoIterator<Item = &'static Object>) -> Result<Vec<Platform>> {
    platforms_without(&[], scripts)
}

/// The platforms of a new mock library that does not export these `symbols`.
pub fn platforms_without(
    symbols: &[&str],
    scripts: impl IntoIterator<Item = &'static Object>,
) -> Result<Vec<Platform>> {
    PLATFORMS.set(Some(scripts.into_iter().collect()));
    let resolve = |name: &std::ffi::CStr| match &*name.to_string_lossy() {
        name if symbols.contains(&name) => std::ptr::null(),
        name => calls::resolve(name),
    };
    // SAFETY: each function that the mock exports has the signature of its name.
    Platform::all_in(unsafe { Library::from_fn(resolve) })
}

/// Runs `test` on a [card](Object::card), then [asserts](Driver::assert_clean) that all is well.
#[track_caller]
pub fn run(test: impl FnOnce(&Queue, &'static Driver) -> Result<()>) {
    run_on(Object::card("Card").on_platform(), test);
}

/// Like [`run`], with a queue on the first device, in a context of all that `platform` has.
#[track_caller]
pub fn run_on(platform: Object, test: impl FnOnce(&Queue, &'static Driver) -> Result<()>) {
    let driver = platform.driver();
    let run = || {
        let devices = platforms([platform.leak()])?[0].devices()?;
        test(&cl_safe::Context::new(&devices)?.queue(&devices[0])?, driver)
    };
    run().unwrap();
    driver.assert_clean();
}
