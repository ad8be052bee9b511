//! What the output depends on, and what it does not.

use std::fs;

use super::{KERNEL, assert_lacks, generate, with_source};
use crate::fixture::{Fixture, Run, assert_has};

const SOURCE: &str = "#include \"body.h\"

// The côté of a tile,
// in cells.
#define TILE (2 + \\
              2)
#define NAME_LENGTH sizeof(__FILE__)

/* Weighs a body,
 * naïvely. */
kernel void weigh(global Body *body, // déjà vu
                  float extra) {
    body->mass += extra;
}
";
const HEADER: &str = "/// Un résumé.\ntypedef struct {\n    float mass; // in µg\n} Body;\n";

/// The output for the files above, when `save` turns each into bytes.
fn output_for(save: impl Fn(&str) -> Vec<u8>) -> String {
    let fixture = Fixture::new();
    for (name, text) in [("k.cl", SOURCE), ("body.h", HEADER)] {
        fs::write(fixture.path(name), save(text)).unwrap();
    }
    generate(&fixture, "").assert(0, &[]);
    fixture.read("k.rs")
}

#[test]
fn the_way_that_a_file_is_saved_changes_nothing() {
    let clean = output_for(|text| text.into());
    assert_has(
        &clean,
        &["/// The côté of a tile,\n", "/// naïvely.\n", "/// déjà vu\n", "/// in µg\n"],
    );
    assert_has(&clean, &["/// Un résumé.\n", "pub const TILE: i32 = 4;"]);
    assert_eq!(output_for(|text| format!("\u{feff}{text}").into()), clean);
    for line_end in ["\r\n", "\r", " \t\n"] {
        assert_eq!(output_for(|text| text.replace('\n', line_end).into()), clean, "{line_end:?}");
    }
    assert_eq!(output_for(|text| text.chars().map(|c| c as u8).collect()), clean);
}

#[test]
fn the_place_of_the_project_and_the_working_folder_change_nothing() {
    let fixture = Fixture::new();
    let mut outputs = Vec::new();
    for root in ["plain", "mes  noyaux d'été"] {
        fixture.write(&format!("{root}/kernels/k.cl"), SOURCE);
        fixture.write(&format!("{root}/lib/body.h"), HEADER);
        let (root, out) = (fixture.path(root), fixture.path(root).join("src/k.rs"));
        for (folder, way) in
            [(&*root, "".as_ref()), (&root.join("lib"), "..".as_ref()), (&fixture.path(""), &*root)]
        {
            let mut command = fixture.command("kernels");
            command.current_dir(folder).arg(way.join("kernels/k.cl"));
            command.arg("-I").arg(way.join("lib")).arg("--out").arg(way.join("src/k.rs"));
            Run::of(&mut command).assert(0, &[]);
            outputs.push(fs::read_to_string(&out).unwrap());
            fs::remove_file(&out).unwrap();
        }
    }
    assert_has(&outputs[0], &[r#"new("lib/body.h", include_bytes!("../lib/body.h")"#]);
    outputs.iter().for_each(|output| assert_eq!(*output, outputs[0]));
}

#[test]
fn check_fails_for_a_changed_interface_and_not_for_a_changed_body() {
    let fixture = with_source(SOURCE);
    fixture.write("body.h", HEADER);
    generate(&fixture, "--check").assert(1, &["k.rs is stale"]);
    assert!(!fixture.path("k.rs").exists());
    generate(&fixture, "").assert(0, &[]);
    fixture.edit("k.cl", "body->mass += extra;", "// Twice.\n\n    body->mass += 2 * extra;");
    fixture.edit("k.rs", "\n", "\r\n");
    generate(&fixture, "--check").assert(0, &["k.rs is up to date"]);
    generate(&fixture, "--check -D MORE").assert(1, &[]);

    fixture.write("new.h", "");
    for (name, from, to) in [
        ("k.cl", "float extra", "int extra"),
        ("k.cl", "(2 +", "(3 +"),
        ("k.cl", "// The", "#include \"new.h\"\n// The"),
        ("body.h", "float mass", "double mass"),
    ] {
        let old = fixture.read("k.rs");
        fixture.edit(name, from, to);
        generate(&fixture, "--check").assert(1, &["k.rs is stale"]);
        assert_eq!(fixture.read("k.rs"), old);
        generate(&fixture, "").assert(0, &[]);
    }
}

#[test]
fn every_include_that_some_device_may_reach_is_carried() {
    let fixture = with_source(&format!(
        "/* First. */ #include \"two  spaces é.h\"
        #define NAME \"by_macro.h\"
        #include NAME
        #include <stdint.h>
        #ifdef cl_acme_tiles
        #include \"acme.h\"
        #include \"absent.h\"
        #endif
        {KERNEL}"
    ));
    ["two  spaces é.h", "by_macro.h", "acme.h"].iter().for_each(|name| fixture.write(name, ""));
    generate(&fixture, "").assert(0, &["<stdint.h> comes with clang"]);
    let code = fixture.read("k.rs");
    assert_has(
        &code,
        &[r#"("\"two  spaces é.h\"", 1)"#, r#"("\"by_macro.h\"", 2)"#, r#"("\"acme.h\"", 3)"#],
    );
    assert_has(&code, &[r#"("<stdint.h>", cl::File::OF_DRIVER)"#]);
    assert_lacks(&code, &["absent.h"]);
}

#[test]
fn the_sources_are_indented_by_their_brackets() {
    let fixture = with_source(&format!("#define TILE 4\n{KERNEL}"));
    generate(&fixture, "-D SCALE=2 --std 2.0").assert(0, &[]);
    let expected = r#"
        cl::Source::new(&[
            cl::File::new("k.cl", include_bytes!("k.cl"), &[]),
        ])
        .language("CL2.0")
        .defines(&[
            ("SCALE", "2"),
        ])
        .constants(&[
            ("SCALE", cl::Number::Integer(2)),
            ("TILE", cl::Number::Integer(4)),
        ])
        .defined_once(&[
            "SCALE",
            "TILE",
        ])
        .signatures(&[
            ("fill", "__global int *"),
        ]),
    ];
}
"#;
    assert_has(&fixture.read("k.rs"), &[expected]);
}
