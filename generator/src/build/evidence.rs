//! What a vendor's declarations show of their parameters, which need not follow OpenCL's conventions.
//!
//! A pointer that is taken for one value, when it leads to several, lets a driver write past a
//! reference. So a pointer gets a role only if a name or a type shows that role.

use std::collections::HashMap;

use heck::ToSnakeCase;

use super::conventions::conventional;
use super::counts::{Counts, is_const, is_count, is_plural, is_wait_list, points_to};
use crate::model::{Api, Forms, Length, Parameter, Primitive, Role, Signature, Ty};
use crate::parse::Declarations;

pub(super) struct Evidence<'a> {
    api: &'a Api,
    declarations: &'a Declarations,
    forms: Forms<'a>,
    /// The types and roles that Khronos' functions have under each parameter's name.
    precedents: HashMap<&'a str, Vec<(&'a Ty, Role)>>,
}

impl<'a> Evidence<'a> {
    pub(super) fn new(api: &'a Api, declarations: &'a Declarations) -> Self {
        let mut precedents = HashMap::<_, Vec<_>>::new();
        for function in
            api.functions.values().filter(|item| !item.vendor).map(|item| &item.definition)
        {
            for (parameter, role) in function.signature.parameters.iter().zip(&function.roles) {
                precedents.entry(parameter.name.as_str()).or_default().push((&parameter.ty, *role));
            }
        }
        Self { api, declarations, forms: Forms::new(api), precedents }
    }

    /// The vendor's enums that are named for statuses, and call zero a success.
    pub(super) fn status_types(api: &Api) -> Vec<String> {
        let says = |name: &str, words: &[&str]| {
            words.iter().any(|word| name.to_lowercase().contains(word))
        };
        let successes = api.constants.iter().filter(|(name, _)| {
            api.integer(name) == Some(0) && says(name, &["success", "_ok", "no_error"])
        });
        let types = successes.map(|(_, item)| &item.definition.ty);
        types
            .filter(|ty| api.is_vendors(ty) && says(ty, &["status", "err", "result"]))
            .cloned()
            .collect()
    }

    /// Each parameter's role, or `None` for a pointer whose declaration leaves that open.
    pub(super) fn roles(&self, function: &str, signature: &Signature) -> Vec<Option<Role>> {
        let all = 0..signature.parameters.len();
        let roles: Vec<_> = all.clone().map(|at| self.role(function, signature, at)).collect();
        let raw: Vec<_> = all.filter(|&at| roles[at].is_none()).collect();
        let counts = self.counts(signature);
        let roles = roles.into_iter().enumerate();
        roles.map(|(at, role)| role.filter(|role| !counts.is_shared(at, *role, &raw))).collect()
    }

    fn counts<'s>(&'s self, signature: &'s Signature) -> Counts<'s> {
        Counts { api: self.api, forms: &self.forms, signature }
    }

    fn role(&self, function: &str, signature: &Signature, at: usize) -> Option<Role> {
        let parameter = &signature.parameters[at];
        let by_convention = conventional(self.api, signature, at);
        let Ty::Pointer { to, constant } = &parameter.ty else {
            let is_odd_key = by_convention == Role::Key && !self.api.fits_status(&parameter.ty);
            return Some(if is_odd_key { Role::Value } else { by_convention });
        };
        let one_value = if *constant { Role::In } else { Role::Out };
        match by_convention {
            Role::Answer(key) if self.role(function, signature, key) != Some(Role::Key) => {
                Some(Role::Value)
            }
            _ if to.name() == Some("void") => Some(by_convention),
            // Rust can hold no value of this type, so there is nothing to decide.
            _ if self.forms.of(to).is_none() => Some(Role::Value),
            _ if self.brackets(function, parameter).is_some() => {
                let fixed = self.brackets(function, parameter).flatten().map(Length::Fixed);
                let fixed = fixed.map(|room| {
                    if *constant { Role::Array(room) } else { Role::OutArray { room, used: None } }
                });
                self.array(function, signature, at).or(fixed)
            }
            _ if !constant && self.is_status_output(signature, at) => Some(Role::ErrorOut),
            Role::Text if !self.is_followed_by_size(signature, at) => Some(Role::Text),
            Role::Properties if *constant => Some(Role::Properties),
            _ => self
                .precedent(parameter)
                .or_else(|| self.array(function, signature, at))
                .or_else(|| self.is_single(signature, at).then_some(one_value)),
        }
    }

