//! The list of releases and their checksums.

use std::collections::BTreeMap;
use std::path::Path;

use serde::Deserialize;
use sha2::{Digest, Sha256};
use toml_edit::{DocumentMut, table, value};

use crate::{Error, Headers, read_text};

const FORMAT: u32 = 1;

/// The pinned releases, one of which is current.
#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Pins {
    format: u32,
    current: String,
    releases: BTreeMap<String, Release>,
    #[serde(skip)]
    document: DocumentMut,
}

/// One release of the headers.
#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Release {
    #[serde(skip)]
    name: String,
    tag: Option<String>,
    package: Option<String>,
    files: BTreeMap<String, String>,
}

impl Pins {
    /// The pins that this crate was built with.
    pub fn built_in() -> Result<Self, Error> {
        Self::parse(include_str!("../pins.toml"), Path::new("pins.toml"))
    }

    /// Reads a pins file.
    pub fn read(path: &Path) -> Result<Self, Error> {
        Self::parse(&read_text(path)?, path)
    }

    fn parse(text: &str, path: &Path) -> Result<Self, Error> {
        let bad = |cause: String| Error::BadPins { path: path.to_owned(), cause };
        let mut pins: Self = toml::from_str(text).map_err(|error| bad(error.to_string()))?;
        if pins.format != FORMAT {
            return Err(bad(format!("format {} is unknown; this is format {FORMAT}", pins.format)));
        }
        for (name, release) in &mut pins.releases {
            // These names become paths in the cache.
            let mut names = release.files.keys().chain([name]);
            if let Some(name) = names.find(|name| !is_plain_name(name)) {
                return Err(bad(Error::NotPlainName { name: name.clone() }.to_string()));
            }
            release.name = name.clone();
        }
        pins.document =
            text.parse().map_err(|error: toml_edit::TomlError| bad(error.to_string()))?;
        Ok(pins)
    }

    /// The release that the checked-in bindings come from.
    pub fn current(&self) -> Result<&Release, Error> {
        self.release(&self.current)
    }

    /// The release of that name.
    pub fn release(&self, name: &str) -> Result<&Release, Error> {
        self.releases.get(name).ok_or_else(|| Error::UnknownRelease {
            name: name.to_owned(),
            known: self.releases.keys().cloned().collect(),
        })
    }

    /// Every release, in the order of their names.
    pub fn releases(&self) -> impl Iterator<Item = &Release> {
        self.releases.values()
    }

    /// The release that has exactly these files.
    pub fn identify(&self, headers: &Headers) -> Option<&Release> {
        let files = checksums(headers);
        self.releases().find(|release| release.files == files)
    }

    /// The text of a pins file in which `release` is there and current, and all else as it was.
    pub fn text_with_current(&self, release: &Release) -> String {
        let mut document = self.document.clone();
        document["current"] = value(&release.name);
        if !self.releases.contains_key(&release.name) {
            let mut entry = table();
            if let Some(tag) = &release.tag {
                entry["tag"] = value(tag);
            }
            entry["files"] = table();
            release
                .files
                .iter()
                .for_each(|(file, checksum)| entry["files"][file] = value(checksum));
            document["releases"][&release.name] = entry;
        }
        document.to_string()
    }
}

impl Release {
    /// Pins `headers` as they are. Without a `name`, one is made from their checksums.
    pub fn new(name: Option<&str>, tag: Option<&str>, headers: &Headers) -> Result<Self, Error> {
        let files = checksums(headers);
        let digest = checksum(&files.values().cloned().collect::<String>());
        let name = name.map_or_else(|| format!("local-{}", &digest[..8]), str::to_owned);
        if let Some(name) = files.keys().chain([&name]).find(|name| !is_plain_name(name)) {
            return Err(Error::NotPlainName { name: name.clone() });
        }
        Ok(Self { name, tag: tag.map(str::to_owned), package: None, files })
    }

    /// Its name, such as `2026.05.29`.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// Its tag in Khronos' repository, if it has one.
    pub fn tag(&self) -> Option<&str> {
        self.tag.as_deref()
    }

    /// A package that holds the same files, as `manager:requirement`.
    pub fn package(&self) -> Option<&str> {
        self.package.as_deref()
    }

    pub(crate) fn file_names(&self) -> impl Iterator<Item = &String> {
        self.files.keys()
    }

    /// Checks that every pinned file is there and unchanged; `origin` is for the error.
    pub(crate) fn verify(&self, headers: &Headers, origin: &str) -> Result<(), Error> {
        for (file, pinned) in &self.files {
            let (release, origin, file) = (self.name.clone(), origin.to_owned(), file.clone());
            let Some(text) = headers.files().get(&file) else {
                return Err(Error::MissingFile { release, origin, file });
            };
            let found = checksum(text);
            if found != *pinned {
                let pinned = pinned.clone();
                return Err(Error::WrongChecksum { release, origin, file, found, pinned });
            }
        }
        Ok(())
    }
}

fn checksums(headers: &Headers) -> BTreeMap<String, String> {
    headers.files().iter().map(|(name, text)| (name.clone(), checksum(text))).collect()
}

fn checksum(text: &str) -> String {
    hex::encode(Sha256::digest(text))
}

fn is_plain_name(name: &str) -> bool {
    name.starts_with(|c: char| c.is_alphanumeric())
        && name.chars().all(|c| c.is_alphanumeric() || "._-".contains(c))
}
