//! Finds the names of the members of a source's structs, which no driver reports.
//!
//! The names only say what to ask the compiler about, so this is no parser of C. It leaves out a
//! member whose declaration it does not understand, or that a macro or an `#if` could change.

use std::collections::{HashMap, HashSet};

use cl_scanner::{directive, without_comments};

use super::includes::normalised;

/// Deeper structs are compared only by their size.
pub(crate) const DEEPEST_NESTING: usize = 16;

/// The types that some files define at file scope.
#[derive(Default)]
pub(crate) struct Outline {
    /// Each definition of a typedef, or of a name such as `struct Body`.
    definitions: HashMap<String, Vec<Declarator>>,
    /// The members of each struct and union.
    records: Vec<Vec<Declarator>>,
    macros: HashSet<String>,
}

/// A name that a declaration gives to `base`, or to an array of `base`.
#[derive(Clone)]
pub(crate) struct Declarator {
    pub(crate) name: String,
    pub(crate) dimensions: usize,
    pub(crate) base: Base,
    /// Whether the name is a member of a union.
    pub(crate) overlaps: bool,
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub(crate) enum Base {
    Named(String),
    /// An index into the records.
    Record(usize),
    Unknown,
}

/// A word or a sign, and the number of the `#if` branch that it is in.
type Token<'a> = (&'a str, usize);

impl Outline {
    pub(crate) fn add_macro(&mut self, definition: &str) {
        if let Some(name) = words(definition).next() {
            self.macros.insert(name.to_owned());
        }
    }

    pub(crate) fn add_file(&mut self, text: &str) {
        let code = without_comments(&normalised(text));
        let (mut tokens, mut branches, mut count) = (Vec::new(), vec![0], 0);
        for line in code.lines() {
            let Some((keyword, operand)) = directive(line) else {
                for word in words(line) {
                    tokens.push((word, branches[branches.len() - 1]));
                }
                continue;
            };
            if (keyword.starts_with("el") || keyword == "endif") && branches.len() > 1 {
                branches.pop();
            }
            if keyword.starts_with("if") || keyword.starts_with("el") {
                count += 1;
                branches.push(count);
            } else if keyword == "define" {
                self.add_macro(operand);
            }
        }
        for statement in statements(&tokens) {
            let typedef = statement.iter().position(|(word, _)| *word == "typedef");
            let declarators = self.declaration(&statement[typedef.map_or(0, |at| at + 1)..], 0);
            for declarator in declarators.into_iter().filter(|_| typedef.is_some()) {
                self.definitions.entry(declarator.name.clone()).or_default().push(declarator);
            }
        }
    }

    /// Returns the members of `base` that every definition of it has. The elements of an array are
    /// one member with no name.
    pub(crate) fn members(&self, base: &Base) -> Vec<Declarator> {
        self.members_within(base, DEEPEST_NESTING)
    }

