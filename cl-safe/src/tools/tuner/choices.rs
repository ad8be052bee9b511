//! Keeps a tuner's choices on disk. A file has a line with its format, and a line with a name.

use std::io::{Read, Write};
use std::path::{Path, PathBuf};
use std::time::Duration;
use std::{fs, io};

use sha2::{Digest, Sha256};

use crate::discovery::device::Device;
use crate::foundation::error::Result;

const FORMAT: &str = "cl-safe tuning 1";

/// The files for one list of candidates.
pub(super) struct Choice {
    of_all: PathBuf,
    /// A choice among the first few holds only for the budget that has left out the others.
    in_budget: PathBuf,
}

fn content(name: &str) -> String {
    format!("{FORMAT}\n{}\n", name.escape_debug())
}

impl Choice {
    pub(super) fn of(
        folder: &Path,
        device: &Device,
        source: &str,
        size: &[usize],
        names: &[String],
        budget: Duration,
    ) -> Result<Self> {
        let classes = Vec::from_iter(
            size.iter().map(|number| number.checked_ilog2().map_or(0, |power| power as u8 + 1)),
        );
        let facts = [
            // Programs that share a folder then leave the files of other formats alone.
            FORMAT.to_owned(),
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
        let key = hex::encode(digest.finalize());
        Ok(Self {
            of_all: folder.join(format!("{key}.txt")),
            in_budget: folder.join(format!("{key}-{}ms.txt", budget.as_millis())),
        })
    }

    /// Returns the index of the name that a file has, if it is whole.
    pub(super) fn read(&self, names: &[String]) -> Option<usize> {
        let longest = names.iter().map(|name| content(name).len()).max()?;
        [&self.of_all, &self.in_budget].into_iter().find_map(|path| {
            let mut found = String::new();
            fs::File::open(path).ok()?.take(2 * longest as u64).read_to_string(&mut found).ok()?;
            // The last line end has to be there too, since one name can be the start of another.
            let found = found.trim_start_matches('\u{feff}').replace("\r\n", "\n");
            names.iter().position(|name| found == content(name))
        })
    }

    /// A choice that cannot be kept is still good for this run.
    pub(super) fn write(&self, name: &str, has_tried_all: bool) {
        let path = if has_tried_all { &self.of_all } else { &self.in_budget };
        let write = |folder: &Path| {
            if !has_tried_all {
                // Any choice there has just failed, and would be read before this one.
                _ = fs::remove_file(&self.of_all);
            }
            fs::create_dir_all(folder)?;
            let mut file = tempfile::NamedTempFile::new_in(folder)?;
            file.write_all(content(name).as_bytes())?;
            file.persist(path).map(drop).map_err(io::Error::from)
        };
        if let Some(Err(error)) = path.parent().map(write) {
            log::warn!("the tuner's choice was not written to {}: {error}", path.display());
        }
    }
}
