//! The keys of a kernel that take an argument's index or a device as well.

use cl_raw::ext::KhrSubgroups;
use cl_raw::info::{Family, ReadError, ask, families};

use super::UntypedKernel;
use crate::info::object::{Owner, Source, object};
use crate::{Device, Error, Result};

/// The declaration of one of a kernel's arguments.
#[derive(Clone, Copy, Debug)]
pub struct ArgumentInfo<'a> {
    kernel: &'a UntypedKernel,
    index: u32,
}

/// A kernel's work-group limits and memory use on one device.
#[derive(Clone, Copy, Debug)]
pub struct WorkGroupInfo<'a> {
    kernel: &'a UntypedKernel,
    device: &'a Device,
}

/// A kernel's sub-groups on one device. Needs OpenCL 2.1.
#[derive(Clone, Copy, Debug)]
pub struct SubGroupInfo<'a> {
    of: WorkGroupInfo<'a>,
    input: &'a [usize],
}

/// A kernel's sub-groups on one device, through `cl_khr_subgroups`.
#[derive(Clone, Debug)]
pub struct SubGroupInfoKhr<'a> {
    query: SubGroupInfo<'a>,
    table: KhrSubgroups,
}

impl UntypedKernel {
    /// The name, type and qualifiers of the argument at `index`.
    #[doc(alias = "clGetKernelArgInfo")]
    pub fn argument_info(&self, index: u32) -> Result<ArgumentInfo<'_>> {
        match self.num_args()? {
            count if index < count => Ok(ArgumentInfo { kernel: self, index }),
            count => Err(Error::invalid(format!(
                "`{}` has {count} arguments, so none at {index}",
                self.name
            ))),
        }
    }

    /// Its work-group limits and memory use on one of the context's devices.
    #[doc(alias = "clGetKernelWorkGroupInfo")]
    pub fn work_group_info<'a>(&'a self, device: &'a Device) -> Result<WorkGroupInfo<'a>> {
        self.context().check_device(device)?;
        Ok(WorkGroupInfo { kernel: self, device })
    }

    /// Its sub-groups on one of the context's devices.
    ///
    /// `input` is a work-group's size, in 1 to 3 dimensions. For
    /// [`local_size_for_sub_group_count`](SubGroupInfo::local_size_for_sub_group_count) it is that count.
    #[doc(alias = "clGetKernelSubGroupInfo")]
    pub fn sub_group_info<'a>(
        &'a self,
        device: &'a Device,
        input: &'a [usize],
    ) -> Result<SubGroupInfo<'a>> {
        if !(1..=3).contains(&input.len()) || input.contains(&0) {
            return Err(Error::invalid(format!("{input:?} is not 1 to 3 sizes above zero")));
        }
        Ok(SubGroupInfo { of: self.work_group_info(device)?, input })
    }

    /// Like [`sub_group_info`](Self::sub_group_info), for a device with `cl_khr_subgroups`.
    #[doc(alias = "clGetKernelSubGroupInfoKHR")]
    pub fn sub_group_info_khr<'a>(
        &'a self,
        device: &'a Device,
        input: &'a [usize],
    ) -> Result<SubGroupInfoKhr<'a>> {
        Ok(SubGroupInfoKhr {
            query: self.sub_group_info(device, input)?,
            table: device.extension()?,
        })
    }
}

impl Source for ArgumentInfo<'_> {
    fn family() -> &'static Family {
        &families::ARGUMENT
    }

    fn ask(&self, key: u32, buffer: &mut [u8], size: &mut usize) -> Result<(), ReadError> {
        let (core, kernel) = (self.kernel.handle.core(), self.kernel.as_raw());
        // SAFETY: the live kernel has this argument, and `ask` gives a buffer of the size it says.
        ask(buffer, size, |n, to, got| unsafe {
            core.clGetKernelArgInfo(kernel, self.index, key, n, to, got)
        })
    }

    fn owner(&self) -> Owner<'_> {
        self.kernel.owner()
    }
}

impl Source for WorkGroupInfo<'_> {
    fn family() -> &'static Family {
        &families::WORK_GROUP
    }

    fn ask(&self, key: u32, buffer: &mut [u8], size: &mut usize) -> Result<(), ReadError> {
        let (core, kernel, device) =
            (self.kernel.handle.core(), self.kernel.as_raw(), self.device.as_raw());
        // SAFETY: the device is the live kernel's, and `ask` gives a buffer of the size it says.
        ask(buffer, size, |n, to, got| unsafe {
            core.clGetKernelWorkGroupInfo(kernel, device, key, n, to, got)
        })
    }

    fn owner(&self) -> Owner<'_> {
        self.kernel.owner()
    }
}

impl Source for SubGroupInfo<'_> {
    fn family() -> &'static Family {
        &families::SUB_GROUP
    }

    fn ask(&self, key: u32, buffer: &mut [u8], size: &mut usize) -> Result<(), ReadError> {
        let Self { of: WorkGroupInfo { kernel, device }, input } = *self;
        let (core, length, input) =
            (kernel.handle.core(), size_of_val(input), input.as_ptr().cast());
        // SAFETY: the device is the live kernel's, and both buffers have the sizes that are given.
        ask(buffer, size, |n, to, got| unsafe {
            core.clGetKernelSubGroupInfo(
                kernel.as_raw(),
                device.as_raw(),
                key,
                length,
                input,
                n,
                to,
                got,
            )
        })
    }

    fn owner(&self) -> Owner<'_> {
        self.of.owner()
    }
}

impl Source for SubGroupInfoKhr<'_> {
    fn family() -> &'static Family {
        &families::SUB_GROUP_KHR
    }

    fn ask(&self, key: u32, buffer: &mut [u8], size: &mut usize) -> Result<(), ReadError> {
        let SubGroupInfo { of: WorkGroupInfo { kernel, device }, input } = self.query;
        let (length, input) = (size_of_val(input), input.as_ptr().cast());
        // SAFETY: the device is the live kernel's, and both buffers have the sizes that are given.
        ask(buffer, size, |n, to, got| unsafe {
            self.table.clGetKernelSubGroupInfoKHR(
                kernel.as_raw(),
                device.as_raw(),
                key,
                length,
                input,
                n,
                to,
                got,
            )
        })
    }

    fn owner(&self) -> Owner<'_> {
        self.query.owner()
    }
}

object!(ArgumentInfo<'_>, WorkGroupInfo<'_>, SubGroupInfo<'_>, SubGroupInfoKhr<'_>);
