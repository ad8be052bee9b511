//! A program that uses each part of the library: as it is, and with each of its calls failing.

use cl_safe::raw::Library;
use cl_safe::*;
use cl_tests::mock::{self, AUDIT_KEY, Faults, Object};

use crate::support::{ADD, Add, STAGED, add, recorded, sibling, staging};

type Step = fn(&Queue) -> Result<()>;

/// Each step, with the calls whose failure it makes up for in another way.
const STEPS: [(Step, &[&str]); 18] = [
    (buffers, &[]),
    (transfers, &[]),
    (parts, &[]),
    (images, &[]),
    (pointers, &[]),
    (programs, &[]),
    (events, &["clFlush"]),
    (cancelling, &["clSetUserEventStatus", "clFlush"]),
    (lending, &["clSetUserEventStatus", "clFlush", "clEnqueueMarker", "clEnqueueBarrier"]),
    (semaphores, &[]),
    (command_buffers, &["clWaitForEvents"]),
    (pinned, &["clEnqueueUnmap"]),
    (
        staged,
        &[
            "clCreateBuffer",
            "clCreateCommandQueue",
            "clEnqueueMap",
            "clEnqueueUnmap",
            "clWaitForEvents",
        ],
    ),
    (pipeline, &["clEnqueueUnmap", "clWaitForEvents"]),
    (
        pool,
        &[
            "clCreateCommandQueue",
            "clFinish",
            "clCreateBuffer",
            "clEnqueueFill",
            "clWaitForEvents",
            "clEnqueueMarker",
        ],
    ),
    (split, &["clCreateBuffer"]),
    (recorder, &[]),
    (cache, &["clGet", "clCreateKernelsInProgram", "clCreateProgramWithBinary", "clBuildProgram"]),
];

/// Calls whose failure may go unreported: those of a `Drop`, and questions that can be spared.
const OPTIONAL: [&str; 8] = [
    "clGetMemObjectInfo",
    "clGetDeviceInfo",
    "clRelease",
    "clSVMFree",
    "clMemFreeINTEL",
    "clFinish",
    "clGetProgramBuildInfo",
    "clGetEventInfo",
];

fn run(device: &Device, options: QueueOptions, step: Step) -> Result<()> {
    step(&Context::new(std::slice::from_ref(device))?.queue_with(device, options)?)
}

pub(crate) fn buffers(queue: &Queue) -> Result<()> {
    let (mut grid, mut copy) = (queue.upload(&[1u32, 2, 3, 4, 5, 6])?, queue.zeros(2)?);
    let column = Rect::new([3, 2], [1..2, 0..2])?;
    queue.copy(grid.rect(column)?, &mut copy)?;
    queue.fill(grid.slice_mut(..1)?, 9)?;
    queue.write(grid.rect_mut(column)?, &[7, 8])?;
    let mut mapped = queue.map(&mut grid)?;
    mapped[5] = 0;
    mapped.unmap()?;
    assert_eq!(sibling(queue)?.download(&grid)?, [9, 7, 3, 4, 8, 0]);
    assert_eq!(queue.download(&copy)?, [2, 5]);
    Ok(())
}

pub(crate) fn transfers(queue: &Queue) -> Result<()> {
    let (mut buffer, other) = (queue.upload(&[0u32; 4])?, sibling(queue)?);
    let writing = queue.start_write(&mut buffer, vec![1; 4]);
    writing.event()?;
    let reading = other.start_read(&buffer, vec![0; 4]);
    assert_eq!(pollster::block_on(reading)?, writing.wait()?);
    let (data, mut copy) = (vec![2; 4], vec![0; 4]);
    scope(|scope| {
        scope.write(&other, &mut buffer, &data)?;
        scope.read(queue, &buffer, &mut copy)
    })?;
    assert_eq!(copy, data);
    Ok(())
}

pub(crate) fn parts(queue: &Queue) -> Result<()> {
    let (mut whole, other) = (queue.upload(&[1u32; 8])?, sibling(queue)?);
    for (mut part, (queue, n)) in
        whole.split([0..4, 4..6])?.into_iter().zip([(queue, 1), (&other, 2)])
    {
        add(queue, &mut part, n)?;
    }
    assert_eq!(queue.download(&whole)?, [2, 2, 2, 2, 3, 3, 1, 1]);
    Ok(())
}

fn images(queue: &Queue) -> Result<()> {
    let mut image = queue.upload_image(Format::plain(), [2, 2], &[1u32, 2, 3, 4])?;
    queue.fill_color(image.region_mut([0..1, 0..2])?, Color::Unsigned([7; 4]))?;
    let mut rows = queue.map_rows(&mut image)?;
    rows.rows_mut().for_each(|row| row[1] *= 10);
    rows.unmap()?;
    let (context, mut pixels) = (queue.context(), queue.zeros(4)?);
    let (sampler, mut pipe) = (context.sampler(SamplerOptions::new())?, context.pipe::<u32>(4)?);
    let program =
        context.build("kernel void k(image2d_t i, sampler_t s, pipe uint p, local uint *l)")?;
    let mut kernel =
        program.kernel::<(&Image2d<u32>, &Sampler, &mut Pipe<u32>, Local<u32>)>("k")?;
    // SAFETY: the kernel does nothing.
    unsafe { kernel.launch(queue, 1, (&image, &sampler, &mut pipe, Local::new(4)))? };
    drop(sampler);
    queue.copy(&image, &mut pixels)?;
    assert_eq!(queue.download(&pixels.into_image(Format::plain())?)?, [7, 20, 7, 40]);
    Ok(())
}

