//! Bad input: exit status 2, the cause, and the old output as it was.

use std::fs;

use crate::fixture::{Fixture, Run};

#[test]
fn a_broken_header_is_named_with_its_line() {
    for (file, from, to, place) in [
        ("cl.h", "typedef cl_uint cl_bool;", "typedef cl_unknown cl_bool;", "CL/cl.h:14:"),
        ("cl.h", "COLOUR_RED 0x1", "COLOUR_RED (CL_NOTHING + 1)", "CL/cl.h:38:"),
        (
            "cl.h",
            "cl_lamp_colour colour;",
            "unsigned colour : 3;",
            "CL/cl.h:26: cl_lamp has bit-fields",
        ),
        (
            "cl_ext.h",
            "<d3d11.h>",
            "<CL/cl_gone.h>",
            "CL/cl_ext.h:2: fatal error: 'CL/cl_gone.h' file not found",
        ),
        (
            "cl.h",
            "cl_lamp_colour colour;",
            "int type, type_;",
            "CL/cl.h:26: cl_lamp has two fields",
        ),
        ("cl_ext.h", "#endif", "", "CL/cl_ext.h:12:"),
    ] {
        let fixture = Fixture::new();
        fixture.code();
        let before = fixture.output();
        fixture.edit(&format!("headers/CL/{file}"), from, to);
        let run = fixture.run_on_headers("generate");
        run.assert(2, &[place]);
        assert!(run.text.starts_with("cl-gen: "), "{}", run.text);
        assert_eq!(fixture.output(), before);
    }
}

#[test]
fn a_folder_without_headers_is_named() {
    let fixture = Fixture::new();
    fs::remove_file(fixture.path("headers/CL/cl.h")).unwrap();
    fixture.run_on_headers("generate").assert(2, &["headers holds no OpenCL headers", "cl.h"]);
    fixture.write("empty/cl.h", "");
    fixture
        .run("generate --headers empty --out out")
        .assert(2, &["cl.h:1: the header declares no function"]);
    fixture.run("generate --headers nowhere --out out").assert(2, &["nowhere: "]);
    fixture.run("generate --headers headers").assert(2, &["--out"]);
}

#[test]
fn a_bad_config_is_named_with_its_line() {
    let fixture = Fixture::new();
    for (text, cause) in [
        ("[[rule]\n", "zz.toml:2: "),
        ("[[rules]]\n", "zz.toml:2: unknown field `rules`"),
        ("[[rule]]\nnames = ['CL_*']\nskip = true\n", "zz.toml:2: missing field `reason`"),
        ("[[rule]]\nnames = ['CL_*']\nreason = 'x'\n", "zz.toml:2: the rule does nothing"),
        (
            "[[rule]]\nnames = ['CL_SUCCESS']\ntype = 'cl_nope'\nreason = 'x'\n",
            "zz.toml:2: \"cl_nope\" is not",
        ),
        (
            "[[rule]]\nnames = ['CL_DEVICE_TYPE_HUGE']\ntype = 'cl_uint'\nreason = 'x'\n",
            "does not fit cl_uint",
        ),
        (
            "[[rule]]\nnames = ['clLightLamps']\nroles.bulbs = 'in'\nreason = 'x'\n",
            "no parameter \"bulbs\"",
        ),
        ("[[rule]]\nnames = ['cl_lamp']\nskip = true\nreason = 'x'\n", "clLightLamps uses cl_lamp"),
        (
            "[keys.clGetDeviceInfo]\n\nCL_DEVICE_TYPE = 'cl_nope[]'\n",
            "zz.toml:4: CL_DEVICE_TYPE: \"cl_nope\"",
        ),
        (
            "[keys.clGetDeviceInfo]\nCL_DEVICE_TYPE = { kind = 1 }\n",
            "zz.toml:3: CL_DEVICE_TYPE: unknown field",
        ),
    ] {
        fixture.configure(&format!("format = 1\n{text}"));
        fixture.run_on_headers("generate").assert(2, &[cause]);
    }
    fixture.configure("format = 2\n");
    fixture.run_on_headers("generate").assert(2, &["zz.toml:1: format 2 is unknown"]);
}

#[test]
fn headers_past_the_size_limit_are_refused() {
    let fixture = Fixture::new();
    for name in ["cl_large.h", "cl_larger.h"] {
        fixture.write(&format!("headers/CL/{name}"), &";".repeat(9 << 20));
    }
    fixture.run_on_headers("generate").assert(2, &["16 MiB"]);
}

#[test]
fn options_that_a_checkout_cannot_use_are_refused() {
    let fixture = Fixture::new();
    fixture.run_on_headers("generate --config absent.toml").assert(2, &["absent.toml: "]);
    fixture.run_on_headers("generate -D ACME").assert(2, &["are for a vendor's crate"]);
}

#[test]
fn without_libclang_the_message_says_what_to_install() {
    let fixture = Fixture::new();
    let mut command = fixture.command("generate --headers headers --out out");
    Run::of(command.env("LIBCLANG_PATH", fixture.path("headers"))).assert(2, &["libclang-dev"]);
}

#[test]
fn a_folder_that_cannot_be_written_leaves_the_others_as_they_were() {
    let fixture = Fixture::new();
    fixture.code();
    fs::remove_dir_all(fixture.path("out/tests")).unwrap();
    fixture.write("out/tests", "a file where a folder belongs");
    let before = fixture.output();
    fixture.edit("headers/CL/cl.h", "CL_LAMP_BROKEN", "CL_LAMP_FUSED");
    fixture.run_on_headers("generate").assert(2, &["could not write"]);
    assert_eq!(fixture.output(), before);
}
