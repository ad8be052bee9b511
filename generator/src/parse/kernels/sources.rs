//! The user's files as text: what they include, what they ask of a device, and their comments.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::fs;
use std::ops::Range;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use cl_scanner::{Include, Kind, directive, file_tests, pieces, without_comments, words};
use clang_sys::CXCursor_InclusionDirective;

use crate::model::kernels::SourceFile;
use crate::parse::libclang::{Cursor, Span, own_headers};

/// A larger file is taken for a wrong path, as `cl-safe` takes it.
const LARGEST_FILE: u64 = 64 << 20;

/// Some files and all that they may include, under any macros.
#[derive(Default)]
pub(super) struct Sources {
    pub(super) files: Vec<SourceFile>,
    /// The includes that have found one of clang's own headers.
    pub(super) from_clang: BTreeSet<String>,
    /// The folders in which a file that is tested for has not been found.
    pub(super) watched_folders: BTreeSet<PathBuf>,
    /// Every word outside comments.
    words: HashSet<String>,
    texts: Vec<FileText>,
    /// By each path that clang or an `#include` has had for it.
    indices: HashMap<PathBuf, usize>,
}

/// The content of one file.
struct FileText {
    bytes: Vec<u8>,
    /// The bytes of each comment, in order.
    comments: Vec<Range<usize>>,
    /// Each directive, without comments.
    directives: Vec<String>,
}

impl Sources {
    pub(super) fn new(roots: &[PathBuf]) -> Result<Self> {
        let mut sources = Self::default();
        for (position, root) in roots.iter().enumerate() {
            ensure!(sources.add(root)? == position, "{} is in one program twice", root.display());
        }
        Ok(sources)
    }

    /// The content of the file at `index`.
    pub(super) fn bytes(&self, index: usize) -> &[u8] {
        &self.texts[index].bytes
    }

    /// Whether any file has this word outside its comments.
    pub(super) fn mentions(&self, word: &str) -> bool {
        self.words.contains(word)
    }

    /// The keyword and the operand of each directive, whether or not a compiler reaches it.
    pub(super) fn directives(&self) -> impl Iterator<Item = (&str, &str)> {
        self.texts.iter().flat_map(|text| &text.directives).filter_map(|line| directive(line))
    }

