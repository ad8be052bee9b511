//! Finds the parts of the config that match nothing in the headers.

use std::collections::BTreeSet;

use crate::config::{Config, Location};
use crate::model::Api;
use crate::parse::{Declarations, Outline};

/// The line and text of each entry that matches nothing and is not marked as historical.
pub(crate) fn stale_rules(
    headers: &[(&Declarations, &Outline)],
    config: &Config,
    api: &Api,
) -> Vec<(Location, String)> {
    // What is retired is still published, and its entries still describe it.
    let published = api
        .functions
        .keys()
        .chain(api.constants.keys())
        .chain(api.types.keys())
        .map(String::as_str);
    let declared = headers.iter().flat_map(|(found, outline)| super::declared(found, outline));
    let names: BTreeSet<_> = declared.chain(published).collect();
    let headings: BTreeSet<_> =
        headers.iter().flat_map(|(_, outline)| outline.headings()).collect();
    let is_renamed = |name: &str| config.rules.rename.find(name).is_some() && names.contains(name);
    let mut stale = Vec::new();
    let mut report = |unless: bool, at: &Location, text: &str| {
        stale.extend((!unless).then(|| (at.clone(), text.to_owned())));
    };

    for (rule, _) in config.rules.written.iter().filter(|(rule, _)| !rule.historical) {
        for pattern in &rule.names {
            let matched = names.iter().any(|name| pattern.value.matches(name));
            report(matched, &pattern.at, &pattern.value.to_string());
        }
        for text in &rule.headings {
            report(
                headings.iter().any(|heading| heading.contains(&text.value)),
                &text.at,
                text.value.trim(),
            );
        }
    }
    for (function, keys) in &config.keys {
        for (name, key) in keys {
            let matched = is_renamed(function)
                || api
                    .families
                    .get(function)
                    .is_some_and(|family| family.keys.contains_key(name) || is_renamed(name));
            report(matched || key.value.historical, &key.at, &format!("{name} of {function}"));
        }
    }
    for (name, family) in &config.families {
        report(api.families.contains_key(name) || is_renamed(name), &family.at, name);
    }
    for gate in config.gates.values() {
        let function = api.functions.get(&gate.value.function);
        let matched = function.is_some_and(|item| gate.value.is_met_by(&item.definition.signature));
        report(matched || is_renamed(&gate.value.function), &gate.at, &gate.value.function);
    }
    for (name, entry) in &config.provisional {
        let matched =
            api.extensions.get(name).is_some_and(|extension| extension.provisional.is_some());
        report(matched || entry.value.historical, &entry.at, name);
    }
    for (name, entry) in config.implied.iter().chain(&config.handles) {
        report(api.types.contains_key(name), &entry.at, name);
    }
    stale.sort();
    stale
}
