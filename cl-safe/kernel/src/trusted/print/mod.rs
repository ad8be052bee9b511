//! Prints a program as OpenCL C 1.2, without the checks that a proof makes needless.

mod declarations;
mod expressions;
mod loops;
mod names;
mod statements;

use std::collections::BTreeSet;
use std::fmt::Write;
use std::sync::Arc;

use super::barriers::{self, Barrier};
use super::compiler::Compiler;
use super::ir::{
    Atomic, Binary, FIXED_NUMBERS, Form, Id, Kind, Op, Parameter, Program, Role, Scalar, Struct,
    Type,
};
use super::liveness::Liveness;
use super::proof::{self, Proof};
use names::Names;

/// What a kernel's source depends on besides its program and its proof.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(super) struct Options {
    pub(super) compiler: Compiler,
    /// Whether the launch comes in parts, each with an origin.
    pub(super) is_split: bool,
    /// Whether the work-groups divide the launch, so that no item is past its end.
    pub(super) is_even: bool,
}

/// The number that a record has in place of a check's if llvmpipe has ended a loop.
pub(super) const LOOP_LIMIT: u32 = u32::MAX;

/// What a launch passes for one parameter of the printed kernel.
#[derive(Clone, Copy)]
pub(super) enum Passed {
    /// The index of a number, and its size in bytes.
    Number(usize, usize),
    Storage(usize),
    /// Some drivers mishandle a kernel with no parameters, so it gets one that it ignores.
    Nothing,
}

pub(super) struct PrintedKernel {
    pub(super) name: String,
    pub(super) source: String,
    pub(super) parameters: Vec<Passed>,
    /// Whether it also takes a failure record.
    pub(super) is_reporting: bool,
}

/// A function's part of another crate's source.
#[derive(Debug)]
pub struct PrintedFunction {
    /// What it has in common with other functions, of which a source needs each only once.
    pub helpers: BTreeSet<String>,
    /// The types and the tables, which go before the function.
    pub declarations: String,
    /// The statements. They use the macro `CHECK(holds, check, first, second, exit)`.
    pub body: String,
    /// Whether the proof has left any of its checks in place.
    pub has_checks: bool,
}

struct Printer<'a> {
    program: &'a Program,
    proof: &'a Proof,
    liveness: Liveness,
    barriers: Vec<Barrier>,
    options: Options,
    /// What makes the names at file scope differ from those of other functions.
    prefix: &'a str,
    /// The numbers and the checks of the functions before this one.
    first: [usize; 2],
    names: Names,
    storage_names: Vec<String>,
    structs: Vec<(Arc<Struct>, String, Vec<String>)>,
    /// The typedefs and the tables.
    declarations: String,
    helpers: BTreeSet<String>,
    body: String,
    depth: usize,
    /// How each value is written, and whether that needs no parentheses.
    texts: Vec<(String, bool)>,
    /// The values that have no variable yet, and that read memory which may change.
    pending: Vec<Id>,
    has_end_label: Vec<bool>,
    has_next_label: Vec<bool>,
    is_unrolled: Vec<bool>,
    /// Whether each instruction is a loop that [reports after its end](Self::late_loop).
    reports_late: Vec<bool>,
    /// Whether a failure in a phase has to stop the group before a loop.
    stops_group: bool,
    /// Whether it has loops on llvmpipe, which ends them in silence after 65,535 rounds in all.
    limits_loops: bool,
}

impl<'a> Printer<'a> {
    fn new(
        program: &'a Program,
        proof: &'a Proof,
        options: Options,
        prefix: &'a str,
        first: [usize; 2],
    ) -> Self {
        let (len, liveness) = (program.instructions.len(), Liveness::of(program, proof));
        let (names, storage_names, structs, declarations, helpers, body, pending) =
            Default::default();
        let mut printer = Self {
            barriers: barriers::place(program, &liveness),
            program,
            proof,
            liveness,
            options,
            prefix,
            first,
            names,
            storage_names,
            structs,
            declarations,
            helpers,
            body,
            pending,
            depth: 1,
            texts: vec![Default::default(); len],
            has_end_label: vec![false; len],
            has_next_label: vec![false; len],
            is_unrolled: Vec::new(),
            reports_late: vec![false; len],
            stops_group: false,
            limits_loops: false,
        };
        printer.is_unrolled = printer.find_unrolled();
        printer.stops_group = printer.has(|id, _| printer.may_be_endless(id))
            && printer.has(|id, op| *op == Op::Check && program.phase_of(id).is_some());
        printer.name_storages();
        printer
    }

