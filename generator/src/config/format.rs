//! The config as it is written. `docs/config.md` describes each field.

use std::collections::BTreeMap;

use serde::Deserialize;
use toml::Spanned;

use crate::model::Gate;

pub(super) const FORMAT: u32 = 1;

type Table<T> = BTreeMap<Spanned<String>, T>;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct File {
    pub(super) format: Spanned<u32>,
    #[serde(default)]
    pub(super) foreign: Table<String>,
    #[serde(default)]
    pub(super) implied: Table<String>,
    #[serde(default)]
    pub(super) handles: Table<String>,
    #[serde(default)]
    pub(super) provisional: Table<Provisional>,
    #[serde(default)]
    pub(super) families: Table<Family>,
    #[serde(default)]
    pub(super) gates: Table<Gate>,
    #[serde(default)]
    pub(super) keys: BTreeMap<String, Table<toml::Value>>,
    #[serde(default)]
    pub(super) rule: Vec<Spanned<Rule>>,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Provisional {
    #[serde(default)]
    pub(crate) signatures_changed_at: Vec<String>,
    #[serde(default)]
    pub(crate) historical: bool,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Family {
    pub(crate) module: Option<String>,
    pub(crate) object: Option<String>,
    #[serde(default)]
    pub(crate) prefixes: Vec<String>,
}

#[derive(Debug, Default, Deserialize)]
#[serde(deny_unknown_fields, expecting = "a type in quotes, or a table with `type` or `skip`")]
pub(crate) struct Key {
    #[serde(rename = "type")]
    pub(crate) result: Option<String>,
    pub(crate) skip: Option<String>,
    pub(crate) accessor: Option<String>,
    pub(crate) by_hand: Option<String>,
    #[serde(default)]
    pub(crate) nullable: bool,
    #[serde(default)]
    pub(crate) historical: bool,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Rule {
    #[serde(default)]
    pub(super) names: Vec<Spanned<String>>,
    #[serde(default)]
    pub(super) headings: Vec<Spanned<String>>,
    pub(crate) reason: String,
    #[serde(default)]
    pub(crate) historical: bool,
    #[serde(default)]
    pub(crate) skip: bool,
    #[serde(default)]
    pub(crate) by_hand: bool,
    #[serde(rename = "type")]
    pub(crate) retype: Option<String>,
    pub(crate) needs: Option<Vec<String>>,
    pub(crate) roles: Option<BTreeMap<String, String>>,
    pub(crate) rename: Option<String>,
    pub(crate) accept_break: Option<Acceptance>,
    pub(crate) superseded_by: Option<String>,
    #[serde(default)]
    pub(crate) extensible: bool,
}

#[derive(Debug, Deserialize)]
#[serde(untagged, expecting = "`accept_break` takes true, or the mark that cl-gen printed")]
pub(crate) enum Acceptance {
    Any(bool),
    /// The mark of one change, so that the next one stops the run again.
    Only(String),
}

impl Rule {
    /// What the rule does, as it is written.
    pub(crate) fn actions(&self) -> Vec<String> {
        let switches =
            [("skip", self.skip), ("by_hand", self.by_hand), ("extensible", self.extensible)];
        let switches = switches.into_iter().filter(|(_, on)| *on).map(|(name, _)| name.to_owned());
        let names = [
            ("type", &self.retype),
            ("rename", &self.rename),
            ("superseded_by", &self.superseded_by),
        ];
        let names = names
            .into_iter()
            .filter_map(|(field, name)| Some(format!("{field} = {:?}", name.as_ref()?)));
        let roles = self
            .roles
            .iter()
            .flatten()
            .map(|(parameter, role)| format!("roles.{parameter} = {role:?}"));
        let needs = self.needs.iter().map(|needs| format!("needs = {needs:?}"));
        let accepted = self.accept_break.iter().map(|_| "accept_break".to_owned());
        switches.chain(names).chain(roles).chain(needs).chain(accepted).collect()
    }
}
