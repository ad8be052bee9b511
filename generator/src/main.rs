//! The `cl-gen` command.

use std::io::{self, Write};
use std::process::ExitCode;

use anyhow::{Context, Result};
use cl_gen::Command;
use clap::Parser;

fn main() -> ExitCode {
    match run() {
        Ok(found_fault) => ExitCode::from(u8::from(found_fault)),
        Err(error) => {
            _ = writeln!(io::stderr(), "cl-gen: {}", printable(&format!("{error:#}")));
            ExitCode::from(2)
        }
    }
}

fn run() -> Result<bool> {
    let outcome = Command::parse().run()?;
    match io::stdout().write_all(printable(&outcome.text).as_bytes()) {
        // A reader that has closed its pipe wants no more.
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => {}
        written => written.context("could not write the report")?,
    }
    Ok(outcome.found_fault)
}

/// Messages quote headers and configs, whose control characters must not reach a terminal.
fn printable(text: &str) -> String {
    let escape = |c: char| {
        if c.is_control() && c != '\n' { c.escape_debug().to_string() } else { c.to_string() }
    };
    text.chars().map(escape).collect()
}
