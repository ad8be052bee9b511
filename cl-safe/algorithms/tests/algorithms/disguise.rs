//! Makes the device under test describe itself as another one. Kernels still run on it.

use std::ffi::{CStr, CString, c_char, c_void};
use std::ptr;
use std::sync::{Mutex, PoisonError};

use cl_safe::raw::*;
use cl_safe::{Queue, Result, bytemuck};
use cl_tests::{Driver, real_functions as driver};

/// What a GPU's driver says and does.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Gpu {
    /// The name of its platform, or `None` for that of the real driver.
    pub(crate) platform: Option<&'static str>,
    pub(crate) vendor_id: u32,
    pub(crate) version: &'static str,
    pub(crate) extensions: &'static str,
    pub(crate) local_bytes: u64,
    pub(crate) largest_group: usize,
    /// The limit that each built kernel has of its own.
    pub(crate) largest_group_of_kernels: usize,
    /// The sizes of sub-groups that a kernel can ask for.
    pub(crate) sub_group_sizes: &'static [usize],
    /// The size of sub-groups, if kernels have no say in it.
    pub(crate) fixed_sub_group_size: Option<usize>,
    /// Whether the compiler fails for this source.
    pub(crate) refuses: fn(&str) -> bool,
}

/// A program that the driver was asked to build.
pub(crate) struct Build {
    pub(crate) source: String,
    pub(crate) options: String,
}

/// The platform on which the algorithms take the path of PTX.
pub(crate) const NVIDIA: &str = "NVIDIA CUDA";

static GPU: Mutex<Option<Gpu>> = Mutex::new(None);
static BUILDS: Mutex<Vec<Build>> = Mutex::new(Vec::new());

impl Gpu {
    /// Runs `test` with a queue on this GPU. Such tests take turns, because builds run on threads of
    /// their own, which can find the disguise only in a static.
    pub(crate) fn run(self, test: impl FnOnce(&Queue) -> Result<()>) -> Result<()> {
        static TURN: Mutex<()> = Mutex::new(());
        let _turn = TURN.lock().unwrap_or_else(PoisonError::into_inner);
        take_builds();
        let replacements = [
            (c"clGetPlatformInfo", platform_info as *const c_void),
            (c"clGetDeviceInfo", device_info as _),
            (c"clGetKernelWorkGroupInfo", kernel_info as _),
            (c"clCreateProgramWithSource", create_program as _),
            (c"clBuildProgram", build_program as _),
        ];
        // The library has to work around the faults of the real driver, so it first sees that one's name.
        *GPU.lock().unwrap() = Some(Self { platform: None, ..self });
        // SAFETY: each function has the signature of its name, and passes the call on or answers it.
        let device = unsafe { cl_tests::device_with(&replacements)? };
        *GPU.lock().unwrap() = Some(self);
        test(&Queue::new(&device)?)
    }
}

/// Returns the builds since the last call.
pub(crate) fn take_builds() -> Vec<Build> {
    std::mem::take(&mut BUILDS.lock().unwrap())
}

fn gpu() -> Gpu {
    GPU.lock().unwrap().unwrap()
}

/// # Safety
///
/// `to` is null or has `room` for that many bytes, and `size` is null or can be written.
unsafe fn reply(answer: &[u8], room: usize, to: *mut c_void, size: *mut usize) -> cl_int {
    if !to.is_null() && room < answer.len() {
        return CL_INVALID_VALUE;
    }
    // SAFETY: neither pointer is written if it is null, and the answer fits the room.
    unsafe {
        (!to.is_null()).then(|| to.cast::<u8>().copy_from(answer.as_ptr(), answer.len()));
        (!size.is_null()).then(|| size.write(answer.len()));
    }
    CL_SUCCESS
}

fn text(text: &str) -> Vec<u8> {
    [text.as_bytes(), b"\0"].concat()
}

/// # Safety
///
/// The arguments are valid for `clGetPlatformInfo`.
unsafe extern "system" fn platform_info(
    platform: cl_platform_id,
    key: u32,
    room: usize,
    to: *mut c_void,
    size: *mut usize,
) -> cl_int {
    match gpu().platform.filter(|_| key == CL_PLATFORM_NAME) {
        // SAFETY: OpenCL's queries ask the same of `to` and `size` as `reply` does.
        Some(name) => unsafe { reply(&text(name), room, to, size) },
        // SAFETY: the arguments are those of a valid call of the same function.
        None => unsafe { driver().clGetPlatformInfo(platform, key, room, to, size) }.unwrap(),
    }
}

