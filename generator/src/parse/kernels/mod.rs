//! Reads a user's OpenCL C file with clang, as a 64-bit device with every extension would.

#![allow(non_upper_case_globals, reason = "libclang's constants are matched by their own names")]

pub(super) mod libclang;
mod probes;
mod signatures;
mod sources;
mod types;

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};

use anyhow::{Result, bail};
use clang_sys::*;

use crate::model::kernels::{Alias, Constant, Kernel, Program, RecordId, Records, Type};
use libclang::{Cursor, Number, Unit};
use probes::{Answers, Probes, literal};
use signatures::{kernels_among, packet_of, parameters, required_size};
use sources::Sources;
pub(crate) use sources::resolved;
use types::{Types, number_or_vector};

const MOST_ERRORS_SHOWN: usize = 10;

/// How to compile a file.
pub(crate) struct Compilation<'a> {
    pub(crate) path: &'a Path,
    pub(crate) defines: &'a [(String, String)],
    pub(crate) folders: &'a [PathBuf],
    /// The value of `-cl-std`.
    pub(crate) language: &'a str,
}

impl Compilation<'_> {
    /// Adds the file's records to `records`, and what its user should know to `notices`.
    pub(crate) fn read(&self, records: &mut Records, notices: &mut Vec<String>) -> Result<Program> {
        let mut sources = Sources::new(self.path)?;
        let first = self.parse(sources.main_text(), None)?;
        let errors: Vec<_> =
            first.errors().into_iter().take(MOST_ERRORS_SHOWN).map(|it| it.text).collect();
        if !errors.is_empty() {
            bail!("{} does not compile:\n{}", self.path.display(), errors.join("\n"));
        }
        let items = first.items();
        let of_kind =
            |kind| items.iter().copied().filter(|it| it.kind() == kind).collect::<Vec<_>>();
        sources.follow_includes(&of_kind(CXCursor_InclusionDirective), self.folders)?;
        let macros = self.macros(&of_kind(CXCursor_MacroDefinition), &sources);

        // What to ask clang is known only now, so it reads the file again, with the questions.
        let mut probes = Probes::default();
        for Macro { name, .. } in &macros {
            probes.ask_for_value(name);
            probes.ask_for_type(name);
        }
        for kernel in kernels_among(&items) {
            parameters(kernel).filter_map(packet_of).for_each(|it| probes.ask_for_type(&it));
            axes(kernel).into_iter().flatten().for_each(|it| probes.ask_for_value(&it));
        }
        let second =
            self.parse(&[sources.main_text(), b"\n\n", probes.text.as_bytes()].concat(), None)?;
        let mut items = second.items();
        let answers = probes.answers(&mut items);

        let mut program = Program::default();
        add_macros(&mut program, macros, &answers);
        items.iter().for_each(|item| add_declaration(&mut program, *item, &sources));
        let mut types = Types::new(records, &sources, &items);
        for function in kernels_among(&items) {
            match read_kernel(function, &mut types, &answers) {
                Ok(kernel) => program.kernels.push(kernel),
                Err(why) => notices.push(format!(
                    "{}: the kernel `{}` is skipped: {why}",
                    self.path.display(),
                    function.name()
                )),
            }
        }
        add_records(&mut program, types, &items);
        self.find_needs(&mut program.kernels, &sources)?;
        notices.extend(self.named_like_built_ins(&program.kernels)?.into_iter().map(|name| {
            format!(
                "{}: the kernel `{name}` has the name of a built-in function. PoCL renames it to \
                 `_cl_{name}`, which these bindings allow for, but another driver may refuse it",
                self.path.display()
            )
        }));
        Ok(Program { files: sources.files, ..program })
    }

    fn parse(&self, text: &[u8], without: Option<&str>) -> Result<Unit> {
        let fixed = [
            "-xcl",
            "--target=spir64",
            "-nostdlibinc",
            "-w",
            "-ferror-limit=0",
            "-fno-spell-checking",
        ];
        let mut arguments: Vec<_> = fixed.map(str::to_owned).into();
        arguments.push(format!("-isystem{}", libclang::own_headers()?.display()));
        arguments.push(format!("-cl-std={}", self.language));
        arguments.extend(self.defines.iter().map(|(name, value)| format!("-D{name}={value}")));
        arguments.extend(self.folders.iter().map(|folder| format!("-I{}", folder.display())));
        arguments.extend(without.map(|extension| format!("-U{extension}")));
        Unit::parse(self.path, text, &arguments)
    }

    /// The last definition of each macro that may be a number or a type, in the order of the first.
    fn macros(&self, definitions: &[Cursor<'_>], sources: &Sources) -> Vec<Macro> {
        let given = self.defines.iter().map(|(name, value)| Macro {
            name: name.clone(),
            doc: format!("{name}, as it was given to the generator."),
            value: value.clone(),
            is_in_source: false,
        });
        let written = definitions.iter().filter(|it| !it.has_parameters()).map(|it| {
            let (name, code) = (it.name(), sources.code(*it));
            let value = code.strip_prefix(&name).unwrap_or_default().trim().to_owned();
            Macro { name, doc: sources.comment(*it), value, is_in_source: true }
        });
        let (mut all, mut places) = (Vec::<Macro>::new(), HashMap::new());
        for it in given.chain(written) {
            match *places.entry(it.name.clone()).or_insert(all.len()) {
                place if place < all.len() => all[place] = it,
                _ => all.push(it),
            }
        }
        all.retain(Macro::can_be_probed);
        all
    }

    /// Notes the extensions without which the source leaves each kernel out.
    fn find_needs(&self, kernels: &mut [Kernel], sources: &Sources) -> Result<()> {
        for extension in sources.tested_extensions() {
            let unit = self.parse(sources.main_text(), Some(&extension))?;
            let functions =
                unit.items().into_iter().filter(|it| it.kind() == CXCursor_FunctionDecl);
            let left: HashSet<_> = functions.map(Cursor::name).collect();
            kernels
                .iter_mut()
                .filter(|it| !left.contains(&it.name))
                .for_each(|it| it.needs.push(extension.clone()));
        }
        Ok(())
    }

    /// Calls each name in an empty file, where only a built-in function has overloads to not match.
    fn named_like_built_ins<'k>(&self, kernels: &'k [Kernel]) -> Result<Vec<&'k str>> {
        let calls = kernels
            .iter()
            .enumerate()
            .map(|(index, it)| format!("void f{index}(void) {{ {}(); }}\n", it.name));
        let errors = Compilation { defines: &[], ..*self }
            .parse(calls.collect::<String>().as_bytes(), None)?
            .errors();
        let mismatches = errors.iter().filter(|error| error.text.contains("no matching function"));
        Ok(mismatches
            .filter_map(|error| Some(&*kernels.get(error.line as usize - 1)?.name))
            .collect())
    }
}

