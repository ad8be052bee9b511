//! Records a function for a kernel that another crate writes in OpenCL C.
//!
//! A closure of plain expressions has no branches, so `select` has to be able to guard an index or a
//! division. Their checks are deferred, and made only for the values that are used.

use std::panic::Location;
use std::sync::Arc;

use cl_safe::{Error, KernelType, Result};

use super::expr::{Expr, Pack, from_bytes};
use super::node::{Node, wrong_kind};
use super::parameters::as_element;
use super::recording::{self, Handle, Recording, compute, record, with};
use super::slices::Base;
use super::value::Value;
use crate::Element;
use crate::host::number::Int;
use crate::trusted::compiler::{Compiler, MOST_PRIVATE_BYTES};
use crate::trusted::ir::{Binary, Cause, Compare, Id, Ids, Kind, Op, Program, Scalar};
use crate::trusted::launch::{Bytes, explain};
use crate::trusted::print::{self, PrintedFunction};

/// Compilers need minutes for many more, since the algorithms repeat the code.
const MOST_OPERATIONS: usize = 20_000;

/// A check that is made if its `result` is used.
pub(super) struct Deferred {
    pub(super) result: Id,
    pub(super) holds: Id,
    pub(super) cause: Cause,
    pub(super) numbers: [Id; 2],
    pub(super) location: &'static Location<'static>,
}

/// What a function needs besides its own code.
#[derive(Debug, Default)]
pub struct Captures {
    /// The bits of each captured number.
    pub numbers: Vec<u64>,
    /// The source and the name of each function in OpenCL C that it calls.
    pub functions: Vec<[Arc<str>; 2]>,
}

/// A recorded function, without the numbers that it has captured.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Function(Program);

impl Function {
    /// Records what `body` does to expressions.
    ///
    /// # Errors
    ///
    /// Returns the error of `body`, or the reason why the IR has refused an operation, or why no
    /// work item has room for the variables.
    pub fn record(body: impl FnOnce() -> Result<()>) -> Result<(Self, Captures)> {
        let mut body = Some(body);
        let (builder, captures) =
            recording::run(MOST_OPERATIONS, &mut || body.take().map_or(Ok(()), |body| body()))?;
        let function = Self(builder.finish()?);
        match function.private_bytes() {
            ..=MOST_PRIVATE_BYTES => Ok((function, captures)),
            bytes => Err(Error::invalid_input(format!(
                "a closure has {bytes} bytes of variables, and the limit is {MOST_PRIVATE_BYTES}"
            ))),
        }
    }

    /// Notes that the function which is being recorded calls `name`, which `source` defines.
    ///
    /// ```compile_fail,E0133
    /// cl_kernel::__embed::Function::require(&"#define n 1000".into(), &"f".into());
    /// ```
    ///
    /// # Safety
    ///
    /// `name` is an identifier. `source` is whole declarations, and leaves no macro or pragma in force
    /// that changes the meaning of the code after it.
    pub unsafe fn require(source: &Arc<str>, name: &Arc<str>) {
        with(|recording| {
            recording.captures.functions.push([source.clone(), name.clone()]);
            Ok(())
        });
    }

    /// Prints it. Its numbers are the `ulong`s from `c{first[0]}` on, and its checks come after
    /// `first[1]` others.
    pub fn print(&self, prefix: &str, first: [usize; 2], compiler: Compiler) -> PrintedFunction {
        print::function(&self.0, prefix, first, compiler)
    }

    /// Returns the number of its checks.
    pub fn checks(&self) -> usize {
        self.0.checks.len()
    }

    /// Returns the error for its check of this number, which counts from 0 and has failed in `item`.
    pub fn explain(&self, check: usize, [first, second]: [u64; 2], item: u64) -> Option<Error> {
        let &(cause, at) = self.0.checks.get(check)?;
        let error = explain(cause, first, second);
        Some(match cause {
            Cause::Index | Cause::SignedIndex => error,
            _ => Error::kernel_panic("closure", at, &[item], error),
        })
    }

