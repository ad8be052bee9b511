//! Headers to declarations: clang says what things are, the text says where they belong.

mod bindings;
mod clang;
pub(crate) mod kernels;
mod layouts;
mod lexer;
mod libclang;
mod occurrence;
mod outline;
mod records;
mod sections;
mod stand_ins;
mod statements;
pub(crate) mod vendor;

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use anyhow::{Result, bail, ensure};

pub(crate) use occurrence::Occurrence;
pub(crate) use outline::Outline;
pub(crate) use stand_ins::stage;

use clang::{Clang, Language, PROBE};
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
#[derive(Clone, Debug, Default, PartialEq)]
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
    /// For a vendor's headers, every name that they declare apart from tags and macros.
    pub(crate) declared: BTreeSet<String>,
}

/// Reads Khronos' headers.
pub(crate) fn parse(sources: &[Source], config: &Config) -> Result<(Declarations, Outline)> {
    let outline = Outline::scan(sources, None)?;
    let values = values_to_probe(&outline, config);
    let mut clang = Clang::new()?;
    stage(clang.folder(), sources, config, &outline)?;
    clang.probe("all.h", values.clone())?;
    let run = |builder| match clang.run(builder, Language::C)? {
        Ok(rust) => bindings::read(&rust, Declarations::default(), &HashSet::new()),
        Err(errors) => Err(clang.report(&errors, sources, &outline)),
    };
    let mut declarations = run(bindgen::builder().clang_arg("--target=x86_64-unknown-linux-gnu"))?;
    let values_and_types =
        bindgen::builder().allowlist_var(format!("{PROBE}.*")).allowlist_type(".*");
    // 64-bit numbers are aligned to 8 bytes, as on 32-bit Windows and Arm.
    let narrow =
        run(values_and_types.clang_args(["--target=i686-unknown-linux-gnu", "-malign-double"]))?;
    declarations = declarations.for_both_widths(&declarations, &narrow);
    declarations.complete(sources, &outline);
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

    /// Returns these declarations, which are `wide` or `narrow`, with the constants and the layouts
    /// of both widths of pointer. Most headers then give the same for both.
    fn for_both_widths(&self, wide: &Self, narrow: &Self) -> Self {
        let mut both = self.clone();
        for (name, constant) in &mut both.constants {
            let [wide, narrow] =
                [wide, narrow].map(|one| one.constants.get(name).unwrap_or(constant));
            let shared = for_both_widths(wide, narrow).or(for_both_widths(constant, constant));
            *constant = shared.unwrap_or(constant.clone());
        }
        [both.layouts, both.layouts_on_32_bits] = [wide, narrow].map(|one| {
            let own = self.layouts.iter();
            own.map(|(name, own)| (name.clone(), one.layouts.get(name).unwrap_or(own).clone()))
                .collect()
        });
        both
    }

    /// Adds what only the headers' text says.
    fn complete(&mut self, sources: &[Source], outline: &Outline) {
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

/// One constant whose type and value are right for both widths of pointer, if there is one.
fn for_both_widths(wide: &Constant, narrow: &Constant) -> Option<Constant> {
    let ty = match (wide.ty.as_str(), narrow.ty.as_str()) {
        ("long" | "long long", "int") => "intptr_t",
        ("unsigned long" | "unsigned long long", "unsigned int") => "size_t",
        ("long" | "long long", "long" | "long long" | "unsigned int") => "int64_t",
        ("unsigned long" | "unsigned long long", "unsigned long" | "unsigned long long") => {
            "uint64_t"
        }
        (wide, narrow) if wide == narrow => wide,
        _ => return None,
    };
    let value = match (&wide.value, &narrow.value) {
        (&Literal::Integer(on_64), &Literal::Integer(on_32)) if on_64 != on_32 => {
            Literal::PerWidth(on_64, on_32)
        }
        (wide, narrow) if wide.to_string() == narrow.to_string() => wide.clone(),
        _ => return None,
    };
    Some(Constant { ty: ty.to_owned(), value })
}
