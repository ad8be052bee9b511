//! A pointer that is only read takes `&`, even without `const`.

use super::bindings;

const HELPERS: &str = "
    typedef struct { int n; int all[2]; float4 v; } Item;
    typedef global int *hidden;
    #define FLIP(pointer) p->wzyx = 0
    int get(global int *all, int at) { return all[at]; }
    void set(global int *all) { *all = 1; }
    int get_hidden(hidden all) { return *all; }
    global int *next(global int *all) { return all + 1; }";

/// Each parameter `p` with a body that has `out` to write to, and whether it only reads.
const CASES: [(&str, &str, bool); 30] = [
    ("int *p", "*out = p[0] + *p + (p + 1)[2];", true),
    ("int *restrict p", "if (p && p != out) { p++; p += 2; *out = *p++; }", true),
    ("int p[]", "*out = p[1];", true),
    ("int *p", "*out = get(p, 1) + vload2(0, p).y + sizeof *p;", true),
    ("int *p", "global int *row = p + 2; row = *out ? p : row; *out = *row;", true),
    ("int *p", "*out = *(global const short *)&p[1];", true),
    ("Item *p", "Item own = *p; *out = own.n + p->all[1] + p[2].v.x + p->v.zw.y;", true),
    ("float4 *p", "*out = (p[0] + p->wzyx).x;", true),
    ("int *p", "", false),
    ("int *p", "(p[0]) = 1;", false),
    ("int *p", "p[0]++;", false),
    ("int *p", "*p |= 1;", false),
    ("int p[]", "p[1] = 1;", false),
    ("int *p", "atomic_inc(&p[1]);", false),
    ("int *p", "vstore2(0, 0, p);", false),
    ("int *p", "set(p + 1);", false),
    ("int *p", "*next(p) = 1;", false),
    ("int *p", "global int *row; row = p; *row = 1;", false),
    ("int *p", "global int **at = &p; **at = 1;", false),
    ("int *p", "global int *all[] = {p}; *all[0] = 1;", false),
    ("int *p", "*(*out ? p : out) = 1;", false),
    ("int *p", "*(global int *)(size_t)p = 1;", false),
    ("int *p", "*(global int *)(global const int *)p = 1;", false),
    ("int *p", "*out = *p;\n#ifdef CLEAR\n*p = 0;\n#endif\n", false),
    ("int *p", "*out = get_hidden(p);", false),
    ("int (*p)[2]", "*out = p[0][0];", false),
    ("Item *p", "p->all[1] = 1;", false),
    ("Item *p", "(p + 1)->v.xy = 1;", false),
    ("float4 *p", "(*(p + 1)).wzyx = 1;", false),
    ("float4 *p", "FLIP(p);", false),
];

#[test]
fn only_a_pointer_that_compiles_as_const_is_taken_for_one() {
    let kernels = CASES.iter().enumerate().map(|(at, (parameter, body, _))| {
        format!("\nkernel void k{at}(global {parameter}, global int *out) {{ {body} }}")
    });
    let source = HELPERS.to_owned() + &String::from_iter(kernels);
    for options in ["", "--std 2.0"] {
        let (_, code) = bindings(&source, options);
        for (at, (_, body, only_reads)) in CASES.iter().enumerate() {
            let (_, fields) =
                code.split_once(&format!("pub struct K{at}<'a> {{ /// `p`. ")).unwrap();
            assert_eq!(fields.starts_with("pub p: &'a dyn"), *only_reads, "{body} {options}");
        }
    }
}

#[test]
fn a_pointer_that_one_variant_writes_to_is_mutable_in_all() {
    let source = "kernel void k(global int *a, global int *b) { USE(*a); USE(*b); *b = 1; }";
    let (_, code) = bindings(source, "-D reads:USE(x)=(x)+1 -D writes:USE(x)=(x)++");
    assert!(code.contains("pub a: &'a mut dyn") && !code.contains(".read_only"), "{code}");
}
