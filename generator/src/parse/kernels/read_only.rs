//! Finds the pointers that a kernel only reads, although they are not declared `const`.
//!
//! The proof is that the source still compiles with a `const` for such a pointer, and for each
//! pointer that it is copied to. Every build repeats that proof, since the source may have changed.

use std::collections::{BTreeSet, HashMap, HashSet};

use anyhow::Result;
use cl_scanner::{directive, functions, with_const, words};
use clang_sys::CXCursor_FunctionDecl;

use super::compiler::{Compilation, Setup};
use super::sources::{Sources, decode};
use super::uses::{Uses, uses_in, writable_in};
use crate::model::kernels::{Kernel, Passing, Pointer};
use crate::parse::libclang::{Cursor, Span};

/// Copies that go on for longer than this are not followed, before the stack overflows.
const LONGEST_CHAIN: usize = 100;

struct Search<'a> {
    sources: &'a Sources,
    /// The functions that the text defines once, whatever a compiler skips.
    functions: HashMap<String, Cursor<'a>>,
    uses: HashMap<String, Uses>,
    /// What clang has not confirmed.
    refuted: HashSet<Pointer>,
}

/// Has each of the `kernels` take with `&` the buffers that it only reads.
pub(super) fn mark(
    kernels: &mut [Kernel],
    items: &[Cursor<'_>],
    compilation: &Compilation<'_>,
    sources: &Sources,
) -> Result<()> {
    let texts: Vec<_> = (0..sources.files.len()).map(|at| decode(sources.bytes(at))).collect();
    let mut counts = HashMap::<_, usize>::new();
    for function in texts.iter().flat_map(|text| functions(text)).filter(|one| one.is_definition())
    {
        function.names().for_each(|name| *counts.entry(name).or_default() += 1);
    }
    let mut functions = definitions_among(items);
    functions.retain(|name, _| counts.get(name.as_str()) == Some(&1));
    let mut search = Search { sources, functions, uses: HashMap::new(), refuted: HashSet::new() };
    loop {
        let mut claimed = BTreeSet::new();
        for kernel in kernels.iter_mut() {
            for argument in &mut kernel.arguments {
                let pointer = (kernel.name.clone(), argument.name.clone());
                let is_open = argument.passing == (Passing::Buffer { writes: true })
                    && !argument.in_c.contains("(*)")
                    && search.uses_in(&kernel.name).contains_key(&argument.name);
                argument.read_only.clear();
                if is_open && !search.follow(&pointer, &mut Vec::new(), &mut argument.read_only) {
                    argument.read_only.clear();
                }
                claimed.extend(argument.read_only.iter().cloned());
            }
        }
        let refuted = refute(&claimed, &texts, compilation, sources)?;
        if refuted.is_empty() {
            break;
        }
        search.refuted.extend(refuted);
    }
    let arguments = kernels.iter_mut().flat_map(|kernel| &mut kernel.arguments);
    for argument in arguments.filter(|argument| !argument.read_only.is_empty()) {
        argument.passing = Passing::Buffer { writes: false };
    }
    Ok(())
}

fn definitions_among<'a>(items: &[Cursor<'a>]) -> HashMap<String, Cursor<'a>> {
    let functions = items.iter().filter(|item| item.kind() == CXCursor_FunctionDecl);
    functions.filter(|item| item.is_definition()).map(|item| (item.name(), *item)).collect()
}

/// Compiles the source with the `claimed` pointers as `const`, and returns some that cannot be.
fn refute(
    claimed: &BTreeSet<Pointer>,
    texts: &[String],
    compilation: &Compilation<'_>,
    sources: &Sources,
) -> Result<Vec<Pointer>> {
    if claimed.is_empty() {
        return Ok(Vec::new());
    }
    let pointers: Vec<_> = claimed.iter().map(|(function, name)| (&**function, &**name)).collect();
    let texts: Vec<_> = texts.iter().map(|text| with_const(text, &pointers)).collect();
    let mut files: Vec<_> = sources
        .files
        .iter()
        .zip(&texts)
        .map(|(file, text)| (&*file.path, text.as_bytes()))
        .collect();
    let (_, main_text) = files.remove(compilation.paths.len() - 1);
    let unit = compilation.parse(main_text, &files, &Setup::default())?;
    let (functions, errors) = (definitions_among(&unit.items()), unit.errors());

    // A pointer gets no `const` if a macro or a typedef hides its declaration.
    let mut writable = HashMap::new();
    let missed = claimed.iter().filter(|(function, name)| {
        let find = || functions.get(function).map(|function| writable_in(*function));
        writable.entry(function).or_insert_with(find).iter().any(|names| names.contains(name))
    });
    let missed: Vec<_> = missed.cloned().collect();
    if !missed.is_empty() || errors.is_empty() {
        return Ok(missed);
    }
    let has_error = |Span { file, bytes }: Span| {
        let mut places = errors.iter().filter_map(|error| error.span.as_ref());
        places.any(|place| place.file == file && bytes.contains(&place.bytes.start))
    };
    let blamed = claimed.iter().filter(|(function, _)| {
        functions.get(function).and_then(|function| function.span()).is_none_or(has_error)
    });
    let blamed: Vec<_> = blamed.cloned().collect();
    Ok(if blamed.is_empty() { claimed.iter().cloned().collect() } else { blamed })
}

impl Search<'_> {
    fn uses_in(&mut self, name: &str) -> &Uses {
        self.uses.entry(name.to_owned()).or_insert_with(|| {
            let Some(function) = self.functions.get(name) else { return Uses::new() };
            let mut uses = uses_in(*function);
            // Another device or another option may take a branch that writes.
            let (code, mut depth) = (self.sources.lines_of(*function), 0);
            for line in code.lines() {
                let keyword = directive(line).unwrap_or_default().0;
                depth += i32::from(keyword.starts_with("if")) - i32::from(keyword == "endif");
                uses.extend(words(line).filter(|_| depth != 0).map(|word| (word.to_owned(), None)));
            }
            uses
        })
    }

    /// Whether nothing is written through `pointer`. If so, `found` ends with that pointer, after
    /// those that it is copied to. `chain` has the copies that have led here.
    fn follow(
        &mut self,
        pointer: &Pointer,
        chain: &mut Vec<Pointer>,
        found: &mut Vec<Pointer>,
    ) -> bool {
        if chain.contains(pointer) || found.contains(pointer) {
            return true;
        }
        let is_visible = self.functions.contains_key(&pointer.0) && !pointer.1.is_empty();
        if !is_visible || self.refuted.contains(pointer) || chain.len() == LONGEST_CHAIN {
            return false;
        }
        let copies = self.uses_in(&pointer.0).get(&pointer.1).cloned();
        let Some(copies) = copies.unwrap_or(Some(BTreeSet::new())) else { return false };
        chain.push(pointer.clone());
        let only_reads = copies.iter().all(|copy| self.follow(copy, chain, found));
        found.extend(chain.pop());
        only_reads
    }
}
