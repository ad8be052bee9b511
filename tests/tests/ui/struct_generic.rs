use cl_safe::KernelType;
use cl_safe::bytemuck::bytes_of;
use cl_safe::types::{Scalar, Vector};

#[derive(Clone, Copy, KernelType)]
#[kernel_type(Entry<u32, f32>)]
#[repr(C)]
struct Entry<K, V> {
    key: K,
    value: V,
}

#[derive(Clone, Copy, KernelType)]
#[repr(C)]
struct Pair<T> {
    left: T,
    right: T,
}

fn not_covered() {
    bytes_of(&Entry { key: 1u8, value: 2f32 });
    bytes_of(&Pair { left: true, right: false });
}

#[derive(Clone, Copy, KernelType)]
#[repr(C)]
struct AnyLength<T: Scalar, const N: usize> {
    first: [T; N],
    position: Vector<T, 4>,
}

#[derive(Clone, Copy, KernelType)]
#[kernel_type(Pair<u8>)]
#[repr(C)]
struct ListsAnother<T> {
    left: T,
}

mod another_vector {
    type Vector<T, const N: usize> = (T, u64);

    #[derive(Clone, Copy, cl_safe::KernelType)]
    #[repr(C)]
    struct Body<T> {
        position: Vector<T, 2>,
        rest: [T; 2],
    }
}

fn main() {}
