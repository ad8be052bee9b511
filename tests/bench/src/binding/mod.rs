//! The same work in each binding, written as its own documentation has it.

pub(crate) mod axpy;
mod c;
mod ours;
mod peers;
mod plain;

use std::ffi::CStr;

use cl_safe::Device;

pub(crate) use c::Direct;
pub(crate) use ours::{Axpy, Ours};
pub(crate) use peers::{Ocl, Opencl3};
pub(crate) use plain::{Plain, PlainOpencl3, PlainOurs};

pub(crate) const SOURCE: &str = include_str!("axpy.cl");

pub(crate) trait Binding {
    type Buffer;

    fn new(device: &Device) -> Self;
    fn compute_units(&self) -> u32;
    fn name_len(&self) -> usize;
    fn has_extension(&self, name: &str, c_name: &CStr) -> bool;
    fn buffer(&self, len: usize) -> Self::Buffer;
    fn write(&self, to: &mut Self::Buffer, data: &[f32]);
    fn read(&self, from: &Self::Buffer, into: &mut [f32]);
    fn finish(&self);

    /// Sets all four arguments, and queues `y = a * x` for `len` elements.
    ///
    /// # Safety
    ///
    /// Both buffers have `len` elements.
    unsafe fn launch(
        &mut self,
        len: usize,
        a: f32,
        x: &Self::Buffer,
        y: &mut Self::Buffer,
        rounds: u32,
    );

    fn ones(&self, len: usize) -> Self::Buffer {
        let mut buffer = self.buffer(len);
        self.write(&mut buffer, &vec![1.0; len]);
        buffer
    }

    fn first_of(&self, buffer: &Self::Buffer) -> f32 {
        let mut first = [0.0];
        self.read(buffer, &mut first);
        first[0]
    }
}

/// Every binding, each with a context of its own.
pub(crate) struct Field {
    pub(crate) device: Device,
    pub(crate) is_gpu: bool,
    pub(crate) c: Direct,
    pub(crate) c_again: Direct,
    pub(crate) opencl3: Opencl3,
    pub(crate) ocl: Ocl,
    pub(crate) ours: Ours,
}

impl Field {
    pub(crate) fn new(device: &Device) -> Self {
        Self {
            device: device.clone(),
            is_gpu: !device.shares_host_memory().unwrap(),
            c: Binding::new(device),
            c_again: Binding::new(device),
            opencl3: Binding::new(device),
            ocl: Binding::new(device),
            ours: Binding::new(device),
        }
    }
}

/// The rows that a generic function makes of each binding, or of those that are named.
macro_rules! rows {
    ($field:ident, $row:ident $arguments:tt) => {
        $crate::binding::rows!($field, $row $arguments for
            c "C", c_again "C again", opencl3 "opencl3", ocl "ocl", ours "cl-safe")
    };
    ($field:ident, $row:ident $arguments:tt for $($binding:ident $name:literal),*) => {
        Vec::<$crate::contest::Row<'_>>::from([
            $(($name, $crate::binding::rows!(@call $row, $field.$binding, $arguments))),*
        ])
    };
    (@call $row:ident, $binding:expr, ($($argument:expr),*)) => {
        Box::new($row(&mut $binding, $($argument),*)) as Box<dyn FnMut() -> _>
    };
}

pub(crate) use rows;
