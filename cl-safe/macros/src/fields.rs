//! What the derives ask of the struct that they are put on.

use syn::{Attribute, Data, DeriveInput, Error, Field, Fields, Ident, Result};

/// Applies `each` to every field, and reports the mistakes of all of them at once.
pub(crate) fn map<'a, T>(
    input: &'a DeriveInput,
    derive: &str,
    mut each: impl FnMut(&'a Ident, &'a Field) -> Result<T>,
) -> Result<Vec<T>> {
    let Data::Struct(syn::DataStruct { fields: Fields::Named(fields), .. }) = &input.data else {
        let message = format!("`{derive}` needs a struct with named fields");
        return Err(Error::new(input.ident.span(), message));
    };
    let mut mapped = Vec::new();
    let mut mistakes: Option<Error> = None;
    for field in &fields.named {
        match (each(field.ident.as_ref().unwrap_or(&input.ident), field), &mut mistakes) {
            (Ok(value), _) => mapped.push(value),
            (Err(mistake), Some(earlier)) => earlier.combine(mistake),
            (Err(mistake), None) => mistakes = Some(mistake),
        }
    }
    mistakes.map_or(Ok(mapped), Err)
}

pub(crate) fn refuse_generics(input: &DeriveInput, derive: &str) -> Result<()> {
    let message = format!("`{derive}` needs a struct without generics");
    match input.generics.params.is_empty() {
        true => Ok(()),
        false => Err(Error::new_spanned(&input.generics, message)),
    }
}

pub(crate) fn named<'a>(
    attributes: &'a [Attribute],
    name: &'a str,
) -> impl Iterator<Item = &'a Attribute> {
    attributes.iter().filter(move |attribute| attribute.path().is_ident(name))
}