struct Macro {
    name: String,
    doc: String,
    value: String,
    is_in_source: bool,
}

impl Macro {
    /// Whether an error in its probe would end with that probe.
    fn can_be_probed(&self) -> bool {
        let count = |bracket| self.value.matches(bracket).count();
        let is_balanced = count('(') == count(')') && count('[') == count(']');
        let is_whole = !self.value.is_empty() && !self.value.contains([';', '{', '}', '"', '#']);
        is_whole && is_balanced && !self.name.contains('(') && !self.value.contains("__LINE__")
    }
}

fn add_macros(program: &mut Program, macros: Vec<Macro>, answers: &Answers<'_>) {
    // A macro such as `const` is a qualifier, which C takes for an `int`.
    let is_qualifier = |word: &str| {
        matches!(
            word.trim_start_matches('_'),
            "const" | "volatile" | "global" | "local" | "constant" | "private"
        )
    };
    for Macro { name, doc, value: text, is_in_source } in macros {
        if let Some((ty, value)) = answers.variable(&name).and_then(literal) {
            program.constants.push(Constant { name: name.clone(), doc, ty, value });
        } else if let Some(ty) =
            answers.ty(&name).and_then(alias_target).filter(|_| !text.split(' ').all(is_qualifier))
        {
            program.aliases.push(Alias { name: name.clone(), doc, ty });
        } else {
            continue;
        }
        program
            .definitions
            .extend(is_in_source.then(|| (name.clone(), format!("#define {name} {text}"))));
    }
}

