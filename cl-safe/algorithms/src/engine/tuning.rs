//! The numbers that make each path fast. None of them changes what an algorithm computes.
//!
//! Those for PTX and for the plain path were measured on an H100, and the serial ones with PoCL on
//! x86-64. Sub-groups take the plain path's numbers.

use cl_safe::{Device, Result};

use super::path::{GROUP, Path, is_cpu};

#[derive(Clone, Copy, Debug)]
pub(crate) struct Tuning {
    /// The work items in a work-group.
    pub(crate) group: usize,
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
};

const PTX: Tuning = Tuning {
    looks_back: true,
    scan: Tiling { pause: 3000, ..tiling(128, ONE_TILE_EACH) },
    filter: Tiling { pause: 2000, ..tiling(128, ONE_TILE_EACH) },
    sort_keys: tiling(144, ONE_TILE_EACH),
    sort_pairs: Tiling { registers: 128, pause: 300, ..tiling(184, ONE_TILE_EACH) },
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
    ..PLAIN
};

impl Tuning {
    pub(crate) fn of(path: Path, device: &Device) -> Result<Self> {
        Ok(match path {
            Path::Ptx => PTX,
            Path::Serial => SERIAL,
            Path::SubGroups | Path::Plain if is_cpu(device)? => PLAIN_ON_A_CPU,
            Path::SubGroups | Path::Plain => PLAIN,
        })
    }
}
