//! Collects the functions and the arguments of one call.

use std::fmt::Write;

use cl_kernel::__embed::Function;
use cl_safe::{Arg, Error, Result};

use super::functions::{Functions, Recorded, Role};
use super::interface::Interface;
use crate::expression::column::{Column, Field, MOST_NUMBERS};
use crate::expression::{Expr, Scalar, Word};

/// What a call adds to its template.
///
/// It is not `Default`, because other crates could then make one and pass it to `Source::record`.
pub struct Recipe<'a> {
    pub(crate) buffers: Vec<Parameter<'a>>,
    /// The fields that are read, and those that are written, at each element's own index.
    pub(crate) inputs: Vec<Field>,
    pub(crate) outputs: Vec<Field>,
    /// The name and the fields of one more list that a template writes to.
    pub(crate) other_outputs: Option<(&'static str, Vec<Field>)>,
    /// The members of the type `Value`.
    pub(crate) members: Vec<Scalar>,
    /// The bits of the numbers, each of which is called `c{index}`.
    pub(crate) numbers: Vec<u64>,
    pub(crate) functions: Functions,
    pub(crate) uses_double: bool,
    /// Whether the template can report a failure of its own.
    pub(crate) can_fail: bool,
    len: Option<usize>,
    definitions: String,
}

/// A buffer that the kernel takes. It is called `b{index}`, after its place in the list.
pub(crate) struct Parameter<'a> {
    pub(crate) argument: Arg<'a>,
    pub(crate) is_read: bool,
    pub(crate) is_written: bool,
}

impl<'a> Recipe<'a> {
    pub(crate) fn new() -> Self {
        Self {
            buffers: Vec::new(),
            inputs: Vec::new(),
            outputs: Vec::new(),
            other_outputs: None,
            members: Vec::new(),
            numbers: Vec::new(),
            functions: Functions::default(),
            uses_double: false,
            can_fail: false,
            len: None,
            definitions: String::with_capacity(256),
        }
    }

    /// Returns the number of elements.
    pub(crate) fn len(&self) -> Result<usize> {
        self.len.ok_or_else(|| {
            Error::invalid_input(
                "the source has no length; put a buffer or `indices(len)` beside it",
            )
        })
    }

    /// Sets the number of elements, or checks it if it is known.
    pub(crate) fn expect_len(&mut self, len: usize) -> Result<()> {
        match *self.len.get_or_insert(len) {
            known if known == len => Ok(()),
            known => Err(Error::length_mismatch(known, len)),
        }
    }

    /// Adds a buffer of any length, and returns its fields.
    pub(crate) fn add_buffer(
        &mut self,
        column: Column<'a>,
        is_written: bool,
    ) -> Result<Vec<Field>> {
        let fields = (column.fields)(self.buffers.len())?;
        self.uses_double |= fields.iter().any(|field| field.scalar == Scalar::F64);
        self.buffers.push(Parameter {
            argument: column.argument,
            is_read: !is_written,
            is_written,
        });
        Ok(fields)
    }

