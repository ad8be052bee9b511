//! Reads how each kernel takes its arguments.

use std::collections::HashMap;
use std::sync::LazyLock;

use clang_sys::*;
use regex::Regex;

use super::types::{Converted, Types, bare_spelling, number_or_vector, without_arrays};
use crate::model::kernels::{Argument, Kernel, Passing, Type};
use crate::parse::libclang::{self, CONSTANT, Cursor, LOCAL};

/// The types of the language whose size depends on the device.
pub(super) const ADDRESS_SIZED: [&str; 4] = ["size_t", "ptrdiff_t", "intptr_t", "uintptr_t"];

const IMAGES: [(&str, &str); 8] = [
    ("image1d_t", "Image1d"),
    ("image1d_array_t", "Image1dArray"),
    ("image1d_buffer_t", "Image1dBuffer"),
    ("image2d_t", "Image2d"),
    ("image2d_depth_t", "Image2d"),
    ("image2d_array_t", "Image2dArray"),
    ("image2d_array_depth_t", "Image2dArray"),
    ("image3d_t", "Image3d"),
];

/// The kernels that `items` define.
pub(super) fn kernels_among<'a>(items: &[Cursor<'a>]) -> impl Iterator<Item = Cursor<'a>> {
    // libclang does not tell a kernel from a function, but it prints the keyword.
    static KERNEL: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"\b(__)?kernel\b").unwrap());
    // The text of an attribute may have that word too.
    static TEXT: LazyLock<Regex> = LazyLock::new(|| Regex::new(r#"(?s)\(".*?"[),]"#).unwrap());
    let functions = items
        .iter()
        .copied()
        .filter(|item| item.kind() == CXCursor_FunctionDecl && item.is_definition());
    functions.filter(|function| KERNEL.is_match(&TEXT.replace_all(&function.printed(), "")))
}

pub(super) fn parameters(function: Cursor<'_>) -> impl Iterator<Item = Cursor<'_>> {
    function.children().into_iter().filter(|child| child.kind() == CXCursor_ParmDecl)
}

/// The source of a pipe's element type, which libclang gives in no other form.
pub(super) fn packet_of(parameter: Cursor<'_>) -> Option<String> {
    let is_pipe = parameter.ty().canonical().kind() == CXType_Pipe;
    let spellings = [parameter.ty(), parameter.ty().canonical()].map(bare_spelling);
    spellings
        .iter()
        .find_map(|spelling| spelling.strip_prefix("pipe "))
        .filter(|_| is_pipe)
        .map(str::to_owned)
}

/// The three expressions of a kernel's `reqd_work_group_size`, as one list.
pub(super) fn required_size(function: Cursor<'_>) -> Option<String> {
    static SIZE: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"reqd_work_group_size\((.*?)\)\)\)(\s|;|$)").unwrap());
    Some(SIZE.captures(&function.printed())?[1].to_owned())
}

/// `packets` has the type that each result of [`packet_of`] stands for.
pub(super) fn read<'a>(
    function: Cursor<'a>,
    types: &mut Types<'a>,
    packets: &HashMap<String, libclang::Type<'a>>,
) -> Converted<Kernel> {
    let name = function.name();
    let arguments = parameters(function).map(|parameter| {
        argument(parameter, &name, types, packets)
            .map_err(|why| format!("argument `{}`: {why}", parameter.name()))
    });
    let arguments = arguments.collect::<Converted<_>>()?;
    Ok(Kernel {
        doc: types.sources.comment(function),
        name,
        arguments,
        work_group_size: None,
        has_varying_size: false,
        needs: Vec::new(),
    })
}

