//! Types, and the check that every use of one can be met.

use std::collections::BTreeSet;

use anyhow::{Result, bail};

use super::{Builder, Omission};
use crate::model::{Api, Item, Primitive, Shape, Ty};
use crate::parse::vendor::{KHRONOS_NAME_REASON, is_khronos_name};

impl Builder<'_> {
    pub(super) fn add_types(&mut self, published: Option<&Api>) -> Result<()> {
        let found = self.declarations;
        let mut unsupported = found.unsupported.iter().filter(|(name, _)| !self.is_omitted(name));
        if let Some((name, why)) = unsupported.next().filter(|_| !self.vendor) {
            bail!(
                "{}: {name} has {why}, which cannot be bound; skip it with a rule",
                self.location_of(name)
            );
        }
        for (name, shape) in &found.types {
            let is_khronos =
                self.api.types.get(name).is_some_and(|item| !item.vendor && !item.retired);
            // Each function brings its own `_t` and `_fn`.
            if is_khronos || self.is_omitted(name) || !self.vendor && self.is_type_of_function(name)
            {
                continue;
            }
            let item = match self.config.foreign.get(name) {
                Some(_) => self.config_type(shape.clone()),
                None => self.item(name, name, shape.clone()),
            };
            self.api.types.insert(name.clone(), item);
        }
        // Whether a vendor's type is that of its function shows only once its other types are known.
        let doubled =
            Vec::from_iter(found.types.keys().filter(|name| self.is_type_of_function(name)));
        doubled.into_iter().for_each(|name| _ = self.api.types.remove(name));
        for (name, item) in published.iter().flat_map(|published| &published.types) {
            let is_implied = matches!(item.definition, Shape::Implied(_));
            if !is_implied && item.c_name.is_none() && !self.is_omitted(name) {
                self.api
                    .types
                    .entry(name.clone())
                    .or_insert_with(|| Item { retired: true, ..item.clone() });
            }
        }
        for (name, target) in &self.config.implied {
            let target = Ty::named(&target.value);
            if self.api.is_integer(&target) {
                let implied = self.config_type(Shape::Implied(target));
                self.api.types.entry(name.clone()).or_insert(implied);
            }
        }
        for (name, on_64) in &found.layouts {
            let both =
                found.layouts_on_32_bits.get(name).map(|on_32| [on_64.clone(), on_32.clone()]);
            self.api.layouts.extend(both.map(|both| (name.clone(), both)));
        }
        for (handle, object) in &self.config.handles {
            self.api.handles.insert(handle.clone(), object.value.clone());
        }
        Ok(())
    }

    fn is_type_of_function(&self, name: &str) -> bool {
        self.api.function_of(name).is_some() && self.signature_behind(name).is_some()
    }

    /// A type that only the config declares.
    fn config_type(&self, shape: Shape) -> Item<Shape> {
        Item { vendor: self.vendor, ..Item::new(shape, Vec::new(), false) }
    }

    /// Whether a type is kept only if another item uses it.
    fn is_kept_only_if_used(&self, name: &str, item: &Item<Shape>) -> bool {
        let is_written =
            !self.outline.occurrences(name).is_empty() || self.declarations.declared.contains(name);
        let is_declared = is_written && !is_khronos_name(name);
        let is_implied = matches!(item.definition, Shape::Implied(_));
        self.config.foreign.contains_key(name)
            || item.vendor && !item.retired && !is_implied && !is_declared
    }

    /// Drops the stand-ins that nothing uses, and takes `beta` off the types that stable items use.
    pub(super) fn prune_types(&mut self) -> Result<()> {
        let mut uses = Vec::new();
        for (name, item) in &self.api.functions {
            let mut signature = item.definition.signature.clone();
            if !item.vendor && !signature.result.iter().all(|result| self.api.is_scalar(result)) {
                bail!(
                    "{}: {name} returns neither a number nor a pointer, which cannot be bound; skip it with a rule",
                    self.location_of(name)
                );
            }
            uses.extend(
                signature
                    .names_mut()
                    .into_iter()
                    .map(|used| (name.clone(), item.beta, used.clone())),
            );
        }
        for (name, item) in &self.api.constants {
            uses.push((name.clone(), item.beta, item.definition.ty.clone()));
        }
        for (name, item) in
            self.api.types.iter().filter(|(name, item)| !self.is_kept_only_if_used(name, item))
        {
            uses.push((name.clone(), item.beta, name.clone()));
        }
        for (name, key) in self.api.families.values().flat_map(|family| &family.keys) {
            let used = key.element_type().filter(|used| self.api.types.contains_key(*used));
            uses.extend(
                used.map(|used| (name.clone(), self.api.constants[name].beta, used.to_owned())),
            );
        }

        let mut reached = BTreeSet::new();
        while let Some((user, beta, used)) = uses.pop() {
            if Primitive::named(&used).is_some() || !reached.insert((used.clone(), beta)) {
                continue;
            }
            if let Some(function) = self.api.function_of(&used).map(str::to_owned) {
                self.api.functions.entry(function).and_modify(|item| item.beta &= beta);
                continue;
            }
            let Some(item) = self.api.types.get_mut(&used) else {
                bail!("{}: {user} uses {used}, which a rule skips", self.location_of(&user));
            };
            item.beta &= beta;
            if item.retired {
                continue;
            }
            let inner = item.definition.names_mut().into_iter();
            uses.extend(inner.map(|inner| (used.clone(), beta, inner.clone())));
        }
        let is_reached = |name: &String| {
            [true, false].iter().any(|&beta| reached.contains(&(name.clone(), beta)))
        };
        let unused =
            self.api.types.keys().filter(|name| !is_reached(name) && is_khronos_name(name));
        let unused = unused.filter(|name| self.declarations.declared.contains(*name));
        self.omissions
            .extend(unused.map(|name| (name.clone(), Omission::Unbindable(KHRONOS_NAME_REASON))));
        self.api.types.retain(|name, _| is_reached(name));

        // bindgen does not tell a function type from a pointer to it, and only pointers are used.
        let pointers = self.api.types.keys().filter_map(|name| name.strip_suffix("_fn"));
        let functions = pointers.chain(self.api.functions.keys().map(String::as_str));
        let functions = functions.filter(|name| {
            let alias = format!("{name}_t");
            !self.api.is_own_type(&alias)
                && !self.api.types.get(&alias).is_some_and(|item| item.vendor)
        });
        let functions: BTreeSet<_> = functions.map(str::to_owned).collect();
        let in_types = self.api.types.values_mut().flat_map(|item| item.definition.names_mut());
        let signatures = self.api.functions.values_mut().map(|item| &mut item.definition.signature);
        for used in in_types.chain(signatures.flat_map(|signature| signature.names_mut())) {
            if let Some(function) = used.strip_suffix("_t").filter(|name| functions.contains(*name))
            {
                *used = format!("{function}_fn");
            }
        }
        Ok(())
    }
}
