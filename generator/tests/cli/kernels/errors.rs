//! Bad input gets an error that names the cause, and loses nothing.

use std::fs;

use super::{KERNEL, assert_lacks, bindings, generate, with_source};
use crate::fixture::{Run, assert_has};

#[test]
fn clangs_message_has_the_file_and_line_and_the_old_output_stays() {
    let fixture = with_source(KERNEL);
    generate(&fixture, "").assert(0, &[]);
    let old = fixture.read("k.rs");
    fixture.write("lib/bad.h", "\n\nunknown x;");
    for (source, message) in [
        ("\nkernel void k(int a) { b = a; }", "k.cl:2:24: error: use of undeclared identifier 'b'"),
        ("#include \"lib/bad.h\"", "lib/bad.h:3:1: error: unknown type name 'unknown'"),
        ("#include \"absent.h\"", "k.cl:1:10: fatal error: 'absent.h' file not found"),
        ("#include \"k.cl\"", "nested too deeply"),
        (&"unknown x;\n".repeat(25), "k.cl:10:1: error"),
        ("k\0e\0r\0", "not UTF-16"),
    ] {
        fixture.write("k.cl", source);
        for options in ["", "--check"] {
            generate(&fixture, options).assert(2, &[message]);
            assert_eq!(fixture.read("k.rs"), old);
        }
    }
}

#[test]
fn only_the_first_errors_are_shown() {
    let run = generate(&with_source(&"#error no\n".repeat(25)), "");
    run.assert(2, &["k.cl:10:2: error: no\nand 15 more"]);
}

#[test]
fn wrong_options_are_named() {
    let fixture = with_source(KERNEL);
    for (options, message) in [
        ("absent.cl", "could not read absent.cl"),
        ("headers", "headers is not a file"),
        ("-I absent", "there is no folder absent"),
        ("--std 4.0", "\"4.0\" is no version of OpenCL C"),
        ("-D 1X=2", "\"1X=2\" is not NAME"),
        ("-D X=1\n#error", "on one line"),
        ("-D X=1\\", "on one line"),
        ("-D X=/*", "on one line"),
        ("-U X=1", "-U takes NAME"),
        ("-D X -U X", "two kinds of option give the macro X"),
        ("-D a:X --require X", "two kinds of option give the macro X"),
        ("--require X:char", "cannot be of the type \"char\""),
        ("--require X:uint=-1", "is no `uint`"),
        ("+", "a `+` joins two files"),
        ("+ k.cl", "k.cl is in one program twice"),
    ] {
        generate(&fixture, options).assert(2, &[message]);
        assert!(!fixture.path("k.rs").exists());
    }
}

#[test]
fn a_file_that_a_person_has_written_is_not_replaced() {
    let fixture = with_source(KERNEL);
    fixture.write("main.rs", "fn main() {}");
    fixture.run("kernels k.cl --out main.rs").assert(2, &["main.rs was not written by"]);
    fixture.run("kernels k.cl --out k.cl").assert(2, &["k.cl was not written by"]);
    fixture.run("kernels k.cl --out headers").assert(2, &["has to be a Rust file"]);
    assert_eq!([fixture.read("main.rs"), fixture.read("k.cl")], ["fn main() {}", KERNEL]);
}

#[test]
fn a_test_for_a_file_that_only_a_preprocessor_could_name_is_refused() {
    let fixture = with_source("#define PART \"a.h\"\n#if __has_include(PART)\n#endif");
    generate(&fixture, "").assert(2, &["k.cl: bindings cannot answer `__has_include(PART)`"]);
}

#[test]
fn control_characters_do_not_reach_the_terminal() {
    let fixture = with_source("#error \u{1b}[2Jgone\n");
    let error = generate(&fixture, "");
    error.assert(2, &["[2Jgone"]);
    fixture.write("\u{1b}[2J.cl", "");
    let notice = Run::of(fixture.command("kernels --out k.rs").arg("\u{1b}[2J.cl"));
    notice.assert(0, &["\\u{1b}[2J.cl: there is no kernel to bind"]);
    let for_cargo = cl_gen::Kernels::new(fixture.path("k.cl")).write(fixture.path("k.rs"));
    assert_lacks(
        &format!("{}{}{:#}", error.text, notice.text, for_cargo.unwrap_err()),
        &["\u{1b}"],
    );
}

#[test]
fn a_file_past_the_limit_is_refused() {
    let fixture = with_source("");
    let file = fs::File::options().write(true).open(fixture.path("k.cl")).unwrap();
    file.set_len((64 << 20) + 1).unwrap();
    generate(&fixture, "").assert(2, &["k.cl is past the limit of 64 MiB"]);
}

#[test]
fn structs_past_the_limit_of_nesting_skip_their_kernel_alone() {
    let structs: String =
        (1..=100).map(|at| format!("typedef struct {{ s{} x; }} s{at};\n", at - 1)).collect();
    let source = format!(
        "typedef struct {{ int x; }} s0;\n{structs}
        kernel void deep(global s100 *it) {{}}
        kernel void shallow(global s99 *it) {{}}"
    );
    let (run, code) = bindings(&source, "");
    run.assert(0, &["the kernel `deep` is skipped", "deeper than the limit of 100"]);
    assert_has(&code, &["pub unsafe fn shallow"]);
}