    /// Returns the number of its loops. A driver's remainder of floats is as long as four.
    pub fn loops(&self) -> usize {
        let loops = self.0.instructions.iter().map(|step| match step.op {
            Op::Loop | Op::For { .. } => 1,
            Op::Binary(Binary::Rem) if step.scalar.is_float() => 4,
            _ => 0,
        });
        loops.sum()
    }

    /// Returns the number of its tests for equality.
    pub fn equalities(&self) -> usize {
        let steps = self.0.instructions.iter();
        steps.filter(|step| matches!(step.op, Op::Compare(Compare::Eq | Compare::Ne))).count()
    }

    /// Returns whether it has an `f64`.
    pub fn uses_double(&self) -> bool {
        self.0
            .instructions
            .iter()
            .any(|step| step.scalar == Scalar::F64 && !matches!(step.op, Op::Constant(_)))
    }

    /// Returns whether it chooses between two plain `f64`s, and has no other reason to have that type.
    pub fn defaults_to_double(&self) -> bool {
        let all = &self.0.instructions;
        let mut doubles = all.iter().filter(|step| step.scalar == Scalar::F64);
        let is_plain = |id: &Id| matches!(all[*id].op, Op::Number(_));
        doubles.clone().any(|step| step.op == Op::Select && step.operands[1..].iter().all(is_plain))
            && !doubles.any(|step| matches!(step.op, Op::Cast | Op::Foreign { .. } | Op::Load(_)))
    }

    fn private_bytes(&self) -> usize {
        let storages = self.0.storages.iter();
        let variables = storages.filter(|storage| matches!(storage.kind, Kind::Private { .. }));
        variables.fold(0, |sum, storage| sum.saturating_add(storage.ty.size()))
    }

    /// Returns a rough count of its instructions.
    pub fn cost(&self) -> usize {
        let costs = self.0.instructions.iter().map(|step| match &step.op {
            Op::Constant(_) | Op::Number(_) | Op::Declare(_) | Op::End => 0,
            Op::Call(
                "fabs" | "floor" | "ceil" | "trunc" | "round" | "rint" | "sqrt" | "rsqrt"
                | "copysign" | "fma",
            ) => 1,
            Op::Call(_) if step.scalar.is_float() => 32,
            Op::Binary(Binary::Div | Binary::Rem) | Op::Loop | Op::For { .. } => 32,
            Op::Foreign { code, is_statement: false } if code.contains("($") => 32,
            Op::Foreign { is_statement: true, .. } => 0,
            _ => 1,
        });
        costs.sum()
    }
}

/// One number of a value, without its Rust type.
#[derive(Clone, Copy, Debug)]
pub struct Word {
    /// Its type.
    pub scalar: Scalar,
    handle: Handle,
}

impl Word {
    /// Returns the type of each number of a `T`, and its offset in bytes.
    ///
    /// # Errors
    ///
    /// Returns an error for a type that a kernel cannot hold.
    pub fn layout<T: Value>() -> Result<Vec<(Scalar, usize)>> {
        Ok(T::ty()?.scalars())
    }

    /// Returns the numbers of `value`.
    pub fn split<T: Value>(value: Expr<T>) -> Vec<Self> {
        if let Handle::Captured(scalar, _) | Handle::Literal(scalar, _) = value.handle {
            return vec![Self { scalar, handle: value.handle }];
        }
        let handles = with(|recording| {
            let ids = recording.node_of(value.handle).and_then(|node| recording.flatten(&node))?;
            Ok(Vec::from_iter(ids.into_iter().map(|id| recording.handle_of(Node::Scalar(id)))))
        });
        let handles =
            handles.unwrap_or_default().into_iter().chain(std::iter::repeat(Handle::Stray));
        Self::layout::<T>()
            .unwrap_or_default()
            .into_iter()
            .zip(handles)
            .map(|((scalar, _), handle)| Self { scalar, handle })
            .collect()
    }

