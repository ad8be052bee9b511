//! Builds programs, and keeps their kernels.

use std::collections::hash_map::Entry;
use std::fmt::Write;
use std::hash::{Hash, Hasher};

use cl_kernel::__embed::{Compiler, Function};
use cl_safe::{Arg, Device, Dynamic, Error, Kernel, Queue, Result, WorkSize};
use foldhash::HashMap;

use super::functions::Functions;
use super::interface::Interface;
use super::layout::{Layout, Sizes};
use super::path::Path;
use super::target::Target;
use super::tuning::Tuning;

/// A program takes about 2 MB on Intel's CPU runtime. The docs give this number.
const KEPT_PROGRAMS: usize = 128;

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
    Merge,
    Segments,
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
            Self::Merge => &[TILES, file!("offsets.cl", "merge.cl")],
            Self::Segments => {
                &[TILES, file!("operation.cl", "group.cl", "offsets.cl", "segments.cl")]
            }
            Self::Sort if path == Path::Serial => &[RADIX, file!("sort_serial.cl")],
            Self::Sort => &[RADIX, file!("group.cl", "sort_tiled.cl")],
        };
        file!("common.cl", "warp.cl", "mailbox.cl").to_owned() + &own.concat()
    }
}

/// All that makes one program differ from another.
#[derive(Hash)]
pub(crate) struct Variant {
    pub(crate) template: Template,
    pub(crate) sizes: Sizes,
    /// The definitions that go before the template.
    pub(crate) head: String,
    pub(crate) interface: Option<Interface>,
    pub(crate) functions: Functions,
}

/// All the bytes that a variant gives a hasher. They differ if the variants do, and are several times
/// quicker to hash and to compare.
#[derive(PartialEq, Eq, Hash)]
struct Key(Vec<u8>);

impl Hasher for Key {
    #[inline]
    fn write(&mut self, bytes: &[u8]) {
        // Copying nothing from the dangling pointer of an empty name is slow with AVX-512.
        if !bytes.is_empty() {
            self.0.extend_from_slice(bytes);
        }
    }

    fn finish(&self) -> u64 {
        self.0.len() as u64
    }
}

/// The kernels of one program.
pub(crate) struct Kernels {
    by_name: Vec<(String, Kernel<Dynamic>)>,
    pub(crate) layout: Layout,
    /// Whether the closures have checks that could not be proved to hold.
    pub(crate) has_checks: bool,
    last_use: u64,
}

#[derive(Default)]
pub(crate) struct Programs {
    kept: HashMap<Key, Kernels>,
    uses: u64,
    pub(crate) built: usize,
    pub(crate) fallback_cause: Option<Error>,
}

impl Programs {
    pub(crate) fn get(
        &mut self,
        queue: &Queue,
        target: &Target,
        variant: Variant,
    ) -> Result<&mut Kernels> {
        let mut key = Key(Vec::with_capacity(2048));
        variant.hash(&mut key);
        if self.kept.len() == KEPT_PROGRAMS && !self.kept.contains_key(&key) {
            let oldest = self.kept.values().map(|kernels| kernels.last_use).min();
            self.kept.retain(|_, kernels| Some(kernels.last_use) != oldest);
        }
        let kernels = match self.kept.entry(key) {
            Entry::Occupied(built) => built.into_mut(),
            Entry::Vacant(place) => {
                let build = |choice| Kernels::build(queue, target, choice, &variant);
                let kernels = build((target.path, target.tuning)).or_else(|cause| {
                    let mut last = cause.clone();
                    for &choice in &target.fallbacks {
                        match build(choice) {
                            Ok(kernels) => {
                                self.fallback_cause = Some(cause);
                                return Ok(kernels);
                            }
                            Err(error) => last = error,
                        }
                    }
                    // A refusal should give the needs of the smallest tile, and a log should be
                    // that of the device's own path.
                    Err(if cause.is_unsupported() { last } else { cause })
                })?;
                self.built += 1;
                place.insert(kernels)
            }
        };
        self.uses += 1;
        kernels.last_use = self.uses;
        Ok(kernels)
    }
}

