use cl_safe::KernelType;

#[derive(Clone, Copy, KernelType)]
struct AnyOrder {
    a: u32,
}

#[derive(Clone, Copy, KernelType)]
#[repr(C, packed)]
struct Packed {
    a: u32,
}

#[derive(Clone, Copy, KernelType)]
#[repr(C)]
struct Empty {}

#[derive(Clone, Copy, KernelType)]
#[repr(C)]
struct Generic<T> {
    a: T,
    b: u32,
}

#[derive(Clone, Copy, KernelType)]
#[repr(C)]
enum Choice {
    A,
}

#[derive(Clone, Copy, KernelType)]
#[repr(C)]
struct NoFixedSize {
    flag: bool,
    len: usize,
}

fn main() {}
