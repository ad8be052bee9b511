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
use crate::output::{Output, Root};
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

/// One `-D`.
struct Define<'a> {
    /// Empty if it is for all of them.
    variant: &'a str,
    /// With its parameters, if it has any.
    name: &'a str,
    value: &'a str,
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
    /// libclang is missing, a file does not compile, or `out` cannot be written or is a file that
    /// this has not generated. What `out` held before is then still there.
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
        let old = if out.is_file() { fs::read(out).unwrap_or_default() } else { Vec::new() };
        let old = String::from_utf8_lossy(&old);
        ensure!(
            old.trim().is_empty() || old.contains(emit::kernels::MARK),
            "{} was not written by `cl-gen kernels`; choose another name, or remove it first",
            out.display()
        );
        let folder = out.parent().unwrap_or(out);
        fs::create_dir_all(folder).with_context(|| format!("could not write {}", out.display()))?;
        let generated = Generated::new(&bindings, out, notices)?;
        // A module that is up to date may be in a folder that cannot be written.
        if !generated.output.drift(&generated.folder).is_empty() {
            generated.output.write(&Root::claim(&generated.folder)?)?;
        }
        Ok(generated)
    }

    fn read(&self, notices: &mut Vec<String>) -> Result<Bindings> {
        let language = self.language.as_deref().map(language).transpose()?;
        if let Some(folder) = self.folders.iter().find(|folder| !folder.is_dir()) {
            anyhow::bail!("there is no folder {} to include from", folder.display());
        }
        let (mut records, mut variants) = (Records::default(), self.variants()?);
        for Variant { name, defines, programs } in &mut variants {
            for path in &self.files {
                let language = language.as_deref().unwrap_or(USUAL_LANGUAGE);
                let compilation = Compilation { path, defines, folders: &self.folders, language };
                let mut program = compilation.read(&mut records, notices);
                if !name.is_empty() {
                    program = program.with_context(|| format!("in the variant `{name}`"));
                }
                programs.push(program?);
            }
        }
        let bindings = build::kernels::build(records, variants, language)?;
        if takes_half(&bindings) {
            notices.push("the kernels take `half`, so cl-safe needs its `half` feature".to_owned());
        }
        // Variants and files with a header in common give the same notices.
        let mut seen = BTreeSet::new();
        notices.retain(|notice| seen.insert(notice.clone()));
        Ok(bindings)
    }

    /// Each variant with its macros, or one with no name if none is named.
    fn variants(&self) -> Result<Vec<Variant>> {
        let defines =
            self.defines.iter().map(|text| Define::parse(text)).collect::<Result<Vec<_>>>()?;
        let mut seen = BTreeSet::from([""]);
        let mut names: Vec<_> =
            defines.iter().map(|define| define.variant).filter(|name| seen.insert(name)).collect();
        build::kernels::check_variant_names(&names)?;
        if names.is_empty() {
            names.push("");
        }
        let variant = |name: &str| {
            let given_for =
                |variant| defines.iter().filter(move |define| define.variant == variant);
            // A later value replaces an earlier one, and a variant's own replaces a common one.
            let mut macros: Vec<(String, String)> = Vec::new();
            for define in given_for("").chain(given_for(name)) {
                macros.retain(|(earlier, _)| earlier != define.name);
                macros.push((define.name.to_owned(), define.value.to_owned()));
            }
            Variant { name: name.to_owned(), defines: macros, programs: Vec::new() }
        };
        Ok(names.into_iter().map(variant).collect())
    }
}

impl<'a> Define<'a> {
    fn parse(text: &'a str) -> Result<Self> {
        static FORM: LazyLock<Regex> = LazyLock::new(|| {
            let (variant, name) = ("[a-z][a-z0-9_]*", "[A-Za-z_][A-Za-z0-9_]*");
            let (parameters, value) = (r"\([A-Za-z0-9_, .]*\)", r"[^\r\n]*");
            let form = format!("^(?:({variant}):)?({name}(?:{parameters})?)(?:=({value}))?$");
            Regex::new(&form).unwrap()
        });
        // The value becomes a line of the source, and must not continue into the lines after it.
        let runs_on = text.trim_end().ends_with('\\') || text.contains("/*");
        let parts = FORM.captures(text).filter(|_| !runs_on).with_context(|| {
            format!(
                "{text:?} is not NAME, NAME=VALUE or variant:NAME=VALUE, on one line and with the \
                 variant in lower case"
            )
        })?;
        let part = |index, absent| parts.get(index).map_or(absent, |found| found.as_str());
        Ok(Self { variant: part(1, ""), name: part(2, ""), value: part(3, "1") })
    }
}

impl Generated {
    fn new(bindings: &Bindings, out: &Path, notices: Vec<String>) -> Result<Self> {
        let path = resolved(out).with_context(|| format!("could not reach {}", out.display()))?;
        let programs = bindings.variants.iter().flat_map(|(variant, _)| &variant.programs);
        let inputs: BTreeSet<_> =
            programs.flat_map(|program| &program.files).map(|file| file.path.clone()).collect();
        let name =
            path.file_name().and_then(|name| name.to_str()).filter(|name| name.ends_with(".rs"));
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
        if !self.check {
            let notices = self.kernels.write(&self.out)?;
            let notices: String =
                notices.iter().map(|notice| format!("notice: {notice}\n")).collect();
            return Ok(Outcome { text: format!("{notices}Wrote {out}\n"), found_fault: false });
        }
        let bindings = self.kernels.read(&mut Vec::new())?;
        let is_stale = !self.out.exists() || {
            let generated = Generated::new(&bindings, &self.out, Vec::new())?;
            !generated.output.drift(&generated.folder).is_empty()
        };
        let verdict = if is_stale { "stale; run this again without --check" } else { "up to date" };
        Ok(Outcome { text: format!("{out} is {verdict}\n"), found_fault: is_stale })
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

/// Whether the bindings name the type `f16`.
fn takes_half(bindings: &Bindings) -> bool {
    let programs = || bindings.variants.iter().flat_map(|(variant, _)| &variant.programs);
    let arguments =
        programs().flat_map(|program| &program.kernels).flat_map(|kernel| &kernel.arguments);
    let fields = programs()
        .flat_map(|program| &program.records)
        .flat_map(|id| &bindings.records[*id].fields);
    arguments
        .filter_map(|argument| argument.ty.as_ref())
        .chain(fields.map(|field| &field.ty))
        .any(Type::is_half)
}
