//! Oddities that drivers' sources and their users' reports show, and no driver here does.

use std::process::Command;
use std::time::Duration;

use cl_safe::raw::*;
use cl_safe::*;
use cl_tests::mock::{self, Faults, Object};

use crate::support::{ADD, assert_fails};

#[test]
fn a_blocking_call_that_hides_its_failure_is_an_error_all_the_same() {
    mock::run(|queue, driver| {
        let (mut buffer, failing_devices) = (queue.upload(&[1u8])?, vec![queue.device().clone()]);
        driver.play(Faults { failing_devices, silent_blocking_calls: true, ..Faults::default() });
        assert_fails(queue.download(&buffer), "`read` failed");
        assert_fails(queue.write(&mut buffer, &[2]), "`write` failed");
        Ok(())
    });
}

#[test]
fn a_failed_build_shows_its_log_whatever_the_status() {
    let card = Object::card("Card").with(CL_PROGRAM_BUILD_LOG, "error: mistyped");
    mock::run_on(card.on_platform(), |queue, driver| {
        driver.play(Faults::failing("clBuildProgram", Status::from_raw(-9999)));
        let error = queue.context().build(ADD).unwrap_err();
        assert_eq!(error.status(), Some(Status::from_raw(-9999)));
        assert_fails(Err::<(), _>(error), "error: mistyped");
        Ok(())
    });
}

#[test]
fn a_type_from_spirv_has_no_sign_and_one_from_source_has() {
    mock::run(|queue, _| {
        let (context, source) = (queue.context(), "kernel void k(global int *to, int n)");
        // SAFETY: the module is the mock's own.
        let module = unsafe { context.build_spirv(&Spirv::new(&mock::spirv(source)), "")? };
        module.kernel::<(&mut Buffer<u32>, u32)>("k")?;
        assert_fails(module.kernel::<(&mut Buffer<f32>, u32)>("k"), "argument 0");
        assert_fails(context.build(source)?.kernel::<(&mut Buffer<u32>, i32)>("k"), "argument 0");
        Ok(())
    });
}

#[test]
fn apple_silicons_ticks_become_nanoseconds() {
    for (device, nanoseconds) in [("Apple M1", 41_667), ("AMD Radeon Pro 5500M", 1000)] {
        mock::run_on(Object::platform("Apple").with_device(Object::card(device)), |plain, _| {
            let queue =
                plain.context().queue_with(plain.device(), QueueOptions::new().profiling())?;
            let error = queue.marker()?.duration()?.abs_diff(Duration::from_nanos(nanoseconds));
            assert!(error.as_nanos() <= 1, "{device}");
            Ok(())
        });
    }
}

#[test]
fn a_semaphore_names_its_device_as_its_revision_does() {
    for revision in [Version::new(0, 9, 0), Version::new(1, 0, 0)] {
        let card = || Object::card("Card").with_extension("cl_khr_semaphore", revision);
        mock::run_on(card().on_platform().with_device(card()), |queue, _| {
            queue.context().semaphore(queue.device())?.signal(queue)?.wait()
        });
    }
}

#[test]
fn an_old_device_under_a_newer_platform_gets_only_its_own_commands() {
    mock::run_on(
        Object::card("Old").with(CL_DEVICE_VERSION, "OpenCL 1.1").on_platform(),
        |queue, driver| {
            let zeros = queue.zeros::<u32>(2)?;
            queue.marker()?.wait()?;
            let calls = ["clEnqueueFillBuffer", "clEnqueueMarkerWithWaitList"]
                .map(|function| driver.count(function));
            assert_eq!((queue.download(&zeros)?, calls), (vec![0; 2], [0; 2]));
            Ok(())
        },
    );
}

#[test]
fn a_loader_that_exports_less_than_its_platform_has_is_enough() -> Result<()> {
    let missing = [
        "clCreateCommandQueueWithProperties",
        "clCreateSamplerWithProperties",
        "clCreateProgramWithIL",
        "clCreateImage",
        "clEnqueueFillBuffer",
    ];
    let platforms = mock::platforms_without(&missing, [Object::card("Card").on_platform().leak()])?;
    let queue = Queue::new(&platforms[0].devices()?[0])?;
    queue.context().sampler(SamplerOptions::new())?;
    queue.blank_image::<_, u8>(Format::plain(), [1, 1])?;
    // SAFETY: the module is the mock's own.
    unsafe { queue.context().build_spirv(&Spirv::new(&mock::spirv(ADD)), "")? };
    crate::workflow::buffers(&queue)
}

/// Builds a library from C that forwards to the mock, and gives its first device.
fn device_behind(code: &str) -> Result<Device> {
    let folder = tempfile::tempdir().unwrap();
    let (source, library) = (folder.path().join("front.c"), folder.path().join("front.so"));
    let open = format!(
        "#include <dlfcn.h>\n#define MOCK dlopen({:?}, RTLD_NOW)\n",
        cl_tests::mock_library()
    );
    std::fs::write(&source, open + code).unwrap();
    let mut compiler = Command::new("cc");
    compiler.args(["-shared", "-fPIC", "-o"]).args([&library, &source]);
    assert!(compiler.status().unwrap().success());
    // SAFETY: the library only forwards to the mock, whose functions have OpenCL's signatures.
    let platforms = Platform::all_in(unsafe { Library::open(library)? })?;
    Device::select().platforms(platforms).fastest()
}

#[test]
fn a_pixels_library_is_enabled_and_then_asked_for_each_function() -> Result<()> {
    let device = device_behind(
        "static void *mock;
        void enableOpenCL(void) { mock = MOCK; }
        void *loadOpenCLPointer(const char *name) { return mock ? dlsym(mock, name) : 0; }",
    )?;
    crate::workflow::buffers(&Queue::new(&device)?)
}

#[test]
fn a_function_that_the_driver_does_not_answer_for_is_taken_from_the_librarys_exports() -> Result<()>
{
    let device = device_behind(
        "#include <string.h>
        static void *none(void) { return 0; }
        void enableOpenCL(void) {}
        void *loadOpenCLPointer(const char *name) {
            return strstr(name, \"FunctionAddress\") ? (void *) none : dlsym(MOCK, name);
        }",
    )?;
    let (gl, context) = (
        device.extension::<cl_safe::ext::KhrGlSharing>()?,
        Context::new(std::slice::from_ref(&device))?,
    );
    // SAFETY: the mock's OpenGL has a buffer of every name, and this is a new reference to it.
    let buffer = unsafe {
        let shared = gl.clCreateFromGLBuffer(context.as_raw(), CL_MEM_READ_WRITE, 7)?;
        Buffer::<u32>::from_raw(&context, shared, Ownership::Owned)?
    };
    assert_eq!(context.queue(&device)?.download(&buffer)?, [7; 4]);
    Ok(())
}
