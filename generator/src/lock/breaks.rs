//! Finds what would break programs, and words the rules that would settle it.

use std::collections::{BTreeMap, HashSet};
use std::fmt::Write;

use anyhow::{Result, bail};
use sha2::{Digest, Sha256};

use super::surface::{Entry, surface};
use crate::config::Config;
use crate::model::{Api, Destination};

/// One Rust path, as it is published and as it would be.
struct Break<'a> {
    path: &'a str,
    before: &'a Entry,
    after: Option<&'a Entry>,
}

pub(super) fn refuse_unaccepted(
    published: &Api,
    api: &Api,
    config: &Config,
    destination: &Destination,
) -> Result<()> {
    let (before, after) = (surface(published, destination), surface(api, destination));
    let mut by_owner = BTreeMap::<&str, Vec<Break>>::new();
    for (path, before) in &before {
        let after = after.get(path);
        if after.is_none_or(|after| after.contract != before.contract || after.beta && !before.beta)
        {
            by_owner.entry(&before.owner).or_default().push(Break { path, before, after });
        }
    }
    by_owner.retain(|owner, breaks| !is_accepted(owner, &mark(breaks), config));
    if by_owner.is_empty() {
        return Ok(());
    }

    let file = match destination {
        Destination::Checkout => "a config file, such as generator/config/functions.toml",
        Destination::Crate { .. } => "the crate's config",
    };
    let mut message = format!(
        "this would break programs, so nothing was written. For each item below, add one of its rules to {file}.\n"
    );
    if destination.crate_name().is_some() {
        message += "If the crate is not published yet, delete its api.lock instead, and generate afresh.\n";
    }
    let in_headers: HashSet<_> =
        after.values().filter(|entry| !entry.retired).map(|entry| entry.owner.as_str()).collect();
    for (owner, breaks) in &by_owner {
        describe(
            &mut message,
            owner,
            breaks,
            free_name(owner, api).filter(|_| in_headers.contains(owner)),
        )?;
    }
    bail!("{}", message.trim_end())
}

fn is_accepted(owner: &str, mark: &str, config: &Config) -> bool {
    config.rules.accept_break.all(owner).any(|(_, rule)| rule.accepts(mark))
}

/// Stands for exactly these changes.
fn mark(breaks: &[Break]) -> String {
    let contract = |entry: &Entry| format!("{} {}", entry.contract, entry.beta);
    let changes = breaks.iter().map(|change| {
        format!(
            "{}\n{}\n{}\n",
            change.path,
            contract(change.before),
            change.after.map(contract).unwrap_or_default()
        )
    });
    hex::encode(&Sha256::digest(changes.collect::<String>())[..4])
}

fn describe(
    message: &mut String,
    owner: &str,
    breaks: &[Break],
    new_name: Option<String>,
) -> Result<()> {
    let show =
        |entry: &Entry| format!("{}{}", entry.shown, if entry.beta { ", with `beta`" } else { "" });
    writeln!(message, "\n# {owner}")?;
    for Break { path, before, after } in breaks {
        let (mut was, mut is) = (show(before), after.map_or("gone".to_owned(), show));
        // The change can be inside a typedef.
        if let Some(after) = after.filter(|_| was == is) {
            (was, is) = (before.contract.clone(), after.contract.clone());
        }
        writeln!(message, "#   {path}\n#     was: {was}\n#     now: {is}")?;
    }
    let rule = |action: String, reason: &str| {
        format!(
            "[[rule]]\nnames = [\"{owner}\"]\n{action}\nhistorical = true\nreason = \"{reason}\""
        )
    };
    if let Some(new) = new_name {
        writeln!(
            message,
            "# To keep the old form under its name, deprecated, and add the new one beside it:"
        )?;
        writeln!(
            message,
            "{}",
            rule(format!("rename = \"{new}\""), "The form that was published keeps the name.")
        )?;
    }
    writeln!(message, "# To accept the break:")?;
    Ok(writeln!(
        message,
        "{}",
        rule(
            format!("accept_break = \"{}\"", mark(breaks)),
            "Programs have to follow this change."
        )
    )?)
}

/// A name for the new form of `owner`.
fn free_name(owner: &str, api: &Api) -> Option<String> {
    let is_taken = |name: &str| {
        api.constants.contains_key(name)
            || api.types.contains_key(name)
            || api.functions.contains_key(name)
    };
    let letter = if api.constants.contains_key(owner) { 'V' } else { 'v' };
    (2..).map(|number| format!("{owner}_{letter}{number}")).find(|name| !is_taken(name))
}
