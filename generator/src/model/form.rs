//! What a type means to a reader: a truth value, a bit-field, a list of handles.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use super::{Api, Class, Field, Primitive, Shape, Ty, TypedKey, naming};

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Form {
    Bool,
    Number(&'static Primitive),
    Version,
    Group(String, GroupKind),
    Handle(String),
    Address,
    Uuid,
    Chars(usize),
    Array(Box<Form>, usize),
    Record(String),
    Text,
    Document,
    List(Box<Form>),
    TextPointers,
    Buffers,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum GroupKind {
    Enum,
    Flags,
    /// The names in a property list.
    Properties,
}

/// An integer type whose values have names.
#[derive(Debug)]
pub(crate) struct Group<'a> {
    pub(crate) kind: GroupKind,
    pub(crate) base: &'static Primitive,
    /// By value; of two names for one value, the core name comes first.
    pub(crate) members: Vec<&'a str>,
}

pub(crate) struct Forms<'a> {
    api: &'a Api,
    pub(crate) groups: BTreeMap<&'a str, Group<'a>>,
}

/// What a newtype has beside its constants.
const NEWTYPE_METHODS: [&str; 7] =
    ["from_raw", "raw", "name", "empty", "is_empty", "contains", "intersects"];

/// Aliases whose constants are limits and masks, not alternatives.
const PLAIN: &[&str] = &[
    "cl_char",
    "cl_uchar",
    "cl_short",
    "cl_ushort",
    "cl_int",
    "cl_uint",
    "cl_long",
    "cl_ulong",
    "cl_half",
    "cl_bool",
    "cl_bitfield",
    "cl_properties",
    "cl_version",
    "cl_version_khr",
];

impl<'a> Forms<'a> {
    pub(crate) fn new(api: &'a Api) -> Self {
        let mut members = BTreeMap::<&str, Vec<&str>>::new();
        for (name, constant) in &api.constants {
            // A list's terminator shares its value with ordinary numbers.
            if !name.contains("_LIST_END") {
                members.entry(&constant.definition.ty).or_default().push(name);
            }
        }
        let mut groups = BTreeMap::new();
        for name in api.types.keys().filter(|name| !PLAIN.contains(&name.as_str())) {
            let ty = Ty::named(name);
            let Some(base) = api.primitive(&ty).filter(|base| base.is_integer()) else { continue };
            let mut members = members.remove(name.as_str()).unwrap_or_default();
            members.sort_by_key(|name| {
                (api.integer(name), api.constants[*name].retired, &api.constants[*name].needs)
            });
            let kind = match () {
                () if api.is_alias_of(&ty, "cl_bitfield") => GroupKind::Flags,
                // Partition schemes open a property list, but are also listed as plain choices.
                () if api.is_property(&ty) && name.contains("_properties") => GroupKind::Properties,
                () if !members.is_empty() => GroupKind::Enum,
                () => continue,
            };
            groups.insert(name.as_str(), Group { kind, base, members });
        }
        for family in api.families.values() {
            groups.remove(family.key_type.as_str());
        }
        Self { api, groups }
    }

    /// `None` for what cannot be shown: `void`, opaque types, vectors and unions.
    pub(crate) fn of(&self, ty: &Ty) -> Option<Form> {
        let name = match ty {
            Ty::Pointer { .. } | Ty::Callback(_) => return Some(Form::Address),
            Ty::Array(of, len) if of.name() == Some("char") => return Some(Form::Chars(*len)),
            Ty::Array(of, len) => return Some(Form::Array(Box::new(self.of(of)?), *len)),
            Ty::Named(name) => name,
        };
        if let Some(group) = self.groups.get(name.as_str()) {
            return Some(Form::Group(name.clone(), group.kind));
        }
        if let Some(primitive) = Primitive::named(name) {
            return (primitive.class != Class::Void).then_some(Form::Number(primitive));
        }
        match (name.as_str(), &self.api.types.get(name)?.definition) {
            ("cl_bool", _) => Some(Form::Bool),
            ("cl_version" | "cl_version_khr", _) => Some(Form::Version),
            _ if self.api.handles.contains_key(name) => Some(Form::Handle(name.clone())),
            (_, Shape::Alias(target) | Shape::Implied(target)) => self.of(target),
            (_, Shape::Struct(fields)) => {
                let readable = fields.iter().all(|field| self.of(&field.ty).is_some());
                readable.then(|| Form::Record(name.clone()))
            }
            (_, Shape::Opaque | Shape::Vector(..) | Shape::Union(_) | Shape::Aligned(..)) => None,
        }
    }

