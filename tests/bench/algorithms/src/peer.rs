//! A library in another language, which runs in a process of its own.
//!
//! A request is one line: the work's name, the number of words, the number of repeats, and the path
//! of a file of those words. The answer is a line with the median seconds and the result's checksum,
//! or an empty line if the library has no such algorithm.

use std::ffi::OsStr;
use std::io::{BufRead, BufReader, Write};
use std::path::Path;
use std::process::{Child, ChildStdout, Command, Stdio};

use anyhow::{Context, Result, ensure};

use crate::job::{Contender, Job, Measurement};

pub(crate) struct Peer {
    process: Child,
    answers: BufReader<ChildStdout>,
}

impl Peer {
    /// `drivers` is the value that the process gets for `OCL_ICD_FILENAMES`.
    pub(crate) fn start(program: &Path, device: &str, drivers: Option<&OsStr>) -> Result<Self> {
        let mut command = Command::new(program);
        command.arg(device).envs(drivers.map(|files| ("OCL_ICD_FILENAMES", files)));
        let started = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn();
        let mut process =
            started.with_context(|| format!("could not start {}", program.display()))?;
        let answers = BufReader::new(process.stdout.take().expect("it is piped"));
        Ok(Self { process, answers })
    }
}

impl Contender for Peer {
    fn measure(&mut self, job: &Job) -> Result<Option<Measurement>> {
        let (work, len, path) = (job.work.name(), job.input.len(), job.file.path().display());
        let requests = self.process.stdin.as_mut().expect("it is piped");
        writeln!(requests, "{work} {len} {} {path}", job.repeats)?;
        let mut answer = String::new();
        ensure!(self.answers.read_line(&mut answer)? > 0, "the process has ended");
        let Some((seconds, checksum)) = answer.trim().split_once(' ') else { return Ok(None) };
        Ok(Some(Measurement { seconds: seconds.parse()?, checksum: checksum.parse()? }))
    }
}

impl Drop for Peer {
    fn drop(&mut self) {
        // Waiting closes its input, which ends it.
        _ = self.process.wait();
    }
}
