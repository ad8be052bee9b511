//! The files that a run generates, and how they differ from what is on disk.

mod root;

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

use anyhow::Result;
use walkdir::WalkDir;

pub(crate) use root::Root;

/// Texts by their paths under a root.
#[derive(Debug, Default)]
pub(crate) struct Output {
    /// In the order that they are put in place.
    files: Vec<(String, String)>,
    /// Folders that hold generated files and nothing else.
    folders: Vec<&'static str>,
}

impl Output {
    pub(crate) fn with_folder(
        mut self,
        folder: &'static str,
        files: BTreeMap<String, String>,
    ) -> Self {
        self.folders.push(folder);
        self.files.extend(files.into_iter().map(|(name, text)| (format!("{folder}/{name}"), text)));
        self
    }

    /// Adds a file that shares its folder with others, such as the lock.
    pub(crate) fn with_file(mut self, path: &str, text: String) -> Self {
        self.files.push((path.to_owned(), text));
        self
    }

    pub(crate) fn file_count(&self) -> usize {
        self.files.len()
    }

    /// A line for each file under `root` that differs, is missing, or should not be there.
    pub(crate) fn drift(&self, root: &Path) -> Vec<String> {
        let changed = self.changed(root).map(|(path, _)| match root.join(path).exists() {
            true => format!("{path} differs"),
            false => format!("{path} is missing"),
        });
        let unexpected_files =
            self.unexpected_files(root).into_iter().map(|path| format!("{path} is not generated"));
        changed.chain(unexpected_files).collect()
    }

    /// Replaces the files that differ. The others keep their times, so nothing is rebuilt.
    pub(crate) fn write(&self, root: &Root) -> Result<()> {
        root.replace(
            &self.unexpected_files(root.path()),
            &Vec::from_iter(self.changed(root.path())),
        )
    }

    fn changed(&self, root: &Path) -> impl Iterator<Item = (&str, &str)> {
        let files = self.files.iter().map(|(path, text)| (path.as_str(), text.as_str()));
        files.filter(move |(path, text)| {
            // A checkout on Windows may have other line ends.
            !fs::read(root.join(path)).is_ok_and(|found| {
                let found = String::from_utf8_lossy(&found);
                found.trim_start_matches('\u{feff}').lines().eq(text.lines())
            })
        })
    }

    fn unexpected_files(&self, root: &Path) -> Vec<String> {
        let generated: std::collections::HashSet<_> =
            self.files.iter().map(|(path, _)| path).collect();
        let walk = |folder| WalkDir::new(root.join(folder)).min_depth(1).sort_by_file_name();
        let found = self.folders.iter().flat_map(walk).flatten();
        let paths = found.filter(|entry| !entry.file_type().is_dir()).filter_map(|entry| {
            Some(entry.path().strip_prefix(root).ok()?.to_string_lossy().replace('\\', "/"))
        });
        paths.filter(|path| !generated.contains(path)).collect()
    }
}
