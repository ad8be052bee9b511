//! Keeps what the headers no longer have.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::mem;

use crate::build::{Omission, Omissions};
use crate::config::Config;
use crate::model::{Api, Extension, Field, Item, Key, Need, Parameter, Shape};
use crate::parse::vendor::NO_FORM_REASON;

pub(super) fn keep_published(published: &Api, api: &mut Api, omissions: &Omissions) {
    // A rule that leaves an item out is the maintainer's choice, and counts as a break.
    let is_ruled_out =
        |name: &str| matches!(omissions.get(name), Some(Omission::Skipped | Omission::ByHand));

    for (name, old) in &published.functions {
        if let Some(new) = api.functions.get_mut(name) {
            let lost = old
                .needs
                .iter()
                .chain(&old.former_tables)
                .filter(|table| !new.tables().contains(&table.extension()));
            new.former_tables = lost.cloned().collect();
            new.former_tables.sort();
        }
    }
    keep(&published.types, &mut api.types, is_ruled_out);
    keep(&published.constants, &mut api.constants, is_ruled_out);
    // A function that is still declared and cannot be bound would be called wrongly in its old form.
    keep(&published.functions, &mut api.functions, |name| {
        matches!(omissions.get(name), Some(Omission::Unbindable(NO_FORM_REASON)))
            || is_ruled_out(name)
    });
    // A retired function brings its own `_t` and `_fn`, which the headers may have left behind.
    let doubled: Vec<_> =
        api.types.keys().filter(|name| api.function_of(name).is_some()).cloned().collect();
    doubled.iter().for_each(|name| _ = api.types.remove(name));
    for (name, old) in &published.types {
        if let (Shape::Struct(old), Some(Item { definition: Shape::Struct(new), .. })) =
            (&old.definition, api.types.get_mut(name))
        {
            keep_field_names(old, new);
        }
    }
    for (name, old) in &published.extensions {
        api.extensions
            .entry(name.clone())
            .or_insert_with(|| Extension { retired: true, ..old.clone() });
    }

    for (function, old) in &published.families {
        // The family follows a function that has been renamed.
        let current_name = api
            .families
            .iter()
            .find(|(_, new)| new.module == old.module)
            .map(|(name, _)| name.clone());
        let current_name = current_name.unwrap_or_else(|| function.clone());
        if !api.functions.contains_key(&current_name) {
            continue;
        }
        let family = api.families.entry(current_name).or_insert_with(|| old.clone());
        family.keys.retain(|name, _| api.constants.contains_key(name));
        let retired = old.keys.iter().filter(|(name, key)| {
            **key != Key::Untyped && api.constants.get(*name).is_some_and(|item| item.retired)
        });
        family.keys.extend(retired.map(|(name, key)| (name.clone(), key.clone())));
    }
}

/// Takes the harmless form of an item out of what is published, once the config has settled it.
pub(super) fn release_settled(published: &mut Api, api: &Api, config: &Config) {
    for (name, old) in published.types.iter_mut().filter(|(_, old)| old.unsettled) {
        *old = api.types.get(name).unwrap_or(old).clone();
    }
    let mut former_needs = BTreeSet::new();
    for (name, old) in published.functions.iter_mut().filter(|(_, old)| old.unsettled) {
        let Some(new) = api.functions.get(name) else { continue };
        let (rules, c_name) = (&config.rules, new.c_name(name));
        if config.library.is_some() || rules.needs.find(c_name).is_some() {
            former_needs.extend(mem::replace(&mut old.needs, new.needs.clone()));
        }
        if old.definition.roles.len() == new.definition.roles.len()
            && rules.parameter_role.find(c_name).is_some()
        {
            old.definition.roles.clone_from(&new.definition.roles);
        }
        old.definition.returns = old.definition.returns.or(new.definition.returns);
    }
    for table in former_needs.iter().filter_map(Need::extension) {
        let is_used = published.functions.values().any(|item| item.tables().contains(&Some(table)));
        if !is_used && !api.extensions.contains_key(table) {
            published.extensions.remove(table);
        }
    }
}

/// A field that has been renamed in its place keeps its name, and gets the new one as a second.
fn keep_field_names(old: &[Field], new: &mut [Field]) {
    let names =
        |fields: &[Field]| fields.iter().map(|field| field.name.clone()).collect::<HashSet<_>>();
    let (old_names, new_names) = (names(old), names(new));
    for (old, new) in old.iter().zip(new) {
        if !new_names.contains(&old.name) && !old_names.contains(&new.name) && old.ty == new.ty {
            let name = mem::replace(&mut new.name, old.name.clone());
            new.overlays.retain(|overlay| overlay.name != old.name);
            new.overlays.insert(0, Parameter { name, ty: new.ty.clone() });
            new.retired = true;
        }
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

/// A vendor's crate goes on offering its items after Khronos has taken them over.
pub(super) fn keep_taken_over(published: &Api, api: &mut Api) {
    fn keep<T>(published: &BTreeMap<String, Item<T>>, items: &mut BTreeMap<String, Item<T>>) {
        for (name, _) in published.iter().filter(|(_, old)| old.vendor) {
            items.entry(name.clone()).and_modify(|item| item.vendor = true);
        }
    }
    keep(&published.types, &mut api.types);
    keep(&published.constants, &mut api.constants);
    keep(&published.functions, &mut api.functions);
}
