//! Lays tokens out as files that read well.

use std::collections::BTreeMap;

use anyhow::{Context, Result};
use proc_macro2::TokenStream;
use quote::{ToTokens, quote};

use super::origin::Origin;
use super::tokens::ident;
use crate::model::Systems;
use crate::model::systems::merge;

/// Tokens cannot hold a plain comment, so this is a doc comment until they are text.
pub(super) fn safety(reason: &str) -> TokenStream {
    let text = format!(" SAFETY: {reason}");
    quote!(#[doc = #text])
}

/// A module of generated code, and those inside it.
pub(super) struct Module {
    about: String,
    body: TokenStream,
    children: BTreeMap<String, (Exposure, Module)>,
}

#[derive(Clone, Copy)]
enum Exposure {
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
        self.children.insert(name.to_owned(), (Exposure::Public, child));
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
            let new = || (Exposure::Flattened, Self::new(about).with(imports.clone()));
            self.children.entry(part).or_insert_with(new).1.body.extend(item);
        }
        self
    }

    /// Adds this module and those inside it, each by a path that ends in `/`.
    fn write(self, path: String, files: &mut BTreeMap<String, syn::File>) -> Result<()> {
        let Self { about, mut body, children } = self;
        for (name, (exposure, child)) in children {
            let module = ident(&name);
            body.extend(match exposure {
                Exposure::Public => quote!(pub mod #module;),
                Exposure::Flattened => quote!(mod #module; pub use self::#module::*;),
            });
            child.write(format!("{path}{module}/"), files)?;
        }
        let about = about.lines().map(|line| format!(" {line}").trim_end().to_owned());
        let file = syn::parse2(quote!(#(#![doc = #about])* #body))
            .with_context(|| format!("the code for {path} is not Rust"))?;
        files.insert(path, file);
        Ok(())
    }
}

/// Each file's text, by its path in the folder of a module that each group of systems has its own
/// form of.
pub(super) fn files(
    forms: Vec<(Systems, Module)>,
    origin: &Origin,
) -> Result<BTreeMap<String, String>> {
    let mut by_path = BTreeMap::<_, Vec<_>>::new();
    for (systems, module) in forms {
        let mut files = BTreeMap::new();
        module.write(String::new(), &mut files)?;
        files
            .into_iter()
            .for_each(|(path, file)| by_path.entry(path).or_default().push((systems, file)));
    }
    // A module is a folder if it has others inside it on any system.
    let paths: Vec<String> = by_path.keys().cloned().collect();
    let texts = by_path.into_iter().enumerate().map(|(position, (path, forms))| {
        let is_folder = paths.get(position + 1).is_some_and(|next| next.starts_with(&path));
        let path =
            if is_folder { path + "mod.rs" } else { format!("{}.rs", path.trim_end_matches('/')) };
        let code = lay_out(&prettyplease::unparse(&merged(forms)?));
        let text = format!("{}\n{code}", origin.notice(&path, &code));
        Ok((path, text))
    });
    texts.collect()
}

/// One file that is each of `forms` on its systems: an item that not all have goes behind `cfg`.
fn merged(mut forms: Vec<(Systems, syn::File)>) -> Result<syn::File> {
    if forms.len() > 1 {
        let all = forms.iter().fold(Systems::NONE, |all, (systems, _)| all.with(*systems));
        let texts = forms.iter().map(|(systems, file)| {
            (*systems, file.items.iter().map(|item| item.to_token_stream().to_string()).collect())
        });
        let items = merge(texts).into_iter().map(|(systems, item)| match systems == all {
            true => syn::parse_str(&item),
            false => syn::parse_str(&format!("#[cfg({})] {item}", systems.cfg())),
        });
        forms[0].1.items = items.collect::<Result<_, _>>()?;
    }
    Ok(forms.swap_remove(0).1)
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
