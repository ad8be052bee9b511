//! The ways to run an algorithm, and which of them a device has.

use std::fmt;
use std::str::FromStr;

use cl_kernel::__embed::Compiler;
use cl_safe::{Device, Error, Result};

/// The most and the fewest work items in a work-group, on every path but the serial one.
pub(crate) const GROUP: usize = 256;
pub(crate) const SMALLEST_GROUP: usize = 32;

/// A way to run the algorithms that suits one kind of device.
///
/// [`Algorithms::new`](crate::Algorithms::new) picks the fastest that the device has.
/// [`Algorithms::with_path`](crate::Algorithms::with_path) forces one, and so does the environment
/// variable `CL_ALGORITHMS_PATH`: `ptx`, `sub-groups`, `serial` or `plain`.
///
/// All paths give the same results, except that floats are added in different orders.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Path {
    /// Inline PTX, for NVIDIA's GPUs from Volta on. Scans and sorts read their data fewer times,
    /// because a work-group waits for the results of those that started before it. No other path
    /// lets one work-group wait for another.
    Ptx,
    /// Sub-groups, for GPUs that have them. Without shuffles and ballots, as on AMD's, their work
    /// items exchange values through local memory.
    SubGroups,
    /// A long run of elements for each thread and no barriers, for CPUs.
    Serial,
    /// OpenCL C 1.2 with no extension, for any device with work-groups of 32 or more.
    Plain,
}

impl Path {
    /// Every path.
    pub const ALL: &[Self] = &[Self::Ptx, Self::SubGroups, Self::Serial, Self::Plain];

    /// Returns the path that the environment names, or else the best one for `device`.
    pub(crate) fn choose(device: &Device, compiler: Compiler) -> Result<Self> {
        if let Some(name) = std::env::var_os("CL_ALGORITHMS_PATH").filter(|name| !name.is_empty()) {
            return name.to_string_lossy().parse();
        }
        let preferred: &[Self] = match compiler.is_cpu {
            true => &[Self::Serial, Self::Plain],
            false => &[Self::Ptx, Self::SubGroups, Self::Plain],
        };
        Ok(preferred
            .iter()
            .copied()
            .find(|path| path.check(device, compiler).is_ok())
            .unwrap_or(Self::Serial))
    }

    /// Returns an error unless `device` can take this path.
    pub(crate) fn check(self, device: &Device, compiler: Compiler) -> Result<()> {
        let (is_possible, needs) = match self {
            Self::Serial => (!compiler.is_llvmpipe, "loops of any length"),
            _ if largest_group(device)? < SMALLEST_GROUP => (false, "work-groups of 32"),
            Self::Ptx => (
                compiler.is_nvidia
                    && largest_group(device)? == GROUP
                    && device.compute_capability_major_nv().is_ok_and(|major| major >= 7),
                "NVIDIA's driver and compute capability 7.0",
            ),
            Self::SubGroups => (
                has_shuffles(device) || device.has_extension("cl_khr_subgroups"),
                "cl_khr_subgroups",
            ),
            Self::Plain => (true, ""),
        };
        match is_possible {
            true => Ok(()),
            false => {
                Err(Error::unsupported(device, &format!("the algorithms' {self} path"), needs))
            }
        }
    }
}

/// Returns the power of two, up to [`GROUP`], that is the largest work-group of `device`.
pub(crate) fn largest_group(device: &Device) -> Result<usize> {
    let along_x = device.max_work_item_sizes().ok().and_then(|sizes| sizes.first().copied());
    let limit = device.max_work_group_size()?.min(along_x.unwrap_or(GROUP));
    Ok(1 << limit.clamp(1, GROUP).ilog2())
}

pub(crate) fn has_shuffles(device: &Device) -> bool {
    ["cl_khr_subgroup_ballot", "cl_khr_subgroup_shuffle"]
        .iter()
        .all(|name| device.has_extension(name))
}

impl fmt::Display for Path {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Ptx => "ptx",
            Self::SubGroups => "sub-groups",
            Self::Serial => "serial",
            Self::Plain => "plain",
        })
    }
}

impl FromStr for Path {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        let is_named = |path: &&Self| path.to_string().eq_ignore_ascii_case(name.trim());
        Self::ALL.iter().find(is_named).copied().ok_or_else(|| {
            Error::invalid_input(format!(
                "{name:?} is no path of the algorithms; CL_ALGORITHMS_PATH takes ptx, sub-groups, serial or plain"
            ))
        })
    }
}