    /// Makes a value of these numbers.
    pub fn join<T: Value>(words: &[Self]) -> Expr<T> {
        let ty = T::ty();
        record([], |recording, []| {
            let ids = words
                .iter()
                .map(|word| recording.numbers_of([word.handle]).map(|[id]| id))
                .collect::<Result<Ids>>()?;
            recording.unflatten(&ty?, &ids)
        })
    }

    /// Returns a number that is written into the source.
    pub fn literal(scalar: Scalar, bits: u64) -> Self {
        Self { scalar, handle: Handle::Literal(scalar, bits) }
    }

    /// Returns a number that the kernel gets as an argument.
    pub fn captured(scalar: Scalar, bits: u64) -> Self {
        Self { scalar, handle: Handle::Captured(scalar, bits) }
    }

    fn computed<const N: usize>(
        scalar: Scalar,
        words: [Self; N],
        step: impl FnOnce(&mut Recording, [Id; N]) -> Result<Id>,
    ) -> Self {
        Self { scalar, handle: compute::<(), N>(words.map(|word| word.handle), step).handle }
    }

    /// Converts as `as` does.
    pub fn cast(self, to: Scalar) -> Self {
        Self::computed(to, [self], |recording, [value]| recording.cast(value, to))
    }

    /// Returns the number of the type `to` that has the same bits.
    pub fn bitcast(self, to: Scalar) -> Self {
        Self::computed(to, [self], |recording, [value]| recording.bitcast(value, to))
    }

    /// Applies an operator to two numbers of one type. A division by zero is no failure here.
    pub fn binary(self, op: Binary, other: Self) -> Self {
        Self::computed(self.scalar, [self, other], |recording, [left, right]| {
            recording.binary(op, left, right)
        })
    }

    /// Returns the operator that has made this number of exactly `operands`, in either order.
    pub fn operator(self, operands: [Self; 2]) -> Option<Binary> {
        with(|recording| {
            let [own, a, b] =
                recording.numbers_of([self, operands[0], operands[1]].map(|word| word.handle))?;
            let step = &recording.program().instructions[own];
            Ok(match step.op {
                Op::Binary(op) if step.operands[..] == [a, b] || step.operands[..] == [b, a] => {
                    Some(op)
                }
                _ => None,
            })
        })?
    }

    /// Compares two lists of numbers as Rust compares tuples.
    pub fn compare(op: Compare, left: &[Self], right: &[Self]) -> Expr<bool> {
        compute([], |recording, []| {
            let [left, right] = [left, right].map(|words| {
                let nodes = words.iter().map(|word| recording.node_of(word.handle));
                nodes.collect::<Result<_>>().map(Node::Tuple)
            });
            recording.compare_values(op, &left?, &right?)
        })
    }

    /// Returns `if_true` where `condition` holds, and `if_false` elsewhere.
    pub fn select(condition: Expr<bool>, if_true: Self, if_false: Self) -> Self {
        Self::computed(
            if_true.scalar,
            [condition.into(), if_true, if_false],
            |recording, [condition, if_true, if_false]| {
                recording.select(condition, if_true, if_false)
            },
        )
    }

    /// Records OpenCL C in which `$` stands for each operand in turn.
    ///
    /// # Safety
    ///
    /// The code is defined for all operands in the function that is being recorded. It has a value of
    /// the type `result`, which depends on nothing that the function changes.
    pub unsafe fn foreign(code: &str, result: Scalar, operands: &[Self]) -> Self {
        // SAFETY: the caller vouches for the code and for its type.
        Self::computed(result, [], |recording, []| unsafe {
            recording.foreign_words(code, Some(result), operands)
        })
    }

