//! What only the text says: each name's line, extension, version and heading.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::rc::Rc;

use anyhow::Result;

use super::lexer::{Token, include_guard, included, pattern, tokens};
use super::occurrence::Occurrence;
use super::sections::{Banner, Section, Vendors, first_extension};
use super::{Source, check_limits};
use crate::config::{Location, words};
use crate::model::Version;

#[derive(Debug)]
enum Macro {
    /// Defined as nothing: a guard or a switch.
    Empty,
    WithParameters,
    /// Its value depends on where or when it is used.
    Varying,
    /// `#define cl_khr_icd 1`.
    Extension,
    Value(String),
}

#[derive(Debug, Default)]
pub(crate) struct Outline {
    occurrences: HashMap<String, Vec<Occurrence>>,
    macros: BTreeMap<String, Macro>,
    static_functions: BTreeSet<String>,
    /// Each extension, and whether the beta guard is around it.
    pub(crate) extensions: BTreeMap<String, bool>,
    /// What is included from other SDKs.
    pub(super) foreign_includes: BTreeSet<String>,
}

pattern!(DEFINE = r"(?s-u:^define\s+([A-Za-z_]\w*)(\(?))((?s:.)*)");
pattern!(VARYING = r"__(FILE|LINE|DATE|TIME|TIMESTAMP|COUNTER)__");
pattern!(
    CONDITION =
        r"(?-u)(!\s*)?(?:^ifdef|defined)[\s(]*CL_(?:VERSION_(\d+)_(\d+)|ENABLE_BETA_EXTENSIONS)"
);
pattern!(SUFFIX = r"(?-u)^CL_(?:API|EXT)_SUFFIX__VERSION_(\d+)_(\d+)(_DEPRECATED)?$");

impl Outline {
    /// For a vendor's headers, `khronos` is the outline of those that come before them.
    pub(crate) fn scan(sources: &[Source], khronos: Option<&Self>) -> Result<Self> {
        let mut reader = Reader {
            unread: sources.iter().map(|source| (source.name.as_str(), source)).collect(),
            vendors: Vendors::of(sources),
            khronos,
            nested: HashMap::new(),
            words: 0,
            outline: Self::default(),
        };
        reader.file("cl.h")?;
        sources.iter().try_for_each(|source| reader.file(&source.name))?;
        for (name, occurrence) in reader.nested {
            reader.outline.occurrences.entry(name).or_insert_with(|| vec![occurrence]);
        }
        Ok(reader.outline)
    }

    /// Where `name` is declared: a macro can be in several places, a foreign type in none.
    pub(crate) fn occurrences(&self, name: &str) -> &[Occurrence] {
        self.occurrences.get(name).map_or(&[], Vec::as_slice)
    }

    pub(crate) fn headings(&self) -> BTreeSet<&str> {
        self.occurrences
            .values()
            .flatten()
            .filter_map(|occurrence| occurrence.heading.as_deref())
            .collect()
    }

    /// The tables that are named after a vendor's files.
    pub(crate) fn own_tables(&self) -> BTreeSet<&str> {
        self.occurrences
            .values()
            .flatten()
            .filter_map(|occurrence| occurrence.own_table.as_deref())
            .collect()
    }

    pub(crate) fn value_macros(&self) -> impl Iterator<Item = &str> {
        self.macros.keys().map(String::as_str).filter(|name| self.macro_body(name).is_some())
    }

    pub(crate) fn macro_body(&self, name: &str) -> Option<&str> {
        match self.macros.get(name)? {
            Macro::Value(body) => Some(body),
            _ => None,
        }
    }

    pub(super) fn unbindable(&self) -> impl Iterator<Item = (String, &'static str)> {
        let macros = self.macros.iter().filter_map(|(name, kind)| match kind {
            Macro::Empty => Some((name.clone(), "a guard or switch, with no value")),
            Macro::WithParameters => Some((name.clone(), "a macro with parameters")),
            Macro::Varying => {
                Some((name.clone(), "a macro whose value depends on where it is used"))
            }
            Macro::Extension | Macro::Value(_) => None,
        });
        let inline = "an inline function, which no library exports";
        macros.chain(self.static_functions.iter().map(move |name| (name.clone(), inline)))
    }
}

