//! Programs, signatures, launches and events.

use bytemuck::{Pod, Zeroable};
use cl_safe::{
    Buffer, ErrorKind, ExecutionStatus, KernelType, Local, QueueOptions, Signature, WorkSize,
};

use crate::{SOURCE, assert_computes, queue, saxpy};

#[test]
fn threads_share_a_queue_and_a_program() {
    let queue = queue();
    let program = queue.context().build(SOURCE).unwrap();
    std::thread::scope(|scope| {
        for _ in 0..4 {
            scope.spawn(|| {
                assert_eq!(
                    program.binaries().unwrap()[0].len(),
                    program.binary_sizes().unwrap()[0]
                );
                for _ in 0..200 {
                    assert_eq!(queue.download(&queue.zeros::<u8>(64).unwrap()).unwrap(), [0; 64]);
                }
                assert_computes(&queue);
            });
        }
    });
}

#[test]
fn options_with_a_stray_word_are_refused_before_the_driver_sees_them() {
    let queue = queue();
    for (options, cause) in [
        ("-I /a b", "\"b\" is not an option"),
        ("-DA -I", "-I has nothing"),
        ("-I\"a", "not closed"),
    ] {
        let error = queue.context().build_with(SOURCE, options).unwrap_err().to_string();
        assert!(error.contains(cause), "{error}");
    }
    queue.context().build_with(SOURCE, " -D A=1  -cl-mad-enable").unwrap();
}

#[test]
fn a_failed_build_shows_the_log_with_the_users_line_numbers() {
    let queue = queue();
    let error = queue
        .context()
        .build("kernel void broken() {\n\n    undeclared_name;\n}")
        .unwrap_err()
        .to_string();
    for part in [&queue.device().to_string(), "undeclared_name", ":3:"] {
        assert!(error.contains(part), "{error}");
    }
}

#[test]
fn source_saved_on_windows_builds_with_options() {
    let queue = queue();
    let source = "\u{feff}kernel void set(global int *to) {\r\n    *to = VALUE;\r\n}\r\n";
    let program = queue.context().build_with(source, "-DVALUE=42").unwrap();
    let mut to = queue.zeros(1).unwrap();
    // SAFETY: one work item writes the one element.
    unsafe {
        program.kernel::<(&mut Buffer<i32>,)>("set").unwrap().launch(&queue, 1, (&mut to,)).unwrap()
    };
    assert_eq!(queue.download(&to).unwrap(), [42]);
    assert!(queue.context().build("kernel\0").unwrap_err().to_string().contains("NUL at byte 6"));
}

#[test]
fn a_kernel_without_arguments_builds_beside_another_and_runs() {
    let queue = queue();
    let program = queue.context().build(&format!("kernel void idle() {{}} {SOURCE}")).unwrap();
    // SAFETY: the kernel does nothing.
    let event = unsafe { program.kernel::<()>("idle").unwrap().start(&queue, 1, ()).unwrap() };
    event.wait().unwrap();
    assert_eq!(event.command_execution_status().unwrap(), ExecutionStatus::COMPLETE);
    assert_eq!(
        program
            .kernel::<(f32, &Buffer<f32>, &mut Buffer<f32>)>("saxpy")
            .unwrap()
            .num_args()
            .unwrap(),
        3
    );
}

#[test]
fn a_wrong_name_or_signature_is_an_error_that_says_which() {
    let program = queue().context().build(SOURCE).unwrap();
    fn error<S: Signature>(program: &cl_safe::Program, name: &str) -> String {
        program.kernel::<S>(name).unwrap_err().to_string()
    }
    type Floats = &'static Buffer<f32>;
    assert_eq!(error::<()>(&program, "daxpy"), "the program has no kernel `daxpy`; it has saxpy");
    assert_eq!(
        error::<(f32,)>(&program, "saxpy"),
        "`saxpy` takes 3 arguments, but its signature here has 1"
    );
    assert_eq!(
        error::<(i32, Floats, Floats)>(&program, "saxpy"),
        "argument 0 of `saxpy` is `float a`, but `i32` was given"
    );
    assert_eq!(
        error::<(f32, u64, Floats)>(&program, "saxpy"),
        "argument 1 of `saxpy` is `global float* x`, but `u64` was given"
    );
    assert!(
        error::<(f32, Floats, &mut Buffer<u32>)>(&program, "saxpy")
            .ends_with("`&mut Buffer<u32>` was given")
    );
}

