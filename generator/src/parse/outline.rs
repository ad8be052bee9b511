//! What only the text says: each name's line, extension, version and heading.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::rc::Rc;
use std::sync::LazyLock;

use regex::Regex;

use super::Source;
use super::lexer::{Token, tokens};
use crate::config::{Location, words};
use crate::model::{Need, Version};

/// Where a name is declared.
#[derive(Clone, Debug)]
pub(crate) struct Site {
    pub(crate) at: Location,
    pub(crate) extension: Option<Rc<str>>,
    pub(crate) version: Option<Version>,
    pub(crate) deprecated_after: Option<Version>,
    pub(crate) beta: bool,
    /// The [`words`] of the comment above the run of macros that this one is in.
    pub(crate) heading: Option<Rc<str>>,
}

impl Site {
    pub(crate) fn need(&self) -> Need {
        match &self.extension {
            Some(extension) => Need::Extension(extension.to_string()),
            None => Need::Version(self.version.unwrap_or(Version::FIRST)),
        }
    }
}

#[derive(Debug)]
enum Macro {
    /// Defined as nothing: a guard or a switch.
    Empty,
    WithParameters,
    /// Its value depends on where or when it is used.
    Unsteady,
    /// `#define cl_khr_icd 1`.
    Extension,
    Value(String),
}

#[derive(Debug, Default)]
pub(crate) struct Outline {
    sites: HashMap<String, Vec<Site>>,
    macros: BTreeMap<String, Macro>,
    static_functions: BTreeSet<String>,
    /// Each extension, and whether the beta guard is around it.
    pub(crate) extensions: BTreeMap<String, bool>,
    /// What is included from other SDKs.
    pub(super) foreign_includes: BTreeSet<String>,
}

macro_rules! pattern {
    ($name:ident = $text:literal) => {
        static $name: LazyLock<Regex> = LazyLock::new(|| Regex::new($text).unwrap());
    };
}

pattern!(DEFINE = r"(?s-u:^define\s+([A-Za-z_]\w*)(\(?))((?s:.)*)");
pattern!(UNSTEADY = r"__(FILE|LINE|DATE|TIME|TIMESTAMP|COUNTER)__");
pattern!(INCLUDE = r#"^include\s*[<"]([^>"]+)"#);
pattern!(
    GUARD =
        r"(?-u)(!\s*)?(?:^ifdef|defined)[\s(]*CL_(?:VERSION_(\d+)_(\d+)|ENABLE_BETA_EXTENSIONS)"
);
pattern!(SUFFIX = r"(?-u)^CL_(?:API|EXT)_SUFFIX__VERSION_(\d+)_(\d+)(_DEPRECATED)?$");
pattern!(MARKER = r"(?m-u)^[ \t]*#[ \t]*define[ \t]+(cl_([A-Za-z]+)_\w+)[ \t]+1\b");
pattern!(
    BANNER =
        r"(?-u)^[\s/*]*(?:Extension:\s*)?(cl_([A-Za-z]+)_\w+)[ \t]*(?:extension\b|\(\w+\)|[\n*]|$)"
);

impl Outline {
    pub(crate) fn scan(sources: &[Source]) -> Self {
        // Old headers open some sections with a comment alone. A vendor's prefix tells those
        // from comments that name a type.
        let markers = sources.iter().flat_map(|source| MARKER.captures_iter(&source.text));
        let mut vendors: HashSet<_> = markers.map(|marker| marker[2].to_owned()).collect();
        vendors
            .extend(["khr", "ext", "amd", "arm", "img", "intel", "nv", "qcom"].map(String::from));

        let mut scanner = Scanner {
            unread: sources.iter().map(|source| (source.name.as_str(), source)).collect(),
            vendors,
            nested: HashMap::new(),
            outline: Self::default(),
        };
        scanner.file("cl.h");
        sources.iter().for_each(|source| scanner.file(&source.name));
        for (name, site) in scanner.nested {
            scanner.outline.sites.entry(name).or_insert_with(|| vec![site]);
        }
        scanner.outline
    }

    /// Where `name` is declared: a macro can be in several places, a foreign type in none.
    pub(crate) fn sites(&self, name: &str) -> &[Site] {
        self.sites.get(name).map_or(&[], Vec::as_slice)
    }

    pub(crate) fn headings(&self) -> BTreeSet<&str> {
        self.sites.values().flatten().filter_map(|site| site.heading.as_deref()).collect()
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
            Macro::Unsteady => {
                Some((name.clone(), "a macro whose value depends on where it is used"))
            }
            Macro::Extension | Macro::Value(_) => None,
        });
        let inline = "an inline function, which no library exports";
        macros.chain(self.static_functions.iter().map(move |name| (name.clone(), inline)))
    }
}

struct Scanner<'a> {
    unread: HashMap<&'a str, &'a Source>,
    vendors: HashSet<String>,
    /// Names first seen between braces, as an enum's values are.
    nested: HashMap<String, Site>,
    outline: Outline,
}

/// What one `#if` demands.
#[derive(Clone, Copy, Default)]
struct Guard {
    version: Option<Version>,
    beta: bool,
}

/// The declaration that is being read, up to its `;`.
#[derive(Default)]
struct Statement<'a> {
    words: Vec<(&'a str, usize)>,
    depth: usize,
}

