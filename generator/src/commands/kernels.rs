//! `cl-gen kernels`, and the same for a build script.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;
use std::{env, fs};

use anyhow::{Context, Result, ensure};
use clap::Args;
use regex::Regex;

use super::Outcome;
use crate::model::kernels::{Bindings, Records, Type, Variant};
use crate::output::Output;
use crate::parse::kernels::{Compilation, resolved};
use crate::{build, emit};

/// What drivers compile when they are not told.
const USUAL_LANGUAGE: &str = "CL1.2";

/// Generates typed Rust for the kernels of OpenCL C files, as `cl-gen kernels` does.
///
/// In `build.rs`:
///
/// ```no_run
/// cl_gen::Kernels::new("src/nbody.cl").define("TILE", "64").build_script("nbody.rs")?;
/// # Ok::<(), anyhow::Error>(())
/// ```
///
/// The program then has `mod nbody { include!(concat!(env!("OUT_DIR"), "/nbody.rs")); }`.
#[derive(Clone, Debug, Args)]
#[must_use]
pub struct Kernels {
    /// The OpenCL C files. Each is a program of its own
    #[arg(required = true, value_name = "FILE.cl")]
    files: Vec<PathBuf>,
    /// Define a macro; with `VARIANT:` in front, for that variant only
    #[arg(short = 'D', value_name = "[VARIANT:]NAME[=VALUE]")]
    defines: Vec<String>,
    /// Look for includes in this folder too
    #[arg(short = 'I', value_name = "DIR")]
    folders: Vec<PathBuf>,
    /// The version of OpenCL C, such as 2.0 or CL3.0 [default: 1.2]
    #[arg(long = "std", value_name = "VERSION")]
    language: Option<String>,
}

/// The whole command line.
#[derive(Debug, Args)]
pub(super) struct KernelsCommand {
    #[command(flatten)]
    kernels: Kernels,
    /// The Rust file to write
    #[arg(long, value_name = "FILE.rs")]
    out: PathBuf,
    /// Write nothing, and exit 1 if the file is not what would be written
    #[arg(long)]
    check: bool,
}

/// What one run has made.
struct Generated {
    output: Output,
    folder: PathBuf,
    notices: Vec<String>,
    /// Every file that was read.
    inputs: BTreeSet<PathBuf>,
}

impl Kernels {
    /// Bindings for one file, to which [`file`](Self::file) adds others.
    pub fn new(file: impl Into<PathBuf>) -> Self {
        Self { files: vec![file.into()], defines: Vec::new(), folders: Vec::new(), language: None }
    }

    /// Adds a file, which is built as a program of its own.
    pub fn file(mut self, file: impl Into<PathBuf>) -> Self {
        self.files.push(file.into());
        self
    }

    /// Defines a macro, here and when the program is built.
    pub fn define(mut self, name: &str, value: impl ToString) -> Self {
        self.defines.push(format!("{name}={}", value.to_string()));
        self
    }

    /// Defines a macro for one variant only. Each variant gets a module of its name.
    pub fn define_for(self, variant: &str, name: &str, value: impl ToString) -> Self {
        self.define(&format!("{variant}:{name}"), value)
    }

    /// Looks for includes in `folder` too.
    pub fn include(mut self, folder: impl Into<PathBuf>) -> Self {
        self.folders.push(folder.into());
        self
    }

    /// Compiles this version of OpenCL C, such as `2.0`, in place of 1.2.
    pub fn language(self, version: &str) -> Self {
        Self { language: Some(version.to_owned()), ..self }
    }

    /// Writes the bindings to `out`, and gives the notices for their user.
    ///
    /// # Errors
    ///
    /// libclang is missing, a file does not compile, or `out` cannot be written. What `out` held
    /// before is then still there.
    pub fn write(&self, out: impl AsRef<Path>) -> Result<Vec<String>> {
        self.generate_and_write(out.as_ref()).map(|generated| generated.notices)
    }

