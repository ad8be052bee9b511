//! Finds the comments, directives, includes and functions in C and OpenCL C, without running a
//! preprocessor.
//!
//! `cl-gen` and `cl-safe` both read a user's kernels, and must agree on what is a comment.
//!
//! A line ends with `\n` or `\r\n`. A *continuation* is a backslash at the end of a line, which
//! joins that line to the next. As in compilers, blanks may follow the backslash.

mod functions;

use std::iter;
use std::ops::Range;

pub use functions::{Function, functions, with_const};

/// The white space that can be inside a line.
pub const BLANKS: [char; 6] = [' ', '\t', '\r', '\x0b', '\x0c', '\0'];

/// What a piece of text is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// A comment, with its delimiters. A block comment that is not closed ends with the text.
    Comment,
    /// A string or a character, with its quotes. One that is not closed ends with its line.
    Literal,
    /// A `\n` that is in no block comment and no continuation.
    LineEnd,
    /// Anything else. Several pieces of code may follow each other.
    Code,
}

/// Cuts `text` into pieces, and returns the kind and the bytes of each. No cut is inside a
/// character of UTF-8.
pub fn pieces(text: &[u8]) -> impl Iterator<Item = (Kind, Range<usize>)> {
    let mut end = 0;
    iter::from_fn(move || {
        let start = end;
        let (kind, len) = first_piece(&text[start..])?;
        end += len;
        Some((kind, start..end))
    })
}

fn first_piece(text: &[u8]) -> Option<(Kind, usize)> {
    if let Some(len) = continuation(text) {
        return Some((Kind::Code, len));
    }
    let mut cursor = Cursor { text, at: 0 };
    let kind = match cursor.next()? {
        b'\n' => Kind::LineEnd,
        b'/' if cursor.next_if(|byte| byte == b'/').is_some() => {
            while cursor.next_in_line().is_some() {}
            Kind::Comment
        }
        b'/' if cursor.next_if(|byte| byte == b'*').is_some() => {
            while let Some(byte) = cursor.next() {
                if byte == b'*' && cursor.next_if(|byte| byte == b'/').is_some() {
                    break;
                }
            }
            Kind::Comment
        }
        quote @ (b'"' | b'\'') => {
            while let Some(byte) = cursor.next_in_line().filter(|byte| *byte != quote) {
                if byte == b'\\' {
                    cursor.next_in_line();
                }
            }
            Kind::Literal
        }
        _ => {
            while cursor.next_if(|byte| !matches!(byte, b'\n' | b'/' | b'"' | b'\'')).is_some() {}
            Kind::Code
        }
    };
    Some((kind, cursor.at))
}

/// Reads bytes as a compiler does, which never sees a continuation.
struct Cursor<'a> {
    text: &'a [u8],
    at: usize,
}

impl Cursor<'_> {
    fn next_if(&mut self, is_wanted: impl Fn(u8) -> bool) -> Option<u8> {
        let mut at = self.at;
        while let Some(len) = continuation(&self.text[at..]) {
            at += len;
        }
        match self.text.get(at) {
            Some(&byte) if is_wanted(byte) => {
                self.at = at + 1;
                Some(byte)
            }
            _ => None,
        }
    }

    fn next(&mut self) -> Option<u8> {
        self.next_if(|_| true)
    }

    fn next_in_line(&mut self) -> Option<u8> {
        self.next_if(|byte| byte != b'\n')
    }
}

/// The length of the continuation that `text` starts with, if it starts with one.
fn continuation(text: &[u8]) -> Option<usize> {
    let [b'\\', rest @ ..] = text else { return None };
    let blanks = rest.iter().position(|byte| !BLANKS.contains(&char::from(*byte)))?;
    (rest[blanks] == b'\n').then_some(blanks + 2)
}

/// Removes each continuation.
pub fn spliced(text: &str) -> String {
    let mut joined = String::new();
    for line in text.split_inclusive('\n') {
        let continued = line.strip_suffix('\n').map(|line| line.trim_end_matches(BLANKS));
        joined += continued.and_then(|line| line.strip_suffix('\\')).unwrap_or(line);
    }
    joined
}

/// Removes each continuation, and replaces each comment with a space. Every directive is then on
/// one line.
pub fn without_comments(text: &str) -> String {
    let mut code = String::new();
    for (kind, bytes) in pieces(text.as_bytes()) {
        match kind {
            Kind::Comment => code.push(' '),
            _ => code += &spliced(&text[bytes]),
        }
    }
    code
}

