//! Vectors, halves and structs mean the same on both sides.

use cl_safe::half::f16;
use cl_safe::types::*;
use cl_safe::{Buffer, BufferOptions, Dynamic, KernelType, Local, Placement, Result, SvmKind};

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
    assert_refused(
        PROGRAM.kernel::<Vectors<Long3>>("vectors"),
        "`long4 c`, but `Vector<i64, 3>` was given",
    );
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
fn vectors_are_made_in_constants_with_a_zero_after_three_components() {
    const MADE: [Int3; 3] = [Int3::new([7; 3]), Int3::from_array([7; 3]), Int3::splat(7)];
    assert_eq!(bytemuck::cast::<_, [[i32; 4]; 3]>(MADE), [[7, 7, 7, 0]; 3]);
}

#[test]
fn vector_arithmetic_gives_what_a_kernel_computes() -> Result<()> {
    fn check<T: Scalar>(a: [T; 3], b: [T; 3], s: T) -> Result<()> {
        let source = format!(
            "kernel void compute({0}3 a, {0}3 b, {0} s, global {0}3 *to) {{
                *to++ = a + b; *to++ = a - b; *to++ = a * b; *to++ = a / b; *to++ = -a;
                *to++ = a + s; *to++ = a - s; *to++ = a * s; *to++ = a / s;
                a += b; a *= b; a -= s; a /= s; *to = a;
            }}",
            T::NAME
        );
        type All<T> = (Vector<T, 3>, Vector<T, 3>, T, &'static mut Buffer<Vector<T, 3>>);
        let (queue, a, b) = (queue(), Vector::<T, 3>::new(a), Vector::<T, 3>::new(b));
        let (program, mut to) = (queue.context().build(&source)?, queue.zeros(10)?);
        // SAFETY: the kernel writes ten elements.
        unsafe { run_once::<All<T>>(&program, "compute", &queue, (a, b, s, &mut to))? };
        let mut assigned = a;
        assigned += b;
        assigned *= b;
        assigned -= s;
        assigned /= s;
        let expected = [a + b, a - b, a * b, a / b, -a, a + s, a - s, a * s, a / s, assigned];
        assert_eq!(queue.download(&to)?, expected);
        Ok(())
    }
    check([250u8, 1, 100], [10, 2, 7], 200)?;
    check([u32::MAX, 0, 9], [2, 3, 4], 5)?;
    check([-7i64, 7, 1 << 40], [2, -2, 3], -3)?;
    // Each divisor is a power of two, since a device may round other quotients differently.
    check([1.5f32, -3.0, 8.0], [2.0, 0.5, -4.0], 4.0)
}

#[test]
fn a_number_can_be_on_the_left_of_a_vector() {
    let v = Int2::new([2, -3]);
    assert_eq!(
        [12 + v, 12 - v, 12 * v, 12 / v].map(|vector| *vector),
        [[14, 9], [10, 15], [24, -36], [6, -4]]
    );
    assert_eq!(f16::from_f32(3.0) * Half2::splat(f16::ONE), Half2::splat(f16::from_f32(3.0)));
}

#[test]
fn signed_vectors_wrap_and_only_integers_panic_on_a_zero_divisor() {
    let least = Char2::splat(i8::MIN);
    assert_eq!([-least, least / -1, least - 1], [least, least, Char2::splat(i8::MAX)]);
    assert_eq!(*(Float2::new([1.0, -1.0]) / 0.0), [f32::INFINITY, f32::NEG_INFINITY]);
    assert!(std::panic::catch_unwind(|| least / Char2::new([1, 0])).is_err());
}

#[test]
fn arrays_stand_for_vectors_in_every_kind_of_memory() -> Result<()> {
    fn check(placement: impl Placement) -> Result<()> {
        let source = "kernel void add(float4 by, global long16 *x, local int2 *room) {
            room[0] = convert_int2(by.xw);
            x[1] = x[0] + room[0].x + room[0].y;
        }";
        let queue = queue();
        let mut x = match queue.upload_in(placement, &[[5i64; 16]; 2]) {
            Err(error) if error.is_unsupported() => return Ok(()),
            x => x?,
        };
        let mut add = queue.context().build(source)?.kernel::<Dynamic>("add")?;
        // Only the first of these arrays is aligned as a `float4` is.
        let numbers = Float8::new([0.0, 1.0, 2.0, 3.0, 4.0, 5.0, 6.0, 7.0]);
        for (start, by) in (0..).zip(numbers.windows(4).take(4)) {
            let (by, room): (&[f32; 4], _) = (by.try_into().unwrap(), Local::<[i32; 2]>::new(1));
            // SAFETY: one work item touches two elements, and one of local memory.
            unsafe { add.launch(&queue, 1, &[by.into(), (&mut x).into(), room.into()])? };
            assert_eq!(queue.download(&x)?[1], [5 + start + (start + 3); 16]);
        }
        Ok(())
    }
    check(BufferOptions::new())?;
    check(BufferOptions::new().in_host_memory())?;
    check(SvmKind::Coarse)
}