    /// Adds the files that the directives among `items` have included.
    pub(super) fn add_included(&mut self, items: &[Cursor<'_>]) -> Result<()> {
        for inclusion in items.iter().filter(|item| item.kind() == CXCursor_InclusionDirective) {
            let (Some(span), Some(path)) = (inclusion.span(), inclusion.included_file()) else {
                continue;
            };
            let includer = self.add(&span.file)?;
            let included =
                if path.starts_with(own_headers()?) { None } else { Some(self.add(&path)?) };
            // A name that comes from a macro is listed in quotes, whichever brackets it has.
            let name = match directive(&self.code(*inclusion)) {
                Some((_, operand)) if operand.starts_with('<') => format!("<{}>", inclusion.name()),
                Some(("import", _)) => {
                    bail!("{}: write `#include` for `#import`", span.file.display())
                }
                _ => format!("\"{}\"", inclusion.name()),
            };
            self.from_clang.extend(included.is_none().then(|| name.clone()));
            let earlier = self.files[includer].includes.insert(name.clone(), included);
            ensure!(
                earlier.is_none_or(|earlier| earlier == included),
                "{}: {name} stands for two files, and bindings can carry only one",
                span.file.display()
            );
        }
        Ok(())
    }

    /// Adds the files that another device or other options may have the compiler include or test
    /// for. `values` are those of the macros that the generator is given.
    pub(super) fn add_reachable(&mut self, folders: &[PathBuf], values: &[&str]) -> Result<()> {
        // A new file may define the name that a macro stands for in an earlier one.
        let mut known = 0;
        while known < self.files.len() {
            known = self.files.len();
            let bodies = self.directives().filter(|(keyword, _)| *keyword == "define");
            let bodies = bodies.filter_map(|(_, operand)| Some(operand.split_once([' ', '\t'])?.1));
            let in_macros = bodies.chain(values.iter().copied()).map(str::trim);
            let in_macros = in_macros.filter_map(|body| Some(Include::parse(body)?.spelling));
            let in_macros: Vec<_> = in_macros.map(str::to_owned).collect();
            (0..known).try_for_each(|index| self.add_reachable_from(index, folders, &in_macros))?;
        }
        Ok(())
    }

    fn add_reachable_from(
        &mut self,
        index: usize,
        folders: &[PathBuf],
        in_macros: &[String],
    ) -> Result<()> {
        let path = self.files[index].path.clone();
        for line in self.texts[index].directives.clone() {
            let mut wanted = match directive(&line) {
                Some(("include", operand)) => match Include::parse(operand) {
                    Some(include) => vec![include],
                    None => in_macros.iter().filter_map(|name| Include::parse(name)).collect(),
                },
                _ => Vec::new(),
            };
            let is_test = wanted.is_empty();
            for (bytes, tested) in file_tests(&line) {
                wanted.push(tested.with_context(|| {
                    let (path, test) = (path.display(), &line[bytes]);
                    format!(
                        "{path}: bindings cannot answer `{test}`; write `__has_include(\"NAME\")`"
                    )
                })?);
            }
            for include in wanted {
                if self.files[index].includes.contains_key(include.spelling) {
                    continue;
                }
                let own_folder = path.parent().filter(|_| include.is_quoted);
                let searched = own_folder.into_iter().chain(folders.iter().map(PathBuf::as_path));
                let mut candidates = searched.clone().map(|folder| folder.join(include.name));
                let included = match candidates.find(|path| path.is_file()) {
                    Some(found) => Some(self.add(&found)?),
                    None if is_test => {
                        self.watched_folders.extend(searched.map(Path::to_owned));
                        None
                    }
                    // It may be a header of some driver's own.
                    None if !include.is_quoted => None,
                    None => continue,
                };
                self.files[index].includes.insert(include.spelling.to_owned(), included);
            }
        }
        Ok(())
    }

    /// The source of `item` on one line, without comments.
    pub(super) fn code(&self, item: Cursor<'_>) -> String {
        self.lines_of(item).split_whitespace().collect::<Vec<_>>().join(" ")
    }

    /// The source of `item` without comments.
    pub(super) fn lines_of(&self, item: Cursor<'_>) -> String {
        let Some((text, span)) = self.locate(item) else { return String::new() };
        without_comments(&decode(&text.bytes[span.bytes]))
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
            .or_else(|| self.indices.get(&span.file.canonicalize().ok()?))?;
        let text = &self.texts[*index];
        (span.bytes.end <= text.bytes.len()).then_some((text, span))
    }

    /// The index of the file at `given`, which is read if it is new.
    fn add(&mut self, given: &Path) -> Result<usize> {
        let unreadable = || format!("could not read {}", given.display());
        let path = resolved(given).with_context(unreadable)?;
        // To a compiler, a link and its target are one file, which `#pragma once` reads once.
        let target = path.canonicalize().with_context(unreadable)?;
        if !self.indices.contains_key(&target) {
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
            self.indices.insert(target.clone(), self.files.len());
            self.files.push(SourceFile { path: path.clone(), includes: BTreeMap::new() });
            self.texts.push(FileText::new(text, &mut self.words));
        }
        let index = self.indices[&target];
        self.indices.insert(given.to_owned(), index);
        Ok(index)
    }
}

impl FileText {
    fn new(bytes: Vec<u8>, all_words: &mut HashSet<String>) -> Self {
        let comments = pieces(&bytes).filter(|(kind, _)| *kind == Kind::Comment);
        let comments = comments.map(|(_, bytes)| bytes).collect();
        let code = without_comments(&decode(&bytes));
        all_words.extend(words(&code).map(str::to_owned));
        let directives = code.lines().filter(|line| directive(line).is_some()).map(str::to_owned);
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
pub(super) fn decode(bytes: &[u8]) -> String {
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
