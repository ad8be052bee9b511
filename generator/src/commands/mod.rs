//! What each command does.

use std::fmt::Write;
use std::path::PathBuf;

use anyhow::Result;
use clap::{Args, Parser};

use crate::analysis::{Analysis, sources};
use crate::config::Config;
use crate::emit::emit;
use crate::workspace::Workspace;

/// Generates Rust bindings and info-key tables from the Khronos OpenCL headers.
#[derive(Debug, Parser)]
#[command(
    name = "cl-gen",
    version,
    after_help = "Exit status: 0 all is well, 1 a check found something, 2 an error."
)]
#[non_exhaustive]
pub enum Command {
    /// Write the bindings
    Generate(Inputs),
    /// Name the files that differ from what `generate` would write, and gaps in the config
    Check(Inputs),
}

/// What to generate from, and where to.
#[derive(Debug, Args)]
pub struct Inputs {
    /// A folder that holds CL/, or CL/ itself [default: the pinned release]
    #[arg(long, value_name = "DIR")]
    headers: Option<PathBuf>,
    /// The root to write under [default: the checkout that the current folder is in]
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
}

/// What a command that ran to its end has to say.
#[derive(Debug)]
#[non_exhaustive]
pub struct Outcome {
    /// The report, for standard output.
    pub text: String,
    /// Whether a check found something.
    pub found_fault: bool,
}

impl Command {
    /// Runs the command.
    pub fn run(&self) -> Result<Outcome> {
        match self {
            Self::Generate(inputs) => generate(inputs),
            Self::Check(inputs) => check(inputs),
        }
    }
}

impl Inputs {
    fn analyse(&self) -> Result<(Workspace, Config, Analysis)> {
        let workspace = Workspace::new(self.out.as_deref());
        workspace.root()?;
        let config = workspace.config()?;
        let analysis =
            Analysis::new(&sources(&workspace.headers(self.headers.as_deref())?), &config)?;
        Ok((workspace, config, analysis))
    }
}

fn generate(inputs: &Inputs) -> Result<Outcome> {
    let (workspace, _, analysis) = inputs.analyse()?;
    let output = emit(&analysis.api)?;
    output.write(workspace.root()?)?;
    let mut text = String::new();
    for message in analysis.untyped_keys() {
        writeln!(text, "{message}")?;
    }
    write!(
        text,
        "{} files under {}\n{analysis}",
        output.file_count(),
        workspace.root()?.display()
    )?;
    Ok(Outcome { text, found_fault: false })
}

fn check(inputs: &Inputs) -> Result<Outcome> {
    let (workspace, config, analysis) = inputs.analyse()?;
    let output = emit(&analysis.api)?;
    let mut faults = output.drift(workspace.root()?);
    if !faults.is_empty() {
        faults.push("the generated files have drifted; run `cl-gen generate`".to_owned());
    }
    faults.extend(analysis.untyped_keys());
    // The config is written for the pin; other releases lack some of what it names.
    if inputs.headers.is_none() {
        faults.extend(analysis.stale_rules(&config));
    }
    Ok(match faults.is_empty() {
        true => Outcome {
            text: format!("{} generated files are up to date\n", output.file_count()),
            found_fault: false,
        },
        false => Outcome { text: faults.join("\n") + "\n", found_fault: true },
    })
}
