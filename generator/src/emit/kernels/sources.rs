//! The source that a program carries.

use std::collections::HashSet;
use std::path::{Component, Path};

use anyhow::{Context, Result};

use super::{Emitter, lines};
use crate::model::kernels::{Argument, Constant, Program, SourceFile, Type, Variant};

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
            if program.roots > 1 {
                lines!(self.code, ".roots({})", program.roots);
            }
            if let Some(language) = &self.bindings.language {
                lines!(self.code, ".language({language:?})");
            }
            self.list("defines", variant.macros.defines.iter().map(|pair| format!("{pair:?}")));
            self.list("undefines", variant.macros.undefines.iter().map(|name| format!("{name:?}")));
            self.facts(program);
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

    /// What Rust has taken from `program`, for the device's compiler to confirm.
    fn facts(&mut self, program: &Program) {
        self.list("constants", program.constants.iter().map(constant));
        self.list("defined_once", program.macros.iter().map(|name| format!("{name:?}")));
        let records = program.records_in_c.iter().map(|(id, in_c)| (Type::Record(*id), in_c));
        let types =
            program.aliases.iter().map(|alias| (alias.ty.clone(), &alias.in_c)).chain(records);
        let types =
            types.map(|(ty, in_c)| format!("cl::NamedType::new::<{}>({in_c:?})", self.ty(&ty)));
        self.list("types", Vec::from_iter(types));
        let signatures = program.kernels.iter().map(|kernel| {
            let types: Vec<_> = kernel.arguments.iter().map(type_as_built).collect();
            let types = if types.is_empty() { "void".to_owned() } else { types.join(", ") };
            format!("{:?}", (&kernel.name, types))
        });
        self.list("signatures", signatures);
        let (arguments, mut seen) =
            (program.kernels.iter().flat_map(|one| &one.arguments), HashSet::new());
        let pointers =
            arguments.flat_map(|argument| &argument.read_only).filter(|one| seen.insert(*one));
        self.list("read_only", pointers.map(|pointer| format!("{pointer:?}")));
    }

    /// Calls `method` with a slice of `entries`, unless there are none.
    fn list(&mut self, method: &str, entries: impl IntoIterator<Item = String>) {
        let entries: String = entries.into_iter().map(|entry| entry + ",\n").collect();
        if !entries.is_empty() {
            lines!(self.code, ".{method}(&[\n{entries}])");
        }
    }
}

fn constant(Constant { name, ty, value, .. }: &Constant) -> String {
    let kind = match ty {
        Type::Scalar(scalar) if scalar.in_c == "float" => "Float",
        Type::Scalar(scalar) if scalar.in_c == "double" => "Double",
        _ => "Integer",
    };
    format!("({name:?}, cl::Number::{kind}({value}))")
}

/// An argument's type in OpenCL C, with the `const` that a build gives a pointer that is only read.
fn type_as_built(argument: &Argument) -> String {
    format!("{}{}", if argument.read_only.is_empty() { "" } else { "const " }, argument.in_c)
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
