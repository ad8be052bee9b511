//! What each thing in the source becomes, and the notices about it.

use super::{KERNEL, assert_lacks, bindings};
use crate::fixture::assert_has;

#[test]
fn comments_and_names_stay_text() {
    let source = "
        /* ```
           panic!(); \"] <script> [link] \u{202e}\u{1b}
           ```
           -     panic!();
           `\u{1}`\u{1}`rust`
           `a < b` */
        kernel void a$b(int $) {}";
    let (_, code) = bindings(source, "-D TEXT=\"]);\u{202e}");
    assert_has(&code, &[r#"/// panic!(); "\] \<script\> \[link\] ///"#, "/// `a < b`"]);
    assert_has(&code, &[r"/// \`\`\`rust\`"]);
    assert_has(&code, &["fn a_b<", "pub unnamed: i32", r#"("TEXT", "\"]);\u{202e}")"#]);
    assert_lacks(&code, &["```", "\u{202e}", "\u{1b}"]);
}

#[test]
fn a_comment_goes_to_the_item_that_it_is_about() {
    let source = "
        typedef struct {
            // Sizes:
            int width; // in cells
            // The rows.
            int height;
            int depth;
        } Grid;
        #define tileSide 4
        // Clears a grid.
        __attribute__((reqd_work_group_size(1, 1, 1)))
        kernel void clear(Grid grid) {
        } // end of clear";
    let (_, code) = bindings(source, "-D SCALE=2");
    assert_has(&code, &["/// in cells pub width", "/// The rows. pub height", "/// `depth`. pub"]);
    assert_has(&code, &["/// `tileSide` of the kernels' source. pub const TILE_SIDE"]);
    assert_has(&code, &["given for the macro `SCALE`. pub const SCALE", "/// Clears a grid."]);
    assert_lacks(&code, &["end of clear"]);
}

#[test]
fn keywords_and_names_that_differ_only_in_case_get_names_of_their_own() {
    let source = "
        #define size 1
        #define SIZE 2
        enum { IN_h = 9, In_H = 8 };
        typedef struct { int type, self, fooBar, foo_bar; } Kernels;
        kernel void match(Kernels in, int N, int n) {}
        kernel void build(int gen) {}
        kernel void addOne(void) {}
        kernel void add_one(void) {}
        kernel void start_match(void) {}";
    let (run, code) = bindings(source, "");
    run.assert(
        0,
        &["among the constants", "`size` is `SIZE_2`", "`N` is `n_2`", "`build` is `build_2`"],
    );
    assert_has(&code, &["const IN_h: u32 = 9;", "const In_H: u32 = 8;"]);
    assert_lacks(&code, &["IN_H"]);
    assert_has(&code, &["const SIZE_2: i32 = 1;", "const SIZE: i32 = 2;", "pub r#in: Kernels2,"]);
    assert_has(&code, &[r#"r#type is "type""#, r#"self_ is "self""#, r#"foo_bar_2 is "fooBar""#]);
    assert_has(&code, &["/// `N`. pub n_2: i32", "/// `n`. pub n: i32", "pub r#gen: i32"]);
    assert_has(&code, &["fn r#match<", "fn start_match_2<", "fn start_match<", "fn build_2<"]);
    assert_has(&code, &["`addOne`, for its limits and other queries. pub add_one_2:"]);
}

#[test]
fn only_a_macro_with_one_value_is_a_constant() {
    let source = format!(
        "#define LIST 1, 2
        #define HERE __LINE__
        #define NEXT_LINE (HERE + 1)
        #define UNIQUE __COUNTER__
        #define INSIDE_OUT ) (
        #define GONE 1
        #undef GONE
        #define SUM 1 + max_value
        #define max_value 2u
        #define BRACE '{{'
        #define SPACE global
        #define SAME_SPACE SPACE
        {KERNEL}"
    );
    let (run, code) = bindings(&source, "");
    run.assert(0, &[": GONE, HERE, INSIDE_OUT, LIST, NEXT_LINE, SAME_SPACE, SPACE, UNIQUE\n"]);
    assert_has(&code, &["SUM: u32 = 3;", "MAX_VALUE: u32 = 2;", "BRACE: i32 = 123;"]);
    assert_eq!(code.matches("pub const").count(), 3, "{code}");
    assert_lacks(&code, &["pub type"]);
}

#[test]
fn the_source_is_read_as_a_driver_reads_it() {
    let source = "
        #ifndef __OPENCL_VERSION__
        #include <the_hosts_header.h>
        #endif
        #define VERSION __OPENCL_C_VERSION__
        __attribute__((annotate(\"no kernel\"))) void helper(int x) {}
        __attribute__((annotate(\"a \\\" b\"))) kernel void real(int x) {}";
    for (options, version) in [("--std 1.2", 120), ("--std 1.1", 110), ("--std cl3.0", 300)] {
        let (_, code) = bindings(source, options);
        assert_has(&code, &[&format!("VERSION: i32 = {version};"), "fn real<"]);
        assert_lacks(&code, &["helper"]);
    }
}

#[test]
fn a_union_and_a_pointer_get_a_form_and_a_notice_if_a_kernel_takes_them() {
    let source = "
        typedef union { float f; uint bits; } Value;
        typedef union { float f; uint bits; } Private;
        typedef struct { global int *next; Value value; } Node;
        kernel void walk(global Node *node) {}";
    let (run, code) = bindings(source, "");
    run.assert(0, &["notice: the union `Value` is bytes", "the pointer `Node.next` is an address"]);
    assert_lacks(&run.text, &["Private"]);
    assert_has(&code, &["pub fn set_bits(&mut self, value: u32)", "pub next: u64,", "fn walk<"]);
}

#[test]
fn a_kernel_that_cannot_be_bound_is_skipped_alone() {
    let source = format!(
        "typedef struct {{ int count; float items[]; }} List;
        kernel void total(global List *list) {{}}
        #ifndef cl_khr_fp64
        kernel void emulated(void) {{}}
        #endif
        {KERNEL}"
    );
    let (run, code) = bindings(&source, "");
    run.assert(0, &["k.cl: the kernel `total` is skipped: argument `list`", "`float[]`"]);
    run.assert(
        0,
        &["`emulated` is skipped: the source has it only for devices without cl_khr_fp64"],
    );
    assert_has(&code, &["fn fill<"]);
    assert_lacks(&code, &["total", "emulated"]);
}

#[test]
fn a_typedef_of_an_array_is_checked_by_its_element() {
    let source = "
        typedef float row[4];
        typedef row matrix[4];
        typedef global row *rows;
        kernel void k(global matrix *a, global matrix b, rows c, global row (*d)[2]) {}";
    let (_, code) = bindings(source, "");
    assert_has(
        &code,
        &[
            r#"<f32>>("a", "matrix[0][0]")"#,
            r#"("b", "row[0]")"#,
            r#"("c", "row[0]")"#,
            r#"("d", "row[0]")"#,
        ],
    );
}

#[test]
fn a_kernel_needs_the_extension_that_guards_its_body() {
    let source = "
        kernel void precise(void);
        #ifdef cl_khr_fp64
        kernel void precise(void) {}
        #endif";
    assert_has(&bindings(source, "").1, &[r#".needs(&["cl_khr_fp64"])"#]);
}

#[test]
fn a_kernel_named_like_a_built_in_and_one_that_takes_half_get_notices() {
    let (run, _) = bindings(&format!("{KERNEL} kernel void step(global half *x) {{}}"), "");
    run.assert(0, &["`step` has the name of a built-in function", "`_cl_step`", "`half` feature"]);
    assert_lacks(&run.text, &["fill"]);
    assert_eq!(bindings(KERNEL, "").0.text, "Wrote k.rs\n");
}