struct Reader<'a> {
    unread: HashMap<&'a str, &'a Source>,
    vendors: Vendors,
    khronos: Option<&'a Outline>,
    /// Names first seen between braces, as an enum's values are.
    nested: HashMap<String, Occurrence>,
    /// How many words and directives have been read.
    words: usize,
    outline: Outline,
}

/// How far one file has been read.
struct FileState {
    here: Occurrence,
    conditions: Vec<Condition>,
    section: Section,
    /// The macro that keeps a vendor's file from being read twice.
    include_guard: Option<String>,
}

/// What one `#if` tests.
#[derive(Clone, Copy, Default)]
struct Condition {
    version: Option<Version>,
    beta: bool,
}

/// The declaration that is being read, up to its `;`.
#[derive(Default)]
struct Statement<'a> {
    words: Vec<(&'a str, usize)>,
    depth: usize,
}

impl<'a> Reader<'a> {
    /// Follows includes as the preprocessor does, so that a name's first use is its declaration.
    fn file(&mut self, name: &str) -> Result<()> {
        let Some(source) = self.unread.remove(name) else { return Ok(()) };
        let here = Occurrence {
            at: Location { file: source.path.as_str().into(), line: 0 },
            extension: first_extension(source),
            own_table: source.own_table.as_deref().map(Rc::from),
            candidates: Rc::default(),
            version: None,
            deprecated_after: None,
            beta: false,
            heading: None,
        };
        let include_guard = source.own_table.as_ref().and_then(|_| include_guard(&source.text));
        let mut state =
            FileState { here, conditions: Vec::new(), section: Section::default(), include_guard };
        let mut statement = Statement::default();
        for (line, token) in tokens(&source.text) {
            state.here.at.line = line;
            self.words += usize::from(!matches!(token, Token::Comment { .. } | Token::Mark(_)));
            match token {
                Token::Comment { text, after_blank_line } if statement.depth == 0 => {
                    self.comment(text, after_blank_line, &mut state);
                }
                Token::Comment { .. } => {}
                Token::Directive(text) => self.directive(&text, &mut state)?,
                Token::Word(word) if statement.depth == 0 => statement.words.push((word, line)),
                Token::Word(word) => {
                    self.nested.entry(word.to_owned()).or_insert_with(|| state.here.clone());
                }
                Token::Mark(mark) => self.mark(mark, &mut statement, &mut state),
            }
            check_limits(
                &source.path,
                self.outline.occurrences.len() + self.nested.len(),
                self.words,
            )?;
        }
        Ok(())
    }

    fn comment(&mut self, text: &str, after_blank_line: bool, state: &mut FileState) {
        let FileState { here, conditions, section, .. } = state;
        let is_type = |name: &str| {
            self.khronos
                .into_iter()
                .chain([&self.outline])
                .any(|outline| outline.is_type_like(name))
        };
        if let Some(banner) = self.vendors.banner(text, here, is_type) {
            section.banner(&banner, conditions.len(), here);
            if let Banner::Extension(name) = banner {
                return self.add_extension(name, here);
            }
            here.heading = None;
        }
        // A remark in the middle of a run, such as a reserved number, does not end the run.
        let heading = words(text);
        if after_blank_line || here.heading.is_none() || heading.starts_with(" cl_") {
            here.heading = Some(heading.into());
        }
    }

    fn add_extension(&mut self, extension: &str, here: &mut Occurrence) {
        *self.outline.extensions.entry(extension.to_owned()).or_default() |= here.beta;
        here.heading = None;
    }

