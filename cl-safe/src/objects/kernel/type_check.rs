//! Compares a Rust type with the type that a device's compiler has behind a typedef or a struct.
//!
//! A user may write an array for a vector, an `i32` for an enum, or other names for the members. So
//! the two types have to be of one size, and to have the same kind of number wherever OpenCL C has
//! one. Members that have the same name on both sides also have to be at the same offset.

use crate::objects::program::{Class, DeviceType, DeviceTypes};
use crate::objects::types::{Layout, scalar_of, size_of_built_in};

/// Of a long array, this many elements at each end are compared.
const ARRAY_ENDS: usize = 32;

/// The types of one argument on a device and in Rust.
pub(super) struct Comparison<'a> {
    pub(super) types: &'a DeviceTypes,
    pub(super) in_rust: &'a Layout,
}

/// The error says what differs.
type Agreement = Result<(), String>;

impl Comparison<'_> {
    /// Compares the Rust type with `in_c`, which is called `name`. With `is_element`, the argument
    /// points to an array of that type.
    pub(super) fn check(&self, name: &str, in_c: &DeviceType, is_element: bool) -> Agreement {
        if is_element && matches!(&in_c.class, Class::BuiltIn(name) if name == "void") {
            return Ok(());
        }
        let (size, is_number) = (self.in_rust.size, scalar_of(self.in_rust.name).is_some());
        let is_scalar = matches!(&in_c.class, Class::BuiltIn(ty) if scalar_of(ty) == Some(ty));
        // An array of numbers may have another element size in Rust than in the kernel.
        let divides = in_c.size.is_multiple_of(size) || is_scalar && size.is_multiple_of(in_c.size);
        if in_c.size != size && !(is_element && is_number && divides) {
            return Err(format!("`{name}` has {} bytes, and {size} in Rust", in_c.size));
        } else if matches!(&in_c.class, Class::BuiltIn(built_in) if built_in.ends_with('3'))
            && in_c.size != size
        {
            return Err(format!("`{name}` is a vector of 3, which takes the room of 4 numbers"));
        }
        // Bytes stand for a struct or an array of any content.
        let is_raw = self.in_rust.name == "uchar"
            && !matches!(in_c.class, Class::BuiltIn(_) | Class::Enum(_));
        if is_raw { Ok(()) } else { self.part(name, in_c, 0, Some(self.in_rust)) }
    }

    /// Compares the part of OpenCL C's type at `offset`. `same_name` is Rust's part of that name.
    fn part(
        &self,
        path: &str,
        in_c: &DeviceType,
        offset: usize,
        same_name: Option<&Layout>,
    ) -> Agreement {
        if let Class::BuiltIn(name) | Class::Enum(name) = &in_c.class {
            let scalar = scalar_of(name).unwrap_or(name);
            let lanes = name[scalar.len()..].parse().unwrap_or(1);
            let step = size_of_built_in(scalar).unwrap_or(0);
            return (0..lanes).try_for_each(|lane| {
                self.number(path, name, &in_c.class, offset + lane * step, same_name.is_some())
            });
        }
        // Without a member of the same name, any one member of a union may be the one that is meant.
        let (mut alternatives, mut has_namesake) = (Vec::new(), false);
        for member in in_c.members.iter().filter(|member| member.size > 0) {
            let Some(element) = self.types.types.get(member.element) else { continue };
            let separator = if member.name.is_empty() { "[0]" } else { "." };
            let path = format!("{path}{separator}{}", member.name);
            let namesake = same_name.and_then(|layout| layout.member_named(&member.name));
            if let Some((at, namesake)) = &namesake {
                // A user may write `[f32; 3]` and padding for a `float3`.
                let is_triple = namesake.lengths == [3] && member.size == namesake.size() / 3 * 4;
                if *at != member.offset {
                    return Err(format!(
                        "`{path}` is at byte {}, and at byte {at} in Rust",
                        member.offset
                    ));
                } else if namesake.size() != member.size && !is_triple {
                    return Err(format!(
                        "`{path}` has {} bytes, and {} in Rust",
                        member.size,
                        namesake.size()
                    ));
                }
            }
            let namesake = namesake.map(|(_, namesake)| (namesake.element)());
            let namesake = if member.name.is_empty() { same_name } else { namesake.as_ref() };
            let count = member.size / element.size.max(1);
            let mut compared = (0..count.min(ARRAY_ENDS))
                .chain(count.saturating_sub(ARRAY_ENDS).max(ARRAY_ENDS)..count);
            let agreement = compared.try_for_each(|index| {
                self.part(&path, element, offset + member.offset + index * element.size, namesake)
            });
            has_namesake |= namesake.is_some();
            match namesake {
                _ if is_padding(&member.name) => {}
                None if member.overlaps => alternatives.push(agreement),
                _ => agreement?,
            }
        }
        let is_plain_union =
            in_c.class == Class::Union && !has_namesake && scalar_of(self.in_rust.name).is_some();
        match is_plain_union && alternatives.iter().all(Result::is_err) {
            true => alternatives.pop().unwrap_or(Ok(())),
            false => Ok(()),
        }
    }

    /// Compares a number or a vector. Bytes or padding may stand for it, unless Rust has a member
    /// of the same name (`by_name`).
    fn number(
        &self,
        path: &str,
        name: &str,
        class: &Class,
        offset: usize,
        by_name: bool,
    ) -> Agreement {
        let Some((in_rust, member)) = self.in_rust.number_at(offset % self.in_rust.size.max(1))
        else {
            return Ok(());
        };
        let is_alike = match (scalar_of(name).unwrap_or(name), in_rust) {
            ("bool", "uchar" | "char") | ("half", "ushort") => true,
            // A member that holds text is `char` in C, and bytes in Rust.
            ("char", "uchar") if !member.is_empty() => true,
            (_, "int" | "uint") if matches!(class, Class::Enum(_)) => true,
            (scalar, _) => scalar == in_rust,
        };
        match is_alike || !by_name && (in_rust == "uchar" || is_padding(member)) {
            true => Ok(()),
            false => Err(format!("`{path}` is `{name}`, where Rust has `{in_rust}`")),
        }
    }
}

pub(super) fn is_padding(name: &str) -> bool {
    let name = name.to_lowercase();
    name.starts_with('_') || ["pad", "unused", "reserved"].iter().any(|word| name.contains(word))
}
