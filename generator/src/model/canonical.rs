//! Types with their spelling taken out, so that two releases' can be compared.

use super::{Api, Class, Parameter, Primitive, Shape, Signature, Ty};

impl Api {
    /// `ty` without aliases or parameter names, and with one name for each kind of number.
    pub(crate) fn canonical(&self, ty: &Ty) -> Ty {
        match self.aliases(ty).last().unwrap_or(ty) {
            Ty::Named(name) => match (Primitive::named(name), self.function_behind(name)) {
                // C's `char` is signed on some targets and unsigned on others.
                (Some(Primitive { class, size: Some(size), .. }), _)
                    if name != "char" && name != "bool" =>
                {
                    let stem = match class {
                        Class::Signed => "int",
                        Class::Float => "float",
                        Class::Unsigned | Class::Bool | Class::Void => "uint",
                    };
                    Ty::Named(format!("{stem}{}_t", 8 * size))
                }
                (_, Some(signature)) => Ty::Callback(Box::new(self.canonical_signature(signature))),
                _ => Ty::named(name),
            },
            Ty::Pointer { to, constant } => {
                Ty::Pointer { to: Box::new(self.canonical(to)), constant: *constant }
            }
            Ty::Array(of, len) => Ty::Array(Box::new(self.canonical(of)), *len),
            Ty::Callback(signature) => Ty::Callback(Box::new(self.canonical_signature(signature))),
        }
    }

    pub(crate) fn canonical_signature(&self, signature: &Signature) -> Signature {
        let unnamed = |parameter: &Parameter| Parameter {
            name: String::new(),
            ty: self.canonical(&parameter.ty),
        };
        Signature {
            parameters: signature.parameters.iter().map(unnamed).collect(),
            result: signature.result.as_ref().map(|result| self.canonical(result)),
            cdecl: false,
        }
    }

    pub(crate) fn canonical_shape(&self, shape: &Shape) -> Shape {
        let mut shape = shape.clone();
        match &mut shape {
            Shape::Alias(ty)
            | Shape::Implied(ty)
            | Shape::Vector(ty, _)
            | Shape::Aligned(ty, _) => *ty = self.canonical(ty),
            Shape::Opaque => {}
            Shape::Struct(fields) | Shape::Union(fields) => {
                fields.iter_mut().for_each(|field| field.ty = self.canonical(&field.ty));
            }
        }
        shape
    }

    /// The signature that `clFinish_fn` points to.
    fn function_behind(&self, alias: &str) -> Option<&Signature> {
        Some(&self.functions.get(alias.strip_suffix("_fn")?)?.definition.signature)
    }
}
