//! Runs a probe in a process of its own, and says how it ended.

use std::path::Path;
use std::process::{Command, Stdio};
use std::time::Duration;
use std::{env, fs, io};

use serde::de::DeserializeOwned;
use tempfile::TempDir;
use wait_timeout::ChildExt;

use super::icd;

/// How many of a crashed process's last lines are shown.
const LAST_LINES: usize = 5;

#[derive(Clone, Copy)]
pub(super) struct Prober<'a> {
    pub(super) timeout: Duration,
    /// The only ICD files that the loader is to see, instead of the user's.
    pub(super) vendors: Option<&'a Path>,
}

impl Prober<'_> {
    /// What `cl-info probe ARGUMENTS` finds, or why it finds nothing.
    pub(super) fn ask<T: DeserializeOwned>(&self, arguments: &[&str]) -> Result<T, String> {
        self.run(arguments).unwrap_or_else(|error| Err(format!("could not be tried: {error}")))
    }

    fn run<T: DeserializeOwned>(&self, arguments: &[&str]) -> io::Result<Result<T, String>> {
        let scratch = TempDir::new()?;
        let (answer, log) = (scratch.path().join("answer"), scratch.path().join("log"));
        let mut command = Command::new(env::current_exe()?);
        command.arg("probe").arg(&answer).args(arguments);
        command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(fs::File::create(&log)?);
        if let Some(vendors) = self.vendors {
            command.env(icd::VENDORS, vendors).env_remove(icd::FILENAMES);
        }
        let mut child = command.spawn()?;
        let Some(status) = child.wait_timeout(self.timeout)? else {
            // It is not waited for: a process that hangs in the kernel outlasts its kill.
            child.kill()?;
            return Ok(Err(format!("hangs: no answer in {} s", self.timeout.as_secs())));
        };
        if status.success() && answer.exists() {
            return Ok(serde_json::from_slice(&fs::read(answer)?)?);
        }
        let log = fs::read(log)?;
        let log = String::from_utf8_lossy(&log);
        let lines = Vec::from_iter(log.lines());
        let last = lines[lines.len().saturating_sub(LAST_LINES)..].join("\n");
        Ok(Err(format!("crashes ({status})\n{last}")))
    }
}