fn pointers(queue: &Queue) -> Result<()> {
    let mut svm = queue.upload_in(SvmKind::Coarse, &[1u32, 2])?;
    add(&sibling(queue)?, &mut svm, 1)?;
    let mapped = queue.map(&mut svm)?;
    assert_eq!(*mapped, [2, 3]);
    mapped.unmap()?;
    queue.free(svm)?;
    let mut usm = queue.zeros_in(UsmKind::Device, 2)?;
    add(queue, &mut usm, 5)?;
    assert_eq!(queue.download(&usm)?, [5, 5]);
    queue.migrate(&mut usm, Destination::Host).map(drop)
}

fn programs(queue: &Queue) -> Result<()> {
    let context = queue.context();
    let linked =
        context.link(&[&context.compile("#include \"add.h\"", &[("add.h", ADD)], "")?], "")?;
    // SAFETY: the binaries are the driver's own, and so is the module.
    let loaded = unsafe {
        [
            context.build_binaries(&linked.binaries()?, "")?,
            context.build_spirv(&Spirv::new(&mock::spirv(ADD)), "")?,
        ]
    };
    for program in loaded {
        assert_eq!(program.kernels()?[0].function_name()?, "add");
    }
    Ok(())
}

fn events(queue: &Queue) -> Result<()> {
    let options = QueueOptions::new().out_of_order().profiling().spare_memory(0);
    let queue = queue.context().queue_with(queue.device(), options)?;
    let (mut buffer, gate) = (queue.upload(&[0u32; 2])?, queue.context().user_event()?);
    let filled = queue.after(&[&gate])?.fill(&mut buffer, 3)?;
    add(&queue, &mut buffer, 1)?;
    gate.complete()?;
    assert_eq!(queue.download(&buffer)?, [4, 4]);
    assert_eq!(filled.duration()?.as_micros(), 1);
    queue.barrier()?.wait()
}

fn cancelling(queue: &Queue) -> Result<()> {
    let (mut svm, mut kept) = (queue.upload_in(SvmKind::Coarse, &[1u32])?, queue.upload(&[1u32])?);
    let (gate, other) = (queue.context().user_event()?, sibling(queue)?);
    add(&other, &mut svm, 1)?;
    add(&other.after(&[&gate])?, &mut svm, 1)?;
    other.after(&[&gate])?.fill(&mut kept, 7)?;
    add(queue, &mut kept, 1)?;
    drop((svm, other));
    gate.fail(Status::OUT_OF_RESOURCES)?;
    match queue.download(&kept) {
        Err(error) if error.status() == Some(Status::EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST) => {
        }
        other => panic!("the cancelled fill has gone unreported: {:?}", other?),
    }
    assert_eq!(queue.download(&kept)?, [2]);
    Ok(())
}

fn lending(queue: &Queue) -> Result<()> {
    let (mut buffer, gate) = (queue.upload(&[1u32])?, queue.context().user_event()?);
    queue.after(&[&gate])?.fill(&mut buffer, 7)?;
    queue.lend(&[(&mut buffer).into()], || ())?;
    gate.complete()?;
    assert_eq!(queue.download(&buffer)?, [7]);
    Ok(())
}

fn semaphores(queue: &Queue) -> Result<()> {
    let mut semaphore = queue.context().semaphore(queue.device())?;
    semaphore.signal(queue)?;
    semaphore.wait(&sibling(queue)?)?.wait()
}

fn command_buffers(queue: &Queue) -> Result<()> {
    let (mut sum, mut copy) = (queue.zeros::<u32>(2)?, queue.zeros(2)?);
    let mut kernel: Add<Memory> = queue.context().build(ADD)?.kernel("add")?;
    let mut commands = queue.record_commands(|recorder| {
        // SAFETY: there is a work item for each element.
        unsafe { recorder.launch(&mut kernel, 2, (&mut sum, 3))? };
        recorder.copy(&sum, &mut copy)
    })?;
    for _ in 0..2 {
        commands.replay(&[(&mut sum).into(), (&mut copy).into()])?;
    }
    assert_eq!(queue.download(&copy)?, [6, 6]);
    Ok(())
}

fn pinned(queue: &Queue) -> Result<()> {
    let mut host = queue.pinned::<u32>(2)?;
    host[1] = 4;
    let mut buffer = queue.upload(&host)?;
    add(queue, &mut buffer, 1)?;
    assert_eq!(*queue.start_read(&buffer, host).wait()?, [1, 5]);
    Ok(())
}

fn staged(queue: &Queue) -> Result<()> {
    let (queue, mut data) = (staging(queue, 2)?, vec![0u8; STAGED]);
    data[STAGED - 1] = 7;
    assert_eq!(queue.download(queue.upload(&data)?.slice(STAGED - 2..)?)?, [0, 7]);
    Ok(())
}

