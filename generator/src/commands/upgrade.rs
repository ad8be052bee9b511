//! `upgrade`.

use std::fmt::Write;
use std::path::PathBuf;

use anyhow::{Result, bail, ensure};
use cl_headers::{Cache, Headers, Pins, Release};
use clap::Args;

use super::{Outcome, generate, guesses, report};
use crate::analysis::Analysis;
use crate::diff::{Format, diff, render};
use crate::manifest::{self, Manifest};
use crate::workspace::{PINS, Workspace, is_date};

#[derive(Debug, Args)]
pub(super) struct Upgrade {
    /// A pinned release, the date of a new tag of Khronos', or a folder; in a vendor's crate,
    /// a header or a folder
    #[arg(value_name = "RELEASE_OR_DIR")]
    release: PathBuf,
    /// Report, and write nothing
    #[arg(long)]
    dry_run: bool,
    /// The name to pin a folder under [default: a date in its name, or a checksum]
    #[arg(long)]
    name: Option<String>,
    #[command(flatten)]
    workspace: Workspace,
}

/// What the root is generated from after the upgrade.
enum Pin {
    Khronos(Release),
    Vendors(Manifest),
}

impl Upgrade {
    pub(super) fn run(&self) -> Result<Outcome> {
        let root = self.workspace.root()?;
        let claimed = (!self.dry_run).then(|| self.workspace.claim()).transpose()?;
        let old_manifest = self.workspace.manifest()?;
        let (headers, pin) = match &old_manifest {
            Some(manifest) => {
                ensure!(
                    self.name.is_none(),
                    "--name is for a release of Khronos' headers, not for a vendor's"
                );
                (
                    self.workspace.headers(None)?,
                    Pin::Vendors(manifest.at_revision(&root, &self.release)?),
                )
            }
            None => {
                let (headers, release) = self.workspace.find(&self.release)?;
                let release = release
                    .map_or_else(|| self.pin_for_folder(&headers, &self.workspace.pins()?), Ok)?;
                (headers, Pin::Khronos(release))
            }
        };
        let (job, new_name) = match &pin {
            Pin::Vendors(manifest) => {
                (self.workspace.job_for(Some(manifest))?, self.release.display().to_string())
            }
            Pin::Khronos(release) => (self.workspace.job()?, release.name().to_owned()),
        };
        let analysis = Analysis::new(job, &headers)?;

        // The lock knows what the bindings were made from, even where the pin does not.
        let before = match analysis.in_lock() {
            Some(published) => published,
            None => Analysis::new(
                self.workspace.job()?.for_comparison(),
                &self.workspace.headers(None)?,
            )?
            .in_headers(),
        };
        let (models, output) = generate::output(&analysis)?;
        if let Some(claimed) = &claimed {
            let (path, text) = match &pin {
                Pin::Vendors(manifest) => (manifest::FILE, manifest.text(&root)?),
                Pin::Khronos(release) => {
                    Cache::from_env()?.store(release, &headers)?;
                    (PINS, self.workspace.pins()?.text_with_current(release))
                }
            };
            output.with_file(path, text).write(claimed)?;
        }

        let mut text = render(&diff(&before, &analysis.in_headers()), Format::Text)?;
        writeln!(text, "\n{}", report::counts(&analysis, &models))?;
        match self.dry_run {
            true => writeln!(
                text,
                "Nothing was written. Without --dry-run, the pin would be {new_name}."
            )?,
            false => writeln!(text, "The pin is now {new_name}.")?,
        }
        let mut left = [
            report::untyped_keys(&models),
            report::stale_rules(&analysis, &models),
            report::newly_deprecated(&analysis, &models),
            report::changed_forms(&analysis, &models),
            guesses::notices(&analysis),
        ]
        .concat();
        if matches!(&pin, Pin::Khronos(release) if release.tag().is_none() && release.package().is_none())
        {
            left.push(format!(
                "only this machine has these headers; give {new_name} a `tag` or `package` in {PINS}"
            ));
        }
        left.extend(guesses::to_settle(&analysis, &models));
        writeln!(
            text,
            "{}",
            if left.is_empty() { "Nothing is left to do." } else { "Left to do:" }
        )?;
        left.iter().try_for_each(|task| writeln!(text, "- {task}"))?;
        Ok(Outcome { text, found_fault: false })
    }

    /// The pin that the folder matches, or a new one.
    fn pin_for_folder(&self, headers: &Headers, pins: &Pins) -> Result<Release> {
        if let Some(release) = pins
            .identify(headers)
            .filter(|release| self.name.as_ref().is_none_or(|name| name == release.name()))
        {
            return Ok(release.clone());
        }
        if let Some(name) = self.name.as_ref().filter(|name| pins.release(name).is_ok()) {
            bail!(
                "{} differs from the release that is pinned as {name}; give it another --name",
                self.release.display()
            );
        }
        let folder = self.release.file_name().unwrap_or_default().to_string_lossy();
        let mut words = folder.split(|c: char| !c.is_ascii_digit() && c != '.');
        let date = words.find(|word| is_date(word) && pins.release(word).is_err());
        Ok(Release::new(self.name.as_deref().or(date), None, headers)?)
    }
}
