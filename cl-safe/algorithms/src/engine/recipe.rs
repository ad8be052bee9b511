//! Collects the generated functions and the arguments of one call.

use std::fmt::Write;

use cl_safe::{Arg, Error, Result};

use super::destination::Destination;
use crate::expression::trace::{self, Captures, Node};
use crate::expression::types::Kind;
use crate::expression::values::Values;

/// OpenCL promises room for 128 arguments. Numbers past this many travel in a buffer.
pub(crate) const NUMBERS_AS_ARGUMENTS: usize = 48;

/// What a call adds to its template.
///
/// It is not `Default`, because other crates could then make one and pass it to `Source::record`.
pub struct Recipe<'a> {
    pub(crate) buffers: Vec<Parameter<'a>>,
    /// The buffers that are read, and those that are written, at each element's own index.
    pub(crate) inputs: Vec<usize>,
    pub(crate) outputs: Vec<usize>,
    /// The members of the type `Value`.
    pub(crate) members: Vec<Kind>,
    pub(crate) captures: Captures,
    len: Option<usize>,
    definitions: String,
    functions: String,
}

/// A buffer that the kernel takes. It is called `b{index}`, after its place in the list.
pub(crate) struct Parameter<'a> {
    pub(crate) kind: Kind,
    pub(crate) argument: Arg<'a>,
    pub(crate) is_written: bool,
}

impl<'a> Recipe<'a> {
    pub(crate) fn new() -> Self {
        let (buffers, inputs, outputs, members, captures, len, definitions, functions) =
            Default::default();
        Self { buffers, inputs, outputs, members, captures, len, definitions, functions }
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

    pub(crate) fn add_buffer(&mut self, kind: Kind, argument: Arg<'a>, is_written: bool) -> usize {
        self.captures.uses_double |= kind.is_float() && kind.size == 8;
        self.buffers.push(Parameter { kind, argument, is_written });
        self.buffers.len() - 1
    }

    /// Adds buffers to write to, and returns their numbers.
    pub(crate) fn add_written(&mut self, kinds: &[Kind], arguments: Vec<Arg<'a>>) -> Vec<usize> {
        kinds.iter().zip(arguments).map(|(&kind, it)| self.add_buffer(kind, it, true)).collect()
    }

    /// Adds the buffers of `total`, each of which has to have one element.
    pub(crate) fn add_total<D: Destination + 'a>(&mut self, total: D) -> Result<Vec<usize>> {
        let checked = total.into_arguments().into_iter().map(|(argument, len)| match len {
            1 => Ok(argument),
            _ => Err(Error::length_mismatch(1, len)),
        });
        Ok(self.add_written(D::Item::KINDS, checked.collect::<Result<_>>()?))
    }

    /// Makes `destination` the outputs. It gives the number of elements if the source has not.
    pub(crate) fn set_outputs<D: Destination + 'a>(&mut self, destination: D) -> Result<()> {
        let (arguments, lens): (_, Vec<_>) = destination.into_arguments().into_iter().unzip();
        lens.into_iter().try_for_each(|len| self.expect_len(len))?;
        self.outputs = self.add_written(D::Item::KINDS, arguments);
        Ok(())
    }

    /// Returns the current element of a buffer that has one for each.
    pub(crate) fn read_each(&mut self, buffer: usize) -> Node {
        self.inputs.push(buffer);
        Node::apply(self.buffers[buffer].kind, &format!("inputs.b{buffer}"), &[])
    }

    /// Returns the members of a function's parameter of the type `Value`.
    pub(crate) fn members_of(&self, parameter: &str) -> Vec<Node> {
        let members = self.members.iter().enumerate();
        members.map(|(at, &kind)| Node::apply(kind, &format!("{parameter}.m{at}"), &[])).collect()
    }

    /// Adds `#define {definition}` in front of the template.
    pub(crate) fn define(&mut self, definition: impl std::fmt::Display) {
        _ = writeln!(self.definitions, "#define {definition}");
    }

    /// Adds the function that the template calls for each element. It returns the nodes of `build`.
    pub(crate) fn evaluate(
        &mut self,
        result: &str,
        build: impl FnOnce(&mut Self) -> Result<Vec<Node>>,
    ) -> Result<()> {
        self.add_function("EVALUATION", result, "evaluate(ulong i, Inputs inputs", build)
    }

    /// Adds another function that the template declares. `start` is its name and own parameters.
    pub(crate) fn function(
        &mut self,
        result: &str,
        start: &str,
        build: impl FnOnce(&mut Self) -> Result<Vec<Node>>,
    ) -> Result<()> {
        self.add_function("INLINE", result, start, build)
    }

    fn add_function(
        &mut self,
        linkage: &str,
        result: &str,
        start: &str,
        build: impl FnOnce(&mut Self) -> Result<Vec<Node>>,
    ) -> Result<()> {
        let mut captures = std::mem::take(&mut self.captures);
        let body = trace::record(&mut captures, result, || build(self))?;
        captures.uses_double |= self.captures.uses_double;
        self.captures = captures;
        self.functions.extend([linkage, " ", result, " ", start, " PARAMETERS) {\n", &body, "}\n"]);
        Ok(())
    }

    /// Returns the source that goes before the template, and the source that goes after it.
    pub(crate) fn take_source(&mut self) -> (String, String) {
        // A user's functions come first, where no macro of the template can change them.
        let mut head = String::new();
        for (source, names) in &self.captures.functions {
            head.extend(names.iter().map(|name| format!("#define {name} user_{name}\n")));
            head.extend(["#line 1 \"function\"\n", source, "\n\n"]);
            head.extend(names.iter().map(|name| format!("#undef {name}\n")));
        }
        head.push_str(&self.definitions);
        for (list, buffers) in [("INPUT", &self.inputs), ("OUTPUT", &self.outputs)] {
            head.extend(["#define EACH_", list, "(X)"]);
            for &at in buffers {
                _ = write!(head, " X({}, b{at})", self.buffers[at].kind.name());
            }
            head.push('\n');
        }
        if !self.outputs.is_empty() {
            head.push_str("#define HAS_OUTPUTS\n");
        }
        head.push_str("#define EACH_MEMBER(X)");
        for (at, kind) in self.members.iter().enumerate() {
            _ = write!(head, " X({}, m{at})", kind.name());
        }
        let (mut parameters, mut arguments) = (String::new(), String::new());
        for (at, buffer) in self.buffers.iter().enumerate() {
            let access = if buffer.is_written { "" } else { "const " };
            _ = write!(parameters, ", global {access}{} *qualifier b{at}", buffer.kind.name());
            _ = write!(arguments, ", b{at}");
        }
        for at in 0..self.captures.numbers.len() {
            if at < NUMBERS_AS_ARGUMENTS {
                _ = write!(parameters, ", ulong c{at}");
                _ = write!(arguments, ", c{at}");
            } else {
                _ = write!(head, "\n#define c{at} more_numbers[{}]", at - NUMBERS_AS_ARGUMENTS);
            }
        }
        if self.captures.numbers.len() > NUMBERS_AS_ARGUMENTS {
            parameters.push_str(", global const ulong *qualifier more_numbers");
            arguments.push_str(", more_numbers");
        }
        head.extend(["\n#define CAPTURED_PARAMETERS(qualifier) ", &parameters]);
        head.extend(["\n#define CAPTURED_ARGUMENTS ", &arguments, "\n"]);
        (head, std::mem::take(&mut self.functions))
    }
}
