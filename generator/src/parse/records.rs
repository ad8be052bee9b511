//! Gives structs and unions the names and members that C programmers know them by.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::mem;

use super::Declarations;
use crate::model::{Field, Parameter, Shape, Ty};

const NESTED: &str = "__bindgen_ty_";
const ANONYMOUS: &str = "__bindgen_anon_";

pub(super) fn normalise(
    found: &mut Declarations,
    enum_tags: &HashSet<String>,
    published: &HashSet<String>,
) {
    retype_anonymous_enums(found);
    let (nested, named) =
        mem::take(&mut found.types).into_iter().partition(|(name, _)| name.contains(NESTED));
    found.types = named;
    drop_tags(found, enum_tags, published);
    let named = mem::take(&mut found.types);
    let mut nesting = Nesting { named: &named, nested: &nested, types: &mut found.types };
    named.iter().for_each(|(name, shape)| nesting.add_with_nested(name, shape.clone()));
    let is_bindgens =
        |name: &str| name.starts_with("__Bindgen") || name == "__IncompleteArrayField";
    found.types.retain(|name, _| !is_bindgens(name));
    found.unsupported.retain(|name, _| !name.contains(NESTED) && !is_bindgens(name));
}

/// The values of an enum that has no name are plain numbers.
fn retype_anonymous_enums(found: &mut Declarations) {
    let is_anonymous = |name: &str| name.contains(&NESTED[1..]);
    for constant in found.constants.values_mut().filter(|constant| is_anonymous(&constant.ty)) {
        if let Some(Shape::Alias(Ty::Named(number))) = found.types.get(&constant.ty) {
            constant.ty.clone_from(number);
        }
    }
}

/// `typedef struct _a { … } a` is one type, `a`, and so is an enum with any tag.
fn drop_tags(found: &mut Declarations, enum_tags: &HashSet<String>, published: &HashSet<String>) {
    let is_record = |tag: &str| {
        matches!(found.types.get(tag), Some(Shape::Struct(_) | Shape::Union(_)))
            || found.unsupported.contains_key(tag)
    };
    let mut names = HashMap::new();
    for (name, shape) in &found.types {
        if let Shape::Alias(Ty::Named(tag)) = shape
            && ((tag.starts_with('_') || tag.ends_with('_')) && is_record(tag)
                || enum_tags.contains(tag))
            && !published.contains(tag)
        {
            names.entry(tag.clone()).or_insert_with(|| name.clone());
        }
    }
    for (tag, name) in &names {
        found.types.remove(name);
        found.types.remove(tag).map(|shape| found.types.insert(name.clone(), shape));
        found.layouts.remove(tag).map(|layout| found.layouts.insert(name.clone(), layout));
        found.unsupported.remove(tag).map(|why| found.unsupported.insert(name.clone(), why));
    }
    let uses = found.types.values_mut().flat_map(Shape::names_mut);
    let uses = uses.chain(found.constants.values_mut().map(|constant| &mut constant.ty));
    for used in uses.chain(found.functions.values_mut().flat_map(|function| function.names_mut())) {
        if let Some(name) = names.get(used) {
            used.clone_from(name);
        }
    }
}

struct Nesting<'a> {
    named: &'a BTreeMap<String, Shape>,
    nested: &'a BTreeMap<String, Shape>,
    types: &'a mut BTreeMap<String, Shape>,
}

impl Nesting<'_> {
    /// Adds `shape`, and each type that is declared inside it, named after its field.
    fn add_with_nested(&mut self, name: &str, mut shape: Shape) {
        if let Shape::Struct(fields) | Shape::Union(fields) = &mut shape {
            for field in fields {
                if let Some(flat) = self.flatten(field) {
                    *field = flat;
                }
                field.name = field.name.replace(ANONYMOUS, "anonymous_");
                for used in field.ty.names_mut() {
                    if let Some(inner) = self.nested.get(used) {
                        *used = format!("{name}_{}", field.name);
                        self.add_with_nested(used, inner.clone());
                    }
                }
            }
        }
        self.types.insert(name.to_owned(), shape);
    }

    /// Khronos adds a second name for a field by wrapping it in an anonymous union. Where every
    /// member is the size of a pointer, the first stays a plain field, as it was before.
    fn flatten(&self, field: &Field) -> Option<Field> {
        let Shape::Union(members) = self.nested.get(field.ty.name()?)? else { return None };
        let (first, others) = members.split_first()?;
        let same_size = members.iter().all(|member| self.is_pointer_sized(&member.ty));
        let overlays = others.iter().cloned().map(|Field { name, ty, .. }| Parameter { name, ty });
        (field.name.starts_with(ANONYMOUS) && same_size)
            .then(|| Field { overlays: overlays.collect(), ..first.clone() })
    }

    fn is_pointer_sized(&self, ty: &Ty) -> bool {
        match ty {
            Ty::Pointer { .. } | Ty::Callback(_) => true,
            Ty::Array(..) => false,
            Ty::Named(name) => match self.named.get(name) {
                Some(Shape::Alias(target)) => self.is_pointer_sized(target),
                _ => name == "intptr_t" || name == "size_t",
            },
        }
    }
}
