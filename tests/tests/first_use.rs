//! What a process does once: loading OpenCL, and reading its environment.

use std::ffi::OsStr;
use std::process::Command;

use cl_tests::mock_library;

/// Standard output, or else standard error, of a program that chooses the best device.
fn run(variables: &[(&str, &OsStr)]) -> Result<(String, String), String> {
    let mut program = Command::new(env!("CARGO_BIN_EXE_first-use"));
    let output = program.env_remove("CL_TRACE").envs(variables.iter().copied()).output().unwrap();
    let [out, err] = [output.stdout, output.stderr].map(|text| String::from_utf8(text).unwrap());
    assert!(matches!(output.status.code(), Some(0 | 1)), "{err}");
    if output.status.success() { Ok((out.trim().to_owned(), err)) } else { Err(err) }
}

fn on_mock(variable: &str, value: &str) -> Result<(String, String), String> {
    run(&[
        ("OPENCL_LIBRARY", mock_library().as_ref()),
        ("CL_DEVICE", "".as_ref()),
        (variable, value.as_ref()),
    ])
}

#[test]
fn threads_that_start_together_agree_on_a_real_device_and_print_nothing() {
    let count = if cl_tests::is_sample() { 20 } else { 100 };
    let runs = Vec::from_iter((0..count).map(|_| run(&[("FIRST_USE_TRANSFERS", "1".as_ref())])));
    let expected = Ok((cl_tests::device().to_string(), String::new()));
    runs.iter().for_each(|run| assert_eq!(*run, expected));
}

#[test]
fn cl_device_overrides_the_fastest_device() {
    for (wish, device) in [
        ("", "Big card"),
        ("1:0", "Small card"),
        (" 0:0\r", "Big CPU"),
        ("CPU", "Big CPU"),
        ("gpu", "Big card"),
        ("small", "Small card"),
        ("processors", "Big CPU"),
    ] {
        assert_eq!(on_mock("CL_DEVICE", wish).unwrap().0, device, "CL_DEVICE={wish}");
    }
}

#[test]
fn a_cl_device_that_matches_nothing_lists_what_there_is() {
    for wish in ["0:1", "accelerator", "huge"] {
        let error = on_mock("CL_DEVICE", wish).unwrap_err();
        for part in [&format!("CL_DEVICE={wish}"), "0:0 Big CPU", "1:0 Small card", "1:1 Big card"]
        {
            assert!(error.contains(part), "{error}");
        }
    }
}

#[test]
fn without_a_driver_or_a_library_a_program_starts_and_says_what_to_install() {
    assert!(on_mock("CL_MOCK", "empty").unwrap_err().contains("apt install pocl-opencl-icd"));
    let error = on_mock("OPENCL_LIBRARY", "/no/such/libOpenCL.so").unwrap_err();
    assert!(error.contains("/no/such/libOpenCL.so") && error.contains("apt install"), "{error}");
    assert!(
        on_mock("OPENCL_LIBRARY", "libm.so.6").unwrap_err().contains("has no clGetPlatformIDs")
    );
}

#[test]
fn a_library_loads_from_a_path_with_spaces_and_accents() {
    let folder = tempfile::TempDir::with_prefix("pilotes réseau ").unwrap();
    let copy = folder.path().join("lib é.so");
    std::fs::copy(mock_library(), &copy).unwrap();
    assert_eq!(on_mock("OPENCL_LIBRARY", copy.to_str().unwrap()).unwrap().0, "Big card");
}

#[test]
fn cl_trace_logs_each_call_to_standard_error() {
    let (device, trace) = on_mock("CL_TRACE", "1").unwrap();
    assert_eq!(device, "Big card");
    assert!(trace.starts_with(
        "clGetPlatformIDs(num_entries: 0, platforms: NULL, num_platforms: 2) -> CL_SUCCESS ["
    ));
    assert!(
        trace.contains(
            r#"param_name: CL_DEVICE_NAME, param_value_size: 9, param_value: "Big card""#
        )
    );
    assert!(trace.lines().all(|line| line.starts_with("cl") && line.ends_with("s]")), "{trace}");
    assert_eq!(on_mock("CL_TRACE", "0").unwrap().1, "");
}
