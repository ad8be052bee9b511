//! `generate` and `check`.

use std::path::Path;

use anyhow::Result;

use super::{Inputs, Outcome};
use crate::analysis::Analysis;
use crate::emit::emit;
use crate::lock;
use crate::model::Api;
use crate::output::Output;

/// The files for `analysis` under the lock that is `published`, the new lock among them.
pub(super) fn output(analysis: &Analysis, published: Option<&Api>) -> Result<(Api, Output)> {
    let api = analysis.to_publish(published)?;
    let output = emit(&api)?.with_file(lock::PATH, lock::text(&api)?);
    Ok((api, output))
}

fn prepare(inputs: &Inputs, root: &Path) -> Result<(Analysis, Api, Output)> {
    let analysis = inputs.analyse()?;
    let (api, output) = output(&analysis, lock::read(root)?.as_ref())?;
    Ok((analysis, api, output))
}

pub(super) fn generate(inputs: &Inputs) -> Result<Outcome> {
    let root = inputs.workspace.root()?;
    let (analysis, api, output) = prepare(inputs, &root)?;
    output.write(&root)?;
    let mut lines = analysis.untyped_keys();
    lines.push(format!("{} files under {}", output.file_count(), root.display()));
    lines.push(analysis.counts(&api));
    Ok(Outcome { text: lines.join("\n"), found_fault: false })
}

pub(super) fn check(inputs: &Inputs) -> Result<Outcome> {
    let root = inputs.workspace.root()?;
    let (analysis, _, output) = prepare(inputs, &root)?;
    let mut faults = output.drift(&root);
    if !faults.is_empty() {
        faults.push("the generated files have drifted; run `cl-gen generate`".to_owned());
    }
    faults.extend(analysis.untyped_keys());
    // The config is written for the pin; other releases lack some of what it names.
    if inputs.headers.is_none() {
        faults.extend(analysis.stale_rules());
    }
    Ok(match faults.is_empty() {
        true => Outcome {
            text: format!("{} generated files are up to date\n", output.file_count()),
            found_fault: false,
        },
        false => Outcome { text: faults.join("\n") + "\n", found_fault: true },
    })
}