    /// Records a statement in OpenCL C, in which `$` stands for each operand in turn.
    ///
    /// # Safety
    ///
    /// The statement is defined for these operands in the function that is being recorded.
    pub unsafe fn statement(code: &str, operands: &[Self]) {
        // SAFETY: the caller vouches for the code.
        with(|recording| unsafe { recording.foreign_words(code, None, operands) });
    }

    /// Makes the deferred checks that `words` depend on, where `condition` holds.
    pub fn check(words: &[Self], condition: Expr<bool>) {
        with(|recording| {
            if recording.deferred.is_empty() {
                return Ok(());
            }
            let ids = words
                .iter()
                .map(|word| recording.numbers_of([word.handle]).map(|[id]| id))
                .collect::<Result<Vec<_>>>()?;
            recording
                .numbers_of([condition.handle])
                .and_then(|[condition]| recording.check_deferred(&ids, condition))
        });
    }
}

impl Recording {
    /// # Safety
    ///
    /// As for [`Builder::foreign`](crate::trusted::ir::Builder::foreign).
    unsafe fn foreign_words(
        &mut self,
        code: &str,
        result: Option<Scalar>,
        operands: &[Word],
    ) -> Result<Id> {
        // Hidden items can give a number the wrong type, and C's own conversions have undefined cases.
        let ids = operands
            .iter()
            .map(|word| self.numbers_of([word.handle]).and_then(|[id]| self.cast(id, word.scalar)))
            .collect::<Result<Ids>>()?;
        // SAFETY: the caller vouches for the code and for its type.
        unsafe { self.foreign(code, result, &ids) }
    }

    /// Makes the deferred checks that `node` depends on. They cannot be traced through a variable or
    /// a branch, so this comes before those.
    pub(super) fn count_as_used(&mut self, node: &Node) -> Result<()> {
        match node {
            _ if self.deferred.is_empty() => Ok(()),
            Node::Scalar(id) => self
                .constant(Scalar::Bool, 1)
                .and_then(|always| self.check_deferred(&[*id], always)),
            Node::Tuple(parts) | Node::Parts(_, parts, _) => {
                parts.iter().try_for_each(|part| self.count_as_used(part))
            }
            _ => Ok(()),
        }
    }

    /// Goes back from `values` to find where each deferred check's result is used, and checks there.
    fn check_deferred(&mut self, values: &[Id], condition: Id) -> Result<()> {
        let len = self.program().instructions.len();
        let (mut may_fail, mut inputs) = (vec![false; len], vec![Vec::new(); len]);
        for check in &self.deferred {
            may_fail[check.result] = true;
            inputs[check.result].push(check.holds);
        }
        for (id, step) in self.program().instructions.iter().enumerate() {
            may_fail[id] |= step.operands.iter().any(|operand| may_fail[*operand]);
        }
        let mut is_used = vec![None; len];
        values.iter().filter(|id| may_fail[**id]).for_each(|id| is_used[*id] = Some(condition));
        for id in (0..len).rev() {
            let (Some(used), step) = (is_used[id], self.program().instructions[id].clone()) else {
                continue;
            };
            for (at, &operand) in step
                .operands
                .iter()
                .chain(&inputs[id])
                .enumerate()
                .filter(|(_, operand)| may_fail[**operand] && **operand < id)
            {
                let guard = match (&step.op, step.scalar, at) {
                    (Op::Select, _, 1) | (Op::Binary(Binary::BitAnd), Scalar::Bool, 1) => {
                        Some(step.operands[0])
                    }
                    (Op::Select, _, 2) | (Op::Binary(Binary::BitOr), Scalar::Bool, 1) => {
                        Some(self.not(step.operands[0])?)
                    }
                    _ => None,
                };
                let here =
                    guard.map_or(Ok(used), |guard| self.binary(Binary::BitAnd, used, guard))?;
                is_used[operand] = Some(
                    is_used[operand]
                        .filter(|other| *other != here)
                        .map_or(Ok(here), |other| self.binary(Binary::BitOr, other, here))?,
                );
            }
        }
        for at in 0..self.deferred.len() {
            let Deferred { result, holds, cause, numbers, location } = self.deferred[at];
            if let Some(used) = is_used[result] {
                let holds = self
                    .not(used)
                    .and_then(|is_unused| self.binary(Binary::BitOr, is_unused, holds))?;
                self.location = location;
                self.check(holds, cause, numbers)?;
            }
        }
        Ok(())
    }
}

