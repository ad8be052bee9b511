//! One set of headers, read under one config.

use std::collections::BTreeMap;

use anyhow::{Result, ensure};
use cl_headers::Headers;

use crate::build::{self, Omission, Omissions};
use crate::config::Config;
use crate::lock;
use crate::model::{Api, Key, Shape};
use crate::parse::{self, Declarations, Outline};
use crate::workspace::Workspace;

pub(crate) struct Analysis {
    /// What these headers have, under C's names.
    pub(crate) api: Api,
    pub(crate) omissions: Omissions,
    pub(crate) config: Config,
    pub(crate) outline: Outline,
    declarations: Declarations,
}

impl Analysis {
    pub(crate) fn new(workspace: &Workspace, headers: &Headers) -> Result<Self> {
        let config = workspace.config()?;
        let (declarations, outline) = parse::parse(&workspace.sources(headers)?, &config)?;
        let (api, omissions) = build::build(&declarations, &outline, &config)?;
        let is_empty = api.functions.is_empty() && api.constants.is_empty();
        let core = headers.folder().join("cl.h");
        ensure!(!is_empty, "{}:1: the header declares no function and no constant", core.display());
        Ok(Self { api, omissions, config, outline, declarations })
    }

    /// What to emit: renamed as the rules say, and with all that is `published` kept.
    pub(crate) fn to_publish(&self, published: Option<&Api>) -> Result<Api> {
        let api = build::renamed(&self.api, &self.config)?;
        match published {
            Some(published) => lock::honour(published, api, &self.omissions, &self.config),
            None => Ok(api),
        }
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
                "{name} has no type, and so no accessor. In generator/config/keys.toml, under [keys.{function}], add\n    \
                 {name} = \"TYPE\"    # such as \"cl_uint\" or \"char[]\"; or {{ skip = \"the reason\" }}"
            )
        })
        .collect()
    }

    /// A message for each part of the config that matches nothing.
    pub(crate) fn stale_rules(&self) -> Vec<String> {
        let stale = build::stale_rules(&self.declarations, &self.outline, &self.config, &self.api);
        let message = |(at, text)| {
            format!("{at}: {text} matches nothing; remove it, or mark it `historical = true`")
        };
        stale.into_iter().map(message).collect()
    }

    /// The counts of what is emitted and what is not, where `emitted` has the retired items too.
    pub(crate) fn counts(&self, emitted: &Api) -> String {
        let Api { types, constants, functions, extensions, families, .. } = &self.api;
        let core = functions.values().filter(|item| item.extension().is_none()).count();
        let shapes =
            |wanted: fn(&Shape) -> bool| types.values().filter(|it| wanted(&it.definition)).count();
        let keys = |wanted: fn(&Key) -> bool| {
            families.values().flat_map(|it| it.keys.values()).filter(|key| wanted(key)).count()
        };
        let size = |api: &Api| api.types.len() + api.constants.len() + api.functions.len();
        let mut lines = vec![
            "emitted:".to_owned(),
            format!("  {core} core functions"),
            format!(
                "  {} extension functions, of {} extensions",
                functions.len() - core,
                extensions.len()
            ),
            format!(
                "  {} types, with {} vectors and {} structs and unions",
                shapes(|shape| !matches!(shape, Shape::Implied(_))),
                shapes(|shape| matches!(shape, Shape::Vector(..))),
                shapes(|shape| matches!(shape, Shape::Struct(_) | Shape::Union(_))),
            ),
            format!("  {} constants", constants.len()),
            format!(
                "  {} info keys in {} families, {} of them typed",
                keys(|_| true),
                families.len(),
                keys(|key| matches!(key, Key::Typed(_)))
            ),
            format!(
                "  {} deprecated items that the headers no longer have",
                size(emitted).saturating_sub(size(&self.api))
            ),
            "skipped:".to_owned(),
            format!("  {} accessors, by a rule", keys(|key| matches!(key, Key::Skipped(_)))),
        ];
        let mut omitted = BTreeMap::<_, usize>::new();
        for omission in self.omissions.values() {
            let why = match omission {
                Omission::Skipped => "by a rule".to_owned(),
                Omission::ByHand => "by a rule, for hand-written code".to_owned(),
                Omission::Unbindable(why) => format!("that cannot be bound: {why}"),
            };
            *omitted.entry(why).or_default() += 1;
        }
        lines.extend(omitted.iter().map(|(why, count)| format!("  {count} {why}")));
        lines.join("\n") + "\n"
    }
}