    /// The name of each of the `open` pointers, and the role to offer as the config spells it.
    pub(super) fn likely_roles(
        &self,
        function: &str,
        signature: &Signature,
        open: &[usize],
    ) -> Vec<(String, String)> {
        let likely: Vec<_> =
            open.iter().map(|&at| (at, self.likely_role(function, signature, at))).collect();
        let raw = likely.iter().filter(|(_, role)| *role == Role::Value).map(|(at, _)| *at);
        let (raw, counts) = (Vec::from_iter(raw), self.counts(signature));
        let spelled = likely.iter().map(|&(at, role)| {
            let role = if counts.is_shared(at, role, &raw) { Role::Value } else { role };
            (signature.parameters[at].name.clone(), role.in_words(signature))
        });
        spelled.collect()
    }

    /// People paste what is offered, so the pointer stays raw where two answers are as likely.
    fn likely_role(&self, function: &str, signature: &Signature, at: usize) -> Role {
        let (parameter, counts) = (&signature.parameters[at], self.counts(signature));
        let to = parameter.ty.target();
        let is_bytes =
            to.and_then(|to| self.api.primitive(to)).is_some_and(|number| number.size == Some(1));
        let is_many =
            is_bytes || self.brackets(function, parameter).is_some() || counts.is_many(parameter);
        let length =
            counts.beside(at).filter(|&count| is_many || is_count(&signature.parameters[count]));
        let Some(length) = length else {
            return match (is_many, is_const(parameter)) {
                (true, _) => Role::Value,
                (false, true) => Role::In,
                (false, false) => Role::Out,
            };
        };
        let room = Length::Parameter(length);
        match to {
            _ if !is_many || counts.has_rival(at, length) => Role::Value,
            _ if is_const(parameter) => Role::Array(room),
            _ if counts.is_filled(function, at, length) => Role::OutArray { room, used: None },
            // C cannot pass a list of strings as `const char *const *` without a warning.
            Some(Ty::Pointer { constant: true, .. }) => Role::Array(room),
            _ => Role::Value,
        }
    }

    /// For a parameter that is declared with brackets, the number between them if there is one.
    fn brackets(&self, function: &str, parameter: &Parameter) -> Option<Option<usize>> {
        let arrays = &self.declarations.array_parameters;
        let arrays = arrays.get(function).or(arrays.get(&format!("{function}_fn")))?;
        arrays.get(&parameter.name).map(|length| length.parse().ok())
    }

    /// A function that gives a handle has its status last, even where that has no name.
    fn is_status_output(&self, signature: &Signature, at: usize) -> bool {
        let parameter = &signature.parameters[at];
        let Some(to) = parameter.ty.target().filter(|to| self.api.fits_status(to)) else {
            return false;
        };
        let gives_handle = signature
            .result
            .iter()
            .any(|result| self.api.aliases(result).any(|ty| ty.target().is_some()));
        let is_last = at + 1 == signature.parameters.len();
        let name = parameter.name.to_snake_case();
        match name.trim_end_matches("_ret") {
            "errcode" | "error_code" | "err_code" => true,
            "err" | "error" | "status" => is_last && gives_handle,
            _ => parameter.is_unnamed() && is_last && gives_handle && to.is_status(),
        }
    }

    fn is_followed_by_size(&self, signature: &Signature, at: usize) -> bool {
        let stem = &signature.parameters[at].name;
        let sizes = ["size", "len", "length"];
        let neighbours = [at.checked_sub(1), Some(at + 1)].into_iter().flatten();
        neighbours.filter_map(|at| signature.parameters.get(at)).any(|neighbour| {
            let own = neighbour
                .name
                .strip_prefix(stem)
                .unwrap_or(&neighbour.name)
                .trim_start_matches('_');
            self.api.is_integer(&neighbour.ty) && sizes.contains(&own.to_lowercase().as_str())
        })
    }

