//! The config as it is written. `docs/config.md` describes each field.

use std::collections::BTreeMap;

use serde::Deserialize;
use toml::Spanned;

use super::kinds::AcceptBreak;
use crate::model::{Gate, Need};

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
    pub(super) library: Option<Spanned<Library>>,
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

/// A library on top of OpenCL, which has the functions of a vendor's headers.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Library {
    pub(crate) name: String,
    pub(crate) files: Vec<String>,
    pub(crate) status: Option<String>,
}

/// One `[[rule]]`, which may hold several kinds of rule for the same names.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Rule {
    #[serde(default)]
    pub(super) names: Vec<Spanned<String>>,
    #[serde(default)]
    pub(super) headings: Vec<Spanned<String>>,
    pub(super) reason: String,
    #[serde(default)]
    pub(super) historical: bool,
    #[serde(default)]
    pub(super) skip: bool,
    #[serde(default)]
    pub(super) by_hand: bool,
    #[serde(rename = "type")]
    pub(super) retype: Option<String>,
    pub(super) needs: Option<Vec<Need>>,
    pub(super) roles: Option<BTreeMap<String, String>>,
    pub(super) rename: Option<String>,
    pub(super) accept_break: Option<AcceptBreak>,
    pub(super) superseded_by: Option<String>,
    #[serde(default)]
    pub(super) extensible: bool,
}
