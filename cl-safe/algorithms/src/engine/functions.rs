//! The functions that a call adds to its template, which are printed only when a program is built.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Write;
use std::sync::Arc;

use cl_kernel::__embed::Function;
use cl_safe::Error;

use super::target::Target;

/// A closure that has been recorded. It fills in the variable `result`.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(crate) struct Recorded {
    pub(crate) function: Arc<Function>,
    pub(crate) role: Role,
    /// The type of `result`.
    pub(crate) result: &'static str,
    /// The index of its first number among those of the call.
    pub(crate) first_number: usize,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Role {
    /// Computes the item at `i` from its `inputs`.
    Evaluate,
    /// Takes two `Value`s, `a` and `b`. This is its name.
    Binary(&'static str),
}

#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub(crate) struct Functions {
    pub(crate) recorded: Vec<Recorded>,
    /// What `evaluate` returns, if it is not recorded because it only copies its inputs.
    pub(crate) type_of_rows: Option<&'static str>,
    /// Each of the user's sources in OpenCL C, with the names of the functions in it that are called.
    pub(crate) foreign: BTreeMap<Arc<str>, BTreeSet<Arc<str>>>,
}

impl Functions {
    /// Adds up a figure of the recorded functions.
    pub(crate) fn sum(&self, figure: fn(&Function) -> usize) -> usize {
        self.recorded.iter().map(|recorded| figure(&recorded.function)).sum()
    }

    /// Returns the error for a check, whose number counts from 1 through all the functions.
    pub(crate) fn explain(&self, check: usize, numbers: [u64; 2], item: u64) -> Option<Error> {
        let mut check = check.checked_sub(1)?;
        self.recorded.iter().find_map(|Recorded { function, .. }| {
            let error = function.explain(check, numbers, item);
            check = check.saturating_sub(function.checks());
            error
        })
    }

    /// Returns the user's sources. They go first, where no macro of the template can change them.
    pub(crate) fn before_template(&self) -> String {
        let mut source = String::new();
        for (text, names) in &self.foreign {
            source.extend(names.iter().map(|name| format!("#define {name} user_{name}\n")));
            source.extend(["#line 1 \"function\"\n", text, "\n\n"]);
            source.extend(names.iter().map(|name| format!("#undef {name}\n")));
        }
        source
    }

    /// Returns the functions' source, and whether any of their checks are in it.
    pub(crate) fn after_template(&self, target: &Target) -> (String, bool) {
        let mut has_checks = false;
        let (mut helpers, mut source, mut checks) = (BTreeSet::new(), String::new(), 0);
        source.extend(self.type_of_rows.map(|result| format!("EVALUATE_ROWS({result})\n")));
        for (at, Recorded { function, role, result, first_number }) in
            self.recorded.iter().enumerate()
        {
            let printed =
                function.print(&format!("f{at}_"), [*first_number, checks], target.compiler);
            checks += function.checks();
            has_checks |= printed.has_checks;
            helpers.extend(printed.helpers);
            source += &printed.declarations;
            _ = match role {
                Role::Evaluate => writeln!(
                    source,
                    "EVALUATION {result} evaluate(ulong i, Inputs inputs PARAMETERS) {{"
                ),
                Role::Binary(name) => writeln!(
                    source,
                    "EVALUATION {result} {name}(Value a, Value b PARAMETERS) {{\n    ulong i = get_global_id(0);"
                ),
            };
            _ = writeln!(source, "    {result} result = {{0}};");
            // The zeros past the last element could fail a check, or keep a loop going for ever.
            if *role == Role::Evaluate && function.checks() + function.loops() > 0 {
                source += "    if (i >= n) return result;\n";
            }
            _ = writeln!(source, "{}    return result;\n}}", printed.body);
        }
        (helpers.into_iter().map(|helper| helper + "\n").chain([source]).collect(), has_checks)
    }
}
