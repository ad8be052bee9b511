//! Functions, from prototypes or from the pointer types that old headers give instead.

use std::path::Path;

use anyhow::Result;

use super::Builder;
use crate::model::{Extension, Function, Need, Shape, Signature, Ty, naming};

impl Builder<'_> {
    pub(super) fn add_functions(&mut self) -> Result<()> {
        let declarations = self.declarations;
        for (name, signature) in &declarations.functions {
            self.add_function(name, name, signature)?;
        }
        for alias in declarations.types.keys() {
            if let Some(name) = alias.strip_suffix("_fn").filter(|name| is_function_name(name))
                && !declarations.functions.contains_key(name)
                // The core functions' pointer types are in a header of their own.
                && self.outline.sites(alias).iter().all(|site| site.extension.is_some())
                && let Some(signature) = self.signature_behind(alias)
            {
                self.add_function(name, alias, &signature)?;
            }
        }
        Ok(())
    }

    fn signature_behind(&self, alias: &str) -> Option<Signature> {
        match self.declarations.types.get(alias)? {
            Shape::Alias(Ty::Callback(signature)) => Some((**signature).clone()),
            Shape::Alias(Ty::Named(next)) => self.signature_behind(next),
            _ => None,
        }
    }

    fn add_function(&mut self, name: &str, spelling: &str, signature: &Signature) -> Result<()> {
        if self.is_omitted(name) || self.is_omitted(spelling) {
            return Ok(());
        }
        let site = self.outline.sites(spelling).first();
        let deprecated_after = site.and_then(|site| site.deprecated_after);
        let function =
            Function { signature: signature.clone(), roles: Vec::new(), deprecated_after };
        let mut item = self.item(name, spelling, function)?;

        // Only cl.h has core functions: a header that names no extension is one itself.
        let file = site.and_then(|site| Path::new(&*site.at.file).file_stem()?.to_str());
        if let Some(file) = file.filter(|file| *file != "cl" && item.extension().is_none()) {
            item.needs = vec![Need::Extension(naming::word(file))];
        }
        for extension in item.needs.iter().filter_map(Need::extension) {
            let plain = Extension { revision: None, provisional: None, retired: false };
            self.api.extensions.entry(extension.to_owned()).or_insert(plain);
        }
        self.api.functions.insert(name.to_owned(), item);
        Ok(())
    }
}

fn is_function_name(name: &str) -> bool {
    name.strip_prefix("cl").is_some_and(|rest| rest.starts_with(|c: char| c.is_ascii_uppercase()))
}
