//! Every Rust path that a model becomes, with what a program can rely on it to be.

use std::collections::BTreeMap;

use crate::model::{
    Api, Destination, Form, Forms, Function, GroupKind, Item, Key, Shape, Ty, naming,
};

#[derive(Clone, Debug)]
pub(crate) struct Entry {
    /// The C name that a rule for it would give.
    pub(crate) owner: String,
    /// Equal in two models if every program sees the same.
    pub(crate) contract: String,
    /// The same, as a person would write it.
    pub(crate) shown: String,
    pub(crate) beta: bool,
    pub(crate) retired: bool,
}

pub(crate) type Surface = BTreeMap<String, Entry>;

pub(crate) fn surface(api: &Api, destination: &Destination) -> Surface {
    let mut builder = Builder { api, destination, forms: Forms::new(api), surface: Surface::new() };
    builder.constants();
    builder.types();
    builder.functions();
    builder.values();
    builder.keys();
    builder.surface
}

struct Builder<'a> {
    api: &'a Api,
    destination: &'a Destination,
    forms: Forms<'a>,
    surface: Surface,
}

fn entry<T>(name: &str, item: &Item<T>, contract: String, shown: String) -> Entry {
    Entry {
        owner: item.c_name(name).to_owned(),
        contract,
        shown,
        beta: item.beta,
        retired: item.retired,
    }
}

fn plain<T>(name: &str, item: &Item<T>, what: String) -> Entry {
    entry(name, item, what.clone(), what)
}

fn describe_wrapper(function: &Function) -> String {
    let roles = function.roles_in_words().map(|(parameter, role)| format!("{parameter} is {role}"));
    let result =
        function.returns.map(|returns| format!("the result is a {returns:?}").to_lowercase());
    match Vec::from_iter(roles.chain(result)).join(", ") {
        roles if roles.is_empty() => "a wrapper that takes plain values".to_owned(),
        roles => format!("a wrapper in which {roles}"),
    }
}

