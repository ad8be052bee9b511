//! Reads a user's OpenCL C program with clang.

#![allow(non_upper_case_globals, reason = "libclang's constants are matched by their own names")]

mod compiler;
mod definitions;
mod probes;
mod read_only;
mod scenarios;
mod signatures;
mod sources;
mod stable;
mod types;
mod uses;

use std::collections::BTreeSet;

use anyhow::{Result, bail};
use clang_sys::CXCursor_VarDecl;

use super::libclang::{Cursor, Number, Span, Unit};
use crate::model::kernels::{Kernel, Macros, Program, Record, Records};
pub(crate) use compiler::Compilation;
use compiler::Setup;
use definitions::Definitions;
use probes::{Answers, Probes};
use scenarios::Tested;
pub(crate) use scenarios::is_devices_own;
use signatures::{kernels_among, packet_of, parameters, required_size};
use sources::Sources;
pub(crate) use sources::resolved;
use stable::{Reading, Stable, record_in, skipped, with_parts};
use types::Types;

const MOST_ERRORS_SHOWN: usize = 10;

/// A program's source, and the questions that each run of clang is asked about it.
struct Reader<'a> {
    compilation: &'a Compilation<'a>,
    definitions: Definitions,
    probes: Probes,
    /// The main file with the probes after it, and the length of its own text.
    text: Vec<u8>,
    own_length: usize,
}

impl Compilation<'_> {
    /// Adds the program's records to `records`, and what its user should know to `notices`.
    pub(crate) fn read(&self, records: &mut Records, notices: &mut Vec<String>) -> Result<Program> {
        let mut sources = Sources::new(self.paths)?;
        let main_text = sources.bytes(self.paths.len() - 1).to_vec();
        let first = self.parse(&main_text, &[], &Setup::default())?;
        self.refuse_errors(&first)?;
        let items = first.items();
        let values: Vec<_> = self.macros.defines.iter().map(|(_, value)| &**value).collect();
        sources.add_included(&items)?;
        sources.add_reachable(self.folders, &values)?;

        // What to ask clang is known only now, so it reads the program again, with the questions.
        let tested = Tested::new(self, &sources);
        let reader = Reader::new(self, main_text, &items, &sources, &tested);
        let (unit, mut remarks) = (reader.parse(&Setup::default())?, Vec::new());
        let (usual, answers) = reader.read(&unit, &sources, records, &mut remarks);
        let scenarios = tested.scenarios(self, &sources, (&usual.program, records), &answers);
        let mut stable = Stable::new(usual);
        stable.check_text((&reader.definitions, self.macros), &items, &sources);
        for scenario in scenarios {
            let unit = reader.parse(&scenario.setup)?;
            sources.add_included(&unit.items())?;
            let (other, _) = reader.read(&unit, &sources, records, &mut Vec::new());
            stable.compare(&scenario.change, &other, records);
        }
        sources.add_reachable(self.folders, &values)?;
        let (mut program, differences) = stable.finish(records);
        read_only::mark(&mut program.kernels, &items, self, &sources)?;
        reader.account_for_names(&mut program, &items);

        let arguments = program.kernels.iter().flat_map(|kernel| &kernel.arguments);
        let taken = with_parts(arguments.filter_map(|one| record_in(one.ty.as_ref()?)), records);
        notices.extend(taken.iter().flat_map(|id| notices_on(&records[*id])));
        remarks.extend(differences);
        remarks.extend(self.named_like_built_ins(&program.kernels)?.into_iter().map(|name| {
            format!(
                "the kernel `{name}` has the name of a built-in function. PoCL renames it to \
                 `_cl_{name}`, which these bindings allow for, but another driver may refuse it"
            )
        }));
        let from_clang = sources.from_clang.iter();
        remarks.extend(
            from_clang
                .map(|header| format!("{header} comes with clang, and a driver may not have it")),
        );
        if program.kernels.is_empty() {
            remarks.push("there is no kernel to bind".to_owned());
        }
        notices.extend(remarks.iter().map(|remark| format!("{}: {remark}", self.main().display())));
        let watched_folders = sources.watched_folders.into_iter().collect();
        Ok(Program { files: sources.files, roots: self.paths.len(), watched_folders, ..program })
    }

    fn refuse_errors(&self, unit: &Unit) -> Result<()> {
        let errors = unit.errors();
        if errors.is_empty() {
            return Ok(());
        }
        let mut lines: Vec<_> =
            errors.iter().take(MOST_ERRORS_SHOWN).map(|error| printable(&error.text)).collect();
        if errors.len() > MOST_ERRORS_SHOWN {
            lines.push(format!("and {} more", errors.len() - MOST_ERRORS_SHOWN));
        }
        bail!("{} does not compile:\n{}", self.main().display(), lines.join("\n"))
    }

    /// The kernels that have the name of a built-in function.
    ///
    /// Each name is called with no arguments, on a line of its own in an otherwise empty file.
    /// clang answers "no matching function" only for a name that it has overloads of.
    fn named_like_built_ins<'k>(&self, kernels: &'k [Kernel]) -> Result<Vec<&'k str>> {
        let calls = kernels
            .iter()
            .enumerate()
            .map(|(index, kernel)| format!("void f{index}(void) {{ {}(); }}\n", kernel.name));
        let alone = Compilation { paths: &self.paths[..1], macros: &Macros::default(), ..*self };
        let errors =
            alone.parse(calls.collect::<String>().as_bytes(), &[], &Setup::default())?.errors();
        let mismatches = errors.iter().filter(|error| error.text.contains("no matching function"));
        Ok(mismatches
            .filter_map(|error| Some(&*kernels.get(error.line as usize - 1)?.name))
            .collect())
    }
}

