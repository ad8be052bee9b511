//! Reads what a program defines beside its kernels: macros, typedefs, enums, constants and records.

use std::collections::{BTreeSet, HashMap};

use cl_scanner::words;
use clang_sys::*;

use super::probes::{Answers, literal};
use super::sources::Sources;
use super::types::{Types, number_or_vector};
use crate::model::kernels::{Alias, Constant, Program, Type};
use crate::parse::lexer;
use crate::parse::libclang::{self, CONSTANT, Cursor};

/// A macro, as its last definition has it.
pub(super) struct Macro {
    pub(super) name: String,
    doc: String,
    value: String,
    has_parameters: bool,
}

/// The macros that the compiler has met in the source and in `-D`.
#[derive(Default)]
pub(super) struct Definitions {
    macros: Vec<Macro>,
    places: HashMap<String, usize>,
    /// The names that have had two different meanings.
    pub(super) redefined: BTreeSet<String>,
}

impl Macro {
    /// Whether clang can be asked about it. An open bracket or a `;` would carry an error in its
    /// probe over into the next one.
    fn can_be_probed(&self) -> bool {
        let code = lexer::code(&self.value);
        let count = |bracket| code.matches(bracket).count();
        let is_balanced = count('(') == count(')') && count('[') == count(']');
        self.has_value() && is_balanced && !code.contains([';', '{', '}', '#'])
    }

    /// Whether a reader could take it for a constant or a type.
    fn has_value(&self) -> bool {
        !self.has_parameters && !self.value.is_empty()
    }
}

