//! Reads generated Rust as rustc would for a target, whose standard library need not be installed.

use std::collections::BTreeMap;
use std::env;
use std::process::Command;

use quote::ToTokens;
use syn::punctuated::Punctuated;
use syn::{Attribute, Field, Item, Meta, Token, Type};

use crate::fixture::{squeezed, succeed};

/// The conditions that rustc has for one target.
pub(super) struct Target(Vec<String>);

/// A size, an alignment, and the offset of each field.
type Layout = (usize, usize, Vec<(String, usize)>);

/// The items that are there on one target.
struct Items<'a>(&'a Target, BTreeMap<String, Item>);

fn text(tokens: impl ToTokens) -> String {
    squeezed(&tokens.to_token_stream().to_string())
}

fn arguments(attributes: &[Attribute], name: &str) -> Vec<Meta> {
    let own = attributes.iter().filter(|attribute| attribute.path().is_ident(name));
    own.flat_map(|attribute| parts(&attribute.meta)).collect()
}

fn parts(list: &Meta) -> Punctuated<Meta, Token![,]> {
    list.require_list().unwrap().parse_args_with(Punctuated::parse_terminated).unwrap()
}

impl Target {
    pub(super) fn new(name: &str) -> Self {
        let mut rustc = Command::new(env::var_os("RUSTC").unwrap_or("rustc".into()));
        Self(
            succeed(rustc.args(["--print=cfg", "--target", name]))
                .lines()
                .map(str::to_owned)
                .collect(),
        )
    }

    fn has(&self, condition: &str) -> bool {
        self.0.iter().any(|own| own == condition)
    }

    fn meets(&self, condition: &Meta) -> bool {
        match &*text(condition.path()) {
            "all" => parts(condition).iter().all(|part| self.meets(part)),
            "any" => parts(condition).iter().any(|part| self.meets(part)),
            "not" => !self.meets(&parts(condition)[0]),
            _ => self.has(&text(condition)),
        }
    }

    /// What `code` says about each name on this target, as conditions in C.
    pub(super) fn facts(&self, code: &str) -> BTreeMap<String, Vec<String>> {
        let (mut pending, mut items) =
            (syn::parse_file(code).unwrap().items, Items(self, BTreeMap::new()));
        while let Some(item) = pending.pop() {
            let (name, attributes) = match &item {
                Item::Const(item) => (&item.ident, &item.attrs),
                Item::Type(item) => (&item.ident, &item.attrs),
                Item::Struct(item) => (&item.ident, &item.attrs),
                Item::Union(item) => (&item.ident, &item.attrs),
                Item::Mod(module) => {
                    pending.extend(module.content.iter().flat_map(|(_, items)| items.clone()));
                    continue;
                }
                _ => continue,
            };
            if arguments(attributes, "cfg").iter().all(|condition| self.meets(condition)) {
                assert!(
                    items.1.insert(name.to_string(), item.clone()).is_none(),
                    "{name} is there twice"
                );
            }
        }
        items.1.keys().filter_map(|name| Some((name.clone(), items.facts_of(name)?))).collect()
    }
}

