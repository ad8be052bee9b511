//! `explain` and `coverage`.

use crate::fixture::Fixture;

#[test]
fn explain_gives_the_line_the_rules_and_the_result() {
    let fixture = Fixture::new();
    fixture.configure(
        "format = 1
        [[rule]]\nnames = ['CL_LAMP_*_RED']\nrename = 'CL_LAMP_COLOUR_RUBY'\nreason = 'Prettier.'
        [[rule]]\nnames = ['clGlowACME']\nby_hand = true\nreason = 'Special.'",
    );
    for (name, parts) in [
        (
            "CL_LAMP_COLOUR_RED",
            &[
                "cl.h:38, in OpenCL 1.0, under the comment \"cl_lamp_colour\"",
                "zz.toml:2: rename = \"CL_LAMP_COLOUR_RUBY\": Prettier.",
                "cl_raw::values::LampColour::RUBY",
            ][..],
        ),
        (
            "CL_DEVICE_MAX_PIPE_ARGS",
            &[
                "in OpenCL 2.0",
                "a key of clGetDeviceInfo, of type cl_uint",
                "cl_safe::Device::max_pipe_args",
            ],
        ),
        (
            "clLightLamps",
            &[
                "no rule touches it",
                "cl_raw::Core::clLightLamps",
                "lamps has the role array num_lamps",
            ],
        ),
        ("clGlowACME", &["by_hand: Special.", "hand-written code"]),
        (
            "cl_acme_flicker",
            &["cl_raw::ext::AcmeFlicker::clFlickerACME", "for revisions 0.9.2 to 0.9.2"],
        ),
    ] {
        fixture.run_on_headers(&format!("explain {name}")).assert(0, parts);
    }
    fixture.run_on_headers("explain lightlamps").assert(2, &["did you mean clLightLamps?"]);
}

#[test]
fn coverage_follows_the_code() {
    let fixture = Fixture::new();
    let unreached = r#"/// clLightLamps
        fn a() { clGetDeviceInfo("clLightLamps") } // clLightLamps
        #[cfg(test)] mod tests { fn b() { clLightLamps() } }"#;
    fixture.write("out/cl-raw/src/generated/core.rs", "fn clLightLamps() {}");
    fixture.write("out/cl-safe/src/lib.rs", unreached);
    fixture.run_on_headers("coverage").assert(
        0,
        &[
            "Not reachable in OpenCL 1.1:\n  clLightLamps\n",
            "Not reachable in cl_acme_glow:\n  clGlowACME\n",
        ],
    );
    let run = fixture.run_on_headers("coverage --check");
    run.assert(1, &["1 core functions are neither"]);
    let first = run.text.lines().find(|line| line.starts_with("OpenCL 1.0")).unwrap();
    assert_eq!(Vec::from_iter(first.split_whitespace().skip(2)), ["1", "1", "0", "1", "1"]);

    for (successor, code) in [("clGlowACME", 1), ("clGetDeviceInfo", 0)] {
        fixture.configure(&format!("format = 1\n[[rule]]\nnames = ['clLightLamps']\nsuperseded_by = '{successor}'\nreason = 'x'"));
        fixture.run_on_headers("coverage --check").assert(code, &[]);
    }
    fixture.configure("format = 1");
    fixture.write("out/cl-safe/src/lamps.rs", "fn c() { call!(core, clLightLamps(0)) }");
    fixture.run_on_headers("coverage --check").assert(0, &[]);
}
