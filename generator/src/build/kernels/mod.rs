//! Joins the programs of all files and variants into one model, and gives everything its Rust name.

mod files;
pub(crate) mod names;
mod variants;

use std::collections::{HashMap, HashSet};
use std::hash::Hash;

use anyhow::{Result, ensure};
use heck::ToUpperCamelCase;

use crate::model::kernels::{
    Alias, Bindings, Constant, Items, Kernel, Method, Passing, Records, Type, Variant,
};
use files::Qualifier;
use names::{Case, Namespace, argument_names, field_names};
use variants::Unifier;

/// What generated code names in the same scope as the user's types.
const RESERVED_TYPES: [&str; 7] = ["Kernels", "Variant", "V", "N", "Into", "From", "Sized"];
/// The methods that every `Kernels` has. A trait's method that takes `self` would hide a kernel's.
const RESERVED_METHODS: [&str; 7] =
    ["build", "build_all", "build_with", "build_cached", "from_builder", "into", "try_into"];

/// Refuses a name that would not do for a variant's module, or for its marker type.
pub(crate) fn check_variant_names(names: &[&str]) -> Result<()> {
    let is_identifier = |name: &str| syn::parse_str::<syn::Ident>(name).is_ok();
    let mut markers: HashSet<_> = RESERVED_TYPES.map(str::to_owned).into();
    for name in names {
        let marker = name.to_upper_camel_case();
        let suits_module = is_identifier(name) && !["cl", "gen", "generated"].contains(name);
        ensure!(
            suits_module && is_identifier(&marker) && markers.insert(marker.clone()),
            "`{name}` cannot name a variant, since `{name}` or `{marker}` is taken in the generated code"
        );
    }
    Ok(())
}

/// Adds to `notices` each name that does not get its usual form.
pub(crate) fn build(
    records: Records,
    mut variants: Vec<Variant>,
    language: Option<String>,
    notices: &mut Vec<String>,
) -> Result<Bindings> {
    agree_on_claims(&mut variants);
    // A variant's marker is a unit struct, whose name is both a type's and a constant's.
    let markers: Vec<_> =
        variants.iter().map(|variant| variant.name.to_upper_camel_case()).collect();
    let markers: Vec<_> = markers.iter().map(String::as_str).collect();
    let macros: &[_] = if variants[0].macros.required.is_empty() { &[] } else { &["Macros"] };
    let mut types = Namespace::new(Case::Type, &[&markers[..], &RESERVED_TYPES, macros].concat());
    let mut constants = Namespace::new(Case::Constant, &markers);
    let qualifier = Qualifier::new(&variants, &records);
    let mut items: Vec<_> = variants.iter().map(|variant| gather(variant, &qualifier)).collect();
    // A record that several files share is named after the first.
    let mut qualified = HashMap::new();
    for (index, program) in variants.iter().flat_map(|variant| variant.programs.iter().enumerate())
    {
        for id in &program.records {
            let name = || qualifier.name(&qualifier.types, index, &records[*id].name);
            qualified.entry(*id).or_insert_with(name);
        }
    }

    // Records and aliases are named together, since one variant's record may be another's alias.
    let in_c = items.iter().map(|own| {
        let of_records = own.records.iter().map(|id| &*qualified[id]);
        of_records.chain(own.aliases.iter().map(|alias| &*alias.name)).collect()
    });
    let (mut names, mut record_names) = (rust_names(&mut types, in_c).into_iter(), HashMap::new());
    for own in &mut items {
        record_names.extend(own.records.iter().copied().zip(&mut names));
        for (alias, name) in own.aliases.iter_mut().zip(&mut names) {
            alias.name = name;
        }
    }

    let in_c =
        items.iter().map(|own| own.constants.iter().map(|constant| &*constant.name).collect());
    let names = rust_names(&mut constants, in_c);
    for (constant, name) in items.iter_mut().flat_map(|own| &mut own.constants).zip(names) {
        constant.name = name;
    }

    let mut launches = Namespace::new(Case::Value, &RESERVED_METHODS);
    let mut methods =
        methods(&variants[0], &qualifier, [&mut launches, &mut types, &mut constants]);
    notices.extend(qualifier.notice());
    let scopes = [(&launches, "the kernels"), (&types, "the types"), (&constants, "the constants")];
    notices.extend(scopes.iter().filter_map(|(scope, what)| scope.notice(what)));
    notices.extend(methods.iter().filter_map(|Method { kernel, .. }| {
        argument_names(kernel).1.notice(&format!("the arguments of `{}`", kernel.name))
    }));
    notices.extend(items.iter().flat_map(|own| &own.records).filter_map(|id| {
        field_names(&records[*id]).1.notice(&format!("the members of `{}`", records[*id].name))
    }));
    for (variant, items) in variants.iter().zip(&mut items) {
        let kernels = variant.programs.iter().flat_map(|program| &program.kernels);
        items.constants.extend(kernels.zip(&methods).filter_map(|(kernel, method)| {
            Some(Constant {
                name: method.work_group_size.clone()?,
                doc: format!(
                    "The work-group size that `{}` requires. A launch that names none gets it.",
                    kernel.name
                ),
                ty: Type::Size,
                value: format!("{:?}", kernel.work_group_size?),
            })
        }));
    }

    let shared = take_shared(&mut items);
    let mut unifier = Unifier::new(&records, &record_names, &items);
    let kernels =
        (0..variants[0].programs.len()).map(|program| unifier.kernels(&variants, program));
    let kernels = kernels.collect::<Result<Vec<_>>>()?.into_iter().flatten();
    methods.iter_mut().zip(kernels).for_each(|(method, kernel)| method.kernel = kernel);
    let differences = unifier.differences;
    let variants = variants.into_iter().zip(items).collect();
    Ok(Bindings { records, record_names, shared, variants, differences, methods, language })
}

