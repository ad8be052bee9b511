//! Reads a user's OpenCL C file with clang, as a 64-bit device with every extension would.

#![allow(non_upper_case_globals, reason = "libclang's constants are matched by their own names")]

mod definitions;
pub(super) mod libclang;
mod probes;
mod signatures;
mod sources;
mod types;

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use anyhow::{Result, bail};

use crate::model::kernels::{Kernel, Program, Record, Records};
use libclang::{Cursor, Number, Unit};
use probes::{Answers, Probes};
use signatures::{kernels_among, packet_of, parameters, required_size};
use sources::Sources;
pub(crate) use sources::resolved;
use types::Types;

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
        self.refuse_errors(&first)?;
        let items = first.items();
        sources.follow_includes(&items, self.folders)?;
        let macros = definitions::macros(self.defines, &items, &sources);

        // What to ask clang is known only now, so it reads the file again, with the questions.
        let mut probes = Probes::new();
        for name in macros.iter().map(|definition| &definition.name) {
            probes.ask_for_value(name);
            probes.ask_for_type(name);
        }
        for kernel in kernels_among(&items) {
            parameters(kernel)
                .filter_map(packet_of)
                .for_each(|packet| probes.ask_for_type(&packet));
            axes(kernel).into_iter().flatten().for_each(|axis| probes.ask_for_value(&axis));
        }
        let second =
            self.parse(&[sources.main_text(), b"\n\n", probes.text.as_bytes()].concat(), None)?;
        let mut items = second.items();
        let answers = probes.answers(&mut items);

        let mut program = Program::default();
        definitions::add_macros(&mut program, macros, &answers);
        for item in &items {
            definitions::add_declaration(&mut program, *item, &sources);
        }
        let (mut types, mut remarks) = (Types::new(records, &sources, &items), Vec::new());
        for function in kernels_among(&items) {
            match read_kernel(function, &mut types, &answers) {
                Ok(kernel) => program.kernels.push(kernel),
                Err(why) => remarks.push(skipped(&function.name(), &why)),
            }
        }
        for (id, _) in &types.found {
            notices.extend(notices_on(&types.records[*id]));
        }
        definitions::add_records(&mut program, types, &items);

        let all: BTreeSet<_> = kernels_among(&items).map(Cursor::name).collect();
        for extension in sources.tested_extensions() {
            let left = self.kernels_without(&extension, &sources)?;
            let why = format!("the source has it only for devices without {extension}");
            remarks.extend(left.difference(&all).map(|name| skipped(name, &why)));
            for kernel in program.kernels.iter_mut().filter(|kernel| !left.contains(&kernel.name)) {
                kernel.needs.push(extension.clone());
            }
        }
        remarks.extend(self.named_like_built_ins(&program.kernels)?.into_iter().map(|name| {
            format!(
                "the kernel `{name}` has the name of a built-in function. PoCL renames it to \
                 `_cl_{name}`, which these bindings allow for, but another driver may refuse it"
            )
        }));
        let includes = sources.files.iter().flat_map(|file| &file.includes);
        remarks.extend(
            includes.filter(|(_, file)| file.is_none()).map(|(header, _)| {
                format!("{header} comes with clang, and a driver may not have it")
            }),
        );
        if program.kernels.is_empty() {
            remarks.push("there is no kernel to bind".to_owned());
        }
        notices.extend(remarks.iter().map(|remark| format!("{}: {remark}", self.path.display())));
        Ok(Program { files: sources.files, ..program })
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
        bail!("{} does not compile:\n{}", self.path.display(), lines.join("\n"))
    }

    /// Parses `text` in place of the file, for a device that lacks the extension `without`.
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
        // Drivers define this, and clang does not. Headers that a host shares test it.
        let version = self.language.max("CL1.2").replace(['C', 'L', '.'], "");
        arguments.push(format!("-D__OPENCL_VERSION__={version}0"));
        arguments.extend(self.defines.iter().map(|(name, value)| format!("-D{name}={value}")));
        arguments.extend(self.folders.iter().map(|folder| format!("-I{}", folder.display())));
        arguments.extend(without.map(|extension| format!("-U{extension}")));
        Unit::parse(self.path, text, &arguments)
    }

    /// The names of the kernels that a device without `extension` gets.
    fn kernels_without(&self, extension: &str, sources: &Sources) -> Result<BTreeSet<String>> {
        let unit = self.parse(sources.main_text(), Some(extension))?;
        Ok(kernels_among(&unit.items()).map(Cursor::name).collect())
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
        let errors = Compilation { defines: &[], ..*self }
            .parse(calls.collect::<String>().as_bytes(), None)?
            .errors();
        let mismatches = errors.iter().filter(|error| error.text.contains("no matching function"));
        Ok(mismatches
            .filter_map(|error| Some(&*kernels.get(error.line as usize - 1)?.name))
            .collect())
    }
}

fn skipped(kernel: &str, why: &str) -> String {
    format!("the kernel `{kernel}` is skipped: {why}")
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
