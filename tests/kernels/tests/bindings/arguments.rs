//! Every kind of argument and of type reaches the kernel as it is in Rust.

use cl_kernel_tests::features::*;
use cl_kernel_tests::pipes;
use cl_safe::bindings::Null;
use cl_safe::half::f16;
use cl_safe::types::Float3;
use cl_safe::values::AddressingMode;
use cl_safe::{Format, KernelType, Local, ProgramCache, Result, SamplerOptions, SvmKind};
use cl_tests::Driver;

use crate::{CONTEXT, KERNELS, queue};

#[test]
fn macros_enums_and_constant_variables_are_constants_of_their_own_types() {
    assert_eq!((FEATURES_TILE, SECOND_TILE, AREA, SCALE, OFFSET), (4i32, 8i32, 16i32, 3i32, -7i16));
    assert_eq!((EPSILON, MASK, SOURCES), (1e-3f32, (1u64 << 40) - 1, 2));
    let (mode, level): (Mode, Level) = (MODE_SUBTRACT, LOW);
    assert_eq!((mode, level, HIGH, REVERSE_TILES_WORK_GROUP_SIZE), (5, -1, 0, [4, 1, 1]));
}

#[test]
fn buffers_slices_and_svm_pass_and_two_files_share_a_struct() -> Result<()> {
    let queue = queue();
    let body = BodyT { position: Float3::splat(2.0), mass: 1.0, ..Default::default() };
    let (from, mut to) = (queue.upload(&[body; 3])?, queue.zeros(3)?);
    let (mut mass, mut expected) = (queue.zeros(1)?, BodyT { mass: 2.5, ..body });
    expected.tags[1][2] = -7;
    // SAFETY: every slice has an element for each work item.
    unsafe {
        let arguments =
            FeaturesWeigh { extra: 0.5, from: &from.slice(1..)?, to: &mut to.slice_mut(1..)? };
        KERNELS.start_features_weigh(&queue, 2, arguments)?.wait()?;
        KERNELS.second_weigh(&queue, 1, SecondWeigh { body: &to.slice(2..)?, mass: &mut mass })?;
    }
    assert_eq!(
        (queue.download(&to)?, queue.download(&mass)?),
        (vec![BodyT::default(), expected, expected], vec![2.5])
    );
    assert!(!format!("{body:?}").contains("padding"));

    match queue.zeros_in(SvmKind::Coarse, 1) {
        Ok(mut to) => {
            // SAFETY: one work item has the one element of each buffer.
            unsafe {
                KERNELS.features_weigh(
                    &queue,
                    1,
                    FeaturesWeigh { extra: 0.5, from: &from, to: &mut to },
                )?
            };
            assert_eq!(queue.download(&to)?, [expected]);
        }
        Err(error) => assert!(error.is_unsupported(), "{error}"),
    }
    Ok(())
}