/// Takes back what only some variants allow: `&` for a pointer, or a constant for a work-group size.
fn agree_on_claims(variants: &mut [Variant]) {
    let (mut written, mut varying) = (HashSet::new(), HashSet::new());
    for (index, program) in variants.iter().flat_map(|variant| variant.programs.iter().enumerate())
    {
        for kernel in &program.kernels {
            varying.extend(kernel.has_varying_size.then(|| (index, kernel.name.clone())));
            let own = kernel
                .arguments
                .iter()
                .filter(|one| one.passing == Passing::Buffer { writes: true });
            written.extend(own.map(|one| (index, kernel.name.clone(), one.name.clone())));
        }
    }
    for (index, program) in variants.iter_mut().flat_map(|one| one.programs.iter_mut().enumerate())
    {
        for kernel in &mut program.kernels {
            if varying.contains(&(index, kernel.name.clone())) {
                (kernel.work_group_size, kernel.has_varying_size) = (None, true);
            }
            for argument in kernel.arguments.iter_mut().filter(|one| !one.read_only.is_empty()) {
                if written.contains(&(index, kernel.name.clone(), argument.name.clone())) {
                    argument.read_only.clear();
                    argument.passing = Passing::Buffer { writes: true };
                }
            }
        }
    }
}

/// The items of all of a variant's files. What several have alike is there once.
fn gather(variant: &Variant, qualifier: &Qualifier) -> Items {
    let mut items = Items::default();
    for (index, program) in variant.programs.iter().enumerate() {
        // An item that has no comment gets its C name as its docs, which would otherwise be lost.
        let named = |ambiguous, name: &str, doc: &str| {
            let doc = if doc.is_empty() {
                format!("`{name}` of the kernels' source.")
            } else {
                doc.to_owned()
            };
            (qualifier.name(ambiguous, index, name), doc)
        };
        items.constants.extend(program.constants.iter().map(|constant| {
            let (name, doc) = named(&qualifier.constants, &constant.name, &constant.doc);
            Constant { name, doc, ..constant.clone() }
        }));
        items.aliases.extend(program.aliases.iter().map(|alias| {
            let (name, doc) = named(&qualifier.types, &alias.name, &alias.doc);
            Alias { name, doc, ..alias.clone() }
        }));
        items.records.extend(&program.records);
    }
    Items {
        constants: distinct(items.constants.iter(), constant_key),
        aliases: distinct(items.aliases.iter(), alias_key),
        records: distinct(items.records.iter(), |id| *id),
    }
}

