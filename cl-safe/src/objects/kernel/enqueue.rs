//! Sets a kernel object's arguments and queues it.

use std::ffi::c_void;

use cl_raw::Status;

use super::UntypedKernel;
use super::argument::Value;
use super::work_size::NdRange;
use crate::foundation::arguments;
use crate::foundation::call::call;
use crate::foundation::error::Result;
use crate::foundation::handle::Shared;
use crate::ordering::{Command, RecordSlot, enqueue};

/// What a launch gives a kernel besides its arguments.
#[derive(Clone, Copy)]
pub(super) struct Bindings<'a> {
    pub(super) reached_svm: Option<&'a [Shared<*mut c_void>]>,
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
        let [offset, global, local] = range.parts();
        // SAFETY: every object of this function takes the same values, which the caller has checked.
        // Each array has an element for each dimension, and the record's two parameters are last.
        let enqueue = |kernel: &Self| unsafe {
            bindings.reached_svm.map_or(Ok(()), |pointers| kernel.set_reached_svm(pointers))?;
            let count = kernel.set_values(values.clone())?;
            let (raw, dimensions) = (kernel.as_raw(), range.dimensions());
            let launch = || {
                enqueue!(command, clEnqueueNDRangeKernel(raw, dimensions, offset, global, local))
            };
            let Some(record) = bindings.record else { return launch() };
            record.with_place(command, |records, start| {
                Value::Handle(Shared(records.cast())).set(kernel, count)?;
                Value::Bytes(&start.to_ne_bytes()).set(kernel, count + 1)?;
                launch()
            })
        };
        match enqueue(self) {
            // Once an argument has been an SVM pointer, NVIDIA's driver refuses every launch of that
            // kernel object in which the argument is a memory object or null. Every launch sets all
            // its arguments, so this status has no other cause.
            Err(error) if error.status() == Some(Status::INVALID_KERNEL_ARGS) => {
                enqueue(&self.program.create_kernel(&self.name)?)
            }
            queued => queued,
        }
    }

    /// Sets the first arguments, and returns their number.
    ///
    /// # Safety
    ///
    /// As for [`Value::set`], for each argument.
    pub(super) unsafe fn set_values<'a>(
        &self,
        mut values: impl Iterator<Item = Value<'a>>,
    ) -> Result<u32> {
        // SAFETY: the caller vouches for each value at its index.
        values.try_fold(0, |index, value| unsafe { value.set(self, index) }.map(|()| index + 1))
    }

    /// # Safety
    ///
    /// As for [`Kernel::reach_svm`](super::Kernel::reach_svm), and no other thread uses the kernel.
    pub(super) unsafe fn set_reached_svm(&self, pointers: &[Shared<*mut c_void>]) -> Result<()> {
        let (key, size) = (cl_raw::CL_KERNEL_EXEC_INFO_SVM_PTRS, size_of_val(pointers));
        let (core, pointers) = (self.handle.core(), arguments::slice(pointers));
        // SAFETY: the pointers are into SVM of the context, and `Shared` is laid out as its pointer.
        unsafe { call!(core, clSetKernelExecInfo(self.as_raw(), key, size, pointers.cast())) }
            .map_err(|error| error.about(format_args!("`{}`", self.name)))
    }
}
