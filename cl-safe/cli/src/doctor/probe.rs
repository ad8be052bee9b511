//! The steps that run a library's code. Each has a process of its own, which it may crash.

use std::error::Error;
use std::ffi::c_void;
use std::path::Path;

use cl_safe::raw::Library;
use cl_safe::{Buffer, Device, Platform, Queue};
use clap::Subcommand;
use serde::{Deserialize, Serialize};
use serde_json::{Value, to_value};

#[derive(Subcommand)]
pub(crate) enum Probe {
    /// Gives the file of the OpenCL library
    Library,
    /// Loads a driver, as a loader would
    Driver { library: String },
    /// Gives each platform, with its devices
    Platforms,
    /// Runs a kernel, and checks its result
    Kernel { platform: usize, device: usize },
    /// Gives the device that a program would take
    Best,
}

#[derive(Serialize, Deserialize)]
pub(super) struct Listed {
    pub(super) platform: String,
    pub(super) devices: Result<Vec<String>, String>,
}

type Found<T> = Result<T, Box<dyn Error>>;

impl Probe {
    /// Writes a `Result` as JSON. It goes to a file, because drivers print what they like.
    pub(crate) fn answer_in(&self, file: &Path) -> std::io::Result<()> {
        let answer = self.run().map_err(|error| error.to_string());
        std::fs::write(file, serde_json::to_vec(&answer)?)
    }

    fn run(&self) -> Found<Value> {
        Ok(match self {
            Self::Library => to_value(library_file()?),
            Self::Driver { library } => to_value(load_driver(library)?),
            Self::Platforms => to_value(Vec::from_iter(Platform::all()?.iter().map(list))),
            Self::Kernel { platform, device } => {
                let devices = Platform::at(*platform)?.devices()?;
                to_value(run_kernel(devices.get(*device).ok_or("the device is gone")?)?)
            }
            Self::Best => to_value(Device::best()?.to_string()),
        }?)
    }
}

fn library_file() -> Found<String> {
    let library = Library::system()?;
    let file = library.core().address("clGetPlatformIDs").and_then(file_at);
    Ok(file.or_else(|| Some(library.path()?.display().to_string())).unwrap_or_default())
}

/// Several vendors ship a loader under the one name, so only the folder tells them apart.
#[cfg(unix)]
fn file_at(address: *const c_void) -> Option<String> {
    // SAFETY: zeros are a valid `Dl_info`, and `dladdr` gives a C string that lives as long as the
    // loader, which is never unloaded.
    unsafe {
        let mut info: libc::Dl_info = std::mem::zeroed();
        (libc::dladdr(address, &mut info) != 0 && !info.dli_fname.is_null())
            .then(|| std::ffi::CStr::from_ptr(info.dli_fname).to_string_lossy().into_owned())
    }
}

#[cfg(not(unix))]
fn file_at(_: *const c_void) -> Option<String> {
    None
}

fn load_driver(name: &str) -> Found<()> {
    // SAFETY: the system registers this library as a driver, so every OpenCL program runs its code.
    let library = unsafe { libloading::Library::new(name) }
        .map_err(|error| format!("does not load: {}", error.source().unwrap_or(&error)))?;
    // Drivers crash when they are unloaded.
    let library = std::mem::ManuallyDrop::new(library);
    // SAFETY: the symbol is only looked up, and is never called or read.
    let entry = unsafe { library.get::<*const c_void>("clGetExtensionFunctionAddress") };
    entry.map_err(|_| "is not an OpenCL driver: it has no clGetExtensionFunctionAddress")?;
    Ok(())
}

fn list(platform: &Platform) -> Listed {
    let devices = platform.devices().map_err(|error| error.to_string());
    Listed {
        platform: format!("{platform} (OpenCL {})", platform.opencl_version()),
        devices: devices.map(|devices| devices.iter().map(Device::to_string).collect()),
    }
}

fn run_kernel(device: &Device) -> Found<()> {
    const SOURCE: &str = "kernel void square(global uint *x) {
        x[get_global_id(0)] *= x[get_global_id(0)];
    }";
    let numbers = Vec::from_iter(0..64u32);
    let queue = Queue::new(device)?;
    let mut square = queue.context().build(SOURCE)?.kernel::<(&mut Buffer<u32>,)>("square")?;
    let mut buffer = queue.upload(&numbers)?;
    // SAFETY: the kernel touches one element per work item, and there are as many of each.
    unsafe { square.launch(&queue, numbers.len(), (&mut buffer,))? };
    match numbers.iter().zip(queue.download(&buffer)?).find(|(x, square)| *x * *x != *square) {
        Some((x, square)) => Err(format!("computed {x} * {x} as {square}").into()),
        None => Ok(()),
    }
}
