//! The `cl-gen` command.

use std::io::{self, Write};
use std::process::ExitCode;

use cl_gen::Command;
use clap::Parser;

fn main() -> ExitCode {
    // A reader that has closed its pipe wants no more, so write errors are dropped.
    match Command::parse().run() {
        Ok(outcome) => {
            _ = io::stdout().write_all(printable(&outcome.text).as_bytes());
            ExitCode::from(u8::from(outcome.found_fault))
        }
        Err(error) => {
            _ = writeln!(io::stderr(), "cl-gen: {}", printable(&format!("{error:#}")));
            ExitCode::from(2)
        }
    }
}

/// Messages quote headers and configs, whose control characters must not reach a terminal.
fn printable(text: &str) -> String {
    let escape = |c: char| {
        if c.is_control() && c != '\n' { c.escape_debug().to_string() } else { c.to_string() }
    };
    text.chars().map(escape).collect()
}