    fn has(&self, test: impl Fn(Id, &Op) -> bool) -> bool {
        self.program
            .instructions
            .iter()
            .enumerate()
            .any(|(id, step)| self.liveness.is_live[id] && test(id, &step.op))
    }

    fn line(&mut self, text: impl std::fmt::Display) {
        _ = writeln!(self.body, "{:1$}{text}", "", 4 * self.depth);
    }

    /// Returns the declarations of the kernel's parameters, and what a launch passes for each.
    fn parameters(&mut self) -> Vec<(String, Passed)> {
        let program = self.program;
        let mut values = vec![None; program.numbers.len()];
        for (id, step) in
            program.instructions.iter().enumerate().filter(|(id, _)| self.liveness.is_live[*id])
        {
            if let Op::Number(index) = step.op {
                values[index] = Some(id);
            }
        }
        let axes = program.position.len();
        let has_guard = matches!(program.form, Form::Item(_)) && !self.options.is_even;
        let number = |printer: &mut Self, index: usize| {
            let is_needed = match index {
                0..3 => has_guard && index < axes,
                3..6 => printer.options.is_split && index - 3 < axes,
                _ => false,
            };
            let (scalar, name, suffix) = program.numbers[index];
            let scalar =
                values[index].map(|id| printer.scalar_of(id)).or(is_needed.then_some(scalar))?;
            let name = [name, suffix].join(if suffix.is_empty() { "" } else { "_" });
            let name = if index < FIXED_NUMBERS { name } else { printer.names.like(&name) };
            values[index].into_iter().for_each(|id| printer.texts[id] = (name.clone(), true));
            Some((format!("{} {name}", scalar.name()), Passed::Number(index, scalar.size())))
        };
        let fixed = Vec::from_iter((0..FIXED_NUMBERS).filter_map(|index| number(self, index)));
        let mut all = Vec::new();
        for (at, parameter) in program.parameters.iter().enumerate() {
            let first_of = |parameter: &Parameter| match *parameter {
                Parameter::Value(first, _) | Parameter::Storage(_, first) => first,
            };
            if let Parameter::Storage(storage, _) = *parameter
                && self.liveness.is_used(storage)
            {
                all.push((self.storage_parameter(storage), Passed::Storage(storage)));
            }
            let end = program.parameters.get(at + 1).map_or(program.numbers.len(), first_of);
            all.extend((first_of(parameter)..end).filter_map(|index| number(self, index)));
        }
        all.extend(fixed);
        all.extend(all.is_empty().then(|| ("int v".to_owned(), Passed::Nothing)));
        all
    }

    fn storage_parameter(&mut self, storage: usize) -> String {
        let (name, declared) =
            (self.storage_names[storage].clone(), &self.program.storages[storage]);
        match &declared.kind {
            Kind::Image { is_written, extents } => {
                format!(
                    "{}_only image{}d_t {name}",
                    if *is_written { "write" } else { "read" },
                    extents.len()
                )
            }
            Kind::Buffer { role, .. } => {
                let space = if self.liveness.is_written[storage] || *role == Role::Atomic {
                    "global"
                } else {
                    "global const"
                };
                // With `restrict`, a compiler may move accesses across a barrier.
                let is_exchanged = *role == Role::Atomic
                    || self.liveness.is_written[storage]
                        && self.barriers.contains(&Barrier::Global);
                let restrict = if is_exchanged { "" } else { "restrict " };
                if matches!(declared.ty, Type::Scalar(scalar) | Type::Vector(scalar, _) if scalar != Scalar::F16)
                {
                    return format!(
                        "{space} {}",
                        self.declarator(&declared.ty, format!("*{restrict}{name}"))
                    );
                }
                // A struct in the signature would cost a second build, in which cl-safe confirms it.
                let (bytes, typed) = (
                    self.names.like(&format!("{name}_bytes")),
                    self.declarator(&declared.ty, format!("*{name}")),
                );
                self.line(format_args!("{space} {typed} = {bytes};"));
                format!("{space} void *{restrict}{bytes}")
            }
            _ => format!("sampler_t {name}"),
        }
    }

