//! The trace of a real program.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};
use std::thread;

use cl_safe::trace::{self, Call};
use cl_safe::{Buffer, DeviceType, ProgramCache, Result};

use crate::{assert_computes, lone_queue, saxpy};

/// The sink is the process's, so one test has it, and keeps only its own thread's calls.
#[test]
fn a_sink_sees_decoded_calls_and_every_reference_released() {
    let calls = Arc::new(Mutex::new(Vec::<Call>::new()));
    let (inbox, this_thread, device) = (calls.clone(), thread::current().id(), cl_tests::device());
    // The shared program is never released, so it is made before the trace.
    saxpy();
    trace::set_sink(move |call| {
        if thread::current().id() == this_thread {
            inbox.lock().unwrap().push(call.clone());
            // Not traced, or this would never end.
            device.query_platform().unwrap().devices_of(DeviceType::DEFAULT).unwrap();
        }
    });
    assert_computes(&lone_queue());
    saxpy().program().unwrap();
    cl_tests::device().platform().devices_of(DeviceType::DEFAULT).unwrap();
    let traced = std::mem::take(&mut *calls.lock().unwrap());
    let builds = || {
        let calls = std::mem::take(&mut *calls.lock().unwrap());
        calls.iter().filter(|call| call.function() == "clCreateProgramWithSource").count()
    };
    types_cost_one_build_for_a_program_and_none_from_the_cache(builds).unwrap();
    trace::clear_sink();
    let untraced = calls.lock().unwrap().len();
    assert_computes(&lone_queue());

    assert_eq!(calls.lock().unwrap().len(), untraced);
    let calls = traced;
    let line =
        |function| calls.iter().find(|call| call.function() == function).unwrap().to_string();
    for (function, part) in [
        ("clCreateContext", "(properties: [CL_CONTEXT_PLATFORM = 0x"),
        ("clCreateBuffer", "flags: CL_MEM_READ_WRITE | CL_MEM_COPY_HOST_PTR, size: 16"),
        ("clCreateKernel", "kernel_name: \"saxpy\", errcode_ret: CL_SUCCESS) -> 0x"),
        ("clSetKernelArg", "arg_index: 0, arg_size: 4, arg_value: <00000040>) -> CL_SUCCESS"),
        ("clEnqueueNDRangeKernel", "global_work_size: [4], local_work_size: NULL"),
        ("clEnqueueReadBuffer", "offset: 0, size: 16"),
    ] {
        assert!(line(function).contains(part), "{}", line(function));
    }
    assert_eq!(calls.iter().filter(|call| call.function() == "clEnqueueNDRangeKernel").count(), 1);

    let mut references = HashMap::<_, i32>::new();
    for call in calls.iter() {
        let (handle, change) = match call.function() {
            name if name.starts_with("clCreate") => (call.result().unwrap(), 1),
            name if name.starts_with("clEnqueue") => {
                match call.arguments().find(|(name, _)| *name == "event").unwrap().1 {
                    "NULL" => continue,
                    event => (event.trim_matches(['[', ']']), 1),
                }
            }
            name if name.starts_with("clRetain") => (call.arguments().next().unwrap().1, 1),
            name if name.starts_with("clRelease") => (call.arguments().next().unwrap().1, -1),
            _ => continue,
        };
        *references.entry(handle).or_default() += change;
    }
    assert!(
        references.len() >= 6 && references.values().all(|count| *count == 0),
        "{references:?}"
    );
}

/// `builds` counts the programs that have been made from source since its last call.
fn types_cost_one_build_for_a_program_and_none_from_the_cache(
    builds: impl Fn() -> usize,
) -> Result<()> {
    let source = "typedef float real; typedef struct { int a, b; } Pair;
        kernel void plain(global int *x) {} kernel void first(real x) {} kernel void second(global Pair *x) {}";
    let (queue, folder) = (lone_queue(), tempfile::tempdir().unwrap());
    let cache = ProgramCache::new(&folder);
    let check = |program: cl_safe::Program| -> Result<_> {
        let built = builds();
        program.kernel::<(&mut Buffer<i32>,)>("plain")?;
        let for_plain = builds();
        program.kernel::<(f32,)>("first")?;
        program.kernel::<(&mut Buffer<[i32; 2]>,)>("second")?;
        assert!(program.kernel::<(i32,)>("first").is_err());
        Ok([built, for_plain, builds()])
    };
    assert_eq!(check(queue.context().build(source)?)?, [1, 0, 1]);
    assert_eq!(check(cache.build(queue.context(), source, "")?)?, [2, 0, 0]);
    assert_eq!(check(cache.build(queue.context(), source, "")?)?, [0, 0, 0]);
    Ok(())
}
