//! Creates buffers that stay in the host's memory. Each vendor has its own way to ask for one.

use std::ffi::c_void;
use std::mem;
use std::ptr::null_mut;

use bytemuck::Pod;
use cl_raw::values::MemFlags;
use cl_raw::{cl_context, cl_int, cl_mem};

use crate::discovery::context::Context;
use crate::foundation::call::{check_handle, non_null};
use crate::foundation::error::Result;
use crate::foundation::handle::Ownership;
use crate::objects::memory::{Buffer, Memory, allocation_size};

/// `clCreateBufferNV` and `CL_MEM_LOCATION_HOST_NV`, which Khronos' headers lack.
type CreateBufferNv =
    unsafe extern "system" fn(cl_context, u64, u64, usize, *mut c_void, *mut cl_int) -> cl_mem;
const LOCATION_HOST_NV: u64 = 1;

/// # Safety
///
/// The caller initialises the buffer. `access` says only how kernels use it.
pub(super) unsafe fn create<T: Pod>(
    context: &Context,
    len: usize,
    access: MemFlags,
) -> Result<Buffer<T>> {
    let have = |name| context.devices().iter().all(|device| device.has_extension(name));
    // NVIDIA moves a buffer to the device at its first use, whatever the standard flag says.
    if have("cl_nv_create_buffer") {
        // SAFETY: every device has `cl_nv_create_buffer`, and the caller initialises the buffer.
        return unsafe { on_nvidia(context, len, access) };
    }
    let mut flags = access | MemFlags::ALLOC_HOST_PTR;
    if have("cl_intel_mem_force_host_memory") {
        flags |= MemFlags::FORCE_HOST_MEMORY_INTEL;
    }
    // SAFETY: these flags take no pointer, and the caller initialises the bytes.
    unsafe { Buffer::with_properties(context, len, flags, &[], null_mut()) }
}

/// # Safety
///
/// As for [`create`], and the devices have `cl_nv_create_buffer`.
unsafe fn on_nvidia<T: Pod>(context: &Context, len: usize, access: MemFlags) -> Result<Buffer<T>> {
    let (size, platform) = (allocation_size::<T>(context, len)?, context.platform().as_raw());
    let (name, mut status) = (c"clCreateBufferNV".as_ptr(), cl_raw::CL_SUCCESS);
    // SAFETY: the function has the extension's signature, and gives a new reference.
    unsafe {
        let address = context.core().clGetExtensionFunctionAddressForPlatform(platform, name)?;
        let address = non_null("clGetExtensionFunctionAddressForPlatform", address)?;
        let create = mem::transmute::<*mut c_void, CreateBufferNv>(address);
        let raw =
            create(context.as_raw(), access.raw(), LOCATION_HOST_NV, size, null_mut(), &mut status);
        let raw = check_handle("clCreateBufferNV", Ok(raw), status)?;
        Ok(Buffer::new(Memory::new(Ownership::Owned.take(context.core(), raw)?, context), len))
    }
}
