//! Direct calls of the system's library, with nothing between.

use std::ffi::{CStr, CString, c_void};
use std::mem::MaybeUninit;
use std::ptr::{self, null, null_mut};

use cl_safe::Device;
use cl_sys::*;

use super::{Binding, SOURCE};

pub(crate) struct Direct {
    device: cl_device_id,
    context: cl_context,
    queue: cl_command_queue,
    second_queue: cl_command_queue,
    kernel: cl_kernel,
}

pub(crate) struct Mem(cl_mem);

impl Drop for Mem {
    fn drop(&mut self) {
        // SAFETY: the wrapper owns the reference that `clCreateBuffer` gave.
        unsafe { clReleaseMemObject(self.0) };
    }
}

#[inline(always)]
fn check(status: cl_int) {
    assert!(status == CL_SUCCESS, "a C call failed with {status}");
}

fn created(create: impl FnOnce(&mut cl_int) -> *mut c_void) -> *mut c_void {
    let mut status = 0;
    let handle = create(&mut status);
    check(status);
    handle
}

impl Direct {
    /// Builds `source` and finds its kernel. Both live to the end of the run.
    pub(crate) fn build(&self, source: &str) -> cl_kernel {
        let source = CString::new(source).unwrap();
        // SAFETY: the context is live, and the texts are C strings.
        unsafe {
            let program = created(|status| {
                clCreateProgramWithSource(self.context, 1, &source.as_ptr(), null(), status)
            });
            check(clBuildProgram(program, 0, null(), null(), None, null_mut()));
            created(|status| clCreateKernel(program, c"axpy".as_ptr(), status))
        }
    }

    /// Pinned memory that lives to the end of the run.
    pub(crate) fn pinned(&self, len: usize) -> &'static mut [f32] {
        let (size, access) = (len * 4, CL_MAP_READ | CL_MAP_WRITE);
        // SAFETY: the map is the whole buffer, is zeroed, and is never undone.
        unsafe {
            let buffer = created(|status| {
                clCreateBuffer(self.context, CL_MEM_ALLOC_HOST_PTR, size, null_mut(), status)
            });
            let start = created(|status| {
                clEnqueueMapBuffer(
                    self.queue,
                    buffer,
                    CL_TRUE,
                    access,
                    0,
                    size,
                    0,
                    null(),
                    null_mut(),
                    status,
                )
            });
            start.write_bytes(0, size);
            std::slice::from_raw_parts_mut(start.cast(), len)
        }
    }

    /// Uploads and downloads at once, which is as fast as a pipeline could be.
    pub(crate) fn both_ways(&self, to: &mut Mem, data: &[f32], from: &Mem, into: &mut [f32]) {
        let (queue, size, data) = (self.second_queue, size_of_val(data), data.as_ptr().cast());
        // SAFETY: the write has ended before the call does, and the driver checks the range.
        unsafe {
            check(clEnqueueWriteBuffer(
                queue,
                to.0,
                CL_FALSE,
                0,
                size,
                data,
                0,
                null(),
                null_mut(),
            ));
            check(clFlush(queue));
            self.read(from, into);
            check(clFinish(queue));
        }
    }

    #[inline(always)]
    fn with_text<R>(&self, key: cl_device_info, then: impl FnOnce(*const i8, usize) -> R) -> R {
        let (mut text, mut size) = (MaybeUninit::<[i8; 8192]>::uninit(), 0);
        // SAFETY: the buffer has the size given.
        check(unsafe {
            clGetDeviceInfo(self.device, key, 8192, text.as_mut_ptr().cast(), &mut size)
        });
        then(text.as_ptr().cast(), size)
    }
}

impl Binding for Direct {
    type Buffer = Mem;

    fn new(device: &Device) -> Self {
        let device = device.as_raw().cast();
        // SAFETY: the device is live.
        let (context, [queue, second_queue]) = unsafe {
            let context =
                created(|status| clCreateContext(null(), 1, &device, None, null_mut(), status));
            (
                context,
                [(); 2]
                    .map(|()| created(|status| clCreateCommandQueue(context, device, 0, status))),
            )
        };
        let unbuilt = Self { device, context, queue, second_queue, kernel: null_mut() };
        Self { kernel: unbuilt.build(SOURCE), ..unbuilt }
    }

    #[inline(always)]
    fn compute_units(&self) -> u32 {
        let mut units = 0;
        let to = ptr::from_mut(&mut units).cast();
        // SAFETY: the key is a `cl_uint`.
        check(unsafe {
            clGetDeviceInfo(self.device, CL_DEVICE_MAX_COMPUTE_UNITS, 4, to, null_mut())
        });
        units
    }

    #[inline(always)]
    fn name_len(&self) -> usize {
        self.with_text(CL_DEVICE_NAME, |_, size| size - 1)
    }

    #[inline(always)]
    fn has_extension(&self, _: &str, name: &CStr) -> bool {
        // SAFETY: the driver's answer and `name` are both C strings.
        self.with_text(CL_DEVICE_EXTENSIONS, |all, _| unsafe {
            !libc::strstr(all.cast(), name.as_ptr()).is_null()
        })
    }

    fn buffer(&self, len: usize) -> Mem {
        // SAFETY: the context is live.
        Mem(created(|status| unsafe {
            clCreateBuffer(self.context, CL_MEM_READ_WRITE, len * 4, null_mut(), status)
        }))
    }

    #[inline(always)]
    fn write(&self, to: &mut Mem, data: &[f32]) {
        let (size, from) = (size_of_val(data), data.as_ptr().cast());
        // SAFETY: the call blocks, and the driver checks the range.
        check(unsafe {
            clEnqueueWriteBuffer(self.queue, to.0, CL_TRUE, 0, size, from, 0, null(), null_mut())
        });
    }

    fn read(&self, from: &Mem, into: &mut [f32]) {
        let (size, to) = (size_of_val(into), into.as_mut_ptr().cast());
        // SAFETY: the call blocks, `into` has `size` bytes, and the driver checks the buffer's
        // range.
        check(unsafe {
            clEnqueueReadBuffer(self.queue, from.0, CL_TRUE, 0, size, to, 0, null(), null_mut())
        });
    }

    fn finish(&self) {
        // SAFETY: the queue is live.
        check(unsafe { clFinish(self.queue) });
    }

    #[inline(always)]
    unsafe fn launch(&mut self, len: usize, a: f32, x: &Mem, y: &mut Mem, rounds: u32) {
        // SAFETY: the arguments are the kernel's, and the caller vouches that both buffers have
        // `len` elements.
        unsafe {
            check(clSetKernelArg(self.kernel, 0, 4, ptr::from_ref(&a).cast()));
            check(clSetKernelArg(self.kernel, 1, size_of::<cl_mem>(), ptr::from_ref(&x.0).cast()));
            check(clSetKernelArg(self.kernel, 2, size_of::<cl_mem>(), ptr::from_ref(&y.0).cast()));
            check(clSetKernelArg(self.kernel, 3, 4, ptr::from_ref(&rounds).cast()));
            check(clEnqueueNDRangeKernel(
                self.queue,
                self.kernel,
                1,
                null(),
                &len,
                null(),
                0,
                null(),
                null_mut(),
            ));
        }
    }
}
