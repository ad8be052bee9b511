//! Runs bindgen over staged headers, the same way on every host.

use std::fmt::Write;
use std::fs;
use std::path::Path;

use anyhow::{Context, Result, anyhow};
use bindgen::callbacks::{MacroParsingBehavior, ParseCallbacks};
use bindgen::{BindgenError, Builder};
use tempfile::TempDir;

use super::libclang::Unit;
use super::{Outline, Source};

/// Each macro initialises a variable with this before its name, so that clang evaluates it.
/// That gives C's own type and value for casts, floats and shifts alike, in one pass.
pub(super) const PROBE: &str = "cl_gen_probe_";
pub(super) const PROBES: &str = "probes.h";
/// The macros whose value depends on where or when they are used.
pub(super) const VARYING_MACROS: [&str; 9] = [
    "__LINE__",
    "__COUNTER__",
    "__INCLUDE_LEVEL__",
    "__FILE__",
    "__FILE_NAME__",
    "__BASE_FILE__",
    "__TIME__",
    "__TIMESTAMP__",
    "__DATE__",
];
const LINES_PER_PROBE: usize = 3;

/// A folder to stage headers in, and the macros to evaluate.
pub(super) struct Clang {
    folder: TempDir,
    probed: Vec<String>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Language {
    C,
    Cpp,
}

/// One of clang's errors.
pub(super) struct Diagnostic {
    /// The name of the staged file, or nothing if the error is in none.
    pub(super) file: String,
    pub(super) line: usize,
    pub(super) column: usize,
    pub(super) message: String,
}

impl Clang {
    pub(super) fn new() -> Result<Self> {
        // bindgen would panic.
        super::libclang::load()?;
        let folder =
            TempDir::with_prefix("cl-gen-").context("could not make a temporary folder")?;
        Ok(Self { folder, probed: Vec::new() })
    }

    pub(super) fn folder(&self) -> &Path {
        self.folder.path()
    }

    /// Has later runs read the staged header `root`, and evaluate `macros`.
    pub(super) fn probe(&mut self, root: &str, macros: Vec<String>) -> Result<()> {
        let mut probes = format!("#include <{root}>\n");
        for name in &macros {
            writeln!(probes, "#ifdef {name}\nconst __auto_type {PROBE}{name} = {name};\n#endif")?;
        }
        self.probed = macros;
        fs::write(self.folder().join(PROBES), probes).context("could not write a temporary file")
    }

    /// The macro that is no constant, if the error is about that.
    pub(super) fn probed_by(&self, error: &Diagnostic) -> Option<&str> {
        let index = error.line.checked_sub(2).filter(|_| error.file == PROBES)? / LINES_PER_PROBE;
        self.probed.get(index).map(String::as_str)
    }

    /// The options that every run has.
    fn arguments(&self, language: Language) -> Vec<String> {
        let language = match language {
            Language::C => ["-xc", "-std=gnu11"],
            Language::Cpp => ["-xc++", "-std=gnu++17"],
        };
        let fixed = ["-nostdinc", "-ffreestanding", "-w", "-ferror-limit=0", "-fno-spell-checking"];
        let all =
            language.into_iter().chain(fixed).chain(["-Wno-#pragma-messages", "-Wno-#warnings"]);
        all.map(str::to_owned).chain([format!("-I{}", self.folder().display())]).collect()
    }

    /// Gives clang's own reading for the target that `options` choose, or the errors in the headers.
    pub(super) fn parse(
        &self,
        options: &[String],
        language: Language,
    ) -> Result<Result<Unit, Vec<Diagnostic>>> {
        let path = self.folder().join(PROBES);
        let text = fs::read(&path).context("could not read a temporary file")?;
        let unit = Unit::parse(&[(&path, &text)], &[options, &self.arguments(language)].concat())?;
        let errors: Vec<_> =
            unit.errors().iter().map(|error| self.diagnostic(&error.text)).collect();
        Ok(if errors.is_empty() { Ok(unit) } else { Err(errors) })
    }

    /// Gives bindgen's Rust, or the errors in the headers. `builder` has chosen the target.
    pub(super) fn run(
        &self,
        builder: Builder,
        language: Language,
    ) -> Result<Result<String, Vec<Diagnostic>>> {
        // libclang prints each error by itself too, with the staged path and no escaping.
        let _quiet = gag::Gag::stderr();
        let generated = builder
            .header(format!("{}/{PROBES}", self.folder().display()))
            .clang_args(self.arguments(language))
            .detect_include_paths(false)
            .parse_callbacks(Box::new(LeaveMacros))
            .formatter(bindgen::Formatter::None)
            .generate_comments(false)
            .prepend_enum_name(false)
            .derive_debug(false)
            .generate();
        match generated {
            Ok(bindings) => Ok(Ok(bindings.to_string())),
            Err(BindgenError::ClangDiagnostic(errors)) => {
                Ok(Err(errors.lines().map(|line| self.diagnostic(line)).collect()))
            }
            Err(error) => Err(error.into()),
        }
    }

    fn diagnostic(&self, text: &str) -> Diagnostic {
        let staged = || {
            let rest = text.strip_prefix(self.folder().to_str()?)?;
            let [path, line, column, message] = rest.splitn(4, ':').collect::<Vec<_>>()[..] else {
                return None;
            };
            Some(Diagnostic {
                file: path.rsplit(['/', '\\']).next()?.to_owned(),
                line: line.parse().ok()?,
                column: column.parse().ok()?,
                message: message.trim().to_owned(),
            })
        };
        staged().unwrap_or(Diagnostic {
            file: String::new(),
            line: 0,
            column: 0,
            message: text.to_owned(),
        })
    }

    /// The first few `errors`, each at the user's file instead of the staged one.
    pub(super) fn report(
        &self,
        errors: &[Diagnostic],
        sources: &[Source],
        outline: &Outline,
    ) -> anyhow::Error {
        let relocate = |error: &Diagnostic| {
            let Diagnostic { file, line, message, .. } = error;
            let probed = self
                .probed_by(error)
                .and_then(|name| Some((name, outline.occurrences(name).first()?)));
            match (probed, sources.iter().find(|source| source.name == *file)) {
                (Some((name, occurrence)), _) => {
                    format!(
                        "{}: {message} (in {name}; if it is no constant, skip it with a rule)",
                        occurrence.at
                    )
                }
                (_, Some(source)) => {
                    format!("{}:{}: {message}", source.path, source.text.lines().count().min(*line))
                }
                _ => message.clone(),
            }
        };
        let errors = errors.iter().take(5).map(relocate).collect::<Vec<_>>().join("\n");
        let hint = match errors.contains("unknown type name") {
            true => "\nA type of another SDK needs a stand-in under [foreign] in the config.",
            false => "",
        };
        anyhow!("the headers do not compile:\n{errors}{hint}")
    }
}

#[derive(Debug)]
struct LeaveMacros;

impl ParseCallbacks for LeaveMacros {
    fn will_parse_macro(&self, _: &str) -> MacroParsingBehavior {
        MacroParsingBehavior::Ignore
    }
}
