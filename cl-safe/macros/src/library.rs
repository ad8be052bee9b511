//! Finds the path by which the crate that is being compiled knows `cl-safe`.

use std::ffi::OsStr;
use std::path::Path;
use std::sync::LazyLock;
use std::{env, fs};

use proc_macro2::{Ident, Span, TokenStream};
use quote::{ToTokens, quote};
use syn::{DeriveInput, Result};

use crate::fields;

const OWN_NAME: &str = "cl_safe";

/// The path in `#[cl_safe(crate = …)]`, or else the name of the dependency.
pub(crate) fn path(input: &DeriveInput) -> Result<TokenStream> {
    let mut given: Option<syn::Path> = None;
    for attribute in fields::named(&input.attrs, "cl_safe") {
        attribute.parse_nested_meta(|option| match option.path.is_ident("crate") {
            true => option.value()?.parse().map(|path| given = Some(path)),
            false => Err(option.error("expected `crate = path::to::cl_safe`")),
        })?;
    }
    static NAME: LazyLock<String> = LazyLock::new(|| dependency_name(&compiler_arguments()).into());
    let name = Ident::new_raw(&NAME, Span::call_site());
    Ok(given.map_or(quote!(::#name), ToTokens::into_token_stream))
}

/// A derive runs inside the compiler. An argument `@file` stands for the lines of that file.
fn compiler_arguments() -> Vec<String> {
    let mut arguments = Vec::new();
    for argument in env::args_os().map(|argument| argument.to_string_lossy().into_owned()) {
        match argument.strip_prefix('@').and_then(|file| fs::read_to_string(file).ok()) {
            Some(text) => arguments.extend(text.lines().map(str::to_owned)),
            None => arguments.push(argument),
        }
    }
    arguments
}

/// The compiler is told of each dependency with `--extern [OPTIONS:]NAME=FILE`, and the file keeps
/// the library's own name. Reading the manifest instead would put a TOML parser in every build.
fn dependency_name(arguments: &[String]) -> &str {
    let dependencies = arguments.iter().enumerate().filter_map(|(at, argument)| {
        match argument.strip_prefix("--extern")? {
            "" => arguments.get(at + 1)?.split_once('='),
            joined => joined.strip_prefix('=')?.split_once('='),
        }
    });
    let names = dependencies.filter(|(_, file)| is_the_library(Path::new(file)));
    let names = names.filter_map(|(name, _)| name.rsplit(':').next());
    // Of two versions, the one that is not renamed wins. The library itself has neither.
    names.min_by_key(|name| *name != OWN_NAME).unwrap_or(OWN_NAME)
}

fn is_the_library(file: &Path) -> bool {
    let stem = file.file_stem().and_then(OsStr::to_str).unwrap_or_default();
    stem.split('-').next().and_then(|name| name.strip_prefix("lib")) == Some(OWN_NAME)
}

#[cfg(test)]
mod tests {
    fn name(command: &str) -> String {
        super::dependency_name(&command.split(' ').map(String::from).collect::<Vec<_>>()).into()
    }

    #[test]
    fn a_renamed_dependency_is_found_by_its_file() {
        assert_eq!(name("--extern log=liblog-1.rlib --extern cl=a=b/libcl_safe-2.rmeta"), "cl");
        assert_eq!(name("--extern proc_macro --extern=priv:cl=libcl_safe.rlib"), "cl");
    }

    #[test]
    fn the_own_name_is_the_default_and_wins_over_another() {
        assert_eq!(name("--extern macros=libcl_safe_macros-1.so --extern"), "cl_safe");
        assert_eq!(
            name("--extern a=libcl_safe-1.rlib --extern cl_safe=libcl_safe.rlib"),
            "cl_safe"
        );
    }
}