fn constant_key(program: &Constant) -> (String, Type, String) {
    (program.name.clone(), program.ty.clone(), program.value.clone())
}

fn alias_key(program: &Alias) -> (String, Type) {
    (program.name.clone(), program.ty.clone())
}

fn distinct<'a, T: Clone + 'a, K: Hash + Eq>(
    all: impl Iterator<Item = &'a T>,
    key: impl Fn(&T) -> K,
) -> Vec<T> {
    let mut seen = HashSet::new();
    all.filter(|item| seen.insert(key(item))).cloned().collect()
}

/// A Rust name for each C name of each variant, in one list.
///
/// A C name comes twice in a variant if a tag and a typedef have it for different types. So names are told
/// apart by how often they have come before, and the nth has the same Rust name in every variant.
fn rust_names<'a>(
    scope: &mut Namespace,
    variants: impl Iterator<Item = Vec<&'a str>>,
) -> Vec<String> {
    let numbered = variants.flat_map(|names| {
        let mut counts = HashMap::new();
        names.into_iter().map(move |name| {
            (name, *counts.entry(name).and_modify(|count| *count += 1).or_insert(0))
        })
    });
    let numbered: Vec<_> = numbered.collect();
    let keys = distinct(numbered.iter(), |pair| *pair);
    let names: HashMap<_, _> =
        keys.iter().zip(scope.claim_all(keys.iter().map(|key| key.0))).collect();
    numbered.iter().map(|key| names[key].clone()).collect()
}

/// Names what is emitted for each kernel. The kernels choose first, so that none loses its name to
/// the `start_` method of another.
fn methods(
    variant: &Variant,
    qualifier: &Qualifier,
    [scope, types, constants]: [&mut Namespace; 3],
) -> Vec<Method> {
    let programs = variant.programs.iter().enumerate();
    let kernels: Vec<(usize, &Kernel)> = programs
        .flat_map(|(at, program)| program.kernels.iter().map(move |kernel| (at, kernel)))
        .collect();
    let names =
        kernels.iter().map(|(at, kernel)| qualifier.name(&qualifier.kernels, *at, &kernel.name));
    let launches = scope.claim_all(Vec::from_iter(names).iter().map(String::as_str));
    let bare: Vec<_> = launches.iter().map(|launch| launch.trim_start_matches("r#")).collect();
    let starts = Vec::from_iter(bare.iter().map(|name| format!("start_{name}")));
    let starts = scope.claim_all(starts.iter().map(String::as_str));
    let sized =
        kernels.iter().zip(&bare).filter(|((_, kernel), _)| kernel.work_group_size.is_some());
    let sizes = Vec::from_iter(sized.map(|(_, name)| format!("{name}_work_group_size")));
    let mut sizes = constants.claim_all(sizes.iter().map(String::as_str)).into_iter();
    let mut methods = Vec::new();
    for (at, (program, kernel)) in kernels.into_iter().enumerate() {
        let suffix = if types.is_free(bare[at]) { "" } else { "_arguments" };
        methods.push(Method {
            start: starts[at].clone(),
            arguments: types.claim(&format!("{}{suffix}", bare[at])),
            work_group_size: kernel.work_group_size.and_then(|_| sizes.next()),
            kernel: kernel.clone(),
            program,
            launch: launches[at].clone(),
        });
    }
    methods
}

/// Moves what every variant has alike out of `items`.
fn take_shared(items: &mut [Items]) -> Items {
    fn take<T, K: Hash + Eq>(
        items: &mut [Items],
        list: fn(&mut Items) -> &mut Vec<T>,
        key: impl Fn(&T) -> K,
    ) -> Vec<T> {
        let (mut counts, all) = (HashMap::new(), items.len());
        for own in items.iter_mut() {
            list(own).iter().for_each(|item| *counts.entry(key(item)).or_insert(0) += 1);
        }
        let taken = items
            .iter_mut()
            .map(|own| list(own).extract_if(.., |item| counts[&key(item)] == all).collect());
        taken.collect::<Vec<_>>().swap_remove(0)
    }
    Items {
        constants: take(items, |own| &mut own.constants, constant_key),
        aliases: take(items, |own| &mut own.aliases, alias_key),
        records: take(items, |own| &mut own.records, |id| *id),
    }
}
