//! `cl-gen.toml`, in which a vendor's crate remembers what it is generated from.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use serde::{Deserialize, Serialize};
use walkdir::WalkDir;

use crate::model::is_identifier;
use crate::parse::vendor::Inputs;

pub(crate) const FILE: &str = "cl-gen.toml";
const FORMAT: u32 = 1;
const HEADING: &str =
    "# What this crate is generated from. After a change here, run `cl-gen generate`.\n";

/// A path is absolute, or starts from the crate's folder.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Manifest {
    format: u32,
    pub(crate) name: String,
    headers: Vec<PathBuf>,
    #[serde(default)]
    include: Vec<PathBuf>,
    #[serde(default)]
    defines: Vec<String>,
    #[serde(default)]
    pub(crate) config: Vec<PathBuf>,
}

impl Manifest {
    /// For the crate in `root`, with paths that start from the current folder.
    pub(crate) fn new(
        root: &Path,
        name: &str,
        inputs: &Inputs,
        config: &[PathBuf],
    ) -> Result<Self> {
        Self {
            format: FORMAT,
            name: name.to_owned(),
            headers: all_seen_from(root, &inputs.headers)?,
            include: all_seen_from(root, &inputs.include)?,
            defines: inputs.defines.clone(),
            config: all_seen_from(root, config)?,
        }
        .checked()
    }

    /// The manifest in `root`, if that is a vendor's crate.
    pub(crate) fn read(root: &Path) -> Result<Option<Self>> {
        let path = root.join(FILE);
        let read = || toml::from_str::<Self>(&cl_headers::read_text(&path)?)?.checked();
        path.exists().then(read).transpose().with_context(|| path.display().to_string())
    }

    fn checked(self) -> Result<Self> {
        ensure!(
            self.format == FORMAT,
            "format {} is unknown; this cl-gen reads format {FORMAT}",
            self.format
        );
        let name = self.rust_name();
        let is_usable = is_identifier(&name) && syn::parse_str::<syn::Ident>(&name).is_ok();
        let is_taken = ["cl_raw", "cl_safe", "core", "serde", "std"].contains(&name.as_str());
        ensure!(
            is_usable && !is_taken,
            "{:?} cannot name a crate; use letters, digits, - and _, and no name that the crate itself needs",
            self.name
        );
        ensure!(!self.headers.is_empty(), "`headers` is empty");
        Ok(self)
    }

    pub(crate) fn rust_name(&self) -> String {
        self.name.replace('-', "_")
    }

    /// The headers and options, with paths that start from the current folder.
    pub(crate) fn inputs(&self, root: &Path) -> Inputs {
        let resolved = |paths: &[PathBuf]| paths.iter().map(|path| resolve(root, path)).collect();
        Inputs {
            headers: resolved(&self.headers),
            include: resolved(&self.include),
            defines: self.defines.clone(),
        }
    }

    /// The same crate for another revision of the headers: one header, or a folder that has the first.
    ///
    /// The other headers, and the folders to include from, move along if the revision has them too.
    pub(crate) fn at_revision(&self, root: &Path, revision: &Path) -> Result<Self> {
        let namesake =
            self.headers.iter().position(|header| header.file_name() == revision.file_name());
        let (position, file) = match revision.is_dir() {
            true => {
                let name = self.headers[0].file_name().unwrap_or_default();
                let entries = WalkDir::new(revision).sort_by_file_name().into_iter().flatten();
                let found = entries
                    .filter(|entry| entry.file_name() == name)
                    .min_by_key(|entry| entry.depth());
                (
                    0,
                    found
                        .with_context(|| {
                            format!("{} holds no {}", revision.display(), name.display())
                        })?
                        .into_path(),
                )
            }
            false => {
                let position = namesake.or((self.headers.len() == 1).then_some(0));
                let position = position.with_context(|| {
                    format!(
                        "the crate has several headers, and none has the name of {}",
                        revision.display()
                    )
                })?;
                (position, revision.to_owned())
            }
        };
        let mut moved = self.clone();
        moved.headers[position] = seen_from(root, &file)?;
        let (mut old, mut new) = (self.headers[position].clone(), moved.headers[position].clone());
        // What is left after the common ending is the folder of each revision.
        while old.pop()
            && new.pop()
            && old.file_name().is_some()
            && old.file_name() == new.file_name()
        {}
        let others = moved
            .headers
            .iter_mut()
            .enumerate()
            .filter(|(at, _)| *at != position)
            .map(|(_, path)| path);
        for path in others.chain(&mut moved.include) {
            if let Some(rebased) = path
                .strip_prefix(&old)
                .ok()
                .map(|rest| new.join(rest))
                .filter(|rebased| root.join(rebased).exists())
            {
                *path = rebased.components().collect();
            }
        }
        Ok(moved)
    }

    /// The file's text. That of the crate in `root` keeps its comments.
    pub(crate) fn text(&self, root: &Path) -> Result<String> {
        let fresh = format!("{HEADING}{}", toml::to_string(self)?);
        let Ok(old) = cl_headers::read_text(&root.join(FILE)) else { return Ok(fresh) };
        let mut document: toml_edit::DocumentMut = old.parse()?;
        for (key, item) in fresh.parse::<toml_edit::DocumentMut>()?.iter() {
            let decor =
                document.get(key).and_then(|old| old.as_value()).map(|old| old.decor().clone());
            document[key] = item.clone();
            if let (Some(value), Some(decor)) = (document[key].as_value_mut(), decor) {
                *value.decor_mut() = decor;
            }
        }
        Ok(document.to_string())
    }
}

/// The remembered `path` without the detour through the crate's folder, for messages to show.
pub(crate) fn resolve(root: &Path, path: &Path) -> PathBuf {
    let joined = root.join(path);
    let direct = || Some(joined.parent()?.canonicalize().ok()?.join(joined.file_name()?));
    direct().filter(|_| path.starts_with("..")).unwrap_or(joined)
}

fn all_seen_from(root: &Path, paths: &[PathBuf]) -> Result<Vec<PathBuf>> {
    paths.iter().map(|path| seen_from(root, path)).collect()
}

/// `path` as the crate in `root` remembers it. An absolute one stays so, unless it is inside the crate.
pub(crate) fn seen_from(root: &Path, path: &Path) -> Result<PathBuf> {
    let whole = || {
        path.metadata()?;
        // A link to a header keeps its own name, which tables are named after.
        match (std::path::absolute(path)?.parent(), path.file_name()) {
            (Some(folder), Some(name)) => Ok(folder.canonicalize()?.join(name)),
            _ => path.canonicalize(),
        }
    };
    let (whole, root) =
        (whole().with_context(|| path.display().to_string())?, root.canonicalize()?);
    let relative = pathdiff::diff_paths(&whole, &root)
        .filter(|_| path.is_relative() || whole.starts_with(&root));
    Ok(relative.map_or(path.to_owned(), |relative| {
        if relative.as_os_str().is_empty() { ".".into() } else { relative }
    }))
}
