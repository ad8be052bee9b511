//! `upgrade`.

use std::fmt::Write;
use std::path::PathBuf;

use anyhow::{Result, bail};
use cl_headers::{Cache, Headers, Pins, Release};
use clap::Args;

use super::{Outcome, generate, report};
use crate::analysis::Analysis;
use crate::diff::{Format, diff, render};
use crate::workspace::{PINS, Workspace, is_date};

#[derive(Debug, Args)]
pub(super) struct Upgrade {
    /// A pinned release, the date of a new tag of Khronos', or a folder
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

impl Upgrade {
    pub(super) fn run(&self) -> Result<Outcome> {
        let (root, pins) = (self.workspace.root()?, self.workspace.pins()?);
        let (headers, release) = self.workspace.find(&self.release)?;
        let release = release.map_or_else(|| self.pin_for_folder(&headers, &pins), Ok)?;
        let analysis = Analysis::new(&self.workspace, &headers)?;

        // The lock knows what the bindings were made from, even where the pin does not.
        let before = match &analysis.published {
            Some(published) => published.as_in_headers(),
            None => Analysis::for_comparison(&self.workspace, &self.workspace.headers(None)?)?,
        };
        let (api, output) = generate::output(&analysis)?;
        if !self.dry_run {
            Cache::from_env()?.store(&release, &headers)?;
            output.with_file(PINS, pins.text_with_current(&release)).write(&root)?;
        }

        let mut text = render(&diff(&before, &analysis.api), Format::Text)?;
        writeln!(text, "\n{}", report::counts(&analysis, &api))?;
        match self.dry_run {
            true => writeln!(
                text,
                "Nothing was written. Without --dry-run, the pin would be {}.",
                release.name()
            )?,
            false => writeln!(text, "The pin is now {}.", release.name())?,
        }
        let mut left = [
            report::untyped_keys(&api),
            report::stale_rules(&analysis, &api),
            report::surprises(&analysis, &api),
        ]
        .concat();
        if release.tag().is_none() && release.package().is_none() {
            left.push(format!(
                "only this machine has these headers; give {} a `tag` or `package` in {PINS}",
                release.name()
            ));
        }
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
            .filter(|it| self.name.as_ref().is_none_or(|name| name == it.name()))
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
