//! A kernel as a list of instructions, and the builder that refuses what would be unsound.
//!
//! Control flow is structured: `If`, `Loop`, `For`, `Block` and `Phase` each open a block that an
//! `End` closes. A value can be used until its block ends, and variables carry the rest.

mod builder;
mod control;
mod groups;
mod images;
mod memory;
mod parameters;
mod types;

use std::panic::Location;
use std::sync::Arc;

pub(crate) use builder::{Builder, USUAL_LEN, is_function, refusal};
pub(crate) use groups::Dealing;
pub(crate) use images::{FARTHEST_SAMPLE, sampler_modes};
pub(crate) use memory::Place;
use smallvec::SmallVec;
pub use types::Scalar;
pub(crate) use types::{Struct, Type};

/// The index of an instruction, which also stands for its value or its block.
pub(crate) type Id = usize;

/// The numbers of a value, which seldom has many.
pub(crate) type Ids = SmallVec<[Id; 4]>;

/// A launch's numbers start with its size along x, y and z, and then the origin of the present part.
pub(crate) const FIXED_NUMBERS: usize = 6;

#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub(crate) struct Program {
    pub(crate) instructions: Vec<Instruction>,
    pub(crate) storages: Vec<Storage>,
    pub(crate) parameters: Vec<Parameter>,
    /// The type and the name of each number that the launch gives.
    pub(crate) numbers: Vec<(Scalar, &'static str, &'static str)>,
    /// The first check has the number 1.
    pub(crate) checks: Vec<(Cause, &'static Location<'static>)>,
    pub(crate) form: Form,
    /// The position of the work item or the group, along x, y and z.
    pub(crate) position: SmallVec<[Id; 3]>,
}