    /// Whether `name` is seen to have no size: `void`, a sampler, or a struct that is never defined.
    pub(crate) fn is_incomplete<'a>(&'a self, mut name: &'a str) -> bool {
        for _ in 1..DEEPEST_NESTING {
            match self.definitions.get(name).map(Vec::as_slice) {
                Some([Declarator { base: Base::Named(behind), .. }]) => name = behind,
                _ => break,
            }
        }
        matches!(name, "void" | "sampler_t")
            || name.contains(' ') && !self.definitions.contains_key(name)
    }

    fn members_within(&self, base: &Base, depth: usize) -> Vec<Declarator> {
        let definitions = match base {
            Base::Record(index) => {
                let mut members = self.records[*index].clone();
                members.retain(|member| !self.macros.contains(&member.name));
                return members;
            }
            Base::Named(name) if depth > 0 && !self.macros.contains(name) => {
                self.definitions.get(name)
            }
            _ => None,
        };
        let Some(definitions) = definitions else { return Vec::new() };
        // Several definitions share the depth, so that the search cannot grow exponentially.
        let depth = (depth - 1) / definitions.len();
        let mut common = None;
        for definition in definitions {
            let members = match definition.dimensions {
                0 => self.members_within(&definition.base, depth),
                _ => vec![Declarator { name: String::new(), ..definition.clone() }],
            };
            common = Some(match common {
                Some(common) => common_members(common, &members),
                None => members,
            });
        }
        common.unwrap_or_default()
    }

    /// Reads one declaration without its semicolon, and notes the structs that it defines.
    fn declaration(&mut self, tokens: &[Token<'_>], depth: usize) -> Vec<Declarator> {
        let tokens = without_attributes(tokens);
        let position = |sign| tokens.iter().position(|(word, _)| *word == sign);
        let keyword = position("struct").or(position("union"));
        let (mut base, mut rest) = (None, &tokens[..]);
        if let Some(at) = keyword {
            let tag = tokens.get(at + 1).map(|token| token.0).filter(|word| is_name(word));
            let tag = tag.map(|tag| format!("{} {tag}", tokens[at].0));
            rest = &tokens[at + 1 + usize::from(tag.is_some())..];
            base = tag.clone().map(Base::Named);
            if rest.first().is_some_and(|token| token.0 == "{") {
                let (body, after) = rest.split_at(end_of_group(rest));
                let members = self.record(body, tokens[at].0 == "union", depth);
                if after.is_empty() && tag.is_none() {
                    return members;
                }
                (base, rest) = (Some(Base::Record(self.records.len())), after);
                self.records.push(members);
                if let Some((name, base)) = tag.zip(base.clone()) {
                    let definition =
                        Declarator { name: name.clone(), dimensions: 0, base, overlaps: false };
                    self.definitions.entry(name).or_default().push(definition);
                }
            }
        }
        if rest
            .iter()
            .any(|(word, _)| ["(", "{", ":", "="].contains(word) && !in_brackets(rest, word))
        {
            return Vec::new();
        }
        let mut declarators = Vec::new();
        for part in rest.split(|token| token.0 == ",") {
            let mut words: Vec<_> = part.iter().map(|token| token.0).collect();
            let dimensions = words.iter().filter(|word| **word == "[").count();
            words.truncate(words.iter().position(|word| *word == "[").unwrap_or(words.len()));
            let Some(name) = words.pop().filter(|word| is_name(word) && !word.starts_with("__"))
            else {
                continue;
            };
            if base.is_none() {
                let own_type =
                    words.iter().rfind(|word| !["const", "volatile", "*"].contains(word));
                base = own_type.map(|name| Base::Named((*name).to_owned()));
            }
            let Some(base) = &base else { continue };
            let base = if words.contains(&"*") { Base::Unknown } else { base.clone() };
            declarators.push(Declarator {
                name: name.to_owned(),
                dimensions,
                base,
                overlaps: false,
            });
        }
        declarators
    }

    /// Reads the members between the braces of `body`.
    fn record(&mut self, body: &[Token<'_>], is_union: bool, depth: usize) -> Vec<Declarator> {
        let ([(_, branch), inside @ .., _], true) = (body, depth < DEEPEST_NESTING) else {
            return Vec::new();
        };
        let mut members = Vec::new();
        for statement in statements(inside) {
            if statement.iter().all(|token| token.1 == *branch) {
                for member in self.declaration(statement, depth + 1) {
                    members.push(Declarator { overlaps: member.overlaps || is_union, ..member });
                }
            }
        }
        members
    }
}

/// Keeps the members that both definitions have.
fn common_members(first: Vec<Declarator>, second: &[Declarator]) -> Vec<Declarator> {
    let (mut others, mut common) = (HashMap::new(), Vec::new());
    for member in second {
        others.insert((&*member.name, member.dimensions), member);
    }
    for member in &first {
        let Some(other) = others.get(&(&*member.name, member.dimensions)) else { continue };
        let base = if member.base == other.base { member.base.clone() } else { Base::Unknown };
        common.push(Declarator {
            base,
            overlaps: member.overlaps || other.overlaps,
            ..member.clone()
        });
    }
    common
}

/// Splits code into names, numbers, literals in quotes and single signs.
pub(crate) fn words(mut code: &str) -> impl Iterator<Item = &str> {
    std::iter::from_fn(move || {
        code = code.trim_start();
        let first = code.chars().next()?;
        let len = match first {
            '"' | '\'' => code[1..].find(first).map_or(code.len(), |end| end + 2),
            _ => code.find(|c: char| !c.is_alphanumeric() && c != '_').unwrap_or(code.len()),
        };
        let word;
        (word, code) = code.split_at(len.max(first.len_utf8()));
        Some(word)
    })
}

fn is_name(word: &str) -> bool {
    word.starts_with(|first: char| first.is_alphabetic() || first == '_')
}

/// Whether the token `word`, which is one of `tokens`, is in the length of an array.
fn in_brackets(tokens: &[Token<'_>], word: &&str) -> bool {
    let before = tokens.iter().take_while(|token| !std::ptr::eq(token.0, *word));
    before.filter(|token| ["[", "]"].contains(&token.0)).last().is_some_and(|token| token.0 == "[")
}

/// Returns the index after the bracket that closes the one that `tokens` start with.
fn end_of_group(tokens: &[Token<'_>]) -> usize {
    let mut depth = 0;
    let closes = |(word, _): &Token<'_>| {
        depth += isize::from(["(", "{"].contains(word)) - isize::from([")", "}"].contains(word));
        depth <= 0
    };
    tokens.iter().position(closes).map_or(tokens.len(), |at| at + 1)
}

/// Splits at each semicolon outside braces, and leaves out the definitions of functions.
fn statements<'a, 'b>(mut tokens: &'b [Token<'a>]) -> impl Iterator<Item = &'b [Token<'a>]> {
    std::iter::from_fn(move || {
        let (mut at, mut is_type) = (0, false);
        loop {
            match tokens.get(at)?.0 {
                ";" => break,
                "struct" | "union" | "enum" => (at, is_type) = (at + 1, true),
                "(" => {
                    is_type &= at > 0 && tokens[at - 1].0.starts_with("__attribute");
                    at += end_of_group(&tokens[at..]);
                }
                "{" if is_type => at += end_of_group(&tokens[at..]),
                "{" => (tokens, at) = (&tokens[at + end_of_group(&tokens[at..])..], 0),
                _ => at += 1,
            }
        }
        let statement = &tokens[..at];
        tokens = &tokens[at + 1..];
        Some(statement)
    })
}

