//! Fits a recipe to the device, and launches its template.

use cl_safe::values::MemFlags;
use cl_safe::{Arg, Error, Result};

use super::programs::{Template, Variant};
use super::recipe::{NUMBERS_AS_ARGUMENTS, Recipe};
use super::report::Results;
use super::target::Target;
use super::tuning::Tiling;
use super::{Algorithms, lock};
use crate::expression::types::Kind;
use crate::expression::values::{Columns, Values};

/// A work item's code is repeated for each element of a tile, up to about this many instructions.
const UNROLLED_COST: usize = 1024;
/// An expression that costs more stays a function.
const INLINED_COST: usize = 256;

/// The form of a tile. See `tile.cl`.
#[derive(Clone, Copy)]
struct Shape {
    group: usize,
    rows: usize,
    width: usize,
}

impl Shape {
    fn of(recipe: &Recipe<'_>, template: Template, tiling: Tiling, target: &Target) -> Self {
        let kinds =
            |buffers: &[usize]| Vec::from_iter(buffers.iter().map(|&it| recipe.buffers[it].kind));
        let (inputs, outputs) = (kinds(&recipe.inputs), kinds(&recipe.outputs));
        let (value, staged) =
            (target.size_of_struct(&recipe.members), target.size_of_struct(&outputs));
        let widest = inputs.iter().chain(&outputs).map(|it| it.size).max().unwrap_or(4);
        let width = (target.tuning.chunk_bytes / widest).clamp(2, target.tuning.widest_chunk);
        let in_registers = target.size_of_struct(&inputs).max(value).max(staged).max(4);
        let elements =
            (tiling.bytes / in_registers).min(UNROLLED_COST / recipe.captures.cost.max(1));
        let mut shape = Self { group: target.tuning.group, rows: (elements / width).max(1), width };

        // These are upper bounds of the structs in `tile_scan.cl` and `prefix.cl`.
        let local_bytes = |Self { group, rows, width }| match template {
            Template::Map | Template::Histogram => 0,
            Template::Filter => value * (group * (rows + 2) + 256) + staged * group * rows * width,
            _ => value * (group * (rows + 2) + 256),
        };
        while local_bytes(shape) > target.local_bytes {
            match shape {
                Self { rows: 2.., .. } => shape.rows -= 1,
                Self { width: 4.., .. } => shape.width /= 2,
                Self { group: 64.., .. } => shape.group /= 2,
                _ => break,
            }
        }
        shape
    }
}

/// Returns an error if the buffer was created for kernels to use it only in the other direction.
pub(crate) fn check_access(buffer: Arg<'_>, is_read: bool, is_written: bool) -> Result<()> {
    let flags = buffer.memory_flags()?;
    let reason = if is_read && flags.contains(MemFlags::WRITE_ONLY) {
        "an algorithm cannot read a buffer that kernels may only write"
    } else if is_written && flags.contains(MemFlags::READ_ONLY) {
        "an algorithm cannot write to a buffer that kernels may only read"
    } else {
        return Ok(());
    };
    Err(Error::invalid_input(reason))
}

/// Whether a call needs the total that its kernel leaves in the report.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Wait {
    ForResults,
    OnlyForFaults,
}

impl Algorithms {
    /// Runs a recipe that has no effects, and returns its outputs.
    pub(crate) fn run_to_new_buffers<V: Values>(
        &self,
        template: Template,
        recipe: Recipe<'_>,
    ) -> Result<V::Buffers> {
        let mut results = V::Buffers::allocate(self.queue(), recipe.len()?)?;
        // A new variable lets the recipe borrow the results, which do not live as long as its inputs.
        let mut recipe = recipe;
        recipe.outputs = recipe.add_written(V::KINDS, results.arguments());
        // SAFETY: the results have an element for each of the source's.
        unsafe { self.run(template, recipe, Wait::OnlyForFaults)? };
        Ok(results)
    }

