//! Functions that a driver may lack.

use std::ptr::null_mut;

use cl_raw::ext::{KhrCommandBuffer, KhrSemaphore, Unavailable};
use cl_raw::{CL_PLATFORM_VERSION, Version};
use cl_safe::{Device, DeviceType, ErrorKind, Result};
use cl_tests::mock::{self, Object};

fn device(extension: &str, revision: Version, function: &'static str) -> Device {
    let device = Object::device("Mock", DeviceType::GPU).with_extension(extension, revision);
    let platform = Object::platform("Mock").with_function(function).with_device(device);
    mock::platforms([platform.leak()]).unwrap()[0].devices().unwrap().remove(0)
}

fn cause<T: std::fmt::Debug>(result: Result<T>) -> Unavailable {
    match result.unwrap_err().kind() {
        ErrorKind::MissingExtension { cause, .. } => cause.clone(),
        other => panic!("{other}"),
    }
}

#[test]
fn an_extension_needs_to_be_advertised_and_to_resolve() {
    let load = |extension, function| {
        device(extension, Version::new(1, 0, 0), function).extension::<KhrSemaphore>()
    };
    assert!(matches!(
        cause(load("cl_khr_other", "clRetainSemaphoreKHR")),
        Unavailable::NotAdvertised { .. }
    ));
    assert!(matches!(cause(load("cl_khr_semaphore", "clOther")), Unavailable::NoFunctions { .. }));

    let table = load("cl_khr_semaphore", "clRetainSemaphoreKHR").unwrap();
    // SAFETY: the mock's function ignores its argument.
    let (present, absent) = unsafe {
        (table.clRetainSemaphoreKHR(null_mut()), table.clReleaseSemaphoreKHR(null_mut()))
    };
    assert_eq!(present.unwrap(), cl_raw::CL_SUCCESS);
    assert_eq!(
        absent.unwrap_err().to_string(),
        "clReleaseSemaphoreKHR is not available: it needs cl_khr_semaphore"
    );
}

#[test]
fn a_provisional_extension_loads_only_at_revisions_with_the_same_signatures() {
    let load = |minor, patch| {
        device("cl_khr_command_buffer", Version::new(0, minor, patch), "clRetainCommandBufferKHR")
            .extension::<KhrCommandBuffer>()
    };
    assert!(load(9, 5).is_ok() && load(9, 8).is_ok());
    for refused in [load(9, 4), load(9, 9), load(10, 0)] {
        assert!(matches!(cause(refused), Unavailable::OtherRevision { .. }));
    }
}

#[test]
fn a_function_that_the_loader_exports_is_missing_on_an_older_platform() {
    let unload = |version| {
        let platforms =
            mock::platforms([Object::platform("Mock").with(CL_PLATFORM_VERSION, version).leak()])
                .unwrap();
        // SAFETY: the platform is live.
        unsafe { platforms[0].core().clUnloadPlatformCompiler(platforms[0].as_raw()) }
    };
    assert_eq!(unload("OpenCL 1.2").unwrap(), cl_raw::CL_SUCCESS);
    assert_eq!(
        unload("OpenCL 1.1").unwrap_err().to_string(),
        "clUnloadPlatformCompiler is not available: it needs OpenCL 1.2"
    );
}
