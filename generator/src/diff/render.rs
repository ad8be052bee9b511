//! Changes as text, Markdown or JSON.

use std::fmt::Write;

use anyhow::Result;
use serde_json::json;

use super::{Change, Direction};

#[derive(Clone, Copy, Debug, Default, clap::ValueEnum)]
pub(crate) enum Format {
    #[default]
    Text,
    Markdown,
    Json,
}

pub(crate) fn render(changes: &[Change], format: Format) -> Result<String> {
    let (breaking, compatible) =
        changes.split_at(changes.partition_point(|change| change.breaking));
    let sections = [("Breaking", breaking), ("Not breaking", compatible)]
        .into_iter()
        .filter(|(_, changes)| !changes.is_empty());
    let mut out = String::new();
    match format {
        // JSON may leave the control characters above U+001F as they are; a terminal must not get them.
        Format::Json => {
            let escape = |c: char| {
                if c > '~' && c.is_control() {
                    format!("\\u{:04x}", u32::from(c))
                } else {
                    c.to_string()
                }
            };
            return Ok(format!("{:#}\n", json!({ "changes": changes }))
                .chars()
                .map(escape)
                .collect());
        }
        Format::Text => {
            for (title, changes) in sections {
                writeln!(out, "{title}:")?;
                changes.iter().try_for_each(|change| write_text(&mut out, change))?;
                writeln!(out)?;
            }
        }
        Format::Markdown => {
            for (title, changes) in sections {
                writeln!(
                    out,
                    "## {title}\n\n| Name | Change | Before | After | Note |\n|---|---|---|---|---|"
                )?;
                for change in changes {
                    let [before, after] = [&change.before, &change.after]
                        .map(|text| text.as_deref().map(code).unwrap_or_default());
                    let (name, note) =
                        (code(&change.name), change.note.as_deref().unwrap_or_default());
                    writeln!(
                        out,
                        "| {name} | {} | {before} | {after} | {note} |",
                        title_of(change)
                    )?;
                }
                writeln!(out)?;
            }
        }
    }
    let plural = if changes.len() == 1 { "" } else { "s" };
    writeln!(out, "{} change{plural}, {} breaking", changes.len(), breaking.len())?;
    Ok(out)
}

/// Such as `removed constant`.
fn title_of(change: &Change) -> String {
    format!("{:?} {:?}", change.change, change.kind).to_lowercase()
}

fn write_text(out: &mut String, change: &Change) -> std::fmt::Result {
    let note = change.note.as_ref().map(|note| format!(" ({note})")).unwrap_or_default();
    writeln!(out, "  {} {}{note}", title_of(change), change.name)?;
    match (change.change, &change.before, &change.after) {
        (Direction::Changed, Some(before), Some(after)) if before != after => {
            writeln!(out, "    - {before}\n    + {after}")
        }
        _ => Ok(()),
    }
}

/// One line of header text as a code span in a table's cell, whatever it holds.
fn code(text: &str) -> String {
    let longest_run = text.split(|c| c != '`').map(str::len).max().unwrap_or(0);
    let (fence, padding) = ("`".repeat(longest_run + 1), if longest_run > 0 { " " } else { "" });
    format!("{fence}{padding}{}{padding}{fence}", text.replace('|', "\\|"))
}
