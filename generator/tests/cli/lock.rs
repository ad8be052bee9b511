//! What has been published stays.

use std::fs;

use crate::fixture::{Fixture, assert_has};

const LOCK: &str = "out/generator/api.lock";
const DEPRECATED: &str = "#[deprecated = \"the headers no longer have it in this form\"]";

fn published() -> Fixture {
    let fixture = Fixture::new();
    fixture.code();
    fixture
}

#[test]
fn what_is_removed_or_renamed_stays_deprecated_until_the_headers_have_it_again() {
    let fixture = published();
    let header = fixture.read("headers/CL/cl.h");
    fixture.edit("headers/CL/cl.h", "CL_DEVICE_TYPE_CPU", "CL_DEVICE_TYPE_PROCESSOR");
    fixture.edit("headers/CL/cl.h", "#define CL_DEVICE_MAX_PIPE_ARGS 0x1055", "");
    fixture.edit("headers/CL/cl.h", "clLightLamps", "clLightAll");
    fs::remove_file(fixture.path("headers/CL/cl_ext.h")).unwrap();
    let kept = [
        "pub const CL_DEVICE_TYPE_CPU:",
        "#[inline] pub unsafe fn clLightLamps(",
        "#[inline] pub unsafe fn clGlowACME(",
        "#[doc(alias = \"CL_DEVICE_MAX_PIPE_ARGS\")]",
    ];
    let code = fixture.code();
    kept.iter().for_each(|item| assert_has(&code, &[&format!("{DEPRECATED} {item}")]));
    assert_has(
        &code,
        &["pub const CPU: Self", "pub const PROCESSOR: Self", "pub struct ID3D11Buffer"],
    );
    fixture.run_on_headers("check").assert(0, &[]);

    fixture.write("headers/CL/cl.h", &header);
    assert!(!fixture.code().contains(&format!("{DEPRECATED} pub const CL_DEVICE_TYPE_CPU:")));
}

#[test]
fn a_renamed_type_stays_for_the_keys_and_constants_that_have_it() {
    let fixture = published();
    fixture.keep_old_headers();
    fixture.edit(
        "headers/CL/cl.h",
        "typedef cl_bitfield cl_device_type;",
        "typedef cl_bitfield cl_device_kind;",
    );
    fixture.run("diff old headers").assert(1, &["removed type cl_device_type", "2 changes"]);
    assert_has(
        &fixture.code(),
        &[
            "pub device_type: values::DeviceType,",
            "CL_DEVICE_TYPE_CPU: cl_device_type",
            &format!("{DEPRECATED} pub type cl_device_type"),
        ],
    );
    fixture.run_on_headers("check").assert(0, &[]);
}

#[test]
fn a_renamed_field_keeps_its_name_beside_the_new_one() {
    let fixture = published();
    fixture.edit("headers/CL/cl.h", "cl_lamp_colour colour;", "cl_lamp_colour hue;");
    assert_has(
        &fixture.code(),
        &[
            "call it `hue`\"] pub colour:",
            "pub const fn hue(",
            "facts.offset(\"cl_lamp\", \"hue\", offset_of!(cl_lamp, colour));",
        ],
    );
    fixture.run_on_headers("check").assert(0, &[]);
    fixture.run("upgrade headers --out out --dry-run").assert(0, &["0 changes"]);
}

#[test]
fn a_function_that_leaves_its_pointer_type_behind_is_removed_and_kept_once() {
    let fixture = Fixture::new();
    fixture.write(
        "headers/CL/cl_types.h",
        "typedef int clBlink_t(void);\ntypedef clBlink_t *clBlink_fn;\n",
    );
    fixture.edit("headers/CL/cl.h", "/* Others */", "int clBlink(void);");
    fixture.code();
    fixture.keep_old_headers();
    fixture.edit("headers/CL/cl.h", "int clBlink(void);", "");
    fixture.run("diff old headers").assert(1, &["removed function clBlink"]);
    assert_eq!(fixture.code().matches("pub type clBlink_fn").count(), 1);
    fixture.run_on_headers("check").assert(0, &[]);
}

#[test]
fn changes_that_may_not_be_meant_are_pointed_out() {
    let fixture = published();
    fixture.edit("headers/CL/cl.h", "CL_DEVICE_MAX_PIPE_ARGS", "CL_DEVICE_PIPES");
    fs::remove_file(fixture.path("headers/CL/cl_ext.h")).unwrap();
    let notes = [
        "cl_acme_glow is now deprecated",
        "CL_DEVICE_PIPES = \"cl_uint\"    # as CL_DEVICE_MAX_PIPE_ARGS",
    ];
    fixture.run_on_headers("generate").assert(0, &notes);
}

