//! Joins embedded files into one source, in which a compiler finds each line's own file and number.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::fmt::Write;

use cl_scanner::{Include, Kind, directive, pieces, spliced};

use super::File;
use crate::foundation::error::{Error, Result};

/// Includes that add up to more than this, or nest deeper than that, are taken for a mistake.
const LONGEST_SOURCE: usize = 64 << 20;
const DEEPEST_NESTING: usize = 200;

/// A file without its comments, as logical lines.
pub(super) struct Text {
    /// Each ends with a line break, and has others inside it after backslashes.
    pub(super) lines: Vec<String>,
    /// Whether it is all inside `#ifndef NAME`, `#define NAME` and `#endif`.
    has_guard: bool,
    has_pragma_once: bool,
}

/// What an `#include` names, as a [`File`] lists it: a name with its quotes or brackets and
/// nothing after them, or macros with single spaces between their words.
fn included_name(operand: &str) -> String {
    let operand = spliced(operand);
    match Include::parse(&operand) {
        Some(include) => include.spelling.to_owned(),
        None => operand.split_whitespace().collect::<Vec<_>>().join(" "),
    }
}

impl Text {
    pub(super) fn new(bytes: &[u8]) -> Self {
        // Text that is not UTF-8 is taken for Latin-1.
        let text = String::from_utf8(bytes.to_vec())
            .unwrap_or_else(|_| bytes.iter().copied().map(char::from).collect());
        let text = text.trim_start_matches('\u{feff}').replace("\r\n", "\n").replace('\r', "\n");
        // Compilers let a backslash continue a line even if spaces follow it.
        let trimmed: Vec<_> =
            text.split('\n').map(|line| line.trim_end_matches([' ', '\t'])).collect();
        let lines = logical_lines(&(trimmed.join("\n") + "\n"));
        let code: Vec<_> = lines
            .iter()
            .filter(|line| !line.trim().is_empty())
            .map(|line| directive(line))
            .collect();
        let has_pragma_once = code.contains(&Some(("pragma", "once")));
        Self { has_guard: has_guard(&code), has_pragma_once, lines }
    }
}

/// `code` has the result of [`directive`] for each line that is not blank.
fn has_guard(code: &[Option<(&str, &str)>]) -> bool {
    let [Some(("ifndef", name)), Some(("define", definition)), ..] = *code else { return false };
    let mut depth = 0;
    let end_of_first_branch = code.iter().position(|line| {
        let keyword = line.map_or("", |directive| directive.0);
        depth += isize::from(keyword.starts_with("if")) - isize::from(keyword == "endif");
        depth == 0 || depth == 1 && keyword.starts_with("el")
    });
    definition.split_whitespace().next() == Some(name)
        && end_of_first_branch == Some(code.len() - 1)
        && !code.contains(&Some(("undef", name)))
}

/// Splits `text` into logical lines, with spaces in place of its comments.
///
/// The result is part of the program cache's key, so even its spaces must stay as they are.
fn logical_lines(text: &str) -> Vec<String> {
    let (mut lines, mut line) = (Vec::new(), String::new());
    for (kind, bytes) in pieces(text.as_bytes()) {
        let (piece, is_comment) = (&text[bytes], kind == Kind::Comment);
        for part in piece.strip_prefix("//").unwrap_or(piece).split_inclusive('\n') {
            let before_continuation = part.strip_suffix("\\\n");
            let content = before_continuation.unwrap_or(part.trim_end_matches('\n'));
            match is_comment {
                true => line += &" ".repeat(content.chars().count()),
                false => line += content,
            }
            if !part.ends_with('\n') {
                continue;
            }
            // A comment does not end the directive that it is in.
            if before_continuation.is_some() || is_comment && line.trim_start().starts_with('#') {
                line += "\\\n";
            } else {
                line.truncate(line.trim_end_matches([' ', '\t']).len());
                lines.push(std::mem::take(&mut line) + "\n");
            }
        }
    }
    lines
}

/// Appends the first of `files` to `source`, with what it includes in place of each `#include`.
///
/// An `#include` of any other file becomes an `#error`, unless the build `has_folders` to search.
/// A driver might otherwise find that file in the working folder, and only there.
pub(super) fn join(
    files: &[File],
    texts: &[Text],
    has_folders: bool,
    source: String,
) -> Result<String> {
    let (open, included) = (Vec::new(), vec![HashSet::new()]);
    let mut joiner = Joiner { files, texts, has_folders, source, open, included };
    joiner.paste(0).map(|()| joiner.source)
}

/// An `#undef` for each macro without parameters that `texts` define.
///
/// The assertions that follow the source name types and members, and a macro that is defined after
/// a struct may have the name of one. The compiler's own names stay, since the assertions test them.
pub(super) fn end_of_macros(texts: &[Text]) -> String {
    let directives = texts.iter().flat_map(|text| &text.lines).filter_map(|line| directive(line));
    let names: BTreeSet<_> = directives
        .filter(|(keyword, _)| *keyword == "define")
        .filter_map(|(_, definition)| definition.split_whitespace().next())
        .filter(|name| name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_'))
        .filter(|name| !name.starts_with(char::is_numeric) && *name != "defined")
        .filter(|name| !name.starts_with("__") && !name.starts_with("cl_"))
        .collect();
    names.into_iter().flat_map(|name| ["#undef ", name, "\n"]).collect()
}

struct Joiner<'a> {
    files: &'a [File],
    texts: &'a [Text],
    has_folders: bool,
    source: String,
    /// The files that are being pasted.
    open: Vec<usize>,
    /// For each open conditional, the files that its present branch has included.
    included: Vec<HashSet<usize>>,
}

