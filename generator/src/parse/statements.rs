//! Finds whole declarations in header text, for what clang does not report of them.

use std::collections::BTreeMap;
use std::ops::Range;

use cl_scanner::{Kind, pieces};

use super::lexer::{self, Token, pattern, spans};
use crate::model::Signature;

/// The declarations of one header.
pub(super) struct Statements<'a> {
    text: &'a str,
    /// The bytes of each declaration, from its first word to its end.
    ranges: Vec<Range<usize>>,
    line_starts: Vec<usize>,
}

impl<'a> Statements<'a> {
    pub(super) fn new(text: &'a str) -> Self {
        let (mut ranges, mut start, mut depth) = (Vec::new(), None, 0usize);
        let (mut last_word, mut has_body) = ("", false);
        for (_, bytes, token) in spans(text) {
            let is_end = match token {
                Token::Word(word) => {
                    (start, last_word) = (start.or(Some(bytes.start)), word);
                    false
                }
                // `extern "C" {` encloses declarations, and is none itself.
                Token::Mark('{') if depth == 0 && last_word == "extern" => {
                    start = None;
                    false
                }
                Token::Mark('{') => {
                    has_body |= depth == 0 && text[..bytes.start].trim_end().ends_with(')');
                    depth += 1;
                    false
                }
                Token::Mark('}') => {
                    depth = depth.saturating_sub(1);
                    depth == 0 && has_body
                }
                Token::Mark(';') => depth == 0,
                _ => false,
            };
            if is_end {
                ranges.extend(start.take().map(|start| start..bytes.end));
                has_body = false;
            }
        }
        let line_starts = [0].into_iter().chain(text.match_indices('\n').map(|(at, _)| at + 1));
        Self { text, ranges, line_starts: line_starts.collect() }
    }

    /// The word that starts at this place, and the bytes of the declaration that it is in.
    pub(super) fn at(&self, line: usize, column: usize) -> Option<(&'a str, Range<usize>)> {
        let offset = self.line_starts.get(line.checked_sub(1)?)? + column.checked_sub(1)?;
        let word = self.text.get(offset..)?.split(|c: char| !is_word_character(c)).next()?;
        let range = self.ranges.get(self.ranges.partition_point(|range| range.end <= offset))?;
        range.contains(&offset).then(|| (word, range.clone()))
    }

    /// The text of the declaration that has `name` on this line.
    pub(super) fn declaring(&self, name: &str, line: usize) -> Option<&'a str> {
        let rest = &self.text[*self.line_starts.get(line.checked_sub(1)?)?..];
        let mut places = rest.lines().next()?.match_indices(name);
        let (_, range) =
            places.find_map(|(at, _)| self.at(line, at + 1).filter(|(word, _)| *word == name))?;
        Some(&self.text[range])
    }
}

/// The words of a declaration, without its comments.
pub(super) fn words(declaration: &str) -> Vec<String> {
    let code = lexer::code(declaration);
    let words = code.split(|c: char| !is_word_character(c)).filter(|word| !word.is_empty());
    words.map(str::to_owned).collect()
}

/// Names the parameters that `declaration` names only in comments, as in `cl_uint /* count */`.
pub(super) fn name_parameters(signature: &mut Signature, declaration: &str) {
    pattern!(NAME = r"(?-u)^/\*+\s*([A-Za-z_]\w*)(\[\w*\])?\s*\*+/$");

    // The parameters are the last list in brackets that has as many entries as the signature.
    let (mut depth, mut names, mut found) = (0usize, Vec::new(), Vec::new());
    let parts = pieces(declaration.as_bytes()).flat_map(|(kind, bytes)| match kind {
        Kind::Comment => vec![&declaration[bytes]],
        _ => declaration[bytes].matches(['(', ')', ',']).collect(),
    });
    for part in parts {
        match (part, depth) {
            ("(", 0) => (depth, names) = (1, vec![None]),
            ("(", _) => depth += 1,
            (")", 1) if names.len() == signature.parameters.len() => {
                (depth, found) = (0, names.clone())
            }
            (")", _) => depth = depth.saturating_sub(1),
            (",", 1) => names.push(None),
            (comment, 1..) => {
                if let (Some(slot @ None), Some(name)) = (names.last_mut(), NAME.captures(comment))
                {
                    *slot = Some(name[1].to_owned());
                }
            }
            _ => {}
        }
    }
    for (at, name) in found.into_iter().enumerate() {
        if let Some(name) = name.filter(|name| signature.position(name).is_none())
            && signature.parameters[at].is_unnamed()
        {
            signature.parameters[at].name = name;
        }
    }
}

/// What is between the brackets after each name in `declaration`, such as `4` for `float row[4]`.
pub(super) fn array_parameters(declaration: &str) -> BTreeMap<String, String> {
    pattern!(ARRAY = r"(?-u:(\w+)\s*)\[([^\]]*)\]");
    let code = lexer::code(declaration);
    ARRAY
        .captures_iter(&code)
        .map(|found| (found[1].to_owned(), found[2].trim().to_owned()))
        .collect()
}

fn is_word_character(c: char) -> bool {
    c.is_ascii_alphanumeric() || c == '_'
}
