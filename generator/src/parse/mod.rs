//! Headers to declarations: clang says what things are, the text says where they belong.

mod bindings;
mod clang;
pub(crate) mod kernels;
mod layouts;
mod lexer;
mod outline;
mod records;
mod stand_ins;

use std::collections::BTreeMap;

use anyhow::{Result, bail};

pub(crate) use outline::{Outline, Site};
pub(crate) use stand_ins::stage;

use crate::config::Config;
use crate::model::{Constant, Layout, Literal, Shape, Signature};

/// A header, under the name that it has in `CL/`.
#[derive(Clone, Debug)]
pub(crate) struct Source {
    pub(crate) name: String,
    /// Where the user has it, for messages.
    pub(crate) path: String,
    pub(crate) text: String,
    /// The extension that its items belong to, unless it names one.
    pub(crate) extension: Option<String>,
}

/// What the headers declare, before any rule but `skip` is applied.
#[derive(Debug, Default)]
pub(crate) struct Declarations {
    pub(crate) types: BTreeMap<String, Shape>,
    /// Each with the type that C gives it.
    pub(crate) constants: BTreeMap<String, Constant>,
    pub(crate) functions: BTreeMap<String, Signature>,
    /// Of each struct and union.
    pub(crate) layouts: BTreeMap<String, Layout>,
    pub(crate) layouts_on_32_bits: BTreeMap<String, Layout>,
    /// What cannot be bound at all, and why.
    pub(crate) unbindable: BTreeMap<String, &'static str>,
    /// What Rust cannot lay out without a person's help, and why.
    pub(crate) unsupported: BTreeMap<String, String>,
}

pub(crate) fn parse(sources: &[Source], config: &Config) -> Result<(Declarations, Outline)> {
    let outline = Outline::scan(sources);
    let skipped =
        |name| config.rule(name, |rule| (rule.skip || rule.by_hand).then_some(())).is_some();
    let values: Vec<&str> = outline.value_macros().filter(|name| !skipped(name)).collect();

    let clang = clang::Clang::new(sources, config, &outline, &values)?;
    let mut declarations = bindings::read(&clang.declarations()?)?;
    let narrow = bindings::read(&clang.values_and_types_on_32_bits()?)?;
    for (name, constant) in &mut declarations.constants {
        if let Some(narrow) = narrow.constants.get(name) {
            reconcile(constant, narrow);
        }
    }
    declarations.layouts_on_32_bits = narrow.layouts;
    if let Some(name) = values.iter().find(|name| declarations.unsupported.contains_key(**name)) {
        let at = &outline.sites(name)[0].at;
        bail!("{at}: {name} is neither a number nor a string; skip it with a rule");
    }
    declarations.unbindable.extend(outline.unbindable());
    Ok((declarations, outline))
}

/// Makes a constant's type and value right for both widths of pointer.
fn reconcile(wide: &mut Constant, narrow: &Constant) {
    let portable = match (wide.ty.as_str(), narrow.ty.as_str()) {
        ("long", "int") => "intptr_t",
        ("unsigned long", "unsigned int") => "size_t",
        ("long" | "long long", _) => "int64_t",
        ("unsigned long" | "unsigned long long", _) => "uint64_t",
        (same, _) => same,
    };
    wide.ty = portable.to_owned();
    if let (&Literal::Integer(on_64), &Literal::Integer(on_32)) = (&wide.value, &narrow.value)
        && on_64 != on_32
    {
        wide.value = Literal::PerWidth(on_64, on_32);
    }
}
