//! Reads bindgen's Rust back into declarations.

use std::collections::HashSet;

use anyhow::{Context, Result};
use quote::ToTokens;
use syn::{
    Expr, ForeignItem, GenericArgument, Item, Lit, PathArguments, ReturnType, Type, UseTree,
};

use super::clang::PROBE;
use super::{Declarations, layouts, records};
use crate::model::{Constant, Field, Literal, Parameter, Primitive, Shape, Signature, Ty};

pub(super) const VARIABLE: &str = "a variable, which no table holds";

const NO_CONSTANT: &str = "a value that is neither a number nor a string";

/// Why something cannot be expressed.
type Refusal = String;

/// Adds to what has been `found` before. The `published` types stay types of their own.
pub(super) fn read(
    rust: &str,
    mut found: Declarations,
    published: &HashSet<String>,
) -> Result<Declarations> {
    let file = syn::parse_file(rust).context("bindgen's output is not Rust")?;
    let mut enum_tags = HashSet::new();
    for item in file.items {
        match item {
            Item::Type(alias) => {
                add_type(&mut found, &alias.ident, ty(&alias.ty).map(Shape::Alias))
            }
            Item::Struct(item) => {
                let shape = record(&found, &item.attrs, item.fields.iter(), Shape::Struct);
                add_type(&mut found, &item.ident, shape);
            }
            Item::Union(item) => {
                let shape = record(&found, &item.attrs, item.fields.named.iter(), Shape::Union);
                add_type(&mut found, &item.ident, shape);
            }
            // `typedef enum a b` becomes `pub use self::a as b`.
            Item::Use(item) => {
                if let UseTree::Path(path) = item.tree
                    && let UseTree::Rename(alias) = *path.tree
                {
                    let target = Ty::Named(alias.ident.to_string());
                    enum_tags.insert(alias.ident.to_string());
                    add_type(&mut found, &alias.rename, Ok(Shape::Alias(target)));
                }
            }
            Item::Const(item) if item.ident == "_" => {
                if let Expr::Block(assertions) = &*item.expr {
                    layouts::add(&mut found.layouts, &assertions.block);
                }
            }
            Item::Const(item) => match constant(&item.ty, &item.expr) {
                Some(constant) => _ = found.constants.insert(unprobed(&item.ident), constant),
                None => _ = found.unsupported.insert(unprobed(&item.ident), NO_CONSTANT.to_owned()),
            },
            Item::ForeignMod(block) => {
                block.items.iter().for_each(|item| add_symbol(&mut found, item, &block.abi))
            }
            _ => {}
        }
    }
    records::normalise(&mut found, &enum_tags, published);
    Ok(found)
}

fn unprobed(name: &syn::Ident) -> String {
    let name = name.to_string();
    name.strip_prefix(PROBE).unwrap_or(&name).to_owned()
}

/// bindgen puts `_` after a name that Rust reserves; the emitters do that themselves.
fn unmangled(name: String) -> String {
    match name.strip_suffix('_') {
        Some(word) if !word.is_empty() && syn::parse_str::<syn::Ident>(word).is_err() => {
            word.to_owned()
        }
        _ => name,
    }
}

fn add_type(found: &mut Declarations, name: &syn::Ident, shape: Result<Shape, Refusal>) {
    match shape {
        Ok(shape) => _ = found.types.insert(name.to_string(), shape),
        Err(why) => _ = found.unsupported.insert(name.to_string(), why),
    }
}

fn add_symbol(found: &mut Declarations, item: &ForeignItem, abi: &syn::Abi) {
    match item {
        ForeignItem::Fn(function) if function.sig.variadic.is_some() => {
            found.unbindable.insert(function.sig.ident.to_string(), "a variadic function");
        }
        ForeignItem::Fn(function) => {
            let inputs = function.sig.inputs.iter().filter_map(|input| match input {
                syn::FnArg::Typed(input) => {
                    Some((input.pat.to_token_stream().to_string(), &*input.ty))
                }
                syn::FnArg::Receiver(_) => None,
            });
            let name = function.sig.ident.to_string();
            match signature(inputs, &function.sig.output, Some(abi)) {
                Ok(signature) => _ = found.functions.insert(name, signature),
                Err(why) => _ = found.unsupported.insert(name, why),
            }
        }
        ForeignItem::Static(variable) if variable.ident.to_string().starts_with(PROBE) => {
            found.unsupported.insert(unprobed(&variable.ident), NO_CONSTANT.to_owned());
        }
        ForeignItem::Static(variable) => {
            found.unbindable.insert(variable.ident.to_string(), VARIABLE);
        }
        _ => {}
    }
}

fn record<'a>(
    earlier: &Declarations,
    attributes: &[syn::Attribute],
    fields: impl Iterator<Item = &'a syn::Field>,
    shape: fn(Vec<Field>) -> Shape,
) -> Result<Shape, Refusal> {
    let mut members = Vec::new();
    for field in fields {
        let name = field.ident.as_ref().map(|name| unmangled(name.to_string())).unwrap_or_default();
        match name.as_str() {
            "_unused" | "_address" => return Ok(Shape::Opaque),
            _ if name.starts_with("_bitfield") => return Err("bit-fields".to_owned()),
            _ if name.starts_with("__bindgen_padding") => continue,
            _ => members.push(Field {
                name,
                ty: ty(&field.ty)?,
                overlays: Vec::new(),
                retired: false,
            }),
        }
    }
    let mut names = HashSet::new();
    if !members.iter().all(|field| names.insert(&field.name)) {
        return Err("two fields that have one name in Rust".to_owned());
    }
    let holds_vector = members.iter().any(|field| is_or_holds_vector(&field.ty, earlier));
    let shape = shape(members);
    if let Shape::Union(members) = &shape
        && let Some(Field { name, ty: Ty::Array(element, len), .. }) = members.first()
        && name == "s"
    {
        return Ok(Shape::Vector((**element).clone(), *len));
    }
    let repr = attributes.iter().filter(|attribute| attribute.path().is_ident("repr"));
    let repr: String = repr.map(|attribute| attribute.to_token_stream().to_string()).collect();
    // bindgen spells out an alignment that a vector brings too, which Rust derives by itself.
    if repr.contains("packed") || repr.contains("align") && !holds_vector {
        return Err("a packing or alignment of its own".to_owned());
    }
    Ok(shape)
}

