//! Functions, from prototypes or from the pointer types that old headers give instead.

use std::path::Path;

use super::{Builder, Guess};
use crate::model::{Function, Need, Shape, Signature, Ty, naming};
use crate::parse::Occurrence;
use crate::parse::vendor::is_khronos_name;

impl Builder<'_> {
    pub(super) fn add_functions(&mut self) {
        let declarations = self.declarations;
        for (name, signature) in &declarations.functions {
            self.add_function(name, name, signature);
        }
        for alias in declarations.types.keys() {
            if let Some(name) = alias.strip_suffix("_fn").filter(|name| is_function_name(name))
                && !self.api.functions.contains_key(name)
                && !(self.vendor && is_khronos_name(name))
                // The core functions' pointer types are in a header of their own.
                && self.outline.occurrences(alias).iter().all(|occurrence| occurrence.need().extension().is_some())
                && let Some(signature) = self.signature_behind(alias)
            {
                self.add_function(name, alias, &signature);
            }
        }
    }

    pub(super) fn signature_behind(&self, alias: &str) -> Option<Signature> {
        match self.declarations.types.get(alias)? {
            Shape::Alias(Ty::Callback(signature)) => Some((**signature).clone()),
            Shape::Alias(Ty::Named(next)) => self.signature_behind(next),
            _ => None,
        }
    }

    fn add_function(&mut self, name: &str, spelling: &str, signature: &Signature) {
        if self.is_omitted(name)
            || self.is_omitted(spelling)
            || self.api.functions.contains_key(name)
        {
            return;
        }
        let occurrence = self.outline.occurrences(spelling).first();
        let deprecated_after = occurrence.and_then(|occurrence| occurrence.deprecated_after);
        let function = Function {
            signature: signature.clone(),
            roles: Vec::new(),
            deprecated_after,
            returns: None,
        };
        let mut item = self.item(name, spelling, function);

        if let Some((table, candidates)) =
            occurrence.and_then(|occurrence| self.fallback_table(name, occurrence))
        {
            (item.needs, item.unsettled) = (vec![Need::Extension(table.clone())], true);
            self.guesses.push(Guess::Table { function: name.to_owned(), table, candidates });
        }
        // Only cl.h has core functions: a header that names no extension is one itself.
        if item.extension().is_none() {
            let file = occurrence
                .and_then(|occurrence| Path::new(&*occurrence.at.file).file_stem()?.to_str());
            let library = self.config.library.as_ref().filter(|_| self.vendor);
            let own_table = || self.outline.own_tables().first().map(|table| (*table).to_owned());
            let table = match self.vendor {
                true => library.map(|library| library.value.name.clone()).or_else(own_table),
                false => file.filter(|file| *file != "cl").map(naming::word),
            };
            item.needs = table.map_or(item.needs, |table| vec![Need::Extension(table)]);
        }
        self.api.functions.insert(name.to_owned(), item);
    }

    /// For a vendor's function whose extension nothing gives: the table that it goes to, and the
    /// extensions that it may belong to.
    fn fallback_table(&self, name: &str, occurrence: &Occurrence) -> Option<(String, Vec<String>)> {
        let table = occurrence.own_table.as_deref()?.to_owned();
        let is_khronos = |extension: &str| {
            is_khronos_name(extension)
                || self.api.extensions.get(extension).is_some_and(|known| !known.vendor)
        };
        match occurrence.extension.as_deref() {
            _ if self.config.library.is_some() || self.config.rules.needs.find(name).is_some() => {
                None
            }
            // Vendors append functions to their copies of Khronos' headers, under the last heading.
            Some(extension) => is_khronos(extension).then(|| (table, Vec::new())),
            None => Some((table, occurrence.candidates.to_vec())),
        }
    }
}

fn is_function_name(name: &str) -> bool {
    name.strip_prefix("cl").is_some_and(|rest| rest.starts_with(|c: char| c.is_ascii_uppercase()))
}
