//! `generate` and `check`.

use anyhow::Result;

use super::{HeaderOptions, Outcome, guesses, report};
use crate::analysis::Analysis;
use crate::emit::emit;
use crate::lock;
use crate::model::Models;
use crate::output::{Output, Root};

/// What is to be published, and its files, the lock among them.
pub(super) fn output(analysis: &Analysis) -> Result<(Models, Output)> {
    let models =
        analysis.target_groups.iter().map(|group| Ok((group.targets, analysis.to_publish(group)?)));
    let models = models.collect::<Result<Models>>()?;
    let locked = match analysis.cl_raw {
        Some(_) => lock::text(&Vec::from_iter(
            models.iter().map(|(targets, api)| (*targets, api.vendors_part())),
        ))?,
        None => lock::text(&models)?,
    };
    let refused =
        analysis.additions.as_ref().map_or(&[][..], |additions| &additions.refused_targets);
    let output = emit(&models, analysis.cl_raw.as_ref(), &analysis.job.header_names(), refused)?;
    Ok((models, output.with_file(lock::path(&analysis.job.destination), locked)))
}

pub(super) fn generate(options: &HeaderOptions) -> Result<Outcome> {
    let root = options.workspace.claim()?;
    let analysis = options.analyse()?;
    let (models, output) = output(&analysis)?;
    write(&root, &analysis, &models, &output)
}

/// Writes `output`, and reports on it.
pub(super) fn write(
    root: &Root,
    analysis: &Analysis,
    models: &Models,
    output: &Output,
) -> Result<Outcome> {
    output.write(root)?;
    let mut lines = [
        report::untyped_keys(models),
        report::outdated_rules(analysis),
        report::newly_deprecated(analysis, models),
        report::changed_forms(analysis, models),
        guesses::notices(analysis),
    ]
    .concat();
    lines.push(format!("{} files under {}", output.file_count(), root.path().display()));
    lines.push(report::counts(analysis, models));
    lines.extend(guesses::to_settle(analysis, models));
    Ok(Outcome { text: lines.join("\n"), found_fault: false })
}

pub(super) fn check(options: &HeaderOptions) -> Result<Outcome> {
    let (root, analysis) = (options.workspace.root()?, options.analyse()?);
    let (models, output) = output(&analysis)?;
    let mut faults = output.drift(&root);
    if !faults.is_empty() {
        faults.push("the generated files have drifted; run `cl-gen generate`".to_owned());
        faults.extend(report::newly_deprecated(&analysis, &models));
    }
    faults.extend(report::untyped_keys(&models));
    // The config is written for the pin; other releases lack some of what it names.
    if options.headers.is_none() {
        faults.extend(report::stale_rules(&analysis, &models));
    }
    let found_fault = !faults.is_empty();
    let up_to_date =
        (!found_fault).then(|| format!("{} generated files are up to date", output.file_count()));
    let lines: Vec<_> = faults
        .into_iter()
        .chain(up_to_date)
        .chain(guesses::to_settle(&analysis, &models))
        .collect();
    Ok(Outcome { text: lines.join("\n").trim_end().to_owned() + "\n", found_fault })
}
