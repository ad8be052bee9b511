//! opencl3 and ocl.

use std::ffi::CStr;
use std::ptr::null_mut;

use ocl::enums::{DeviceInfo, DeviceInfoResult};
use opencl3::command_queue::CommandQueue;
use opencl3::kernel::{ExecuteKernel, Kernel};
use opencl3::memory::{
    Buffer, CL_MAP_READ, CL_MAP_WRITE, CL_MEM_ALLOC_HOST_PTR, CL_MEM_READ_WRITE,
};
use opencl3::program::Program;
use opencl3::types::CL_BLOCKING;

use super::{Binding, SOURCE};

pub(crate) struct Opencl3 {
    device: opencl3::device::Device,
    context: opencl3::context::Context,
    queue: CommandQueue,
    kernel: Kernel,
}

impl Opencl3 {
    /// Pinned memory that lives to the end of the run.
    pub(crate) fn pinned(&self, len: usize) -> &'static mut [f32] {
        let (mut start, access) = (null_mut(), CL_MAP_READ | CL_MAP_WRITE);
        // SAFETY: the map is the whole buffer, is zeroed, and is never undone.
        unsafe {
            let buffer =
                Buffer::<f32>::create(&self.context, CL_MEM_ALLOC_HOST_PTR, len, null_mut());
            let buffer = Box::leak(Box::new(buffer.unwrap()));
            self.queue
                .enqueue_map_buffer(buffer, CL_BLOCKING, access, 0, len * 4, &mut start, &[])
                .unwrap();
            start.cast::<f32>().write_bytes(0, len);
            std::slice::from_raw_parts_mut(start.cast(), len)
        }
    }
}

impl Binding for Opencl3 {
    type Buffer = Buffer<f32>;

    fn new(device: &cl_safe::Device) -> Self {
        let device = opencl3::device::Device::new(device.as_raw().cast());
        let context = opencl3::context::Context::from_device(&device).unwrap();
        let queue = CommandQueue::create_default(&context, 0).unwrap();
        let program = Program::create_and_build_from_source(&context, SOURCE, "").unwrap();
        Self { device, queue, kernel: Kernel::create(&program, "axpy").unwrap(), context }
    }

    #[inline(always)]
    fn compute_units(&self) -> u32 {
        self.device.max_compute_units().unwrap()
    }

    #[inline(always)]
    fn name_len(&self) -> usize {
        self.device.name().unwrap().len()
    }

    #[inline(always)]
    fn has_extension(&self, name: &str, _: &CStr) -> bool {
        self.device.extensions().unwrap().contains(name)
    }

    fn buffer(&self, len: usize) -> Buffer<f32> {
        // SAFETY: these flags take no pointer.
        unsafe { Buffer::create(&self.context, CL_MEM_READ_WRITE, len, null_mut()).unwrap() }
    }

    #[inline(always)]
    fn write(&self, to: &mut Buffer<f32>, data: &[f32]) {
        // SAFETY: the call blocks, so `data` outlives the transfer.
        unsafe { self.queue.enqueue_write_buffer(to, CL_BLOCKING, 0, data, &[]).unwrap() };
    }

    fn read(&self, from: &Buffer<f32>, into: &mut [f32]) {
        // SAFETY: the call blocks, so `into` outlives the transfer.
        unsafe { self.queue.enqueue_read_buffer(from, CL_BLOCKING, 0, into, &[]).unwrap() };
    }

    fn finish(&self) {
        self.queue.finish().unwrap();
    }

    #[inline(always)]
    unsafe fn launch(
        &mut self,
        len: usize,
        a: f32,
        x: &Buffer<f32>,
        y: &mut Buffer<f32>,
        rounds: u32,
    ) {
        // SAFETY: the arguments are the kernel's, and the caller vouches that both buffers have
        // `len` elements.
        unsafe {
            let mut launch = ExecuteKernel::new(&self.kernel);
            launch.set_arg(&a).set_arg(x).set_arg(&*y).set_arg(&rounds);
            launch.set_global_work_size(len).enqueue_nd_range(&self.queue).unwrap();
        }
    }
}

pub(crate) struct Ocl {
    device: ocl::Device,
    queue: ocl::Queue,
    kernel: ocl::Kernel,
}

impl Binding for Ocl {
    type Buffer = ocl::Buffer<f32>;

    fn new(device: &cl_safe::Device) -> Self {
        let platform = ocl::Platform::list()[device.platform().index()];
        // SAFETY: the device is live.
        let device =
            ocl::Device::from(unsafe { ocl::core::DeviceId::from_raw(device.as_raw().cast()) });
        let all =
            ocl::ProQue::builder().platform(platform).device(device).src(SOURCE).build().unwrap();
        let none = None::<&Self::Buffer>;
        let kernel =
            all.kernel_builder("axpy").arg(0f32).arg(none).arg(none).arg(0u32).build().unwrap();
        Self { device, queue: all.queue().clone(), kernel }
    }

    #[inline(always)]
    fn compute_units(&self) -> u32 {
        match self.device.info(DeviceInfo::MaxComputeUnits).unwrap() {
            DeviceInfoResult::MaxComputeUnits(units) => units,
            _ => 0,
        }
    }

    #[inline(always)]
    fn name_len(&self) -> usize {
        self.device.name().unwrap().len()
    }

    #[inline(always)]
    fn has_extension(&self, name: &str, _: &CStr) -> bool {
        let answer = self.device.info(DeviceInfo::Extensions).unwrap();
        matches!(answer, DeviceInfoResult::Extensions(all) if all.contains(name))
    }

    fn buffer(&self, len: usize) -> Self::Buffer {
        ocl::Buffer::builder().queue(self.queue.clone()).len(len).build().unwrap()
    }

    #[inline(always)]
    fn write(&self, to: &mut Self::Buffer, data: &[f32]) {
        to.write(data).enq().unwrap();
    }

    fn read(&self, from: &Self::Buffer, into: &mut [f32]) {
        from.read(into).enq().unwrap();
    }

    fn finish(&self) {
        self.queue.finish().unwrap();
    }

    #[inline(always)]
    unsafe fn launch(
        &mut self,
        len: usize,
        a: f32,
        x: &Self::Buffer,
        y: &mut Self::Buffer,
        rounds: u32,
    ) {
        self.kernel.set_arg(0, a).unwrap();
        self.kernel.set_arg(1, x).unwrap();
        self.kernel.set_arg(2, &*y).unwrap();
        self.kernel.set_arg(3, rounds).unwrap();
        // SAFETY: the caller vouches that both buffers have `len` elements.
        unsafe { self.kernel.cmd().global_work_size(len).enq().unwrap() };
    }
}
