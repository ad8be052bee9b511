//! Runs clang on a program's files, as a 64-bit device with every extension would, or as another.

use std::path::{Path, PathBuf};

use anyhow::Result;

use crate::model::kernels::Macros;
use crate::parse::libclang::{self, Unit};

/// What drivers compile when they are not told.
const USUAL_LANGUAGE: &str = "CL1.2";

/// A file that exists only for clang. Unlike `-U`, it can undefine what clang's own header defines.
const PRELUDE: &str = "/cl-gen-prelude.h";

/// How to compile one program.
#[derive(Clone, Copy)]
pub(crate) struct Compilation<'a> {
    /// The files, which the compiler reads one after another.
    pub(crate) paths: &'a [PathBuf],
    pub(crate) macros: &'a Macros,
    pub(crate) folders: &'a [PathBuf],
    /// The value of `-cl-std`, if one was asked for.
    pub(crate) language: Option<&'a str>,
}

/// What sets one run of clang apart from the usual one.
#[derive(Clone, Default)]
pub(super) struct Setup {
    /// Directives that come before the source.
    pub(super) prelude: String,
    /// These come last, and so win over the usual ones.
    pub(super) arguments: Vec<String>,
}

impl Compilation<'_> {
    /// The last file, which clang takes for the main one.
    pub(super) fn main(&self) -> &Path {
        &self.paths[self.paths.len() - 1]
    }

    /// The value of `__OPENCL_VERSION__` on the oldest device that the program is meant for.
    pub(super) fn device_version(&self) -> u64 {
        let digits = self.language.unwrap_or(USUAL_LANGUAGE).replace(['C', 'L', '.'], "");
        digits.parse::<u64>().map_or(0, |version| version * 10).max(120)
    }

    /// Parses the program with `main_text` in place of its last file, and `others` in place of theirs.
    pub(super) fn parse(
        &self,
        main_text: &[u8],
        others: &[(&Path, &[u8])],
        setup: &Setup,
    ) -> Result<Unit> {
        let fixed = ["-xcl", "--target=spir64", "-nostdlibinc", "-fno-spell-checking"];
        let mut arguments: Vec<_> = fixed.map(str::to_owned).into();
        // `-w` would also silence the warnings that a pragma turns into errors.
        arguments.extend(["-Wno-everything", "-ferror-limit=0"].map(str::to_owned));
        arguments.push(format!("-isystem{}", libclang::own_headers()?.display()));
        arguments.push(format!("-cl-std={}", self.language.unwrap_or(USUAL_LANGUAGE)));
        // Drivers define this, and clang does not. Headers that a host shares test it.
        arguments.push(format!("-D__OPENCL_VERSION__={}", self.device_version()));
        let Macros { defines, undefines, assumed, required } = self.macros;
        let examples = required.iter().map(|one| (one.name.clone(), one.literal(&one.example)));
        let all = defines.iter().chain(assumed).cloned().chain(examples);
        arguments.extend(all.map(|(name, value)| format!("-D{name}={value}")));
        arguments.extend(self.folders.iter().map(|folder| format!("-I{}", folder.display())));
        let earlier = self.paths[..self.paths.len() - 1].iter().map(PathBuf::as_path);
        for path in [Path::new(PRELUDE)].into_iter().chain(earlier) {
            arguments.extend(["-include".to_owned(), path.display().to_string()]);
        }
        arguments.extend(setup.arguments.iter().cloned());
        let prelude: String = undefines.iter().map(|name| format!("#undef {name}\n")).collect();
        let prelude = format!("#pragma clang system_header\n{prelude}{}", setup.prelude);
        let files = [(self.main(), main_text), (Path::new(PRELUDE), prelude.as_bytes())];
        Unit::parse(&[&files, others].concat(), &arguments)
    }
}
