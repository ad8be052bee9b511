//! The calls of an ordinary program, in cl-safe and in opencl3.

use std::ptr::{null, null_mut};

use cl_safe::{Buffer, Device, Kernel, Queue};
use opencl3::command_queue::CommandQueue;
use opencl3::event::Event;
use opencl3::memory::{CL_MEM_READ_WRITE, ClMem};
use opencl3::program::Program;
use opencl3::types::{CL_BLOCKING, cl_event};

const SOURCE: &str = "
    kernel void advance(global const float *x, global float *y) {
        y[get_global_id(0)] = x[get_global_id(0)] + 1;
    }";

/// A library with a context of its own, and two queues.
pub(crate) trait Plain {
    type Buffer;

    fn upload(&self, data: &[f32]) -> Self::Buffer;
    /// A buffer for a kernel to write. cl-safe zeroes it, and opencl3 does not.
    fn blank(&self, len: usize) -> Self::Buffer;
    fn download(&self, from: &Self::Buffer) -> Vec<f32>;
    fn first_of(&self, buffer: &Self::Buffer) -> f32;
    fn finish(&self);
    /// Queues `y = x + 1`.
    fn advance(&mut self, x: &Self::Buffer, y: &mut Self::Buffer);
    /// Advances `x` into `y` on one queue and back on the other, `steps` times in all, and waits.
    fn alternate_queues(&mut self, steps: usize, x: &mut Self::Buffer, y: &mut Self::Buffer);
}

pub(crate) struct PlainOurs {
    queues: [Queue; 2],
    kernel: Kernel<(&'static Buffer<f32>, &'static mut Buffer<f32>)>,
}

impl PlainOurs {
    pub(crate) fn new(device: &Device) -> Self {
        let queue = Queue::new(device).unwrap();
        let kernel = queue.context().build(SOURCE).unwrap().kernel("advance").unwrap();
        let second = queue.context().queue(device).unwrap();
        Self { queues: [queue, second], kernel }
    }

    fn launch(&mut self, queue: usize, x: &Buffer<f32>, y: &mut Buffer<f32>) {
        let len = x.len().min(y.len());
        // SAFETY: each work item touches its own element, which both buffers have.
        unsafe { self.kernel.launch(&self.queues[queue], len, (x, y)).unwrap() };
    }
}

impl Plain for PlainOurs {
    type Buffer = Buffer<f32>;

    fn upload(&self, data: &[f32]) -> Buffer<f32> {
        self.queues[0].upload(data).unwrap()
    }

    fn blank(&self, len: usize) -> Buffer<f32> {
        self.queues[0].zeros(len).unwrap()
    }

    fn download(&self, from: &Buffer<f32>) -> Vec<f32> {
        self.queues[0].download(from).unwrap()
    }

    fn first_of(&self, buffer: &Buffer<f32>) -> f32 {
        let mut first = [0.0];
        self.queues[0].read(buffer.slice(..1).unwrap(), &mut first).unwrap();
        first[0]
    }

    fn finish(&self) {
        self.queues[0].finish().unwrap();
    }

    fn advance(&mut self, x: &Buffer<f32>, y: &mut Buffer<f32>) {
        self.launch(0, x, y);
    }

    fn alternate_queues(&mut self, steps: usize, x: &mut Buffer<f32>, y: &mut Buffer<f32>) {
        for _ in 0..steps / 2 {
            self.launch(0, x, y);
            self.launch(1, y, x);
        }
        self.queues[1].finish().unwrap();
    }
}

pub(crate) struct PlainOpencl3 {
    context: opencl3::context::Context,
    queues: [CommandQueue; 2],
    kernel: opencl3::kernel::Kernel,
}

/// A buffer of opencl3's, and its length.
pub(crate) struct Counted(opencl3::memory::Buffer<f32>, usize);

impl PlainOpencl3 {
    pub(crate) fn new(device: &Device) -> Self {
        let device = opencl3::device::Device::new(device.as_raw().cast());
        let context = opencl3::context::Context::from_device(&device).unwrap();
        let queues = [(); 2].map(|()| CommandQueue::create_default(&context, 0).unwrap());
        let program = Program::create_and_build_from_source(&context, SOURCE, "").unwrap();
        let kernel = opencl3::kernel::Kernel::create(&program, "advance").unwrap();
        Self { context, queues, kernel }
    }

    /// Skips opencl3's builder, which is its slower way to launch.
    fn launch(&self, queue: usize, x: &Counted, y: &Counted, after: &[cl_event]) -> Event {
        let (queue, kernel, len) = (&self.queues[queue], &self.kernel, x.1.min(y.1));
        // SAFETY: the arguments are the kernel's, and both buffers have each work item's element.
        unsafe {
            kernel.set_arg(0, &x.0.get()).unwrap();
            kernel.set_arg(1, &y.0.get()).unwrap();
            queue.enqueue_nd_range_kernel(kernel.get(), 1, null(), &len, null(), after).unwrap()
        }
    }

    fn read(&self, from: &Counted, into: &mut [f32]) {
        // SAFETY: the call blocks, so `into` outlives the transfer.
        unsafe { self.queues[0].enqueue_read_buffer(&from.0, CL_BLOCKING, 0, into, &[]).unwrap() };
    }
}

impl Plain for PlainOpencl3 {
    type Buffer = Counted;

    fn upload(&self, data: &[f32]) -> Counted {
        let mut to = self.blank(data.len());
        // SAFETY: the call blocks, so `data` outlives the transfer.
        unsafe { self.queues[0].enqueue_write_buffer(&mut to.0, CL_BLOCKING, 0, data, &[]) }
            .unwrap();
        to
    }

    fn blank(&self, len: usize) -> Counted {
        // SAFETY: these flags take no pointer.
        let buffer = unsafe {
            opencl3::memory::Buffer::create(&self.context, CL_MEM_READ_WRITE, len, null_mut())
        };
        Counted(buffer.unwrap(), len)
    }

    fn download(&self, from: &Counted) -> Vec<f32> {
        let mut content = vec![0.0; from.1];
        self.read(from, &mut content);
        content
    }

    fn first_of(&self, buffer: &Counted) -> f32 {
        let mut first = [0.0];
        self.read(buffer, &mut first);
        first[0]
    }

    fn finish(&self) {
        self.queues[0].finish().unwrap();
    }

    fn advance(&mut self, x: &Counted, y: &mut Counted) {
        self.launch(0, x, y, &[]);
    }

    fn alternate_queues(&mut self, steps: usize, x: &mut Counted, y: &mut Counted) {
        let mut last = self.launch(0, x, y, &[]);
        for step in 1..steps {
            let (queue, from, to) = if step % 2 == 1 { (1, &*y, &*x) } else { (0, &*x, &*y) };
            self.queues[1 - queue].flush().unwrap();
            last = self.launch(queue, from, to, &[last.get()]);
        }
        self.queues[1].finish().unwrap();
    }
}
