//! The user's files as text: what they include, what they ask of a device, and their comments.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use anyhow::{Context, Result, ensure};
use clang_sys::CXCursor_InclusionDirective;
use regex::bytes::Regex;

use super::libclang::{Cursor, Span, own_headers};
use crate::model::kernels::SourceFile;

/// A larger file is taken for a wrong path, as `cl-safe` takes it.
const LARGEST_FILE: u64 = 64 << 20;

macro_rules! patterns {
    ($($name:ident = $pattern:literal;)*) => {$(
        static $name: LazyLock<Regex> = LazyLock::new(|| Regex::new(concat!("(?-u)", $pattern)).unwrap());
    )*};
}

patterns! {
    INCLUDE = r#"(?m)^(?:\xEF\xBB\xBF)?[ \t]*#[ \t]*include[ \t]*(["<]([^">\r\n]+)[">])"#;
    CONDITION = r"(?m)^(?:\xEF\xBB\xBF)?[ \t]*#[ \t]*(?:el)?if(?:\\\r?\n|[^\n])*";
    EXTENSION = r"\b(?:cl_[a-z]+_|__opencl_c_)\w+";
    COMMENT_OR_LITERAL = r#"(?s)(/\*.*?\*/|//[^\n]*)|"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*'"#;
    CONTINUATION = r"\\[ \t]*\r?\n";
    TRAILING_COMMENT = r"\A(?s)[ \t,;){]*(/\*.*?\*/|//[^\n]*)";
}

/// A file and all that it may include, under any macros.
pub(super) struct Sources {
    pub(super) files: Vec<SourceFile>,
    texts: Vec<Vec<u8>>,
    /// By each path that clang or an `#include` has had for it.
    indices: HashMap<PathBuf, usize>,
}

impl Sources {
    pub(super) fn new(path: &Path) -> Result<Self> {
        let mut sources = Self { files: Vec::new(), texts: Vec::new(), indices: HashMap::new() };
        sources.add(path).map(|_| sources)
    }

    pub(super) fn main_text(&self) -> &[u8] {
        &self.texts[0]
    }

    /// Adds the files that the directives among `items` have included, and those that another
    /// device or other options would have the compiler include.
    pub(super) fn follow_includes(
        &mut self,
        items: &[Cursor<'_>],
        folders: &[PathBuf],
    ) -> Result<()> {
        for directive in items.iter().filter(|it| it.kind() == CXCursor_InclusionDirective) {
            let (Some(span), Some(path)) = (directive.span(), directive.included_file()) else {
                continue;
            };
            let includer = self.add(&span.file)?;
            let included =
                if path.starts_with(own_headers()?) { None } else { Some(self.add(&path)?) };
            let text = self.code(*directive);
            let Some((_, operand)) = text.split_once("include") else { continue };
            // `code` has squeezed the spaces, which may be part of a file's name.
            let operand = match operand.trim() {
                it if it.starts_with('"') => format!("\"{}\"", directive.name()),
                it if it.starts_with('<') => format!("<{}>", directive.name()),
                it => it.to_owned(),
            };
            let earlier = self.files[includer].includes.insert(operand.clone(), included);
            ensure!(
                earlier.is_none_or(|it| it == included),
                "{}: `#include {operand}` stands for two files, and bindings can carry only one; \
                 give each a macro of its own",
                span.file.display()
            );
        }
        // The list grows while it is read.
        let mut next = 0;
        while next < self.files.len() {
            for (operand, path) in self.skipped_includes(next, folders) {
                let included = self.add(&path)?;
                self.files[next].includes.insert(operand, Some(included));
            }
            next += 1;
        }
        Ok(())
    }

    /// The includes of a file that clang has not reached, with the file that each would find.
    fn skipped_includes(&self, index: usize, folders: &[PathBuf]) -> Vec<(String, PathBuf)> {
        let file = &self.files[index];
        let find = |operand: &str, name: &str| {
            let own_folder = file.path.parent().filter(|_| operand.starts_with('"'));
            let folders = own_folder.into_iter().chain(folders.iter().map(PathBuf::as_path));
            folders.map(|folder| folder.join(name)).find(|path| path.is_file())
        };
        INCLUDE
            .captures_iter(&self.texts[index])
            .map(|it| (decode(&it[1]), decode(&it[2])))
            .filter(|(operand, _)| !file.includes.contains_key(operand))
            .filter_map(|(operand, name)| find(&operand, &name).map(|path| (operand, path)))
            .collect()
    }

    /// The extensions and optional features that conditions mention.
    pub(super) fn tested_extensions(&self) -> BTreeSet<String> {
        let conditions = self.texts.iter().flat_map(|text| CONDITION.find_iter(text));
        conditions
            .flat_map(|it| EXTENSION.find_iter(it.as_bytes()))
            .map(|it| decode(it.as_bytes()))
            .collect()
    }

    /// The source of `item` on one line, without comments.
    pub(super) fn code(&self, item: Cursor<'_>) -> String {
        let Some((text, span)) = self.locate(item) else { return String::new() };
        let code =
            COMMENT_OR_LITERAL.replace_all(&text[span.bytes], |it: &regex::bytes::Captures<'_>| {
                if it.get(1).is_some() { b" ".to_vec() } else { it[0].to_vec() }
            });
        let code = CONTINUATION.replace_all(&code, b"");
        decode(&code).split_whitespace().collect::<Vec<_>>().join(" ")
    }

