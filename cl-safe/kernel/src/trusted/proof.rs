//! Finds the checks that cannot fail in one launch, and the indices that fit in 32 bits.
//!
//! The host knows every length and every argument when it launches, so an analysis with plain
//! intervals is enough for products such as `row * columns + k`. Launches that prove the same facts
//! share one built program.

use std::collections::HashSet;

use smallvec::SmallVec;

use super::ir::{Binary, Compare, Form, Id, Instruction, Kind, Op, Program, Scalar, Sharing};
use super::range::{self, Range};

/// The values that are printed as `int`. The margin leaves room for the last, partial work-group.
const SMALL: Range = Range::new(-(1 << 31) + (1 << 16), (1 << 31) - (1 << 16));
/// Older facts are forgotten, which keeps the time linear.
const MOST_FACTS: usize = 96;
/// How many operations a fact is followed back through.
const DEEPEST_INFERENCE: u32 = 12;

/// Some claims for each instruction, each of which is true whenever that instruction runs.
#[derive(Clone, PartialEq, Eq)]
pub(crate) struct Proof(Vec<u8>);

/// A check has a true condition, or a choice that of a guard, a `For` cannot overflow, a divisor is neither 0 nor -1,
/// or a run of elements is aligned.
const HOLDS: u8 = 1;
/// The value is [`SMALL`], and is so without wrapping.
const IS_SMALL: u8 = 2;
/// No claim about this loop's rounds relies on their checks, and each storage that they use has a first
/// element. So a round can go on after a failure, with that element in place of any other.
const OUTLIVES_CHECKS: u8 = 4;
/// A group's `For` has at most 2^32 rounds, whatever a failed phase has left in memory.
const IS_BOUNDED: u8 = 8;

impl Proof {
    pub(super) fn holds(&self, id: Id) -> bool {
        self.0[id] & HOLDS != 0
    }

    pub(super) fn is_small(&self, id: Id) -> bool {
        self.0[id] & IS_SMALL != 0
    }

    pub(super) fn outlives_checks(&self, id: Id) -> bool {
        self.0[id] & OUTLIVES_CHECKS != 0
    }

    pub(super) fn is_bounded(&self, id: Id) -> bool {
        self.0[id] & IS_BOUNDED != 0
    }

    /// Whether a program that relies on `other` is right for a launch that has proved `self`.
    pub(super) fn implies(&self, other: &Self) -> bool {
        self.0.iter().zip(&other.0).all(|(own, other)| own & other == *other)
    }

    pub(super) fn strength(&self) -> u32 {
        self.0.iter().map(|claims| claims.count_ones()).sum()
    }

    pub(super) fn intersect(&mut self, other: &Self) {
        self.0.iter_mut().zip(&other.0).for_each(|(own, other)| *own &= other);
    }
}

/// What is known of a launch.
pub(super) struct Known<'a> {
    pub(super) numbers: &'a [u64],
    /// Whether every buffer starts at a multiple of 128 bytes.
    pub(super) is_aligned: bool,
    /// Whether no buffer is empty, and the device gains by loops that have no way out.
    pub(super) may_report_late: bool,
}

/// Whether the loop reads a buffer, and changes nothing but the variables of one work item.
fn only_reads(program: &Program, block: Id) -> bool {
    let mut reads_buffer = false;
    for (_, step) in program.inside(block) {
        match (
            &step.op,
            step.op
                .path()
                .map(|path| (&program.storages[path.storage].kind, &path.sharing, path.run)),
        ) {
            (Op::Load(_) | Op::Store(_), Some((Kind::Private { .. }, ..))) => {}
            (Op::Load(_), Some((kind, Sharing::Any, 1))) => {
                reads_buffer |= matches!(kind, Kind::Buffer { .. })
            }
            (&Op::Break(target), _) if target > block => {}
            (&Op::Continue(target), _) if target == block => {}
            (
                Op::Check
                | Op::If { .. }
                | Op::Else
                | Op::Block
                | Op::End
                | Op::Declare(_)
                | Op::Nothing,
                _,
            ) => {}
            (op, _) if op.is_pure() => {}
            _ => return false,
        }
    }
    reads_buffer && (matches!(program.form, Form::Item(_)) || program.phase_of(block).is_some())
}

