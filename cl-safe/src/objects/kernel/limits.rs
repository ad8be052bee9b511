//! Checks a launch against the limits on a kernel's work-groups and local memory.

use cl_raw::Status;

use super::UntypedKernel;
use super::work_size::NdRange;
use crate::discovery::device::Device;
use crate::foundation::error::{Error, Result};

/// What a kernel demands of every launch.
pub(super) struct Limits {
    /// The kernel's `reqd_work_group_size`.
    pub(super) required_size: Option<[usize; 3]>,
    local_memory: Vec<LocalMemory>,
    /// True if a launch that has no local arguments needs no check and no required size.
    pub(super) are_slack: bool,
}

/// The bytes of local memory that a kernel declares, and that a device has.
struct LocalMemory {
    device: Device,
    declared: u64,
    available: u64,
}

impl Limits {
    /// Reads the limits. Call this before setting any argument, because some drivers count local
    /// arguments as the kernel's own memory.
    pub(super) fn of(kernel: &UntypedKernel) -> Result<Self> {
        let (mut required_size, mut local_memory) = (None, Vec::new());
        for device in kernel.context().devices() {
            let info = kernel.work_group_info(device)?;
            let Some(declared) = if_known(info.local_mem_size())? else { continue };
            let available = if_known(device.local_mem_size())?.unwrap_or(u64::MAX);
            local_memory.push(LocalMemory { device: device.clone(), declared, available });
            let size = if_known(info.compile_work_group_size())?;
            required_size = required_size.or(size.filter(|size| !size.contains(&0)));
        }
        let fits = local_memory.iter().all(|memory| memory.declared <= memory.available);
        Ok(Self { are_slack: fits && required_size.is_none(), required_size, local_memory })
    }

    /// Checks the local memory, of which the arguments take `given` bytes, and fills in a
    /// required work-group size. PoCL aborts the process where other drivers refuse too much local
    /// memory.
    pub(super) fn apply(
        &self,
        kernel: &UntypedKernel,
        device: &Device,
        range: &mut NdRange,
        given: usize,
    ) -> Result<()> {
        let memory = self.local_memory.iter().find(|memory| memory.device == *device);
        if let Some(&LocalMemory { declared, available, .. }) = memory
            && declared.saturating_add(given as u64) > available
        {
            return Err(Error::invalid_input(format!(
                "`{}` was given {given} bytes of local memory, and {device} has {} for it: a \
                 work-group has {available} in all, and the kernel itself declares {declared}",
                kernel.name,
                available.saturating_sub(declared)
            )));
        }
        let Some(required) = self.required_size else { return Ok(()) };
        range.set_local(range.local.unwrap_or(required));
        self.check_work_group(kernel, device, range)
    }

    /// Refuses a work-group size that every driver would refuse. A held launch needs this, because
    /// it reaches the driver only later.
    pub(super) fn check_work_group(
        &self,
        kernel: &UntypedKernel,
        device: &Device,
        range: &NdRange,
    ) -> Result<()> {
        let Some(rule) = range.local.and_then(|local| self.broken_by(device, local)) else {
            return Ok(());
        };
        let refusal = Error::call("clEnqueueNDRangeKernel", Status::INVALID_WORK_GROUP_SIZE);
        Err(refusal.about(format_args!("`{}` over {range}", kernel.name)).because(rule))
    }

    /// Refuses a work-group size that does not divide the range, for a launch that is held. Uneven
    /// groups need both a device that supports them and OpenCL C 2.0 or later.
    pub(super) fn check_even_groups(
        &self,
        kernel: &UntypedKernel,
        device: &Device,
        range: &NdRange,
    ) -> Result<()> {
        let divides =
            |local: [usize; 3]| (0..3).all(|axis| range.global[axis].is_multiple_of(local[axis]));
        if range.local.is_none_or(divides) {
            return Ok(());
        }
        let device_has_them = if_known(device.non_uniform_work_group_support())?
            .unwrap_or(device.capabilities().version().major() == 2);
        let program = &kernel.program;
        let options = program.build_info(device)?.options()?;
        let may_be_later_c = options.contains("-cl-std=") && !options.contains("-cl-std=CL1")
            || program.source()?.is_empty();
        if device_has_them && may_be_later_c {
            return Ok(());
        }
        let refusal = Error::call("clEnqueueNDRangeKernel", Status::INVALID_WORK_GROUP_SIZE);
        Err(self.explain(kernel, device, range, refusal))
    }

    /// Adds a description of the launch to a driver's error, and the broken rule if the work-group
    /// size is the cause.
    #[cold]
    pub(super) fn explain(
        &self,
        kernel: &UntypedKernel,
        device: &Device,
        range: &NdRange,
        error: Error,
    ) -> Error {
        let error = error.about(format_args!("`{}` over {range}", kernel.name));
        let Some(local) = range.local else { return error };
        let is_about_groups = matches!(
            error.status(),
            Some(Status::INVALID_WORK_GROUP_SIZE | Status::INVALID_WORK_ITEM_SIZE)
        );
        let uneven = (0..3).find(|axis| !range.global[*axis].is_multiple_of(local[*axis]));
        let uneven = uneven.filter(|_| is_about_groups).map(|axis| {
            let (global, local) = (range.global[axis], local[axis]);
            format!("the work-group must divide the range, and {local} does not divide {global}")
        });
        // NVIDIA accepts groups above this limit when it can, and otherwise reports that it is out
        // of resources.
        let most = kernel.work_group_info(device).and_then(|info| info.work_group_size());
        let too_large = most.ok().filter(|most| items(local) > *most).map(|most| {
            format!(
                "a work-group of this kernel has at most {most} work items, not {}",
                items(local)
            )
        });
        match self.broken_by(device, local).or(uneven).or(too_large) {
            Some(rule) if is_about_groups || error.status() == Some(Status::OUT_OF_RESOURCES) => {
                error.because(rule)
            }
            _ => error,
        }
    }

    /// Returns the rule, if any, that a work-group of this size breaks on every driver.
    fn broken_by(&self, device: &Device, local: [usize; 3]) -> Option<String> {
        if let Some(required) = self.required_size {
            let rule = || format!("the kernel requires work-groups of {required:?}");
            return (required != local).then(rule);
        }
        let most = device.max_work_group_size().unwrap_or(usize::MAX);
        if items(local) > most {
            let items = items(local);
            return Some(format!(
                "a work-group on {device} has at most {most} work items, not {items}"
            ));
        }
        let most = device.max_work_item_sizes().unwrap_or_default();
        let is_too_long = local.iter().zip(&most).any(|(size, most)| size > most);
        is_too_long.then(|| format!("a work-group on {device} is at most {most:?} along the axes"))
    }
}

fn items(local: [usize; 3]) -> usize {
    local.into_iter().fold(1, usize::saturating_mul)
}

/// Returns `None` if the driver lacks the key, or has not built the kernel for that device.
fn if_known<T>(answer: Result<T>) -> Result<Option<T>> {
    let is_unbuilt = |error: &Error| {
        matches!(error.status(), Some(Status::INVALID_DEVICE | Status::INVALID_PROGRAM_EXECUTABLE))
    };
    match answer {
        Err(error) if error.is_unsupported() || is_unbuilt(&error) => Ok(None),
        answer => answer.map(Some),
    }
}
