//! Prints a program's instructions in order. A value that is used once goes where it is used.

use std::mem;

use super::Printer;
use super::expressions::channel_suffix;
use crate::trusted::barriers::Barrier;
use crate::trusted::ir::{Binary, Form, Id, Instruction, Op, Scalar, Type};

/// A longer expression gets a variable.
const LONGEST_EXPRESSION: usize = 60;
/// Rusticl needs minutes to compile the initializer of an array of some kilobytes.
pub(super) const LARGEST_INITIALIZER: usize = 256;

impl Printer<'_> {
    pub(super) fn statements(&mut self) {
        for id in 0..self.program.instructions.len() {
            if self.liveness.is_live[id] {
                self.barrier(self.barriers[id]);
                self.statement(id);
            }
            if self.program.position.last() == Some(&id)
                && matches!(self.program.form, Form::Item(_))
                && !self.options.is_even
            {
                let axes = self.program.position.iter().zip(["x", "y", "z"]);
                let is_past = Vec::from_iter(
                    axes.map(|(at, axis)| format!("{} >= size_{axis}", self.texts[*at].0)),
                );
                self.line(format_args!("if ({}) return;", is_past.join(" || ")));
            }
        }
    }

    fn barrier(&mut self, barrier: Barrier) {
        match barrier {
            Barrier::None => {}
            Barrier::Local => self.effect("barrier(CLK_LOCAL_MEM_FENCE);"),
            Barrier::Global => self.effect("barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);"),
        }
    }

    pub(super) fn assign_pending(&mut self) {
        mem::take(&mut self.pending).into_iter().for_each(|id| self.assign(id));
    }

    /// Writes a line after which memory may have changed, or that other ways lead to.
    fn effect(&mut self, text: impl std::fmt::Display) {
        self.assign_pending();
        self.line(text);
    }

    pub(super) fn new_name(&mut self, id: Id) -> String {
        match self.program.instructions[id].name {
            name if name.is_empty() || self.program.form == Form::Function => format!("v{id}"),
            name => self.names.like(name),
        }
    }

    /// Gives a value's expression a variable.
    fn assign(&mut self, id: Id) {
        let (name, lanes) = (self.new_name(id), self.program.instructions[id].lanes);
        let ty = match (self.scalar_of(id), lanes) {
            (Scalar::Bool, _) => "bool".to_owned(),
            (scalar, 1) => scalar.name().to_owned(),
            (scalar, _) => format!("{}{lanes}", scalar.name()),
        };
        let (text, _) = mem::replace(&mut self.texts[id], (name.clone(), true));
        self.line(format_args!("{ty} {name} = {text};"));
    }

    fn define(&mut self, id: Id) {
        let (all, before) = (&self.program.instructions, self.pending.len());
        self.texts[id] = self.expression(id);
        let (step, (count, user)) = (&all[id], self.liveness.uses[id]);
        // These write their operands several times, or compute them in every round.
        let is_repeated = match all[user].op {
            Op::Binary(Binary::Div | Binary::Rem) => {
                all[user].scalar.is_integer() && !self.proof.holds(user)
            }
            Op::Cast => step.scalar.is_float() && all[user].scalar.is_integer(),
            Op::For { .. } | Op::Foreign { .. } => true,
            _ => false,
        };
        let may_change = self.pending.len() < before
            || step.op.path().is_some_and(|path| self.liveness.is_written[path.storage]);
        let is_lane = matches!(step.op, Op::Lane(_))
            && !may_change
            && self.texts[id].0.len() < 20
            && !self.texts[id].0.contains(['[', '(']);
        let is_inline = count == 1
            && !is_repeated
            && all[user].parent == step.parent
            && step.name.is_empty()
            && self.texts[id].0.len() <= LONGEST_EXPRESSION;
        match step.op {
            Op::Atomic(..) => {
                self.assign_pending();
                if count > 0 { self.assign(id) } else { self.line(self.texts[id].0.clone() + ";") }
            }
            Op::Position(_) => self.assign(id),
            _ if is_lane || is_inline => self.pending.extend(may_change.then_some(id)),
            _ => self.assign(id),
        }
    }

    /// The statement that ends a work item, or a whole group outside a phase.
    fn exit(&self) -> &'static str {
        if self.limits_loops || self.program.form == Form::Function { "goto end" } else { "return" }
    }

    /// Ends the group if one of its items has failed, since a loop might wait for that item for ever.
    fn stop_if_failed(&mut self) {
        self.barrier(Barrier::Local);
        self.line("{");
        self.line("    bool failed = has_failed;");
        self.line("    barrier(CLK_LOCAL_MEM_FENCE);");
        self.line(format_args!("    if (failed) {};", self.exit()));
        self.line("}");
    }

    pub(super) fn open(&mut self, head: impl std::fmt::Display) {
        self.effect(head);
        self.depth += 1;
    }

    fn statement(&mut self, id: Id) {
        let program = self.program;
        let Instruction { op, operands, parent, .. } = &program.instructions[id];
        match *op {
            Op::Constant(_) | Op::Number(_) | Op::Nothing => {}
            Op::Declare(storage) => {
                let ty = &program.storages[storage].ty;
                let variable = self.declarator(ty, self.storage_names[storage].clone());
                let name = &self.storage_names[storage];
                self.line(match ty {
                    Type::Scalar(_) | Type::Vector(..) => format!("{variable} = 0;"),
                    _ if self.limits_loops && ty.size() > LARGEST_INITIALIZER => {
                        format!("{variable}; for (uint v = 0; v < sizeof({name}); v++) ((uchar *)&{name})[v] = 0;")
                    }
                    _ => format!("{variable} = {{}};"),
                });
            }
            Op::Store(ref path) => {
                let values = &operands[path.steps.iter().filter(|step| step.is_none()).count()..];
                let (place, mut value) = (self.place(id, path), self.arguments(values));
                if values.len() > 1 {
                    value = format!(
                        "({}{})({value})",
                        program.instructions[values[0]].scalar.name(),
                        values.len()
                    );
                }
                match place {
                    (place, true) => self.store(&place, &value),
                    (pointer, false) => {
                        self.effect(format_args!("vstore{}({value}, 0, {pointer});", path.run))
                    }
                }
            }
            Op::WriteImage(image) => {
                let (position, channels) = operands.split_at(operands.len() - 4);
                let (at, values, channel) = (
                    self.coordinates(position),
                    self.arguments(channels),
                    program.instructions[channels[0]].scalar,
                );
                if position.len() == 3 {
                    self.enable("cl_khr_3d_image_writes");
                }
                self.effect(format!(
                    "write_image{}({}, {at}, ({}4)({values}));",
                    channel_suffix(channel),
                    self.storage_names[image],
                    channel.name()
                ));
            }
            Op::Foreign { is_statement: true, .. } => {
                let text = self.expression(id).0;
                self.effect(text + ";");
            }
            Op::Check => {
                let [holds, mut check, first, second] = [0, 1, 2, 3]
                    .map(|at| self.argument(operands[at], self.scalar_of(operands[at])));
                if self.first[1] > 0 {
                    check = format!("({check}) + {}", self.first[1]);
                }
                match self.late_loop(id) {
                    Some(block) => {
                        self.helpers.insert(include_str!("note.cl").trim_end().to_owned());
                        self.effect(format_args!(
                            "NOTE({holds}, {check}, {first}, {second}, v{block})"
                        ));
                    }
                    None => self.check(id, format_args!("{holds}, {check}, {first}, {second}")),
                }
            }
            Op::If { .. } if self.proof.holds(id) => {}
            Op::End if parent.is_some_and(|block| self.is_proved_branch(block)) => {}
            Op::If { .. } => {
                let condition = self.arguments(operands);
                self.open(format_args!("if ({condition}) {{"));
            }
            Op::Else => {
                self.depth -= 1;
                self.open("} else {");
            }
            Op::Loop | Op::For { .. } => {
                match *op {
                    Op::For { is_inclusive } => self.counted_loop(id, is_inclusive),
                    _ => self.open("for (;;) {"),
                }
                if self.stops_group && self.may_be_endless(id) && program.phase_of(id).is_none() {
                    self.stop_if_failed();
                }
            }
            Op::Phase | Op::Block => {
                if self.stops_group
                    && *op == Op::Phase
                    && program.inside(id).any(|(inner, _)| self.may_be_endless(inner))
                {
                    self.stop_if_failed();
                }
                self.open("{");
            }
            Op::End => {
                let block = parent.unwrap_or(0);
                if self.has_next_label[block] {
                    self.line(format_args!("next_{block}:;"));
                }
                self.depth -= 1;
                if let Some(before) = self.body.strip_suffix("} else {\n") {
                    self.body.truncate(before.trim_end_matches(' ').len());
                }
                self.line(if self.has_end_label[block] {
                    format!("}} end_{block}:;")
                } else {
                    "}".to_owned()
                });
                if self.reports_late[block] {
                    self.check(
                        block,
                        format_args!(
                            "!v{block}_check, v{block}_check, v{block}_first, v{block}_second"
                        ),
                    );
                }
            }
            Op::Break(target) | Op::Continue(target) => {
                let is_loop = |block: &Id| {
                    matches!(program.instructions[*block].op, Op::Loop | Op::For { .. })
                };
                let jump = match (op, program.around(id).find(is_loop) == Some(target)) {
                    (Op::Break(_), true) => "break".to_owned(),
                    (Op::Break(_), false) => self.goto_end(target),
                    (_, true) => "continue".to_owned(),
                    (_, false) => {
                        self.has_next_label[target] = true;
                        format!("goto next_{target}")
                    }
                };
                self.effect(jump + ";");
            }
            _ => self.define(id),
        }
    }

    fn check(&mut self, id: Id, arguments: std::fmt::Arguments<'_>) {
        let exit =
            self.program.phase_of(id).map_or(self.exit().to_owned(), |phase| self.goto_end(phase));
        self.effect(format_args!("CHECK({arguments}, {exit})"));
    }

    fn is_proved_branch(&self, block: Id) -> bool {
        matches!(self.program.instructions[block].op, Op::If { .. }) && self.proof.holds(block)
    }

    fn goto_end(&mut self, block: Id) -> String {
        self.has_end_label[block] = true;
        format!("goto end_{block}")
    }

    /// A store just after its variable's declaration becomes the first value.
    fn store(&mut self, place: &str, value: &str) {
        let line_start = self.body.trim_end().rfind('\n').map_or(0, |at| at + 1);
        let declared = self.body[line_start..].trim().split_once(' ').map(|(_, rest)| rest);
        if self.pending.is_empty()
            && declared == Some(&format!("{place} = 0;"))
            && !value.contains(place)
        {
            self.body.truncate(self.body.len() - "0;\n".len());
            self.body.extend([value, ";\n"]);
        } else {
            self.effect(format_args!("{place} = {value};"));
        }
    }
}