fn pipeline(queue: &Queue) -> Result<()> {
    let mut output = [0u32; 3];
    Pipeline::with_chunk_len(queue, 2)?.run(&[1, 2, 3], &mut output, |chunk| {
        chunk.queue.copy(chunk.input, &mut *chunk.output)?;
        add(chunk.queue, chunk.output, 1)
    })?;
    assert_eq!(output, [2, 3, 4]);
    Ok(())
}

fn pool(queue: &Queue) -> Result<()> {
    let (pool, other) = (Pool::new(queue, 100)?, sibling(queue)?);
    add(&other, &mut pool.take(2)?, 1)?;
    let reused = queue.upload_in(&pool, &[5u32, 6])?;
    other.finish()?;
    assert_eq!(queue.download(&reused)?, [5, 6]);
    drop(reused);
    pool.clear()
}

fn split(queue: &Queue) -> Result<()> {
    let (devices, mut output) = ([queue.device(); 2].map(Device::clone), [0u32; 4]);
    Split::new(&devices, |queue| queue.upload(&[1, 2, 3, 4]))?
        .run(&mut output, |all, part| part.queue.read(all.slice(part.range)?, part.output))?;
    assert_eq!(output, [1, 2, 3, 4]);
    Ok(())
}

fn recorder(queue: &Queue) -> Result<()> {
    let (queue, recorder) = recorded(queue)?;
    add(&queue, &mut queue.zeros(2)?, 1)?;
    let timeline = recorder.take()?;
    assert!(timeline.spans().iter().map(|span| &span.name).eq(["fill", "add"]));
    Ok(())
}

fn cache(queue: &Queue) -> Result<()> {
    let folder = tempfile::tempdir().unwrap();
    let cache = ProgramCache::new(&folder);
    cache.build(queue.context(), ADD, "")?;
    let mut kernel: Add<Memory> = cache.build(queue.context(), ADD, "")?.kernel("add")?;
    let mut sum = queue.zeros(2)?;
    // SAFETY: there is a work item for each element.
    unsafe { kernel.launch(queue, 2, (&mut sum, 3))? };
    assert_eq!(queue.download(&sum)?, [3, 3]);
    Ok(())
}

#[test]
fn the_workflow_is_right_and_leaves_nothing_behind() {
    mock::run(|queue, _| STEPS.iter().try_for_each(|(step, _)| step(queue)));
}

#[test]
fn the_workflow_is_the_same_through_a_shared_library() -> Result<()> {
    // SAFETY: the mock's library exports OpenCL's functions with their signatures.
    let platforms = Platform::all_in(unsafe { Library::open(cl_tests::mock_library())? })?;
    let device = Device::select().platforms(platforms).best()?;
    STEPS.into_iter().try_for_each(|(step, _)| run(&device, QueueOptions::new(), step))?;
    assert_eq!(String::from_utf8_lossy(&device.platform().get_raw(AUDIT_KEY)?), "\0");
    Ok(())
}

#[test]
fn whichever_call_fails_there_is_an_error_and_no_leak_or_double_release() -> Result<()> {
    fail_each_call(0, false)
}

#[test]
fn whichever_two_calls_in_a_row_fail_the_same_holds() -> Result<()> {
    fail_each_call(1, false)
}

/// A spare is only an offer, so the calls that look after one may fail in silence.
#[test]
fn with_buffers_kept_for_reuse_no_failure_leaks_or_changes_a_result() -> Result<()> {
    fail_each_call(0, true)
}

fn fail_each_call(further_failures: usize, keeps_spares: bool) -> Result<()> {
    let platform = Object::card("Card").on_platform().leak();
    let (driver, device) =
        (platform.driver(), mock::platforms([platform])?[0].devices()?.remove(0));
    for (index, (step, made_up_for)) in STEPS.into_iter().enumerate() {
        for n in 0.. {
            driver.play(Faults {
                calls_before_failure: Some(n),
                further_failures,
                ..Faults::default()
            });
            let options = QueueOptions::new().spare_memory(usize::from(keeps_spares) << 20);
            let (outcome, audit) = (run(&device, options, step), driver.audit());
            let Some(failed) = driver.failed_call() else {
                assert!(
                    n > 10 && outcome.is_ok() && audit.is_empty(),
                    "step {index}: {outcome:?} {audit:?}"
                );
                break;
            };
            let place = format!("step {index}, call {n}, {failed}");
            assert_eq!(audit, [""; 0], "{place}");
            match outcome {
                Ok(()) if keeps_spares => {}
                Ok(()) => assert!(
                    OPTIONAL.iter().chain(made_up_for).any(|prefix| failed.starts_with(prefix)),
                    "{place} went unreported"
                ),
                // `clSVMAlloc` has no status.
                Err(_) if failed == "clSVMAlloc" => {}
                Err(error) => {
                    assert_eq!(error.status(), Some(Status::OUT_OF_RESOURCES), "{place}: {error}")
                }
            }
        }
    }
    Ok(())
}
