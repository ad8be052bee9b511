use cl_safe::{Buffer, Kernel, Queue};

fn shared_for_mutable(kernel: &mut Kernel<(&mut Buffer<f32>,)>, queue: &Queue, y: &Buffer<f32>) {
    let _ = unsafe { kernel.launch(queue, 1, (y,)) };
}

fn scalar_for_pointer(kernel: &mut Kernel<(&Buffer<f32>,)>, queue: &Queue) {
    let _ = unsafe { kernel.launch(queue, 1, (1.0f32,)) };
}

fn not_plain_data(queue: &Queue) {
    let _ = queue.context().build("").unwrap().kernel::<(String,)>("name");
}

fn main() {}
