//! Fits a recipe to the device, and launches its template.

use cl_kernel::__embed::Function;
use cl_safe::values::MemFlags;
use cl_safe::{Arg, Buffer, Error, Queue, Result};

use super::interface::NUMBERS_AS_ARGUMENTS;
use super::layout::{Layout, Sizes};
use super::programs::{Kernels, Template, Variant};
use super::recipe::Recipe;
use super::scratch::Scratch;
use super::target::Target;
use super::{Algorithms, Workspace, lock};
use crate::expression::column::{Column, Field};
use crate::expression::values::{Columns, Values};

/// An expression that costs more stays a function.
const INLINED_COST: usize = 256;

fn variant(recipe: &mut Recipe<'_>, template: Template, target: &Target) -> Variant {
    let size_of = |fields: &[Field]| {
        target.size_of_struct(&Vec::from_iter(fields.iter().map(|field| field.scalar)))
    };
    let fields = recipe.inputs.iter().chain(&recipe.outputs);
    let cost = recipe.functions.sum(Function::cost);
    let sizes = Sizes::Tiled {
        inputs: size_of(&recipe.inputs),
        value: target.size_of_struct(&recipe.members),
        outputs: size_of(&recipe.outputs),
        widest: fields.map(|field| field.stride * field.scalar.size()).max().unwrap_or(4),
        cost,
    };
    recipe.define(if cost > INLINED_COST { "EVALUATION static" } else { "EVALUATION INLINE" });
    let (head, interface) = recipe.take_interface();
    Variant {
        template,
        sizes,
        head,
        interface: Some(interface),
        functions: recipe.functions.clone(),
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

/// A call's built program, and the arguments that all its kernels take.
pub(crate) struct Launcher<'l, 'a> {
    pub(crate) recipe: &'l mut Recipe<'a>,
    pub(crate) len: usize,
    pub(crate) layout: Layout,
    queue: &'l Queue,
    target: &'l Target,
    kernels: &'l mut Kernels,
    scratch: &'l mut Scratch,
    /// With an epoch, the kernels get the mailboxes as their scratch memory.
    epoch: Option<u32>,
    report: &'l mut Buffer<u64>,
    call: u32,
    more_numbers: Option<Buffer<u64>>,
}

impl Launcher<'_, '_> {
    /// Launches the kernels of a `template` that goes through the elements in tiles. See `tile.cl`.
    ///
    /// # Safety
    ///
    /// Each of the recipe's outputs has room for all its elements, and its effects stay inside their
    /// buffers and do not race.
    pub(crate) unsafe fn launch_tiles(&mut self, template: Template) -> Result<()> {
        let Self { len, layout, target, .. } = *self;
        let loops = layout.elements() * self.recipe.functions.sum(Function::loops);
        let runs = target.runs(len, layout.tile(), layout.tiling, loops);
        let launches: &[(&str, usize)] = match (template, runs.count == 1 || layout.looks_back) {
            (Template::Reduce, true) => &[("reduce", runs.count)],
            (Template::Reduce, false) => &[("reduce", runs.count), ("combine_runs", 1)],
            (Template::Scan | Template::Filter, true) => &[("scan", runs.count)],
            (Template::Scan | Template::Filter, false) => {
                &[("reduce_runs", runs.count - 1), ("scan", runs.count)]
            }
            (Template::Histogram, _) => &[("histogram", runs.count)],
            _ => &[("map", runs.count)],
        };
        let value = target.size_of_struct(&self.recipe.members);
        match template {
            Template::Map => {}
            _ if layout.looks_back => {
                let mailboxes = &mut self.scratch.mailboxes;
                self.epoch =
                    Some(mailboxes.reserve(self.queue, runs.count * value.div_ceil(4), 1)?.1);
            }
            Template::Histogram => {}
            // After the totals come the CHOICES of `runs.cl`, which are 2 bytes each.
            Template::Filter => {
                self.reserve(8 * runs.count + 2 * len.div_ceil(layout.tile()) * layout.group)?
            }
            _ => self.reserve(runs.count * value)?,
        }
        // SAFETY: every input has `len` elements, and tables are read only inside their lengths.
        // The groups cover the runs, and the scratch memory has room for a total from each. The
        // caller vouches for what is written.
        launches
            .iter()
            .try_for_each(|&(name, groups)| unsafe { self.launch(name, groups, runs.len) })
    }

    /// Gives the kernels at least this much scratch memory.
    pub(crate) fn reserve(&mut self, bytes: usize) -> Result<()> {
        self.scratch.totals.reserve(self.queue, bytes).map(drop)
    }

    /// Launches `groups` work-groups of the kernel `name`, if there are any.
    ///
    /// # Safety
    ///
    /// With this `run`, the recipe's buffers and the reserved scratch memory, the kernel stays inside
    /// those and does not race.
    pub(crate) unsafe fn launch(&mut self, name: &str, groups: usize, run: usize) -> Result<()> {
        if groups == 0 {
            return Ok(());
        }
        let scratch = match self.epoch {
            Some(_) => self.scratch.mailboxes.reserve(self.queue, 0, 0)?.0,
            None => self.scratch.totals.reserve(self.queue, 8)?,
        };
        let (len, run, epoch) = (self.len as u64, run as u64, self.epoch.unwrap_or(0));
        let numbers = self.recipe.numbers.iter().take(NUMBERS_AS_ARGUMENTS);
        let mut arguments: Vec<Arg<'_>> =
            Vec::with_capacity(7 + self.recipe.buffers.len() + numbers.len());
        arguments.extend([Arg::from(&len), (&run).into(), (&epoch).into(), (&self.call).into()]);
        arguments.extend([Arg::from(&mut *self.report), scratch.into()]);
        arguments.extend(self.recipe.buffers.iter().map(|buffer| buffer.argument));
        arguments.extend(numbers.map(Arg::from).chain(self.more_numbers.as_ref().map(Arg::from)));
        // SAFETY: these are the arguments of `KERNEL_PARAMETERS`, for which the caller vouches that the
        // kernel stays inside its buffers and does not race.
        unsafe { self.kernels.launch(self.queue, name, groups, &arguments) }
    }
}

impl Algorithms {
    /// Runs a recipe that has no effects, and returns its outputs.
    pub(crate) fn run_to_new_buffers<V: Values>(
        &self,
        template: Template,
        recipe: Recipe<'_>,
    ) -> Result<V::Buffers> {
        let mut results = V::Buffers::allocate(self.queue(), recipe.len()?)?;
        self.run_into(template, recipe, &results.columns_mut())?;
        Ok(results)
    }

    /// Runs a recipe that has no effects, and writes its outputs to `columns`.
    pub(crate) fn run_into<'a>(
        &self,
        template: Template,
        mut recipe: Recipe<'a>,
        columns: &[Column<'a>],
    ) -> Result<()> {
        recipe.set_outputs(columns)?;
        // SAFETY: `set_outputs` has checked that the columns have an element for each of the source's.
        unsafe { self.run(template, recipe, Wait::OnlyForFaults).map(drop) }
    }

    /// Builds a `template` that goes through the elements in tiles, and launches it.
    ///
    /// # Safety
    ///
    /// Each of the recipe's outputs has room for all its elements, and its effects stay inside their
    /// buffers and do not race.
    pub(crate) unsafe fn run(
        &self,
        template: Template,
        recipe: Recipe<'_>,
        wait: Wait,
    ) -> Result<Vec<u64>> {
        // SAFETY: the caller vouches for the outputs and the effects.
        self.launch_with(template, recipe, wait, |launcher| unsafe {
            launcher.launch_tiles(template)
        })
    }

    /// Builds `template` with the functions of `recipe`, and lets `launch` run its kernels. Returns
    /// the bits of their total if it is to `wait` for that.
    pub(crate) fn launch_with<'a>(
        &self,
        template: Template,
        mut recipe: Recipe<'a>,
        wait: Wait,
        launch: impl FnOnce(&mut Launcher<'_, 'a>) -> Result<()>,
    ) -> Result<Vec<u64>> {
        let (queue, target, len) = (self.queue(), &self.shared.target, recipe.len()?);
        if recipe.uses_double && !target.has_double {
            return Err(Error::unsupported(queue.device(), "`f64`", "cl_khr_fp64"));
        }
        for buffer in &recipe.buffers {
            check_access(buffer.argument, buffer.is_read, buffer.is_written)?;
        }
        let variant = variant(&mut recipe, template, target);
        let more = recipe.numbers.get(NUMBERS_AS_ARGUMENTS..).filter(|more| !more.is_empty());
        let more_numbers = more.map(|more| queue.upload(more)).transpose()?;
        // The work is divided so that llvmpipe ends none of the templates' own loops, except for long segments.
        let has_loops = || {
            let functions = &recipe.functions;
            template == Template::Segments
                || functions.sum(Function::loops) + functions.foreign.len() > 0
        };
        let can_fail = recipe.can_fail || target.compiler.is_llvmpipe && has_loops();

        self.with_report(|report| {
            let mut workspace = lock(&self.shared.workspace);
            let Workspace { programs, scratch } = &mut *workspace;
            let kernels = programs.get(queue, target, variant)?;
            let call = if kernels.has_checks { report.register(&recipe.functions) } else { 0 };
            let can_fail = can_fail || kernels.has_checks;
            let (layout, words, recipe) = (kernels.layout, &mut report.words, &mut recipe);
            launch(&mut Launcher {
                recipe,
                len,
                layout,
                queue,
                target,
                kernels,
                scratch,
                epoch: None,
                report: words,
                call,
                more_numbers,
            })?;
            drop(workspace);
            match wait {
                Wait::ForResults => report.read(queue, recipe.members.len()),
                Wait::OnlyForFaults if can_fail && !self.is_chain => report.read(queue, 0),
                Wait::OnlyForFaults => Ok(Vec::new()),
            }
        })
    }
}