    fn directive(&mut self, text: &str, state: &mut FileState) -> Result<()> {
        let FileState { here, conditions, section, .. } = state;
        let mut words = text.split(|c: char| !c.is_ascii_alphanumeric() && c != '_');
        let keyword = words.next().unwrap_or_default();
        if matches!(keyword, "elif" | "else" | "endif") {
            conditions.pop();
        }
        if keyword == "endif" {
            section.end_of_condition(conditions.len(), here);
        }
        if matches!(keyword, "if" | "ifdef" | "ifndef" | "elif" | "else") {
            let mut condition = conditions.last().copied().unwrap_or_default();
            for found in CONDITION.captures_iter(text).filter(|found| found.get(1).is_none()) {
                match (found.get(2), found.get(3)) {
                    (Some(major), Some(minor)) => {
                        condition.version =
                            condition.version.max(version(major.as_str(), minor.as_str()));
                    }
                    _ => condition.beta = true,
                }
            }
            conditions.push(condition);
        }
        let condition = conditions.last().copied().unwrap_or_default();
        (here.version, here.beta) = (condition.version, condition.beta);

        if let Some(include) = included(text, &["include"]) {
            if !include.name.starts_with("CL/") && !include.is_quoted {
                self.outline.foreign_includes.insert(include.name.to_owned());
            } else {
                self.file(include.name.rsplit('/').next().unwrap_or_default())?;
            }
        } else if let Some(found) = DEFINE.captures(text) {
            self.define(&found[1], !found[2].is_empty(), found[3].trim(), state);
        }
        Ok(())
    }

    fn define(&mut self, name: &str, has_parameters: bool, body: &str, state: &mut FileState) {
        let FileState { here, conditions, section, include_guard } = state;
        let kind = match body {
            _ if has_parameters => Macro::WithParameters,
            "" => Macro::Empty,
            _ if VARYING.is_match(body) => Macro::Varying,
            "1" if name.starts_with("cl_") => {
                section.marker(name, conditions.len(), here);
                self.add_extension(name, here);
                Macro::Extension
            }
            _ if include_guard.as_deref() == Some(name) => Macro::Empty,
            _ => {
                section.item();
                Macro::Value(body.to_owned())
            }
        };
        // Khronos' macro that is empty in one branch is for the compiler, whatever the others say.
        // A vendor's may have a value on one system only, which clang decides.
        let wins = match here.own_table {
            None => matches!(kind, Macro::Empty),
            Some(_) => matches!(kind, Macro::Value(_)) && self.outline.macro_body(name).is_none(),
        };
        if wins || !self.outline.macros.contains_key(name) {
            self.outline.macros.insert(name.to_owned(), kind);
        }
        self.outline.occurrences.entry(name.to_owned()).or_default().push(here.clone());
    }

    fn mark(&mut self, mark: char, statement: &mut Statement<'a>, state: &mut FileState) {
        let mut specifiers = statement.words.iter().take(3).map(|word| word.0);
        let is_inline =
            specifiers.any(|word| matches!(word.trim_matches('_'), "static" | "inline"));
        let last = statement.words.last().map(|word| word.0);
        match (mark, statement.depth) {
            // `extern "C" {` encloses the whole header.
            ('{', 0) if last == Some("extern") => statement.words.clear(),
            ('{', _) => statement.depth += 1,
            ('}', 1) if is_inline => self.end_statement(statement, state),
            ('}', _) => statement.depth = statement.depth.saturating_sub(1),
            ('(', 0) if is_inline => self.outline.static_functions.extend(last.map(str::to_owned)),
            (';', 0) => self.end_statement(statement, state),
            _ => {}
        }
    }

    fn end_statement(&mut self, statement: &mut Statement<'a>, state: &mut FileState) {
        let words = std::mem::take(statement).words;
        state.here.heading = None;
        state.section.item();
        let mut occurrence = state.here.clone();
        if let Some(suffix) = words.iter().find_map(|(word, _)| SUFFIX.captures(word)) {
            match (version(&suffix[1], &suffix[2]), suffix.get(3)) {
                (last, Some(_)) => occurrence.deprecated_after = last,
                (first, None) => occurrence.version = occurrence.version.max(first),
            }
        }
        for (word, line) in words {
            if !self.outline.occurrences.contains_key(word) {
                occurrence.at.line = line;
                self.outline.occurrences.insert(word.to_owned(), vec![occurrence.clone()]);
            }
        }
    }
}

impl Outline {
    /// Whether a declaration, not a macro, has used this name.
    fn is_type_like(&self, name: &str) -> bool {
        self.occurrences.contains_key(name) && !self.macros.contains_key(name)
    }
}

fn version(major: &str, minor: &str) -> Option<Version> {
    Some(Version { major: major.parse().ok()?, minor: minor.parse().ok()?, patch: 0 })
}
