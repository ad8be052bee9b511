//! What each parameter is for: by OpenCL's conventions, with the config's exceptions.

use std::collections::HashSet;

use anyhow::{Result, bail};
use heck::ToSnakeCase;

use super::evidence::Evidence;
use super::{Builder, Guess};
use crate::config::kinds::{ParameterRole, RoleName};
use crate::model::{Api, Length, Parameter, Returns, Role, Shape, Signature, Ty};

/// Why a rule does not fit a function.
enum Misfit {
    NoParameter(String),
    NoPointer,
}

impl Builder<'_> {
    pub(super) fn assign_roles(&mut self, published: Option<&Api>) -> Result<()> {
        let published = published.map(Api::as_in_headers);
        let evidence = Evidence::new(&self.api, self.declarations);
        let mut assigned = Vec::new();
        for (name, item) in self.api.functions.iter().filter(|(_, item)| item.vendor == self.vendor)
        {
            let signature = &item.definition.signature;
            // Roles come from parameters' names, and a new name must not change a wrapper.
            let kept = published.as_ref().and_then(|published| {
                let old = &published.functions.get(name)?.definition;
                let is_same = published.canonical_signature(&old.signature)
                    == self.api.canonical_signature(signature);
                is_same.then(|| old.roles.clone())
            });
            let found: Vec<_> = (0..signature.parameters.len())
                .map(|at| match self.vendor {
                    true => evidence.role(name, signature, at),
                    false => Some(conventional(&self.api, signature, at)),
                })
                .collect();
            let is_published = kept.is_some();
            let mut roles = kept
                .unwrap_or_else(|| found.iter().map(|role| role.unwrap_or(Role::Value)).collect());
            let mut ruled = HashSet::new();
            for (scope, rule) in self.config.rules.parameter_role.all(name) {
                let ParameterRole { parameter, .. } = rule;
                match exception(signature, rule) {
                    Ok((at, role)) => _ = (roles[at] = role, ruled.insert(at)),
                    Err(_) if self.config.excuses(scope) => {}
                    Err(Misfit::NoPointer) => bail!(
                        "{}: {name}: {parameter} is not a pointer, so it cannot have {rule}",
                        scope.at
                    ),
                    Err(Misfit::NoParameter(missing))
                        if missing == *parameter && !is_published && !scope.at.is_built_in() =>
                    {
                        bail!("{}: {name}: it has no parameter {missing:?}", scope.at)
                    }
                    // The parameter has another name now. The lock knows the role, or the count is
                    // where OpenCL's conventions put it.
                    Err(Misfit::NoParameter(missing)) => {
                        if let Some(at) = signature.position(parameter).filter(|_| !is_published) {
                            let count = count_before(&self.api, signature, at)
                                .filter(|_| matches!(rule.role, RoleName::Array { .. }));
                            roles[at] = count
                                .map_or(Role::Value, |count| Role::Array(Length::Parameter(count)));
                        }
                        self.misfits
                            .push((scope.at.clone(), format!("the parameter {missing} of {name}")));
                    }
                }
            }
            // A lock may hold a pointer as one value, from before that needed evidence.
            let is_open = |at: &usize| match (found[*at], roles[*at]) {
                _ if !self.vendor || ruled.contains(at) => false,
                (None, Role::Value | Role::In | Role::Out) => true,
                (Some(Role::Array(_) | Role::OutArray { .. }), Role::In | Role::Out) => true,
                _ => false,
            };
            let open = (0..roles.len()).filter(is_open);
            let likely: Vec<_> = open
                .map(|at| {
                    (
                        signature.parameters[at].name.clone(),
                        evidence.likely_role(name, signature, at),
                    )
                })
                .collect();
            assigned.push((name.clone(), roles, likely));
        }
        for (function, roles, likely) in assigned {
            self.api.functions.entry(function.clone()).and_modify(|item| {
                (item.definition.roles, item.unsettled) =
                    (roles, item.unsettled || !likely.is_empty());
            });
            self.guesses.extend((!likely.is_empty()).then_some(Guess::Roles { function, likely }));
        }
        Ok(())
    }

    /// Finds the functions that return a status of another type than `cl_int`.
    pub(super) fn assign_results(&mut self) -> Result<()> {
        let mut statuses = Evidence::status_types(&self.api);
        if let Some(library) = self.config.library.as_ref().filter(|_| self.vendor)
            && let Some(status) = &library.value.status
        {
            // On a system where the headers do not compile, they declare no type at all.
            if !self.api.fits_status(&Ty::named(status)) && !self.declarations.functions.is_empty()
            {
                bail!(
                    "{}: the status type {status:?} is not an integer of 32 bits that the headers declare",
                    library.at
                );
            }
            statuses.push(status.clone());
        }
        let mut assigned = Vec::new();
        for (name, item) in self.api.functions.iter().filter(|(_, item)| item.vendor == self.vendor)
        {
            let result =
                item.definition.signature.result.as_ref().filter(|it| self.api.fits_status(it));
            let is_status = |ty: &Ty| match ty.name() {
                Some(name) if !self.api.is_vendors(name) => {
                    statuses.iter().any(|status| status == name)
                }
                _ => statuses
                    .iter()
                    .any(|status| self.api.is_vendors(status) && self.api.is_alias_of(ty, status)),
            };
            let returns = match (self.config.rules.result_role.find(name), result) {
                (Some((scope, rule)), None)
                    if rule.0 == Returns::Status && !self.config.excuses(scope) =>
                {
                    bail!(
                        "{}: {name} does not return an integer of 32 bits, as a status is",
                        scope.at
                    )
                }
                (Some((_, rule)), Some(_)) => Some(rule.0),
                (None, Some(result)) if is_status(result) => Some(Returns::Status),
                (None, Some(result))
                    if self.vendor && matches!(result.name(), Some("int" | "int32_t")) =>
                {
                    let asks = name
                        .to_snake_case()
                        .split('_')
                        .any(|word| ["count", "has", "is", "num"].contains(&word));
                    let likely = vec![(
                        "return".to_owned(),
                        if asks { "value" } else { "status" }.to_owned(),
                    )];
                    self.guesses.push(Guess::Roles { function: name.clone(), likely });
                    assigned.push((name.clone(), None));
                    continue;
                }
                _ => None,
            };
            assigned.extend(returns.map(|returns| (name.clone(), Some(returns))));
        }
        for (name, returns) in assigned {
            self.api.functions.entry(name).and_modify(|item| {
                (item.definition.returns, item.unsettled) =
                    (returns, item.unsettled || returns.is_none());
            });
        }
        Ok(())
    }
}

