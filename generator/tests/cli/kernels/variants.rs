//! One source under several sets of macros.

use super::{KERNEL, bindings, generate, with_source};
use crate::fixture::assert_has;

#[test]
fn a_variants_own_value_wins_over_the_common_one_in_any_order() {
    let source = "kernel void scale(REAL by) {}";
    let (_, code) = bindings(source, "-D fine:REAL=double -D REAL=float -D rough:FAST");
    assert_has(&code, &["impl Variant for Fine { type Real = f64;", "pub by: V::Real,"]);
    assert_has(&code, &["impl Variant for Rough { type Real = f32;"]);
}

#[test]
fn variants_that_differ_in_more_than_types_are_refused() {
    for (in_a, in_b, difference) in [
        ("void k(int x)", "void k(int x, int y)", "the kernel `k` has other arguments"),
        ("void k(global int *x)", "void k(constant int *x)", "the kernel `k` has other arguments"),
        ("void k(void)", "void l(void)", "one has the kernel `k` where the other has `l`"),
        ("void k(void)", "void k(void) {} kernel void l(void)", "only one has the kernel `l`"),
        (
            "void k(void)",
            "__attribute__((reqd_work_group_size(1, 1, 1))) void k(void)",
            "only one requires a work-group size",
        ),
    ] {
        let source = format!("#ifdef A\nkernel {in_a} {{}}\n#else\nkernel {in_b} {{}}\n#endif");
        generate(&with_source(&source), "-D a:A -D b:B")
            .assert(2, &["the variants `a` and `b` differ in more than types", difference]);
    }
}

#[test]
fn a_name_that_the_code_cannot_have_is_refused() {
    let fixture = with_source(KERNEL);
    for name in ["type", "gen", "cl", "kernels", "v", "into", "self_", "a_1"] {
        generate(&fixture, &format!("-D a1:X -D {name}:X"))
            .assert(2, &[&format!("`{name}` cannot name a variant")]);
    }
    generate(&fixture, "-D F32:X").assert(2, &["with the variant in lower case"]);
}

#[test]
fn an_error_names_the_variant_that_has_it() {
    generate(&with_source("kernel void k(REAL x) {}"), "-D good:REAL=float -D bad:REAL=flaot")
        .assert(2, &["in the variant `bad`", "k.cl:1:15: error: unknown type name 'flaot'"]);
}

#[test]
fn a_type_that_is_a_struct_in_only_one_variant_has_one_name() {
    let source = "
        #ifdef COMPLEX
        typedef struct { float2 x, y; } pair;
        #else
        typedef float2 pair;
        #endif
        kernel void k(global pair *to) {}";
    let (_, code) = bindings(source, "-D real:REAL -D complex:COMPLEX");
    assert_has(&code, &["pub type Pair = cl::Float2;", "pub struct Pair {", "Output<V::Pair>"]);
}
