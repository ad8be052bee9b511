//! Rust gets only what is the same for every device and every build.

use super::{KERNEL, assert_lacks, bindings, generate, with_source};
use crate::fixture::assert_has;

#[test]
fn what_depends_on_the_device_is_left_out_and_named() {
    let source = format!(
        "#ifdef cl_khr_fp16
        #define LANES 8
        typedef short lane;
        #else
        #define LANES 4
        typedef int lane;
        #endif
        typedef struct {{ lane first; }} Row;
        enum {{ PAIRS = LANES / 2 }};
        #if defined(__NV_CL_C_VERSION) && __NV_CL_C_VERSION >= 120
        #define WAVE 32
        #else
        #define WAVE 64
        #endif
        #if defined(cl_khr_fp64) || defined(cl_khr_int64_base_atomics)
        #define WIDE 1
        #endif
        #define SLOTS (__OPENCL_VERSION__ >= 200 ? 32 : 8)
        #define WORD sizeof(size_t)
        #define MODE CLK_ADDRESS_CLAMP
        #define RESIDUE (1.0 + 1e-10 - 1.0)
        #if defined(__OPENCL_VERSION__) && !defined(__CUDACC__)
        #define TENTH 0.1
        #endif
        __attribute__((reqd_work_group_size(WAVE, 1, 1))) {KERNEL}"
    );
    let (run, code) = bindings(&source, "");
    run.assert(0, &["the device's cl_khr_fp16: `LANES`, `PAIRS`, `Row`, `lane`"]);
    run.assert(0, &["__NV_CL_C_VERSION: `WAVE`, `the work-group size of fill`"]);
    run.assert(0, &["extensions: `WIDE`", "VERSION__: `SLOTS`", "addresses: `WORD`"]);
    run.assert(0, &["CLK_ADDRESS_CLAMP: `MODE`", "cl_khr_fp64: `RESIDUE`"]);
    assert_has(&code, &["pub const TENTH: f64 = 0.1;", ".varying_work_group_size()"]);
    assert_eq!(code.matches("pub const").count(), 1, "{code}");
    assert_lacks(&code, &["Row", "Lane"]);
}

#[test]
fn a_device_that_cannot_build_the_kernels_takes_no_constant_away() {
    let source = "
        #ifdef cl_khr_fp64
        typedef double real;
        #define DIGITS 15
        #else
        typedef float real;
        #define DIGITS 6
        #endif
        kernel void twice(global real *x) { *x *= 2; }";
    let (run, code) = bindings(source, "");
    run.assert(
        0,
        &["`twice` takes other types on a device without cl_khr_fp64", "`-U cl_khr_fp64`"],
    );
    assert_has(&code, &["DIGITS: i32 = 15;", r#"("DIGITS", cl::Number::Integer(15))"#]);
    let (_, code) = bindings(source, "-D fine:FINE -U rough:cl_khr_fp64");
    assert_has(&code, &["for Fine { type Real = f64;", "for Rough { type Real = f32;"]);
    assert_eq!(code.matches(r#".undefines(&[ "cl_khr_fp64", ])"#).count(), 1);
}

#[test]
fn a_name_with_two_definitions_is_no_constant_and_neither_is_what_uses_it() {
    let source = format!(
        "#define RADIUS 2
        #define WIDTH (2 * RADIUS + 1)
        #define SAME 1
        enum {{ FIRST_RADIUS = RADIUS, HIDDEN = 1, SHOWN = 3 }};
        #undef RADIUS
        #define RADIUS 5
        #define SAME 1
        #define HIDDEN 2
        #define SHOWN SHOWN
        {KERNEL}"
    );
    let (run, code) = bindings(&source, "");
    run.assert(
        0,
        &["RADIUS, which has two different definitions: `RADIUS`, `WIDTH`", ": `HIDDEN`"],
    );
    assert_has(&code, &["SAME: i32 = 1;", "FIRST_RADIUS: u32 = 2;", "SHOWN: i32 = 3;"]);
    assert_eq!(code.matches("pub const").count(), 3, "{code}");
}

#[test]
fn a_macro_that_devices_define_is_for_the_generator_alone() {
    let source = "#ifdef __NV_CL_C_VERSION\nkernel void warp(void) {}\n#endif";
    bindings(source, "").0.assert(0, &["`warp` is skipped", "`--assume __NV_CL_C_VERSION=VALUE`"]);
    for option in ["--assume", "-D"] {
        let (run, code) = bindings(source, &format!("{option} __NV_CL_C_VERSION=120"));
        assert_eq!(run.text.contains("is read as `--assume"), option == "-D");
        assert_has(&code, &["fn warp<", r#".needs(&["__NV_CL_C_VERSION"])"#]);
        assert_lacks(&code, &[".defines", "pub const"]);
    }
}

#[test]
fn a_required_macro_is_an_argument_and_nothing_keeps_its_example() {
    let source = "
        #if COUNT > 100
        #define IS_MANY 1
        #else
        #define IS_MANY 0
        #endif
        enum { PAIRS = COUNT / 2, TRIPLES = PAIRS / 3, OTHER = 7 };
        typedef struct { int all[COUNT]; } List;
        kernel void sum(global List *list) {}
        kernel void fill(global float *to) { to[COUNT - 1] = GAIN; }";
    let (run, code) = bindings(source, "--require COUNT:uint=4 --require GAIN:f32");
    run.assert(0, &["the macro COUNT: `IS_MANY`, `List`, `PAIRS`, `TRIPLES`", "`sum` is skipped"]);
    assert_has(&code, &["pub count: u32,", "pub gain: f32,", "&cl::Context, macros: Macros)"]);
    assert_eq!(code.matches("pub const").count(), 1, "{code}");
    assert_lacks(&code, &["List", ".defines"]);
}

#[test]
fn a_name_that_files_give_different_meanings_starts_with_its_files() {
    let text = |tile, ty| {
        format!("#define SAME 1\n#define TILE {tile}\ntypedef struct {{ {ty} x; }} Cell;\n{KERNEL}")
    };
    let fixture = with_source(&text("8", "int"));
    fixture.write("blur/k.cl", &text("32", "long"));
    fixture.write("open.cl", &text("__OPENCL_VERSION__", "int"));
    generate(&fixture, "blur/k.cl open.cl")
        .assert(0, &["starts with its file's name: `Cell`, `TILE`, `fill`"]);
    let code = fixture.read("k.rs");
    assert_has(&code, &["const BLUR_K_TILE: i32 = 32;", "_K_TILE: i32 = 8;", "const SAME:"]);
    assert_has(&code, &["struct BlurKCell", "fn blur_k_fill<", "fn open_fill<", "builder.defer("]);
    assert_lacks(&code, &["const TILE", "OPEN_TILE", "fn fill<"]);
}
