//! Tells a template the fields, the structs and the parameters of a call. See `tile.cl`.

use std::fmt;

use crate::expression::Scalar;
use crate::expression::column::Field;

/// OpenCL promises room for 128 arguments. Numbers past this many travel in a buffer.
pub(crate) const NUMBERS_AS_ARGUMENTS: usize = 48;

/// It is displayed as macros, and only when a program is built.
#[derive(Hash)]
pub(crate) struct Interface {
    pub(crate) inputs: Vec<Field>,
    pub(crate) outputs: Vec<Field>,
    pub(crate) other_outputs: Option<(&'static str, Vec<Field>)>,
    pub(crate) members: Vec<Scalar>,
    /// Whether each buffer is written.
    pub(crate) are_written: Vec<bool>,
    pub(crate) numbers: usize,
}

impl Interface {
    /// Returns whether a struct has a member of less than 4 bytes beside others.
    pub(crate) fn has_narrow_members(&self) -> bool {
        let [inputs, outputs] = [&self.inputs, &self.outputs]
            .map(|fields| Vec::from_iter(fields.iter().map(|field| field.scalar)));
        [&inputs, &outputs, &self.members]
            .iter()
            .any(|scalars| scalars.len() > 1 && scalars.iter().any(|scalar| scalar.size() < 4))
    }
}

impl fmt::Display for Interface {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let other = self.other_outputs.iter().map(|(name, fields)| (*name, fields, true));
        for (name, fields, is_written) in
            [("EACH_INPUT", &self.inputs, false), ("EACH_OUTPUT", &self.outputs, true)]
                .into_iter()
                .chain(other)
        {
            write!(f, "\n#define {name}(X)")?;
            for (at, field) in fields.iter().enumerate() {
                for field in field.with_padding().take(1 + usize::from(is_written)) {
                    write!(
                        f,
                        " X({}, m{at}, {}, {})",
                        field.scalar.name(),
                        field.pointer(),
                        field.stride
                    )?;
                }
            }
        }
        let outputs = Vec::from_iter(self.outputs.iter().map(|field| field.scalar));
        for (name, scalars) in [("EACH_OUTPUT_MEMBER", &outputs), ("EACH_MEMBER", &self.members)] {
            write!(f, "\n#define {name}(X)")?;
            // C has no empty structs.
            for (at, scalar) in
                scalars.iter().chain(scalars.is_empty().then_some(&Scalar::U64)).enumerate()
            {
                write!(f, " X({}, m{at})", scalar.name())?;
            }
        }

        let buffers = self.are_written.iter().enumerate().map(|(at, &is_written)| {
            (
                if is_written { "global void *qualifier" } else { "global const void *qualifier" },
                format!("b{at}"),
            )
        });
        let numbers =
            (0..self.numbers.min(NUMBERS_AS_ARGUMENTS)).map(|at| ("ulong", format!("c{at}")));
        let more = (self.numbers > NUMBERS_AS_ARGUMENTS)
            .then(|| ("global const ulong *qualifier", "more_numbers".into()));
        let parameters = Vec::from_iter(buffers.chain(numbers).chain(more));
        write!(f, "\n#define CAPTURED_PARAMETERS(qualifier)")?;
        parameters.iter().try_for_each(|(ty, name)| write!(f, " , {ty} {name}"))?;
        write!(f, "\n#define CAPTURED_ARGUMENTS")?;
        parameters.iter().try_for_each(|(_, name)| write!(f, " , {name}"))?;
        for at in NUMBERS_AS_ARGUMENTS..self.numbers {
            write!(f, "\n#define c{at} more_numbers[{}]", at - NUMBERS_AS_ARGUMENTS)?;
        }
        writeln!(f)
    }
}