#[test]
fn an_array_is_checked_as_the_vector_that_it_stands_for() -> Result<()> {
    type Vectors<Second> =
        ([i8; 2], Second, [i64; 4], [f32; 8], [i32; 16], &'static mut Buffer<Float3>);
    PROGRAM.kernel::<Vectors<Ushort3>>("vectors")?;
    assert_refused(PROGRAM.kernel::<Vectors<[u16; 4]>>("vectors"), "`[u16; 4]` was given");
    Ok(())
}

/// Checks `S` against the C struct of these fields, whose last one is `last`, a number.
fn assert_same_struct<S: KernelType>(fields: &str, value: S, last: u32) -> Result<()> {
    let source = format!(
        "typedef struct {{ {fields} }} {0};
        kernel void describe(global const {0} *structs, global uint *to) {{
            to[0] = sizeof({0}); to[1] = __alignof__({0}); to[2] = structs[1].last;
        }}",
        S::NAME
    );
    let queue = queue();
    let (structs, mut to) = (queue.upload(&[S::zeroed(), value])?, queue.zeros(3)?);
    let program = queue.context().build(&source)?;
    // SAFETY: the kernel reads the second struct and writes three numbers.
    unsafe {
        run_once::<(&Buffer<S>, &mut Buffer<u32>)>(
            &program,
            "describe",
            &queue,
            (&structs, &mut to),
        )?
    };
    assert_eq!(queue.download(&to)?, [size_of::<S>() as u32, S::ALIGN as u32, last]);
    Ok(())
}

#[test]
fn an_array_in_a_struct_is_a_c_array() -> Result<()> {
    type Cube = [[[f32; 4]; 3]; 1];
    #[derive(Clone, Copy, KernelType)]
    #[repr(C)]
    struct Arrays {
        first: f32,
        row: [f32; 4],
        cube: Cube,
        last: u32,
    }
    let value = Arrays { first: 0.0, row: [0.0; 4], cube: Cube::default(), last: 7 };
    assert_same_struct("float first, row[4], cube[1][3][4]; uint last;", value, 7)
}

#[test]
fn a_generic_struct_of_one_type_passes_in_generic_code() -> Result<()> {
    #[derive(Clone, Copy, KernelType)]
    #[repr(C)]
    struct Row<T, const N: usize = 4> {
        rest: [T; N],
        last: T,
    }
    #[derive(Clone, Copy, KernelType)]
    #[repr(C)]
    struct Body<T>
    where
        T: Scalar,
    {
        position: Vector<T, 3>,
        rest: [T; 3],
        last: T,
    }
    #[derive(Clone, Copy, KernelType)]
    #[repr(C)]
    struct Nested<T> {
        rows: [Row<T, 1>; 2],
    }
    fn check<T: Scalar + From<u8>>() -> Result<()> {
        let (name, zero, last) = (T::NAME, T::default(), T::from(9));
        assert_same_struct(&format!("{name} rest[4], last;"), Row { rest: [zero; 4], last }, 9)?;
        let body = Body { position: Default::default(), rest: [zero; 3], last };
        assert_eq!(Nested::<T>::ALIGN, size_of::<T>());
        assert_same_struct(&format!("{name}3 position; {name} rest[3], last;"), body, 9)
    }
    check::<u8>()?;
    check::<f32>()?;
    check::<i64>()
}

#[test]
fn a_mixed_generic_struct_passes_as_the_types_that_it_lists() -> Result<()> {
    #[derive(Clone, Copy, KernelType)]
    #[kernel_type(Entry<u32, f32>, Entry<[Short2; 2], u64>)]
    #[repr(C)]
    struct Entry<K, V> {
        key: K,
        last: V,
    }
    assert_same_struct("uint key; float last;", Entry { key: 1u32, last: 2f32 }, 2)?;
    let entry = Entry { key: [Short2::splat(1); 2], last: 3u64 };
    assert_same_struct("short2 key[2]; ulong last;", entry, 3)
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
    let (queue, halves) = (queue(), |floats: [f32; 3]| Half3::new(floats.map(f16::from_f32)));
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
