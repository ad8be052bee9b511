//! Generates Rust bindings and info-key tables from the Khronos OpenCL headers, crates for vendors'
//! and libraries' headers, and typed Rust for users' own [`Kernels`].
//!
//! Data flows one way: `parse` reads the headers, `build` applies the `config` to make the
//! `model`, `lock` adds what has been published, `emit` turns that into files, and `output` puts
//! them in place. `diff` compares two models.

mod analysis;
mod build;
mod commands;
mod config;
mod diff;
mod emit;
mod lock;
mod manifest;
mod model;
mod output;
mod parse;
mod workspace;

use std::path::Path;

pub use commands::{Command, Kernels, Outcome};

/// Writes the pinned headers into `folder` for a C compiler, with the stand-ins that the bindings
/// use for other SDKs. `all.h` there includes every one, and needs no system header.
#[doc(hidden)]
pub fn stage_pinned_headers(folder: &Path) -> anyhow::Result<()> {
    let workspace = workspace::Workspace::default();
    let sources = workspace::sources(&workspace.headers(None)?);
    parse::stage(folder, &sources, &workspace.job()?.config, &parse::Outline::scan(&sources, None)?)
}
