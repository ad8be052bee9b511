//! The trace of a real program.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};
use std::thread;

use cl_safe::DeviceType;
use cl_safe::trace::{self, Call};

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
    trace::clear_sink();
    assert_computes(&lone_queue());

    let calls = calls.lock().unwrap();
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
                match call.arguments().find(|it| it.0 == "event").unwrap().1 {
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