    fn declare_locals(&mut self) {
        for (storage, declared) in self.program.storages.iter().enumerate() {
            if let (Kind::Local([rows, columns]), true) =
                (&declared.kind, self.liveness.is_used(storage))
            {
                let array = self.declarator(
                    &declared.ty,
                    format!("{}[{}]", self.storage_names[storage], rows * columns),
                );
                self.line(format_args!("local {array} __attribute__((aligned(128)));"));
            }
        }
        if self.stops_group {
            self.line("local uint has_failed;");
            self.line("if (get_local_id(0) + get_local_id(1) == 0) has_failed = 0;");
            self.line("barrier(CLK_LOCAL_MEM_FENCE);");
        }
    }

    /// The function that fills a record, and the macros that call it.
    fn reporting(&self) -> String {
        let position = |axis: usize| match self.program.form {
            Form::Group(shape) if axis < 2 && self.options.is_split => {
                format!("origin_{} * {} + get_global_id({axis})", ["x", "y"][axis], shape[1 - axis])
            }
            Form::Item(axes) if axis < axes && self.options.is_split => {
                format!("origin_{} + get_global_id({axis})", ["x", "y", "z"][axis])
            }
            _ => format!("get_global_id({axis})"),
        };
        let note = if self.stops_group { " atomic_or(&has_failed, 1);" } else { "" };
        format!(
            "{}#define REPORT(check, first, second) \\\n    report(records + at, check, first, second, {}, {}, {})\n\
             #define CHECK(holds, check, first, second, exit) \\\n    if (!(holds)) {{ REPORT(check, first, second);{note} exit; }}\n\n",
            include_str!("report.cl"),
            position(0),
            position(1),
            position(2)
        )
    }
}

pub(super) fn kernel(
    name: &str,
    program: &Program,
    proof: &Proof,
    options: Options,
) -> PrintedKernel {
    let mut printer = Printer::new(program, proof, options, "", [0; 2]);
    let loops = |id: Id, op: &Op| match op {
        Op::Binary(Binary::Rem) | Op::Atomic(_, Atomic::Update(_)) | Op::Call(_) => {
            program.instructions[id].scalar.is_float()
        }
        Op::Declare(storage) => {
            program.storages[*storage].ty.size() > statements::LARGEST_INITIALIZER
        }
        Op::For { .. } => !printer.is_unrolled[id],
        _ => *op == Op::Loop,
    };
    printer.limits_loops = options.compiler.is_llvmpipe && printer.has(loops);
    let is_reporting = printer.limits_loops || printer.has(|_, op| *op == Op::Check);

    let (mut declarations, parameters): (Vec<_>, Vec<_>) = printer.parameters().into_iter().unzip();
    declarations.extend(is_reporting.then(|| "global uint *records, uint at".to_owned()));
    printer.declare_locals();
    printer.statements();
    if printer.limits_loops {
        printer.body += "end:;\n    // Once llvmpipe has ended a loop early, it gives every later one a single round.\n";
        printer.line("uint v0_rounds = 1;");
        printer.line("for (uint v = 0; v <= get_work_dim(); v++) v0_rounds = 3 * v0_rounds + 1;");
        printer.line(format_args!("if (v0_rounds == 4) REPORT({LOOP_LIMIT}u, 0, 0);"));
    }

    let name = format!("{}_kernel", names::plain(name));
    let mut source = String::from(include_str!("prelude.cl"));
    source.extend(printer.helpers.iter().flat_map(|helper| [helper, "\n"]));
    source.extend(["\n", &printer.declarations]);
    source.extend(is_reporting.then(|| printer.reporting()));
    if let Form::Group([rows, columns]) = program.form {
        _ = writeln!(source, "__attribute__((reqd_work_group_size({columns}, {rows}, 1)))");
    }
    let declarations = declarations.join(",\n    ");
    _ = write!(source, "kernel void {name}(\n    {declarations})\n{{\n{}}}\n", printer.body);
    PrintedKernel { name, source, parameters, is_reporting }
}

/// Prints a function, whose numbers are the `ulong`s from `c{first[0]}` on, and whose checks come
/// after `first[1]` others.
pub(crate) fn function(
    program: &Program,
    prefix: &str,
    first: [usize; 2],
    compiler: Compiler,
) -> PrintedFunction {
    let proof = proof::prove(program, &vec![false; program.instructions.len()], None);
    let mut printer =
        Printer::new(program, &proof, Options { compiler, ..Options::default() }, prefix, first);
    printer.statements();
    PrintedFunction {
        has_checks: printer.has(|_, op| *op == Op::Check),
        helpers: printer.helpers,
        declarations: printer.declarations,
        body: printer.body + "end:;\n",
    }
}
