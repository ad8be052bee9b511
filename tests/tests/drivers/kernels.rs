//! Signatures and launches.

use cl_safe::{
    Arg, Buffer, BuildOptions, ErrorKind, Local, Ownership, Pipe, Queue, QueueOptions, Result,
    Signature, Version, WorkSize,
};

use crate::features::{Absent, Outcome};
use crate::{PROGRAM, assert_refused, lone_queue, queue, run_once, saxpy, value_set_by};

#[test]
fn a_kernel_without_arguments_builds_beside_another_and_runs() -> Result<()> {
    let source = "kernel void idle() {} kernel void set(global uint *to) { *to = 1; }";
    let (queue, program) = (queue(), PROGRAM.context().build(source)?);
    // SAFETY: the kernel does nothing.
    unsafe { program.kernel::<()>("idle")?.start(&queue, 1, ())?.wait()? };
    assert_eq!(value_set_by(&program)?, 1);
    Ok(())
}

#[test]
fn a_wrong_signature_is_an_error_that_says_which_argument() {
    fn error<S: Signature>() -> String {
        PROGRAM.kernel::<S>("saxpy").unwrap_err().to_string()
    }
    type Floats = &'static Buffer<f32>;
    assert_eq!(error::<(f32,)>(), "`saxpy` takes 3 arguments, but its signature here has 1");
    assert_eq!(
        error::<(i32, Floats, Floats)>(),
        "argument 0 of `saxpy` is `float a`, but `i32` was given"
    );
    assert_eq!(
        error::<(f32, u64, Floats)>(),
        "argument 1 of `saxpy` is `global float* x`, but `u64` was given"
    );
    assert!(error::<(f32, Floats, &mut Buffer<u32>)>().ends_with("`&mut Buffer<u32>` was given"));
    assert!(error::<(f32, Floats, Local<f32>)>().ends_with("`Local<f32>` was given"));
}

#[test]
fn a_kernel_found_at_run_time_is_checked_at_each_launch() -> Result<()> {
    let (queue, mut kernels) = (queue(), PROGRAM.kernels()?);
    assert_eq!(kernels.len(), PROGRAM.num_kernels()?);
    let fold = kernels.iter_mut().find(|kernel| kernel.function_name().unwrap() == "fold").unwrap();
    let mut x = queue.upload(&[1u32])?;
    let mut launch = |n: Arg<'_>| {
        // SAFETY: one work item touches the one element.
        unsafe { fold.launch(&queue, 1, &[(&mut x).into(), n]) }
    };
    launch((&2u32).into())?;
    assert_refused(launch((&2i32).into()), "argument 1 of `fold` is `uint n`, but `i32` was given");
    assert_refused(launch(Local::<u32>::new(1).into()), "argument 1 of `fold`");
    launch(Arg::bytes(&3u32.to_ne_bytes()))?;
    assert_eq!(queue.download(&x)?, [33 * 31 + 3]);
    Ok(())
}

#[test]
fn a_buffer_that_is_left_out_is_a_null_pointer() -> Result<()> {
    type OrNine = (Option<&'static Buffer<u32>>, &'static mut Buffer<u32>);
    let queue = queue();
    let (from, mut to) = (queue.upload(&[4])?, queue.zeros(1)?);
    for (from, expected) in [(Some(&from), 4), (None, 9)] {
        // SAFETY: one work item touches the one element of each, and looks for null.
        unsafe { run_once::<OrNine>(&PROGRAM, "or_nine", &queue, (from, &mut to))? };
        assert_eq!(queue.download(&to)?, [expected]);
    }
    Ok(())
}

#[test]
fn a_launch_has_dimensions_an_offset_work_groups_and_local_memory() -> Result<()> {
    let queue = queue();
    let mut to = queue.zeros(8)?;
    // SAFETY: each of the 8 work items writes its own element.
    unsafe { PROGRAM.kernel::<(&mut Buffer<u32>,)>("place")?.launch(&queue, [2; 3], (&mut to,))? };
    assert_eq!(queue.download(&to)?, [0, 1, 10, 11, 100, 101, 110, 111]);

    let mut mirror = PROGRAM.kernel::<(&mut Buffer<u32>, Local<u32>)>("mirror")?;
    let range = WorkSize::new([4, 2]).local([2, 1]).offset([10, 0]);
    // SAFETY: each of the 8 work items writes its own element, and local memory has an element for
    // both items of a work-group, or else the launch is refused.
    let mut launch = |len| unsafe { mirror.launch(&queue, range, (&mut to, Local::new(len))) };
    launch(2)?;
    assert_refused(launch(queue.device().local_mem_size()? as usize), "bytes of local memory");
    assert_refused(launch(0), "argument 1 of `mirror` cannot be empty");
    assert_eq!(queue.download(&to)?, [11, 10, 13, 12, 111, 110, 113, 112]);
    Ok(())
}

