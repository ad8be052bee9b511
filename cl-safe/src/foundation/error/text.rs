//! Formats each kind of error as a sentence.

use std::fmt;

use cl_raw::info::{Key, ReadError};
use cl_raw::{Printable, Status};

use super::ErrorKind;

impl fmt::Display for ErrorKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Load(error) => error.fmt(f),
            Self::Call { function, status, name: Some(name), .. } => {
                write!(f, "{function} failed with {name} ({})", status.raw())
            }
            Self::Call { function, status, subject, cause, name: None } => {
                let cause = prefixed(": ", if cause.is_empty() { remedy(*status) } else { cause });
                write!(f, "{function} failed with {status}{}{cause}", prefixed(" for ", subject))
            }
            Self::MissingFunction { function, subject } => {
                write!(f, "{function}{}", prefixed(", for ", subject))
            }
            Self::MissingExtension { cause, subject } => {
                write!(f, "{cause}, on {}", Printable(subject))
            }
            Self::Unsupported { feature, needs, device } => {
                let (device, feature) = (Printable(device), Printable(feature));
                write!(f, "{device} does not have {feature}, which needs {}", Printable(needs))
            }
            Self::CommandFailed { status, command } => {
                let command = match command.as_str() {
                    "" => "a command".to_owned(),
                    name => format!("the command `{}`", Printable(name)),
                };
                write!(f, "{command} failed with {status}{}", prefixed(": ", remedy(*status)))
            }
            Self::Query { function, number, key, cause } => {
                write!(
                    f,
                    "{function} failed for {}: {cause}{}",
                    key_name(*number, *key),
                    key_needs(*key, cause)
                )
            }
            Self::BadAnswer { function, what } => {
                write!(f, "{function} succeeded, but returned {what}")
            }
            Self::NoMatch { wanted, available } => {
                write!(f, "there is no OpenCL {}{}", Printable(wanted), listing(available))
            }
            Self::Build { status, logs } => {
                write!(f, "the program did not build ({status}){}", show_logs(logs))
            }
            Self::NoSuchKernel { name, available } => {
                let available = prefixed("; it has ", &available.join(", "));
                write!(f, "the program has no kernel `{}`{available}", Printable(name))
            }
            Self::ArgumentCount { kernel, declared, given } => {
                let kernel = Printable(kernel);
                write!(
                    f,
                    "`{kernel}` takes {declared} arguments, but its signature here has {given}"
                )
            }
            Self::ArgumentType { kernel, index, declared, given } => {
                let (kernel, declared) = (Printable(kernel), Printable(declared));
                write!(f, "argument {index} of `{kernel}` is `{declared}`, but `{given}` was given")
            }
            Self::KernelPanic { kernel, file, line, item, cause } => {
                write!(f, "`{kernel}` panicked at {file}:{line}, in the work item ")?;
                match item[..] {
                    [index] => write!(f, "{index}: {cause}"),
                    _ => write!(f, "{item:?}: {cause}"),
                }
            }
            Self::BadIndex { index, len } => {
                write!(f, "the index {index} is outside a buffer of {len}")
            }
            Self::OutOfBounds { offset, len, capacity } => {
                write!(f, "{len} elements from {offset} do not fit in a buffer of {capacity}")
            }
            Self::OutOfRegion { window, extent } => {
                write!(f, "the window {window:?} is not inside {extent:?}")
            }
            Self::LengthMismatch { from, to } => {
                write!(
                    f,
                    "{from} elements cannot be copied to {to}, or paired with them; give both sides the same length"
                )
            }
            Self::InUse { by } => write!(f, "the memory is still in use by {by}"),
            Self::PartFailed { device, range, cause, .. } => {
                write!(f, "the part {range:?} failed on {}: {cause}", Printable(device))
            }
            Self::Io { action, cause } => write!(f, "could not {}: {cause}", Printable(action)),
            Self::OtherContext { what } => {
                write!(
                    f,
                    "{} belongs to another context; create both from the same one",
                    Printable(what)
                )
            }
            Self::StrayWrite { kernel, index, argument, element, len } => {
                write!(
                    f,
                    "`{}` wrote to element {element} of argument {index}",
                    Printable(kernel)
                )?;
                if !argument.is_empty() {
                    write!(f, " (`{}`)", Printable(argument))?;
                }
                match usize::try_from(*element).is_ok_and(|element| element < *len) {
                    true => f.write_str(", which was given with `&` and may only be read"),
                    false => write!(f, ", which has {len} elements"),
                }
            }
            Self::Mismatch { what, reason } => {
                write!(
                    f,
                    "{} differs between Rust and OpenCL C: {:#}",
                    Printable(what),
                    Printable(reason)
                )
            }
            Self::Other { cause } => cause.fmt(f),
            Self::InvalidInput { reason } => write!(f, "{}", Printable(reason)),
        }
    }
}

fn prefixed(prefix: &str, text: &str) -> String {
    if text.is_empty() { String::new() } else { format!("{prefix}{}", Printable(text)) }
}

fn key_name(number: u32, key: Option<&Key>) -> String {
    key.map_or_else(|| format!("key {number:#x}"), |key| key.name().to_owned())
}

fn key_needs(key: Option<&Key>, cause: &ReadError) -> String {
    match (key, cause) {
        (Some(key), ReadError::Status(Status::INVALID_VALUE)) => {
            format!("; the key needs {}", key.needs())
        }
        (_, ReadError::Status(status)) => prefixed("; ", remedy(*status)),
        _ => String::new(),
    }
}

fn listing(available: &[String]) -> String {
    if available.is_empty() {
        return ": no driver has a device. Install the driver of your GPU, or PoCL to use the CPU \
                (on Debian or Ubuntu: `apt install pocl-opencl-icd`)"
            .to_owned();
    }
    available.iter().fold(". There are:".to_owned(), |text, line| text + &prefixed("\n  ", line))
}

fn show_logs(logs: &[(String, String)]) -> String {
    let show = |(device, log): &(String, String)| match log.trim_end() {
        "" => format!("\n{} left no log", Printable(device)),
        log => format!("\non {}:\n{:#}", Printable(device), Printable(log)),
    };
    logs.iter().map(show).collect()
}

fn remedy(status: Status) -> &'static str {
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
            "use `QueueOptions::profiling` on a device that has a timer, and wait for the event first"
        }
        Status::DEVICE_PARTITION_FAILED | Status::INVALID_DEVICE_PARTITION_COUNT => {
            "stay within the device's `max_compute_units` and `partition_max_sub_devices`"
        }
        Status::EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST => {
            "it was cancelled, or an event that it waited for has failed"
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
