//! The numbers that make each path fast. None of them changes what an algorithm computes.
//!
//! Those for NVIDIA were measured on an H100, and the serial ones with PoCL on x86-64. Those for
//! AMD and Intel are not timed: they are ones that `scripts/check-spills` finds no spills with.

use cl_kernel::__embed::Compiler;
use cl_safe::{Device, Result};

use super::path::{GROUP, Path, largest_group};

#[derive(Clone, Copy, Debug)]
pub(crate) struct Tuning {
    /// The work items in a work-group.
    pub(crate) group: usize,
    /// The work items in a warp, which is 16 or 32. See `warp.cl`.
    pub(crate) lanes: usize,
    /// Whether a work-group may wait for one that started before it.
    pub(crate) looks_back: bool,
    /// The bytes that a work item loads or stores at once.
    pub(crate) chunk_bytes: usize,
    /// The most elements in such a chunk.
    pub(crate) widest_chunk: usize,
    /// A work-group gets at least this many elements, so that small jobs need fewer launches.
    pub(crate) shortest_run: usize,
    pub(crate) map: Tiling,
    pub(crate) reduce: Tiling,
    pub(crate) scan: Tiling,
    pub(crate) filter: Tiling,
    pub(crate) histogram: Tiling,
    /// The most counters that a histogram keeps in local memory.
    pub(crate) counters: usize,
    /// The most counters for each bin.
    pub(crate) copies: usize,
    pub(crate) count_digits: Tiling,
    /// On the serial path, the bytes are those of the keys that wait for each digit.
    pub(crate) sort_keys: Tiling,
    pub(crate) sort_pairs: Tiling,
    pub(crate) merge: Tiling,
    /// The work items that share the search for a cut of a merge. More than one need ballots.
    pub(crate) searchers: usize,
}

/// How a kernel divides its elements.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Tiling {
    /// The bytes of elements that a work item has in flight.
    pub(crate) bytes: usize,
    /// The work-groups for each compute unit.
    pub(crate) groups: usize,
    /// The most registers for a work item on NVIDIA, or 0 to leave that to the compiler. Fewer let
    /// more work-groups run at once.
    pub(crate) registers: usize,
    /// The nanoseconds that a work-group waits for the totals of earlier ones before it asks.
    pub(crate) pause: usize,
}

/// So many work-groups that each gets one tile.
const ONE_TILE_EACH: usize = 1 << 24;

const fn tiling(bytes: usize, groups: usize) -> Tiling {
    Tiling { bytes, groups, registers: 0, pause: 0 }
}

const PLAIN: Tuning = Tuning {
    group: GROUP,
    lanes: 32,
    looks_back: false,
    chunk_bytes: 16,
    widest_chunk: 16,
    shortest_run: 1,
    map: tiling(16, ONE_TILE_EACH),
    reduce: tiling(64, 4),
    scan: tiling(64, 8),
    filter: tiling(64, 8),
    histogram: tiling(128, 12),
    counters: 257 * 32,
    copies: 32,
    count_digits: tiling(0, 4),
    sort_keys: tiling(112, 8),
    sort_pairs: tiling(128, 8),
    merge: tiling(68, ONE_TILE_EACH),
    searchers: 1,
};

const PTX: Tuning = Tuning {
    looks_back: true,
    scan: Tiling { pause: 3000, ..tiling(128, ONE_TILE_EACH) },
    filter: Tiling { pause: 2000, ..tiling(128, ONE_TILE_EACH) },
    sort_keys: tiling(144, ONE_TILE_EACH),
    sort_pairs: Tiling { registers: 128, pause: 300, ..tiling(184, ONE_TILE_EACH) },
    merge: tiling(92, ONE_TILE_EACH),
    searchers: 8,
    ..PLAIN
};

/// A sort of 32-bit keys then needs at most 128 registers, so a compute unit can run more groups.
const AMD: Tuning = Tuning { sort_keys: tiling(64, 8), sort_pairs: tiling(48, 8), ..PLAIN };

/// A thread of Intel's has 4 KiB of registers for all the work items of a sub-group. GPUs of unknown
/// makers get these tiles too, because a spill costs more than a small tile does.
const FEW_REGISTERS: Tuning = Tuning {
    chunk_bytes: 8,
    widest_chunk: 4,
    reduce: tiling(32, 4),
    scan: tiling(32, 8),
    filter: tiling(32, 8),
    histogram: tiling(32, 12),
    sort_keys: tiling(16, 8),
    sort_pairs: tiling(12, 8),
    merge: tiling(28, ONE_TILE_EACH),
    ..PLAIN
};

const SERIAL: Tuning = Tuning {
    group: 1,
    chunk_bytes: 64,
    shortest_run: 1 << 15,
    map: tiling(64, 8),
    reduce: tiling(64, 4),
    scan: tiling(64, 4),
    filter: tiling(64, 4),
    histogram: tiling(64, 2),
    counters: 1 << 16,
    copies: 4,
    sort_keys: tiling(128, 4),
    sort_pairs: tiling(64, 4),
    merge: tiling(28, ONE_TILE_EACH),
    ..PLAIN
};

/// A CPU's compiler needs many seconds for work-groups with large tiles, and gains nothing by them.
const PLAIN_ON_A_CPU: Tuning = Tuning {
    chunk_bytes: 8,
    widest_chunk: 2,
    map: tiling(16, 8),
    reduce: tiling(16, 4),
    scan: tiling(16, 4),
    filter: tiling(16, 4),
    histogram: tiling(16, 2),
    sort_keys: tiling(16, 4),
    sort_pairs: tiling(16, 4),
    merge: tiling(12, ONE_TILE_EACH),
    ..PLAIN
};

const NVIDIA_ID: u32 = 0x10de;
const AMD_ID: u32 = 0x1002;
const INTEL_ID: u32 = 0x8086;

impl Tuning {
    pub(crate) fn of(path: Path, device: &Device, compiler: Compiler) -> Result<Self> {
        let tuning = match (path, device.vendor_id()) {
            (Path::Serial, _) => return Ok(SERIAL),
            (Path::Ptx, _) => PTX,
            _ if compiler.is_cpu => PLAIN_ON_A_CPU,
            (_, Ok(NVIDIA_ID)) => PLAIN,
            (_, Ok(AMD_ID)) => AMD,
            // Half as many work items have twice the registers each.
            (Path::SubGroups, Ok(INTEL_ID)) => Self { lanes: 16, ..FEW_REGISTERS },
            _ => FEW_REGISTERS,
        };
        Ok(Self { group: largest_group(device)?, ..tuning })
    }

    /// Returns this with half the work items in a group, and half the bytes for each.
    pub(crate) fn halved(mut self) -> Self {
        let Self { map, reduce, scan, filter, histogram, sort_keys, sort_pairs, .. } = &mut self;
        for tiling in [map, reduce, scan, filter, histogram, sort_keys, sort_pairs] {
            tiling.bytes /= 2;
        }
        Self { group: self.group.div_ceil(2), chunk_bytes: self.chunk_bytes / 2, ..self }
    }
}