fn argument<'a>(
    parameter: Cursor<'a>,
    kernel: &str,
    types: &mut Types<'a>,
    packets: &HashMap<String, libclang::Type<'a>>,
) -> Converted<Argument> {
    let (name, written, ty) = (parameter.name(), parameter.ty(), parameter.ty().canonical());
    let spelling = ty.spelling();
    let image = IMAGES.iter().find(|(name, _)| spelling.split(' ').any(|word| word == *name));
    let mut in_c = written.spelling().replace("__private ", "").replace("__private", "");
    let (passing, data, written_as) = match ty.kind() {
        CXType_Pointer | CXType_IncompleteArray | CXType_ConstantArray => {
            let target = |outer: libclang::Type<'a>| {
                if ty.kind() == CXType_Pointer { outer.pointee() } else { outer.element() }
            };
            let element = without_arrays(target(ty));
            // clang has the qualifiers of an array either on the array or on its elements.
            let mut levels = vec![target(ty), element];
            if ty.kind() != CXType_Pointer {
                levels.push(ty);
            }
            let is_in = |space| levels.iter().any(|level| level.address_space() == space);
            let writes = !is_in(CONSTANT) && !levels.iter().any(|level| level.is_const());
            let passing = if is_in(LOCAL) { Passing::Local } else { Passing::Buffer { writes } };
            let written_as = way_to_element(target(without_typedefs(written)));
            if target(ty).kind() == CXType_ConstantArray {
                in_c = pointer_to_rows(target(ty), &levels)?;
            }
            // Any buffer passes for `void`, and for a struct that is never defined.
            let is_known = element.kind() != CXType_Void && element.size() >= 0;
            (passing, is_known.then_some(element), written_as)
        }
        CXType_Pipe => {
            let packet = packet_of(parameter)
                .and_then(|name| Some((packets.get(&name)?, name)))
                .ok_or("its packets have no name")?;
            (Passing::Pipe, Some(*packet.0), packet.1)
        }
        CXType_OCLSampler => (Passing::Sampler, None, String::new()),
        CXType_OCLQueue => (Passing::Queue, None, String::new()),
        _ => match image {
            Some((_, shape)) => {
                (Passing::Image { shape, writes: spelling.contains("write") }, None, String::new())
            }
            None => (Passing::Value, Some(ty), name_in_source(written)),
        },
    };
    let ty = data.map(|data| types.convert(data, &format!("{kernel}_{name}"))).transpose()?;
    let written_as = if ty.is_some() { written_as } else { String::new() };
    let doc = types.sources.comment(parameter);
    Ok(Argument { doc, name, passing, ty, written_as, in_c, read_only: Vec::new() })
}

/// The type of a pointer to the array `row`, with its lengths in place of any typedef's name.
/// `levels` are the types that may have its qualifiers.
fn pointer_to_rows(
    mut row: libclang::Type<'_>,
    levels: &[libclang::Type<'_>],
) -> Converted<String> {
    let mut lengths = String::new();
    while row.kind() == CXType_ConstantArray {
        lengths += &format!("[{}]", row.element_count());
        row = row.element().canonical();
    }
    let has = |test: fn(libclang::Type<'_>) -> bool, word| {
        if levels.iter().any(|level| test(*level)) { word } else { "" }
    };
    let qualifiers = [
        has(|level| level.address_space() == libclang::GLOBAL, "__global "),
        has(|level| level.address_space() == LOCAL, "__local "),
        has(|level| level.address_space() == CONSTANT, "__constant "),
        has(|level| level.is_const(), "const "),
        has(|level| level.is_volatile(), "volatile "),
    ];
    // Clang spells vectors and atomics in ways that OpenCL C does not have.
    let element = match (row.kind(), number_or_vector(row).as_ref().map(Type::innermost)) {
        (CXType_ExtVector, Some(Type::Scalar(one))) => {
            format!("{}{}", one.in_c, row.element_count())
        }
        (CXType_Atomic, Some(Type::Scalar(one))) => format!("atomic_{}", one.in_c),
        _ => bare_spelling(row),
    };
    match element.contains('(') {
        true => Err("the elements of its rows have no name".to_owned()),
        false => Ok(format!("{}{element} (*){lengths}", qualifiers.concat())),
    }
}

/// Resolves the typedefs of a pointer or an array, and keeps those of its target, as drivers do
/// when they report an argument's type. Bindings that agree with that report need no second build.
fn without_typedefs(mut ty: libclang::Type<'_>) -> libclang::Type<'_> {
    while ty.declaration().kind() == CXCursor_TypedefDecl {
        ty = ty.declaration().underlying_type();
    }
    ty
}

/// Like [`name_in_source`], with a `[0]` for each array that the name stands for.
fn way_to_element(mut ty: libclang::Type<'_>) -> String {
    // An array that is written out has no name, but its element may have one.
    while ty.kind() == CXType_ConstantArray {
        ty = ty.element();
    }
    let (mut way, mut ty) = (name_in_source(ty), ty.canonical());
    while !way.is_empty() && ty.kind() == CXType_ConstantArray {
        way += "[0]";
        ty = ty.element().canonical();
    }
    way
}

/// The name of a typedef, a record or an enum of the user's, or of a type whose size depends on the
/// device. Other types give nothing.
fn name_in_source(ty: libclang::Type<'_>) -> String {
    let name = bare_spelling(ty);
    let is_name = name.chars().all(|c| c.is_alphanumeric() || "_ $".contains(c));
    let is_open = ty.declaration().is_the_users() || ADDRESS_SIZED.contains(&&*name);
    if is_name && is_open { name } else { String::new() }
}
