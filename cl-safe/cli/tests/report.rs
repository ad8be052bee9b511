//! The report on the mock driver.

use assert_cmd::cargo::cargo_bin_cmd;
use serde_json::{Value, json};

fn run(scenario: &str, arguments: &[&str]) -> (String, String) {
    let mut command = cargo_bin_cmd!("cl-info");
    command
        .env("OPENCL_LIBRARY", cl_tests::mock_library())
        .env("CL_MOCK", scenario)
        .args(arguments);
    let output = command.assert().success().get_output().clone();
    (String::from_utf8(output.stdout).unwrap(), String::from_utf8(output.stderr).unwrap())
}

fn odd_platform(index: usize) -> Value {
    serde_json::from_str::<Value>(&run("odd", &["--json"]).0).unwrap()["platforms"][index].take()
}

#[test]
fn no_platform_is_an_empty_list_and_a_hint() {
    let (report, hint) = run("empty", &["--json"]);
    assert_eq!(serde_json::from_str::<Value>(&report).unwrap(), json!({ "platforms": [] }));
    assert!(hint.contains("pocl-opencl-icd"));
}

#[test]
fn a_named_library_that_does_not_load_is_an_error() {
    let output = cargo_bin_cmd!("cl-info").env("OPENCL_LIBRARY", "/no/such.so").assert().code(1);
    assert!(String::from_utf8_lossy(&output.get_output().stderr).contains("/no/such.so"));
}

#[test]
fn the_list_gives_index_pairs() {
    let (list, _) = run("workstation", &["--list"]);
    let starts: Vec<_> = list.lines().map(|line| line.split(" (").next().unwrap()).collect();
    assert_eq!(
        starts,
        ["0 Processors", "  0:0 Big CPU", "1 Cards", "  1:0 Small card", "  1:1 Big card"]
    );
}

#[test]
fn failures_go_under_errors_and_the_report_goes_on() {
    let broken = odd_platform(0);
    assert!(broken["errors"]["clGetDeviceIDs"].as_str().unwrap().contains("CL_OUT_OF_HOST_MEMORY"));
    assert_eq!(
        (&broken["info"]["CL_PLATFORM_NAME"], &broken["devices"]),
        (&json!("Broken"), &json!([]))
    );
    let device = &odd_platform(1)["devices"][0];
    assert!(device["errors"]["CL_DEVICE_VENDOR"].as_str().unwrap().contains("CL_OUT_OF_RESOURCES"));
    assert_eq!(device["info"].get("CL_DEVICE_VENDOR"), None);
}

#[test]
fn values_keep_their_kind_and_unknown_ones_their_number() {
    let info = &odd_platform(1)["devices"][0]["info"];
    assert_eq!(
        info["CL_DEVICE_TYPE"],
        json!(["CL_DEVICE_TYPE_DEFAULT", "CL_DEVICE_TYPE_GPU", "0x100"])
    );
    assert_eq!(info["CL_DEVICE_GLOBAL_MEM_CACHE_TYPE"], "CL_READ_ONLY_CACHE");
    assert_eq!(info["CL_DEVICE_LOCAL_MEM_TYPE"], 77);
    assert_eq!(info["CL_DEVICE_AVAILABLE"], true);
    assert_eq!(info["CL_DEVICE_NAME"], "\"Strange\"\x1b[2J");
}

#[test]
fn a_key_has_the_newest_name_that_the_device_covers_or_is_left_out() {
    let platform = odd_platform(1);
    let names = |device: usize| {
        let sections = ["info", "errors"]
            .map(|section| platform["devices"][device][section].as_object().unwrap());
        Vec::from_iter(
            sections
                .into_iter()
                .flat_map(|section| section.keys())
                .filter(|key| key.starts_with("CL_DEVICE_UUID")),
        )
    };
    assert_eq!(names(0), [""; 0]);
    assert_eq!(names(1), ["CL_DEVICE_UUID_KHR"]);
    assert_eq!(names(2), ["CL_DEVICE_UUID"]);
    assert_eq!(
        platform["devices"][2]["info"]["CL_DEVICE_UUID"],
        "00010203-0405-0607-0809-0a0b0c0d0e0f"
    );
}

#[test]
fn a_drivers_control_characters_do_not_reach_the_terminal() {
    for arguments in [&[][..], &["--list"], &["--json"]] {
        let (report, _) = run("odd", arguments);
        assert!(report.contains("Strange") && !report.contains('\x1b'), "{report}");
    }
}

#[test]
fn help_names_the_doctor_the_variables_and_the_exit_statuses() {
    let (help, _) = run("empty", &["--help"]);
    assert!(["doctor", "OPENCL_LIBRARY", "Exit status:"].iter().all(|part| help.contains(part)));
    assert!(!help.contains("probe"), "{help}");
}

#[test]
fn a_closed_pipe_ends_it_quietly() {
    for arguments in [&[][..], &["--list"], &["--json"], &["--help"], &["doctor"]] {
        let mut command = std::process::Command::new(env!("CARGO_BIN_EXE_cl-info"));
        command.env("OPENCL_LIBRARY", cl_tests::mock_library()).args(arguments);
        let closed = std::io::pipe().unwrap().1;
        let output = command.stdout(closed).output().unwrap();
        assert_eq!((output.status.code(), &*output.stderr), (Some(0), &b""[..]), "{arguments:?}");
    }
}