impl Definitions {
    pub(super) fn new(
        defines: &[(String, String)],
        items: &[Cursor<'_>],
        sources: &Sources,
    ) -> Self {
        let given = defines.iter().map(|(head, value)| {
            let (name, parameters) = head.split_at(head.find('(').unwrap_or(head.len()));
            Macro {
                name: name.to_owned(),
                doc: format!("The value that the generator was given for the macro `{name}`."),
                value: format!("{parameters}{value}"),
                has_parameters: !parameters.is_empty(),
            }
        });
        let written = items.iter().filter(|item| item.kind() == CXCursor_MacroDefinition);
        let written = written.map(|item| {
            let (name, code) = (item.name(), sources.code(*item));
            let rest = code.strip_prefix(&name).unwrap_or_default();
            let (value, has_parameters) = (rest.trim().to_owned(), rest.starts_with('('));
            Macro { name, doc: sources.comment(*item), value, has_parameters }
        });
        let mut all = Self::default();
        for new in given.chain(written) {
            let place = *all.places.entry(new.name.clone()).or_insert(all.macros.len());
            match all.macros.get_mut(place) {
                Some(old) => {
                    if old.value.replace(' ', "") != new.value.replace(' ', "") {
                        all.redefined.insert(new.name.clone());
                    }
                    *old = new;
                }
                None => all.macros.push(new),
            }
        }
        all
    }

    /// The macros that may be a number or a type.
    pub(super) fn candidates(&self) -> impl Iterator<Item = &Macro> {
        self.macros.iter().filter(|definition| definition.can_be_probed())
    }

    /// The names of the macros that have a value.
    pub(super) fn with_values(&self) -> impl Iterator<Item = &str> {
        self.macros.iter().filter(|one| one.has_value()).map(|one| &*one.name)
    }

    pub(super) fn is_macro(&self, name: &str) -> bool {
        self.places.contains_key(name)
    }

    /// The words of `code`, and those of each macro that it leads to.
    pub(super) fn words_behind<'a>(&'a self, code: &'a str) -> BTreeSet<&'a str> {
        let (mut reached, mut pending) = (BTreeSet::new(), Vec::from_iter(words(code)));
        while let Some(word) = pending.pop() {
            if reached.insert(word)
                && let Some(place) = self.places.get(word)
            {
                pending.extend(words(&self.macros[*place].value));
            }
        }
        reached
    }

    /// Adds a constant for each macro that is a number, and an alias for each that is a type.
    pub(super) fn add_to(&self, program: &mut Program, answers: &Answers<'_>) {
        for definition in self.candidates() {
            let (name, doc) = (definition.name.clone(), definition.doc.clone());
            if let Some((ty, value)) = answers.variable(&name).and_then(literal) {
                program.constants.push(Constant { name, doc, ty, value });
            } else if let Some(ty) = answers.ty(&name).and_then(alias_target) {
                program.aliases.push(Alias { in_c: name.clone(), name, doc, ty });
            }
        }
    }
}

/// Adds the constants and the alias that a declaration at the top level gives, if any.
pub(super) fn add_declaration(program: &mut Program, item: Cursor<'_>, sources: &Sources) {
    let name = || item.name();
    match item.kind() {
        CXCursor_TypedefDecl => {
            let Some(ty) = alias_target(item.ty()) else { return };
            program.aliases.push(Alias {
                name: name(),
                in_c: name(),
                doc: sources.comment(item),
                ty,
            });
        }
        CXCursor_EnumDecl => add_enum(program, item, sources),
        CXCursor_VarDecl if item.ty().canonical().address_space() == CONSTANT => {
            let Some((ty, value)) = literal(item) else { return };
            program.constants.push(Constant {
                name: name(),
                doc: sources.comment(item),
                ty,
                value,
            });
        }
        _ => {}
    }
}

fn add_enum(program: &mut Program, item: Cursor<'_>, sources: &Sources) {
    let Some(ty @ Type::Scalar(scalar)) = number_or_vector(item.ty()) else { return };
    for enumerator in enumerators(item) {
        // libclang gives every value as a signed one.
        let mut value = i128::from(enumerator.enumerator_value());
        if scalar.in_c.starts_with('u') {
            value = value.rem_euclid(1 << (8 * scalar.size));
        }
        program.constants.push(Constant {
            name: enumerator.name(),
            doc: sources.comment(enumerator),
            ty: ty.clone(),
            value: value.to_string(),
        });
    }
    // For an enum with no tag, some releases of clang give its typedef's name or a description.
    let (name, code) = (item.name(), sources.code(item));
    if !name.is_empty() && code.split([' ', '{']).nth(1) == Some(&name) {
        let in_c = format!("enum {name}");
        program.aliases.push(Alias { name, in_c, doc: sources.comment(item), ty });
    }
}

/// The values of `item`, if that is an enum.
pub(super) fn enumerators(item: Cursor<'_>) -> impl Iterator<Item = Cursor<'_>> {
    let children = if item.kind() == CXCursor_EnumDecl { item.children() } else { Vec::new() };
    children.into_iter().filter(|child| child.kind() == CXCursor_EnumConstantDecl)
}

/// A number or a vector, unless it is of `half`: an alias is not worth the feature that it needs.
fn alias_target(ty: libclang::Type<'_>) -> Option<Type> {
    number_or_vector(ty).filter(|found| ty.canonical().kind() != CXType_Pointer && !found.is_half())
}

/// Adds the records that `types` has found in the kernels' arguments, and the others of `items`.
pub(super) fn add_records<'a>(program: &mut Program, mut types: Types<'a>, items: &[Cursor<'a>]) {
    for item in items {
        let names_a_record = match item.kind() {
            CXCursor_TypedefDecl => item.ty().canonical().kind() == CXType_Record,
            CXCursor_StructDecl | CXCursor_UnionDecl => {
                item.is_definition() && !item.name().is_empty()
            }
            _ => false,
        };
        if names_a_record && types.convert(item.ty(), "unnamed").is_err() {
            program.left_out.insert(item.name());
        }
    }
    let mut seen = BTreeSet::new();
    for (id, in_c) in types.found.into_iter().filter(|(id, _)| seen.insert(*id)) {
        program.records.push(id);
        program.records_in_c.extend(in_c.map(|in_c| (id, in_c)));
    }
}
