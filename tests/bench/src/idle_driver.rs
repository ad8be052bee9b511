//! The library's own time for a launch, on a driver that does nothing.

use std::ffi::{CStr, c_void};
use std::hint::black_box;
use std::ptr::{self, null, null_mut};
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use cl_safe::Platform;
use cl_safe::raw::{self, Library};

use crate::binding::{Binding, Field, Ours, axpy};
use crate::calls::GENERATED;
use crate::contest::{C, C_AGAIN, OURS, Row, Sample, contest, time};

const LAUNCHES: usize = 20_000;

type Handle = *mut c_void;
const HANDLE: Handle = ptr::dangling_mut();

/// The launches that asked for no event.
static LAUNCHED: AtomicUsize = AtomicUsize::new(0);

pub(crate) fn launch(_: &mut Field) -> Vec<bool> {
    // SAFETY: each function suits the calls that are made of it here.
    let library = unsafe { Library::from_fn(resolve) };
    let mut ours = Ours::new(&Platform::all_in(library).unwrap()[0].devices().unwrap()[0]);
    let (queue, kernels) =
        (ours.queue.clone(), axpy::Kernels::build(ours.queue.context()).unwrap());
    let [x, mut y, mut z] = [(); 3].map(|()| ours.queue.upload(&[0.0]).unwrap());
    let (set, enqueue) = black_box((
        set_argument as extern "system" fn(_, u32, usize, _) -> i32,
        enqueue as Enqueue,
    ));
    let direct = move || {
        counted(|| {
            let status = (0..4).fold(0, |status, index| status | set(HANDLE, index, 4, HANDLE));
            assert_eq!(
                status | enqueue(HANDLE, HANDLE, 1, null(), &1, null(), 0, HANDLE, null_mut()),
                0
            );
        })
    };
    let mut launch = || {
        let (ours, len, x, y) =
            (black_box(&mut ours), black_box(1), black_box(&x), black_box(&mut y));
        // SAFETY: the driver runs nothing.
        unsafe { ours.launch(len, 2.0, x, y, 0) }
    };
    let mut launch_generated = || {
        let arguments = axpy::Axpy { a: 2.0, x: black_box(&x), y: black_box(&mut z), rounds: 0 };
        // SAFETY: the driver runs nothing.
        unsafe { black_box(&kernels).axpy(black_box(&queue), black_box(1), arguments).unwrap() }
    };
    let (safe, generated) = (|| counted(&mut launch), || counted(&mut launch_generated));
    let rows: Vec<Row<'_>> = vec![
        (C, Box::new(direct)),
        (C_AGAIN, Box::new(direct)),
        (OURS, Box::new(safe)),
        (GENERATED, Box::new(generated)),
    ];
    let outcome = contest("Set 4 arguments and launch, on a driver that does nothing", 101, rows);
    vec![
        outcome
            .target(OURS, "takes at most 25 ns, the calls included", |_| 25e-9)
            .allocations(0)
            .is_met(),
    ]
}

#[inline(always)]
fn counted(mut launch: impl FnMut()) -> Sample {
    LAUNCHED.store(0, Relaxed);
    let sample = time(LAUNCHES, || (0..LAUNCHES).for_each(|_| launch()));
    assert_eq!(LAUNCHED.load(Relaxed), LAUNCHES, "a launch was left out, or made an event");
    sample
}

fn resolve(name: &CStr) -> *const c_void {
    match name.to_str().unwrap() {
        "clGetPlatformIDs" => list as _,
        "clGetDeviceIDs" => list_devices as _,
        "clGetPlatformInfo" | "clGetDeviceInfo" | "clGetKernelInfo" => answer as _,
        "clSetKernelArg" => set_argument as _,
        "clEnqueueNDRangeKernel" => enqueue as _,
        // The status is set to success beforehand, and the caller clears the arguments away.
        name if name.starts_with("clCreate") => create as _,
        name if name.starts_with("clRelease") || ["clBuildProgram", "clFinish"].contains(&name) => {
            succeed as _
        }
        _ => null(),
    }
}

extern "system" fn create() -> Handle {
    HANDLE
}

extern "system" fn succeed() -> i32 {
    0
}

extern "system" fn set_argument(_: Handle, _: u32, _: usize, _: Handle) -> i32 {
    0
}

type Sizes = *const usize;
type Enqueue =
    extern "system" fn(Handle, Handle, u32, Sizes, Sizes, Sizes, u32, Handle, Handle) -> i32;

extern "system" fn enqueue(
    _: Handle,
    _: Handle,
    _: u32,
    _: Sizes,
    _: Sizes,
    _: Sizes,
    _: u32,
    _: Handle,
    event: Handle,
) -> i32 {
    LAUNCHED.store(LAUNCHED.load(Relaxed) + usize::from(event.is_null()), Relaxed);
    0
}

extern "system" fn list(_: u32, first: Option<&mut Handle>, count: &mut u32) -> i32 {
    *count = 1;
    first.into_iter().for_each(|first| *first = HANDLE);
    0
}

extern "system" fn list_devices(
    _: Handle,
    _: u64,
    room: u32,
    first: Option<&mut Handle>,
    count: &mut u32,
) -> i32 {
    list(room, first, count)
}

/// # Safety
///
/// `to` has `room` bytes.
unsafe extern "system" fn answer(
    _: Handle,
    key: u32,
    room: usize,
    to: *mut u8,
    size: &mut usize,
) -> i32 {
    let bytes: &[u8] = match key {
        raw::CL_DEVICE_TYPE => &cl_safe::DeviceType::CPU.raw().to_ne_bytes(),
        // On this platform, a launch needs no event.
        raw::CL_PLATFORM_NAME => b"NVIDIA CUDA\0",
        raw::CL_KERNEL_NUM_ARGS => &4u32.to_ne_bytes(),
        raw::CL_KERNEL_FUNCTION_NAME => b"axpy\0",
        _ => return raw::CL_INVALID_VALUE,
    };
    *size = bytes.len();
    if room >= bytes.len() {
        // SAFETY: the caller vouches that `to` has `room` bytes, which is enough for the answer.
        unsafe { to.copy_from(bytes.as_ptr(), bytes.len()) };
    }
    0
}
