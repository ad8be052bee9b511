//! Turns the record of a failed check into an error.

use cl_safe::{Error, FailureRecord};

use crate::trusted::ir::{Cause, Form, Program};
use crate::trusted::print::LOOP_LIMIT;

/// Returns what a check has found, given its two numbers.
pub(crate) fn explain(cause: Cause, first: u64, second: u64) -> Error {
    match cause {
        Cause::Index => Error::bad_index(first.into(), second as usize),
        Cause::SignedIndex => Error::bad_index(first.cast_signed().into(), second as usize),
        Cause::Order => Error::other(format!("a slice starts at {first} but ends at {second}")),
        Cause::Full => Error::other(format!("the list is full, with its {first} elements")),
        Cause::Message(message) => Error::other(message),
    }
}

/// The layout is that of `report.cl`.
pub(super) fn of_record(kernel: &str, program: &Program, record: &FailureRecord) -> Error {
    let [first, second, x, y, z] =
        [1, 3, 5, 7, 9].map(|at| u64::from(record[at]) | u64::from(record[at + 1]) << 32);
    let axes = match program.form {
        Form::Group([1, _]) if y == 0 => 1,
        _ => program.position.len(),
    };
    match program.checks.get((record[0] as usize).wrapping_sub(1)) {
        Some(&(cause, at)) => {
            Error::kernel_panic(kernel, at, &[z, y, x][3 - axes..], explain(cause, first, second))
        }
        None if record[0] == LOOP_LIMIT => {
            let feature =
                format!("a way to run over 65,535 rounds of loops in one work item of `{kernel}`");
            Error::unsupported("llvmpipe", &feature, "another driver")
        }
        None => Error::other(format!("`{kernel}` has left a damaged record")),
    }
}
