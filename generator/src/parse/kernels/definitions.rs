//! Reads what a file defines beside its kernels: macros, typedefs, enums, constants and records.

use std::collections::{HashMap, HashSet};

use clang_sys::*;

use super::libclang::{self, Cursor};
use super::probes::{Answers, literal};
use super::signatures::CONSTANT;
use super::sources::Sources;
use super::types::{Types, number_or_vector};
use crate::model::kernels::{Alias, Constant, Program, RecordId, Type};

/// A macro without parameters.
pub(super) struct Macro {
    pub(super) name: String,
    doc: String,
    value: String,
    /// If not, it comes from `-D`.
    is_in_source: bool,
}

impl Macro {
    /// Whether clang can be asked about it. An open bracket or a `;` would carry an error in its
    /// probe over into the next one.
    fn can_be_probed(&self) -> bool {
        let count = |bracket| self.value.matches(bracket).count();
        let is_balanced = count('(') == count(')') && count('[') == count(']');
        let is_whole = !self.value.is_empty() && !self.value.contains([';', '{', '}', '"', '#']);
        is_whole && is_balanced && !self.name.contains('(')
    }

    /// Whether it has only words such as `const`, which C takes for an `int` where a type is due.
    fn is_qualifier(&self) -> bool {
        const WORDS: [&str; 6] = ["const", "volatile", "global", "local", "constant", "private"];
        self.value.split(' ').all(|word| WORDS.contains(&word.trim_start_matches('_')))
    }
}

/// The macros that may be a number or a type. One that is defined twice has its last value.
pub(super) fn macros(
    defines: &[(String, String)],
    items: &[Cursor<'_>],
    sources: &Sources,
) -> Vec<Macro> {
    let given = defines.iter().map(|(name, value)| Macro {
        name: name.clone(),
        doc: format!("The value that the generator was given for the macro `{name}`."),
        value: value.clone(),
        is_in_source: false,
    });
    let written = items.iter().filter(|item| item.kind() == CXCursor_MacroDefinition);
    let written = written.filter(|item| !item.has_parameters()).map(|item| {
        let (name, code) = (item.name(), sources.code(*item));
        let value = code.strip_prefix(&name).unwrap_or_default().trim().to_owned();
        Macro { name, doc: sources.comment(*item), value, is_in_source: true }
    });
    let (mut all, mut places) = (Vec::<Macro>::new(), HashMap::new());
    for item in given.chain(written) {
        match *places.entry(item.name.clone()).or_insert(all.len()) {
            place if place < all.len() => all[place] = item,
            _ => all.push(item),
        }
    }
    all.retain(Macro::can_be_probed);
    all
}

/// Adds a constant for each macro that is a number, and an alias for each that is a type.
pub(super) fn add_macros(program: &mut Program, macros: Vec<Macro>, answers: &Answers<'_>) {
    for definition in macros {
        let (name, doc) = (definition.name.clone(), definition.doc.clone());
        if let Some((ty, value)) = answers.variable(&name).and_then(literal) {
            program.constants.push(Constant { name, doc, ty, value });
        } else if let Some(ty) = answers.ty(&name).and_then(alias_target)
            && !definition.is_qualifier()
        {
            program.aliases.push(Alias { name, doc, ty });
        } else {
            continue;
        }
        if definition.is_in_source {
            let text = format!("#define {} {}", definition.name, definition.value);
            program.definitions.push((definition.name, text));
        }
    }
}

/// Adds the constants and the alias that a declaration at the top level gives, if any.
pub(super) fn add_declaration(program: &mut Program, item: Cursor<'_>, sources: &Sources) {
    let name = item.name();
    match item.kind() {
        CXCursor_TypedefDecl => {
            let Some(ty) = alias_target(item.ty()) else { return };
            program.aliases.push(Alias { name, doc: sources.comment(item), ty });
        }
        CXCursor_EnumDecl => add_enum(program, item, sources),
        CXCursor_VarDecl if item.ty().canonical().address_space() == CONSTANT => {
            let Some((ty, value)) = literal(item) else { return };
            program.definitions.push((name.clone(), sources.code(item)));
            program.constants.push(Constant { name, doc: sources.comment(item), ty, value });
        }
        _ => {}
    }
}

fn add_enum(program: &mut Program, item: Cursor<'_>, sources: &Sources) {
    let Some(ty @ Type::Scalar(scalar)) = number_or_vector(item.ty()) else { return };
    let mut enumerators = item.children();
    enumerators.retain(|child| child.kind() == CXCursor_EnumConstantDecl);
    for enumerator in &enumerators {
        // libclang gives every value as a signed one.
        let mut value = i128::from(enumerator.enumerator_value());
        if scalar.in_c.starts_with('u') {
            value = value.rem_euclid(1 << (8 * scalar.size));
        }
        program.constants.push(Constant {
            name: enumerator.name(),
            doc: sources.comment(*enumerator),
            ty: ty.clone(),
            value: value.to_string(),
        });
    }
    // For an enum with no tag, some releases of clang give its typedef's name or a description.
    let (name, code) = (item.name(), sources.code(item));
    if !name.is_empty() && code.split([' ', '{']).nth(1) == Some(&name) {
        program.definitions.push((name.clone(), code));
        program.aliases.push(Alias { name, doc: sources.comment(item), ty });
    } else if let Some(first) = enumerators.first() {
        program.definitions.push((first.name(), code));
    }
}

/// A number or a vector, unless it is of `half`: an alias is not worth the feature that it needs.
fn alias_target(ty: libclang::Type<'_>) -> Option<Type> {
    number_or_vector(ty).filter(|found| ty.canonical().kind() != CXType_Pointer && !found.is_half())
}

/// Adds the records that `types` has found in the kernels' arguments, and then the other records
/// of `items` that a host could have a use for.
pub(super) fn add_records<'a>(program: &mut Program, mut types: Types<'a>, items: &[Cursor<'a>]) {
    let in_arguments = types.found.len();
    for (id, declaration) in &types.found {
        let name = types.records[*id].name.clone();
        program.definitions.push((name, types.sources.code(*declaration)));
    }
    for item in items {
        let names_a_record = match item.kind() {
            CXCursor_TypedefDecl => item.ty().canonical().kind() == CXType_Record,
            CXCursor_StructDecl | CXCursor_UnionDecl => {
                item.is_definition() && !item.name().is_empty()
            }
            _ => false,
        };
        if names_a_record {
            // No kernel takes it, so one that Rust cannot have is left out with no notice.
            _ = types.convert(item.ty(), "unnamed");
        }
    }
    let mut kept = HashSet::<RecordId>::new();
    for (index, (id, _)) in types.found.iter().enumerate() {
        let is_of_use = types.records[*id].fields.iter().all(|field| match field.ty.innermost() {
            Type::Record(inner) => kept.contains(inner),
            _ => !field.is_address && !field.ty.is_half(),
        });
        if (index < in_arguments || is_of_use) && kept.insert(*id) {
            program.records.push(*id);
        }
    }
}
