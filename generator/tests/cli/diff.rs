//! The report's forms, and changes that are more than one edit.

use serde_json::{Value, json};

use crate::fixture::Fixture;

fn edited(edits: &[(&str, &str, &str)]) -> Fixture {
    let fixture = Fixture::new();
    fixture.keep_old_headers();
    edits.iter().for_each(|(file, from, to)| fixture.edit(&format!("headers/CL/{file}"), from, to));
    fixture
}

#[test]
fn the_exit_status_says_whether_something_breaks() {
    let fixture =
        edited(&[("cl.h", "#define CL_SUCCESS 0", "#define CL_SUCCESS 0\n#define CL_DIM -9")]);
    fixture.run("diff old old").assert(0, &["0 changes, 0 breaking"]);
    fixture
        .run("diff old headers")
        .assert(0, &["Not breaking:\n  added constant CL_DIM (in OpenCL 1.0)"]);
    fixture.run("diff headers old").assert(1, &["Breaking:\n  removed constant CL_DIM"]);
    fixture
        .run("diff old nowhere")
        .assert(2, &["\"nowhere\" is not a folder, and no release is pinned"]);
}

#[test]
fn json_has_both_sides_of_a_change() {
    let run = edited(&[("cl.h", "BROKEN -7", "BROKEN -8")]).run("diff old headers --format json");
    let change = json!({
        "name": "CL_LAMP_BROKEN", "kind": "constant", "change": "changed", "breaking": true,
        "before": "-7", "after": "-8", "note": null,
    });
    assert_eq!(serde_json::from_str::<Value>(&run.text).unwrap(), json!({ "changes": [change] }));
}

#[test]
fn header_text_stays_text_in_every_form() {
    let fixture = edited(&[("cl_ext.h", "\"cl_acme_glow\"", r#""a|`b`\033[2J\n""#)]);
    fixture
        .run("diff old headers --format markdown")
        .assert(1, &[r#"| `` "a\|`b`\u{1b}[2J\n" `` |"#]);
    for format in ["text", "json"] {
        assert!(!fixture.run(&format!("diff old headers --format {format}")).text.contains('\x1b'));
    }
}

#[test]
fn revisions_and_moves_are_reported_and_only_a_move_back_to_provisional_breaks() {
    let promoted = "#define CL_LAMP_COLOUR_GREEN 0x4000\n#define CL_LAMP_COLOUR_GREEN_ACME 0x4000";
    let fixture = edited(&[
        ("cl_ext.h", "defined(CL_ENABLE_BETA_EXTENSIONS)", "1"),
        ("cl_ext.h", "0x9002", "0x400000"),
        ("cl_ext.h", "#define CL_LAMP_COLOUR_GREEN_ACME 0x4000", ""),
        (
            "cl.h",
            "#define CL_LAMP_COLOUR_RED 0x1",
            &format!("#define CL_LAMP_COLOUR_RED 0x1\n{promoted}"),
        ),
    ]);
    fixture.run("diff old headers").assert(
        0,
        &[
            "changed extension cl_acme_flicker (moved from provisional to final)\n    - revision 0.9.2, provisional\n    + revision 1.0.0\n",
            "changed constant CL_LAMP_COLOUR_GREEN_ACME (moved from cl_acme_glow to OpenCL 1.0)",
            "3 changes",
        ],
    );
    fixture.run("diff headers old").assert(1, &["Breaking:\n  changed extension cl_acme_flicker"]);
}

#[test]
fn real_releases_are_compared_by_name() {
    let parts = [
        "added function clGetKernelSuggestedLocalWorkSize (in OpenCL 3.1, promoted from clGetKernelSuggestedLocalWorkSizeKHR",
        "removed constant CL_COMMAND_BUFFER_STATE_PENDING_KHR",
        "- revision 0.9.7, provisional\n    + revision 0.9.8, provisional",
    ];
    Fixture::new().run("diff 2025.06.13 2026.05.29").assert(1, &parts);
}
