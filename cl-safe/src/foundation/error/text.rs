//! The parts of messages that take more than a format string.

use cl_raw::info::{Key, ReadError};
use cl_raw::{Printable, Status};

pub(super) fn prefixed(prefix: &str, text: &str) -> String {
    if text.is_empty() { String::new() } else { format!("{prefix}{}", Printable(text)) }
}

pub(super) fn key_name(number: u32, key: Option<&Key>) -> String {
    key.map_or_else(|| format!("key {number:#x}"), |key| key.name().to_owned())
}

pub(super) fn key_needs(key: Option<&Key>, cause: &ReadError) -> String {
    match (key, cause) {
        (Some(key), ReadError::Status(Status::INVALID_VALUE)) => {
            format!("; the key needs {}", key.needs())
        }
        (_, ReadError::Status(status)) => prefixed("; ", remedy(*status)),
        _ => String::new(),
    }
}

pub(super) fn listing(available: &[String]) -> String {
    if available.is_empty() {
        return ": no driver has a device. Install the driver of your GPU, or PoCL to use the CPU \
                (on Debian or Ubuntu: `apt install pocl-opencl-icd`)"
            .to_owned();
    }
    let lines = available.iter().map(|line| prefixed("\n  ", line));
    [". There are:".to_owned()].into_iter().chain(lines).collect()
}

pub(super) fn show_logs(logs: &[(String, String)]) -> String {
    let show = |(device, log): &(String, String)| match log.trim_end() {
        "" => format!("\n{} left no log", Printable(device)),
        log => format!("\non {}:\n{:#}", Printable(device), Printable(log)),
    };
    logs.iter().map(show).collect()
}

pub(super) fn remedy(status: Status) -> &'static str {
    match status {
        Status::DEVICE_NOT_AVAILABLE => "another process may hold the device exclusively",
        Status::MEM_OBJECT_ALLOCATION_FAILURE => {
            "the device is out of memory; free or shrink buffers"
        }
        Status::OUT_OF_RESOURCES => {
            "the device ran out of resources, or an earlier kernel went out of bounds"
        }
        Status::OUT_OF_HOST_MEMORY => "the driver ran out of host memory",
        Status::INVALID_BUFFER_SIZE => "stay within the device's `max_mem_alloc_size`",
        Status::INVALID_WORK_GROUP_SIZE | Status::INVALID_WORK_ITEM_SIZE => {
            "the work-group must divide the range, and stay within the kernel's `work_group_size`"
        }
        Status::PROFILING_INFO_NOT_AVAILABLE => {
            "create the queue with `QueueOptions::profiling`, and wait for the event first"
        }
        Status::DEVICE_PARTITION_FAILED | Status::INVALID_DEVICE_PARTITION_COUNT => {
            "stay within the device's `max_compute_units` and `partition_max_sub_devices`"
        }
        Status::EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST => {
            "a command that it waited for has failed"
        }
        Status::IMAGE_FORMAT_MISMATCH => "give both images the same format",
        Status::INVALID_ARG_SIZE => "the type has another size in OpenCL C than in Rust",
        Status::INVALID_PROGRAM_EXECUTABLE => "build or link the program first",
        Status::INVALID_BINARY => "it is for another device or driver; build from source again",
        Status::INVALID_SPEC_ID => "the module has no constant with that `SpecId`",
        Status::COMPILER_NOT_AVAILABLE | Status::LINKER_NOT_AVAILABLE => {
            "this device takes only binaries"
        }
        Status::MAP_FAILURE => "the host has no room for it; map a smaller part",
        _ => "",
    }
}
