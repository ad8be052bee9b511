//! Sets a kernel object's arguments and queues it.

use std::ffi::c_void;
use std::sync::atomic::Ordering::Relaxed;

use super::UntypedKernel;
use super::argument::Value;
use super::work_size::NdRange;
use crate::foundation::arguments;
use crate::foundation::call::call;
use crate::foundation::error::Result;
use crate::foundation::handle::SendPtr;
use crate::objects::memory::BufferHandle;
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
        let stuck = self.stuck_pointers.load(Relaxed);
        let replacement = if stuck == 0 { None } else { self.replacement(stuck, values.clone())? };
        let kernel = replacement.as_ref().unwrap_or(self);
        let ([offset, global, local], raw, dimensions) =
            (range.parts(), kernel.as_raw(), range.dimensions());
        // SAFETY: the values have been checked, the record's two parameters come after them, and each
        // array has an element for each dimension.
        unsafe {
            bindings.reached_svm.map_or(Ok(()), |pointers| kernel.set_reached_svm(pointers))?;
            let count = kernel.set_values(values)?;
            let Some(record) = bindings.record else {
                return enqueue!(
                    command,
                    clEnqueueNDRangeKernel(raw, dimensions, offset, global, local)
                );
            };
            record.with_place(command, |records, start| {
                Value::Handle(SendPtr(records.cast())).set(kernel, count)?;
                Value::Bytes(&start.to_ne_bytes()).set(kernel, count + 1)?;
                enqueue!(command, clEnqueueNDRangeKernel(raw, dimensions, offset, global, local))
            })
        }
    }

    /// Returns a new object of this function if one of the `stuck` arguments is not a pointer now.
    #[cold]
    fn replacement<'a>(
        &self,
        stuck: u64,
        values: impl Iterator<Item = Value<'a>>,
    ) -> Result<Option<Self>> {
        let clashes = values.enumerate().any(|(index, value)| {
            stuck >> (index % 64) & 1 == 1
                && !matches!(value, Value::Range { handle: BufferHandle::Pointer(_), .. })
        });
        clashes.then(|| self.program.create_kernel(&self.name)).transpose()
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
