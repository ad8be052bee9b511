//! Extensions, their revisions, and which are provisional.

use anyhow::{Result, anyhow};

use super::Builder;
use crate::model::{Extension, Library, Literal, Need, Version};

/// Every provisional extension starts at this revision.
const FIRST_REVISION: Version = Version { major: 0, minor: 9, patch: 0 };

impl Builder<'_> {
    pub(super) fn add_extensions(&mut self) -> Result<()> {
        for (name, &guarded) in &self.outline.extensions {
            let revision = self.revision(name);
            let listed = self.config.provisional.get(name);
            let unfinished = revision.is_none_or(|revision| revision.major == 0);
            let newest = revision.unwrap_or(FIRST_REVISION);
            let mut oldest = if listed.is_some() { FIRST_REVISION.min(newest) } else { newest };
            for (at, change) in listed.iter().flat_map(|listed| {
                listed.value.signatures_changed_at.iter().map(|change| (&listed.at, change))
            }) {
                let change: Version = change.parse().map_err(|cause| anyhow!("{at}: {cause}"))?;
                if change <= newest {
                    oldest = oldest.max(change);
                }
            }
            let provisional =
                (guarded || listed.is_some() && unfinished).then_some((oldest, newest));
            let extension =
                Extension { revision, provisional, vendor: self.vendor, ..Extension::default() };
            self.api.extensions.insert(name.clone(), extension);
        }
        Ok(())
    }

    /// Adds each table that functions are in, and that the headers do not declare as an extension.
    pub(super) fn add_tables(&mut self) {
        let own = self.api.functions.values().filter(|item| item.vendor == self.vendor);
        let own_tables = self.outline.own_tables();
        for name in own.flat_map(|item| &item.needs).filter_map(Need::extension) {
            let library = self
                .config
                .library
                .as_ref()
                .filter(|library| self.vendor && library.value.name == name);
            self.api.extensions.entry(name.to_owned()).or_insert_with(|| Extension {
                vendor: self.vendor,
                unadvertised: own_tables.contains(name),
                library: library.map(|library| Library { files: library.value.files.clone() }),
                ..Extension::default()
            });
        }
    }

    /// The headers write 0.0.0 for an extension whose text has no revision.
    fn revision(&self, extension: &str) -> Option<Version> {
        let constant = format!("{}_EXTENSION_VERSION", extension.to_uppercase());
        match self.declarations.constants.get(&constant)?.value {
            Literal::Integer(packed @ 1..) => Some(Version::unpack(packed.try_into().ok()?)),
            _ => None,
        }
    }
}