    /// The form of a key's result, written as in the specification's tables.
    pub(crate) fn of_result(&self, text: &str) -> Result<Form, String> {
        match text.trim() {
            "char[]" => Ok(Form::Text),
            "const char*[]" => Ok(Form::TextPointers),
            "unsigned char*[]" => Ok(Form::Buffers),
            "document" => Ok(Form::Document),
            "uuid" => Ok(Form::Uuid),
            text => match text.strip_suffix(']').and_then(|text| text.split_once('[')) {
                None => self.of_element(text),
                Some((element, "")) => Ok(Form::List(Box::new(self.of_element(element)?))),
                Some((element, len)) => match len.parse() {
                    Ok(len @ 1..=65536) if element == "char" => Ok(Form::Chars(len)),
                    Ok(len @ 1..=65536) => {
                        Ok(Form::Array(Box::new(self.of_element(element)?), len))
                    }
                    _ => Err(format!("{len:?} is not a length from 1 to 65536")),
                },
            },
        }
    }

    /// A returned property list mixes names and values, so its elements are plain numbers.
    pub(crate) fn of_key(&self, key: &TypedKey) -> Option<Form> {
        Some(match self.of_result(&key.result).ok()? {
            Form::List(element) => Form::List(match *element {
                Form::Group(name, GroupKind::Properties) => {
                    Box::new(Form::Number(self.groups[name.as_str()].base))
                }
                _ => element,
            }),
            form => form,
        })
    }

    /// The fields of a struct, if each has a form.
    pub(crate) fn fields(&self, name: &str) -> Option<Vec<(&'a Field, Form)>> {
        let Shape::Struct(fields) = &self.api.types.get(name)?.definition else { return None };
        fields.iter().map(|field| Some((field, self.of(&field.ty)?))).collect()
    }

    /// The structs that queries return, and those inside them.
    pub(crate) fn returned_records(&self) -> BTreeSet<String> {
        let keys = self.api.families.values().flat_map(|family| family.keys.values());
        let mut pending: Vec<_> =
            keys.filter_map(|key| self.of(&Ty::named(key.element_type()?))).collect();
        let mut returned = BTreeSet::new();
        while let Some(form) = pending.pop() {
            match form {
                Form::Record(name) if returned.insert(name.clone()) => {
                    pending.extend(self.fields(&name).into_iter().flatten().map(|(_, form)| form));
                }
                Form::Array(element, _) => pending.push(*element),
                _ => {}
            }
        }
        returned
    }

    /// The groups that get a newtype, each with its constants and their names in it.
    pub(crate) fn newtypes(
        &self,
    ) -> impl Iterator<Item = (&'a str, GroupKind, Vec<(&'a str, String)>)> {
        self.groups.iter().filter(|(_, group)| group.kind != GroupKind::Properties).map(
            |(&name, group)| {
                let mut taken = HashSet::from(NEWTYPE_METHODS.map(str::to_owned));
                let members = group.members.iter().map(|&constant| {
                    let longer = (0..).map(|count| constant.to_owned() + &"_".repeat(count));
                    let mut names = [naming::member_name(constant, name)].into_iter().chain(longer);
                    let free = names.find(|name| taken.insert(naming::identifier(name)));
                    (constant, free.unwrap_or_default())
                });
                (name, group.kind, members.collect())
            },
        )
    }

    fn of_element(&self, text: &str) -> Result<Form, String> {
        if text.ends_with('*') {
            return Ok(Form::Address);
        }
        self.of(&Ty::named(text.trim())).ok_or_else(|| {
            format!("{text:?} is not a number, handle or plain struct that the headers declare")
        })
    }
}
