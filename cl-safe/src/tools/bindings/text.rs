//! Reads an embedded file as lines, and finds the macros that it defines.

use std::collections::BTreeSet;

use cl_scanner::{Kind, directive, is_in_word, pieces, spliced, with_const};

/// A file without its comments, as logical lines.
pub(super) struct Text {
    /// Each ends with a line break, and has others inside it after backslashes.
    pub(super) lines: Vec<String>,
    /// The macro of an `#ifndef NAME`, `#define NAME` and `#endif` that enclose the whole file.
    pub(super) guard: Option<String>,
    pub(super) has_pragma_once: bool,
}

impl Text {
    /// The pointers in `read_only` get a `const`.
    #[inline]
    pub(super) fn new(bytes: &[u8], read_only: &[(&str, &str)]) -> Self {
        // Text that is not UTF-8 is taken for Latin-1.
        let text = String::from_utf8(bytes.to_vec())
            .unwrap_or_else(|_| bytes.iter().copied().map(char::from).collect());
        let text = text.trim_start_matches('\u{feff}').replace("\r\n", "\n").replace('\r', "\n");
        // Compilers let a backslash continue a line even if spaces follow it.
        let trimmed: Vec<_> =
            text.split('\n').map(|line| line.trim_end_matches([' ', '\t'])).collect();
        let lines = logical_lines(&with_const(&(trimmed.join("\n") + "\n"), read_only));
        let has_pragma_once = lines.iter().any(|line| is_pragma_once(line));
        Self { guard: guard(&lines), has_pragma_once, lines }
    }

    #[inline]
    pub(super) fn definitions(&self) -> impl Iterator<Item = (String, String)> {
        self.lines.iter().filter_map(|line| definition(line))
    }
}

#[inline]
pub(super) fn is_pragma_once(line: &str) -> bool {
    directive(line) == Some(("pragma", "once")) || line.trim() == r#"_Pragma("once")"#
}

/// If `line` defines a macro: its name, and the rest of the line without white space.
#[inline]
pub(super) fn definition(line: &str) -> Option<(String, String)> {
    let operand = spliced(directive(line).filter(|(keyword, _)| *keyword == "define")?.1);
    let (name, rest) = operand.split_at(operand.find(|c| !is_in_word(c)).unwrap_or(operand.len()));
    Some((name.to_owned(), rest.replace(char::is_whitespace, "")))
}

/// An `#undef` for each macro that `texts` define.
///
/// The assertions that follow the source name types and members, and a macro that is defined after
/// a struct may have the name of one. The compiler's own names stay, since the assertions test them.
#[inline]
pub(super) fn end_of_macros(texts: &[Text]) -> String {
    let names: BTreeSet<_> = (texts.iter().flat_map(Text::definitions))
        .map(|(name, _)| name)
        .filter(|name| name.starts_with(|c: char| !c.is_numeric()) && name != "defined")
        .filter(|name| !name.starts_with("__") && !name.starts_with("cl_"))
        .collect();
    names.iter().flat_map(|name| ["#undef ", name, "\n"]).collect()
}

#[inline]
fn guard(lines: &[String]) -> Option<String> {
    let code: Vec<_> = lines.iter().filter(|line| !line.trim().is_empty()).collect();
    let ("ifndef", name) = directive(code.first()?)? else { return None };
    let mut depth = 0;
    let end_of_first_branch = code.iter().position(|line| {
        let keyword = directive(line).unwrap_or_default().0;
        depth += isize::from(keyword.starts_with("if")) - isize::from(keyword == "endif");
        depth == 0 || depth == 1 && keyword.starts_with("el")
    });
    let (defined, _) = definition(code.get(1)?)?;
    (defined == name && end_of_first_branch == Some(code.len() - 1)).then_some(defined)
}

/// Splits `text` into logical lines, with spaces in place of its comments.
#[inline]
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn comments_go_and_every_line_keeps_its_number() {
        let text = b"\xEF\xBB\xBFa /* x\r\n#include \"h\" */ b // \\\r\nc\r\n#define S \"//\" /* \r\n */ 1";
        let lines = Text::new(text, &[]).lines.concat();
        let words: Vec<_> =
            lines.lines().map(|line| line.split_whitespace().collect::<String>()).collect();
        assert_eq!(words, ["a", "b\\", "", "#defineS\"//\"\\", "1"]);
    }
}
