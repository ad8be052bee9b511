//! `explain`.

use anyhow::{Result, bail};

use super::{HeaderOptions, Outcome};
use crate::analysis::{Analysis, TargetGroup};
use crate::build::Omission;
use crate::lock;
use crate::model::targets::merge;
use crate::model::{Api, Key, Need, Targets, naming};
use crate::parse::Occurrence;

pub(super) fn explain(name: &str, options: &HeaderOptions) -> Result<Outcome> {
    let analysis = options.analyse()?;
    // A field is explained with its struct.
    let name = name.split('.').next().unwrap_or(name);
    // A name is most often explained while it stops a run.
    let models = analysis
        .target_groups
        .iter()
        .map(|group| analysis.to_publish(group).or_else(|_| analysis.renamed(group)));
    let models = models.collect::<Result<Vec<_>>>()?;
    let on_each = analysis
        .target_groups
        .iter()
        .zip(&models)
        .map(|(group, api)| (group.targets, results(name, &analysis, group, api)));
    let results = merge(on_each).into_iter().map(|(targets, line)| match targets {
        Targets::ALL => line,
        _ => format!("{line} (on {targets})"),
    });
    let (origins, results, api) = (origins(name, &analysis), Vec::from_iter(results), &models[0]);
    if results.is_empty() && origins.is_empty() {
        let names = api
            .functions
            .keys()
            .chain(api.types.keys())
            .chain(api.constants.keys())
            .chain(api.extensions.keys());
        let similar: Vec<_> = names
            .filter(|known| known.to_lowercase().contains(&name.to_lowercase()))
            .take(5)
            .cloned()
            .collect();
        let hint = if similar.is_empty() {
            String::new()
        } else {
            format!("; did you mean {}?", similar.join(", "))
        };
        bail!("the headers do not declare {name:?}{hint}");
    }
    let sections = [
        ("comes from", origins, "no header"),
        ("config", rules(name, &analysis), "no rule touches it"),
        ("becomes", results, "nothing"),
    ];
    let sections = sections.map(|(title, lines, otherwise)| {
        format!(
            "  {title}:\n    {}\n",
            if lines.is_empty() { otherwise.to_owned() } else { lines.join("\n    ") }
        )
    });
    Ok(Outcome { text: format!("{name}\n{}", sections.concat()), found_fault: false })
}

fn origins(name: &str, analysis: &Analysis) -> Vec<String> {
    let origins = occurrences(name, analysis).iter().map(|occurrence| {
        let heading = occurrence
            .heading
            .as_ref()
            .map(|heading| format!(", under the comment \"{:.80}\"", heading.trim()))
            .unwrap_or_default();
        format!(
            "{}, in {}{}{heading}",
            occurrence.at,
            occurrence.need(),
            if occurrence.beta { " (provisional)" } else { "" }
        )
    });
    origins.collect()
}

/// Where Khronos' headers declare `name`, or else where the vendor's do.
fn occurrences<'a>(name: &str, analysis: &'a Analysis) -> &'a [Occurrence] {
    let outlines = analysis.parsed().into_iter().map(|(_, outline)| outline);
    let mut occurrences = outlines.flat_map(|outline| {
        [outline.occurrences(name), outline.occurrences(&format!("{name}_fn"))]
    });
    occurrences.find(|occurrences| !occurrences.is_empty()).unwrap_or_default()
}

fn rules(name: &str, analysis: &Analysis) -> Vec<String> {
    let config = &analysis.job.config;
    let heading =
        occurrences(name, analysis).first().and_then(|occurrence| occurrence.heading.as_deref());
    let rules = config.rules.written.iter().filter(|(scope, _)| {
        scope.applies_to(name) || heading.is_some_and(|heading| scope.applies_under(heading))
    });
    let mut lines: Vec<_> = rules
        .map(|(scope, rules)| format!("{}: {}: {}", scope.at, rules.join(", "), scope.reason))
        .collect();
    for (function, key) in
        config.keys.iter().filter_map(|(function, keys)| Some((function, keys.get(name)?)))
    {
        let ty =
            key.value.result.as_ref().map_or("skipped".to_owned(), |ty| format!("of type {ty}"));
        let reason = key
            .value
            .skip
            .as_ref()
            .or(key.value.by_hand.as_ref())
            .map(|why| format!(": {why}"))
            .unwrap_or_default();
        lines.push(format!("{}: a key of {function}, {ty}{reason}", key.at));
    }
    let tables = [
        ("stand-in", &config.foreign),
        ("implied alias of", &config.implied),
        ("queried as", &config.handles),
    ];
    lines.extend(tables.into_iter().filter_map(|(what, table)| {
        table.get(name).map(|entry| format!("{}: {what} {}", entry.at, entry.value))
    }));
    lines
        .extend(config.families.get(name).map(|family| format!("{}: a family of keys", family.at)));
    lines.extend(
        config
            .provisional
            .get(name)
            .map(|entry| format!("{}: provisional before revision 1.0.0", entry.at)),
    );
    lines
}

fn results(name: &str, analysis: &Analysis, group: &TargetGroup, api: &Api) -> Vec<String> {
    let surface = lock::surface(api, &analysis.job.destination);
    let is_in_table = |path: &str| {
        let table = naming::type_name(name);
        path.starts_with(&format!("cl_raw::ext::{table}::"))
            || path.contains(&format!("::raw::{table}::"))
    };
    let own = surface.iter().filter(|(path, entry)| {
        entry.owner == name || api.extensions.contains_key(name) && is_in_table(path)
    });
    let mut lines: Vec<_> = own
        .map(|(path, entry)| {
            let (beta, retired) = (
                if entry.beta { ", with `beta`" } else { "" },
                if entry.retired { ", deprecated" } else { "" },
            );
            format!("{path}: {}{beta}{retired}", entry.shown)
        })
        .collect();
    let newest = api.functions.iter().filter(|(rust, item)| item.c_name(rust) == name);
    if let Some((_, item)) = newest.min_by_key(|(_, item)| item.retired) {
        let roles = item.definition.roles_in_words();
        lines.extend(roles.map(|(parameter, role)| format!("  {parameter} has the role {role}")));
    }
    if let Some(extension) = api.extensions.get(name).filter(|extension| !extension.vendor) {
        let range = extension
            .provisional
            .map(|(oldest, newest)| format!(", provisional, for revisions {oldest} to {newest}"));
        lines.push(format!(
            "an entry of cl_raw::ext::Extension::all(){}",
            range.unwrap_or_default()
        ));
    }
    if let Some(item) = group.api.constants.get(name) {
        for (function, key) in group
            .api
            .families
            .iter()
            .filter_map(|(function, family)| Some((function, family.keys.get(name)?)))
        {
            let accessor =
                if matches!(key, Key::Typed(_)) { "" } else { ", with no type and no accessor" };
            lines.push(format!(
                "a row in the table of {function}, which needs {}{accessor}",
                Need::list(&item.needs)
            ));
        }
    }
    lines.extend(group.built.omissions.get(name).map(|omission| match omission {
        Omission::Skipped => "nothing: a rule skips it".to_owned(),
        Omission::ByHand => "nothing generated: a rule leaves it to hand-written code".to_owned(),
        Omission::Unbindable(why) => format!("nothing: it is {why}"),
    }));
    lines
}
