//! Applies the rules that rename, and renames what would clash in a vendor's crate.

use std::collections::{HashMap, HashSet};

use anyhow::{Result, bail};

use super::clashes;
use crate::config::kinds::Rename;
use crate::config::{Config, Scope};
use crate::model::Api;

pub(crate) fn renamed(
    api: &Api,
    config: &Config,
    is_crate: bool,
    published: Option<&Api>,
) -> Result<Api> {
    let declared = || api.types.keys().chain(api.constants.keys()).chain(api.functions.keys());
    let mut taken: HashSet<_> = declared().collect();
    let mut names = HashMap::new();
    for name in declared().filter(|name| !api.types.get(*name).is_some_and(|item| item.retired)) {
        // A vendor's crate cannot rename what it takes from cl-raw.
        let mut rules = config.rules.rename.all(name);
        let counts =
            |(rule, _): &(&Scope, _)| !is_crate || rule.at.is_built_in() || api.is_vendors(name);
        if let Some((rule, Rename(new))) = rules.rfind(counts) {
            if !taken.insert(new) {
                bail!("{}: {name} cannot become {new}, which another item is called", rule.at);
            }
            names.insert(name.clone(), new.clone());
        }
    }
    let mut api = api.clone();
    api.rename(&names);
    if is_crate {
        api.rename(&clashes::new_names(&api, published)?);
        clashes::settle_parameters(&mut api)?;
    }
    Ok(api)
}
