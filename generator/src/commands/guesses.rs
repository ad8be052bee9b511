//! Lists what a vendor's headers leave open, as config lines that settle it.

use std::collections::BTreeMap;

use toml_edit::Key;

use super::report;
use crate::analysis::Analysis;
use crate::build::Guess;
use crate::model::targets::merge;
use crate::model::{Models, Returns, Targets, naming};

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
    let reduced = all(analysis).into_iter().filter_map(|(targets, guess)| {
        let Guess::Reduced { name, to, why } = guess else { return None };
        let on = if targets == Targets::ALL { String::new() } else { format!(" (on {targets})") };
        Some(format!("{}: {name} is {to}: {why}{on}", location_of(analysis, name)))
    });
    analysis
        .additions
        .iter()
        .flat_map(|additions| additions.notices.clone())
        .chain(reduced)
        .collect()
}

/// A sentence, and then nothing but TOML.
pub(super) fn to_settle(analysis: &Analysis, models: &Models) -> Option<String> {
    let guesses: Vec<_> = all(analysis).into_iter().map(|(_, guess)| guess).collect();
    let blocks = [
        tables(analysis, models, &guesses),
        roles(analysis, &guesses),
        foreign_types(&guesses),
        keys(models, &guesses),
    ];
    let blocks = Some(blocks.concat()).filter(|blocks| !blocks.is_empty())?;
    let file = match &analysis.job.config_to_edit {
        Some(path) => path.display().to_string(),
        None => "a --config file that starts with `format = 1`".to_owned(),
    };
    Some(format!(
        "The headers leave these things open, so each has its harmless form. Check the lines below \
         against the vendor's documentation, and add them to {file}:\n\n{}",
        blocks.join("\n")
    ))
}

fn all(analysis: &Analysis) -> Vec<(Targets, &Guess)> {
    merge(
        analysis
            .target_groups
            .iter()
            .map(|group| (group.targets, group.built.guesses.iter().collect())),
    )
}

fn tables(analysis: &Analysis, models: &Models, guesses: &[&Guess]) -> Vec<String> {
    let mut groups = BTreeMap::<_, Vec<_>>::new();
    for guess in guesses {
        if let Guess::Table { function, table, candidates } = guess {
            groups.entry((table, candidates)).or_default().push(function.as_str());
        }
    }
    if let Some(library) = library(analysis, models).filter(|_| !groups.is_empty()) {
        return vec![library];
    }
    let rules = groups.into_iter().map(|((table, candidates), functions)| {
        let (advice, needs) = match candidates.is_empty() {
            true => ("If drivers list an extension for them, put it in `needs`.", vec![table]),
            false => ("Keep in `needs` the name that drivers list.", candidates.iter().collect()),
        };
        let about = format!(
            "these are in the table {}, which loads for any driver that has one of them.\n# {advice}",
            naming::type_name(table)
        );
        let reason = "The header does not say which extension has them.";
        rule(analysis, &functions, &about, &format!("needs = {needs:?}"), reason)
    });
    rules.collect()
}

fn roles(analysis: &Analysis, guesses: &[&Guess]) -> Vec<String> {
    let mut by_function = BTreeMap::<_, BTreeMap<_, _>>::new();
    for guess in guesses {
        if let Guess::Roles { function, likely } = guess {
            by_function.entry(function).or_default().extend(likely.iter().cloned());
        }
    }
    let mut groups = BTreeMap::<_, Vec<_>>::new();
    for (function, likely) in by_function {
        groups.entry(likely).or_default().push(function.as_str());
    }
    let mut groups = Vec::from_iter(groups);
    groups.sort_by_key(|(_, functions)| functions[0]);
    let rules = groups.into_iter().map(|(likely, functions)| {
        let roles = likely.iter().map(|(name, role)| format!("{} = {role:?}", Key::new(name)));
        let action = format!("roles = {{ {} }}", Vec::from_iter(roles).join(", "));
        let about = "nothing shows what these are for. Each has its likeliest role, or \"value\" to stay raw.";
        rule(analysis, &functions, about, &action, "The header does not show these roles.")
    });
    rules.collect()
}

fn rule(analysis: &Analysis, names: &[&str], about: &str, action: &str, reason: &str) -> String {
    // A path may hold a line end, which would end the comment.
    let location = location_of(analysis, names[0]).replace(char::is_control, " ");
    format!("# {location}: {about}\n[[rule]]\nnames = {names:?}\n{action}\nreason = {reason:?}\n")
}

fn foreign_types(guesses: &[&Guess]) -> Vec<String> {
    let lines = guesses.iter().filter_map(|guess| match guess {
        Guess::Foreign { name } => Some(format!("{name} = \"opaque\"\n")),
        _ => None,
    });
    let lines = Some(String::from_iter(lines)).filter(|lines| !lines.is_empty());
    Vec::from_iter(lines.map(|lines| format!("{ABOUT_FOREIGN}[foreign]\n{lines}")))
}

fn keys(models: &Models, guesses: &[&Guess]) -> Vec<String> {
    let mut remarks = BTreeMap::<&str, BTreeMap<&str, String>>::new();
    for guess in guesses {
        if let Guess::Key { constant, function } = guess {
            remarks.entry(function).or_default().insert(constant, " # likely a key".to_owned());
        }
    }
    for key in report::untyped(models).into_iter().filter(|key| key.is_vendors) {
        // A vendor may have taken the number of another key by mistake, so its type is no evidence.
        let remark =
            key.same_value.map(|(same_value, _)| format!(" # {same_value} has the same number"));
        remarks.entry(key.function).or_default().insert(key.name, remark.unwrap_or_default());
    }
    let tables = remarks.iter().map(|(function, keys)| {
        let lines = keys.iter().map(|(name, remark)| format!("{name} = {SKIP}{remark}\n"));
        format!("[keys.{function}]\n{}", String::from_iter(lines))
    });
    (!remarks.is_empty()).then(|| ABOUT_KEYS.to_owned()).into_iter().chain(tables).collect()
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
         [library]\nname = \"{}\"\n\
         files = [\"lib{stem}.so\", \"lib{stem}.dylib\", \"{stem}.dll\"]\nstatus = {status:?}\n",
        naming::type_name(&stem),
    ))
}

fn location_of(analysis: &Analysis, name: &str) -> String {
    let outline = analysis.additions.as_ref().map(|additions| &additions.outline);
    let occurrence = outline.and_then(|outline| {
        outline.occurrences(name).first().or(outline.occurrences(&format!("{name}_fn")).first())
    });
    occurrence.map_or("the headers".to_owned(), |occurrence| occurrence.at.to_string())
}