/// If `line`, which has no comments, is a directive: its keyword, and the rest of the line.
pub fn directive(line: &str) -> Option<(&str, &str)> {
    let rest = line.trim().strip_prefix('#')?.trim_start();
    let keyword_len = rest.find(|c: char| !c.is_ascii_alphabetic() && c != '_');
    let (keyword, operand) = rest.split_at(keyword_len.unwrap_or(rest.len()));
    Some((keyword, operand.trim_matches(|c: char| c.is_whitespace() || c == '\\')))
}

/// Whether `c` can be part of a name or of a number.
pub fn is_in_word(c: char) -> bool {
    c.is_alphanumeric() || c == '_' || c == '$'
}

/// The names and numbers in `code`.
pub fn words(code: &str) -> impl Iterator<Item = &str> {
    code.split(|c| !is_in_word(c)).filter(|word| !word.is_empty())
}

/// The uses of `__has_include` and `__has_include_next` in `line`, which has no comments. Each has
/// its bytes, and the file that it names unless only a preprocessor could tell which that is.
pub fn file_tests(line: &str) -> Vec<(Range<usize>, Option<Include<'_>>)> {
    let test_at = |(start, word): (usize, &str)| {
        let (before, after) = (&line[..start], &line[start + word.len()..]);
        let next = after.strip_prefix("_next");
        let operand = next.unwrap_or(after).trim_start().strip_prefix('(')?.trim_start();
        // A header may define it for the compilers that lack it.
        if before.ends_with(is_in_word) || directive(before) == Some(("define", "")) {
            return None;
        }
        let include = Include::parse(operand);
        let rest = &operand[include.map_or(0, |include| include.spelling.len())..];
        let end = line.len() - rest.len() + rest.find(')')? + 1;
        Some((start..end, include.filter(|_| next.is_none())))
    };
    line.match_indices("__has_include").filter_map(test_at).collect()
}

/// A file that a directive names.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Include<'a> {
    /// The name alone.
    pub name: &'a str,
    /// The name with its quotes or angle brackets.
    pub spelling: &'a str,
    /// Whether the name is in quotes, so that a compiler first looks beside the including file.
    pub is_quoted: bool,
}

impl<'a> Include<'a> {
    /// Reads the name that `operand` starts with. Returns `None` if a macro stands for the name.
    pub fn parse(operand: &'a str) -> Option<Self> {
        let is_quoted = operand.starts_with('"');
        let close = if is_quoted { '"' } else { '>' };
        let rest = operand.strip_prefix(['"', '<'])?;
        let (name, after) = rest.split_at(rest.find([close, '\n']).unwrap_or(rest.len()));
        let spelling = &operand[..1 + name.len() + usize::from(after.starts_with(close))];
        Some(Self { name, spelling, is_quoted })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn comments_end_where_a_compiler_ends_them() {
        for (text, code) in [
            ("a/*/ b */c // d\ne", "a c  \ne"),
            ("a // b \\ \r\nc\nd", "a  \nd"),
            ("a /\\\n* b *\\\n/ c", "a   c"),
            ("a // b \\\\\n\nc", "a  \nc"),
            ("é /* é", "é  "),
        ] {
            assert_eq!(without_comments(text), code, "{text}");
        }
    }

    #[test]
    fn a_literal_holds_no_comment_and_ends_with_its_line() {
        for text in [r#""/* \" */" '"' "//""#, "don't /* a\nb"] {
            assert_eq!(without_comments(text), text);
        }
        assert_eq!(without_comments("\"a\\\n//\" 'b\n/**/"), "\"a//\" 'b\n ");
    }

    #[test]
    fn an_include_has_a_name_unless_a_macro_stands_for_it() {
        let included = |line| Include::parse(directive(line)?.1);
        let in_brackets = Include { name: "a b.h", spelling: "<a b.h>", is_quoted: false };
        assert_eq!(included(" # include<a b.h> more"), Some(in_brackets));
        assert_eq!(included("#include_next \"a>.h\"").unwrap().name, "a>.h");
        assert_eq!(included("#include HEADER"), None);
    }

    #[test]
    fn a_test_for_a_file_is_found_with_its_brackets() {
        let line = "#if defined(__has_include) && __has_include ( \"a).h\" ) || __has_include(B)";
        let tests = file_tests(line).into_iter();
        let tests = tests.map(|(bytes, file)| (&line[bytes], file.map(|file| file.name)));
        let expected = [("__has_include ( \"a).h\" )", Some("a).h")), ("__has_include(B)", None)];
        assert_eq!(Vec::from_iter(tests), expected);
        assert!(file_tests("#define __has_include(x) 0").is_empty());
    }
}
