//! `generate` and `check`.

use anyhow::Result;

use super::{Inputs, Outcome, report};
use crate::analysis::Analysis;
use crate::emit::emit;
use crate::lock;
use crate::model::Api;
use crate::output::Output;

/// What is to be published, and its files, the lock among them.
pub(super) fn output(analysis: &Analysis) -> Result<(Api, Output)> {
    let api = analysis.to_publish()?;
    let output = emit(&api)?.with_file(lock::PATH, lock::text(&api)?);
    Ok((api, output))
}

pub(super) fn generate(inputs: &Inputs) -> Result<Outcome> {
    let (root, analysis) = (inputs.workspace.root()?, inputs.analyse()?);
    let (api, output) = output(&analysis)?;
    output.write(&root)?;
    let mut lines = [report::untyped_keys(&api), report::surprises(&analysis, &api)].concat();
    lines.push(format!("{} files under {}", output.file_count(), root.display()));
    lines.push(report::counts(&analysis, &api));
    Ok(Outcome { text: lines.join("\n"), found_fault: false })
}

pub(super) fn check(inputs: &Inputs) -> Result<Outcome> {
    let (root, analysis) = (inputs.workspace.root()?, inputs.analyse()?);
    let (api, output) = output(&analysis)?;
    let mut faults = output.drift(&root);
    if !faults.is_empty() {
        faults.push("the generated files have drifted; run `cl-gen generate`".to_owned());
        faults.extend(report::surprises(&analysis, &api));
    }
    faults.extend(report::untyped_keys(&api));
    // The config is written for the pin; other releases lack some of what it names.
    if inputs.headers.is_none() {
        faults.extend(report::stale_rules(&analysis, &api));
    }
    Ok(match faults.is_empty() {
        true => Outcome {
            text: format!("{} generated files are up to date\n", output.file_count()),
            found_fault: false,
        },
        false => Outcome { text: faults.join("\n") + "\n", found_fault: true },
    })
}
