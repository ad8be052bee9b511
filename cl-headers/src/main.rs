//! The command line that the set-up script uses to fill the cache.

use std::io::{self, Write};
use std::path::PathBuf;
use std::process::ExitCode;

use cl_headers::{Cache, Error, Pins};
use clap::Parser;

/// Obtains, verifies and caches pinned releases of the Khronos OpenCL headers.
#[derive(Parser)]
#[command(version)]
enum Command {
    /// Print a release's verified CL/ folder, downloading its git tag if it is not cached
    Path {
        /// [default: the current pin]
        release: Option<String>,
    },
    /// Fill the cache from a folder that matches the pin
    Import {
        /// A folder that holds CL/, or CL/ itself
        folder: PathBuf,
        /// [default: the current pin]
        release: Option<String>,
    },
    /// Print the package that holds a release, as manager:requirement
    Package {
        /// [default: the current pin]
        release: Option<String>,
    },
    /// Print the name of each pinned release
    List,
}

fn run(command: Command) -> Result<String, Error> {
    let pins = Pins::built_in()?;
    let pinned = |name: Option<String>| name.map_or(pins.current(), |name| pins.release(&name));
    Ok(match command {
        Command::Path { release } => {
            Cache::from_env()?.get(pinned(release)?)?.folder().display().to_string()
        }
        Command::Import { folder, release } => {
            Cache::from_env()?.import(pinned(release)?, &folder)?.folder().display().to_string()
        }
        Command::Package { release } => pinned(release)?.package().unwrap_or_default().to_owned(),
        Command::List => {
            pins.releases().map(|release| release.name()).collect::<Vec<_>>().join("\n")
        }
    })
}

fn main() -> ExitCode {
    // A reader that has closed its pipe wants no more, so write errors are dropped.
    match run(Command::parse()) {
        Ok(answer) => {
            _ = writeln!(io::stdout(), "{answer}");
            ExitCode::SUCCESS
        }
        Err(error) => {
            _ = writeln!(io::stderr(), "cl-headers: {error}");
            ExitCode::from(2)
        }
    }
}
