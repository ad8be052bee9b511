//! `doctor`, on the system's loader with drivers that work and drivers that do not.

use std::path::PathBuf;
use std::process::Command;
use std::{fs, str};

use tempfile::TempDir;

const POCL: &str = "/etc/OpenCL/vendors/pocl.icd";

/// A folder of ICD files.
struct Vendors(TempDir);

impl Vendors {
    fn new() -> Self {
        Self(TempDir::with_prefix("pilotes d'été ").unwrap())
    }

    fn with(self, name: &str, content: &str) -> Self {
        fs::write(self.path(&format!("{name}.icd")), content).unwrap();
        self
    }

    fn with_pocl(self) -> Self {
        self.with("pocl", &fs::read_to_string(POCL).expect("these tests need PoCL"))
    }

    /// Registers a library that is built from this C.
    fn with_library(self, name: &str, code: &str) -> Self {
        let (source, library) = (self.path("source.c"), self.path(&format!("{name}.so")));
        fs::write(&source, format!("#include <stdio.h>\n#include <stdlib.h>\n{code}")).unwrap();
        let built =
            Command::new("cc").args(["-shared", "-fPIC", "-o"]).args([&library, &source]).status();
        assert!(built.unwrap().success());
        self.with(name, &format!("{}\n", library.display()))
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn doctor(&self) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_cl-info"));
        command.arg("doctor").env("OCL_ICD_VENDORS", self.0.path());
        command
            .env_remove("OPENCL_LIBRARY")
            .env_remove("OCL_ICD_FILENAMES")
            .env_remove("CL_DEVICE");
        command
    }
}

/// Each of `lines` is the parts of one line of the report, with `…` between them.
#[track_caller]
fn assert_report(command: &mut Command, code: i32, lines: &[&str]) {
    let output = command.output().unwrap();
    let report = str::from_utf8(&output.stdout).unwrap();
    for wanted in lines {
        let is_it = |line: &str| wanted.split('…').all(|part| line.contains(part));
        assert!(report.lines().any(is_it), "no {wanted:?} in:\n{report}");
    }
    assert!(!report.contains('\x1b'), "{report}");
    assert_eq!((output.status.code(), &*output.stderr), (Some(code), &b""[..]), "{report}");
}

#[test]
fn pocl_runs_the_kernel() {
    let lines = [
        "OCL_ICD_VENDORS=…pilotes d'été",
        "ok  …loaded /…libOpenCL.so.1",
        "ok  …pocl.icd: …loads, and offers Portable Computing Language",
        "ok  …0:0 …: ran a kernel",
        "OpenCL works.",
    ];
    assert_report(&mut Vendors::new().with_pocl().doctor(), 0, &lines);
}

#[test]
fn a_choice_of_device_that_matches_none_is_a_fault() {
    let lines = ["CL_DEVICE=abacus", "FAILED…a program's choice: …abacus", "works in part"];
    assert_report(Vendors::new().with_pocl().doctor().env("CL_DEVICE", "abacus"), 1, &lines);
}

#[test]
fn without_a_library_the_drivers_are_still_tried_and_packages_are_named() {
    let lines = ["FAILED…/no/such.so", "ok  …pocl.icd: …loads", "ocl-icd-libopencl1"];
    let vendors = Vendors::new().with_pocl();
    assert_report(vendors.doctor().env("OPENCL_LIBRARY", "/no/such.so"), 1, &lines);
}

#[test]
fn without_a_driver_the_folder_and_packages_are_named() {
    let vendors = Vendors::new();
    let lines = ["FAILED…été…no ICD file", "FAILED…there is no platform", "pocl-opencl-icd"];
    assert_report(&mut vendors.doctor(), 1, &lines);
    assert_report(&mut vendors.doctor(), 1, &["OCL_ICD_VENDORS has the loader look only in …été"]);
    let report = String::from_utf8(vendors.doctor().output().unwrap().stdout).unwrap();
    assert!(!report.contains("ocl-icd-libopencl1"), "{report}");
    let mut doctor = vendors.doctor();
    doctor.env("OCL_ICD_VENDORS", vendors.path("gone")).env("OCL_ICD_FILENAMES", "/no/named.so");
    let lines =
        ["FAILED…gone: No such file", "FAILED…OCL_ICD_FILENAMES: /no/named.so does not load"];
    assert_report(&mut doctor, 1, &lines);
}

#[test]
fn each_bad_registration_is_given_its_cause() {
    let pocl = fs::read_to_string(POCL).unwrap();
    let vendors = Vendors::new()
        .with("missing", "/no/driver.so\n")
        .with("empty", "")
        .with("noise", "\x1b[2J\0")
        .with("windows", &format!("\u{feff}{}\r\n", pocl.trim()))
        .with_library("other", "int other;")
        .with_library("idle", "void *clGetExtensionFunctionAddress(char *name) { return 0; }")
        .with_library("cut", "int cut;");
    fs::write(vendors.path("cut.so"), "not a library").unwrap();
    let lines = [
        "FAILED…missing.icd: /no/driver.so does not load: …No such file",
        "FAILED…empty.icd: is empty",
        "FAILED…noise.icd: is not one line of text",
        "FAILED…windows.icd: …CR or BOM",
        "FAILED…other.so is not an OpenCL driver",
        "FAILED…idle.so loads, but offers no platform",
        "FAILED…cut.so does not load: …too short",
        "No device works.",
    ];
    assert_report(&mut vendors.doctor(), 1, &lines);
}

#[test]
fn a_driver_that_crashes_is_named_and_the_others_still_run() {
    let crash = r#"void *clGetExtensionFunctionAddress(char *name) {
        fputs("lost \033[2J the bus\n", stderr);
        abort();
    }"#;
    let lines = [
        "FAILED…bad.so crashes (signal: 6 (SIGABRT)",
        "lost…the bus",
        "FAILED…listing the platforms: crashes",
        "ok  …0:0 …: ran a kernel",
    ];
    assert_report(&mut Vendors::new().with_library("bad", crash).with_pocl().doctor(), 1, &lines);
}

#[test]
fn a_driver_that_hangs_is_given_up_on() {
    let hang = "#include <unistd.h>\n__attribute__((constructor)) void hang(void) { sleep(600); }";
    let vendors = Vendors::new().with_library("stuck", hang);
    let lines = ["FAILED…stuck.so hangs: no answer in 1 s", "No device works."];
    assert_report(vendors.doctor().arg("--timeout=1"), 1, &lines);
}

#[test]
fn the_mock_has_each_platform_and_device_tried() {
    let vendors = Vendors::new();
    let mut doctor = vendors.doctor();
    doctor.env("OPENCL_LIBRARY", cl_tests::mock_library()).env("CL_MOCK", "odd");
    let lines = [
        "ok  …loaded …cl_tests",
        "takes no drivers from ICD files",
        "FAILED…0 Broken…CL_OUT_OF_HOST_MEMORY",
        "ok  …1 Odd…3 devices",
        "FAILED…1:0 …Strange",
        "1:2 Identified: ",
    ];
    assert_report(&mut doctor, 1, &lines);
}