#[test]
fn bad_ranges_and_foreign_objects_are_errors_and_an_empty_range_does_nothing() -> Result<()> {
    let (queue, other, mut saxpy) = (queue(), lone_queue(), saxpy());
    let (x, mut y) = (queue.upload(&[1.0; 10])?, queue.upload(&[2.0; 10])?);
    let (foreign, ten) = (other.upload(&[1.0; 10])?, WorkSize::new([10]));
    // SAFETY: no range that is accepted is larger than the buffers.
    let mut start = |queue, range, x| unsafe { saxpy.start::<1>(queue, range, (1.0, x, &mut y)) };
    for range in [ten.local([0]), ten.offset([usize::MAX])] {
        let error = start(&queue, range, &x).unwrap_err();
        assert!(matches!(error.kind(), ErrorKind::InvalidInput { .. }), "{error}");
    }
    assert_refused(start(&other, ten, &x), "the kernel `saxpy` belongs to another");
    assert_refused(start(&queue, ten, &foreign), "argument 1 of `saxpy` belongs");
    start(&queue, WorkSize::new([0]), &x)?.wait()?;
    assert_eq!(queue.download(&y)?, [2.0; 10]);
    Ok(())
}

pub(crate) fn sub_groups_cover_a_work_group() -> Outcome {
    let (kernel, device) = (saxpy(), cl_tests::device());
    if device.max_num_sub_groups().is_ok_and(|most| most == 0) {
        return Err(Absent::Seen("at most 0 sub-groups"));
    }
    let groups = kernel.sub_group_info(&device, &[32])?;
    let size = groups.max_sub_group_size_for_ndrange()?;
    assert_eq!(groups.sub_group_count_for_ndrange()?, 32usize.div_ceil(size));
    let local = kernel.sub_group_info(&device, &[1])?.local_size_for_sub_group_count()?;
    assert_eq!(kernel.sub_group_info(&device, &local)?.sub_group_count_for_ndrange()?, 1);
    assert_refused(kernel.sub_group_info(&device, &[0]), "above zero");
    Ok(())
}

pub(crate) fn a_closure_runs_as_a_command() -> Result<()> {
    let queue = queue();
    let mut buffer = queue.upload(&[1, 2, 3])?;
    queue.fill(buffer.slice_mut(..1)?, 9)?;
    // SAFETY: neither closure uses OpenCL.
    unsafe {
        queue.start_native(&mut buffer, <[u32]>::reverse)?;
        queue.start_native(&mut buffer, |_| std::panic::resume_unwind(Box::new(())))?.wait()?;
    }
    assert_eq!(queue.download(&buffer)?, [3, 2, 9]);
    Ok(())
}

fn opencl_2() -> BuildOptions {
    BuildOptions::new().language(Version::new(2, 0, 0))
}

pub(crate) fn packets_pass_through_a_pipe() -> Result<()> {
    let source = "kernel void put(write_only pipe uint to, uint n) { write_pipe(to, &n); }
        kernel void take(read_only pipe uint from, global uint *to) {
            uint n;
            while (read_pipe(from, &n) == 0) *to = *to * 10 + n;
        }";
    let queue = queue();
    let (context, mut to) = (queue.context(), queue.zeros(1)?);
    let made = context.pipe::<u32>(8)?;
    assert_eq!((made.packet_size()?, made.max_packets()?), (4, 8));
    assert_refused(context.pipe::<u32>(0), "no empty memory");
    let program = context.build_with(source, opencl_2())?;
    assert_refused(program.kernel::<(&mut Pipe<f32>, u32)>("put"), "argument 0 of `put`");
    // SAFETY: only the wrapper uses the pipe, and one work item touches the one element.
    unsafe {
        assert_refused(
            Pipe::<u8>::from_raw(context, made.as_raw(), Ownership::Borrowed),
            "`uchar`",
        );
        let mut pipe = Pipe::from_raw(context, made.as_raw(), Ownership::Borrowed)?;
        for n in 1..4 {
            run_once::<(&mut Pipe<u32>, u32)>(&program, "put", &queue, (&mut pipe, n))?;
        }
        let arguments = (&mut pipe, &mut to);
        run_once::<(&mut Pipe<u32>, &mut Buffer<u32>)>(&program, "take", &queue, arguments)?;
    }
    assert_eq!(queue.download(&to)?, [123]);
    Ok(())
}

pub(crate) fn a_kernel_launches_another() -> Result<()> {
    let source = "kernel void parent(queue_t given, global uint *to) {
        enqueue_kernel(given, CLK_ENQUEUE_FLAGS_WAIT_KERNEL, ndrange_1D(1), ^{ to[0] = 5; });
        enqueue_kernel(get_default_queue(), CLK_ENQUEUE_FLAGS_WAIT_KERNEL, ndrange_1D(1), ^{ to[1] = 6; });
    }";
    let queue = lone_queue();
    let (context, device, options) = (queue.context(), queue.device(), QueueOptions::new());
    assert_refused(queue.make_default_on_device(), "only a queue on the device");
    let default = context.queue_with(device, options.default_on_device(1 << 16))?;
    assert_eq!((default.size()?, queue.device_default()?), (1 << 16, Some(default.clone())));
    default.make_default_on_device()?;
    assert_refused(default.marker(), "only a kernel can give commands");
    let (program, mut to) = (context.build_with(source, opencl_2())?, queue.zeros(2)?);
    // SAFETY: each child writes its own element.
    let mut launch = |given| unsafe {
        run_once::<(&Queue, &mut Buffer<u32>)>(&program, "parent", &queue, (given, &mut to))
    };
    assert_refused(launch(&queue), "needs a queue on the device");
    launch(&default)?;
    assert_eq!(queue.download(&to)?, [5, 6]);
    Ok(())
}
