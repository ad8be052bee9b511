//! What each parameter is for: by the lock, by convention or evidence, and by the config's rules.

use std::collections::HashMap;

use anyhow::{Result, bail};
use heck::ToSnakeCase;

use super::conventions::{conventional, count_before};
use super::evidence::Evidence;
use super::{Builder, Guess, OutdatedRules};
use crate::config::kinds::{ParameterRole, RoleName};
use crate::model::{Api, Length, Returns, Role, Signature, Ty};

/// Why a rule does not fit a function.
enum RuleError {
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
            let shown = match self.vendor {
                true => evidence.roles(name, signature),
                false => (0..signature.parameters.len())
                    .map(|at| Some(conventional(&self.api, signature, at)))
                    .collect(),
            };
            let kept =
                published.as_ref().and_then(|published| self.published_roles(published, name));
            let (ruled, outdated_rules) = self.ruled_roles(name, signature, kept.is_some())?;
            self.outdated_rules.extend(outdated_rules);

            let mut roles = kept
                .unwrap_or_else(|| shown.iter().map(|role| role.unwrap_or(Role::Value)).collect());
            ruled.iter().for_each(|(at, role)| roles[*at] = *role);
            let open = (0..roles.len()).filter(|at| {
                self.vendor && !ruled.contains_key(at) && lacks_evidence(roles[*at], shown[*at])
            });
            let likely = evidence.likely_roles(name, signature, &Vec::from_iter(open));
            assigned.push((name.clone(), roles, likely));
        }
        for (function, roles, likely) in assigned {
            self.api.functions.entry(function.clone()).and_modify(|item| {
                item.definition.roles = roles;
                item.unsettled |= !likely.is_empty();
            });
            self.guesses.extend((!likely.is_empty()).then_some(Guess::Roles { function, likely }));
        }
        Ok(())
    }

    /// Roles come from parameters' names, but a new name must not change a wrapper. So the
    /// published roles stay while the signature does.
    fn published_roles(&self, published: &Api, function: &str) -> Option<Vec<Role>> {
        let (old, new) = (
            &published.functions.get(function)?.definition,
            &self.api.functions[function].definition,
        );
        let is_same = published.canonical_signature(&old.signature)
            == self.api.canonical_signature(&new.signature);
        is_same.then(|| old.roles.clone())
    }

    /// The roles that rules give, by position, and the rules that name a parameter which is gone.
    fn ruled_roles(
        &self,
        name: &str,
        signature: &Signature,
        is_published: bool,
    ) -> Result<(HashMap<usize, Role>, OutdatedRules)> {
        let (mut roles, mut outdated_rules) = (HashMap::new(), Vec::new());
        for (scope, rule) in self.config.rules.parameter_role.all(name) {
            let missing = match role_by_rule(signature, rule) {
                Ok((at, role)) => {
                    roles.insert(at, role);
                    continue;
                }
                Err(_) if self.config.may_ignore(scope) => continue,
                Err(RuleError::NoPointer) => {
                    bail!(
                        "{}: {name}: {} is not a pointer, so it cannot have {rule}",
                        scope.at,
                        rule.parameter
                    )
                }
                Err(RuleError::NoParameter(missing)) => missing,
            };
            // The parameter has another name now. The lock knows its role. Without a lock, the
            // count of an array is where OpenCL's conventions put it.
            match signature.position(&rule.parameter) {
                _ if is_published => {}
                Some(at) => {
                    let count = count_before(&self.api, signature, at)
                        .filter(|_| matches!(rule.role, RoleName::Array { .. }));
                    roles.insert(
                        at,
                        count.map_or(Role::Value, |count| Role::Array(Length::Parameter(count))),
                    );
                }
                None if scope.at.is_built_in() => {}
                None => bail!("{}: {name}: it has no parameter {missing:?}", scope.at),
            }
            outdated_rules.push((scope.at.clone(), format!("the parameter {missing} of {name}")));
        }
        Ok((roles, outdated_rules))
    }

    /// Finds the functions that return a status of another type than `cl_int`.
    pub(super) fn assign_results(&mut self, published: Option<&Api>) -> Result<()> {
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
                item.definition.signature.result.as_ref().filter(|ty| self.api.fits_status(ty));
            let is_status = |ty: &Ty| match ty.name() {
                Some(name) if !self.api.is_vendors(name) => {
                    statuses.iter().any(|status| status == name)
                }
                _ => statuses
                    .iter()
                    .any(|status| self.api.is_vendors(status) && self.api.is_alias_of(ty, status)),
            };
            // A result that was published as a number becomes a status only if the config says so.
            let old = published.and_then(|published| published.functions.get(name));
            let stays_number = self.config.library.is_none()
                && old.is_some_and(|old| !old.definition.returns_status());
            let returns = match (self.config.rules.result_role.find(name), result) {
                (Some((scope, rule)), None)
                    if rule.0 == Returns::Status && !self.config.may_ignore(scope) =>
                {
                    bail!(
                        "{}: {name} does not return an integer of 32 bits, as a status is",
                        scope.at
                    )
                }
                (Some((_, rule)), Some(_)) => Some(rule.0),
                (None, Some(result)) if is_status(result) && !stays_number => Some(Returns::Status),
                (None, Some(result))
                    if self.vendor
                        && (is_status(result)
                            || matches!(result.name(), Some("int" | "int32_t"))) =>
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

/// Whether a vendor's pointer has a `role` that its declaration does not show. That is a raw
/// pointer, or a pointer to one value or to a counted array that only the lock still calls so.
fn lacks_evidence(role: Role, shown: Option<Role>) -> bool {
    match shown {
        None => matches!(
            role,
            Role::Value
                | Role::In
                | Role::Out
                | Role::Array(Length::Parameter(_))
                | Role::OutArray { .. }
        ),
        Some(Role::Array(_) | Role::OutArray { .. }) => matches!(role, Role::In | Role::Out),
        Some(_) => false,
    }
}

fn role_by_rule(signature: &Signature, rule: &ParameterRole) -> Result<(usize, Role), RuleError> {
    let position =
        |name: &str| signature.position(name).ok_or(RuleError::NoParameter(name.to_owned()));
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
    signature.parameters[at].ty.target().map(|_| (at, role)).ok_or(RuleError::NoPointer)
}
