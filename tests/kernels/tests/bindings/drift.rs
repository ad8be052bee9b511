//! Source that no longer matches its bindings is an error that names what differs.

use cl_kernel_tests::features::{BodyT, Kernels};
use cl_safe::bindings::{Builder, File, Input, Interface, Number, Output, Parameter, Source};
use cl_safe::types::Int4;
use cl_safe::{BuildOptions, Error, ErrorKind, Result};
use cl_tests::Driver;

use crate::CONTEXT;

const SOURCE: &str = "#define COUNT 16
    enum { FIRST, SECOND };
    typedef float real;
    #include \"body.h\"
    kernel void k(real a, real b, global const body_t *from, global int *to) { *to = COUNT; }
    constant float HALF = 0.5f;
    int first(global int4 *all) { return all->x; }
    kernel void l(global int4 *only_read, global const int (*rows)[2]) { first(only_read); }";
const HEADER: &str = "typedef struct { float3 position; real mass; int tags[2][3]; } body_t;";

/// Builds the source above, with `old` replaced by `new`, against the interface that it had before.
fn build_edited(old: &str, new: &str) -> Result<()> {
    const PARAMETERS: &[Parameter] = &[
        Parameter::new::<f32>("a", "real"),
        Parameter::new::<f32>("b", "real"),
        Parameter::new::<&dyn Input<BodyT>>("from", "body_t"),
        Parameter::new::<&mut dyn Output<i32>>("to", ""),
    ];
    const POINTERS: &[Parameter] = &[
        Parameter::new::<&dyn Input<Int4>>("only_read", ""),
        Parameter::new::<&dyn Input<i32>>("rows", ""),
    ];
    let [main, header] = [SOURCE, HEADER].map(|text| text.replace(old, new).leak().as_bytes());
    let files = vec![
        File::new("main.cl", main, &[("\"body.h\"", 1)]),
        File::new("lib/body.h", header, &[]),
    ];
    let source = Source::new(files.leak())
        .constants(&[
            ("COUNT", Number::Integer(16)),
            ("FIRST", Number::Integer(0)),
            ("HALF", Number::Float(0.5)),
        ])
        .defined_once(&["COUNT"])
        .signatures(&[
            ("k", "real, real, global const body_t *, global int *"),
            ("l", "const global int4 *, global const int (*)[2]"),
        ])
        .read_only(&[("first", "all"), ("l", "only_read")]);
    let interfaces = [Interface::new("k", PARAMETERS), Interface::new("l", POINTERS)];
    Builder::new(&CONTEXT, "").build(&source, &interfaces).map(drop)
}

#[track_caller]
fn assert_says(error: Error, part: &str) {
    assert!(error.to_string().contains(part), "{part:?} is not in: {error}");
}

#[test]
fn an_edit_that_keeps_the_interface_needs_nothing() -> Result<()> {
    build_edited("*to = COUNT;", "*to = 2; /* twice */")?;
    build_edited("real mass;", "real /* in kg */\n mass ;")?;
    build_edited("*to = COUNT;", "\n#define mass from->tags[0][0]\n*to = mass;")?;
    build_edited("COUNT 16", "COUNT \\ \r\n (4 * 4u)")?;
    build_edited("global int4 *", "const global int4 *")?;
    build_edited("#include \"body.h\"", "/* a */ # include \\\n \"body.h\"; // b")?;
    build_edited("kernel void k(real a", "typedef float other; kernel void k(other a")
}

