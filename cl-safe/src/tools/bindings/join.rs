//! Joins embedded files into one source, in which a compiler finds each line's own file and number.
//!
//! A file is pasted in place of its `#include`, and every condition is left to the compiler. Three
//! kinds of `#include` cannot be settled that way: one whose name comes from a macro, one of a file
//! that keeps including itself, and one of a file whose guard seems to be defined already. Each
//! becomes a *question*: a line that fails the build if the compiler reaches it, and puts the name
//! in the log. The next source then has that file in its place.
//!
//! `clCompileProgram` takes headers too, but drivers differ in how they look them up. Oclgrind and
//! Rusticl prefer a file in the working folder, and find none through `..` or angle brackets.

use std::collections::BTreeMap;
use std::fmt::Write;

use cl_scanner::{Include, directive, file_tests, spliced};

use super::text::{Text, definition, is_pragma_once};
use super::{File, Source};
use crate::foundation::error::{Error, Result};

/// Includes that add up to more than this, or nest deeper than that, are taken for a mistake.
const LONGEST_SOURCE: usize = 64 << 20;
const DEEPEST_NESTING: usize = 200;

/// The prefix of each question's number in a log.
const MARK: &str = "cl_safe_include_";
const LEVEL: &str = "__INCLUDE_LEVEL__";

/// One `#include` in one copy of its file: the index of a root, and then the line of each
/// `#include` on the way to it.
type Place = Vec<usize>;

/// The name that the compiler has for each question that it reaches.
pub(super) type Answers = BTreeMap<Place, String>;

/// One source for the compiler.
#[derive(Default)]
pub(super) struct Joined {
    pub(super) text: String,
    /// Each with its name, unless that comes from a macro.
    questions: Vec<(Place, Option<String>)>,
    /// The definitions in `text` of each macro that is to be defined once.
    definitions: BTreeMap<String, Vec<String>>,
}

impl Joined {
    /// Joins the `texts` of `source`.
    ///
    /// An `#include` of any other file becomes an `#error`, unless the build `has_folders` to
    /// search. A driver might otherwise find that file in the working folder, and only there.
    #[inline]
    pub(super) fn new(
        source: &Source,
        texts: &[Text],
        has_folders: bool,
        answers: &Answers,
    ) -> Result<Self> {
        let uses_level = texts.iter().flat_map(|text| &text.lines).any(|line| line.contains(LEVEL));
        let mut joiner = Joiner {
            source,
            texts,
            has_folders,
            uses_level,
            answers,
            joined: Self::default(),
            open: Vec::new(),
            place: Vec::new(),
            included: vec![Vec::new()],
        };
        for root in 0..source.roots {
            joiner.place = vec![root];
            joiner.paste(root)?;
        }
        Ok(joiner.joined)
    }

    /// Returns a source that has the same answers, and fails as fast as it can.
    #[inline]
    pub(super) fn for_questions(&self) -> String {
        // These are the two ways for code to change what a later directive means.
        let needs_code = ["pop_macro", "__COUNTER__"].iter().any(|word| self.text.contains(word));
        let text = spliced(&self.text);
        let kept =
            text.split_inclusive('\n').filter(|line| needs_code || directive(line).is_some());
        kept.chain(["#error"]).collect()
    }

    /// Returns the answers in the log of a failed build.
    #[inline]
    pub(super) fn answers_in(&self, log: &str) -> Answers {
        let mut answers = Answers::new();
        for (number, rest) in log.split(MARK).skip(1).filter_map(|rest| rest.split_once('_')) {
            let question = number.parse().ok().and_then(|at: usize| self.questions.get(at));
            let name = match question {
                Some((_, Some(name))) => name.clone(),
                // The file of an earlier question may still change the macro.
                Some((_, None)) if answers.is_empty() => {
                    included_name(rest.lines().next().unwrap_or_default())
                }
                _ => continue,
            };
            answers.extend(question.map(|(place, _)| (place.clone(), name)));
        }
        answers
    }

    /// Returns each macro that is to be defined once but has several definitions. With it come the
    /// macros that show which of those the compiler has reached.
    #[inline]
    pub(super) fn rival_definitions(&self) -> impl Iterator<Item = (&str, Vec<String>)> {
        let rivals = self.definitions.iter().filter(|(_, all)| all.len() > 1);
        rivals.map(|(name, all)| (&**name, (0..all.len()).map(|at| mark_of(name, at)).collect()))
    }
}

