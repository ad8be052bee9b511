//! Keeps a tuner's choices on disk. A file has a line with its format, and a line with a name.

use std::io::{Read, Write};
use std::path::{Path, PathBuf};
use std::{fs, io};

use sha2::{Digest, Sha256};

use crate::discovery::device::Device;
use crate::foundation::error::Result;

const FORMAT: &str = "cl-safe tuning 1";

/// The file for one list of candidates.
pub(super) struct Choice(PathBuf);

fn content(name: &str) -> String {
    format!("{FORMAT}\n{name}\n")
}

impl Choice {
    pub(super) fn of(
        folder: &Path,
        device: &Device,
        source: &str,
        size: &[usize],
        names: &[String],
    ) -> Result<Self> {
        let classes = Vec::from_iter(
            size.iter().map(|number| number.checked_ilog2().map_or(0, |power| power as u8 + 1)),
        );
        let facts = [
            device.platform().version()?,
            device.name()?,
            device.driver_version()?,
            device.max_compute_units()?.to_string(),
        ];
        let mut digest = Sha256::new();
        for part in
            facts.iter().chain(names).map(String::as_bytes).chain([source.as_bytes(), &classes])
        {
            digest.update((part.len() as u64).to_le_bytes());
            digest.update(part);
        }
        Ok(Self(folder.join(hex::encode(digest.finalize()) + ".txt")))
    }

    /// Returns the index of the name that the file has, if it is whole.
    pub(super) fn read(&self, names: &[String]) -> Option<usize> {
        let (longest, mut found) =
            (names.iter().map(|name| content(name).len()).max()?, String::new());
        fs::File::open(&self.0).ok()?.take(2 * longest as u64).read_to_string(&mut found).ok()?;
        names
            .iter()
            .position(|name| found.trim_start_matches('\u{feff}').lines().eq(content(name).lines()))
    }

    /// A choice that cannot be kept is still good for this run.
    pub(super) fn write(&self, name: &str) {
        let write = |folder: &Path| {
            fs::create_dir_all(folder)?;
            let mut file = tempfile::NamedTempFile::new_in(folder)?;
            file.write_all(content(name).as_bytes())?;
            file.persist(&self.0).map(drop).map_err(io::Error::from)
        };
        if let Some(Err(error)) = self.0.parent().map(write) {
            log::warn!("the tuner's choice was not written to {}: {error}", self.0.display());
        }
    }
}
