//! Adds values to a program, and checks their types and their scopes.

use std::panic::Location;

use cl_safe::{Error, Result};
use foldhash::{HashMap, HashMapExt};
use smallvec::SmallVec;

use super::{Binary, Compare, Form, Id, Instruction, Op, Path, Program, Scalar};
use crate::trusted::range::{self, Range};

/// The functions of floats that [`Op::Call`] can name, by their number of arguments.
const FLOAT_FUNCTIONS: [&str; 3] = [
    "fabs floor ceil trunc round rint sqrt rsqrt sin cos tan sinpi cospi tanpi asin acos atan sinh \
     cosh tanh asinh acosh atanh exp exp2 exp10 expm1 log log2 log10 log1p cbrt erf erfc tgamma lgamma",
    "copysign atan2 pow hypot",
    "fma",
];
const INTEGER_FUNCTIONS: [&str; 3] = ["popcount clz", "mul_hi rotate", ""];

/// An algorithm records its closures on every call, and most have no more instructions than this.
pub(crate) const USUAL_LEN: usize = 24;

/// One run through a block. The two sides of an `If` have separate scopes.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Scope(pub(super) usize);

/// After an error, the program may be half changed and has to be dropped.
pub(crate) struct Builder {
    pub(super) program: Program,
    /// The place in the source that new checks get.
    pub(crate) location: &'static Location<'static>,
    most_instructions: usize,
    /// The scope of each instruction that has a value.
    pub(super) scopes: Vec<Option<Scope>>,
    pub(super) is_open: Vec<bool>,
    /// The open blocks, from the outside in.
    pub(super) blocks: Vec<(Id, Scope)>,
    /// The latest instruction for each operation on each list of values.
    known: HashMap<(Op, Scalar, SmallVec<[Id; 3]>), Id>,
    /// For each storage, the instruction that last loaded or stored its one scalar, that scalar,
    /// and the scope of the instruction.
    pub(super) contents: Vec<Option<(Id, Id, Scope)>>,
    /// Each local array, and the scope in which it has been filled.
    pub(super) locals: Vec<(usize, Scope)>,
    /// How the open phase has used the memory that its group shares, and whether it has written.
    pub(super) in_phase: Option<Vec<(Path, bool)>>,
}

#[cold]
pub(crate) fn refusal(reason: &str) -> Error {
    Error::invalid_input(reason)
}

pub(super) fn require(condition: bool, reason: &str) -> Result<()> {
    if condition { Ok(()) } else { Err(refusal(reason)) }
}

pub(super) fn require_types(are_right: bool) -> Result<()> {
    require(are_right, "an operation was given a value of the wrong type")
}

impl Builder {
    pub(crate) fn new(most_instructions: usize) -> Self {
        let (blocks, contents, locals) = Default::default();
        let program = Program { instructions: Vec::with_capacity(USUAL_LEN), ..Program::default() };
        let (scopes, known) = (Vec::with_capacity(USUAL_LEN), HashMap::with_capacity(USUAL_LEN));
        let (location, is_open) = (Location::caller(), vec![true]);
        Self {
            program,
            location,
            most_instructions,
            scopes,
            is_open,
            blocks,
            known,
            contents,
            locals,
            in_phase: None,
        }
    }

    pub(crate) fn program(&self) -> &Program {
        &self.program
    }

    pub(crate) fn finish(self) -> Result<Program> {
        require(self.blocks.is_empty(), "a block has no end")?;
        Ok(self.program)
    }

    pub(super) fn scope(&self) -> Scope {
        self.blocks.last().map_or(Scope(0), |block| block.1)
    }

    /// Returns the type of a value that can be used here, and its number of lanes.
    fn type_of(&self, id: Id) -> Result<(Scalar, usize)> {
        let is_visible = matches!(self.scopes.get(id), Some(Some(scope)) if self.is_open[scope.0]);
        require(is_visible, "a value was used outside the block that it belongs to")?;
        Ok((self.program.instructions[id].scalar, self.program.instructions[id].lanes))
    }

