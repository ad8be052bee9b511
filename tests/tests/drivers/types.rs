//! Vectors, halves and structs mean the same on both sides.

use cl_safe::half::f16;
use cl_safe::types::*;
use cl_safe::{Buffer, KernelType, Result};

use crate::features::{Absent, Outcome};
use crate::{PROGRAM, assert_refused, queue, run_once};

#[test]
fn every_vector_has_the_compilers_size_and_alignment() -> Result<()> {
    macro_rules! layouts {
        ($($ty:ty)*) => { [$([size_of::<$ty>() as u32, <$ty as KernelType>::ALIGN as u32]),*] };
    }
    let expected = layouts! {
        i8 Char2 Char3 Char4 Char8 Char16 u8 Uchar2 Uchar3 Uchar4 Uchar8 Uchar16
        i16 Short2 Short3 Short4 Short8 Short16 u16 Ushort2 Ushort3 Ushort4 Ushort8 Ushort16
        i32 Int2 Int3 Int4 Int8 Int16 u32 Uint2 Uint3 Uint4 Uint8 Uint16
        i64 Long2 Long3 Long4 Long8 Long16 u64 Ulong2 Ulong3 Ulong4 Ulong8 Ulong16
        f32 Float2 Float3 Float4 Float8 Float16 f64 Double2 Double3 Double4 Double8 Double16
    };
    let queue = queue();
    let mut to = queue.zeros(2 * expected.len())?;
    // SAFETY: the kernel writes two elements for each of these types.
    unsafe { run_once::<(&mut Buffer<u32>,)>(&PROGRAM, "layouts", &queue, (&mut to,))? };
    // The last six types are those of `double`.
    let known = expected.len() - if queue.device().has_extension("cl_khr_fp64") { 0 } else { 6 };
    assert_eq!(queue.download(to.slice(..2 * known)?)?, expected[..known].concat());
    Ok(())
}

#[test]
fn vectors_are_arguments_and_elements() -> Result<()> {
    type Vectors<Third> = (Char2, Ushort3, Third, Float8, Int16, &'static mut Buffer<Float3>);
    let queue = queue();
    let mut to = queue.zeros(2)?;
    let (a, b, c) = ([-1, -2].into(), [0, 0, 3].into(), [0, 0, 0, 4].into());
    let (d, e) = ([5.5; 8].into(), std::array::from_fn(|at| at as i32).into());
    // SAFETY: the kernel writes two elements.
    unsafe { run_once::<Vectors<Long4>>(&PROGRAM, "vectors", &queue, (a, b, c, d, e, &mut to))? };
    assert_eq!(queue.download(&to)?, [[-2.0, 3.0, 4.0], [5.5, 15.0, -1.0]].map(Float3::new));
    assert_refused(PROGRAM.kernel::<Vectors<Long3>>("vectors"), "`long4 c`, but `Long3` was given");
    Ok(())
}

#[test]
fn structs_and_typedefs_pass() -> Result<()> {
    #[derive(Clone, Copy, Debug, PartialEq, KernelType)]
    #[repr(C)]
    struct Body {
        position: Float3,
        mass: f32,
        tags: [u32; 3],
    }
    type Attract = (Body, &'static mut Buffer<Body>, &'static mut Buffer<f32>);
    let (queue, sun) =
        (queue(), Body { position: [1.0, 2.0, 3.0].into(), mass: 2.0, tags: [4, 5, 6] });
    let (mut body, mut size) = (queue.upload(&[sun])?, queue.zeros(1)?);
    // SAFETY: one work item touches the one element of each, and both sides' types are the same.
    unsafe { run_once::<Attract>(&PROGRAM, "attract", &queue, (sun, &mut body, &mut size))? };
    let moved = Body { position: [3.0, 6.0, 9.0].into(), tags: [4, 5, 5], ..sun };
    assert_eq!(queue.download(&body)?, [moved]);
    assert_eq!(queue.download(&size)?, [size_of::<Body>() as f32]);
    Ok(())
}

#[test]
fn halves_are_elements_on_every_device() -> Result<()> {
    let queue = queue();
    let mut x = queue.upload(&[f16::from_f32(3.0)])?;
    // SAFETY: one work item touches the one element.
    unsafe { run_once::<(&mut Buffer<f16>,)>(&PROGRAM, "halve", &queue, (&mut x,))? };
    assert_eq!(queue.download(&x)?, [f16::from_f32(1.5)]);
    Ok(())
}

pub(crate) fn halves_are_arguments() -> Outcome {
    let source = "#pragma OPENCL EXTENSION cl_khr_fp16 : enable
        kernel void scale(half by, global half3 *x) { x[1] = x[0] * by; }";
    let (queue, halves) = (queue(), |it: [f32; 3]| Half3::new(it.map(f16::from_f32)));
    if !queue.device().has_extension("cl_khr_fp16") {
        return Err(Absent::Seen("no cl_khr_fp16"));
    }
    let (program, by) = (queue.context().build(source)?, f16::from_f32(0.5));
    let mut x = queue.upload(&[halves([1.0, 2.0, 3.0]); 2])?;
    // SAFETY: the kernel touches two elements.
    unsafe { run_once::<(f16, &mut Buffer<Half3>)>(&program, "scale", &queue, (by, &mut x))? };
    assert_eq!(queue.download(&x)?[1], halves([0.5, 1.0, 1.5]));
    Ok(())
}
