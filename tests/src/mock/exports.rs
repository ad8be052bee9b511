//! The mock's C entry points. A handle is the address of its script.
#![expect(non_snake_case, reason = "OpenCL's names")]
#![expect(clippy::missing_safety_doc, reason = "each has the contract of its OpenCL namesake")]

use std::ffi::{CStr, c_char, c_void};
use std::{ptr, slice};

use cl_safe::raw::{cl_context, cl_device_type, cl_int, cl_uint};
use cl_safe::{DeviceType, Status};

use super::{Object, PLATFORMS, scenario};

type Notify = unsafe extern "system" fn(*const c_char, *const c_void, usize, *mut c_void);

/// Never freed, so that a test can call back after the release, as drivers do.
struct Context {
    properties: Vec<isize>,
    notify: Option<Notify>,
    user_data: *mut c_void,
}

pub(super) fn resolve(name: &CStr) -> *const c_void {
    match name.to_bytes() {
        b"clGetPlatformIDs" => clGetPlatformIDs as _,
        b"clGetPlatformInfo" => clGetPlatformInfo as _,
        b"clGetDeviceIDs" => clGetDeviceIDs as _,
        b"clGetDeviceInfo" => clGetDeviceInfo as _,
        b"clGetExtensionFunctionAddressForPlatform" => {
            clGetExtensionFunctionAddressForPlatform as _
        }
        b"clCreateContext" => clCreateContext as _,
        b"clRetainDevice"
        | b"clReleaseDevice"
        | b"clReleaseContext"
        | b"clUnloadPlatformCompiler" => succeed as _,
        _ => ptr::null(),
    }
}

/// Calls back as a driver would.
///
/// # Safety
///
/// The mock made `context`.
pub unsafe fn send_message(context: cl_context, message: &CStr) {
    // SAFETY: the mock's contexts are never freed, and the callback gets what it was given.
    unsafe {
        let context = &*context.cast::<Context>();
        context.notify.expect("a callback is always set")(
            message.as_ptr(),
            ptr::null(),
            0,
            context.user_data,
        );
    }
}

/// The property list that a context was made with, without its end.
///
/// # Safety
///
/// The mock made `context`.
pub unsafe fn context_properties(context: cl_context) -> Vec<isize> {
    // SAFETY: the mock's contexts are never freed.
    unsafe { (*context.cast::<Context>()).properties.clone() }
}

extern "system" fn succeed(_: *mut c_void) -> cl_int {
    Status::SUCCESS.raw()
}

unsafe fn list(
    objects: &[&'static Object],
    room: cl_uint,
    array: *mut &Object,
    count: Option<&mut cl_uint>,
    none: Status,
) -> cl_int {
    for (index, object) in objects.iter().take(room as usize).enumerate() {
        // SAFETY: the array has `room` elements.
        unsafe { array.add(index).write(object) };
    }
    if let Some(count) = count {
        *count = objects.len() as cl_uint;
    }
    if objects.is_empty() { none } else { Status::SUCCESS }.raw()
}

#[unsafe(no_mangle)]
unsafe extern "system" fn clGetPlatformIDs(
    room: cl_uint,
    array: *mut &Object,
    count: Option<&mut cl_uint>,
) -> cl_int {
    let platforms =
        PLATFORMS.with_borrow_mut(|set| set.get_or_insert_with(scenario::from_env).clone());
    // SAFETY: the arguments are OpenCL's.
    unsafe { list(&platforms, room, array, count, Status::PLATFORM_NOT_FOUND_KHR) }
}

#[unsafe(no_mangle)]
unsafe extern "system" fn clGetDeviceIDs(
    platform: &Object,
    mask: cl_device_type,
    room: cl_uint,
    array: *mut &Object,
    count: Option<&mut cl_uint>,
) -> cl_int {
    let mask = DeviceType::from_raw(mask);
    if let Some((refused, status)) = platform.refusal
        && refused.is_none_or(|refused| refused == mask)
    {
        return status.raw();
    }
    let mut devices = platform.devices.clone();
    match mask {
        DeviceType::ALL => devices.retain(|device| device.kind != DeviceType::CUSTOM),
        DeviceType::DEFAULT => devices.truncate(1),
        _ => devices.retain(|device| device.kind.intersects(mask)),
    }
    // SAFETY: the arguments are OpenCL's.
    unsafe { list(&devices, room, array, count, Status::DEVICE_NOT_FOUND) }
}

#[unsafe(no_mangle)]
unsafe extern "system" fn clGetPlatformInfo(
    object: &Object,
    key: cl_uint,
    room: usize,
    value: *mut u8,
    size: Option<&mut usize>,
) -> cl_int {
    // SAFETY: a buffer that is not null has `room` bytes.
    let buffer = (!value.is_null()).then(|| unsafe { slice::from_raw_parts_mut(value, room) });
    object.answers.get(&key).map_or(Status::INVALID_VALUE, |answer| answer.give(buffer, size)).raw()
}

#[unsafe(no_mangle)]
unsafe extern "system" fn clGetDeviceInfo(
    object: &Object,
    key: cl_uint,
    room: usize,
    value: *mut u8,
    size: Option<&mut usize>,
) -> cl_int {
    // SAFETY: platforms and devices have the same kind of script.
    unsafe { clGetPlatformInfo(object, key, room, value, size) }
}

#[unsafe(no_mangle)]
unsafe extern "system" fn clGetExtensionFunctionAddressForPlatform(
    platform: &Object,
    name: *const c_char,
) -> *const c_void {
    // SAFETY: the name is a C string.
    let name = unsafe { CStr::from_ptr(name) }.to_string_lossy();
    if platform.functions.contains(&&*name) { succeed as _ } else { ptr::null() }
}

unsafe extern "system" fn clCreateContext(
    list: *const isize,
    _: cl_uint,
    _: *const &Object,
    notify: Option<Notify>,
    user_data: *mut c_void,
    status: &mut cl_int,
) -> *mut Context {
    // SAFETY: the list is pairs, up to a name of zero.
    let pairs = (0..).step_by(2).map_while(|at| unsafe {
        (*list.add(at) != 0).then(|| [*list.add(at), *list.add(at + 1)])
    });
    *status = Status::SUCCESS.raw();
    Box::into_raw(Box::new(Context { properties: pairs.flatten().collect(), notify, user_data }))
}
