//! Recognises a generic struct whose parameters cannot change whether it has gaps.

use proc_macro2::TokenStream;
use quote::{ToTokens, quote};
use syn::{Expr, GenericArgument, Generics, Ident, PathArguments, Type};

/// A struct whose fields are all made of one type.
///
/// Values and arrays of one type never have gaps between them. With vectors there may be gaps, but
/// every size and alignment is a fixed multiple of the number's size, so one number shows them.
pub(crate) struct Uniform {
    /// The type that every field is made of.
    pub(crate) unit: TokenStream,
    /// The trait that the unit needs.
    pub(crate) bound: TokenStream,
    /// What the fields' types were taken to be.
    pub(crate) field_types: Vec<TokenStream>,
    /// The fields' types with `u8` as the unit, if they need a check for gaps.
    pub(crate) sample: Option<Vec<TokenStream>>,
}

impl Uniform {
    pub(crate) fn of(
        generics: &Generics,
        fields: &[(&Ident, &Type)],
        library: &TokenStream,
    ) -> Option<Self> {
        let shapes = |library| fields.iter().map(move |(_, ty)| Shape::of(ty, library)).collect();
        let types = |shapes: &[Shape], unit: &TokenStream| {
            shapes.iter().map(|shape| shape.made_of(unit)).collect()
        };

        let arrays: Vec<_> = shapes(None);
        if let Some(unit) = common_unit(&arrays) {
            let (field_types, bound) = (types(&arrays, &unit), quote!(#library::KernelType));
            return Some(Self { unit, bound, field_types, sample: None });
        }
        // A length that is a parameter can open a gap before a vector.
        let vectors: Vec<_> = shapes(Some(library));
        let unit = common_unit(&vectors).filter(|_| generics.const_params().next().is_none())?;
        let field_types = types(&vectors, &unit);
        let sample = types(&vectors, &quote!(::core::primitive::u8));
        Some(Self {
            unit,
            bound: quote!(#library::types::Scalar),
            field_types,
            sample: Some(sample),
        })
    }
}

fn common_unit(shapes: &[Shape]) -> Option<TokenStream> {
    let mut units = shapes.iter().map(|shape| shape.unit.to_token_stream());
    let first = units.next()?;
    units.all(|unit| unit.to_string() == first.to_string()).then_some(first)
}

/// A type taken apart: `[Vector<T, 4>; 2]` is a unit `T`, in a vector of 4, in an array of 2.
struct Shape<'a> {
    unit: &'a Type,
    /// The path of the library, and the number of components.
    vector: Option<(&'a TokenStream, &'a GenericArgument)>,
    /// The innermost comes first.
    array_lengths: Vec<&'a Expr>,
}

impl<'a> Shape<'a> {
    /// Looks into a vector only if `library` is given.
    fn of(ty: &'a Type, library: Option<&'a TokenStream>) -> Self {
        match (ty, library.zip(vector_arguments(ty))) {
            (Type::Group(group), _) => Self::of(&group.elem, library),
            (Type::Array(array), _) => {
                let mut shape = Self::of(&array.elem, library);
                shape.array_lengths.push(&array.len);
                shape
            }
            (_, Some((library, (unit, len)))) => {
                Self { unit, vector: Some((library, len)), array_lengths: Vec::new() }
            }
            (unit, None) => Self { unit, vector: None, array_lengths: Vec::new() },
        }
    }

    fn made_of(&self, unit: &TokenStream) -> TokenStream {
        let element = match self.vector {
            Some((library, len)) => quote!(#library::types::Vector<#unit, #len>),
            None => unit.clone(),
        };
        self.array_lengths.iter().fold(element, |element, len| quote!([#element; #len]))
    }
}

fn vector_arguments(ty: &Type) -> Option<(&Type, &GenericArgument)> {
    let Type::Path(ty) = ty else { return None };
    let last = ty.path.segments.last().filter(|last| last.ident == "Vector")?;
    let PathArguments::AngleBracketed(arguments) = &last.arguments else { return None };
    match arguments.args.iter().collect::<Vec<_>>()[..] {
        [GenericArgument::Type(unit), len] => Some((unit, len)),
        _ => None,
    }
}
