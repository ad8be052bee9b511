//! What the algorithms need to know of a device.

use cl_safe::values::DeviceFpConfig;
use cl_safe::{Device, Error, Result};

use super::path::{Path, is_llvmpipe};
use super::tuning::{Tiling, Tuning};
use crate::expression::types::Kind;

/// No counter of 32 bits overflows within a run of this length.
const LONGEST_RUN: usize = 1 << 30;

#[derive(Debug)]
pub(crate) struct Target {
    pub(crate) path: Path,
    pub(crate) tuning: Tuning,
    pub(crate) has_double: bool,
    /// The local memory that a kernel's arguments may take, and that its own arrays may take.
    pub(crate) local_argument_bytes: usize,
    pub(crate) local_bytes: usize,
    pub(crate) is_llvmpipe: bool,
    /// Whether kernels can ask for sub-groups of 32.
    pub(crate) pins_sub_groups: bool,
    pub(crate) build_options: String,
    compute_units: usize,
}

/// How a launch shares its elements among work-groups.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Runs {
    /// The elements of each work-group but the last, which are a whole number of tiles.
    pub(crate) len: usize,
    /// The number of work-groups, which is at least one.
    pub(crate) count: usize,
}

impl Target {
    pub(crate) fn new(device: &Device, path: Path) -> Result<Self> {
        path.check(device)?;
        // Some drivers print warnings to the terminal.
        let mut build_options = String::from("-w");
        let floats = device.single_fp_config();
        if floats.is_ok_and(|it| it.contains(DeviceFpConfig::CORRECTLY_ROUNDED_DIVIDE_SQRT)) {
            build_options += " -cl-fp32-correctly-rounded-divide-sqrt";
        }
        if path == Path::SubGroups {
            let major = device.opencl_version().major().clamp(2, 3);
            build_options += &format!(" -cl-std=CL{major}.0");
        }
        // A driver needs a little for itself.
        let local_bytes = device.local_mem_size()?.clamp(1 << 10, 1 << 20) as usize - 256;
        let is_llvmpipe = is_llvmpipe(device)?;
        Ok(Self {
            is_llvmpipe,
            path,
            tuning: Tuning::of(path, device)?,
            has_double: device.has_extension("cl_khr_fp64"),
            local_argument_bytes: local_bytes,
            // Rusticl 22.3 counts a kernel's own arrays twice.
            local_bytes: if is_llvmpipe { local_bytes / 2 } else { local_bytes },
            pins_sub_groups: device.has_extension("cl_intel_required_subgroup_size")
                && device.sub_group_sizes_intel().is_ok_and(|sizes| sizes.contains(&32)),
            build_options,
            compute_units: device.max_compute_units()?.max(1) as usize,
        })
    }

    /// Returns an upper bound of the size of a struct with these members. See `DECLARE_MEMBER`.
    pub(crate) fn size_of_struct(&self, members: &[Kind]) -> usize {
        let sizes = members.iter().map(|it| it.size.max(if self.is_llvmpipe { 8 } else { 1 }));
        let end = sizes.clone().fold(0, |end: usize, size| end.next_multiple_of(size) + size);
        end.next_multiple_of(sizes.max().unwrap_or(1))
    }

    /// Divides `len` elements into runs of whole tiles. A work item does that many binary `searches`
    /// in each tile.
    pub(crate) fn runs(
        &self,
        len: usize,
        tile: usize,
        tiling: Tiling,
        searches: usize,
    ) -> Result<Runs> {
        let share = len.div_ceil(self.compute_units.saturating_mul(tiling.groups));
        let mut tiles = share.clamp(self.tuning.shortest_run, LONGEST_RUN).div_ceil(tile);
        if self.is_llvmpipe {
            // It ends a work item's loops in silence after 65,535 iterations in all. A tile's own
            // loops take up to 600, a search up to 32, and adding up the runs the rest.
            tiles = tiles.min(40_000 / (600 + 32 * searches));
        }
        match tiles * tile {
            0 => Err(Error::unsupported(
                "llvmpipe",
                "so many searches in one expression",
                "loops of any length",
            )),
            run => Ok(Runs { len: run, count: len.div_ceil(run).max(1) }),
        }
    }
}