    /// Writes the bindings to `name` in cargo's `OUT_DIR`, and prints what tells cargo of the
    /// notices and of the files to watch.
    ///
    /// # Errors
    ///
    /// As for [`write`](Self::write), or this is not a build script.
    pub fn build_script(&self, name: impl AsRef<Path>) -> Result<()> {
        let folder =
            env::var_os("OUT_DIR").context("OUT_DIR is not set, so this is no build script")?;
        let generated = self.generate_and_write(&Path::new(&folder).join(name))?;
        // A line break would start another instruction.
        let one_line = |text: &str| text.replace(char::is_control, " ");
        for input in &generated.inputs {
            println!("cargo::rerun-if-changed={}", one_line(&input.to_string_lossy()));
        }
        generated.notices.iter().for_each(|notice| println!("cargo::warning={}", one_line(notice)));
        Ok(())
    }

    fn generate_and_write(&self, out: &Path) -> Result<Generated> {
        let mut notices = Vec::new();
        let bindings = self.read(&mut notices)?;
        let folder = out.parent().unwrap_or(out);
        fs::create_dir_all(folder).with_context(|| format!("could not write {}", out.display()))?;
        let generated = Generated::new(&bindings, out, notices)?;
        generated.output.write(&generated.folder).map(|()| generated)
    }

    fn read(&self, notices: &mut Vec<String>) -> Result<Bindings> {
        let language = self.language.as_deref().map(language).transpose()?;
        if let Some(folder) = self.folders.iter().find(|folder| !folder.is_dir()) {
            anyhow::bail!("there is no folder {} to include from", folder.display());
        }
        let (mut records, mut variants) = (Records::default(), self.variants()?);
        for Variant { defines, programs, .. } in &mut variants {
            for path in &self.files {
                let language = language.as_deref().unwrap_or(USUAL_LANGUAGE);
                let compilation = Compilation { path, defines, folders: &self.folders, language };
                programs.push(compilation.read(&mut records, notices)?);
            }
        }
        let bindings = build::kernels::build(records, variants, language)?;
        notices.extend(notices_on(&bindings));
        let mut seen = BTreeSet::new();
        notices.retain(|notice| seen.insert(notice.clone()));
        Ok(bindings)
    }

    /// Each variant with its macros, or one with no name if none is named.
    fn variants(&self) -> Result<Vec<Variant>> {
        static DEFINE: LazyLock<Regex> = LazyLock::new(|| {
            Regex::new(r"^(?:([a-z][a-z0-9_]*):)?([A-Za-z_][A-Za-z0-9_]*(?:\([A-Za-z0-9_, .]*\))?)(?:=([^\r\n]*))?$").unwrap()
        });
        let mut defines = Vec::new();
        for text in &self.defines {
            let parts = DEFINE
                .captures(text)
                .filter(|_| !text.trim_end().ends_with('\\') && !text.contains("/*"));
            let parts = parts.with_context(|| {
                format!("{text:?} is not NAME, NAME=VALUE or variant:NAME=VALUE, on one line and with the variant in lower case")
            })?;
            let part = |index, absent| parts.get(index).map_or(absent, |it| it.as_str());
            defines.push((part(1, ""), part(2, ""), part(3, "1")));
        }
        let mut seen = BTreeSet::from([""]);
        let mut names: Vec<_> =
            defines.iter().map(|it| it.0).filter(|name| seen.insert(name)).collect();
        for name in &names {
            let is_free = syn::parse_str::<syn::Ident>(name).is_ok()
                && !["cl", "gen", "v", "n", "kernels", "variant", "generated"].contains(name);
            ensure!(
                is_free,
                "`{name}` cannot name a variant, since generated code needs that name"
            );
        }
        names.extend(names.is_empty().then_some(""));
        let variant = |name: &str| {
            let mut own: Vec<(String, String)> = Vec::new();
            for (_, macro_name, value) in defines.iter().filter(|it| ["", name].contains(&it.0)) {
                own.retain(|earlier| earlier.0 != *macro_name);
                own.push((macro_name.to_string(), value.to_string()));
            }
            Variant { name: name.to_owned(), defines: own, programs: Vec::new() }
        };
        Ok(names.into_iter().map(variant).collect())
    }
}

