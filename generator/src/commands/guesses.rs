//! Lists what a vendor's headers leave open, as config lines that settle it.

use std::collections::BTreeMap;

use super::generate::Models;
use super::report;
use crate::analysis::Analysis;
use crate::build::Guess;
use crate::model::systems::merge;
use crate::model::{Returns, Systems, naming};

const SKIP: &str = r#"{ skip = "its type is not known" }"#;
const ABOUT_FOREIGN: &str = "\
# No header at hand declares these types. Give the folder of theirs with -I. Or, for each one that
# is a number or a pointer, put that in place of \"opaque\", as in \"unsigned int\" or \"void*\".
";
const ABOUT_KEYS: &str = "\
# These constants have no accessor. To get one, put the key's type in place of its skip, as in
# \"cl_uint\" or \"char[]\". If the config has one of the tables already, the lines go under that one.
";

/// What a person should know about how the vendor's headers were read, and no config line settles.
pub(super) fn notices(analysis: &Analysis) -> Vec<String> {
    let reduced = all(analysis).into_iter().filter_map(|(systems, guess)| {
        let Guess::Reduced { name, to, why } = guess else { return None };
        let on = if systems == Systems::ALL { String::new() } else { format!(" (on {systems})") };
        Some(format!("{}: {name} is {to}: {why}{on}", place(analysis, name)))
    });
    analysis.additions.iter().flat_map(|it| it.notices.clone()).chain(reduced).collect()
}

/// A sentence, and then nothing but TOML.
pub(super) fn to_settle(analysis: &Analysis, models: &Models) -> Option<String> {
    let (mut tables, mut roles, mut keys) = (
        BTreeMap::<_, Vec<_>>::new(),
        BTreeMap::<_, BTreeMap<_, _>>::new(),
        BTreeMap::<_, BTreeMap<_, _>>::new(),
    );
    let mut foreign = Vec::new();
    for (_, guess) in all(analysis) {
        match guess {
            Guess::Table { function, table, candidates } => {
                tables.entry((table, candidates)).or_default().push(function.as_str())
            }
            Guess::Roles { function, likely } => {
                roles.entry(function).or_default().extend(likely.iter().cloned())
            }
            Guess::Key { constant, function } => {
                keys.entry(function.clone())
                    .or_default()
                    .insert(constant.clone(), format!("{SKIP} # likely a key"));
            }
            Guess::Foreign { name } => foreign.push(format!("{name} = \"opaque\"\n")),
            Guess::Reduced { .. } => {}
        }
    }
    for key in report::untyped(models).into_iter().filter(|key| key.is_vendors) {
        // A vendor may have taken the number of another key by mistake, so its type is no evidence.
        let line = key
            .twin
            .map_or(SKIP.to_owned(), |(twin, _)| format!("{SKIP} # {twin} has the same number"));
        keys.entry(key.function.to_owned()).or_default().insert(key.name.to_owned(), line);
    }

    let mut blocks = Vec::from_iter(library(analysis, models).filter(|_| !tables.is_empty()));
    if blocks.is_empty() {
        blocks.extend(tables.iter().map(|((table, candidates), functions)| {
            table_rule(analysis, table, candidates, functions)
        }));
    }
    blocks.extend(roles.iter().map(|(function, likely)| {
        let roles: Vec<_> = likely.iter().map(|(parameter, role)| format!("{} = {role:?}", toml_edit::Key::new(parameter))).collect();
        format!(
            "# {}: nothing shows what these are for. Each has its likeliest role here.\n\
             [[rule]]\nnames = [{function:?}]\nroles = {{ {} }}\nreason = \"The header does not show these roles.\"\n",
            comment(&place(analysis, function)),
            roles.join(", ")
        )
    }));
    blocks.extend(
        (!foreign.is_empty()).then(|| format!("{ABOUT_FOREIGN}[foreign]\n{}", foreign.concat())),
    );
    blocks.extend((!keys.is_empty()).then(|| ABOUT_KEYS.to_owned()));
    blocks.extend(keys.iter().map(|(function, lines)| {
        let lines: String = lines.iter().map(|(name, line)| format!("{name} = {line}\n")).collect();
        format!("[keys.{function}]\n{lines}")
    }));
    let file = analysis
        .job
        .config_to_edit
        .as_ref()
        .map_or("a --config file that starts with `format = 1`".to_owned(), |it| {
            it.display().to_string()
        });
    (!blocks.is_empty()).then(|| {
        format!(
            "The headers leave these things open, so each has its harmless form. Check the lines below \
             against the vendor's documentation, and add them to {file}:\n\n{}",
            blocks.join("\n")
        )
    })
}

fn all(analysis: &Analysis) -> Vec<(Systems, &Guess)> {
    merge(analysis.variants.iter().map(|it| (it.systems, it.built.guesses.iter().collect())))
}

fn table_rule(
    analysis: &Analysis,
    table: &str,
    candidates: &[String],
    functions: &[&str],
) -> String {
    let (advice, needs) = match candidates {
        [] => ("If drivers list an extension for them, put its name in `needs`.", vec![table]),
        _ => (
            "Keep in `needs` the name that drivers list for them.",
            candidates.iter().map(String::as_str).collect(),
        ),
    };
    let mut functions = functions.to_vec();
    functions.dedup();
    format!(
        "# {}: these are in the table {}, which loads for any driver that has one of them.\n# {advice}\n\
         [[rule]]\nnames = {functions:?}\nneeds = {needs:?}\nreason = \"The header does not say which extension has them.\"\n",
        comment(&place(analysis, functions[0])),
        naming::type_name(table),
    )
}

/// Headers that name no extension, and have a status type of their own, are a library's.
fn library(analysis: &Analysis, models: &Models) -> Option<String> {
    analysis.additions.as_ref().filter(|additions| additions.outline.extensions.is_empty())?;
    let mut functions = models.iter().flat_map(|(_, api)| api.functions.values());
    let function =
        functions.find(|item| item.vendor && item.definition.returns == Some(Returns::Status))?;
    let status = function.definition.signature.result.as_ref()?.name()?;
    let header = analysis.job.vendor.headers.first()?.file_stem()?.to_string_lossy();
    let stem = naming::word(header.trim_end_matches("_c"));
    Some(format!(
        "# The functions are looked for in the driver. If they are a library's, name its files.\n\
         [library]\nname = \"{}\"\nfiles = [\"lib{stem}.so\", \"lib{stem}.dylib\", \"{stem}.dll\"]\nstatus = {status:?}\n",
        naming::type_name(&stem),
    ))
}

fn place(analysis: &Analysis, name: &str) -> String {
    let outline = analysis.additions.as_ref().map(|additions| &additions.outline);
    let site =
        outline.and_then(|it| it.sites(name).first().or(it.sites(&format!("{name}_fn")).first()));
    site.map_or("the headers".to_owned(), |site| site.at.to_string())
}

/// A path may hold a line end, which would end a comment.
fn comment(text: &str) -> String {
    text.replace(char::is_control, " ")
}
