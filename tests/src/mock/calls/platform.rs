//! Platforms and devices, and what all counted objects have.

use cl_safe::DeviceType;

use super::*;
use crate::mock::{AUDIT_KEY, PLATFORMS, scenario};

/// These do not go through a ledger.
pub(super) const OWNERLESS: &[(&str, *const c_void)] = &[
    ("clGetPlatformIDs", clGetPlatformIDs as _),
    ("clGetPlatformInfo", clGetPlatformInfo as _),
    ("clGetExtensionFunctionAddress", clGetExtensionFunctionAddress as _),
    ("clGetExtensionFunctionAddressForPlatform", clGetExtensionFunctionAddressForPlatform as _),
];

entries! { |call, key|
    status clGetDeviceIDs(
        platform: &Object, mask: u64, room: u32, to: *mut &Object, count: Option<&mut u32>
    ) {
        let (mask, mut devices) = (DeviceType::from_raw(mask), platform.devices.clone());
        let refusal =
            platform.refusal.filter(|(refused, _)| refused.is_none_or(|types| types == mask));
        refusal.map_or(Ok(()), |(_, status)| Err(status))?;
        match mask {
            DeviceType::ALL => devices.retain(|device| device.kind != DeviceType::CUSTOM),
            DeviceType::DEFAULT => devices.truncate(1),
            _ => devices.retain(|device| device.kind.intersects(mask)),
        }
        list(&devices, room, to, count);
        devices.first().map(drop).ok_or(Status::DEVICE_NOT_FOUND)
    }
    info clGetDeviceInfo(device: &Object) { device.answer(key) }
    status clRetainDevice, clReleaseDevice, clUnloadPlatformCompiler(object: &Object) { Ok(()) }

    status clRetainContext, clRetainCommandQueue, clRetainMemObject, clRetainSampler,
        clRetainProgram, clRetainKernel, clRetainEvent, clRetainSemaphoreKHR,
        clRetainCommandBufferKHR(id: Id)
    {
        // A query can give a handle that only its object has kept alive.
        let is_live = call.entries.contains_key(&id);
        call.check(is_live, "a handle that has been released")?;
        call.entry(id).references += 1;
        Ok(())
    }
    status clReleaseContext, clReleaseCommandQueue, clReleaseMemObject, clReleaseSampler,
        clReleaseProgram, clReleaseKernel, clReleaseEvent, clReleaseSemaphoreKHR,
        clReleaseCommandBufferKHR(id: Id)
    {
        if call.take(id)?.data.is::<Queue>() {
            call.flush(id);
        }
        call.release(id);
        Ok(())
    }
    info clGetContextInfo, clGetCommandQueueInfo, clGetMemObjectInfo, clGetImageInfo, clGetPipeInfo,
        clGetSamplerInfo, clGetKernelInfo, clGetSemaphoreInfoKHR, clGetCommandBufferInfoKHR(id: Id)
    {
        call.answer(id, key)
    }
    status clSetContextDestructorCallback, clSetMemObjectDestructorCallback(
        id: Id, callback: unsafe extern "system" fn(Id, usize), data: usize
    ) {
        call.take(id)?.on_destroy.push(Box::new(move || callback(id, data)));
        Ok(())
    }
}

#[unsafe(no_mangle)]
unsafe extern "system" fn clGetPlatformIDs(
    room: u32,
    to: *mut &Object,
    count: Option<&mut u32>,
) -> i32 {
    let all = PLATFORMS.with_borrow_mut(|set| set.get_or_insert_with(scenario::from_env).clone());
    // SAFETY: OpenCL requires that `to` has `room` elements.
    unsafe { list(&all, room, to, count) };
    status_of(all.first().map(drop).ok_or(Status::PLATFORM_NOT_FOUND_KHR))
}

#[unsafe(no_mangle)]
unsafe extern "system" fn clGetPlatformInfo(
    platform: &Object,
    key: u32,
    room: usize,
    to: *mut u8,
    size: Option<&mut usize>,
) -> i32 {
    let answer = match key {
        AUDIT_KEY => Ok(platform.driver().audit().join("\n").as_str().into()),
        _ => platform.answer(key),
    };
    // SAFETY: OpenCL requires that `to` is null or has `room` bytes.
    status_of(answer.and_then(|answer| unsafe { reply(answer, room, to, size) }))
}

#[unsafe(no_mangle)]
unsafe extern "system" fn clGetExtensionFunctionAddress(name: *const c_char) -> *const c_void {
    // SAFETY: the name is a C string.
    resolve(&unsafe { text(name) })
}

#[unsafe(no_mangle)]
unsafe extern "system" fn clGetExtensionFunctionAddressForPlatform(
    platform: &Object,
    name: *const c_char,
) -> *const c_void {
    // SAFETY: the name is a C string.
    match &*unsafe { text(name) } {
        name if platform.functions.is_empty() => resolve(name),
        name => {
            let found = platform.functions.iter().find(|(known, _)| *known == name);
            found.map_or(std::ptr::null(), |(_, address)| {
                std::ptr::with_exposed_provenance(*address)
            })
        }
    }
}
