//! What the algorithms need to know of a device.

use std::iter::successors;

use cl_kernel::__embed::Compiler;
use cl_safe::{Device, Result};

use super::path::{Path, SMALLEST_GROUP, has_shuffles};
use super::tuning::{Tiling, Tuning};
use crate::expression::Scalar;

/// No counter of 32 bits overflows within a run of this length.
const LONGEST_RUN: usize = 1 << 30;

#[derive(Debug)]
pub(crate) struct Target {
    pub(crate) path: Path,
    pub(crate) tuning: Tuning,
    /// What a program tries next, in this order, if it does not fit or does not build.
    pub(crate) fallbacks: Vec<(Path, Tuning)>,
    pub(crate) has_double: bool,
    /// The local memory that a kernel's arguments may take, and that its own arrays may take.
    pub(crate) local_argument_bytes: usize,
    pub(crate) local_bytes: usize,
    pub(crate) compiler: Compiler,
    pub(crate) has_shuffles: bool,
    /// Whether kernels can ask for sub-groups of one warp.
    pub(crate) pins_sub_groups: bool,
    /// The options that programs with sub-groups need.
    pub(crate) sub_group_options: String,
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
    /// Without a `path`, this takes the one that [`Path::choose`] gives.
    pub(crate) fn new(device: &Device, path: Option<Path>) -> Result<Self> {
        let compiler = Compiler::of([device])?;
        let path = path.map_or_else(|| Path::choose(device, compiler), Ok)?;
        path.check(device, compiler)?;
        let major = device.opencl_version().major().clamp(2, 3);
        // A driver needs a little for itself.
        let local_bytes = device.local_mem_size()?.clamp(1 << 10, 1 << 20) - 256;
        let tuning = Tuning::of(path, device, compiler)?;
        Ok(Self {
            compiler,
            path,
            tuning,
            fallbacks: fallbacks(device, compiler, path)?,
            has_shuffles: has_shuffles(device),
            has_double: device.has_extension("cl_khr_fp64"),
            local_argument_bytes: local_bytes as usize,
            local_bytes: compiler.room_for_arrays(local_bytes) as usize,
            pins_sub_groups: device.has_extension("cl_intel_required_subgroup_size")
                && device.sub_group_sizes_intel().is_ok_and(|sizes| sizes.contains(&tuning.lanes)),
            sub_group_options: format!(" -cl-std=CL{major}.0"),
            compute_units: device.max_compute_units()?.max(1) as usize,
        })
    }

    /// Returns an upper bound of the size of a struct with these members. See `DECLARE_MEMBER`.
    pub(crate) fn size_of_struct(&self, members: &[Scalar]) -> usize {
        let sizes = members
            .iter()
            .map(|scalar| scalar.size().max(if self.compiler.is_llvmpipe { 8 } else { 1 }));
        let end = sizes.clone().fold(0, |end: usize, size| end.next_multiple_of(size) + size);
        end.next_multiple_of(sizes.max().unwrap_or(1))
    }

    /// Divides `len` elements into runs of whole tiles. A work item runs that many `loops` of an
    /// expression in each tile.
    pub(crate) fn runs(&self, len: usize, tile: usize, tiling: Tiling, loops: usize) -> Runs {
        let share = len.div_ceil(self.compute_units.saturating_mul(tiling.groups));
        let mut tiles = share.clamp(self.tuning.shortest_run, LONGEST_RUN).div_ceil(tile);
        if self.compiler.is_llvmpipe {
            // It ends a work item's loops in silence after 65,535 iterations in all. A tile's own
            // loops take up to 600, a search up to 32, and adding up the runs the rest. The kernels
            // report it if longer loops reach the limit all the same.
            tiles = tiles.min(40_000 / (600 + 32 * loops)).max(1);
        }
        Runs { len: tiles * tile, count: len.div_ceil(tiles * tile).max(1) }
    }
}

/// Returns the plain path with smaller and smaller groups, and at last the serial one, whose groups
/// of one work item need next to no local memory.
fn fallbacks(device: &Device, compiler: Compiler, own: Path) -> Result<Vec<(Path, Tuning)>> {
    let mut all = Vec::new();
    if own != Path::Serial {
        let plain = successors(Some(Tuning::of(Path::Plain, device, compiler)?), |larger| {
            Some(larger.halved())
        });
        let plain = plain.take_while(|tuning| tuning.group >= SMALLEST_GROUP);
        all.extend(plain.skip(usize::from(own == Path::Plain)).map(|tuning| (Path::Plain, tuning)));
    }
    if Path::Serial.check(device, compiler).is_ok() {
        all.push((Path::Serial, Tuning::of(Path::Serial, device, compiler)?.halved().halved()));
    }
    Ok(all)
}
