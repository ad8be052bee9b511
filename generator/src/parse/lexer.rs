//! Cuts header text into comments, directives and the tokens between them.

use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;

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

pub(super) const COMMENT: &str = r"/\*(?s:.*?)(?:\*/|\z)|//[^\n]*";
const STRING: &str = r#""(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*'"#;

static TOKEN: LazyLock<Regex> = LazyLock::new(|| {
    let directive = format!(r"#(?:\\[ \t]*\n|{COMMENT}|{STRING}|[^\n])*");
    Regex::new(&format!(r"{COMMENT}|{directive}|{STRING}|[0-9A-Za-z_]+|[{{}}(;]")).unwrap()
});

static NOISE: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(&format!(r"({STRING})|{COMMENT}|\\[ \t]*\n")).unwrap());

/// `text` with white space in place of each comment and each string.
pub(super) fn code(text: &str) -> String {
    NOISE.replace_all(text, |found: &regex::Captures| blank(&found[0])).into_owned()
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
    let (mut line, mut previous) = (1, 0..0);
    TOKEN.find_iter(text).filter_map(move |found| {
        let breaks = text[previous.end..found.start()].matches('\n').count();
        line += text[previous.clone()].matches('\n').count() + breaks;
        previous = found.range();
        let token = match found.as_str().chars().next()? {
            '/' if breaks == 0 && found.start() > 0 => return None,
            '/' => Token::Comment { text: found.as_str(), after_blank_line: breaks > 1 },
            '#' => {
                Token::Directive(NOISE.replace_all(&found.as_str()[1..], "$1 ").trim().to_owned())
            }
            '"' | '\'' => return None,
            mark @ ('{' | '}' | '(' | ';') => Token::Mark(mark),
            _ => Token::Word(found.as_str()),
        };
        Some((line, found.range(), token))
    })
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
