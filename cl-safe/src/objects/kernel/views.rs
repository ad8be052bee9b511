//! The keys of a kernel that take an argument's index or a device as well.

use cl_raw::ext::KhrSubgroups;
use cl_raw::info::{Family, ReadError, ask, families};

use super::UntypedKernel;
use crate::discovery::device::Device;
use crate::discovery::keys::object::{Owner, Source, object};
use crate::foundation::error::{Error, Result};

/// The name, type and qualifiers of one of a kernel's parameters. [`UntypedKernel::argument_info`]
/// returns it.
#[derive(Clone, Copy, Debug)]
pub struct ArgumentInfo<'a> {
    pub(super) kernel: &'a UntypedKernel,
    pub(super) index: u32,
}

/// A kernel's work-group limits and memory use on one device.
#[derive(Clone, Copy, Debug)]
pub struct WorkGroupInfo<'a> {
    kernel: &'a UntypedKernel,
    device: &'a Device,
}

/// A kernel's sub-groups on one device. Needs OpenCL 2.1 or `cl_khr_subgroups`.
#[derive(Clone, Debug)]
pub struct SubGroupInfo<'a> {
    of: WorkGroupInfo<'a>,
    input: &'a [usize],
    /// Used where the core function is missing.
    table: Option<KhrSubgroups>,
}

impl UntypedKernel {
    /// Returns a view of the name, type and qualifiers of the parameter at `index`.
    ///
    /// # Errors
    ///
    /// Returns [`InvalidInput`](crate::ErrorKind::InvalidInput) if the kernel has no parameter at
    /// `index`.
    #[doc(alias = "clGetKernelArgInfo")]
    #[inline]
    pub fn argument_info(&self, index: u32) -> Result<ArgumentInfo<'_>> {
        match self.num_args()? {
            count if index < count => Ok(ArgumentInfo { kernel: self, index }),
            count => Err(Error::invalid_input(format!(
                "`{}` has {count} arguments, so none at {index}",
                self.name
            ))),
        }
    }

    /// Returns a view of the kernel's work-group limits and memory use on `device`.
    ///
    /// # Errors
    ///
    /// Returns [`OtherContext`](crate::ErrorKind::OtherContext) if `device` is not in the kernel's
    /// context.
    #[doc(alias = "clGetKernelWorkGroupInfo")]
    pub fn work_group_info<'a>(&'a self, device: &'a Device) -> Result<WorkGroupInfo<'a>> {
        self.context().check_device(device)?;
        Ok(WorkGroupInfo { kernel: self, device })
    }

    /// Returns a view of the kernel's sub-groups on `device`.
    ///
    /// For most keys, `input` is the size of a work-group, in 1 to 3 dimensions. For
    /// [`local_size_for_sub_group_count`](SubGroupInfo::local_size_for_sub_group_count) it is the
    /// number of sub-groups.
    ///
    /// # Errors
    ///
    /// Returns [`InvalidInput`](crate::ErrorKind::InvalidInput) unless `input` has 1 to 3 numbers
    /// above zero, [`MissingExtension`](crate::ErrorKind::MissingExtension) if the device has
    /// neither OpenCL 2.1 nor `cl_khr_subgroups`, or
    /// [`OtherContext`](crate::ErrorKind::OtherContext) if `device` is not in the kernel's context.
    #[doc(alias("clGetKernelSubGroupInfo", "clGetKernelSubGroupInfoKHR"))]
    #[inline]
    pub fn sub_group_info<'a>(
        &'a self,
        device: &'a Device,
        input: &'a [usize],
    ) -> Result<SubGroupInfo<'a>> {
        if !(1..=3).contains(&input.len()) || input.contains(&0) {
            return Err(Error::invalid_input(format!("{input:?} is not 1 to 3 sizes above zero")));
        }
        let is_old = self.handle.core().address("clGetKernelSubGroupInfo").is_none();
        let table = is_old.then(|| device.extension()).transpose()?;
        Ok(SubGroupInfo { of: self.work_group_info(device)?, input, table })
    }
}

impl Source for SubGroupInfo<'_> {
    fn family() -> &'static Family {
        &families::SUB_GROUP
    }

    #[inline]
    fn ask(&self, key: u32, buffer: &mut [u8], size: &mut usize) -> Result<(), ReadError> {
        let (core, kernel, device) =
            (self.of.kernel.handle.core(), self.of.kernel.as_raw(), self.of.device.as_raw());
        let (length, input) = (size_of_val(self.input), self.input.as_ptr().cast());
        // SAFETY: the device is the live kernel's, and both buffers have the sizes that are given.
        ask(buffer, size, |n, to, got| unsafe {
            match &self.table {
                Some(table) => {
                    table.clGetKernelSubGroupInfoKHR(kernel, device, key, length, input, n, to, got)
                }
                None => {
                    core.clGetKernelSubGroupInfo(kernel, device, key, length, input, n, to, got)
                }
            }
        })
    }

    fn owner(&self) -> Owner<'_> {
        Owner::Nothing
    }
}

object!(SubGroupInfo<'_>);
object!(
    ArgumentInfo<'_>,
    ARGUMENT,
    |info| info.kernel.handle.core(),
    clGetKernelArgInfo(info.kernel.as_raw(), info.index),
    Owner::Nothing
);
object!(
    WorkGroupInfo<'_>,
    WORK_GROUP,
    |info| info.kernel.handle.core(),
    clGetKernelWorkGroupInfo(info.kernel.as_raw(), info.device.as_raw()),
    Owner::Nothing
);
