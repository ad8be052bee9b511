//! A signature's check refuses what is certainly wrong behind a typedef, and nothing that may be right.

use cl_safe::types::Float4;
use cl_safe::{Buffer, BuildOptions, ErrorKind, KernelType, Result};

use crate::{PROGRAM, assert_refused};

macro_rules! structs {
    ($($name:ident { $($field:ident: $ty:ty),* })*) => {$(
        #[derive(Clone, Copy, KernelType)]
        #[repr(C)]
        #[allow(non_camel_case_types)]
        struct $name { $($field: $ty),* }
    )*};
}

structs! {
    Point { x: f32, y: f32 }
    uint { x: f32 }
    Matrix { m: [f32; 16] }
    Padded { a: f32, _padding: [u32; 3], b: Float4 }
    Reserved { r#for: f32, global: u32, half: Point }
}

#[derive(Clone, Copy)]
#[repr(transparent)]
struct Impostor(u8);

// SAFETY: `Impostor` is a transparent `u8`, for which zero is valid.
unsafe impl cl_safe::bytemuck::Zeroable for Impostor {}
// SAFETY: `Impostor` is a transparent `u8`, so it has no padding and any byte is valid.
unsafe impl cl_safe::Pod for Impostor {}

impl KernelType for Impostor {
    const NAME: &'static str = "float16";
}

/// Checks a buffer of `T` against the pointer `x` that `parameter` declares after `types`.
fn check<T: KernelType>(types: &str, parameter: &str) -> Result<()> {
    let source = format!("{types} kernel void k(global {parameter}) {{}}");
    PROGRAM.context().build(&source)?.kernel::<(&mut Buffer<T>,)>("k").map(drop)
}

#[test]
fn other_names_and_shapes_of_the_same_layout_pass() -> Result<()> {
    check::<Point>("typedef struct { float re, im; } T;", "T *x")?;
    check::<[f32; 2]>("typedef struct { float re, im; } T;", "T *x")?;
    check::<Matrix>("struct T { float m[4][4]; };", "struct T *x")?;
    check::<Matrix>("struct T { float4 m[4]; };", "struct T *x")?;
    check::<Padded>("typedef struct { float a, padding[3]; float4 b; } T;", "T *x")?;
    check::<f32>("typedef float T[4][4];", "T *x")?;
    check::<i32>("typedef enum { A, B } T;", "T *x")?;
    check::<u16>("typedef half T;", "T *x")?;
    check::<u8>("typedef struct { float a; int b; } T;", "T *x")?;
    check::<f32>("typedef float4 T;", "T *x")?;
    check::<u64>("", "size_t *x")?;
    check::<f32>("typedef global float *T;\n#define float double\n#define global\n", "T x")?;
    check::<Point>("typedef union { float2 v; struct { float x, y; }; int2 i; } T;", "T *x")?;
    check::<Point>(
        "#if 0\ntypedef struct { int z; } T;\n#endif\n#define NEW(n) typedef struct { float x, y; } n\nNEW(T);",
        "T *x",
    )?;
    check::<Reserved>(&Reserved::declaration(), "Reserved *x")
}

#[test]
fn another_number_size_or_order_is_a_mismatch() {
    for checked in [
        check::<u64>("typedef float T;", "T *x"),
        check::<i32>("typedef float T;", "T *x"),
        check::<i32>("typedef uint T;", "T *x"),
        check::<f32>("", "float3 *x"),
        check::<f32>("typedef float3 T;", "T *x"),
        check::<f32>("typedef int T[4];", "T *x"),
        check::<Point>("typedef struct { float x; int id; } T;", "T *x"),
        check::<Point>("typedef struct { float x, y, z; } Point;", "Point *x"),
        check::<Reserved>(
            "typedef struct { float y, x; } P; typedef struct { float a; uint b; P half_; } T;",
            "T *x",
        ),
        check::<Impostor>("", "float16 *x"),
        check::<uint>("", "uint *x"),
        check::<u8>("", "size_t *x"),
        check::<u8>("typedef float real;", "real (*x)[4]"),
        check::<Point>("typedef struct { float x, y, z; } T;", "T *x"),
        check::<Point>("typedef struct { float y, x; } T;", "T *x"),
        check::<Point>("typedef struct { int x, y; } T;", "T *x"),
        check::<Point>("union T { float x[4]; };", "union T *x"),
    ] {
        let error = checked.unwrap_err();
        assert!(
            matches!(error.kind(), ErrorKind::Mismatch { .. } | ErrorKind::ArgumentType { .. }),
            "{error}"
        );
    }
}

#[test]
fn source_that_no_longer_builds_is_not_taken_for_a_match() -> Result<()> {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("real.h"), "typedef float real;").unwrap();
    let source = "#include \"real.h\"\nkernel void k(global real *x) {}";
    let program =
        PROGRAM.context().build_with(source, BuildOptions::new().include(folder.path()))?;
    drop(folder);
    let checked = program.kernel::<(&mut Buffer<u64>,)>("k");
    assert_refused(checked, "cannot be checked");
    Ok(())
}

#[test]
fn a_struct_of_an_included_file_and_one_of_a_linked_part_are_checked() -> Result<()> {
    let (context, folder) = (PROGRAM.context(), tempfile::tempdir().unwrap());
    let (header, source) =
        ("typedef struct { float y, x; } T;", "#include \"t.h\"\nkernel void k(global T *x) {}");
    std::fs::write(folder.path().join("t.h"), header).unwrap();
    let built = context.build_with(source, BuildOptions::new().include(folder.path()))?;
    let helper = context.compile("typedef int T; T same(T k) { return k; }", &[], "")?;
    let linked = context.link(&[&helper, &context.compile(source, &[("t.h", header)], "")?], "")?;
    for program in [built, linked] {
        program.kernel::<(&mut Buffer<[f32; 2]>,)>("k")?;
        assert_refused(program.kernel::<(&mut Buffer<Point>,)>("k"), "`T.y` is at byte 0");
    }
    Ok(())
}

#[test]
fn a_number_does_not_pass_for_a_handle_behind_a_typedef() -> Result<()> {
    let program = PROGRAM.context().build("typedef sampler_t S; kernel void k(S s) {}")?;
    assert!(program.kernel::<(u64,)>("k").is_err() && program.kernel::<(u32,)>("k").is_err());
    program.kernel::<(&cl_safe::Sampler,)>("k").map(drop)
}

#[test]
fn a_type_with_no_size_spoils_no_other_check() -> Result<()> {
    let source =
        "struct Hidden; typedef float real; kernel void k(global struct Hidden *h, real x) {}";
    let program = PROGRAM.context().build(source)?;
    type Anything = &'static dyn cl_safe::bindings::Input<std::ffi::c_void>;
    program.kernel::<(Anything, f32)>("k")?;
    assert_refused(program.kernel::<(Anything, i32)>("k"), "`real` is `float`");
    Ok(())
}
