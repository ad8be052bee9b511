//! Constants, each with the type that it is used as.

use anyhow::{Result, bail};

use super::{Builder, Guess};
use crate::config::kinds::Retype;
use crate::model::{Api, Class, Constant, Literal, STATUS, Ty};

impl Builder<'_> {
    pub(super) fn add_constants(&mut self, published: Option<&Api>) -> Result<()> {
        for (name, declared) in &self.declarations.constants {
            if self.is_omitted(name) {
                continue;
            }
            let mut constant = self.typed(name, declared)?;
            let old = published.and_then(|published| published.constants.get(name));
            let is_open =
                self.config.rules.retype.find(name).is_none() && self.key_type(name).is_none();
            // A type that a comment only mentions does not replace the type that was published.
            if is_open
                && constant.ty == opencl_name(&declared.ty)
                && let Some(ty) = self.mentioned_bit_field(name, declared)
                && old.is_none_or(|old| old.definition.ty == ty)
            {
                constant = self.convert(declared, ty).unwrap_or(constant);
            }
            if is_open
                && matches!(constant.ty.as_str(), "cl_int" | "cl_uint")
                && let Some(function) = self.likely_family(name, &constant)
            {
                self.guesses
                    .push(Guess::Key { constant: name.clone(), function: function.to_owned() });
                // Keys have this type, so the constant can become one and break no program.
                // One that was published with a sign keeps it.
                if old.is_none_or(|old| old.definition.ty != "cl_int") {
                    constant = self.convert(declared, "cl_uint").unwrap_or(constant);
                }
            }
            self.api.constants.insert(name.clone(), self.item(name, name, constant));
        }
        Ok(())
    }

    /// The first of: a rule, the key table, the heading, a cast, and C's own type.
    fn typed(&self, name: &str, declared: &Constant) -> Result<Constant> {
        if let Some((rule, Retype(ty))) = self.config.rules.retype.find(name) {
            match self.convert(declared, ty) {
                Some(constant) => return Ok(constant),
                // An older release has the constant and not yet its type.
                None if self.config.may_ignore(rule) => {}
                None if self.api.primitive(&Ty::named(ty)).is_none() => {
                    bail!("{}: {ty:?} is not a number type that the headers declare", rule.at)
                }
                None => bail!("{}: the value of {name} does not fit {ty}", rule.at),
            }
        }
        let candidates = [
            self.key_type(name),
            // A value of an enum has that type.
            self.declared_type(&declared.ty).filter(|_| self.outline.macro_body(name).is_none()),
            // Khronos hands out extensions' status codes from -1000 down.
            matches!(declared.value, Literal::Integer(-9999..=-1000)).then_some(STATUS),
            self.heading_type(name),
            self.cast_type(name),
            Some(opencl_name(&declared.ty)),
        ];
        let converted = candidates.into_iter().flatten().find_map(|ty| self.convert(declared, ty));
        Ok(converted.unwrap_or_else(|| declared.clone()))
    }

    fn key_type(&self, name: &str) -> Option<&str> {
        let listing = self.config.keys.iter().filter(|(_, keys)| keys.contains_key(name));
        let families =
            listing.filter_map(|(function, _)| self.api.families.get_key_value(function));
        let (_, family) =
            families.min_by_key(|(function, _)| &self.api.functions[*function].needs)?;
        Some(&family.key_type)
    }

    fn heading_type(&self, name: &str) -> Option<&str> {
        let heading = self.outline.occurrences(name).first()?.heading.as_deref()?;
        if let Some(Retype(ty)) = self.config.rules.retype.find_under(heading) {
            return Some(ty);
        }
        let mut words =
            heading.split_whitespace().skip_while(|word| matches!(*word, "additional" | "new"));
        self.declared_type(words.next()?)
    }

    /// For a vendor's flag, the one bit-field that the comment above it names anywhere.
    fn mentioned_bit_field(&self, name: &str, declared: &Constant) -> Option<&str> {
        let occurrence = self.outline.occurrences(name).first().filter(|_| self.vendor)?;
        let types = occurrence
            .heading
            .as_deref()?
            .split_whitespace()
            .filter_map(|word| self.declared_type(word));
        let mut bit_fields = types.filter(|ty| {
            *ty != "cl_bitfield" && self.api.is_alias_of(&Ty::named(ty), "cl_bitfield")
        });
        let first = bit_fields.next().filter(|_| self.is_bit(name, declared))?;
        bit_fields.all(|ty| ty == first).then_some(first)
    }

    fn cast_type(&self, name: &str) -> Option<&str> {
        let body = self.outline.macro_body(name)?;
        body.split(['(', ')']).find_map(|word| self.declared_type(word.trim()))
    }

    fn declared_type(&self, name: &str) -> Option<&str> {
        self.api.types.get_key_value(name).map(|(name, _)| name.as_str())
    }

    /// The same constant as a `ty`, if that is a type of its kind and the value fits.
    fn convert(&self, declared: &Constant, ty: &str) -> Option<Constant> {
        let target = self.api.primitive(&Ty::named(ty))?;
        // A negative number has no single value as an `unsigned long`, which Win64 keeps at 32 bits.
        if target.c == "unsigned long" && matches!(declared.value, Literal::Integer(..0)) {
            return None;
        }
        let per_width = |on_64, on_32| match (target.convert(on_64, 8)?, target.convert(on_32, 4)?)
        {
            (on_64, on_32) if on_64 == on_32 => Some(Literal::Integer(on_64)),
            (on_64, on_32) => Some(Literal::PerWidth(on_64, on_32)),
        };
        let value = match declared.value {
            Literal::Integer(value) => per_width(value, value)?,
            Literal::PerWidth(on_64, on_32) => per_width(on_64, on_32)?,
            Literal::Float(value) if target.class == Class::Float => Literal::Float(value),
            Literal::Float(_) | Literal::Text(_) | Literal::Bytes(_) => return None,
        };
        Some(Constant { ty: ty.to_owned(), value })
    }
}

fn opencl_name(c: &str) -> &str {
    match c {
        "int" => "cl_int",
        "unsigned int" => "cl_uint",
        "int64_t" => "cl_long",
        "uint64_t" => "cl_ulong",
        "float" => "cl_float",
        "double" => "cl_double",
        other => other,
    }
}