impl<'a> Reader<'a> {
    fn new(
        compilation: &'a Compilation<'a>,
        main_text: Vec<u8>,
        items: &[Cursor<'_>],
        sources: &Sources,
        tested: &Tested,
    ) -> Self {
        let definitions = Definitions::new(&compilation.macros.defines, items, sources);
        let mut probes = Probes::new();
        tested.names().for_each(|name| probes.ask_if_defined(name));
        for name in definitions.candidates().map(|definition| &definition.name) {
            probes.ask_for_value(name);
            probes.ask_for_type(name);
        }
        for kernel in kernels_among(items) {
            parameters(kernel)
                .filter_map(packet_of)
                .for_each(|packet| probes.ask_for_type(&packet));
            axes(kernel).into_iter().flatten().for_each(|axis| probes.ask_for_value(&axis));
        }
        let text = [&main_text, &b"\n\n"[..], probes.text.as_bytes()].concat();
        Self { compilation, definitions, probes, text, own_length: main_text.len() }
    }

    fn parse(&self, setup: &Setup) -> Result<Unit> {
        self.compilation.parse(&self.text, &[], setup)
    }

    /// Returns what Rust would get from `unit`, and the answers to the probes.
    fn read<'u>(
        &'u self,
        unit: &'u Unit,
        sources: &Sources,
        records: &mut Records,
        remarks: &mut Vec<String>,
    ) -> (Reading, Answers<'u>) {
        let (in_probes, in_source): (Vec<_>, Vec<_>) =
            unit.errors().into_iter().partition(|error| {
                let is_in_main = |span: &&Span| span.file == self.compilation.main();
                error
                    .span
                    .as_ref()
                    .filter(is_in_main)
                    .is_some_and(|span| span.bytes.start > self.own_length)
            });
        let mut items = unit.items();
        let answers = self.probes.answers(&mut items, &in_probes);
        let mut program = Program::default();
        self.definitions.add_to(&mut program, &answers);
        for item in &items {
            definitions::add_declaration(&mut program, *item, sources);
        }
        let (mut types, mut kernel_names) = (Types::new(records, sources, &items), BTreeSet::new());
        for function in kernels_among(&items) {
            kernel_names.insert(function.name());
            match read_kernel(function, &mut types, &answers) {
                Ok(kernel) => program.kernels.push(kernel),
                Err(why) => remarks.push(skipped(&function.name(), &why)),
            }
        }
        definitions::add_records(&mut program, types, &items);
        (Reading { program, kernel_names, compiles: in_source.is_empty() }, answers)
    }

    /// Lists the macros that the program's items are made of, and the names that are no items.
    fn account_for_names(&self, program: &mut Program, items: &[Cursor<'_>]) {
        let constants = program.constants.iter().map(|constant| &*constant.name);
        let bound: BTreeSet<_> =
            constants.chain(program.aliases.iter().map(|one| &*one.name)).collect();
        let used = bound.iter().flat_map(|name| self.definitions.words_behind(name));
        program.macros =
            used.filter(|word| self.definitions.is_macro(word)).map(str::to_owned).collect();
        let variables = items.iter().filter(|item| item.kind() == CXCursor_VarDecl);
        let names = self
            .definitions
            .with_values()
            .map(str::to_owned)
            .chain(variables.map(|one| one.name()));
        program.left_out.extend(names.filter(|name| !bound.contains(&**name)));
        program.left_out.retain(|name| !program.varying.contains(name));
    }
}

/// What a user would not expect of the Rust form of a record.
fn notices_on(record: &Record) -> Vec<String> {
    let name = &record.name;
    let pointers = record.fields.iter().filter(|field| field.is_address);
    let mut notices: Vec<_> = pointers
        .map(|field| format!("the pointer `{name}.{}` is an address, as a `u64`", field.name))
        .collect();
    if record.is_union {
        notices.push(format!("the union `{name}` is bytes, with methods for its members"));
    }
    notices
}

/// A message of clang's may quote the source, and cargo shows a build script's error as it is.
fn printable(message: &str) -> String {
    let escape =
        |c: char| if c.is_control() { c.escape_debug().collect() } else { String::from(c) };
    message.chars().map(escape).collect()
}

fn read_kernel<'a>(
    function: Cursor<'a>,
    types: &mut Types<'a>,
    answers: &Answers<'a>,
) -> Result<Kernel, String> {
    let packets = parameters(function)
        .filter_map(packet_of)
        .filter_map(|packet| Some((packet.clone(), answers.ty(&packet)?)));
    let kernel = signatures::read(function, types, &packets.collect())?;
    let size = |axis: String| match answers.variable(&axis)?.value()? {
        Number::Integer(size) => u64::try_from(size).ok(),
        Number::Float(_) => None,
    };
    let sizes =
        axes(function).and_then(|axes| axes.map(size).into_iter().collect::<Option<Vec<_>>>());
    Ok(Kernel { work_group_size: sizes.and_then(|sizes| sizes.try_into().ok()), ..kernel })
}

/// The expression for each axis of a kernel's required work-group size.
fn axes(kernel: Cursor<'_>) -> Option<[String; 3]> {
    required_size(kernel)?.split(',').map(str::to_owned).collect::<Vec<_>>().try_into().ok()
}
