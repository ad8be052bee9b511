//! Keeps each kernel's program and builds for its context, and picks a build for each launch.

use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};

use cl_safe::{Context, Dynamic, Kernel, Queue, Result, Sampler};
use smallvec::SmallVec;

use super::binding::{self, Bound};
use super::plan::Plan;
use super::target::Target;
use super::{Definition, Launch, failure, refused};
use crate::trusted::ir::{Form, Op, Parameter, Program};
use crate::trusted::liveness::Liveness;
use crate::trusted::print::{self, Options, Passed, PrintedKernel};
use crate::trusted::proof::{self, Known, Proof};

/// After so many builds of one kernel, a launch takes one with more checks than it needs.
const MOST_BUILDS: usize = 4;
/// A launch with fewer work items and elements than this does not repay a build with fewer checks.
const SMALLEST_WORTH_A_BUILD: usize = 1 << 14;
/// So many earlier launches are remembered, each with the build that suits its numbers.
const RECENT_LAUNCHES: usize = 16;
const BUCKETS: usize = 61;

/// All that this crate keeps for one context.
pub(super) struct Kernels {
    /// This one does not keep `self` alive.
    pub(super) context: Context,
    pub(super) target: Target,
    /// Each list only grows, so a search needs no lock.
    buckets: [Link; BUCKETS],
    pub(super) samplers: [OnceLock<Sampler>; 16],
    #[cfg(feature = "cache")]
    cache: Mutex<Option<Arc<cl_safe::ProgramCache>>>,
}

#[derive(Default)]
struct Link(OnceLock<Box<(Recorded, Link)>>);

pub(super) struct Recorded {
    definition: Definition,
    pub(super) program: Arc<Program>,
    is_index: Vec<bool>,
    /// What the program does with no check left out.
    usage: Liveness,
    layouts: Vec<[usize; 2]>,
    /// The numbers that a proof depends on.
    decisive: Vec<usize>,
    /// The parameter of each storage.
    pub(super) parameters: Vec<usize>,
    largest_group: usize,
    pub(super) builds: Mutex<Builds>,
}

#[derive(Default)]
pub(super) struct Builds {
    pub(super) all: Vec<Build>,
    /// The key of each, its plan and its build.
    recent: Vec<(Vec<u64>, Plan, usize)>,
}

pub(super) struct Build {
    proof: Proof,
    options: Options,
    pub(super) kernel: Kernel<Dynamic>,
    pub(super) parameters: Vec<Passed>,
    largest_group: usize,
}

/// One kernel in one context.
pub(super) struct Runner<'a>(pub(super) &'a Kernels, pub(super) &'a Recorded);

fn kernels(context: &Context) -> Result<&Kernels> {
    context.attachment(|context| {
        Ok(Kernels {
            target: Target::of(&context)?,
            context,
            buckets: std::array::from_fn(|_| Link::default()),
            samplers: Default::default(),
            #[cfg(feature = "cache")]
            cache: Mutex::default(),
        })
    })
}

/// Has every later build of a kernel in `context` go through `cache`, so that the next run of the
/// program builds nothing.
///
/// # Errors
///
/// Returns the driver's error if it does not answer questions about the context's devices.
#[cfg(feature = "cache")]
pub fn use_cache(context: &Context, cache: impl Into<Arc<cl_safe::ProgramCache>>) -> Result<()> {
    *lock(&kernels(context)?.cache) = Some(cache.into());
    Ok(())
}

/// No code of a user's runs under these locks, so a panic leaves nothing half done.
pub(super) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

#[inline]
pub(super) fn of(queue: &Queue, definition: Definition) -> Result<Runner<'_>> {
    let (kernels, address) = (kernels(queue.context())?, definition.record as usize);
    let mut link = &kernels.buckets[address / 16 % BUCKETS];
    loop {
        match link.0.get().map(|node| &**node) {
            Some((known, _)) if known.definition.record as usize == address => {
                return Ok(Runner(kernels, known));
            }
            Some((_, next)) => link = next,
            // Another thread may take this place first, and the search then goes on.
            None => {
                _ = link.0.set(Box::new((Recorded::new(kernels, definition)?, Link::default())))
            }
        }
    }
}

impl Recorded {
    #[cold]
    fn new(kernels: &Kernels, definition: Definition) -> Result<Self> {
        let program = crate::lang::record_kernel(definition.record)
            .map_err(|error| refused(definition.name, error))?;
        if program.form == Form::Function {
            return Err(refused(definition.name, "it is not a kernel"));
        }
        let is_index = proof::find_indices(&program);
        let usage = Liveness::of(&program, &proof::prove(&program, &is_index, None));
        let indices = program.instructions.iter().zip(&is_index).filter(|(_, is_index)| **is_index);
        let numbers = indices.filter_map(|(step, _)| {
            if let Op::Number(index @ 3..) = step.op { Some(index) } else { None }
        });
        let mut parameters = vec![0; program.storages.len()];
        for (at, parameter) in program.parameters.iter().enumerate() {
            if let Parameter::Storage(storage, _) = parameter {
                parameters[*storage] = at;
            }
        }
        Ok(Self {
            largest_group: kernels.target.check(
                &kernels.context,
                definition.name,
                &program,
                &usage,
            )?,
            decisive: (0..3).chain(numbers).collect(),
            layouts: program
                .storages
                .iter()
                .map(|storage| [storage.ty.size(), storage.ty.align()])
                .collect(),
            builds: Mutex::default(),
            program: Arc::new(program),
            definition,
            is_index,
            usage,
            parameters,
        })
    }
}