    pub(crate) fn scalar(&self, id: Id) -> Result<Scalar> {
        let (scalar, lanes) = self.type_of(id)?;
        require_types(lanes == 1).map(|()| scalar)
    }

    /// Returns the type that all of `operands` have.
    pub(super) fn common(&self, operands: &[Id]) -> Result<Scalar> {
        let scalar = self.scalar(operands[0])?;
        operands[1..].iter().try_for_each(|id| require_types(self.scalar(*id)? == scalar))?;
        Ok(scalar)
    }

    /// Adds an instruction, which has a value if it has `lanes`.
    pub(super) fn push(
        &mut self,
        op: Op,
        scalar: Scalar,
        lanes: usize,
        operands: &[Id],
    ) -> Result<Id> {
        let id = self.program.instructions.len();
        if id >= self.most_instructions {
            let most = self.most_instructions;
            return Err(Error::invalid_input(format!("it has more than {most} operations")));
        }
        operands.iter().try_for_each(|id| self.type_of(*id).map(drop))?;
        let is_everywhere = matches!(op, Op::Constant(_) | Op::Number(_));
        self.scopes.push((lanes > 0).then(|| if is_everywhere { Scope(0) } else { self.scope() }));
        let (operands, parent) = (operands.into(), self.blocks.last().map(|block| block.0));
        self.program.instructions.push(Instruction {
            op,
            operands,
            scalar,
            lanes,
            twin: id,
            parent,
            name: "",
        });
        Ok(id)
    }

    pub(super) fn statement(&mut self, op: Op, operands: &[Id]) -> Result<Id> {
        self.push(op, Scalar::Bool, 0, operands)
    }

    /// Adds an instruction whose value its operands decide, unless an equal one is in scope.
    pub(super) fn pure(
        &mut self,
        op: Op,
        scalar: Scalar,
        lanes: usize,
        operands: &[Id],
    ) -> Result<Id> {
        let twins = operands.iter().map(|id| self.program.instructions[*id].twin).collect();
        let key = (op.clone(), scalar, twins);
        let earlier = self.known.get(&key).copied();
        if let Some(earlier) = earlier.filter(|id| self.type_of(*id).is_ok()) {
            return Ok(earlier);
        }
        let id = self.push(op, scalar, lanes, operands)?;
        self.program.instructions[id].twin = self.program.instructions[earlier.unwrap_or(id)].twin;
        self.known.insert(key, id);
        Ok(id)
    }

    /// Like [`pure`](Self::pure), but an integer of constants becomes a constant.
    fn folded(&mut self, op: Op, scalar: Scalar, operands: &[Id]) -> Result<Id> {
        let constants: Option<SmallVec<[_; 3]>> =
            operands.iter().map(|id| self.program.constant(*id).map(Range::of)).collect();
        let is_exact = |id: &Id| self.program.instructions[*id].scalar != Scalar::F16;
        let result = constants
            .filter(|_| operands.iter().all(is_exact))
            .and_then(|all| range::apply(&op, scalar, &all)?.only());
        match result {
            Some(number) => self.integer(scalar, number),
            None => self.pure(op, scalar, 1, operands),
        }
    }

    pub(crate) fn constant(&mut self, scalar: Scalar, bits: u64) -> Result<Id> {
        self.pure(Op::Constant(scalar.truncate(bits.into())), scalar, 1, &[])
    }

    /// Returns the bits of a constant.
    pub(crate) fn bits(&self, id: Id) -> Option<u64> {
        if let Op::Constant(bits) = self.program.instructions.get(id)?.op {
            Some(bits)
        } else {
            None
        }
    }

    pub(crate) fn integer(&mut self, scalar: Scalar, number: i128) -> Result<Id> {
        self.constant(scalar, number as u64)
    }

