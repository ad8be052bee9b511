//! Runs bindgen over the staged headers, the same way on every host.

use std::fmt::Write;
use std::fs;

use anyhow::{Context, Result, anyhow};
use bindgen::callbacks::{MacroParsingBehavior, ParseCallbacks};
use bindgen::{BindgenError, Builder};
use tempfile::TempDir;

use super::{Outline, Source, stage};
use crate::config::Config;

/// Each macro initialises a variable with this before its name, so that clang evaluates it.
/// That gives C's own type and value for casts, floats and shifts alike, in one pass.
pub(super) const PROBE: &str = "cl_gen_probe_";
const PROBES: &str = "probes.h";
const LINES_PER_PROBE: usize = 3;

pub(super) struct Clang<'a> {
    folder: TempDir,
    sources: &'a [Source],
    outline: &'a Outline,
    values: &'a [&'a str],
}

impl<'a> Clang<'a> {
    pub(super) fn new(
        sources: &'a [Source],
        config: &Config,
        outline: &'a Outline,
        values: &'a [&'a str],
    ) -> Result<Self> {
        // bindgen would panic.
        super::kernels::libclang::load()?;
        let folder =
            TempDir::with_prefix("cl-gen-").context("could not make a temporary folder")?;
        stage(folder.path(), sources, config, outline)?;
        let mut probes = "#include <all.h>\n".to_owned();
        for name in values {
            writeln!(probes, "#ifdef {name}\nconst __auto_type {PROBE}{name} = {name};\n#endif")?;
        }
        fs::write(folder.path().join(PROBES), probes)
            .context("could not write a temporary file")?;
        Ok(Self { folder, sources, outline, values })
    }

    pub(super) fn declarations(&self) -> Result<String> {
        self.run(bindgen::builder(), "x86_64")
    }

    pub(super) fn values_and_types_on_32_bits(&self) -> Result<String> {
        let wanted = bindgen::builder().allowlist_var(format!("{PROBE}.*")).allowlist_type(".*");
        // 64-bit numbers are aligned to 8 bytes, as on 32-bit Windows and Arm.
        self.run(wanted.clang_arg("-malign-double"), "i686")
    }

    fn run(&self, builder: Builder, processor: &str) -> Result<String> {
        let folder = self.folder.path().display();
        // libclang prints each error by itself too, with the staged path and no escaping.
        let _quiet = gag::Gag::stderr();
        let generated = builder
            .header(format!("{folder}/{PROBES}"))
            .clang_arg(format!("--target={processor}-unknown-linux-gnu"))
            .clang_args(["-xc", "-std=gnu11", "-nostdinc", "-ffreestanding", "-w"])
            .clang_args(["-Wno-#pragma-messages", "-Wno-#warnings", &format!("-I{folder}")])
            .detect_include_paths(false)
            .parse_callbacks(Box::new(LeaveMacros))
            .formatter(bindgen::Formatter::None)
            .generate_comments(false)
            .prepend_enum_name(false)
            .derive_debug(false)
            .generate();
        match generated {
            Ok(bindings) => Ok(bindings.to_string()),
            Err(BindgenError::ClangDiagnostic(errors)) => {
                let errors: Vec<_> =
                    errors.lines().take(5).map(|line| self.relocate(line)).collect();
                let errors = errors.join("\n");
                let hint = match errors.contains("unknown type name") {
                    true => {
                        "\nA type of another SDK needs a stand-in under [foreign] in the config."
                    }
                    false => "",
                };
                Err(anyhow!("the headers do not compile:\n{errors}{hint}"))
            }
            Err(error) => Err(error.into()),
        }
    }

    /// Points a diagnostic at the user's file instead of the staged one.
    fn relocate(&self, diagnostic: &str) -> String {
        let staged = || {
            let rest = diagnostic.strip_prefix(self.folder.path().to_str()?)?.get(1..)?;
            let (file, rest) = rest.split_once(':')?;
            let (line, rest) = rest.split_once(':')?;
            let (line, message) = (line.parse::<usize>().ok()?, rest.split_once(':')?.1);
            if file == PROBES {
                let name = self.values.get(line.checked_sub(2)? / LINES_PER_PROBE)?;
                let at = &self.outline.sites(name).first()?.at;
                return Some(format!(
                    "{at}:{message} (in {name}; if it is no constant, skip it with a rule)"
                ));
            }
            let source = self.sources.iter().find(|source| file.get(3..) == Some(&source.name))?;
            Some(format!("{}:{}:{message}", source.path, line.min(source.text.lines().count())))
        };
        staged().unwrap_or_else(|| diagnostic.to_owned())
    }
}

#[derive(Debug)]
struct LeaveMacros;

impl ParseCallbacks for LeaveMacros {
    fn will_parse_macro(&self, _: &str) -> MacroParsingBehavior {
        MacroParsingBehavior::Ignore
    }
}