#[inline]
fn mark_of(name: &str, definition: usize) -> String {
    format!("CL_SAFE_DEFINITION_{definition}_{name}")
}

/// What an `#include` names, as a [`File`] lists it: a name with its quotes or brackets and
/// nothing after them, or macros with single spaces between their words.
#[inline]
fn included_name(operand: &str) -> String {
    let operand = spliced(operand);
    match Include::parse(&operand) {
        Some(include) => include.spelling.to_owned(),
        None => operand.split_whitespace().collect::<Vec<_>>().join(" "),
    }
}

#[inline]
fn index_of(name: &str, file: &File) -> Option<usize> {
    file.includes.iter().find(|include| include.0 == name).map(|include| include.1)
}

struct Joiner<'a> {
    source: &'a Source,
    texts: &'a [Text],
    has_folders: bool,
    uses_level: bool,
    answers: &'a Answers,
    joined: Joined,
    /// The files that are being pasted, and the place that has been reached in them.
    open: Vec<usize>,
    place: Place,
    /// For each open conditional, the files that its present branch has included.
    included: Vec<Vec<usize>>,
}

impl Joiner<'_> {
    #[inline]
    fn add(&mut self, line: &str) {
        self.joined.text.extend([line, "\n"]);
    }

    #[inline]
    fn paste(&mut self, index: usize) -> Result<()> {
        let (Some(file), Some(text)) = (self.source.files.get(index), self.texts.get(index)) else {
            return Ok(());
        };
        if self.joined.text.len() > LONGEST_SOURCE || self.open.len() > DEEPEST_NESTING {
            return Err(Error::invalid_input(format!(
                "at {}, includes are past the limit of {} MiB or of {DEEPEST_NESTING} levels",
                file.name,
                LONGEST_SOURCE >> 20
            )));
        }
        self.included.last_mut().into_iter().for_each(|branch| branch.push(index));
        self.open.push(index);
        if text.has_pragma_once {
            self.add(&format!("#ifndef CL_SAFE_ONCE_{index}"));
        }
        self.paste_lines(index, file, text)?;
        if text.has_pragma_once {
            self.add("#endif");
        }
        self.open.pop();
        Ok(())
    }

    #[inline]
    fn paste_lines(&mut self, index: usize, file: &File, text: &Text) -> Result<()> {
        let (mut number, mut has_moved, levels) = (1, false, self.included.len());
        // A guard is no condition: whatever it includes has been included by the time that it ends.
        let mut is_before_guard = text.guard.is_some();
        self.resume(file, number);
        for line in &text.lines {
            number += line.matches('\n').count();
            let (keyword, operand) = directive(line).unwrap_or_default();
            let moves_lines = if matches!(keyword, "include" | "include_next" | "import") {
                self.place.push(number);
                self.include(file, keyword, operand)?;
                self.place.pop();
                true
            } else if is_pragma_once(line) {
                self.add(&format!("#define CL_SAFE_ONCE_{index}"));
                true
            } else {
                self.copy(file, line);
                self.mark_definition(line)
            };
            let ends_branch = keyword.starts_with("el") || keyword == "endif";
            if ends_branch && self.included.len() > levels {
                self.included.pop();
            }
            if keyword.starts_with("el")
                || keyword.starts_with("if") && !std::mem::take(&mut is_before_guard)
            {
                self.included.push(Vec::new());
            }
            has_moved |= moves_lines;
            // A compiler ignores a `#line` in a branch that it skips.
            if moves_lines || has_moved && ends_branch {
                self.resume(file, number);
            }
        }
        Ok(())
    }

    /// Tells the compiler that the next line has this `number` in `file`.
    #[inline]
    fn resume(&mut self, file: &File, number: usize) {
        if self.uses_level {
            self.add("#pragma clang diagnostic ignored \"-Wbuiltin-macro-redefined\"");
            self.add(&format!("#undef {LEVEL}\n#define {LEVEL} {}", self.open.len() - 1));
        }
        let name =
            file.name.replace(char::is_control, " ").replace('\\', "\\\\").replace('"', "\\\"");
        self.add(&format!("#line {number} \"{name}\""));
    }

    /// Adds `line`, with the answer in place of each `__has_include`.
    #[inline]
    fn copy(&mut self, file: &File, line: &str) {
        let (text, mut copied) = (&mut self.joined.text, 0);
        for (bytes, include) in directive(line).map(|_| file_tests(line)).unwrap_or_default() {
            let answer = match include.and_then(|include| index_of(include.spelling, file)) {
                Some(index) if index != File::OF_DRIVER => "1",
                _ if self.has_folders => continue,
                Some(_) if include.is_some_and(|include| include.is_quoted) => "0",
                Some(_) => continue,
                // To call a macro that does not exist is an error, and the log shows its name.
                None => "the_bindings_do_not_know_this_file_so_generate_them_again()",
            };
            text.extend([line.get(copied..bytes.start).unwrap_or_default(), answer]);
            copied = bytes.end;
        }
        *text += &line[copied..];
    }

    /// If `line` defines a macro that is to be defined once, adds a line that shows that the
    /// compiler has reached it. Returns whether it has.
    #[inline]
    fn mark_definition(&mut self, line: &str) -> bool {
        let watched =
            definition(line).filter(|(name, _)| self.source.defined_once.contains(&&**name));
        let Some((name, body)) = watched else { return false };
        let known = self.joined.definitions.entry(name.clone()).or_default();
        let at = known.iter().position(|other| *other == body).unwrap_or(known.len());
        known.extend((at == known.len()).then_some(body));
        self.add(&format!("#define {}", mark_of(&name, at)));
        true
    }

    #[inline]
    fn include(&mut self, file: &File, keyword: &str, operand: &str) -> Result<()> {
        let answer = self.answers.get(&self.place);
        let name = answer.cloned().unwrap_or_else(|| included_name(operand));
        // The generator cannot tell which brackets a macro has put around a name.
        let in_quotes = || Some(format!("\"{}\"", Include::parse(answer?)?.name));
        match index_of(&name, file).or_else(|| index_of(&in_quotes()?, file)) {
            _ if keyword == "import" => self.add("#error the bindings cannot follow an import"),
            Some(File::OF_DRIVER) => self.add(&format!("#include {name}")),
            Some(index) if answer.is_some() => self.paste(index)?,
            Some(index) => self.paste_or_ask(index, name)?,
            None if answer.is_none() && Include::parse(&name).is_none() => {
                let number = self.joined.questions.len();
                self.joined.questions.push((self.place.clone(), None));
                self.add("#define CL_SAFE_QUOTED(name) #name");
                self.add("#define CL_SAFE_EXPANDED(name) CL_SAFE_QUOTED(name)");
                // A log may repeat this line, in which the mark is therefore in two parts.
                let message = format!("\"{MARK}\" \"{number}_\" CL_SAFE_EXPANDED({operand})");
                self.add(&format!("#pragma GCC error {message}"));
            }
            None if self.has_folders => self.add(&format!("#include {name}")),
            None => {
                self.add(&format!("#error the bindings do not carry {name}; generate them again"))
            }
        }
        Ok(())
    }

    /// Pastes a file, unless the compiler is not likely to read it here.
    #[inline]
    fn paste_or_ask(&mut self, index: usize, name: String) -> Result<()> {
        let Some(text) = self.texts.get(index) else { return Ok(()) };
        let once = text.has_pragma_once.then(|| format!("CL_SAFE_ONCE_{index}"));
        let is_repeated = self.included.iter().any(|branch| branch.contains(&index));
        let condition = match once.or(text.guard.clone()) {
            Some(guard) if is_repeated => format!("!defined({guard})"),
            _ if self.open.iter().filter(|open| **open == index).count() > 1 => "1".to_owned(),
            _ => return self.paste(index),
        };
        let number = self.joined.questions.len();
        self.joined.questions.push((self.place.clone(), Some(name)));
        _ = writeln!(self.joined.text, "#if {condition}\n#error {MARK}{number}_\n#endif");
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_guarded_header_is_pasted_again_only_where_the_first_copy_may_be_skipped() {
        let header =
            File::new("h", b"#ifndef H\n#define H\n#include \"h\"\nbody\n#endif", &[("\"h\"", 1)]);
        let copies = |main| {
            let files = vec![File::new("m", main, &[("\"h\"", 1)]), header].leak();
            let texts: Vec<_> = files.iter().map(|file| Text::new(file.bytes, &[])).collect();
            let joined = Joined::new(&Source::new(files), &texts, false, &Answers::new());
            joined.unwrap().text.matches("body").count()
        };
        assert_eq!(copies(b"#include \"h\"\n#if A\n#include \"h\"\n#endif\n#include \"h\""), 1);
        assert_eq!(
            copies(b"#if A\n#include \"h\"\n#else\n#include \"h\"\n#endif\n#include \"h\""),
            3
        );
    }
}
