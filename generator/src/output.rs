//! Writes generated folders whole or not at all, and compares them with what is on disk.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use tempfile::TempDir;
use walkdir::WalkDir;

type Files = BTreeMap<String, String>;

/// Folders that hold generated files and nothing else, by their paths in the workspace.
#[derive(Debug)]
pub(crate) struct Output {
    folders: BTreeMap<&'static str, Files>,
}

impl Output {
    pub(crate) fn new(folders: BTreeMap<&'static str, Files>) -> Self {
        Self { folders }
    }

    pub(crate) fn file_count(&self) -> usize {
        self.folders.values().map(Files::len).sum()
    }

    /// A line for each file under `root` that differs, is missing, or should not be there.
    pub(crate) fn drift(&self, root: &Path) -> Vec<String> {
        self.folders.iter().flat_map(|(folder, files)| drift(root, folder, files)).collect()
    }

    /// Replaces the folders that differ. The others keep their times, so nothing is rebuilt.
    pub(crate) fn write(&self, root: &Path) -> Result<()> {
        let mut swaps = Vec::new();
        for (folder, files) in &self.folders {
            if !drift(root, folder, files).is_empty() {
                let target = root.join(folder);
                let swap = Swap::stage(&target, files);
                swaps.push(swap.with_context(|| format!("could not write {}", target.display()))?);
            }
        }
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
        files.iter().filter_map(|(name, text)| match cl_headers::read_text(&path.join(name)) {
            Ok(found) if found == *text => None,
            Ok(_) => Some(format!("{folder}/{name} differs")),
            Err(_) => Some(format!("{folder}/{name} is missing")),
        });
    let found = WalkDir::new(&path).min_depth(1).sort_by_file_name().into_iter().flatten();
    let extra = found.filter(|entry| !entry.file_type().is_dir()).filter_map(|entry| {
        let name = entry.path().strip_prefix(&path).ok()?.to_string_lossy().replace('\\', "/");
        (!files.contains_key(&name)).then(|| format!("{folder}/{name} is not generated"))
    });
    changed.chain(extra).collect()
}

/// New content beside its target, so that a rename puts it in place.
struct Swap {
    target: PathBuf,
    scratch: TempDir,
}

impl Swap {
    fn stage(target: &Path, files: &Files) -> std::io::Result<Self> {
        let parent = target.parent().unwrap_or(target);
        fs::create_dir_all(parent)?;
        let swap = Self {
            target: target.to_owned(),
            scratch: TempDir::with_prefix_in(".cl-gen-", parent)?,
        };
        for (name, text) in files {
            let path = swap.new_content().join(name);
            fs::create_dir_all(path.parent().unwrap_or(&path))?;
            fs::write(path, text)?;
        }
        Ok(swap)
    }

    fn new_content(&self) -> PathBuf {
        self.scratch.path().join("new")
    }

    fn old_content(&self) -> PathBuf {
        self.scratch.path().join("old")
    }

    fn apply(&self) -> std::io::Result<()> {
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
