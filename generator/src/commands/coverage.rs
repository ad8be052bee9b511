//! `coverage`: how much of `cl-raw` a program reaches through `cl-safe`.

use std::collections::{BTreeMap, HashSet};
use std::fmt::Write;
use std::path::Path;

use anyhow::{Context, Result};
use proc_macro2::{Delimiter, TokenStream, TokenTree};
use walkdir::WalkDir;

use super::{HeaderOptions, Outcome};
use crate::config::kinds::SupersededBy;
use crate::model::{Key, Need};

/// `cl-raw`'s own calls count too: they are the loading and the queries that `cl-safe` runs.
const SOURCES: [&str; 2] = ["cl-safe/src", "cl-raw/src"];

/// Of one version or extension.
#[derive(Default)]
struct Row {
    functions: Tally,
    superseded: usize,
    keys: Tally,
}

#[derive(Default)]
struct Tally {
    all: usize,
    reached: usize,
    missed: Vec<String>,
}

pub(super) fn coverage(check: bool, options: &HeaderOptions) -> Result<Outcome> {
    let analysis = options.analyse()?;
    let api = analysis.renamed(&analysis.target_groups[0])?;
    let mut called = HashSet::new();
    for folder in SOURCES {
        let found = options
            .workspace
            .input(folder)
            .with_context(|| format!("there is no {folder} to read; run this in a checkout"))?;
        collect_calls(&found, &mut called)?;
    }

    let mut rows = BTreeMap::<&Need, Row>::new();
    for (name, item) in &api.functions {
        let Some(need) = item.needs.first() else { continue };
        let row = rows.entry(need).or_default();
        row.functions.all += 1;
        match analysis.job.config.rules.superseded_by.find(item.c_name(name)) {
            _ if called.contains(name) => row.functions.reached += 1,
            Some((_, SupersededBy(successor))) if called.contains(successor) => row.superseded += 1,
            Some((_, SupersededBy(successor))) => row
                .functions
                .missed
                .push(format!("{name} (superseded by {successor}, which is not reachable)")),
            None => row.functions.missed.push(name.clone()),
        }
    }
    for (function, family) in &api.families {
        for (name, key) in &family.keys {
            let Some(need) = api.constants[name].needs.first() else { continue };
            let keys = &mut rows.entry(need).or_default().keys;
            keys.all += 1;
            match key {
                Key::Typed(_) if api.object_of(function).is_some() && called.contains(function) => {
                    keys.reached += 1
                }
                Key::Typed(_) => keys.missed.push(name.clone()),
                Key::Skipped(reason) => keys.missed.push(format!("{name} ({reason})")),
                Key::Untyped => keys.missed.push(format!("{name} (has no type)")),
            }
        }
    }
    let core = rows.iter().filter(|(need, _)| need.extension().is_none());
    let missed: usize = core.map(|(_, row)| row.functions.missed.len()).sum();
    let text = format!(
        "{}\n{missed} core functions are neither reachable nor superseded\n",
        table(&rows)?
    );
    Ok(Outcome { text, found_fault: check && missed > 0 })
}

fn table(rows: &BTreeMap<&Need, Row>) -> Result<String> {
    let width = rows.keys().map(|need| need.to_string().len()).max().unwrap_or(0);
    let mut text = format!("{:width$}  functions                     keys\n", "");
    writeln!(text, "{:width$}  cl-raw  cl-safe  superseded   cl-raw  cl-safe", "")?;
    for (need, Row { functions, superseded, keys }) in rows {
        let need = need.to_string();
        writeln!(
            text,
            "{need:width$}  {:6}  {:7}  {superseded:10}   {:6}  {:7}",
            functions.all, functions.reached, keys.all, keys.reached
        )?;
    }
    for (need, row) in
        rows.iter().filter(|(_, row)| row.functions.missed.len() + row.keys.missed.len() > 0)
    {
        writeln!(text, "\nNot reachable in {need}:")?;
        row.functions
            .missed
            .iter()
            .chain(&row.keys.missed)
            .try_for_each(|name| writeln!(text, "  {name}"))?;
    }
    Ok(text)
}

/// The names in the code under `folder`. Private code that nothing public leads to does not pass
/// the compiler's lints, so a name that is there is reachable.
fn collect_calls(folder: &Path, names: &mut HashSet<String>) -> Result<()> {
    // cl-raw's generated code names every function, by defining it.
    let is_definitions = |path: &Path| path.ends_with("cl-raw/src/generated");
    for entry in
        WalkDir::new(folder).into_iter().filter_entry(|entry| !is_definitions(entry.path()))
    {
        let path = entry?.into_path();
        if path.extension().is_some_and(|extension| extension == "rs") {
            let tokens = cl_headers::read_text(&path)?
                .parse()
                .ok()
                .with_context(|| format!("{} is not Rust", path.display()))?;
            collect_names(tokens, names);
        }
    }
    Ok(())
}

/// Comments and strings are not names, and items under `#[cfg(test)]` are passed over.
fn collect_names(tokens: TokenStream, names: &mut HashSet<String>) {
    let mut in_test_item = false;
    for token in tokens {
        match token {
            TokenTree::Group(group) if in_test_item => {
                in_test_item = group.delimiter() != Delimiter::Brace
            }
            TokenTree::Punct(mark) if mark.as_char() == ';' => in_test_item = false,
            TokenTree::Group(group)
                if group.stream().to_string().replace(' ', "") == "cfg(test)" =>
            {
                in_test_item = true
            }
            TokenTree::Group(group) => collect_names(group.stream(), names),
            TokenTree::Ident(name) if !in_test_item => _ = names.insert(name.to_string()),
            _ => {}
        }
    }
}
