//! Input that crashes some driver, or gets a wrong result from it, works or is refused with the cause.

use std::cell::RefCell;
use std::sync::Mutex;
use std::thread;

use cl_safe::{Buffer, KernelType, Pipeline, Queue, Result, SvmKind, View, ViewMut, WorkSize};
use cl_tests::Driver;

use crate::{PROGRAM, assert_refused, queue, run_once, value_set_by};

#[test]
fn a_shared_borrow_for_a_pointer_without_const_is_ordered_as_a_write() -> Result<()> {
    let source = "kernel void slow(global uint *to, uint rounds) {
        volatile uint x = 1;
        for (uint i = 0; i < rounds; i++) x = x * 3 + 1;
        *to += 7;
    }";
    let mut slow = PROGRAM.context().build(source)?.kernel::<(View<u32>, u32)>("slow")?;
    let rounds = if Driver::under_test() == Driver::Oclgrind { 10 } else { 5_000_000 };
    let (first, second) = (queue(), queue());
    let buffer = first.zeros::<u32>(2)?;
    for (queue, start) in [(&first, 0), (&second, 0), (&first, 1), (&first, 0), (&first, 0)] {
        // SAFETY: the slice has the one element, which no other thread uses.
        unsafe { slow.launch(queue, 1, (buffer.slice(start..)?, rounds))? };
    }
    assert_eq!(second.download(&buffer)?, [28, 7]);
    Ok(())
}

#[test]
fn a_slice_of_svm_has_to_be_aligned_for_a_pointer_to_vectors() -> Result<()> {
    let (queue, source) =
        (queue(), "typedef float4 V; kernel void k(global float4 *a, global V *b) { *a *= 2; }");
    let mut svm = match queue.upload_in(SvmKind::Coarse, &[1f32; 12]) {
        Err(error) if error.is_unsupported() => return Ok(()),
        svm => svm?,
    };
    let mut kernel = queue.context().build(source)?.kernel::<(ViewMut<f32>, View<f32>)>("k")?;
    let other = queue.upload_in(SvmKind::Coarse, &[1f32; 12])?;
    // SAFETY: each slice has a whole vector.
    let mut launch =
        |a, b| unsafe { kernel.launch(&queue, 1, (svm.slice_mut(a..)?, other.slice(b..)?)) };
    assert_refused(launch(1, 0), "aligned to 16 bytes");
    assert_refused(launch(0, 2), "aligned to 16 bytes");
    launch(4, 8)?;
    assert_eq!(queue.download(&svm)?[3..5], [1.0, 2.0]);
    Ok(())
}

#[test]
fn only_the_slice_has_to_fit_in_constant_memory() -> Result<()> {
    let queue = queue();
    let limit = queue.device().max_constant_buffer_size()?.min(16 << 20) as usize;
    let (mut large, mut to) = (queue.zeros::<u32>(limit / 2)?, queue.zeros::<u32>(1)?);
    queue.write(large.slice_mut(3..4)?, &[5])?;
    let program = queue
        .context()
        .build("kernel void k(constant uint *c, global uint *to) { *to = c[3]; }")?;
    // SAFETY: the slice has 4 elements.
    unsafe {
        run_once::<(View<u32>, &mut Buffer<u32>)>(
            &program,
            "k",
            &queue,
            (large.slice(..4)?, &mut to),
        )?
    };
    assert_eq!(queue.download(&to)?, [5]);
    Ok(())
}

#[test]
fn one_kernel_runs_at_other_sizes_and_offsets_on_several_queues() -> Result<()> {
    let source = "kernel void count(global uint *to) { if (get_global_id(0) == get_global_offset(0)) ++*to; }";
    let count =
        PROGRAM.context().build(source)?.kernel::<(&mut Buffer<u32>,)>("count")?.into_shared();
    let job = |number: usize| -> Result<()> {
        let queue = queue();
        let mut to = queue.zeros(1)?;
        for round in 0..30 {
            let range =
                WorkSize::new([4 * (3 * round + number + 1)]).local([4]).offset([4 * (round % 2)]);
            // SAFETY: one work item writes the one element.
            unsafe { count.launch(&queue, range, (&mut to,))? };
        }
        assert_eq!(queue.download(&to)?, [30]);
        Ok(())
    };
    thread::scope(|threads| {
        [0, 1, 2]
            .map(|number| threads.spawn(move || job(number)))
            .into_iter()
            .try_for_each(|thread| thread.join().unwrap())
    })
}

#[test]
fn a_long_kernel_name_runs_or_is_refused() -> Result<()> {
    let queue = queue();
    for (len, is_too_long) in [(200, false), (255, Driver::under_test() == Driver::Pocl3)] {
        let (name, mut to) = ("k".repeat(len), queue.zeros::<u32>(1)?);
        let program =
            queue.context().build(&format!("kernel void {name}(global uint *to) {{ *to = 1; }}"));
        if is_too_long {
            assert_refused(program, "at most 200 bytes");
        } else {
            // SAFETY: one work item writes the one element.
            unsafe { run_once::<(&mut Buffer<u32>,)>(&program?, &name, &queue, (&mut to,))? };
            assert_eq!(queue.download(&to)?, [1]);
        }
    }
    Ok(())
}

