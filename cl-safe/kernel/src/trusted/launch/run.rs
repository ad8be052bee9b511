//! Queues each part of a launch with the arguments that its build takes.

use cl_safe::values::AddressingMode as Mode;
use cl_safe::{Arg, Event, Queue, Result, Sampler, SamplerOptions, WorkSize};
use smallvec::SmallVec;

use super::Launch;
use super::arguments::Argument;
use super::binding::Bound;
use super::builds::{Build, Runner, lock};
use crate::trusted::ir::{Form, sampler_modes};
use crate::trusted::print::Passed;

impl Runner<'_> {
    fn sampler(&self, flags: u8) -> Result<&Sampler> {
        let (is_normalized, addressing, is_linear) = sampler_modes(flags).unwrap_or_default();
        let modes = [Mode::CLAMP_TO_EDGE, Mode::CLAMP, Mode::REPEAT, Mode::MIRRORED_REPEAT];
        let mut options = SamplerOptions::new().addressing(modes[addressing]);
        options = if is_normalized { options.normalized() } else { options };
        options = if is_linear { options.linear() } else { options };
        let kept = &self.0.samplers[usize::from(flags % 16)];
        kept.get()
            .map_or_else(|| self.0.context.sampler(options).map(|new| kept.get_or_init(|| new)), Ok)
    }

    /// Returns the event of the launch if it `wants_event`, unless that has to be a marker's.
    pub(super) fn launch(
        &self,
        queue: &Queue,
        launch: &Launch<'_>,
        wants_event: bool,
    ) -> Result<Option<Event>> {
        let mut bound = Bound::default();
        self.bind(launch, &mut bound)?;
        if bound.numbers[..3].contains(&0) {
            return Ok(None);
        }
        let mut builds = lock(&self.1.builds);
        let (plan, index) = self.choose(&mut builds, launch, &bound)?;
        let Build { kernel, parameters, .. } = &mut builds.all[index];
        let unit = if matches!(self.1.program.form, Form::Group(_)) { [1; 3] } else { plan.group };
        let mut first = [0; 3];
        loop {
            (0..3).for_each(|axis| bound.numbers[3 + axis] = (first[axis] * unit[axis]) as u64);
            let mut arguments = SmallVec::<[Arg<'_>; 12]>::new();
            arguments.resize(parameters.len(), Arg::bytes(&[0; 4]));
            for (argument, parameter) in arguments.iter_mut().zip(&*parameters) {
                match *parameter {
                    Passed::Number(index, size) => {
                        let bytes = cl_safe::bytemuck::bytes_of(&bound.numbers[index]);
                        let start = if cfg!(target_endian = "little") { 0 } else { 8 - size };
                        *argument = Arg::bytes(&bytes[start..start + size]);
                    }
                    Passed::Storage(storage) => match &launch.arguments[self.1.parameters[storage]]
                    {
                        Argument::Buffer(memory) => *argument = memory.argument,
                        Argument::Image(image) => *argument = image.argument,
                        Argument::Sampler(flags) => *argument = self.sampler(*flags)?.into(),
                        Argument::Value(_) => {}
                    },
                    Passed::Nothing => {}
                }
            }
            let global = [0, 1, 2].map(|axis| {
                plan.part[axis].min(plan.groups[axis] - first[axis]) * plan.group[axis]
            });
            // SAFETY: the builder has kept every access inside the extents and to one owner. `bind` has
            // checked those against the memory, and the build relies only on what holds for them.
            unsafe {
                match WorkSize::new(global).local(plan.group) {
                    range if wants_event && !plan.options.is_split => {
                        return kernel.start(queue, range, &arguments).map(Some);
                    }
                    _ if global[1] == 1 && global[2] == 1 => kernel.launch(
                        queue,
                        WorkSize::new([global[0]]).local([plan.group[0]]),
                        &arguments,
                    )?,
                    range => kernel.launch(queue, range, &arguments)?,
                }
            }
            let Some(axis) =
                (0..3).find(|axis| plan.groups[*axis] - first[*axis] > plan.part[*axis])
            else {
                return Ok(None);
            };
            first[..axis].fill(0);
            first[axis] += plan.part[axis];
        }
    }
}