/// Adds the constants and the alias that a declaration at the top level gives, if any.
fn add_declaration(program: &mut Program, item: Cursor<'_>, sources: &Sources) {
    let (name, doc) = (item.name(), || sources.comment(item));
    match item.kind() {
        CXCursor_TypedefDecl => {
            program.aliases.extend(alias_target(item.ty()).map(|ty| Alias {
                name,
                doc: doc(),
                ty,
            }));
        }
        CXCursor_EnumDecl => {
            let Some(ty @ Type::Scalar(scalar)) = number_or_vector(item.ty()) else { return };
            let enumerators: Vec<_> = item
                .children()
                .into_iter()
                .filter(|it| it.kind() == CXCursor_EnumConstantDecl)
                .collect();
            for it in &enumerators {
                let (value, bits) = (i128::from(it.enumerator_value()), 8 * scalar.size);
                let value =
                    if scalar.in_c.starts_with('u') { value.rem_euclid(1 << bits) } else { value };
                program.constants.push(Constant {
                    name: it.name(),
                    doc: sources.comment(*it),
                    ty: ty.clone(),
                    value: value.to_string(),
                });
            }
            let has_tag = !name.is_empty()
                && !name.contains([' ', '('])
                && sources.code(item).split([' ', '{']).nth(1) == Some(&name);
            let label =
                if has_tag { Some(name.clone()) } else { enumerators.first().map(|it| it.name()) };
            program.definitions.extend(label.map(|label| (label, sources.code(item))));
            program.aliases.extend(has_tag.then(|| Alias { name, doc: doc(), ty }));
        }
        CXCursor_VarDecl if item.ty().canonical().address_space() == signatures::CONSTANT => {
            let Some((ty, value)) = literal(item) else { return };
            program.definitions.push((name.clone(), sources.code(item)));
            program.constants.push(Constant { name, doc: doc(), ty, value });
        }
        _ => {}
    }
}

/// A number or a vector, unless it is of `half`: an alias is not worth the feature that it needs.
fn alias_target(ty: libclang::Type<'_>) -> Option<Type> {
    number_or_vector(ty).filter(|it| ty.canonical().kind() != CXType_Pointer && !it.is_half())
}

/// Adds the records that kernels take, and then the others that a host could have a use for.
fn add_records<'a>(program: &mut Program, mut types: Types<'a>, items: &[Cursor<'a>]) {
    let taken = types.found.len();
    for (id, declaration) in &types.found {
        program
            .definitions
            .push((types.records[*id].name.clone(), types.sources.code(*declaration)));
    }
    for item in items.iter().filter(|it| {
        it.kind() == CXCursor_TypedefDecl || !it.name().is_empty() && it.is_definition()
    }) {
        if item.ty().canonical().kind() == CXType_Record && item.kind() != CXCursor_VarDecl {
            _ = types.convert(item.ty(), "unnamed");
        }
    }
    let mut kept = HashSet::<RecordId>::new();
    for (index, (id, _)) in types.found.iter().enumerate() {
        let is_of_use = types.records[*id].fields.iter().all(|field| match field.ty.innermost() {
            Type::Record(inner) => kept.contains(inner),
            _ => !field.is_address && !field.ty.is_half(),
        });
        if (index < taken || is_of_use) && kept.insert(*id) {
            program.records.push(*id);
        }
    }
}

fn read_kernel<'a>(
    function: Cursor<'a>,
    types: &mut Types<'a>,
    answers: &Answers<'a>,
) -> Result<Kernel, String> {
    let packets = parameters(function)
        .filter_map(packet_of)
        .filter_map(|it| Some((it.clone(), answers.ty(&it)?)));
    let kernel = signatures::read(function, types, &packets.collect())?;
    let size = |axis: String| match answers.variable(&axis)?.value()? {
        Number::Integer(size) => u64::try_from(size).ok(),
        Number::Float(_) => None,
    };
    let sizes =
        axes(function).and_then(|axes| axes.map(size).into_iter().collect::<Option<Vec<_>>>());
    Ok(Kernel { work_group_size: sizes.and_then(|it| it.try_into().ok()), ..kernel })
}

/// The expression for each axis of a kernel's required work-group size.
fn axes(kernel: Cursor<'_>) -> Option<[String; 3]> {
    required_size(kernel)?.split(',').map(str::to_owned).collect::<Vec<_>>().try_into().ok()
}