impl Runner<'_> {
    #[inline]
    pub(super) fn bind(&self, launch: &Launch<'_>, bound: &mut Bound) -> Result<()> {
        binding::bind(&self.1.program, &self.1.usage, &self.1.layouts, launch, bound)
    }

    fn prove(&self, bound: &Bound) -> Proof {
        let may_report_late = !bound.has_empty && !self.0.target.options.compiler.is_cpu;
        let known =
            Known { numbers: &bound.numbers, is_aligned: bound.is_aligned, may_report_late };
        proof::prove(&self.1.program, &self.1.is_index, Some(&known))
    }

    pub(super) fn source(&self, launch: &Launch<'_>) -> Result<String> {
        let mut bound = Bound::default();
        self.bind(launch, &mut bound)?;
        let options = self.plan(launch, &bound, self.1.largest_group)?.options;
        Ok(print::kernel(launch.definition.name, &self.1.program, &self.prove(&bound), options)
            .source)
    }

    /// Returns a plan, and the index of a build that relies on nothing which is untrue of this launch.
    #[inline]
    pub(super) fn choose(
        &self,
        builds: &mut Builds,
        launch: &Launch<'_>,
        bound: &Bound,
    ) -> Result<(Plan, usize)> {
        let mut key = SmallVec::<[u64; 24]>::new();
        self.1.decisive.iter().for_each(|index| key.push(bound.numbers[*index]));
        key.push(u64::from(bound.is_aligned) | u64::from(bound.has_empty) << 1);
        if let Some(shape) = &launch.work_group {
            key.extend(shape.iter().chain([&0]).map(|extent| *extent as u64));
        }
        if let Some(&(_, plan, index)) = builds.recent.iter().rfind(|known| *known.0 == *key) {
            return Ok((plan, index));
        }
        let mut largest_group = self.1.largest_group;
        loop {
            let plan = self.plan(launch, bound, largest_group)?;
            let index = self.choose_anew(&mut builds.all, bound, plan.options)?;
            largest_group = builds.all[index].largest_group;
            if plan.group.iter().product::<usize>() <= largest_group {
                builds.recent.drain(..builds.recent.len().saturating_sub(RECENT_LAUNCHES));
                builds.recent.push((key.to_vec(), plan, index));
                return Ok((plan, index));
            }
        }
    }

    #[cold]
    fn choose_anew(
        &self,
        builds: &mut Vec<Build>,
        bound: &Bound,
        mut options: Options,
    ) -> Result<usize> {
        let mut proof = self.prove(bound);
        let suits = |build: &Build| {
            proof.implies(&build.proof)
                && build.options.is_split >= options.is_split
                && build.options.is_even <= options.is_even
        };
        let rank = |build: &Build| {
            (!build.options.is_split, build.proof.strength(), build.options.is_even)
        };
        let best = builds
            .iter()
            .enumerate()
            .filter(|(_, build)| suits(build))
            .max_by_key(|(_, build)| rank(build));
        let items =
            bound.numbers[..3].iter().fold(1, |items: u64, size| items.saturating_mul(*size));
        let is_small = items.max(bound.longest as u64) < SMALLEST_WORTH_A_BUILD as u64;
        let is_full = builds.len() >= MOST_BUILDS;
        if let Some((index, _)) = best.filter(|(_, build)| {
            is_small || is_full || build.proof == proof && build.options == options
        }) {
            return Ok(index);
        }
        options.is_even &= !is_small && !is_full;
        if is_full || is_small {
            // Each such build suits all the launches so far, so few are ever needed.
            builds.iter().for_each(|build| proof.intersect(&build.proof));
        }
        builds.push(self.build(proof, options)?);
        Ok(builds.len() - 1)
    }

    fn build(&self, proof: Proof, options: Options) -> Result<Build> {
        let (Kernels { context, target, .. }, name, program) =
            (self.0, self.1.definition.name, self.1.program.clone());
        let PrintedKernel { name: function, source, parameters, is_reporting } =
            print::kernel(name, &program, &proof, options);
        let build = || context.build_with(&source, target.build_options.as_str());
        #[cfg(feature = "cache")]
        let build = || {
            let cache = lock(&self.0.cache).clone();
            cache.map_or_else(build, |cache| {
                cache.build(context, &source, target.build_options.as_str())
            })
        };
        let kernel: Kernel<Dynamic> = match is_reporting {
            true => build()?.reporting_kernel(&function, move |record| {
                failure::of_record(name, &program, record)
            })?,
            false => build()?.kernel(&function)?,
        };
        let mut largest_group = self.1.largest_group;
        // NVIDIA's driver answers 256, and llvmpipe 32, for kernels that they run in larger groups.
        for device in context
            .devices()
            .iter()
            .filter(|_| !options.compiler.is_nvidia && !options.compiler.is_llvmpipe)
        {
            largest_group = largest_group.min(kernel.work_group_info(device)?.work_group_size()?);
        }
        Ok(Build { proof, options, kernel, parameters, largest_group })
    }
}
