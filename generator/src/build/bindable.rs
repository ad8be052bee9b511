//! Spreads two properties of types to the vendor's items that use them: that Rust cannot express
//! one, and that one is provisional. A vendor's header never changes Khronos' items.

use std::collections::{HashMap, HashSet};

use super::{Builder, Guess, Omission};
use crate::model::{Item, Primitive, Shape, Signature, Ty};
use crate::parse::vendor::{NO_FORM_REASON, UNKNOWN_TYPE_REASON};

const LEFT_OUT: &str = "left out";
const OPAQUE: &str = "opaque, so it can only be passed by its address";

impl Builder<'_> {
    /// A struct that Rust cannot lay out becomes opaque. Whatever else cannot be bound is left out.
    pub(super) fn leave_out_unbindable(&mut self) {
        if !self.vendor {
            return;
        }
        for (name, why) in &self.declarations.unsupported {
            if !self.is_omitted(name) {
                self.reduce(
                    name,
                    self.declarations.layouts.contains_key(name),
                    format!("it has {why}"),
                );
                self.guesses.extend(
                    (why == UNKNOWN_TYPE_REASON).then(|| Guess::Foreign { name: name.clone() }),
                );
            }
        }
        for (name, why) in
            self.declarations.unbindable.iter().filter(|(_, why)| why.contains("function"))
        {
            let (name, why) = (name.clone(), format!("it is {why}"));
            let is_ruled_out = self.config.rules.omit.find(&name).is_some();
            self.guesses.extend((!is_ruled_out).then_some(Guess::Reduced {
                name,
                to: LEFT_OUT,
                why,
            }));
        }
        let users = self.users();
        let names = self.api.types.keys().chain(self.api.functions.keys());
        let mut pending: Vec<_> = names.filter(|name| self.api.is_vendors(name)).cloned().collect();
        let mut passed_on = HashSet::new();
        while let Some(name) = pending.pop() {
            let shape =
                self.api.types.get(&name).filter(|item| !item.retired).map(|item| &item.definition);
            let is_alias = matches!(shape, Some(Shape::Alias(_)));
            let why = match (shape, self.api.functions.get(&name)) {
                (Some(Shape::Alias(target)), _) => self.why_unbindable(target, false),
                (Some(Shape::Aligned(target, _)), _) => self.why_unbindable(target, true),
                (Some(shape), _) => shape
                    .fields()
                    .into_iter()
                    .flatten()
                    .find_map(|field| self.why_unbindable(&field.ty, true)),
                (None, Some(item)) => {
                    self.why_signature_is_unbindable(&item.definition.signature).or_else(|| {
                        let result = item.definition.signature.result.as_ref();
                        result.filter(|ty| self.holds_vector(ty)).map(|_| {
                            "it returns a vector, which Rust passes otherwise than C".to_owned()
                        })
                    })
                }
                (None, None) => None,
            };
            // An alias of a struct that has become opaque is still good, but its users may not be.
            let has_changed = why.is_some()
                || is_alias && self.is_opaque(&Ty::named(&name)) && passed_on.insert(name.clone());
            if let Some(why) = why {
                self.reduce(&name, shape.is_some() && !is_alias, why);
            }
            pending.extend(users.get(&name).into_iter().flatten().filter(|_| has_changed).cloned());
        }
        for (name, constant) in &self.declarations.constants {
            let why = self
                .why_unbindable(&Ty::named(&constant.ty), true)
                .filter(|_| !self.is_omitted(name));
            why.into_iter().for_each(|why| self.reduce(name, false, why));
        }
    }

    fn reduce(&mut self, name: &str, is_record: bool, why: String) {
        if is_record {
            self.api.types.insert(
                name.to_owned(),
                Item { unsettled: true, ..self.item(name, name, Shape::Opaque) },
            );
            self.api.layouts.remove(name);
        } else {
            self.api.types.remove(name);
            self.api.functions.remove(name);
            self.omissions.insert(name.to_owned(), Omission::Unbindable(NO_FORM_REASON));
            self.guesses.retain(
                |guess| !matches!(guess, Guess::Table { function, .. } if function == name),
            );
        }
        if !self.outline.occurrences(name).is_empty() {
            let to = if is_record { OPAQUE } else { LEFT_OUT };
            self.guesses.push(Guess::Reduced { name: name.to_owned(), to, why });
        }
    }

    /// Why `ty` cannot be bound. What is `held` has to have a known layout.
    fn why_unbindable(&self, ty: &Ty, held: bool) -> Option<String> {
        match ty {
            Ty::Pointer { to, .. } => self.why_unbindable(to, false),
            Ty::Array(element, _) => self.why_unbindable(element, true),
            Ty::Callback(signature) => self.why_signature_is_unbindable(signature),
            Ty::Named(name) if held && self.is_opaque(ty) => {
                Some(format!("it needs the layout of {name}"))
            }
            Ty::Named(name) => {
                let exists = Primitive::named(name).is_some()
                    || self.api.types.contains_key(name)
                    || self.api.function_of(name).is_some();
                // A rule that skips a type in use is a mistake in the config, and is reported as one.
                let is_skipped = self.config.rules.omit.find(name).is_some();
                (!exists && !is_skipped).then(|| format!("it uses {name}, which cannot be bound"))
            }
        }
    }

    fn why_signature_is_unbindable(&self, signature: &Signature) -> Option<String> {
        let mut types =
            signature.parameters.iter().map(|parameter| &parameter.ty).chain(&signature.result);
        types.find_map(|ty| self.why_unbindable(ty, true))
    }

    fn holds_vector(&self, ty: &Ty) -> bool {
        match self.api.aliases(ty).last() {
            Some(Ty::Array(element, _)) => self.holds_vector(element),
            Some(Ty::Named(name)) => self.api.types.get(name).is_some_and(|item| {
                let mut fields = item.definition.fields().into_iter().flatten();
                matches!(item.definition, Shape::Vector(..))
                    || matches!(&item.definition, Shape::Aligned(target, _) if self.holds_vector(target))
                    || fields.any(|field| self.holds_vector(&field.ty))
            }),
            _ => false,
        }
    }

    fn is_opaque(&self, ty: &Ty) -> bool {
        let base = self.api.aliases(ty).last().and_then(|base| self.api.types.get(base.name()?));
        base.is_some_and(|item| item.definition == Shape::Opaque)
    }

    /// Puts each of the vendor's items behind `beta` if it uses a type that Khronos has there.
    pub(super) fn mark_users_of_provisional_types(&mut self) {
        let users = self.users();
        let types = self
            .api
            .types
            .iter()
            .filter(|(_, item)| item.beta && !item.vendor)
            .map(|(name, _)| name);
        let functions = self
            .api
            .functions
            .iter()
            .filter(|(_, item)| item.beta && !item.vendor)
            .map(|(name, _)| name);
        let mut pending: Vec<_> = types.chain(functions).cloned().collect();
        let mut gated = HashSet::new();
        while let Some(name) = pending.pop() {
            for user in users.get(&name).into_iter().flatten().filter(|user| gated.insert(*user)) {
                self.api.types.entry(user.clone()).and_modify(|item| item.beta = true);
                self.api.constants.entry(user.clone()).and_modify(|item| item.beta = true);
                self.api.functions.entry(user.clone()).and_modify(|item| item.beta = true);
                pending.push(user.clone());
            }
        }
    }

    /// The vendor's items that use each type. A function stands for the type of a pointer to it.
    fn users(&self) -> HashMap<String, Vec<String>> {
        let mut users = HashMap::<String, Vec<String>>::new();
        let mut add = |user: &String, used: &str| {
            let used = self.api.function_of(used).unwrap_or(used);
            users.entry(used.to_owned()).or_default().push(user.clone());
        };
        let mut own = self.api.vendors_part();
        for (name, item) in &mut own.types {
            item.definition.names_mut().into_iter().for_each(|used| add(name, used));
        }
        for (name, item) in &mut own.functions {
            item.definition.signature.names_mut().into_iter().for_each(|used| add(name, used));
        }
        own.constants.iter().for_each(|(name, item)| add(name, &item.definition.ty));
        let keys = own.families.values().flat_map(|family| &family.keys);
        for (name, key) in keys.filter(|(name, _)| own.constants.contains_key(*name)) {
            key.element_type().into_iter().for_each(|used| add(name, used));
        }
        users
    }
}