    pub(crate) fn usize(&mut self, number: usize) -> Result<Id> {
        self.constant(Scalar::USIZE, number as u64)
    }

    /// Gives a value a name for the printed source, unless it has one.
    pub(crate) fn name(&mut self, id: Id, name: &'static str) {
        let instruction = self.program.instructions.get_mut(id);
        instruction
            .into_iter()
            .filter(|step| step.name.is_empty())
            .for_each(|step| step.name = name);
    }

    /// Gives a local array or a work item's variable the name that the kernel has for it.
    pub(crate) fn name_storage(&mut self, storage: usize, name: &'static str) {
        let storage = self.program.storages.get_mut(storage);
        storage
            .into_iter()
            .filter(|storage| storage.name.is_empty())
            .for_each(|storage| storage.name = name);
    }

    pub(crate) fn negate(&mut self, value: Id) -> Result<Id> {
        let scalar = self.scalar(value)?;
        require_types(scalar.is_integer() || scalar.is_float())?;
        match self.bits(value).filter(|_| scalar.is_float()) {
            Some(bits) => self.constant(scalar, bits ^ 1 << (scalar.bits() - 1)),
            None => self.folded(Op::Negate, scalar, &[value]),
        }
    }

    pub(crate) fn not(&mut self, value: Id) -> Result<Id> {
        let scalar = self.scalar(value)?;
        require_types(scalar.is_integer() || scalar == Scalar::Bool)?;
        self.folded(Op::Not, scalar, &[value])
    }

    pub(crate) fn binary(&mut self, op: Binary, left: Id, right: Id) -> Result<Id> {
        use Binary::*;
        let scalar = self.common(&[left, right])?;
        require_types(match op {
            Add | Sub | Mul | Div | Rem | Min | Max if scalar.is_float() => true,
            BitAnd | BitOr | BitXor if scalar == Scalar::Bool => true,
            _ => scalar.is_integer(),
        })?;
        let is_flag = scalar == Scalar::Bool;
        match (op, self.program.constant(left), self.program.constant(right)) {
            (Add | Sub | SaturatingSub | BitOr | Shl | Shr, _, Some(0)) => Ok(left),
            (Mul | Div, _, Some(1)) => Ok(left),
            (Add | BitOr, Some(0), _) | (Mul, Some(1), _) => Ok(right),
            (Min | Max, ..) if left == right && scalar.is_integer() => Ok(left),
            (BitAnd, _, Some(1)) if is_flag => Ok(left),
            (BitAnd, Some(1), _) if is_flag => Ok(right),
            (Mul, Some(0), _) | (Mul, _, Some(0)) | (Rem, _, Some(1)) => self.constant(scalar, 0),
            _ => self.folded(Op::Binary(op), scalar, &[left, right]),
        }
    }

    /// Returns `left * factor + right`.
    pub(crate) fn scaled(&mut self, left: Id, factor: Id, right: Id) -> Result<Id> {
        let product = self.binary(Binary::Mul, left, factor)?;
        self.binary(Binary::Add, product, right)
    }

    pub(crate) fn compare(&mut self, op: Compare, left: Id, right: Id) -> Result<Id> {
        require_types(self.common(&[left, right])? != Scalar::F16)?;
        // A counter is below its end. The proof's intervals show that only for an end that they know.
        let counter = &self.program.instructions[left];
        let is_counter = counter.op == Op::For { is_inclusive: false };
        if op == Compare::Lt && is_counter && counter.operands[1] == right {
            return self.constant(Scalar::Bool, 1);
        }
        self.folded(Op::Compare(op), Scalar::Bool, &[left, right])
    }

    pub(crate) fn select(&mut self, condition: Id, if_true: Id, if_false: Id) -> Result<Id> {
        require_types(self.scalar(condition)? == Scalar::Bool)?;
        let scalar = self.common(&[if_true, if_false])?;
        match self.program.constant(condition) {
            Some(0) => Ok(if_false),
            None if if_true != if_false => {
                self.pure(Op::Select, scalar, 1, &[condition, if_true, if_false])
            }
            _ => Ok(if_true),
        }
    }

