//! Checks a launch and gives it to its queue. Nothing here depends on the signature's type.

use std::ffi::c_void;
use std::sync::Arc;

use smallvec::SmallVec;

use super::argument::{Arg, Value, describe};
use super::argument_type::ArgumentType;
use super::declared::{Demands, Types};
use super::held::DeferredKernel;
use super::limits::Limits;
use super::stray_writes::Snapshot;
use super::substitute::Substitutes;
use super::work_size::NdRange;
use super::{Bindings, UntypedKernel};
use crate::discovery::device::Device;
use crate::foundation::error::{Error, Result};
use crate::foundation::handle::SendPtr;
use crate::objects::event::Event;
use crate::objects::memory::BufferHandle;
use crate::objects::program::Declaration;
use crate::objects::queue::{Queue, Work, wanted_event};
use crate::ordering::{Access, Explanation, KernelTurns, Label, Mode, Request};

/// A kernel object, and all that its launches are checked against.
pub(crate) struct Launcher {
    pub(super) kernel: UntypedKernel,
    /// The parameters that a launch has arguments for.
    pub(super) declaration: Declaration,
    /// The signatures that have passed the check, with the one in use first. A check takes as long
    /// as ten launches, and a dynamic kernel can get several signatures in turn.
    checked: Vec<(Vec<&'static ArgumentType>, Vec<Demands>)>,
    /// What the kernel demands of each argument of the signature in use.
    pub(super) demands: Vec<Demands>,
    pub(super) limits: Limits,
    /// What [`Kernel::reach_svm`](super::Kernel::reach_svm) was given last.
    pub(super) reached_svm: Option<Arc<[SendPtr<*mut c_void>]>>,
    /// A second kernel object, which is created for the first launch that is held.
    pub(super) deferred: DeferredKernel,
    /// Set for a [reporting kernel](crate::Program::reporting_kernel).
    pub(super) explanation: Option<Explanation>,
    turns: Option<Arc<KernelTurns>>,
}

impl Launcher {
    pub(super) fn new(kernel: UntypedKernel, explanation: Option<Explanation>) -> Result<Self> {
        let mut declaration = kernel.declaration()?;
        if explanation.is_some() {
            kernel.remove_record_parameters(&mut declaration)?;
        }
        let takes_turns = kernel.context().quirks().kernel_variants_clash;
        Ok(Self {
            limits: Limits::of(&kernel)?,
            turns: takes_turns.then(|| KernelTurns::of(&kernel.name)),
            checked: Vec::new(),
            demands: Vec::from_iter(
                declaration.parameters.iter().flatten().map(Demands::of_any_signature),
            ),
            reached_svm: None,
            deferred: DeferredKernel::default(),
            declaration,
            explanation,
            kernel,
        })
    }

    #[inline]
    pub(crate) fn is_reporting(&self) -> bool {
        self.explanation.is_some()
    }

    /// Checks a signature against the declaration, unless the same one passed the last check.
    pub(super) fn check_signature(
        &mut self,
        given: impl ExactSizeIterator<Item = &'static ArgumentType> + Clone,
    ) -> Result<()> {
        let is_same = |checked: &Vec<&ArgumentType>| {
            checked.len() == given.len()
                && checked.iter().zip(given.clone()).all(|(a, b)| a.is_same(b))
        };
                let at = match self.checked.iter().position(|(checked, _)| is_same(checked)) {
            Some(0) => return Ok(()),
            Some(at) => at,
            None => {
                let given: Vec<_> = given.collect();
                let demands = self.kernel.check_signature(&self.declaration, &given, Types::Probed)?;
                self.checked.push((given, demands));
                self.checked.len() - 1
            }
        };
        self.checked.swap(0, at);
        self.demands.clone_from(&self.checked[0].1);
Ok(())
    }

