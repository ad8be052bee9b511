//! Constants, each with the type that it is used as.

use anyhow::{Result, bail};

use super::Builder;
use crate::model::{Class, Constant, Literal, STATUS, Ty};

impl Builder<'_> {
    pub(super) fn add_constants(&mut self) -> Result<()> {
        for (name, declared) in &self.declarations.constants {
            if !self.is_omitted(name) {
                let constant = self.item(name, name, self.typed(name, declared)?)?;
                self.api.constants.insert(name.clone(), constant);
            }
        }
        Ok(())
    }

    /// The first of: a rule, the key table, the heading, a cast, and C's own type.
    fn typed(&self, name: &str, declared: &Constant) -> Result<Constant> {
        if let Some((rule, ty)) = self.config.rule(name, |rule| rule.retype.as_deref()) {
            match self.convert(declared, ty) {
                Some(constant) => return Ok(constant),
                // An older release has the constant and not yet its type.
                None if rule.says.historical => {}
                None if self.api.primitive(&Ty::named(ty)).is_none() => {
                    bail!("{}: {ty:?} is not a number type that the headers declare", rule.at)
                }
                None => bail!("{}: the value of {name} does not fit {ty}", rule.at),
            }
        }
        let candidates = [
            self.key_type(name),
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
        let heading = self.outline.sites(name).first()?.heading.as_deref()?;
        if let Some(rule) = self.config.rules.iter().rfind(|rule| rule.applies_under(heading)) {
            return rule.says.retype.as_deref();
        }
        let mut words =
            heading.split_whitespace().skip_while(|word| matches!(*word, "additional" | "new"));
        self.declared_type(words.next()?)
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
        let per_width = |on_64, on_32| match (target.convert(on_64, 8)?, target.convert(on_32, 4)?)
        {
            (on_64, on_32) if on_64 == on_32 => Some(Literal::Integer(on_64)),
            (on_64, on_32) => Some(Literal::PerWidth(on_64, on_32)),
        };
        let value = match declared.value {
            Literal::Integer(value) => per_width(value, value)?,
            Literal::PerWidth(on_64, on_32) => per_width(on_64, on_32)?,
            Literal::Float(value) if target.class == Class::Float => Literal::Float(value),
            Literal::Float(_) | Literal::Text(_) => return None,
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
