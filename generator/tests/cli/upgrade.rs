//! Upgrades between small releases.

use std::process::Command;

use crate::fixture::{Fixture, Run, assert_has};

const PINS: &str = "out/cl-headers/pins.toml";

/// Bindings, and headers that have since gained a function and a key.
fn outdated() -> Fixture {
    let fixture = Fixture::new();
    fixture.code();
    fixture.edit(
        "headers/CL/cl.h",
        "#define CL_DEVICE_TYPE 0x1000",
        "#define CL_DEVICE_TYPE 0x1000\n#define CL_DEVICE_WATTS 0x7000",
    );
    fixture.edit(
        "headers/CL/cl_ext.h",
        "#define cl_acme_glow 1",
        "#define cl_acme_dim 1\ncl_int clDimACME(void);\n#define cl_acme_glow 1",
    );
    fixture
}

/// Runs with a cache and a repository of the fixture's own.
fn run(fixture: &Fixture, arguments: &str) -> Run {
    let mut command = fixture.command(&format!("{arguments} --out out"));
    command.env("CL_HEADERS_CACHE", fixture.path("cache")).env("CL_HEADERS_SOURCE", "git");
    Run::of(command.env("CL_HEADERS_REPOSITORY", fixture.path("headers")))
}

#[test]
fn an_upgrade_pins_regenerates_and_says_what_is_left() {
    let fixture = outdated();
    let report = [
        "added function clDimACME",
        "added key CL_DEVICE_WATTS",
        "The pin is now next.",
        "CL_DEVICE_WATTS = \"TYPE\"",
    ];
    run(&fixture, "upgrade headers --name next").assert(0, &report);
    assert_has(
        &fixture.read(PINS),
        &["current = \"next\"", "[releases.next.files]", "# Debian adds"],
    );
    assert_has(
        &fixture.read("out/cl-raw/src/generated/extension_tables/cl_acme_dim.rs"),
        &["clDimACME"],
    );

    // The pin alone now leads to these headers.
    std::fs::remove_dir_all(fixture.path("headers")).unwrap();
    let check = run(&fixture, "check");
    check.assert(1, &["CL_DEVICE_WATTS has no type"]);
    assert!(!check.text.contains("drifted"));
}

#[test]
fn a_release_that_is_not_pinned_yet_comes_from_its_tag() {
    let fixture = outdated();
    for step in [
        "init -q",
        "add .",
        "-c user.name=test -c user.email=test@example.com commit -qm next",
        "tag v2031.01.02",
    ] {
        assert!(
            Command::new("git")
                .current_dir(fixture.path("headers"))
                .args(step.split(' '))
                .status()
                .unwrap()
                .success()
        );
    }
    run(&fixture, "upgrade 2031.09.09").assert(2, &["could not download v2031.09.09"]);
    run(&fixture, "upgrade 2031.01.02").assert(0, &["The pin is now 2031.01.02."]);
    assert_has(&fixture.read(PINS), &["tag = \"v2031.01.02\""]);
}

#[test]
fn a_dry_run_and_a_failed_upgrade_change_nothing() {
    let fixture = outdated();
    let before = fixture.output();
    run(&fixture, "upgrade headers --dry-run")
        .assert(0, &["added function clDimACME", "the pin would be local-"]);
    run(&fixture, "upgrade headers --name 2026.05.29")
        .assert(2, &["differs from the release that is pinned"]);
    run(&fixture, "upgrade headers --name ../up").assert(2, &["not a plain file name"]);
    fixture.edit("headers/CL/cl.h", "BROKEN -7", "BROKEN -8");
    run(&fixture, "upgrade headers").assert(2, &["CL_LAMP_BROKEN"]);
    fixture.edit("headers/CL/cl.h", "BROKEN -8", "BROKEN (");
    run(&fixture, "upgrade headers").assert(2, &["cl.h:"]);
    assert_eq!(fixture.output(), before);
    assert!(!fixture.path("cache").exists());
}
