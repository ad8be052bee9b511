//! Applies the rules that rename.

use std::collections::{HashMap, HashSet};

use anyhow::{Result, bail};

use crate::config::Config;
use crate::model::Api;

pub(crate) fn renamed(api: &Api, config: &Config) -> Result<Api> {
    let declared = || api.types.keys().chain(api.constants.keys()).chain(api.functions.keys());
    let mut taken: HashSet<_> = declared().collect();
    let mut names = HashMap::new();
    for name in declared().filter(|name| !api.types.get(*name).is_some_and(|item| item.retired)) {
        if let Some((rule, new)) = config.rule(name, |rule| rule.rename.as_ref()) {
            if !taken.insert(new) {
                bail!("{}: {name} cannot become {new}, which another item is called", rule.at);
            }
            names.insert(name.clone(), new.clone());
        }
    }
    let mut api = api.clone();
    api.rename(&names);
    Ok(api)
}
