//! Lays tokens out as files that read well.

use std::collections::BTreeMap;

use anyhow::{Context, Result};
use proc_macro2::TokenStream;
use quote::{ToTokens, quote};

use super::tokens::ident;
use crate::model::Targets;
use crate::model::targets::merge;

/// Tokens cannot hold a plain comment, so this is a doc comment until they are text.
pub(super) fn safety(reason: &str) -> TokenStream {
    let text = format!(" SAFETY: {reason}");
    quote!(#[doc = #text])
}

/// A module of generated code, and those inside it.
pub(super) struct Module {
    about: String,
    body: TokenStream,
    children: BTreeMap<String, (Visibility, Module)>,
}

#[derive(Clone, Copy)]
enum Visibility {
    Public,
    /// Private, with its items offered by the parent.
    Flattened,
}

impl Module {
    pub(super) fn new(about: impl Into<String>) -> Self {
        Self { about: about.into(), body: TokenStream::new(), children: BTreeMap::new() }
    }

    pub(super) fn with(mut self, items: TokenStream) -> Self {
        self.body.extend(items);
        self
    }

    pub(super) fn with_child(mut self, name: &str, child: Self) -> Self {
        self.children.insert(name.to_owned(), (Visibility::Public, child));
        self
    }

    /// Spreads `items` over files by the name that comes with each. Users see one module.
    pub(super) fn with_parts(
        mut self,
        imports: &TokenStream,
        items: impl IntoIterator<Item = (String, TokenStream)>,
    ) -> Self {
        for (part, item) in items {
            let about = format!("{}: {part}.", self.about.trim_end_matches('.'));
            let new = || (Visibility::Flattened, Self::new(about).with(imports.clone()));
            self.children.entry(part).or_insert_with(new).1.body.extend(item);
        }
        self
    }

    /// Adds the code of this module and of those inside it, each by a path that ends in `/`.
    fn write(self, path: String, files: &mut BTreeMap<String, String>) -> Result<()> {
        let Self { about, mut body, children } = self;
        for (name, (visibility, child)) in children {
            let module = ident(&name);
            body.extend(match visibility {
                Visibility::Public => quote!(pub mod #module;),
                Visibility::Flattened => quote!(mod #module; pub use self::#module::*;),
            });
            child.write(format!("{path}{module}/"), files)?;
        }
        let about = about.lines().map(|line| format!(" {line}").trim_end().to_owned());
        let file = syn::parse2(quote!(#(#![doc = #about])* #body))
            .with_context(|| format!("the code for {path} is not Rust"))?;
        files.insert(path, prettyplease::unparse(&file));
        Ok(())
    }
}

/// A generated folder, with the form that each of its modules has on each group of targets.
#[derive(Default)]
pub(super) struct Folder(BTreeMap<String, Vec<(Targets, String)>>);

impl Folder {
    pub(super) fn add(&mut self, targets: Targets, root: Module) -> Result<()> {
        let mut files = BTreeMap::new();
        root.write(String::new(), &mut files)?;
        files
            .into_iter()
            .for_each(|(path, code)| self.0.entry(path).or_default().push((targets, code)));
        Ok(())
    }

    /// Each file's text, which starts with `notice`, by its path in the folder.
    pub(super) fn files(&self, notice: &str) -> Result<BTreeMap<String, String>> {
        let next_paths = self.0.keys().skip(1).map(Some).chain([None]);
        let texts = self.0.iter().zip(next_paths).map(|((path, forms), next)| {
            // A module is a folder if it has others inside it on any target.
            let path = match next.is_some_and(|next| next.starts_with(path)) {
                true => format!("{path}mod.rs"),
                false => format!("{}.rs", path.trim_end_matches('/')),
            };
            Ok((path, format!("{notice}\n{}", lay_out(&merged(forms)?))))
        });
        texts.collect()
    }
}

/// Code that is each of `forms` on its targets: an item that not all have goes behind `cfg`.
fn merged(forms: &[(Targets, String)]) -> Result<String> {
    let (_, first) = &forms[0];
    if forms.iter().all(|(_, code)| code == first) {
        return Ok(first.clone());
    }
    let all = forms.iter().fold(Targets::NONE, |all, (targets, _)| all.with(*targets));
    let (mut lists, mut attrs) = (Vec::new(), Vec::new());
    for (targets, code) in forms {
        let file = syn::parse_file(code)?;
        lists.push((
            *targets,
            file.items.iter().map(|item| item.to_token_stream().to_string()).collect(),
        ));
        attrs = file.attrs;
    }
    let items = merge(lists).into_iter().map(|(targets, item)| match targets == all {
        true => syn::parse_str(&item),
        false => syn::parse_str(&format!("#[cfg({})] {item}", targets.cfg())),
    });
    let items = items.collect::<Result<_, _>>()?;
    Ok(prettyplease::unparse(&syn::File { attrs, items, ..syn::parse_file("")? }))
}

/// Restores comments, and puts a blank line between items.
fn lay_out(code: &str) -> String {
    let mut text = String::new();
    let mut previous = "";
    for line in code.lines() {
        let (indent, content) = line.split_at(line.len() - line.trim_start().len());
        let after_item = previous.ends_with(['}', ';']) && !previous.starts_with("///");
        let opens_item = content.starts_with("///") || content.starts_with("#[");
        let is_import = |line: &str| {
            line.trim_start_matches("pub ").starts_with(['u', 'm']) && line.ends_with(';')
        };
        let top_level = indent.is_empty() && !(is_import(previous) && is_import(content));
        let after_heading = previous.starts_with("//!") || previous.starts_with("#![");
        if after_item && !content.starts_with(['}', ')', ']']) && (opens_item || top_level)
            || after_heading && !content.starts_with("#![") && !content.starts_with("//!")
        {
            text.push('\n');
        }
        match content.strip_prefix("/// SAFETY:") {
            Some(reason) => text.extend([indent, "// SAFETY:", reason]),
            None => text.push_str(line),
        }
        text.push('\n');
        previous = content;
    }
    text
}
