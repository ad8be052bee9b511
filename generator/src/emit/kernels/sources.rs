//! The source that a program carries.

use std::path::{Component, Path};

use anyhow::{Context, Result};

use super::{Emitter, lines};
use crate::model::kernels::Variant;

impl Emitter<'_> {
    /// Declares `item`, a `const` or a `static`, with the source of each of the variant's programs.
    pub(super) fn sources(&mut self, variant: &Variant, item: &str) -> Result<()> {
        let paths = || variant.programs.iter().flat_map(|it| &it.files).map(|it| &it.path);
        let has_all = |folder: &&Path| paths().all(|path| path.starts_with(folder));
        let root = paths().next().and_then(|first| first.ancestors().skip(1).find(has_all));
        lines!(self.code, "{item}: &'static [cl::Source] = &[");
        for program in &variant.programs {
            self.code.add("cl::Source::new(&[");
            for file in &program.files {
                let name = relative(&file.path, root.unwrap_or(self.folder))?;
                let path = relative(&file.path, self.folder)?;
                lines!(
                    self.code,
                    "cl::File::new({name:?}, include_bytes!({path:?}), &{:?}),",
                    file.includes
                );
            }
            self.code.add("])");
            if let Some(language) = &self.bindings.language {
                lines!(self.code, ".language({language:?})");
            }
            if !variant.defines.is_empty() {
                lines!(self.code, ".defines(&{:?})", variant.defines);
            }
            if !program.definitions.is_empty() {
                self.code.add(".definitions(&[");
                program.definitions.iter().for_each(|it| lines!(self.code, "{it:?},"));
                self.code.add("])");
            }
            self.code.text.insert(self.code.text.len() - 1, ',');
        }
        self.code.add("];\n");
        Ok(())
    }
}

/// The way from `folder` to `path`, as every system reads it.
fn relative(path: &Path, folder: &Path) -> Result<String> {
    let way = pathdiff::diff_paths(path, folder).filter(|it| it.is_relative());
    let way = way.with_context(|| {
        format!("no relative path leads from {} to {}", folder.display(), path.display())
    })?;
    let parts = way.components().map(Component::as_os_str).map(|it| it.to_str());
    let parts = parts
        .collect::<Option<Vec<_>>>()
        .with_context(|| format!("{} is not Unicode", path.display()))?;
    Ok(parts.join("/"))
}
