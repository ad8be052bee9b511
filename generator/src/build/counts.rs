//! Which number among a vendor's parameters may say how many elements a pointer leads to.

use heck::ToSnakeCase;

use crate::model::{Api, Form, Forms, Length, Parameter, Role, Signature, Ty};

const LENGTHS: [&str; 3] = ["len", "length", "size"];
/// The words for one side of a grid.
const EXTENTS: [&str; 8] =
    ["cols", "columns", "depth", "height", "pitch", "rows", "stride", "width"];

/// The parameters of one function.
pub(super) struct Counts<'a> {
    pub(super) api: &'a Api,
    pub(super) forms: &'a Forms<'a>,
    pub(super) signature: &'a Signature,
}

impl Counts<'_> {
    /// The length before the run of pointers that `at` is in, or else the one after it.
    pub(super) fn beside(&self, at: usize) -> Option<usize> {
        let parameters = &self.signature.parameters;
        let is_no_pointer = |parameter: &Parameter| parameter.ty.target().is_none();
        // A size in bytes belongs to its neighbour alone, and so does the count of a wait list.
        let reaches = |length: usize, neighbour: usize| {
            self.is_length(&parameters[length])
                && (neighbour == at
                    || is_count(&parameters[length]) && !is_wait_list(&parameters[neighbour]))
        };
        let before = parameters[..at].iter().rposition(is_no_pointer);
        let after = parameters[at..].iter().position(is_no_pointer).map(|offset| at + offset);
        let has_own_array = |length: usize| {
            parameters
                .get(length + 1)
                .is_some_and(|next| next.ty.target().is_some() && !self.is_returned_count(next))
        };
        before.filter(|&length| reaches(length, length + 1)).or_else(|| {
            after.filter(|&length| reaches(length, length - 1) && !has_own_array(length))
        })
    }

    /// Whether `role` is an array whose count may also be that of one of the `raw` pointers. A
    /// wrapper takes a count from its slice, so the caller could not fit it to the other pointer.
    pub(super) fn is_shared(&self, at: usize, role: Role, raw: &[usize]) -> bool {
        let parameters = &self.signature.parameters;
        let (Role::Array(Length::Parameter(count))
        | Role::OutArray { room: Length::Parameter(count), .. }) = role
        else {
            return false;
        };
        let may_count = |&other: &usize| match self.beside(other) {
            Some(length) => {
                length == count
                    && (self.is_many(&parameters[other]) || is_const(&parameters[other]))
            }
            None => self.is_many(&parameters[other]) && is_count(&parameters[count]),
        };
        !is_wait_list(&parameters[at]) && raw.iter().any(may_count)
    }

    /// Whether another number than `count` may be the length of the array at `at`, or a factor of it.
    pub(super) fn has_rival(&self, at: usize, count: usize) -> bool {
        let parameters = &self.signature.parameters;
        let has_own_array = |number: usize| {
            parameters.get(number + 1).is_some_and(|next| {
                let is_bytes = points_to(next, "void") || points_to(next, "char");
                number + 1 != at && next.ty.target().is_some() && (is_bytes || self.is_many(next))
            })
        };
        let mut rivals = (0..parameters.len()).filter(|&other| {
            let number = &parameters[other];
            let is_named_so =
                is_count(number) || says(&number.name, &LENGTHS) || says(&number.name, &EXTENTS);
            other != count && is_named_so && self.is_number(number) && !has_own_array(other)
        });
        // `num_devices` counts `devices`, but `num_rows` need not count the floats of `rows`.
        let array = &parameters[at];
        let is_named_after = |number: usize| {
            let name = parameters[number].name.to_snake_case();
            name.split('_').any(|word| is_plural(word) && says(&array.name, &[word]))
        };
        let has_numbers =
            array.ty.target().is_some_and(|to| matches!(self.forms.of(to), Some(Form::Number(_))));
        match is_named_after(count) && !has_numbers {
            _ if is_wait_list(array) || parameters[count].name == "work_dim" => false,
            true => rivals.any(is_named_after),
            false => rivals.next().is_some(),
        }
    }

    /// Whether a pointer's name may mean several elements.
    pub(super) fn is_many(&self, pointer: &Parameter) -> bool {
        pointer.is_unnamed() || is_plural(&pointer.name) && !self.is_returned_count(pointer)
    }

    /// Whether a pointer is named for a count or a size, as `pNumVersionsRet` is.
    pub(super) fn is_returned_count(&self, pointer: &Parameter) -> bool {
        pointer.ty.target().is_some_and(|to| self.api.is_integer(to))
            && says(&pointer.name, &["count", "len", "length", "num", "ret", "size"])
    }

    /// Whether anything shows that `function` fills the array at `at`. A missing `const` does not,
    /// because libraries leave it off their inputs too.
    pub(super) fn is_filled(&self, function: &str, at: usize, count: usize) -> bool {
        let parameters = &self.signature.parameters;
        says(function, &["enum", "enumerate", "get", "list", "query"])
            || says(&parameters[count].name, &["capacity", "entries", "max"])
            || says(&parameters[at].name, &["ret"])
            || parameters
                .get(at + 1)
                .is_some_and(|next| !is_const(next) && self.is_returned_count(next))
    }

    fn is_length(&self, parameter: &Parameter) -> bool {
        let is_named_so =
            parameter.is_unnamed() || is_count(parameter) || says(&parameter.name, &LENGTHS);
        is_named_so && self.is_number(parameter)
    }

    fn is_number(&self, parameter: &Parameter) -> bool {
        self.api.is_integer(&parameter.ty)
            && matches!(self.forms.of(&parameter.ty), Some(Form::Number(_)))
    }
}

/// Whether a number is named for a count of elements, and not for a size in bytes.
pub(super) fn is_count(number: &Parameter) -> bool {
    says(&number.name, &["count", "max", "num"]) || number.name.to_snake_case().starts_with("n_")
}

pub(super) fn is_const(pointer: &Parameter) -> bool {
    matches!(pointer.ty, Ty::Pointer { constant: true, .. })
}

pub(super) fn is_wait_list(pointer: &Parameter) -> bool {
    is_const(pointer) && points_to(pointer, "cl_event")
}

pub(super) fn points_to(parameter: &Parameter, ty: &str) -> bool {
    parameter.ty.target().and_then(Ty::name) == Some(ty)
}

pub(super) fn is_plural(name: &str) -> bool {
    name.to_snake_case().split('_').any(|word| {
        let has_ending =
            word.len() > 2 && word.ends_with('s') && !word.ends_with("ss") && !word.ends_with("us");
        has_ending || matches!(word, "list" | "array")
    })
}

fn says(name: &str, words: &[&str]) -> bool {
    name.to_snake_case().split('_').any(|word| words.contains(&word))
}
