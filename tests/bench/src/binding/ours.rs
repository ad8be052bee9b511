//! cl-safe.

use std::ffi::CStr;

use cl_safe::{Buffer, Device, Kernel, Queue};

use super::{Binding, SOURCE};

pub(crate) type Axpy = Kernel<(f32, &'static Buffer<f32>, &'static mut Buffer<f32>, u32)>;

pub(crate) struct Ours {
    device: Device,
    pub(crate) queue: Queue,
    pub(crate) kernel: Axpy,
}

impl Binding for Ours {
    type Buffer = Buffer<f32>;

    fn new(device: &Device) -> Self {
        let queue = Queue::new(device).unwrap();
        let kernel = queue.context().build(SOURCE).unwrap().kernel("axpy").unwrap();
        Self { device: device.clone(), queue, kernel }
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
        self.device.has_extension(name)
    }

    fn buffer(&self, len: usize) -> Buffer<f32> {
        self.queue.zeros(len).unwrap()
    }

    #[inline(always)]
    fn write(&self, to: &mut Buffer<f32>, data: &[f32]) {
        self.queue.write(to, data).unwrap();
    }

    fn read(&self, from: &Buffer<f32>, into: &mut [f32]) {
        self.queue.read(from.slice(..into.len()).unwrap(), into).unwrap();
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
        // SAFETY: the caller vouches that both buffers have `len` elements.
        unsafe { self.kernel.launch(&self.queue, len, (a, x, y, rounds)).unwrap() };
    }
}
