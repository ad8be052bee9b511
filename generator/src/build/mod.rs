//! Declarations and config to model.

mod constants;
mod extensions;
mod functions;
pub(crate) mod kernels;
mod keys;
mod renames;
mod roles;
mod stale;
mod types;

use std::collections::BTreeMap;

use anyhow::{Result, anyhow};

pub(crate) use renames::renamed;
pub(crate) use stale::stale_rules;

use crate::config::Config;
use crate::model::{Api, Item, Need};
use crate::parse::{Declarations, Outline, Site};

/// What is in the headers and not in the model.
#[derive(Clone, Debug)]
pub(crate) enum Omission {
    Skipped,
    ByHand,
    /// Has no counterpart in any binding, for this reason.
    Unbindable(&'static str),
}

pub(crate) type Omissions = BTreeMap<String, Omission>;

struct Builder<'a> {
    declarations: &'a Declarations,
    outline: &'a Outline,
    config: &'a Config,
    omissions: Omissions,
    api: Api,
}

/// Types that only `published` still has are there too, retired, for keys and constants to keep.
pub(crate) fn build(
    declarations: &Declarations,
    outline: &Outline,
    config: &Config,
    published: Option<&Api>,
) -> Result<(Api, Omissions)> {
    let omissions = omissions(declarations, outline, config);
    let mut builder = Builder { declarations, outline, config, omissions, api: Api::default() };
    builder.add_extensions()?;
    builder.add_functions()?;
    builder.add_types(published)?;
    builder.assign_roles()?;
    builder.add_families()?;
    builder.add_constants()?;
    builder.add_keys()?;
    builder.settle_types()?;
    builder.api.gates =
        config.gates.iter().map(|(name, gate)| (name.clone(), gate.value.clone())).collect();
    Ok((builder.api, builder.omissions))
}

/// Every name that the headers declare.
fn declared<'a>(found: &'a Declarations, outline: &'a Outline) -> impl Iterator<Item = &'a str> {
    let names = found.types.keys().chain(found.constants.keys()).chain(found.functions.keys());
    let names = names.chain(found.unbindable.keys()).chain(found.unsupported.keys());
    names.map(String::as_str).chain(outline.value_macros())
}

fn omissions(found: &Declarations, outline: &Outline, config: &Config) -> Omissions {
    let omission = |name: &str| {
        let ruled = config.rule(name, |rule| match (rule.skip, rule.by_hand) {
            (true, _) => Some(Omission::Skipped),
            (_, true) => Some(Omission::ByHand),
            _ => None,
        });
        let unbindable = || found.unbindable.get(name).map(|why| Omission::Unbindable(why));
        Some((name.to_owned(), ruled.map(|(_, omission)| omission).or_else(unbindable)?))
    };
    declared(found, outline).filter_map(omission).collect()
}

impl Builder<'_> {
    fn is_omitted(&self, name: &str) -> bool {
        self.omissions.contains_key(name)
    }

    /// The header line that declares `name`, for messages.
    fn place(&self, name: &str) -> String {
        self.outline
            .sites(name)
            .first()
            .map_or("the headers".to_owned(), |site| site.at.to_string())
    }

    /// `definition` with the availability of `name`, as the text shows it under `spelling`.
    fn item<T>(&self, name: &str, spelling: &str, definition: T) -> Result<Item<T>> {
        let sites = self.outline.sites(spelling);
        let mut needs: Vec<_> = match self.config.rule(name, |rule| rule.needs.as_ref()) {
            Some((rule, needs)) => {
                let needs = needs.iter().map(|text| Need::try_from(text.clone()));
                needs.collect::<Result<_, _>>().map_err(|cause| anyhow!("{}: {cause}", rule.at))?
            }
            None => sites.iter().map(Site::need).collect(),
        };
        needs.sort();
        needs.dedup();
        let provisional = |need: &Need| match need {
            Need::Extension(name) => {
                self.api.extensions.get(name).is_some_and(|it| it.provisional.is_some())
            }
            Need::Version(_) => false,
        };
        let guarded = !sites.is_empty() && sites.iter().all(|site| site.beta);
        let beta = guarded || !needs.is_empty() && needs.iter().all(provisional);
        let extensible = self.config.rule(name, |rule| rule.extensible.then_some(())).is_some();
        Ok(Item { extensible, ..Item::new(definition, needs, beta) })
    }
}
