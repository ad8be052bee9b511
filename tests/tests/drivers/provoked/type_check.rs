//! `check_types` refuses what is certainly wrong behind a typedef, and nothing that may be right.

use cl_safe::types::Float4;
use cl_safe::{Buffer, BuildOptions, ErrorKind, KernelType, Result};

use crate::{PROGRAM, assert_refused};

macro_rules! structs {
    ($($name:ident { $($field:ident: $ty:ty),* })*) => {$(
        #[derive(Clone, Copy, KernelType)]
        #[repr(C)]
        struct $name { $($field: $ty),* }
    )*};
}

structs! {
    Point { x: f32, y: f32 }
    Matrix { m: [f32; 16] }
    Padded { a: f32, _padding: [u32; 3], b: Float4 }
    Reserved { r#for: f32, global: u32, half: Point }
}

/// Checks a buffer of `T` against the pointer `x` that `parameter` declares after `types`.
fn check<T: KernelType>(types: &str, parameter: &str) -> Result<()> {
    let source = format!("{types} kernel void k(global {parameter}) {{}}");
    PROGRAM.context().build(&source)?.kernel::<(&mut Buffer<T>,)>("k")?.check_types()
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
    check::<Reserved>(&Reserved::declaration(), "Reserved *x")
}

#[test]
fn another_number_size_or_order_is_a_mismatch() {
    for checked in [
        check::<u64>("typedef float T;", "T *x"),
        check::<i32>("typedef float T;", "T *x"),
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
    let checked = program.kernel::<(&mut Buffer<u64>,)>("k")?.check_types();
    assert_refused(checked, "cannot be checked");
    Ok(())
}