    /// Checks what can be checked without the driver, and fills in a required work-group size.
    /// Returns whether an argument needs a [substitute](super::substitute).
    #[inline(always)]
    pub(crate) fn check_launch(
        &mut self,
        queue: &Queue,
        range: &mut NdRange,
        arguments: &[Arg<'_>],
        is_dynamic: bool,
    ) -> Result<bool> {
        if is_dynamic {
            self.check_signature(arguments.iter().map(|argument| argument.parameter))?;
        }
        let (kernel, context) = (&self.kernel, queue.context());
        context.check_same(kernel.context(), || format!("the kernel `{}`", kernel.name))?;
        range.check(queue.device(), context.quirks())?;
        let (mut local_bytes, mut needs_substitute) = (0usize, false);
        for (index, argument) in (0..).zip(arguments) {
            let Some(access) = argument.access() else {
                local_bytes = local_bytes.saturating_add(argument.local_bytes());
                continue;
            };
            context.check_same(&access.tracker.context, || describe(kernel, index))?;
            let demands = self.demands_of(index as usize);
            match argument.value() {
                Value::Range { handle: BufferHandle::Object(_), .. } => {
                    needs_substitute |= argument.needs_substitute(demands, queue.device())?;
                }
                Value::Range { handle: BufferHandle::Pointer(pointer), start, .. } => {
                    check_alignment(kernel, index, pointer.at(start), demands.alignment)?;
                }
                _ if argument.writes_buffer_image()
                    && context.quirks().cannot_write_buffer_images =>
                {
                    let feature = "writes to an `image1d_buffer_t` in a kernel";
                    return Err(Error::unsupported(queue.device(), feature, "PoCL 7 or later"));
                }
                _ => {}
            }
        }
        if local_bytes > 0 || !self.limits.are_slack {
            self.limits.apply(kernel, queue.device(), range, local_bytes)?;
        }
        Ok(needs_substitute)
    }

    /// Checks a launch and queues it. Returns its event if the caller `wants_event`.
    ///
    /// # Safety
    ///
    /// As for [`Kernel::launch`](super::Kernel::launch). Unless the signature `is_dynamic`, it is
    /// the one that has been checked.
    #[inline(always)]
    pub(super) unsafe fn launch(
        &mut self,
        queue: &Queue,
        mut range: NdRange,
        arguments: &[Arg<'_>],
        is_dynamic: bool,
        wants_event: bool,
    ) -> Result<Option<Event>> {
        let needs_substitute = self.check_launch(queue, &mut range, arguments, is_dynamic)?;
        let is_plain = !(needs_substitute
            || wants_event
            || self.is_reporting()
            || queue.context().checks_launches());
        if is_plain && let Some(command) = queue.direct_command(self.accesses(arguments)) {
            let bindings = Bindings { reached_svm: self.reached_svm.as_deref(), record: None };
            // SAFETY: the launch has passed the checks, `&mut self` keeps other threads away, and the
            // caller vouches for what the kernel does.
            unsafe {
                self.kernel.enqueue(command, &range, arguments.iter().map(Arg::value), bindings)
            }
            .map_err(|error| self.explain(queue.device(), &range, error))?;
            if queue.scheduler().note_direct(Label::Launch(&self.kernel.name)) {
                queue.adopt_commands(&Vec::from_iter(self.accesses(arguments)))?;
            }
            return Ok(None);
        }
        // SAFETY: the launch has passed the checks, `&mut self` keeps other threads away, and the
        // caller vouches for what the kernel does.
        unsafe {
            match (needs_substitute || queue.context().checks_launches()) && !range.is_empty() {
                true => self.submit_with_substitutes(queue, &range, arguments, wants_event),
                false => self.submit(queue, &range, arguments, wants_event),
            }
        }
    }

    /// # Safety
    ///
    /// As for [`launch`](Self::launch). The launch has been checked and needs no substitute, and no
    /// other thread uses `self`.
    unsafe fn submit(
        &self,
        queue: &Queue,
        range: &NdRange,
        arguments: &[Arg<'_>],
        wants_event: bool,
    ) -> Result<Option<Event>> {
        let accesses: SmallVec<[_; 8]> = self.accesses(arguments).collect();
        let record = self
            .explanation
            .as_ref()
            .map(|explanation| queue.scheduler().records.slot(explanation));
        let request = queue.request(Label::Launch(&self.kernel.name), &accesses);
        let request = Request {
            wants_event: wants_event || request.wants_event,
            record: record.as_ref(),
            turn: self.turns.as_ref().map(|turns| (turns, range.variant())),
            ..request
        };
        let bindings =
            Bindings { reached_svm: self.reached_svm.as_deref(), record: record.as_deref() };
        if queue.scheduler().must_hold(&request)? {
            // SAFETY: the launch has been checked, and the caller vouches for what the kernel does.
            let held = unsafe { self.prepare_held(queue, range, arguments, record.clone())? };
            return queue.submit(&request, Work::Held(held));
        }
        // SAFETY: the launch has been checked, and the caller keeps other threads away and vouches
        // for what the kernel does.
        let mut enqueue = |command| unsafe {
            let values = arguments.iter().map(Arg::value);
            let queued = self.kernel.enqueue(command, range, values, bindings);
            queued.map_err(|error| self.explain(queue.device(), range, error))
        };
        queue.submit(&request, Work::Now(&mut enqueue))
    }

    /// # Safety
    ///
    /// As for [`launch`](Self::launch). The launch has been checked and is not empty, and no other
    /// thread uses `self`.
    #[cold]
    unsafe fn submit_with_substitutes(
        &self,
        queue: &Queue,
        range: &NdRange,
        arguments: &[Arg<'_>],
        wants_event: bool,
    ) -> Result<Option<Event>> {
        let is_checked = queue.context().checks_launches();
        let copying = if is_checked { queue.unobserved() } else { queue.clone() };
        let demands = (0..arguments.len()).map(|index| self.demands_of(index));
        let substitutes = Substitutes::new(
            &copying,
            &self.kernel.name,
            arguments.iter().copied().zip(demands),
            is_checked,
        )?;
        let (given, queue) = (&substitutes.arguments(), &substitutes.after_copies(queue)?);
        let is_last = !is_checked && !substitutes.has_written_copies();
        let before = is_checked.then(|| Snapshot::take(&copying, arguments, &substitutes));
        // SAFETY: the launch has been checked, no other thread uses `self`, and each substitute has
        // the bytes of its argument, so the kernel reaches no more than the caller has vouched for.
        let launch = unsafe { self.submit(queue, range, given, wants_event || !is_last)? };
        if is_last {
            return Ok(launch);
        }
        let launch = wanted_event(launch)?;
        let all = substitutes.copy_back(launch.clone())?;
        let Some(before) = before else { return Ok(Some(all)) };
        // Code that launches the raw handle expects the arguments that it knows.
        // SAFETY: the arguments have been checked, and the caller keeps other threads away.
        unsafe { self.set_arguments(arguments)? };
        let stray = before.first_change(&all);
        match stray.map_err(|error| error.about(format_args!("`{}`", self.kernel.name)))? {
            Some(stray) => Err(stray.into_error(self, arguments)),
            None => Ok(Some(if all.handle().is_undecided() { all } else { launch })),
        }
    }

    /// The memory that a launch uses. A shared borrow counts as a write if the kernel may write to it.
    #[inline(always)]
    pub(crate) fn accesses<'a>(&self, arguments: &[Arg<'a>]) -> impl Iterator<Item = Access<'a>> {
        arguments.iter().enumerate().filter_map(|(index, argument)| {
            let least =
                if self.demands_of(index).may_write { Mode::SharedWrite } else { Mode::Read };
            argument.access().map(|access| Access { mode: access.mode.max(least), ..access })
        })
    }

    #[inline(always)]
    fn demands_of(&self, index: usize) -> Demands {
        self.demands.get(index).copied().unwrap_or_default()
    }

    /// # Safety
    ///
    /// The arguments have been checked, and no other thread uses the kernel.
    pub(crate) unsafe fn set_arguments(&self, arguments: &[Arg<'_>]) -> Result<()> {
        // SAFETY: checked arguments are passed as the kernel takes them, and are of its context.
        unsafe { self.kernel.set_values(arguments.iter().map(Arg::value)).map(drop) }
    }

    /// Says which launch a driver has refused, and which rule it broke.
    #[cold]
    pub(crate) fn explain(&self, device: &Device, range: &NdRange, error: Error) -> Error {
        self.limits.explain(&self.kernel, device, range, error)
    }

    #[cfg(feature = "beta")]
    pub(crate) fn as_raw(&self) -> cl_raw::cl_kernel {
        self.kernel.as_raw()
    }
}

/// A slice of SVM or USM goes to the kernel as it is, and a CPU crashes on a misaligned vector.
fn check_alignment(
    kernel: &UntypedKernel,
    index: u32,
    start: *mut c_void,
    alignment: usize,
) -> Result<()> {
    if start.addr().is_multiple_of(alignment.max(1)) {
        return Ok(());
    }
    Err(Error::invalid_input(format!(
        "{} points to elements that are aligned to {alignment} bytes, and the slice does not start at a multiple of that",
        describe(kernel, index)
    )))
}
