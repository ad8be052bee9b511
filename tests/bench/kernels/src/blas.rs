//! CLBlast's and cuBLAS's products, from libraries that are loaded if they are there.

use std::ffi::c_void;
use std::ptr::null_mut;

use anyhow::{Result, ensure};
use cl_safe::raw::{cl_command_queue, cl_mem};
use cl_safe::{Buffer, Queue};
use libloading::Library;

type Pointer = *mut c_void;

/// Calls a function of `library` that returns 0 for success. The caller supplies the `unsafe`.
macro_rules! call {
    ($library:expr, $name:ident($($argument:expr => $ty:ty),*)) => {
        let status = $library.get::<unsafe extern "C" fn($($ty),*) -> i32>(stringify!($name))?($($argument),*);
        ensure!(status == 0, "{} has returned {status}", stringify!($name));
    };
}

/// Returns the first of these libraries that loads. It stays loaded, since its threads may outlive its use.
fn load(names: &[&str]) -> Option<&'static Library> {
    // SAFETY: loading these libraries runs nothing unsound.
    names
        .iter()
        .find_map(|name| unsafe { Library::new(*name) }.ok())
        .map(|library| &*Box::leak(Box::new(library)))
}

pub(crate) struct ClBlast(&'static Library);

impl ClBlast {
    pub(crate) fn load() -> Option<Self> {
        load(&["libclblast.so.1"]).map(Self)
    }

    /// Queues the product of an `m` by `k` and a `k` by `n` matrix.
    pub(crate) fn multiply(
        &self,
        queue: &Queue,
        [m, k, n]: [usize; 3],
        a: &Buffer<f32>,
        b: &Buffer<f32>,
        c: &mut Buffer<f32>,
    ) -> Result<()> {
        const ROW_MAJOR: i32 = 101;
        const AS_IT_IS: i32 = 111;
        ensure!([a.len(), b.len(), c.len()] == [m * k, k * n, m * n]);
        let (mut raw, [left, right, product]) =
            (queue.as_raw(), [a.as_raw(), b.as_raw(), c.as_raw()]);
        // SAFETY: the signature is that of `clblast_c.h`, and the buffers have these shapes.
        queue.lend(&[a.into(), b.into(), c.into()], || unsafe {
            call!(self.0, CLBlastSgemm(
                ROW_MAJOR => i32, AS_IT_IS => i32, AS_IT_IS => i32, m => usize, n => usize, k => usize, 1.0 => f32,
                left => cl_mem, 0 => usize, k => usize, right => cl_mem, 0 => usize, n => usize, 0.0 => f32,
                product => cl_mem, 0 => usize, n => usize, &raw mut raw => *mut cl_command_queue, null_mut() => Pointer
            ));
            Ok(())
        })?
    }
}

/// One product in CUDA's memory, which lasts as long as the process. By default, cuBLAS uses no tensor cores.
pub(crate) struct CuBlas {
    runtime: &'static Library,
    blas: &'static Library,
    handle: Pointer,
    matrices: [Pointer; 3],
    shape: [usize; 3],
}

/// `cudaMemcpyDefault`.
const ANY_DIRECTION: i32 = 4;

impl CuBlas {
    pub(crate) fn load(
        shape @ [m, k, n]: [usize; 3],
        a: &[f32],
        b: &[f32],
    ) -> Result<Option<Self>> {
        let runtime = load(&["libcudart.so", "/usr/local/cuda/lib64/libcudart.so"]);
        let Some((runtime, blas)) =
            runtime.zip(load(&["libcublas.so", "/usr/local/cuda/lib64/libcublas.so"]))
        else {
            return Ok(None);
        };
        ensure!([a.len(), b.len()] == [m * k, k * n]);
        let (mut handle, mut matrices) = (null_mut(), [null_mut(); 3]);
        // SAFETY: the signatures are those of CUDA's headers, and each copy is as long as both its ends.
        unsafe {
            call!(blas, cublasCreate_v2(&raw mut handle => *mut Pointer));
            for (matrix, (len, content)) in
                matrices.iter_mut().zip([(m * k, a), (k * n, b), (m * n, &[])])
            {
                call!(runtime, cudaMalloc(matrix => *mut Pointer, 4 * len => usize));
                call!(runtime, cudaMemcpy(*matrix => Pointer, content.as_ptr() => *const f32, size_of_val(content) => usize, ANY_DIRECTION => i32));
            }
        }
        Ok(Some(Self { runtime, blas, handle, matrices, shape }))
    }

    /// Multiplies so many times, and waits.
    pub(crate) fn multiply(&self, repeats: usize) -> Result<()> {
        let ([a, b, c], [m, k, n]) = (self.matrices, self.shape.map(|len| len as i32));
        // SAFETY: the matrices have these shapes. cuBLAS counts by columns, so the factors change places.
        unsafe {
            for _ in 0..repeats {
                call!(self.blas, cublasSgemm_v2(
                    self.handle => Pointer, 0 => i32, 0 => i32, n => i32, m => i32, k => i32, &1.0 => *const f32,
                    b => Pointer, n => i32, a => Pointer, k => i32, &0.0 => *const f32, c => Pointer, n => i32
                ));
            }
            call!(self.runtime, cudaDeviceSynchronize());
        }
        Ok(())
    }

    pub(crate) fn product(&self) -> Result<Vec<f32>> {
        let mut product = vec![0.0; self.shape[0] * self.shape[2]];
        // SAFETY: the copy is as long as both its ends.
        unsafe {
            call!(self.runtime, cudaMemcpy(product.as_mut_ptr() => *mut f32, self.matrices[2] => Pointer, size_of_val(&*product) => usize, ANY_DIRECTION => i32));
        }
        Ok(product)
    }
}