    /// Adds buffers that have an element for each of the call's. They give the number of elements if
    /// nothing else has.
    pub(crate) fn add_columns(
        &mut self,
        columns: &[Column<'a>],
        is_written: bool,
    ) -> Result<Vec<Field>> {
        columns.iter().try_for_each(|column| self.expect_len(column.len))?;
        self.add_buffers(columns, self.len()?, is_written)
    }

    /// Adds buffers that need to have `len` elements.
    pub(crate) fn add_buffers(
        &mut self,
        columns: &[Column<'a>],
        len: usize,
        is_written: bool,
    ) -> Result<Vec<Field>> {
        let mut fields = Vec::new();
        for &column in columns {
            if column.len != len {
                return Err(Error::length_mismatch(len, column.len));
            }
            fields.extend(self.add_buffer(column, is_written)?);
        }
        Ok(fields)
    }

    pub(crate) fn set_outputs(&mut self, columns: &[Column<'a>]) -> Result<()> {
        self.add_columns(columns, true).map(|fields| self.outputs = fields)
    }

    /// Returns the current element's `fields`, which `add_columns` has given. Only `evaluate` has those.
    pub(crate) fn read_each(&mut self, fields: &[Field]) -> Result<Vec<Word>> {
        check_count(self.inputs.len() + fields.len())?;
        let read = |&field: &Field| {
            let code = format!("inputs.m{}", self.inputs.len());
            self.buffers[field.buffer].is_read = true;
            self.inputs.push(field);
            // SAFETY: the parameter `inputs` has this member, of this type.
            unsafe { Word::foreign(&code, field.scalar, &[]) }
        };
        Ok(fields.iter().map(read).collect())
    }

    /// Returns a number in OpenCL C, which the kernel gets as an argument.
    pub(crate) fn number(&mut self, scalar: Scalar, bits: u64) -> String {
        self.numbers.push(bits);
        let unsigned = Scalar::unsigned(scalar.size()).name();
        format!("as_{}(({unsigned})c{})", scalar.name(), self.numbers.len() - 1)
    }

    pub(crate) fn define_number(&mut self, name: &str, number: u64) {
        let number = self.number(Scalar::U64, number);
        self.define(format_args!("{name} {number}"));
    }

    /// Adds `#define {definition}` in front of the template.
    pub(crate) fn define(&mut self, definition: impl std::fmt::Display) {
        _ = writeln!(self.definitions, "#define {definition}");
    }

    /// Adds the function that the template calls for each element. It returns a `result`, whose
    /// members are the words of `build`.
    pub(crate) fn evaluate(
        &mut self,
        result: &'static str,
        build: impl FnOnce(&mut Self) -> Result<Vec<Word>>,
    ) -> Result<()> {
        self.record(Role::Evaluate, result, |recipe| {
            assign("result", &build(recipe)?, Expr::literal(true))
        })
    }

    /// Adds an `evaluate` that gives the rows of `columns` as a `result`.
    pub(crate) fn read_rows(&mut self, result: &'static str, columns: &[Column<'a>]) -> Result<()> {
        self.inputs = self.add_columns(columns, false)?;
        self.functions.type_of_rows = Some(result);
        check_count(self.inputs.len())
    }

    /// Adds the function `name` of two `Value`s, whose first members have the types `scalars`.
    pub(crate) fn binary(
        &mut self,
        name: &'static str,
        result: &'static str,
        scalars: &[Scalar],
        build: impl FnOnce(&[Word], &[Word]) -> Vec<Word>,
    ) -> Result<()> {
        self.record(Role::Binary(name), result, |_| {
            let [a, b] = ["a", "b"].map(|value| {
                // SAFETY: the function's parameter has this member.
                let member = |(at, &scalar)| unsafe {
                    Word::foreign(&format!("{value}.m{at}"), scalar, &[])
                };
                Vec::from_iter(scalars.iter().enumerate().map(member))
            });
            assign("result", &build(&a, &b), Expr::literal(true))
        })
    }

    pub(crate) fn record(
        &mut self,
        role: Role,
        result: &'static str,
        build: impl FnOnce(&mut Self) -> Result<()>,
    ) -> Result<()> {
        let (function, captures) = Function::record(|| build(self))?;
        if !self.uses_double && function.defaults_to_double() {
            return Err(Error::invalid_input(
                "`select` has two plain floats, which Rust takes for `f64`s; write `1.0f32`, and `cast` the result if you want `f64`",
            ));
        }
        self.uses_double |= function.uses_double();
        let (function, first_number) = (function.into(), self.numbers.len());
        self.functions.recorded.push(Recorded { function, role, result, first_number });
        self.numbers.extend(captures.numbers);
        for [source, name] in captures.functions {
            self.functions.foreign.entry(source).or_default().insert(name);
        }
        Ok(())
    }

    /// Takes the definitions, and describes the rest of what goes before the template.
    pub(crate) fn take_interface(&mut self) -> (String, Interface) {
        let interface = Interface {
            inputs: self.inputs.clone(),
            outputs: self.outputs.clone(),
            other_outputs: self.other_outputs.take(),
            members: self.members.clone(),
            are_written: self.buffers.iter().map(|buffer| buffer.is_written).collect(),
            numbers: self.numbers.len(),
        };
        (std::mem::take(&mut self.definitions), interface)
    }
}

/// Sets the first members of the struct `variable` to `words`, which are used where `is_used`.
pub(crate) fn assign(variable: &str, words: &[Word], is_used: Expr<bool>) -> Result<()> {
    check_count(words.len())?;
    Word::check(words, is_used);
    for (at, &word) in words.iter().enumerate() {
        // SAFETY: an assignment to a member either is defined or does not compile.
        unsafe { Word::statement(&format!("{variable}.m{at} = $"), &[word]) };
    }
    Ok(())
}

fn check_count(count: usize) -> Result<()> {
    match count {
        ..=MOST_NUMBERS => Ok(()),
        _ => Err(Error::invalid_input(format!(
            "an element has {count} numbers, and the limit is {MOST_NUMBERS}; read larger ones from a `table`"
        ))),
    }
}
