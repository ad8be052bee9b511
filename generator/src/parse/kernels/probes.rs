//! Has clang evaluate macros and other text, by declaring something with each at the end of the file.

use std::collections::{HashMap, HashSet};
use std::fmt::Write;

use super::types::number_or_vector;
use crate::model::kernels::Type;
use crate::parse::clang::VARYING_MACROS;
use crate::parse::libclang::{self, Cursor, Diagnostic, Number};

const PREFIX: &str = "cl_gen_probe_";

/// Declarations to append. Those that do not compile simply have no answer.
pub(super) struct Probes {
    pub(super) text: String,
    /// The number in each declaration's name, by what it asks for.
    numbers: HashMap<(Question, String), usize>,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Question {
    Value,
    Type,
    IsDefined,
}

/// What clang has made of some [`Probes`].
pub(super) struct Answers<'a> {
    probes: &'a Probes,
    declarations: HashMap<usize, Cursor<'a>>,
}

impl Probes {
    pub(super) fn new() -> Self {
        // A macro that uses one of these has no single value, so its probe is made to fail.
        let mut text = VARYING_MACROS.map(|name| format!("#undef {name}\n")).concat();
        // Where a type is due, C takes a macro that stands for `const` or `global` for an `int`.
        text += "#pragma clang diagnostic error \"-Wimplicit-int\"\n";
        Self { text, numbers: HashMap::new() }
    }

    pub(super) fn ask_for_value(&mut self, expression: &str) {
        if let Some(number) = self.number(Question::Value, expression) {
            // Unlike parentheses, this refuses a list such as `1, 2`, which C would take for a 2.
            let value = format!("__builtin_choose_expr(1, {expression}, 0)");
            _ = writeln!(self.text, "__constant __typeof__({value}) {PREFIX}{number} = {value};");
        }
    }

    pub(super) fn ask_for_type(&mut self, name: &str) {
        if let Some(number) = self.number(Question::Type, name) {
            // The cast compiles only if the name is a type, where `__typeof__` takes values too.
            _ = writeln!(self.text, "typedef __typeof__(*({name} *)0) {PREFIX}{number};");
        }
    }

    pub(super) fn ask_if_defined(&mut self, name: &str) {
        if let Some(number) = self.number(Question::IsDefined, name) {
            _ = writeln!(self.text, "#ifdef {name}\ntypedef int {PREFIX}{number};\n#endif");
        }
    }

    /// `None` for a question that has been asked before.
    fn number(&mut self, question: Question, text: &str) -> Option<usize> {
        let next = self.numbers.len();
        Some(*self.numbers.entry((question, text.to_owned())).or_insert(next))
            .filter(|number| *number == next)
    }

    /// Takes the probes out of `items`. `errors` are those in the probes.
    pub(super) fn answers<'a>(
        &'a self,
        items: &mut Vec<Cursor<'a>>,
        errors: &[Diagnostic],
    ) -> Answers<'a> {
        // After some errors, such as a type that the device lacks, clang goes on as if all were well.
        let failed: HashSet<_> = errors.iter().map(|error| error.line).collect();
        let mut declarations = HashMap::new();
        items.retain(|item| {
            let number =
                item.name().strip_prefix(PREFIX).and_then(|digits| digits.parse::<usize>().ok());
            let answered = number.filter(|_| !item.is_invalid() && !failed.contains(&item.line()));
            declarations.extend(answered.map(|number| (number, *item)));
            number.is_none()
        });
        Answers { probes: self, declarations }
    }
}

impl<'a> Answers<'a> {
    pub(super) fn variable(&self, expression: &str) -> Option<Cursor<'a>> {
        self.declaration(Question::Value, expression)
    }

    pub(super) fn ty(&self, name: &str) -> Option<libclang::Type<'a>> {
        self.declaration(Question::Type, name).map(Cursor::underlying_type)
    }

    pub(super) fn is_defined(&self, name: &str) -> bool {
        self.declaration(Question::IsDefined, name).is_some()
    }

    fn declaration(&self, question: Question, text: &str) -> Option<Cursor<'a>> {
        self.declarations.get(self.probes.numbers.get(&(question, text.to_owned()))?).copied()
    }
}

/// The type of a variable that is a number, and its value as Rust writes it.
pub(super) fn literal(variable: Cursor<'_>) -> Option<(Type, String)> {
    let is_pointer = variable.ty().canonical().kind() == clang_sys::CXType_Pointer;
    let Type::Scalar(mut scalar) = number_or_vector(variable.ty()).filter(|_| !is_pointer)? else {
        return None;
    };
    let value = match variable.value()? {
        Number::Integer(value) => value.to_string(),
        Number::Float(value) => {
            // Every `half` is an `f32` too, which needs no feature of `cl-safe`.
            if scalar.in_c == "half" {
                scalar = *crate::model::kernels::Scalar::ALL
                    .iter()
                    .find(|scalar| scalar.in_c == "float")?;
            }
            let text =
                if scalar.size == 4 { format!("{:?}", value as f32) } else { format!("{value:?}") };
            let constant = |name| format!("::core::primitive::{}::{name}", scalar.in_rust);
            text.replace("NaN", &constant("NAN")).replace("inf", &constant("INFINITY"))
        }
    };
    Some((Type::Scalar(scalar), value))
}