/// What one run of the instructions stands for.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub(crate) enum Form {
    /// One work item of a launch that has this many axes.
    Item(usize),
    /// A work-group of this many rows and columns.
    Group([usize; 2]),
    /// The body of a function in another crate's kernel.
    #[default]
    Function,
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub(crate) struct Instruction {
    pub(crate) op: Op,
    pub(crate) operands: SmallVec<[Id; 3]>,
    /// The value's type, if there is a value. Only loads give several lanes.
    pub(crate) scalar: Scalar,
    pub(crate) lanes: usize,
    /// The first instruction that always has the same value.
    pub(crate) twin: Id,
    /// The instruction that has opened its block.
    pub(crate) parent: Option<Id>,
    pub(crate) name: &'static str,
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub(crate) enum Op {
    Constant(u64),
    /// One of the launch's numbers.
    Number(usize),
    /// The position along an axis: of the item in the launch, or of the group.
    Position(usize),
    /// The position along an axis of the item in its group.
    LocalPosition(usize),
    Negate,
    Not,
    Binary(Binary),
    Compare(Compare),
    Select,
    /// Converts as Rust's `as` does.
    Cast,
    Bitcast,
    /// A built-in function that is defined for all its arguments, which have the result's type.
    Call(&'static str),
    Lane(usize),

    /// Sets a private variable to zeros.
    Declare(usize),
    /// The path's indices are the first operands of these three.
    Load(Path),
    Store(Path),
    Atomic(Path, Atomic),
    /// An image and a sampler.
    ReadImage(usize, usize),
    WriteImage(usize),

    /// Unless its first operand is true, this reports the others and leaves the phase or the kernel.
    Check,
    /// A guard is left out where its condition is proved.
    If {
        is_guard: bool,
    },
    Else,
    Loop,
    /// Its operands are the start, the end and the step, and its value is the counter.
    For {
        is_inclusive: bool,
    },
    Block,
    Phase,
    End,
    Break(Id),
    Continue(Id),
    /// What remains of an `If` whose block has moved out.
    Nothing,

    /// OpenCL C from the crate that embeds a function, in which `$` stands for each operand in turn.
    Foreign {
        code: Arc<str>,
        is_statement: bool,
    },
}

/// Integers wrap, and a shift's distance is taken modulo the number of bits. Dividing by zero, or
/// the least integer by -1, divides by 1 instead.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
#[allow(missing_docs)]
pub enum Binary {
    Add,
    Sub,
    Mul,
    Div,
    Rem,
    BitAnd,
    BitOr,
    BitXor,
    Shl,
    Shr,
    Min,
    Max,
    SaturatingAdd,
    SaturatingSub,
}

/// A comparison, by the name of its method in Rust.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
#[allow(missing_docs)]
pub enum Compare {
    Eq,
    Ne,
    Lt,
    Le,
    Gt,
    Ge,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Atomic {
    Load,
    Swap,
    CompareExchange,
    Update(Binary),
}

/// What a failed check means. Its two numbers are in the comments.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Cause {
    /// The index and the length.
    Index,
    /// The same, for an index that may be negative.
    SignedIndex,
    /// The start and the end of a slice.
    Order,
    /// The capacity, and nothing.
    Full,
    Message(&'static str),
}

/// The way from a storage to a number or a vector in it.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(crate) struct Path {
    pub(crate) storage: usize,
    /// Each is a struct's member, or `None` for the next index among the operands.
    pub(crate) steps: SmallVec<[Option<usize>; 2]>,
    pub(crate) sharing: Sharing,
    /// If this is above 1, the path stands for so many consecutive elements.
    pub(crate) run: usize,
}

/// Which work items may be using the same memory.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(crate) enum Sharing {
    /// Any, so this is only for reading.
    Any,
    /// None, as long as all take their parts in this way.
    Own(Option<Arc<Dealing>>),
    Atomic,
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub(crate) struct Storage {
    pub(crate) name: &'static str,
    /// The type of the variable or the table, or else that of each element.
    pub(crate) ty: Type,
    pub(crate) kind: Kind,
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub(crate) enum Kind {
    /// Unless it `is_per_item`, it has the same value in a whole work-group.
    Private {
        is_per_item: bool,
    },
    /// The bits of each scalar.
    Table(Arc<[u64]>),
    Local([usize; 2]),
    /// The extents are the length along each axis, outermost first.
    Buffer {
        role: Role,
        extents: SmallVec<[Id; 3]>,
    },
    /// A buffer of the crate that embeds a function, with its name and its length.
    Foreign(Arc<str>, Id),
    Image {
        is_written: bool,
        extents: SmallVec<[Id; 3]>,
    },
    /// A constant one has its [flags](crate::Sampler), and any other is a parameter.
    Sampler(Option<u8>),
}

/// How the work items share a buffer.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Role {
    /// Any of them reads any element.
    Shared,
    /// Each item or group has one element.
    Element {
        is_written: bool,
    },
    /// Each item has one row, whose length is the only extent.
    Row,
    /// Each group has a window of this many rows and columns.
    Tile([usize; 2]),
    Atomic,
    /// The elements of a list. The next storage is its counter.
    List,
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub(crate) enum Parameter {
    /// The index of its first number, and each scalar with its offset.
    Value(usize, Vec<(Scalar, usize)>),
    /// A storage, and the index of the number that is its first extent.
    Storage(usize, usize),
}

impl Op {
    pub(crate) fn path(&self) -> Option<&Path> {
        match self {
            Self::Load(path) | Self::Store(path) | Self::Atomic(path, _) => Some(path),
            _ => None,
        }
    }

    /// Whether it depends on nothing but its operands, and so can be computed anywhere after them.
    pub(crate) fn is_pure(&self) -> bool {
        use Op::*;
        matches!(
            self,
            Constant(_)
                | Number(_)
                | Position(_)
                | LocalPosition(_)
                | Negate
                | Not
                | Binary(_)
                | Compare(_)
                | Select
                | Cast
                | Bitcast
                | Call(_)
                | Lane(_)
        )
    }

    pub(crate) fn opens_block(&self) -> bool {
        matches!(self, Self::If { .. } | Self::Loop | Self::For { .. } | Self::Block | Self::Phase)
    }

    /// Whether it may change the memory of its path.
    pub(crate) fn writes(&self) -> bool {
        matches!(self, Self::Store(_))
            || matches!(self, Self::Atomic(_, atomic) if *atomic != Atomic::Load)
    }
}

impl Program {
    pub(crate) fn constant(&self, id: Id) -> Option<i128> {
        match self.instructions[id] {
            Instruction { op: Op::Constant(bits), scalar, .. } if !scalar.is_float() => {
                Some(scalar.extend(bits))
            }
            _ => None,
        }
    }

    /// Returns the instructions between the one that opens `block` and its `End`.
    pub(crate) fn inside(&self, block: Id) -> impl Iterator<Item = (Id, &Instruction)> {
        let rest = self.instructions.iter().enumerate().skip(block + 1);
        rest.take_while(move |(_, step)| step.op != Op::End || step.parent != Some(block))
    }

    /// Returns the blocks around `id`, from the inside out.
    pub(crate) fn around(&self, id: Id) -> impl Iterator<Item = Id> {
        std::iter::successors(self.instructions[id].parent, |block| {
            self.instructions[*block].parent
        })
    }

    pub(crate) fn phase_of(&self, id: Id) -> Option<Id> {
        self.around(id).find(|block| self.instructions[*block].op == Op::Phase)
    }

    /// Returns the private scalar that `op` loads or stores.
    pub(crate) fn variable_of(&self, op: &Op) -> Option<usize> {
        let storage = op.path()?.storage;
        matches!(
            self.storages[storage],
            Storage { ty: Type::Scalar(_), kind: Kind::Private { .. }, .. }
        )
        .then_some(storage)
    }
}
