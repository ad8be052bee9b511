//! The options of `cl-gen kernels` that give macros.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use anyhow::{Context, Result, bail, ensure};
use clap::Args;
use regex::Regex;

use crate::build::kernels::check_variant_names;
use crate::model::is_identifier;
use crate::model::kernels::{Macros, Required, Variant};
use crate::parse::kernels::is_devices_own;

/// The types that a required macro can have, in OpenCL C and in Rust. A narrower one would need a
/// cast, which `#if` cannot read.
const REQUIRED_TYPES: [(&str, &str); 7] = [
    ("int", "i32"),
    ("uint", "u32"),
    ("long", "i64"),
    ("ulong", "u64"),
    ("float", "f32"),
    ("double", "f64"),
    ("bool", "bool"),
];

#[derive(Clone, Debug, Default, Args)]
pub(super) struct MacroOptions {
    /// Define a macro; with `VARIANT:` in front, for that variant only
    #[arg(short = 'D', value_name = "[VARIANT:]NAME[=VALUE]")]
    pub(super) defines: Vec<String>,
    /// Undefine a macro, such as an extension's
    #[arg(short = 'U', value_name = "[VARIANT:]NAME")]
    pub(super) undefines: Vec<String>,
    /// Define a macro for the generator alone, such as one that only some devices define
    #[arg(long = "assume", value_name = "[VARIANT:]NAME[=VALUE]")]
    pub(super) assumed: Vec<String>,
    /// Make a macro an argument of `build`. The generator reads it as EXAMPLE [default: int, 1]
    #[arg(long = "require", value_name = "NAME[:TYPE][=EXAMPLE]")]
    pub(super) required: Vec<String>,
}

#[derive(Clone, Copy, PartialEq)]
enum Action {
    Define,
    Undefine,
    Assume,
}

/// One `-D`, `-U` or `--assume`.
struct Setting<'a> {
    action: Action,
    /// Empty if it is for all of them.
    variant: &'a str,
    name: &'a str,
    /// The name with its parameters, if it has any.
    head: &'a str,
    value: &'a str,
}

impl MacroOptions {
    /// Each variant with its macros, or one with no name if none is named.
    pub(super) fn variants(&self, notices: &mut Vec<String>) -> Result<Vec<Variant>> {
        let lists = [
            (Action::Define, &self.defines),
            (Action::Undefine, &self.undefines),
            (Action::Assume, &self.assumed),
        ];
        let settings = lists
            .iter()
            .flat_map(|(action, list)| list.iter().map(|text| Setting::parse(*action, text)));
        let mut settings = settings.collect::<Result<Vec<_>>>()?;
        for setting in settings.iter_mut().filter(|one| one.action == Action::Define) {
            if is_devices_own(setting.name) {
                setting.action = Action::Assume;
                notices.push(format!(
                    "devices define {0} themselves, so `-D {0}` is read as `--assume {0}`",
                    setting.name
                ));
            }
        }
        let required =
            self.required.iter().map(|text| required(text)).collect::<Result<Vec<_>>>()?;
        for (at, one) in settings.iter().enumerate() {
            let clashes = |other: &Setting| {
                (other.variant, other.name) == (one.variant, one.name) && other.action != one.action
            };
            let is_twice = settings[..at].iter().any(clashes)
                || required.iter().any(|other| other.name == one.name);
            ensure!(!is_twice, "two kinds of option give the macro {}; keep one", one.name);
        }
        let mut seen = BTreeSet::new();
        if let Some(twice) = required.iter().find(|one| !seen.insert(&one.name)) {
            bail!("the macro {} is required twice", twice.name);
        }

        let mut seen = BTreeSet::from([""]);
        let mut names: Vec<_> = settings
            .iter()
            .map(|setting| setting.variant)
            .filter(|name| seen.insert(name))
            .collect();
        check_variant_names(&names)?;
        if names.is_empty() {
            names.push("");
        }
        let variant = |name: &str| {
            let given_for = |variant| settings.iter().filter(move |one| one.variant == variant);
            // A later value replaces an earlier one, and a variant's own replaces a common one.
            let mut last: Vec<&Setting> = Vec::new();
            for setting in given_for("").chain(given_for(name)) {
                last.retain(|earlier| earlier.name != setting.name);
                last.push(setting);
            }
            let pairs = |action| {
                let own = last.iter().filter(move |setting| setting.action == action);
                own.map(|setting| (setting.head.to_owned(), setting.value.to_owned()))
            };
            let macros = Macros {
                defines: pairs(Action::Define).collect(),
                undefines: pairs(Action::Undefine).map(|(name, _)| name).collect(),
                assumed: pairs(Action::Assume).collect(),
                required: required.clone(),
            };
            Variant { name: name.to_owned(), macros, programs: Vec::new() }
        };
        Ok(names.into_iter().map(variant).collect())
    }
}