impl Items<'_> {
    fn facts_of(&self, name: &str) -> Option<Vec<String>> {
        if let Item::Const(constant) = &self.1[name] {
            let (value, size) = (text(&constant.expr), self.layout(&constant.ty)?.0);
            let magnitude = value.trim_start_matches('-');
            return Some(vec![match (value.contains(['.', 'e']), value.starts_with('-')) {
                (true, _) => format!("{name} == {value}{}", if size == 4 { "f" } else { "" }),
                (false, true) => {
                    format!("({name} < 0 && -(unsigned long long){name} == {magnitude}ULL)")
                }
                (false, false) => format!("({name} >= 0 && {name} == {value}ULL)"),
            }]);
        }
        let (size, align, offsets) = self.named(name)?;
        // Rust rounds the size of an aligned typedef up to its alignment.
        let mut facts =
            vec![format!("(sizeof({name}) + {align} - 1) / {align} * {align} == {size}")];
        // A device's number is aligned to its size, even where the host's is not.
        let exemption = if matches!(self.1[name], Item::Type(_)) { "IS_DEVICE" } else { "0" };
        facts.push(format!("(_Alignof({name}) == {align} || {exemption})"));
        let members = offsets.iter().filter(|(field, _)| field.starts_with('f'));
        facts.extend(
            members.map(|(field, at)| format!("__builtin_offsetof({name}, {field}) == {at}")),
        );
        Some(facts)
    }

    /// Gives `None` for an opaque type.
    fn layout(&self, ty: &Type) -> Option<Layout> {
        match ty {
            Type::Array(array) => {
                let (size, align, _) = self.layout(&array.elem)?;
                Some((size * text(&array.len).parse::<usize>().unwrap(), align, Vec::new()))
            }
            Type::Path(path) => {
                let last = path.path.segments.last().unwrap();
                match text(last)
                    .strip_prefix("Unaligned<")
                    .and_then(|inner| inner.strip_suffix('>'))
                {
                    Some(inner) => {
                        Some((self.layout(&syn::parse_str(inner).unwrap())?.0, 1, Vec::new()))
                    }
                    None => self.named(&last.ident.to_string()),
                }
            }
            _ => self.named("usize"),
        }
    }

    fn named(&self, name: &str) -> Option<Layout> {
        let word = if self.0.has(r#"target_pointer_width="64""#) { 8 } else { 4 };
        let size = match (self.1.get(name), name) {
            (Some(Item::Type(alias)), _) => return self.layout(&alias.ty),
            (Some(Item::Struct(item)), _) => {
                return self.record(&item.attrs, item.fields.iter(), false);
            }
            (Some(Item::Union(item)), _) => {
                return self.record(&item.attrs, item.fields.named.iter(), true);
            }
            (_, "PhantomData") => return None,
            (_, "Float3") => 16,
            (_, "i8" | "u8" | "c_char" | "c_schar" | "c_uchar") => 1,
            (_, "i16" | "u16" | "c_short" | "c_ushort") => 2,
            (_, "c_long" | "c_ulong") if self.0.has("windows") => 4,
            (_, "c_long" | "c_ulong" | "isize" | "usize") => word,
            (
                _,
                "i32" | "u32" | "f32" | "c_int" | "c_uint" | "cl_int" | "cl_uint" | "cl_float"
                | "Short2",
            ) => 4,
            (_, "i64" | "u64" | "f64" | "c_longlong" | "c_ulonglong" | "cl_long" | "cl_ulong") => 8,
            _ => panic!("the test does not know the type {name}"),
        };
        let is_i686 = self.0.has(r#"target_arch="x86""#) && !self.0.has("windows");
        Some((size, if size == 8 && is_i686 { 4 } else { size }, Vec::new()))
    }

    fn record<'f>(
        &self,
        attributes: &[Attribute],
        fields: impl Iterator<Item = &'f Field>,
        is_union: bool,
    ) -> Option<Layout> {
        let representation: Vec<_> = arguments(attributes, "repr").iter().map(text).collect();
        let asked =
            representation.iter().find_map(|one| one.strip_prefix("align(")?.strip_suffix(')'));
        let (mut end, mut align, mut offsets) =
            (0usize, asked.map_or(1, |bytes| bytes.parse().unwrap()), Vec::new());
        for field in fields {
            let (size, own, _) = self.layout(&field.ty)?;
            let own = if representation.contains(&"packed".to_owned()) { 1 } else { own };
            let offset = if is_union { 0 } else { end.next_multiple_of(own) };
            offsets.push((text(&field.ident), offset));
            (end, align) = (end.max(offset + size), align.max(own));
        }
        Some((end.next_multiple_of(align), align, offsets))
    }
}