/// Marks the values that indices, checks and the bounds of loops are made of. No other value is
/// looked at, so an argument such as a seed never causes another build.
pub(super) fn find_indices(program: &Program) -> Vec<bool> {
    let all = &program.instructions;
    let mut stores = vec![Vec::new(); program.storages.len()];
    let mut roots = program.position.to_vec();
    for (id, Instruction { op, operands, .. }) in all.iter().enumerate() {
        match op {
            Op::Check | Op::If { is_guard: true } => roots.push(operands[0]),
            Op::For { .. } => roots.push(id),
            _ => {
                let indices = op
                    .path()
                    .map_or(0, |path| path.steps.iter().filter(|step| step.is_none()).count());
                roots.extend(&operands[..indices]);
                if let (Op::Store(_), Some(variable)) = (op, program.variable_of(op)) {
                    stores[variable].push(operands[0]);
                }
            }
        }
    }
    let mut is_index = vec![false; all.len()];
    let mut mark = |mut waiting: Vec<Id>, is_index: &mut Vec<bool>| {
        while let Some(id) = waiting.pop() {
            let Instruction { op, operands, scalar, .. } = &all[id];
            if (scalar.is_integer() || *scalar == Scalar::Bool)
                && !std::mem::replace(&mut is_index[id], true)
            {
                waiting.extend(operands);
                waiting.extend(
                    program
                        .variable_of(op)
                        .into_iter()
                        .flat_map(|variable| std::mem::take(&mut stores[variable])),
                );
            }
        }
    };
    mark(roots, &mut is_index);

    // A condition on an index can be what keeps that in bounds.
    let (mut uses_index, mut conditions) = (vec![false; all.len()], Vec::new());
    for (id, Instruction { op, operands, .. }) in all.iter().enumerate() {
        let inherits = op.is_pure() && operands.iter().any(|operand| uses_index[*operand]);
        uses_index[id] = inherits || is_index[id] && !matches!(op, Op::Constant(_));
        conditions.extend((matches!(op, Op::Compare(_)) && inherits).then_some(id));
    }
    mark(conditions, &mut is_index);
    is_index
}

/// What narrows the ranges at one point: of a value by its twin, or of a variable after all values.
type Facts = Vec<(usize, Range)>;

struct Analysis<'a> {
    program: &'a Program,
    /// Each value's range where it is defined.
    ranges: Vec<Range>,
    /// Whether the value has not wrapped.
    is_exact: Vec<bool>,
    /// How many of the value's lowest bits are zero.
    zeros: Vec<u32>,
    /// `None` at a point that no work item reaches.
    facts: Option<Facts>,
}

/// Proves what it can for one launch, or with no `known`, for all.
pub(super) fn prove(program: &Program, is_index: &[bool], known: Option<&Known<'_>>) -> Proof {
    let len = program.instructions.len();
    let ranges = program.instructions.iter().map(|step| Range::all(step.scalar)).collect();
    let mut analysis = Analysis {
        program,
        ranges,
        is_exact: vec![false; len],
        zeros: vec![0; len],
        facts: Some(Vec::new()),
    };
    // For each open block: its opener, the facts where it is skipped, and those where it is left.
    let mut blocks: Vec<(Id, Option<Facts>, Option<Facts>)> = Vec::new();
    let guards = program.instructions.iter().filter(|step| step.op == Op::If { is_guard: true });
    let guards: HashSet<_> =
        guards.map(|guard| program.instructions[guard.operands[0]].twin).collect();
    let mut claims = Vec::with_capacity(len);
    for (id, step) in program.instructions.iter().enumerate() {
        let is_reached = analysis.facts.is_some();
        let (holds, is_small) =
            (analysis.holds(step, known), analysis.define(id, known.filter(|_| is_index[id])));
        let can_hold = match &step.op {
            Op::Check | Op::For { .. } => true,
            // Other conditions are left alone, or each value of a flag would have a build.
            Op::If { .. } | Op::Select => {
                guards.contains(&program.instructions[step.operands[0]].twin)
            }
            Op::Binary(Binary::Div | Binary::Rem) => step.scalar.is_integer(),
            op => op.path().is_some_and(|path| path.run > 1),
        };
        let is_small = (is_small
            || !is_reached && !matches!(step.op, Op::Constant(_) | Op::Number(_)))
            && is_index[id]
            && step.scalar.is_integer()
            && step.lanes == 1;
        let outlives_checks = matches!(step.op, Op::For { .. })
            && holds
            && known.is_some_and(|known| known.may_report_late)
            && only_reads(program, id);
        let Range { least, greatest } = analysis.ranges[id];
        let is_bounded = matches!((&step.op, program.form), (Op::For { .. }, Form::Group(_)))
            && (greatest - least < 1 << 32 || !is_reached);
        claims.push(
            (u8::from(can_hold && (holds || !is_reached)) * HOLDS)
                | (u8::from(is_small) * IS_SMALL)
                | (u8::from(outlives_checks) * OUTLIVES_CHECKS)
                | (u8::from(is_bounded) * IS_BOUNDED),
        );
        match step.op {
            Op::Check if blocks.iter().any(|block| claims[block.0] & OUTLIVES_CHECKS != 0) => {}
            Op::Check => analysis.assume(step.operands[0], true, 0),
            Op::If { .. } => {
                let before = analysis.facts.clone();
                analysis.assume(step.operands[0], false, 0);
                blocks.push((id, std::mem::replace(&mut analysis.facts, before), None));
                analysis.assume(step.operands[0], true, 0);
            }
            Op::Else => blocks
                .last_mut()
                .into_iter()
                .for_each(|block| std::mem::swap(&mut block.1, &mut analysis.facts)),
            Op::Block => blocks.push((id, None, None)),
            Op::Loop | Op::For { .. } | Op::Phase => {
                // Nothing that is learnt inside is relied on afterwards: a failure leaves a phase at
                // any point, and llvmpipe leaves a loop at any round.
                analysis.forget_variables_in(id);
                blocks.push((id, analysis.facts.clone(), None));
                analysis.facts.take_if(|_| analysis.ranges[id].is_empty());
            }
            Op::Break(target) | Op::Continue(target) => {
                let facts = analysis.facts.take();
                for block in blocks.iter_mut().filter(|block| block.0 == target) {
                    block.2 = join(block.2.take(), facts.clone());
                }
            }
            Op::End => {
                let Some((opener, skipped, left)) = blocks.pop() else { continue };
                analysis.facts = match program.instructions[opener].op {
                    Op::If { .. } | Op::Block => join(join(analysis.facts.take(), skipped), left),
                    _ => skipped,
                };
            }
            _ => {}
        }
    }
    Proof(claims)
}

