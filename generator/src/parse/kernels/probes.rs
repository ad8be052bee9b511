//! Has clang evaluate macros and other text, by declaring something with each at the end of the file.

use std::collections::HashMap;
use std::fmt::Write;

use super::libclang::{self, Cursor, Number};
use super::types::number_or_vector;
use crate::model::kernels::Type;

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
}

/// What clang has made of some [`Probes`].
pub(super) struct Answers<'a> {
    probes: &'a Probes,
    declarations: HashMap<usize, Cursor<'a>>,
}

impl Probes {
    pub(super) fn new() -> Self {
        // A macro that uses one of these has no single value, so its probe is made to fail.
        let changing =
            ["LINE", "COUNTER", "FILE", "FILE_NAME", "BASE_FILE", "TIME", "TIMESTAMP", "DATE"];
        let text = changing.map(|name| format!("#undef __{name}__\n")).concat();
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

    /// `None` for a question that has been asked before.
    fn number(&mut self, question: Question, text: &str) -> Option<usize> {
        let next = self.numbers.len();
        Some(*self.numbers.entry((question, text.to_owned())).or_insert(next))
            .filter(|number| *number == next)
    }

    /// Takes the probes out of `items`.
    pub(super) fn answers<'a>(&'a self, items: &mut Vec<Cursor<'a>>) -> Answers<'a> {
        let mut declarations = HashMap::new();
        items.retain(|item| {
            let number =
                item.name().strip_prefix(PREFIX).and_then(|digits| digits.parse::<usize>().ok());
            declarations
                .extend(number.filter(|_| !item.is_invalid()).map(|number| (number, *item)));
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
