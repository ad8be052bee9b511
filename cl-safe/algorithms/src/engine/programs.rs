//! Builds programs, and keeps their kernels.

use std::collections::HashMap;

use cl_safe::{Arg, Dynamic, Error, Kernel, Queue, Result, WorkSize};

use super::path::Path;
use super::target::Target;
use super::tuning::Tiling;

/// A file of `kernels`, with a directive that gives the compiler's log its name.
macro_rules! file {
    ($($name:literal),*) => {
        concat!($("\n#line 1 \"", $name, "\"\n", include_str!(concat!("../kernels/", $name))),*)
    };
}

/// The fixed part of a program's source.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Template {
    Map,
    Reduce,
    Scan,
    Filter,
    Histogram,
    Sort,
}

impl Template {
    fn source(self, path: Path) -> String {
        const TILES: &str = file!("expression.cl", "tile.cl");
        const COMBINING: &str = file!("operation.cl", "group.cl", "tile_scan.cl", "runs.cl");
        const PREFIX: &str = file!("prefix.cl");
        const RADIX: &str = file!("radix.cl");
        let own: &[&str] = match self {
            Self::Map => &[TILES, file!("map.cl")],
            Self::Histogram => &[TILES, file!("histogram.cl")],
            Self::Reduce => &[TILES, COMBINING, file!("reduce.cl")],
            Self::Scan => &[TILES, COMBINING, PREFIX, file!("scan.cl")],
            Self::Filter => &[TILES, COMBINING, PREFIX, file!("filter.cl")],
            Self::Sort if path == Path::Serial => &[RADIX, file!("sort_serial.cl")],
            Self::Sort => &[RADIX, file!("group.cl", "sort_tiled.cl")],
        };
        file!("common.cl", "warp.cl", "mailbox.cl").to_owned() + &own.concat()
    }
}

/// All that makes one program differ from another.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Variant {
    pub(crate) template: Template,
    pub(crate) group: usize,
    pub(crate) tiling: Tiling,
    /// The source that goes before the template, and the source that goes after it.
    pub(crate) head: String,
    pub(crate) tail: String,
}

/// The kernels of one program.
pub(crate) struct Kernels {
    by_name: Vec<(String, Kernel<Dynamic>)>,
    group: usize,
}

#[derive(Default)]
pub(crate) struct Programs(HashMap<Variant, Kernels>);

impl Programs {
    pub(crate) fn len(&self) -> usize {
        self.0.len()
    }

    pub(crate) fn get(
        &mut self,
        queue: &Queue,
        target: &Target,
        variant: Variant,
    ) -> Result<&mut Kernels> {
        use std::collections::hash_map::Entry;
        Ok(match self.0.entry(variant) {
            Entry::Occupied(built) => built.into_mut(),
            Entry::Vacant(place) => {
                let mut kernels = Kernels::build(queue, target, target.path, place.key())?;
                // A compiler may choose the size of sub-groups for each kernel by itself.
                if target.path == Path::SubGroups && !kernels.have_whole_warps(queue)? {
                    kernels = Kernels::build(queue, target, Path::Plain, place.key())?;
                }
                place.insert(kernels)
            }
        })
    }
}

impl Kernels {
    fn build(queue: &Queue, target: &Target, path: Path, variant: &Variant) -> Result<Self> {
        let Variant { template, group, tiling: Tiling { registers, pause, .. }, head, tail } =
            variant;
        let switches = [
            ("PTX", path == Path::Ptx),
            ("SUB_GROUPS", path == Path::SubGroups),
            ("PIN_SUB_GROUPS", path == Path::SubGroups && target.pins_sub_groups),
            ("LIMITS_REGISTERS", *registers > 0),
            ("LLVMPIPE", target.is_llvmpipe),
            ("LOOK_BACK", target.tuning.looks_back),
        ];
        let mut source = format!(
            "#define GROUP {group}
#define PAUSE {pause}
"
        );
        source.extend(switches.iter().filter(|it| it.1).map(|it| format!("#define {}\n", it.0)));
        source.extend([head, &template.source(path), "\n#line 1 \"expressions\"\n", tail]);
        let mut options = target.build_options.clone();
        if *registers > 0 {
            options += &format!(" -cl-nv-maxrregcount={registers}");
        }
        let kernels = queue.context().build_with(&source, options.as_str())?.kernels()?;
        let named = kernels.into_iter().map(|kernel| Ok((kernel.function_name()?, kernel)));
        Ok(Self { by_name: named.collect::<Result<_>>()?, group: *group })
    }

    /// Returns whether each kernel's sub-groups are all of one size, which ballots can cover in warps.
    fn have_whole_warps(&self, queue: &Queue) -> Result<bool> {
        self.by_name.iter().try_fold(true, |all, (_, kernel)| {
            let group = [self.group];
            let size =
                kernel.sub_group_info(queue.device(), &group)?.max_sub_group_size_for_ndrange()?;
            Ok(all && matches!(size, 32 | 64 | 128) && size <= self.group)
        })
    }

    /// # Safety
    ///
    /// As for [`Kernel::launch`].
    pub(crate) unsafe fn launch(
        &mut self,
        queue: &Queue,
        name: &str,
        groups: usize,
        arguments: &[Arg<'_>],
    ) -> Result<()> {
        let Some((_, kernel)) = self.by_name.iter_mut().find(|it| it.0 == name) else {
            return Err(Error::other(format!("the driver has left out the kernel `{name}`")));
        };
        let range = WorkSize::new([groups * self.group]).local([self.group]);
        // SAFETY: the caller's promise is the same.
        unsafe { kernel.launch(queue, range, arguments) }
    }
}