/// Returns a buffer of the embedding kernel as a slice.
///
/// # Safety
///
/// In the function that is being recorded, `name` points to at least `len` elements of `T`, which
/// are aligned for OpenCL C and which nothing writes to.
pub unsafe fn foreign_slice<'a, T: Value + KernelType>(
    name: &str,
    len: Expr<u64>,
) -> Expr<&'a [T]> {
    let ty = T::ty();
    record([len.__as::<usize>().handle], |recording, [len]| {
        let (ty, len) = (as_element(ty?), recording.number_of(&len)?);
        if ty.size() != size_of::<T>() {
            return Err(wrong_kind());
        }
        // SAFETY: the caller vouches for the buffer, whose elements have the size of `ty`.
        let storage = unsafe { recording.foreign_buffer(name, ty, len)? };
        recording.whole(Base::Buffer(storage)).map(Node::Slice)
    })
}

/// Returns `value`. If that is used where `index` is not below `len`, that is a bad index.
#[track_caller]
pub fn check_index<T: Value, I: Int>(value: Expr<T>, index: Expr<I>, len: Expr<u64>) -> Expr<T> {
    let (ty, holds) = (T::ty(), index.__as::<u64>().lt(len));
    let cause = if I::SCALAR.is_signed() { Cause::SignedIndex } else { Cause::Index };
    record([value.handle], |recording, [value]| {
        let [holds, index, len] = recording.numbers_of([holds.handle, index.handle, len.handle])?;
        // Each number gets an instruction of its own, which no other value shares.
        let marked = recording.flatten(&value)?.into_iter().map(|id| {
            let scalar = recording.scalar(id)?;
            // SAFETY: the code is its operand, which has this type.
            let copy = unsafe { recording.foreign("$", Some(scalar), &[id])? };
            recording.require(holds, cause, [index, len], copy)
        });
        let marked = marked.collect::<Result<Ids>>()?;
        recording.unflatten(&ty?, &marked)
    })
}

/// Gives plain Rust what a closure of expressions has computed, which counts as a use of it.
pub fn enter<P: Pack>(parameter: P) -> Expr<P::Value> {
    record([parameter.pack().handle], |recording, [node]| {
        recording.count_as_used(&node).map(|()| node)
    })
}

/// Gives a closure of expressions what plain Rust has computed.
pub fn unpack<T: Value>(result: Expr<T>) -> T::Unpacked {
    T::unpack(result)
}

/// A variable that a closure in plain Rust can name.
#[diagnostic::on_unimplemented(
    message = "a closure for the device cannot capture `{Self}`",
    note = "it can capture numbers, vectors and structs; give it a buffer with `table`"
)]
pub trait Capture {
    /// What the closure sees.
    type Value;

    /// Records the variable.
    fn capture(&self) -> Expr<Self::Value>;
}

#[diagnostic::do_not_recommend]
impl<T: Value> Capture for T {
    type Value = T;

    fn capture(&self) -> Expr<T> {
        let mut bytes = Bytes::new();
        self.push_bytes(&mut bytes);
        from_bytes(T::ty(), &bytes, true).retyped::<T>().__let("", false)
    }
}

impl<T> Capture for Expr<T> {
    type Value = T;

    fn capture(&self) -> Self {
        enter(*self)
    }
}

pub fn capture<C: Capture>(variable: &C) -> Expr<C::Value> {
    variable.capture()
}

impl<T: Element> From<Expr<T>> for Word {
    fn from(value: Expr<T>) -> Self {
        Self { scalar: T::SCALAR, handle: value.handle }
    }
}
