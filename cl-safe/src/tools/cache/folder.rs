//! Stores the cache's files. Each is written completely or not at all, and old ones are removed
//! when they take too much room.

use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::path::PathBuf;
use std::time::SystemTime;

use super::key::Key;
use crate::foundation::error::{Error, Result};

/// The cache never touches a file without this ending. Unfinished files have it too, so that they
/// are removed in time.
const ENDING: &str = ".cl-program";

#[derive(Debug)]
pub(super) struct Folder {
    pub(super) path: PathBuf,
    pub(super) limit: u64,
}

impl Folder {
    pub(super) fn read(&self, key: &Key) -> Result<Option<Vec<u8>>> {
        let path = self.file(key);
        let read = || {
            let mut bytes = Vec::new();
            File::open(&path)?.take(self.limit).read_to_end(&mut bytes).map(|_| bytes)
        };
        let bytes = match read() {
            Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(None),
            bytes => bytes.map_err(|cause| Error::io(format!("read {}", path.display()), cause))?,
        };
        // The modification time decides what is removed first. Failing to set it is harmless, as in
        // a read-only cache.
        _ = File::options()
            .write(true)
            .open(path)
            .and_then(|file| file.set_modified(SystemTime::now()));
        Ok(Some(bytes))
    }

    pub(super) fn write(&self, key: &Key, bytes: &[u8]) -> Result<()> {
        if bytes.len() as u64 > self.limit {
            // The limit may have been lowered since the folder was last trimmed.
            _ = self.trim();
            return Err(Error::invalid_input("it is larger than the cache's limit"));
        }
        let write = || {
            fs::create_dir_all(&self.path)?;
            let mut file = tempfile::Builder::new().suffix(ENDING).tempfile_in(&self.path)?;
            file.write_all(bytes)?;
            file.as_file().set_modified(SystemTime::now())?;
            file.persist(self.file(key))?;
            self.trim()
        };
        write().map_err(|cause| Error::io(format!("write to {}", self.path.display()), cause))
    }

    fn trim(&self) -> io::Result<()> {
        // Another process may remove any of these files at any time.
        let entries = fs::read_dir(&self.path)?.filter_map(|entry| {
            let entry =
                entry.ok().filter(|entry| entry.file_name().to_string_lossy().ends_with(ENDING))?;
            let facts = entry.metadata().ok()?;
            Some((facts.modified().ok()?, facts.len(), entry.path()))
        });
        let mut entries: Vec<_> = entries.collect();
        entries.sort_unstable();
        let mut kept = 0u64;
        for (_, size, path) in entries.into_iter().rev() {
            kept = kept.saturating_add(size);
            if kept > self.limit {
                _ = fs::remove_file(path);
            }
        }
        Ok(())
    }

    fn file(&self, key: &Key) -> PathBuf {
        self.path.join(format!("{key}{ENDING}"))
    }
}
