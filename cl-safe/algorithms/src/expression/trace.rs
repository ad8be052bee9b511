//! Records what a closure does to its expressions, as the body of a function in OpenCL C.
//!
//! An [`Expr`](crate::Expr) is `Copy` and has no lifetime, so it cannot point to the recording. The
//! recording belongs to the thread instead, and a node says which recording made it.

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Write;
use std::mem::ManuallyDrop;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use cl_safe::{Error, Result};

use super::types::{Class, Kind};

/// The most operations in one closure. Compilers need minutes for many more.
pub(crate) const MOST_OPERATIONS: usize = 20_000;

thread_local! {
    /// It is `None` between calls. With no destructor, it can still be used while a thread ends.
    static RECORDING: ManuallyDrop<RefCell<Option<Recording>>> =
        const { ManuallyDrop::new(RefCell::new(None)) };
}

fn replace_recording(new: Option<Recording>) -> Option<Recording> {
    RECORDING.with(|it| it.replace(new))
}

/// A value in an expression, without its Rust type.
#[derive(Clone, Copy, Debug)]
pub struct Node {
    pub(crate) kind: Kind,
    origin: Origin,
}

#[derive(Clone, Copy, Debug)]
enum Origin {
    /// The bits of a number that the kernel gets as an argument.
    Captured(u64),
    /// The bits of a number that never changes, and so is written into the source.
    Literal(u64),
    /// The variable `v{index}`. `f{fault}` is the bad index that it depends on, if there is one.
    Variable { recording: u64, index: usize, fault: Option<usize> },
    /// The result of an operation outside any recording.
    Stray,
}

/// What all the functions of one program have captured.
#[derive(Default)]
pub(crate) struct Captures {
    pub(crate) numbers: Vec<u64>,
    /// Each source in OpenCL C, with the names of the functions in it that are called.
    pub(crate) functions: BTreeMap<Arc<str>, BTreeSet<Arc<str>>>,
    pub(crate) uses_double: bool,
    pub(crate) checks_indices: bool,
    pub(crate) searches: usize,
    /// A rough count of instructions, which decides how often the code is worth repeating.
    pub(crate) cost: usize,
}

pub(crate) struct Recording {
    id: u64,
    body: String,
    operations: usize,
    error: Option<Error>,
    pub(crate) captures: Captures,
}

/// Puts back the recording that was active, also if the closure panics.
struct Outer(Option<Recording>);

impl Drop for Outer {
    fn drop(&mut self) {
        replace_recording(self.0.take());
    }
}

/// Runs `build`, and returns the statements of a function that gives its nodes as a `result`.
pub(crate) fn record(
    captures: &mut Captures,
    result: &str,
    build: impl FnOnce() -> Result<Vec<Node>>,
) -> Result<String> {
    static NEXT_ID: AtomicU64 = AtomicU64::new(0);
    let _outer = Outer(replace_recording(Some(Recording {
        id: NEXT_ID.fetch_add(1, Ordering::Relaxed),
        body: String::with_capacity(256),
        operations: 0,
        error: None,
        captures: std::mem::take(captures),
    })));
    let nodes = build()?;
    let mut recording = replace_recording(None).ok_or_else(stray)?;
    recording.report_faults(&nodes);
    if result != "void" {
        let mut members = String::new();
        for &node in &nodes {
            members.extend(["MEMBER(", node.kind.name(), ", "]);
            recording.write_operand(&mut members, node);
            members.push(')');
        }
        let members = if nodes.is_empty() { "0" } else { &members };
        _ = writeln!(recording.body, "return ({result}){{{members}}};");
    }
    *captures = recording.captures;
    recording.error.map_or(Ok(recording.body), Err)
}

/// Runs `step` on the active recording, unless there is none or it has failed.
pub(crate) fn with_recording<R>(step: impl FnOnce(&mut Recording) -> R) -> Option<R> {
    RECORDING.with(|it| it.borrow_mut().as_mut().filter(|it| it.error.is_none()).map(step))
}

fn stray() -> Error {
    Error::invalid_input("an expression or a table was used outside the closure that it belongs to")
}

impl Node {
    pub(crate) fn captured(kind: Kind, bits: u64) -> Self {
        Self { kind, origin: Origin::Captured(bits) }
    }

    pub(crate) fn literal(kind: Kind, bits: u64) -> Self {
        Self { kind, origin: Origin::Literal(bits) }
    }

    /// Records an operation. In `pattern`, `$0` to `$9` stand for the operands, `$V` for the result,
    /// `$T` for its type, and `$W` for the type in which that wraps.
    pub(crate) fn apply(kind: Kind, pattern: &str, operands: &[Self]) -> Self {
        Self::recorded(kind, |recording| {
            let fault = recording.first_fault(operands);
            recording.assign(kind, pattern, operands, fault)
        })
    }

    /// Like [`apply`](Self::apply), for an operation that takes dozens of instructions.
    pub(crate) fn apply_costly(kind: Kind, pattern: &str, operands: &[Self]) -> Self {
        with_recording(|recording| recording.captures.cost += 32);
        Self::apply(kind, pattern, operands)
    }