    /// Launches `template` with the functions and the buffers of `recipe`.
    ///
    /// # Safety
    ///
    /// Each of the recipe's outputs has room for all its elements, and its effects stay inside their
    /// buffers and do not race.
    pub(crate) unsafe fn run(
        &self,
        template: Template,
        mut recipe: Recipe<'_>,
        wait: Wait,
    ) -> Result<Results> {
        let (queue, target, len) = (self.queue(), &self.shared.target, recipe.len()?);
        if recipe.captures.uses_double && !target.has_double {
            return Err(Error::unsupported(queue.device(), "`f64`", "cl_khr_fp64"));
        }
        for (at, buffer) in recipe.buffers.iter().enumerate() {
            let is_read = !buffer.is_written || recipe.inputs.contains(&at);
            check_access(buffer.argument, is_read, buffer.is_written)?;
        }
        let tuning = &target.tuning;
        let tiling = match template {
            Template::Reduce => tuning.reduce,
            Template::Scan => tuning.scan,
            Template::Filter => tuning.filter,
            Template::Histogram => tuning.histogram,
            Template::Map | Template::Sort => tuning.map,
        };
        let shape = Shape::of(&recipe, template, tiling, target);
        let (elements, tile) = (shape.rows * shape.width, shape.group * shape.rows * shape.width);
        let runs = target.runs(len, tile, tiling, elements * recipe.captures.searches)?;
        let variant = variant(&mut recipe, template, tiling, shape);
        let launches: &[(&str, usize)] = match (template, runs.count == 1 || tuning.looks_back) {
            (Template::Reduce, true) => &[("reduce", runs.count)],
            (Template::Reduce, false) => &[("reduce", runs.count), ("combine_runs", 1)],
            (Template::Scan | Template::Filter, true) => &[("scan", runs.count)],
            (Template::Scan | Template::Filter, false) => {
                &[("reduce_runs", runs.count - 1), ("scan", runs.count)]
            }
            (Template::Histogram, _) => &[("histogram", runs.count)],
            (Template::Map | Template::Sort, _) => &[("map", runs.count)],
        };
        let mailboxes = match template {
            Template::Map | Template::Histogram => 0,
            // After the totals come the CHOICES of `runs.cl`, which are 2 bytes each.
            Template::Filter if !tuning.looks_back => {
                runs.count + (len.div_ceil(tile) * shape.group).div_ceil(4)
            }
            _ => runs.count * target.size_of_struct(&recipe.members).div_ceil(4),
        };
        let numbers = &recipe.captures.numbers;
        let (numbers, more) = numbers.split_at(numbers.len().min(NUMBERS_AS_ARGUMENTS));
        let more = (!more.is_empty()).then(|| queue.upload(more)).transpose()?;

        self.with_report(|report| {
            let mut guard = lock(&self.shared.workspace);
            let workspace = &mut *guard;
            let kernels = workspace.programs.get(queue, target, variant)?;
            let (scratch, epoch) = workspace.scratch.mailboxes.reserve(queue, mailboxes, 1)?;
            let (len, run) = (len as u64, runs.len as u64);
            let mut arguments: Vec<Arg<'_>> = vec![
                (&len).into(),
                (&run).into(),
                (&epoch).into(),
                (&mut report.0).into(),
                scratch.into(),
            ];
            arguments.extend(recipe.buffers.iter().map(|it| it.argument));
            arguments.extend(numbers.iter().map(Arg::from).chain(more.as_ref().map(Arg::from)));
            for &(name, groups) in launches {
                // SAFETY: every input has `len` elements, and tables are read only inside their
                // lengths. The groups cover the runs, and the scratch memory has room for a total
                // from each. The caller vouches for what is written.
                unsafe { kernels.launch(queue, name, groups, &arguments)? };
            }
            drop(guard);
            match wait == Wait::ForResults || recipe.captures.checks_indices && !self.is_chain {
                true => report.read(queue),
                false => Ok(Results::default()),
            }
        })
    }
}

fn variant(recipe: &mut Recipe<'_>, template: Template, tiling: Tiling, shape: Shape) -> Variant {
    if recipe.members.is_empty() {
        // C has no empty structs.
        recipe.members.push(Kind::BOOL);
    }
    recipe.define(format_args!("ROWS {}", shape.rows));
    recipe.define(format_args!("WIDTH {}", shape.width));
    recipe.define(if recipe.captures.cost > INLINED_COST {
        "EVALUATION static"
    } else {
        "EVALUATION INLINE"
    });
    let (head, tail) = recipe.take_source();
    Variant { template, group: shape.group, tiling, head, tail }
}
