//! Emits the files of a vendor's crate that are written once, and are then its owner's to edit.

use std::path::Path;

use anyhow::{Context, Result};

use super::docs;

pub(crate) const CONFIG: &str = "\
# What the headers do not say. `cl-gen generate` prints lines to add here.
format = 1
";

/// With a `checkout`, the libraries come from that folder, given from the crate's own.
pub(crate) fn manifest(name: &str, checkout: Option<&Path>) -> Result<String> {
    let version = env!("CARGO_PKG_VERSION");
    let dependency = |library: &str| -> Result<String> {
        let Some(checkout) = checkout else { return Ok(format!("{library} = \"{version}\"")) };
        let path = checkout.join(library);
        let path = toml::Value::from(path.to_str().context("the checkout's path is not Unicode")?);
        Ok(format!("{library} = {{ version = \"{version}\", path = {path} }}"))
    };
    let (raw, safe) = (dependency("cl-raw")?, dependency("cl-safe")?);
    let rust = env!("CARGO_PKG_RUST_VERSION");
    Ok(format!(
        r#"[package]
name = "{name}"
version = "0.1.0"
edition = "2024"
rust-version = "{rust}"

[features]
# What stands on provisional extensions, which may still change.
beta = ["cl-safe/beta"]
# `Serialize` and `Deserialize` for the values of keys.
serde = ["dep:serde", "cl-safe/serde"]

[dependencies]
{raw}
{safe}
serde = {{ version = "1", features = ["derive"], optional = true }}
"#
    ))
}

pub(crate) fn library_root(headers: &[String]) -> String {
    let headers = docs::plain(&headers.join(", "));
    format!(
        "\
//! Bindings for {headers}, on top of `cl-safe`.
//!
//! Load an extension's table with [`Device::extension`](cl_safe::Device::extension), and a library's
//! with its `load`. To read keys, import the trait for their object, such as `DeviceKeys`.

// `cl-gen generate` owns this module's folder. Code of your own can go anywhere else.
#[rustfmt::skip]
mod generated;

pub use generated::exports::*;
"
    )
}
