//! Keeps what the headers no longer have.

use std::collections::BTreeMap;

use crate::build::{Omission, Omissions};
use crate::model::{Api, Extension, Item, Key, Shape};

pub(super) fn keep_published(published: &Api, api: &mut Api, omissions: &Omissions) {
    // A rule that leaves an item out is the maintainer's doing, and is judged as a break.
    let is_ruled_out =
        |name: &str| matches!(omissions.get(name), Some(Omission::Skipped | Omission::ByHand));

    for (name, old) in &published.functions {
        if let Some(new) = api.functions.get_mut(name) {
            let lost = old
                .needs
                .iter()
                .chain(&old.former_homes)
                .filter(|home| !new.homes().contains(&home.extension()));
            new.former_homes = lost.cloned().collect();
            new.former_homes.sort();
        }
    }
    // An implied type stands in for a declared one, but gives no alias of its name.
    api.types.retain(|name, new| {
        let was_declared = published
            .types
            .get(name)
            .is_some_and(|old| !matches!(old.definition, Shape::Implied(_)));
        !(was_declared && matches!(new.definition, Shape::Implied(_)))
    });
    keep(&published.types, &mut api.types, is_ruled_out);
    keep(&published.constants, &mut api.constants, is_ruled_out);
    keep(&published.functions, &mut api.functions, is_ruled_out);
    for (name, old) in &published.extensions {
        api.extensions
            .entry(name.clone())
            .or_insert_with(|| Extension { retired: true, ..old.clone() });
    }

    for (function, old) in &published.families {
        // The family follows a function that has been renamed.
        let heir = api
            .families
            .iter()
            .find(|(_, new)| new.module == old.module)
            .map(|(name, _)| name.clone());
        let heir = heir.unwrap_or_else(|| function.clone());
        if !api.functions.contains_key(&heir) {
            continue;
        }
        let family = api.families.entry(heir).or_insert_with(|| old.clone());
        family.keys.retain(|name, _| api.constants.contains_key(name));
        let retired = old.keys.iter().filter(|(name, key)| {
            **key != Key::Untyped && api.constants.get(*name).is_some_and(|item| item.retired)
        });
        family.keys.extend(retired.map(|(name, key)| (name.clone(), key.clone())));
    }
}

fn keep<T: Clone>(
    published: &BTreeMap<String, Item<T>>,
    items: &mut BTreeMap<String, Item<T>>,
    is_ruled_out: impl Fn(&str) -> bool,
) {
    for (name, old) in published.iter().filter(|(name, old)| !is_ruled_out(old.c_name(name))) {
        items.entry(name.clone()).or_insert_with(|| Item { retired: true, ..old.clone() });
    }
}
