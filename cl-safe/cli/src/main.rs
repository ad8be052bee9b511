//! The `cl-info` command.

mod doctor;
mod json;
mod report;
mod text;

use std::io::{self, Write};
use std::path::PathBuf;
use std::process::ExitCode;
use std::time::Duration;

use cl_safe::{ErrorKind, Platform};
use clap::{Parser, Subcommand};

use report::PlatformReport;

const NO_PLATFORM: &str = "no OpenCL platform was found. Install the driver of your GPU, \
    or PoCL to use the CPU (on Debian or Ubuntu: `apt install pocl-opencl-icd`). \
    `cl-info doctor` looks for the cause";

const MORE_HELP: &str = "\
With no option, every key of every platform and device is shown.

Environment:
  OPENCL_LIBRARY    the OpenCL library to load, instead of the system's
  OCL_ICD_VENDORS   the folder of ICD files, which name the drivers
  CL_TRACE=1        logs each call

Exit status: 0 reported, even with no platform; 1 OpenCL failed; 2 bad usage.";

/// Reports every OpenCL platform and device.
#[derive(Parser)]
#[command(version, after_help = MORE_HELP, args_conflicts_with_subcommands = true)]
struct Options {
    /// A short tree, with the index pairs that CL_DEVICE takes
    #[arg(short, long, conflicts_with = "json")]
    list: bool,
    /// Every key, as JSON
    #[arg(long)]
    json: bool,
    #[command(subcommand)]
    command: Option<Command>,
}

#[derive(Subcommand)]
enum Command {
    /// Explain why there is no device, and run a small kernel on each that there is
    #[command(
        after_help = "Exit status: 0 there are devices, and each ran the kernel; 1 otherwise."
    )]
    Doctor {
        /// How long a driver may take over one step
        #[arg(long, value_name = "SECONDS", default_value_t = 60)]
        #[arg(value_parser = clap::value_parser!(u64).range(1..=86_400))]
        timeout: u64,
    },
    /// One step of `doctor`
    #[command(hide = true)]
    Probe {
        answer: PathBuf,
        #[command(subcommand)]
        probe: doctor::Probe,
    },
}

fn main() -> ExitCode {
    let options = Options::parse();
    let mut out = io::BufWriter::new(io::stdout().lock());
    let passed = match &options.command {
        Some(Command::Doctor { timeout }) => {
            doctor::examine(&mut out, Duration::from_secs(*timeout))
        }
        Some(Command::Probe { answer, probe }) => probe.answer_in(answer).map(|()| true),
        None => report(&mut out, &options),
    };
    match passed.and_then(|passed| out.flush().map(|()| passed)) {
        Ok(passed) => ExitCode::from(u8::from(!passed)),
        // A reader that has closed its pipe wants no more.
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => ExitCode::SUCCESS,
        Err(error) => {
            complain(&error);
            ExitCode::FAILURE
        }
    }
}

/// Gives whether OpenCL answered, or is simply absent.
fn report(out: &mut impl Write, options: &Options) -> io::Result<bool> {
    let platforms = match Platform::all() {
        Ok(platforms) => {
            if platforms.is_empty() {
                complain(&NO_PLATFORM);
            }
            platforms
        }
        Err(error) => {
            complain(&error);
            match error.kind() {
                ErrorKind::Load(load) if load.is_absent() => Vec::new(),
                _ => return Ok(false),
            }
        }
    };
    let reports = || platforms.iter().map(PlatformReport::of).collect::<Vec<_>>();
    match options {
        Options { list: true, .. } => text::write_tree(out, &platforms)?,
        Options { json: true, .. } => writeln!(out, "{:#}", json::document(&reports()))?,
        _ => text::write_report(out, &reports())?,
    }
    Ok(true)
}

fn complain(message: &dyn std::fmt::Display) {
    _ = writeln!(io::stderr(), "cl-info: {message}");
}
