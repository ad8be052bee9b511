//! The user's files as text: what they include, what they ask of a device, and their comments.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::fs;
use std::ops::Range;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use cl_scanner::{Include, Kind, directive, pieces, without_comments};
use clang_sys::CXCursor_InclusionDirective;

use super::libclang::{Cursor, Span, own_headers};
use crate::model::kernels::SourceFile;
use crate::parse::lexer::pattern;

/// A larger file is taken for a wrong path, as `cl-safe` takes it.
const LARGEST_FILE: u64 = 64 << 20;

/// A file and all that it may include, under any macros.
pub(super) struct Sources {
    pub(super) files: Vec<SourceFile>,
    texts: Vec<FileText>,
    /// By each path that clang or an `#include` has had for it.
    indices: HashMap<PathBuf, usize>,
}

/// The content of one file.
struct FileText {
    bytes: Vec<u8>,
    /// The bytes of each comment, in order.
    comments: Vec<Range<usize>>,
    /// Each directive's keyword and operand.
    directives: Vec<(String, String)>,
}

impl Sources {
    pub(super) fn new(path: &Path) -> Result<Self> {
        let mut sources = Self { files: Vec::new(), texts: Vec::new(), indices: HashMap::new() };
        sources.add(path).map(|_| sources)
    }

    pub(super) fn main_text(&self) -> &[u8] {
        &self.texts[0].bytes
    }

    /// Adds the files that the directives among `items` have included, and those that another
    /// device or other options would have the compiler include.
    pub(super) fn follow_includes(
        &mut self,
        items: &[Cursor<'_>],
        folders: &[PathBuf],
    ) -> Result<()> {
        for inclusion in items.iter().filter(|item| item.kind() == CXCursor_InclusionDirective) {
            let (Some(span), Some(path)) = (inclusion.span(), inclusion.included_file()) else {
                continue;
            };
            let includer = self.add(&span.file)?;
            let included =
                if path.starts_with(own_headers()?) { None } else { Some(self.add(&path)?) };
            let text = self.code(*inclusion);
            let Some((_, operand)) = text.split_once("include") else { continue };
            // `code` has squeezed the spaces, which may be part of a file's name.
            let operand = match operand.trim() {
                quoted if quoted.starts_with('"') => format!("\"{}\"", inclusion.name()),
                bracketed if bracketed.starts_with('<') => format!("<{}>", inclusion.name()),
                macros => macros.to_owned(),
            };
            let earlier = self.files[includer].includes.insert(operand.clone(), included);
            ensure!(
                earlier.is_none_or(|earlier| earlier == included),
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
        let find = |include: Include<'_>| {
            let own_folder = file.path.parent().filter(|_| include.is_quoted);
            let folders = own_folder.into_iter().chain(folders.iter().map(PathBuf::as_path));
            let path = folders.map(|folder| folder.join(include.name)).find(|path| path.is_file());
            Some((include.spelling.to_owned(), path?))
        };
        let directives = self.texts[index].directives.iter();
        directives
            .filter(|(keyword, _)| keyword == "include")
            .filter_map(|(_, operand)| Include::parse(operand))
            .filter(|include| !file.includes.contains_key(include.spelling))
            .filter_map(find)
            .collect()
    }

    /// The extensions and optional features that conditions mention.
    pub(super) fn tested_extensions(&self) -> BTreeSet<String> {
        pattern!(EXTENSION = r"(?-u)\b(?:cl_[a-z]+_|__opencl_c_)\w+");
        let directives = self.texts.iter().flat_map(|text| &text.directives);
        directives
            .filter(|(keyword, _)| keyword.starts_with("if") || keyword.starts_with("elif"))
            .flat_map(|(_, condition)| EXTENSION.find_iter(condition))
            .map(|name| name.as_str().to_owned())
            .collect()
    }

    /// The source of `item` on one line, without comments.
    pub(super) fn code(&self, item: Cursor<'_>) -> String {
        let Some((text, span)) = self.locate(item) else { return String::new() };
        let code = without_comments(&decode(&text.bytes[span.bytes]));
        code.split_whitespace().collect::<Vec<_>>().join(" ")
    }

    /// The comment right after `item`, or the one on the lines right above it.
    ///
    /// An item of one line prefers the first, since the second is often the heading of a group.
    /// A longer one prefers the second, since the first then tends to say only what ends there.
    pub(super) fn comment(&self, item: Cursor<'_>) -> String {
        let Some((text, span)) = self.locate(item) else { return String::new() };
        let above = text.comment_above(span.bytes.start);
        let trailing = text.comment_after(span.bytes.end);
        let is_one_line = !text.bytes[span.bytes].contains(&b'\n');
        let comment = if is_one_line { trailing.or(above) } else { above.or(trailing) };
        comment.map(|bytes| without_marks(&decode(&text.bytes[bytes]))).unwrap_or_default()
    }

    fn locate(&self, item: Cursor<'_>) -> Option<(&FileText, Span)> {
        let span = item.span()?;
        let index = self
            .indices
            .get(&span.file)
            .or_else(|| self.indices.get(&resolved(&span.file).ok()?))?;
        let text = &self.texts[*index];
        (span.bytes.end <= text.bytes.len()).then_some((text, span))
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
            self.texts.push(FileText::new(text));
        }
        let index = self.indices[&path];
        self.indices.insert(given.to_owned(), index);
        Ok(index)
    }
}

impl FileText {
    fn new(bytes: Vec<u8>) -> Self {
        let comments = pieces(&bytes).filter(|(kind, _)| *kind == Kind::Comment);
        let comments = comments.map(|(_, bytes)| bytes).collect();
        let code = without_comments(&decode(&bytes));
        let directives = code.lines().filter_map(directive);
        let directives = directives.map(|(keyword, operand)| (keyword.into(), operand.into()));
        Self { comments, directives: directives.collect(), bytes }
    }

