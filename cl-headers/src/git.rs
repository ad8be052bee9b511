//! Downloads one tag of a git repository.

use std::path::Path;
use std::process::{Command, Stdio};

use crate::Error;

pub(crate) fn clone_tag(repository: &str, tag: &str, into: &Path) -> Result<(), Error> {
    let failed =
        |cause| Error::Download { repository: repository.to_owned(), tag: tag.to_owned(), cause };
    let output = Command::new("git")
        // Give up on a stalled transfer, so that the set-up script can turn to a package.
        .args(["-c", "http.lowSpeedLimit=1000", "-c", "http.lowSpeedTime=30"])
        .args(["clone", "--quiet", "--depth=1", "--branch", tag, "--", repository])
        .arg(into)
        .env("GIT_TERMINAL_PROMPT", "0")
        .stdin(Stdio::null())
        .output()
        .map_err(|error| failed(format!("git did not start: {error}")))?;
    if output.status.success() {
        return Ok(());
    }
    let said = String::from_utf8_lossy(&output.stderr);
    Err(failed(format!("git ended with {}: {}", output.status, said.trim())))
}
