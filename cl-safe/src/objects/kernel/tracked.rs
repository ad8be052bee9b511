//! Launches that cannot take the fast path.

use cl_raw::values::CommandType;

use super::argument::Value;
use super::stand_in::StandIns;
use super::stray_writes::{Snapshot, StrayWrite};
use super::{Arg, Kernel, Signature, UntypedKernel, WorkSize};
use crate::foundation::error::{Error, ErrorKind, Result};
use crate::objects::event::Event;
use crate::objects::queue::Queue;
use crate::ordering::{Access, Command, Label};

/// [`Queue::run_now`] or [`Queue::start_now`].
type Submit<R> =
    fn(&Queue, Label<'_>, &[Access<'_>], &mut dyn FnMut(Command) -> Result<()>) -> Result<R>;

impl<S: Signature> Kernel<S> {
    /// # Safety
    ///
    /// As for [`launch`](Self::launch), which has been checked.
    pub(super) unsafe fn run_tracked<const N: usize>(
        &mut self,
        queue: &Queue,
        range: WorkSize<N>,
        arguments: &[Arg<'_>],
    ) -> Result<()> {
        // SAFETY: the caller's promise is the same.
        unsafe { self.give(queue, range, arguments, Queue::run_now, drop) }
    }

    /// # Safety
    ///
    /// As for [`launch`](Self::launch), which has been checked.
    pub(super) unsafe fn start_tracked<const N: usize>(
        &mut self,
        queue: &Queue,
        range: WorkSize<N>,
        arguments: &[Arg<'_>],
    ) -> Result<Event> {
        // SAFETY: the caller's promise is the same.
        unsafe { self.give(queue, range, arguments, Queue::start_now, |event| event) }
    }

    /// Queues a launch through `submit`. If the launch needs an event anyway, this passes that
    /// event to `from_event` instead.
    ///
    /// # Safety
    ///
    /// As for [`launch`](Self::launch), which has been checked.
    unsafe fn give<const N: usize, R>(
        &mut self,
        queue: &Queue,
        range: WorkSize<N>,
        arguments: &[Arg<'_>],
        submit: Submit<R>,
        from_event: fn(Event) -> R,
    ) -> Result<R> {
        self.check_contexts(arguments)?;
        let is_checked = queue.context().checks_launches();
        // SAFETY: the caller's promise is the same, the contexts have been checked, and each
        // stand-in has the bytes of its argument.
        unsafe {
            if range.is_empty() || !is_checked && !arguments.iter().any(Arg::needs_stand_in) {
                return self.give_as_they_are(queue, range, arguments, submit, from_event);
            }
            let copying = if is_checked { queue.unobserved() } else { queue.clone() };
            let stand_ins = StandIns::new(&copying, arguments, is_checked)?;
            let (given, queue) = (&stand_ins.arguments(), &stand_ins.after_copies(queue)?);
            if !is_checked && !stand_ins.has_written_copies() {
                return self.give_as_they_are(queue, range, given, submit, from_event);
            }
            let before = is_checked.then(|| Snapshot::take(&copying, arguments, &stand_ins));
            let launch = self.give_as_they_are(queue, range, given, Queue::start_now, |it| it)?;
            let all = stand_ins.copy_back(launch.clone())?;
            let Some(before) = before else { return Ok(from_event(all)) };
            // Code that launches the raw handle expects the arguments that it knows.
            self.set_values(arguments.iter().map(Arg::value))?;
            let stray = before.first_change(&all);
            match stray.map_err(|error| error.about(format_args!("`{}`", self.name)))? {
                Some(stray) => Err(self.stray_write(stray, arguments)),
                None if all.handle().is_undecided() => Ok(from_event(all)),
                None => Ok(from_event(launch)),
            }
        }
    }

    /// # Safety
    ///
    /// As for [`give`](Self::give). The memory is of the kernel's context, and needs no stand-in.
    unsafe fn give_as_they_are<const N: usize, R>(
        &mut self,
        queue: &Queue,
        range: WorkSize<N>,
        arguments: &[Arg<'_>],
        submit: Submit<R>,
        from_event: fn(Event) -> R,
    ) -> Result<R> {
        let accesses = accesses(arguments);
        if queue.must_hold(self.label(), &accesses)? {
            // SAFETY: the caller's promise is the same.
            let enqueue = unsafe { self.prepare_held(queue, range, arguments)? };
            return queue.hold(self.label(), &accesses, enqueue).map(from_event);
        }
        // SAFETY: the caller's promise is the same, and `&mut self` keeps other threads away.
        let mut enqueue = |command| unsafe {
            let values = arguments.iter().map(Arg::value);
            let queued = self.enqueue_with(command, &range, values, self.reached_svm.as_deref());
            queued.map_err(|error| self.explain(queue.device(), &range, error))
        };
        submit(queue, self.label(), &accesses, &mut enqueue)
    }

    fn stray_write(&self, stray: StrayWrite, arguments: &[Arg<'_>]) -> Error {
        let given = arguments[stray.argument];
        let each = given.parameter.element_size.max(1);
        Error::from(ErrorKind::StrayWrite {
            kernel: self.name.to_string(),
            index: stray.argument as u32,
            argument: self.declaration.name_of(stray.argument).to_owned(),
            element: stray.offset.div_euclid(each as isize),
            len: given.site().map_or(0, |site| site.place.bytes() / each),
        })
    }
}

impl UntypedKernel {
    fn label(&self) -> Label<'_> {
        Label(&self.name, CommandType::NDRANGE_KERNEL)
    }

    /// # Safety
    ///
    /// As for [`Value::set`], for each argument.
    pub(super) unsafe fn set_values<'a>(
        &self,
        values: impl Iterator<Item = Value<'a>>,
    ) -> Result<()> {
        // SAFETY: the caller's promise is the same.
        (0..).zip(values).try_for_each(|(index, value)| unsafe { value.set(self, index) })
    }
}

fn accesses<'a>(arguments: &[Arg<'a>]) -> Vec<Access<'a>> {
    arguments.iter().filter_map(Arg::access).collect()
}
