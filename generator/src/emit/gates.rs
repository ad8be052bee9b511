//! Emits a macro for each gate, so that `cl-safe` builds on headers older than its code.

use quote::quote;

use super::source::Module;
use super::tokens::ident;
use super::{Emitter, docs};

impl Emitter<'_> {
    pub(super) fn gates(&self) -> Module {
        let gates = self.api.gates.iter().map(|(name, wanted)| {
            let found = self
                .api
                .functions
                .get(&wanted.function)
                .filter(|item| wanted.is_met_by(&item.definition.signature));
            let expansion = match found.map(|item| item.beta) {
                None => quote!($($without)*),
                Some(false) => quote!($($with)*),
                Some(true) => quote! {
                    $(#[cfg(feature = "beta")] $with)*
                    $(#[cfg(not(feature = "beta"))] $without)*
                },
            };
            let doc = docs::doc(&format!("Code that needs `{}`.", docs::plain(&wanted.function)));
            let name = ident(name);
            quote! {
                #doc
                macro_rules! #name {
                    (with { $($with:item)* } without { $($without:item)* }) => { #expansion };
                }
                pub(crate) use #name;
            }
        });
        Module::new("Chooses code by the functions that the bindings have.").with(gates.collect())
    }
}
