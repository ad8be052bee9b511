use cl_safe::KernelType;
use cl_safe::types::Float3;

#[derive(Clone, Copy, KernelType)]
#[repr(C)]
struct Between {
    mass: f32,
    position: Float3,
}

#[derive(Clone, Copy, KernelType)]
#[repr(C)]
struct AtTheEnd {
    position: Float3,
    mass: f32,
}

#[derive(Clone, Copy, KernelType)]
#[repr(C)]
struct EmptyArray {
    first: u32,
    rest: [u32; 0],
}

fn main() {}