impl Joiner<'_> {
    fn paste(&mut self, index: usize) -> Result<()> {
        let (Some(file), Some(text)) = (self.files.get(index), self.texts.get(index)) else {
            return Ok(());
        };
        let is_repeated = self.open.contains(&index)
            || self.included.iter().any(|branch| branch.contains(&index));
        // A file may include itself under a condition, which only the compiler can decide.
        let is_endless = self.open.iter().filter(|open| **open == index).count() > 1;
        if is_repeated && (text.has_guard || text.has_pragma_once) || is_endless {
            return Ok(());
        } else if self.source.len() > LONGEST_SOURCE || self.open.len() > DEEPEST_NESTING {
            return Err(Error::invalid_input(format!(
                "at {}, includes are past the limit of {} MiB or of {DEEPEST_NESTING} levels",
                file.name,
                LONGEST_SOURCE >> 20
            )));
        }
        self.included.last_mut().map(|branch| branch.insert(index));
        self.open.push(index);
        if text.has_pragma_once {
            _ = writeln!(self.source, "#ifndef CL_SAFE_ONCE_{index}\n#define CL_SAFE_ONCE_{index}");
        }
        self.paste_lines(file, text)?;
        self.source += if text.has_pragma_once { "#endif\n" } else { "" };
        self.open.pop();
        Ok(())
    }

    fn paste_lines(&mut self, file: &File, text: &Text) -> Result<()> {
        let name =
            file.name.replace(char::is_control, " ").replace('\\', "\\\\").replace('"', "\\\"");
        let (mut number, mut has_included, levels) = (1, false, self.included.len());
        // A guard is no condition: whatever it includes has been included by the time that it ends.
        let mut is_before_guard = text.has_guard;
        _ = writeln!(self.source, "#line 1 \"{name}\"");
        let includes: HashMap<_, _> = file.includes.iter().copied().collect();
        for line in &text.lines {
            number += line.matches('\n').count();
            let (keyword, operand) = directive(line).unwrap_or_default();
            let included = (keyword == "include").then(|| included_name(operand));
            let is_replaced = match included.as_deref().map(|name| (name, includes.get(name))) {
                Some((_, Some(&index))) if index != File::OF_DRIVER => {
                    self.paste(index)?;
                    true
                }
                Some((name, None)) if !self.has_folders => {
                    let advice = "generate them again";
                    _ = writeln!(self.source, "#error the bindings do not carry {name}; {advice}");
                    true
                }
                _ => {
                    let is_once = (keyword, operand) == ("pragma", "once");
                    self.source += if is_once { "\n" } else { line };
                    false
                }
            };
            let ends_branch = matches!(keyword, "else" | "elif" | "endif");
            if ends_branch && self.included.len() > levels {
                self.included.pop();
            }
            if keyword.starts_with("el")
                || keyword.starts_with("if") && !std::mem::take(&mut is_before_guard)
            {
                self.included.push(HashSet::new());
            }
            has_included |= is_replaced;
            // A compiler ignores a `#line` in a branch that it skips.
            if is_replaced || has_included && ends_branch {
                _ = writeln!(self.source, "#line {number} \"{name}\"");
            }
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn joined(files: &[File]) -> String {
        let texts: Vec<_> = files.iter().map(|file| Text::new(file.bytes)).collect();
        join(files, &texts, false, String::new()).unwrap()
    }

    #[test]
    fn comments_go_and_every_line_keeps_its_number() {
        let text = b"\xEF\xBB\xBFa /* x\r\n#include \"h\" */ b // \\\r\nc\r\n#define S \"//\" /* \r\n */ 1";
        let lines = Text::new(text).lines.concat();
        let words: Vec<_> =
            lines.lines().map(|line| line.split_whitespace().collect::<String>()).collect();
        assert_eq!(words, ["a", "b\\", "", "#defineS\"//\"\\", "1"]);
    }

    #[test]
    fn a_guarded_header_is_pasted_again_only_where_the_first_copy_may_be_skipped() {
        let header =
            File::new("h", b"#ifndef H\n#define H\n#include \"h\"\nbody\n#endif", &[("\"h\"", 1)]);
        let copies =
            |main| joined(&[File::new("m", main, &[("\"h\"", 1)]), header]).matches("body").count();
        assert_eq!(copies(b"#include \"h\"\n#if A\n#include \"h\"\n#endif\n#include \"h\""), 1);
        assert_eq!(
            copies(b"#if A\n#include \"h\"\n#else\n#include \"h\"\n#endif\n#include \"h\""),
            3
        );
    }
}
