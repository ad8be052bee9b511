//! A type is checked however its source hides it.

use std::fs;

use cl_safe::{Buffer, BuildOptions, Image2d, Image3d, KernelType, Program, Result, Sampler};

use crate::{PROGRAM, assert_refused};

#[derive(Clone, Copy, KernelType)]
#[repr(C)]
struct Right {
    a: f32,
    b: i32,
}

#[derive(Clone, Copy, KernelType)]
#[repr(C)]
struct Swapped {
    b: i32,
    a: f32,
}

const STRUCT: &str = "typedef struct { float a; int b; } S;";
const KERNEL: &str = "\nkernel void k(global S *s) {}";

fn takes<T: KernelType>(program: &Program) -> Result<()> {
    program.kernel::<(&mut Buffer<T>,)>("k").map(drop)
}

fn build(declarations: &str) -> Result<Program> {
    PROGRAM.context().build(&format!("{declarations}{KERNEL}"))
}

#[test]
fn members_are_compared_behind_macros_and_conditions() -> Result<()> {
    for source in [
        &format!("#ifdef __cplusplus\nextern \"C\" {{\n#endif\n{STRUCT}"),
        "#define ALIGN(n) __attribute__((aligned(n)))\ntypedef struct ALIGN(8) { float a; int b; } S;",
    ] {
        let program = build(source)?;
        takes::<Right>(&program)?;
        assert_refused(takes::<Swapped>(&program), "is at byte");
    }
    Ok(())
}

#[test]
fn every_element_of_an_array_or_a_vector_is_compared() -> Result<()> {
    for source in ["typedef float2 S;", "typedef struct { float v[2]; } S;"] {
        assert_refused(takes::<Right>(&build(source)?), "where Rust has `int`");
    }
    assert_refused(takes::<f32>(&build("typedef union { long a; ulong b; } S;")?), "`S.");
    takes::<f32>(&build("typedef void S;")?)
}

#[test]
fn a_typedef_of_an_image_or_a_sampler_takes_only_that() -> Result<()> {
    let source = "typedef read_only image2d_t I; typedef sampler_t S; typedef ulong U;
        kernel void image(I i) {} kernel void sampler(S s) {} kernel void number(U u) {}";
    let program = PROGRAM.context().build(source)?;
    program.kernel::<(&Image2d<f32>,)>("image")?;
    program.kernel::<(&Sampler,)>("sampler")?;
    assert_refused(program.kernel::<(&Buffer<f32>,)>("image"), "was given");
    assert_refused(program.kernel::<(&Image3d<f32>,)>("image"), "was given");
    assert_refused(program.kernel::<(&Sampler,)>("number"), "was given");
    assert!(program.kernel::<(u64,)>("sampler").is_err());
    Ok(())
}

#[test]
fn a_linked_kernel_is_checked_in_the_part_that_has_it() -> Result<()> {
    let (context, source) = (PROGRAM.context(), "typedef T S; kernel void NAME(global S *s) {}");
    let compile = |options| context.compile(source, &[], options);
    let parts = [compile("-DT=int -DNAME=other")?, compile("-DT=float -DNAME=k")?];
    let program = context.link(&parts.each_ref(), "")?;
    assert_refused(takes::<i32>(&program), "is `float`");
    takes::<f32>(&program)
}

#[test]
fn a_header_that_has_changed_since_the_build_is_not_believed() -> Result<()> {
    let folder = tempfile::tempdir().unwrap();
    let header = folder.path().join("s.h");
    fs::write(&header, STRUCT).unwrap();
    let options = BuildOptions::new().include(folder.path());
    let program = PROGRAM.context().build_with(&format!("#include \"s.h\"{KERNEL}"), options)?;
    fs::write(&header, "typedef struct { int b; float a; } S;").unwrap();
    assert_refused(takes::<Swapped>(&program), "has changed");
    Ok(())
}