    /// The role that a parameter of this name and type always has in Khronos' functions, unless it
    /// refers to another parameter.
    fn precedent(&self, parameter: &Parameter) -> Option<Role> {
        let alike = self
            .precedents
            .get(parameter.name.as_str())?
            .iter()
            .filter(|(ty, _)| **ty == parameter.ty);
        let mut roles = alike.map(|(_, role)| *role);
        let first = roles
            .next()
            .filter(|role| matches!(role, Role::In | Role::Out | Role::Array(Length::Fixed(_))))?;
        roles.all(|role| role == first).then_some(first)
    }

    /// Elements after their count. Inputs may share a count, as they do in OpenCL.
    fn array(&self, function: &str, signature: &Signature, at: usize) -> Option<Role> {
        let (parameters, counts) = (&signature.parameters, self.counts(signature));
        let array = &parameters[at];
        let count_at = match is_const(array) {
            true => parameters[..at].iter().rposition(|before| !is_const(before))?,
            false => at.checked_sub(1)?,
        };
        let count = Some(&parameters[count_at]).filter(|count| self.api.is_integer(&count.ty))?;
        let (name, count_name) = (array.name.to_snake_case(), count.name.to_snake_case());
        let counted = ["n_", "max_"]
            .iter()
            .find_map(|prefix| count_name.strip_prefix(prefix))
            .or(count_name.strip_suffix("_count"));
        let is_counted = match count_name.as_str() {
            "work_dim" => name.contains("work_"),
            _ if counts.is_returned_count(array) => false,
            "count" => is_plural(&name),
            _ if count_name.starts_with("num_") => is_plural(&name),
            _ if count.is_unnamed() => is_wait_list(array) && count.ty.name() == Some("cl_uint"),
            _ => is_plural(&name) && counted.is_some_and(|noun| name.contains(noun)),
        };
        let used = parameters.get(at + 1).filter(|next| {
            next.name.starts_with("num_")
                && points_to(next, "cl_uint")
                && count.ty.name() == Some("cl_uint")
        });
        let length = Length::Parameter(count_at);
        match is_const(array) {
            _ if !is_counted || counts.has_rival(at, count_at) => None,
            true => Some(Role::Array(length)),
            false => counts
                .is_filled(function, at, count_at)
                .then_some(Role::OutArray { room: length, used: used.map(|_| at + 1) }),
        }
    }

    /// Whether the parameter is named for one value of its type, as `cl_command_queue *queue` is,
    /// or for a count that is returned.
    fn is_single(&self, signature: &Signature, at: usize) -> bool {
        let parameter = &signature.parameters[at];
        let Some(to) = parameter.ty.target() else { return false };
        let name = parameter.name.to_snake_case();
        let name = name.strip_prefix("p_").unwrap_or(&name);
        let count = at.checked_sub(1).map(|before| &signature.parameters[before]);
        let count = count
            .filter(|parameter| is_count(parameter))
            .map(|parameter| parameter.name.to_snake_case());
        if parameter.is_unnamed() {
            return at > 0
                && at + 1 == signature.parameters.len()
                && points_to(parameter, "cl_event")
                && points_to(&signature.parameters[at - 1], "cl_event");
        } else if name.starts_with("num_") || name.ends_with("size_ret") {
            // After a count of something else, there may be a number for each of those.
            return self.api.is_integer(to)
                && !is_const(parameter)
                && count
                    .is_none_or(|count| name.ends_with("size_ret") || name.starts_with(&count));
        }
        let noun = name.trim_end_matches("_ret").rsplit('_').next().unwrap_or_default();
        let type_name =
            to.name().filter(|name| Primitive::named(name).is_none()).unwrap_or_default();
        count.is_none()
            && !is_plural(noun)
            && type_name.to_snake_case().split('_').any(|word| word == noun)
    }
}
