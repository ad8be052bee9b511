//! Cuts header text into comments, directives and the tokens between them.

use std::iter;
use std::ops::Range;

use cl_scanner::{Include, Kind, pieces, without_comments};

#[derive(Debug, PartialEq, Eq)]
pub(super) enum Token<'a> {
    /// A comment that has its lines to itself.
    Comment {
        text: &'a str,
        after_blank_line: bool,
    },
    /// A whole directive after its `#`, on one line and without comments.
    Directive(String),
    Word(&'a str),
    /// One of `{`, `}`, `(` and `;`.
    Mark(char),
}

/// Declares a regular expression that is compiled at its first use.
macro_rules! pattern {
    ($name:ident = $text:expr) => {
        static $name: std::sync::LazyLock<regex::Regex> =
            std::sync::LazyLock::new(|| regex::Regex::new($text).unwrap());
    };
}
pub(super) use pattern;

/// `text` with white space in place of each comment and each literal.
pub(super) fn code(text: &str) -> String {
    let piece = |(kind, bytes): (Kind, Range<usize>)| match kind {
        Kind::Comment | Kind::Literal => blank(&text[bytes]),
        Kind::Code | Kind::LineEnd => text[bytes].replace("\\\n", " \n"),
    };
    pieces(text.as_bytes()).map(piece).collect()
}

/// White space with as many bytes and lines as `text`.
pub(super) fn blank(text: &str) -> String {
    text.bytes().map(|byte| if byte == b'\n' { '\n' } else { ' ' }).collect()
}

/// Each token with the line that it starts on.
pub(super) fn tokens(text: &str) -> impl Iterator<Item = (usize, Token<'_>)> {
    spans(text).map(|(line, _, token)| (line, token))
}

/// Each token with the line that it starts on, and its bytes.
pub(super) fn spans(text: &str) -> impl Iterator<Item = (usize, Range<usize>, Token<'_>)> {
    pattern!(START = r#"[0-9A-Za-z_]+|[{}(;#/"']"#);
    let (mut line, mut previous) = (1, 0..0);
    let (mut at, line_ends) = (0, |bytes: Range<usize>| text[bytes].matches('\n').count());
    iter::from_fn(move || {
        loop {
            let found = START.find_at(text, at)?;
            let (start, rest) = (found.start(), &text[found.start()..]);
            let mut pieces = pieces(rest.as_bytes());
            let first = rest.chars().next()?;
            let len = match first {
                '#' => pieces
                    .find(|(kind, _)| *kind == Kind::LineEnd)
                    .map_or(rest.len(), |(_, bytes)| bytes.start),
                '/' | '"' | '\'' => match pieces.next()? {
                    (Kind::Code, _) => {
                        at = found.end();
                        continue;
                    }
                    (_, bytes) => bytes.end,
                },
                _ => found.len(),
            };
            let breaks = line_ends(previous.end..start);
            line += line_ends(previous.clone()) + breaks;
            (at, previous) = (start + len, start..start + len);
            let token = match first {
                '/' if breaks == 0 && start > 0 => continue,
                '/' => Token::Comment { text: &rest[..len], after_blank_line: breaks > 1 },
                '#' => Token::Directive(without_comments(&rest[1..len]).trim().to_owned()),
                '"' | '\'' => continue,
                '{' | '}' | '(' | ';' => Token::Mark(first),
                _ => Token::Word(found.as_str()),
            };
            return Some((line, previous.clone(), token));
        }
    })
}

/// The file that a [`Token::Directive`] names, if its keyword is one of `keywords`.
pub(super) fn included<'a>(directive: &'a str, keywords: &[&str]) -> Option<Include<'a>> {
    let operands = keywords.iter().filter_map(|keyword| directive.strip_prefix(keyword));
    operands.map(str::trim_start).find_map(Include::parse)
}

/// The macro that a condition around the whole of `text` tests and then defines. If the condition
/// holds nothing else, the macro is a default and no guard.
pub(super) fn include_guard(text: &str) -> Option<String> {
    pattern!(TEST = r"(?-u)^(?:ifndef\s+|if\s*!\s*defined[\s(]*)(\w+)[\s)]*$");
    pattern!(DEFINITION = r"(?-u)^define\s+(\w+)(?:\s+1)?\s*$");
    let mut directives = tokens(text).filter_map(|(_, token)| match token {
        Token::Comment { .. } => None,
        Token::Directive(text) if text.starts_with("pragma") => None,
        Token::Directive(text) => Some(text.to_string()),
        _ => Some(String::new()),
    });
    let (test, definition) = (directives.next()?, directives.next()?);
    let name = TEST.captures(&test)?[1].to_owned();
    let (mut depth, mut held) = (1, 0);
    while depth > 0 {
        let directive = directives.next()?;
        depth += i32::from(directive.starts_with("if")) - i32::from(directive.starts_with("endif"));
        held += 1;
    }
    let is_whole = held > 1 && directives.next().is_none();
    (is_whole && DEFINITION.captures(&definition)?[1] == name).then_some(name)
}

#[cfg(test)]
mod tests {
    use super::{Token, tokens};

    #[test]
    fn directives_are_joined_and_only_comments_on_their_own_count() {
        let text = "#define A \\\n \"/*x*/\" /* a\nb */\nint b; /* trailing */\n\n/* own */";
        let found: Vec<_> = tokens(text).collect();
        assert!(matches!(&found[0], (1, Token::Directive(text))
            if text.split_whitespace().eq(["define", "A", "\"/*x*/\""])));
        assert_eq!(
            found[1..],
            [
                (4, Token::Word("int")),
                (4, Token::Word("b")),
                (4, Token::Mark(';')),
                (6, Token::Comment { text: "/* own */", after_blank_line: true }),
            ]
        );
    }
}
