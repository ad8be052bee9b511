//! Prints each operation so that it has its meaning in the IR, and none of C's undefined cases.

use super::Printer;
use super::declarations::literal;
use crate::trusted::ir::{Atomic, Binary, Form, Id, Instruction, Kind, Op, Path, Scalar, Type};
use crate::trusted::range::Range;

impl Printer<'_> {
    /// The type that a value has in the source.
    pub(super) fn scalar_of(&self, id: Id) -> Scalar {
        if self.proof.is_small(id) { Scalar::I32 } else { self.program.instructions[id].scalar }
    }

    /// Writes a value, converted to `scalar`, in a form that can be an operand.
    pub(super) fn operand(&mut self, id: Id, scalar: Scalar) -> String {
        let (text, is_simple) = self.converted(id, scalar);
        if is_simple { text } else { format!("({text})") }
    }

    /// Writes a value in its own type, in a form that can be an operand.
    fn own(&mut self, id: Id) -> String {
        self.operand(id, self.program.instructions[id].scalar)
    }

    /// Writes a value where no precedence matters, as an argument or an index does.
    pub(super) fn argument(&mut self, id: Id, scalar: Scalar) -> String {
        self.converted(id, scalar).0
    }

    pub(super) fn arguments(&mut self, ids: &[Id]) -> String {
        Vec::from_iter(
            ids.iter().map(|id| self.argument(*id, self.program.instructions[*id].scalar)),
        )
        .join(", ")
    }

    /// `scalar` can hold the value.
    fn converted(&mut self, id: Id, scalar: Scalar) -> (String, bool) {
        let step = &self.program.instructions[id];
        self.scalar_name(scalar);
        match step.op {
            Op::Constant(bits) if scalar == Scalar::F32 && f32::from_bits(bits as u32).is_nan() => {
                return (format!("as_float({bits:#x}u)"), true);
            }
            Op::Constant(bits) if scalar == Scalar::F64 && f64::from_bits(bits).is_nan() => {
                return (format!("as_double({bits:#x}ul)"), true);
            }
            Op::Constant(bits) => {
                let text = literal(scalar, scalar.truncate(step.scalar.extend(bits)));
                let is_simple = !text.starts_with('-');
                return (text, is_simple);
            }
            Op::Number(index) if self.program.form == Form::Function => {
                let bits = format!(
                    "({})c{}",
                    Scalar::unsigned(step.scalar.size()).name(),
                    self.first[0] + index
                );
                self.texts[id] = (format!("as_{}({bits})", step.scalar.name()), true);
            }
            _ => {}
        }
        self.pending.retain(|other| *other != id);
        match self.texts[id].clone() {
            same if self.scalar_of(id) == scalar => same,
            (text, true) => self.conversion(id, [self.scalar_of(id), scalar], &text),
            (text, false) => {
                self.conversion(id, [self.scalar_of(id), scalar], &format!("({text})"))
            }
        }
    }

    /// Converts the value `id` as C does. Its `text` is an operand of the type `from`.
    fn conversion(&self, id: Id, [from, to]: [Scalar; 2], text: &str) -> (String, bool) {
        let extends_sign = self.program.instructions[id].scalar.is_signed()
            && to.is_integer()
            && to.size() > from.size();
        if !self.options.compiler.is_llvmpipe || !extends_sign {
            return (format!("({}){text}", to.name()), true);
        }
        // llvmpipe can compare a number wrongly after it has extended the sign by itself.
        let (bits, sign) = (Scalar::unsigned(from.size()).name(), 1u64 << (from.bits() - 1));
        (format!("({})((({bits}){text} ^ {sign}) - {sign})", to.name()), true)
    }

    /// Returns a value's expression, and whether that needs no parentheses.
    pub(super) fn expression(&mut self, id: Id) -> (String, bool) {
        let Instruction { op, operands, scalar, .. } = &self.program.instructions[id];
        let is_small = |id: &Id| self.proof.is_small(*id);
        let is_plain = match op {
            Op::Binary(Binary::Shl | Binary::Shr) => {
                self.program.constant(operands[1]).is_some_and(|by| (0..31).contains(&by))
            }
            Op::Binary(Binary::SaturatingAdd | Binary::SaturatingSub) => false,
            Op::Binary(Binary::Div | Binary::Rem) => self.proof.holds(id),
            Op::Binary(_) | Op::Negate => true,
            _ => false,
        };
        // Nothing can overflow in these, which leaves a compiler the most room.
        if is_plain && is_small(&id) && operands.iter().all(is_small) {
            return match *op {
                Op::Binary(op) => self.binary_as(op, Scalar::I32, operands[0], operands[1]),
                _ => (format!("-{}", self.operand(operands[0], Scalar::I32)), false),
            };
        }
        let printed = self.scalar_of(id);
        match *op {
            Op::Cast if self.proof.is_small(id) => return self.converted(operands[0], printed),
            Op::Select if self.proof.holds(id) => return self.converted(operands[1], printed),
            Op::Select if self.proof.is_small(id) => return self.select(operands, printed),
            _ => {}
        }
        match self.in_own_type(id) {
            same if printed == *scalar || matches!(op, Op::Position(_) | Op::LocalPosition(_)) => {
                same
            }
            (text, _) => self.conversion(id, [*scalar, printed], &format!("({text})")),
        }
    }

    fn select(&mut self, operands: &[Id], scalar: Scalar) -> (String, bool) {
        let (condition, if_true, if_false) = (
            self.own(operands[0]),
            self.operand(operands[1], scalar),
            self.operand(operands[2], scalar),
        );
        promoted(scalar, format!("{condition} ? {if_true} : {if_false}"))
    }

    fn in_own_type(&mut self, id: Id) -> (String, bool) {
        let Instruction { op, operands, scalar, .. } = &self.program.instructions[id];
        let (scalar, name) = (*scalar, self.scalar_name(*scalar));
        let wrapping =
            if scalar.is_float() { scalar } else { Scalar::unsigned(scalar.size().max(4)) };

        match *op {
            Op::Position(axis) => {
                let function = if matches!(self.program.form, Form::Group(_)) {
                    "get_group_id"
                } else {
                    "get_global_id"
                };
                let origin = if self.options.is_split {
                    format!("origin_{} + ", ["x", "y", "z"][axis])
                } else {
                    String::new()
                };
                (format!("{origin}{function}({axis})"), true)
            }
            Op::LocalPosition(axis) => {
                (format!("({})get_local_id({axis})", self.scalar_of(id).name()), true)
            }
            Op::Negate => {
                let text = format!("-{}", self.operand(operands[0], wrapping));
                self.wrapped(scalar, wrapping, text)
            }
            Op::Not if scalar == Scalar::Bool => (format!("!{}", self.own(operands[0])), true),
            Op::Not => promoted(scalar, format!("~{}", self.own(operands[0]))),
            Op::Binary(op @ (Binary::Add | Binary::Sub | Binary::Mul)) => {
                let (text, _) = self.binary_as(op, wrapping, operands[0], operands[1]);
                self.wrapped(scalar, wrapping, text)
            }
            Op::Binary(op @ (Binary::Shl | Binary::Shr)) => {
                let distance = match self.program.constant(operands[1]) {
                    Some(distance) => (distance & i128::from(scalar.bits() - 1)).to_string(),
                    None => format!(
                        "({} & {})",
                        self.operand(operands[1], Scalar::U32),
                        scalar.bits() - 1
                    ),
                };
                match op {
                    Binary::Shl => {
                        let text = format!("{} << {distance}", self.operand(operands[0], wrapping));
                        self.wrapped(scalar, wrapping, text)
                    }
                    _ => promoted(scalar, format!("{} >> {distance}", self.own(operands[0]))),
                }
            }
            Op::Binary(op @ (Binary::Div | Binary::Rem))
                if scalar.is_integer() && !self.proof.holds(id) =>
            {
                let (left, right) = (self.own(operands[0]), self.own(operands[1]));
                let mut is_bad = format!("{right} == 0");
                if scalar.is_signed() {
                    is_bad += &format!(
                        " || ({right} == -1 && {left} == {})",
                        literal(scalar, scalar.truncate(Range::all(scalar).least))
                    );
                }
                promoted(
                    scalar,
                    format!(
                        "{left} {} ({is_bad} ? ({name})1 : {right})",
                        if op == Binary::Div { '/' } else { '%' }
                    ),
                )
            }
            Op::Binary(op) => match self.binary_as(op, scalar, operands[0], operands[1]) {
                (text, false) => promoted(scalar, text),
                call => call,
            },
            Op::Compare(op) => {
                let are_small = operands.iter().all(|operand| self.proof.is_small(*operand));
                let common = if are_small {
                    Scalar::I32
                } else {
                    self.program.instructions[operands[0]].scalar
                };
                let sign = ["==", "!=", "<", "<=", ">", ">="][op as usize];
                (
                    format!(
                        "{} {sign} {}",
                        self.operand(operands[0], common),
                        self.operand(operands[1], common)
                    ),
                    false,
                )
            }
            Op::Select => self.select(operands, scalar),
            Op::Cast => self.cast(operands[0], scalar),
            Op::Bitcast => (format!("as_{name}({})", self.arguments(operands)), true),
            Op::Call(function) => (format!("{function}({})", self.arguments(operands)), true),
            Op::Lane(lane) => (format!("{}.s{lane:x}", self.own(operands[0])), true),
            Op::Load(ref path) => match self.place(id, path) {
                (place, true) => (place, true),
                (pointer, false) => (format!("vload{}(0, {pointer})", path.run), true),
            },
            Op::Atomic(ref path, atomic) => (self.atomic(id, path, atomic), true),
            Op::ReadImage(image, sampler) => {
                let at = self.coordinates(operands);
                (
                    format!(
                        "read_image{}({}, {}, {at})",
                        channel_suffix(scalar),
                        self.storage_names[image],
                        self.storage_names[sampler]
                    ),
                    true,
                )
            }
            Op::Foreign { ref code, is_statement } => {
                let mut pieces = code.split('$');
                let mut text = pieces.next().unwrap_or_default().to_owned();
                operands
                    .iter()
                    .zip(pieces)
                    .for_each(|(operand, piece)| text += &(self.own(*operand) + piece));
                (if is_statement { text } else { format!("({name})({text})") }, true)
            }
            _ => (String::new(), true),
        }
    }

    /// Converts an integer of the type `from` by keeping the bits that fit.
    fn wrapped(&mut self, to: Scalar, from: Scalar, text: String) -> (String, bool) {
        match to {
            _ if to == from => (text, false),
            Scalar::I16 => {
                self.helper("as_low_short", include_str!("low_short.cl").trim_end());
                (format!("as_low_short({text})"), true)
            }
            _ => (format!("({})({text})", to.name()), true),
        }
    }

    /// Several embedded functions can need the same helper.
    fn helper(&mut self, name: &str, source: &str) {
        self.helpers.insert(format!("#ifndef HAS_{name}\n#define HAS_{name}\n{source}\n#endif"));
    }

    fn binary_as(&mut self, op: Binary, scalar: Scalar, left: Id, right: Id) -> (String, bool) {
        let function = match (op, scalar.is_float()) {
            (Binary::Rem, true) => "fmod",
            (Binary::Min, true) => "fmin",
            (Binary::Max, true) => "fmax",
            (Binary::Min, _) => "min",
            (Binary::Max, _) => "max",
            (Binary::SaturatingAdd | Binary::SaturatingSub, _) if scalar == Scalar::I64 => {
                self.helper("sat_long", include_str!("saturating.cl").trim_end());
                if op == Binary::SaturatingAdd { "add_sat_long" } else { "sub_sat_long" }
            }
            (Binary::SaturatingAdd, _) => "add_sat",
            (Binary::SaturatingSub, _) => "sub_sat",
            _ => {
                let [and, or] = if scalar == Scalar::Bool { ["&&", "||"] } else { ["&", "|"] };
                let sign = ["+", "-", "*", "/", "%", and, or, "^", "<<", ">>"][op as usize];
                return (
                    format!(
                        "{} {sign} {}",
                        self.operand(left, scalar),
                        self.operand(right, scalar)
                    ),
                    false,
                );
            }
        };
        (
            format!(
                "{function}({}, {})",
                self.argument(left, scalar),
                self.argument(right, scalar)
            ),
            true,
        )
    }

    fn cast(&mut self, value: Id, to: Scalar) -> (String, bool) {
        let from = self.program.instructions[value].scalar;
        if [from, to].contains(&Scalar::F16) {
            let (function, helper) = match to {
                Scalar::F16 => (
                    "as_half_bits",
                    "ushort as_half_bits(float x) { ushort bits; vstore_half_rte(x, 0, (half *)&bits); return bits; }",
                ),
                _ => (
                    "as_half_value",
                    "float as_half_value(ushort bits) { return vload_half(0, (const half *)&bits); }",
                ),
            };
            self.helper(function, &format!("static {helper}"));
            return (format!("{function}({})", self.arguments(&[value])), true);
        }
        let text = self.operand(value, self.scalar_of(value));
        if to == Scalar::I16 && from.is_integer() && from.size() > 1 {
            return self.wrapped(to, from, text);
        } else if !from.is_float() || to.is_float() {
            return self.conversion(value, [self.scalar_of(value), to], &text);
        }
        // C leaves a float outside the integer's range undefined, and drivers' own saturating
        // conversions disagree about NaN.
        let Range { least, greatest } = Range::all(to);
        // Rusticl miscompiles a choice between `char`s here.
        let wide = if to.size() < 4 { Scalar::I32 } else { to };
        let [least, greatest] = [least, greatest].map(|end| literal(wide, wide.truncate(end)));
        // llvmpipe takes a conversion to a float and back for none, unless something stands between.
        let inside = match self.options.compiler.is_llvmpipe && from == Scalar::F32 {
            true => format!("fmin({text}, 0x1p64f)"),
            false => text.clone(),
        };
        let name = wide.name();
        promoted(
            to,
            format!(
                "{text} != {text} ? 0 : {text} <= {least} ? {least} : {text} >= {greatest} ? {greatest} : ({name}){inside}"
            ),
        )
    }

    /// Returns the memory of an access as an lvalue, or else as a pointer to a run that may not be aligned.
    pub(super) fn place(&mut self, id: Id, path: &Path) -> (String, bool) {
        let storage = &self.program.storages[path.storage];
        let (mut text, mut ty) = (self.storage_names[path.storage].clone(), storage.ty.clone());
        let mut indices = self.program.instructions[id].operands.iter();
        let is_row = !matches!(storage.kind, Kind::Private { .. } | Kind::Table(_));
        let space = match storage.kind {
            Kind::Private { .. } => "private",
            Kind::Table(_) => "constant",
            Kind::Local(_) => "local",
            _ => "global",
        };
        for (depth, step) in path.steps.iter().enumerate() {
            let index = step.is_none().then(|| indices.next()).flatten().copied();
            let mut number =
                index.map(|index| self.argument(index, self.scalar_of(index))).unwrap_or_default();
            if let Some(block) = self.late_loop(id) {
                number = format!("v{block}_holds ? {number} : 0");
            }
            let is_element = is_row && depth == 0;
            text = match (&ty, step) {
                (Type::Struct(record), Some(member)) => {
                    format!("{text}.{}", self.struct_names(record).1[*member])
                }
                (Type::Vector(scalar, lanes), _) if !is_element => {
                    match index.and_then(|index| self.program.constant(index)) {
                        // A lane past the end comes after a check that always fails.
                        Some(lane) => format!("{text}.s{:x}", lane as usize % lanes),
                        None => format!("(({space} {} *)&{text})[{number}]", scalar.name()),
                    }
                }
                _ => format!("{text}[{number}]"),
            };
            ty = ty.part(step.unwrap_or(0)).filter(|_| !is_element).unwrap_or(ty);
        }
        match (path.run, ty) {
            (1, _) => (text, true),
            (run, Type::Scalar(scalar)) if self.proof.holds(id) => {
                (format!("(*({space} {}{run} *)&{text})", scalar.name()), true)
            }
            _ => (format!("&{text}"), false),
        }
    }

    pub(super) fn coordinates(&mut self, position: &[Id]) -> String {
        let (name, all) =
            (self.program.instructions[position[0]].scalar.name(), self.arguments(position));
        match position.len() {
            1 => all,
            2 => format!("({name}2)({all})"),
            _ => format!("({name}4)({all}, 0)"),
        }
    }

    fn atomic(&mut self, id: Id, path: &Path, atomic: Atomic) -> String {
        let Instruction { operands, scalar, .. } = &self.program.instructions[id];
        let (place, values) = (self.place(id, path).0, &operands[1..]);
        let is_local = matches!(self.program.storages[path.storage].kind, Kind::Local(_));
        let changes = |(_, step): (Id, &Instruction)| {
            step.op.writes() && step.op.path().is_some_and(|other| other.storage == path.storage)
        };
        if is_local
            && self
                .program
                .phase_of(id)
                .is_some_and(|phase| !self.program.inside(phase).any(changes))
        {
            return place;
        }
        let (space, name) = (if is_local { "local" } else { "global" }, scalar.name());
        let (bits, prefix) = (
            Scalar::unsigned(scalar.size()).name(),
            if scalar.size() == 8 { "atom" } else { "atomic" },
        );
        let function = match atomic {
            Atomic::Load | Atomic::Update(Binary::Add) => "add",
            Atomic::Swap => "xchg",
            Atomic::CompareExchange => "cmpxchg",
            Atomic::Update(Binary::Sub) => "sub",
            Atomic::Update(Binary::BitAnd) => "and",
            Atomic::Update(Binary::BitOr) => "or",
            Atomic::Update(Binary::Min) => "min",
            Atomic::Update(Binary::Max) => "max",
            Atomic::Update(_) => "xor",
        };
        if scalar.size() == 8 {
            self.enable("cl_khr_int64_base_atomics");
            self.enable("cl_khr_int64_extended_atomics");
        }
        if scalar.is_float() && atomic == Atomic::Update(Binary::Add) {
            let (size, register) = (scalar.bits(), if scalar.size() == 8 { 'd' } else { 'f' });
            let body = match self.options.compiler.is_nvidia && !is_local {
                true => format!(
                    "{name} old;\n    asm volatile(\"atom.global.add.f{size} %0, [%1], %2;\" : \"={register}\"(old) : \"l\"(to), \"{register}\"(x));\n    return old;"
                ),
                false => format!(
                    "{bits} old, found = {prefix}_add((volatile {space} {bits} *)to, 0);\n    do {{\n        old = found;\n        \
                     found = {prefix}_cmpxchg((volatile {space} {bits} *)to, old, as_{bits}(as_{name}(old) + x));\n    \
                     }} while (found != old);\n    return as_{name}(old);"
                ),
            };
            self.helpers.insert(format!(
                "static {name} add_{space}_{name}({space} {name} *to, {name} x) {{\n    {body}\n}}"
            ));
            return format!("add_{space}_{name}(&{place}, {})", self.arguments(values));
        }
        let held = if scalar.is_float() { bits } else { name };
        let bitcast =
            |to: &str, text: String| if held == name { text } else { format!("as_{to}({text})") };
        let values =
            Vec::from_iter(values.iter().map(|value| bitcast(held, self.arguments(&[*value]))));
        let values = if values.is_empty() { format!("({held})0") } else { values.join(", ") };
        bitcast(name, format!("{prefix}_{function}((volatile {space} {held} *)&{place}, {values})"))
    }
}

/// Gives an operator's result its type back, which C has widened to `int` if it is narrower.
fn promoted(scalar: Scalar, text: String) -> (String, bool) {
    match scalar.size() < 4 && scalar != Scalar::Bool {
        true => (format!("({})({text})", scalar.name()), true),
        false => (text, false),
    }
}

pub(super) fn channel_suffix(channel: Scalar) -> &'static str {
    match channel {
        Scalar::I32 => "i",
        Scalar::U32 => "ui",
        _ => "f",
    }
}