fn join(first: Option<Facts>, second: Option<Facts>) -> Option<Facts> {
    let (Some(first), Some(second)) = (&first, &second) else { return first.or(second) };
    let both = |&(key, range): &(usize, Range)| Some((key, find(second, key)?.join(range)));
    Some(first.iter().filter_map(both).collect())
}

fn find(facts: &Facts, key: usize) -> Option<Range> {
    facts.iter().rfind(|fact| fact.0 == key).map(|fact| fact.1)
}

impl Analysis<'_> {
    fn fact(&self, key: usize) -> Option<Range> {
        find(self.facts.as_ref()?, key)
    }

    fn set_fact(&mut self, key: usize, range: Range) {
        if let Some(facts) = &mut self.facts {
            facts.retain(|fact| fact.0 != key);
            facts.drain(..facts.len().saturating_sub(MOST_FACTS));
            facts.push((key, range));
        }
    }

    fn key_of_variable(&self, variable: usize) -> usize {
        self.ranges.len() + variable
    }

    fn forget_variables_in(&mut self, block: Id) {
        for (_, step) in self.program.inside(block).filter(|(_, step)| step.op.writes()) {
            let key =
                self.program.variable_of(&step.op).map(|variable| self.key_of_variable(variable));
            self.facts.iter_mut().for_each(|facts| facts.retain(|fact| Some(fact.0) != key));
        }
    }

    /// Returns the range of a value at this point.
    fn range(&self, id: Id) -> Range {
        let fact = self.fact(self.program.instructions[id].twin);
        fact.map_or(self.ranges[id], |fact| fact.intersect(self.ranges[id]))
    }

    fn holds(
        &self,
        Instruction { op, operands, scalar, .. }: &Instruction,
        known: Option<&Known<'_>>,
    ) -> bool {
        let range = |at: usize| self.range(operands[at]);
        match op {
            Op::Check | Op::If { .. } | Op::Select => range(0).least > 0,
            Op::For { is_inclusive } => {
                let last = range(1).greatest - i128::from(!is_inclusive);
                last + range(2).greatest <= Range::all(*scalar).greatest
            }
            Op::Binary(Binary::Div | Binary::Rem) => !range(1).has(0) && !range(1).has(-1),
            _ => op.path().filter(|path| path.run > 1).is_some_and(|path| {
                let is_local = matches!(self.program.storages[path.storage].kind, Kind::Local(_));
                (is_local || known.is_some_and(|known| known.is_aligned))
                    && self.zeros[operands[0]] >= path.run.ilog2()
            }),
        }
    }

    /// Finds the range of an instruction's value, and returns whether that is small.
    fn define(&mut self, id: Id, known: Option<&Known<'_>>) -> bool {
        let Instruction { op, operands, scalar, .. } = &self.program.instructions[id];
        let ranges: SmallVec<[_; 4]> =
            operands.iter().map(|operand| self.range(*operand)).collect();
        if ranges.iter().any(|range| range.is_empty()) {
            self.facts = None;
        }
        let is_integer = |id: &Id| {
            let scalar = self.program.instructions[*id].scalar;
            scalar.is_integer() || scalar == Scalar::Bool
        };
        let variable = self.program.variable_of(op).map(|variable| self.key_of_variable(variable));
        let number = |index: usize| known.map(|known| scalar.extend(known.numbers[index]));
        let mut reach = None;
        let exact = match *op {
            Op::Constant(bits) => Some(Range::of(scalar.extend(bits))),
            Op::Number(index) => number(index).map(Range::of),
            _ if self.facts.is_none() => None,
            Op::Position(axis) => number(axis).map(|size| Range::new(0, size - 1)),
            Op::LocalPosition(axis) => match self.program.form {
                Form::Group(shape) => Some(Range::new(0, shape[1 - axis] as i128 - 1)),
                _ => None,
            },
            Op::Load(_) => variable.and_then(|key| self.fact(key)),
            Op::Store(_) => {
                variable.into_iter().for_each(|key| self.set_fact(key, ranges[0]));
                None
            }
            Op::For { is_inclusive } => {
                let (start, mut last) = (ranges[0], ranges[1].greatest - i128::from(!is_inclusive));
                // The counter also takes its first value past the end.
                reach = Some(start.join(ranges[1]).join(ranges[1].plus(ranges[2])).join(ranges[2]));
                if let (Some(start), Some(step @ 1..)) = (start.only(), ranges[2].only()) {
                    last -= (last - start).max(0) % step;
                }
                Some(Range::new(start.least, last))
            }
            _ if operands.iter().all(is_integer) => range::apply(op, *scalar, &ranges),
            _ => None,
        };
        let all = Range::all(*scalar);
        let exact = exact.filter(|range| range.is_within(all) && is_integer(&id));
        (self.ranges[id], self.is_exact[id]) = (exact.unwrap_or(all), exact.is_some());

        let zeros = |at: usize| self.zeros[operands[at]];
        self.zeros[id] = match (exact.and_then(Range::only), op) {
            (Some(number), Op::Constant(_) | Op::Number(_)) => number.trailing_zeros(),
            (_, Op::Binary(Binary::Add | Binary::Sub)) => zeros(0).min(zeros(1)),
            (_, Op::Binary(Binary::Rem)) if !ranges[1].has(0) => zeros(0).min(zeros(1)),
            (_, Op::Binary(Binary::Mul)) => zeros(0) + zeros(1),
            (_, Op::For { .. }) => zeros(0).min(zeros(2)),
            (_, Op::Cast) if is_integer(&operands[0]) => zeros(0),
            _ => 0,
        }
        .min(8);
        reach.or(exact).is_some_and(|range| range.is_within(SMALL) && range.is_within(all))
    }

    /// Learns from the truth of a condition.
    fn assume(&mut self, condition: Id, truth: bool, depth: u32) {
        self.narrow(condition, Range::of(truth.into()), depth);
    }

    /// Learns that a value is in `range`, and what follows for its operands.
    fn narrow(&mut self, id: Id, range: Range, depth: u32) {
        let (before, step) = (self.range(id), &self.program.instructions[id]);
        let range = before.intersect(range).multiples_of(1 << self.zeros[id]);
        if range.is_empty() {
            self.facts = None;
        }
        if self.facts.is_none() || range == before || depth > DEEPEST_INFERENCE {
            return;
        }
        self.set_fact(step.twin, range);
        let (depth, truth) = (depth + 1, range.least > 0);
        match (&step.op, step.scalar, &step.operands[..]) {
            (Op::Not, Scalar::Bool, &[value]) => self.assume(value, !truth, depth),
            (&Op::Binary(op @ (Binary::BitAnd | Binary::BitOr)), Scalar::Bool, &[left, right])
                if truth == (op == Binary::BitAnd) =>
            {
                self.assume(left, truth, depth);
                self.assume(right, truth, depth);
            }
            (&Op::Compare(op), _, &[left, right])
                if self.program.instructions[left].scalar.is_integer() =>
            {
                let op = if truth { op } else { Compare::negated(op) };
                self.narrow(left, self.range(left).satisfying(op, self.range(right)), depth);
                self.narrow(
                    right,
                    self.range(right).satisfying(op.mirrored(), self.range(left)),
                    depth,
                );
            }
            _ if !self.is_exact[id] => {}
            (Op::Cast, _, &[value]) => self.narrow(value, range, depth),
            (Op::Binary(Binary::Add), _, &[left, right]) => {
                self.narrow(left, range.minus(self.range(right)), depth);
                self.narrow(right, range.minus(self.range(left)), depth);
            }
            (Op::Binary(Binary::Sub), _, &[left, right]) => {
                self.narrow(left, range.plus(self.range(right)), depth)
            }
            _ => {}
        }
    }
}