/// A wrong length would make a trace read past an array, so what is in doubt is a plain value.
pub(super) fn conventional(api: &Api, signature: &Signature, at: usize) -> Role {
    let Parameter { name, ty } = &signature.parameters[at];
    let named = |at: usize| signature.parameters.get(at).map_or("", |it| it.name.as_str());
    let key = signature.position("param_name");
    let answer = signature.position("param_value").filter(|&at| {
        named(at.wrapping_sub(1)) == "param_value_size" && named(at + 1) == "param_value_size_ret"
    });
    let (to, constant) = match (ty, key, answer) {
        (_, Some(key), Some(_)) if at == key => return Role::Key,
        (_, Some(key), Some(answer)) if at == answer => return Role::Answer(key),
        (Ty::Callback(_), ..) => return Role::Callback,
        (Ty::Pointer { to, constant }, ..) => (&**to, *constant),
        _ => return Role::Value,
    };
    let is_struct = |ty: &Ty| {
        let shape = ty.name().and_then(|name| api.types.get(name)).map(|item| &item.definition);
        matches!(shape, Some(Shape::Struct(_)))
    };
    match (to.name(), constant) {
        _ if name == "errcode_ret" => Role::ErrorOut,
        _ if name == "user_data" => Role::UserData,
        (Some("char"), true) => Role::Text,
        (Some("void"), true) => {
            let size = format!("{}_size", name.strip_suffix("_value").unwrap_or(name));
            let size = signature.position(&format!("{name}_size")).or(signature.position(&size));
            size.map_or(Role::Value, |size| Role::Array(Length::Parameter(size)))
        }
        (Some("void"), false) => Role::Value,
        _ if api.is_property(to) => Role::Properties,
        (Some("size_t"), true) if name == "region" || name.ends_with("origin") => {
            Role::Array(Length::Fixed(3))
        }
        (_, true) => match count_before(api, signature, at) {
            Some(count) => Role::Array(Length::Parameter(count)),
            None if is_struct(to) => Role::In,
            None => Role::Value,
        },
        (_, false) if at > 0 && is_count(api, &signature.parameters[at - 1]) => {
            let used = signature.parameters.get(at + 1).filter(|next| {
                next.name.starts_with("num_")
                    && matches!(&next.ty, Ty::Pointer { to, .. } if to.name() == Some("cl_uint"))
            });
            Role::OutArray { room: Length::Parameter(at - 1), used: used.map(|_| at + 1) }
        }
        (_, false) => Role::Out,
    }
}

/// The count that stands before the run of input arrays which `at` is in.
fn count_before(api: &Api, signature: &Signature, at: usize) -> Option<usize> {
    let is_input_array = |parameter: &Parameter| match &parameter.ty {
        Ty::Pointer { to, constant } => *constant || matches!(**to, Ty::Pointer { .. }),
        _ => false,
    };
    let count = signature.parameters[..at].iter().rposition(|before| !is_input_array(before))?;
    is_count(api, &signature.parameters[count]).then_some(count)
}

fn is_count(api: &Api, parameter: &Parameter) -> bool {
    let name = parameter.name.as_str();
    (name.starts_with("num_") || matches!(name, "count" | "work_dim"))
        && api.is_integer(&parameter.ty)
}

fn exception(signature: &Signature, rule: &ParameterRole) -> Result<(usize, Role), Misfit> {
    let position =
        |name: &str| signature.position(name).ok_or(Misfit::NoParameter(name.to_owned()));
    let length = |text: &str| match text.parse() {
        Ok(length) => Ok(Length::Fixed(length)),
        Err(_) => position(text).map(Length::Parameter),
    };
    let at = position(&rule.parameter)?;
    let role = match &rule.role {
        RoleName::Value => return Ok((at, Role::Value)),
        RoleName::Text => Role::Text,
        RoleName::In => Role::In,
        RoleName::Out => Role::Out,
        RoleName::Error => Role::ErrorOut,
        RoleName::Properties => Role::Properties,
        RoleName::Array { length: count } => Role::Array(length(count)?),
        RoleName::OutArray { room, used } => {
            Role::OutArray { room: length(room)?, used: used.as_deref().map(position).transpose()? }
        }
    };
    signature.parameters[at].ty.target().map(|_| (at, role)).ok_or(Misfit::NoPointer)
}