/// # Safety
///
/// The arguments are valid for `clGetDeviceInfo`.
unsafe extern "system" fn device_info(
    device: cl_device_id,
    key: u32,
    room: usize,
    to: *mut c_void,
    size: *mut usize,
) -> cl_int {
    let gpu = gpu();
    let answer = match key {
        CL_DEVICE_TYPE => CL_DEVICE_TYPE_GPU.to_ne_bytes().into(),
        CL_DEVICE_VENDOR_ID => gpu.vendor_id.to_ne_bytes().into(),
        CL_DEVICE_VERSION => text(gpu.version),
        CL_DEVICE_EXTENSIONS => text(gpu.extensions),
        CL_DEVICE_LOCAL_MEM_SIZE => gpu.local_bytes.to_ne_bytes().into(),
        CL_DEVICE_MAX_WORK_GROUP_SIZE => gpu.largest_group.to_ne_bytes().into(),
        CL_DEVICE_SUB_GROUP_SIZES_INTEL => bytemuck::cast_slice(gpu.sub_group_sizes).to_vec(),
        CL_DEVICE_COMPUTE_CAPABILITY_MAJOR_NV => 9u32.to_ne_bytes().into(),
        CL_DEVICE_EXTENSIONS_WITH_VERSION | CL_DEVICE_NUMERIC_VERSION => {
            return CL_INVALID_VALUE;
        }
        // SAFETY: the arguments are those of a valid call of the same function.
        _ => return unsafe { driver().clGetDeviceInfo(device, key, room, to, size) }.unwrap(),
    };
    // SAFETY: OpenCL's queries ask the same of `to` and `size` as `reply` does.
    unsafe { reply(&answer, room, to, size) }
}

/// # Safety
///
/// The arguments are valid for `clGetKernelWorkGroupInfo`.
unsafe extern "system" fn kernel_info(
    kernel: cl_kernel,
    device: cl_device_id,
    key: u32,
    room: usize,
    to: *mut c_void,
    size: *mut usize,
) -> cl_int {
    match key {
        // SAFETY: OpenCL's queries ask the same of `to` and `size` as `reply` does.
        CL_KERNEL_WORK_GROUP_SIZE => unsafe {
            reply(&gpu().largest_group_of_kernels.to_ne_bytes(), room, to, size)
        },
        // SAFETY: the arguments are those of a valid call of the same function.
        _ => unsafe { driver().clGetKernelWorkGroupInfo(kernel, device, key, room, to, size) }
            .unwrap(),
    }
}

/// # Safety
///
/// The arguments are valid for `clCreateProgramWithSource`.
unsafe extern "system" fn create_program(
    context: cl_context,
    count: u32,
    texts: *const *const c_char,
    lengths: *const usize,
    status: *mut cl_int,
) -> cl_program {
    // SAFETY: there are `count` texts. Each has the length beside it, or else ends in a zero.
    let part = |at: usize| unsafe {
        match if lengths.is_null() { 0 } else { *lengths.add(at) } {
            0 => CStr::from_ptr(*texts.add(at)).to_bytes(),
            len => std::slice::from_raw_parts((*texts.add(at)).cast(), len),
        }
    };
    let source = String::from_iter((0..count as usize).map(part).map(String::from_utf8_lossy));
    let gpu = gpu();
    let start = match gpu.fixed_sub_group_size {
        _ if (gpu.refuses)(&source) => "#error refused\n".to_owned(),
        Some(size) => {
            format!("#define kernel __kernel __attribute__((intel_reqd_sub_group_size({size})))\n")
        }
        None => String::new(),
    };
    // Sub-groups of 32 stand in for inline PTX.
    let portable = source.replace("#define PTX\n", "#define SUB_GROUPS\n#define PIN_SUB_GROUPS\n");
    let text = CString::new(start + &portable).unwrap();
    BUILDS.lock().unwrap().push(Build { source, options: String::new() });
    // SAFETY: there is one text, which ends in a zero, and the other arguments are the caller's.
    unsafe {
        driver().clCreateProgramWithSource(context, 1, &mut text.as_ptr(), ptr::null(), status)
    }
    .unwrap()
}

/// # Safety
///
/// The arguments are valid for `clBuildProgram`.
unsafe extern "system" fn build_program(
    program: cl_program,
    count: u32,
    devices: *const cl_device_id,
    options: *const c_char,
    callback: Option<unsafe extern "system" fn(cl_program, *mut c_void)>,
    data: *mut c_void,
) -> cl_int {
    // SAFETY: the algorithms always pass options, which end in a zero.
    let text = unsafe { CStr::from_ptr(options) }.to_string_lossy();
    // Intel's runtime takes up to a minute to optimise a GPU's tile.
    let more = if Driver::under_test() == Driver::Intel { " -cl-opt-disable" } else { "" };
    let portable = match gpu().platform == Some(NVIDIA) {
        true => text.split(" -cl-nv-").take(1).chain([" -cl-std=CL3.0"]).collect(),
        false => text.to_string(),
    };
    let quick = CString::new(portable + more).unwrap();
    BUILDS.lock().unwrap().last_mut().unwrap().options = text.into();
    // SAFETY: the arguments are those of a valid call of the same function.
    unsafe { driver().clBuildProgram(program, count, devices, quick.as_ptr(), callback, data) }
        .unwrap()
}