impl Kernels {
    fn build(
        queue: &Queue,
        target: &Target,
        choice: (Path, Tuning),
        variant: &Variant,
    ) -> Result<Self> {
        let Variant { template, sizes, head, interface, functions } = variant;
        let layout = Layout::fit(target, choice, *template, *sizes).map_err(|bytes| {
            let needs =
                format!("{bytes} bytes of local memory, of which it has {}", target.local_bytes);
            Error::unsupported(
                queue.device(),
                "room for the smallest tile of these elements",
                &needs,
            )
        })?;
        let Layout { path, tiling, .. } = layout;
        let numbers = [
            ("GROUP", layout.group),
            ("LANES", layout.lanes),
            ("ROWS", layout.rows),
            ("WIDTH", layout.width),
            ("SHARED_BYTES", layout.local_bytes),
            ("SEARCHERS", layout.searchers),
            ("PAUSE", tiling.pause),
        ];
        let switches = [
            ("PTX", path == Path::Ptx),
            ("SUB_GROUPS", path == Path::SubGroups),
            ("HAS_WARPS", layout.has_shuffles),
            ("PIN_SUB_GROUPS", path == Path::SubGroups && target.pins_sub_groups),
            ("LIMITS_REGISTERS", tiling.registers > 0),
            ("LOOK_BACK", layout.looks_back),
            ("OCLGRIND", target.compiler.is_oclgrind),
        ];
        let mut source =
            String::from(if target.compiler.is_llvmpipe { "#define LLVMPIPE\n" } else { "" });
        source.extend([&functions.before_template(), head.as_str()]);
        source.extend(interface.as_ref().map(Interface::to_string));
        for (name, number) in numbers {
            _ = writeln!(source, "#define {name} {number}");
        }
        for (name, _) in switches.into_iter().filter(|&(_, is_on)| is_on) {
            _ = writeln!(source, "#define {name}");
        }
        source.extend([&template.source(path), "\n#line 1 \"expressions\"\n"]);
        let (expressions, has_checks) = functions.after_template(target);
        source += &expressions;
        let mut options = target.compiler.build_options().to_owned();
        if path == Path::SubGroups {
            options += &target.sub_group_options;
        }
        // Oclgrind cannot run what its own optimiser makes of a `match`, a narrow member, or the loops
        // over segments. Without the optimiser it is too slow for all the other programs.
        if target.compiler.is_oclgrind
            && (functions.sum(Function::equalities) > 1
                || interface.as_ref().is_some_and(Interface::has_narrow_members)
                || *template == Template::Segments)
        {
            options += " -cl-opt-disable";
        }
        if tiling.registers > 0 {
            options += &format!(" -cl-nv-maxrregcount={}", tiling.registers);
        }
        let kernels = queue.context().build_with(&source, options.as_str())?.kernels()?;
        let named = kernels.into_iter().map(|kernel| {
            let name = kernel.function_name()?;
            check_limits(&kernel, &name, queue.device(), target.compiler, &layout)
                .map(|()| (name, kernel))
        });
        Ok(Self { by_name: named.collect::<Result<_>>()?, layout, has_checks, last_use: 0 })
    }

    /// # Safety
    ///
    /// With these `arguments` and that many work-groups of the layout's size, the kernel called
    /// `name` stays inside its buffers and does not race.
    pub(crate) unsafe fn launch(
        &mut self,
        queue: &Queue,
        name: &str,
        groups: usize,
        arguments: &[Arg<'_>],
    ) -> Result<()> {
        let Some((_, kernel)) = self.by_name.iter_mut().find(|(known, _)| known == name) else {
            return Err(Error::other(format!("the driver has left out the kernel `{name}`")));
        };
        let range = WorkSize::new([groups * self.layout.group]).local([self.layout.group]);
        // SAFETY: the range is `groups` work-groups of the layout's size, for which the caller
        // vouches that the kernel stays inside its buffers and does not race.
        unsafe { kernel.launch(queue, range, arguments) }
    }
}

/// Returns an error unless the kernel that the compiler has made can run in `layout`.
fn check_limits(
    kernel: &Kernel<Dynamic>,
    name: &str,
    device: &Device,
    compiler: Compiler,
    layout: &Layout,
) -> Result<()> {
    let refuse = |needs: String| {
        Err(Error::unsupported(device, &format!("a way to run the kernel `{name}`"), &needs))
    };
    let (info, group) = (kernel.work_group_info(device)?, layout.group);
    let limit = info.work_group_size()?;
    // Rusticl 22.3 gives 32 for every kernel, and runs groups of the device's largest size.
    if limit < group && !compiler.is_llvmpipe {
        return refuse(format!("work-groups of {group}, but is limited to {limit}"));
    }
    let (bytes, room) = (info.local_mem_size()?, device.local_mem_size()?);
    if bytes > room {
        return refuse(format!("{bytes} bytes of local memory, of which it has {room}"));
    }
    if layout.path == Path::SubGroups {
        // A compiler may choose the size for each kernel by itself. A ballot covers up to 128.
        let size = kernel.sub_group_info(device, &[group])?.max_sub_group_size_for_ndrange()?;
        if !size.is_power_of_two() || !(layout.lanes..=group.min(128)).contains(&size) {
            return refuse(format!(
                "sub-groups of whole warps of {}, but has ones of {size}",
                layout.lanes
            ));
        }
    }
    Ok(())
}
