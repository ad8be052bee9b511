//! Lays the headers out for a C compiler, with stand-ins for every other SDK.

use std::fmt::Write;
use std::fs;
use std::path::{Component, Path};

use anyhow::{Context, Result, bail};

use super::{Outline, Source};
use crate::config::Config;
use crate::model::Primitive;

/// What the headers take from the C library, as the compiler itself knows it for its target.
const STANDARD: &str = "\
typedef __INT8_TYPE__ int8_t;
typedef __UINT8_TYPE__ uint8_t;
typedef __INT16_TYPE__ int16_t;
typedef __UINT16_TYPE__ uint16_t;
typedef __INT32_TYPE__ int32_t;
typedef __UINT32_TYPE__ uint32_t;
typedef __INT64_TYPE__ int64_t;
typedef __UINT64_TYPE__ uint64_t;
typedef __INTPTR_TYPE__ intptr_t;
typedef __UINTPTR_TYPE__ uintptr_t;
typedef __PTRDIFF_TYPE__ ptrdiff_t;
typedef __SIZE_TYPE__ size_t;
#define INT32_MAX __INT32_MAX__
#define INT64_MAX __INT64_MAX__
#define UINT32_MAX __UINT32_MAX__
#define UINT64_MAX __UINT64_MAX__
#define INTPTR_MAX __INTPTR_MAX__
#define UINTPTR_MAX __UINTPTR_MAX__
#define SIZE_MAX __SIZE_MAX__
";

/// Every declaration, and none that depends on the processor.
const SWITCHES: &str = "\
#define CL_ENABLE_BETA_EXTENSIONS
#define CL_USE_DEPRECATED_OPENCL_1_0_APIS
#define _WIN32 1
#ifndef __stdcall
#define __stdcall
#endif
#undef __MMX__
#undef __SSE__
#undef __SSE2__
#undef __AVX__
";

/// Writes `CL/`, the stand-ins, and `all.h`, which includes everything and needs no system header.
pub(crate) fn stage(
    folder: &Path,
    sources: &[Source],
    config: &Config,
    outline: &Outline,
) -> Result<()> {
    let write = |name: &Path, text: &str| write(&folder.join(name), text);
    for include in outline.foreign_includes.iter().map(Path::new) {
        if include.components().all(|part| matches!(part, Component::Normal(_))) {
            write(include, "")?;
        }
    }

    let mut all = format!("{STANDARD}{SWITCHES}");
    for (name, stand_in) in &config.foreign {
        match stand_in.value.as_str() {
            "opaque" => writeln!(all, "typedef struct {name} {name};")?,
            c if Primitive::named(c.trim_end_matches('*')).is_some() => {
                writeln!(all, "typedef {c} {name};")?;
            }
            other => {
                bail!("{}: {other:?} is neither \"opaque\" nor a type of C's own", stand_in.at)
            }
        }
    }
    all.push_str("#include <CL/cl.h>\n");
    for source in sources {
        write_header(&folder.join("CL").join(&source.name), &source.text)?;
        writeln!(all, "#include <CL/{}>", source.name)?;
    }
    write(Path::new("all.h"), &all)
}

/// Writes a header that is read once, however often it is included.
pub(super) fn write_header(path: &Path, text: &str) -> Result<()> {
    // At the end, the pragma leaves line numbers as they are.
    write(path, &format!("{text}\n\n#pragma once\n"))
}

pub(super) fn write(path: &Path, text: &str) -> Result<()> {
    (path.parent().map_or(Ok(()), fs::create_dir_all))
        .and_then(|()| fs::write(path, text))
        .with_context(|| format!("could not write {}", path.display()))
}