impl<'a> Scanner<'a> {
    /// Follows includes as the preprocessor does, so that a name's first use is its declaration.
    fn file(&mut self, name: &str) {
        let Some(source) = self.unread.remove(name) else { return };
        let first_marker = MARKER.captures(&source.text).filter(|_| name != "cl.h");
        let mut here = Site {
            at: Location { file: source.path.as_str().into(), line: 0 },
            // Old headers declare an extension's first items before they name it.
            extension: first_marker
                .map(|marker| marker[1].into())
                .or(source.extension.as_deref().map(Rc::from)),
            version: None,
            deprecated_after: None,
            beta: false,
            heading: None,
        };
        let mut guards = Vec::new();
        let mut statement = Statement::default();
        for (line, token) in tokens(&source.text) {
            here.at.line = line;
            match token {
                Token::Comment { text, after_blank_line } if statement.depth == 0 => {
                    self.comment(text, after_blank_line, &mut here);
                }
                Token::Comment { .. } => {}
                Token::Directive(text) => self.directive(&text, &mut guards, &mut here),
                Token::Word(word) if statement.depth == 0 => statement.words.push((word, line)),
                Token::Word(word) => _ = self.nested.entry(word.to_owned()).or_insert(here.clone()),
                Token::Mark(mark) => self.mark(mark, &mut statement, &mut here),
            }
        }
    }

    fn comment(&mut self, text: &str, after_blank_line: bool, here: &mut Site) {
        let is_extension = |banner: &regex::Captures| {
            self.vendors.contains(&banner[2]) && !self.outline.is_type_like(&banner[1])
        };
        if let Some(banner) = BANNER.captures(text).filter(is_extension) {
            self.open_section(&banner[1], here);
            return;
        }
        // A remark in the middle of a run, such as a reserved number, does not end the run.
        let heading = words(text);
        if after_blank_line || here.heading.is_none() || heading.starts_with(" cl_") {
            here.heading = Some(heading.into());
        }
    }

    fn open_section(&mut self, extension: &str, here: &mut Site) {
        *self.outline.extensions.entry(extension.to_owned()).or_default() |= here.beta;
        (here.extension, here.heading) = (Some(extension.into()), None);
    }

    fn directive(&mut self, text: &str, guards: &mut Vec<Guard>, here: &mut Site) {
        let keyword = text.split(|c: char| !c.is_ascii_alphabetic()).next().unwrap_or_default();
        if matches!(keyword, "elif" | "else" | "endif") {
            guards.pop();
        }
        if matches!(keyword, "if" | "ifdef" | "ifndef" | "elif" | "else") {
            let mut guard = guards.last().copied().unwrap_or_default();
            for found in GUARD.captures_iter(text).filter(|found| found.get(1).is_none()) {
                match (found.get(2), found.get(3)) {
                    (Some(major), Some(minor)) => {
                        guard.version = guard.version.max(version(major.as_str(), minor.as_str()));
                    }
                    _ => guard.beta = true,
                }
            }
            guards.push(guard);
        }
        let guard = guards.last().copied().unwrap_or_default();
        (here.version, here.beta) = (guard.version, guard.beta);

        if let Some(found) = INCLUDE.captures(text) {
            let name = found[1].rsplit('/').next().unwrap_or_default();
            if !found[1].starts_with("CL/") && text.contains('<') {
                self.outline.foreign_includes.insert(found[1].to_owned());
            } else {
                self.file(name);
            }
        } else if let Some(found) = DEFINE.captures(text) {
            self.define(&found[1], !found[2].is_empty(), found[3].trim(), here);
        }
    }

    fn define(&mut self, name: &str, has_parameters: bool, body: &str, here: &mut Site) {
        let kind = match body {
            _ if has_parameters => Macro::WithParameters,
            "" => Macro::Empty,
            _ if UNSTEADY.is_match(body) => Macro::Unsteady,
            "1" if name.starts_with("cl_") => {
                self.open_section(name, here);
                Macro::Extension
            }
            _ => Macro::Value(body.to_owned()),
        };
        // A macro that is empty in one branch is for the compiler, whatever the others say.
        if matches!(kind, Macro::Empty) || !self.outline.macros.contains_key(name) {
            self.outline.macros.insert(name.to_owned(), kind);
        }
        self.outline.sites.entry(name.to_owned()).or_default().push(here.clone());
    }

    fn mark(&mut self, mark: char, statement: &mut Statement<'a>, here: &mut Site) {
        let first = statement.words.first().map(|word| word.0);
        let last = statement.words.last().map(|word| word.0);
        match (mark, statement.depth) {
            // `extern "C" {` encloses the whole header.
            ('{', 0) if last == Some("extern") => statement.words.clear(),
            ('{', _) => statement.depth += 1,
            ('}', 1) if first == Some("static") => self.end_statement(statement, here),
            ('}', _) => statement.depth = statement.depth.saturating_sub(1),
            ('(', 0) if first == Some("static") => {
                self.outline.static_functions.extend(last.map(str::to_owned));
            }
            (';', 0) => self.end_statement(statement, here),
            _ => {}
        }
    }

    fn end_statement(&mut self, statement: &mut Statement<'a>, here: &mut Site) {
        let words = std::mem::take(statement).words;
        here.heading = None;
        let mut site = here.clone();
        if let Some(suffix) = words.iter().find_map(|(word, _)| SUFFIX.captures(word)) {
            match (version(&suffix[1], &suffix[2]), suffix.get(3)) {
                (last, Some(_)) => site.deprecated_after = last,
                (first, None) => site.version = site.version.max(first),
            }
        }
        for (word, line) in words {
            if !self.outline.sites.contains_key(word) {
                site.at.line = line;
                self.outline.sites.insert(word.to_owned(), vec![site.clone()]);
            }
        }
    }
}

impl Outline {
    /// Whether a declaration, not a macro, has used this name.
    fn is_type_like(&self, name: &str) -> bool {
        self.sites.contains_key(name) && !self.macros.contains_key(name)
    }
}

fn version(major: &str, minor: &str) -> Option<Version> {
    Some(Version { major: major.parse().ok()?, minor: minor.parse().ok()?, patch: 0 })
}
