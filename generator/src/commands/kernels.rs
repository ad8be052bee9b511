//! `cl-gen kernels`, and the same for a build script.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::{env, fs};

use anyhow::{Context, Result, ensure};
use clap::Args;

use super::Outcome;
use super::macro_options::MacroOptions;
use crate::model::kernels::{Bindings, Records, Type, Variant};
use crate::output::{Output, Root};
use crate::parse::kernels::{Compilation, resolved};
use crate::{build, emit};

/// Between two files, this makes them one program.
const JOIN: &str = "+";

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
    /// The OpenCL C files. Each is a program of its own, unless a `+` joins it to the one before
    #[arg(required = true, value_name = "FILE.cl")]
    files: Vec<PathBuf>,
    #[command(flatten)]
    macros: MacroOptions,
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
    /// The names that Rust has no form for. These are too common to be warnings of a build script.
    left_out: BTreeSet<String>,
    /// Every file that was read, and each folder in which a new file would change the source.
    inputs: BTreeSet<PathBuf>,
}

impl Kernels {
    /// Bindings for one file, to which [`file`](Self::file) adds others.
    pub fn new(file: impl Into<PathBuf>) -> Self {
        Self {
            files: vec![file.into()],
            macros: MacroOptions::default(),
            folders: Vec::new(),
            language: None,
        }
    }

    /// Adds a file, which is built as a program of its own.
    pub fn file(mut self, file: impl Into<PathBuf>) -> Self {
        self.files.push(file.into());
        self
    }

    /// Adds a file to the end of the last program.
    pub fn append(self, file: impl Into<PathBuf>) -> Self {
        self.file(JOIN).file(file)
    }

    /// Defines a macro, here and when the program is built.
    pub fn define(mut self, name: &str, value: impl ToString) -> Self {
        self.macros.defines.push(format!("{name}={}", value.to_string()));
        self
    }

    /// Defines a macro for one variant only. Each variant gets a module of its name.
    pub fn define_for(self, variant: &str, name: &str, value: impl ToString) -> Self {
        self.define(&format!("{variant}:{name}"), value)
    }

    /// Undefines a macro, here and when the program is built.
    pub fn undefine(mut self, name: &str) -> Self {
        self.macros.undefines.push(name.to_owned());
        self
    }

    /// Undefines a macro for one variant only.
    pub fn undefine_for(self, variant: &str, name: &str) -> Self {
        self.undefine(&format!("{variant}:{name}"))
    }

    /// Defines a macro for the generator alone, such as one that only some devices define.
    pub fn assume(mut self, name: &str, value: impl ToString) -> Self {
        self.macros.assumed.push(format!("{name}={}", value.to_string()));
        self
    }

    /// Like [`assume`](Self::assume), for one variant only.
    pub fn assume_for(self, variant: &str, name: &str, value: impl ToString) -> Self {
        self.assume(&format!("{variant}:{name}"), value)
    }

    /// Makes a macro an argument of `build`, of a type such as `uint`. The generator reads the source
    /// with `example` for its value.
    pub fn require(mut self, name: &str, ty: &str, example: impl ToString) -> Self {
        self.macros.required.push(format!("{name}:{ty}={}", example.to_string()));
        self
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
        let (mut records, mut variants) = (Records::default(), self.macros.variants(notices)?);
        for Variant { name, macros, programs } in &mut variants {
            for paths in &self.programs()? {
                let language = language.as_deref();
                let compilation = Compilation { paths, macros, folders: &self.folders, language };
                let mut program = compilation.read(&mut records, notices);
                if !name.is_empty() {
                    program = program.with_context(|| format!("in the variant `{name}`"));
                }
                programs.push(program?);
            }
        }
        let bindings = build::kernels::build(records, variants, language, notices)?;
        if takes_half(&bindings) {
            notices.push("the kernels take `half`, so cl-safe needs its `half` feature".to_owned());
        }
        // Variants and files with a header in common give the same notices.
        let mut seen = BTreeSet::new();
        notices.retain(|notice| seen.insert(notice.clone()));
        Ok(bindings)
    }

    /// The files of each program.
    fn programs(&self) -> Result<Vec<Vec<PathBuf>>> {
        let (mut programs, mut files) = (Vec::<Vec<_>>::new(), self.files.iter());
        while let Some(file) = files.next() {
            if file != Path::new(JOIN) {
                programs.push(vec![file.clone()]);
                continue;
            }
            let next = files.next().filter(|next| *next != Path::new(JOIN));
            let (program, next) = (programs.last_mut().zip(next))
                .context("a `+` joins two files, and so has one on each side")?;
            program.push(next.clone());
        }
        Ok(programs)
    }
}

impl Generated {
    fn new(bindings: &Bindings, out: &Path, notices: Vec<String>) -> Result<Self> {
        let path = resolved(out).with_context(|| format!("could not reach {}", out.display()))?;
        let programs = bindings.variants.iter().flat_map(|(variant, _)| &variant.programs);
        let (mut inputs, mut left_out) = (BTreeSet::new(), BTreeSet::new());
        for program in programs {
            inputs.extend(program.files.iter().map(|file| file.path.clone()));
            inputs.extend(program.watched_folders.iter().cloned());
            left_out.extend(program.left_out.iter().cloned());
        }
        let name =
            path.file_name().and_then(|name| name.to_str()).filter(|name| name.ends_with(".rs"));
        let name = name.filter(|_| !path.is_dir() && !inputs.contains(&path));
        let name = name.with_context(|| {
            format!("the output has to be a Rust file, which {} is not", out.display())
        })?;
        let folder = path.parent().unwrap_or(&path).to_owned();
        let output = Output::default().with_file(name, emit::kernels::emit(bindings, &folder)?);
        Ok(Self { output, folder, notices, left_out, inputs })
    }
}

impl KernelsCommand {
    pub(super) fn run(&self) -> Result<Outcome> {
        let out = self.out.display();
        if !self.check {
            let Generated { notices, left_out, .. } = self.kernels.generate_and_write(&self.out)?;
            let mut text: String =
                notices.iter().map(|notice| format!("notice: {notice}\n")).collect();
            if !left_out.is_empty() {
                let names = Vec::from_iter(left_out).join(", ");
                text += &format!(
                    "Left out, as no number or type for a host where the source ends: {names}\n"
                );
            }
            return Ok(Outcome { text: format!("{text}Wrote {out}\n"), found_fault: false });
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
