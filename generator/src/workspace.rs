//! Finds the root to write under, and the config and pins that go with it.

use std::path::{Path, PathBuf};
use std::{env, fs};

use anyhow::{Context, Result};
use cl_headers::{Cache, Headers, Pins, read_text};

use crate::config::{BUILT_IN, Config};

const CONFIG: &str = "generator/config";
const PINS: &str = "cl-headers/pins.toml";

pub(crate) struct Workspace {
    out: Option<PathBuf>,
    /// The checkout that the current folder is in.
    checkout: Option<PathBuf>,
}

impl Workspace {
    pub(crate) fn new(out: Option<&Path>) -> Self {
        let current = env::current_dir().unwrap_or_default();
        let checkout = current.ancestors().find(|folder| folder.join(CONFIG).is_dir());
        Self { out: out.map(Path::to_owned), checkout: checkout.map(Path::to_owned) }
    }

    pub(crate) fn root(&self) -> Result<&Path> {
        let root = self.out.as_deref().or(self.checkout.as_deref());
        root.context("this folder is not in a checkout of the bindings; name a root with --out")
    }

    /// An input from the output root, else from the checkout.
    fn input(&self, path: &str) -> Option<PathBuf> {
        self.out.iter().chain(&self.checkout).map(|root| root.join(path)).find(|path| path.exists())
    }

    pub(crate) fn config(&self) -> Result<Config> {
        let mut config = Config::default();
        let Some(folder) = self.input(CONFIG) else {
            for (name, text) in BUILT_IN {
                config.add(&format!("{CONFIG}/{name}"), text)?;
            }
            return Ok(config);
        };
        let mut paths = fs::read_dir(&folder)
            .and_then(|entries| {
                entries.map(|entry| Ok(entry?.path())).collect::<Result<Vec<_>, _>>()
            })
            .with_context(|| format!("could not read {}", folder.display()))?;
        paths.retain(|path| {
            let name = path.file_name().unwrap_or_default().to_string_lossy();
            name.ends_with(".toml") && !name.starts_with('.')
        });
        paths.sort();
        for path in paths {
            config.add(&path.display().to_string(), &read_text(&path)?)?;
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
}
