//! Finds other names for a vendor's items whose own would keep its crate from compiling.

use std::collections::{BTreeSet, HashMap, HashSet};

use anyhow::{Result, bail};

use crate::model::{Api, Forms, Item, Primitive, naming};

/// What the generated code names beside a vendor's types, as types or as values.
const BESIDE_TYPES: &[&str] = &[
    "std",
    "types",
    "cl_raw",
    "generated",
    "raw",
    "values",
    "info",
    "Option",
    "Some",
    "None",
    "size_of",
];
/// The same beside a function, and in a library's table.
const BESIDE_FUNCTIONS: &[&str] = &["extension", "from_fn", "size_of", "Some", "None"];
const LIBRARY_METHODS: &[&str] = &["load", "open", "from_files"];
/// The same beside a table.
const BESIDE_TABLES: &[&str] = &[
    "AsRef",
    "CStr",
    "Extension",
    "ExtensionTable",
    "FnMut",
    "Function",
    "MissingFunction",
    "None",
    "Ok",
    "Option",
    "Result",
    "Self",
    "Some",
    "Table",
    "Vec",
    "Word",
];
/// The same beside the Rust form of an enum or a struct.
const BESIDE_VALUES: &[&str] = &["Fixed", "Option", "Self", "String"];
/// The values in whose presence a parameter's name would be a pattern, or would hide a variable.
const BESIDE_PARAMETERS: &[&str] = &[
    "Some",
    "None",
    "Ok",
    "Err",
    "CL_SUCCESS",
    "FUNCTIONS",
    "__f",
    "__result",
    "__status",
    "__value",
    "__room",
    "__size",
    "__key",
    "__array",
    "__used",
];

/// A new name for each item of `api` that needs one. What is `published` keeps its name.
pub(super) fn new_names(api: &Api, published: Option<&Api>) -> Result<HashMap<String, String>> {
    let tables = table_names(api)?;
    let families = api.families.iter().filter(|(function, _)| api.object_of(function).is_some());
    let traits = families.map(|(_, family)| naming::keys_trait(&family.module));
    let views = api
        .families
        .keys()
        .filter(|name| api.is_vendors(name))
        .filter_map(|name| api.view_of(name));
    let views = views.flat_map(|view| [format!("{view}Function"), view]);
    let at_root: HashSet<_> = tables.iter().cloned().chain(traits).chain(views).collect();
    let has_library = api.extensions.values().any(|extension| extension.library.is_some());

    let own = api.vendors_part();
    let all = || api.types.keys().chain(api.constants.keys()).chain(api.functions.keys());
    let mut taken: HashSet<_> = all().map(|name| naming::identifier(name)).collect();
    let mut names = HashMap::new();
    let mut rename = |name: &String, is_free: &mut dyn FnMut(&str) -> bool| {
        let mut candidates = (2..).map(|number| format!("{name}_{number}"));
        let new = candidates.find(|new| !taken.contains(new) && is_free(new));
        taken.extend(new.clone());
        names.extend(new.map(|new| (name.clone(), new)));
    };
    // Rust spells the keyword `type` as `type_`, which may be another item's name.
    let is_doubled = |name: &String, items: &dyn Fn(&str) -> bool| {
        naming::identifier(name) != *name && items(&naming::identifier(name))
    };
    for name in own.types.keys() {
        let is_taken = BESIDE_TYPES.contains(&&**name) || Primitive::in_rust(name).is_some();
        if is_taken
            || at_root.contains(name)
            || is_doubled(name, &|other| own.types.contains_key(other))
        {
            rename(name, &mut |_| true);
        }
    }
    for name in own.constants.keys() {
        if tables.contains(name) || is_doubled(name, &|other| own.constants.contains_key(other)) {
            rename(name, &mut |_| true);
        }
    }
    for name in own.functions.keys() {
        let is_taken = BESIDE_FUNCTIONS.contains(&&**name)
            || has_library && LIBRARY_METHODS.contains(&&**name);
        if is_taken || is_doubled(name, &|other| own.functions.contains_key(other)) {
            rename(name, &mut |_| true);
        }
    }

    // `Color` and `color` would have one name in `values`. A name that stays as it is goes first.
    let forms = Forms::new(api);
    let mut in_values = Vec::from_iter(forms.newtypes().map(|(name, ..)| name.to_owned()));
    in_values.extend(forms.returned_records());
    in_values.retain(|name| api.is_vendors(name));
    let is_published = |name: &str| {
        published.is_some_and(|api| api.types.get(name).is_some_and(|item| item.c_name.is_none()))
    };
    in_values
        .sort_by_key(|name| (!is_published(name), naming::type_name(name) != *name, name.clone()));
    let wanted: HashSet<_> = in_values.iter().map(|name| naming::type_name(name)).collect();
    let mut claimed: HashSet<_> = BESIDE_VALUES.iter().map(|name| name.to_string()).collect();
    for name in &in_values {
        if !claimed.insert(naming::type_name(name)) {
            let mut is_free = |new: &str| {
                !wanted.contains(&naming::type_name(new)) && claimed.insert(naming::type_name(new))
            };
            rename(name, &mut is_free);
        }
    }
    Ok(names)
}

/// The Rust name of each of the vendor's tables.
fn table_names(api: &Api) -> Result<BTreeSet<String>> {
    let own = api.functions.values().filter(|item| item.vendor);
    let tables: BTreeSet<_> = own.flat_map(Item::tables).flatten().collect();
    let mut names = HashMap::new();
    for table in tables {
        let name = naming::type_name(table);
        if BESIDE_TABLES.contains(&&*name) {
            bail!(
                "the table of {table} cannot be called {name}; give it another name in the config"
            );
        } else if let Some(other) = names.insert(name.to_lowercase(), table) {
            bail!(
                "{other} and {table} would both be the table {name}; give one another name with `needs`"
            );
        }
    }
    Ok(names.into_values().map(naming::type_name).collect())
}

/// Gives each of the vendor's parameters a name that Rust can bind, which no caller sees.
pub(super) fn settle_parameters(api: &mut Api) -> Result<()> {
    let mut reserved = table_names(api)?;
    reserved.extend(BESIDE_PARAMETERS.iter().map(|name| name.to_string()));
    for item in api.functions.values_mut().filter(|item| item.vendor) {
        let mut taken = HashSet::new();
        for parameter in &mut item.definition.signature.parameters {
            while reserved.contains(&parameter.name)
                || !taken.insert(naming::identifier(&parameter.name))
            {
                parameter.name.push('_');
            }
        }
    }
    Ok(())
}
