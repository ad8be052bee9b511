//! The work-group size that a driver would choose.

use cl_raw::ext::KhrSuggestedLocalWorkSize;

use super::{Kernel, Signature, WorkSize};
use crate::foundation::call::call;
use crate::foundation::error::{Error, Result};
use crate::generated::gates;
use crate::objects::queue::Queue;

impl<S: Signature> Kernel<S> {
    /// Returns the work-group size that the driver would choose for this launch.
    ///
    /// # Errors
    ///
    /// Returns one of these errors:
    ///
    /// - [`MissingExtension`](crate::ErrorKind::MissingExtension) if the device has neither OpenCL
    ///   3.1 nor `cl_khr_suggested_local_work_size`.
    /// - [`InvalidInput`](crate::ErrorKind::InvalidInput) if the range is empty, or the driver's
    ///   argument info is not enough to check the arguments.
    /// - Any error that [`launch`](Self::launch) finds in the range and the arguments.
    #[doc(alias("clGetKernelSuggestedLocalWorkSize", "clGetKernelSuggestedLocalWorkSizeKHR"))]
    pub fn suggested_local_size<const N: usize>(
        &mut self,
        queue: &Queue,
        range: impl Into<WorkSize<N>>,
        arguments: S::Values<'_>,
    ) -> Result<[usize; N]> {
        let (mut range, bound) = (range.into().into(), S::bind(&arguments));
        let (launcher, arguments) = (&mut self.launcher, bound.as_ref());
        launcher.check_launch(queue, &mut range, arguments, S::IS_DYNAMIC)?;
        if range.is_empty() {
            return Err(Error::invalid_input(format!("{range} has no work items to group")));
        } else if !launcher.demands.iter().all(|demands| demands.is_passing_certain) {
            // The driver would dereference a number that it mistakes for a handle.
            return Err(Error::invalid_input(format!(
                "the driver does not say how each argument of `{}` is passed, so they cannot be set safely",
                self.name
            )));
        }
        let (mut local, [offset, global, _]) = ([0; N], range.parts());
        let (on, kernel, to) = (queue.as_raw(), self.as_raw(), local.as_mut_ptr());
        // SAFETY: the arguments have been checked, and each array has `N` elements.
        unsafe {
            self.launcher.set_arguments(arguments)?;
            match queue.device().extension::<KhrSuggestedLocalWorkSize>() {
                Ok(table) => call!(
                    table,
                    clGetKernelSuggestedLocalWorkSizeKHR(on, kernel, N as u32, offset, global, to)
                ),
                Err(missing) => {
                    from_core(queue, kernel, N as u32, [offset, global], to).unwrap_or(Err(missing))
                }
            }
        }
        .map(|()| local)
    }
}

gates::core_suggestions! {
    with {
        /// # Safety
        ///
        /// The arguments are as `clGetKernelSuggestedLocalWorkSize` requires.
        unsafe fn from_core(
            queue: &Queue,
            kernel: cl_raw::cl_kernel,
            dimensions: u32,
            [offset, global]: [*const usize; 2],
            to: *mut usize,
        ) -> Option<Result<()>> {
            let (core, on) = (queue.core(), queue.as_raw());
            // SAFETY: the caller vouches that the kernel's arguments are set, and that `global`,
            // `to` and any `offset` each have `dimensions` elements.
            let asked = unsafe {
                call!(core, clGetKernelSuggestedLocalWorkSize(on, kernel, dimensions, offset, global, to))
            };
            Some(asked).filter(|asked| !asked.as_ref().is_err_and(Error::is_unsupported))
        }
    } without {
        /// # Safety
        ///
        /// None is needed.
        unsafe fn from_core<K, R>(_: &Queue, _: K, _: u32, _: R, _: *mut usize) -> Option<Result<()>> {
            None
        }
    }
}
