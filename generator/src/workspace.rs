//! Finds the root to write under, and the config, pins and headers that go with it.

use std::path::{Path, PathBuf};
use std::{env, fs};

use anyhow::{Context, Result, bail, ensure};
use cl_headers::{Cache, Headers, Pins, Release, read_text};
use clap::Args;

use crate::config::{Config, FOLDER as CONFIG};
use crate::manifest::{self, Manifest};
use crate::model::Destination;
use crate::output::Root;
use crate::parse::{Source, vendor};

pub(crate) const PINS: &str = "cl-headers/pins.toml";

/// The options that every command has.
#[derive(Debug, Default, Args)]
pub(crate) struct Workspace {
    /// The root to write under [default: the checkout or vendor's crate that the current folder is in]
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    #[command(flatten)]
    options: VendorOptions,
}

/// How to read a vendor's headers.
#[derive(Debug, Default, Args)]
pub(crate) struct VendorOptions {
    /// A config file, read after the root's; may be repeated
    #[arg(long, value_name = "FILE")]
    pub(crate) config: Vec<PathBuf>,
    /// A folder that a vendor's header includes from; may be repeated
    #[arg(short = 'I', value_name = "DIR")]
    include: Vec<PathBuf>,
    /// A macro to define for a vendor's header; may be repeated
    #[arg(short = 'D', value_name = "NAME[=VALUE]")]
    define: Vec<String>,
}

/// All that a run reads, beside Khronos' headers.
pub(crate) struct Job {
    /// Where the lock is, if the run is to enforce one.
    pub(crate) root: Option<PathBuf>,
    pub(crate) destination: Destination,
    pub(crate) vendor: vendor::Inputs,
    pub(crate) config: Config,
    /// The config file that messages ask for more lines in.
    pub(crate) config_to_edit: Option<PathBuf>,
}

/// The checkout or vendor's crate that the current folder is in.
fn enclosing_root() -> Option<PathBuf> {
    let is_root =
        |folder: &&Path| folder.join(manifest::FILE).is_file() || folder.join(CONFIG).is_dir();
    env::current_dir().ok()?.ancestors().find(is_root).map(Path::to_owned)
}

impl VendorOptions {
    pub(crate) fn for_headers(&self, headers: &[PathBuf]) -> vendor::Inputs {
        vendor::Inputs {
            headers: headers.to_vec(),
            include: self.include.clone(),
            defines: self.define.clone(),
        }
    }
}

impl Job {
    /// A vendor's crate stands on the published `cl-raw`, so it starts from the built-in config.
    pub(crate) fn for_crate(root: &Path, manifest: &Manifest) -> Result<Self> {
        let mut job = Self {
            root: Some(root.to_owned()),
            destination: Destination::Crate { name: manifest.rust_name() },
            vendor: manifest.inputs(root),
            config: Config::built_in()?,
            config_to_edit: None,
        };
        manifest
            .config
            .iter()
            .try_for_each(|path| job.add_config(&manifest::resolve(root, path)))?;
        Ok(job)
    }

    /// The same job for headers that are only compared with others, and so under no lock.
    pub(crate) fn for_comparison(self) -> Self {
        Self { root: None, config: self.config.for_comparison(), ..self }
    }

    /// The names of the vendor's files.
    pub(crate) fn header_names(&self) -> Vec<String> {
        let names = self.vendor.headers.iter().filter_map(|path| path.file_name());
        names.map(|name| name.to_string_lossy().into_owned()).collect()
    }

    fn add_config(&mut self, path: &Path) -> Result<()> {
        self.config_to_edit = Some(path.to_owned());
        self.config.add(&path.display().to_string(), &read_text(path)?)
    }
}

impl Workspace {
    pub(crate) fn root(&self) -> Result<PathBuf> {
        let root = self.out.clone().or_else(enclosing_root);
        root.context("this folder is in no checkout and no vendor's crate; name a root with --out")
    }

    /// The root, for this run alone. Its files are whole only from now on, so read none before.
    pub(crate) fn claim(&self) -> Result<Root> {
        Root::claim(&self.root()?)
    }

    /// The root's manifest, if the root is a vendor's crate.
    pub(crate) fn manifest(&self) -> Result<Option<Manifest>> {
        self.root().map_or(Ok(None), |root| Manifest::read(&root))
    }

    /// An input from the output root, else from the checkout.
    pub(crate) fn input(&self, path: &str) -> Option<PathBuf> {
        let roots = self.out.iter().cloned().chain(enclosing_root());
        roots
            .take_while(|root| !root.join(manifest::FILE).exists())
            .map(|root| root.join(path))
            .find(|path| path.exists())
    }

    pub(crate) fn job(&self) -> Result<Job> {
        self.job_for(self.manifest()?.as_ref())
    }

    /// The job for a checkout, or for the crate that `manifest` describes, with these options added.
    pub(crate) fn job_for(&self, manifest: Option<&Manifest>) -> Result<Job> {
        ensure!(
            manifest.is_some() || self.options.include.is_empty() && self.options.define.is_empty(),
            "-I and -D are for a vendor's crate, which `cl-gen crate` makes"
        );
        let mut job = match manifest {
            Some(manifest) => Job::for_crate(&self.root()?, manifest)?,
            None => Job {
                root: self.root().ok(),
                destination: Destination::Checkout,
                vendor: vendor::Inputs::default(),
                config: self.checkouts_config()?,
                config_to_edit: None,
            },
        };
        self.options.config.iter().try_for_each(|path| job.add_config(path))?;
        job.vendor.include.extend_from_slice(&self.options.include);
        job.vendor.defines.extend_from_slice(&self.options.define);
        Ok(job)
    }

    fn checkouts_config(&self) -> Result<Config> {
        let Some(folder) = self.input(CONFIG) else { return Config::built_in() };
        let mut paths: Vec<PathBuf> = fs::read_dir(&folder)
            .and_then(|entries| entries.map(|entry| Ok(entry?.path())).collect())
            .with_context(|| format!("could not read {}", folder.display()))?;
        paths.retain(|path| {
            let name = path.file_name().unwrap_or_default().to_string_lossy();
            name.ends_with(".toml") && !name.starts_with('.')
        });
        paths.sort();
        let mut config = Config::default();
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
}

/// Khronos' `headers`, as the parser takes them.
pub(crate) fn sources(headers: &Headers) -> Vec<Source> {
    let source = |(name, text): (&String, &String)| Source {
        name: name.clone(),
        path: headers.folder().join(name).display().to_string(),
        text: text.clone(),
        own_table: None,
    };
    headers.files().iter().map(source).collect()
}

/// Whether `text` is like `2026.05.29`.
pub(crate) fn is_date(text: &str) -> bool {
    text.split('.')
        .map(|part| part.bytes().all(|byte| byte.is_ascii_digit()).then_some(part.len()))
        .eq([4, 2, 2].map(Some))
}
