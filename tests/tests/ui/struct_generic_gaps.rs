use cl_safe::KernelType;
use cl_safe::types::{Scalar, Vector};

#[derive(Clone, Copy, KernelType)]
#[kernel_type(Entry<u32, f32>, Entry<u8, f32>, Entry<u64, f32>)]
#[repr(C)]
struct Entry<K, V> {
    key: K,
    value: V,
}

#[derive(Clone, Copy, KernelType)]
#[repr(C)]
struct Body<T: Scalar> {
    mass: T,
    position: Vector<T, 3>,
}

fn main() {}
