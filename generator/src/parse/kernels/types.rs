//! Turns clang's types into the model's, with the layout that a device gives them.

use std::collections::HashMap;

use clang_sys::*;

use super::sources::Sources;
use crate::model::kernels::{Field, Record, RecordId, Records, Scalar, Type};
use crate::parse::libclang::{self, Cursor};

/// The error says why Rust cannot have the type.
pub(super) type Converted<T> = Result<T, String>;

/// Structs that nest deeper than this are refused, before the stack overflows.
const DEEPEST_NESTING: usize = 100;

/// Converts the types of one unit.
pub(super) struct Types<'a> {
    pub(super) records: &'a mut Records,
    pub(super) sources: &'a Sources,
    /// The first typedef of each record, by its identity.
    typedefs: HashMap<usize, Cursor<'a>>,
    known: HashMap<usize, RecordId>,
    /// The records so far, each after those that it contains, and with its name in C if it has one.
    pub(super) found: Vec<(RecordId, Option<String>)>,
    depth: usize,
}

impl<'a> Types<'a> {
    pub(super) fn new(
        records: &'a mut Records,
        sources: &'a Sources,
        items: &[Cursor<'a>],
    ) -> Self {
        let names_record = |item: &&Cursor<'_>| {
            item.kind() == CXCursor_TypedefDecl && item.ty().canonical().kind() == CXType_Record
        };
        let typedefs = items
            .iter()
            .rev()
            .filter(names_record)
            .map(|typedef| (typedef.ty().identity(), *typedef))
            .collect();
        Self { records, sources, typedefs, known: HashMap::new(), found: Vec::new(), depth: 0 }
    }

    /// `fallback_name` names the type if it is a record that C has no name for.
    pub(super) fn convert(
        &mut self,
        ty: libclang::Type<'a>,
        fallback_name: &str,
    ) -> Converted<Type> {
        let canonical = ty.canonical();
        let count = || canonical.element_count() as u64;
        match canonical.kind() {
            CXType_ConstantArray if count() > 0 => {
                Ok(Type::Array(self.convert(canonical.element(), fallback_name)?.into(), count()))
            }
            CXType_Record => self.record(canonical, fallback_name).map(Type::Record),
            _ => number_or_vector(canonical)
                .ok_or_else(|| format!("Rust has no type for `{}`", bare_spelling(ty))),
        }
    }

    fn record(&mut self, ty: libclang::Type<'a>, fallback_name: &str) -> Converted<RecordId> {
        if let Some(known) = self.known.get(&ty.identity()) {
            return Ok(*known);
        } else if self.depth == DEEPEST_NESTING {
            return Err(format!("its structs nest deeper than the limit of {DEEPEST_NESTING}"));
        }
        self.depth += 1;
        let record = self.read_record(ty, fallback_name);
        self.depth -= 1;
        let id = self.records.add(record?);
        let typedef = self.typedefs.get(&ty.identity()).map(|typedef| typedef.name());
        let tagged = || Some(bare_spelling(ty)).filter(|name| !name.contains(['(', ':']));
        self.found.push((id, typedef.or_else(tagged)));
        self.known.insert(ty.identity(), id);
        Ok(id)
    }

    fn read_record(&mut self, ty: libclang::Type<'a>, fallback_name: &str) -> Converted<Record> {
        let (declaration, typedef) = (ty.declaration(), self.typedefs.get(&ty.identity()).copied());
        // For a record with no tag, some releases of clang give a description.
        let tag =
            Some(declaration.name()).filter(|tag| !tag.is_empty() && !tag.contains([' ', '(']));
        let name = typedef.map(Cursor::name).or(tag).unwrap_or_else(|| fallback_name.to_owned());
        if ty.size() <= 0 {
            return Err(format!("`{name}` has no size"));
        }
        let mut fields = Vec::new();
        for (index, field) in ty.fields().into_iter().enumerate() {
            let own_name =
                Some(field.name()).filter(|name| !name.contains([' ', '('])).unwrap_or_default();
            let fallback_name = if own_name.is_empty() {
                format!("{name}_{index}")
            } else {
                format!("{name}_{own_name}")
            };
            fields.push(Field {
                ty: self.convert(field.ty(), &fallback_name)?,
                is_address: without_arrays(field.ty()).kind() == CXType_Pointer,
                offset: field.offset_in_bits() as u64 / 8,
                doc: self.sources.comment(field),
                name: own_name,
            });
        }
        let docs =
            typedef.into_iter().chain([declaration]).map(|cursor| self.sources.comment(cursor));
        let mut record = Record {
            doc: docs.into_iter().find(|doc| !doc.is_empty()).unwrap_or_default(),
            name,
            is_union: declaration.kind() == CXCursor_UnionDecl,
            size: ty.size() as u64,
            align: ty.align() as u64,
            fields,
        };
        // Rust cannot pack a struct that has aligned types in it, so such fields get a wrapper.
        if !record.is_union && !record.is_packed() {
            for field in &mut record.fields {
                let align = self.records.layout_of(&field.ty).1;
                if align > record.align || !field.offset.is_multiple_of(align) {
                    field.ty = unaligned(&field.ty);
                }
            }
        }
        Ok(record)
    }
}

/// An enum is its integer, an atomic its value, a `bool` a byte, and a pointer its address.
pub(super) fn number_or_vector(ty: libclang::Type<'_>) -> Option<Type> {
    let ty = ty.canonical();
    let name = match ty.kind() {
        CXType_Enum => return number_or_vector(ty.declaration().integer_type_of_enum()),
        CXType_Atomic => return number_or_vector(ty.value_type()),
        CXType_ExtVector if matches!(ty.element_count(), 2 | 3 | 4 | 8 | 16) => {
            return Some(Type::Vector(
                number_or_vector(ty.element())?.into(),
                ty.element_count() as u64,
            ));
        }
        CXType_Char_S | CXType_SChar => "char",
        CXType_Char_U | CXType_UChar | CXType_Bool => "uchar",
        CXType_Short => "short",
        CXType_UShort => "ushort",
        CXType_Int => "int",
        CXType_UInt => "uint",
        CXType_Long => "long",
        CXType_ULong | CXType_Pointer => "ulong",
        CXType_Half | CXType_Float16 => "half",
        CXType_Float => "float",
        CXType_Double => "double",
        _ => return None,
    };
    Scalar::ALL.into_iter().find(|scalar| scalar.in_c == name).map(Type::Scalar)
}

pub(super) fn without_arrays(ty: libclang::Type<'_>) -> libclang::Type<'_> {
    let ty = ty.canonical();
    if ty.kind() == CXType_ConstantArray { without_arrays(ty.element()) } else { ty }
}

/// A type as the source names it, without qualifiers.
pub(super) fn bare_spelling(ty: libclang::Type<'_>) -> String {
    const QUALIFIERS: [&str; 12] = [
        "const",
        "volatile",
        "restrict",
        "__global",
        "__local",
        "__constant",
        "__private",
        "__generic",
        "read_only",
        "write_only",
        "__read_only",
        "__write_only",
    ];
    ty.spelling().split(' ').filter(|word| !QUALIFIERS.contains(word)).collect::<Vec<_>>().join(" ")
}

fn unaligned(ty: &Type) -> Type {
    match ty {
        Type::Array(element, count) => Type::Array(unaligned(element).into(), *count),
        _ => Type::Unaligned(ty.clone().into()),
    }
}
