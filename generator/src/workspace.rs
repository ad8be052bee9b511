//! Finds the root to write under, and the config, pins and headers that go with it.

use std::path::{Path, PathBuf};
use std::{env, fs};

use anyhow::{Context, Result, bail};
use cl_headers::{Cache, Headers, Pins, Release, SIZE_LIMIT, read_text};
use clap::Args;

use crate::config::{BUILT_IN, Config};
use crate::model::naming;
use crate::parse::Source;

const CONFIG: &str = "generator/config";
pub(crate) const PINS: &str = "cl-headers/pins.toml";

/// The options that every command has.
#[derive(Debug, Default, Args)]
pub(crate) struct Workspace {
    /// The root to write under [default: the checkout that the current folder is in]
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    /// A vendor's own header, read after Khronos'; may be repeated
    #[arg(long, value_name = "FILE")]
    extra_header: Vec<PathBuf>,
    /// A config file, read after the root's; may be repeated
    #[arg(long, value_name = "FILE")]
    config: Vec<PathBuf>,
}

/// The checkout that the current folder is in.
fn checkout() -> Option<PathBuf> {
    env::current_dir()
        .ok()?
        .ancestors()
        .find(|folder| folder.join(CONFIG).is_dir())
        .map(Path::to_owned)
}

impl Workspace {
    pub(crate) fn root(&self) -> Result<PathBuf> {
        let root = self.out.clone().or_else(checkout);
        root.context("this folder is not in a checkout of the bindings; name a root with --out")
    }

    /// An input from the output root, else from the checkout.
    pub(crate) fn input(&self, path: &str) -> Option<PathBuf> {
        self.out
            .iter()
            .cloned()
            .chain(checkout())
            .map(|root| root.join(path))
            .find(|path| path.exists())
    }

    pub(crate) fn config(&self) -> Result<Config> {
        let mut config = Config::default();
        let mut paths = Vec::new();
        match self.input(CONFIG) {
            Some(folder) => {
                paths = fs::read_dir(&folder)
                    .and_then(|entries| entries.map(|entry| Ok(entry?.path())).collect())
                    .with_context(|| format!("could not read {}", folder.display()))?;
                paths.retain(|path: &PathBuf| {
                    let name = path.file_name().unwrap_or_default().to_string_lossy();
                    name.ends_with(".toml") && !name.starts_with('.')
                });
                paths.sort();
            }
            None => BUILT_IN
                .iter()
                .try_for_each(|(name, text)| config.add(&format!("{CONFIG}/{name}"), text))?,
        }
        for path in paths.iter().chain(&self.config) {
            config.add(&path.display().to_string(), &read_text(path)?)?;
        }
        Ok(config)
    }

    pub(crate) fn pins(&self) -> Result<Pins> {
        Ok(self.input(PINS).map_or_else(Pins::built_in, |path| Pins::read(&path))?)
    }

    /// The headers in `folder`, or else those of the current pin.
    pub(crate) fn headers(&self, folder: Option<&Path>) -> Result<Headers> {
        Ok(match folder {
            Some(folder) => Headers::read(folder)?,
            None => Cache::from_env()?.get(self.pins()?.current()?)?,
        })
    }

    /// The headers that a folder or a release's name stands for, and the release if it is a name.
    pub(crate) fn find(&self, release_or_folder: &Path) -> Result<(Headers, Option<Release>)> {
        let text = release_or_folder.to_string_lossy();
        if release_or_folder.exists() || release_or_folder.components().count() > 1 {
            return Ok((Headers::read(release_or_folder)?, None));
        }
        let (name, cache) = (
            text.strip_prefix('v').filter(|rest| is_date(rest)).unwrap_or(&text),
            Cache::from_env()?,
        );
        let unknown = match self.pins()?.release(name) {
            Ok(release) => return Ok((cache.get(release)?, Some(release.clone()))),
            Err(unknown) => unknown,
        };
        // Khronos tags each release with its date.
        let tag = format!("v{name}");
        match is_date(name).then(|| cache.download(&tag)).transpose()?.flatten() {
            Some(headers) => {
                let release = Release::new(Some(name), Some(&tag), &headers)?;
                Ok((headers, Some(release)))
            }
            None if is_date(name) => {
                bail!("{unknown}; with CL_HEADERS_SOURCE=packages, no new tag is downloaded")
            }
            None => bail!("{text:?} is not a folder, and {unknown}"),
        }
    }

    /// `headers`, and then the extra ones.
    pub(crate) fn sources(&self, headers: &Headers) -> Result<Vec<Source>> {
        let source = |(name, text): (&String, &String)| Source {
            name: name.clone(),
            path: headers.folder().join(name).display().to_string(),
            text: text.clone(),
            extension: None,
        };
        let mut sources: Vec<_> = headers.files().iter().map(source).collect();
        for path in &self.extra_header {
            let (text, name) = (
                read_text(path)?,
                path.file_name().unwrap_or_default().to_string_lossy().into_owned(),
            );
            if text.trim().is_empty() {
                bail!("{} is empty", path.display());
            } else if sources.iter().any(|source| source.name == name) {
                bail!(
                    "{}: there is already a header called {name}; give this one another name",
                    path.display()
                );
            }
            let stem = naming::word(&path.file_stem().unwrap_or_default().to_string_lossy());
            let extension = Some(format!("cl_{}", stem.strip_prefix("cl_").unwrap_or(&stem)));
            sources.push(Source { name, path: path.display().to_string(), text, extension });
            if sources.iter().map(|source| source.text.len()).sum::<usize>() > SIZE_LIMIT {
                bail!(
                    "with {}, the headers are past the limit of {} MiB",
                    path.display(),
                    SIZE_LIMIT >> 20
                );
            }
        }
        Ok(sources)
    }
}

/// Whether `text` is like `2026.05.29`.
pub(crate) fn is_date(text: &str) -> bool {
    text.split('.')
        .map(|part| part.bytes().all(|byte| byte.is_ascii_digit()).then_some(part.len()))
        .eq([4, 2, 2].map(Some))
}
