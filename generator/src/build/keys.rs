//! The `clGet*Info` families and their keys.

use std::collections::{BTreeMap, HashMap, HashSet};

use anyhow::{Result, anyhow, bail};

use super::Builder;
use crate::config::{self, Located};
use crate::model::{Family, Forms, Key, Role, TypedKey, is_identifier, naming};

impl Builder<'_> {
    pub(super) fn add_families(&mut self) -> Result<()> {
        for (name, item) in self.api.functions.iter().filter(|(_, item)| item.vendor == self.vendor)
        {
            let function = &item.definition;
            let key = function.roles.iter().position(|role| *role == Role::Key);
            let Some(key_type) = key.and_then(|at| function.signature.parameters[at].ty.name())
            else {
                continue;
            };
            let listed = self.config.families.get(name);
            let module = listed.and_then(|listed| listed.value.module.clone());
            if let (Some(listed), Some(module)) = (listed, &module)
                && !is_identifier(module)
            {
                bail!("{}: {module:?} cannot name a module", listed.at);
            }
            let family = Family {
                key_type: key_type.to_owned(),
                module: module.unwrap_or_else(|| naming::module_name(name)),
                object: listed.and_then(|listed| listed.value.object.clone()),
                keys: BTreeMap::new(),
            };
            self.api.families.insert(name.clone(), family);
        }
        Ok(())
    }

    pub(super) fn add_keys(&mut self) -> Result<()> {
        let forms = Forms::new(&self.api);
        let mut keys = Vec::new();
        for (function, listed) in &self.config.keys {
            let mut accessors = HashMap::new();
            for (name, entry) in listed {
                if !self.api.families.contains_key(function) || self.api.integer(name).is_none() {
                    continue;
                }
                // A key of Khronos' is as the model of Khronos' headers has it.
                let known = self.api.families[function].keys.get(name).cloned();
                let key = known.map_or_else(|| self.key(&forms, function, name, entry), Ok)?;
                if let Key::Typed(typed) = &key
                    && let Some(other) = accessors.insert(typed.accessor.clone(), name)
                {
                    bail!(
                        "{}: {name} and {other} would both be `{}`; set `accessor`",
                        entry.at,
                        typed.accessor
                    );
                }
                keys.push((function.clone(), name.clone(), key));
            }
        }

        // Where two functions take one type of key, new keys go to the core function.
        let mut functions_by_key_type: Vec<_> = self.api.families.iter().collect();
        functions_by_key_type.sort_by_key(|(function, _)| {
            let item = &self.api.functions[*function];
            std::cmp::Reverse((item.vendor, &item.needs))
        });
        let functions_by_key_type: HashMap<_, _> = (functions_by_key_type.into_iter())
            .filter(|(_, family)| family.key_type.contains("info"))
            .map(|(function, family)| (&family.key_type, function))
            .collect();
        let listed: HashSet<_> = keys.iter().map(|(_, name, _)| name.clone()).collect();
        let own = self.api.constants.iter().filter(|(_, item)| item.vendor == self.vendor);
        for (name, constant) in own.filter(|(name, _)| !listed.contains(*name)) {
            let function = functions_by_key_type.get(&constant.definition.ty);
            keys.extend(function.map(|&function| (function.clone(), name.clone(), Key::Untyped)));
        }

        for (function, name, key) in keys {
            self.api
                .families
                .entry(function)
                .and_modify(|family| _ = family.keys.insert(name, key));
        }
        Ok(())
    }

    fn key(
        &self,
        forms: &Forms,
        function: &str,
        name: &str,
        entry: &Located<config::Key>,
    ) -> Result<Key> {
        let Located { at, value: entry } = entry;
        let Some(result) = &entry.result else {
            return Ok(Key::Skipped(entry.skip.clone().unwrap_or_default()));
        };
        forms.of_result(result).map_err(|cause| anyhow!("{at}: {name}: {cause}"))?;
        let prefixes =
            self.config.families.get(function).map_or(&[][..], |entry| &entry.value.prefixes);
        let short_name = naming::key_name(name, prefixes);
        let accessor = entry.accessor.clone().unwrap_or_else(|| short_name.clone());
        if !is_identifier(&accessor) {
            bail!("{at}: {accessor:?} cannot name a method");
        }
        Ok(Key::Typed(TypedKey {
            result: result.trim().to_owned(),
            short_name,
            accessor,
            nullable: entry.nullable,
            by_hand: entry.by_hand.is_some(),
        }))
    }
}
