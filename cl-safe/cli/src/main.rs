//! The `cl-info` command.

mod json;
mod report;
mod text;

use std::io::{self, Write};
use std::process::ExitCode;

use cl_safe::{ErrorKind, Platform};
use clap::Parser;

use report::PlatformReport;

const NO_PLATFORM: &str = "no OpenCL platform was found. Install the driver of your GPU, \
    or PoCL to use the CPU (on Debian or Ubuntu: `apt install pocl-opencl-icd`)";

/// Reports every OpenCL platform and device.
#[derive(Parser)]
#[command(
    version,
    after_help = "OPENCL_LIBRARY names another OpenCL library; CL_TRACE=1 logs each call.\n\
                  Exit status: 0 reported, even with no platform; 1 OpenCL failed; 2 bad usage."
)]
struct Options {
    /// A short tree, with the index pairs that CL_DEVICE takes
    #[arg(short, long, conflicts_with = "json")]
    list: bool,
    /// Every key, as JSON
    #[arg(long)]
    json: bool,
}

fn main() -> ExitCode {
    let options = Options::parse();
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
                _ => return ExitCode::FAILURE,
            }
        }
    };
    let reports = || platforms.iter().map(PlatformReport::of).collect::<Vec<_>>();
    let mut out = io::BufWriter::new(io::stdout().lock());
    let written = match options {
        Options { list: true, .. } => text::write_tree(&mut out, &platforms),
        Options { json: true, .. } => writeln!(out, "{:#}", json::document(&reports())),
        _ => text::write_report(&mut out, &reports()),
    };
    match written.and_then(|()| out.flush()) {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => {
            complain(&error);
            ExitCode::FAILURE
        }
        _ => ExitCode::SUCCESS,
    }
}

fn complain(message: &dyn std::fmt::Display) {
    _ = writeln!(io::stderr(), "cl-info: {message}");
}
