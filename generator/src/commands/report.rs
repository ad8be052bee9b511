//! What a run has emitted, and what it leaves for a person.

use std::collections::BTreeMap;

use crate::analysis::Analysis;
use crate::build::{self, Omission};
use crate::model::{Api, Key, Shape};

/// A message for each key that the config has to type or skip.
pub(super) fn untyped_keys(emitted: &Api) -> Vec<String> {
    let mut messages = Vec::new();
    for (function, family) in &emitted.families {
        // A key that is renamed, or promoted to core, keeps its value and type.
        let typed = family.keys.iter().filter_map(|(name, key)| match key {
            Key::Typed(key) => Some((emitted.integer(name), (name, &key.result))),
            Key::Skipped(_) | Key::Untyped => None,
        });
        let twins: BTreeMap<_, _> = typed.collect();
        for (name, _) in family.keys.iter().filter(|(_, key)| **key == Key::Untyped) {
            let line = match twins.get(&emitted.integer(name)) {
                Some((twin, result)) => {
                    format!("{result:?}    # as {twin}, which has the same value")
                }
                None => r#""TYPE"    # such as "cl_uint" or "char[]"; or { skip = "the reason" }"#
                    .to_owned(),
            };
            let name = emitted.constants[name].c_name(name);
            messages.push(format!(
                "{name} has no type, and so no accessor. In generator/config/keys.toml, under [keys.{function}], add\n    {name} = {line}"
            ));
        }
    }
    messages
}

/// A message for each part of the config that matches nothing.
pub(super) fn stale_rules(analysis: &Analysis, emitted: &Api) -> Vec<String> {
    let stale =
        build::stale_rules(&analysis.declarations, &analysis.outline, &analysis.config, emitted);
    let message = |(at, text)| {
        format!("{at}: {text} matches nothing; remove it, or mark it `historical = true`")
    };
    stale.into_iter().map(message).collect()
}

/// Changes that break nothing, but may not be meant.
pub(super) fn surprises(analysis: &Analysis, emitted: &Api) -> Vec<String> {
    let Some(published) = &analysis.published else { return Vec::new() };
    let retired = published
        .extensions
        .iter()
        .filter(|(name, old)| !old.retired && emitted.extensions[*name].retired);
    let retired = retired.map(|(name, _)| {
        format!(
            "{name} is now deprecated; if it is a vendor's own, run again with its --extra-header"
        )
    });
    retired.collect()
}

/// The counts of what is emitted and what is not, where `emitted` has the retired items too.
pub(super) fn counts(analysis: &Analysis, emitted: &Api) -> String {
    let Api { types, constants, functions, extensions, families, .. } = &analysis.api;
    let core = functions.values().filter(|item| item.extension().is_none()).count();
    let shapes =
        |wanted: fn(&Shape) -> bool| types.values().filter(|it| wanted(&it.definition)).count();
    let keys = |wanted: fn(&Key) -> bool| {
        families.values().flat_map(|it| it.keys.values()).filter(|key| wanted(key)).count()
    };
    let size = |api: &Api| api.types.len() + api.constants.len() + api.functions.len();
    let mut lines = vec![
        "emitted:".to_owned(),
        format!("  {core} core functions"),
        format!(
            "  {} extension functions, of {} extensions",
            functions.len() - core,
            extensions.len()
        ),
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
            size(emitted).saturating_sub(size(&analysis.api))
        ),
        "skipped:".to_owned(),
        format!("  {} accessors, by a rule", keys(|key| matches!(key, Key::Skipped(_)))),
    ];
    let mut omitted = BTreeMap::<_, usize>::new();
    for omission in analysis.omissions.values() {
        let why = match omission {
            Omission::Skipped => "by a rule".to_owned(),
            Omission::ByHand => "by a rule, for hand-written code".to_owned(),
            Omission::Unbindable(why) => format!("that cannot be bound: {why}"),
        };
        *omitted.entry(why).or_default() += 1;
    }
    lines.extend(omitted.iter().map(|(why, count)| format!("  {count} {why}")));
    lines.join("\n") + "\n"
}
