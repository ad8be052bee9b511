use cl_safe::{Format, Queue};

fn elements(queue: &Queue) {
    let _ = queue.upload(&[String::new()]);
    let _ = queue.zeros::<bool>(1);
}

fn three_channels() {
    let _ = Format::<[u8; 3]>::plain();
}

fn main() {}
