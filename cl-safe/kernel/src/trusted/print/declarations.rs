//! Prints types, constants and tables.

use std::fmt::Write;
use std::sync::Arc;

use super::Printer;
use super::names::{Names, plain};
use crate::trusted::ir::{Form, Kind, Scalar, Struct, Type, sampler_modes};

impl Printer<'_> {
    pub(super) fn name_storages(&mut self) {
        let is_function = self.program.form == Form::Function;
        for (index, storage) in self.program.storages.iter().enumerate() {
            let name = match &storage.kind {
                Kind::Foreign(name, _) => {
                    format!("((global const {}){name})", self.declarator(&storage.ty, "*".into()))
                }
                _ if is_function || storage.name.is_empty() || !self.liveness.is_used(index) => {
                    format!("{}t{index}", self.prefix)
                }
                // At file scope, a name would clash with any built-in function that has it.
                Kind::Table(_) if !storage.name.ends_with("table") => {
                    self.names.like(&format!("{}_table", storage.name))
                }
                _ => self.names.like(storage.name),
            };
            if let (Kind::Table(bits), true) = (&storage.kind, self.liveness.is_used(index)) {
                let table = self.declarator(&storage.ty, name.clone());
                let values = initializer(&storage.ty, &mut bits.iter().copied());
                _ = writeln!(self.declarations, "constant {table} = {values};\n");
            }
            if let Kind::Sampler(Some(flags)) = storage.kind
                && let Some((is_normalized, addressing, is_linear)) = sampler_modes(flags)
            {
                let modes = [
                    ["NORMALIZED_COORDS_FALSE", "NORMALIZED_COORDS_TRUE"]
                        [usize::from(is_normalized)],
                    [
                        "ADDRESS_CLAMP_TO_EDGE",
                        "ADDRESS_CLAMP",
                        "ADDRESS_REPEAT",
                        "ADDRESS_MIRRORED_REPEAT",
                    ][addressing],
                    ["FILTER_NEAREST", "FILTER_LINEAR"][usize::from(is_linear)],
                ];
                _ = writeln!(
                    self.declarations,
                    "constant sampler_t {name} = CLK_{};\n",
                    modes.join(" | CLK_")
                );
            }
            self.storage_names.push(name);
        }
    }

    /// Enables what `scalar` needs, and returns its name.
    pub(super) fn scalar_name(&mut self, scalar: Scalar) -> &'static str {
        if scalar == Scalar::F64 {
            self.enable("cl_khr_fp64");
        }
        scalar.name()
    }

    /// The helpers are sorted, which puts these lines before the functions.
    pub(super) fn enable(&mut self, extension: &str) {
        self.helpers.insert(format!("#pragma OPENCL EXTENSION {extension} : enable"));
    }

    /// Declares `inner`, which is a name or a pointer, with the type `ty`.
    pub(super) fn declarator(&mut self, ty: &Type, inner: String) -> String {
        match ty {
            Type::Scalar(scalar) => format!("{} {inner}", self.scalar_name(*scalar)),
            Type::Vector(scalar, lanes) => format!("{}{lanes} {inner}", self.scalar_name(*scalar)),
            Type::Array(element, len) if inner.starts_with('*') => {
                self.declarator(element, format!("({inner})[{len}]"))
            }
            Type::Array(element, len) => self.declarator(element, format!("{inner}[{len}]")),
            Type::Struct(record) => format!("{} {inner}", self.struct_names(record).0),
        }
    }

    /// Returns the names of a struct and of its members, and declares it if it is new.
    pub(super) fn struct_names(&mut self, record: &Arc<Struct>) -> (&str, &[String]) {
        let index = self.structs.iter().position(|known| known.0 == *record).unwrap_or_else(|| {
            let (mut names, mut members, mut body) = (Names::default(), Vec::new(), String::new());
            for (name, ty) in &record.members {
                // A macro of the kernel around a function could have the name of a user's field.
                let name = names.like(if self.program.form == Form::Function { "" } else { name });
                // An empty member has no scalars, so no path goes through it.
                if ty.size() > 0 {
                    _ = writeln!(body, "    {};", self.declarator(ty, name.clone()));
                }
                members.push(name);
            }
            let name = format!("{}{}_{}_t", self.prefix, plain(record.name), self.structs.len());
            _ = writeln!(self.declarations, "typedef struct {{\n{body}}} {name};\n");
            self.structs.push((record.clone(), name, members));
            self.structs.len() - 1
        });
        (&self.structs[index].1, &self.structs[index].2)
    }
}

fn initializer(ty: &Type, bits: &mut impl Iterator<Item = u64>) -> String {
    let parts = Vec::from_iter(
        (0..ty.parts()).filter_map(|index| Some(initializer(&ty.part(index)?, bits))),
    );
    match *ty {
        Type::Scalar(scalar) => literal(scalar, bits.next().unwrap_or(0)),
        Type::Vector(scalar, lanes) => format!("({}{lanes})({})", scalar.name(), parts.join(", ")),
        _ => format!("{{{}}}", parts.join(", ")),
    }
}

/// Writes a float that is not finite, with all its bits, in a form that a table can have.
fn special(scalar: Scalar, bits: u64) -> String {
    let (suffix, quiet) = if scalar == Scalar::F32 { ("f", 1 << 22) } else { ("", 1 << 51) };
    let (sign, payload) = (if bits >> (scalar.bits() - 1) == 1 { "-" } else { "" }, bits % quiet);
    match (bits & quiet != 0, payload) {
        (false, 0) => format!("{sign}__builtin_inf{suffix}()"),
        (false, _) => format!("{sign}__builtin_nans{suffix}(\"{payload:#x}\")"),
        (true, _) => format!("{sign}__builtin_nan{suffix}(\"{payload:#x}\")"),
    }
}

pub(super) fn literal(scalar: Scalar, bits: u64) -> String {
    match (scalar, scalar.extend(bits)) {
        (Scalar::F32 | Scalar::F64, _) if !scalar.float(bits).is_finite() => special(scalar, bits),
        (Scalar::F32, _) => format!("{:?}f", f32::from_bits(bits as u32)),
        (Scalar::F64, _) => format!("{:?}", f64::from_bits(bits)),
        (Scalar::Bool, number) => (number != 0).to_string(),
        (Scalar::I32, -0x8000_0000) => "INT_MIN".to_owned(),
        (Scalar::I64, -0x8000_0000_0000_0000) => "LONG_MIN".to_owned(),
        (Scalar::I32, number) => number.to_string(),
        (Scalar::U32, number) => format!("{number}u"),
        (Scalar::I64, number) => format!("{number}l"),
        (Scalar::U64, number) => format!("{number}ul"),
        (_, number) => format!("({}){number}", scalar.name()),
    }
}