#[test]
fn published_roles_stay_when_a_parameter_is_renamed() {
    let array = "Role::Array(Type::Record(&layouts::cl_lamp), Length::Parameter(0))";
    let fixture = published();
    fixture.edit("headers/CL/cl.h", "num_lamps", "how_many");
    assert_has(&fixture.code(), &["how_many: cl_uint", array]);
    fixture.run_on_headers("check").assert(0, &[]);
    fixture
        .run_on_headers("explain clLightLamps")
        .assert(0, &["lamps has the role array how_many"]);

    fs::remove_file(fixture.path(LOCK)).unwrap();
    assert!(!fixture.code().contains(array));
}

#[test]
fn a_function_that_moves_to_another_extension_stays_in_both_tables() {
    let fixture = published();
    fixture.edit(
        "headers/CL/cl_ext.h",
        "extern cl_int clGlowACME",
        "#define cl_acme_shine 1\nextern cl_int clGlowACME",
    );
    let code = fixture.code();
    assert_eq!(
        ["(", "<'a>("].map(|opening| code.matches(&format!("fn clGlowACME{opening}")).count()),
        [2, 2]
    );
    fixture.run_on_headers("check").assert(0, &[]);
}

/// An edit to `cl.h`, then the old and the new form that keeping both gives.
const BREAKS: [(&str, &str, [&str; 2]); 4] = [
    ("BROKEN -7", "BROKEN -8", ["CL_LAMP_BROKEN: cl_int = -7", "CL_LAMP_BROKEN_V2: cl_int = -8"]),
    (
        "PIPE_ARGS 0x1055",
        "PIPE_ARGS 0x1056",
        ["(key = 0x1055)] pub max_pipe_args:", "(key = 0x1056)] pub max_pipe_args_v2:"],
    ),
    (
        "cl_uint num_lamps",
        "size_t num_lamps",
        [
            "clLightLamps_t = unsafe extern \"system\" fn( num_lamps: cl_uint",
            "clLightLamps_v2: Function = Function::new( c\"clLightLamps\"",
        ],
    ),
    (
        "cl_lamp_colour colour;",
        "cl_ulong watts;",
        ["pub struct cl_lamp { /// `cl_lamp_colour colour`", "lamps: *const cl_lamp_v2"],
    ),
];

#[test]
fn a_change_stops_the_run_until_one_of_the_offered_rules_is_added() {
    for (from, to, both_forms) in BREAKS {
        for action in ["rename", "accept_break"] {
            let fixture = published();
            let before = fixture.output();
            fixture.edit("headers/CL/cl.h", from, to);
            let mut stopped = fixture.run_on_headers("generate");
            stopped.assert(2, &["was: ", "now: ", "rename = ", "accept_break = "]);
            assert_eq!(fixture.output(), before);

            // Renaming a type changes the functions that take it, which is a second round.
            let mut rules = stopped.offered_rules(action);
            fixture.configure(&rules);
            stopped = fixture.run_on_headers("generate");
            rules += stopped.offered_rules(action).trim_start_matches("format = 1");
            fixture.configure(&rules);
            let code = fixture.code();
            assert_eq!(
                both_forms.map(|form| code.contains(form)) == [true; 2],
                action == "rename",
                "{to}, {action}"
            );
            fixture.run_on_headers("check").assert(0, &[]);
        }
    }
}

#[test]
fn accepting_one_change_does_not_accept_the_next() {
    let fixture = published();
    fixture.edit("headers/CL/cl.h", "BROKEN -7", "BROKEN -8");
    fixture.configure(&fixture.run_on_headers("generate").offered_rules("accept_break"));
    fixture.code();
    fixture.edit("headers/CL/cl.h", "BROKEN -8", "BROKEN -9");
    fixture.run_on_headers("generate").assert(2, &["was: cl_status -8"]);
}

#[test]
fn the_config_cannot_break_programs_unnoticed_either() {
    let fixture = published();
    for (rule, cause) in [
        (
            "[[rule]]\nnames = ['clLightLamps']\nskip = true\nreason = 'x'",
            "cl_raw::Core::clLightLamps",
        ),
        ("[[rule]]\nnames = ['CL_LAMP_BROKEN']\ntype = 'int64_t'\nreason = 'x'", "now: int64_t -7"),
        (
            "[[rule]]\nnames = ['clGlowACME']\nneeds = ['cl_acme_flicker']\nreason = 'x'",
            "with `beta`",
        ),
        (
            "[[rule]]\nnames = ['clGlowACME']\nroles.user_data = 'text'\nreason = 'x'",
            "now: a wrapper in which buffer is out, pfn_notify is callback, user_data is text",
        ),
        (
            "keys.clGetDeviceInfo.CL_DEVICE_MAX_PIPE_ARGS = 'cl_ulong'",
            "cl_safe::Device::max_pipe_args",
        ),
    ] {
        fixture.configure(&format!("format = 1\n{rule}"));
        fixture.run_on_headers("generate").assert(2, &[cause]);
    }
}

#[test]
fn spelling_and_revisions_pass_and_without_a_lock_nothing_is_enforced() {
    let fixture = published();
    fixture.edit("headers/CL/cl.h", "cl_uint num_lamps", "uint32_t num_bulbs");
    fixture.edit("headers/CL/cl_ext.h", "0x9002", "0x9003");
    fixture.code();
    fixture.edit("headers/CL/cl.h", "BROKEN -7", "BROKEN -8");
    fs::remove_file(fixture.path(LOCK)).unwrap();
    assert_has(&fixture.code(), &["CL_LAMP_BROKEN: cl_int = -8"]);
}