    /// The comment right after `item`, or the one on the lines right above it.
    ///
    /// An item of one line prefers the first, since the second is often the heading of a group.
    /// A longer one prefers the second, since the first then tends to say only what ends there.
    pub(super) fn comment(&self, item: Cursor<'_>) -> String {
        let Some((text, span)) = self.locate(item) else { return String::new() };
        let (before, after) = (&text[..span.bytes.start], &text[span.bytes.end..]);
        let mut before =
            without_last_spaces(before.strip_prefix(b"\xEF\xBB\xBF").unwrap_or(before));
        // A macro's span starts at its name.
        for word in ["define", "#"] {
            before = without_last_spaces(before.strip_suffix(word.as_bytes()).unwrap_or(before));
        }
        let above = before.strip_suffix(b"\n").and_then(comment_that_ends);
        let trailing = TRAILING_COMMENT.captures(after).and_then(|it| it.get(1));
        let trailing = trailing.map(|it| it.as_bytes());
        let is_one_line = !text[span.bytes].contains(&b'\n');
        let comment = if is_one_line { trailing.or(above) } else { above.or(trailing) };
        comment.map(|it| without_marks(&decode(it))).unwrap_or_default()
    }

    fn locate(&self, item: Cursor<'_>) -> Option<(&[u8], Span)> {
        let span = item.span()?;
        let index = self
            .indices
            .get(&span.file)
            .or_else(|| self.indices.get(&resolved(&span.file).ok()?))?;
        let text = &self.texts[*index];
        (span.bytes.end <= text.len()).then_some((text, span))
    }

    /// The index of the file at `given`, which is read if it is new.
    fn add(&mut self, given: &Path) -> Result<usize> {
        let unreadable = || format!("could not read {}", given.display());
        let path = resolved(given).with_context(unreadable)?;
        if !self.indices.contains_key(&path) {
            let file = fs::metadata(&path).with_context(unreadable)?;
            ensure!(file.is_file(), "{} is not a file", given.display());
            ensure!(
                file.len() <= LARGEST_FILE,
                "{} is past the limit of {} MiB",
                given.display(),
                LARGEST_FILE >> 20
            );
            let mut text = fs::read(&path).with_context(unreadable)?;
            ensure!(
                !text.contains(&0),
                "{} has NULs in it; save it as UTF-8, not UTF-16",
                given.display()
            );
            // A carriage return alone ends a line too. No byte may move, since clang gives offsets.
            for at in 0..text.len() {
                if text[at] == b'\r' && text.get(at + 1) != Some(&b'\n') {
                    text[at] = b'\n';
                }
            }
            self.indices.insert(path.clone(), self.files.len());
            self.files.push(SourceFile { path: path.clone(), includes: BTreeMap::new() });
            self.texts.push(text);
        }
        let index = self.indices[&path];
        self.indices.insert(given.to_owned(), index);
        Ok(index)
    }
}

/// `text` without the spaces and tabs at its end, which leaves a line break there.
fn without_last_spaces(text: &[u8]) -> &[u8] {
    &text[..text.iter().rposition(|it| !b" \t".contains(it)).map_or(0, |last| last + 1)]
}

/// `path` in its real folder. A link to a file stays one, since that is what the user's tree has.
pub(crate) fn resolved(path: &Path) -> std::io::Result<PathBuf> {
    let path = std::path::absolute(path)?;
    match (path.parent(), path.file_name()) {
        (Some(folder), Some(name)) => Ok(folder.canonicalize()?.join(name)),
        _ => Ok(path),
    }
}

/// Text that is not UTF-8 is taken for Latin-1.
fn decode(bytes: &[u8]) -> String {
    let encoding =
        if str::from_utf8(bytes).is_ok() { encoding_rs::UTF_8 } else { encoding_rs::WINDOWS_1252 };
    encoding.decode(bytes).0.into_owned()
}

/// The comment that takes up the last lines of `text`.
fn comment_that_ends(text: &[u8]) -> Option<&[u8]> {
    let start_of_line =
        |end: usize| text[..end].iter().rposition(|it| *it == b'\n').map_or(0, |it| it + 1);
    if text[start_of_line(text.len())..].trim_ascii_end().ends_with(b"*/") {
        let start = text.windows(2).rposition(|it| it == b"/*")?;
        return text[start_of_line(start)..start].trim_ascii().is_empty().then_some(&text[start..]);
    }
    let lines =
        text.rsplit(|it| *it == b'\n').take_while(|line| line.trim_ascii().starts_with(b"//"));
    let length = lines.map(|line| line.len() + 1).sum::<usize>().checked_sub(1)?;
    Some(&text[text.len() - length..])
}

/// A comment's words, without its delimiters and the lines that only decorate it.
fn without_marks(comment: &str) -> String {
    let lines = comment.trim().trim_end_matches("*/").lines().map(|line| {
        let line = line.trim().trim_start_matches(['/', '*', '!']).trim_start_matches('<');
        let line = line.trim_end_matches(['*', '/']).trim();
        if line.contains(char::is_alphanumeric) { line } else { "" }
    });
    lines.collect::<Vec<_>>().join("\n").trim().to_owned()
}
