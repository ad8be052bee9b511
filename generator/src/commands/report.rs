//! What a run has emitted, and what it leaves for a person.

use std::collections::{BTreeMap, BTreeSet};

use crate::analysis::Analysis;
use crate::build::{self, Omission};
use crate::model::{Api, Key, Models, Shape};

/// A key that the config has to type or skip.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct UntypedKey<'a> {
    pub(super) function: &'a str,
    pub(super) name: &'a str,
    pub(super) is_vendors: bool,
    /// The name and type of a key that has the same value.
    pub(super) same_value: Option<(&'a String, &'a String)>,
}

pub(super) fn untyped(models: &Models) -> BTreeSet<UntypedKey<'_>> {
    let mut found = BTreeSet::new();
    for (_, api) in models {
        for (function, family) in &api.families {
            // A key that is renamed, or promoted to core, keeps its value and type.
            let typed = family.keys.iter().filter_map(|(name, key)| match key {
                Key::Typed(key) => Some((api.integer(name), (name, &key.result))),
                Key::Skipped(_) | Key::Untyped => None,
            });
            let by_value: BTreeMap<_, _> = typed.collect();
            for (name, _) in family.keys.iter().filter(|(_, key)| **key == Key::Untyped) {
                let (constant, same_value) =
                    (&api.constants[name], by_value.get(&api.integer(name)).copied());
                found.insert(UntypedKey {
                    function,
                    name: constant.c_name(name),
                    is_vendors: constant.vendor,
                    same_value,
                });
            }
        }
    }
    found
}

/// A message for each of Khronos' keys that has no type. A vendor's are listed with its guesses.
pub(super) fn untyped_keys(models: &Models) -> Vec<String> {
    let message = |UntypedKey { function, name, same_value, .. }| {
        let line = match same_value {
            Some((same_value, result)) => {
                format!("{result:?}    # as {same_value}, which has the same value")
            }
            None => r#""TYPE"    # such as "cl_uint" or "char[]"; or { skip = "the reason" }"#
                .to_owned(),
        };
        format!(
            "{name} has no type, and so no accessor. In generator/config/keys.toml, under [keys.{function}], add\n    {name} = {line}"
        )
    };
    untyped(models).into_iter().filter(|key| !key.is_vendors).map(message).collect()
}

/// A message for each part of the config that matches nothing on any target.
pub(super) fn stale_rules(analysis: &Analysis, models: &Models) -> Vec<String> {
    let on_each = models.iter().map(|(_, api)| {
        BTreeSet::from_iter(build::stale_rules(&analysis.parsed(), &analysis.job.config, api))
    });
    let stale = on_each.reduce(|one, other| &one & &other).unwrap_or_default();
    let own = stale.into_iter().filter(|(at, _)| analysis.cl_raw.is_none() || !at.is_built_in());
    let messages = own.map(|(at, text)| {
        format!("{at}: {text} matches nothing; remove it, or mark it `historical = true`")
    });
    messages.chain(outdated_rules(analysis)).collect()
}

/// A message for each rule that names a parameter which has another name now.
pub(super) fn outdated_rules(analysis: &Analysis) -> Vec<String> {
    let outdated_rules: BTreeSet<_> =
        analysis.target_groups.iter().flat_map(|group| &group.built.outdated_rules).collect();
    let message = |(at, text): &(_, _)| {
        format!("{at}: {text} is no longer called that; give the rule its new name")
    };
    outdated_rules.into_iter().map(message).collect()
}

/// A message for each extension that this run deprecates, which may not be meant.
pub(super) fn newly_deprecated(analysis: &Analysis, models: &Models) -> Vec<String> {
    let retired = analysis.target_groups.iter().zip(models).flat_map(|(group, (_, emitted))| {
        let published = group.published.iter().flat_map(|published| &published.extensions);
        published.filter(|(name, old)| {
            !old.retired && emitted.extensions.get(*name).is_some_and(|new| new.retired)
        })
    });
    let advice = if analysis.cl_raw.is_some() {
        ""
    } else {
        "; if it is a vendor's own, `cl-gen crate` makes a crate of its header"
    };
    let names: BTreeSet<_> = retired.map(|(name, _)| name).collect();
    names.into_iter().map(|name| format!("{name} is now deprecated{advice}")).collect()
}

