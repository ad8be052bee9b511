//! The trait that variants share, and the module of each.

use anyhow::Result;
use heck::ToUpperCamelCase;

use super::launches::generics;
use super::{Emitter, lines, quoted};
use crate::build::kernels::names::field_names;
use crate::model::kernels::{Items, Macros, Record, Type, Variant};

impl<'a> Emitter<'a> {
    pub(super) fn variants(&mut self) -> Result<()> {
        let differences = &self.bindings.differences;
        self.code.add(
            "/// One set of macros that the source is compiled with.
            pub trait Variant: Sized + ::core::marker::Copy + ::core::fmt::Debug + ::core::marker::Send + ::core::marker::Sync + 'static {",
        );
        for (name, types) in &differences.types {
            let bounds = match types {
                _ if types.iter().all(|ty| matches!(ty, Type::Scalar(_))) => {
                    "cl::Scalar".to_owned()
                }
                _ if self.plain_form(name, types).is_some() => {
                    format!("cl::Struct + From<{name}<Self>> + Into<{name}<Self>>")
                }
                _ if types.iter().all(|ty| {
                    matches!(ty, Type::Record(_) | Type::Scalar(_) | Type::Vector(..))
                }) =>
                {
                    "cl::Struct".to_owned()
                }
                _ => "cl::bytemuck::Pod + ::core::fmt::Debug".to_owned(),
            };
            lines!(self.code, "/// This variant's `{name}`.\ntype {name}: {bounds};");
        }
        for (name, ty) in &differences.constants {
            lines!(
                self.code,
                "/// This variant's `{name}`.\nconst {name}: {};",
                self.ty(ty).replace("V::", "Self::")
            );
        }
        self.code.add("#[doc(hidden)]\nconst _SOURCES: &'static [cl::Source];\n}\n");
        for (name, types) in &differences.types {
            let Some((record, fields)) = self.plain_form(name, types) else { continue };
            lines!(
                self.code,
                "/// The fields of [`Variant::{name}`] for generic code, which converts with `into`.
                #[derive(Clone, Copy, Debug)]
                pub struct {name}<V: Variant> {{"
            );
            for ((field, name), ty) in record.fields.iter().zip(field_names(record).0).zip(fields) {
                self.field_doc(field);
                lines!(self.code, "pub {name}: {},", self.ty(ty));
            }
            self.code.add("}\n");
        }
        for (index, (variant, items)) in self.bindings.variants.iter().enumerate() {
            self.variant(index, variant, items)?;
        }
        Ok(())
    }

    /// The marker of one variant, and the module with its own items and its `impl Variant`.
    fn variant(&mut self, index: usize, variant: &Variant, items: &Items) -> Result<()> {
        let (differences, marker) =
            (&self.bindings.differences, variant.name.to_upper_camel_case());
        let Macros { defines, undefines, assumed, .. } = &variant.macros;
        let defines =
            defines.iter().chain(assumed).map(|(name, value)| quoted(&format!("{name}={value}")));
        let defines: Vec<_> =
            defines.chain(undefines.iter().map(|name| format!("no {}", quoted(name)))).collect();
        lines!(
            self.code,
            "/// The variant with {}.
            #[derive(Clone, Copy, Debug)]
            pub struct {marker};

            /// What is particular to [`{marker}`].
            pub mod {} {{
            use super::*;
            ",
            defines.join(" and "),
            variant.name
        );
        self.items(items);
        lines!(
            self.code,
            "/// The kernels of this variant.\npub type Kernels = super::Kernels<{marker}>;\n"
        );
        for method in &self.bindings.methods {
            let (name, used) = (&method.arguments, generics(method, "'a", &marker));
            let declared = if used.starts_with("<'a") { "<'a>" } else { "" };
            lines!(
                self.code,
                "/// The arguments of `{}`.\npub type {name}{declared} = super::{name}{used};\n",
                method.launch
            );
        }
        lines!(self.code, "impl Variant for {marker} {{");
        for (name, types) in &differences.types {
            lines!(self.code, "type {name} = {};", self.ty(&types[index]));
        }
        for (name, ty) in &differences.constants {
            lines!(self.code, "const {name}: {} = {name};", self.ty(ty).replace("V::", "Self::"));
        }
        self.sources(variant, "const")?;
        self.code.add("}\n");
        for (name, types) in &differences.types {
            let Some((record, _)) = self.plain_form(name, types) else { continue };
            let fields: String = field_names(record)
                .0
                .iter()
                .map(|field| format!("{field}: value.{field},\n"))
                .collect();
            lines!(
                self.code,
                "impl From<super::{name}<{marker}>> for {name} {{
                    fn from(value: super::{name}<{marker}>) -> Self {{
                        Self {{
                            {fields}..cl::bytemuck::Zeroable::zeroed()
                        }}
                    }}
                }}

                impl From<{name}> for super::{name}<{marker}> {{
                    fn from(value: {name}) -> Self {{
                        Self {{
                            {fields}}}
                    }}
                }}
                "
            );
        }
        self.code.add("}\n");
        Ok(())
    }

    /// If an associated type is a struct with the same fields in every variant, that struct in the
    /// first variant, and the types of those fields.
    fn plain_form(&self, name: &str, types: &[Type]) -> Option<(&'a Record, &'a [Type])> {
        let (Type::Record(id), fields) = (&types[0], self.bindings.differences.fields.get(name)?)
        else {
            return None;
        };
        let is_generic = fields.iter().any(|ty| matches!(ty.innermost(), Type::Associated(_)));
        is_generic.then(|| (&self.bindings.records[*id], &fields[..]))
    }
}