    /// The comment that follows `end`, with only spaces and closing punctuation between them.
    fn comment_after(&self, end: usize) -> Option<Range<usize>> {
        let start = end + self.bytes[end..].iter().position(|byte| !b" \t,;){".contains(byte))?;
        let index = self.comments.binary_search_by_key(&start, |comment| comment.start).ok()?;
        Some(self.comments[index].clone())
    }

    /// The block comment, or the run of line comments, that fills the lines right above `start`.
    fn comment_above(&self, start: usize) -> Option<Range<usize>> {
        // A macro's span starts at its name.
        let mut before = without_last_spaces(&self.bytes[..start]);
        for word in ["define", "#"] {
            before = without_last_spaces(before.strip_suffix(word.as_bytes()).unwrap_or(before));
        }
        let earlier = self.comments.partition_point(|comment| comment.end <= before.len());
        let mut found: Option<Range<usize>> = None;
        for comment in self.comments[..earlier].iter().rev() {
            let Some(gap) = before[comment.end..].strip_suffix(b"\n") else { break };
            before = without_last_spaces(&self.bytes[..comment.start]);
            let starts_line = matches!(before, [] | [.., b'\n'] | b"\xEF\xBB\xBF");
            let ends_line = gap.iter().all(|byte| b" \t\r".contains(byte));
            let is_block = self.bytes[comment.start..].starts_with(b"/*");
            if !starts_line || !ends_line || is_block && found.is_some() {
                break;
            }
            found = Some(comment.start..found.map_or(comment.end, |later| later.end));
            if is_block {
                break;
            }
        }
        found
    }
}

/// `text` without the spaces and tabs at its end, which leaves a line break there.
fn without_last_spaces(text: &[u8]) -> &[u8] {
    &text[..text.iter().rposition(|byte| !b" \t".contains(byte)).map_or(0, |last| last + 1)]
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

/// A comment's words, without its delimiters and the lines that only decorate it.
fn without_marks(comment: &str) -> String {
    let lines = comment.trim().trim_end_matches("*/").lines().map(|line| {
        let line = line.trim().trim_start_matches(['/', '*', '!']).trim_start_matches('<');
        let line = line.trim_end_matches(['*', '/']).trim();
        if line.contains(char::is_alphanumeric) { line } else { "" }
    });
    lines.collect::<Vec<_>>().join("\n").trim().to_owned()
}
