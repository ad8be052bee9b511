//! Emits the list of extensions.

use quote::quote;

use super::Emitter;
use super::source::Module;
use super::tokens::{ident, version};

impl Emitter<'_> {
    pub(super) fn extensions(&self) -> Module {
        let descriptors = self.api.extensions.iter().map(|(name, extension)| {
            let revision =
                extension.revision.map(version).map_or(quote!(None), |at| quote!(Some(#at)));
            let provisional = extension.provisional.map_or(quote!(None), |(oldest, newest)| {
                let (oldest, newest) = (version(oldest), version(newest));
                quote!(Some((#oldest, #newest)))
            });
            let constant = ident(name);
            quote! {
                pub(crate) const #constant: Extension =
                    Extension { name: #name, revision: #revision, provisional: #provisional };
            }
        });
        let all = self.api.extensions.keys().map(|name| ident(name));
        Module::new("Each extension's name and revision.").with(quote! {
            use crate::Version;
            use crate::ext::Extension;

            pub(crate) static EXTENSIONS: &[Extension] = &[#(#all),*];
            #(#descriptors)*
        })
    }
}