#[test]
fn a_damaged_lock_is_named_and_not_overwritten() {
    for (from, to, cause) in [
        ("format 1", "format 4", "api.lock:2: expected `format 1`"),
        (
            "\nconstant CL_ACME_FLICKER",
            "\n<<<<<<< HEAD\nconstant CL_ACME_FLICKER",
            "api.lock:3: expected a kind",
        ),
        ("\ntype cl_lamp ", "\ntype cl_lump ", "refers to cl_lamp"),
    ] {
        let fixture = published();
        fixture.edit(LOCK, from, to);
        let before = fixture.output();
        fixture.run_on_headers("generate").assert(2, &[cause]);
        assert_eq!(fixture.output(), before);
    }
}

/// That file is never regenerated: it stands for the locks that releases have stored.
#[test]
fn a_lock_of_format_1_opens_whole() {
    let fixture = Fixture::new();
    let stored = include_str!("format-1.lock");
    fixture.write(LOCK, stored);
    fixture.write("headers/CL/cl.h", "#define CL_ONLY 1\n");
    fixture.write("headers/CL/cl_ext.h", "");
    assert_has(
        &fixture.code(),
        &[
            "pub unsafe fn clFlickerACME(",
            "pub device_type: values::DeviceType",
            "CL_LAMP_GAIN: f32 = 1.5",
        ],
    );
    let rewritten = fixture.read(LOCK).replace(",\"retired\":true", "");
    stored.lines().for_each(|line| assert!(rewritten.lines().any(|kept| kept == line), "{line}"));
}

#[test]
fn a_vendors_items_in_a_checkouts_lock_stay_deprecated_and_are_pointed_out() {
    // Format 1 does not mark a vendor's items. Format 2 does, and has a form for each system.
    let format_1 = r#"format 1
extension cl_old_fans {"revision":null,"provisional":null}
function clSpinOLD {"is":{"signature":{"parameters":[["port","old_port"]],"result":"cl_int"},"roles":["value"]},"needs":["cl_old_fans"]}
type old_port {"is":{"alias":"int"},"needs":["cl_old_fans"]}"#;
    let format_2 = r#"format 2
extension cl_old_fans {"revision":null,"provisional":null,"vendor":true}
function clSpinOLD {"is":{"signature":{"parameters":[["port","old_port"]],"result":"cl_int"},"roles":["value"]},"needs":["cl_old_fans"],"vendor":true}
on linux,apple,android type old_port {"is":{"alias":"int"},"needs":["cl_old_fans"],"vendor":true}
on windows type old_port {"is":{"alias":"short"},"needs":["cl_old_fans"],"vendor":true}"#;
    let only_in_format_2 = ["pub type old_port = c_short;", "Derived from a vendor's header"];
    for (stored, more_code) in [(format_1, &[][..]), (format_2, &only_in_format_2)] {
        let fixture = published();
        fixture.edit(LOCK, "format 1", stored);
        fixture
            .run_on_headers("generate")
            .assert(0, &["cl_old_fans is now deprecated", "`cl-gen crate`"]);
        let code = fixture.written_code();
        assert_has(&code, &[&format!("{DEPRECATED} #[inline] pub unsafe fn clSpinOLD(")]);
        assert_has(&code, &[&["pub type old_port = c_int;"], more_code].concat());
        let rewritten = fixture.read(LOCK).replace(",\"retired\":true", "");
        assert_has(&rewritten, &Vec::from_iter(stored.lines()));
    }
}

#[test]
fn a_role_follows_its_parameter_when_one_that_its_rule_names_is_renamed() {
    let fixture = Fixture::new();
    let declaration =
        "cl_int clDimACME(cl_uint num_bulbs, cl_uint *bulbs);\nextern cl_int clGlowACME";
    fixture.edit("headers/CL/cl_ext.h", "extern cl_int clGlowACME", declaration);
    let rule = "format = 1\n[[rule]]\nnames = ['clDimACME']\nroles.bulbs = 'array num_bulbs'\nreason = 'x'";
    fixture.configure(rule);
    let role = "Role::Array(Type::Unsigned(4), Length::Parameter(0))";
    assert_has(&fixture.code(), &[role]);

    fixture.edit("headers/CL/cl_ext.h", "num_bulbs", "num_lights");
    fixture
        .run_on_headers("generate")
        .assert(0, &["zz.toml:2: the parameter num_bulbs of clDimACME"]);
    std::fs::remove_file(fixture.path("out/generator/api.lock")).unwrap();
    assert_has(&fixture.code(), &[role]);
    fixture.edit("headers/CL/cl_ext.h", "*bulbs", "*lights");
    assert_has(&fixture.code(), &[&format!("(\"lights\", {role})")]);
}