/// A message for each of a vendor's items that has another name or size than in C, by no rule.
pub(super) fn changed_forms(analysis: &Analysis, models: &Models) -> Vec<String> {
    let mut messages = BTreeSet::new();
    for (_, api) in models.iter().filter(|_| analysis.cl_raw.is_some()) {
        let types = api.types.iter().map(|(name, item)| (name, &item.c_name));
        let constants = api.constants.iter().map(|(name, item)| (name, &item.c_name));
        let functions = api.functions.iter().map(|(name, item)| (name, &item.c_name));
        for (name, in_c) in types.chain(constants).chain(functions) {
            let in_c =
                in_c.iter().filter(|in_c| analysis.job.config.rules.rename.find(in_c).is_none());
            messages.extend(
                in_c.map(|in_c| format!("{in_c} is {name} in Rust, where its name is taken")),
            );
        }
        for (name, item) in &api.types {
            if let Shape::Aligned(_, align) = item.definition {
                messages.insert(format!(
                    "{name} is a struct, to have its alignment; Rust rounds its size up to a multiple of {align}"
                ));
            }
        }
    }
    messages.into_iter().collect()
}

/// The counts of what is emitted for the target that has most, and of what is left out on any.
pub(super) fn counts(analysis: &Analysis, models: &Models) -> String {
    let size = |api: &Api| api.types.len() + api.constants.len() + api.functions.len();
    let own = |api: &Api| if analysis.cl_raw.is_some() { api.vendors_part() } else { api.clone() };
    let target_groups = analysis.target_groups.iter().zip(models).rev();
    let Some((group, (_, emitted))) = target_groups.max_by_key(|(group, _)| size(&group.api))
    else {
        return String::new();
    };
    let (in_headers, emitted) = (own(&group.api), own(emitted));
    let Api { types, constants, functions, extensions, families, .. } = &in_headers;
    let core = functions.values().filter(|item| item.extension().is_none()).count();
    let shapes =
        |wanted: fn(&Shape) -> bool| types.values().filter(|item| wanted(&item.definition)).count();
    let keys = |wanted: fn(&Key) -> bool| {
        families.values().flat_map(|family| family.keys.values()).filter(|key| wanted(key)).count()
    };
    let mut lines = vec![
        "emitted:".to_owned(),
        match analysis.cl_raw {
            Some(_) => format!("  {} functions", functions.len()),
            None => format!(
                "  {core} core functions\n  {} extension functions, of {} extensions",
                functions.len() - core,
                extensions.len()
            ),
        },
        format!(
            "  {} types, with {} vectors and {} structs and unions",
            shapes(|shape| !matches!(shape, Shape::Implied(_))),
            shapes(|shape| matches!(shape, Shape::Vector(..))),
            shapes(|shape| matches!(shape, Shape::Struct(_) | Shape::Union(_))),
        ),
        format!("  {} constants", constants.len()),
        format!(
            "  {} info keys in {} families, {} of them typed",
            keys(|_| true),
            families.len(),
            keys(|key| matches!(key, Key::Typed(_)))
        ),
        format!(
            "  {} deprecated items that the headers no longer have",
            size(&emitted).saturating_sub(size(&in_headers))
        ),
        "skipped:".to_owned(),
        format!("  {} accessors, by a rule", keys(|key| matches!(key, Key::Skipped(_)))),
    ];
    let mut omitted = BTreeMap::<_, BTreeSet<_>>::new();
    for (name, omission) in analysis.target_groups.iter().flat_map(|group| &group.built.omissions) {
        let why = match omission {
            Omission::Skipped => "by a rule".to_owned(),
            Omission::ByHand => "by a rule, for hand-written code".to_owned(),
            Omission::Unbindable(why) => format!("that cannot be bound: {why}"),
        };
        omitted.entry(why).or_default().insert(name.as_str());
    }
    for (why, names) in omitted {
        lines.push(format!("  {} {why}", names.len()));
        // Khronos' are hundreds, and `explain` knows each.
        lines.extend(
            analysis.cl_raw.as_ref().map(|_| format!("    {}", Vec::from_iter(names).join(", "))),
        );
    }
    lines.join("\n") + "\n"
}
