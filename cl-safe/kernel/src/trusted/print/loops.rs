//! Prints counted loops in the forms that compilers make fast.

use super::Printer;
use crate::trusted::ir::{Id, Instruction, Kind, Op, Path, Scalar};

/// A loop is unrolled if it has at most so many rounds, and then so many instructions.
const MOST_UNROLLED: [usize; 2] = [64, 65_536];
/// A CPU's compiler takes longer, and gains less.
const MOST_UNROLLED_ON_A_CPU: usize = 8192;
/// The instructions of a loop that counts as short.
const LONGEST_SHORT_LOOP: usize = 64;
/// A loop that reports late looks for a failure each time that its counter has gone this far.
const FARTHEST_AFTER_A_FAILURE: usize = 4096;

impl Printer<'_> {
    /// Marks the short loops that index a private array, which stays in registers only if they are unrolled.
    pub(super) fn find_unrolled(&self) -> Vec<bool> {
        let (program, mut is_unrolled) = (self.program, vec![false; self.texts.len()]);
        // For each open block: its cost so far, and whether it has such an index.
        let mut blocks = vec![(0usize, false)];
        for (_, step) in
            program.instructions.iter().enumerate().filter(|(id, _)| self.liveness.is_live[*id])
        {
            let is_private = step.op.path().is_some_and(|path| {
                let indices =
                    &step.operands[..path.steps.iter().filter(|step| step.is_none()).count()];
                matches!(program.storages[path.storage].kind, Kind::Private { .. } | Kind::Table(_))
                    && indices.iter().any(|index| program.constant(*index).is_none())
            });
            let (mut cost, mut has_index) = (1, is_private);
            if step.op.opens_block() {
                blocks.push((0, false));
            } else if let (Op::End, Some(block), Some(inner)) =
                (&step.op, step.parent, blocks.pop_if(|_| step.op == Op::End))
            {
                (cost, has_index) = inner;
                let bounds = program.instructions[block]
                    .operands
                    .iter()
                    .map(|bound| program.constant(*bound));
                if let Some(&[start, end, step]) = bounds.collect::<Option<Vec<_>>>().as_deref() {
                    let rounds = ((end - start).max(0) / step.max(1)).clamp(1, 1 << 20) as usize;
                    is_unrolled[block] = has_index
                        && rounds <= MOST_UNROLLED[0]
                        && rounds * cost
                            <= if self.options.compiler.is_cpu {
                                MOST_UNROLLED_ON_A_CPU
                            } else {
                                MOST_UNROLLED[1]
                            };
                    cost *= if is_unrolled[block] { rounds } else { 1 };
                }
            }
            blocks
                .last_mut()
                .into_iter()
                .for_each(|block| *block = (block.0 + cost, block.1 || has_index));
        }
        is_unrolled
    }

    /// Returns the loop around `id` that reports a failed check only after its end. A GPU's compiler
    /// overlaps the loads of several rounds, but not across a way out of the loop.
    pub(super) fn late_loop(&self, id: Id) -> Option<Id> {
        self.program.around(id).find(|block| self.reports_late[*block])
    }

    /// Whether an instruction is a loop that may run for ever on what a failed phase has left.
    pub(super) fn may_be_endless(&self, id: Id) -> bool {
        match self.program.instructions[id].op {
            Op::For { .. } => self.liveness.is_live[id] && !self.proof.is_bounded(id),
            ref op => *op == Op::Loop,
        }
    }

    /// A closure is built for tables of any length, so such a loop counts in 64 bits. With the 4 rounds
    /// that NVIDIA unrolls by itself, the counting takes a tenth of the time.
    fn is_short_loop_over_a_table(&self, id: Id) -> bool {
        let steps = || self.program.inside(id).filter(|(id, _)| self.liveness.is_live[*id]);
        let is_table =
            |path: &Path| matches!(self.program.storages[path.storage].kind, Kind::Foreign(..));
        steps().count() <= LONGEST_SHORT_LOOP
            && steps().any(|(_, step)| step.op.path().is_some_and(is_table))
            && !steps().any(|(_, step)| matches!(step.op, Op::Check | Op::Loop | Op::For { .. }))
    }

    pub(super) fn counted_loop(&mut self, id: Id, is_inclusive: bool) {
        let (operands, scalar) = (&self.program.instructions[id].operands, self.scalar_of(id));
        let unsigned = Scalar::unsigned(scalar.size());
        let (start, end, step) = (
            self.operand(operands[0], scalar),
            self.operand(operands[1], scalar),
            self.operand(operands[2], if self.proof.is_small(id) { scalar } else { unsigned }),
        );
        let (counter, ty, bits) = (self.new_name(id), scalar.name(), unsigned.name());
        let [below, beyond] = if is_inclusive { ["<=", ">="] } else { ["<", ">"] };
        let distance = format!("({bits})(({bits}){end} - ({bits}){counter})");
        self.texts[id] = (counter.clone(), true);
        self.assign_pending();
        let is_check =
            |(id, step): (Id, &Instruction)| step.op == Op::Check && self.liveness.is_live[id];
        self.reports_late[id] = self.proof.outlives_checks(id)
            && self.proof.holds(id)
            && self.program.inside(id).any(is_check);
        if self.reports_late[id] {
            self.line(format_args!("uint v{id}_check = 0;"));
            self.line(format_args!("ulong v{id}_first = 0, v{id}_second = 0;"));
        }
        let head = if self.reports_late[id] && !self.is_unrolled[id] {
            let most = FARTHEST_AFTER_A_FAILURE;
            self.line(format_args!(
                "for ({ty} {counter} = {start}; {counter} {below} {end} && !v{id}_check;)"
            ));
            format!(
                "{ty} v{id}_end = {distance} > {most} ? {counter} + {most} : {end}; {counter} {below} v{id}_end; {counter} += {step}"
            )
        } else if self.proof.holds(id) {
            format!("{ty} {counter} = {start}; {counter} {below} {end}; {counter} += {step}")
        } else {
            // The step past the last round may wrap, so the distance to the end decides before it.
            format!(
                "{ty} {counter} = {start}, v{id}_more = {counter} {below} {end}; v{id}_more; \
                 v{id}_more = {distance} {beyond} {step}, {counter} = ({bits}){counter} + {step}"
            )
        };
        if self.is_unrolled[id] {
            self.line("#pragma unroll");
        } else if self.options.compiler.is_nvidia && self.is_short_loop_over_a_table(id) {
            self.line("#pragma unroll 16");
        }
        self.open(format_args!("for ({head}) {{"));
        if self.reports_late[id] {
            self.line(format_args!("bool v{id}_holds = true;"));
        }
    }
}
