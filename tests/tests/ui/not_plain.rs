use cl_safe::{Format, Queue};

fn elements(queue: &Queue) {
    let _ = queue.upload(&[String::new()]);
    let _ = queue.zeros::<bool>(1);
}

fn three_channels() {
    let _ = Format::<[u8; 3]>::plain();
}

fn packed_triples(program: &cl_safe::Program) {
    let _ = program.kernel::<([f32; 3],)>("takes_a_float3");
}

fn main() {}
