//! The command line, and a module for what each command does.

mod coverage;
mod explain;
mod generate;
mod guesses;
mod kernels;
mod macro_options;
mod new_crate;
mod report;
mod upgrade;

use std::path::PathBuf;

use anyhow::Result;
use clap::{Args, Parser, Subcommand};

use crate::analysis::Analysis;
use crate::diff::{Format, diff, render};
use crate::workspace::Workspace;

pub use kernels::Kernels;

const MORE_HELP: &str = "\
Examples:
  cl-gen kernels nbody.cl --out nbody.rs     write typed Rust for your own kernels
  cl-gen crate cl_acme.h --name acme --out acme
                                             write a crate for a vendor's or a library's header
  cl-gen generate                            regenerate the checkout or crate that you are in
  cl-gen generate --headers DIR --out ROOT   anywhere else, with the built-in config
  cl-gen diff 2025.06.13 2026.05.29          see what a release changes
  cl-gen explain CL_DEVICE_NAME              see what a C name becomes, and why

Environment:
  CL_HEADERS_CACHE        the folder that keeps header releases
  CL_HEADERS_SOURCE       `packages` never downloads a release with git
  CL_HEADERS_REPOSITORY   the git repository, instead of Khronos'
  LIBCLANG_PATH           the folder that holds libclang

Exit status: 0 all is well, 1 a check found something, 2 an error.";

/// Generates Rust for OpenCL: from Khronos' headers, a vendor's or a library's, and your own kernels.
#[derive(Debug, Parser)]
#[command(name = "cl-gen", version, after_help = MORE_HELP)]
pub struct Command {
    #[command(subcommand)]
    action: Action,
}

#[derive(Debug, Subcommand)]
enum Action {
    /// Write typed Rust for the kernels of OpenCL C files
    Kernels(kernels::KernelsCommand),
    /// Write a crate for the headers of a vendor, or of a library on top of OpenCL
    Crate(new_crate::NewCrate),
    /// Write the bindings
    Generate(HeaderOptions),
    /// Name the files that differ from what `generate` would write, and gaps in the config
    Check(HeaderOptions),
    /// Report what differs between two releases of the headers; exit 1 if something breaks
    Diff {
        /// A release's name, or a folder; in a vendor's crate, a header or a folder
        old: PathBuf,
        /// A release's name, or a folder; in a vendor's crate, a header or a folder
        new: PathBuf,
        /// How to write the report
        #[arg(long, value_enum, default_value_t)]
        format: Format,
        #[command(flatten)]
        workspace: Workspace,
    },
    /// Pin a release, regenerate, and report the changes and what is left to do
    Upgrade(upgrade::Upgrade),
    /// Show where a C name comes from, the rules that touch it, and what it becomes
    Explain {
        /// A function, type, constant or extension, as C spells it
        name: String,
        #[command(flatten)]
        options: HeaderOptions,
    },
    /// Count the functions and keys that cl-safe reaches, and name the others
    Coverage {
        /// Exit 1 if a core function is neither reachable nor superseded
        #[arg(long)]
        check: bool,
        #[command(flatten)]
        options: HeaderOptions,
    },
}

#[derive(Debug, Args)]
struct HeaderOptions {
    /// A folder that holds CL/, or CL/ itself [default: the pinned release]
    #[arg(long, value_name = "DIR")]
    headers: Option<PathBuf>,
    #[command(flatten)]
    workspace: Workspace,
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
        match &self.action {
            Action::Kernels(command) => command.run(),
            Action::Crate(command) => command.run(),
            Action::Generate(options) => generate::generate(options),
            Action::Check(options) => generate::check(options),
            Action::Diff { old, new, format, workspace } => {
                let read = |side| -> Result<_> {
                    let (job, headers) = match workspace.manifest()? {
                        Some(manifest) => {
                            let revised = manifest.at_revision(&workspace.root()?, side)?;
                            (workspace.job_for(Some(&revised))?, workspace.headers(None)?)
                        }
                        None => (workspace.job()?, workspace.find(side)?.0),
                    };
                    Ok(Analysis::new(job.for_comparison(), &headers)?.in_headers())
                };
                let changes = diff(&read(old)?, &read(new)?);
                Ok(Outcome {
                    text: render(&changes, *format)?,
                    found_fault: changes.iter().any(|change| change.breaking),
                })
            }
            Action::Upgrade(upgrade) => upgrade.run(),
            Action::Explain { name, options } => explain::explain(name, options),
            Action::Coverage { check, options } => coverage::coverage(*check, options),
        }
    }
}

impl HeaderOptions {
    fn analyse(&self) -> Result<Analysis> {
        Analysis::new(self.workspace.job()?, &self.workspace.headers(self.headers.as_deref())?)
    }
}