#[test]
fn what_an_optimiser_makes_an_intrinsic_of_runs() -> Result<()> {
    let source = "kernel void set(global uint *to) {
        int x = (int) *to - 5;
        uint y = *to + 9;
        *to = (x < 0 ? -x : x) + (y > *to + 7 ? y - (*to + 7) : 0);
    }";
    assert_eq!(value_set_by(&PROGRAM.context().build(source)?)?, 7);
    Ok(())
}

#[test]
fn deep_source_builds_from_a_thread_with_a_small_stack() -> Result<()> {
    let source = format!(
        "kernel void set(global uint *to) {{ {} *to = 7; }}",
        "if (0) {} else ".repeat(1000)
    );
    let build = || PROGRAM.context().build(&source);
    let program = thread::scope(|threads| {
        thread::Builder::new()
            .stack_size(512 << 10)
            .spawn_scoped(threads, build)
            .unwrap()
            .join()
            .unwrap()
    });
    assert_eq!(value_set_by(&program?)?, 7);
    Ok(())
}

#[test]
fn a_packed_struct_by_value_arrives_whole_or_is_refused() -> Result<()> {
    #[derive(Clone, Copy, KernelType)]
    #[repr(C)]
    struct Packed {
        tag: u8,
        value: cl_safe::types::Unaligned<u32>,
    }
    let source = Packed::declaration()
        + "kernel void k(Packed p, global uint *to) { *to = p.value + p.tag; }";
    let (queue, packed) = (queue(), Packed { tag: 1, value: 0x0102_0304.into() });
    let (program, mut to) = (queue.context().build(&source)?, queue.zeros::<u32>(1)?);
    // SAFETY: one work item writes the one element.
    let launched =
        unsafe { run_once::<(Packed, &mut Buffer<u32>)>(&program, "k", &queue, (packed, &mut to)) };
    if Driver::under_test() == Driver::Rusticl {
        assert!(launched.unwrap_err().is_unsupported());
    } else {
        assert_eq!(launched.and_then(|()| queue.download(&to))?, [0x0102_0305]);
    }
    Ok(())
}

#[test]
fn a_thread_locals_destructor_can_use_the_driver_after_the_drivers_own_is_gone() {
    struct Late(Queue, Buffer<u32>);
    impl Drop for Late {
        fn drop(&mut self) {
            RESULTS.lock().unwrap().push(self.0.download(&self.1).ok());
        }
    }
    static RESULTS: Mutex<Vec<Option<Vec<u32>>>> = Mutex::new(Vec::new());
    thread_local!(static KEPT: RefCell<Option<Late>> = const { RefCell::new(None) });
    for _ in 0..20 {
        let keep =
            |kept: &mut Option<Late>| *kept = Some(Late(queue(), queue().upload(&[7]).unwrap()));
        thread::spawn(move || KEPT.with_borrow_mut(keep)).join().unwrap();
    }
    assert_eq!(*RESULTS.lock().unwrap(), vec![Some(vec![7]); 20]);
}

#[test]
fn a_pipelines_buffers_have_the_length_of_each_chunk_whatever_its_closure_does() -> Result<()> {
    let (mut pipeline, mut output) = (Pipeline::<u32, u32>::with_chunk_len(&queue(), 4)?, [0; 9]);
    let shortened = pipeline.run(&[1; 9], &mut output, |chunk| {
        chunk.queue.zeros(1).map(|shorter| *chunk.output = shorter)
    });
    assert_refused(shortened, "do not fit");
    for value in [2, 3] {
        pipeline.run(&[value; 9], &mut output, |chunk| {
            assert_eq!([chunk.input.len(), chunk.output.len()], [chunk.range.len(); 2]);
            chunk.queue.copy(chunk.input, chunk.output).map(drop)
        })?;
        assert_eq!(output, [value; 9]);
    }
    Ok(())
}

#[test]
fn a_kernel_without_parameters_leaves_the_others_checked() -> Result<()> {
    let source = "typedef int T; kernel void none() {} kernel void nothing(void) {} kernel void k(global T *x, int n) {}";
    let program = PROGRAM.context().build(source)?;
    program.kernel::<()>("none")?;
    program.kernel::<(&mut Buffer<i32>, i32)>("k")?;
    assert_refused(program.kernel::<(&mut Buffer<i32>, f32)>("k"), "`int n`");
    assert_refused(program.kernel::<(&mut Buffer<f32>, i32)>("k"), "`T` is `int`");
    Ok(())
}

#[test]
#[cfg(target_pointer_width = "64")]
fn a_range_that_a_driver_cannot_count_is_refused() -> Result<()> {
    let queue = queue();
    let mut kernel = queue.context().build("kernel void k(int x) {}")?.kernel::<(i32,)>("k")?;
    // SAFETY: the kernel does nothing.
    unsafe {
        assert_refused(kernel.launch(&queue, [1 << 32, 1 << 32], (0,)), "overflows");
        if matches!(Driver::under_test(), Driver::Pocl3 | Driver::Rusticl) {
            let range = WorkSize::new([1 << 32]).local([1]);
            assert_refused(kernel.launch(&queue, range, (0,)), "fewer than 2^32");
        }
    }
    Ok(())
}
