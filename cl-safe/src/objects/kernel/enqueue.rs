//! Sets a kernel object's arguments and queues it.

use std::ffi::c_void;

use cl_raw::Status;

use super::UntypedKernel;
use super::argument::Value;
use super::work_size::NdRange;
use crate::foundation::arguments;
use crate::foundation::call::call;
use crate::foundation::error::{Error, Result};
use crate::foundation::handle::SendPtr;
use crate::ordering::{Command, RecordSlot, enqueue};

/// What a launch gives a kernel besides its arguments.
#[derive(Clone, Copy)]
pub(super) struct Bindings<'a> {
    pub(super) reached_svm: Option<&'a [SendPtr<*mut c_void>]>,
    pub(super) record: Option<&'a RecordSlot>,
}

impl UntypedKernel {
    /// Sets `values` and queues the launch, on a new kernel object if the driver needs one.
    ///
    /// # Safety
    ///
    /// As for [`Kernel::launch`](super::Kernel::launch) and
    /// [`Kernel::reach_svm`](super::Kernel::reach_svm). The values have been checked, there is a
    /// record if the kernel is a reporting one, and no other thread uses the kernel.
    #[inline(always)]
    pub(super) unsafe fn enqueue<'a>(
        &self,
        command: Command,
        range: &NdRange,
        values: impl Iterator<Item = Value<'a>> + Clone,
        bindings: Bindings<'_>,
    ) -> Result<()> {
        // Drivers before OpenCL 2.1 refuse an empty range.
        if range.is_empty() {
            return command.nothing();
        }
        // SAFETY: the caller has checked the values, and every object of this function takes the same.
        unsafe {
            match self.enqueue_once(command, range, values.clone(), bindings) {
                Err(error) => self.enqueue_on_new_object(error, command, range, values, bindings),
                queued => queued,
            }
        }
    }

    /// Once an argument has been an SVM pointer, NVIDIA's driver refuses every launch of that kernel
    /// object in which the argument is a memory object or null. Every launch sets all its arguments,
    /// so that status has no other cause.
    ///
    /// # Safety
    ///
    /// As for [`enqueue`](Self::enqueue), and the range is not empty.
    #[cold]
    unsafe fn enqueue_on_new_object<'a>(
        &self,
        error: Error,
        command: Command,
        range: &NdRange,
        values: impl Iterator<Item = Value<'a>>,
        bindings: Bindings<'_>,
    ) -> Result<()> {
        if error.status() != Some(Status::INVALID_KERNEL_ARGS) {
            return Err(error);
        }
        // SAFETY: the new object is of the same function, so it takes the values that have been checked.
        unsafe {
            self.program.create_kernel(&self.name)?.enqueue_once(command, range, values, bindings)
        }
    }

    /// # Safety
    ///
    /// As for [`enqueue`](Self::enqueue), and the range is not empty.
    #[inline(always)]
    unsafe fn enqueue_once<'a>(
        &self,
        command: Command,
        range: &NdRange,
        values: impl Iterator<Item = Value<'a>>,
        bindings: Bindings<'_>,
    ) -> Result<()> {
        let ([offset, global, local], raw, dimensions) =
            (range.parts(), self.as_raw(), range.dimensions());
        // SAFETY: the values have been checked, the record's two parameters come after them, and each
        // array has an element for each dimension.
        unsafe {
            bindings.reached_svm.map_or(Ok(()), |pointers| self.set_reached_svm(pointers))?;
            let count = self.set_values(values)?;
            let Some(record) = bindings.record else {
                return enqueue!(
                    command,
                    clEnqueueNDRangeKernel(raw, dimensions, offset, global, local)
                );
            };
            record.with_place(command, |records, start| {
                Value::Handle(SendPtr(records.cast())).set(self, count)?;
                Value::Bytes(&start.to_ne_bytes()).set(self, count + 1)?;
                enqueue!(command, clEnqueueNDRangeKernel(raw, dimensions, offset, global, local))
            })
        }
    }

    /// Sets the first arguments, and returns their number.
    ///
    /// # Safety
    ///
    /// As for [`Value::set`], for each argument.
    #[inline(always)]
    pub(super) unsafe fn set_values<'a>(
        &self,
        values: impl Iterator<Item = Value<'a>>,
    ) -> Result<u32> {
        let mut count = 0;
        for value in values {
            // SAFETY: the caller vouches for each value at its index.
            unsafe { value.set(self, count)? };
            count += 1;
        }
        Ok(count)
    }

    /// # Safety
    ///
    /// As for [`Kernel::reach_svm`](super::Kernel::reach_svm), and no other thread uses the kernel.
    pub(super) unsafe fn set_reached_svm(&self, pointers: &[SendPtr<*mut c_void>]) -> Result<()> {
        let (key, size) = (cl_raw::CL_KERNEL_EXEC_INFO_SVM_PTRS, size_of_val(pointers));
        let (core, pointers) = (self.handle.core(), arguments::slice(pointers));
        // SAFETY: the pointers are into SVM of the context, and `SendPtr` is laid out as its pointer.
        unsafe { call!(core, clSetKernelExecInfo(self.as_raw(), key, size, pointers.cast())) }
            .map_err(|error| error.about(format_args!("`{}`", self.name)))
    }
}
