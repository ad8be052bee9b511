//! Declarations and config to model.

mod bindable;
mod clashes;
mod constants;
mod conventions;
mod counts;
mod evidence;
mod extensions;
mod functions;
mod guesses;
pub(crate) mod kernels;
mod keys;
mod renames;
mod roles;
mod stale;
mod types;

use std::collections::BTreeMap;

use anyhow::Result;

pub(crate) use guesses::Guess;
pub(crate) use renames::renamed;
pub(crate) use stale::stale_rules;

use crate::config::kinds::Omit;
use crate::config::{Config, Location};
use crate::model::{Api, Item, Need};
use crate::parse::{Declarations, Occurrence, Outline};

/// What is in the headers and not in the model.
#[derive(Clone, Debug)]
pub(crate) enum Omission {
    Skipped,
    ByHand,
    /// Has no counterpart in any binding, for this reason.
    Unbindable(&'static str),
}

pub(crate) type Omissions = BTreeMap<String, Omission>;

/// Each rule that names a parameter which its function no longer has, and a text for both.
type OutdatedRules = Vec<(Location, String)>;

/// A model, and what was found on the way to it.
#[derive(Clone, Debug, Default)]
pub(crate) struct Built {
    /// Types that only the lock still has are there too, retired, for keys and constants to keep.
    pub(crate) api: Api,
    pub(crate) omissions: Omissions,
    pub(crate) guesses: Vec<Guess>,
    pub(crate) outdated_rules: OutdatedRules,
}

/// Adds what one set of headers declares to a model.
struct Builder<'a> {
    declarations: &'a Declarations,
    outline: &'a Outline,
    config: &'a Config,
    /// Whether they are a vendor's headers, so that the model has Khronos' items already.
    vendor: bool,
    api: Api,
    omissions: Omissions,
    guesses: Vec<Guess>,
    outdated_rules: OutdatedRules,
}

/// Builds Khronos' headers, or a vendor's on top of the model of `khronos`.
pub(crate) fn build(
    declarations: &Declarations,
    outline: &Outline,
    config: &Config,
    published: Option<&Api>,
    khronos: Option<Built>,
) -> Result<Built> {
    let vendor = khronos.is_some();
    let Built { api, mut omissions, guesses, outdated_rules } = khronos.unwrap_or_default();
    omissions.extend(self::omissions(declarations, outline, config, vendor));
    let mut builder =
        Builder { declarations, outline, config, vendor, api, omissions, guesses, outdated_rules };
    builder.add_extensions()?;
    builder.add_functions();
    builder.add_types(published)?;
    builder.leave_out_unbindable();
    builder.assign_roles(published)?;
    builder.add_families()?;
    builder.add_constants(published)?;
    builder.add_keys()?;
    builder.assign_results(published)?;
    builder.mark_users_of_provisional_types();
    builder.prune_types()?;
    builder.add_tables();
    let Builder { mut api, omissions, guesses, outdated_rules, .. } = builder;
    api.gates =
        config.gates.iter().map(|(name, gate)| (name.clone(), gate.value.clone())).collect();
    Ok(Built { api, omissions, guesses, outdated_rules })
}

/// Every name that the headers declare.
fn declared<'a>(found: &'a Declarations, outline: &'a Outline) -> impl Iterator<Item = &'a str> {
    let names = found.types.keys().chain(found.constants.keys()).chain(found.functions.keys());
    let names = names.chain(found.unbindable.keys()).chain(found.unsupported.keys());
    names.map(String::as_str).chain(outline.value_macros())
}

fn omissions(found: &Declarations, outline: &Outline, config: &Config, vendor: bool) -> Omissions {
    let omission = |name: &str| {
        // A vendor's headers may repeat Khronos' macros, which stay Khronos' items.
        if vendor && !found.has(name) {
            return None;
        }
        let ruled = config.rules.omit.find(name).map(|(_, omit)| match omit {
            Omit::Skip => Omission::Skipped,
            Omit::ByHand => Omission::ByHand,
        });
        let unbindable = || found.unbindable.get(name).map(|why| Omission::Unbindable(why));
        Some((name.to_owned(), ruled.or_else(unbindable)?))
    };
    declared(found, outline).filter_map(omission).collect()
}

impl Builder<'_> {
    fn is_omitted(&self, name: &str) -> bool {
        self.omissions.contains_key(name)
    }

    /// The header line that declares `name`, for messages.
    fn location_of(&self, name: &str) -> String {
        self.outline
            .occurrences(name)
            .first()
            .map_or("the headers".to_owned(), |occurrence| occurrence.at.to_string())
    }

    /// `definition` with the availability of `name`, as the text shows it under `spelling`.
    fn item<T>(&self, name: &str, spelling: &str, definition: T) -> Item<T> {
        let occurrences = self.outline.occurrences(spelling);
        let library = self.config.library.as_ref().filter(|_| self.vendor);
        let mut needs: Vec<_> = match (self.config.rules.needs.find(name), library) {
            (Some((_, needs)), _) => needs.0.clone(),
            (None, Some(library)) if !occurrences.is_empty() => {
                vec![Need::Extension(library.value.name.clone())]
            }
            _ => occurrences.iter().map(Occurrence::need).collect(),
        };
        needs.sort();
        needs.dedup();
        let provisional = |need: &Need| match need {
            Need::Extension(name) => self
                .api
                .extensions
                .get(name)
                .is_some_and(|extension| extension.provisional.is_some()),
            Need::Version(_) => false,
        };
        let guarded =
            !occurrences.is_empty() && occurrences.iter().all(|occurrence| occurrence.beta);
        let beta = guarded || !needs.is_empty() && needs.iter().all(provisional);
        let extensible = self.config.rules.extensible.find(name).is_some();
        Item { extensible, vendor: self.vendor, ..Item::new(definition, needs, beta) }
    }
}
