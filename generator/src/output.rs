//! Writes generated folders whole or not at all, and compares them with what is on disk.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::{fs, io};

use anyhow::{Context, Result};
use tempfile::TempDir;
use walkdir::WalkDir;

type Files = BTreeMap<String, String>;

/// Folders that hold generated files and nothing else, by their paths in the workspace.
#[derive(Debug, Default)]
pub(crate) struct Output {
    folders: BTreeMap<&'static str, Files>,
    /// Files that share their folder with others, such as the lock.
    singles: Files,
}

impl Output {
    pub(crate) fn new(folders: BTreeMap<&'static str, Files>) -> Self {
        Self { folders, singles: BTreeMap::new() }
    }

    pub(crate) fn with_file(mut self, path: &str, text: String) -> Self {
        self.singles.insert(path.to_owned(), text);
        self
    }

    pub(crate) fn file_count(&self) -> usize {
        self.folders.values().map(Files::len).sum::<usize>() + self.singles.len()
    }

    /// A line for each file under `root` that differs, is missing, or should not be there.
    pub(crate) fn drift(&self, root: &Path) -> Vec<String> {
        let singles = self.singles.iter().filter_map(|(path, text)| file_drift(root, path, text));
        self.folders
            .iter()
            .flat_map(|(folder, files)| drift(root, folder, files))
            .chain(singles)
            .collect()
    }

    /// Replaces the folders that differ. The others keep their times, so nothing is rebuilt.
    pub(crate) fn write(&self, root: &Path) -> Result<()> {
        let folders =
            self.folders.iter().filter(|(folder, files)| !drift(root, folder, files).is_empty());
        let folders = folders.map(|(folder, files)| {
            Swap::stage(root.join(folder), |new| {
                files.iter().try_for_each(|(name, text)| write_file(&new.join(name), text))
            })
        });
        let singles =
            self.singles.iter().filter(|(path, text)| file_drift(root, path, text).is_some());
        let singles =
            singles.map(|(path, text)| Swap::stage(root.join(path), |new| write_file(new, text)));
        let swaps = folders.chain(singles).collect::<Result<Vec<_>>>()?;
        for (index, swap) in swaps.iter().enumerate() {
            if let Err(error) = swap.apply() {
                swaps[..=index].iter().for_each(Swap::undo);
                return Err(error)
                    .with_context(|| format!("could not replace {}", swap.target.display()));
            }
        }
        Ok(())
    }
}

fn drift(root: &Path, folder: &str, files: &Files) -> Vec<String> {
    let path = root.join(folder);
    let changed =
        files.iter().filter_map(|(name, text)| file_drift(root, &format!("{folder}/{name}"), text));
    let found = WalkDir::new(&path).min_depth(1).sort_by_file_name().into_iter().flatten();
    let extra = found.filter(|entry| !entry.file_type().is_dir()).filter_map(|entry| {
        let name = entry.path().strip_prefix(&path).ok()?.to_string_lossy().replace('\\', "/");
        (!files.contains_key(&name)).then(|| format!("{folder}/{name} is not generated"))
    });
    changed.chain(extra).collect()
}

fn file_drift(root: &Path, path: &str, text: &str) -> Option<String> {
    match fs::read(root.join(path)) {
        // A checkout on Windows may have other line ends.
        Ok(found)
            if String::from_utf8_lossy(&found)
                .trim_start_matches('\u{feff}')
                .lines()
                .eq(text.lines()) =>
        {
            None
        }
        Ok(_) => Some(format!("{path} differs")),
        Err(_) => Some(format!("{path} is missing")),
    }
}

fn write_file(path: &Path, text: &str) -> io::Result<()> {
    fs::create_dir_all(path.parent().unwrap_or(path))?;
    fs::write(path, text)
}

/// New content beside its target, so that a rename puts it in place.
struct Swap {
    target: PathBuf,
    scratch: TempDir,
}

impl Swap {
    /// `fill` writes the new file or folder at the path that it is given.
    fn stage(target: PathBuf, fill: impl FnOnce(&Path) -> io::Result<()>) -> Result<Self> {
        let context = format!("could not write {}", target.display());
        let parent = target.parent().unwrap_or(&target);
        let scratch =
            fs::create_dir_all(parent).and_then(|()| TempDir::with_prefix_in(".cl-gen-", parent));
        let swap = Self { scratch: scratch.context(context.clone())?, target };
        fill(&swap.new_content()).context(context)?;
        Ok(swap)
    }

    fn new_content(&self) -> PathBuf {
        self.scratch.path().join("new")
    }

    fn old_content(&self) -> PathBuf {
        self.scratch.path().join("old")
    }

    fn apply(&self) -> io::Result<()> {
        if self.target.exists() {
            fs::rename(&self.target, self.old_content())?;
        }
        fs::rename(self.new_content(), &self.target)
    }

    /// The error that led here is the one to report, so a second is not.
    fn undo(&self) {
        if !self.new_content().exists() {
            _ = fs::rename(&self.target, self.new_content());
        }
        _ = fs::rename(self.old_content(), &self.target);
    }
}