impl<'a> Setting<'a> {
    fn parse(action: Action, text: &'a str) -> Result<Self> {
        static FORM: LazyLock<Regex> = LazyLock::new(|| {
            let (variant, name) = ("[a-z][a-z0-9_]*", "[A-Za-z_][A-Za-z0-9_]*");
            let (parameters, value) = (r"\([A-Za-z0-9_, .]*\)", r"[^\r\n]*");
            let form = format!("^(?:({variant}):)?(({name})(?:{parameters})?)(?:=({value}))?$");
            Regex::new(&form).unwrap()
        });
        // The value becomes a line of the source, and must not continue into the lines after it.
        let runs_on = text.trim_end().ends_with('\\') || text.contains("/*");
        let parts = FORM.captures(text).filter(|_| !runs_on).with_context(|| {
            format!(
                "{text:?} is not NAME, NAME=VALUE or variant:NAME=VALUE, on one line and with the \
                 variant in lower case"
            )
        })?;
        let part = |index, absent| parts.get(index).map_or(absent, |found| found.as_str());
        let (variant, head, name, value) = (part(1, ""), part(2, ""), part(3, ""), part(4, "1"));
        ensure!(
            action != Action::Undefine || !text.contains(['=', '(']),
            "-U takes NAME or variant:NAME, not {text:?}"
        );
        ensure!(
            action != Action::Assume || head == name,
            "--assume takes no parameters, as in {text:?}"
        );
        Ok(Self { action, variant, name, head, value })
    }
}

fn required(text: &str) -> Result<Required> {
    let (head, example) = text.split_once('=').unwrap_or((text, "1"));
    let (name, ty) = head.split_once(':').unwrap_or((head, "int"));
    ensure!(
        is_identifier(name),
        "--require takes NAME, NAME:TYPE or NAME:TYPE=EXAMPLE, not {text:?}"
    );
    let Some((_, in_rust)) =
        REQUIRED_TYPES.into_iter().find(|names| names.0 == ty || names.1 == ty)
    else {
        let known = REQUIRED_TYPES.map(|(in_c, _)| in_c).join(", ");
        bail!("the macro {name} cannot be of the type {ty:?}; the types are {known}");
    };
    let example = match (in_rust, example) {
        ("bool", "true") => "1",
        ("bool", "false") => "0",
        _ => example,
    };
    let fits = match in_rust {
        "i32" => example.parse::<i32>().is_ok(),
        "u32" => example.parse::<u32>().is_ok(),
        "i64" => example.parse::<i64>().is_ok(),
        "u64" => example.parse::<u64>().is_ok(),
        "bool" => matches!(example, "0" | "1"),
        _ => example.parse().is_ok_and(f64::is_finite),
    };
    ensure!(fits, "the example {example:?} for the macro {name} is no `{ty}`");
    Ok(Required { name: name.to_owned(), ty: in_rust, example: example.to_owned() })
}