    pub(crate) fn cast(&mut self, value: Id, to: Scalar) -> Result<Id> {
        match (self.scalar(value)?, to) {
            (from, _) if from == to => Ok(value),
            // Generic code writes its constants as `f64`s, which a device may lack.
            (Scalar::F64, Scalar::F32) if self.bits(value).is_some() => {
                let rounded = f64::from_bits(self.bits(value).unwrap_or(0)) as f32;
                self.constant(to, rounded.to_bits().into())
            }
            (Scalar::F16, Scalar::F32) | (Scalar::F32, Scalar::F16) => {
                self.pure(Op::Cast, to, 1, &[value])
            }
            (from, _) => {
                require_types(from != Scalar::F16 && (to.is_integer() || to.is_float()))?;
                self.folded(Op::Cast, to, &[value])
            }
        }
    }

    pub(crate) fn bitcast(&mut self, value: Id, to: Scalar) -> Result<Id> {
        let from = self.scalar(value)?;
        require_types(from.size() == to.size() && ![from, to].contains(&Scalar::Bool))?;
        if from == to { Ok(value) } else { self.pure(Op::Bitcast, to, 1, &[value]) }
    }

    pub(crate) fn call(&mut self, function: &'static str, operands: &[Id]) -> Result<Id> {
        require_types((1..=3).contains(&operands.len()))?;
        let scalar = if function == "pown" {
            require_types(operands.len() == 2 && self.scalar(operands[1])? == Scalar::I32)?;
            self.scalar(operands[0])
                .and_then(|base| require_types(base.is_float()).map(|()| base))?
        } else {
            let scalar = self.common(operands)?;
            let known = if scalar.is_float() { FLOAT_FUNCTIONS } else { INTEGER_FUNCTIONS };
            let is_known =
                known[operands.len() - 1].split_whitespace().any(|name| name == function);
            require_types(is_known && (scalar.is_float() || scalar.is_integer()))
                .map(|()| scalar)?
        };
        self.pure(Op::Call(function), scalar, 1, operands)
    }

    /// Returns the lanes of a vector, or a scalar by itself.
    pub(super) fn lanes(&mut self, value: Id) -> Result<Vec<Id>> {
        match self.type_of(value)? {
            (_, 1) => Ok(vec![value]),
            (scalar, lanes) => {
                (0..lanes).map(|lane| self.pure(Op::Lane(lane), scalar, 1, &[value])).collect()
            }
        }
    }

    /// Adds OpenCL C in which `$` stands for each operand in turn. It has a value of the type
    /// `result`, or else is a statement.
    ///
    /// # Safety
    ///
    /// The code is defined for these operands in the function that the program will be part of, and
    /// has a value of that type, which depends on nothing that the program changes.
    pub(crate) unsafe fn foreign(
        &mut self,
        code: &str,
        result: Option<Scalar>,
        operands: &[Id],
    ) -> Result<Id> {
        require(self.program.form == Form::Function, "a kernel cannot call OpenCL C")?;
        require_types(code.bytes().filter(|&byte| byte == b'$').count() == operands.len())?;
        operands.iter().try_for_each(|id| self.scalar(*id).map(drop))?;
        let op = Op::Foreign { code: code.into(), is_statement: result.is_none() };
        self.push(op, result.unwrap_or(Scalar::Bool), result.is_some().into(), operands)
    }
}

/// Whether the printed source may call `name`, so that no variable can have it.
pub(crate) fn is_function(name: &str) -> bool {
    FLOAT_FUNCTIONS
        .iter()
        .chain(&INTEGER_FUNCTIONS)
        .any(|all| all.split_whitespace().any(|known| known == name))
}
