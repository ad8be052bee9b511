//! Emits the list of extensions.

use std::collections::BTreeSet;

use quote::quote;

use super::Emitter;
use super::source::Module;
use super::tokens::{ident, version};

impl Emitter<'_> {
    pub(super) fn extensions(&self) -> Module {
        // A vendor's function can be in an extension of Khronos'.
        let tables = self.own.functions.values().flat_map(|item| item.tables()).flatten();
        let names: BTreeSet<_> =
            self.own.extensions.keys().map(String::as_str).chain(tables).collect();
        let descriptors = names.iter().map(|&name| {
            let extension = &self.api.extensions[name];
            let revision =
                extension.revision.map(version).map_or(quote!(None), |at| quote!(Some(#at)));
            let provisional = extension.provisional.map(|(oldest, newest)| {
                let (oldest, newest) = (version(oldest), version(newest));
                quote!(.provisional(#oldest, #newest))
            });
            let unadvertised = extension.unadvertised.then(|| quote!(.unadvertised()));
            let constant = ident(name);
            quote! {
                pub(crate) const #constant: Extension =
                    Extension::new(#name, #revision) #provisional #unadvertised;
            }
        });
        let (raw, all) = (self.raw(), names.iter().map(|name| ident(name)));
        Module::new("Each extension's name and revision.").with(quote! {
            use #raw::Version;
            use #raw::ext::Extension;

            pub(crate) static EXTENSIONS: &[Extension] = &[#(#all),*];
            #(#descriptors)*
        })
    }
}