fn without_attributes<'a>(mut tokens: &[Token<'a>]) -> Vec<Token<'a>> {
    let mut kept = Vec::new();
    while let [first, rest @ ..] = tokens {
        if first.0.starts_with("__attribute") {
            tokens = &rest[end_of_group(rest)..];
        } else {
            kept.push(*first);
            tokens = rest;
        }
    }
    kept
}

#[cfg(test)]
mod tests {
    use super::*;

    fn members_of_t(source: &str) -> String {
        let mut outline = Outline::default();
        outline.add_file(source);
        let members = outline.members(&Base::Named("T".into()));
        let show =
            |member: &Declarator| format!("{}{}", member.name, "[]".repeat(member.dimensions));
        members.iter().map(show).collect::<Vec<_>>().join(" ")
    }

    #[test]
    fn the_members_that_are_certain_are_found() {
        for (source, members) in [
            ("typedef struct { float a, b[2][(N + 1)]; global int *c; } T;", "a b[][] c"),
            ("struct S { int a; }; void f(struct S s) { int x; } typedef struct S T;", "a"),
            (
                "typedef struct __attribute__((packed)) S { char a; /* b; */ } __attribute__((x)) T;",
                "a",
            ),
            ("typedef struct { union { int a; float b; }; struct { int c; } d; } T;", "a b d"),
            ("typedef struct { int a;\n#if X\nint b;\n#endif\nint c; } T;", "a c"),
            (
                "#if X\ntypedef struct { int a, b; } T;\n#else\ntypedef struct { int b; } T;\n#endif",
                "b",
            ),
            ("#define b c\ntypedef struct { int a, b; FIELD(int, d); } T;", "a"),
            ("typedef float T[4][4];", "[][]"),
            ("kernel void k() { typedef struct { int a; } T; }", ""),
            ("typedef T T; typedef struct { int a;", ""),
        ] {
            assert_eq!(members_of_t(source), members, "{source}");
        }
    }
}
