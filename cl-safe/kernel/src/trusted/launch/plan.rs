//! Divides a launch into work-groups, and into parts that every driver takes.

use cl_safe::Result;

use super::binding::Bound;
use super::builds::Runner;
use super::{Launch, refused};
use crate::trusted::ir::Form;
use crate::trusted::print::Options;

/// Every driver takes this many work items at once, in this many groups along y and along z.
const LARGEST_PART: [usize; 2] = [1 << 31, 65_535];

/// How a launch is divided, along x, y and z.
#[derive(Clone, Copy)]
pub(super) struct Plan {
    /// The work items in a group.
    pub(super) group: [usize; 3],
    pub(super) groups: [usize; 3],
    /// The groups in each part.
    pub(super) part: [usize; 3],
    pub(super) options: Options,
}

impl Runner<'_> {
    pub(super) fn plan(
        &self,
        launch: &Launch<'_>,
        bound: &Bound,
        largest_group: usize,
    ) -> Result<Plan> {
        let (target, size) = (&self.0.target, [0, 1, 2].map(|axis| bound.numbers[axis] as usize));
        let mut group = [1; 3];
        match (self.1.program.form, &launch.work_group) {
            (Form::Group([rows, columns]), None) => group = [columns, rows, 1],
            (Form::Item(axes), Some(shape)) if shape.len() == axes && !shape.contains(&0) => {
                group.iter_mut().zip(shape.iter().rev()).for_each(|(own, given)| *own = *given);
            }
            (_, Some(shape)) => {
                return Err(refused(
                    launch.definition.name,
                    format_args!("it cannot have work-groups of {shape:?}"),
                ));
            }
            (_, None) => {
                // PoCL compiles a kernel again for each size of group, so there are few of them.
                let is_sparse = size[0].saturating_mul(size[1]).saturating_mul(size[2])
                    < 512 * target.compute_units;
                let count = if is_sparse { 64 } else { 256 };
                let count = 1 << largest_group.clamp(1, count).ilog2();
                group[0] = if size[1] == 1 {
                    count
                } else {
                    count.min(if target.options.compiler.is_cpu { 64 } else { 32 })
                };
                group[1] = count / group[0];
                (0..2).for_each(|axis| group[axis] = group[axis].min(target.largest_group[axis]));
            }
        }
        let count = group.iter().fold(1usize, |count, extent| count.saturating_mul(*extent));
        if count > largest_group {
            let feature = format!("{count} work items in a group of `{}`", launch.definition.name);
            return Err(cl_safe::Error::unsupported(
                &self.0.context.devices()[0],
                &feature,
                &format!("at most {largest_group}"),
            ));
        }
        let is_group = matches!(self.1.program.form, Form::Group(_));
        let groups = [0, 1, 2].map(|axis| {
            if is_group || group[axis] == 1 { size[axis] } else { size[axis].div_ceil(group[axis]) }
        });
        let mut part = groups;
        let items = groups.iter().try_fold(count, |items, groups| items.checked_mul(*groups));
        if items.is_none_or(|items| items > LARGEST_PART[0])
            || groups[1].max(groups[2]) > LARGEST_PART[1]
        {
            if (0..3).any(|axis| groups[axis].checked_mul(group[axis]).is_none()) {
                return Err(refused(launch.definition.name, "it has too many work items"));
            }
            let mut room = LARGEST_PART[0] / count;
            for (axis, part) in part.iter_mut().enumerate() {
                *part =
                    groups[axis].clamp(1, if axis == 0 { room } else { room.min(LARGEST_PART[1]) });
                room /= *part;
            }
        }
        // Without the guard, a CPU's compiler makes simpler vectors of the work items.
        let is_even = target.options.compiler.is_cpu
            && !is_group
            && (0..3).all(|axis| groups[axis] * group[axis] == size[axis]);
        Ok(Plan {
            group,
            groups,
            part,
            options: Options { is_split: part != groups, is_even, ..target.options },
        })
    }
}
