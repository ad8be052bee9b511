//! Model to files: one emitter for each output.

mod abi;
mod accessors;
mod assertions;
mod checked;
mod constants;
mod descriptions;
mod docs;
mod extensions;
mod families;
mod gates;
pub(crate) mod kernels;
mod origin;
pub(crate) mod package;
mod records;
mod signatures;
mod source;
mod tables;
mod tokens;
mod types;
mod values;
mod vendor_crate;

use std::collections::{BTreeMap, BTreeSet};

use anyhow::Result;
use quote::quote;

use crate::model::{Api, Forms, Systems};
use crate::output::Output;
use origin::Origin;
use source::{Folder, Module};

/// What every emitter reads.
struct Emitter<'a> {
    api: &'a Api,
    /// The items to emit: all of them, or for a vendor's crate only the vendor's.
    own: &'a Api,
    forms: Forms<'a>,
    /// For a vendor's crate, what it takes from `cl-raw`.
    cl_raw: Option<&'a ClRaw<'a>>,
}

/// The Rust forms that `cl-raw` has, by the names of their C types.
struct ClRaw<'a> {
    groups: BTreeSet<&'a str>,
    records: BTreeSet<String>,
}

/// Emits one model for each group of systems. With the model of `khronos`, the result is a vendor's
/// crate that has the rest. `vendors_headers` are the names of the vendor's files.
pub(crate) fn emit(
    models: &[(Systems, Api)],
    khronos: Option<&Api>,
    vendors_headers: &[String],
) -> Result<Output> {
    let cl_raw = khronos.map(Forms::new).map(|forms| ClRaw {
        records: forms.returned_records(),
        groups: forms.groups.into_keys().collect(),
    });
    let mut folders = BTreeMap::<_, Folder>::new();
    for (systems, api) in models {
        let vendors_part = khronos.map(|_| api.vendors_part());
        let own = vendors_part.as_ref().unwrap_or(api);
        let emitter = Emitter { api, own, forms: Forms::new(api), cl_raw: cl_raw.as_ref() };
        let modules = if khronos.is_some() {
            vec![("src/generated", emitter.vendor_crate()?)]
        } else {
            emitter.checkout()?
        };
        for (path, module) in modules {
            folders.entry(path).or_default().add(*systems, module)?;
        }
    }
    let origin = Origin::new(models, khronos.is_some(), vendors_headers);
    folders.into_iter().try_fold(Output::default(), |output, (path, folder)| {
        Ok(output.with_folder(path, folder.files(&origin)?))
    })
}

impl Emitter<'_> {
    /// The module for each generated folder of a checkout.
    fn checkout(&self) -> Result<Vec<(&'static str, Module)>> {
        let raw = self
            .raw_module("Everything that comes from the headers.")
            .with_child("core_table", self.core_table());
        let safe = Module::new("What `cl-safe` takes from the headers.")
            .with(quote! {
                #![allow(non_snake_case, deprecated, unreachable_pub, unused_imports, unused_macros)]
                #![allow(clippy::style, clippy::complexity)]
            })
            .with_child("checked", self.checked())
            .with_child("gates", self.gates())
            .with_child("keys", self.accessors()?);
        Ok(vec![
            ("cl-raw/src/generated", raw),
            ("cl-safe/src/generated", safe),
            ("tests/tests/abi/generated", self.abi()),
        ])
    }

    /// What `cl-raw` and a vendor's crate both have.
    fn raw_module(&self, about: &str) -> Module {
        Module::new(about)
            .with(quote! {
                #![allow(non_camel_case_types, non_snake_case, non_upper_case_globals)]
                #![allow(dead_code, deprecated, unreachable_pub, unused_imports)]
                #![allow(clippy::style, clippy::complexity, clippy::approx_constant)]
            })
            .with_child("assertions", self.assertions())
            .with_child("constants", self.constants())
            .with_child("extension_tables", self.extension_tables())
            .with_child("extensions", self.extensions())
            .with_child("families", self.families())
            .with_child("layouts", self.layouts())
            .with_child("names", self.names())
            .with_child("records", self.records())
            .with_child("signatures", self.signatures())
            .with_child("types", self.types())
            .with_child("values", self.values())
    }
}
