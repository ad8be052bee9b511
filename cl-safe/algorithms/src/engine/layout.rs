//! Derives a program's tile from the sizes of its elements and the device's local memory.

use std::iter::successors;

use super::path::{GROUP, Path, SMALLEST_GROUP};
use super::programs::Template;
use super::target::Target;
use super::tuning::{Tiling, Tuning};

/// The digits that a pass of a sort tells apart.
pub(crate) const RADIX: usize = 256;
/// A work item's code is repeated for each element of a tile, up to about this many instructions.
const UNROLLED_COST: usize = 1024;
/// More rows make a sort with large values hardly faster, and NVIDIA needs twice as long to build it.
const ROWS_OF_LARGE_VALUES: usize = 16;

/// The sizes that a tile depends on, in bytes for one element.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Sizes {
    /// The structs `Inputs`, `Value` and `Outputs` of `tile.cl`, the `widest` element of a buffer,
    /// and the instructions that an element costs.
    Tiled { inputs: usize, value: usize, outputs: usize, widest: usize, cost: usize },
    /// `staged` is what goes through local memory for each value, or 0 if there are no values. Of
    /// values that `are_large`, that is only the position.
    Sort { key: usize, index: usize, staged: usize, are_large: bool },
}

/// How one program runs. See `tile.cl`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Layout {
    pub(crate) path: Path,
    pub(crate) looks_back: bool,
    pub(crate) has_shuffles: bool,
    pub(crate) tiling: Tiling,
    pub(crate) group: usize,
    pub(crate) lanes: usize,
    pub(crate) searchers: usize,
    /// In a sort, a row has one key for each work item, or on the serial path, for each digit.
    pub(crate) rows: usize,
    pub(crate) width: usize,
    /// An upper bound of the local memory that the tile takes. A sort's kernels check it.
    pub(crate) local_bytes: usize,
}

impl Layout {
    /// Returns the largest layout that `tuning` allows and local memory has room for. If there is
    /// none, the error is the bytes that the smallest takes.
    pub(crate) fn fit(
        target: &Target,
        (path, tuning): (Path, Tuning),
        template: Template,
        sizes: Sizes,
    ) -> Result<Self, usize> {
        let tiling = match (template, sizes) {
            (_, Sizes::Sort { staged: 0, .. }) => tuning.sort_keys,
            (_, Sizes::Sort { .. }) => tuning.sort_pairs,
            (Template::Reduce | Template::Segments, _) => tuning.reduce,
            (Template::Merge, _) => tuning.merge,
            (Template::Scan, _) => tuning.scan,
            (Template::Filter, _) => tuning.filter,
            (Template::Histogram, _) => tuning.histogram,
            (Template::Map | Template::Sort, _) => tuning.map,
        };
        let (rows, width, room) = match sizes {
            // An odd number keeps work items out of each other's memory banks. Each work item sorts
            // its own elements with half its square of comparisons.
            Sizes::Tiled { value, cost, .. } if template == Template::Merge => {
                let rows =
                    (tiling.bytes / value.max(4)).min((4 * UNROLLED_COST / cost.max(1)).isqrt());
                (rows.clamp(2, 30) | 1, 1, target.local_bytes)
            }
            Sizes::Tiled { inputs, value, outputs, widest, cost } => {
                let least = if widest.max(value) >= 16 { 1 } else { 2 };
                let width = (tuning.chunk_bytes / widest.max(1)).clamp(least, tuning.widest_chunk);
                let in_registers = inputs.max(value).max(outputs).max(4);
                let elements = (tiling.bytes / in_registers).min(UNROLLED_COST / cost.max(1));
                let width = 1 << width.ilog2();
                (elements / width, width, target.local_bytes)
            }
            Sizes::Sort { key, staged, are_large, .. } => {
                let most =
                    if are_large && tuning.group > 1 { ROWS_OF_LARGE_VALUES } else { usize::MAX };
                let rows = (tiling.bytes / key.max(staged).max(4)).clamp(2, most);
                (
                    if tuning.group == 1 { 1 << rows.ilog2() } else { rows },
                    1,
                    target.local_argument_bytes,
                )
            }
        };
        let Tuning { looks_back, group, lanes, searchers, .. } = tuning;
        let has_shuffles = path == Path::Ptx || path == Path::SubGroups && target.has_shuffles;
        let (rows, local_bytes) = (rows.max(1), 0);
        let wanted = Self {
            path,
            looks_back,
            has_shuffles,
            tiling,
            group,
            lanes,
            searchers,
            rows,
            width,
            local_bytes,
        };

        let is_sort = template == Template::Sort;
        // A sort that looks back needs a work item for each digit.
        let smallest_group = if is_sort && looks_back { GROUP } else { SMALLEST_GROUP };
        let smaller = |&layout: &Self| match layout {
            // The serial sort takes a remainder by its rows, which is fast for a power of two.
            Self { rows: 2.., group: 1, .. } if is_sort => {
                Some(Self { rows: layout.rows / 2, ..layout })
            }
            Self { rows: 2.., .. } => Some(Self { rows: layout.rows - 1, ..layout }),
            Self { width: 4.., .. } => Some(Self { width: layout.width / 2, ..layout }),
            _ => (layout.group > smallest_group)
                .then_some(Self { group: layout.group / 2, ..wanted }),
        };
        let mut local_bytes = 0;
        for layout in successors(Some(wanted), smaller) {
            local_bytes = layout.local_bytes_for(template, sizes);
            if local_bytes <= room {
                return Ok(Self { local_bytes, ..layout });
            }
        }
        Err(local_bytes)
    }

    /// Returns the elements that a work item has at once.
    pub(crate) fn elements(&self) -> usize {
        self.rows * self.width
    }

    /// Returns the elements that a work-group has at once.
    pub(crate) fn tile(&self) -> usize {
        self.group * self.elements()
    }

    fn local_bytes_for(&self, template: Template, sizes: Sizes) -> usize {
        let Self { group, lanes, rows, .. } = *self;
        let exchanged = if self.has_shuffles { 0 } else { group };
        match sizes {
            _ if matches!(template, Template::Map | Template::Histogram) => 0,
            // `Shared` in `merge.cl`, and `GroupScan` in `group.cl`.
            Sizes::Tiled { value, .. } if template == Template::Merge => {
                value * (self.tile() + rows + 2) + 8 * group
            }
            Sizes::Tiled { value, .. } if template == Template::Segments => {
                value * (exchanged + group.div_ceil(lanes))
            }
            // `Prefix` in `prefix.cl`, and a filter's staged tile.
            Sizes::Tiled { value, outputs, .. } => {
                let slots = if group > 1 && rows > 1 { group * rows } else { 0 };
                let values = match self.looks_back {
                    true => group * (rows + 2) + 256,
                    false => slots + exchanged + (slots + group).div_ceil(lanes),
                };
                let staged = if template == Template::Filter { outputs * self.tile() } else { 0 };
                value * values + staged
            }
            // The batches of `sort_serial.cl`, each of which can have padding.
            Sizes::Sort { key, staged, .. } if group == 1 => {
                RADIX
                    * (rows * (key + staged)).next_multiple_of(key.max(staged.next_power_of_two()))
            }
            // `Shared` in `sort_tiled.cl`.
            Sizes::Sort { key, index, staged, .. } => {
                let tables = if self.has_shuffles { 1 } else { 2 };
                let (ranking, tile) =
                    (tables * group / lanes * RADIX * 4, self.tile() * key.max(staged));
                let rest = (RADIX + 32 + exchanged) * index;
                rest + if staged == 0 { ranking + tile } else { ranking.max(tile) }
            }
        }
    }
}