#[test]
fn a_required_work_group_size_is_applied_and_awkward_names_work() -> Result<()> {
    let queue = queue();
    let (from, mut to) = (queue.upload(&[1, 2, 3, 4, 5, 6, 7, 8])?, queue.zeros(8)?);
    let arguments =
        ReverseTiles { r#in: &from, r#type: &mut to, n_2: Local::new(4), n: MODE_SUBTRACT };
    // SAFETY: both buffers have 8 elements, and the local memory one for each item of a group.
    unsafe { KERNELS.reverse_tiles(&queue, 8, arguments)? };
    assert_eq!(queue.download(&to)?, [-1, -2, -3, -4, 3, 2, 1, 0]);
    // SAFETY: one work item writes the first element.
    unsafe { KERNELS.step(&queue, 1, Step { to: &mut to })? };
    assert_eq!(queue.download(&to)?[0], 9);
    Ok(())
}

#[test]
fn packed_structs_unions_and_pointers_in_structs_have_the_devices_layout() -> Result<()> {
    let queue = queue();
    let (mut mixed, mut node) =
        (queue.zeros(1)?, queue.upload(&[Node { is_set: 1, ..Default::default() }])?);
    let arguments = Unpack {
        packed: Record { kind: 3, count: 70_000 },
        mixed: &mut mixed,
        node: &mut node,
        length: 4,
    };
    // SAFETY: one work item has the one element of each.
    let launched = unsafe { KERNELS.unpack(&queue, 1, arguments) };
    // Rusticl misreads a member that is not aligned, in a struct that is passed by value.
    if Driver::under_test() == Driver::Rusticl {
        assert!(launched.unwrap_err().is_unsupported());
        return Ok(());
    }
    launched?;
    let (mixed, node): (Mixed, Node) = (queue.download(&mixed)?[0], queue.download(&node)?[0]);
    assert_eq!((mixed.b.get().mass, mixed.v.get()[3]), (3.0, 70_000.0));
    assert_eq!((node.r#type.bits(), node.unnamed.b), (2f32.to_bits(), 5));
    Ok(())
}

#[test]
fn a_generated_type_declares_itself_as_the_source_does() -> Result<()> {
    let declarations = [Mixed::declaration(), Node::declaration(), Record::declaration()].concat();
    let kernel = "kernel void k(global Mixed *mixed, global Node *node, global record *packed) {}";
    let program = CONTEXT.build(&(declarations + kernel))?;
    program
        .kernel::<(&mut cl_safe::Buffer<Mixed>, &mut cl_safe::Buffer<Node>, &cl_safe::Buffer<Record>)>("k")
        .map(drop)
}

#[test]
fn void_takes_any_buffer_and_any_pointer_may_be_null() -> Result<()> {
    let queue = queue();
    let (from, rows, mut to) =
        (queue.upload(&[0x0700u16])?, queue.upload(&[0, 0, 0, 20])?, queue.zeros(1)?);
    // SAFETY: the kernel reads two bytes and four numbers, and checks the pointer that is null.
    unsafe {
        KERNELS.anything(
            &queue,
            1,
            Anything { from: &from, to: &mut to, maybe: &Null, rows: &rows },
        )?
    };
    assert_eq!(queue.download(&to)?, [127]);
    Ok(())
}

#[test]
fn images_samplers_and_halves_pass() -> Result<()> {
    let (queue, format) = (queue(), Format::<[u8; 4]>::plain());
    let (from, mut to) = (
        queue.upload_image(format, [2, 1], &[[1; 4], [2; 4]])?,
        queue.blank_image(format, [1, 1])?,
    );
    let sampler = CONTEXT.sampler(SamplerOptions::new().addressing(AddressingMode::CLAMP))?;
    let mut x = queue.upload(&[f16::from_f32(3.0)])?;
    // SAFETY: both pixels and the one half exist, and the images are of unsigned integers.
    unsafe {
        KERNELS.sample(&queue, 1, Sample { from: &from, to: &mut to, sampler: &sampler })?;
        KERNELS.halve(&queue, 1, Halve { x: &mut x })?;
    }
    assert_eq!((queue.download(&to)?, queue.download(&x)?[0].to_f32()), (vec![[2; 4]], 1.5));
    Ok(())
}

#[test]
fn a_kernel_takes_more_arguments_than_a_tuple() -> Result<()> {
    let queue = queue();
    let mut sum = queue.zeros(1)?;
    #[rustfmt::skip]
    let arguments = Many {
        sum: &mut sum,
        a0: 1, a1: 1, a2: 1, a3: 1, a4: 1, a5: 1, a6: 1, a7: 1, a8: 1, a9: 1,
        b0: 2, b1: 2, b2: 2, b3: 2, b4: 2, b5: 2, b6: 2, b7: 2, b8: 2, b9: 2,
        c0: 3, c1: 3, c2: 3, c3: 3, c4: 3, c5: 3, c6: 3, c7: 3, c8: 3, c9: 50,
    };
    // SAFETY: one work item writes the one element.
    unsafe { KERNELS.many(&queue, 1, arguments)? };
    assert_eq!(queue.download(&sum)?, [7]);
    Ok(())
}

#[test]
fn a_kernel_behind_an_extension_runs_or_names_that_extension() -> Result<()> {
    let queue = queue();
    let mut x = queue.upload(&[Precise { value: 1.0 }])?;
    // SAFETY: one work item has the one element.
    match unsafe { KERNELS.third(&queue, 1, Third { x: &mut x }) } {
        Ok(()) => assert_eq!(queue.download(&x)?[0].value, 1.0 / 3.0),
        Err(error) => assert!(
            error.is_unsupported() && !queue.device().has_extension("cl_khr_fp64"),
            "{error}"
        ),
    }
    Ok(())
}

#[test]
fn pipes_pass_on_a_driver_that_has_them() -> Result<()> {
    let queue = queue();
    let mut pipe = match CONTEXT.pipe(4) {
        Err(error) if error.is_unsupported() && Driver::under_test() != Driver::Intel => {
            return Ok(());
        }
        pipe => pipe?,
    };
    let (kernels, mut total) = (pipes::Kernels::build(&CONTEXT)?, queue.zeros(1)?);
    // SAFETY: the kernels check the pipe, and the total is one element.
    unsafe {
        kernels.send(&queue, 2, pipes::Send { out: &mut pipe, value: 4 })?;
        kernels.receive(&queue, 2, pipes::Receive { r#in: &mut pipe, total: &mut total })?;
    }
    assert_eq!(queue.download(&total)?, [8]);
    Ok(())
}

#[test]
fn a_cached_start_builds_nothing_and_loads_only_the_programs_that_it_needs() -> Result<()> {
    let (queue, folder) = (queue(), tempfile::tempdir().unwrap());
    let cache = ProgramCache::new(&folder);
    Kernels::build_cached(&CONTEXT, &cache, "")?.build_all()?;
    let (kernels, mut to) = (Kernels::build_cached(&CONTEXT, &cache, "")?, queue.zeros(1)?);
    assert_eq!(cache.hits(), 0);
    // SAFETY: one work item writes the one element.
    unsafe { kernels.step(&queue, 1, Step { to: &mut to })? };
    assert_eq!((cache.hits(), queue.download(&to)?), (1, vec![9]));
    kernels.build_all()?;
    assert_eq!(cache.hits(), 2);
    Ok(())
}
