//! What differs between two releases of the headers, and whether it breaks C programs.

mod fields;
mod render;

use std::collections::{BTreeMap, BTreeSet, HashSet};

use serde::Serialize;

pub(crate) use render::{Format, render};

use crate::model::targets::{merge, position};
use crate::model::{Api, Extension, Item, Need, Shape, Targets};

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize)]
pub(crate) struct Change {
    name: String,
    kind: Kind,
    change: Direction,
    pub(crate) breaking: bool,
    before: Option<String>,
    after: Option<String>,
    /// A move, or where an addition belongs.
    note: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
#[serde(rename_all = "lowercase")]
enum Kind {
    Extension,
    Function,
    Type,
    Field,
    Key,
    Constant,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
#[serde(rename_all = "lowercase")]
enum Direction {
    Removed,
    Changed,
    Added,
}

/// One name in one release.
struct Side {
    kind: Kind,
    /// As the header has it. Where this is the same, a change inside a typedef is the typedef's.
    text: String,
    /// Without spelling: a program notices when this differs.
    meaning: String,
    needs: Vec<Need>,
    beta: bool,
}

type Sides = BTreeMap<String, Side>;

/// Both have a model [as in the headers](Api::as_in_headers) for each group of targets. Breaking
/// changes come first.
pub(crate) fn diff(old: &[(Targets, Api)], new: &[(Targets, Api)]) -> Vec<Change> {
    let groups =
        Targets::grouped_by(|target| (position(old, target.only()), position(new, target.only())));
    let lists = groups.into_iter().filter_map(|targets| {
        Some((targets, changes(&old[position(old, targets)?].1, &new[position(new, targets)?].1)))
    });
    let merged = merge(lists).into_iter().map(|(targets, mut change)| {
        if targets != Targets::ALL {
            let note = change.note.map(|note| format!("{note}; ")).unwrap_or_default();
            change.note = Some(format!("{note}on {targets}"));
        }
        change
    });
    let mut changes: Vec<_> = merged.collect();
    changes.sort_by_cached_key(|entry| {
        (!entry.breaking, entry.kind, entry.change, entry.name.clone())
    });
    changes
}

fn changes(old: &Api, new: &Api) -> Vec<Change> {
    let (before, after) = (sides(old), sides(new));
    let names: BTreeSet<_> = before.keys().chain(after.keys()).collect();
    let mut changes: Vec<_> =
        names.into_iter().filter_map(|name| compare(name, &before, &after, old, new)).collect();
    for (name, item) in &old.types {
        if let Some(after) = new.types.get(name).and_then(|item| item.definition.fields())
            && let Some(before) = item.definition.fields()
        {
            changes.extend(fields::compare(name, (old, before), (new, after)));
        }
    }
    changes
}

fn sides(api: &Api) -> Sides {
    fn side<T>(kind: Kind, item: &Item<T>, text: String, meaning: String) -> Side {
        Side { kind, text, meaning, needs: item.needs.clone(), beta: item.beta }
    }
    let keys: HashSet<_> = api.families.values().flat_map(|family| family.keys.keys()).collect();
    let constants = api.constants.iter().map(|(name, item)| {
        let (kind, value) = (
            if keys.contains(name) { Kind::Key } else { Kind::Constant },
            item.definition.value.to_string(),
        );
        (name, side(kind, item, value.clone(), value))
    });
    let functions = api.functions.iter().map(|(name, item)| {
        let signature = &item.definition.signature;
        (
            name,
            side(
                Kind::Function,
                item,
                signature.in_c(name),
                api.canonical_signature(signature).in_c(name),
            ),
        )
    });
    // Types without needs are the config's: stand-ins and implied types.
    let types = api.types.iter().filter(|(_, item)| !item.needs.is_empty()).map(|(name, item)| {
        // The fields of a record are compared one by one.
        let record = |keyword: &str| (format!("{keyword} {name} {{ ... }}"), keyword.to_owned());
        let (text, meaning) = match &item.definition {
            Shape::Struct(_) => record("struct"),
            Shape::Union(_) => record("union"),
            shape => (shape.in_c(name), api.canonical_shape(shape).in_c(name)),
        };
        (name, side(Kind::Type, item, text, meaning))
    });
    let extensions =
        api.extensions.iter().map(|(name, Extension { revision, provisional, .. })| {
            let revision = revision.map_or("no revision".to_owned(), |at| format!("revision {at}"));
            let beta = provisional.is_some();
            let text = format!("{revision}{}", if beta { ", provisional" } else { "" });
            (
                name,
                Side {
                    kind: Kind::Extension,
                    text,
                    meaning: String::new(),
                    needs: Vec::new(),
                    beta,
                },
            )
        });
    constants
        .chain(functions)
        .chain(types)
        .chain(extensions)
        .map(|(name, side)| (name.clone(), side))
        .collect()
}

fn compare(name: &str, olds: &Sides, news: &Sides, old: &Api, new: &Api) -> Option<Change> {
    let (before, after) = (olds.get(name), news.get(name));
    let (change, breaking, note) = match (before, after) {
        (None, None) => return None,
        (Some(before), None) => {
            (Direction::Removed, true, table(before).map(|table| format!("was in {table}")))
        }
        (None, Some(after)) => {
            let promoted = promoted_from(name, olds)
                .filter(|_| after.needs.iter().any(|need| need.extension().is_none()));
            (
                Direction::Added,
                false,
                table(after).map(|table| format!("in {table}{}", promoted.unwrap_or_default())),
            )
        }
        (Some(before), Some(after)) => {
            let is_extension = after.kind == Kind::Extension;
            // An extension's entry already reports its revision constant, and its items' status.
            let is_revision = name.ends_with("_EXTENSION_VERSION");
            let gained_revision = is_extension
                && before.beta == after.beta
                && old.extensions[name].revision.is_none()
                && new.extensions[name].revision.is_some();
            let rewritten = before.text != after.text && !is_revision && !gained_revision;
            let moved = before.needs != after.needs;
            if !rewritten && !moved {
                return None;
            }
            let note = match (is_extension, before.beta, after.beta) {
                (true, true, false) => Some("moved from provisional to final".to_owned()),
                (true, false, true) => Some("moved from final to provisional".to_owned()),
                (false, ..) if !moved && before.meaning == after.meaning => {
                    Some("only spelled differently".to_owned())
                }
                _ => table(before)
                    .zip(table(after))
                    .filter(|_| moved)
                    .map(|(from, to)| format!("moved from {from} to {to}")),
            };
            (
                Direction::Changed,
                rewritten && before.meaning != after.meaning || after.beta && !before.beta,
                note,
            )
        }
    };
    let text = |side: Option<&Side>| side.map(|side| side.text.clone());
    Some(Change {
        name: name.to_owned(),
        kind: after.or(before)?.kind,
        change,
        breaking,
        before: text(before),
        after: text(after),
        note,
    })
}

fn table(side: &Side) -> Option<String> {
    let provisional = if side.beta { " (provisional)" } else { "" };
    (!side.needs.is_empty()).then(|| format!("{}{provisional}", Need::list(&side.needs)))
}

/// Core takes an extension's item over by dropping the suffix of its name.
fn promoted_from(name: &str, olds: &Sides) -> Option<String> {
    ["KHR", "_KHR", "_khr", "EXT", "_EXT", "_ext"].into_iter().find_map(|suffix| {
        let (former, side) = olds.get_key_value(&format!("{name}{suffix}"))?;
        Some(format!(", promoted from {former} of {}", table(side)?))
    })
}
