//! `crate`.

use std::path::PathBuf;

use anyhow::{Result, ensure};
use cl_headers::{Cache, Pins};
use clap::Args;

use super::{Outcome, generate};
use crate::analysis::Analysis;
use crate::emit::package;
use crate::manifest::{self, Manifest, seen_from};
use crate::output::Root;
use crate::workspace::{Job, VendorOptions};

/// The config of a crate that is given none.
const OWN_CONFIG: &str = "config.toml";

#[derive(Debug, Args)]
pub(super) struct NewCrate {
    /// The vendor's or the library's headers, in the order that a program includes them
    #[arg(value_name = "HEADER", required = true)]
    headers: Vec<PathBuf>,
    /// The name of the crate
    #[arg(long)]
    name: String,
    /// The folder of the crate
    #[arg(long, value_name = "DIR")]
    out: PathBuf,
    /// Depend on cl-raw and cl-safe in this checkout [default: the published crates]
    #[arg(long, value_name = "DIR")]
    checkout: Option<PathBuf>,
    #[command(flatten)]
    options: VendorOptions,
}

impl NewCrate {
    pub(super) fn run(&self) -> Result<Outcome> {
        let root = Root::claim(&self.out)?;
        let (out, is_there) = (root.path(), |name: &str| root.path().join(name).exists());
        match Manifest::read(out)? {
            Some(old) => ensure!(
                old.name == self.name,
                "{} holds the crate {}; choose another folder, or that name",
                out.display(),
                old.name
            ),
            None => {
                for name in ["Cargo.toml", "src/lib.rs", "src/generated", "api.lock"] {
                    ensure!(
                        !is_there(name),
                        "{} was not written by `cl-gen crate`; choose another folder",
                        out.join(name).display()
                    );
                }
            }
        }
        let checkout = self.checkout.as_ref().map(|checkout| {
            ensure!(
                checkout.join("cl-safe/Cargo.toml").is_file(),
                "{} is not a checkout of cl-safe",
                checkout.display()
            );
            seen_from(out, checkout)
        });
        let cargo_toml = package::manifest(&self.name, checkout.transpose()?.as_deref())?;

        let mut manifest = Manifest::new(
            out,
            &self.name,
            &self.options.for_headers(&self.headers),
            &self.options.config,
        )?;
        let needs_config = manifest.config.is_empty() && !is_there(OWN_CONFIG);
        // Lines that are already in the crate's own config count from the start.
        if manifest.config.is_empty() && !needs_config {
            manifest.config.push(OWN_CONFIG.into());
        }
        let mut job = Job::for_crate(out, &manifest)?;
        if needs_config {
            manifest.config.push(OWN_CONFIG.into());
            job.config_to_edit = Some(out.join(OWN_CONFIG));
        }
        let analysis = Analysis::new(job, &Cache::from_env()?.get(Pins::built_in()?.current()?)?)?;

        let (models, mut output) = generate::output(&analysis)?;
        let once = [
            ("Cargo.toml", Some(cargo_toml)),
            ("src/lib.rs", Some(package::library_root(&analysis.job.header_names()))),
            (OWN_CONFIG, needs_config.then(|| package::CONFIG.to_owned())),
        ];
        for (name, text) in once.into_iter().filter(|(name, _)| !is_there(name)) {
            output = text.into_iter().fold(output, |output, text| output.with_file(name, text));
        }
        // The manifest comes last, so that a folder which has one is a whole crate.
        generate::write(
            &root,
            &analysis,
            &models,
            &output.with_file(manifest::FILE, manifest.text(out)?),
        )
    }
}
