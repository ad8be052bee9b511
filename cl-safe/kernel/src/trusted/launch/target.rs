//! What the devices of a context can run.

use cl_safe::{Context, Error, Result};

use crate::trusted::compiler::{Compiler, MOST_PRIVATE_BYTES};
use crate::trusted::ir::{Form, Kind, Op, Program, Scalar, Type};
use crate::trusted::liveness::Liveness;
use crate::trusted::print::Options;

/// A CPU keeps the variables of a whole work-group on one stack.
const MOST_BYTES_ON_A_STACK: usize = 1 << 20;

pub(super) struct Target {
    pub(super) options: Options,
    pub(super) build_options: String,
    /// The largest work-group along x, y and z, and in all.
    pub(super) largest_group: [usize; 4],
    pub(super) compute_units: usize,
}

impl Target {
    pub(super) fn of(context: &Context) -> Result<Self> {
        let compiler = Compiler::of(context.devices())?;
        let mut target = Self {
            options: Options { compiler, ..Options::default() },
            build_options: compiler.build_options().to_owned(),
            largest_group: [usize::MAX; 4],
            compute_units: 1,
        };
        for device in context.devices() {
            let largest = device
                .max_work_item_sizes()?
                .into_iter()
                .chain([1; 3])
                .take(3)
                .chain([device.max_work_group_size()?]);
            target
                .largest_group
                .iter_mut()
                .zip(largest)
                .for_each(|(own, other)| *own = other.clamp(1, *own));
            target.compute_units = target.compute_units.max(device.max_compute_units()? as usize);
        }
        // Oclgrind misreads the integers of odd widths that its own optimiser makes.
        if compiler.is_oclgrind {
            target.build_options += " -cl-opt-disable";
        }
        Ok(target)
    }

    /// Refuses a program that a device cannot run, and returns the most work items for a group of it.
    pub(super) fn check(
        &self,
        context: &Context,
        kernel: &str,
        program: &Program,
        usage: &Liveness,
    ) -> Result<usize> {
        let used = || {
            program
                .storages
                .iter()
                .enumerate()
                .filter(|(index, _)| usage.is_used(*index))
                .map(|(_, storage)| storage)
        };
        let bytes = |count: fn(&Kind) -> usize, align: usize| {
            let each = used()
                .map(|storage| count(&storage.kind).saturating_mul(storage.ty.size()).min(1 << 30));
            each.fold(0usize, |sum, bytes| sum.saturating_add(bytes.next_multiple_of(align)))
        };
        let private = bytes(|kind| matches!(kind, Kind::Private { .. }).into(), 1);
        let tables = bytes(|kind| matches!(kind, Kind::Table(_)).into(), 1);
        let local = bytes(
            |kind| if let Kind::Local([rows, columns]) = kind { rows * columns } else { 0 },
            128,
        );
        let live = || {
            program
                .instructions
                .iter()
                .zip(&usage.is_live)
                .filter(|(_, is_live)| **is_live)
                .map(|(step, _)| step)
        };
        let has_double = live().any(|step| step.scalar == Scalar::F64)
            || used().any(|storage| storage.ty.contains(&|ty| *ty == Type::Scalar(Scalar::F64)));
        let has_long_atomics =
            live().any(|step| matches!(step.op, Op::Atomic(..)) && step.scalar.size() == 8);
        let writes_volume = used().any(|storage| matches!(&storage.kind, Kind::Image { is_written: true, extents } if extents.len() == 3));
        let numbers = live()
            .filter(|step| matches!(step.op, Op::Number(_)))
            .map(|step| step.scalar.size().max(4));
        let parameters = numbers.sum::<usize>() + 8 * program.parameters.len() + 64;

        let on_stack = if self.options.compiler.is_cpu {
            MOST_BYTES_ON_A_STACK / private.max(1)
        } else {
            usize::MAX
        };
        for device in context.devices() {
            let lacks = |feature: &str, needs: &str| {
                Error::unsupported(device, &format!("{feature} in `{kernel}`"), needs)
            };
            let within = |what: &str, wanted: usize, limit: u64| match wanted as u64 <= limit {
                true => Ok(()),
                false => Err(lacks(&format!("{wanted} {what}"), &format!("at most {limit}"))),
            };
            for (is_needed, feature, extension) in [
                (has_double, "`f64`", "cl_khr_fp64"),
                (has_long_atomics, "atomics of 64 bits", "cl_khr_int64_extended_atomics"),
                (writes_volume, "writes to an image of 3 axes", "cl_khr_3d_image_writes"),
            ] {
                if is_needed && !device.has_extension(extension) {
                    return Err(lacks(feature, extension));
                }
            }
            within("bytes of variables for each work item", private, MOST_PRIVATE_BYTES as u64)?;
            within("bytes of constant arrays", tables, device.max_constant_buffer_size()?)?;
            within("bytes of parameters", parameters, device.max_parameter_size()? as u64)?;
            let room = self.options.compiler.room_for_arrays(device.local_mem_size()?);
            within("bytes of local memory", local, room)?;
            within("bits in an address", usize::BITS as usize, device.address_bits()?.into())?;
            if let Form::Group([rows, columns]) = program.form {
                let [x, y, _, all] = self.largest_group.map(|most| most as u64);
                within("work items in a group", rows * columns, all.min(on_stack as u64))?;
                within("columns in a group", columns, x)?;
                within("rows in a group", rows, y)?;
            }
        }
        Ok(self.largest_group[3].min(on_stack))
    }
}
