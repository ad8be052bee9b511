//! The source that a program carries.

use std::path::{Component, Path};

use anyhow::{Context, Result};

use super::{Emitter, lines};
use crate::model::kernels::{SourceFile, Variant};

impl Emitter<'_> {
    /// Declares `_SOURCES`, as a `const` or a `static`, with each of the variant's programs.
    ///
    /// No name of the user's can collide with that one, since theirs lose an underscore in front.
    pub(super) fn sources(&mut self, variant: &Variant, keyword: &str) -> Result<()> {
        // Build logs name each file by its path from the deepest folder that holds them all.
        let paths =
            || variant.programs.iter().flat_map(|program| &program.files).map(|file| &file.path);
        let has_all = |folder: &&Path| paths().all(|path| path.starts_with(folder));
        let root = paths().next().and_then(|first| first.ancestors().skip(1).find(has_all));
        lines!(self.code, "{keyword} _SOURCES: &'static [cl::Source] = &[");
        for program in &variant.programs {
            self.code.add("cl::Source::new(&[");
            for file in &program.files {
                self.file(file, root.unwrap_or(self.folder))?;
            }
            self.code.add("])");
            if let Some(language) = &self.bindings.language {
                lines!(self.code, ".language({language:?})");
            }
            self.pairs("defines", &variant.defines);
            self.pairs("definitions", &program.definitions);
            self.code.end_with_comma();
        }
        self.code.add("];\n");
        Ok(())
    }

    fn file(&mut self, file: &SourceFile, root: &Path) -> Result<()> {
        let (name, path) = (relative(&file.path, root)?, relative(&file.path, self.folder)?);
        let opening = format!("cl::File::new({name:?}, include_bytes!({path:?}), &[");
        if file.includes.is_empty() {
            lines!(self.code, "{opening}]),");
            return Ok(());
        }
        self.code.add(&opening);
        for (operand, index) in &file.includes {
            let index = index.map_or("cl::File::OF_DRIVER".to_owned(), |index| index.to_string());
            lines!(self.code, "({operand:?}, {index}),");
        }
        self.code.add("]),");
        Ok(())
    }

    /// Calls `method` with `pairs`, unless there are none.
    fn pairs(&mut self, method: &str, pairs: &[(String, String)]) {
        if !pairs.is_empty() {
            lines!(self.code, ".{method}(&[");
            pairs.iter().for_each(|pair| lines!(self.code, "{pair:?},"));
            self.code.add("])");
        }
    }
}

/// The way from `folder` to `path`, as every system reads it.
fn relative(path: &Path, folder: &Path) -> Result<String> {
    let not_unicode = || format!("{} is not Unicode", path.display());
    let is_same_drive = path.components().next() == folder.components().next();
    let Some(way) = pathdiff::diff_paths(path, folder).filter(|_| is_same_drive) else {
        // On Windows, cargo's folder for a build script's output may be on another drive.
        return path.to_str().map(str::to_owned).with_context(not_unicode);
    };
    let parts = way.components().map(Component::as_os_str).map(|part| part.to_str());
    Ok(parts.collect::<Option<Vec<_>>>().with_context(not_unicode)?.join("/"))
}
