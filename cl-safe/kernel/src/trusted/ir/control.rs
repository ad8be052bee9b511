//! Adds blocks, jumps and checks to a program.

use cl_safe::Result;

use super::builder::{Scope, require, require_types};
use super::{Builder, Cause, Compare, Form, Id, Op, Scalar, refusal};

/// Compilers refuse deeper source.
const DEEPEST_NESTING: usize = 100;

impl Builder {
    fn new_scope(&mut self) -> Scope {
        self.is_open.push(true);
        Scope(self.is_open.len() - 1)
    }

    fn open(&mut self, op: Op, operands: &[Id]) -> Result<Id> {
        require(self.blocks.len() < DEEPEST_NESTING, "its blocks are nested more than 100 deep")?;
        let (block, scope) = (self.statement(op, operands)?, self.new_scope());
        self.blocks.push((block, scope));
        Ok(block)
    }

    pub(crate) fn begin_if(&mut self, condition: Id, is_guard: bool) -> Result<Id> {
        require_types(self.scalar(condition)? == Scalar::Bool)?;
        self.open(Op::If { is_guard }, &[condition])
    }

    pub(crate) fn begin_else(&mut self, block: Id) -> Result<()> {
        let scope = self.innermost(block)?;
        // An `If` has no value, so its entry is free to note that its first side has ended.
        let is_first_side = self.scopes[block].replace(scope).is_none();
        require_types(
            is_first_side && matches!(self.program.instructions[block].op, Op::If { .. }),
        )?;
        self.statement(Op::Else, &[])?;
        self.is_open[scope.0] = false;
        let scope = self.new_scope();
        self.blocks.last_mut().into_iter().for_each(|open| open.1 = scope);
        Ok(())
    }

    pub(crate) fn begin_loop(&mut self) -> Result<Id> {
        self.open(Op::Loop, &[])
    }

    /// Opens a loop, which is also the value of its counter.
    pub(crate) fn begin_for(
        &mut self,
        [start, end, step]: [Id; 3],
        is_inclusive: bool,
    ) -> Result<Id> {
        let scalar = self.common(&[start, end])?;
        require_types(
            scalar.is_integer() && self.scalar(step)? == Scalar::unsigned(scalar.size()),
        )?;
        // A compiler may take it for granted that a counted loop ends.
        let zero = self.constant(Scalar::unsigned(scalar.size()), 0)?;
        let moves = self.compare(Compare::Ne, step, zero)?;
        self.check(moves, Cause::Message("a loop has a step of zero"), [zero; 2])?;
        let block = self.open(Op::For { is_inclusive }, &[start, end, step])?;
        let counter = &mut self.program.instructions[block];
        (counter.scalar, counter.lanes) = (scalar, 1);
        self.scopes[block] = Some(self.scope());
        Ok(block)
    }

    pub(crate) fn begin_block(&mut self) -> Result<Id> {
        self.open(Op::Block, &[])
    }

    /// Opens the block that each work item of a group runs with values of its own.
    pub(crate) fn begin_phase(&mut self) -> Result<Id> {
        require(self.is_for_group(), "only a group can start a phase, and not inside another one")?;
        self.in_phase = Some(Vec::new());
        self.open(Op::Phase, &[])
    }

    /// Whether all the work items of a group run the next instruction, with the same values.
    pub(crate) fn is_for_group(&self) -> bool {
        matches!(self.program.form, Form::Group(_)) && self.in_phase.is_none()
    }

    fn innermost(&self, block: Id) -> Result<Scope> {
        let open = self.blocks.last().filter(|open| open.0 == block);
        open.map(|open| open.1).ok_or_else(|| refusal("the blocks are not nested"))
    }

    pub(crate) fn end(&mut self, block: Id) -> Result<()> {
        let scope = self.innermost(block)?;
        self.statement(Op::End, &[])?;
        self.is_open[scope.0] = false;
        self.blocks.pop();
        if self.program.instructions[block].op == Op::Phase {
            self.in_phase = None;
        }
        Ok(())
    }

    /// Ends an `If` by running its block whatever the condition is, if that does no harm.
    pub(crate) fn end_by_hoisting(&mut self, block: Id) -> Result<bool> {
        let (scope, program) = (self.innermost(block)?, &self.program);
        let is_harmless = |op: &Op| match op {
            Op::Load(_) => program.variable_of(op).is_some(),
            _ => op.is_pure() || *op == Op::Nothing,
        };
        let (opener, inside) = (&program.instructions[block], &program.instructions[block + 1..]);
        if !matches!(opener.op, Op::If { .. }) || !inside.iter().all(|step| is_harmless(&step.op)) {
            return Ok(false);
        }
        let parent = opener.parent;
        self.blocks.pop();
        self.is_open[scope.0] = false;
        let outer = self.scope();
        self.program.instructions[block].op = Op::Nothing;
        self.program.instructions[block..].iter_mut().for_each(|step| step.parent = parent);
        self.scopes[block..]
            .iter_mut()
            .flatten()
            .filter(|own| **own == scope)
            .for_each(|own| *own = outer);
        Ok(true)
    }

    /// Leaves the loop or the block `target`, or goes on with a loop's next round.
    pub(crate) fn jump(&mut self, target: Id, continues: bool) -> Result<()> {
        let op = |block: Id| &self.program.instructions[block].op;
        // An item that left a phase by a jump would miss the barriers after it.
        let mut reachable = self.blocks.iter().rev().take_while(|open| *op(open.0) != Op::Phase);
        require(
            reachable.any(|open| open.0 == target),
            "a jump cannot leave its function or its phase",
        )?;
        require_types(
            matches!(op(target), Op::Loop | Op::For { .. })
                || *op(target) == Op::Block && !continues,
        )?;
        self.statement(if continues { Op::Continue(target) } else { Op::Break(target) }, &[])
            .map(drop)
    }

    /// Returns the number that stands for `cause` at the present place in the source.
    pub(crate) fn cause(&mut self, cause: Cause) -> Result<Id> {
        self.program.checks.push((cause, self.location));
        self.constant(Scalar::U32, self.program.checks.len() as u64)
    }

    /// Makes the work item fail unless `holds`. The report is a [`cause`](Self::cause) and two integers.
    pub(crate) fn check_with(&mut self, holds: Id, [cause, first, second]: [Id; 3]) -> Result<()> {
        require_types(self.scalar(holds)? == Scalar::Bool && self.scalar(cause)? == Scalar::U32)?;
        require_types(self.scalar(first)?.is_integer() && self.scalar(second)?.is_integer())?;
        match self.program.constant(holds) {
            Some(1) => Ok(()),
            _ => self.statement(Op::Check, &[holds, cause, first, second]).map(drop),
        }
    }

    pub(crate) fn check(
        &mut self,
        holds: Id,
        cause: Cause,
        [first, second]: [Id; 2],
    ) -> Result<()> {
        if self.program.constant(holds) == Some(1) {
            return Ok(());
        }
        let cause = self.cause(cause)?;
        self.check_with(holds, [cause, first, second])
    }

    pub(crate) fn check_index(&mut self, index: Id, len: Id) -> Result<()> {
        require_types(self.scalar(index)? == Scalar::USIZE)?;
        let is_inside = self.compare(Compare::Lt, index, len)?;
        self.check(is_inside, Cause::Index, [index, len])
    }
}
