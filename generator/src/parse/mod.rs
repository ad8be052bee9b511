//! Headers to declarations: clang says what things are, the text says where they belong.

mod bindings;
mod clang;
pub(crate) mod kernels;
mod layouts;
mod lexer;
mod occurrence;
mod outline;
mod records;
mod sections;
mod stand_ins;
mod statements;
pub(crate) mod vendor;

use std::collections::{BTreeMap, HashMap, HashSet};

use anyhow::{Result, bail, ensure};

pub(crate) use occurrence::Occurrence;
pub(crate) use outline::Outline;
pub(crate) use stand_ins::stage;

use clang::{Clang, Language, PROBE, Width};
use statements::Statements;

use crate::config::Config;
use crate::model::{Constant, Layout, Literal, Shape, Signature, Ty};

/// The most names that Khronos' headers, or a vendor's, may have. Memory grows with them.
const NAME_LIMIT: usize = 50_000;
/// The same for words outside comments, where a directive counts as one.
const WORD_LIMIT: usize = 250_000;

/// A header, under the name that it is staged with.
#[derive(Clone, Debug)]
pub(crate) struct Source {
    pub(crate) name: String,
    /// Where the user has it, for messages.
    pub(crate) path: String,
    pub(crate) text: String,
    /// For a vendor's header: the table for the functions whose extension it does not name.
    pub(crate) own_table: Option<String>,
}

/// What the headers declare, before any rule but `skip` is applied.
#[derive(Clone, Debug, Default)]
pub(crate) struct Declarations {
    pub(crate) types: BTreeMap<String, Shape>,
    /// Each with the type that C gives it.
    pub(crate) constants: BTreeMap<String, Constant>,
    pub(crate) functions: BTreeMap<String, Signature>,
    /// By function and parameter, what is between the brackets of one that is declared as an array.
    pub(crate) array_parameters: BTreeMap<String, BTreeMap<String, String>>,
    /// Of each struct and union.
    pub(crate) layouts: BTreeMap<String, Layout>,
    pub(crate) layouts_on_32_bits: BTreeMap<String, Layout>,
    /// What cannot be bound at all, and why.
    pub(crate) unbindable: BTreeMap<String, &'static str>,
    /// What Rust cannot lay out without a person's help, and why.
    pub(crate) unsupported: BTreeMap<String, String>,
}

/// Reads Khronos' headers.
pub(crate) fn parse(sources: &[Source], config: &Config) -> Result<(Declarations, Outline)> {
    let outline = Outline::scan(sources, None)?;
    let values = values_to_probe(&outline, config);
    let mut clang = Clang::new()?;
    stage(clang.folder(), sources, config, &outline)?;
    clang.probe("all.h", values.clone())?;
    let run = |builder, width| match clang.run(builder, width, Language::C)? {
        Ok(rust) => bindings::read(&rust, &HashSet::new()),
        Err(errors) => Err(clang.report(&errors, sources, &outline)),
    };
    let mut declarations = run(bindgen::builder(), Width::Bits64)?;
    let values_and_types =
        bindgen::builder().allowlist_var(format!("{PROBE}.*")).allowlist_type(".*");
    declarations.complete(&run(values_and_types, Width::Bits32)?, sources, &outline);
    // Khronos' functions and callbacks all have OpenCL's calling convention.
    declarations.conventions().into_values().flatten().for_each(|cdecl| *cdecl = false);
    if let Some(name) = values.iter().find(|name| declarations.unsupported.contains_key(*name)) {
        let at = &outline.occurrences(name)[0].at;
        bail!("{at}: {name} is neither a number nor a string; skip it with a rule");
    }
    Ok((declarations, outline))
}

fn values_to_probe(outline: &Outline, config: &Config) -> Vec<String> {
    let values = outline.value_macros().filter(|name| config.rules.omit.find(name).is_none());
    values.map(str::to_owned).collect()
}

fn check_limits(path: &str, names: usize, words: usize) -> Result<()> {
    ensure!(
        names <= NAME_LIMIT,
        "with {path}, the headers are past the limit of {NAME_LIMIT} names"
    );
    ensure!(
        words <= WORD_LIMIT,
        "with {path}, the headers are past the limit of {WORD_LIMIT} words"
    );
    Ok(())
}

impl Declarations {
    /// Whether anything has this name, even if it cannot be bound.
    pub(crate) fn has(&self, name: &str) -> bool {
        self.types.contains_key(name)
            || self.constants.contains_key(name)
            || self.functions.contains_key(name)
            || self.unbindable.contains_key(name)
            || self.unsupported.contains_key(name)
    }

    /// Adds what the same headers declare on 32 bits, and what only their text says.
    fn complete(&mut self, narrow: &Self, sources: &[Source], outline: &Outline) {
        for (name, constant) in &mut self.constants {
            if let Some(narrow) = narrow.constants.get(name) {
                reconcile(constant, narrow);
            }
        }
        self.layouts_on_32_bits = narrow.layouts.clone();
        let unbindable =
            outline.unbindable().filter(|(name, _)| !self.constants.contains_key(name));
        self.unbindable.extend(unbindable.collect::<Vec<_>>());

        let texts: HashMap<_, _> =
            sources.iter().map(|source| (source.path.as_str(), source.text.as_str())).collect();
        let mut statements = HashMap::new();
        let pointers = self.types.iter_mut().filter_map(|(name, shape)| match shape {
            Shape::Alias(Ty::Callback(signature)) => Some((name, &mut **signature)),
            _ => None,
        });
        for (name, signature) in self.functions.iter_mut().chain(pointers) {
            if let Some(Occurrence { at, .. }) = outline.occurrences(name).first()
                && let Some(text) = texts.get(&*at.file)
                && let Some(declaration) = statements
                    .entry(&at.file)
                    .or_insert_with(|| Statements::new(text))
                    .declaring(name, at.line)
            {
                statements::name_parameters(signature, declaration);
                self.array_parameters
                    .insert(name.clone(), statements::array_parameters(declaration));
            }
        }
    }

    /// For each function and type, the `cdecl` of every signature in it, in a fixed order.
    fn conventions(&mut self) -> BTreeMap<&str, Vec<&mut bool>> {
        fn all(signature: &mut Signature) -> Vec<&mut bool> {
            let Signature { parameters, result, cdecl } = signature;
            let types = parameters.iter_mut().map(|parameter| &mut parameter.ty).chain(result);
            types.filter_map(Ty::callback_mut).flat_map(all).chain([cdecl]).collect()
        }
        let types = self.types.iter_mut().map(|(name, shape)| {
            let callbacks = shape.types_mut().into_iter().filter_map(Ty::callback_mut);
            (name.as_str(), callbacks.flat_map(all).collect())
        });
        self.functions
            .iter_mut()
            .map(|(name, signature)| (name.as_str(), all(signature)))
            .chain(types)
            .collect()
    }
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