#[test]
fn structs_and_typedefs_pass() {
    #[derive(Clone, Copy, Pod, Zeroable)]
    #[repr(C)]
    struct Line {
        slope: f32,
        intercept: f32,
    }
    impl KernelType for Line {
        const NAME: &'static str = "Line";
    }
    let source = "typedef float real; typedef struct { real slope, intercept; } Line;
        kernel void apply(Line line, global real *x) { *x = *x * line.slope + line.intercept; }";
    let queue = queue();
    let mut apply =
        queue.context().build(source).unwrap().kernel::<(Line, &mut Buffer<f32>)>("apply").unwrap();
    let mut x = queue.upload(&[3.0]).unwrap();
    // SAFETY: one work item touches the one element, and both sides' types are the same.
    unsafe { apply.launch(&queue, 1, (Line { slope: 2.0, intercept: 1.0 }, &mut x)).unwrap() };
    assert_eq!(queue.download(&x).unwrap(), [7.0]);
}

#[test]
fn a_launch_has_dimensions_an_offset_work_groups_and_local_memory() {
    let source = "kernel void mirror(global uint *to, local uint *row) {
        size_t x = get_local_id(0);
        row[x] = get_global_id(0) + 100 * get_global_id(1);
        barrier(CLK_LOCAL_MEM_FENCE);
        to[get_global_id(1) * 4 + get_group_id(0) * 2 + x] = row[1 - x];
    }";
    let queue = queue();
    let mut mirror = queue
        .context()
        .build(source)
        .unwrap()
        .kernel::<(&mut Buffer<u32>, Local<u32>)>("mirror")
        .unwrap();
    let mut to = queue.zeros(8).unwrap();
    let range = WorkSize::new([4, 2]).local([2, 1]).offset([10, 0]);
    // SAFETY: each of the 8 work items writes its own element, and a work-group has 2.
    unsafe { mirror.launch(&queue, range, (&mut to, Local::new(2))).unwrap() };
    assert_eq!(queue.download(&to).unwrap(), [11, 10, 13, 12, 111, 110, 113, 112]);

    let too_much = Local::new(queue.device().local_mem_size().unwrap() as usize);
    // SAFETY: as above.
    let error = unsafe { mirror.launch(&queue, range, (&mut to, too_much)).unwrap_err() };
    assert!(error.to_string().contains("bytes of local memory"), "{error}");
}

#[test]
fn bad_ranges_and_foreign_objects_are_errors_and_an_empty_range_does_nothing() {
    let (queue, other) = (queue(), queue());
    let mut saxpy = saxpy(&queue);
    let (x, mut y) = (queue.upload(&[1.0; 10]).unwrap(), queue.upload(&[2.0; 10]).unwrap());
    // SAFETY: no range is larger than the buffers.
    let mut launch = |queue, range, x| unsafe { saxpy.launch::<1>(queue, range, (1.0, x, &mut y)) };

    let ten = WorkSize::new([10]);
    let error = launch(&queue, ten.local([3]), &x).unwrap_err().to_string();
    assert!(error.contains("`saxpy` over [10] in work-groups of [3]"), "{error}");
    assert!(matches!(
        launch(&queue, ten.local([0]), &x).unwrap_err().kind(),
        ErrorKind::InvalidInput { .. }
    ));
    assert!(
        launch(&other, ten, &x)
            .unwrap_err()
            .to_string()
            .starts_with("the kernel `saxpy` belongs to another")
    );
    let foreign = other.upload(&[1.0; 10]).unwrap();
    assert!(
        launch(&queue, ten, &foreign)
            .unwrap_err()
            .to_string()
            .starts_with("argument 1 of `saxpy` belongs")
    );
    launch(&queue, WorkSize::new([0]), &x).unwrap();
    assert_eq!(queue.download(&y).unwrap(), [2.0; 10]);
}

#[test]
fn an_event_orders_launches_across_queues_and_has_times() {
    let first = queue();
    let second =
        first.context().queue_with(first.device(), QueueOptions::new().profiling()).unwrap();
    let mut saxpy = saxpy(&first);
    let (x, mut y) = (first.upload(&[1.0; 64]).unwrap(), first.zeros(64).unwrap());
    // SAFETY: the buffers hold 64, and each launch waits for the one before.
    let (added, nothing) = unsafe {
        let started = saxpy.start(&first, 64, (1.0, &x, &mut y)).unwrap();
        let added =
            saxpy.start(&second.after(&[&started]).unwrap(), 64, (2.0, &x, &mut y)).unwrap();
        (
            added.clone(),
            saxpy.start(&second.after(&[&added]).unwrap(), 0, (4.0, &x, &mut y)).unwrap(),
        )
    };
    nothing.wait().unwrap();
    assert_eq!(added.command_execution_status().unwrap(), ExecutionStatus::COMPLETE);
    assert!(added.profiling().start().unwrap() <= added.profiling().end().unwrap());
    assert_eq!(second.download(&y).unwrap(), [3.0; 64]);
}