impl Generated {
    fn new(bindings: &Bindings, out: &Path, notices: Vec<String>) -> Result<Self> {
        let path = resolved(out).with_context(|| format!("could not reach {}", out.display()))?;
        let programs = bindings.variants.iter().flat_map(|(variant, _)| &variant.programs);
        let inputs: BTreeSet<_> =
            programs.flat_map(|it| &it.files).map(|it| it.path.clone()).collect();
        let name = path.file_name().and_then(|it| it.to_str()).filter(|it| it.ends_with(".rs"));
        let name = name.filter(|_| !path.is_dir() && !inputs.contains(&path));
        let name = name.with_context(|| {
            format!("the output has to be a Rust file, which {} is not", out.display())
        })?;
        let folder = path.parent().unwrap_or(&path).to_owned();
        let output = Output::default().with_file(name, emit::kernels::emit(bindings, &folder)?);
        Ok(Self { output, folder, notices, inputs })
    }
}

impl KernelsCommand {
    pub(super) fn run(&self) -> Result<Outcome> {
        let out = self.out.display();
        let (notices, last_line, found_fault) = if self.check {
            let bindings = self.kernels.read(&mut Vec::new())?;
            let generated = self
                .out
                .exists()
                .then(|| Generated::new(&bindings, &self.out, Vec::new()))
                .transpose()?;
            match generated.is_some_and(|it| it.output.drift(&it.folder).is_empty()) {
                true => (Vec::new(), format!("{out} is up to date"), false),
                false => {
                    (Vec::new(), format!("{out} is stale; run this again without --check"), true)
                }
            }
        } else {
            (self.kernels.write(&self.out)?, format!("Wrote {out}"), false)
        };
        let lines = notices.iter().map(|notice| format!("notice: {notice}")).chain([last_line]);
        Ok(Outcome { text: lines.map(|line| line + "\n").collect(), found_fault })
    }
}

/// The value of `-cl-std` for a version as a user may write it.
fn language(version: &str) -> Result<String> {
    let number = version.to_uppercase().trim_start_matches("CL").to_owned();
    let is_known = ["1.0", "1.1", "1.2", "2.0", "3.0"].contains(&&*number);
    ensure!(
        is_known,
        "{version:?} is no version of OpenCL C; those are 1.0, 1.1, 1.2, 2.0 and 3.0"
    );
    Ok(format!("CL{number}"))
}

/// What a user would not expect of these bindings.
fn notices_on(bindings: &Bindings) -> Vec<String> {
    let mut notices = Vec::new();
    let programs = || bindings.variants.iter().flat_map(|(variant, _)| &variant.programs);
    for program in programs().filter(|it| it.kernels.is_empty()) {
        notices.push(format!("{} has no kernel to bind", program.files[0].path.display()));
    }
    let records = || programs().flat_map(|it| &it.records).map(|id| &bindings.records[*id]);
    for record in records() {
        let name = &record.name;
        notices.extend(
            record
                .is_union
                .then(|| format!("the union `{name}` is bytes, with methods for its members")),
        );
        let pointers = record.fields.iter().filter(|field| field.is_address);
        notices.extend(
            pointers.map(|field| {
                format!("the pointer `{name}.{}` is an address, as a `u64`", field.name)
            }),
        );
    }
    let arguments = programs()
        .flat_map(|it| &it.kernels)
        .flat_map(|it| &it.arguments)
        .filter_map(|it| it.ty.as_ref());
    if arguments.chain(records().flat_map(|it| &it.fields).map(|it| &it.ty)).any(Type::is_half) {
        notices.push("the kernels take `half`, so cl-safe needs its `half` feature".to_owned());
    }
    notices
}
