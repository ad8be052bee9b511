//! The policy: what the headers cannot say.

mod format;
pub(crate) mod kinds;
mod rule;

use std::collections::BTreeMap;
use std::fmt;
use std::rc::Rc;

use anyhow::{Result, anyhow, bail};
use toml::Spanned;

use crate::model::{Gate, is_identifier};

pub(crate) use format::{Family, Key, Library, Provisional};
pub(crate) use rule::{Rules, Scope, words};

/// Where a checkout has its config.
pub(crate) const FOLDER: &str = "generator/config";

/// The config that this program was built with, as file names and texts.
const BUILT_IN: [(&str, &str); 5] = [
    ("constants.toml", include_str!("../../config/constants.toml")),
    ("functions.toml", include_str!("../../config/functions.toml")),
    ("headers.toml", include_str!("../../config/headers.toml")),
    ("keys.toml", include_str!("../../config/keys.toml")),
    ("older-releases.toml", include_str!("../../config/older-releases.toml")),
];
const BUILT_IN_PREFIX: &str = "(built in) generator/config/";

/// A line of a file.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Location {
    pub(crate) file: Rc<str>,
    pub(crate) line: usize,
}

impl Location {
    /// Whether the line is in the config that this program was built with.
    pub(crate) fn is_built_in(&self) -> bool {
        self.file.starts_with(BUILT_IN_PREFIX)
    }
}

#[derive(Debug)]
pub(crate) struct Located<T> {
    pub(crate) at: Location,
    pub(crate) value: T,
}

type Table<T> = BTreeMap<String, Located<T>>;

/// Every config file, merged. Of two entries for one name, the later counts.
#[derive(Debug, Default)]
pub(crate) struct Config {
    pub(crate) foreign: Table<String>,
    pub(crate) implied: Table<String>,
    pub(crate) handles: Table<String>,
    pub(crate) provisional: Table<Provisional>,
    pub(crate) families: Table<Family>,
    pub(crate) gates: Table<Gate>,
    /// By function, then by key: a key can have another type under another function.
    pub(crate) keys: BTreeMap<String, Table<Key>>,
    pub(crate) library: Option<Located<Library>>,
    pub(crate) rules: Rules,
    /// Whether the headers are only compared with others, so that no rule has to fit them.
    is_lenient: bool,
}

impl Config {
    pub(crate) fn built_in() -> Result<Self> {
        let mut config = Self::default();
        for (name, text) in BUILT_IN {
            config.add(&format!("{BUILT_IN_PREFIX}{name}"), text)?;
        }
        Ok(config)
    }

    /// Adds one file.
    pub(crate) fn add(&mut self, name: &str, text: &str) -> Result<()> {
        let name: Rc<str> = name.into();
        let line_ends: Vec<_> = text.match_indices('\n').map(|(offset, _)| offset).collect();
        let locate = |offset: usize| Location {
            file: name.clone(),
            line: line_ends.partition_point(|&end| end < offset) + 1,
        };
        let file: format::File = toml::from_str(text).map_err(|error| {
            anyhow!("{}: {}", locate(error.span().map_or(0, |span| span.start)), error.message())
        })?;
        if *file.format.get_ref() != format::FORMAT {
            let (at, known) = (locate(file.format.span().start), format::FORMAT);
            bail!("{at}: format {} is unknown; this cl-gen reads format {known}", file.format);
        }

        merge(&mut self.foreign, file.foreign, &locate)?;
        merge(&mut self.implied, file.implied, &locate)?;
        merge(&mut self.handles, file.handles, &locate)?;
        merge(&mut self.provisional, file.provisional, &locate)?;
        merge(&mut self.families, file.families, &locate)?;
        merge(&mut self.gates, file.gates, &locate)?;
        for (function, keys) in file.keys {
            let keys = keys.into_iter().map(|(name, value)| match key(value) {
                Ok(key) => Ok((name, key)),
                Err(cause) => Err(anyhow!("{}: {name}: {cause}", locate(name.span().start))),
            });
            merge(self.keys.entry(function).or_default(), keys.collect::<Result<_>>()?, &locate)?;
        }
        if let Some(library) = file.library {
            let (at, value) = (locate(library.span().start), library.into_inner());
            if !is_identifier(&value.name) {
                bail!("{at}: {:?} cannot name the library's table", value.name);
            } else if value.files.is_empty() {
                bail!("{at}: the library has no `files` to be loaded from");
            }
            self.library = Some(Located { at, value });
        }
        for rule in file.rule {
            self.rules.add(locate(rule.span().start), rule.into_inner(), locate)?;
        }
        Ok(())
    }

    /// Drops the types that the config gives, which a release that is only compared may not declare.
    pub(crate) fn for_comparison(mut self) -> Self {
        self.keys.values_mut().flat_map(Table::values_mut).for_each(|key| key.value.result = None);
        Self { is_lenient: true, ..self }
    }

    /// Whether a rule that does not fit the headers is ignored, and is no error.
    pub(crate) fn may_ignore(&self, scope: &Scope) -> bool {
        self.is_lenient || scope.historical
    }
}

fn merge<T>(
    table: &mut Table<T>,
    entries: BTreeMap<Spanned<String>, T>,
    locate: &impl Fn(usize) -> Location,
) -> Result<()> {
    for (name, value) in entries {
        let (at, name) = (locate(name.span().start), name.into_inner());
        if !is_identifier(&name) {
            bail!("{at}: {name:?} is not a C name");
        }
        table.insert(name, Located { at, value });
    }
    Ok(())
}

fn key(value: toml::Value) -> Result<Key, String> {
    let key = match value {
        toml::Value::String(result) => Key { result: Some(result), ..Key::default() },
        table => table.try_into().map_err(|error: toml::de::Error| error.message().to_owned())?,
    };
    match (&key.result, &key.skip) {
        (Some(_), None) => Ok(key),
        (None, Some(reason)) if !reason.trim().is_empty() => Ok(key),
        _ => Err("give either `type`, or `skip` with a reason".to_owned()),
    }
}

impl fmt::Display for Location {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}", self.file, self.line)
    }
}