    /// Records a choice between two values. A bad index in the other one does no harm.
    pub(crate) fn select(self, if_true: Self, if_false: Self) -> Self {
        Self::recorded(if_true.kind, |recording| {
            let mut fault = self.fault();
            if if_true.fault().or(if_false.fault()).is_some() {
                let [own, a, b] = [self, if_true, if_false]
                    .map(|it| it.fault().map_or("NO_FAULT".to_owned(), |at| format!("f{at}")));
                let pattern = format!("first_fault({own}, choose_fault($0, {a}, {b}))");
                fault = Some(recording.fault(&pattern, &[self]));
            }
            recording.assign(if_true.kind, "$0 ? $1 : $2", &[self, if_true, if_false], fault)
        })
    }

    /// Returns a value that is used only where `condition` holds, so that its faults count only
    /// there.
    pub(crate) fn only_if(self, condition: Self) -> Self {
        match self.fault() {
            Some(_) => condition.select(self, Self::literal(self.kind, 0)),
            None => self,
        }
    }

    /// Records that `self` is used as an index below `len`, and returns whether it is one.
    pub(crate) fn check_index(self, len: Self) -> Self {
        let is_inside = Self::apply(Kind::BOOL, "(ulong)$0 < $1", &[self, len]);
        Self::recorded(Kind::BOOL, |recording| {
            recording.captures.checks_indices = true;
            let kind = if self.kind.class == Class::Signed { "$1 < 0 ? 2 : 1" } else { "1" };
            let own = format!("(Fault){{$0 ? 0 : {kind}, (ulong)$1, $2}}");
            let pattern = match self.fault() {
                Some(earlier) => format!("first_fault(f{earlier}, {own})"),
                None => own,
            };
            let fault = recording.fault(&pattern, &[is_inside, self, len]);
            recording.assign(Kind::BOOL, "$0", &[is_inside], Some(fault))
        })
    }

    /// Records a statement whose operands depend on no bad index.
    pub(crate) fn statement(pattern: &str, operands: &[Self]) {
        with_recording(|recording| recording.statement(Kind::BOOL, pattern, operands));
    }

    /// Like [`statement`](Self::statement), but it runs only for the elements that exist.
    pub(crate) fn effect(pattern: &str, operands: &[Self]) {
        Self::statement(&format!("if (i < n) {pattern}"), operands);
    }

    fn recorded(kind: Kind, step: impl FnOnce(&mut Recording) -> Self) -> Self {
        with_recording(step).unwrap_or(Self { kind, origin: Origin::Stray })
    }

    fn fault(self) -> Option<usize> {
        if let Origin::Variable { fault, .. } = self.origin { fault } else { None }
    }
}

impl Recording {
    fn assign(
        &mut self,
        kind: Kind,
        pattern: &str,
        operands: &[Node],
        fault: Option<usize>,
    ) -> Node {
        let index = self.operations;
        _ = write!(self.body, "{} v{index} = ", kind.name());
        self.statement(kind, pattern, operands);
        Node { kind, origin: Origin::Variable { recording: self.id, index, fault } }
    }

    fn fault(&mut self, pattern: &str, operands: &[Node]) -> usize {
        let index = self.operations;
        _ = write!(self.body, "Fault f{index} = ");
        self.statement(Kind::BOOL, pattern, operands);
        index
    }

    fn first_fault(&mut self, nodes: &[Node]) -> Option<usize> {
        nodes.iter().filter_map(|node| node.fault()).reduce(|first, second| match first == second {
            true => first,
            false => self.fault(&format!("first_fault(f{first}, f{second})"), &[]),
        })
    }

    fn report_faults(&mut self, nodes: &[Node]) {
        if let Some(fault) = self.first_fault(nodes) {
            _ = writeln!(self.body, "if (i < n) report_fault(f{fault}, report);");
        }
    }

    fn statement(&mut self, kind: Kind, pattern: &str, operands: &[Node]) {
        let mut body = std::mem::take(&mut self.body);
        let mut parts = pattern.split('$');
        body.extend(parts.next());
        for part in parts {
            match part.as_bytes()[0] {
                b'V' => _ = write!(body, "v{}", self.operations),
                b'T' => body.push_str(kind.name()),
                b'W' => body.push_str(kind.wrapping().name()),
                digit => self.write_operand(&mut body, operands[usize::from(digit - b'0')]),
            }
            body.push_str(&part[1..]);
        }
        self.body = body + ";\n";
        self.note_type(kind);
        self.operations += 1;
        self.captures.cost += 1;
        if self.operations > MOST_OPERATIONS {
            let reason = format!("an expression has more than {MOST_OPERATIONS} operations");
            self.error.get_or_insert(Error::invalid_input(reason));
        }
    }

    fn write_operand(&mut self, text: &mut String, Node { kind, origin }: Node) {
        self.note_type(kind);
        let (name, bits) = (kind.name(), Kind::unsigned(kind.size).name());
        _ = match origin {
            Origin::Variable { recording, index, .. } if recording == self.id => {
                write!(text, "v{index}")
            }
            Origin::Literal(value) => write!(text, "as_{name}(({bits}){value}ul)"),
            Origin::Captured(value) => {
                self.captures.numbers.push(value);
                write!(text, "as_{name}(({bits})c{})", self.captures.numbers.len() - 1)
            }
            Origin::Variable { .. } | Origin::Stray => return self.error = Some(stray()),
        };
    }

    fn note_type(&mut self, kind: Kind) {
        self.captures.uses_double |= kind.is_float() && kind.size == 8;
    }
}
