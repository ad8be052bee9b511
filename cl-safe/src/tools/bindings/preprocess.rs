//! Joins embedded files into one source, in which a compiler finds each line's own file and number.

use std::collections::HashSet;
use std::fmt::Write;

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

/// A directive's name, and the rest of its line.
pub(super) fn directive(line: &str) -> Option<(&str, &str)> {
    let rest = line.trim().strip_prefix('#')?.trim_start();
    let (name, operand) =
        rest.split_at(rest.find(|it: char| !it.is_ascii_alphabetic()).unwrap_or(rest.len()));
    Some((name, operand.trim_matches(|it: char| it.is_whitespace() || it == '\\')))
}

impl Text {
    pub(super) fn new(bytes: &[u8]) -> Self {
        // Text that is not UTF-8 is taken for Latin-1.
        let text = String::from_utf8(bytes.to_vec())
            .unwrap_or_else(|_| bytes.iter().copied().map(char::from).collect());
        let lines = logical_lines(
            &text.trim_start_matches('\u{feff}').replace("\r\n", "\n").replace('\r', "\n"),
        );
        let code: Vec<_> = lines
            .iter()
            .filter(|line| !line.trim().is_empty())
            .map(|line| directive(line))
            .collect();
        let mut depth = 0;
        let first_end = code.iter().position(|it| {
            let name = it.map_or("", |it| it.0);
            depth += isize::from(name.starts_with("if")) - isize::from(name == "endif");
            depth == 0 || depth == 1 && name.starts_with("el")
        });
        let has_guard = matches!(code[..], [Some(("ifndef", name)), Some(("define", defined)), ..] if defined.split_whitespace().next() == Some(name))
            && first_end == Some(code.len() - 1)
            && !code.contains(&code[0].map(|(_, name)| ("undef", name)));
        Self { has_pragma_once: code.contains(&Some(("pragma", "once"))), has_guard, lines }
    }
}

/// Splits `text` into logical lines, with spaces in place of its comments.
fn logical_lines(text: &str) -> Vec<String> {
    #[derive(Clone, Copy, PartialEq)]
    enum Inside {
        Code,
        Literal(char),
        LineComment,
        BlockComment,
    }
    let (mut lines, mut line, mut inside) = (Vec::new(), String::new(), Inside::Code);
    let mut characters = text.chars().chain(['\n']).peekable();
    while let Some(character) = characters.next() {
        let mut is_next = |next| characters.next_if_eq(&next).is_some();
        match (inside, character) {
            (_, '\\') if is_next('\n') => line += "\\\n",
            // A comment does not end the directive that it is in.
            (Inside::BlockComment, '\n') if line.trim_start().starts_with('#') => line += "\\\n",
            (_, '\n') => {
                inside = if inside == Inside::BlockComment { inside } else { Inside::Code };
                line.truncate(line.trim_end_matches([' ', '\t']).len());
                lines.push(std::mem::take(&mut line) + "\n");
            }
            (Inside::Code, '/') if is_next('/') => inside = Inside::LineComment,
            (Inside::Code, '/') if is_next('*') => {
                (inside, line) = (Inside::BlockComment, line + "  ")
            }
            (Inside::BlockComment, '*') if is_next('/') => {
                (inside, line) = (Inside::Code, line + "  ")
            }
            (Inside::BlockComment | Inside::LineComment, _) => line.push(' '),
            (Inside::Literal(_), '\\') => {
                line.extend([character].into_iter().chain(characters.next()))
            }
            (Inside::Literal(quote), _) if character == quote => {
                (inside, line) = (Inside::Code, line + &quote.to_string())
            }
            (Inside::Code, '"' | '\'') => {
                (inside, line) = (Inside::Literal(character), line + &character.to_string())
            }
            _ => line.push(character),
        }
    }
    lines
}

/// Appends the first of `files` to `source`, with what it includes in place of each `#include`.
pub(super) fn join(files: &[File], texts: &[Text], source: String) -> Result<String> {
    let mut joiner =
        Joiner { files, texts, source, open: Vec::new(), included: vec![HashSet::new()] };
    joiner.paste(0).map(|()| joiner.source)
}

struct Joiner<'a> {
    files: &'a [File],
    texts: &'a [Text],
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
        let is_repeated =
            self.open.contains(&index) || self.included.iter().any(|it| it.contains(&index));
        if is_repeated && (text.has_guard || text.has_pragma_once)
            || self.open.iter().filter(|it| **it == index).count() > 1
        {
            return Ok(());
        } else if self.source.len() > LONGEST_SOURCE || self.open.len() > DEEPEST_NESTING {
            return Err(Error::invalid_input(format!(
                "at {}, includes are past the limit of {} MiB or of {DEEPEST_NESTING} levels",
                file.name,
                LONGEST_SOURCE >> 20
            )));
        }
        self.included.last_mut().map(|it| it.insert(index));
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
        for line in &text.lines {
            number += line.matches('\n').count();
            let (keyword, operand) = directive(line).unwrap_or_default();
            let target = file.includes.iter().find(|it| keyword == "include" && it.0 == operand);
            match target {
                Some((_, index)) => self.paste(*index)?,
                None if (keyword, operand) == ("pragma", "once") => self.source += "\n",
                None => self.source += line,
            }
            let ends_branch = matches!(keyword, "else" | "elif" | "endif");
            if ends_branch && self.included.len() > levels {
                self.included.pop();
            }
            if keyword.starts_with("el")
                || keyword.starts_with("if") && !std::mem::take(&mut is_before_guard)
            {
                self.included.push(HashSet::new());
            }
            has_included |= target.is_some();
            // A compiler ignores a `#line` in a branch that it skips.
            if target.is_some() || has_included && ends_branch {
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
        join(files, &texts, String::new()).unwrap()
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
