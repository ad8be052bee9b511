use cl_safe::bindings::Output;
use cl_safe::{KernelType, View};

#[derive(Clone, Copy, KernelType)]
#[repr(C)]
struct Cell {
    heat: f32,
}

// A kernel could then write through a shared borrow.
impl Output<Cell> for View<'_, Cell> {}

fn main() {}