fn is_or_holds_vector(ty: &Ty, earlier: &Declarations) -> bool {
    match ty {
        Ty::Array(element, _) => is_or_holds_vector(element, earlier),
        Ty::Named(name)
            if name.starts_with("cl_") && name.ends_with(|c: char| c.is_ascii_digit()) =>
        {
            true
        }
        Ty::Named(name) => match earlier.types.get(name) {
            Some(Shape::Alias(target)) => is_or_holds_vector(target, earlier),
            // Only vectors give a struct that can be bound a larger alignment than a number's.
            Some(_) => earlier.layouts.get(name).is_some_and(|layout| layout.align > 8),
            None => false,
        },
        Ty::Pointer { .. } | Ty::Callback(_) => false,
    }
}

fn signature<'a>(
    inputs: impl Iterator<Item = (String, &'a Type)>,
    output: &ReturnType,
    abi: Option<&syn::Abi>,
) -> Result<Signature, Refusal> {
    let parameters =
        inputs.map(|(name, input)| Ok(Parameter { name: unmangled(name), ty: ty(input)? }));
    Ok(Signature {
        parameters: parameters.collect::<Result<_, Refusal>>()?,
        result: match output {
            ReturnType::Default => None,
            ReturnType::Type(_, result) if matches!(**result, Type::Never(_)) => None,
            ReturnType::Type(_, result) => Some(ty(result)?),
        },
        cdecl: abi.and_then(|abi| abi.name.as_ref()).is_none_or(|name| name.value() != "stdcall"),
    })
}

fn ty(rust: &Type) -> Result<Ty, Refusal> {
    let refusal = || format!("the type `{}`", rust.to_token_stream());
    match rust {
        Type::Ptr(pointer) => Ok(Ty::Pointer {
            to: Box::new(ty(&pointer.elem)?),
            constant: matches!(pointer.mutability, syn::PointerMutability::Const(_)),
        }),
        Type::Array(array) => match literal(&array.len) {
            Some(Literal::Integer(len)) => Ok(Ty::Array(Box::new(ty(&array.elem)?), len as usize)),
            _ => Err(refusal()),
        },
        Type::FnPtr(function) if function.variadic.is_none() => {
            let inputs = function.inputs.iter().map(|input| {
                (input.name.as_ref().map_or("_".to_owned(), |name| name.0.to_string()), &input.ty)
            });
            Ok(Ty::Callback(Box::new(signature(inputs, &function.output, function.abi.as_ref())?)))
        }
        Type::Path(path) => {
            let last = path.path.segments.last().ok_or_else(refusal)?;
            let name = last.ident.to_string();
            match &last.arguments {
                // A header may have a `c_int` of its own, which has no path in front of it.
                PathArguments::None if name.starts_with("c_") && path.path.segments.len() == 1 => {
                    Ok(Ty::Named(name))
                }
                PathArguments::None => {
                    Ok(Ty::named(Primitive::in_rust(&name).map_or(&name, |p| p.c)))
                }
                PathArguments::AngleBracketed(list) => match list.args.first() {
                    Some(GenericArgument::Type(function)) if name == "Option" => ty(function),
                    _ if name == "__IncompleteArrayField" => {
                        Err("an array of no fixed length".to_owned())
                    }
                    _ => Err(refusal()),
                },
                PathArguments::Parenthesized(_) => Err(refusal()),
            }
        }
        _ => Err(refusal()),
    }
}

fn constant(rust: &Type, value: &Expr) -> Option<Constant> {
    let value = literal(value)?;
    let ty = match value {
        Literal::Text(_) => "char".to_owned(),
        _ => ty(rust).ok()?.name()?.to_owned(),
    };
    Some(Constant { ty, value })
}

fn literal(value: &Expr) -> Option<Literal> {
    match value {
        Expr::Lit(value) => match &value.lit {
            Lit::Int(integer) => integer.base10_parse().ok().map(Literal::Integer),
            Lit::Float(float) => float.base10_parse().ok().map(Literal::Float),
            Lit::ByteStr(text) => {
                let text = String::from_utf8_lossy(&text.value()).into_owned();
                Some(Literal::Text(text.strip_suffix('\0').unwrap_or(&text).to_owned()))
            }
            _ => None,
        },
        Expr::Cast(cast) => literal(&cast.expr),
        Expr::Unary(negated) => match literal(&negated.expr)? {
            Literal::Integer(integer) => Some(Literal::Integer(-integer)),
            Literal::Float(float) => Some(Literal::Float(-float)),
            _ => None,
        },
        Expr::Path(path) => match path.path.segments.last()?.ident.to_string().as_str() {
            "NAN" => Some(Literal::Float(f64::NAN)),
            "INFINITY" => Some(Literal::Float(f64::INFINITY)),
            "NEG_INFINITY" => Some(Literal::Float(f64::NEG_INFINITY)),
            _ => None,
        },
        _ => None,
    }
}