#[test]
fn each_kind_of_change_is_named() {
    // NVIDIA's compiler does not let a source pass for that of a compiler without clang's built-ins.
    let without_clang = match Driver::under_test() {
        Driver::Nvidia => "undefining builtin macro",
        _ => "based on clang",
    };
    for (old, new, part) in [
        ("real a, real b", "real b, real a", "argument 0 (`a`) of `k`"),
        ("typedef float", "typedef int", "`real` is not `float`"),
        (
            "kernel void k(real a",
            "typedef long other; kernel void k(other a",
            "`other` is not `float`",
        ),
        ("int *to", "uint *to", "(`to`) of `k`"),
        ("int *to", "int16 *to", "the kernel has `int16`"),
        ("int *to", "size_t *to", "the kernel has `size_t`"),
        ("int *to) { *to", "int (*to)[2]) { **to", "the kernel `k`"),
        (
            "kernel void k(real a, real b, global const body_t",
            "typedef struct { long4 v; int i[4]; } __attribute__((packed)) other;
            kernel void k(real a, real b, global const other",
            "`other.position` is not",
        ),
        (
            "global const body_t",
            "global body_t",
            "(`from`) of `k` differs between Rust and OpenCL C: the pointer is no longer `const`",
        ),
        ("real a, ", "", "`k`"),
        ("void k", "void renamed", "no kernel `k`"),
        (
            "kernel void k",
            "__attribute__((reqd_work_group_size(2, 1, 1))) kernel void k",
            "work-group size is [2, 1, 1]",
        ),
        ("float3 position", "float2 position", "`body_t` is not of 48 bytes"),
        (
            "real mass; int tags[2][3];",
            "int tags[2][3]; real mass;",
            "`body_t.mass` is not at byte 16",
        ),
        ("int tags", "uint tags", "`body_t.tags[0][0]` is not `int`"),
        ("[2][3];", "[2][3]; int in_the_padding;", "`body_t` is not made of these"),
        ("real mass", "real weight", "`body_t.mass`"),
        ("COUNT 16", "COUNT 160", "`COUNT`"),
        ("#define COUNT 16", "#if 0\n#define COUNT 16\n#endif\n#define COUNT 8", "`COUNT`"),
        ("#define COUNT 16", "#define COUNT 8\n#undef COUNT\n#define COUNT 16", "defined once"),
        ("FIRST, SECOND", "SECOND, FIRST", "`FIRST`"),
        ("0.5f", "0.50000006f", "`HALF` is not 0.5"),
        ("typedef float", "#undef __has_builtin\ntypedef float", without_clang),
        ("HALF", "SEMI", "the constant `HALF`"),
        ("const int (*rows)", "int (*rows)", "the kernel `l`"),
        ("(*rows)[2]", "(*rows)[3]", "the kernel `l`"),
        ("first(only_read)", "*only_read = 0", "the pointer `only_read` of `l`"),
        ("first(only_read)", "only_read->xy = 0", "the kernel `l`"),
        ("first(only_read)", "*(global int *)only_read = 0", "the pointer `only_read` of `l`"),
        ("return all->x", "return atomic_inc((global int *)all)", "the pointer `all` of `first`"),
    ] {
        assert_says(build_edited(old, new).expect_err(new), part);
    }
}

#[test]
fn a_build_option_that_changes_a_type_is_an_error() {
    let kernels =
        Kernels::build_with(&CONTEXT, BuildOptions::new().define("REAL", "long")).unwrap();
    assert!(kernels.step.kernel().is_err());
    let error = kernels.build_all().unwrap_err();
    assert!(matches!(error.kind(), ErrorKind::Mismatch { .. }), "{error}");
    assert_says(error, "argument 0 (`extra`) of `weigh`");
}

#[test]
fn an_include_that_is_newer_than_the_bindings_asks_for_new_ones() -> Result<()> {
    for name in ["\"new.h\"", "<new.h>"] {
        let error = build_edited("typedef float", &format!("#include {name}\ntypedef float"));
        let error = error.unwrap_err();
        assert_says(error.clone(), &format!("do not carry {name}; generate them again"));
        assert_says(error, "main.cl:3:");
    }
    let error =
        build_edited("typedef float", "#if __has_include(\"new.h\")\n#endif\ntypedef float");
    assert_says(error.unwrap_err(), "generate_them_again");
    build_edited("typedef float", "#if 0\n#include \"new.h\"\n#endif\ntypedef float")
}

#[test]
fn a_log_gives_the_users_own_file_and_line() {
    assert_says(build_edited("*to = COUNT", "*to = absent").unwrap_err(), "main.cl:5:");
    assert_says(build_edited("real mass", "\n\nunknown mass").unwrap_err(), "lib/body.h:3:");
}
