//! One set of headers, read under one config.

use std::fmt;

use anyhow::Result;
use cl_headers::Headers;

use crate::build::{self, Omission, Omissions};
use crate::config::Config;
use crate::model::{Api, Key, Shape};
use crate::parse::{self, Declarations, Outline, Source};

pub(crate) struct Analysis {
    pub(crate) api: Api,
    pub(crate) omissions: Omissions,
    pub(crate) declarations: Declarations,
    pub(crate) outline: Outline,
}

pub(crate) fn sources(headers: &Headers) -> Vec<Source> {
    let source = |(name, text): (&String, &String)| Source {
        name: name.clone(),
        path: headers.folder().join(name).display().to_string(),
        text: text.clone(),
    };
    headers.files().iter().map(source).collect()
}

impl Analysis {
    pub(crate) fn new(sources: &[Source], config: &Config) -> Result<Self> {
        let (declarations, outline) = parse::parse(sources, config)?;
        let (api, omissions) = build::build(&declarations, &outline, config)?;
        Ok(Self { api, omissions, declarations, outline })
    }

    /// A message for each key that the config has to type or skip.
    pub(crate) fn untyped_keys(&self) -> Vec<String> {
        let keys = self.api.families.iter().flat_map(|(function, family)| {
            family
                .keys
                .iter()
                .filter(|(_, key)| **key == Key::Untyped)
                .map(move |(name, _)| (function, name))
        });
        keys.map(|(function, name)| {
            format!(
                "{name} has no type, and so no accessor. In the config, under [keys.{function}], add\n    \
                 {name} = \"cl_uint\"    # its type, or {{ skip = \"the reason\" }}"
            )
        })
        .collect()
    }

    /// A message for each part of the config that matches nothing.
    pub(crate) fn stale_rules(&self, config: &Config) -> Vec<String> {
        let stale = build::stale_rules(&self.declarations, &self.outline, config, &self.api);
        let message = |(at, text)| {
            format!("{at}: {text} matches nothing; remove it, or mark it `historical = true`")
        };
        stale.into_iter().map(message).collect()
    }
}

/// The counts of what is emitted and what is not.
impl fmt::Display for Analysis {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Api { types, constants, functions, extensions, families, .. } = &self.api;
        let core = functions.values().filter(|item| item.extension().is_none()).count();
        let shapes =
            |wanted: fn(&Shape) -> bool| types.values().filter(|it| wanted(&it.definition)).count();
        let keys = |wanted: fn(&Key) -> bool| {
            families.values().flat_map(|it| it.keys.values()).filter(|key| wanted(key)).count()
        };
        let omitted =
            |wanted: fn(&Omission) -> bool| self.omissions.values().filter(|it| wanted(it)).count();

        writeln!(f, "emitted:")?;
        writeln!(f, "  {core} core functions")?;
        writeln!(
            f,
            "  {} extension functions, of {} extensions",
            functions.len() - core,
            extensions.len()
        )?;
        writeln!(
            f,
            "  {} types, with {} vectors and {} structs and unions",
            shapes(|shape| !matches!(shape, Shape::Implied(_))),
            shapes(|shape| matches!(shape, Shape::Vector(..))),
            shapes(|shape| matches!(shape, Shape::Struct(_) | Shape::Union(_))),
        )?;
        writeln!(f, "  {} constants", constants.len())?;
        writeln!(
            f,
            "  {} info keys in {} families, {} of them typed",
            keys(|_| true),
            families.len(),
            keys(|key| matches!(key, Key::Typed(_)))
        )?;
        writeln!(f, "skipped:")?;
        writeln!(f, "  {} names by a rule", omitted(|it| matches!(it, Omission::Skipped)))?;
        writeln!(
            f,
            "  {} names by a rule, for hand-written code",
            omitted(|it| matches!(it, Omission::ByHand))
        )?;
        writeln!(f, "  {} accessors by a rule", keys(|key| matches!(key, Key::Skipped(_))))?;
        let mut unbindable = std::collections::BTreeMap::<_, usize>::new();
        for omission in self.omissions.values() {
            if let Omission::Unbindable(why) = omission {
                *unbindable.entry(why).or_default() += 1;
            }
        }
        unbindable
            .iter()
            .try_for_each(|(why, count)| writeln!(f, "  {count} that cannot be bound: {why}"))
    }
}
