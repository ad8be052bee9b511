//! Gives items other names than C's, and takes those names back.

use std::collections::{BTreeMap, HashMap};
use std::mem;

use super::{Api, Item, Key, Shape};

impl Api {
    /// Moves each item that `names` has a new name for, with every use of it.
    pub(crate) fn rename(&mut self, names: &HashMap<String, String>) {
        let rename = |name: &mut String| {
            let (stem, ending) =
                name.strip_suffix("_fn").map_or((name.as_str(), ""), |stem| (stem, "_fn"));
            let renamed =
                names.get(name).cloned().or_else(|| Some(format!("{}{ending}", names.get(stem)?)));
            *name = renamed.unwrap_or_else(|| mem::take(name));
        };
        // What is retired goes with the old forms.
        for item in self.types.values_mut().filter(|item| !item.retired) {
            item.definition.names_mut().into_iter().for_each(rename);
        }
        for item in self.functions.values_mut() {
            item.definition.signature.names_mut().into_iter().for_each(rename);
        }
        self.constants.values_mut().for_each(|item| rename(&mut item.definition.ty));
        for family in self.families.values_mut() {
            rename(&mut family.key_type);
            family.keys.iter_mut().for_each(|(name, key)| rename_key(name, key, names));
            move_entries(&mut family.keys, names, |_, _, _| {});
        }
        move_entries(&mut self.types, names, remember_c_name);
        move_entries(&mut self.constants, names, remember_c_name);
        move_entries(&mut self.functions, names, remember_c_name);
        move_entries(&mut self.families, names, |_, _, _| {});
        move_entries(&mut self.handles, names, |_, _, _| {});
    }

    /// What the headers themselves have: nothing that is retired, and everything under C's name.
    pub(crate) fn as_in_headers(&self) -> Self {
        let mut api = self.clone();
        api.types.retain(|_, item| !item.retired);
        api.constants.retain(|_, item| !item.retired);
        api.functions.retain(|_, item| !item.retired);
        api.extensions.retain(|_, extension| !extension.retired);
        for item in api.types.values_mut() {
            let Shape::Struct(fields) = &mut item.definition else { continue };
            for field in
                fields.iter_mut().filter(|field| field.retired && !field.overlays.is_empty())
            {
                (field.name, field.retired) = (field.overlays.remove(0).name, false);
            }
        }
        for family in api.families.values_mut() {
            family.keys.retain(|name, _| api.constants.contains_key(name));
        }
        let names = c_names(&api.types)
            .chain(c_names(&api.constants))
            .chain(c_names(&api.functions))
            .collect();
        api.rename(&names);
        api
    }
}

fn c_names<T>(items: &BTreeMap<String, Item<T>>) -> impl Iterator<Item = (String, String)> {
    items.iter().filter_map(|(name, item)| Some((name.clone(), item.c_name.clone()?)))
}

fn remember_c_name<T>(item: &mut Item<T>, old: &str, new: &str) {
    item.c_name = Some(item.c_name(old).to_owned()).filter(|c_name| c_name != new);
}

fn move_entries<T>(
    entries: &mut BTreeMap<String, T>,
    names: &HashMap<String, String>,
    moved: impl Fn(&mut T, &str, &str),
) {
    let entry = |(old, mut value): (String, T)| match names.get(&old) {
        Some(new) => {
            moved(&mut value, &old, new);
            (new.clone(), value)
        }
        None => (old, value),
    };
    *entries = mem::take(entries).into_iter().map(entry).collect();
}

/// A key's accessor follows its constant: `CL_DEVICE_NAME_V2` gives `name_v2`.
fn rename_key(name: &str, key: &mut Key, names: &HashMap<String, String>) {
    let element = key.element_type().and_then(|element| names.get_key_value(element));
    let Key::Typed(key) = key else { return };
    if let Some((old, new)) = element {
        key.result = key.result.replacen(old, new, 1);
    }
    if let Some(new) = names.get(name) {
        for derived in [&mut key.short_name, &mut key.accessor] {
            *derived = match new.strip_prefix(name) {
                Some(suffix) => format!("{derived}{}", suffix.to_lowercase()),
                None => super::naming::key_name(new, &[]),
            };
        }
    }
}
