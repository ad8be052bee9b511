//! Changes the files under a folder all together or not at all, even if the process is killed.
//!
//! A run works in `.cl-gen` under the root, and holds a lock on a file there. It writes the new
//! files and copies of the old ones into that folder, then a journal that lists them. Only then does
//! it rename each new file over its target, so a file that exists is never missing. Whoever finds a
//! journal with work left in it, after an error or at the start of the next run, puts the old files back.

use std::fs::{self, File};
use std::io::{self, ErrorKind};
use std::path::{Component, Path, PathBuf};

use anyhow::{Context, Result, ensure};
use same_file::Handle;
use serde::{Deserialize, Serialize};

const WORK: &str = ".cl-gen";
const LOCK: &str = "lock";
const JOURNAL: &str = "journal";
/// The folders for the new files, and for copies of those that they replace.
const NEW: &str = "new";
const OLD: &str = "old";
const FORMAT: u32 = 1;

/// A folder that no other run changes while this value lives.
#[derive(Debug)]
pub(crate) struct Root {
    path: PathBuf,
    /// Whether the folder was made for this run, which takes it away again if it stays empty.
    is_new: bool,
    _lock: Handle,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Journal {
    format: u32,
    removed: Vec<String>,
    replaced: Vec<String>,
    added: Vec<String>,
}

impl Root {
    /// Waits until no other run has the folder, then undoes what an interrupted one has left.
    pub(crate) fn claim(path: &Path) -> Result<Self> {
        let is_new = !path.exists();
        let lock = lock(&path.join(WORK))
            .with_context(|| format!("could not write {}", path.display()))?;
        let root = Self { path: path.to_owned(), is_new, _lock: lock };
        root.recover().with_context(|| {
            format!("could not undo the interrupted run in {}", root.work("").display())
        })?;
        Ok(root)
    }

    pub(crate) fn path(&self) -> &Path {
        &self.path
    }

    /// Removes files, then writes others in the order given.
    pub(super) fn replace(&self, removed: &[String], written: &[(&str, &str)]) -> Result<()> {
        let outcome = self.stage(removed, written).and_then(|()| {
            for name in removed {
                self.remove(name).with_context(|| self.could_not_write(name))?;
            }
            written.iter().try_for_each(|(name, _)| {
                move_file(&self.work(NEW).join(name), &self.path.join(name))
                    .with_context(|| self.could_not_write(name))
            })
        });
        // The first error is the one to report.
        let recovered = self.recover();
        outcome.and(recovered)
    }

    fn stage(&self, removed: &[String], written: &[(&str, &str)]) -> Result<()> {
        let names = written.iter().map(|(name, _)| (*name).to_owned());
        let (replaced, added) = names.partition(|name| self.path.join(name).is_file());
        let journal = Journal { format: FORMAT, removed: removed.to_vec(), replaced, added };
        for (name, text) in written {
            write_file(&self.work(NEW).join(name), text.as_bytes())
                .with_context(|| self.could_not_write(name))?;
        }
        // A link that leads to no file has no content to keep.
        let lost = journal.removed.iter().chain(&journal.replaced);
        for name in lost.filter(|name| self.path.join(name).is_file()) {
            fs::read(self.path.join(name))
                .and_then(|bytes| write_file(&self.work(OLD).join(name), &bytes))
                .with_context(|| self.could_not_write(name))?;
        }
        let draft = self.work(OLD).join(WORK);
        write_file(&draft, &serde_json::to_vec(&journal)?)
            .and_then(|()| fs::rename(draft, self.work(JOURNAL)))
            .with_context(|| self.could_not_write(WORK))
    }

    /// Puts the old files back unless the journal's work is all done, and clears the work folder.
    /// It can be interrupted and run again.
    fn recover(&self) -> Result<()> {
        if self.work(JOURNAL).exists() {
            let journal = Journal::read(&self.work(JOURNAL))?;
            let is_waiting = |name: &String| self.work(NEW).join(name).is_file();
            if journal.replaced.iter().chain(&journal.added).any(is_waiting) {
                for name in journal.added.iter().filter(|name| !is_waiting(name)) {
                    self.remove(name)?;
                }
                let moved = journal.replaced.iter().filter(|name| !is_waiting(name));
                for name in moved.chain(&journal.removed) {
                    unless_missing(move_file(&self.work(OLD).join(name), &self.path.join(name)))?;
                }
                journal.added.iter().for_each(|name| self.remove_empty_folders_above(name));
            }
            fs::remove_file(self.work(JOURNAL))?;
        }
        Ok([NEW, OLD]
            .iter()
            .try_for_each(|folder| unless_missing(fs::remove_dir_all(self.work(folder))))?)
    }

    fn remove(&self, name: &str) -> io::Result<()> {
        unless_missing(fs::remove_file(self.path.join(name)))?;
        self.remove_empty_folders_above(name);
        Ok(())
    }

    fn remove_empty_folders_above(&self, name: &str) {
        let folders =
            Path::new(name).ancestors().skip(1).filter(|folder| !folder.as_os_str().is_empty());
        folders.for_each(|folder| _ = fs::remove_dir(self.path.join(folder)));
    }

    fn work(&self, name: &str) -> PathBuf {
        self.path.join(WORK).join(name)
    }

    fn could_not_write(&self, name: &str) -> String {
        format!("could not write {}", self.path.join(name).display())
    }
}

/// What cannot be removed here is another run's, or is cleared by the next.
impl Drop for Root {
    fn drop(&mut self) {
        _ = fs::remove_file(self.work(LOCK));
        _ = fs::remove_dir(self.work(""));
        if self.is_new {
            _ = fs::remove_dir(&self.path);
        }
    }
}

impl Journal {
    fn read(path: &Path) -> Result<Self> {
        let journal: Self = serde_json::from_slice(&fs::read(path)?)?;
        ensure!(journal.format == FORMAT, "its journal has the unknown format {}", journal.format);
        for name in [&journal.removed, &journal.replaced, &journal.added].into_iter().flatten() {
            let is_inside =
                Path::new(name).components().all(|part| matches!(part, Component::Normal(_)));
            ensure!(is_inside, "its journal names {name:?}, which is outside the root");
        }
        Ok(journal)
    }
}

/// The system releases the lock when a process ends, however it ends.
fn lock(folder: &Path) -> io::Result<Handle> {
    let path = folder.join(LOCK);
    let open = || {
        fs::create_dir_all(folder)
            .and_then(|()| File::options().create(true).append(true).read(true).open(&path))
    };
    // A run removes the file and its folder as it ends. That can make opening the file
    // fail, or leave this run with a lock on a file that no longer has the name.
    loop {
        let handle = Handle::from_file((0..8).fold(open(), |file, _| file.or_else(|_| open()))?)?;
        fs4::FileExt::lock(handle.as_file())?;
        if Handle::from_path(&path).is_ok_and(|current| current == handle) {
            return Ok(handle);
        }
    }
}

fn write_file(path: &Path, bytes: &[u8]) -> io::Result<()> {
    fs::create_dir_all(path.parent().unwrap_or(path))?;
    fs::write(path, bytes)
}

fn move_file(from: &Path, to: &Path) -> io::Result<()> {
    fs::create_dir_all(to.parent().unwrap_or(to))?;
    fs::rename(from, to)
}

fn unless_missing(outcome: io::Result<()>) -> io::Result<()> {
    outcome.or_else(|error| if error.kind() == ErrorKind::NotFound { Ok(()) } else { Err(error) })
}
