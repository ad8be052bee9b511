//! What differs between two releases of one struct or union.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use super::{Change, Direction, Kind};
use crate::model::{Api, Field};

pub(super) fn compare(record: &str, old: (&Api, &[Field]), new: (&Api, &[Field])) -> Vec<Change> {
    let (before, after) = (members(old, new.1), members(new, old.1));
    let names: BTreeSet<_> = before.keys().chain(after.keys()).collect();
    let change = |name: &&str| {
        let (before, after) = (before.get(name), after.get(name));
        let (change, breaking, note) = match (before, after) {
            (Some(before), Some(after)) if before.rank != after.rank => {
                (Direction::Changed, true, Some("moved among the fields"))
            }
            (Some(before), Some(after)) if before.text != after.text => {
                (Direction::Changed, before.meaning != after.meaning, None)
            }
            (Some(_), None) => (Direction::Removed, true, None),
            (None, Some(Member { is_overlay: true, .. })) => {
                (Direction::Added, false, Some("shares another field's place"))
            }
            (None, Some(_)) => (Direction::Added, true, None),
            _ => return None,
        };
        let text = |member: Option<&Member>| member.map(|member| member.text.clone());
        let (name, note) = (format!("{record}.{name}"), note.map(str::to_owned));
        Some(Change {
            name,
            kind: Kind::Field,
            change,
            breaking,
            before: text(before),
            after: text(after),
            note,
        })
    };
    names.into_iter().filter_map(change).collect()
}

struct Member {
    text: String,
    meaning: String,
    /// Its position among the fields that both releases have, which an insertion does not move.
    rank: Option<usize>,
    is_overlay: bool,
}

fn members<'a>((api, fields): (&Api, &'a [Field]), others: &[Field]) -> BTreeMap<&'a str, Member> {
    let common: HashSet<_> = others.iter().map(|field| &field.name).collect();
    let mut ranks = 0..;
    let mut members = BTreeMap::new();
    for field in fields {
        let rank = common.contains(&field.name).then(|| ranks.next()).flatten();
        let overlays =
            field.overlays.iter().map(|overlay| (&overlay.name, &overlay.ty, None, true));
        for (name, ty, rank, is_overlay) in overlays.chain([(&field.name, &field.ty, rank, false)])
        {
            let member = Member {
                text: ty.in_c(name),
                meaning: api.canonical(ty).in_c(name),
                rank,
                is_overlay,
            };
            members.insert(name.as_str(), member);
        }
    }
    members
}