impl Builder<'_> {
    /// The path of a module that has the item `name`: `in_checkout`, or `in_crate` under a vendor's crate.
    fn module(&self, name: &str, in_checkout: &str, in_crate: &str) -> String {
        match self.destination.crate_name().filter(|_| self.api.is_vendors(name)) {
            Some(crate_name) => format!("{crate_name}{in_crate}"),
            None => in_checkout.to_owned(),
        }
    }

    fn constants(&mut self) {
        for (name, item) in &self.api.constants {
            let (ty, value) = (Ty::named(&item.definition.ty), item.definition.value.to_string());
            // That constant's meaning is "the revision of these headers".
            let kept = if name.ends_with("_EXTENSION_VERSION") { "" } else { &value };
            let contract = self.api.canonical(&ty).in_c(kept);
            let path = format!("{}::{name}", self.module(name, "cl_raw", ""));
            self.surface.insert(path, entry(name, item, contract, ty.in_c(&value)));
        }
    }

    fn types(&mut self) {
        for (name, item) in &self.api.types {
            let (shape, path) =
                (&item.definition, format!("{}::{name}", self.module(name, "cl_raw", "")));
            let whole = match shape {
                Shape::Implied(_) => continue,
                _ if item.extensible => plain(name, item, "a struct that may grow".to_owned()),
                _ => {
                    entry(name, item, self.api.canonical_shape(shape).in_c(name), shape.in_c(name))
                }
            };
            if let Shape::Struct(fields) = shape {
                for (position, field) in fields.iter().enumerate() {
                    let overlays =
                        field.overlays.iter().map(|overlay| (&overlay.name, &overlay.ty));
                    // The other fields are in the contract of the whole.
                    for (member, ty) in
                        overlays.chain(item.extensible.then_some((&field.name, &field.ty)))
                    {
                        let at = format!("at position {position}");
                        let member_entry =
                            entry(name, item, self.api.canonical(ty).in_c(&at), ty.in_c(&at));
                        self.surface.insert(format!("{path}.{member}"), member_entry);
                    }
                }
            }
            self.surface.insert(path, whole);
        }
    }

    fn functions(&mut self) {
        for (name, item) in &self.api.functions {
            let signature = &item.definition.signature;
            let function = entry(
                name,
                item,
                self.api.canonical_signature(signature).in_c(name),
                signature.in_c(name),
            );
            for extension in item.tables() {
                let table = extension.map_or("Core".to_owned(), naming::type_name);
                let raw = self.module(name, extension.map_or("cl_raw", |_| "cl_raw::ext"), "::raw");
                self.surface.insert(format!("{raw}::{table}::{name}"), function.clone());
                if extension.is_some() {
                    // The roles decide which parameters a checked wrapper has.
                    let mut contract = format!("{:?}", item.definition.roles);
                    if item.definition.returns_status()
                        != signature.result.as_ref().is_some_and(Ty::is_status)
                    {
                        contract += " with another kind of result";
                    }
                    let wrapper = entry(name, item, contract, describe_wrapper(&item.definition));
                    let checked = self.module(name, "cl_safe::ext", "");
                    self.surface.insert(format!("{checked}::{table}::{name}"), wrapper);
                }
            }
        }
    }

    fn values(&mut self) {
        for (name, kind, members) in self.forms.newtypes() {
            let path = format!(
                "{}::{}",
                self.module(name, "cl_raw::values", "::values"),
                naming::type_name(name)
            );
            // One crate cannot add constants to the types of another.
            let is_closed = self.destination.crate_name().is_some() && !self.api.is_vendors(name);
            for (constant, member) in members.into_iter().filter(|_| !is_closed) {
                let value = plain(
                    constant,
                    &self.api.constants[constant],
                    format!("the value of {constant}"),
                );
                self.surface.insert(format!("{path}::{member}"), value);
            }
            let kind = if kind == GroupKind::Flags { "a bit-field of" } else { "an enum of" };
            let base = self.api.canonical(&Ty::named(name)).in_c("");
            self.surface.insert(path, plain(name, &self.api.types[name], format!("{kind} {base}")));
        }
        for name in self.forms.returned_records() {
            let path = format!(
                "{}::{}",
                self.module(&name, "cl_raw::values", "::values"),
                naming::type_name(&name)
            );
            for (field, form) in self.forms.fields(&name).into_iter().flatten() {
                let member = plain(&name, &self.api.types[&name], self.describe(&form));
                self.surface.insert(format!("{path}.{}", field.name), member);
            }
        }
    }

    fn keys(&mut self) {
        for (function, family) in &self.api.families {
            let table =
                plain(function, &self.api.functions[function], "a table of keys".to_owned());
            let path = match self.destination.crate_name().filter(|_| self.api.is_vendors(function))
            {
                Some(crate_name) => format!("{crate_name}::info::{}::KEYS", family.module),
                None => format!("cl_raw::info::families::{}", family.module.to_uppercase()),
            };
            self.surface.insert(path, table);
            let object = self.api.object_of(function);
            let Some(object) = object.as_ref().and_then(|object| object.split('<').next()) else {
                continue;
            };
            for (name, key) in &family.keys {
                let Key::Typed(key) = key else { continue };
                let Some(form) = self.forms.of_key(key) else { continue };
                let nullable = if key.nullable { " or none" } else { "" };
                let accessor = plain(
                    name,
                    &self.api.constants[name],
                    format!("gives {}{nullable}", self.describe(&form)),
                );
                let key_type = naming::type_name(&key.short_name);
                let owner = if self.api.is_vendors(function) { function } else { name };
                let info = self.module(owner, "cl_safe::info", "::info");
                self.surface
                    .insert(format!("{info}::{}::{key_type}", family.module), accessor.clone());
                let keys_trait = format!("::{}", naming::keys_trait(&family.module));
                let object = self.module(owner, &format!("cl_safe::{object}"), &keys_trait);
                self.surface.insert(format!("{object}::{}", key.accessor), accessor);
            }
        }
    }

    /// Equal for two forms that are read into the same Rust type.
    fn describe(&self, form: &Form) -> String {
        match form {
            Form::Bool => "bool".to_owned(),
            Form::Number(number) => self.api.canonical(&Ty::named(number.c)).in_c(""),
            Form::Version => "Version".to_owned(),
            Form::Group(name, GroupKind::Properties) => {
                self.api.canonical(&Ty::named(name)).in_c("")
            }
            Form::Group(name, _) | Form::Record(name) => naming::type_name(name),
            Form::Handle(name) => self.api.handles[name].clone(),
            Form::Address => "a pointer".to_owned(),
            Form::Uuid => "Uuid".to_owned(),
            Form::Chars(_) | Form::Text | Form::Document => "String".to_owned(),
            Form::Array(element, len) => format!("{}[{len}]", self.describe(element)),
            Form::List(element) => format!("{}[]", self.describe(element)),
            Form::TextPointers => "String[]".to_owned(),
            Form::Buffers => "uint8_t[][]".to_owned(),
        }
    }
}
