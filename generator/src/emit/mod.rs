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
mod records;
mod signatures;
mod source;
mod tables;
mod tokens;
mod types;
mod values;

use std::collections::BTreeMap;

use anyhow::Result;
use quote::quote;

use crate::model::{Api, Forms};
use crate::output::Output;
use source::Module;

/// What every emitter reads.
struct Emitter<'a> {
    api: &'a Api,
    forms: Forms<'a>,
}

pub(crate) fn emit(api: &Api) -> Result<Output> {
    let emitter = Emitter { api, forms: Forms::new(api) };
    let (core_table, extension_tables) = emitter.tables();
    let raw = Module::new("Everything that comes from the headers.")
        .with(quote! {
            #![allow(non_camel_case_types, non_snake_case, non_upper_case_globals)]
            #![allow(dead_code, deprecated, unreachable_pub, unused_imports)]
            #![allow(clippy::style, clippy::complexity, clippy::approx_constant)]
        })
        .with_child("assertions", emitter.assertions())
        .with_child("constants", emitter.constants())
        .with_child("core_table", core_table)
        .with_child("extension_tables", extension_tables)
        .with_child("extensions", emitter.extensions())
        .with_child("families", emitter.families())
        .with_child("layouts", emitter.layouts())
        .with_child("names", emitter.names())
        .with_child("records", emitter.records())
        .with_child("signatures", emitter.signatures())
        .with_child("types", emitter.types())
        .with_child("values", emitter.values());
    let safe = Module::new("What `cl-safe` takes from the headers.")
        .with(quote! {
            #![allow(non_snake_case, deprecated, unreachable_pub, unused_imports, unused_macros)]
            #![allow(clippy::style, clippy::complexity)]
        })
        .with_child("checked", emitter.checked())
        .with_child("gates", emitter.gates())
        .with_child("keys", emitter.accessors()?);
    let folders = [
        ("cl-raw/src/generated", raw),
        ("cl-safe/src/generated", safe),
        ("tests/tests/abi/generated", emitter.abi()),
    ];
    let folders = folders.into_iter().map(|(folder, module)| Ok((folder, module.files()?)));
    Ok(Output::new(folders.collect::<Result<BTreeMap<_, _>>>()?))
}
